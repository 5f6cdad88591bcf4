//! A neural network as an ACAS Xu model.

use acasxu_core::{Model, NetworkModel, OutputKind, Predictor, Result};
use acasxu_formats::NetworkFile;

use super::{Adapter, ImportOptions, Outputs, Reading, matching, units};
use crate::acas::{Advisory, Input};

pub(super) fn adapt(file: NetworkFile, options: &ImportOptions) -> Result<(Model, Reading)> {
    let stated = options.advisory_order.as_deref();
    let named = options.input_order.as_ref().unwrap_or(&file.input_names).len();
    let shape =
        [if named == 0 { Input::COUNT } else { named }, stated.map_or(Advisory::COUNT, <[_]>::len)];
    let network = file.open(shape)?;
    let settled = file.settled.as_ref().map(|own| own.kind);
    let NetworkFile { gives_scores, labels, input_names, input_factors, extension, bytes, .. } =
        file;
    let mut notes = Vec::new();
    let (inputs, inputs_by) =
        matching::inputs(network.inputs(), &input_names, options, &mut notes)?;
    let (advisories, advisories_by) =
        matching::advisories(network.outputs(), &labels, stated, &mut notes)?;
    let outputs = options.outputs.unwrap_or(match settled {
        _ if gives_scores => Outputs::Scores,
        Some(OutputKind::Scores) => Outputs::NegatedScores,
        _ => Outputs::Costs,
    });
    let mut adapter = Adapter { inputs, advisories, outputs, ..Adapter::none() };
    if settled.is_some() {
        adapter.normalised_inputs = options.normalised_inputs.unwrap_or(false);
        adapter.normalised_costs = options.normalised_costs.unwrap_or(false);
    } else {
        notes.extend(units::settle(&mut adapter, &network, input_factors.as_deref(), options)?);
    }
    let reading =
        Reading { adapter, inputs_by, advisories_by, notes, extension, bytes }.checked()?;
    let network = Model::Network(reading.adapter.wrap(network));
    Ok((crate::acas::model_taking(reading.adapter.features(), network)?, reading))
}

/// A network of five costs in the usual orders, with physical inputs and costs.
pub(crate) fn in_physical_units(
    network: NetworkModel,
    input_factors: Option<&[f64]>,
) -> Result<NetworkModel> {
    let mut adapter = Adapter::none();
    units::settle(&mut adapter, &network, input_factors, &ImportOptions::default())?;
    Ok(adapter.wrap(network))
}

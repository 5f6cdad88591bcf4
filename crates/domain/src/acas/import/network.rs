//! A neural network as an ACAS Xu model.

use acasxu_core::model::Scaling;
use acasxu_core::{NetworkModel, OutputKind, Predictor, Result};
use acasxu_formats::NetworkFile;

use super::clues::Clues;
use super::{Adapter, Basis, ImportOptions, Outputs, Reading, Unit, matching};
use crate::acas::{Advisory, Input};

/// The network in a file, in its own order and units.
pub(super) fn open(file: &NetworkFile, options: &ImportOptions) -> Result<NetworkModel> {
    let named = options.input_order.as_ref().unwrap_or(&file.input_names).len();
    let outputs = options.advisory_order.as_ref().map_or(Advisory::COUNT, Vec::len);
    file.open([if named == 0 { Input::COUNT } else { named }, outputs])
}

/// Whether it has the inputs and the outputs of an ACAS Xu model, in whatever order and units.
pub fn has_reading(file: &NetworkFile) -> bool {
    let options = &ImportOptions::default();
    open(file, options).is_ok_and(|network| Reading::of_network(file, &network, options).is_ok())
}

/// What the scaler in front of the network multiplies each input by, if it has one.
fn factors(file: &NetworkFile, network: &NetworkModel) -> Option<Vec<f64>> {
    let ports = network.input_ports();
    let scales = ports.iter().any(|port| port.scaling != Scaling::NONE);
    let own = scales.then(|| ports.iter().map(|port| port.scaling.range.recip()).collect());
    own.or(file.input_factors.clone())
}

/// Whether nothing in its file suggests large inputs: no scaler, and no limits in feet.
fn is_bare(file: &NetworkFile, network: &NetworkModel) -> bool {
    let mut limits = network.input_ports().iter().map(|port| port.limits.hi);
    let mut factors = factors(file, network).into_iter().flatten();
    factors.all(|factor| (0.5..=2.0).contains(&factor.abs()))
        && !limits.any(|limit| (100.0..1e9).contains(&limit))
}

pub(super) fn clues(file: &NetworkFile, network: &NetworkModel) -> Clues {
    factors(file, network).map_or(Clues::None, Clues::Scaler)
}

impl Reading {
    /// What is stated, and else what is usual: a network takes physical inputs if it has a scaler,
    /// and is otherwise like the published ones.
    pub(super) fn of_network(
        file: &NetworkFile,
        network: &NetworkModel,
        options: &ImportOptions,
    ) -> Result<Self> {
        let (inputs, inputs_by) = matching::inputs(network.inputs(), &file.input_names, options)?;
        let (mut units, units_by) = matching::units(&inputs, &file.input_names, options)?;
        let stated = options.advisory_order.as_deref();
        let (advisories, advisories_by) =
            matching::advisories(network.outputs(), &file.labels, stated)?;
        let is_open = units_by == Basis::Position
            && file.settled.is_none()
            && options.normalised_inputs.is_none()
            && inputs.iter().zip(&units).all(|(&input, unit)| *unit == Unit::base(input));
        let normalised = inputs.iter().map(|&input| Unit::normalised(input)).collect::<Result<_>>();
        let normalised = normalised.ok().filter(|_| is_open && is_bare(file, network));
        let may_be_physical = normalised.is_some();
        units = normalised.unwrap_or(units);
        let outputs = options.outputs.unwrap_or(match file.settled.as_ref().map(|own| own.kind) {
            _ if file.gives_scores => Outputs::Scores,
            Some(OutputKind::Scores) => Outputs::NegatedScores,
            _ => Outputs::Costs,
        });
        let mut adapter = Adapter { inputs, units, advisories, outputs, normalised_costs: false };
        let scales_costs = network.output_ports().iter().any(|port| port.scaling != Scaling::NONE);
        // A VNN-LIB property speaks of a normalised network's own outputs, however large they are.
        adapter.normalised_costs = (options.normalised_costs)
            .unwrap_or(adapter.is_normalised() && outputs == Outputs::Costs && !scales_costs);
        Self {
            adapter,
            inputs_by,
            units_by,
            advisories_by,
            has_sign: file.gives_scores,
            may_be_physical,
            answers: None,
            extension: file.extension,
            bytes: Vec::new(),
        }
        .consistent()
    }
}

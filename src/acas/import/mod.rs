//! Any model file as an ACAS Xu model: physical units in, five costs out.

mod adapter;
mod classifier;
mod diagnosis;
mod matching;
mod network;
mod options;
mod units;

use std::path::Path;

pub(crate) use adapter::Adapter;
pub(crate) use classifier::{load_classifier, sample_layout};
pub(crate) use diagnosis::diagnose;
pub(crate) use matching::Basis;
pub(crate) use network::in_physical_units;
pub use options::{ImportOptions, Outputs};

pub(crate) use super::names::listed;
use super::{Input, Region};
use crate::error::{Error, Result};
use crate::formats::models::native;
use crate::formats::{self, Content, Meaning, Names, SourceModel};
use crate::model::ensemble::Ensemble;
use crate::model::{Model, OutputKind};

/// A model, with what its file says about it and what had to be assumed.
#[non_exhaustive]
pub struct LoadedModel {
    /// The model.
    pub model: Model,
    /// The region that it was made for, if its file says.
    pub region: Option<Region>,
    /// Whether it learned the demo policy, not ACAS Xu.
    pub demo: bool,
    /// Assumptions and doubts that a user should be told of.
    pub notes: Vec<String>,
    pub(crate) reading: Reading,
}

/// How a file was turned into an ACAS Xu model.
pub(crate) struct Reading {
    pub adapter: Adapter,
    pub inputs_by: Basis,
    pub advisories_by: Basis,
    /// What was assumed, and what is in doubt.
    pub notes: Vec<String>,
    /// The extension under which the model is stored: a network keeps its own format.
    pub extension: &'static str,
    /// A network's file, to be stored. Trees are encoded anew.
    pub bytes: Vec<u8>,
}

/// Reads a model in any supported format, gzipped or not.
///
/// ```no_run
/// use acasxu::{Advisory, ImportOptions, Predictor};
///
/// let loaded = acasxu::load_model("model.json".as_ref(), &ImportOptions::default())?;
/// loaded.notes.iter().for_each(|note| eprintln!("{note}"));
/// let costs = loaded.model.predict_rows(&[5000.0, 0.3, 3.1, 200.0, 200.0])?;
/// println!("COC costs {}", costs[Advisory::ClearOfConflict.index()]);
/// # Ok::<(), acasxu::Error>(())
/// ```
pub fn load_model(path: &Path, options: &ImportOptions) -> Result<LoadedModel> {
    let (_, content) = formats::read_model(path, options.reading())?;
    LoadedModel::of(content, options).map_err(|error| error.in_file(path))
}

/// As [`load_model`], for the content of a model's file and `names` that the file does not hold.
pub fn load_model_bytes(
    bytes: Vec<u8>,
    names: &Names,
    options: &ImportOptions,
) -> Result<LoadedModel> {
    LoadedModel::of(formats::read_model_bytes(bytes, options.reading(), names)?, options)
}

pub(crate) fn input_names() -> Vec<String> {
    Input::ALL.map(|input| input.name().into()).into()
}

impl LoadedModel {
    pub(crate) fn of(content: Content, options: &ImportOptions) -> Result<Self> {
        match content {
            Content::Trees(source) => Self::of_trees(*source, options),
            Content::Network(file) => {
                let mut notes = file.notes.clone();
                let (network, reading) = network::adapt(*file, options)?;
                notes.extend(reading.notes.clone());
                Ok(Self {
                    model: Model::Network(network),
                    region: None,
                    demo: false,
                    notes,
                    reading,
                })
            }
        }
    }

    fn of_trees(source: SourceModel, options: &ImportOptions) -> Result<Self> {
        let reading = Reading::of_trees(&source, options)?;
        let SourceModel { ensemble, provenance, notes, .. } = as_advisory_source(source, options)?;
        let region = provenance.region.as_deref().map(str::parse).transpose()?;
        Ok(Self { model: Model::Ensemble(ensemble), region, demo: provenance.demo, notes, reading })
    }
}

/// The model rewritten to take physical inputs and give five costs, with notes on what was assumed.
pub(crate) fn as_advisory_source(
    mut source: SourceModel,
    options: &ImportOptions,
) -> Result<SourceModel> {
    let Reading { adapter, notes: assumed, .. } = Reading::of_trees(&source, options)?;
    let mut notes = std::mem::take(&mut source.notes);
    if source.meaning == Meaning::Unsigned && options.outputs.is_none() {
        notes.push(
            "the file does not say its sign, so the lowest output is taken to win, as in the \
             paper's ACAS Xu files; --outputs scores (outputs = \"scores\") takes the highest"
                .into(),
        );
    }
    notes.extend(assumed);
    let keeps_leaves = Adapter { outputs: adapter.outputs, ..Adapter::none() } == adapter
        && adapter.outputs != Outputs::Scores;
    let counts = source.counts.take().filter(|_| keeps_leaves);
    let link = source.link.filter(|_| adapter.outputs == Outputs::NegatedScores);
    let provenance = std::mem::take(&mut source.provenance);
    let ensemble = adapter.rewrite(source.into_class_outputs()?)?;
    notes.extend(misplaced_thresholds(&ensemble));
    Ok(SourceModel {
        input_names: input_names(),
        provenance,
        counts,
        link,
        notes,
        ..SourceModel::new(ensemble, Meaning::Costs)
    })
}

impl Reading {
    /// It is an error if the model does not have ACAS Xu's inputs and advisories.
    pub fn of_trees(source: &SourceModel, options: &ImportOptions) -> Result<Self> {
        let (count, names) = (source.ensemble.inputs(), &source.input_names);
        let mut notes = Vec::new();
        let (inputs, inputs_by) = matching::inputs(count, names, options, &mut notes)?;
        let (advisories, advisories_by) =
            matching::classes(source, options.advisory_order.as_deref(), &mut notes)?;
        let outputs = options.outputs.unwrap_or(match (source.meaning, source.ensemble.kind()) {
            (Meaning::ClassScores | Meaning::Binary { .. }, _) => Outputs::Scores,
            (_, OutputKind::Scores) => Outputs::NegatedScores,
            (_, OutputKind::Costs) => Outputs::Costs,
        });
        let adapter = Adapter {
            inputs,
            normalised_inputs: options.normalised_inputs.unwrap_or(false),
            advisories,
            outputs,
            normalised_costs: options.normalised_costs.unwrap_or(false),
        };
        let (extension, bytes) = (native::EXTENSION, Vec::new());
        Self { adapter, inputs_by, advisories_by, notes, extension, bytes }.checked()
    }

    fn checked(self) -> Result<Self> {
        if self.adapter.normalised_costs && self.adapter.outputs != Outputs::Costs {
            return Err(Error::new("normalised_costs is set, and the outputs are class scores")
                .fix("leave it out, or state that they are costs with --outputs costs"));
        }
        Ok(self)
    }
}

/// A model learns its thresholds from its data, so most must lie where the inputs do.
fn misplaced_thresholds(ensemble: &Ensemble) -> Option<String> {
    let mut tally = [(0_usize, 0_usize); Input::COUNT];
    // Thresholds beyond any data only set missing values apart.
    let splits = ensemble.trees().iter().flat_map(|tree| tree.splits());
    for split in splits.filter(|split| split.threshold.abs() < 1e30) {
        let input = Input::ALL[split.input];
        // As a distance is when it is normalised, or in miles or kilometres.
        let is_tiny = input == Input::Rho && split.threshold.abs() < 20.0;
        tally[split.input].0 += 1;
        tally[split.input].1 += usize::from(is_tiny || !input.domain().contains(split.threshold));
    }
    let doubtful = |input: &Input| 2 * tally[input.index()].1 > tally[input.index()].0;
    let inputs: Vec<Input> = Input::ALL.into_iter().filter(doubtful).collect();
    (!inputs.is_empty()).then(|| {
        format!(
            "most splits on {} are far from that input's usual values: check the inputs' order \
             (--input-order) and units (--normalised-inputs)",
            listed(&inputs)
        )
    })
}

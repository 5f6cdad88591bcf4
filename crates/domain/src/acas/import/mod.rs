//! Any model file as an ACAS Xu model: physical units in, five costs out.

mod adapter;
mod classifier;
mod diagnosis;
mod matching;
mod network;
mod options;
mod saving;
mod units;

use std::path::Path;

pub use adapter::Adapter;
pub use classifier::{advisory_classifier, classifier_of, sample_layout};
pub use diagnosis::diagnose;
pub use matching::{Basis, distinct};
pub(crate) use network::in_physical_units;
pub use options::{ImportOptions, Outputs};
pub use saving::network_facts;

pub use super::names::listed;
use acasxu_core::{Ensemble, Error, Model, OutputKind, Result};
use acasxu_formats::models::native;
use acasxu_formats::{self as formats, Content, Meaning, Names, SourceModel};

use super::{Feature, Input, Region};

/// A model, with what its file says about it and what had to be assumed.
pub struct LoadedModel {
    /// The model.
    pub model: Model,
    /// The region that it was made for, if its file says.
    pub region: Option<Region>,
    /// Whether it learned the demo policy, not ACAS Xu.
    pub demo: bool,
    /// Assumptions and doubts that a user should be told of.
    pub notes: Vec<String>,
    /// How it was read, unless it needed no reading.
    #[doc(hidden)]
    pub reading: Option<Reading>,
}

impl From<Model> for LoadedModel {
    fn from(model: Model) -> Self {
        Self { model, region: None, demo: false, notes: Vec::new(), reading: None }
    }
}

impl std::ops::Deref for LoadedModel {
    type Target = Model;

    fn deref(&self) -> &Model {
        &self.model
    }
}

/// How a file was turned into an ACAS Xu model.
pub struct Reading {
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
/// # mod acasxu {
/// #     pub use {acasxu_core::*, acasxu_domain::acas::{*, import::*}};
/// # }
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

pub fn input_names() -> Vec<String> {
    Input::ALL.map(|input| input.name().into()).into()
}

impl LoadedModel {
    pub fn of(content: Content, options: &ImportOptions) -> Result<Self> {
        match content {
            Content::Trees(source) => Self::of_trees(*source, options),
            Content::Network(file) => {
                let mut notes = file.notes.clone();
                let own = file.settled.clone().map(|own| own.provenance).unwrap_or_default();
                let region: Option<Region> = own.region.as_deref().map(str::parse).transpose()?;
                let (mut model, reading) = network::adapt(*file, options)?;
                if let Some(region) = region {
                    model = model.in_region(region)?;
                }
                notes.extend(reading.notes.clone());
                Ok(Self { model, region, demo: own.demo, notes, reading: Some(reading) })
            }
        }
    }

    fn of_trees(source: SourceModel, options: &ImportOptions) -> Result<Self> {
        let reading = Reading::of_trees(&source, options)?;
        let SourceModel { ensemble, provenance, notes, .. } = as_advisory_source(source, options)?;
        let region = provenance.region.as_deref().map(str::parse).transpose()?;
        let model =
            crate::acas::model_taking(reading.adapter.features(), Model::Ensemble(ensemble))?;
        Ok(Self { model, region, demo: provenance.demo, notes, reading: Some(reading) })
    }

    /// The same, to serve `region`: see [`Model::in_region`].
    pub fn in_region(&self, region: Region) -> Result<Self> {
        let (model, notes) = (self.model.in_region(region)?, self.notes.clone());
        Ok(Self { model, region: Some(region), demo: self.demo, notes, reading: None })
    }
}

/// Trees as they are stored. Inputs other than the usual five have their names.
pub fn as_source(model: &Model, purpose: &str) -> Result<SourceModel> {
    let source = SourceModel::new(model.core().trees(purpose)?.clone(), Meaning::Costs);
    Ok(SourceModel { input_names: Feature::names(&crate::acas::features_of(model)), ..source })
}

/// The model rewritten to take physical units and give five costs, with notes on what was assumed.
pub fn as_advisory_source(mut source: SourceModel, options: &ImportOptions) -> Result<SourceModel> {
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
    notes.extend(misplaced_thresholds(&ensemble, adapter.features()));
    Ok(SourceModel {
        input_names: Feature::names(adapter.features()),
        provenance,
        counts,
        link,
        notes,
        ..SourceModel::new(ensemble, Meaning::Costs)
    })
}

impl Reading {
    /// Whether the model takes the five inputs, and no others.
    pub fn is_usual(&self) -> bool {
        Feature::are_usual(&self.adapter.inputs)
    }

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

    fn checked(mut self) -> Result<Self> {
        if self.adapter.normalised_inputs && !self.is_usual() {
            if !self.adapter.can_be_normalised() {
                return Err(Error::new(
                    "normalised_inputs is set, and x and y have no usual scaling",
                )
                .fix("leave it out, and export the model with its own scaler in front"));
            }
            self.notes.push("only rho, theta, psi, v_own and v_int are normalised for it".into());
        }
        if self.adapter.normalised_costs && self.adapter.outputs != Outputs::Costs {
            return Err(Error::new("normalised_costs is set, and the outputs are class scores")
                .fix("leave it out, or state that they are costs with --outputs costs"));
        }
        Ok(self)
    }
}

/// A model learns its thresholds from its data, so most must lie where the inputs do.
fn misplaced_thresholds(ensemble: &Ensemble, features: &[Feature]) -> Option<String> {
    let mut thresholds = vec![Vec::new(); features.len()];
    // Thresholds beyond any data only set missing values apart.
    let splits = ensemble.trees().iter().flat_map(|tree| tree.splits());
    for split in splits.filter(|split| split.threshold.abs() < 1e30) {
        thresholds[split.input].push(split.threshold);
    }
    let is_doubtful = |(feature, all): &(&Feature, &Vec<f64>)| {
        // As a distance is when it is normalised, or in miles or kilometres.
        let tiny = if feature.measured_as() == Some(Input::Rho) { 20.0 } else { 0.0 };
        let domain = feature.domain();
        let strays = all.iter().filter(|&&at| at.abs() < tiny || !domain.contains(at)).count();
        let highest = all.iter().copied().reduce(f64::max);
        match feature {
            // Counted from 1, or by the region's number and not in seconds.
            Feature::Previous => strays > 0,
            Feature::Tau if highest.is_some_and(|highest| highest < 10.0) => true,
            _ => 2 * strays > all.len(),
        }
    };
    let inputs =
        Vec::from_iter(features.iter().zip(&thresholds).filter(is_doubtful).map(|each| *each.0));
    let of_region = inputs.iter().any(|input| Feature::OF_REGION.contains(input));
    let units = if of_region {
        ": previous is from 0 to 4, and tau in seconds"
    } else {
        " (--normalised-inputs)"
    };
    (!inputs.is_empty()).then(|| {
        format!(
            "most splits on {} are far from that input's usual values: check the inputs' order \
             (--input-order) and units{units}",
            listed(&inputs)
        )
    })
}

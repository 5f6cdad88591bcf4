//! Any model file as an ACAS Xu model: physical units in, five costs out.

mod adapter;
mod check;
mod classifier;
mod clues;
mod matching;
mod network;
mod options;
mod orders;
mod probes;
mod refusal;
mod saving;
mod units;

use std::path::Path;

pub use adapter::Adapter;
pub use classifier::{advisory_classifier, classifier_of, sample_layout};
pub use matching::{Basis, distinct};
pub use network::has_reading;
pub use options::{ImportOptions, Outputs};
pub use saving::network_facts;
pub use units::Unit;

pub use super::names::listed;
use acasxu_core::{Error, Model, OutputKind, Result};
use acasxu_formats::models::native;
use acasxu_formats::{self as formats, Content, Meaning, Names, NetworkFile, SourceModel};

use self::check::Check;
use self::clues::Clues;
use self::probes::Answers;
use super::{Feature, Input, Region, model_taking, networks};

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
    pub units_by: Basis,
    pub advisories_by: Basis,
    /// Whether its file says which end of the outputs wins.
    has_sign: bool,
    /// Whether it is a bare network, for which physical units are as usual as normalised ones.
    may_be_physical: bool,
    /// Its answers on the probes, if the order of its turns is open to [`Self::check_in`].
    answers: Option<Answers>,
    /// The extension under which the model is stored: a network keeps its own format.
    pub extension: &'static str,
    /// A network's file, to be stored. Trees are encoded anew.
    pub bytes: Vec<u8>,
}

/// Reads a model in any supported format, gzipped or not. It is refused if another order, other
/// units or the other sign fit it clearly better than those that `options` and its file leave.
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

/// Whether no option can change how it is read, since it is our own file or a published network.
pub fn is_known(content: &Content) -> bool {
    match content {
        Content::Trees(source) => is_ours(source),
        Content::Network(file) => {
            file.settled.is_some() || networks::region_of(&file.bytes).is_some()
        }
    }
}

const OURS: &str = "a file of acasxu's own";

fn is_ours(source: &SourceModel) -> bool {
    source.is_ours || source.provenance != Default::default()
}

impl LoadedModel {
    /// The one way in for every model.
    pub fn of(content: Content, options: &ImportOptions) -> Result<Self> {
        Self::read(content, options, true)
    }

    /// A model that our own learner has just written, so that there is no other reading to try.
    pub fn of_learner(content: Content, options: &ImportOptions) -> Result<Self> {
        Self::read(content, options, false)
    }

    fn read(content: Content, options: &ImportOptions, is_checked: bool) -> Result<Self> {
        match content {
            Content::Trees(source) => Self::of_trees(*source, options, is_checked),
            Content::Network(file) => Self::of_network(*file, options, is_checked),
        }
    }

    fn of_trees(source: SourceModel, options: &ImportOptions, is_checked: bool) -> Result<Self> {
        let (source, reading) = rewritten(source, options, is_checked)?;
        let SourceModel { ensemble, provenance, notes, .. } = source;
        let region = provenance.region.as_deref().map(str::parse).transpose()?;
        let model = model_taking(reading.adapter.features(), Model::Ensemble(ensemble))?;
        Ok(Self { model, region, demo: provenance.demo, notes, reading: Some(reading) })
    }

    fn of_network(file: NetworkFile, options: &ImportOptions, is_checked: bool) -> Result<Self> {
        let network = network::open(&file, options)?;
        let read = |options: &ImportOptions| Reading::of_network(&file, &network, options);
        let (mut reading, published) = (read(options)?, networks::region_of(&file.bytes));
        if published.is_some() || file.settled.is_some() {
            let what = if published.is_some() { "a published network" } else { OURS };
            reading.check_same(&read(&options.without_reading())?, what)?;
        } else if is_checked {
            let clues = network::clues(&file, &network);
            let cost = network.parameters() / 16;
            Check { model: &network, cost, clues, is_trivial: false, options }.run(&mut reading)?;
        }
        let network = Model::Network(reading.adapter.wrap(network));
        let mut model = model_taking(reading.adapter.features(), network)?;
        let own = file.settled.map(|own| own.provenance).unwrap_or_default();
        let region = own.region.as_deref().map(str::parse).transpose()?.or(published);
        if let Some(region) = region {
            model = model.in_region(region)?;
        }
        let reading = Some(Reading { bytes: file.bytes, ..reading });
        Ok(Self { model, region, demo: own.demo, notes: file.notes, reading })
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

/// The model rewritten to take physical units and give five costs.
pub fn as_advisory_source(source: SourceModel, options: &ImportOptions) -> Result<SourceModel> {
    Ok(rewritten(source, options, true)?.0)
}

fn rewritten(
    mut source: SourceModel,
    options: &ImportOptions,
    is_checked: bool,
) -> Result<(SourceModel, Reading)> {
    let (mut reading, is_known) = (Reading::of_trees(&source, options)?, is_ours(&source));
    if let (true, Ok(own)) = (is_known, Reading::of_trees(&source, &options.without_reading())) {
        reading.check_same(&own, OURS)?;
    }
    let (adapter, notes) = (&reading.adapter, std::mem::take(&mut source.notes));
    let keeps_leaves = Adapter { outputs: adapter.outputs, ..Adapter::none() } == *adapter
        && adapter.outputs != Outputs::Scores;
    let counts = source.counts.take().filter(|_| keeps_leaves);
    let link = source.link.filter(|_| adapter.outputs == Outputs::NegatedScores);
    let provenance = std::mem::take(&mut source.provenance);
    let ensemble = source.into_class_outputs()?;
    if is_checked && !is_known {
        let (cost, clues) = (10 * ensemble.trees().len(), Clues::of_trees(&ensemble));
        let is_trivial = matches!(clues, Clues::None);
        Check { model: &ensemble, cost, clues, is_trivial, options }.run(&mut reading)?;
    }
    let adapter = &reading.adapter;
    let source = SourceModel {
        input_names: Feature::names(adapter.features()),
        provenance,
        counts,
        link,
        notes,
        ..SourceModel::new(adapter.rewrite(ensemble)?, Meaning::Costs)
    };
    Ok((source, reading))
}

impl Reading {
    /// Whether the model takes the five inputs, and no others.
    pub fn is_usual(&self) -> bool {
        Feature::are_usual(&self.adapter.inputs)
    }

    /// What is stated, and else what is usual. It is an error if the model does not have ACAS Xu's
    /// inputs and advisories.
    pub fn of_trees(source: &SourceModel, options: &ImportOptions) -> Result<Self> {
        let (count, names) = (source.ensemble.inputs(), &source.input_names);
        let (inputs, inputs_by) = matching::inputs(count, names, options)?;
        let (units, units_by) = matching::units(&inputs, names, options)?;
        let (advisories, advisories_by) =
            matching::classes(source, options.advisory_order.as_deref())?;
        let outputs = options.outputs.unwrap_or(match (source.meaning, source.ensemble.kind()) {
            (Meaning::ClassScores | Meaning::Binary { .. }, _) => Outputs::Scores,
            (_, OutputKind::Scores) => Outputs::NegatedScores,
            (_, OutputKind::Costs) => Outputs::Costs,
        });
        let normalised_costs = options.normalised_costs.unwrap_or(false);
        Self {
            adapter: Adapter { inputs, units, advisories, outputs, normalised_costs },
            inputs_by,
            units_by,
            advisories_by,
            has_sign: !matches!(source.meaning, Meaning::Unsigned | Meaning::Regression),
            may_be_physical: false,
            answers: None,
            extension: native::EXTENSION,
            bytes: Vec::new(),
        }
        .consistent()
    }

    fn consistent(self) -> Result<Self> {
        if self.adapter.normalised_costs && self.adapter.outputs != Outputs::Costs {
            return Err(Error::new("normalised_costs is set, and the outputs are class scores")
                .fix("leave it out, or state that they are costs with --outputs costs"));
        }
        Ok(self)
    }

    /// Refuses a stated reading that is not the `known` one of `what`.
    fn check_same(&self, known: &Self, what: &str) -> Result<()> {
        if self.adapter == known.adapter {
            return Ok(());
        }
        let cause = format!("it is {what}, whose order, units and sign are known");
        Err(Error::new(format!("{cause}, and are not as stated"))
            .fix("leave out the flags or keys for reading the model"))
    }
}

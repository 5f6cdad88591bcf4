//! What `results.json` and `verify --json` hold. Scripts rely on these keys: add, never rename.

use std::collections::BTreeMap;
use std::path::Path;

use acasxu_core::secrets::without_passwords;
pub use acasxu_core::verify::Answer;
use acasxu_core::{
    Error, Estimate, Interval, Outcome, OutputKind, Result, Stats, Verdict, Violations, files,
};
use acasxu_domain::acas::sampler::SampleReport;
use acasxu_domain::acas::training::ExtraReport;
use acasxu_domain::reach::SpeedMap;
use acasxu_domain::{Advisory, Evaluation, Input, Region, Simulation, Specification};
use serde::{Deserialize, Serialize};

/// The version of `results.json` that this program writes, and the newest that it reads.
pub(crate) const FORMAT_VERSION: u32 = 1;

/// The fingerprint of the sources that compute, from `build.rs`.
pub(crate) const BUILD: &str = env!("ACASXU_BUILD");

/// This program, such as `0.2.0 (build 3f9c0a17b2e4)`.
pub(crate) const RELEASE: &str =
    concat!(env!("CARGO_PKG_VERSION"), " (build ", env!("ACASXU_BUILD"), ")");

/// How long a search is repeated, at most, to measure its memory.
pub(crate) const MEMORY_SEARCH_SECONDS: f64 = 5.0;

/// The folder of a run's proofs, within its output folder.
pub(crate) const PROOFS: &str = "proofs";

/// What every output of a demo run says.
pub(crate) const DEMO_NOTICE: &str =
    "DEMO: made from a small built-in geometric policy. This is not ACAS Xu.";

/// All that is known of a study. Every record was made with the same settings.
///
/// Files are named relative to the output folder, with `/` between folders.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Results {
    /// The version of this layout.
    pub format_version: u32,
    /// The version of the program that wrote it.
    pub version: String,
    /// The fingerprint of that program's sources. Version 0.1.0 has none.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub build: String,
    /// Whether the oracle was the demo policy, and not ACAS Xu.
    pub demo: bool,
    /// The words that say so.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub notice: Option<String>,
    /// If the run is a point of a sweep, its values, such as `model.paper.depth=6, seed=2`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub point: Option<String>,
    /// The seed of every random draw.
    pub seed: u64,
    /// The settings as TOML, with defaults and flags filled in.
    pub config: String,
    /// The properties that were checked, in order.
    pub properties: Vec<PropertyRecord>,
    /// The SHA-256 of each region's network. The demo has none.
    pub networks: BTreeMap<Region, String>,
    /// The size of the file of each.
    pub network_bytes: BTreeMap<Region, u64>,
    /// One record for each region that was sampled.
    pub samples: Vec<SampleRecord>,
    /// One record for each model and region, by model in the config's order.
    pub models: Vec<ModelRecord>,
    /// One record for each model, region and property, in the same order.
    pub verdicts: Vec<VerdictRecord>,
    /// The same for the oracles themselves, by region. Their model is called `network`.
    pub oracle_verdicts: Vec<VerdictRecord>,
    /// One record for each set of encounters and each model that flew it, after the oracle's.
    pub simulations: Vec<Simulation>,
    /// The files of the pictures of those flights.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub encounter_pictures: Vec<String>,
    /// The map of the speeds of each model that `[reach]` names.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub reach: Vec<SpeedMap>,
    /// The files of their pictures.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub reach_pictures: Vec<String>,
    /// The files that each `[[map]]` gave.
    pub maps: Vec<String>,
    /// The regions with results that are left out, because other settings made them.
    pub outdated: Vec<Region>,
    /// What could not be done.
    pub failures: Vec<Failure>,
}

impl Results {
    /// Reads a `results.json`. A format newer than this program's is refused.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        #[derive(Deserialize)]
        struct Header {
            format_version: u64,
        }
        let path = path.as_ref();
        let text = files::read_text(path)?;
        let damaged = |error| {
            Error::new(format!("these are not results, or they are damaged ({error})"))
                .in_file(path)
                .fix("write them again with `acasxu run`")
        };
        let Header { format_version } = serde_json::from_str(&text).map_err(damaged)?;
        check_version(format_version).map_err(|error| error.in_file(path))?;
        let mut results: Self = serde_json::from_str(&text).map_err(damaged)?;
        let is_whole = |at: &WitnessRecord| {
            [at.input.len(), at.output.len()] == [Input::COUNT, Advisory::COUNT]
        };
        if !results.all_verdicts().filter_map(|each| each.witness.as_ref()).all(is_whole) {
            return Err(damaged(serde::de::Error::custom("a witness is cut short")));
        }
        // Version 0.1.0 stored passwords.
        for text in results.failures.iter_mut().map(|f| &mut f.error).chain([&mut results.config]) {
            *text = without_passwords(text);
        }
        Ok(results)
    }

    /// The version and the build of the program that made them.
    pub(crate) fn release(&self) -> String {
        match &*self.build {
            "" => self.version.clone(),
            build => format!("{} (build {build})", self.version),
        }
    }

    /// If another build made them or trained one of their models, a sentence that says which.
    pub(crate) fn release_note(&self) -> Option<String> {
        let made = match self.release() {
            release if release != RELEASE => format!("These results were made by acasxu {release}"),
            _ => self.models.iter().find_map(|ModelRecord { name, trained_by, .. }| {
                Some(format!("Model {name} was trained by acasxu {}", trained_by.as_ref()?))
            })?,
        };
        Some(format!("{made}, and this is {RELEASE}. `acasxu run` does that work again."))
    }

    /// What a page on them is called. `kind` is such as `study`.
    pub(crate) fn title(&self, kind: &str) -> String {
        let point = self.point.as_ref().map_or(String::new(), |point| format!(" at {point}"));
        match self.demo {
            true => format!("Demo {kind}{point} (not ACAS Xu)"),
            false => format!("ACAS Xu {kind}{point}"),
        }
    }

    /// What tables call the property of this name.
    pub(crate) fn property_label(&self, name: &str) -> String {
        let is_published = self.properties.iter().any(|each| each.name == name && each.published);
        acasxu_plot::property_label(name, is_published)
    }

    /// Whether `property` applies in `region`. Results of version 0.1.0 say so only by a verdict.
    pub(crate) fn applies(&self, property: &PropertyRecord, region: Region) -> bool {
        let is_there = |v: &VerdictRecord| v.property == property.name && v.region == Some(region);
        let is_published_there = |each: &Specification| {
            property.published && each.property.name() == property.name && each.applies_to(region)
        };
        match &property.regions[..] {
            [] => {
                self.all_verdicts().any(is_there)
                    || Specification::built_in().iter().any(is_published_there)
            }
            regions => regions.contains(&region),
        }
    }

    /// The names of the models, in the config's order.
    pub fn model_names(&self) -> Vec<&str> {
        let mut names: Vec<&str> = self.models.iter().map(|model| model.name.as_str()).collect();
        names.dedup();
        names
    }

    /// Whether the study had an oracle, and not only the user's rows.
    pub fn has_oracle(&self) -> bool {
        let has_own_rows = self.samples.iter().any(|each| each.report.from.is_some());
        !has_own_rows || self.demo || !self.networks.is_empty()
    }

    /// The regions that have a model, in order.
    pub fn regions(&self) -> Vec<Region> {
        let regions = self.models.iter().map(|model| model.region);
        regions.collect::<std::collections::BTreeSet<_>>().into_iter().collect()
    }

    /// The records of one model, a region each.
    pub fn models_named<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a ModelRecord> {
        self.models.iter().filter(move |model| model.name == name)
    }

    /// The verdicts on the models, and then those on the oracles.
    pub(crate) fn all_verdicts(&self) -> impl Iterator<Item = &VerdictRecord> {
        self.verdicts.iter().chain(&self.oracle_verdicts)
    }

    /// The verdicts on one model.
    pub fn verdicts_on<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a VerdictRecord> {
        self.verdicts.iter().filter(move |verdict| verdict.model == name)
    }
}

/// Refuses a stored file that a later version of the program wrote.
pub(crate) fn check_version(found: u64) -> Result<()> {
    if found <= FORMAT_VERSION.into() {
        return Ok(());
    }
    Err(Error::new(format!(
        "it has format version {found}, and acasxu {} reads up to version {FORMAT_VERSION}",
        env!("CARGO_PKG_VERSION")
    ))
    .fix("install a newer acasxu, or choose another folder with --out"))
}

/// A property that was checked.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PropertyRecord {
    /// Its name, such as `phi5`.
    pub name: String,
    /// What it asks, in words.
    pub description: String,
    /// Its boxes and its unsafe condition, as `acasxu property` prints them. A long one is cut short.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub statement: String,
    /// The file that states it, unless it is built in.
    pub file: Option<String>,
    /// Whether it is the paper's property of that name, unchanged.
    pub published: bool,
    /// The regions where it applies.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub regions: Vec<Region>,
}

/// What was drawn in one region.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SampleRecord {
    /// The region.
    pub region: Region,
    /// How the drawing went.
    #[serde(flatten)]
    pub report: SampleReport,
    /// The files that hold the rows, if they were asked for.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<String>,
}

/// One model of one region.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ModelRecord {
    /// The `NAME` of its `[model.NAME]` table.
    pub name: String,
    /// The region that it serves.
    pub region: Region,
    /// Where it is stored.
    pub file: String,
    /// The SHA-256 of that file.
    pub sha256: String,
    /// The name of its learner, or `import` or `repair`.
    pub source: String,
    /// Whether it gives real costs or only scores.
    pub outputs: OutputKind,
    /// The size of its file.
    pub bytes: u64,
    /// How many trees it has, unless it is a network.
    pub trees: Option<usize>,
    /// The wall-clock time that training, importing or repairing took.
    pub train_seconds: f64,
    /// The version and the build that trained it, if they are not those of the results.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub trained_by: Option<String>,
    /// What was changed, if it is a repaired model.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub repair: Option<RepairRecord>,
    /// The rows that it was trained on beside the uniform ones, if any.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub extra_samples: Option<ExtraReport>,
    /// How well it follows the oracle on the test rows, once that is measured.
    #[serde(flatten)]
    pub evaluation: Option<Evaluation>,
    /// What was assumed in reading it, if it was imported.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
    /// What an earlier release suspected of its reading. Such a model is now refused.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub warning: Option<String>,
    /// The library that trained it, with its version, such as `catboost 1.2.10`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub library: Option<String>,
    /// The model as that library saved it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub library_files: Vec<String>,
}

impl ModelRecord {
    /// Whether a learner made it, so that it is neither imported nor repaired.
    pub(crate) fn is_trained(&self) -> bool {
        self.source != "import" && self.repair.is_none()
    }
}

/// How a repaired model differs from its original.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RepairRecord {
    /// The name of the original.
    pub from: String,
    /// The trees that were added.
    pub added_trees: usize,
    /// For how many rounds a network was trained further.
    #[serde(default)]
    pub training_rounds: usize,
    /// Bounds on the share of the whole domain where the advisory changed. For a network they are a
    /// 95% interval.
    pub changed_share: Interval,
    /// The same share among random inputs, if proved bounds are far apart.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub changed_estimate: Option<Estimate>,
}

/// The verdict on one property of one model.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct VerdictRecord {
    /// The model's name, or its file.
    pub model: String,
    /// The region that it serves, if that is known.
    pub region: Option<Region>,
    /// The property's name.
    pub property: String,
    /// The answer.
    pub verdict: Answer,
    /// Whether the answer says nothing about what the model learned.
    pub vacuous: bool,
    /// Why it is vacuous, or why it is unknown.
    pub reason: Option<String>,
    /// An input that violates the property.
    pub witness: Option<WitnessRecord>,
    /// The wall-clock time of all work after the model was loaded.
    pub seconds: f64,
    /// The peak memory of a process that did nothing else, if that was measured.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub peak_bytes: Option<u64>,
    /// The work done.
    #[serde(flatten)]
    pub stats: Stats,
    /// The share of the property's boxes where it was proved, if the verdict is unknown.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub proved_share: Option<f64>,
    /// How much of the property's boxes violates it, where that was measured.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub violation: Option<ViolationRecord>,
    /// The map of the witness's surroundings, if one was drawn.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub map: Option<String>,
    /// The command that gives this verdict again, when it is run in the output folder.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub command: Option<String>,
    /// The file from which `acasxu-check` can confirm a `holds`, if one was written.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub proof: Option<String>,
    /// Why a `holds` has no such file, though one was asked for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub no_proof: Option<String>,
    /// What was assumed in reading the model. The verdict is right only if that is.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
}

impl VerdictRecord {
    pub(crate) fn new(
        model: impl Into<String>,
        region: Option<Region>,
        property: impl Into<String>,
        outcome: &Outcome,
    ) -> Self {
        let (verdict, witness, undecided) = match &outcome.verdict {
            Verdict::Holds => (Answer::Holds, None, None),
            Verdict::Violated(witness) => (Answer::Violated, Some(witness), None),
            Verdict::Unknown(undecided) => (Answer::Unknown, None, Some(undecided)),
        };
        let stopped = undecided.map(|undecided| undecided.reason.to_string());
        Self {
            model: model.into(),
            region,
            property: property.into(),
            verdict,
            vacuous: outcome.vacuous.is_some(),
            reason: stopped.or_else(|| outcome.vacuous.clone()),
            witness: witness.map(|witness| WitnessRecord {
                input: witness.input.clone(),
                output: witness.output.iter().map(|&cost| finite(cost)).collect(),
                tie: witness.tie,
                oracle_violates: None,
                fault: None,
            }),
            seconds: outcome.seconds,
            peak_bytes: None,
            stats: outcome.stats,
            proved_share: undecided.map(|undecided| undecided.proved_share),
            violation: None,
            map: None,
            command: None,
            proof: None,
            no_proof: None,
            notes: Vec::new(),
        }
    }
}

/// An input that violates a property, in physical units.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct WitnessRecord {
    /// The input.
    pub input: Vec<f64>,
    /// The model's costs there. An advisory that it never gives has none.
    pub output: Vec<Option<f64>>,
    /// Whether it violates only because a tie counts as a violation.
    pub tie: bool,
    /// Whether the oracle violates the property there too, if it was asked.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub oracle_violates: Option<bool>,
    /// What the property requires there and what the model gives, in the results of a run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fault: Option<String>,
}

impl WitnessRecord {
    /// The outputs as prediction gives them, an absent one infinite.
    pub(crate) fn costs(&self) -> Vec<f64> {
        self.output.iter().map(|cost| cost.unwrap_or(f64::INFINITY)).collect()
    }
}

/// How bad a violation is.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ViolationRecord {
    /// Bounds on the violating share of the property's boxes. They are equal if `complete`.
    pub share: Interval,
    /// The same share among random inputs, if those bounds are far apart.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub estimate: Option<Estimate>,
    /// The largest margin found by which the requirement is missed. It is `None` if an advisory
    /// that the model never gives makes it infinite.
    pub worst_margin: Option<f64>,
    /// A proved upper bound on that margin, if there is a finite one.
    pub worst_margin_at_most: Option<f64>,
    /// Whether the whole of the boxes was searched within the budget.
    pub complete: bool,
    /// Why the share was not measured, if the property is past a limit.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

impl ViolationRecord {
    pub(crate) fn new(found: &Violations) -> Self {
        Self {
            share: found.share,
            estimate: found.estimate,
            worst_margin: finite(found.worst_margin.lo),
            worst_margin_at_most: finite(found.worst_margin.hi),
            complete: found.complete,
            reason: found.obstacle.as_ref().map(|error| error.message().to_owned()),
        }
    }
}

/// A step that ended in an error.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Failure {
    /// The region, unless the step serves several.
    pub region: Option<Region>,
    /// The step, such as `train paper`.
    pub step: String,
    /// The error, with its file and its fix.
    pub error: String,
}

impl Failure {
    pub(crate) fn new(
        region: impl Into<Option<Region>>,
        step: impl ToString,
        error: &Error,
    ) -> Self {
        Self { region: region.into(), step: step.to_string(), error: error.to_string() }
    }
}

/// JSON has no infinity.
pub(crate) fn finite(value: f64) -> Option<f64> {
    value.is_finite().then_some(value)
}

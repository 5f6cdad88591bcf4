//! The study from end to end: what is out of date, and bringing it up to date.
//!
//! A `Request` and its config resolve into a `Study`. `steps` compares each step's inputs with the
//! journal in `store` and takes those that are out of date, and `reports` collects the outcome.

mod event;

mod config;
mod store;

mod last;
mod oracles;
mod stored;
mod study;
mod trust;

mod steps;

mod finished;
mod guard;
mod learner;
mod lookup;
mod other_build;
mod progress;
mod reports;
mod rows;
mod run;
pub(crate) mod summary;

mod cluster;

mod options;
mod sweep;

use std::fmt::Debug;
use std::path::PathBuf;
use std::sync::Arc;

pub(crate) use config::{CONFIG_FILE, default_config};
use config::{CUSTOM, ModelSettings, Override, Recipe, Request, Trainer};
pub use event::{Event, Observer, Stage, Step};
pub(crate) use finished::Finished;
pub use learner::train;
pub use lookup::Lookup;
pub use options::{ClusterOptions, Ending, RunRequest, StageOptions};
pub use progress::Progress;
pub(crate) use progress::plan_lines;
pub use run::RunOutcome;
use run::{plan, run};
pub use study::Study;
pub(crate) use sweep::Sweep;

use acasxu_core::{Cancel, Result};
use acasxu_domain::train::Learner;

use crate::results::Results;

/// The config in the working folder, if there is one.
fn usual_config() -> Option<PathBuf> {
    Some(PathBuf::from(CONFIG_FILE)).filter(|file| file.symlink_metadata().is_ok())
}

/// The whole study, as `acasxu run` carries it out.
///
/// With no config file it has the built-in settings, and paths are relative to the working folder.
///
/// ```
/// # let folder = tempfile::tempdir().unwrap();
/// let results = acasxu::Pipeline::new()
///     .demo(true)
///     .out(folder.path())
///     .set("regions", "3_3")
///     .set("model.paper.trees", 10)
///     .run()?;
/// assert!(results.verdicts_on("repaired").all(|each| each.verdict == acasxu::Answer::Holds));
/// # Ok::<(), acasxu::Error>(())
/// ```
#[derive(Clone, Default)]
#[must_use]
pub struct Pipeline(Request);

impl Pipeline {
    /// The pipeline with the built-in settings.
    pub fn new() -> Self {
        Self::default()
    }

    /// Takes the settings from this file.
    pub fn config(self, file: impl Into<PathBuf>) -> Self {
        Self(Request { config: Some(file.into()), ..self.0 })
    }

    /// Writes to this folder, whatever the config says.
    pub fn out(self, folder: impl Into<PathBuf>) -> Self {
        Self(Request { out: Some(folder.into()), ..self.0 })
    }

    /// Takes the networks from this folder, and downloads none.
    pub fn networks(self, folder: impl Into<PathBuf>) -> Self {
        Self(Request { networks: Some(folder.into()), ..self.0 })
    }

    /// Takes a small built-in policy as the oracle. It needs no files, and it is not ACAS Xu.
    pub fn demo(self, demo: bool) -> Self {
        Self(Request { demo, ..self.0 })
    }

    /// Stops the run soon after `cancel` is cancelled, with an error of kind
    /// [`Cancelled`](crate::ErrorKind::Cancelled). The steps that had finished are kept.
    pub fn cancel(self, cancel: Cancel) -> Self {
        Self(Request { cancel, ..self.0 })
    }

    /// Changes one dotted key of the config, as `--set` does.
    pub fn set(mut self, key: &str, value: impl ToString) -> Self {
        self.0.overrides.push(Override::new(format!("set({key:?})"), key, value));
        self
    }

    /// Adds a model that `learner` trains in each region, after those of the config.
    ///
    /// It is trained again when the learner's `Debug` text or the running program changes.
    pub fn model<L: Learner + Debug + 'static>(mut self, name: &str, learner: L) -> Self {
        let identity = serde_json::json!({ "learner": format!("{learner:?}") });
        let trainer = Trainer::Linked(Arc::new(learner), identity);
        let (extra, inputs) = (Default::default(), acasxu_domain::acas::Feature::USUAL.into());
        let recipe = Recipe::Train { learner: CUSTOM.into(), trainer, extra, inputs };
        self.0.added.push(ModelSettings {
            name: name.into(),
            regions: None,
            recipe,
            encounters: None,
        });
        self
    }

    /// The steps that [`Self::run`] would take, and why. Nothing is written.
    pub fn plan(&self) -> Result<Vec<Step>> {
        plan(&Study::new(self.0.clone())?, Stage::Report, &|_| {})
    }

    /// Brings every stage up to date, and writes the reports.
    ///
    /// A step that fails does not stop those of other regions. The error then lists them all.
    pub fn run(&self) -> Result<Results> {
        self.run_stage(Stage::Report, |_| {})
    }

    /// Brings one stage and all that it needs up to date, and tells `observer` how it goes.
    ///
    /// The stages from `Evaluate` to `Plot` refuse to train over a model that is there.
    pub fn run_stage(&self, stage: Stage, observer: impl Fn(Event<'_>) + Sync) -> Result<Results> {
        let keeps_models = (Stage::Evaluate..=Stage::Plot).contains(&stage);
        let study = Study::new(Request { keeps_models, ..self.0.clone() })?;
        study.notes.iter().for_each(|note| observer(Event::Note(note)));
        let ran = run(&study, stage, &observer)?;
        ran.check().map(|()| ran.results)
    }
}

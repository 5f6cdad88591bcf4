//! The study from end to end: what is out of date, and bringing it up to date.
//!
//! A [`Pipeline`] gathers the settings and resolves them into a `Study`. `plan` compares each
//! step's inputs with the `journal`, `work` carries out the steps of one region, `gather` collects
//! what is up to date, and `run` puts those together.

mod command;
mod config;
mod evaluation;
mod event;
mod folder;
mod gather;
mod journal;
mod maps;
mod model;
mod oracles;
mod plan;
mod run;
mod shard;
mod slurm;
mod study;
mod verdict;
mod work;

use std::fmt::Debug;
use std::path::PathBuf;
use std::sync::Arc;

pub(crate) use config::DEFAULT as DEFAULT_CONFIG;
use config::{ModelSettings, Override, Recipe, Trainer};
pub(crate) use event::Observer;
pub use event::{Event, Stage, Step};
pub(crate) use run::{Part, Ran};
pub(crate) use shard::Shard;
pub(crate) use study::{CONFIG_FILE, Study};

use crate::error::Result;
use crate::results::Results;
use crate::train::Learner;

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
pub struct Pipeline {
    config: Option<PathBuf>,
    out: Option<PathBuf>,
    networks: Option<PathBuf>,
    overrides: Vec<Override>,
    added: Vec<ModelSettings>,
    demo: bool,
}

impl Pipeline {
    /// The pipeline with the built-in settings.
    pub fn new() -> Self {
        Self::default()
    }

    /// Takes the settings from this file.
    pub fn config(self, file: impl Into<PathBuf>) -> Self {
        Self { config: Some(file.into()), ..self }
    }

    /// Writes to this folder, whatever the config says.
    pub fn out(self, folder: impl Into<PathBuf>) -> Self {
        Self { out: Some(folder.into()), ..self }
    }

    /// Takes the networks from this folder, and downloads none.
    pub fn networks(self, folder: impl Into<PathBuf>) -> Self {
        Self { networks: Some(folder.into()), ..self }
    }

    /// Takes a small built-in policy as the oracle. It needs no files, and it is not ACAS Xu.
    pub fn demo(self, demo: bool) -> Self {
        Self { demo, ..self }
    }

    /// Changes one dotted key of the config, as `--set` does.
    pub fn set(self, key: &str, value: impl ToString) -> Self {
        self.set_by(format!("set({key:?})"), key, value.to_string())
    }

    /// As [`Self::set`]. An error in the value names `origin`.
    pub(crate) fn set_by(mut self, origin: String, key: &str, value: String) -> Self {
        self.overrides.push(Override { key: key.to_owned(), value, origin });
        self
    }

    /// Adds a model that `learner` trains in each region, after those of the config.
    ///
    /// It is trained again when the learner's `Debug` text or the running program changes.
    pub fn model<L: Learner + Debug + 'static>(mut self, name: &str, learner: L) -> Self {
        let identity = serde_json::json!({ "learner": format!("{learner:?}") });
        let trainer = Trainer::Linked(Arc::new(learner), identity);
        let recipe = Recipe::Train { learner: CUSTOM.into(), trainer, extra: Default::default() };
        self.added.push(ModelSettings { name: name.into(), regions: None, recipe });
        self
    }

    /// The steps that [`Self::run`] would take, and why. Nothing is written.
    pub fn plan(&self) -> Result<Vec<Step>> {
        Study::new(self)?.plan(Stage::Report, Part::Whole)
    }

    /// Brings every stage up to date, and writes the reports.
    ///
    /// A step that fails does not stop those of other regions. The error then lists them all.
    pub fn run(&self) -> Result<Results> {
        self.run_stage(Stage::Report, |_| {})
    }

    /// Brings one stage and all that it needs up to date, and tells `observer` how it goes.
    pub fn run_stage(&self, stage: Stage, observer: impl Fn(Event<'_>) + Sync) -> Result<Results> {
        let study = Study::new(self)?;
        study.notes.iter().for_each(|note| observer(Event::Note(note)));
        let ran = study.run(stage, Part::Whole, &observer)?;
        ran.check().map(|()| ran.results)
    }
}

/// What results call a learner that was added with [`Pipeline::model`].
const CUSTOM: &str = "custom";

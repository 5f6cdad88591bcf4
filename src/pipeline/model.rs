//! The step that makes a model. Every later step reads it back from its file.

use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use super::command::CommandLearner;
use super::config::{ModelSettings, Recipe, Trainer};
use super::event::{Event, Step};
use super::folder::Written;
use super::journal::Product;
use super::plan::model_in;
use super::study::Study;
use super::work::{Done, Work};
use crate::acas::Input;
use crate::acas::import::{ImportOptions, load_model};
use crate::acas::training::{self, ExtraSamples};
use crate::error::{Error, Result};
use crate::formats::Provenance;
use crate::formats::models::native;
use crate::model::Model;
use crate::model::OutputKind;
use crate::model::ensemble::Ensemble;
use crate::repair;
use crate::report::several;
use crate::results::{ModelRecord, RepairRecord};
use crate::train::Learner;
use crate::verify::VerifyOptions;

/// A model that is ready to be stored.
struct Made {
    bytes: Vec<u8>,
    extension: &'static str,
    outputs: OutputKind,
    trees: Option<usize>,
    repair: Option<RepairRecord>,
    extra_samples: Option<training::ExtraReport>,
    notes: Vec<String>,
}

impl Study {
    /// Reads a stored model.
    pub(super) fn load(&self, record: &ModelRecord) -> Result<Arc<Model>> {
        let path = self.folder.path(&record.file);
        if self.folder.hash(&record.file)? != record.sha256 {
            let error = Error::new("this is no longer the model that the results are about");
            return Err(error.in_file(path).fix("bring them up to date with `acasxu run`"));
        }
        let recipe = self.config.model_named(&record.name).map(|model| &model.recipe);
        let options = match recipe {
            Some(Recipe::Import { options, .. }) if record.trees.is_none() => options,
            _ => &ImportOptions::default(),
        };
        Ok(Arc::new(load_model(&path, options)?.model))
    }
}

impl Work<'_> {
    pub fn model(&mut self, name: &str) -> Result<Arc<Model>> {
        if let Some((_, subject)) = self.loaded.as_ref().filter(|(loaded, _)| loaded == name) {
            return Ok(subject.clone());
        }
        let record = model_in(&self.journal, name).expect("a model is made before it is used");
        let subject = self.study.load(record)?;
        self.loaded = Some((name.to_owned(), subject.clone()));
        Ok(subject)
    }

    pub fn build(&mut self, model: &ModelSettings, step: &Step) -> Result<Done> {
        let ModelSettings { name, recipe, .. } = model;
        let (folder, region) = (&self.study.folder, self.region);
        let file = |extension| format!("models/{name}/{region}.{extension}");
        folder.check_ours(&file(native::EXTENSION))?;
        if matches!(recipe, Recipe::Train { .. }) {
            // Sampling is not part of the training time.
            self.samples()?;
        }
        let started = Instant::now();
        let (source, made) = match recipe {
            Recipe::Train { learner, trainer, extra } => {
                (&**learner, self.train(trainer, extra, step)?)
            }
            Recipe::Import { pattern, options } => ("import", self.import(pattern, options)?),
            Recipe::Repair { from, timeout } => ("repair", self.repair(from, *timeout)?),
        };
        let train_seconds = started.elapsed().as_secs_f64();
        let file = file(made.extension);
        let sha256 = folder.write(&file, &made.bytes, self.observer)?;
        let words = match (&made.repair, made.trees) {
            (Some(repair), _) if repair.added_trees == 0 => "nothing to repair".into(),
            (Some(repair), _) => format!("{} added", several(repair.added_trees, "tree")),
            (None, Some(trees)) => format!("{} in {train_seconds:.1} s", several(trees, "tree")),
            (None, None) => "a network".into(),
        };
        let files = Written::from([(file.clone(), sha256.clone())]);
        let record = ModelRecord {
            name: name.clone(),
            region,
            file,
            sha256,
            source: source.into(),
            outputs: made.outputs,
            bytes: made.bytes.len() as u64,
            trees: made.trees,
            train_seconds,
            repair: made.repair,
            extra_samples: made.extra_samples,
            evaluation: None,
            notes: made.notes,
            warning: None,
        };
        Ok(Done { product: Product::Model(Box::new(record)), files, words })
    }

    fn encoded(&self, ensemble: &Ensemble, from_demo: bool) -> Made {
        let demo = self.study.demo || from_demo;
        Made {
            bytes: native::encode(ensemble, &Provenance { region: Some(self.region.into()), demo }),
            extension: native::EXTENSION,
            outputs: ensemble.kind(),
            trees: Some(ensemble.trees().len()),
            repair: None,
            extra_samples: None,
            notes: Vec::new(),
        }
    }

    fn train(&mut self, trainer: &Trainer, extra: &ExtraSamples, step: &Step) -> Result<Made> {
        let (samples, oracle) = (self.samples()?, self.oracle()?);
        let notes = OnceLock::new();
        let learner: &dyn Learner = match trainer {
            Trainer::Linked(learner, _) => &**learner,
            Trainer::Command(settings, options) => &CommandLearner {
                settings,
                options,
                base: &self.study.config.base,
                folder: &self.study.folder,
                region: self.region,
                threads: self.threads,
                notes: &notes,
            },
        };
        let sampler = self.sampler(&oracle).watching(&self.properties);
        let progress = |share| self.observer.on(Event::Advanced(step, share));
        let trained = training::train(learner, &samples.train, &sampler, extra, &progress)?;
        let extra_samples = (*extra != ExtraSamples::default()).then_some(trained.report);
        let notes = notes.into_inner().unwrap_or_default();
        Ok(Made { extra_samples, notes, ..self.encoded(&trained.model, false) })
    }

    fn import(&self, pattern: &str, options: &ImportOptions) -> Result<Made> {
        let path = self.study.path(pattern, self.region);
        let loaded = load_model(&path, options)?;
        if let Some(other) = loaded.region.filter(|&other| other != self.region) {
            let cause = format!("this is a model of region {other}, not of {}", self.region);
            return Err(Error::new(cause).in_file(path).fix("check the path in `import`"));
        }
        let made = match loaded.model.ensemble() {
            Some(ensemble) => self.encoded(ensemble, loaded.demo),
            None => {
                let bytes = loaded.reading.bytes;
                let extension = loaded.reading.extension;
                let outputs = loaded.model.kind();
                let (trees, repair, extra_samples, notes) = (None, None, None, Vec::new());
                Made { bytes, extension, outputs, trees, repair, extra_samples, notes }
            }
        };
        Ok(Made { notes: loaded.notes, ..made })
    }

    fn repair(&mut self, from: &str, timeout: Option<Duration>) -> Result<Made> {
        let model = self.model(from)?;
        let Some(original) = model.ensemble() else {
            return Err(Error::new(format!("model {from} is a network, which cannot be repaired"))
                .fix("name a tree ensemble in `from`"));
        };
        let options = VerifyOptions { timeout, ..VerifyOptions::default() };
        let repaired = repair::repair(original, &self.properties, &options)?;
        let repair = RepairRecord {
            from: from.into(),
            added_trees: repaired.added_trees,
            changed_share: repaired.changed_share(&Input::domain_box()),
        };
        Ok(Made { repair: Some(repair), ..self.encoded(&repaired.model, false) })
    }
}

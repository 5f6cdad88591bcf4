//! The step that makes a model. Every later step reads it back from its file.

use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use acasxu_core::{Dataset, Error, ErrorKind, Model, OutputKind, Result, VerifyOptions, files};
use acasxu_domain::acas::sampler::{Point, as_scores, for_sampling};
use acasxu_domain::acas::training::{self, ExtraReport, Trained};
use acasxu_domain::numbers::counted;
use acasxu_domain::train::FitContext;
use acasxu_domain::{Feature, ImportOptions, ModelSource, Region, Sampler};
use acasxu_formats::models::native;

use super::command::{CommandLearner, FitArtifacts};
use super::task::{Action, Done, Refusal, Task};
use super::visited;
use super::work::Work;
use crate::operations::native_bytes;
use crate::operations::repair::{Changes, repair_model};
use crate::pipeline::config::{CUSTOM, ModelSettings, Recipe, Trainer};
use crate::pipeline::event::Stage;
use crate::pipeline::store::{Entry, Inputs, Journal, Key, Product, Written};
use crate::pipeline::study::{Study, properties};
use crate::report::phrases;
use crate::results::{ModelRecord, RepairRecord, Results};

pub(super) fn task(settings: &ModelSettings, region: Region) -> Task<'_> {
    let name = &settings.name;
    let task =
        |words| Task::new(Stage::Train, words, Key::model(name, region), Make { settings, region });
    match &settings.recipe {
        Recipe::Import { .. } => task(format!("import {name}")),
        Recipe::Repair { from, .. } => Task {
            needs: vec![Key::model(from, region)],
            ..task(format!("repair {from} as {name}"))
        },
        Recipe::Train { .. } => {
            let mut task = task(format!("train {name}"));
            (task.uses_samples, task.step.effort) = (true, 100);
            task.needs.extend(visited::key(settings, region));
            task
        }
    }
}

/// A model whose files are missing in every region is a slip in the config: one error, at once.
pub(crate) fn check_sources(study: &Study, goal: Stage) -> Result<(), Refusal> {
    fn all_fail<T>(mut tries: impl Iterator<Item = Result<T>>) -> Option<Error> {
        tries.next()?.err().filter(|_| tries.all(|other| other.is_err()))
    }
    if let Some(error) = all_fail(study.regions.iter().map(|&at| study.oracles.hash(at))) {
        return Err(Refusal { step: "fetch".into(), error: error.into() });
    }
    if let Some(error) = all_fail(study.regions.iter().map(|&at| study.row_inputs(at))) {
        return Err(Refusal { step: "sample".into(), error: error.into() });
    }
    for settings in study.config.models.iter().filter(|_| goal > Stage::Sample) {
        let served = || study.regions.iter().copied().filter(|&region| settings.serves(region));
        let tries = served().map(|region| Make { settings, region }.sources(study));
        if let Some((error, region)) = all_fail(tries).zip(served().next()) {
            let step = task(settings, region).step.action;
            return Err(Refusal {
                step,
                error: error.within(format!("model {}", settings.name)).into(),
            });
        }
    }
    Ok(())
}

pub(super) struct Make<'a> {
    pub settings: &'a ModelSettings,
    pub region: Region,
}

/// What a model is trained on, beside the extra samples.
pub(super) enum Rows<'a> {
    Uniform(&'a Dataset),
    /// Uniform inputs and these, all labelled as `[model.NAME.encounters]` says. With them
    /// comes the model that flew the last round, if training goes on from it.
    Visited(&'a [Point], Option<Model>),
}

/// The content of a model's file, and its record.
type Made = (Vec<u8>, ModelRecord);

impl Action for Make<'_> {
    fn inputs(&self, study: &Study, _: &Journal, _: Option<&Product>) -> Result<Inputs> {
        self.sources(study)
    }

    fn run(&self, work: &mut Work<'_>) -> Result<Done> {
        let (study, recipe) = (work.study, &self.settings.recipe);
        study.folder.check_ours(&self.file(native::EXTENSION))?;
        study.check_is_no_source(&self.file(native::EXTENSION), self.region)?;
        if matches!(recipe, Recipe::Train { .. }) {
            // Sampling is not part of the training time.
            work.samples(self.region)?;
        }
        let (started, left) = (Instant::now(), Mutex::default());
        let (source, (bytes, mut record)) = match recipe {
            Recipe::Train { learner, .. } => (&**learner, self.train(work, &left)?),
            Recipe::Import { pattern, options } => {
                ("import", self.import(study, pattern, options)?)
            }
            Recipe::Repair { from, timeout } => ("repair", self.repair(work, from, *timeout)?),
        };
        let seconds = started.elapsed().as_secs_f64();
        let sha256 = study.folder.write(&record.file, &bytes, work.observer)?;
        let words = match (&record.repair, record.trees) {
            (Some(repair), _) => phrases::repair(repair.added_trees, repair.training_rounds),
            (None, Some(trees)) => format!("{} in {seconds:.1} s", counted(trees, "tree")),
            (None, None) => format!("a network in {seconds:.1} s"),
        };
        let mut files = Written::from([(record.file.clone(), sha256.clone())]);
        let FitArtifacts { notes, library, files: own } =
            left.into_inner().unwrap_or_else(PoisonError::into_inner);
        for (extension, bytes) in own {
            // Not beside ours, as a folder of models has one file for each region.
            let name = format!("library-models/{}/{}.{extension}", self.settings.name, self.region);
            files.insert(name.clone(), study.folder.write(&name, &bytes, work.observer)?);
            record.library_files.push(name);
        }
        record.notes.extend(notes);
        record.library = library;
        (record.sha256, record.source, record.train_seconds) = (sha256, source.into(), seconds);
        Ok(Done { product: Product::Model(Box::new(record)), files, words })
    }

    fn why_retry(&self, study: &Study, gave: &Product) -> Option<&'static str> {
        super::library_version::why_outdated(study, self.settings, gave)
    }

    fn check_tools(&self, study: &Study) -> Result<()> {
        match &self.settings.recipe {
            Recipe::Train { trainer: Trainer::Command(command, _), .. } => {
                super::command::check_library(command, &study.config.base)
                    .map_err(|error| error.within(format!("model {}", self.settings.name)))
            }
            _ => Ok(()),
        }
    }

    fn report(&self, _: &Study, entry: Entry, results: &mut Results) {
        if let Product::Model(record) = entry.product {
            results.models.push(*record);
        }
    }
}

impl Make<'_> {
    /// What the model depends on, apart from its samples and the model that it repairs.
    pub fn sources(&self, study: &Study) -> Result<Inputs> {
        let (key, region) = (format!("model.{}", self.settings.name), self.region);
        let properties = properties(&study.specifications, region);
        let mut inputs = Inputs::default().value("--demo", study.request.demo);
        let (learner, trainer, extra) = match &self.settings.recipe {
            Recipe::Repair { .. } => return Ok(inputs.properties("property", &properties)),
            Recipe::Import { pattern, options } => {
                let path = study.config.path(pattern, region);
                inputs = inputs.hash("the imported file", &study.hashes.of(&path)?);
                for (file, number) in acasxu_formats::weight_files(&path)?.iter().zip(1..) {
                    inputs = inputs
                        .hash(format!("file {number} of its weights"), &study.hashes.of(file)?);
                }
                return Ok(inputs.settings(&key, options));
            }
            Recipe::Train { learner, trainer, extra, inputs: own } => {
                let unusual = Some(own).filter(|own| **own != Feature::USUAL);
                inputs = inputs.settings(&format!("{key}.inputs"), &unusual);
                (learner, trainer, extra)
            }
        };
        inputs = inputs
            .value(format!("{key}.learner"), learner)
            .settings(&format!("{key}.sample"), extra)
            .settings(&format!("{key}.encounters"), &self.settings.encounters);
        if extra.uses_properties() {
            inputs = inputs.properties("property", &properties);
        }
        if learner == CUSTOM {
            let program = std::env::current_exe().map_err(Error::new)?;
            inputs = inputs.hash("the program", &study.hashes.of(&program)?);
        }
        match trainer {
            Trainer::Linked(_, settings) => Ok(inputs.settings(&key, settings)),
            Trainer::Command(command, options) => {
                for name in command.watched(&study.config.base, region) {
                    let hash = study.hashes.of(&study.config.base.join(&name))?;
                    inputs = inputs.hash(name, &hash);
                }
                Ok(inputs.settings(&key, command).settings(&key, options))
            }
        }
    }

    fn file(&self, extension: &str) -> String {
        format!("models/{}/{}.{extension}", self.settings.name, self.region)
    }

    fn made(
        &self,
        bytes: Vec<u8>,
        extension: &str,
        outputs: OutputKind,
        trees: Option<usize>,
    ) -> Made {
        let record = ModelRecord {
            name: self.settings.name.clone(),
            region: self.region,
            file: self.file(extension),
            sha256: String::new(),
            source: String::new(),
            outputs,
            bytes: bytes.len() as u64,
            trees,
            train_seconds: 0.0,
            trained_by: None,
            repair: None,
            extra_samples: None,
            evaluation: None,
            notes: Vec::new(),
            warning: None,
            library: None,
            library_files: Vec::new(),
        };
        (bytes, record)
    }

    fn encoded(&self, model: &Model, demo: bool) -> Result<Made> {
        let bytes = native_bytes(model, Some(self.region), demo)?;
        let trees = model.core().ensemble().map(|ensemble| ensemble.trees().len());
        Ok(self.made(bytes, native::EXTENSION, model.kind(), trees))
    }

    fn train(&self, work: &mut Work<'_>, left: &Mutex<FitArtifacts>) -> Result<Made> {
        let (study, samples) = (work.study, work.samples(self.region)?);
        let states = visited::read(study, self.settings, self.region)?;
        let rows = match self.settings.encounters {
            Some(_) => {
                Rows::Visited(&states, visited::last_model(study, self.settings, self.region)?)
            }
            None => Rows::Uniform(&samples.train),
        };
        let Trained { model, report } = self.fit(work, rows, left, &|done| work.advance(done))?;
        let model = if samples.report.lacks_costs { as_scores(model) } else { model };
        let (bytes, record) = self.encoded(&model, study.request.demo)?;
        let extra_samples = (report != ExtraReport::default()).then_some(report);
        Ok((bytes, ModelRecord { extra_samples, ..record }))
    }

    pub fn fit(
        &self,
        work: &Work<'_>,
        rows: Rows<'_>,
        left: &Mutex<FitArtifacts>,
        progress: &(dyn Fn(f64) + Sync),
    ) -> Result<Trained<Model>> {
        let (study, region) = (work.study, self.region);
        let Recipe::Train { trainer, extra, inputs, .. } = &self.settings.recipe else {
            unreachable!("only a model with a learner is fitted")
        };
        let fit = &|data: &Dataset, context: &FitContext| match trainer {
            Trainer::Linked(learner, _) => training::fit(&**learner, inputs, data, context),
            Trainer::Command(settings, options) => CommandLearner {
                settings,
                options,
                base: &study.config.base,
                folder: &study.folder,
                region,
                threads: work.threads,
                left,
            }
            .fit(inputs, data, context),
        };
        let mut oracle = for_sampling(&study.oracles.load(region)?);
        if let Some(encounters) = &self.settings.encounters {
            oracle = encounters.teacher(region, oracle);
        }
        let [rejected, watched] =
            [&study.rejected, &study.specifications].map(|all| properties(all, region));
        let sampler = Sampler::new(&oracle, region, study.config.seed);
        let sampler =
            sampler.rejecting(&rejected).watching(&watched).until(study.request.cancel.clone());
        match rows {
            Rows::Uniform(rows) => {
                training::train_by(fit, inputs, rows, &sampler, extra, None, progress)
            }
            Rows::Visited(states, last) => {
                let uniform = study.config.sample.train_rows();
                let rows = sampler.training_rows(uniform, states)?;
                let mut trained =
                    training::train_by(fit, inputs, &rows, &sampler, extra, last, progress)?;
                trained.report.visited = rows.len() - uniform;
                trained.report.redraws += states.len() - trained.report.visited;
                Ok(trained)
            }
        }
    }

    fn import(&self, study: &Study, pattern: &str, options: &ImportOptions) -> Result<Made> {
        let path = study.config.path(pattern, self.region);
        let source = ModelSource::file(path.clone(), options.clone()).cached();
        let loaded = source.load_for(Some(self.region))?;
        let (bytes, record) = match (loaded.core().ensemble(), &source.load()?.reading) {
            (None, Some(file)) => {
                self.made(file.bytes.clone(), file.extension, loaded.kind(), None)
            }
            _ => self.encoded(&loaded, study.request.demo || loaded.demo)?,
        };
        if files::sha256(&bytes) != study.hashes.of(&path)? {
            files::check_distinct(&study.folder.path(&record.file), &path)
                .map_err(|error| error.fix("give the imported model another name"))?;
        }
        Ok((bytes, ModelRecord { notes: loaded.notes.clone(), ..record }))
    }

    /// A repair may be in the config by default, beside a model of a kind that it cannot take.
    fn without_repair(&self, error: Error) -> Error {
        if error.kind() != ErrorKind::Unsupported {
            return error;
        }
        let (name, fix) = (&self.settings.name, error.suggested_fix().unwrap_or_default());
        let fix = format!("leave the repair out with --set model.{name}=false, or {fix}");
        error.fix(fix)
    }

    fn repair(&self, work: &mut Work<'_>, from: &str, timeout: Option<Duration>) -> Result<Made> {
        let (study, model) = (work.study, work.model(from, self.region)?);
        let options =
            VerifyOptions { timeout, cancel: study.request.cancel.clone(), ..Default::default() };
        let repaired =
            repair_model(&model, &properties(&study.specifications, self.region), &options);
        let (
            repaired,
            Changes { added_trees, training_rounds, changed_share, changed_estimate, .. },
        ) = repaired.map_err(|error| self.without_repair(error))?;
        let repair = RepairRecord {
            from: from.into(),
            added_trees,
            training_rounds,
            changed_share,
            changed_estimate,
        };
        let (bytes, record) = self.encoded(&repaired, study.request.demo)?;
        let notes = work.journal.model(from, self.region).notes;
        Ok((bytes, ModelRecord { repair: Some(repair), notes, ..record }))
    }
}

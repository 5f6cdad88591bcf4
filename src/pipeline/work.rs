//! Carrying out the steps of one region. Its samples are drawn at most once, for all models.

use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::event::{Event, Observer, Step};
use super::folder::Written;
use super::journal::{Entry, Journal, Product};
use super::plan::{RegionPlan, Task};
use super::study::{Study, properties};
use crate::acas::Region;
use crate::acas::sampler::{Sampler, Samples};
use crate::acas::specification;
use crate::error::{Error, Result};
use crate::evaluate::Predictions;
use crate::formats::data::samples::SampleFormat;
use crate::model::Model;
use crate::property::Property;
use crate::results::{Failure, SampleRecord};

/// Steps that together took less than this are cheaper to repeat than to save one by one.
const SAVE_AFTER: Duration = Duration::from_millis(200);

/// What a step gave.
pub(super) struct Done {
    pub product: Product,
    pub files: Written,
    /// The outcome in a few words.
    pub words: String,
}

/// How some steps ended.
#[derive(Default)]
pub(super) struct Tally {
    /// How many steps changed a result, other than by sampling.
    pub changed: usize,
    pub failures: Vec<Failure>,
}

impl Tally {
    pub fn fail(&mut self, step: &Step, error: &Error) {
        let words = Step { region: None, ..step.clone() }.to_string();
        self.failures.push(Failure { region: step.region, step: words, error: error.to_string() });
    }

    pub fn add(&mut self, other: Self) {
        self.changed += other.changed;
        self.failures.extend(other.failures);
    }
}

/// A region at work, and what its steps share.
pub(super) struct Work<'a> {
    pub study: &'a Study,
    pub observer: &'a dyn Observer,
    pub region: Region,
    pub journal: Journal,
    /// How many threads an outside program may use.
    pub threads: usize,
    /// The properties to verify here, and those whose violators are drawn again.
    pub properties: Vec<Property>,
    rejected: Vec<Property>,
    oracle: Option<Arc<Model>>,
    samples: Option<Result<Arc<Samples>>>,
    /// The model that was last read from its file, and its name.
    pub loaded: Option<(String, Arc<Model>)>,
    /// Each evaluated model's answers on the test rows.
    pub predictions: HashMap<String, Predictions>,
}

/// Takes the pending steps of `plan`. One that fails stops only those that need it.
pub(super) fn run(
    study: &Study,
    plan: RegionPlan,
    threads: usize,
    observer: &dyn Observer,
) -> Tally {
    let RegionPlan { region, journal, pending, .. } = plan;
    let mut work = Work {
        study,
        observer,
        region,
        journal,
        threads,
        properties: properties(&study.specifications, region),
        rejected: properties(&study.rejected, region),
        oracle: None,
        samples: None,
        loaded: None,
        predictions: HashMap::new(),
    };
    let (mut tally, mut unmade, mut saved) = (Tally::default(), Vec::new(), Instant::now());
    for (position, (task, step)) in pending.iter().enumerate() {
        let is_blocked = task.needs_model().is_some_and(|name| unmade.contains(&name))
            || task.needs_samples() && matches!(work.samples, Some(Err(_)));
        let mut taken = if is_blocked { Ok(None) } else { guarded(|| work.take(*task)) };
        let is_build = matches!(task, Task::Build(_));
        if is_build || position + 1 == pending.len() || saved.elapsed() > SAVE_AFTER {
            let saving = work.journal.save();
            taken = taken.and_then(|taken| saving.map(|()| taken));
            saved = Instant::now();
        }
        if let Task::Build(model) = task
            && (is_blocked || taken.is_err())
        {
            unmade.push(&model.name);
        }
        match taken {
            Ok(Some((step, words))) => {
                tally.changed += usize::from(!matches!(task, Task::Sample));
                observer.on(Event::Finished(&step, &words));
            }
            Ok(None) => observer.on(Event::Skipped(step)),
            Err(error) => {
                tally.fail(step, &error);
                observer.on(Event::Failed(step, &error));
            }
        }
    }
    tally
}

/// Turns a panic, as in a user's learner, into the failure of one step.
pub(super) fn guarded<T>(step: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(step)).unwrap_or_else(|panic| {
        let words = panic.downcast_ref::<String>().map(String::as_str);
        let words = words.or(panic.downcast_ref::<&str>().copied()).unwrap_or("no message");
        Err(Error::new(format!("the step panicked: {words}"))
            .fix("this is a bug in the learner or in acasxu; please report it"))
    })
}

impl Work<'_> {
    /// Takes a step, unless the model that it uses came out as it was before.
    fn take(&mut self, task: Task<'_>) -> Result<Option<(Step, String)>> {
        let (study, region) = (self.study, self.region);
        let Some(reason) = study.reason(task, region, &self.journal, &study.forced)? else {
            return Ok(None);
        };
        // Files are hashed before they are read, so that an edit meanwhile shows in the next run.
        study.inputs(task, region, &self.journal, None)?;
        let step = task.step(region, reason);
        self.observer.on(Event::Started(&step));
        let Done { product, files, words } = match task {
            Task::Sample => self.sample(),
            Task::WriteSamples(format) => self.write_samples(format),
            Task::Build(model) => self.build(model, &step),
            Task::Evaluate(model) => self.evaluate(model),
            Task::Verify(model, specification) => self.verify(model, &specification.property),
        }?;
        let inputs = study.inputs(task, region, &self.journal, Some(&product))?;
        self.journal.record(task.id(), Entry { inputs, files, product }, &study.folder);
        Ok(Some((step, words)))
    }

    pub fn oracle(&mut self) -> Result<Arc<Model>> {
        let oracle = match self.oracle.take() {
            Some(oracle) => oracle,
            None => Arc::new(self.study.oracles.load(self.region)?),
        };
        Ok(self.oracle.insert(oracle).clone())
    }

    pub fn sampler<'b>(&'b self, oracle: &'b Model) -> Sampler<'b> {
        Sampler::new(oracle, self.region, self.study.config.seed).rejecting(&self.rejected)
    }

    pub fn samples(&mut self) -> Result<Arc<Samples>> {
        let settings = &self.study.config.sample;
        let samples = self.samples.take().unwrap_or_else(|| {
            let oracle = self.oracle()?;
            let count = settings.count.0 as usize;
            // Counting in the boxes of [verify] would make sampling depend on that list.
            let mut counted = properties(&specification::built_in(), self.region);
            counted.retain(|old| self.rejected.iter().all(|new| new.name() != old.name()));
            counted.extend(self.rejected.iter().cloned());
            self.sampler(&oracle)
                .watching(&counted)
                .draw(count, settings.train_fraction)
                .map(Arc::new)
        });
        self.samples.insert(samples).clone()
    }

    fn sample(&mut self) -> Result<Done> {
        let Samples { train, test, report } = &*self.samples()?;
        let record =
            SampleRecord { region: self.region, report: report.clone(), files: Vec::new() };
        let words = format!("{} rows, {} redrawn", train.len() + test.len(), report.redraws);
        Ok(Done { product: Product::Samples(record), files: Written::new(), words })
    }

    fn write_samples(&mut self, format: SampleFormat) -> Result<Done> {
        let Samples { train, test, .. } = &*self.samples()?;
        let mark = if self.study.demo { ".demo-not-acas-xu" } else { "" };
        let name = |half| format!("samples/{}{mark}.{half}.{}", self.region, format.extension());
        let names = ["train", "test"].map(name);
        let files = self.study.folder.write_through(&names, self.observer, |paths| {
            format.write(&paths[0], train)?;
            format.write(&paths[1], test)
        })?;
        Ok(Done { product: Product::Files, files, words: names.join(", ") })
    }
}

//! What every kind of step gives to the plan and the runner.

use acasxu_core::{Error, Result};
use acasxu_domain::Region;

use super::work::Work;
use crate::pipeline::event::{Stage, Step};
use crate::pipeline::store::{Entry, Inputs, Journal, Key, Product, Written};
use crate::pipeline::study::Study;
use crate::results::Results;

/// What is particular to one kind of step.
pub(super) trait Action: Send + Sync {
    /// All that the outcome depends on, besides the task's `needs` and samples. That may vary
    /// with what the step gave, which is known after it has run.
    fn inputs(&self, study: &Study, journal: &Journal, gave: Option<&Product>) -> Result<Inputs>;

    fn run(&self, work: &mut Work<'_>) -> Result<Done>;

    /// Adds what it gave to `results`, which have what it needs already.
    fn report(&self, study: &Study, entry: Entry, results: &mut Results);

    /// Why it is worth another try, though its inputs are the same.
    fn why_retry(&self, _: &Study, _gave: &Product) -> Option<&'static str> {
        None
    }

    /// Fails if a program that it needs is missing. It is asked before any step runs.
    fn check_tools(&self, _: &Study) -> Result<()> {
        Ok(())
    }
}

/// Why a step can run in no region, so that the run does not begin.
pub(crate) struct Refusal {
    pub step: String,
    pub error: Box<Error>,
}

/// What a step gave.
pub(super) struct Done {
    pub product: Product,
    pub files: Written,
    /// The outcome in a few words.
    pub words: String,
}

/// A step, and its place among the others.
pub(super) struct Task<'a> {
    pub step: Step,
    pub key: Key,
    pub action: Box<dyn Action + 'a>,
    /// The regions that it is about. A run takes it on if it covers any of them.
    pub regions: Vec<Region>,
    /// The steps whose files it reads. They may be of any region, or of none.
    pub needs: Vec<Key>,
    /// Whether it reads its region's samples, which are drawn anew and not stored.
    pub uses_samples: bool,
    /// Even phases work on each region apart, and odd ones on several together.
    pub phase: usize,
    /// Whether it runs even if it is up to date.
    pub forced: bool,
}

impl<'a> Task<'a> {
    /// A task of the region of `key`. If that has none, set `regions`.
    pub fn new(stage: Stage, words: String, key: Key, action: impl Action + 'a) -> Self {
        Self {
            step: Step::new(stage, words, key.region),
            regions: key.region.into_iter().collect(),
            key,
            action: Box::new(action),
            needs: Vec::new(),
            uses_samples: false,
            phase: 0,
            forced: false,
        }
    }

    /// The steps that must be up to date before it can run.
    pub fn prerequisites(&self) -> impl Iterator<Item = Key> {
        let samples = self.key.region.filter(|_| self.uses_samples).map(Key::samples);
        self.needs.iter().cloned().chain(samples)
    }

    /// Whether it fits a learner, for a region's model or for the rounds of encounters before that.
    pub fn trains(&self) -> bool {
        self.step.stage == Stage::Train && (self.uses_samples || self.key.region.is_none())
    }

    /// Whether it is more than the drawing of samples for other steps.
    pub fn has_result(&self) -> bool {
        self.key.region.map(Key::samples).as_ref() != Some(&self.key)
    }
}

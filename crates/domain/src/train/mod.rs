//! Learners: each turns a dataset into a tree ensemble.

mod boosted;
mod forest;

pub use boosted::{Boosted, Objective, RowCount};
pub use forest::{DecisionTree, Impurity, RandomForest};

use std::fmt::Display;
use std::ops::RangeInclusive;

use acasxu_core::{Cancel, Dataset, Ensemble, Error, Result};

/// A way to train a model. Whatever it returns can be evaluated, mapped and verified.
pub trait Learner: Send + Sync {
    /// An ensemble with the dataset's inputs and outputs, whose lowest output is the label.
    ///
    /// Mark the labels that the dataset lacks with [`Dataset::absent`] and
    /// [`Ensemble::with_absent`].
    fn fit(&self, data: &Dataset, context: &FitContext<'_>) -> Result<Ensemble>;
}

/// What a [`Learner`] is given beside its data.
#[derive(Clone)]
pub struct FitContext<'a> {
    /// The seed for all of its random choices.
    pub seed: u64,
    /// A learner that takes long should check this now and then.
    pub cancel: Cancel,
    progress: &'a (dyn Fn(f64) + Sync),
}

impl<'a> FitContext<'a> {
    /// A context that ignores progress.
    pub fn new(seed: u64) -> Self {
        Self { seed, cancel: Cancel::default(), progress: &|_| () }
    }

    /// Passes progress on to `listener`.
    #[must_use]
    pub fn with_progress(self, listener: &'a (dyn Fn(f64) + Sync)) -> Self {
        Self { progress: listener, ..self }
    }

    /// Reports the share of the work that is done, from 0 to 1.
    pub fn progress(&self, share: f64) {
        (self.progress)(share);
    }
}

/// Refuses a setting outside `allowed`. NaN is outside every range.
pub fn check_range<T: PartialOrd + Display>(
    key: &str,
    value: T,
    allowed: RangeInclusive<T>,
) -> Result<()> {
    if allowed.contains(&value) {
        return Ok(());
    }
    Err(Error::new(format!("`{key}` is {value}")).at_key(key).fix(format!(
        "set it from {} to {}",
        allowed.start(),
        allowed.end()
    )))
}

fn check_not_empty(data: &Dataset) -> Result<()> {
    if data.is_empty() {
        return Err(Error::new("there are no samples to train on").fix("draw more samples"));
    }
    Ok(())
}

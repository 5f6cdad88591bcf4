//! Learners: each turns a dataset into a tree ensemble or a network.

mod boosted;
mod cart;
mod forest;
mod network;

pub use boosted::{Boosted, Objective, RowCount};
pub use forest::{DecisionTree, Impurity, RandomForest};
pub use network::{Network, Retrained, retrain};

use std::fmt::Display;
use std::ops::RangeInclusive;

use acasxu_core::{Cancel, Dataset, Ensemble, Error, Model, Result};

/// A way to train a model. Whatever it returns can be evaluated, mapped and verified.
pub trait Learner: Send + Sync {
    /// An ensemble with the dataset's inputs and outputs, whose lowest output is the label.
    ///
    /// Mark the labels that the dataset lacks with [`Dataset::absent`] and
    /// [`Ensemble::with_absent`].
    fn fit(&self, data: &Dataset, context: &FitContext<'_>) -> Result<Ensemble>;
}

/// A way to train a model of any kind. Each [`Learner`] is one.
pub trait ModelLearner: Send + Sync {
    /// Trees or a network with the dataset's inputs and outputs, whose lowest output is the label.
    fn fit_model(&self, data: &Dataset, context: &FitContext<'_>) -> Result<Model>;

    /// Whether it makes use of [`FitContext::last`].
    fn goes_on(&self) -> bool {
        false
    }
}

impl<L: Learner + ?Sized> ModelLearner for L {
    fn fit_model(&self, data: &Dataset, context: &FitContext<'_>) -> Result<Model> {
        self.fit(data, context).map(Model::Ensemble)
    }
}

/// What a [`Learner`] is given beside its data.
#[derive(Clone)]
pub struct FitContext<'a> {
    /// The seed for all of its random choices.
    pub seed: u64,
    /// A learner that takes long should check this now and then.
    pub cancel: Cancel,
    /// The model of the round before, to go on from. Its [core](Model::core) is the learner's own.
    pub last: Option<&'a Model>,
    progress: &'a (dyn Fn(f64) + Sync),
}

impl<'a> FitContext<'a> {
    /// A context that ignores progress.
    pub fn new(seed: u64) -> Self {
        Self { seed, cancel: Cancel::default(), last: None, progress: &|_| () }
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

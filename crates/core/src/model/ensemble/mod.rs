//! The one type for tree ensembles, whoever trained them.

mod batch;
mod equivalence;
mod nodes;
mod reachable;
mod summation;
mod ties;
mod transform;
mod tree;

pub use summation::{Precision, Step, Summation};
pub use tree::Shape;
pub use tree::{Node, Split, Tree};

use crate::error::{Error, ErrorKind, Result};
use crate::limits;
use crate::model::predictor::{OutputKind, Predictor};

/// No sum may come near the largest `f32`, so that neither prediction nor a bound overflows.
const LARGEST_SUM: f64 = 1e30;

const SAVE_AGAIN: &str = "the model is damaged: save it again from the program that trained it";

/// The error for a model that breaks the rules of its own format.
pub fn damaged(cause: impl std::fmt::Display) -> Error {
    Error::new(cause).of_kind(ErrorKind::Damaged).fix(SAVE_AGAIN)
}

/// A sum of decision trees. Its outputs are costs: the lowest wins.
///
/// [`Ensemble::predict`] defines the function. Every verdict is a statement about it.
#[derive(Clone, Debug, PartialEq)]
pub struct Ensemble {
    inputs: usize,
    trees: batch::Trees,
    summation: Summation,
    absent: Vec<bool>,
    kind: OutputKind,
}

impl Ensemble {
    /// Its splits, each once, by input and then by threshold.
    pub fn distinct_splits(&self) -> Vec<Split> {
        let mut splits: Vec<Split> = self.trees.iter().flat_map(Tree::splits).collect();
        splits.sort_unstable_by(|a, b| {
            a.input.cmp(&b.input).then(a.threshold.total_cmp(&b.threshold))
        });
        splits.dedup();
        splits
    }

    /// An ensemble that adds up `trees` in order, in `f64`.
    pub fn new(inputs: usize, outputs: usize, trees: Vec<Tree>, kind: OutputKind) -> Result<Self> {
        limits::OUTPUTS.check(outputs)?;
        Self::with_summation(inputs, trees, Summation::plain(outputs), kind)
    }

    /// An ensemble with as many outputs as `summation` has starting values.
    pub fn with_summation(
        inputs: usize,
        trees: Vec<Tree>,
        summation: Summation,
        kind: OutputKind,
    ) -> Result<Self> {
        let absent = vec![false; summation.start.len()];
        let ensemble = Self { inputs, trees: trees.into(), summation, absent, kind };
        ensemble
            .check_shape()
            .and_then(|()| ensemble.check_sums())
            .map_err(|e| e.or_fix(SAVE_AGAIN))?;
        Ok(ensemble)
    }

    /// Marks the outputs that the model can never choose, such as classes missing from training.
    /// They count as costlier than all others.
    pub fn with_absent(self, absent: Vec<bool>) -> Result<Self> {
        if absent.len() != self.outputs() || !absent.contains(&false) {
            return Err(Error::new("the mask of absent outputs does not fit the model")
                .fix("give one flag for each output, and leave at least one output present"));
        }
        Ok(Self { absent, ..self })
    }

    /// Rounds its leaves and its start to multiples of one power of two, which is a few billionths
    /// of its largest sum. No sum is then rounded, and deep oblivious trees predict far faster.
    /// It is left as it is if that unit would be over `coarsest`.
    pub fn in_fixed_point(self, coarsest: f64) -> Result<Self> {
        // Twice the unit, in case rounding takes the largest sum past a power of two.
        let unit = 2.0 * batch::unit(&self.summation.start, &self.trees);
        if unit > coarsest {
            return Ok(self);
        }
        let round =
            |value: &mut f64| *value = f64::from((*value / unit).round_ties_even() as i32) * unit;
        let (mut trees, mut summation) = (self.trees.into_vec(), self.summation);
        summation.start.iter_mut().for_each(round);
        for tree in &mut trees {
            *tree = tree.with_leaves(tree.outputs(), |leaf, values| {
                values.copy_from_slice(tree.leaf(leaf));
                values.iter_mut().filter(|value| value.to_bits() != 0).for_each(round);
            })?;
        }
        Self::with_summation(self.inputs, trees, summation, self.kind)?.with_absent(self.absent)
    }

    /// The same model with `more` trees added after its own.
    pub(crate) fn with_more_trees(mut self, more: impl IntoIterator<Item = Tree>) -> Result<Self> {
        self.trees.extend(more);
        Self::with_summation(self.inputs, self.trees.into_vec(), self.summation, self.kind)?
            .with_absent(self.absent)
    }

    fn check_shape(&self) -> Result<()> {
        let (inputs, outputs) = (self.inputs, self.outputs());
        limits::INPUTS.check(inputs)?;
        limits::OUTPUTS.check(outputs)?;
        limits::TREES.check(self.trees.len())?;
        if inputs == 0 || outputs == 0 {
            return Err(Error::new(format!("the model has {inputs} inputs and {outputs} outputs")));
        }
        for (number, tree) in self.trees.iter().enumerate() {
            if let Some(Split { input, .. }) = tree.splits().find(|split| split.input >= inputs) {
                return Err(Error::new(format!("tree {number} tests input {input} of {inputs}")));
            }
            if tree.outputs().end > outputs {
                let last = tree.outputs().end - 1;
                return Err(Error::new(format!(
                    "tree {number} adds to output {last} of {outputs}"
                )));
            }
        }
        Ok(())
    }

    fn check_sums(&self) -> Result<()> {
        let largest = |values: &[f64]| values.iter().map(|v| v.abs()).max_by(f64::total_cmp);
        let leaves: f64 = self.trees.iter().map(Tree::largest).sum();
        let mut size = leaves + largest(&self.summation.start).unwrap_or(0.0);
        let mut fits = size < LARGEST_SUM;
        // Otherwise adding a tree of zeros, as a repair does, would change an output.
        if fits && self.summation.start.iter().any(|&start| self.summation.add(start, 0.0) != start)
        {
            return Err(Error::new("a sum in single precision starts at a number that is not"));
        }
        for step in &self.summation.steps {
            size = match step {
                Step::Multiply(by) | Step::Divide(by) if !(1e-30..1e30).contains(by) => {
                    return Err(Error::new(format!("the outputs are scaled by {by}")));
                }
                Step::Add(terms) if terms.len() != self.outputs() => {
                    return Err(Error::new("the bias does not have one value for each output"));
                }
                Step::Add(terms) => size + largest(terms).unwrap_or(0.0),
                other => other.apply(0, size),
            };
            fits &= size < LARGEST_SUM;
        }
        if fits {
            return Ok(());
        }
        Err(Error::new(format!("a bias is NaN, or the outputs can pass {LARGEST_SUM:e}")))
    }

    /// How many inputs it takes.
    pub fn inputs(&self) -> usize {
        self.inputs
    }

    /// How many outputs it gives, the absent ones included.
    pub fn outputs(&self) -> usize {
        self.absent.len()
    }

    /// Whether its outputs are real costs or only scores.
    pub fn kind(&self) -> OutputKind {
        self.kind
    }

    /// For each output, whether the model can never choose it.
    pub fn absent(&self) -> &[bool] {
        &self.absent
    }

    /// Its trees, in the order in which they are added.
    pub fn trees(&self) -> &[Tree] {
        &self.trees
    }

    pub fn summation(&self) -> &Summation {
        &self.summation
    }

    /// The outputs for one input. An absent output is infinite.
    ///
    /// # Panics
    /// If `input` does not have [`Self::inputs`] values.
    pub fn predict(&self, input: &[f64]) -> Vec<f64> {
        assert_eq!(input.len(), self.inputs, "wrong number of inputs");
        let mut sums = self.summation.start.clone();
        for tree in self.trees() {
            let leaf = tree.leaf(tree.leaf_of(input));
            for (sum, &value) in sums[tree.outputs()].iter_mut().zip(leaf) {
                *sum = self.summation.add(*sum, value);
            }
        }
        self.finish(&mut sums);
        sums
    }

    /// Turns the sums of all leaves into outputs, for one row or for several.
    pub fn finish(&self, sums: &mut [f64]) {
        for (output, &absent) in self.absent.iter().enumerate() {
            if absent || !self.summation.steps.is_empty() {
                for sum in sums.iter_mut().skip(output).step_by(self.outputs()) {
                    *sum = if absent { f64::INFINITY } else { self.summation.finish(output, *sum) };
                }
            }
        }
    }
}

impl Predictor for Ensemble {
    fn inputs(&self) -> usize {
        self.inputs
    }

    fn outputs(&self) -> usize {
        self.absent.len()
    }

    fn predict_rows(&self, rows: &[f64]) -> Result<Vec<f64>> {
        Ok(batch::predict(self, rows))
    }
}

//! A decision tree, and a random forest of them.

use std::sync::atomic::{AtomicUsize, Ordering};

use acasxu_core::{Dataset, Ensemble, OutputKind, Result, Tree, limits, random};
use rand::Rng;
use rand::seq::index;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::{FitContext, Learner, cart, check_not_empty, check_range};

/// A tree is grown by recursion.
const DEEPEST: usize = 64;

/// How mixed a set of labels is taken to be.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Impurity {
    /// The chance that two of them differ.
    Gini,
    /// Their Shannon entropy.
    Entropy,
}

/// One classification tree. Its output is -1 for the label of the leaf and 0 for the others.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct DecisionTree {
    /// The most levels.
    pub depth: usize,
    /// The fewest rows in a leaf.
    pub min_leaf_rows: usize,
    /// What a split should lower.
    pub impurity: Impurity,
}

impl Default for DecisionTree {
    fn default() -> Self {
        Self { depth: 12, min_leaf_rows: 5, impurity: Impurity::Gini }
    }
}

impl DecisionTree {
    /// Refuses settings that cannot be trained with.
    pub fn check(&self) -> Result<()> {
        check_range("depth", self.depth, 1..=DEEPEST)?;
        check_range("min_leaf_rows", self.min_leaf_rows, 1..=limits::SAMPLES.max as usize)
    }
}

impl Learner for DecisionTree {
    fn fit(&self, data: &Dataset, context: &FitContext<'_>) -> Result<Ensemble> {
        self.check()?;
        check_not_empty(data)?;
        let (rows, inputs) = (Vec::from_iter(0..data.len()), Vec::from_iter(0..data.inputs()));
        voting(data, vec![cart::grow(self, data, &rows, &inputs, &context.cancel)?])
    }
}

/// Classification trees on bootstrap samples. Each output is minus the votes for its label.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct RandomForest {
    /// How many trees vote.
    pub trees: usize,
    /// The most levels of each.
    pub depth: usize,
    /// The fewest rows in a leaf.
    pub min_leaf_rows: usize,
    /// What a split should lower.
    pub impurity: Impurity,
    /// The size of each tree's bootstrap sample, as a share of all rows.
    pub row_fraction: f64,
    /// The share of the inputs that each tree may use.
    pub input_fraction: f64,
}

impl Default for RandomForest {
    fn default() -> Self {
        Self {
            trees: 25,
            depth: 12,
            min_leaf_rows: 1,
            impurity: Impurity::Gini,
            row_fraction: 0.1,
            input_fraction: 1.0,
        }
    }
}

impl RandomForest {
    /// Refuses settings that cannot be trained with.
    pub fn check(&self) -> Result<()> {
        check_range("trees", self.trees, 1..=limits::TREES.max as usize)?;
        check_range("row_fraction", self.row_fraction, 1e-6..=1.0)?;
        check_range("input_fraction", self.input_fraction, 1e-6..=1.0)?;
        self.member().check()
    }

    fn member(&self) -> DecisionTree {
        let Self { depth, min_leaf_rows, impurity, .. } = *self;
        DecisionTree { depth, min_leaf_rows, impurity }
    }
}

impl Learner for RandomForest {
    fn fit(&self, data: &Dataset, context: &FitContext<'_>) -> Result<Ensemble> {
        self.check()?;
        check_not_empty(data)?;
        let share = |count: usize, fraction: f64| (count as f64 * fraction).ceil() as usize;
        let (rows, inputs) = (data.len(), data.inputs());
        let done = AtomicUsize::new(0);
        let tree = |number| {
            let mut random = random::stream(context.seed, &[number as u64]);
            let inputs = index::sample(&mut random, inputs, share(inputs, self.input_fraction));
            let bootstrap = (0..share(rows, self.row_fraction)).map(|_| random.gen_range(0..rows));
            let (rows, inputs) = (Vec::from_iter(bootstrap), inputs.into_vec());
            let tree = cart::grow(&self.member(), data, &rows, &inputs, &context.cancel);
            context.progress((done.fetch_add(1, Ordering::Relaxed) + 1) as f64 / self.trees as f64);
            tree
        };
        voting(data, (0..self.trees).into_par_iter().map(tree).collect::<Result<_>>()?)
    }
}

fn voting(data: &Dataset, trees: Vec<Tree>) -> Result<Ensemble> {
    Ensemble::new(data.inputs(), data.outputs(), trees, OutputKind::Scores)?
        .with_absent(data.absent())
}

//! A decision tree and a random forest, fitted by linfa.
//!
//! linfa breaks ties in hash order, so two fits on the same data may differ.

use std::sync::atomic::{AtomicUsize, Ordering};

use acasxu_core::{
    Dataset, Ensemble, Error, Node, OutputKind, Result, Split, Tree, limits, random,
};
use linfa::traits::Fit;
use linfa_trees::{SplitQuality, TreeNode};
use ndarray::{Array1, Array2};
use rand::Rng;
use rand::seq::index;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::{FitContext, Learner, check_not_empty, check_range};

/// linfa fits by recursion.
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

    /// A tree fitted to these `rows` and `inputs` of `data`.
    fn grow(&self, data: &Dataset, rows: &[usize], inputs: &[usize]) -> Result<Tree> {
        let fitted = self.linfa_tree(data, rows, inputs)?;
        convert(fitted.root_node(), inputs, data.outputs())
    }

    fn linfa_tree(
        &self,
        data: &Dataset,
        rows: &[usize],
        inputs: &[usize],
    ) -> Result<linfa_trees::DecisionTree<f64, usize>> {
        let value = |(row, column): (usize, usize)| f64::from(data.row(rows[row])[inputs[column]]);
        let records = Array2::from_shape_fn((rows.len(), inputs.len()), value);
        let labels: Array1<usize> = rows.iter().map(|&row| data.labels()[row].into()).collect();
        linfa_trees::DecisionTree::params()
            .max_depth(Some(self.depth))
            .min_weight_leaf(self.min_leaf_rows as f32)
            .split_quality(match self.impurity {
                Impurity::Gini => SplitQuality::Gini,
                Impurity::Entropy => SplitQuality::Entropy,
            })
            .fit(&linfa::Dataset::new(records, labels))
            .map_err(|error| Error::new(format!("linfa cannot fit a tree: {error}")))
    }
}

impl Learner for DecisionTree {
    fn fit(&self, data: &Dataset, _: &FitContext<'_>) -> Result<Ensemble> {
        self.check()?;
        check_not_empty(data)?;
        let (rows, inputs) = (Vec::from_iter(0..data.len()), Vec::from_iter(0..data.inputs()));
        voting(data, vec![self.grow(data, &rows, &inputs)?])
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
    // linfa's own forest draws inputs with replacement, so that with five of them nearly every tree
    // misses one whatever the fraction. It also fits one tree at a time.
    fn fit(&self, data: &Dataset, context: &FitContext<'_>) -> Result<Ensemble> {
        self.check()?;
        check_not_empty(data)?;
        let share = |count: usize, fraction: f64| (count as f64 * fraction).ceil() as usize;
        let (rows, inputs) = (data.len(), data.inputs());
        let done = AtomicUsize::new(0);
        let tree = |number| {
            context.cancel.check()?;
            let mut random = random::stream(context.seed, &[number as u64]);
            let inputs = index::sample(&mut random, inputs, share(inputs, self.input_fraction));
            let bootstrap = (0..share(rows, self.row_fraction)).map(|_| random.gen_range(0..rows));
            let tree = self.member().grow(data, &Vec::from_iter(bootstrap), &inputs.into_vec());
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

/// The same function as linfa's tree, whose column `i` is our input `inputs[i]`.
fn convert(root: &TreeNode<f64, usize>, inputs: &[usize], outputs: usize) -> Result<Tree> {
    let mut found = vec![root];
    let mut nodes = Vec::new();
    while let Some(&node) = found.get(nodes.len()) {
        nodes.push(node.prediction().map(Node::Leaf).unwrap_or_else(|| {
            let ((column, value, _), low) = (node.split(), found.len());
            found.extend(node.children().into_iter().flatten().map(Box::as_ref));
            // linfa goes low only below its value.
            let split = Split { input: inputs[column], threshold: value.next_down() };
            Node::Branch { split, low, high: low + 1 }
        }));
    }
    let vote = |at: usize| if at / outputs == at % outputs { -1.0 } else { 0.0 };
    Tree::new(&nodes, &Vec::from_iter((0..outputs * outputs).map(vote)), outputs)
}

#[cfg(test)]
mod tests {
    use acasxu_core::model::lowest;
    use linfa::traits::Predict;

    use super::*;

    #[test]
    fn a_converted_tree_agrees_with_linfa_even_on_its_thresholds() {
        let mut data = Dataset::new(&["x", "y"], &["a", "b", "c"]).unwrap();
        for (x, y) in (0..400).map(|i| (i as f32 / 20.0, (i * 147 % 400) as f32 / 20.0)) {
            data.push(&[x, y], &[x, y, 15.0 - (x + y) / 2.0]).unwrap();
        }
        let settings = DecisionTree { min_leaf_rows: 1, ..DecisionTree::default() };
        let theirs = settings.linfa_tree(&data, &Vec::from_iter(0..400), &[1, 0]).unwrap();
        let ours = voting(&data, vec![convert(theirs.root_node(), &[1, 0], 3).unwrap()]).unwrap();
        assert!(ours.trees()[0].leaf_count() > 10);
        let around = |split: Split| [split.threshold, split.threshold.next_up()];
        let edges: Vec<f64> = ours.trees()[0].splits().flat_map(around).collect();
        for (x, y) in edges.iter().flat_map(|&x| edges.iter().map(move |&y| (x, y))) {
            let expected: Array1<usize> = theirs.predict(&ndarray::array![[y, x]]);
            assert_eq!(lowest(&ours.predict(&[x, y])), expected[0], "{x}, {y}");
        }
    }
}

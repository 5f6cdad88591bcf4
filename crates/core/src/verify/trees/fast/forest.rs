//! The part of a model that one box can reach, in flat arrays.

use std::ops::Range;

use super::rounding::Arithmetic;
use crate::model::ensemble::{Ensemble, Split, Step, Tree};
use crate::property::Condition;
use crate::space::InputBox;
use crate::verify::trees::reach::{Visit, Walker};

/// The trees that still have a choice, with their leaves in the order of a walk.
pub(super) struct Forest {
    /// The leaves of each tree.
    pub trees: Vec<Range<usize>>,
    /// Parents come before their children.
    pub forks: Vec<Fork>,
    /// The branch that leads to each leaf.
    pub leaves: Vec<Branch>,
    /// For each output, its column if the condition mentions it.
    columns: Vec<Option<Column>>,
    /// The biases that the model adds after its trees, each with one term per output.
    biases: Vec<Vec<f64>>,
    /// The number of operations that make one output.
    pub operations: usize,
}

/// A split with inputs of the box on both sides.
pub(super) struct Fork {
    pub split: Split,
    pub parent: Option<Branch>,
    pub tree: u32,
    pub sides: Sides,
}

/// A fork's low leaves run from the first of these to the second, and its high ones on to the third.
#[derive(Clone, Copy)]
pub(super) struct Sides([u32; 3]);

#[derive(Clone, Copy)]
pub(super) struct Branch {
    pub fork: u32,
    pub high: bool,
}

/// One output.
pub(super) struct Column {
    /// What each leaf adds to it.
    pub values: Vec<f64>,
    /// Its start, and the trees that have no choice.
    pub fixed: f64,
    pub arithmetic: Arithmetic,
}

impl Sides {
    pub fn leaves(self, high: bool) -> Range<usize> {
        let side = usize::from(high);
        self.0[side] as usize..self.0[side + 1] as usize
    }
}

impl Forest {
    pub fn new(model: &Ensemble, inputs: &InputBox, condition: &Condition) -> Self {
        let summation = model.summation();
        let mut columns: Vec<Option<Column>> = (0..model.outputs()).map(|_| None).collect();
        for &(output, _) in condition.inequalities().flat_map(|part| &part.terms) {
            let fixed = summation.start[output];
            let arithmetic = Arithmetic::starting_at(fixed);
            columns[output] = Some(Column { values: Vec::new(), fixed, arithmetic });
        }
        let bias =
            |step: &Step| if let Step::Add(terms) = step { Some(terms.clone()) } else { None };
        let mut forest = Self {
            trees: Vec::new(),
            forks: Vec::new(),
            leaves: Vec::new(),
            columns,
            biases: summation.steps.iter().filter_map(bias).collect(),
            operations: model.trees().len() + summation.steps.len(),
        };
        let mut walker = Walker::within(inputs.clone());
        let mut reached = Vec::new();
        for tree in model.trees() {
            if forest.columns[tree.outputs()].iter().any(Option::is_some) {
                reached.clear();
                forest.add_paths(tree, &mut walker, &mut reached);
                forest.add_values(model, tree, &reached);
            }
        }
        for (output, column) in forest.columns.iter_mut().enumerate() {
            let Some(column) = column else { continue };
            column.values.resize(forest.leaves.len(), 0.0);
            column.arithmetic.finish(summation, output);
        }
        forest
    }

    fn add_paths(&mut self, tree: &Tree, walker: &mut Walker, reached: &mut Vec<usize>) {
        let first = self.leaves.len();
        let mut branch: Option<Branch> = None;
        walker.walk(tree, |visit, _| {
            let count = self.leaves.len() as u32;
            match (visit, branch) {
                (Visit::Fork(split), parent) => {
                    branch = Some(Branch { fork: self.forks.len() as u32, high: false });
                    let tree = self.trees.len() as u32;
                    self.forks.push(Fork { split, parent, tree, sides: Sides([count; 3]) });
                }
                (Visit::Turn, Some(Branch { fork, .. })) => {
                    self.forks[fork as usize].sides.0[1] = count;
                    branch = Some(Branch { fork, high: true });
                }
                (Visit::Join, Some(Branch { fork, .. })) => {
                    self.forks[fork as usize].sides.0[2] = count;
                    branch = self.forks[fork as usize].parent;
                }
                (Visit::Leaf(leaf), _) => {
                    reached.push(leaf);
                    self.leaves.extend(branch);
                }
                (Visit::Turn | Visit::Join, None) => unreachable!("these follow a fork"),
            }
        });
        if reached.len() > 1 {
            self.trees.push(first..self.leaves.len());
        }
    }

    fn add_values(&mut self, model: &Ensemble, tree: &Tree, reached: &[usize]) {
        let precision = model.summation().precision;
        let (values, width) = (tree.values(), tree.outputs().len());
        for (place, column) in self.columns[tree.outputs()].iter_mut().enumerate() {
            let Some(column) = column else { continue };
            if let [leaf] = reached {
                let value = values[leaf * width + place];
                column.fixed += value;
                column.arithmetic.add_one_of(&[value], precision);
            } else {
                let first = self.leaves.len() - reached.len();
                column.values.resize(first, 0.0);
                column.values.extend(reached.iter().map(|leaf| values[leaf * width + place]));
                column.arithmetic.add_one_of(&column.values[first..], precision);
            }
        }
    }

    /// The column of an output that the condition mentions.
    pub fn column(&self, output: usize) -> &Column {
        self.columns[output].as_ref().expect("every output of the condition has a column")
    }

    /// Whether two outputs go through the same steps after their sums.
    pub fn finishes_alike(&self, a: usize, b: usize) -> bool {
        self.biases.iter().all(|terms| terms[a] == terms[b])
    }

    /// The branches from a leaf up to its root.
    pub fn path(&self, leaf: usize) -> impl Iterator<Item = Branch> {
        let up = |branch: &Branch| self.forks[branch.fork as usize].parent;
        std::iter::successors(Some(self.leaves[leaf]), up)
    }
}

//! The leaves that a box of inputs can reach, and the bounds on the outputs that follow.

use crate::model::ensemble::{Ensemble, Node, Split, Tree};
use crate::space::{InputBox, Interval};

/// A step of a walk through a tree. Splits that the box lies on one side of are passed over.
#[derive(Clone, Copy)]
pub(in crate::verify) enum Visit {
    /// The box has inputs on both sides of this split. The low side comes next.
    Fork(Split),
    /// The low side of the latest open fork is done, and its high side comes next.
    Turn,
    /// That fork is done.
    Join,
    Leaf(usize),
}

/// Walks trees without recursion, however deep they are.
pub(in crate::verify) struct Walker {
    inputs: InputBox,
    /// Each open fork, the side that it cut, and its high branch until that is entered.
    forks: Vec<(Split, Interval, Option<usize>)>,
}

impl Walker {
    pub fn within(inputs: InputBox) -> Self {
        Self { inputs, forks: Vec::new() }
    }

    /// Calls `visit` with each step, and with the part of the box that gets there.
    pub fn walk(&mut self, tree: &Tree, mut visit: impl FnMut(Visit, &InputBox)) {
        let mut next = Some(Tree::ROOT);
        while let Some(node) = next {
            next = match tree.node(node) {
                Node::Branch { split, low, high } => {
                    let side = &mut self.inputs[split.input];
                    let (has_low, has_high) =
                        (side.lo <= split.threshold, side.hi > split.threshold);
                    if has_low && has_high {
                        self.forks.push((split, *side, Some(high)));
                        side.hi = split.threshold;
                        visit(Visit::Fork(split), &self.inputs);
                    }
                    Some(if has_low { low } else { high })
                }
                Node::Leaf(leaf) => {
                    visit(Visit::Leaf(leaf), &self.inputs);
                    self.turn(&mut visit)
                }
            };
        }
    }

    /// Backs up to the nearest high branch that is still to be walked.
    fn turn(&mut self, visit: &mut impl FnMut(Visit, &InputBox)) -> Option<usize> {
        loop {
            let (split, side, high) = self.forks.last_mut()?;
            if let Some(high) = high.take() {
                self.inputs[split.input] = Interval::new(split.threshold.next_up(), side.hi);
                visit(Visit::Turn, &self.inputs);
                return Some(high);
            }
            self.inputs[split.input] = *side;
            self.forks.pop();
            visit(Visit::Join, &self.inputs);
        }
    }

    /// Cuts the box into one part for each leaf of `tree` that it reaches.
    pub fn parts(mut self, tree: &Tree) -> Vec<InputBox> {
        let mut parts = Vec::new();
        self.walk(tree, |visit, inputs| {
            if let Visit::Leaf(_) = visit {
                parts.push(inputs.clone());
            }
        });
        parts
    }
}

/// `inputs` cut by the leaves of the tree that varies most in it, if any does.
pub(crate) fn refine(model: &Ensemble, inputs: &InputBox) -> Option<Vec<InputBox>> {
    let mut widest = (0.0, None);
    bound_outputs_by_tree(model, inputs, |tree, added, _| {
        let spread: f64 = added.iter().map(|bounds| bounds.width()).sum();
        if spread > widest.0 {
            widest = (spread, Some(tree));
        }
    });
    widest.1.map(|tree| Walker::within(inputs.clone()).parts(tree))
}

/// An interval for each output that holds it throughout `inputs`.
pub(crate) fn bound_outputs(model: &Ensemble, inputs: &InputBox) -> Vec<Interval> {
    bound_outputs_by_tree(model, inputs, |_, _, _| {})
}

/// As [`bound_outputs`]. It shows `inspect` each tree, the bounds of what it adds, and the number
/// of its leaves in reach.
///
/// The lowest leaves are added as prediction adds them. Every step of that is monotone, so the
/// sum is a true lower bound of the rounded result, and exact once each tree has one leaf left.
pub(in crate::verify) fn bound_outputs_by_tree<'a>(
    model: &'a Ensemble,
    inputs: &InputBox,
    mut inspect: impl FnMut(&'a Tree, &[Interval], usize),
) -> Vec<Interval> {
    let summation = model.summation();
    let (mut lowest, mut highest) = (summation.start.clone(), summation.start.clone());
    let mut walker = Walker::within(inputs.clone());
    let mut added = Vec::new();
    for tree in model.trees() {
        added.clear();
        added.resize(tree.outputs().len(), Interval::new(f64::INFINITY, f64::NEG_INFINITY));
        let mut leaves = 0;
        walker.walk(tree, |visit, _| {
            if let Visit::Leaf(leaf) = visit {
                leaves += 1;
                for (bounds, &value) in added.iter_mut().zip(tree.leaf(leaf)) {
                    *bounds = Interval::new(bounds.lo.min(value), bounds.hi.max(value));
                }
            }
        });
        for (output, bounds) in tree.outputs().zip(&added) {
            lowest[output] = summation.add(lowest[output], bounds.lo);
            highest[output] = summation.add(highest[output], bounds.hi);
        }
        inspect(tree, &added, leaves);
    }
    model.finish(&mut lowest);
    model.finish(&mut highest);
    lowest.into_iter().zip(highest).map(|(lo, hi)| Interval::new(lo, hi)).collect()
}

//! One decision tree, in flat arrays.

use super::damaged;
use super::nodes::{Nodes, Packed};
use crate::error::Result;
use crate::limits;

/// A test on one input. The low branch is taken when `input <= threshold`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Split {
    /// The position of the input that is tested.
    pub input: usize,
    /// The highest value that takes the low branch.
    pub threshold: f64,
}

/// A place in a tree.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Node {
    /// A choice between two other nodes.
    Branch {
        /// The test.
        split: Split,
        /// The node for inputs at or below the threshold.
        low: usize,
        /// The node for inputs above it.
        high: usize,
    },
    /// The end of a path, with the number of its row of values.
    Leaf(usize),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Shape {
    /// One split for each level. Split `i` sets bit `i` of the leaf's number when it goes high.
    Oblivious(Vec<Split>),
    /// Any binary tree, with its root first.
    Nodes(Nodes),
}

/// A decision tree whose leaves add to one output, or to several that follow each other.
#[derive(Clone, Debug, PartialEq)]
pub struct Tree {
    shape: Shape,
    first_output: usize,
    width: usize,
    values: Vec<f64>,
    /// The largest size of a value.
    largest: f64,
}

impl Tree {
    /// The number of the node where every path starts.
    pub const ROOT: usize = 0;

    /// A tree from its nodes, the root first, and `width` values for each leaf, leaf after leaf.
    ///
    /// Nodes that the root does not lead to are dropped. A cycle, a node with two parents, a link
    /// to nowhere or a NaN is an error.
    pub fn new(nodes: &[Node], values: &[f64], width: usize) -> Result<Self> {
        limits::OUTPUTS.check(width)?;
        let mut seen = vec![false; nodes.len()];
        let mut kept = Vec::with_capacity(nodes.len());
        kept.push(Packed::default());
        let mut kept_values = Vec::with_capacity(values.len().min(nodes.len().div_ceil(2) * width));
        let (mut leaves, rows) = (0, values.len() / width.max(1));
        // The low side is followed at once, and the high side waits.
        let (mut next, mut waiting) = (Some((Self::ROOT, Self::ROOT, 0_usize)), Vec::new());
        while let Some((from, to, depth)) = next {
            limits::TREE_DEPTH.check(depth)?;
            let Some(&node) = nodes.get(from) else {
                return Err(damaged(format!("a link leads to node {from}, which does not exist")));
            };
            if std::mem::replace(&mut seen[from], true) {
                return Err(damaged(format!("node {from} is reached twice, as in a cycle")));
            }
            next = match node {
                Node::Branch { split, low, high } => {
                    kept[to] = Packed::branch(split, kept.len());
                    waiting.push((high, kept.len() + 1, depth + 1));
                    kept.extend([Packed::default(); 2]);
                    Some((low, kept.len() - 2, depth + 1))
                }
                Node::Leaf(row) if row < rows => {
                    limits::LEAF_VALUES.check(kept_values.len())?;
                    kept_values.extend(values[row * width..][..width].iter().copied());
                    kept[to] = Packed::leaf(leaves);
                    leaves += 1;
                    waiting.pop()
                }
                Node::Leaf(row) => return Err(damaged(format!("leaf {row} has no values"))),
            };
        }
        kept_values.shrink_to_fit();
        Self::checked(Shape::Nodes(kept.into()), kept_values, width)
    }

    /// An oblivious tree: split `i` sets bit `i` of the leaf's number when it goes high.
    /// `values` has `width` values for each leaf, leaf after leaf.
    pub fn oblivious(splits: Vec<Split>, values: Vec<f64>, width: usize) -> Result<Self> {
        limits::OBLIVIOUS_DEPTH.check(splits.len())?;
        limits::OUTPUTS.check(width)?;
        let needed = width << splits.len();
        if values.len() != needed {
            let found = values.len();
            return Err(damaged(format!("there are {found} leaf values where {needed} belong")));
        }
        Self::checked(Shape::Oblivious(splits), values, width)
    }

    fn checked(shape: Shape, values: Vec<f64>, width: usize) -> Result<Self> {
        if width == 0 {
            return Err(damaged("the leaves have no values"));
        }
        let largest =
            largest(&values).map_err(|value| damaged(format!("a leaf value is {value}")))?;
        let tree = Self { shape, first_output: 0, width, values, largest };
        if tree.splits().any(|split| split.threshold.is_nan()) {
            return Err(damaged("a threshold is NaN"));
        }
        Ok(tree)
    }

    /// Makes the leaves add to the outputs from `first_output` on, and not from the first.
    #[must_use]
    pub fn for_output(self, first_output: usize) -> Self {
        Self { first_output, ..self }
    }

    /// The outputs that its leaves add to.
    pub fn outputs(&self) -> std::ops::Range<usize> {
        self.first_output..self.first_output.saturating_add(self.width)
    }

    pub fn shape(&self) -> &Shape {
        &self.shape
    }

    /// The node with this number, whatever the tree's shape.
    #[inline]
    pub fn node(&self, number: usize) -> Node {
        match &self.shape {
            Shape::Nodes(nodes) => nodes.get(number),
            // Numbered as a heap, with the last split at the root so that the leaves are in order.
            Shape::Oblivious(splits) => {
                match splits.iter().rev().nth((number + 1).ilog2() as usize) {
                    Some(&split) => {
                        Node::Branch { split, low: 2 * number + 1, high: 2 * number + 2 }
                    }
                    None => Node::Leaf(number + 1 - (1 << splits.len())),
                }
            }
        }
    }

    /// Every split as stored: one for each branch, or for each level of an oblivious tree.
    pub fn splits(&self) -> impl Iterator<Item = Split> {
        let (levels, nodes) = match &self.shape {
            Shape::Oblivious(splits) => (&splits[..], None),
            Shape::Nodes(nodes) => (&[][..], Some(nodes.iter())),
        };
        levels.iter().copied().chain(nodes.into_iter().flatten().filter_map(|node| match node {
            Node::Branch { split, .. } => Some(split),
            Node::Leaf(_) => None,
        }))
    }

    /// Rewrites every split, as for a change of units or of the inputs' order.
    pub fn map_splits(&mut self, mut change: impl FnMut(Split) -> Split) {
        match &mut self.shape {
            Shape::Oblivious(splits) => splits.iter_mut().for_each(|split| *split = change(*split)),
            Shape::Nodes(nodes) => nodes.map_splits(change),
        }
    }

    /// A tree with no split, which always adds `values`.
    pub fn constant(values: &[f64]) -> Result<Self> {
        Self::new(&[Node::Leaf(0)], values, values.len())
    }

    /// The same splits over other leaves: `fill` is given each leaf's number, and its new row of
    /// zeros for `outputs`.
    pub fn with_leaves(
        &self,
        outputs: std::ops::Range<usize>,
        mut fill: impl FnMut(usize, &mut [f64]),
    ) -> Result<Self> {
        let mut values = vec![0.0; self.leaf_count() * outputs.len()];
        for (leaf, row) in values.chunks_exact_mut(outputs.len().max(1)).enumerate() {
            fill(leaf, row);
        }
        Ok(Self::checked(self.shape.clone(), values, outputs.len())?.for_output(outputs.start))
    }

    /// The largest size of any of its values.
    pub(super) fn largest(&self) -> f64 {
        self.largest
    }

    pub(super) fn negate(&mut self) {
        negate(&mut self.values);
    }

    /// What a leaf adds to `output`, which may be one that the tree leaves alone.
    pub fn value(&self, leaf: usize, output: usize) -> f64 {
        let column = output.checked_sub(self.first_output);
        column.and_then(|column| self.leaf(leaf).get(column)).copied().unwrap_or(0.0)
    }

    /// How many nodes it has, leaves included. They are numbered from [`Self::ROOT`].
    pub fn node_count(&self) -> usize {
        2 * self.leaf_count() - 1
    }

    /// The most splits on a path from the root to a leaf.
    pub fn depth(&self) -> usize {
        let mut deepest = 0;
        let mut pending = vec![(Self::ROOT, 0)];
        while let Some((number, depth)) = pending.pop() {
            deepest = deepest.max(depth);
            if let Node::Branch { low, high, .. } = self.node(number) {
                pending.extend([(low, depth + 1), (high, depth + 1)]);
            }
        }
        deepest
    }

    pub fn leaf_count(&self) -> usize {
        self.values.len() / self.width
    }

    /// What a leaf adds to each of [`Self::outputs`].
    pub fn leaf(&self, leaf: usize) -> &[f64] {
        &self.values[leaf * self.width..][..self.width]
    }

    /// The values of all leaves, leaf after leaf.
    pub fn values(&self) -> &[f64] {
        &self.values
    }

    /// The number of the leaf where `input` ends.
    pub fn leaf_of(&self, input: &[f64]) -> usize {
        match &self.shape {
            Shape::Nodes(nodes) => nodes.leaf_of(input),
            Shape::Oblivious(splits) => {
                let lows = splits.iter().rev().map(|split| input[split.input] <= split.threshold);
                lows.fold(0, |leaf, goes_low| 2 * leaf + usize::from(!goes_low))
            }
        }
    }
}

/// The largest size among `values`, or else the first that is not finite.
fn largest(values: &[f64]) -> Result<f64, f64> {
    // Several running figures, so that vector instructions can keep them. A product with zero is
    // NaN unless the value is finite.
    let (mut most, mut zeros) = ([0.0_f64; 8], [0.0; 8]);
    let (eights, rest) = values.as_chunks::<8>();
    for eight in eights {
        for lane in 0..8 {
            most[lane] =
                if most[lane] > eight[lane].abs() { most[lane] } else { eight[lane].abs() };
            zeros[lane] += eight[lane] * 0.0;
        }
    }
    let doubtful = if zeros == [0.0; 8] { rest } else { values };
    match doubtful.iter().find(|value| !value.is_finite()) {
        Some(&value) => Err(value),
        None => Ok(most.iter().chain(rest).fold(0.0, |most, value| value.abs().max(most))),
    }
}

/// Zero stays positive, which keeps it free to store and plain to read.
pub(super) fn negate(values: &mut [f64]) {
    values.iter_mut().for_each(|value| *value = 0.0 - *value);
}

#[cfg(test)]
mod tests {
    use super::*;

    fn branch(low: usize, high: usize) -> Node {
        Node::Branch { split: Split { input: 0, threshold: 1.0 }, low, high }
    }

    #[test]
    fn the_first_oblivious_split_sets_the_lowest_bit() {
        let splits = vec![Split { input: 0, threshold: 1.0 }, Split { input: 1, threshold: 5.0 }];
        let tree = Tree::oblivious(splits, vec![0.0; 4], 1).unwrap();
        let leaves = [[1.0, 5.0], [1.5, 5.0], [1.0, 6.0], [2.0, 6.0]].map(|x| tree.leaf_of(&x));
        assert_eq!(leaves, [0, 1, 2, 3]);
    }

    #[test]
    fn what_is_not_a_tree_is_refused() {
        let cause = |nodes: &[Node], value| Tree::new(nodes, &[value], 1).unwrap_err().to_string();
        assert!(cause(&[branch(1, 0), Node::Leaf(0)], 0.0).contains("cycle"));
        assert!(cause(&[branch(1, 7), Node::Leaf(0)], 0.0).contains("does not exist"));
        assert!(cause(&[Node::Leaf(1)], 0.0).contains("no values"));
        assert!(cause(&[Node::Leaf(0)], f64::NAN).contains("NaN"));
    }

    #[test]
    fn the_largest_value_and_any_that_is_not_finite_are_found_in_every_place() {
        for place in 0..19 {
            let with =
                |value| largest(&[&[1.0; 19][..place], &[value], &[-2.0; 19][place..]].concat());
            assert_eq!([with(-3.0), with(f64::INFINITY)], [Ok(3.0), Err(f64::INFINITY)]);
            assert!(with(f64::NAN).is_err());
        }
    }
}

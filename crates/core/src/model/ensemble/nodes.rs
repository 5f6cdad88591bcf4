//! The nodes of a free-form tree, in sixteen bytes each.

use super::{Node, Split};

/// The root is first. A branch's children lie side by side.
#[derive(Clone, Debug, PartialEq)]
pub struct Nodes(Box<[Packed]>);

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Packed {
    /// In a leaf, its number.
    threshold: f64,
    input: u32,
    /// Zero in a leaf.
    low: u32,
}

impl Packed {
    pub fn branch(Split { input, threshold }: Split, low: usize) -> Self {
        // An input that does not fit is past the limit either way, and the ensemble refuses it.
        Self { threshold, input: input.try_into().unwrap_or(u32::MAX), low: low as u32 }
    }

    pub fn leaf(number: usize) -> Self {
        Self { threshold: f64::from(number as u32), input: 0, low: 0 }
    }

    #[inline]
    fn unpacked(&self) -> Node {
        let split = Split { input: self.input as usize, threshold: self.threshold };
        match self.low as usize {
            0 => Node::Leaf(self.threshold as u32 as usize),
            low => Node::Branch { split, low, high: low + 1 },
        }
    }
}

impl From<Vec<Packed>> for Nodes {
    fn from(nodes: Vec<Packed>) -> Self {
        Self(nodes.into())
    }
}

impl Nodes {
    #[inline]
    pub(super) fn get(&self, number: usize) -> Node {
        self.0[number].unpacked()
    }

    /// The nodes in the order of their numbers.
    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = Node> {
        self.0.iter().map(Packed::unpacked)
    }

    pub(super) fn map_splits(&mut self, mut change: impl FnMut(Split) -> Split) {
        for node in &mut self.0 {
            if let Node::Branch { split, low, .. } = node.unpacked() {
                *node = Packed::branch(change(split), low);
            }
        }
    }

    /// The number of the leaf where `input` ends.
    pub(super) fn leaf_of(&self, input: &[f64]) -> usize {
        let mut node = self.0[0];
        while node.low != 0 {
            let goes_low = input[node.input as usize] <= node.threshold;
            node = self.0[node.low as usize + usize::from(!goes_low)];
        }
        node.threshold as usize
    }
}

//! Trees without the branches that no finite input can take.

use std::collections::BTreeMap;

use super::{Node, Shape, Split, Tree};
use crate::error::Result;
use crate::limits;
use crate::space::Interval;

/// The inputs that reach one place in a depth-first walk.
#[derive(Default)]
pub(super) struct PathBox {
    sides: BTreeMap<usize, Interval>,
    /// What each turn on the way here replaced.
    trail: Vec<(usize, Interval)>,
}

/// One side of a split, to be entered later.
#[derive(Clone, Copy)]
pub(super) struct Turn {
    depth: usize,
    input: usize,
    side: Interval,
}

impl Turn {
    /// Where a walk begins.
    pub const START: Self = Self { depth: 0, input: 0, side: Interval::FINITE };
}

impl PathBox {
    fn side(&self, input: usize) -> Interval {
        self.sides.get(&input).copied().unwrap_or(Interval::FINITE)
    }

    /// The low and the high side of `split`.
    pub fn turns(&self, Split { input, threshold }: Split) -> [Turn; 2] {
        let (low, high) = self.side(input).split(threshold);
        [low, high].map(|side| Turn { depth: self.trail.len(), input, side })
    }

    /// Goes back to where `turn` was offered, and takes it.
    pub fn take(&mut self, turn: Turn) {
        self.sides.extend(self.trail.drain(turn.depth..).rev());
        self.trail.push((turn.input, self.side(turn.input)));
        self.sides.insert(turn.input, turn.side);
    }

    /// From node `number` down to the first that is a leaf or cuts this cell in two.
    pub fn descend(&self, mut number: usize, node: impl Fn(usize) -> Node) -> (usize, Node) {
        loop {
            number = match node(number) {
                Node::Branch { split, low, .. } if self.side(split.input).hi <= split.threshold => {
                    low
                }
                Node::Branch { split, high, .. } if self.side(split.input).lo > split.threshold => {
                    high
                }
                open => return (number, open),
            };
        }
    }
}

impl Tree {
    /// The same function of finite inputs, as nodes that can all be reached.
    pub(crate) fn reachable(&self) -> Result<Self> {
        let tree = Self::unfolded(|n| self.node(n), self.values(), self.outputs().len())?;
        Ok(tree.for_output(self.outputs().start))
    }

    /// The tree for a graph of nodes in which branches may share what lies below them.
    /// The graph must have no cycle.
    pub fn unfolded(node: impl Fn(usize) -> Node, values: &[f64], width: usize) -> Result<Self> {
        let mut cell = PathBox::default();
        let mut nodes = vec![Node::Leaf(0)];
        let mut pending = vec![(Self::ROOT, Self::ROOT, Turn::START)];
        while let Some((from, to, turn)) = pending.pop() {
            limits::TREE_NODES.check(nodes.len())?;
            cell.take(turn);
            nodes[to] = match cell.descend(from, &node).1 {
                Node::Branch { split, low, high } => {
                    let first = nodes.len();
                    let [to_low, to_high] = cell.turns(split);
                    nodes.extend([Node::Leaf(0); 2]);
                    pending.extend([(high, first + 1, to_high), (low, first, to_low)]);
                    Node::Branch { split, low: first, high: first + 1 }
                }
                leaf @ Node::Leaf(_) => leaf,
            };
        }
        Self::new(&nodes, values, width)
    }

    /// Whether any format can list its nodes as they are.
    pub(super) fn is_plain(&self) -> bool {
        matches!(self.shape(), Shape::Nodes(_)) && self.splits().all(|s| s.threshold.is_finite())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn leaves_that_contradict_themselves_are_dropped() {
        let splits = [2.0, 1.0, 3.0].map(|threshold| Split { input: 0, threshold });
        let tree = Tree::oblivious(splits.into(), (0..8).map(f64::from).collect(), 1).unwrap();
        let pruned = tree.reachable().unwrap();
        assert_eq!(pruned.values(), [0.0, 2.0, 3.0, 7.0]);
        for x in [1.0, 1.5, 2.0, 3.0, 3.5] {
            assert_eq!(pruned.leaf(pruned.leaf_of(&[x])), tree.leaf(tree.leaf_of(&[x])));
        }
    }
}

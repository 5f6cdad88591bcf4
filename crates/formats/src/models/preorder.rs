//! Trees that are listed root first, then all of the low side, then all of the high side.

use acasxu_core::{Node, Result, Split, Tree, limits};

/// The nodes of `tree` in that order.
pub(super) fn nodes(tree: &Tree) -> impl Iterator<Item = Node> {
    let mut pending = vec![Tree::ROOT];
    std::iter::from_fn(move || {
        let node = tree.node(pending.pop()?);
        if let Node::Branch { low, high, .. } = node {
            pending.extend([high, low]);
        }
        Some(node)
    })
}

/// Links the nodes of such a list as they come.
#[derive(Default)]
pub(super) struct Preorder {
    nodes: Vec<Node>,
    /// The branches whose high side has not begun.
    waiting: Vec<usize>,
    leaves: usize,
}

impl Preorder {
    /// Adds a branch, or a leaf if there is no `split`.
    pub fn push(&mut self, split: Option<Split>) -> Result<()> {
        let number = self.nodes.len();
        limits::TREE_NODES.check(number)?;
        limits::TREE_DEPTH.check(self.waiting.len())?;
        if let Some(Node::Leaf(_)) = self.nodes.last()
            && let Some(parent) = self.waiting.pop()
            && let Node::Branch { high, .. } = &mut self.nodes[parent]
        {
            *high = number;
        }
        if let Some(split) = split {
            self.nodes.push(Node::Branch { split, low: number + 1, high: number });
            self.waiting.push(number);
        } else {
            self.nodes.push(Node::Leaf(self.leaves));
            self.leaves += 1;
        }
        Ok(())
    }

    /// Whether every branch has both of its sides.
    pub fn is_whole(&self) -> bool {
        2 * self.leaves > self.nodes.len()
    }

    /// The nodes, and how many of them are leaves.
    pub fn finish(self) -> (Vec<Node>, usize) {
        (self.nodes, self.leaves)
    }
}

//! Free-form trees on a tile. Eight rows walk down in lockstep, so that none waits for its own loads.

use super::{Tile, add_leaf};
use crate::model::ensemble::{Node, Tree};

const LOCKSTEP: usize = 8;

/// A tree with more than this many leaves for each row is not worth copying.
const MOST_LEAVES_PER_ROW: usize = 16;

/// A node. The high child follows the low one, as [`Tree::new`] leaves them. A leaf leads to
/// itself: nothing is at or below its NaN, and its `low` is the node before it.
#[derive(Clone, Copy)]
struct FlatNode {
    threshold: f64,
    input: u32,
    low: u32,
}

pub(super) struct Walker {
    /// For each eight rows, for each input.
    values: Vec<[f64; LOCKSTEP]>,
    flat: Vec<FlatNode>,
}

impl Walker {
    pub fn new(tile: &Tile<'_>) -> Self {
        let groups = tile.rows.chunks(LOCKSTEP * tile.inputs);
        let by_input = |rows: &[f64], input: usize| {
            std::array::from_fn(|row| *rows.get(row * tile.inputs + input).unwrap_or(&rows[input]))
        };
        let values = groups.flat_map(|rows| (0..tile.inputs).map(move |i| by_input(rows, i)));
        Self { values: values.collect(), flat: Vec::new() }
    }

    #[inline(always)]
    pub fn add<const SINGLE: bool>(&mut self, tree: &Tree, tile: &mut Tile<'_>) {
        let outputs = tree.outputs();
        if tree.leaf_count() > MOST_LEAVES_PER_ROW * self.values.len() / tile.inputs * LOCKSTEP {
            for (row, sums) in tile.rows.chunks(tile.inputs).zip(tile.sums.chunks_mut(tile.outputs))
            {
                add_leaf::<SINGLE>(&mut sums[outputs.clone()], tree.leaf(tree.leaf_of(row)));
            }
            return;
        }
        self.flat.clear();
        self.flat.extend((0..tree.node_count()).map(|number| flatten(tree, number)));
        let groups = tile.sums.chunks_mut(LOCKSTEP * tile.outputs);
        for (values, sums) in self.values.chunks_exact(tile.inputs).zip(groups) {
            for (node, sums) in
                walk(&self.flat, values).into_iter().zip(sums.chunks_exact_mut(tile.outputs))
            {
                let leaf = self.flat[node as usize].threshold.to_bits() as u32;
                let (sums, leaf) = (&mut sums[outputs.clone()], tree.leaf(leaf as usize));
                // One value and five are by far the commonest, and worth unrolling.
                if let (Ok(sums), Ok(leaf)) =
                    (<&mut [_; 5]>::try_from(&mut *sums), <[_; 5]>::try_from(leaf))
                {
                    add_leaf::<SINGLE>(sums, &leaf);
                } else if let [value] = leaf {
                    add_leaf::<SINGLE>(sums, &[*value]);
                } else {
                    add_leaf::<SINGLE>(sums, leaf);
                }
            }
        }
    }
}

#[inline(always)]
fn flatten(tree: &Tree, number: usize) -> FlatNode {
    match tree.node(number) {
        Node::Branch { split, low, high } => {
            debug_assert_eq!(high, low + 1);
            FlatNode { threshold: split.threshold, input: split.input as u32, low: low as u32 }
        }
        // The leaf's number rides in the spare bits of the NaN.
        Node::Leaf(leaf) => FlatNode {
            threshold: f64::from_bits(f64::NAN.to_bits() | leaf as u64),
            input: 0,
            low: (number as u32).wrapping_sub(1),
        },
    }
}

/// The node where each of eight rows ends.
#[inline(always)]
fn walk(flat: &[FlatNode], values: &[[f64; LOCKSTEP]]) -> [u32; LOCKSTEP] {
    let mut nodes = [0_u32; LOCKSTEP];
    // A child comes after its parent, so the sum grows until every row is in a leaf.
    let mut before = 0;
    loop {
        let mut sum = 0;
        for (row, node) in nodes.iter_mut().enumerate() {
            let at = &flat[*node as usize];
            let low = values[at.input as usize][row] <= at.threshold;
            *node = at.low.wrapping_add(u32::from(!low));
            sum += *node;
        }
        if std::mem::replace(&mut before, sum) == sum {
            return nodes;
        }
    }
}

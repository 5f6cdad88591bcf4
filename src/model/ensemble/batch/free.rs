//! Free-form trees. A block's rows go down together, as sets, and part only where a split runs
//! between them. All sets of one level are taken before the next, so that none waits for another.

use fearless_simd::prelude::*;
use fearless_simd::{mask32x16, u32x16};

use super::BLOCK_ROWS;
use super::ranks::{Ranks, Test, Thresholds};
use crate::model::ensemble::Node;
use crate::simd::Simd;

/// Marks the number of a leaf, as against that of a branch.
const LEAF: u32 = 1 << 31;

pub(super) struct Branch {
    test: Test,
    /// The low and the high child.
    children: [u32; 2],
}

/// The branches among `nodes`, in the same order.
pub(super) fn branches(nodes: &[Node], thresholds: &Thresholds) -> Vec<Branch> {
    let mut next = 0..;
    let number = |node: &Node| match node {
        Node::Branch { .. } => next.next().unwrap_or_default(),
        Node::Leaf(leaf) => LEAF | *leaf as u32,
    };
    let numbers: Vec<u32> = nodes.iter().map(number).collect();
    let branch = |node: &Node| {
        let Node::Branch { split, low, high } = *node else { return None };
        Some(Branch { test: thresholds.test(split), children: [numbers[low], numbers[high]] })
    };
    nodes.iter().filter_map(branch).collect()
}

/// Nodes, each with a bit for each row that is there. There is room for every row apart, and for
/// one more node that is written but not kept.
type Places = [(u32, u64); 2 * BLOCK_ROWS];

/// Room for the work, which is kept from block to block.
pub(super) struct Descent {
    levels: [Places; 2],
    ends: Places,
}

impl Descent {
    pub const NEW: Self = Self { levels: [[(0, 0); _]; 2], ends: [(0, 0); _] };

    /// Finds the leaves of a block's first `rows`, in a tree with at least one branch.
    #[inline(always)]
    pub fn find_leaves<S: Simd>(
        &mut self,
        simd: S,
        branches: &[Branch],
        block: &[Ranks],
        rows: usize,
        leaves: &mut [u32; BLOCK_ROWS],
    ) {
        let Self { levels: [level, next], ends } = self;
        let (mut level, mut next) = (level, next);
        level[0] = (0, u64::MAX >> (BLOCK_ROWS - rows));
        let (mut open, mut ended) = (1, 0);
        while open > 0 {
            let mut reached = 0;
            for &(branch, rows) in &level[..open] {
                let Branch { test, children } = &branches[branch as usize];
                for child in children {
                    simd.prefetch(branches.as_ptr().wrapping_add((child & !LEAF) as usize));
                }
                let [first, second] = test.on(simd, block);
                let high = first.to_bitmask() | second.to_bitmask() << (BLOCK_ROWS / 2);
                for place in [(children[0], rows & !high), (children[1], rows & high)] {
                    next[reached % next.len()] = place;
                    reached += usize::from(place.1 != 0);
                }
            }
            open = 0;
            for at in 0..reached {
                let place = next[at];
                (next[open % next.len()], ends[ended % ends.len()]) = (place, place);
                open += usize::from(place.0 < LEAF);
                ended += usize::from(place.0 >= LEAF);
            }
            std::mem::swap(&mut level, &mut next);
        }
        let mut found = [u32x16::splat(simd, 0); BLOCK_ROWS / 16];
        for &(leaf, rows) in &ends[..ended] {
            for (quarter, found) in found.iter_mut().enumerate() {
                let here = mask32x16::from_bitmask(simd, rows >> (16 * quarter));
                *found = here.select(u32x16::splat(simd, leaf - LEAF), *found);
            }
        }
        for (found, leaves) in found.iter().zip(leaves.as_chunks_mut().0) {
            found.store_array(leaves);
        }
    }
}

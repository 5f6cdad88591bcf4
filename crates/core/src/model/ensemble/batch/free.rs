//! Free-form trees. A block's rows go down together, as sets, and part only where a split runs
//! between them. Several blocks take a level at a time, so that no set waits for another.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{mask32x16, u32x16};

use super::ranks::{Test, Thresholds, Tile};
use super::{BLOCK_ROWS, SPAN_BLOCKS};
use crate::model::ensemble::Node;
use crate::model::ensemble::nodes::Nodes;
use crate::simd::Simd;

/// Marks the number of a leaf, as against that of a branch.
const LEAF: u32 = 1 << 31;

pub(super) struct Branch {
    test: Test,
    /// The low and the high child.
    children: [u32; 2],
}

/// The branches among `nodes`, in the same order.
pub(super) fn branches(nodes: &Nodes, thresholds: &Thresholds) -> Vec<Branch> {
    let mut next = 0..;
    let number = |node| match node {
        Node::Branch { .. } => next.next().unwrap_or_default(),
        Node::Leaf(leaf) => LEAF | leaf as u32,
    };
    let numbers: Vec<u32> = nodes.iter().map(number).collect();
    let branch = |node| {
        let Node::Branch { split, low, high } = node else { return None };
        Some(Branch { test: thresholds.test(split), children: [numbers[low], numbers[high]] })
    };
    let mut branches = Vec::with_capacity(numbers.len() / 2);
    branches.extend(nodes.iter().filter_map(branch));
    branches
}

/// Some rows of one block, as a bit for each, and the node that they have come to.
#[derive(Clone, Copy)]
struct Set {
    rows: u64,
    block: u32,
    node: u32,
}

/// Room for every row apart, and for one more set that is written but not kept.
const MAX_SETS: usize = 2 * SPAN_BLOCKS * BLOCK_ROWS;

/// Room for the work, which is kept from span to span.
pub(super) struct Descent {
    levels: [[Set; MAX_SETS]; 2],
    ends: [Set; MAX_SETS],
}

impl Descent {
    pub fn new() -> Self {
        let none = Set { rows: 0, block: 0, node: 0 };
        Self { levels: [[none; _]; _], ends: [none; _] }
    }

    /// Finds the `leaves` of each of `blocks`, in a tree with at least one branch.
    #[inline(always)]
    pub fn find_leaves<S: Simd>(
        &mut self,
        simd: S,
        branches: &[Branch],
        tile: &Tile,
        blocks: Range<usize>,
        leaves: &mut [[u32; BLOCK_ROWS]; SPAN_BLOCKS],
    ) {
        let Self { levels: [level, next], ends } = self;
        let (mut level, mut next) = (level, next);
        for (set, block) in level.iter_mut().zip(blocks.clone()) {
            let rows = BLOCK_ROWS.min(tile.order.len() - block * BLOCK_ROWS);
            *set = Set { rows: u64::MAX >> (BLOCK_ROWS - rows), block: block as u32, node: 0 };
        }
        let (mut open, mut ended) = (blocks.len(), 0);
        while open > 0 {
            for &Set { rows, block, node } in &level[..std::mem::take(&mut open)] {
                let Branch { test, children } = &branches[node as usize];
                for child in children {
                    simd.prefetch(branches.as_ptr().wrapping_add((child & !LEAF) as usize));
                }
                let [first, second] = test.on(simd, tile, block as usize);
                let high = first.to_bitmask() | second.to_bitmask() << (BLOCK_ROWS / 2);
                for (node, rows) in [(children[0], rows & !high), (children[1], rows & high)] {
                    let (is_leaf, is_kept) = (node >= LEAF, rows != 0);
                    let (end, on) = (&mut ends[ended % MAX_SETS], &mut next[open % MAX_SETS]);
                    *std::hint::select_unpredictable(is_leaf, end, on) = Set { rows, block, node };
                    ended += usize::from(is_kept & is_leaf);
                    open += usize::from(is_kept & !is_leaf);
                }
            }
            std::mem::swap(&mut level, &mut next);
        }
        for &Set { rows, block, node } in &ends[..ended] {
            let quarters = leaves[block as usize - blocks.start].as_chunks_mut().0;
            for (number, quarter) in quarters.iter_mut().enumerate() {
                let here = mask32x16::from_bitmask(simd, rows >> (16 * number));
                let before = u32x16::load_array_ref(simd, quarter);
                here.select(u32x16::splat(simd, node - LEAF), before).store_array(quarter);
            }
        }
    }
}

//! Trees as training holds them: with cuts between bins, and scores in the leaves.

use acasxu_core::simd::{Lanes, Simd};
use acasxu_core::{Node, Result, Split, Tree};
use fearless_simd::prelude::*;
use fearless_simd::{mask16x32, u8x64, u16x32};

use super::MAX_INPUTS;
use super::bins::Borders;
use super::loss::Outputs;
use super::part::{BLOCK_ROWS, Bytes};

/// Rows in a higher bin than this go high.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Cut {
    pub input: u8,
    pub bin: u8,
}

#[derive(Clone, Copy)]
pub(super) enum Fork {
    /// The high child follows the low one.
    Branch {
        cut: Cut,
        low: u32,
    },
    Leaf(u16),
}

/// A tree without its values.
pub(super) enum Structure {
    Oblivious(Vec<Cut>),
    /// The root is first.
    Free(Vec<Fork>),
}

impl Structure {
    pub fn leaves(&self) -> usize {
        match self {
            Self::Oblivious(cuts) => 1 << cuts.len(),
            Self::Free(nodes) => nodes.len().div_ceil(2),
        }
    }

    /// Finds the leaf of each row of a block.
    #[inline(always)]
    pub fn find_leaves<S: Simd>(
        &self,
        simd: S,
        bins: &[Bytes; MAX_INPUTS],
        leaves: &mut [u16; BLOCK_ROWS],
    ) {
        let halves = match self {
            Self::Oblivious(cuts) => {
                // A byte at a time, since twice as many bytes fit a register.
                let (low, high) = cuts.split_at(cuts.len().min(8));
                let (low, high) = (sides(simd, low, bins).widen(), sides(simd, high, bins).widen());
                [low.0 | high.0 << 8, low.1 | high.1 << 8]
            }
            Self::Free(nodes) => descend(simd, nodes, bins),
        };
        halves[0].store_slice(&mut leaves[..BLOCK_ROWS / 2]);
        halves[1].store_slice(&mut leaves[BLOCK_ROWS / 2..]);
    }
}

impl Cut {
    #[inline(always)]
    fn column(self, bins: &[Bytes; MAX_INPUTS]) -> &Bytes {
        &bins[usize::from(self.input) % MAX_INPUTS]
    }
}

/// For each row, bit `i` is set if it goes high at cut `i`.
#[inline(always)]
fn sides<S: Simd>(simd: S, cuts: &[Cut], bins: &[Bytes; MAX_INPUTS]) -> u8x64<S> {
    let mut bits = u8x64::splat(simd, 0);
    for cut in cuts.iter().rev() {
        let high = u8x64::load_array_ref(simd, cut.column(bins)).simd_gt(cut.bin);
        // A mask that is set is minus one.
        bits = bits + bits - high.to_vector().cast_unsigned();
    }
    bits
}

/// The rows go down together, and part only where a cut runs between them.
#[inline(always)]
fn descend<S: Simd>(simd: S, nodes: &[Fork], bins: &[Bytes; MAX_INPUTS]) -> [u16x32<S>; 2] {
    let mut leaves = [u16x32::splat(simd, 0); 2];
    let mut waiting = [(0_u32, 0_u64); BLOCK_ROWS];
    let (mut node, mut rows, mut count) = (0, u64::MAX, 0);
    loop {
        match nodes[node as usize] {
            Fork::Branch { cut, low } => {
                let high = rows & simd.above(cut.column(bins), cut.bin);
                let all_high = high == rows;
                waiting[count % BLOCK_ROWS] = (low + 1, high);
                count += usize::from((high != 0) & !all_high);
                node = low + u32::from(all_high);
                rows = std::hint::select_unpredictable(all_high, rows, rows ^ high);
            }
            Fork::Leaf(leaf) => {
                for (half, leaves) in leaves.iter_mut().enumerate() {
                    let here = mask16x32::from_bitmask(simd, rows >> (32 * half));
                    *leaves = here.select(u16x32::splat(simd, leaf), *leaves);
                }
                let Some(last) = count.checked_sub(1) else { return leaves };
                ((node, rows), count) = (waiting[last % BLOCK_ROWS], last);
            }
        }
    }
}

pub(super) struct Fitted {
    pub structure: Structure,
    pub values: Vec<Lanes>,
}

impl Fitted {
    /// The same tree on real inputs, with costs in its leaves.
    pub fn finish(&self, borders: &Borders, outputs: &Outputs) -> Result<Tree> {
        let split = |cut: &Cut| {
            let input = usize::from(cut.input);
            Split { input, threshold: borders.border(input, cut.bin) }
        };
        let mut values = Vec::with_capacity(self.values.len() * outputs.count());
        self.values.iter().for_each(|scores| values.extend(outputs.costs(scores)));
        match &self.structure {
            Structure::Oblivious(cuts) => {
                Tree::oblivious(cuts.iter().map(split).collect(), values, outputs.count())
            }
            Structure::Free(forks) => {
                let node = |fork: &Fork| match fork {
                    Fork::Branch { cut, low } => {
                        let low = *low as usize;
                        Node::Branch { split: split(cut), low, high: low + 1 }
                    }
                    Fork::Leaf(leaf) => Node::Leaf(usize::from(*leaf)),
                };
                Tree::new(&forks.iter().map(node).collect::<Vec<_>>(), &values, outputs.count())
            }
        }
    }
}

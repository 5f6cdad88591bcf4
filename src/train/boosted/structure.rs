//! Trees as training holds them: with cuts between bins, and scores in the leaves.

use super::MOST_INPUTS;
use super::bins::Borders;
use super::block::{BLOCK_ROWS, Block};
use super::loss::Outputs;
use crate::error::Result;
use crate::model::ensemble::{Node, Split, Tree};
use crate::simd::{Lanes, Simd};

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

    /// The leaf of each row of `block`.
    #[inline(always)]
    pub fn leaves_of<S: Simd>(&self, simd: S, block: &Block) -> [u16; BLOCK_ROWS] {
        let column = |cut: &Cut| &block.bins[usize::from(cut.input) % MOST_INPUTS];
        let mut leaves = [0; BLOCK_ROWS];
        match self {
            Self::Oblivious(cuts) => {
                // A byte at a time, since twice as many bytes fit a register.
                for eight in cuts.chunks(8).rev() {
                    let mut bytes = [0_u8; BLOCK_ROWS];
                    for cut in eight.iter().rev() {
                        for (byte, &bin) in bytes.iter_mut().zip(column(cut)) {
                            *byte = byte.wrapping_add(*byte).wrapping_add(u8::from(bin > cut.bin));
                        }
                    }
                    for (leaf, byte) in leaves.iter_mut().zip(bytes) {
                        *leaf = *leaf << 8 | u16::from(byte);
                    }
                }
            }
            // The rows go down together, and part only where a cut runs between them.
            Self::Free(nodes) => {
                let mut waiting = [(0_u32, 0_u64); BLOCK_ROWS];
                let (mut node, mut rows, mut count) = (0, u64::MAX, 0);
                loop {
                    match &nodes[node as usize] {
                        Fork::Branch { cut, low } => {
                            let high = rows & simd.above(column(cut), cut.bin);
                            let all_high = high == rows;
                            waiting[count % BLOCK_ROWS] = (low + 1, high);
                            count += usize::from((high != 0) & !all_high);
                            node = low + u32::from(all_high);
                            rows = std::hint::select_unpredictable(all_high, rows, rows ^ high);
                        }
                        Fork::Leaf(leaf) => {
                            for (quarter, part) in leaves.as_chunks_mut().0.iter_mut().enumerate() {
                                set_where(part, (rows >> (16 * quarter)) as u16, *leaf);
                            }
                            let Some(last) = count.checked_sub(1) else { break };
                            ((node, rows), count) = (waiting[last % BLOCK_ROWS], last);
                        }
                    }
                }
            }
        }
        leaves
    }
}

#[inline(always)]
fn set_where(values: &mut [u16; 16], mask: u16, value: u16) {
    for (bit, slot) in values.iter_mut().enumerate() {
        *slot |= if mask & 1 << bit != 0 { value } else { 0 };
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
            Split { input, threshold: borders.border(input, cut.bin).into() }
        };
        let mut values = Vec::with_capacity(self.values.len() * outputs.count());
        values.extend(self.values.iter().flat_map(|scores| outputs.costs(scores)));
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

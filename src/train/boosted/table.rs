//! The rows being trained on, with their running scores.

use rayon::prelude::*;

use super::MOST_INPUTS;
use super::bins::{Bins, Borders};
use super::loss::{Loss, Outputs};
use super::outline::Fitted;
use crate::dataset::Dataset;
use crate::simd::{Lanes, Simd, Vector, dispatch};

/// A set of a block's rows is one word.
pub(super) const BLOCK_ROWS: usize = 64;

/// The work is cut into this many parts, however many threads there are.
const PARTS: usize = 8;

/// The parts take turns at this many neighbouring rows, so that each gets its share of hard ones.
const STRETCH_ROWS: usize = 64 * BLOCK_ROWS;

/// Even a settled row is drawn now and then, or a tree could upset it unseen.
const LEAST_NEED: f32 = 1e-3;

pub(super) struct Block {
    pub scores: [Lanes; BLOCK_ROWS],
    /// By input, then by row.
    pub bins: [[u8; BLOCK_ROWS]; MOST_INPUTS],
    /// How many rows of the dataset each row stands for. It is zero past `len`.
    pub weights: [f32; BLOCK_ROWS],
    /// How much each row should count in a draw, as of the last [`Table::advance`].
    pub needs: [f32; BLOCK_ROWS],
    /// The lane of each row's label.
    pub labels: [u8; BLOCK_ROWS],
    /// The scores that each row should get. Empty unless costs are fitted.
    pub targets: Vec<Lanes>,
    pub len: usize,
}

pub(super) struct Row {
    pub scores: Lanes,
    pub bins: Bins,
    pub weight: f32,
    pub label: u8,
    pub target: Option<Lanes>,
}

impl Block {
    const EMPTY: Self = Self {
        scores: [Lanes::ZERO; BLOCK_ROWS],
        bins: [[0; BLOCK_ROWS]; MOST_INPUTS],
        weights: [0.0; BLOCK_ROWS],
        needs: [0.0; BLOCK_ROWS],
        labels: [0; BLOCK_ROWS],
        targets: Vec::new(),
        len: 0,
    };

    #[inline(always)]
    pub fn rows(&self) -> std::ops::Range<usize> {
        0..self.len.min(BLOCK_ROWS)
    }

    #[inline(always)]
    pub fn row(&self, row: usize) -> Row {
        Row {
            scores: self.scores[row],
            bins: std::array::from_fn(|input| self.bins[input][row]),
            weight: self.weights[row],
            label: self.labels[row],
            target: self.targets.get(row).copied(),
        }
    }
}

/// Adds a row to the end of a part.
#[inline(always)]
pub(super) fn push(part: &mut Vec<Block>, row: Row) {
    if part.last().is_none_or(|block| block.len == BLOCK_ROWS) {
        part.push(Block::EMPTY);
    }
    let block = part.last_mut().expect("a block was just added");
    let at = block.len % BLOCK_ROWS;
    block.scores[at] = row.scores;
    block.bins.iter_mut().zip(row.bins).for_each(|(column, bin)| column[at] = bin);
    block.weights[at] = row.weight;
    block.labels[at] = row.label;
    block.targets.extend(row.target);
    block.len += 1;
}

#[derive(Default)]
pub(super) struct Table {
    pub parts: [Vec<Block>; PARTS],
}

impl Table {
    /// All rows, with neighbours in space side by side. A block then meets few nodes of a tree and
    /// few bins of a histogram, and an evenly spaced draw covers the space evenly.
    pub fn new(data: &Dataset, borders: &Borders, outputs: &Outputs) -> Self {
        let rows = data.rows().par_chunks(data.inputs()).with_min_len(STRETCH_ROWS);
        let bins: Vec<Bins> = rows.map(|row| borders.bins(row)).collect();
        let order = z_order(&bins, data.inputs());
        let mut table = Self::default();
        table.parts.par_iter_mut().enumerate().for_each(|(number, part)| {
            let stretches = order.chunks(STRETCH_ROWS).skip(number).step_by(PARTS);
            part.reserve_exact(stretches.len() * STRETCH_ROWS / BLOCK_ROWS);
            for row in stretches.flatten().map(|&row| row as usize) {
                let (label, target) = (data.labels()[row], outputs.target(data.costs(row)));
                let (scores, label) = (outputs.start, outputs.lane(label));
                push(part, Row { scores, bins: bins[row], weight: 1.0, label, target });
            }
        });
        table
    }

    /// Adds `trees` to every row's scores, and works out its need anew.
    pub fn advance(&mut self, trees: &[Fitted], loss: Loss) {
        self.parts.par_iter_mut().for_each(|part| dispatch!(advance(part, trees, loss)));
    }
}

#[inline(always)]
fn advance<S: Simd>(simd: S, part: &mut [Block], trees: &[Fitted], loss: Loss) {
    for block in part {
        for tree in trees {
            let leaves = tree.outline.leaves_of(simd, block);
            for (scores, leaf) in block.scores.iter_mut().zip(leaves) {
                *scores = (simd.load(scores) + simd.load(&tree.values[usize::from(leaf)])).store();
            }
        }
        for row in block.rows() {
            let gradient = loss.derivatives(simd, block, row).gradient;
            block.needs[row] = gradient.max(simd.splat(0.0) - gradient).max_across().first();
        }
        for (need, weight) in block.needs.iter_mut().zip(&block.weights) {
            *need = (*need + LEAST_NEED) * weight;
        }
    }
}

/// The rows' numbers, sorted along a Z-shaped curve through the space of bins.
fn z_order(bins: &[Bins], inputs: usize) -> Vec<u32> {
    let key_bits = (bins.len().ilog2() as usize).min(20).min(8 * inputs);
    // The inputs take turns to give the key their next highest bit.
    let mut key_part = [[0_usize; 256]; MOST_INPUTS];
    for turn in 0..key_bits {
        for (bin, part) in key_part[turn % inputs].iter_mut().enumerate() {
            *part |= (bin >> (7 - turn / inputs) & 1) << (key_bits - 1 - turn);
        }
    }
    let key = |row: &Bins| -> usize {
        key_part.iter().zip(row).map(|(part, &bin)| part[usize::from(bin)]).sum()
    };
    let mut next = vec![0_u32; 1 << key_bits];
    bins.iter().for_each(|row| next[key(row)] += 1);
    next.iter_mut().fold(0, |before, count| before + std::mem::replace(count, before));
    let mut order = vec![0; bins.len()];
    for (row, number) in bins.iter().zip(0..) {
        let place = &mut next[key(row)];
        order[*place as usize] = number;
        *place += 1;
    }
    order
}

//! One part of the training rows, stored by column and worked on in blocks of sixty-four.

use std::slice::from_ref;

use acasxu_core::simd::{LANES, Lanes, Line, Simd, Vector};
use fearless_simd::prelude::*;
use fearless_simd::u8x16;

use super::MAX_INPUTS;
use super::bins::Bins;

/// A set of a block's rows is one word.
pub(super) const BLOCK_ROWS: usize = 64;
pub(super) const LINES: usize = 4;
pub(super) const GROUPS: usize = BLOCK_ROWS / LANES;

/// One value for each row of a block.
pub(super) type Values = [Line; LINES];

/// One input's bin for each row of a block.
pub(super) type Bytes = [u8; BLOCK_ROWS];

/// The same values in groups of eight rows.
#[inline(always)]
pub(super) fn groups(values: &Values) -> &[Lanes; GROUPS] {
    bytemuck::cast_ref(values)
}

#[inline(always)]
pub(super) fn groups_mut(values: &mut Values) -> &mut [Lanes; GROUPS] {
    bytemuck::cast_mut(values)
}

/// For each row of one group, its values in the eight `columns`.
#[inline(always)]
pub(super) fn by_row<S: Simd>(
    simd: S,
    columns: &[Values; LANES],
    group: usize,
) -> [S::Vector; LANES] {
    let mut vectors = [simd.splat(0.0); LANES];
    for (vector, column) in vectors.iter_mut().zip(columns) {
        *vector = simd.load(&groups(column)[group]);
    }
    Vector::transpose(vectors)
}

/// Each column has an item for each block. The last block is filled up with rows of no weight.
#[derive(Default)]
pub(super) struct Part {
    pub rows: usize,
    /// How many rows of the dataset each row stands for.
    pub weights: Vec<Values>,
    /// How much each row should count in a draw, as of the last tree that it has seen.
    pub importance: Vec<Values>,
    /// The lane of each row's label.
    pub labels: Vec<Values>,
    /// For each block, by input.
    pub bins: Vec<[Bytes; MAX_INPUTS]>,
    /// By lane.
    pub scores: Vec<Vec<Values>>,
    /// By lane, the scores that the rows should get. Empty unless costs are fitted.
    pub targets: Vec<Vec<Values>>,
    /// By lane, the softmax of the scores as of the last advance. Only picked rows keep it.
    pub probabilities: Vec<Vec<Values>>,
}

impl Part {
    pub fn blocks(&self) -> usize {
        self.rows.div_ceil(BLOCK_ROWS)
    }

    /// Replaces its rows with these of `from`.
    pub fn pick(&mut self, from: &Self, rows: &[u32]) {
        self.rows = rows.len();
        pick(&mut self.weights, &from.weights, rows);
        pick(&mut self.importance, &from.importance, rows);
        pick(&mut self.labels, &from.labels, rows);
        self.set_bins(rows.iter().map(|&row| {
            let block = &from.bins[row as usize / BLOCK_ROWS];
            std::array::from_fn(|input| block[input][row as usize % BLOCK_ROWS])
        }));
        for (to, from) in [(&mut self.scores, &from.scores), (&mut self.targets, &from.targets)] {
            to.resize(from.len(), Vec::new());
            to.iter_mut().zip(from).for_each(|(to, from)| pick(to, from, rows));
        }
        self.probabilities.resize(from.scores.len(), Vec::new());
        for column in &mut self.probabilities {
            column.resize(rows.len().div_ceil(BLOCK_ROWS), Values::default());
        }
    }

    /// Replaces its bins with those of these rows.
    pub fn set_bins(&mut self, rows: impl ExactSizeIterator<Item = Bins>) {
        self.bins.clear();
        self.bins.resize(rows.len().div_ceil(BLOCK_ROWS), [[0; BLOCK_ROWS]; MAX_INPUTS]);
        for (row, bins) in rows.enumerate() {
            let block = self.bins[row / BLOCK_ROWS].iter_mut();
            block.zip(bins).for_each(|(column, bin)| column[row % BLOCK_ROWS] = bin);
        }
    }

    /// Fetches a block that comes soon after `block`, of `columns` and of what every pass reads.
    /// That is more columns than the processor's own prefetching keeps up with.
    #[inline(always)]
    pub fn prefetch_after(&self, simd: impl Simd, block: usize, columns: &[Vec<Values>]) {
        let later = (block + 3).min(self.blocks() - 1);
        for columns in [columns, &self.targets, from_ref(&self.weights), from_ref(&self.labels)] {
            for column in columns {
                column[later].iter().for_each(|line| simd.prefetch(line));
            }
        }
        self.bins[later].iter().for_each(|column| simd.prefetch(column));
    }
}

/// The bins of each row of a block, from those of each input.
#[inline(always)]
pub(super) fn bins_by_row<S: Simd>(simd: S, bins: &[Bytes; MAX_INPUTS]) -> [Bins; BLOCK_ROWS] {
    let mut by_row = [Bins::default(); BLOCK_ROWS];
    for (number, sixteen) in by_row.as_chunks_mut::<16>().0.iter_mut().enumerate() {
        let mut v = [u8x16::splat(simd, 0); MAX_INPUTS];
        for (v, column) in v.iter_mut().zip(bins) {
            *v = u8x16::load_array_ref(simd, &column.as_chunks().0[number]);
        }
        for _ in 0..MAX_INPUTS.ilog2() {
            let before = v;
            for i in 0..MAX_INPUTS / 2 {
                (v[2 * i], v[2 * i + 1]) = before[i].interleave(before[i + MAX_INPUTS / 2]);
            }
        }
        for (v, two) in v.iter().zip(sixteen.as_flattened_mut().as_chunks_mut().0) {
            v.store_array(two);
        }
    }
    by_row
}

/// Makes `column` hold `values`, and zeros to the end of the last block.
#[inline(always)]
pub(super) fn fill(column: &mut Vec<Values>, values: impl ExactSizeIterator<Item = f32>) {
    let blocks = values.len().div_ceil(BLOCK_ROWS);
    column.reserve_exact(blocks.saturating_sub(column.len()));
    column.resize(blocks, Values::default());
    let (used, rest) = bytemuck::cast_slice_mut(column).split_at_mut(values.len());
    used.iter_mut().zip(values).for_each(|(slot, value)| *slot = value);
    rest.fill(0.0);
}

fn pick(to: &mut Vec<Values>, from: &[Values], rows: &[u32]) {
    let from: &[f32] = bytemuck::cast_slice(from);
    fill(to, rows.iter().map(|&row| from[row as usize]));
}

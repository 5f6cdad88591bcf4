//! The rows that a tree's splits are chosen on, laid out for histograms.

use rayon::prelude::*;

use super::bins::Bins;
use super::loss::{Derivatives, Loss};
use super::table::{BLOCK_ROWS, BinnedRows, Block, GROUPS, values};
use crate::simd::{LANES, Lanes, Simd, Vector, dispatch};

/// The weighted gradient and diagonal Hessian of a row, or their sums over several: a cache line.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
pub(super) struct Slope {
    pub gradient: Lanes,
    pub curvature: Lanes,
}

/// A row as it is passed down a growing tree.
#[derive(Clone, Copy, Default)]
pub(super) struct Entry {
    pub bins: Bins,
    /// The place of its slope.
    pub slope: u32,
}

/// An entry for each row of `table`. Their slopes replace those in `slopes`.
pub(super) fn entries(table: &BinnedRows, loss: Loss, slopes: &mut Vec<Slope>) -> Vec<Entry> {
    let blocks: Vec<&Block> = table.parts.iter().flatten().collect();
    slopes.resize(blocks.len() * BLOCK_ROWS, Slope::default());
    let pairs = blocks.par_iter().zip(slopes.par_chunks_mut(BLOCK_ROWS)).with_min_len(64);
    pairs.for_each(|(block, slopes)| dispatch!(fill(block, loss, slopes)));
    let mut entries = Vec::with_capacity(slopes.len());
    for (block, first) in blocks.iter().zip((0..).step_by(BLOCK_ROWS)) {
        let rows = values(&block.weights).partition_point(|&weight| weight > 0.0);
        entries.extend((0..rows).map(|row| Entry {
            bins: std::array::from_fn(|input| block.bins[input][row]),
            slope: first + row as u32,
        }));
    }
    entries
}

#[inline(always)]
fn fill<S: Simd>(simd: S, block: &Block, loss: Loss, slopes: &mut [Slope]) {
    let mut found = Derivatives::zero(simd);
    let (mut gradients, mut curvatures) = (found.gradients, found.gradients);
    for (group, slopes) in (0..GROUPS).zip(slopes.as_chunks_mut::<LANES>().0) {
        loss.derive(simd, block, group, &mut found);
        let weights = simd.load(&block.weights[group]);
        for lane in 0..loss.lanes {
            gradients[lane] = found.gradients[lane] * weights;
            curvatures[lane] = loss.curvature(simd, found.probabilities[lane]) * weights;
        }
        for (slope, gradient) in slopes.iter_mut().zip(Vector::transpose(gradients)) {
            slope.gradient = gradient.store();
        }
        for (slope, curvature) in slopes.iter_mut().zip(Vector::transpose(curvatures)) {
            slope.curvature = curvature.store();
        }
    }
}

//! The rows that a tree's splits are chosen on, laid out for histograms.

use rayon::prelude::*;

use super::bins::Bins;
use super::block::{BLOCK_ROWS, Block, GROUPS, values};
use super::loss::{Derivatives, Loss};
use super::rows::TrainingRows;
use crate::simd::{LANES, Lanes, Simd, Vector, dispatch};

/// The weighted gradient and diagonal Hessian of a row, or their sums over several: a cache line.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
pub(super) struct GradientPair {
    pub gradient: Lanes,
    pub curvature: Lanes,
}

/// A row as it is passed down a growing tree.
#[derive(Clone, Copy, Default)]
pub(super) struct Entry {
    pub bins: Bins,
    /// The place of its pair.
    pub pair: u32,
}

/// An entry for each row of `drawn`. Their pairs replace those in `pairs`.
pub(super) fn entries(
    drawn: &TrainingRows,
    loss: Loss,
    pairs: &mut Vec<GradientPair>,
) -> Vec<Entry> {
    let blocks: Vec<&Block> = drawn.parts.iter().flatten().collect();
    pairs.resize(blocks.len() * BLOCK_ROWS, GradientPair::default());
    let work = blocks.par_iter().zip(pairs.par_chunks_mut(BLOCK_ROWS)).with_min_len(64);
    work.for_each(|(block, pairs)| dispatch!(fill(block, loss, pairs)));
    let mut entries = Vec::with_capacity(pairs.len());
    for (block, first) in blocks.iter().zip((0..).step_by(BLOCK_ROWS)) {
        let rows = values(&block.weights).partition_point(|&weight| weight > 0.0);
        entries.extend((0..rows).map(|row| Entry {
            bins: std::array::from_fn(|input| block.bins[input][row]),
            pair: first + row as u32,
        }));
    }
    entries
}

#[inline(always)]
fn fill<S: Simd>(simd: S, block: &Block, loss: Loss, pairs: &mut [GradientPair]) {
    let mut found = Derivatives::zero(simd);
    let (mut gradients, mut curvatures) = (found.gradients, found.gradients);
    for (group, pairs) in (0..GROUPS).zip(pairs.as_chunks_mut::<LANES>().0) {
        loss.derive(simd, block, group, &mut found);
        let weights = simd.load(&block.weights[group]);
        for lane in 0..loss.lanes {
            gradients[lane] = found.gradients[lane] * weights;
            curvatures[lane] = loss.curvature(simd, found.probabilities[lane]) * weights;
        }
        for (pair, gradient) in pairs.iter_mut().zip(Vector::transpose(gradients)) {
            pair.gradient = gradient.store();
        }
        for (pair, curvature) in pairs.iter_mut().zip(Vector::transpose(curvatures)) {
            pair.curvature = curvature.store();
        }
    }
}

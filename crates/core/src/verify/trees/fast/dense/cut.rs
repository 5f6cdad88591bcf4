//! Where to cut a cell.
//!
//! The bound is loose because it lets each tree take its minimum leaf, wherever that lies. So that
//! leaf's faces are scored with the weight of the tree's spread, and the best cut is one that
//! leaves many such leaves wholly on each side.

use std::array::from_fn;

use super::extent::{AXES, Cut, Extent};
use crate::verify::options::jitter;

/// The part of the axis's score that each side starts with, so that a one-sided cut counts too.
const SMOOTHING: f32 = 0.05;

/// Some leaf must have a weight, and so a face inside the cell.
pub(super) fn choose<'a>(
    minima: impl Iterator<Item = (&'a Extent, f32)> + Clone,
    cell: &Extent,
    seed: u64,
) -> Cut {
    let mut scores = [0.0_f32; AXES];
    for (leaf, weight) in minima.clone() {
        let faces: [u16; AXES] = from_fn(|axis| {
            u16::from(leaf.lo[axis] > cell.lo[axis]) + u16::from(leaf.hi[axis] < cell.hi[axis])
        });
        scores = from_fn(|axis| scores[axis] + weight * f32::from(faces[axis]));
    }
    let jittered = |axis: usize| f64::from(scores[axis]) * (1.0 + jitter(seed, axis) / 8.0);
    let axis =
        (1..AXES).fold(0, |best, axis| if jittered(axis) > jittered(best) { axis } else { best });

    // The weight of the leaves that end at each bin of the cell, and of those that start there.
    let (first, last) = (cell.lo[axis], cell.hi[axis]);
    let mut bins = vec![(0.0, 0.0); usize::from(last - first) + 1];
    for (leaf, weight) in minima {
        bins[usize::from(leaf.hi[axis].min(last) - first)].0 += weight;
        bins[usize::from(leaf.lo[axis].max(first) - first)].1 += weight;
    }
    let smoothing = SMOOTHING * scores[axis];
    let (mut below, mut above) =
        (smoothing, smoothing + bins[1..].iter().map(|bin| bin.1).sum::<f32>());
    let mut best = (f32::NEG_INFINITY, first);
    for (rank, pair) in (first..last).zip(bins.windows(2)) {
        let (ending, starting) = (pair[0].0, pair[1].1);
        below += ending;
        if ending + starting > 0.0 && below * above > best.0 {
            best = (below * above, rank);
        }
        above -= starting;
    }
    (axis, best.1)
}

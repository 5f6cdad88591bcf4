//! Where to cut a cell.
//!
//! The bound is loose because it lets each tree take its cheapest leaf, wherever that lies. So each
//! tree votes for that leaf's faces with the weight of its spread, and the best cut is one that
//! leaves many such leaves wholly on each side.

use std::array::from_fn;

use super::extent::{AXES, Cut, Extent};
use crate::verify::options::jitter;

/// The part of all votes that each side is granted, so that a cut with votes on one side counts.
const GRANTED: f32 = 0.05;

/// Some voter must have a weight, and so a face inside the cell.
pub(super) fn choose<'a>(
    voters: impl Iterator<Item = (&'a Extent, f32)> + Clone,
    cell: &Extent,
    seed: u64,
) -> Cut {
    let mut votes = [0.0_f32; AXES];
    for (leaf, weight) in voters.clone() {
        let faces: [u16; AXES] = from_fn(|axis| {
            u16::from(leaf.lo[axis] > cell.lo[axis]) + u16::from(leaf.hi[axis] < cell.hi[axis])
        });
        votes = from_fn(|axis| votes[axis] + weight * f32::from(faces[axis]));
    }
    let favoured = |axis: usize| f64::from(votes[axis]) * (1.0 + jitter(seed, axis) / 8.0);
    let axis =
        (1..AXES).fold(0, |best, axis| if favoured(axis) > favoured(best) { axis } else { best });

    // The weight of the leaves that end at each step of the cell, and of those that start there.
    let (first, last) = (cell.lo[axis], cell.hi[axis]);
    let mut steps = vec![(0.0, 0.0); usize::from(last - first) + 1];
    for (leaf, weight) in voters {
        steps[usize::from(leaf.hi[axis].min(last) - first)].0 += weight;
        steps[usize::from(leaf.lo[axis].max(first) - first)].1 += weight;
    }
    let granted = GRANTED * votes[axis];
    let (mut below, mut above) =
        (granted, granted + steps[1..].iter().map(|step| step.1).sum::<f32>());
    let mut best = (f32::NEG_INFINITY, first);
    for (rank, pair) in (first..last).zip(steps.windows(2)) {
        let (ending, starting) = (pair[0].0, pair[1].1);
        below += ending;
        if ending + starting > 0.0 && below * above > best.0 {
            best = (below * above, rank);
        }
        above -= starting;
    }
    (axis, best.1)
}

//! How much each possible cut of a set of rows would lower the loss.

use std::cell::RefCell;

use super::MOST_INPUTS;
use super::bins::Bins;
use crate::simd::{Lanes, Simd, Vector, dispatch};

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
    /// Its place in [`Sample::slopes`].
    pub slope: u32,
}

/// The rows that a tree's splits are chosen on.
#[derive(Default)]
pub(super) struct Sample {
    pub entries: Vec<Entry>,
    pub slopes: Vec<Slope>,
}

/// The gains of the cuts of one input that leave rows on both sides.
pub(super) struct Gains {
    /// The lowest bin that has a row. `gains[i]` is for the cut just above bin `first + i`.
    pub first: usize,
    pub gains: Vec<f32>,
}

type Histograms = [[Slope; 256]];

thread_local! {
    /// All zero between uses.
    static HISTOGRAMS: RefCell<Box<Histograms>> =
        RefCell::new(vec![[Slope::default(); 256]; MOST_INPUTS].into());
}

/// The gains for each of the first `inputs` inputs.
pub(super) fn of(entries: &[Entry], slopes: &[Slope], inputs: usize, l2: f32) -> Vec<Gains> {
    HISTOGRAMS.with_borrow_mut(|all| dispatch!(survey(entries, slopes, &mut all[..inputs], l2)))
}

#[inline(always)]
fn survey<S: Simd>(
    simd: S,
    entries: &[Entry],
    slopes: &[Slope],
    histograms: &mut Histograms,
    l2: f32,
) -> Vec<Gains> {
    let zero = simd.splat(0.0);
    let (mut gradient, mut curvature) = (zero, zero);
    for entry in entries {
        let slope = &slopes[entry.slope as usize];
        let (g, h) = (simd.load(&slope.gradient), simd.load(&slope.curvature));
        (gradient, curvature) = (gradient + g, curvature + h);
        for (histogram, &bin) in histograms.iter_mut().zip(&entry.bins) {
            let sums = &mut histogram[usize::from(bin)];
            sums.gradient = (simd.load(&sums.gradient) + g).store();
            sums.curvature = (simd.load(&sums.curvature) + h).store();
        }
    }

    let l2 = simd.splat(l2);
    let uncut = gradient * gradient / (curvature + l2);
    let mut found = Vec::with_capacity(histograms.len());
    for histogram in histograms {
        // A row's curvature is never zero in every lane.
        let mut used = &mut histogram[..];
        while used.len() > 1 && simd.load(&used[0].curvature).nonzero() == 0 {
            used = &mut used[1..];
        }
        let first = 256 - used.len();
        let mut last = used.len() - 1;
        while last > 0 && simd.load(&used[last].curvature).nonzero() == 0 {
            last -= 1;
        }
        used[last] = Slope::default();
        let mut gains = vec![0.0; last];
        let (mut low_g, mut low_h) = (zero, zero);
        for (gain, sums) in gains.iter_mut().zip(used) {
            low_g = low_g + simd.load(&sums.gradient);
            low_h = low_h + simd.load(&sums.curvature);
            *sums = Slope::default();
            let (high_g, high_h) = (gradient - low_g, (curvature - low_h).max(zero));
            let cut = low_g * low_g / (low_h + l2) + high_g * high_g / (high_h + l2);
            *gain = (cut - uncut).sum_across().first();
        }
        found.push(Gains { first, gains });
    }
    found
}

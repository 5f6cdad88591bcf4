//! How much each possible cut of a set of rows would lower the loss.

use std::cell::RefCell;

use super::MOST_INPUTS;
use super::sample::{Entry, GradientPair};
use crate::simd::{LANES, Simd, Vector, dispatch};

/// The sums of the rows in each bin of one input, from the first bin that has any to the last.
pub(super) struct Histogram {
    first: usize,
    bins: Vec<GradientPair>,
}

/// The gains of the cuts of one input that lie between rows.
pub(super) struct Gains {
    /// `gains[i]` is for the cut just above bin `first + i`.
    pub first: usize,
    pub gains: Vec<f32>,
}

/// A pair is fetched this many entries before it is needed.
const LOOK_AHEAD: usize = 12;

/// More than a byte needs, which keeps the inputs in different sets of the cache.
const SCRATCH_BINS: usize = 265;

thread_local! {
    /// All zero between uses.
    static SCRATCH: RefCell<Box<[[GradientPair; SCRATCH_BINS]]>> =
        RefCell::new(vec![[GradientPair::default(); SCRATCH_BINS]; MOST_INPUTS].into());
}

/// A histogram of `entries` for each of the first `inputs` inputs.
pub(super) fn histograms(
    entries: &[Entry],
    pairs: &[GradientPair],
    inputs: usize,
) -> Vec<Histogram> {
    SCRATCH.with_borrow_mut(|scratch| dispatch!(add_up(entries, pairs, &mut scratch[..inputs])))
}

#[inline(always)]
fn add_up<S: Simd>(
    simd: S,
    entries: &[Entry],
    pairs: &[GradientPair],
    scratch: &mut [[GradientPair; SCRATCH_BINS]],
) -> Vec<Histogram> {
    for (at, entry) in entries.iter().enumerate() {
        if let Some(later) = entries.get(at + LOOK_AHEAD) {
            simd.prefetch(pairs.as_ptr().wrapping_add(later.pair as usize).cast());
        }
        let pair = &pairs[entry.pair as usize];
        let (gradient, curvature) = (simd.load(&pair.gradient), simd.load(&pair.curvature));
        for (bins, &bin) in scratch.iter_mut().zip(&entry.bins) {
            let sums = &mut bins[usize::from(bin)];
            sums.gradient = (simd.load(&sums.gradient) + gradient).store();
            sums.curvature = (simd.load(&sums.curvature) + curvature).store();
        }
    }
    let (first, last) = extent(entries);
    let take = |(input, bins): (usize, &mut [GradientPair; SCRATCH_BINS])| {
        let used = &mut bins[first[input]..=last[input]];
        let histogram = Histogram { first: first[input], bins: used.to_vec() };
        used.fill(GradientPair::default());
        histogram
    };
    scratch.iter_mut().enumerate().map(take).collect()
}

/// For each input, the lowest and the highest bin of `entries`; bin 0 if there are none.
#[inline(always)]
fn extent(entries: &[Entry]) -> ([usize; MOST_INPUTS], [usize; MOST_INPUTS]) {
    let mut first = entries.first().copied().unwrap_or_default().bins;
    let mut last = first;
    for entry in entries {
        first = std::array::from_fn(|input| first[input].min(entry.bins[input]));
        last = std::array::from_fn(|input| last[input].max(entry.bins[input]));
    }
    (first.map(usize::from), last.map(usize::from))
}

/// Takes the histograms of `part` of some rows from those of them all, which leaves `rest`.
pub(super) fn subtract(all: &mut [Histogram], part: &[Histogram], rest: &[Entry]) {
    dispatch!(take_away(all, part, rest));
}

#[inline(always)]
fn take_away<S: Simd>(simd: S, all: &mut [Histogram], part: &[Histogram], rest: &[Entry]) {
    let (first, last) = extent(rest);
    for (input, (all, part)) in all.iter_mut().zip(part).enumerate() {
        for (sums, less) in all.bins[part.first - all.first..].iter_mut().zip(&part.bins) {
            sums.gradient = (simd.load(&sums.gradient) - simd.load(&less.gradient)).store();
            sums.curvature = (simd.load(&sums.curvature) - simd.load(&less.curvature)).store();
        }
        all.bins.truncate(last[input] + 1 - all.first);
        all.bins.drain(..first[input] - all.first);
        all.first = first[input];
    }
}

/// The gains for each input.
pub(super) fn of(histograms: &[Histogram], l2: f32) -> Vec<Gains> {
    dispatch!(scan(histograms, l2))
}

#[inline(always)]
fn scan<S: Simd>(simd: S, histograms: &[Histogram], l2: f32) -> Vec<Gains> {
    let (zero, l2) = (simd.splat(0.0), simd.splat(l2));
    let (mut gradient, mut curvature) = (zero, zero);
    for sums in histograms.iter().min_by_key(|all| all.bins.len()).map_or(&[][..], |all| &all.bins)
    {
        gradient = gradient + simd.load(&sums.gradient);
        curvature = curvature + simd.load(&sums.curvature);
    }
    // Rounding can leave a difference of curvatures below zero.
    let uncut = gradient * gradient / (curvature.max(zero) + l2);
    let mut found = Vec::with_capacity(histograms.len());
    for Histogram { first, bins } in histograms {
        let cuts = &bins[..bins.len() - 1];
        let mut gains = Vec::with_capacity(cuts.len() + LANES);
        let (mut low_g, mut low_h) = (zero, zero);
        let mut by_cut = [zero; LANES];
        for eight in cuts.chunks(LANES) {
            for (gain, sums) in by_cut.iter_mut().zip(eight) {
                low_g = low_g + simd.load(&sums.gradient);
                low_h = low_h + simd.load(&sums.curvature);
                let (high_g, high_h) = (gradient - low_g, curvature - low_h);
                let low = low_g * low_g / (low_h.max(zero) + l2);
                *gain = low + high_g * high_g / (high_h.max(zero) + l2) - uncut;
            }
            let mut total = zero;
            for by_lane in Vector::transpose(by_cut) {
                total = total + by_lane;
            }
            gains.extend(total.store().0);
        }
        gains.truncate(cuts.len());
        found.push(Gains { first: *first, gains });
    }
    found
}

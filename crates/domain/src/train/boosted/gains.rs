//! How much each possible cut of a set of rows would lower the loss.

use std::ops::Range;

use acasxu_core::simd::{LANES, Simd, Vector, dispatch};
use fearless_simd::prelude::*;
use fearless_simd::u8x64;

use super::MAX_INPUTS;
use super::bins::Bins;
use super::sample::{Entries, GRADIENTS, GradientPair};

/// A pair is fetched this many entries before it is needed.
const LOOK_AHEAD: usize = 16;

/// For each input, a value for each of a range of its bins.
pub(super) struct ByBin<T> {
    inputs: usize,
    spans: [Span; MAX_INPUTS],
    values: Vec<T>,
}

#[derive(Clone, Copy, Default)]
struct Span {
    first: u16,
    end: u16,
    /// Where in the values bin 0 would be.
    origin: i16,
}

/// The sums of the rows in each bin, from the first bin that has any to the last.
pub(super) type Histograms = ByBin<GradientPair>;

/// The gain of the cut just above each bin, for the cuts that lie between rows.
pub(super) type Gains = ByBin<f32>;

impl<T: Clone + Default> ByBin<T> {
    /// Zeros for the `bins` of each input, with a vector's worth to spare after the last.
    #[inline(always)]
    pub fn zeros(inputs: usize, bins: impl Fn(usize) -> Range<usize>) -> Self {
        let (mut spans, mut count) = ([Span::default(); MAX_INPUTS], 0);
        for (input, span) in spans[..inputs].iter_mut().enumerate() {
            let Range { start, end } = bins(input);
            *span = Span { first: start as u16, end: end as u16, origin: count - start as i16 };
            count += (end - start) as i16;
        }
        Self { inputs, spans, values: vec![T::default(); count as usize + LANES] }
    }

    pub fn inputs(&self) -> usize {
        self.inputs
    }

    #[inline(always)]
    pub fn bins(&self, input: usize) -> Range<usize> {
        self.spans[input].first.into()..self.spans[input].end.into()
    }

    #[inline(always)]
    fn place(&self, input: usize, bin: usize) -> usize {
        bin.wrapping_add_signed(self.spans[input].origin.into())
    }

    #[inline(always)]
    pub fn of(&self, input: usize) -> &[T] {
        let bins = self.bins(input);
        &self.values[self.place(input, bins.start)..][..bins.len()]
    }

    /// The values from one bin on. They run on into those of the next input.
    #[inline(always)]
    fn onward(&mut self, input: usize, bin: usize) -> &mut [T] {
        let place = self.place(input, bin);
        &mut self.values[place..]
    }
}

impl Gains {
    /// Adds `more`, whose cuts are among its own.
    pub fn add(&mut self, more: &Self) {
        for input in 0..self.inputs {
            let sums = self.onward(input, more.bins(input).start);
            sums.iter_mut().zip(more.of(input)).for_each(|(sum, gain)| *sum += gain);
        }
    }
}

impl Histograms {
    pub fn new(entries: &Entries<'_>, pairs: &[GradientPair], inputs: usize) -> Self {
        dispatch!(add_up(entries, pairs, inputs))
    }

    /// Takes away the histograms of `part` of its rows, which leaves `rest`.
    pub fn subtract(&mut self, part: &Self, rest: &Entries<'_>) {
        dispatch!(take_away(self, part, rest));
    }

    pub fn gains(&self, l2: f32) -> Gains {
        dispatch!(scan(self, l2))
    }
}

#[inline(always)]
fn add_up<S: Simd>(
    simd: S,
    entries: &Entries<'_>,
    pairs: &[GradientPair],
    inputs: usize,
) -> Histograms {
    entries.places.iter().take(LOOK_AHEAD).for_each(|&place| simd.prefetch(&pairs[place as usize]));
    let (first, last) = extent(simd, entries.bins);
    let mut found = Histograms::zeros(inputs, |i| first[i].into()..usize::from(last[i]) + 1);
    let origins: [usize; MAX_INPUTS] = std::array::from_fn(|input| found.place(input, 0));
    // With the usual count, the loop over the inputs is unrolled.
    match inputs {
        5 => add_rows(simd, entries, pairs, &origins[..5], &mut found.values),
        _ => add_rows(simd, entries, pairs, &origins[..inputs], &mut found.values),
    }
    found
}

#[inline(always)]
fn add_rows<S: Simd>(
    simd: S,
    entries: &Entries<'_>,
    pairs: &[GradientPair],
    origins: &[usize],
    values: &mut [GradientPair],
) {
    for (at, (&bins, &place)) in entries.bins.iter().zip(&*entries.places).enumerate() {
        if let Some(&later) = entries.places.get(at + LOOK_AHEAD) {
            simd.prefetch(pairs.as_ptr().wrapping_add(later as usize));
        }
        let pair = simd.load(&pairs[place as usize]);
        for (origin, bin) in origins.iter().zip(bins) {
            let sums = &mut values[origin.wrapping_add(bin.into())];
            *sums = (simd.load(sums) + pair).store();
        }
    }
}

/// For each input, the lowest and the highest bin of `rows`; bin 0 if there are none.
#[inline(always)]
fn extent<S: Simd>(simd: S, rows: &[Bins]) -> (Bins, Bins) {
    let mut ends = [rows.first().copied().unwrap_or_default(); 8];
    let (eights, rest) = rows.as_chunks::<8>();
    ends.iter_mut().zip(rest).for_each(|(end, row)| *end = *row);
    let mut first = u8x64::from_slice(simd, ends.as_flattened());
    let mut last = first;
    for eight in eights {
        let eight = u8x64::from_slice(simd, eight.as_flattened());
        (first, last) = (first.min(eight), last.max(eight));
    }
    let (first, last) = (first.split(), last.split());
    let (first, last) = (first.0.min(first.1).split(), last.0.max(last.1).split());
    let (first, last) = (first.0.min(first.1), last.0.max(last.1));
    let (first, last) = (first.min(first.slide::<8>(first)), last.max(last.slide::<8>(last)));
    (first.as_chunks().0[0], last.as_chunks().0[0])
}

#[inline(always)]
fn take_away<S: Simd>(simd: S, all: &mut Histograms, part: &Histograms, rest: &Entries<'_>) {
    let (first, last) = extent(simd, rest.bins);
    for input in 0..all.inputs {
        let sums = all.onward(input, part.bins(input).start);
        for (sums, less) in sums.iter_mut().zip(part.of(input)) {
            *sums = (simd.load(sums) - simd.load(less)).store();
        }
        all.spans[input].first = first[input].into();
        all.spans[input].end = u16::from(last[input]) + 1;
    }
}

#[inline(always)]
fn scan<S: Simd>(simd: S, histograms: &Histograms, l2: f32) -> Gains {
    let (zero, l2) = (simd.splat(0.0), simd.splat(l2));
    let shortest = (0..histograms.inputs).min_by_key(|&input| histograms.bins(input).len());
    let mut all = zero;
    for pair in histograms.of(shortest.unwrap_or(0)) {
        all = all + simd.load(pair);
    }
    let all = Vector::transpose([all; LANES]);
    let uncut = worth(simd, &all, l2);
    let cuts = |input| histograms.bins(input).start..histograms.bins(input).end - 1;
    let mut found = Gains::zeros(histograms.inputs, cuts);
    for input in 0..histograms.inputs {
        let (first, mut sum) = (cuts(input).start, zero);
        let eights = histograms.values[histograms.place(input, first)..].as_chunks::<LANES>().0;
        let eights = &eights[..cuts(input).len().div_ceil(LANES)];
        // What is written past an input's last cut is overwritten by the next input, or is spare.
        for (eight, gains) in eights.iter().zip(found.onward(input, first).as_chunks_mut().0) {
            let mut by_cut = [zero; LANES];
            for (low, pair) in by_cut.iter_mut().zip(eight) {
                sum = sum + simd.load(pair);
                *low = sum;
            }
            let (low, mut high) = (Vector::transpose(by_cut), all);
            for (high, &low) in high.iter_mut().zip(&low) {
                *high = *high - low;
            }
            *gains = (worth(simd, &low, l2) + worth(simd, &high, l2) - uncut).store().0;
        }
    }
    found
}

/// How much a Newton step would lower the loss of eight leaves, given each lane of their pairs.
///
/// The other outputs count as one. Its gradient is minus the sum of these, and its curvature is at
/// most the sum of theirs, with equality where these compete only with it.
#[inline(always)]
fn worth<S: Simd>(simd: S, sums: &[S::Vector; LANES], l2: S::Vector) -> S::Vector {
    let zero = simd.splat(0.0);
    let (mut total, mut other_gradient, mut other_curvature) = (zero, zero, l2);
    for (&gradient, curvature) in sums.iter().zip(&sums[GRADIENTS..]) {
        // Rounding can leave a difference of curvatures below zero.
        let curvature = curvature.max(zero);
        total = total + gradient * gradient / (curvature + l2);
        other_gradient = other_gradient + gradient;
        other_curvature = other_curvature + curvature;
    }
    total + other_gradient * other_gradient / other_curvature
}

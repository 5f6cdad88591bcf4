//! Importance sampling of rows: each is weighted by the inverse of its chance to be drawn.

use acasxu_core::random::Random;
use acasxu_core::simd::{Simd, dispatch};
use fearless_simd::f32x16;
use fearless_simd::prelude::*;
use rand::RngCore;
use rayon::prelude::*;

use super::part::{BLOCK_ROWS, Part, Values};
use super::rows::{PARTS, TrainingRows};

/// A chance of one, in the fixed point in which chances are added up.
const CERTAIN: u32 = 1 << 23;

/// The scale at which every row is drawn.
const EVERY_ROW: f32 = f32::MAX;

/// Systematic sampling: a row is drawn whenever the running sum of chances passes a whole number.
#[derive(Clone, Copy)]
pub(super) struct Draw {
    scale: f32,
    sum: u32,
}

/// Room for the numbers of a block's drawn rows.
pub(super) type Slots = [u8; 2 * BLOCK_ROWS];

impl Draw {
    /// One for each part, which together draw about `count` rows.
    pub fn each(from: &TrainingRows, count: usize, random: &mut Random) -> [Self; PARTS] {
        let scale = if count >= from.rows() { EVERY_ROW } else { scale(from, count) };
        std::array::from_fn(|_| Self { scale, sum: random.next_u32() % CERTAIN })
    }

    #[inline(always)]
    pub fn chances<S: Simd>(self, importance: f32x16<S>) -> f32x16<S> {
        (importance * self.scale).min(1.0)
    }

    /// The drawn rows of the part's next block.
    #[inline(always)]
    pub fn next<'a, S: Simd>(
        &mut self,
        simd: S,
        importance: &Values,
        slots: &'a mut Slots,
    ) -> &'a [u8] {
        let mut steps = [0; BLOCK_ROWS];
        for (steps, importance) in steps.as_chunks_mut().0.iter_mut().zip(importance) {
            // From 1 to 2 the bits of an `f32` count in parts of `CERTAIN`.
            let shifted = self.chances(importance.get(simd)) + 1.0;
            (shifted.to_bits() - 1f32.to_bits()).store_array(steps);
        }
        // Every row is written to the next free slot, and stays there if the sum then moves on.
        let mut sum = self.sum;
        for (row, step) in steps.iter().enumerate() {
            slots[(sum / CERTAIN) as usize % slots.len()] = row as u8;
            sum += step;
        }
        self.sum = sum % CERTAIN;
        &slots[..(sum / CERTAIN) as usize]
    }
}

impl TrainingRows {
    /// Replaces its rows with about `count` of those of `from`.
    pub fn draw(&mut self, from: &Self, count: usize, random: &mut Random) {
        let parts = from.parts.par_iter().zip(Draw::each(from, count, random)).zip(&mut self.parts);
        parts.for_each(|((from, draw), to)| dispatch!(copy(from, draw, to)));
    }
}

#[inline(always)]
fn copy<S: Simd>(simd: S, from: &Part, mut draw: Draw, to: &mut Part) {
    let (mut rows, mut slots) = (Vec::new(), [0; _]);
    for (importance, first) in from.importance.iter().zip((0_u32..).step_by(BLOCK_ROWS)) {
        let drawn = draw.next(simd, importance, &mut slots);
        rows.extend(drawn.iter().map(|&row| first + u32::from(row)));
    }
    to.pick(from, &rows);
    let importance = to.importance.as_flattened();
    for (weights, importance) in to.weights.as_flattened_mut().iter_mut().zip(importance) {
        // The padding has neither weight nor chance.
        weights.set(weights.get(simd) / draw.chances(importance.get(simd)).max(f32::MIN_POSITIVE));
    }
}

/// The factor that turns importances into chances that add up to `count`, once capped at one.
/// That sum is concave in the factor, so Newton's method comes up to it from below.
fn scale(from: &TrainingRows, count: usize) -> f32 {
    let (count, mut scale) = (count as f64, 0.0);
    loop {
        let draw = Draw { scale, sum: 0 };
        let parts = from.parts.par_iter().map(|part| dispatch!(expected(part, draw)));
        let add = |sums: [f64; 2], more: &[f64; 2]| [sums[0] + more[0], sums[1] + more[1]];
        let [rows, slope] = parts.collect::<Vec<_>>().iter().fold([0.0; 2], add);
        let before = scale;
        if slope > 0.0 {
            scale += ((count - rows) / slope) as f32;
        }
        if !(scale > before && rows < 0.95 * count) {
            return scale;
        }
    }
}

/// The sum of the rows' chances, and how fast it grows with the scale.
#[inline(always)]
fn expected<S: Simd>(simd: S, part: &Part, draw: Draw) -> [f64; 2] {
    let (zero, mut totals) = (f32x16::splat(simd, 0.0), [0.0; 2]);
    // Much longer sums would be too coarse in single precision.
    for lines in part.importance.as_flattened().chunks(1024) {
        let (mut rows, mut slope) = (zero, zero);
        for line in lines {
            let chances = draw.chances(line.get(simd));
            rows += chances;
            slope += chances.simd_lt(1.0).select(line.get(simd), zero);
        }
        for (total, lanes) in totals.iter_mut().zip([rows, slope]) {
            *total += f64::from(lanes.to_array().iter().sum::<f32>());
        }
    }
    totals
}

#[cfg(test)]
mod tests {
    use acasxu_core::random;

    use super::super::part::fill;
    use super::*;

    fn drawn_weights(count: usize) -> Vec<f32> {
        let mut all = TrainingRows::default();
        for (number, part) in all.parts[..3].iter_mut().enumerate() {
            let rows = (number..50_001).step_by(3);
            part.rows = rows.len();
            fill(&mut part.weights, rows.clone().map(|_| 1_f32));
            part.set_bins(rows.clone().map(|_| [0; _]));
            fill(&mut part.labels, rows.clone().map(|_| 0_f32));
            fill(&mut part.importance, rows.map(|row| 0.01 + (row as f32 / 5e4).powi(20)));
        }
        let mut drawn = TrainingRows::default();
        // The first draw leaves rows behind that the second must not keep.
        for count in [45_000, count] {
            drawn.draw(&all, count, &mut random::stream(1, &[]));
        }
        let weights = drawn.parts.iter().flat_map(|part| bytemuck::cast_slice(&part.weights));
        weights.copied().filter(|&weight| weight > 0.0).collect()
    }

    #[test]
    fn a_draw_has_the_size_asked_for_and_the_weight_of_all_rows() {
        for count in [2_000, 10_000, 40_000] {
            let weights = drawn_weights(count);
            assert!(weights.len().abs_diff(count) < count / 20, "{}", weights.len());
            assert!((weights.iter().sum::<f32>() / 50_001.0 - 1.0).abs() < 0.02);
        }
    }

    #[test]
    fn a_draw_of_all_rows_keeps_each_once() {
        assert_eq!(drawn_weights(50_001), [1.0; 50_001]);
        assert_eq!(drawn_weights(usize::MAX), [1.0; 50_001]);
    }
}

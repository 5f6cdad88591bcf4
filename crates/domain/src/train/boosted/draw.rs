//! Importance sampling of rows: each is weighted by the inverse of its chance to be drawn.

use acasxu_core::random::Random;
use acasxu_core::simd::{Simd, dispatch};
use rand::RngCore;
use rayon::prelude::*;

use super::part::{BLOCK_ROWS, Part};
use super::rows::{PARTS, TrainingRows};

/// A chance of one, in the fixed point in which chances are added up.
const CERTAIN: u32 = 1 << 23;

/// The scale at which every row is drawn.
const EVERY_ROW: f32 = f32::MAX;

/// Systematic sampling: a row is drawn whenever the running sum of chances passes a whole number.
pub(super) struct Draw<'a> {
    from: &'a TrainingRows,
    scale: f32,
    /// Where each part's sum starts.
    starts: [u32; PARTS],
}

impl<'a> Draw<'a> {
    /// A draw of about `count` rows.
    pub fn new(from: &'a TrainingRows, count: usize, random: &mut Random) -> Self {
        let scale = if count >= from.rows() { EVERY_ROW } else { scale(from, count) };
        Self { from, scale, starts: std::array::from_fn(|_| random.next_u32() % CERTAIN) }
    }

    /// The drawn rows. They are copied to `room` unless they are all rows.
    pub fn rows(&self, room: &'a mut TrainingRows) -> &'a TrainingRows {
        if self.scale == EVERY_ROW {
            return self.from;
        }
        self.copy_to(room);
        room
    }

    /// Replaces the rows of `to` with the drawn ones.
    pub fn copy_to(&self, to: &mut TrainingRows) {
        let parts = self.from.parts.par_iter().zip(self.starts).zip(&mut to.parts);
        parts.for_each(|((from, start), to)| dispatch!(copy(from, self.scale, start, to)));
    }
}

#[inline(always)]
fn copy<S: Simd>(_: S, from: &Part, scale: f32, start: u32, to: &mut Part) {
    let chance = |importance: f32| (importance * scale).min(1.0);
    let (mut rows, mut sum) = (Vec::new(), start);
    for (importance, first) in from.importance.iter().zip((0_u32..).step_by(BLOCK_ROWS)) {
        let importance: &[f32; BLOCK_ROWS] = bytemuck::cast_ref(importance);
        let mut steps = [0; BLOCK_ROWS];
        for (step, &importance) in steps.iter_mut().zip(importance) {
            // From 1 to 2 the bits of an `f32` count in parts of `CERTAIN`.
            *step = (1.0 + chance(importance)).to_bits() - 1f32.to_bits();
        }
        // Every row is written to the next free slot, and stays there if the sum then moves on.
        let mut slots = [0; 2 * BLOCK_ROWS];
        for (row, step) in steps.iter().enumerate() {
            slots[(sum / CERTAIN) as usize % slots.len()] = row as u8;
            sum += step;
        }
        rows.extend(slots[..(sum / CERTAIN) as usize].iter().map(|&row| first + u32::from(row)));
        sum %= CERTAIN;
    }
    to.pick(from, &rows);
    let weights: &mut [f32] = bytemuck::cast_slice_mut(&mut to.weights);
    let importance: &mut [f32] = bytemuck::cast_slice_mut(&mut to.importance);
    for (weight, importance) in weights[..rows.len()].iter_mut().zip(importance) {
        let chance = chance(*importance);
        (*weight, *importance) = (*weight / chance, *importance / chance);
    }
}

/// The factor that turns importances into chances that add up to `count`, once capped at one.
fn scale(from: &TrainingRows, count: usize) -> f32 {
    /// Importances are counted by their exponent and the three bits after it.
    const SHIFT: u32 = 20;
    const CLASSES: usize = 1 << (31 - SHIFT);
    let count_in = |part: &Part| {
        // Neighbours are often in one class, and would wait for each other on one counter.
        let mut counts = [[0_u32; 4]; CLASSES];
        for four in bytemuck::cast_slice::<_, [f32; 4]>(&part.importance) {
            for (slot, importance) in four.iter().enumerate() {
                counts[(importance.to_bits() >> SHIFT) as usize % CLASSES][slot] += 1;
            }
        }
        counts.iter().map(|four| four.iter().sum()).collect()
    };
    let counts: Vec<Vec<u32>> = from.parts.par_iter().map(count_in).collect();
    let class = |class: usize| {
        let importance = f32::from_bits((class as u32) << SHIFT | 1 << (SHIFT - 1));
        (f64::from(importance), counts.iter().map(|part| f64::from(part[class])).sum::<f64>())
    };
    // Class 0 is the padding. From the lowest importance up, until the rows above fit as certain ones.
    let classes: Vec<(f64, f64)> = (1..CLASSES).map(class).filter(|class| class.1 > 0.0).collect();
    let mut certain: f64 = classes.iter().map(|class| class.1).sum();
    let (mut uncertain, mut factor) = (0.0, f64::from(EVERY_ROW));
    for (importance, rows) in classes {
        if certain <= count as f64 && factor * importance >= 1.0 {
            break;
        }
        certain -= rows;
        uncertain += importance * rows;
        factor = (count as f64 - certain) / uncertain;
    }
    factor as f32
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
            fill(&mut part.labels, rows.clone().map(|_| 0_f32));
            fill(&mut part.importance, rows.map(|row| 0.01 + (row as f32 / 5e4).powi(20)));
        }
        let mut drawn = TrainingRows::default();
        // The first draw leaves rows behind that the second must not keep.
        for count in [45_000, count] {
            Draw::new(&all, count, &mut random::stream(1, &[])).copy_to(&mut drawn);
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

//! Importance sampling of rows: each is weighted by the inverse of its chance to be drawn.

use rand::RngCore;
use rayon::prelude::*;

use super::block::{BLOCK_ROWS, Block, values, values_mut};
use super::rows::TrainingRows;
use crate::random::Random;
use crate::simd::{Simd, dispatch};

/// A chance of one, in the fixed point in which chances are added up.
const CERTAIN: u32 = 1 << 23;

/// Replaces `drawn` with about `count` rows of `from`, whose scores have this many `lanes`.
pub(super) fn rows(
    from: &TrainingRows,
    count: usize,
    lanes: usize,
    random: &mut Random,
    drawn: &mut TrainingRows,
) {
    let scale = scale(from, count);
    let draws =
        from.parts.each_ref().map(|_| SystematicDraw { scale, sum: random.next_u32() % CERTAIN });
    let parts = from.parts.par_iter().zip(draws).zip(&mut drawn.parts);
    parts.for_each(|((part, draw), drawn)| dispatch!(copy_rows(part, draw, lanes, drawn)));
}

#[inline(always)]
fn copy_rows<S: Simd>(
    _: S,
    part: &[Block],
    mut draw: SystematicDraw,
    lanes: usize,
    drawn: &mut Vec<Block>,
) {
    let mut count = 0;
    for block in part {
        let (mut rows, chances) = draw.through(block);
        while rows != 0 {
            let (row, at) = (rows.trailing_zeros() as usize % BLOCK_ROWS, count % BLOCK_ROWS);
            rows &= rows - 1;
            if count / BLOCK_ROWS == drawn.len() {
                drawn.push(Block::empty(block.targets.len()));
            }
            let to = &mut drawn[count / BLOCK_ROWS];
            values_mut(&mut to.weights)[at] = values(&block.weights)[row] / chances[row];
            values_mut(&mut to.importance)[at] = values(&block.importance)[row] / chances[row];
            values_mut(&mut to.labels)[at] = values(&block.labels)[row];
            for (to, from) in to.bins.iter_mut().zip(&block.bins) {
                to[at] = from[row];
            }
            for (to, from) in to.scores.iter_mut().zip(&block.scores[..lanes]) {
                values_mut(to)[at] = values(from)[row];
            }
            for (to, from) in to.targets.iter_mut().zip(&block.targets) {
                values_mut(to)[at] = values(from)[row];
            }
            count += 1;
        }
    }
    drawn.truncate(count.div_ceil(BLOCK_ROWS));
    if let Some(last) = drawn.get_mut(count / BLOCK_ROWS) {
        values_mut(&mut last.weights)[count % BLOCK_ROWS..].fill(0.0);
        values_mut(&mut last.importance)[count % BLOCK_ROWS..].fill(0.0);
    }
}

/// Systematic sampling: a row is drawn whenever the running sum of chances passes a whole number.
struct SystematicDraw {
    scale: f32,
    sum: u32,
}

impl SystematicDraw {
    /// A bit for each row of `block` that is drawn, and every row's chance.
    #[inline(always)]
    fn through(&mut self, block: &Block) -> (u64, [f32; BLOCK_ROWS]) {
        let (mut chances, mut steps) = ([0.0; BLOCK_ROWS], [0; BLOCK_ROWS]);
        for row in 0..BLOCK_ROWS {
            chances[row] = (values(&block.importance)[row] * self.scale).min(1.0);
            // From 1 to 2 the bits of an `f32` count in parts of `CERTAIN`.
            steps[row] = (1.0 + chances[row]).to_bits() - 1f32.to_bits();
        }
        let mut drawn = 0;
        if self.sum + steps.iter().sum::<u32>() < CERTAIN {
            self.sum += steps.iter().sum::<u32>();
            return (drawn, chances);
        }
        for step in steps {
            // The whole part grows by one at most, so its lowest bit tells.
            let before = self.sum;
            self.sum += step;
            drawn = drawn >> 1 | u64::from((self.sum ^ before) & CERTAIN) << 40;
        }
        self.sum %= CERTAIN;
        (drawn, chances)
    }
}

/// The factor that turns importances into chances that add up to `count`, once capped at one.
fn scale(from: &TrainingRows, count: usize) -> f32 {
    /// Importances are counted by their exponent and the three bits after it.
    const SHIFT: u32 = 20;
    const CLASSES: usize = 1 << (31 - SHIFT);
    let count_in = |part: &Vec<Block>| {
        // Neighbours are often in one class, and would wait for each other on one counter.
        let mut counts = [[0_u32; 4]; CLASSES];
        for four in part.iter().flat_map(|block| values(&block.importance).as_chunks::<4>().0) {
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
    let (mut uncertain, mut factor) = (0.0, f64::from(f32::MAX));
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
    use super::*;
    use crate::random;

    fn drawn_weights(count: usize) -> Vec<f32> {
        let mut all = TrainingRows::default();
        for first in (0..50_001).step_by(BLOCK_ROWS) {
            let mut block = Block::empty(0);
            for (at, row) in (first..50_001).take(BLOCK_ROWS).enumerate() {
                values_mut(&mut block.weights)[at] = 1.0;
                values_mut(&mut block.importance)[at] = 0.01 + (row as f32 / 5e4).powi(20);
            }
            all.parts[first % 3].push(block);
        }
        let mut drawn = TrainingRows::default();
        // The first draw leaves rows behind that the second must not keep.
        for count in [45_000, count] {
            rows(&all, count, 1, &mut random::stream(1, &[]), &mut drawn);
        }
        let weights = drawn.parts.iter().flatten().flat_map(|block| *values(&block.weights));
        weights.filter(|&weight| weight > 0.0).collect()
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

//! Drawing rows in proportion to their need, each weighted by the inverse of its chance.

use rand::RngCore;
use rayon::prelude::*;

use super::gains::{Entry, Sample, Slope};
use super::loss::Loss;
use super::table::{self, BLOCK_ROWS, Block, Table};
use crate::random::Random;
use crate::simd::{Simd, Vector, dispatch};

/// A chance of one, in the fixed point in which chances are added up.
const CERTAIN: u32 = 1 << 24;

/// Replaces `pool` with about `count` rows of `all`.
pub(super) fn pool(all: &Table, count: usize, random: &mut Random, pool: &mut Table) {
    let drawn = all.parts.par_iter().zip(combs(all, count, random)).zip(&mut pool.parts);
    drawn.for_each(|((part, comb), drawn)| dispatch!(copy_rows(part, comb, drawn)));
}

#[inline(always)]
fn copy_rows<S: Simd>(_: S, part: &[Block], mut comb: Comb, drawn: &mut Vec<Block>) {
    drawn.clear();
    for block in part {
        for (row, weight) in comb.through(block) {
            table::push(drawn, table::Row { weight, ..block.row(row) });
        }
    }
}

/// About `count` rows of `pool`, as the search for splits needs them.
pub(super) fn sample(pool: &Table, count: usize, loss: Loss, random: &mut Random) -> Sample {
    let parts = pool.parts.par_iter().zip(combs(pool, count, random));
    let parts: Vec<Sample> =
        parts.map(|(part, comb)| dispatch!(slopes(part, comb, loss))).collect();
    let rows = parts.iter().map(|part| part.entries.len()).sum();
    let mut all = Sample { entries: Vec::with_capacity(rows), slopes: Vec::with_capacity(rows) };
    for part in parts {
        let before = all.slopes.len() as u32;
        all.entries.extend(part.entries.iter().map(|e| Entry { slope: before + e.slope, ..*e }));
        all.slopes.extend(part.slopes);
    }
    all
}

#[inline(always)]
fn slopes<S: Simd>(simd: S, part: &[Block], mut comb: Comb, loss: Loss) -> Sample {
    let mut sample = Sample::default();
    for block in part {
        for (row, weight) in comb.through(block) {
            let (found, weight) = (loss.derivatives(simd, block, row), simd.splat(weight));
            sample
                .entries
                .push(Entry { bins: block.row(row).bins, slope: sample.slopes.len() as u32 });
            sample.slopes.push(Slope {
                gradient: (found.gradient * weight).store(),
                curvature: (loss.curvature(simd, found.probabilities) * weight).store(),
            });
        }
    }
    sample
}

/// Systematic sampling: a row is drawn whenever the running sum of chances passes a whole number.
struct Comb {
    chance_per_need: f32,
    sum: u32,
}

fn combs(table: &Table, count: usize, random: &mut Random) -> Vec<Comb> {
    let chance_per_need = chance_per_need(table, count);
    let comb = |_| Comb { chance_per_need, sum: random.next_u32() % CERTAIN };
    table.parts.iter().map(comb).collect()
}

impl Comb {
    /// The rows that are drawn from `block`, with their new weights.
    #[inline(always)]
    fn through(&mut self, block: &Block) -> impl Iterator<Item = (usize, f32)> {
        let mut chances = [0.0; BLOCK_ROWS];
        for (chance, need) in chances.iter_mut().zip(&block.needs) {
            *chance = (need * self.chance_per_need).min(1.0);
        }
        let mut drawn = 0_u64;
        for (row, chance) in chances.iter().enumerate() {
            // From 1 to 2 the bits of an `f32` count in steps of two parts in `CERTAIN`.
            self.sum += ((1.0 + chance).to_bits() - 1f32.to_bits()) * 2;
            drawn |= u64::from(self.sum / CERTAIN) << row;
            self.sum %= CERTAIN;
        }
        std::iter::from_fn(move || {
            let row = drawn.trailing_zeros() as usize;
            drawn &= drawn.wrapping_sub(1);
            Some((row, block.weights.get(row)? / chances[row]))
        })
    }
}

/// The factor that turns needs into chances that add up to `count`, once capped at one.
fn chance_per_need(table: &Table, count: usize) -> f32 {
    /// Needs are counted by their exponent and the three bits after it.
    const SHIFT: u32 = 20;
    const CLASSES: usize = 1 << (31 - SHIFT);
    let tally = |part: &Vec<Block>| {
        // Neighbours are often in one class, and would wait for each other in one tally.
        let mut tallies = [[0_u32; 4]; CLASSES];
        for four in part.iter().flat_map(|block| block.needs.as_chunks::<4>().0) {
            for (tally, need) in four.iter().enumerate() {
                tallies[(need.to_bits() >> SHIFT) as usize % CLASSES][tally] += 1;
            }
        }
        tallies.iter().map(|four| four.iter().sum()).collect()
    };
    let tallies: Vec<Vec<u32>> = table.parts.par_iter().map(tally).collect();
    let class = |class: usize| {
        let need = f32::from_bits((class as u32) << SHIFT | 1 << (SHIFT - 1));
        (f64::from(need), tallies.iter().map(|tally| f64::from(tally[class])).sum::<f64>())
    };
    // Class 0 is the padding. From the lowest need up, until the rows above fit as certain ones.
    let classes: Vec<(f64, f64)> = (1..CLASSES).map(class).filter(|class| class.1 > 0.0).collect();
    let mut certain: f64 = classes.iter().map(|class| class.1).sum();
    let (mut uncertain_need, mut factor) = (0.0, f64::from(f32::MAX));
    for (need, rows) in classes {
        if certain <= count as f64 && factor * need >= 1.0 {
            break;
        }
        certain -= rows;
        uncertain_need += need * rows;
        factor = (count as f64 - certain) / uncertain_need;
    }
    factor as f32
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random;
    use crate::simd::Lanes;

    fn drawn_weights(count: usize) -> Vec<f32> {
        let mut all = Table::default();
        for number in 0..50_001 {
            let part = &mut all.parts[number % 3];
            let (scores, bins) = (Lanes::ZERO, [0; 8]);
            table::push(part, table::Row { scores, bins, weight: 1.0, label: 0, target: None });
            let block = part.last_mut().unwrap();
            block.needs[block.len - 1] = 0.01 + (number as f32 / 5e4).powi(20);
        }
        let mut drawn = Table::default();
        pool(&all, count, &mut random::stream(1, &[]), &mut drawn);
        drawn
            .parts
            .iter()
            .flatten()
            .flat_map(|block| block.weights[block.rows()].to_vec())
            .collect()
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

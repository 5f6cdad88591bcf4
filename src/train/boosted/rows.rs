//! The rows being trained on, with their running scores.

use rayon::prelude::*;

use super::MOST_INPUTS;
use super::bins::{Bins, Borders};
use super::block::{BLOCK_ROWS, Block, GROUPS, values_mut};
use super::loss::{Derivatives, Loss, Outputs};
use super::structure::Fitted;
use crate::dataset::Dataset;
use crate::simd::{LANES, Lanes, Simd, Vector, dispatch};

/// The work is cut into this many parts, however many threads there are.
const PARTS: usize = 8;

/// The parts take turns at this many neighbouring rows, so that each gets its share of hard ones.
const STRETCH_ROWS: usize = 64 * BLOCK_ROWS;

/// Even a settled row is drawn now and then, or a tree could upset it unseen.
const LEAST_IMPORTANCE: f32 = 1e-3;

#[derive(Default)]
pub(super) struct TrainingRows {
    pub parts: [Vec<Block>; PARTS],
}

impl TrainingRows {
    /// All rows, with neighbours in space side by side. A block then meets few nodes of a tree and
    /// few bins of a histogram, and an evenly spaced draw covers the space evenly.
    pub fn new(data: &Dataset, borders: &Borders, outputs: &Outputs) -> Self {
        let rows = data.rows().par_chunks(data.inputs()).with_min_len(STRETCH_ROWS);
        let bins: Vec<Bins> = rows.map(|row| borders.bins(row)).collect();
        let order = z_order(&bins, data.inputs());
        let block = |rows: &[u32]| {
            let mut block = Block::empty(outputs.target_lanes());
            block.scores = outputs.start.0.map(|start| [Lanes([start; LANES]); GROUPS]);
            for (at, row) in rows.iter().map(|&row| row as usize).enumerate() {
                values_mut(&mut block.weights)[at] = 1.0;
                values_mut(&mut block.labels)[at] = outputs.lane(data.labels()[row]).into();
                block.bins.iter_mut().zip(bins[row]).for_each(|(column, bin)| column[at] = bin);
                for (column, target) in
                    block.targets.iter_mut().zip(outputs.targets(data.costs(row)))
                {
                    values_mut(column)[at] = target;
                }
            }
            block
        };
        let mut all = Self::default();
        all.parts.par_iter_mut().enumerate().for_each(|(number, part)| {
            let stretches = order.chunks(STRETCH_ROWS).skip(number).step_by(PARTS);
            part.reserve_exact(stretches.len() * STRETCH_ROWS / BLOCK_ROWS);
            part.extend(stretches.flat_map(|stretch| stretch.chunks(BLOCK_ROWS)).map(block));
        });
        all
    }

    /// Adds `trees` to every row's scores, and works out its importance anew.
    pub fn advance(&mut self, trees: &[Fitted], loss: Loss) {
        self.parts.par_iter_mut().for_each(|part| dispatch!(advance(part, trees, loss)));
    }
}

#[inline(always)]
fn advance<S: Simd>(simd: S, part: &mut [Block], trees: &[Fitted], loss: Loss) {
    let zero = simd.splat(0.0);
    let mut leaves = vec![[0; BLOCK_ROWS]; trees.len()];
    let mut found = Derivatives::zero(simd);
    for block in part {
        for (leaves, tree) in leaves.iter_mut().zip(trees) {
            *leaves = tree.structure.leaves_of(simd, block);
        }
        for group in 0..GROUPS {
            let mut by_row = [zero; LANES];
            for (leaves, tree) in leaves.iter().zip(trees) {
                for (sum, &leaf) in by_row.iter_mut().zip(&leaves.as_chunks::<LANES>().0[group]) {
                    *sum = *sum + simd.load(&tree.values[usize::from(leaf)]);
                }
            }
            for (scores, more) in
                block.scores[..loss.lanes].iter_mut().zip(&Vector::transpose(by_row))
            {
                scores[group] = (simd.load(&scores[group]) + *more).store();
            }
        }
        for group in 0..GROUPS {
            block.prefetch_next(simd, loss.lanes, group);
            loss.derive(simd, block, group, &mut found);
            let mut largest = zero;
            for &gradient in &found.gradients[..loss.lanes] {
                largest = largest.max(gradient.max(zero - gradient));
            }
            let importance =
                (largest + simd.splat(LEAST_IMPORTANCE)) * simd.load(&block.weights[group]);
            block.importance[group] = importance.store();
        }
    }
}

/// The rows' numbers, sorted along a Z-shaped curve through the space of bins.
fn z_order(bins: &[Bins], inputs: usize) -> Vec<u32> {
    let key_bits = (bins.len().ilog2() as usize).min(20).min(8 * inputs);
    // The inputs take turns to give the key their next highest bit.
    let mut key_part = [[0_usize; 256]; MOST_INPUTS];
    for turn in 0..key_bits {
        for (bin, part) in key_part[turn % inputs].iter_mut().enumerate() {
            *part |= (bin >> (7 - turn / inputs) & 1) << (key_bits - 1 - turn);
        }
    }
    let key = |row: &Bins| -> usize {
        key_part.iter().zip(row).map(|(part, &bin)| part[usize::from(bin)]).sum()
    };
    let mut next = vec![0_u32; 1 << key_bits];
    bins.iter().for_each(|row| next[key(row)] += 1);
    next.iter_mut().fold(0, |before, count| before + std::mem::replace(count, before));
    let mut order = vec![0; bins.len()];
    for (row, number) in bins.iter().zip(0..) {
        let place = &mut next[key(row)];
        order[*place as usize] = number;
        *place += 1;
    }
    order
}

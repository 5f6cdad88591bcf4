//! The rows being trained on, with their running scores.

use acasxu_core::Dataset;
use acasxu_core::simd::{LANES, Simd, Vector, dispatch_wide};
use acasxu_core::space::z_order;
use fearless_simd::f32x16;
use fearless_simd::prelude::*;
use rayon::prelude::*;

use super::bins::Borders;
use super::loss::{Loss, Outputs, softmax};
use super::part::{BLOCK_ROWS, GROUPS, LINES, Part, Values, fill, groups_mut};
use super::structure::Fitted;

/// The work is cut into this many parts, however many threads there are.
pub(super) const PARTS: usize = 8;

/// The parts take turns at this many neighbouring rows, so that each gets its share of hard ones.
const STRETCH_ROWS: usize = 64 * BLOCK_ROWS;

/// Even a settled row is drawn now and then, or a tree could upset it unseen.
const LEAST_IMPORTANCE: f32 = 1e-3;

#[derive(Default)]
pub(super) struct TrainingRows {
    pub parts: [Part; PARTS],
}

impl TrainingRows {
    /// All rows, with neighbours in space side by side. A block then meets few nodes of a tree and
    /// few bins of a histogram, and an evenly spaced draw covers the space evenly.
    pub fn new(data: &Dataset, borders: &Borders, outputs: &Outputs) -> Self {
        let bins = borders.bins(data);
        let order = z_order(&bins, data.inputs());
        let mut all = Self::default();
        all.parts.par_iter_mut().enumerate().for_each(|(number, part)| {
            let stretches = order.chunks(STRETCH_ROWS).skip(number).step_by(PARTS);
            let rows = stretches.collect::<Vec<_>>().concat();
            // Loads that miss the cache overlap only in a short loop.
            let own = Vec::from_iter(rows.iter().map(|&row| bins[row as usize]));
            part.set_bins(own.into_iter());
            let rows = rows.iter().map(|&row| row as usize);
            let label = |row: usize| f32::from(outputs.lane(data.labels()[row]));
            let target = |row, lane| outputs.target(data.costs(row)[lane]);
            part.rows = rows.len();
            fill(&mut part.weights, rows.clone().map(|_| 1_f32));
            fill(&mut part.importance, rows.clone().map(|_| 0_f32));
            fill(&mut part.labels, rows.clone().map(label));
            let start = |lane| std::iter::repeat_n(outputs.start.0[lane], rows.len());
            part.scores = columns(outputs.lanes(), start);
            let targets = |lane| rows.clone().map(move |row| target(row, lane));
            part.targets = columns(outputs.target_lanes(), targets);
        });
        all
    }

    pub fn rows(&self) -> usize {
        self.parts.iter().map(|part| part.rows).sum()
    }

    /// Adds `trees` to every row's scores, and works out its importance anew.
    pub fn advance(&mut self, trees: &[Fitted], loss: Loss) {
        self.parts.par_iter_mut().for_each(|part| dispatch_wide!(advance(part, trees, loss)));
    }
}

fn columns<Column: ExactSizeIterator<Item = f32>>(
    count: usize,
    values: impl Fn(usize) -> Column,
) -> Vec<Vec<Values>> {
    let mut columns = vec![Vec::new(); count];
    columns.iter_mut().enumerate().for_each(|(number, column)| fill(column, values(number)));
    columns
}

#[inline(always)]
fn advance<S: Simd>(simd: S, part: &mut Part, trees: &[Fitted], loss: Loss) {
    let mut leaves = vec![[0; BLOCK_ROWS]; trees.len()];
    let mut more = [Values::default(); LANES];
    let mut probabilities = [Values::default(); LANES];
    for block in 0..part.blocks() {
        part.prefetch_after(simd, block, &part.scores);
        for (leaves, tree) in leaves.iter_mut().zip(trees) {
            tree.structure.find_leaves(simd, &part.bins[block], leaves);
        }
        for group in 0..GROUPS {
            let mut by_row = [simd.splat(0.0); LANES];
            for (leaves, tree) in leaves.iter().zip(trees) {
                for (sum, &leaf) in by_row.iter_mut().zip(&leaves.as_chunks::<LANES>().0[group]) {
                    *sum = *sum + simd.load(&tree.values[usize::from(leaf)]);
                }
            }
            for (more, by_lane) in more.iter_mut().zip(&Vector::transpose(by_row)) {
                groups_mut(more)[group] = by_lane.store();
            }
        }
        for (scores, more) in part.scores.iter_mut().zip(&more) {
            for (scores, more) in scores[block].iter_mut().zip(more) {
                scores.set(scores.get(simd) + more.get(simd));
            }
        }
        softmax(simd, part, block, &mut probabilities);
        let mut largest = [f32x16::splat(simd, 0.0); LINES];
        for (lane, probabilities) in probabilities[..loss.lanes].iter().enumerate() {
            let gradients = loss.gradients(simd, part, block, lane, probabilities);
            for (largest, gradients) in largest.iter_mut().zip(gradients) {
                *largest = largest.max(gradients.abs());
            }
            if let Some(kept) = part.probabilities.get_mut(lane) {
                kept[block] = *probabilities;
            }
        }
        for (line, &largest) in largest.iter().enumerate() {
            let weights = part.weights[block][line].get(simd);
            part.importance[block][line].set((largest + LEAST_IMPORTANCE) * weights);
        }
    }
}

//! The rows that a tree's splits are chosen on, laid out for histograms.

use acasxu_core::simd::{LANES, Line, Simd, Vector, dispatch};
use rayon::prelude::*;

use super::MAX_INPUTS;
use super::bins::Bins;
use super::loss::{Derivatives, Loss};
use super::part::{BLOCK_ROWS, Part, Values, bins_by_row, by_row};
use super::rows::TrainingRows;

/// The weighted gradient and then the diagonal Hessian of a row, or their sums over several.
pub(super) type GradientPair = Line;

/// Its memory is kept from tree to tree.
#[derive(Default)]
pub(super) struct Sample {
    pairs: Vec<GradientPair>,
    bins: [Vec<Bins>; 2],
    places: [Vec<u32>; 2],
}

/// Rows as they are passed down a growing tree.
pub(super) struct Entries<'a> {
    pub bins: &'a mut [Bins],
    /// The place of each row's pair.
    pub places: &'a mut [u32],
}

impl Entries<'_> {
    pub fn len(&self) -> usize {
        self.bins.len()
    }

    pub fn split_at(self, middle: usize) -> [Self; 2] {
        let (bins, places) = (self.bins.split_at_mut(middle), self.places.split_at_mut(middle));
        [Self { bins: bins.0, places: places.0 }, Self { bins: bins.1, places: places.1 }]
    }
}

impl Sample {
    /// The pair and the entry of each row of `drawn`, and room for as many entries again.
    pub fn of(&mut self, drawn: &TrainingRows, loss: Loss) -> (&[GradientPair], [Entries<'_>; 2]) {
        let rows = drawn.rows();
        self.pairs.resize(rows, GradientPair::default());
        self.bins.iter_mut().for_each(|bins| bins.resize(rows, Bins::default()));
        self.places.iter_mut().for_each(|places| places.resize(rows, 0));
        self.places[0].iter_mut().zip(0..).for_each(|(place, row)| *place = row);
        let (mut pairs, mut bins) = (&mut self.pairs[..], &mut self.bins[0][..]);
        let shares = drawn.parts.each_ref().map(|part| {
            let share = pairs.split_off_mut(..part.rows).zip(bins.split_off_mut(..part.rows));
            (part, share.expect("the parts add up to all rows"))
        });
        let work = shares.into_par_iter();
        work.for_each(|(part, (pairs, bins))| dispatch!(fill(part, loss, pairs, bins)));
        let ([bins, spare_bins], [places, spare_places]) = (&mut self.bins, &mut self.places);
        let spare = Entries { bins: spare_bins, places: spare_places };
        (&self.pairs, [Entries { bins, places }, spare])
    }
}

#[inline(always)]
fn fill<S: Simd>(simd: S, part: &Part, loss: Loss, pairs: &mut [GradientPair], bins: &mut [Bins]) {
    let mut found = Derivatives::default();
    let mut curvatures = [Values::default(); LANES];
    let mut by_input = [[0; BLOCK_ROWS]; MAX_INPUTS];
    let blocks = pairs.chunks_mut(BLOCK_ROWS).zip(bins.chunks_mut(BLOCK_ROWS));
    for (block, (pairs, bins)) in blocks.enumerate() {
        part.prefetch_after(simd, block);
        part.read_bins(block, &mut by_input);
        bins.copy_from_slice(&bins_by_row(simd, &by_input)[..bins.len()]);
        loss.derive(simd, part, block, &mut found);
        for (lane, curvatures) in curvatures[..loss.lanes].iter_mut().enumerate() {
            for (line, curvatures) in curvatures.iter_mut().enumerate() {
                let weights = part.weights[block][line].get(simd);
                let gradients = &mut found.gradients[lane][line];
                gradients.set(gradients.get(simd) * weights);
                let probabilities = found.probabilities[lane][line].get(simd);
                curvatures.set(loss.curvature(probabilities) * weights);
            }
        }
        for (group, pairs) in pairs.chunks_mut(LANES).enumerate() {
            for (half, columns) in [&found.gradients, &curvatures].into_iter().enumerate() {
                for (row, values) in by_row(simd, columns, group).iter().enumerate() {
                    if let Some(pair) = pairs.get_mut(row) {
                        pair.0[half] = values.store();
                    }
                }
            }
        }
    }
}

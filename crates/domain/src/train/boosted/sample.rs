//! The rows that a tree's splits are chosen on, laid out for histograms.

use acasxu_core::simd::{LANES, Lanes, Simd, Vector, dispatch};
use fearless_simd::f32x16;
use fearless_simd::prelude::*;
use rayon::prelude::*;

use super::MAX_INPUTS;
use super::bins::Bins;
use super::draw::Draw;
use super::loss::Loss;
use super::part::{BLOCK_ROWS, LINES, Part, Values, bins_by_row, by_row};
use super::rows::{PARTS, TrainingRows};
use super::structure::Cut;

/// The outputs that are summed for splits, so that their gradients and curvatures fill one vector.
/// A softmax's gradients add up to zero, so the sums tell that of a fifth output too. From tree
/// to tree, the outputs take turns to be left out.
pub(super) const GRADIENTS: usize = LANES / 2;

/// The weighted gradients and then the diagonal Hessian of a row, or their sums over several.
pub(super) type GradientPair = Lanes;

/// Its memory is kept from tree to tree.
#[derive(Default)]
pub(super) struct Sample {
    pairs: Vec<GradientPair>,
    bins: Vec<Bins>,
    places: Vec<u32>,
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

    /// Those that go low at `cut`, and those that go high.
    pub fn part(self, cut: Cut) -> [Self; 2] {
        let (input, mut middle) = (usize::from(cut.input) % MAX_INPUTS, 0);
        // Every row is swapped, since a branch would be mispredicted.
        for at in 0..self.bins.len().min(self.places.len()) {
            let goes_low = self.bins[at][input] <= cut.bin;
            self.bins.swap(at, middle);
            self.places.swap(at, middle);
            middle += usize::from(goes_low);
        }
        let (bins, places) = (self.bins.split_at_mut(middle), self.places.split_at_mut(middle));
        [Self { bins: bins.0, places: places.0 }, Self { bins: bins.1, places: places.1 }]
    }
}

impl Sample {
    /// The pair and the entry of each row that is drawn for this `tree`.
    pub fn of(
        &mut self,
        pool: &TrainingRows,
        draws: [Draw; PARTS],
        loss: Loss,
        tree: usize,
    ) -> (&[GradientPair], Entries<'_>) {
        // Each part has room for all its rows.
        self.pairs.resize(pool.rows(), GradientPair::default());
        self.bins.resize(pool.rows(), Bins::default());
        let (mut pairs, mut bins) = (&mut self.pairs[..], &mut self.bins[..]);
        let shares = pool.parts.each_ref().map(|part| {
            let share = pairs.split_off_mut(..part.rows).zip(bins.split_off_mut(..part.rows));
            (part, share.expect("the parts add up to all rows"))
        });
        let counts = shares.into_par_iter().zip(draws).map(|((part, (pairs, bins)), draw)| {
            dispatch!(fill(part, draw, loss, tree, pairs, bins))
        });
        self.places.clear();
        let mut first = 0;
        for (count, part) in counts.collect::<Vec<_>>().into_iter().zip(&pool.parts) {
            self.bins.copy_within(first..first + count, self.places.len());
            self.places.extend(first as u32..(first + count) as u32);
            first += part.rows;
        }
        let bins = &mut self.bins[..self.places.len()];
        (&self.pairs, Entries { bins, places: &mut self.places })
    }
}

/// Returns how many rows were drawn.
#[inline(always)]
fn fill<S: Simd>(
    simd: S,
    part: &Part,
    mut draw: Draw,
    loss: Loss,
    tree: usize,
    pairs: &mut [GradientPair],
    bins: &mut [Bins],
) -> usize {
    let (mut count, mut slots, first) = (0, [0; _], tree % loss.lanes);
    let mut columns = [Values::default(); LANES];
    let mut all_pairs = [GradientPair::default(); BLOCK_ROWS];
    for (block, importance) in part.importance.iter().enumerate() {
        part.prefetch_after(simd, block, &part.probabilities);
        let mut weights = [f32x16::splat(simd, 0.0); LINES];
        for (line, own) in part.weights[block].iter().enumerate() {
            weights[line] = own.get(simd) / draw.chances(importance[line].get(simd));
        }
        for (slot, lane) in (first..loss.lanes).chain(0..first).take(GRADIENTS).enumerate() {
            let probabilities = &part.probabilities[lane][block];
            let gradients = loss.gradients(simd, part, block, lane, probabilities);
            for (line, &weights) in weights.iter().enumerate() {
                let curvatures = loss.curvature(probabilities[line].get(simd));
                columns[slot][line].set(gradients[line] * weights);
                columns[GRADIENTS + slot][line].set(curvatures * weights);
            }
        }
        for (group, pairs) in all_pairs.as_chunks_mut::<LANES>().0.iter_mut().enumerate() {
            for (pair, values) in pairs.iter_mut().zip(&by_row(simd, &columns, group)) {
                *pair = values.store();
            }
        }
        let all_bins = bins_by_row(simd, &part.bins[block]);
        let drawn = draw.next(simd, importance, &mut slots);
        for ((pair, bins), &row) in pairs[count..].iter_mut().zip(&mut bins[count..]).zip(drawn) {
            let row = usize::from(row) % BLOCK_ROWS;
            (*pair, *bins) = (all_pairs[row], all_bins[row]);
        }
        count += drawn.len();
    }
    count
}

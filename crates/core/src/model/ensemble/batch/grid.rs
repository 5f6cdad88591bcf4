//! Deep oblivious trees on few inputs, with leaves in fixed point, as `boosted` trains them.
//!
//! Such a tree is a small grid, since of the splits on one input only the lowest few can go high
//! together. A row's cell is a sum of one step for each input, so the cells of many trees are
//! looked up at once. And no sum of the leaves is rounded, so adding integers gives the same bits.

use fearless_simd::prelude::*;
use fearless_simd::{i32x8, u8x32};

use super::BLOCK_ROWS;
use super::ranks::{Thresholds, Tile};
use crate::model::ensemble::{Ensemble, Precision, Shape, Tree};
use crate::simd::{LANES, Simd};

/// A byte numbers a tree's cells, and a vector holds a byte for each tree of a pack.
const CELLS: usize = 256;
const TREES: usize = 32;
/// Spare cells keep the same cell of each tree from falling into one set of the cache.
const ROOM: usize = CELLS + 10;

/// With more columns than this, comparing is faster than looking up.
const MAX_COLUMNS: usize = 8;
/// A tree with fewer values than this is far smaller than its grid would be.
const MIN_VALUES: usize = 512;

/// Each output, in units.
#[derive(Clone, Copy, Default)]
#[repr(align(32))]
struct Cell([i32; LANES]);

impl Cell {
    /// `None` unless each of `values` is a whole number of units.
    fn new(values: &[f64], unit: f64) -> Option<Self> {
        let mut cell = Self::default();
        cell.0.iter_mut().zip(values).for_each(|(units, value)| *units = (value / unit) as i32);
        let is_same = |(units, value): (f64, &f64)| units.to_bits() == value.to_bits();
        (values.len() <= LANES && cell.values(unit).zip(values).all(is_same)).then_some(cell)
    }

    fn values(self, unit: f64) -> impl Iterator<Item = f64> {
        self.0.into_iter().map(move |units| f64::from(units) * unit)
    }
}

#[derive(Clone, Copy, Default)]
#[repr(align(32))]
struct Steps([u8; TREES]);

/// Trees that follow each other. Those that are missing have only zeros.
struct Pack {
    /// By column and by rank, what each tree adds to the number of its cell.
    steps: Vec<Vec<Steps>>,
    cells: Vec<[Cell; ROOM]>,
}

/// The first trees of an ensemble.
pub(super) struct Grids {
    packs: Vec<Pack>,
    start: Cell,
    unit: f64,
    /// How many trees these are.
    pub trees: usize,
}

impl Grids {
    /// As many of the first trees as can be grids, if any can. A repair adds others after them.
    pub fn new(ensemble: &Ensemble, thresholds: &Thresholds) -> Option<Self> {
        let summation = ensemble.summation();
        if summation.precision != Precision::Double || thresholds.columns() > MAX_COLUMNS {
            return None;
        }
        let ranks = thresholds.counts().sum::<usize>();
        let may_suit = |tree: &&Tree| {
            matches!(tree.shape(), Shape::Oblivious(_))
                && tree.outputs() == (0..ensemble.outputs())
                && tree.values().len() >= MIN_VALUES.max(ranks / 4)
        };
        let trees = &ensemble.trees()[..ensemble.trees().iter().take_while(may_suit).count()];
        let (unit, mut packs, mut count) = (unit(&summation.start, trees), Vec::new(), 0);
        let start = Cell::new(&summation.start, unit)?;
        for trees in trees.chunks(TREES) {
            let steps = thresholds.counts().map(|last| vec![Steps::default(); last + 1]).collect();
            let mut pack = Pack { steps, cells: vec![[Cell::default(); ROOM]; TREES] };
            let put = |(number, tree)| pack.put(number, tree, thresholds, unit);
            let taken = trees.iter().enumerate().map_while(put).count();
            packs.extend((taken > 0).then_some(pack));
            count += taken;
            if taken < TREES {
                break;
            }
        }
        (count > 0).then_some(Self { packs, start, unit, trees: count })
    }

    /// The `sums` of each row of `tile`, from the start through these trees.
    #[inline(always)]
    pub fn add_up<S: Simd>(simd: S, grids: &Self, tile: &Tile, sums: &mut [f64]) {
        let mut units = vec![grids.start; tile.order.len()];
        for pack in &grids.packs {
            for (block, units) in units.chunks_mut(BLOCK_ROWS).enumerate() {
                pack.add(simd, tile, block, units);
            }
        }
        for (sums, units) in sums.chunks_exact_mut(sums.len() / units.len()).zip(&units) {
            sums.iter_mut().zip(units.values(grids.unit)).for_each(|(sum, value)| *sum = value);
        }
    }
}

impl Pack {
    /// Makes `tree` its tree of this `number`, or else changes nothing.
    fn put(&mut self, number: usize, tree: &Tree, all: &Thresholds, unit: f64) -> Option<()> {
        let mut levels = Vec::from_iter(tree.splits().map(|split| all.test(split)).zip(0..));
        levels.sort_unstable();
        let (mut leaves, mut strides) = (vec![0_usize], Vec::new());
        for own in levels.chunk_by(|a, b| a.0.column() == b.0.column()) {
            let stride = leaves.len();
            for (test, level) in own {
                leaves.extend_from_within(leaves.len() - stride..);
                leaves.iter_mut().rev().take(stride).for_each(|leaf| *leaf |= 1 << level);
                strides.push((test, stride as u8));
            }
        }
        let cells = leaves.into_iter().map(|leaf| Cell::new(tree.leaf(leaf), unit));
        let cells = cells.collect::<Option<Vec<_>>>()?;
        self.cells[number][..CELLS].get_mut(..cells.len())?.copy_from_slice(&cells);
        for (test, stride) in strides {
            let above = &mut self.steps[test.column()][test.rank() as usize + 1..];
            above.iter_mut().for_each(|steps| steps.0[number] += stride);
        }
        Some(())
    }

    /// Adds its trees to the `sums` of one block.
    #[inline(always)]
    fn add<S: Simd>(&self, simd: S, tile: &Tile, block: usize, sums: &mut [Cell]) {
        let mut places = [[0; TREES]; BLOCK_ROWS];
        for (group, places) in places.as_chunks_mut::<LANES>().0.iter_mut().enumerate() {
            let mut found = [u8x32::splat(simd, 0); LANES];
            for (steps, ranks) in self.steps.iter().map(Vec::as_slice).zip(tile.block(block)) {
                for (found, &rank) in found.iter_mut().zip(&ranks.0.as_chunks::<LANES>().0[group]) {
                    *found += u8x32::load_array_ref(simd, &steps[rank as usize].0);
                }
            }
            for (found, places) in found.iter().zip(places) {
                found.store_array(places);
            }
        }
        let trees = &self.cells[..TREES];
        for (stored, places) in sums.iter_mut().zip(&places) {
            let mut sum = i32x8::load_array_ref(simd, &stored.0);
            for (cells, &place) in trees.iter().zip(places) {
                sum += i32x8::load_array_ref(simd, &cells[usize::from(place)].0);
            }
            sum.store_array(&mut stored.0);
        }
    }
}

/// A power of two, of which no sum of `start` and the leaves of `trees` is 2³⁰ or more.
pub(in crate::model::ensemble) fn unit(start: &[f64], trees: &[Tree]) -> f64 {
    let start = start.iter().fold(f32::MIN_POSITIVE.into(), |most, value| value.abs().max(most));
    let largest = start + trees.iter().map(Tree::largest).sum::<f64>();
    let exponent_alone = largest.to_bits() & f64::INFINITY.to_bits();
    f64::from_bits(exponent_alone) / f64::from(1 << 29)
}

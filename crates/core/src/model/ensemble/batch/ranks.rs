//! Inputs as ranks among the thresholds, which take a quarter of the room and compare as integers.

use fearless_simd::prelude::*;
use fearless_simd::{i16x32, mask16x32};

use super::BLOCK_ROWS;
use crate::model::ensemble::Split;
use crate::simd::Simd;
use crate::space::z_order;

/// Sorted splits, in columns of one input each. An input with very many has several columns.
pub(super) struct Thresholds(Vec<Column>);

struct Column {
    input: usize,
    thresholds: Vec<f64>,
}

/// For each row of a block, how many of one column's thresholds it is above.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct Ranks([i16; BLOCK_ROWS]);

/// A row goes high if it is above more than `rank` of the column's thresholds.
#[derive(Clone, Copy)]
pub(super) struct Test {
    column: u32,
    rank: i16,
}

impl Test {
    /// Which rows of each half of a block go high.
    #[inline(always)]
    pub fn on<S: Simd>(self, simd: S, tile: &Tile, block: usize) -> [mask16x32<S>; 2] {
        let Ranks(ranks) = &tile.ranks[block * tile.columns + self.column as usize];
        let (first, second) = ranks.split_at(BLOCK_ROWS / 2);
        let (first, second) = (i16x32::from_slice(simd, first), i16x32::from_slice(simd, second));
        [first.simd_gt(self.rank), second.simd_gt(self.rank)]
    }
}

/// Some rows as ranks, in blocks.
pub(super) struct RankedRows {
    order: Vec<u32>,
    ranks: Vec<Ranks>,
    columns: usize,
}

/// As many of them as fit in the cache.
pub(super) struct Tile<'a> {
    /// The number that each row had.
    pub order: &'a [u32],
    /// By block, and by column.
    ranks: &'a [Ranks],
    columns: usize,
}

impl RankedRows {
    /// `rows` is a whole number of blocks.
    pub fn tiles(&self, rows: usize) -> impl Iterator<Item = Tile<'_>> {
        let Self { order, ranks, columns } = self;
        order.chunks(rows).enumerate().map(move |(number, order)| {
            let ranks = &ranks[number * rows / BLOCK_ROWS * columns..];
            Tile { order, ranks, columns: *columns }
        })
    }
}

impl Thresholds {
    pub fn new(splits: impl Iterator<Item = Split>) -> Self {
        let mut by_input: Vec<Vec<f64>> = Vec::new();
        splits.for_each(|Split { input, threshold }| {
            by_input.resize_with(by_input.len().max(input + 1), Vec::new);
            by_input[input].push(threshold);
        });
        let mut columns = Vec::new();
        for (input, mut all) in by_input.into_iter().enumerate() {
            all.sort_unstable_by(f64::total_cmp);
            all.dedup();
            let parts = all.chunks(i16::MAX as usize);
            columns.extend(parts.map(|part| Column { input, thresholds: part.into() }));
        }
        Self(columns)
    }

    pub fn columns(&self) -> usize {
        self.0.len()
    }

    pub fn test(&self, split: Split) -> Test {
        let place = (split.input, split.threshold);
        let column = self.0.partition_point(|own| (own.input, own.thresholds[0]) <= place) - 1;
        let rank = self.0[column].thresholds.partition_point(|&other| other < split.threshold);
        Test { column: column as u32, rank: rank as i16 }
    }

    /// If it is `sorted`, neighbours in space are side by side, so that a block meets few nodes.
    pub fn rank(&self, rows: &[f64], inputs: usize, sorted: bool) -> RankedRows {
        let (count, columns) = (rows.len() / inputs, self.columns());
        let ranks: Vec<_> = self.0.iter().map(|column| ranks_in(column, rows, inputs)).collect();
        let order = match sorted && count > BLOCK_ROWS {
            true => self.order(&ranks, count),
            false => (0..count as u32).collect(),
        };
        let mut blocks = vec![Ranks([0; BLOCK_ROWS]); count.div_ceil(BLOCK_ROWS) * columns];
        for (rows, block) in order.chunks(BLOCK_ROWS).zip(blocks.chunks_mut(columns.max(1))) {
            for (Ranks(block), ranks) in block.iter_mut().zip(&ranks) {
                block.iter_mut().zip(rows).for_each(|(rank, &row)| *rank = ranks[row as usize]);
            }
        }
        RankedRows { order, ranks: blocks, columns }
    }

    /// The rows along a curve through the first few columns.
    fn order(&self, ranks: &[Vec<i16>], count: usize) -> Vec<u32> {
        let (mut bins, inputs) = (vec![[0; 8]; count], ranks.len().min(8));
        for (input, (column, ranks)) in self.0.iter().zip(ranks).enumerate().take(inputs) {
            let scale = (256 << 16) / (column.thresholds.len() as i32 + 1);
            bins.iter_mut().zip(ranks).for_each(|(bins, &rank)| {
                bins[input] = ((i32::from(rank) * scale) >> 16) as u8;
            });
        }
        z_order(&bins, inputs)
    }
}

/// The rank of each row in one column.
fn ranks_in(Column { input, thresholds }: &Column, rows: &[f64], inputs: usize) -> Vec<i16> {
    /// Binary searches side by side, so that none waits for its own loads.
    const SEARCHES: usize = 8;
    let ranks = |rows: &[f64]| {
        let value = |row| *rows.get(row * inputs + input).unwrap_or(&0.0);
        let values: [f64; SEARCHES] = std::array::from_fn(value);
        let (mut ranks, mut open) = ([0; SEARCHES], thresholds.len() + 1);
        while open > 1 {
            let half = open / 2;
            for (rank, value) in ranks.iter_mut().zip(&values) {
                let low = *value <= thresholds[*rank + half - 1];
                *rank = std::hint::select_unpredictable(low, *rank, *rank + half);
            }
            open -= half;
        }
        ranks.map(|rank| rank as i16)
    };
    rows.chunks(SEARCHES * inputs).map(ranks).collect::<Vec<_>>().into_flattened()
}

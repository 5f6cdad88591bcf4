//! Inputs as ranks among the thresholds, which take a quarter of the room and compare as integers.

use fearless_simd::prelude::*;
use fearless_simd::{i16x32, mask16x32};

use super::BLOCK_ROWS;
use crate::model::ensemble::Split;
use crate::simd::Simd;
use crate::space::{Ladder, z_order};

/// Sorted splits, in columns of one input each. An input with very many has several columns.
pub(super) struct Thresholds(Vec<Column>);

struct Column {
    input: usize,
    ladder: Ladder,
}

/// For each row of a block, how many of one column's thresholds it is above.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub(super) struct Ranks(pub [i16; BLOCK_ROWS]);

/// A row goes high if it is above more than a rank of a column's thresholds. The rank is in the
/// low fifteen bits, which leaves room for more columns than the limits on a model allow.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Test(u32);

impl Test {
    #[inline(always)]
    pub fn column(self) -> usize {
        (self.0 >> 15) as usize
    }

    #[inline(always)]
    pub fn rank(self) -> i16 {
        self.0 as i16 & i16::MAX
    }

    /// Which rows of each half of a block go high.
    #[inline(always)]
    pub fn on<S: Simd>(self, simd: S, tile: &Tile, block: usize) -> [mask16x32<S>; 2] {
        let Ranks(ranks) = &tile.ranks[block * tile.columns + self.column()];
        let (first, second) = ranks.split_at(BLOCK_ROWS / 2);
        let (first, second) = (i16x32::from_slice(simd, first), i16x32::from_slice(simd, second));
        [first.simd_gt(self.rank()), second.simd_gt(self.rank())]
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

impl Tile<'_> {
    /// The ranks of one block, by column.
    #[inline(always)]
    pub fn block(&self, block: usize) -> &[Ranks] {
        &self.ranks[block * self.columns..][..self.columns]
    }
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
            columns.extend(parts.map(|part| Column { input, ladder: Ladder::new(part.into()) }));
        }
        Self(columns)
    }

    pub fn columns(&self) -> usize {
        self.0.len()
    }

    /// How many thresholds each column has.
    pub fn counts(&self) -> impl Iterator<Item = usize> {
        self.0.iter().map(|column| column.ladder.thresholds().len())
    }

    pub fn test(&self, split: Split) -> Test {
        let place = (split.input, split.threshold);
        let first = |own: &Column| (own.input, own.ladder.thresholds()[0]);
        let column = self.0.partition_point(|own| first(own) <= place) - 1;
        let rank = self.0[column].ladder.rank(split.threshold);
        Test(
            u32::try_from(column << 15 | rank)
                .expect("a model within the limits has fewer columns"),
        )
    }

    /// If it is `sorted`, neighbours in space are side by side, so that a block meets few nodes.
    pub fn rank(&self, rows: &[f64], inputs: usize, sorted: bool) -> RankedRows {
        let (count, columns) = (rows.len() / inputs, self.columns());
        let ranks_in = |Column { input, ladder }: &Column| {
            Vec::from_iter(rows.chunks_exact(inputs).map(|row| ladder.rank(row[*input]) as i16))
        };
        let ranks: Vec<_> = self.0.iter().map(ranks_in).collect();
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
            let scale = (256 << 16) / (column.ladder.thresholds().len() as i32 + 1);
            bins.iter_mut().zip(ranks).for_each(|(bins, &rank)| {
                bins[input] = ((i32::from(rank) * scale) >> 16) as u8;
            });
        }
        z_order(&bins, inputs)
    }
}

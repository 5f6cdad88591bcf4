//! Sixty-four training rows, stored by column.

use super::MOST_INPUTS;
use crate::simd::{LANES, Lanes, Simd};

/// A set of a block's rows is one word.
pub(super) const BLOCK_ROWS: usize = 64;
pub(super) const GROUPS: usize = BLOCK_ROWS / LANES;

/// One value for each row of a block, in groups of eight.
pub(super) type Column = [Lanes; GROUPS];

#[inline(always)]
pub(super) fn values(column: &Column) -> &[f32; BLOCK_ROWS] {
    bytemuck::cast_ref(column)
}

#[inline(always)]
pub(super) fn values_mut(column: &mut Column) -> &mut [f32; BLOCK_ROWS] {
    bytemuck::cast_mut(column)
}

#[repr(C, align(64))]
pub(super) struct Block {
    /// By lane, the scores that the rows should get. Empty unless costs are fitted.
    pub targets: Vec<Column>,
    /// How many rows of the dataset each row stands for. It is zero where there is no row.
    pub weights: Column,
    /// How much each row should count in a draw, as of the last tree that it has seen.
    pub importance: Column,
    /// The lane of each row's label.
    pub labels: Column,
    /// By input.
    pub bins: [[u8; BLOCK_ROWS]; MOST_INPUTS],
    /// By lane.
    pub scores: [Column; LANES],
}

impl Block {
    /// Fetches one group's share of the next block in memory, as far as it uses `lanes`. Blocks are
    /// read across their columns, which the processor's own prefetching does not foresee.
    #[inline(always)]
    pub fn prefetch_next(&self, simd: impl Simd, lanes: usize, group: usize) {
        const LINE: usize = 64;
        let used = std::mem::offset_of!(Self, scores) + lanes * size_of::<Column>();
        let lines = used.div_ceil(LINE * GROUPS);
        let next = std::ptr::from_ref(self).wrapping_add(1).cast::<u8>();
        for line in group * lines..(group + 1) * lines {
            simd.prefetch(next.wrapping_add(line * LINE));
        }
    }

    pub fn empty(target_lanes: usize) -> Self {
        let zeros = Column::default();
        Self {
            targets: vec![zeros; target_lanes],
            weights: zeros,
            importance: zeros,
            labels: zeros,
            bins: [[0; BLOCK_ROWS]; MOST_INPUTS],
            scores: [zeros; LANES],
        }
    }
}

//! Oblivious trees. Each level tests a whole block at once, and gives one bit of each row's leaf.

use fearless_simd::i16x32;
use fearless_simd::prelude::*;

use super::BLOCK_ROWS;
use super::ranks::{Test, Tile};
use crate::simd::Simd;

#[inline(always)]
pub(super) fn find_leaves<S: Simd>(
    simd: S,
    levels: &[Test],
    tile: &Tile,
    block: usize,
    leaves: &mut [u32; BLOCK_ROWS],
) {
    let mut halves = [i16x32::splat(simd, 0); 2];
    for test in levels.iter().rev() {
        for (bits, high) in halves.iter_mut().zip(&test.on(simd, tile, block)) {
            // A mask that is set is minus one.
            *bits = *bits + *bits - high.to_vector();
        }
    }
    for (bits, leaves) in halves.iter().zip(leaves.chunks_exact_mut(BLOCK_ROWS / 2)) {
        let (first, second) = bits.cast_unsigned().widen();
        first.store_slice(&mut leaves[..BLOCK_ROWS / 4]);
        second.store_slice(&mut leaves[BLOCK_ROWS / 4..]);
    }
}

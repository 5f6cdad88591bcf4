//! Neighbouring trees that add to a row's sums between one load and one store.

use std::ops::Range;

use super::free::{self, Branch, Descent};
use super::ranks::{Test, Thresholds, Tile};
use super::{BLOCK_ROWS, SPAN_BLOCKS, oblivious};
use crate::model::ensemble::{Shape, Tree};
use crate::simd::Simd;

/// The trees of a group, unless it has only one.
const FULL: usize = 4;

/// Trees with more leaves than this would push each other out of the cache.
const MAX_SHARED_LEAVES: usize = 1024;

/// For each tree of a group, the leaf of each row of each block of a span.
type Leaves = [[[u32; BLOCK_ROWS]; SPAN_BLOCKS]; FULL];

pub(super) struct Group {
    trees: Range<usize>,
    splits: Vec<Splits>,
    /// How many leaves its trees have in all.
    pub leaves: usize,
}

enum Splits {
    Oblivious(Vec<Test>),
    Free(Vec<Branch>),
}

impl Group {
    /// All of `trees` from the `first` on, in order.
    pub fn all(trees: &[Tree], mut first: usize, thresholds: &Thresholds) -> Vec<Self> {
        let splits = |tree: &Tree| match tree.shape() {
            Shape::Nodes(nodes) if tree.leaf_count() > 1 => {
                Splits::Free(free::branches(nodes, thresholds))
            }
            _ => Splits::Oblivious(tree.splits().map(|split| thresholds.test(split)).collect()),
        };
        let mut groups = Vec::new();
        while let Some(tree) = trees.get(first) {
            let fits = |other: &Tree| {
                other.outputs() == tree.outputs() && other.leaf_count() <= MAX_SHARED_LEAVES
            };
            let full = trees.get(first..first + FULL).filter(|trees| trees.iter().all(fits));
            let own = full.unwrap_or(std::slice::from_ref(tree));
            groups.push(Self {
                trees: first..first + own.len(),
                splits: own.iter().map(splits).collect(),
                leaves: own.iter().map(Tree::leaf_count).sum(),
            });
            first += own.len();
        }
        groups
    }

    /// Fetches one of so many `shares` of its nodes and leaves. Reading them in order is much
    /// faster than waiting for each when a row needs it.
    #[inline(always)]
    pub fn prefetch(&self, simd: impl Simd, trees: &[Tree], share: usize, shares: usize) {
        fn fetch<T>(simd: impl Simd, all: &[T], share: usize, shares: usize) {
            let size = all.len().div_ceil(shares);
            let items = all.chunks(size).nth(share).unwrap_or_default();
            items.iter().step_by(64 / size_of::<T>()).for_each(|item| simd.prefetch(item));
        }
        for (tree, splits) in trees[self.trees.clone()].iter().zip(&self.splits) {
            fetch(simd, tree.values(), share, shares);
            if let Splits::Free(branches) = splits {
                fetch(simd, branches, share, shares);
            }
        }
    }

    /// Finds the leaves of a span of `blocks`.
    #[inline(always)]
    pub fn find_leaves<S: Simd>(
        &self,
        simd: S,
        tile: &Tile,
        blocks: Range<usize>,
        descent: &mut Descent,
        leaves: &mut Leaves,
    ) {
        for (splits, leaves) in self.splits.iter().zip(leaves) {
            match splits {
                Splits::Oblivious(levels) => {
                    for (block, leaves) in blocks.clone().zip(leaves) {
                        oblivious::find_leaves(simd, levels, tile, block, leaves);
                    }
                }
                Splits::Free(branches) => {
                    descent.find_leaves(simd, branches, tile, blocks.clone(), leaves);
                }
            }
        }
    }

    /// Adds the `leaves` to a span's `sums`, which has `outputs` for each row.
    #[inline(always)]
    pub fn add<const SINGLE: bool>(
        &self,
        trees: &[Tree],
        leaves: &Leaves,
        sums: &mut [f64],
        outputs: usize,
    ) {
        let trees = &trees[self.trees.clone()];
        let own = trees[0].outputs();
        let rows = sums.chunks_exact_mut(outputs).map(|sums| &mut sums[own.clone()]);
        // The commonest shapes are worth unrolling.
        match (trees.len(), own.len()) {
            (1, 1) => add_unrolled::<SINGLE, 1, 1>(rows, trees, leaves),
            (1, 5) => add_unrolled::<SINGLE, 1, 5>(rows, trees, leaves),
            (FULL, 1) => add_unrolled::<SINGLE, FULL, 1>(rows, trees, leaves),
            (FULL, 2) => add_unrolled::<SINGLE, FULL, 2>(rows, trees, leaves),
            (FULL, 3) => add_unrolled::<SINGLE, FULL, 3>(rows, trees, leaves),
            (FULL, 4) => add_unrolled::<SINGLE, FULL, 4>(rows, trees, leaves),
            (FULL, 5) => add_unrolled::<SINGLE, FULL, 5>(rows, trees, leaves),
            _ => {
                for (row, sums) in rows.enumerate() {
                    for (tree, leaves) in trees.iter().zip(leaves) {
                        add_leaf::<SINGLE>(sums, tree.leaf(leaves.as_flattened()[row] as usize));
                    }
                }
            }
        }
    }
}

#[inline(always)]
fn add_unrolled<'a, const SINGLE: bool, const TREES: usize, const WIDTH: usize>(
    rows: impl Iterator<Item = &'a mut [f64]>,
    trees: &[Tree],
    leaves: &Leaves,
) {
    let values: [_; TREES] =
        std::array::from_fn(|tree| trees[tree].values().as_chunks::<WIDTH>().0);
    for (row, stored) in (0..SPAN_BLOCKS * BLOCK_ROWS).zip(rows) {
        let mut sums = [0.0; WIDTH];
        sums.copy_from_slice(stored);
        for (values, leaves) in values.iter().zip(leaves) {
            add_leaf::<SINGLE>(&mut sums, &values[leaves.as_flattened()[row] as usize]);
        }
        stored.copy_from_slice(&sums);
    }
}

/// As [`Summation::add`](crate::model::ensemble::Summation::add), for every value of a leaf.
#[inline(always)]
fn add_leaf<const SINGLE: bool>(sums: &mut [f64], leaf: &[f64]) {
    for (sum, value) in sums.iter_mut().zip(leaf) {
        *sum = if SINGLE { f64::from((*sum + value) as f32) } else { *sum + value };
    }
}

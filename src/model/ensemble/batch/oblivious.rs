//! Oblivious trees on a tile. Inputs become ranks among the thresholds, so that one instruction
//! tests sixteen rows.

use std::cmp::Ordering;

use super::{Tile, add_leaf};
use crate::model::ensemble::{Shape, Split, Tree};

/// The leaves of this many rows are found in registers.
const BLOCK_ROWS: usize = 64;

/// This many neighbouring trees add to a row's sums between a load and a store.
const GROUP: usize = 4;

/// Sorted splits, in columns of one input each. An input with very many has several columns.
pub(super) struct Thresholds(Vec<Vec<Split>>);

/// For each block of rows and each column, how many of its thresholds each row is above.
pub(super) struct Ranks {
    blocks: Vec<[i16; BLOCK_ROWS]>,
    columns: usize,
}

/// A row goes high if it is above more than `rank` of the column's thresholds.
struct Level {
    column: usize,
    rank: i16,
}

fn order(a: &Split, b: &Split) -> Ordering {
    // Adding zero makes the two zeros one threshold.
    a.input.cmp(&b.input).then((a.threshold + 0.0).total_cmp(&(b.threshold + 0.0)))
}

impl Thresholds {
    /// Those of the oblivious ones among `trees`.
    pub fn of(trees: &[Tree]) -> Self {
        let oblivious = trees.iter().filter(|tree| matches!(tree.shape(), Shape::Oblivious(_)));
        let mut splits: Vec<Split> = oblivious.flat_map(Tree::splits).collect();
        splits.sort_unstable_by(order);
        splits.dedup();
        let by_input = splits.chunk_by(|a, b| a.input == b.input);
        Self(by_input.flat_map(|all| all.chunks(i16::MAX as usize)).map(Vec::from).collect())
    }

    fn level(&self, split: Split) -> Level {
        let column = self.0.partition_point(|column| order(&column[0], &split).is_le()) - 1;
        let rank = self.0[column].partition_point(|other| order(other, &split).is_lt());
        Level { column, rank: rank as i16 }
    }

    #[inline(always)]
    pub fn ranks(&self, tile: &Tile<'_>) -> Ranks {
        let mut blocks = Vec::new();
        for block in tile.rows.chunks(BLOCK_ROWS * tile.inputs) {
            for column in &self.0 {
                let mut values = [0.0; BLOCK_ROWS];
                for (value, row) in values.iter_mut().zip(block.chunks_exact(tile.inputs)) {
                    *value = row[column[0].input];
                }
                // Binary searches side by side, so that none waits for its own loads.
                let (mut ranks, mut open) = ([0_usize; BLOCK_ROWS], column.len() + 1);
                while open > 1 {
                    let half = open / 2;
                    for (rank, value) in ranks.iter_mut().zip(&values) {
                        let low = *value <= column[*rank + half - 1].threshold;
                        *rank = std::hint::select_unpredictable(low, *rank, *rank + half);
                    }
                    open -= half;
                }
                blocks.push(ranks.map(|rank| rank as i16));
            }
        }
        Ranks { blocks, columns: self.0.len() }
    }
}

/// Neighbouring trees that add to the same outputs.
pub(super) struct Group<'a> {
    trees: Vec<&'a Tree>,
    levels: Vec<Vec<Level>>,
}

impl<'a> Group<'a> {
    pub fn starting_with(tree: &'a Tree, thresholds: &Thresholds) -> Self {
        let mut group = Self { trees: Vec::new(), levels: Vec::new() };
        group.push(tree, thresholds);
        group
    }

    pub fn has_room_for(&self, tree: &Tree) -> bool {
        self.trees.len() < GROUP && self.trees[0].outputs() == tree.outputs()
    }

    pub fn push(&mut self, tree: &'a Tree, thresholds: &Thresholds) {
        self.trees.push(tree);
        self.levels.push(tree.splits().map(|split| thresholds.level(split)).collect());
    }

    #[inline(always)]
    pub fn add<const SINGLE: bool>(&self, ranks: &Ranks, tile: &mut Tile<'_>) {
        let outputs = self.trees[0].outputs();
        let full = <[&Tree; GROUP]>::try_from(&self.trees[..]).ok();
        let mut leaves = [[0; BLOCK_ROWS]; GROUP];
        for (block, sums) in tile.sums.chunks_mut(BLOCK_ROWS * tile.outputs).enumerate() {
            for (leaves, levels) in leaves.iter_mut().zip(&self.levels) {
                *leaves = leaves_of(levels, &ranks.blocks[block * ranks.columns..]);
            }
            let rows = sums.chunks_exact_mut(tile.outputs).map(|sums| &mut sums[outputs.clone()]);
            match (full, outputs.len()) {
                (Some(trees), 1) => add_full::<SINGLE, 1>(rows, trees, &leaves),
                (Some(trees), 2) => add_full::<SINGLE, 2>(rows, trees, &leaves),
                (Some(trees), 3) => add_full::<SINGLE, 3>(rows, trees, &leaves),
                (Some(trees), 4) => add_full::<SINGLE, 4>(rows, trees, &leaves),
                (Some(trees), 5) => add_full::<SINGLE, 5>(rows, trees, &leaves),
                _ => {
                    for (row, sums) in rows.enumerate() {
                        for (tree, leaves) in self.trees.iter().zip(&leaves) {
                            add_leaf::<SINGLE>(sums, tree.leaf(leaves[row].into()));
                        }
                    }
                }
            }
        }
    }
}

#[inline(always)]
fn leaves_of(levels: &[Level], ranks: &[[i16; BLOCK_ROWS]]) -> [u16; BLOCK_ROWS] {
    let mut leaves = [0; BLOCK_ROWS];
    for level in levels.iter().rev() {
        for (leaf, &rank) in leaves.iter_mut().zip(&ranks[level.column]) {
            *leaf = *leaf << 1 | u16::from(rank > level.rank);
        }
    }
    leaves
}

/// Adds a full group of trees that have `WIDTH` values in each leaf.
#[inline(always)]
fn add_full<'a, const SINGLE: bool, const WIDTH: usize>(
    rows: impl Iterator<Item = &'a mut [f64]>,
    trees: [&Tree; GROUP],
    leaves: &[[u16; BLOCK_ROWS]; GROUP],
) {
    let values = trees.map(|tree| tree.values().as_chunks::<WIDTH>().0);
    for (row, stored) in (0..BLOCK_ROWS).zip(rows) {
        let mut sums = [0.0; WIDTH];
        sums.copy_from_slice(stored);
        for (values, leaves) in values.iter().zip(leaves) {
            add_leaf::<SINGLE>(&mut sums, &values[usize::from(leaves[row])]);
        }
        stored.copy_from_slice(&sums);
    }
}

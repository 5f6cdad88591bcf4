//! Prediction for many rows at once. It gives the same bits as [`Ensemble::predict`].
//!
//! Each output gains its leaves in the trees' order, as there. What differs is how leaves are found:
//! for a tile of rows at a time, one tree after another, with no branch that depends on one row.

use super::{Ensemble, Node, Precision, Shape, Split, Tree};
use crate::simd::{Simd, dispatch};

/// Fewer rows than this do not repay the setting up.
const FEWEST_ROWS: usize = 16;

/// A tile's inputs and sums should stay in the L2 cache.
const TILE_BYTES: usize = 320 << 10;

/// Oblivious trees find the leaves of this many rows in registers.
const BLOCK_ROWS: usize = 64;

/// This many neighbouring oblivious trees add to a row's sums between a load and a store.
const GROUP: usize = 4;

pub(super) fn predict(ensemble: &Ensemble, rows: &[f64]) -> Vec<f64> {
    let (inputs, outputs) = (ensemble.inputs(), ensemble.outputs());
    let count = rows.len() / inputs;
    if count < FEWEST_ROWS {
        return rows.chunks_exact(inputs).flat_map(|row| ensemble.predict(row)).collect();
    }
    let plan = Plan::new(ensemble.trees());
    let tile_rows = (TILE_BYTES / size_of::<f64>() / (inputs + outputs)).clamp(256, 4096);
    let mut sums = ensemble.summation().start.repeat(count);
    let tiles = rows[..count * inputs].chunks(tile_rows * inputs);
    for (rows, sums) in tiles.zip(sums.chunks_mut(tile_rows * outputs)) {
        let mut tile = Tile { rows, inputs, sums, outputs };
        match ensemble.summation().precision {
            Precision::Single => dispatch!(add_in_single(&plan, &mut tile)),
            Precision::Double => dispatch!(add_in_double(&plan, &mut tile)),
        }
        sums.chunks_exact_mut(outputs).for_each(|sums| ensemble.finish(sums));
    }
    sums
}

/// The trees, with the thresholds of the oblivious ones replaced by their ranks.
struct Plan<'a> {
    columns: Vec<Column>,
    stages: Vec<Stage<'a>>,
}

/// Sorted thresholds on one input. An input with very many has several columns.
struct Column {
    input: usize,
    thresholds: Vec<f64>,
}

/// A row goes high if it is above more than `rank` of the column's thresholds.
struct Level {
    column: usize,
    rank: i16,
}

enum Stage<'a> {
    /// Trees that add to the same outputs.
    Oblivious(Vec<(&'a Tree, Vec<Level>)>),
    Free(&'a Tree),
}

impl<'a> Plan<'a> {
    fn new(trees: &'a [Tree]) -> Self {
        // Adding zero makes the two zeros one threshold.
        let order = |a: &Split, b: &Split| {
            a.input.cmp(&b.input).then((a.threshold + 0.0).total_cmp(&(b.threshold + 0.0)))
        };
        let oblivious = trees.iter().filter(|tree| matches!(tree.shape(), Shape::Oblivious(_)));
        let mut splits: Vec<Split> = oblivious.flat_map(Tree::splits).collect();
        splits.sort_unstable_by(order);
        splits.dedup();
        let by_input = splits.chunk_by(|a, b| a.input == b.input);
        let runs: Vec<&[Split]> = by_input.flat_map(|run| run.chunks(i16::MAX as usize)).collect();
        let level = |split: &Split| {
            let column = runs.partition_point(|run| order(&run[0], split).is_le()) - 1;
            Level { column, rank: runs[column].partition_point(|s| order(s, split).is_lt()) as i16 }
        };
        let mut stages = Vec::new();
        for tree in trees {
            let Shape::Oblivious(splits) = tree.shape() else {
                stages.push(Stage::Free(tree));
                continue;
            };
            let ranked = (tree, splits.iter().map(level).collect());
            match stages.last_mut() {
                Some(Stage::Oblivious(group))
                    if group.len() < GROUP && group[0].0.outputs() == tree.outputs() =>
                {
                    group.push(ranked);
                }
                _ => stages.push(Stage::Oblivious(vec![ranked])),
            }
        }
        let column = |run: &&[Split]| Column {
            input: run[0].input,
            thresholds: run.iter().map(|split| split.threshold).collect(),
        };
        Self { columns: runs.iter().map(column).collect(), stages }
    }
}

struct Tile<'a> {
    rows: &'a [f64],
    inputs: usize,
    sums: &'a mut [f64],
    outputs: usize,
}

type Ranks = [i16; BLOCK_ROWS];

#[inline(always)]
fn add_in_single<S: Simd>(_: S, plan: &Plan<'_>, tile: &mut Tile<'_>) {
    tile.add_trees::<true>(plan);
}

#[inline(always)]
fn add_in_double<S: Simd>(_: S, plan: &Plan<'_>, tile: &mut Tile<'_>) {
    tile.add_trees::<false>(plan);
}

#[inline(always)]
fn add_leaf<const SINGLE: bool>(sums: &mut [f64], leaf: &[f64]) {
    for (sum, value) in sums.iter_mut().zip(leaf) {
        *sum = if SINGLE { f64::from((*sum + value) as f32) } else { *sum + value };
    }
}

impl Tile<'_> {
    #[inline(always)]
    fn add_trees<const SINGLE: bool>(&mut self, plan: &Plan<'_>) {
        let ranks = self.ranks(&plan.columns);
        let width = plan.columns.len();
        let mut walk = Walk::default();
        for stage in &plan.stages {
            match stage {
                Stage::Oblivious(group) => self.add_group::<SINGLE>(group, &ranks, width),
                Stage::Free(tree) => self.add_free::<SINGLE>(tree, &mut walk),
            }
        }
    }

    /// For each block of rows and each column, how many thresholds each row is above.
    #[inline(always)]
    fn ranks(&self, columns: &[Column]) -> Vec<Ranks> {
        let mut ranks = Vec::new();
        for block in self.rows.chunks(BLOCK_ROWS * self.inputs) {
            for Column { input, thresholds } in columns {
                let mut values = [0.0; BLOCK_ROWS];
                for (value, row) in values.iter_mut().zip(block.chunks_exact(self.inputs)) {
                    *value = row[*input];
                }
                // Binary searches side by side, so that none waits for its own loads.
                let (mut found, mut open) = ([0_usize; BLOCK_ROWS], thresholds.len() + 1);
                while open > 1 {
                    let half = open / 2;
                    for (rank, value) in found.iter_mut().zip(values) {
                        let low = value <= thresholds[*rank + half - 1];
                        *rank = std::hint::select_unpredictable(low, *rank, *rank + half);
                    }
                    open -= half;
                }
                ranks.push(found.map(|rank| rank as i16));
            }
        }
        ranks
    }

    #[inline(always)]
    fn add_group<const SINGLE: bool>(
        &mut self,
        group: &[(&Tree, Vec<Level>)],
        ranks: &[Ranks],
        columns: usize,
    ) {
        let outputs = group[0].0.outputs();
        let full: Option<[&Tree; GROUP]> =
            <&[_; GROUP]>::try_from(group).ok().map(|group| group.each_ref().map(|tree| tree.0));
        let mut leaves = [[0; BLOCK_ROWS]; GROUP];
        for (block, sums) in self.sums.chunks_mut(BLOCK_ROWS * self.outputs).enumerate() {
            for (leaves, (_, levels)) in leaves.iter_mut().zip(group) {
                *leaves = leaves_of(levels, &ranks[block * columns..]);
            }
            let rows = sums.chunks_exact_mut(self.outputs).map(|sums| &mut sums[outputs.clone()]);
            match (full, outputs.len()) {
                (Some(trees), 1) => add_four::<SINGLE, 1>(rows, trees, &leaves),
                (Some(trees), 2) => add_four::<SINGLE, 2>(rows, trees, &leaves),
                (Some(trees), 3) => add_four::<SINGLE, 3>(rows, trees, &leaves),
                (Some(trees), 4) => add_four::<SINGLE, 4>(rows, trees, &leaves),
                (Some(trees), 5) => add_four::<SINGLE, 5>(rows, trees, &leaves),
                _ => {
                    for (row, sums) in rows.enumerate() {
                        for ((tree, _), leaves) in group.iter().zip(&leaves) {
                            add_leaf::<SINGLE>(sums, tree.leaf(leaves[row].into()));
                        }
                    }
                }
            }
        }
    }

    /// Sorts the rows down the tree, each node parting the list that it is handed.
    #[inline(always)]
    fn add_free<const SINGLE: bool>(&mut self, tree: &Tree, walk: &mut Walk) {
        let Walk { order, high_rows, pending } = walk;
        let count = self.rows.len() / self.inputs;
        order.clear();
        order.extend(0..count as u32);
        high_rows.resize(count, 0);
        pending.push((Tree::ROOT, 0..count));
        while let Some((node, span)) = pending.pop() {
            let rows = &mut order[span.clone()];
            match tree.node(node) {
                Node::Leaf(leaf) => {
                    let (values, first) = (tree.leaf(leaf), tree.outputs().start);
                    for &row in &*rows {
                        let sums = &mut self.sums[row as usize * self.outputs + first..];
                        match values {
                            [_] => add_leaf::<SINGLE>(&mut sums[..1], &values[..1]),
                            [_, _, _, _, _] => add_leaf::<SINGLE>(&mut sums[..5], &values[..5]),
                            _ => add_leaf::<SINGLE>(sums, values),
                        }
                    }
                }
                Node::Branch { split, low, high } => {
                    let column = &self.rows[split.input..];
                    let mut lows = 0;
                    for first in (0..rows.len()).step_by(64) {
                        // The tests come first, so that no load waits to learn where a store goes.
                        let span = first..rows.len().min(first + 64);
                        let mut sides = 0_u64;
                        for &row in rows[span.clone()].iter().rev() {
                            let low = column[row as usize * self.inputs] <= split.threshold;
                            sides = sides << 1 | u64::from(low);
                        }
                        for at in span {
                            let row = rows[at];
                            (rows[lows], high_rows[at - lows]) = (row, row);
                            lows += (sides & 1) as usize;
                            sides >>= 1;
                        }
                    }
                    let highs = rows.len() - lows;
                    rows[lows..].copy_from_slice(&high_rows[..highs]);
                    let middle = span.start + lows;
                    if highs > 0 {
                        pending.push((high, middle..span.end));
                    }
                    if lows > 0 {
                        pending.push((low, span.start..middle));
                    }
                }
            }
        }
    }
}

/// Room for [`Tile::add_free`], kept from tree to tree.
#[derive(Default)]
struct Walk {
    order: Vec<u32>,
    high_rows: Vec<u32>,
    pending: Vec<(usize, std::ops::Range<usize>)>,
}

#[inline(always)]
fn leaves_of(levels: &[Level], ranks: &[Ranks]) -> [u16; BLOCK_ROWS] {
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
fn add_four<'a, const SINGLE: bool, const WIDTH: usize>(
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

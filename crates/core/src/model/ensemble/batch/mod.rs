//! Prediction for many rows at once. It gives the same bits as [`Ensemble::predict`].
//!
//! Each output gains its leaves in the trees' order, as there. What differs is how leaves are found:
//! for a tile of rows at a time, a few trees after another, with no branch that depends on one row.

mod free;
mod grid;
mod group;
mod oblivious;
mod plan;
mod ranks;

use self::free::Descent;
use self::grid::Grids;
pub(super) use self::grid::unit;
use self::group::Group;
pub(super) use self::plan::Trees;
use self::ranks::Tile;
use super::{Ensemble, Precision};
use crate::simd::{Simd, dispatch, dispatch_wide};

/// Fewer rows than this do not repay making a plan.
const MIN_ROWS: usize = 16;

/// This many rows are tested at once.
const BLOCK_ROWS: usize = 64;

/// The leaves of this many blocks are found before any is added.
const SPAN_BLOCKS: usize = 4;

/// A tile's ranks and sums should stay in the L2 cache.
const TILE_BYTES: usize = 800 << 10;

/// The rows of this many tiles are sorted together. The closer a block's rows, the later they part.
const SORTED_TILES: usize = 64;

pub(super) fn predict(ensemble: &Ensemble, rows: &[f64]) -> Vec<f64> {
    let (inputs, outputs) = (ensemble.inputs(), ensemble.outputs());
    let count = rows.len() / inputs;
    if count <= 1 || count < MIN_ROWS && !ensemble.trees.has_plan() {
        return rows.chunks_exact(inputs).flat_map(|row| ensemble.predict(row)).collect();
    }
    let plan = ensemble.trees.plan();
    let (grids, groups) = plan.parts(ensemble, count);
    // Neighbours meet the same nodes, and the same cells.
    let sorts_rows = plan.has_free_trees || grids.is_some();
    let row_bytes = plan.thresholds.columns() * size_of::<i16>() + outputs * size_of::<f64>();
    let tile_rows = (TILE_BYTES / row_bytes + 1).next_multiple_of(BLOCK_ROWS);
    let mut found = vec![0.0; count * outputs];
    let ranked_rows = tile_rows * if sorts_rows { SORTED_TILES } else { 1 };
    let parts = rows[..count * inputs].chunks(ranked_rows * inputs);
    for (rows, found) in parts.zip(found.chunks_mut(ranked_rows * outputs)) {
        for tile in plan.thresholds.rank(rows, inputs, sorts_rows).tiles(tile_rows) {
            let mut sums = ensemble.summation().start.repeat(tile.order.len());
            if let Some(grids) = grids {
                dispatch!(Grids::add_up(grids, &tile, &mut sums));
            }
            dispatch_wide!(add_trees(ensemble, groups, &tile, &mut sums));
            ensemble.finish(&mut sums);
            if !sorts_rows {
                // Rows in their own order come a tile at a time.
                found.copy_from_slice(&sums);
                continue;
            }
            for (sums, &row) in sums.chunks_exact(outputs).zip(tile.order) {
                found[row as usize * outputs..][..outputs].copy_from_slice(sums);
            }
        }
    }
    found
}

/// Adds the trees of `groups` to the `sums` of each row of `tile`.
#[inline(always)]
fn add_trees<S: Simd>(
    simd: S,
    ensemble: &Ensemble,
    groups: &[Group],
    tile: &Tile,
    sums: &mut [f64],
) {
    let (trees, outputs) = (ensemble.trees(), ensemble.outputs());
    let single = ensemble.summation().precision == Precision::Single;
    let blocks = tile.order.len().div_ceil(BLOCK_ROWS);
    let (mut descent, mut leaves) = (Descent::new(), [[[0; BLOCK_ROWS]; _]; _]);
    for (number, group) in groups.iter().enumerate() {
        // Few rows reach too few of the leaves to repay fetching them all.
        let next = groups.get(number + 1).filter(|next| next.leaves <= 3 * tile.order.len());
        for (span, sums) in sums.chunks_mut(SPAN_BLOCKS * BLOCK_ROWS * outputs).enumerate() {
            if let Some(next) = next {
                next.prefetch(simd, trees, span, blocks.div_ceil(SPAN_BLOCKS));
            }
            let own = span * SPAN_BLOCKS..blocks.min((span + 1) * SPAN_BLOCKS);
            group.find_leaves(simd, tile, own, &mut descent, &mut leaves);
            match single {
                true => group.add::<true>(trees, &leaves, sums, outputs),
                false => group.add::<false>(trees, &leaves, sums, outputs),
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use rand::Rng;
    use rand::seq::SliceRandom;

    use super::super::{Node, Split, Step, Summation, Tree};
    use super::*;
    use crate::model::predictor::OutputKind;
    use crate::random::{self, Random};
    use crate::simd;

    const INPUTS: usize = 3;

    /// Thresholds and inputs come from the same few values, so that they often meet.
    fn value(random: &mut Random) -> f64 {
        let edges = [0.0, -0.0, f64::INFINITY, f64::NEG_INFINITY, 1f64.next_up(), 1.0];
        let edge = *edges.choose(random).unwrap();
        if random.gen_bool(0.2) { edge } else { f64::from(random.gen_range(-20..20)) / 10.0 }
    }

    fn tree(random: &mut Random, width: usize, oblivious: bool) -> Tree {
        let splits = (0..random.gen_range(0..if oblivious { 11 } else { 700 }))
            .map(|_| Split { input: random.gen_range(0..INPUTS), threshold: value(random) });
        let splits: Vec<Split> = splits.collect();
        let leaves = if oblivious { 1 << splits.len() } else { 2 * splits.len() + 1 };
        let values: Vec<f64> = (0..leaves * width).map(|_| random.gen_range(-1.0..1.0)).collect();
        if oblivious {
            return Tree::oblivious(splits, values, width).unwrap();
        }
        let (mut nodes, mut open) = (Vec::from_iter((0..leaves).map(Node::Leaf)), vec![0]);
        for (split, low) in splits.into_iter().zip((1..).step_by(2)) {
            let node = open.swap_remove(random.gen_range(0..open.len()));
            nodes[node] = Node::Branch { split, low, high: low + 1 };
            open.extend([low, low + 1]);
        }
        Tree::new(&nodes, &values, width).unwrap()
    }

    fn assert_same_bits(model: &Ensemble, rows: &[f64]) {
        let bits = |values: Vec<f64>| values.into_iter().map(f64::to_bits).collect::<Vec<_>>();
        let expected = bits(rows.chunks(INPUTS).flat_map(|row| model.predict(row)).collect());
        for found in simd::on_every_path(|| predict(model, rows)) {
            assert!(bits(found) == expected);
        }
    }

    #[test]
    fn batches_give_the_bits_of_plain_prediction() {
        for seed in 0..56 {
            let random = &mut random::stream(seed, &[]);
            let (width, outputs) = (1 + seed as usize % 7, 8);
            let trees = (0..random.gen_range(0..24)).map(|_| {
                let oblivious = random.gen_bool(0.8);
                tree(random, width, oblivious).for_output(usize::from(random.gen_bool(0.1)))
            });
            let summation = Summation {
                precision: [Precision::Single, Precision::Double][seed as usize % 2],
                start: vec![0.1_f32.into(); outputs],
                steps: vec![Step::Divide(3.0)],
            };
            let model =
                Ensemble::with_summation(INPUTS, trees.collect(), summation, OutputKind::Scores);
            let model = model.unwrap().with_absent((0..outputs).map(|o| o == 2).collect()).unwrap();
            let count = [17, 64, 333, 4200][seed as usize / 14];
            let rows =
                (0..count * INPUTS).map(|i| if i % 31 == 0 { f64::NAN } else { value(random) });
            assert_same_bits(&model, &rows.collect::<Vec<_>>());
        }
    }

    #[test]
    fn grids_give_the_bits_of_plain_prediction_whatever_follows_them() {
        for (outputs, count, others) in [(3, 1, 0), (5, 32, 1), (5, 21, 2), (8, 35, 3)] {
            let random = &mut random::stream(count as u64, &[]);
            let trees = std::iter::repeat_with(|| tree(random, outputs, true));
            let trees = trees.filter(|tree| tree.depth() > 7).take(count).collect();
            let summation = Summation { start: vec![-0.1; outputs], ..Summation::plain(0) };
            let model = Ensemble::with_summation(INPUTS, trees, summation, OutputKind::Costs);
            let others = (0..others).map(|later| tree(random, outputs, later != 1));
            let model = model
                .unwrap()
                .in_fixed_point(f64::INFINITY)
                .unwrap()
                .with_more_trees(others)
                .unwrap();
            let rows =
                (0..4099 * INPUTS).map(|i| if i % 31 == 0 { f64::NAN } else { value(random) });
            assert_same_bits(&model, &Vec::from_iter(rows));
            assert_eq!(model.trees.plan().parts(&model, 0).0.unwrap().trees, count);
        }
    }

    #[test]
    fn rows_that_are_sorted_across_tiles_return_to_their_places() {
        // So many outputs leave room for only two blocks in a tile.
        let (random, outputs) = (&mut random::stream(2, &[]), 1000);
        let trees = (0..3).map(|output| tree(random, 1, false).for_output(output)).collect();
        let model = Ensemble::new(INPUTS, outputs, trees, OutputKind::Costs).unwrap();
        let count = (SORTED_TILES + 1) * 2 * BLOCK_ROWS + 7;
        assert_same_bits(&model, &Vec::from_iter((0..count * INPUTS).map(|_| value(random))));
    }

    #[test]
    fn a_change_to_the_trees_takes_effect_after_a_batch() {
        let random = &mut random::stream(1, &[]);
        let trees = (0..6).map(|number| tree(random, 1, number < 4)).collect();
        let model = Ensemble::new(INPUTS, 1, trees, OutputKind::Costs).unwrap();
        let rows: Vec<f64> = (0..100 * INPUTS).map(|_| value(random)).collect();
        assert_same_bits(&model, &rows);
        let moved = model.map_splits(|split| Split { threshold: split.threshold + 0.5, ..split });
        assert_same_bits(&moved.unwrap(), &rows);
    }

    #[test]
    fn an_input_may_have_more_thresholds_than_a_rank_can_count() {
        let stump = |number: u32| {
            let split = Split { input: 1, threshold: f64::from(number) };
            Tree::oblivious(vec![split], vec![0.0, 1.0], 1).unwrap()
        };
        let model = Ensemble::new(INPUTS, 1, (0..70_000).map(stump).collect(), OutputKind::Costs);
        let rows = (32_758..32_776).chain([0, 65_534, 80_000]).flat_map(|x| [f64::from(x); INPUTS]);
        assert_same_bits(&model.unwrap(), &rows.collect::<Vec<_>>());
    }
}

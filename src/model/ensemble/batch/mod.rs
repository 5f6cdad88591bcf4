//! Prediction for many rows at once. It gives the same bits as [`Ensemble::predict`].
//!
//! Each output gains its leaves in the trees' order, as there. What differs is how leaves are found:
//! for a tile of rows at a time, one tree after another, with no branch that depends on one row.

mod free;
mod oblivious;

use self::oblivious::{Group, Thresholds};
use super::{Ensemble, Precision, Shape, Tree};
use crate::simd::{Simd, dispatch};

/// Fewer rows than this do not repay the setting up.
const FEWEST_ROWS: usize = 16;

/// A tile's inputs and sums should stay in the L2 cache.
const TILE_BYTES: usize = 320 << 10;

/// Some rows and their running sums, both row after row.
struct Tile<'a> {
    rows: &'a [f64],
    inputs: usize,
    sums: &'a mut [f64],
    outputs: usize,
}

enum Stage<'a> {
    Oblivious(Group<'a>),
    Free(&'a Tree),
}

pub(super) fn predict(ensemble: &Ensemble, rows: &[f64]) -> Vec<f64> {
    let (inputs, outputs) = (ensemble.inputs(), ensemble.outputs());
    let count = rows.len() / inputs;
    if count < FEWEST_ROWS {
        return rows.chunks_exact(inputs).flat_map(|row| ensemble.predict(row)).collect();
    }
    let thresholds = Thresholds::of(ensemble.trees());
    let stages = stages(ensemble.trees(), &thresholds);
    let single = ensemble.summation().precision == Precision::Single;
    let tile_rows = (TILE_BYTES / size_of::<f64>() / (inputs + outputs)).clamp(64, 4096);
    let mut sums = ensemble.summation().start.repeat(count);
    let tiles = rows[..count * inputs].chunks(tile_rows * inputs);
    for (rows, sums) in tiles.zip(sums.chunks_mut(tile_rows * outputs)) {
        dispatch!(add_trees(&stages, &thresholds, single, Tile { rows, inputs, sums, outputs }));
        sums.chunks_exact_mut(outputs).for_each(|sums| ensemble.finish(sums));
    }
    sums
}

fn stages<'a>(trees: &'a [Tree], thresholds: &Thresholds) -> Vec<Stage<'a>> {
    let mut stages = Vec::new();
    for tree in trees {
        match (tree.shape(), stages.last_mut()) {
            (Shape::Nodes(_), _) => stages.push(Stage::Free(tree)),
            (_, Some(Stage::Oblivious(group))) if group.has_room_for(tree) => {
                group.push(tree, thresholds);
            }
            _ => stages.push(Stage::Oblivious(Group::starting_with(tree, thresholds))),
        }
    }
    stages
}

#[inline(always)]
fn add_trees<S: Simd>(
    _: S,
    stages: &[Stage<'_>],
    thresholds: &Thresholds,
    single: bool,
    mut tile: Tile<'_>,
) {
    let ranks = thresholds.ranks(&tile);
    let mut walker = None;
    for stage in stages {
        match stage {
            Stage::Oblivious(group) if single => group.add::<true>(&ranks, &mut tile),
            Stage::Oblivious(group) => group.add::<false>(&ranks, &mut tile),
            Stage::Free(tree) => {
                let walker = walker.get_or_insert_with(|| free::Walker::new(&tile));
                if single {
                    walker.add::<true>(tree, &mut tile);
                } else {
                    walker.add::<false>(tree, &mut tile);
                }
            }
        }
    }
}

/// As [`Summation::add`](super::Summation::add), for every value of a leaf.
#[inline(always)]
fn add_leaf<const SINGLE: bool>(sums: &mut [f64], leaf: &[f64]) {
    for (sum, value) in sums.iter_mut().zip(leaf) {
        *sum = if SINGLE { f64::from((*sum + value) as f32) } else { *sum + value };
    }
}

#[cfg(test)]
mod tests {
    use rand::Rng;
    use rand::seq::SliceRandom;

    use super::super::{Node, Split, Step, Summation};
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
        assert!(bits(predict(model, rows)) == expected);
        assert!(bits(simd::portably(1, || predict(model, rows))) == expected);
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

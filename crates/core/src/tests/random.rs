//! Small random models and properties that sit on the edges where a verifier goes wrong.

use std::cell::Cell;
use std::ops::Range;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngAlgorithm, RngSeed, TestRunner};
use rayon::prelude::*;

use crate::model::OutputKind;
use crate::model::ensemble::{Ensemble, Node, Precision, Split, Step, Summation, Tree};
use crate::property::{Case, Condition, Inequality, Property, Relation, Requirement};
use crate::space::{InputBox, Interval};

const THRESHOLDS: &[f64] = &[0.0, -0.0, -1.0, 0.1, 0.5, 1.0, 1.0000000000000002, 2.0];

/// Any real number, ties, sums that round, sums that cancel, and differences far below the spread.
const LEAVES: [&[f64]; 7] = [
    &[],
    &[0.0, 0.0, 1.0, 1.0, 2.0, -1.0],
    &[0.0, 0.1, 0.2, 0.3, -0.1, 0.7],
    &[0.0, 1e16, -1e16, 1.0, -1.0, 3.0],
    &[0.0, 16777216.0, -16777216.0, 1.0, 0.5, 1.5],
    &[0.0, 1.0, 1.0000000000000002, 1.00000001, 1e-300, 1e-9],
    &[],
];

/// Runs `test` on `usual` cases, the same ones every time, and returns the share that it answered
/// true for. A case on which it panics is shrunk and shown.
pub fn for_cases<S: Strategy>(
    usual: u32,
    cases: impl Fn() -> S + Sync,
    test: impl Fn(S::Value) -> bool + Sync,
) -> f64 {
    const SEEDS: u32 = 4;
    let count = std::env::var("ACASXU_TEST_CASES").map_or(usual, |count| count.parse().unwrap());
    let run = |seed: u32| {
        let mut runner = TestRunner::new(Config {
            cases: count.div_ceil(SEEDS),
            rng_algorithm: RngAlgorithm::XorShift,
            rng_seed: RngSeed::Fixed(seed.into()),
            max_shrink_iters: 20_000,
            failure_persistence: None,
            ..Config::default()
        });
        let answered = Cell::new(0);
        let count_case = |case| {
            answered.set(answered.get() + u32::from(test(case)));
            Ok(())
        };
        runner.run(&cases(), count_case).unwrap_or_else(|failure| panic!("{failure}"));
        answered.get()
    };
    f64::from((0..SEEDS).into_par_iter().map(run).sum::<u32>()) / f64::from(count)
}

/// What the parts of one case must agree on.
#[derive(Clone, Copy, Debug)]
pub struct Family {
    pub inputs: usize,
    pub outputs: usize,
    /// The values of the leaves. With none, any from -1 to 1.
    leaves: &'static [f64],
}

/// An inequality before its bound is known.
#[derive(Clone, Debug)]
enum Sketch {
    Comparison(Vec<usize>),
    /// With a bound that is any value that the sum takes, or else its least or the float below.
    Sum(Vec<(usize, f64)>, Result<Index, bool>),
}

impl Family {
    /// Cases from all families.
    pub fn any<S: Strategy>(cases: impl Fn(Self) -> S) -> impl Strategy<Value = S::Value> {
        Self::with_leaves(&LEAVES, cases)
    }

    /// Cases with leaves of ordinary size.
    pub fn tame<S: Strategy>(cases: impl Fn(Self) -> S) -> impl Strategy<Value = S::Value> {
        Self::with_leaves(&LEAVES[..3], cases)
    }

    fn with_leaves<S: Strategy>(
        leaves: &[&'static [f64]],
        cases: impl Fn(Self) -> S,
    ) -> impl Strategy<Value = S::Value> {
        // Past eight inputs the fast engine searches in its other way.
        let families = (select(&[1, 2, 3, 10][..]), 2..=5_usize, select(leaves.to_vec()));
        families
            .no_shrink()
            .prop_flat_map(move |(inputs, outputs, leaves)| cases(Self { inputs, outputs, leaves }))
    }

    /// A list to be repeated as far as needed, so that it can shrink to one value.
    fn values(self, lengths: Range<usize>) -> impl Strategy<Value = Vec<f64>> {
        vec(0.0..1.0, lengths).prop_map(move |places| {
            let value = |place: f64| match self.leaves {
                [] => 2.0 * place - 1.0,
                leaves => leaves[(place * leaves.len() as f64) as usize],
            };
            places.into_iter().map(value).collect()
        })
    }

    fn split(self) -> impl Strategy<Value = Split> {
        (0..self.inputs, 0..THRESHOLDS.len()).prop_map(move |(input, threshold)| {
            // Few thresholds for many inputs, so that every cell can still be visited.
            let is_plain = self.inputs > 3 && input > 0;
            Split { input, threshold: if is_plain { 0.5 } else { THRESHOLDS[threshold] } }
        })
    }

    fn tree(self) -> impl Strategy<Value = Tree> {
        let splits = vec((self.split(), 0..840_usize), 0..8);
        let parts = (any::<bool>(), 0..3 * self.outputs, splits, self.values(1..24));
        parts.prop_map(move |(is_oblivious, output, splits, values)| {
            let (first, width) =
                if output < self.outputs { (output, 1) } else { (0, self.outputs) };
            let tree = if is_oblivious {
                let splits: Vec<Split> = splits.iter().step_by(2).map(|each| each.0).collect();
                let values = repeated(&values, width << splits.len());
                Tree::oblivious(splits, values, width)
            } else {
                let (mut nodes, mut leaves) = (vec![Node::Leaf(0)], vec![0]);
                for (split, choice) in splits {
                    let (grown, low) = (leaves.swap_remove(choice % leaves.len()), nodes.len());
                    nodes.extend([nodes[grown], Node::Leaf(leaves.len() + 1)]);
                    nodes[grown] = Node::Branch { split, low, high: low + 1 };
                    leaves.extend([low, low + 1]);
                }
                Tree::new(&nodes, &repeated(&values, width * leaves.len()), width)
            };
            tree.unwrap().for_output(first)
        })
    }

    fn summation(self) -> impl Strategy<Value = Summation> {
        let each_output = move || self.values(self.outputs..self.outputs + 1);
        let step = prop_oneof![
            Just(Step::RoundToSingle),
            select(&[3.0, 0.1][..]).prop_map(Step::Multiply),
            select(&[7.0, 0.3][..]).prop_map(Step::Divide),
            each_output().prop_map(Step::Add),
        ];
        let precision = select(&[Precision::Double, Precision::Single][..]);
        let start = proptest::option::weighted(0.33, each_output());
        (precision, start, vec(step, 0..3)).prop_map(move |(precision, start, steps)| {
            let from_zero = Summation { precision, steps, ..Summation::plain(self.outputs) };
            let Some(start) = start else { return from_zero };
            Summation { start: start.iter().map(|&x| from_zero.add(x, 0.0)).collect(), ..from_zero }
        })
    }

    pub fn model(self) -> impl Strategy<Value = Ensemble> {
        let trees = vec(self.tree(), if self.inputs > 3 { 0..22 } else { 0..9 });
        let absent = (0..self.outputs, vec(proptest::bool::weighted(0.125), self.outputs));
        (trees, self.summation(), absent).prop_map(move |(trees, summation, (kept, mut absent))| {
            absent[kept] = false;
            let model = Ensemble::with_summation(self.inputs, trees, summation, OutputKind::Costs);
            model.unwrap().with_absent(absent).unwrap()
        })
    }

    /// A box whose faces are thresholds, or the floats on either side of them.
    pub fn inputs(self) -> impl Strategy<Value = InputBox> {
        let edge = |choice: usize| {
            let threshold = THRESHOLDS[choice % THRESHOLDS.len()];
            let near = [threshold, threshold.next_up(), threshold.next_down(), threshold + 0.25];
            near[choice / THRESHOLDS.len()]
        };
        let (wide, edges) = (if self.inputs > 3 { 36 } else { 2 }, 0..4 * THRESHOLDS.len());
        let side = (0..wide + 4, edges.clone(), edges).prop_map(move |(kind, a, b)| {
            let (a, b) = (edge(a), edge(b));
            match kind - wide {
                ..0 => Interval::new(-2.0, 3.0),
                0 => Interval::point(a),
                _ => Interval::new(a.min(b), a.max(b)),
            }
        });
        vec(side, self.inputs).prop_map(InputBox::new)
    }

    /// Different outputs, in any order.
    fn outputs(self, counts: Range<usize>) -> impl Strategy<Value = Vec<usize>> {
        vec(0..60_usize, counts).prop_map(move |choices| {
            let mut left: Vec<usize> = (0..self.outputs).collect();
            choices.into_iter().map(|choice| left.remove(choice % left.len())).collect()
        })
    }

    pub fn ranking(self) -> impl Strategy<Value = Requirement> {
        use Requirement::{HighestAmong, LowestAmong, NotHighest, NotLowest};
        (0..4_usize, self.outputs(1..self.outputs)).prop_map(|(kind, listed)| {
            [LowestAmong, NotLowest, HighestAmong, NotHighest][kind](listed)
        })
    }

    fn sketch(self) -> impl Strategy<Value = (Relation, Sketch)> {
        let weights = vec(select(&[1.0, -1.0, 1.0, -1.0, 0.3, -2.0][..]), self.outputs - 1);
        let terms = (self.outputs(1..self.outputs), weights)
            .prop_map(|(outputs, weights)| outputs.into_iter().zip(weights).collect());
        let bound = proptest::result::maybe_ok_weighted(
            0.25,
            any::<Index>(),
            proptest::bool::weighted(0.33),
        );
        let sketch = prop_oneof![
            1 => self.outputs(2..3).prop_map(Sketch::Comparison),
            2 => (terms, bound).prop_map(|(terms, bound)| Sketch::Sum(terms, bound)),
        ];
        (select(&[Relation::Below, Relation::AtMost][..]), sketch)
    }

    /// A model, and a property whose bounds are values that its outputs take.
    pub fn model_and_property(self) -> impl Strategy<Value = (Ensemble, Property)> {
        let clauses = few(few(self.sketch(), 3), 5);
        let violation = proptest::result::maybe_ok_weighted(0.33, self.ranking(), clauses);
        (self.model(), few((self.inputs(), violation), 3)).prop_map(move |(model, cases)| {
            let case = |(inputs, violation): (InputBox, Result<Requirement, Vec<Vec<_>>>)| {
                let violation = violation.map_or_else(
                    |clauses| condition(&model, &inputs, clauses),
                    |ranking| ranking.violation(self.outputs).unwrap(),
                );
                Case { inputs, violation }
            };
            let cases = cases.into_iter().map(case).collect();
            let property = Property::from_cases("random".into(), cases, self.outputs).unwrap();
            (model, property)
        })
    }
}

/// One item as often as not, and otherwise up to `most`.
fn few<S: Strategy + 'static>(item: S, most: usize) -> impl Strategy<Value = Vec<S::Value>> {
    let item = item.boxed();
    prop_oneof![2 => vec(item.clone(), 1), 3 => vec(item, 1..=most)]
}

fn repeated(values: &[f64], count: usize) -> Vec<f64> {
    values.iter().copied().cycle().take(count).collect()
}

fn condition(
    model: &Ensemble,
    inputs: &InputBox,
    clauses: Vec<Vec<(Relation, Sketch)>>,
) -> Condition {
    let cells = super::cells(model, &[inputs]);
    let outputs: Vec<Vec<f64>> = cells.iter().map(|cell| model.predict(&cell.middle())).collect();
    let inequality = |(relation, sketch): (Relation, Sketch)| -> Inequality {
        let (terms, bound) = match sketch {
            Sketch::Comparison(pair) => (vec![(pair[0], 1.0), (pair[1], -1.0)], 0.0),
            Sketch::Sum(terms, bound) => {
                let sum = |output: &Vec<f64>| terms.iter().map(|&(y, by)| by * output[y]).sum();
                let sums = outputs.iter().map(sum).filter(|sum: &f64| sum.is_finite());
                let sums: Vec<f64> = sums.chain([0.0]).collect();
                let least = sums.iter().copied().fold(0.0, f64::min);
                let extreme = |below| if below { least.next_down() } else { least };
                (terms, bound.map_or_else(extreme, |any| *any.get(&sums)))
            }
        };
        relation.inequality(&terms, bound).unwrap()
    };
    let clause = |sketches: Vec<_>| sketches.into_iter().map(inequality).collect();
    Condition { clauses: clauses.into_iter().map(clause).collect() }
}

#[test]
fn a_failing_case_is_shrunk() {
    let fails_with_a_tree = |model: Ensemble| {
        assert!(model.trees().len() < 2);
        true
    };
    let panic =
        std::panic::catch_unwind(|| for_cases(8, || Family::any(Family::model), fails_with_a_tree));
    let report = *panic.unwrap_err().downcast::<String>().unwrap();
    assert_eq!((report.matches("first_output").count(), report.matches("Split").count()), (2, 0));
}

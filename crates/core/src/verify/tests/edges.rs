//! What small random models seldom reach: long sums, extreme sizes, deep searches of many inputs.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

use super::for_cases;
use crate::model::OutputKind;
use crate::model::ensemble::{Ensemble, Precision, Split, Step, Summation, Tree};
use crate::property::{Property, Relation, Requirement};
use crate::space::{InputBox, Interval};
use crate::verify::*;

/// Sums that underflow in `f32` and in `f64`, that outgrow the exact ones, and that are huge.
const LEAVES: [&[f64]; 6] = [
    &[0.0, 1e-50, 1e-45, -3e-45, 1e-40],
    &[0.0, 5e-324, -2e-323, 1e-310],
    &[8000.0, 8000.0, 0.0009765625, 0.0009765625, 0.0],
    &[0.0, 0.0, 1.0],
    &[0.1, 0.37, -0.73, 0.0],
    &[1e17, -3e16, 0.1],
];
const WEIGHTS: [f64; 7] = [1.0, 1.0, 0.1, -0.3, 1e300, -1e-300, 5e-324];

/// Two outputs of one input, which is cut at 0.5 at most.
fn long_sum() -> impl Strategy<Value = Ensemble> {
    let steps = vec![
        Step::RoundToSingle,
        Step::Add(vec![0.0, 1e-9]),
        Step::Add(vec![1e9, 1e9]),
        Step::Multiply(1e-29),
        Step::Divide(3e-5),
    ];
    let stump = || (0..5_usize, 0..15_u32.pow(4));
    let stumps =
        prop_oneof![1 => vec(stump(), 0..3), 1 => vec(stump(), 0..16), 1 => vec(stump(), 0..80)];
    let precision = select(&[Precision::Double, Precision::Single][..]);
    let parts = (select(&LEAVES[..]), 0..15_u32, precision, vec(select(steps), 0..3), stumps);
    parts.prop_map(|(leaves, start, precision, mut steps, stumps)| {
        let leaf = |choice: u32| leaves[choice as usize % 15 % leaves.len()];
        let stump = |(threshold, choices): (usize, u32)| {
            let threshold = [0.5, 0.5, 0.5, f64::INFINITY, f64::NEG_INFINITY][threshold];
            let values = (0..4).map(|place| leaf(choices / 15_u32.pow(place))).collect();
            Tree::oblivious(vec![Split { input: 0, threshold }], values, 2).unwrap()
        };
        steps.dedup();
        let summation =
            Summation { precision, start: vec![f64::from(leaf(start) as f32); 2], steps };
        let trees = stumps.into_iter().map(stump).collect();
        Ensemble::with_summation(1, trees, summation, OutputKind::Costs).unwrap()
    })
}

#[test]
fn long_and_extreme_sums_equal_brute_force() {
    let cases = || (long_sum(), select(&WEIGHTS[..]), select(&WEIGHTS[..]), 0..2_usize, 0..3);
    let held = for_cases(5000, cases, |(model, a, b, cell, kind)| {
        let cells = [[0.0], [1.0]].map(|input| (input, model.predict(&input)));
        let output = &cells[cell].1;
        let (terms, bound) = match kind {
            0 => (vec![(0, a), (1, -a)], 0.0),
            1 => (vec![(0, a)], a * output[0]),
            _ => (vec![(0, a), (1, b)], a * output[0] + b * output[1]),
        };
        let relations = [Relation::Below, Relation::AtMost, Relation::AtLeast, Relation::Above];
        let verdicts = relations.map(|relation| {
            let requirement =
                Requirement::Linear(terms.clone(), relation, Interval::FINITE.nearest(bound));
            let boxes = [InputBox::new([Interval::FINITE])];
            let property = Property::new("edge", boxes, &requirement, 2).unwrap();
            let holds = !cells.iter().any(|(input, output)| property.is_violated_by(input, output));
            let outcome = verify(&model, &property, &VerifyOptions::default());
            let expected = if holds { "holds" } else { "violated" };
            assert_eq!(outcome.map(|o| o.verdict.name()), Ok(expected), "{relation:?}");
            holds
        });
        verdicts[0]
    });
    assert!((0.05..0.9).contains(&held), "{held} of the cases hold");
}

/// Ties that only the rounding of `f32` breaks, in sums too large to be exact.
#[test]
fn equal_sums_in_another_order_can_differ() {
    let (large, small) = (8000.0, 1.0 / 1024.0);
    let rows = [[large, small], [large, small], [large, large], [small, large], [small, large]];
    let trees = rows.iter().map(|row| Tree::constant(row).unwrap()).collect();
    let summation = Summation { precision: Precision::Single, ..Summation::plain(2) };
    let model = Ensemble::with_summation(1, trees, summation, OutputKind::Costs).unwrap();
    let requirement = Requirement::Linear(vec![(0, 1.0), (1, -1.0)], Relation::AtLeast, 0.0);
    let property = Property::new("order", [InputBox::new([Interval::FINITE])], &requirement, 2);
    let outcome = verify(&model, &property.unwrap(), &VerifyOptions::default()).unwrap();
    assert_eq!(outcome.verdict.name(), "violated");
}

/// The model's outputs are exact here, and only the engine's own sum of them rounds.
#[test]
fn a_bound_that_large_terms_would_swallow_still_counts() {
    let summation = Summation { start: vec![1e20, -1e20, 1.0], ..Summation::plain(3) };
    let model = Ensemble::with_summation(1, Vec::new(), summation, OutputKind::Costs).unwrap();
    let requirement = Requirement::Linear(vec![(0, 1.0), (1, 1.0), (2, 1.0)], Relation::Above, 2.0);
    let property = Property::new("sum", [InputBox::new([Interval::FINITE])], &requirement, 3);
    let outcome = verify(&model, &property.unwrap(), &VerifyOptions::default()).unwrap();
    assert_eq!(outcome.verdict.name(), "violated");
}

/// Trees that add nothing change no output, but their inputs make the engine search its other way.
#[test]
fn the_search_for_many_inputs_agrees_with_that_for_few() {
    // The deep trees have enough leaves to be ranked again in small cells.
    let tree = |depth: usize| {
        let split =
            (0..3_usize, 0..6_u8).prop_map(|(input, at)| Split { input, threshold: at.into() });
        (vec(split, depth), 1.0..1e3).prop_map(move |(splits, frequency): (_, f64)| {
            let values = (1..=1 << depth).map(|leaf| (frequency * f64::from(leaf * leaf)).sin());
            Tree::oblivious(splits, values.collect(), 1).unwrap()
        })
    };
    for_cases(
        150,
        || prop_oneof![vec(tree(3), 0..40), vec(tree(7), 0..40)],
        |trees| {
            let few = Ensemble::new(12, 1, trees, OutputKind::Costs).unwrap();
            let idle =
                |input| Tree::oblivious(vec![Split { input, threshold: 0.0 }], vec![0.0; 2], 1);
            let many =
                few.clone().with_more_trees((3..12).map(|input| idle(input).unwrap())).unwrap();
            let inputs = InputBox::new(vec![Interval::FINITE; 12]);
            let [few, many] = [few, many].map(|model| {
                output_range(&model, &inputs, &[(0, 1.0)], &VerifyOptions::default())
                    .map(|r| r.bounds)
            });
            assert_eq!(Ok(few.unwrap()), many);
            true
        },
    );
}

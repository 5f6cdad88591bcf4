//! Trees under constraints, against a walk over every cell of their thresholds.

use rand::Rng;

use crate::model::network::NetworkModel;
use crate::model::{Model, OutputKind, Predictor, Scaling};
use crate::property::{Case, Condition, Inequality, Polytope, Property};
use crate::random::{self, Random};
use crate::space::{InputBox, Interval};
use crate::tests::networks::{at_least, layer};
use crate::verify::{Provable, Verdict, VerifyOptions, falsify, verify};
use crate::{Ensemble, Split, Tree};

/// The thresholds are whole numbers, and each input runs from 0 to this.
const TOP: i32 = 4;

fn ensemble(inputs: usize, random: &mut Random) -> Ensemble {
    let mut tree = |_| {
        let split = |_| Split {
            input: random.gen_range(0..inputs),
            threshold: random.gen_range(1..TOP).into(),
        };
        let splits = (0..2).map(split).collect();
        Tree::oblivious(splits, (0..4).map(|_| random.gen_range(-8..8).into()).collect(), 1)
            .unwrap()
    };
    Ensemble::new(inputs, 1, (0..6).map(&mut tree).collect(), OutputKind::Costs).unwrap()
}

fn at_most(terms: &[(usize, f64)], bound: f64) -> Inequality {
    Inequality { terms: terms.into(), bound, strict: false }
}

fn equal(terms: &[(usize, f64)], bound: f64) -> Vec<Inequality> {
    vec![at_most(terms, bound), Inequality { strict: false, ..at_most(terms, bound).negated() }]
}

fn property(model: &Model, constraints: &[Inequality], unsafe_if: Inequality) -> Property {
    let inputs = InputBox::new(vec![Interval::new(0.0, TOP.into()); model.inputs()]);
    let case = Case { inputs, violation: Condition::of(unsafe_if) };
    let cases = vec![(case, Polytope::new(constraints.into(), &[]))];
    Property::from_related_cases("p".into(), cases, model.outputs()).unwrap()
}

fn verdict(model: &Model, property: &Property) -> Verdict {
    let options = VerifyOptions::default().with_node_budget(200_000);
    verify(Provable::of(model).unwrap(), property, &options).unwrap().verdict
}

/// The faces pass through the corners of cells, so the closest cells only touch them. Points a
/// quarter apart reach each cell that is within them, and come within 1/4 of its best.
#[test]
fn verdicts_on_trees_match_a_walk_over_their_cells() {
    for seed in 0..120 {
        let random = &mut random::stream(seed, &[]);
        let trees = |inputs, random: &mut Random| Model::Ensemble(ensemble(inputs, random));
        let (mut model, mut terms) = (trees(3, random), vec![(0, -1.0)]);
        let constraints = match seed % 6 {
            0 => vec![Inequality::at_most(0, 1)],
            1 => vec![
                Inequality { strict: true, ..Inequality::at_most(2, 0) },
                at_most(&[(0, 1.0), (1, 1.0)], 4.0),
            ],
            2 => equal(&[(0, 1.0), (1, 1.0), (2, 1.0)], 5.0),
            3 => equal(&[(0, 1.0), (2, -1.0)], 0.0),
            4 => {
                terms.push((2, 1.0));
                vec![Inequality::at_most(0, 1)]
            }
            _ => {
                let one = trees(2, random);
                (model, terms) = (Model::beside(vec![one.clone(), one]), vec![(0, -1.0), (1, 1.0)]);
                [vec![Inequality::at_most(0, 2)], equal(&[(1, 1.0), (3, -1.0)], 0.0)].concat()
            }
        };
        let (steps, inputs) = (4 * TOP + 1, model.inputs() as u32);
        let point = |n: i32| {
            Vec::from_iter((0..inputs).map(|at| f64::from(n / steps.pow(at) % steps) / 4.0))
        };
        let points =
            (0..steps.pow(inputs)).map(point).filter(|x| constraints.iter().all(|it| it.is_met(x)));
        let sum = |x: Vec<f64>| {
            at_most(&terms, 0.0).slack(&[model.predict_rows(&x).unwrap(), x].concat())
        };
        let most = points.map(sum).fold(f64::MIN, f64::max);
        for (spare, expected) in [(0.5, "holds"), (0.0, "violated")] {
            let found =
                verdict(&model, &property(&model, &constraints, at_most(&terms, -most - spare)));
            assert_eq!(found.name(), expected, "{seed}: {found:?}");
            if let Verdict::Violated(witness) = found {
                assert!(constraints.iter().all(|each| each.is_met(&witness.input)), "{seed}");
            }
        }
    }
}

fn difference() -> NetworkModel {
    NetworkModel::of_layers(vec![layer(2, &[1.0, -1.0], &[0.0], false)]).unwrap()
}

#[test]
fn a_constraint_is_about_an_input_before_it_is_clamped() {
    let units = [2.0, 4.0].map(|limit| (Scaling::NONE, Interval::new(0.0, limit)));
    let model = Model::Network(difference().with_units(units, Scaling::NONE).unwrap());
    // The first input is at least 3, and the network sees 2.
    let far_apart = [at_most(&[(0, -1.0), (1, 1.0)], -3.0)];
    assert_eq!(verdict(&model, &property(&model, &far_apart, at_least(0, 1.9))).name(), "violated");
    assert_eq!(
        verdict(&model, &property(&model, &far_apart, at_most(&[(0, 1.0)], 0.9))),
        Verdict::Holds
    );
}

#[test]
fn inputs_with_other_units_or_of_one_network_are_not_merged() {
    let halved = [(Scaling { mean: 0.0, range: 2.0 }, Interval::FINITE); 2];
    let second = difference().with_units(halved, Scaling::NONE).unwrap();
    let both = Model::beside([difference(), second].map(Model::Network).into());
    let ties = [0, 1].map(|at| equal(&[(at, 1.0), (at + 2, -1.0)], 0.0)).concat();
    let apart = |by: f64| at_most(&[(0, -1.0), (1, 1.0)], -by);
    assert_eq!(verdict(&both, &property(&both, &ties, apart(1.9))).name(), "violated");
    assert_eq!(verdict(&both, &property(&both, &ties, apart(2.1))), Verdict::Holds);
    let units = [10.0, 20.0].map(|mean| (Scaling { mean, range: 0.5 }, Interval::FINITE));
    let shifted = Model::Network(difference().with_units(units, Scaling::NONE).unwrap());
    let ordered = [Inequality::at_most(0, 1)];
    assert_eq!(
        verdict(&shifted, &property(&shifted, &ordered, at_least(0, 19.9))).name(),
        "violated"
    );
    assert_eq!(verdict(&shifted, &property(&shifted, &ordered, at_least(0, 20.1))), Verdict::Holds);
    let (one, tie) = (Model::Network(difference()), equal(&[(0, 1.0), (1, -1.0)], 0.0));
    assert_eq!(verdict(&one, &property(&one, &tie, at_least(0, 0.01))), Verdict::Holds);
    assert_eq!(verdict(&one, &property(&one, &tie, at_least(0, -0.01))).name(), "violated");
}

#[test]
fn a_search_meets_an_equality_that_no_floats_meet_to_its_last_place() {
    let model = Model::Function(std::sync::Arc::new(difference()));
    let shifted =
        [equal(&[(0, 1.0), (1, -1.0)], 0.1), vec![at_most(&[(0, -1.0), (1, -1.0)], -6.0)]].concat();
    let search = |bound| {
        let options = VerifyOptions::default().with_node_budget(2000);
        falsify(&model, &property(&model, &shifted, at_least(0, bound)), &options).unwrap().verdict
    };
    let Verdict::Violated(witness) = search(0.09) else { panic!() };
    assert!((witness.input[0] - witness.input[1] - 0.1).abs() < 1e-15 && witness.input[0] >= 3.0);
    assert_eq!(search(0.11).name(), "unknown");
}

#[test]
fn constraints_bound_inputs_together() {
    let all = || InputBox::new([Interval::new(f64::NEG_INFINITY, f64::INFINITY); 2]);
    let diamond = [(1.0, 1.0), (1.0, -1.0), (-1.0, 1.0), (-1.0, -1.0)]
        .map(|(a, b)| at_most(&[(0, a), (1, b)], 1.0));
    let (mut inputs, mut open) = (all(), all());
    assert!(Polytope::new(diamond.to_vec(), &[]).enclose(&mut inputs));
    assert!(
        inputs.iter().all(|side| side.contains(-1.0) && side.contains(1.0) && side.width() < 2.001)
    );
    assert!(Polytope::new(diamond[..3].to_vec(), &[]).enclose(&mut open) && open == all());
    let beyond = [&diamond[..], &[at_most(&[(0, -1.0), (1, -3.0)], -3.1)]].concat();
    assert!(!Polytope::new(beyond, &[]).enclose(&mut inputs));
}

#[test]
fn a_condition_may_name_both_of_two_tied_inputs() {
    let both = Model::beside(vec![Model::Network(difference()); 2]);
    // The outputs cancel, so the sum is 3 times the first input, and at most 12.
    let sum = [(0, -1.0), (1, 1.0), (2, -2.0), (4, -1.0)];
    let ties = [0, 1].map(|at| equal(&[(at, 1.0), (at + 2, -1.0)], 0.0)).concat();
    for (bound, expected) in [(11.9, "violated"), (12.1, "holds")] {
        assert_eq!(verdict(&both, &property(&both, &ties, at_most(&sum, -bound))).name(), expected);
    }
}

/// A network is given an input that is rounded, and that may no longer meet the constraint.
#[test]
fn a_constraint_is_about_an_input_before_it_is_rounded() {
    let model = Model::Network(difference());
    for step in 1..40 {
        let [x, y] = [1.0 + f64::from(step) / 41.0, 2.0 + f64::from(step) / 43.0];
        let inputs = InputBox::new([Interval::new(x, 4.0), Interval::new(y, 4.0)]);
        let case = Case { inputs, violation: Condition::of(at_least(0, -9.0)) };
        let corner = Polytope::new(vec![at_most(&[(0, 1.0), (1, 1.0)], x + y + 1e-12)], &[]);
        let asked = Property::from_related_cases("p".into(), vec![(case, corner)], 1).unwrap();
        assert_ne!(verdict(&model, &asked), Verdict::Holds, "{step}");
    }
}

//! Budgets, threads, and models of extreme shape.

use std::time::Duration;

use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::model::OutputKind;
use crate::model::ensemble::{Ensemble, Node, Split, Tree};
use crate::property::{Property, Relation, Requirement};
use crate::space::{InputBox, Interval};
use crate::verify::*;

fn unit_box(inputs: usize) -> InputBox {
    InputBox::new(vec![Interval::new(0.0, 1.0); inputs])
}

fn stays(relation: Relation, bound: f64, model: &Ensemble) -> Property {
    let requirement = Requirement::Linear(vec![(0, 1.0)], relation, bound);
    Property::new("bound", [unit_box(model.inputs())], &requirement, model.outputs()).unwrap()
}

/// Pure noise, which takes many nodes to bound, and its highest output.
fn noisy() -> (Ensemble, f64) {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(5);
    let mut tree = || {
        let split = |input| Split { input, threshold: random.gen_range(0.0..1.0) };
        let splits = (0..4).map(split).collect();
        Tree::oblivious(splits, (0..16).map(|_| random.gen_range(-1.0..1.0)).collect(), 1).unwrap()
    };
    let model = Ensemble::new(4, 1, (0..150).map(|_| tree()).collect(), OutputKind::Costs).unwrap();
    let range = output_range(&model, &unit_box(4), &[(0, 1.0)], &VerifyOptions::default()).unwrap();
    (model, range.bounds.hi)
}

#[test]
fn no_result_depends_on_the_number_of_threads() {
    let (model, highest) = noisy();
    let unlimited = VerifyOptions::default();
    let queries = [
        (stays(Relation::Below, highest, &model), unlimited.clone()),
        (stays(Relation::AtMost, highest, &model), unlimited.clone()),
        (stays(Relation::AtMost, highest, &model), unlimited.with_node_budget(1000)),
    ];
    let with_threads = |threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        let ask = |(property, options): &(Property, _)| verify(&model, property, options).unwrap();
        pool.install(|| queries.each_ref().map(ask)).map(|outcome| (outcome.verdict, outcome.stats))
    };
    let alone = with_threads(1);
    assert_eq!(alone.each_ref().map(|each| each.0.name()), ["violated", "holds", "unknown"]);
    assert!(alone[1].1.nodes > 2000 && alone[2].1.nodes == 1000, "{alone:?}");
    assert_eq!(with_threads(2), alone);
    assert_eq!(with_threads(7), alone);
}

#[test]
fn a_spent_budget_leaves_true_bounds() {
    let (model, highest) = noisy();
    let property = stays(Relation::AtMost, 0.8 * highest, &model);
    let options = VerifyOptions::default();
    let exact = violations(&model, &property, &options).unwrap();
    let partial = violations(&model, &property, &options.with_node_budget(2000)).unwrap();
    assert!(exact.complete && !partial.complete && partial.share.hi < 1.0);
    assert!(
        partial.share.contains(exact.share.lo)
            && partial.worst_margin.contains(exact.worst_margin.lo)
    );

    let holding = stays(Relation::AtMost, highest, &model);
    let unknown = |options| match verify(&model, &holding, &options).unwrap().verdict {
        Verdict::Unknown(undecided) => (undecided.reason, undecided.proved_share),
        other => panic!("{other:?}"),
    };
    assert_eq!(
        unknown(VerifyOptions { timeout: Some(Duration::ZERO), ..options.clone() }),
        (StopReason::Timeout, 0.0)
    );
    let [(reason, early), (_, later)] =
        [500, 2000].map(|nodes| unknown(options.with_node_budget(nodes)));
    assert!(reason == StopReason::NodeBudget && 0.0 < early && early < later && later < 1.0);
}

#[test]
fn neither_depth_nor_many_trees_overflow_the_stack() {
    let levels = 90_000;
    let split = |level: usize| Split { input: 0, threshold: level as f64 / levels as f64 };
    let link = |level| {
        [
            Node::Branch { split: split(level), low: 2 * level + 1, high: 2 * level + 2 },
            Node::Leaf(0),
        ]
    };
    let chain: Vec<Node> = (0..levels).flat_map(link).chain([Node::Leaf(1)]).collect();
    let deep = vec![Tree::new(&chain, &[0.0, levels as f64], 1).unwrap()];
    let stump = |level| Tree::oblivious(vec![split(level % 20 * 1000)], vec![0.0, 1.0], 1).unwrap();
    for trees in [deep, (0..levels).map(stump).collect()] {
        let model = Ensemble::new(1, 1, trees, OutputKind::Costs).unwrap();
        for (engine, relation, expected) in [
            (Engine::Fast, Relation::Below, "violated"),
            (Engine::Fast, Relation::AtMost, "holds"),
            (Engine::Vote, Relation::AtMost, "holds"),
        ] {
            let options = VerifyOptions { engine, ..VerifyOptions::default() };
            let outcome = verify(&model, &stays(relation, levels as f64, &model), &options);
            assert_eq!(outcome.unwrap().verdict.name(), expected);
        }
    }
}

#[test]
fn a_checker_of_the_users_own_is_obeyed_and_checked() {
    let step =
        Tree::oblivious(vec![Split { input: 0, threshold: 0.5 }], vec![0.0, 1.0], 1).unwrap();
    let model = Ensemble::new(1, 1, vec![step], OutputKind::Costs).unwrap();
    let ask = |checker: fn(Interval, Interval) -> Check| {
        let checker = |inputs: &InputBox, outputs: &[Interval]| checker(inputs[0], outputs[0]);
        verify_with(&model, &unit_box(1), &checker, &VerifyOptions::default())
            .map(|outcome| outcome.verdict)
    };
    let exact = |_, y: Interval| if y.lo == y.hi { Check::Pass } else { Check::Unsure };
    assert_eq!(ask(exact), Ok(Verdict::Holds));
    let high = ask(|_, y| if y.lo == 1.0 { Check::Fail } else { Check::Unsure });
    assert!(matches!(high, Ok(Verdict::Violated(witness)) if witness.input[0] > 0.5));
    let half = ask(|_, y| if y.hi == 0.0 { Check::Pass } else { Check::Unsure });
    assert!(matches!(half, Ok(Verdict::Unknown(rest)) if (rest.proved_share - 0.5).abs() < 1e-9));
    assert!(ask(|x, _| if x.lo < x.hi { Check::Fail } else { Check::Pass }).is_err());
}

#[test]
fn an_overlap_counts_once_in_the_proved_share() {
    let model = Ensemble::new(1, 1, Vec::new(), OutputKind::Costs).unwrap();
    let boxes = [0.0, 0.0, 0.0, 1.0].map(|lo| InputBox::new([Interval::new(lo, lo + 1.0)]));
    let requirement = Requirement::Linear(vec![(0, 1.0)], Relation::AtMost, 1.0);
    let property = Property::new("overlap", boxes, &requirement, 1).unwrap();
    let outcome = verify(&model, &property, &VerifyOptions::default().with_node_budget(3)).unwrap();
    let Verdict::Unknown(Undecided { proved_share, .. }) = outcome.verdict else { panic!() };
    assert!((proved_share - 0.5).abs() < 1e-9, "{proved_share}");
}

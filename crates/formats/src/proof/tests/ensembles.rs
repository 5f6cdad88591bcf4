use std::sync::atomic::{AtomicUsize, Ordering};

use acasxu_core::model::ensemble::{Precision, Summation};
use acasxu_core::property::{Condition, Inequality};
use acasxu_core::tests::{Family, every_search, for_cases, queries, violating_cells};
use acasxu_core::{Engine, Ensemble, InputBox, Interval, Tree, random};
use proptest::prelude::Strategy;
use rand::Rng;

use super::*;
use crate::models::native;

fn holds(model: &Ensemble, property: &Property) -> bool {
    violating_cells(model, property).0.is_empty()
}

fn rebuilt(model: &Ensemble, trees: Vec<Tree>, summation: Summation) -> Ensemble {
    let rebuilt = Ensemble::with_summation(model.inputs(), trees, summation, model.kind());
    rebuilt.unwrap().with_absent(model.absent().to_vec()).unwrap()
}

#[test]
fn the_checker_alone_equals_brute_force_and_accepts_every_proof() {
    let was_cut = for_cases(800, queries, |((trees, property), seed)| {
        let (holds, model) = (holds(&trees, &property), Model::Ensemble(trees.clone()));
        let input = property.boxes().next().unwrap().middle();
        assert_eq!(its_prediction(&model, &input), trees.predict(&input));
        match check(&model, &property, &no_advice(&property)) {
            Ok(_) => assert!(holds),
            Err(why) => assert!(!holds && why.contains("is false at"), "{why}"),
        }
        let mut was_cut = false;
        for options in every_search(seed).iter().filter(|_| holds) {
            let Some(proof) = proof_of(&model, &property, options) else {
                assert!(options.engine == Engine::Fast && trees.inputs() > 8);
                continue;
            };
            assert!(check(&model, &property, &proof).is_ok(), "{options:?}");
            was_cut |= proof.depth > 0;
        }
        was_cut
    });
    assert!(was_cut > 0.03, "only {was_cut} of the cases have a proof with cuts");
}

/// A model of the kind that needs a real search, and that its first output stays over `bound`.
fn hard_query(bound: f64) -> (Ensemble, Property) {
    let random = &mut random::stream(4, &[]);
    let mut tree = || {
        let mut split =
            |_| Split { input: random.gen_range(0..4), threshold: random.gen_range(0.0..1.0) };
        let splits = (0..4).map(&mut split).collect();
        Tree::oblivious(splits, (0..32).map(|_| random.gen_range(-1.0..1.0)).collect(), 2).unwrap()
    };
    let trees = (0..60).map(|_| tree()).collect();
    let model = Ensemble::new(4, 2, trees, acasxu_core::model::OutputKind::Costs).unwrap();
    let low = |output| vec![Inequality { terms: vec![(output, 1.0)], bound, strict: false }];
    // The first clause needs no search, so that the others are not at their places in the engine's.
    let never = vec![Inequality { terms: vec![(0, 1.0)], bound: -99.0, strict: false }];
    let violation = Condition { clauses: vec![never, low(1), low(0)] };
    let case = Case { inputs: InputBox::new([Interval::new(0.0, 1.0); 4]), violation };
    (model, Property::from_cases("hard".into(), vec![case], 2).unwrap())
}

#[test]
fn a_proof_spares_the_checker_all_cutting_and_is_the_same_on_any_threads() {
    let (trees, property) = hard_query(-18.0);
    let model = Model::Ensemble(trees);
    let search = || proof_of(&model, &property, &VerifyOptions::default()).unwrap();
    let proof = acasxu_core::simd::portably(1, search);
    assert_eq!(acasxu_core::simd::portably(3, search), proof);
    let nodes: usize = proof.trees.iter().map(Vec::len).sum();
    assert!(nodes > 600, "{nodes} nodes are too few to be shared among queues");
    assert!(check(&model, &property, &proof).unwrap() <= nodes);
}

#[test]
fn no_altered_proof_model_or_property_is_accepted_against_brute_force() {
    let refuted = AtomicUsize::new(0);
    for_cases(1000, queries, |((trees, property), seed)| {
        let (model, random) = (Model::Ensemble(trees.clone()), &mut random::stream(seed, &[]));
        let options = every_search(seed)[seed as usize % 4].clone();
        let Some(proof) = proof_of(&model, &property, &options) else { return false };
        let proof = with_wrong_advice(proof, trees.inputs(), random);
        let mut nudged = |x: f64| match random.gen_range(0..8) {
            0 => x.next_up(),
            1 => x.next_down(),
            2 => x + random.gen_range(-1.0..1.0),
            _ => x,
        };
        let other_leaves = trees.trees().iter().map(|tree| {
            let fill = |leaf, row: &mut [f64]| {
                row.iter_mut().zip(tree.leaf(leaf)).for_each(|(new, &old)| *new = nudged(old));
            };
            tree.with_leaves(tree.outputs(), fill).unwrap()
        });
        let other_trees = rebuilt(&trees, other_leaves.collect(), trees.summation().clone());
        let other_property = with_cases(&property, |Case { inputs, violation }| {
            for side in inputs.iter_mut() {
                *side = side.hull(Interval::point(nudged(side.lo)));
                *side = side.hull(Interval::point(nudged(side.hi)));
            }
            for inequality in violation.clauses.iter_mut().flatten() {
                inequality.bound = nudged(inequality.bound);
                inequality.strict &= nudged(0.0) == 0.0;
            }
        });
        for (trees, property) in [(&other_trees, &property), (&trees, &other_property)] {
            let is_accepted = check(&Model::Ensemble(trees.clone()), property, &proof).is_ok();
            assert_eq!(is_accepted, holds(trees, property));
            refuted.fetch_add(usize::from(!is_accepted), Ordering::Relaxed);
        }
        true
    });
    assert!(refuted.into_inner() > 50);
}

#[test]
fn altered_bytes_are_rejected_or_else_still_prove_the_claim() {
    let cases = || (Family::any(Family::model_and_property), 0..999_u64).no_shrink();
    let reached_the_arithmetic = for_cases(400, cases, |((trees, property), seed)| {
        let (model, random) = (Model::Ensemble(trees), &mut random::stream(seed, &[]));
        let vote = VerifyOptions { engine: Engine::Vote, ..VerifyOptions::default() };
        let proof = proof_of(&model, &property, &vote).unwrap_or_else(|| no_advice(&property));
        let (mut was_read, [_, original]) = (false, files(&model, &property, &proof));
        for which in [0, 1].repeat(8) {
            let mut altered = files(&model, &property, &proof);
            let (bytes, is_model) = (&mut altered[which], which == 0);
            let (at, end) = (random.gen_range(0..bytes.len() - 4), bytes.len() - 4);
            bytes[at] ^= 1 << random.gen_range(0..8);
            let mut short = files(&model, &property, &proof);
            short[which].truncate(at);
            assert!(check_files(&altered).is_err() && check_files(&short).is_err());

            // With checksums that fit, only the reading and the arithmetic are left to object.
            let checksum = native::checksum(&altered[which][..end]);
            altered[which][end..].copy_from_slice(&checksum);
            if is_model {
                let copy = ModelCopy { name: "", bytes: altered[0].clone() };
                altered[1] = copy.proof(&property, &proof, false).unwrap();
            }
            // The claim is in the header, which ends with a brace.
            let is_claim_kept = is_model || !original[at..].contains(&b'}');
            if check_files(&altered).is_ok()
                && is_claim_kept
                && let Ok(read) = native::read(&altered[0]).and_then(crate::Content::into_trees)
                && read.ensemble.inputs() == property.inputs()
            {
                assert!(holds(&read.ensemble, &property));
                was_read = true;
            }
        }
        was_read
    });
    assert!(reached_the_arithmetic > 0.1, "only {reached_the_arithmetic}");
}

/// What a faulty engine takes the model and the property to be.
type Fault = fn(&Ensemble, &Property) -> (Ensemble, Property);

const FAULTS: [(&str, Fault); 5] = [
    ("takes a tie for safe", |model, property| {
        let strict = |case: &mut Case| {
            case.violation.clauses.iter_mut().flatten().for_each(|each| each.strict = true);
        };
        (model.clone(), with_cases(property, strict))
    }),
    ("ignores rounding to single precision", |model, property| {
        let summation = Summation { precision: Precision::Double, ..model.summation().clone() };
        (rebuilt(model, model.trees().to_vec(), summation), property.clone())
    }),
    ("skips the first tree", |model, property| {
        let trees = model.trees().iter().skip(1).cloned().collect();
        (rebuilt(model, trees, model.summation().clone()), property.clone())
    }),
    ("leaves out the faces of a box", |model, property| {
        let open = |case: &mut Case| {
            for side in case.inputs.iter_mut().filter(|side| side.floats() > 2) {
                *side = Interval::new(side.lo.next_up(), side.hi.next_down());
            }
        };
        (model.clone(), with_cases(property, open))
    }),
    ("forgets that an output is absent", |model, property| {
        (model.clone().with_absent(vec![false; model.outputs()]).unwrap(), property.clone())
    }),
];

#[test]
fn the_wrong_holds_of_a_faulty_engine_is_refused() {
    let caught = [Engine::Fast, Engine::Vote].map(|it| (it, FAULTS.map(|_| AtomicUsize::new(0))));
    for_cases(2000, queries, |((trees, property), _)| {
        if holds(&trees, &property) {
            return false;
        }
        for (engine, counts) in &caught {
            for ((what, fault), count) in FAULTS.iter().zip(counts) {
                let (seen, asked) = fault(&trees, &property);
                let options = VerifyOptions { engine: *engine, ..VerifyOptions::default() };
                if let Some(proof) = proof_of(&Model::Ensemble(seen), &asked, &options) {
                    let outcome = check(&Model::Ensemble(trees.clone()), &property, &proof);
                    assert!(outcome.is_err(), "{engine:?} {what}");
                    count.fetch_add(1, Ordering::Relaxed);
                }
            }
        }
        true
    });
    for (engine, counts) in caught {
        for ((what, _), count) in FAULTS.iter().zip(counts) {
            assert!(count.into_inner() > 0, "{engine:?} was never wrong when it {what}");
        }
    }
}

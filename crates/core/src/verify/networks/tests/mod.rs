//! The engine against answers that are found without it.

mod graphs;
mod pieces;
mod rounding;

use rand::Rng;

use super::*;
use crate::model::Scaling;
use crate::property::{Condition, Inequality};
use crate::tests::networks::*;
use crate::verify::search::{Finding, Subproblem};
use crate::verify::{
    Outcome, Provable, Stats, Verdict, VerifyOptions, output_range, verify, violations,
};

fn subject(model: &NetworkModel) -> Provable<'_> {
    Provable::Network(Network::new(model).unwrap())
}

fn outcome(model: &NetworkModel, sides: &[[f64; 2]], clauses: Vec<Vec<Inequality>>) -> Outcome {
    let options = VerifyOptions::default().with_node_budget(20_000);
    verify(subject(model), &property(model, sides, clauses), &options).unwrap()
}

fn verdict(model: &NetworkModel, sides: &[[f64; 2]], unsafe_if: Inequality) -> Verdict {
    outcome(model, sides, vec![vec![unsafe_if]]).verdict
}

/// A condition that one chosen input only just meets can never be said to hold. Most such inputs
/// are local peaks, where few others do.
#[test]
fn a_planted_violation_is_never_proved_away() {
    for seed in 0..20 {
        let random = &mut random::stream(seed, &[1]);
        let inputs = random.gen_range(1..5);
        let layers = random_layers(&[inputs, 10, 9, 4], 1.0, random);
        let model = NetworkModel::of_layers(layers.clone()).unwrap();
        let sides = vec![[-1.0, 1.0]; inputs];
        let whole = InputBox::new(sides.iter().map(|&side| side.into()));
        let search = VerifyOptions::default().with_node_budget(300);
        let peak = output_range(subject(&model), &whole, &[(0, 1.0), (1, 1.0)], &search)
            .unwrap()
            .highest_at;
        let outputs =
            in_any_order(&layers, &Vec::from_iter(peak.iter().map(|&x| x as f32)), random);
        let spare = [0.0, 1e-3][seed as usize % 2];
        let mut clauses = vec![Vec::from_iter(
            (0..2 + seed as usize % 3).map(|y| at_least(y, outputs[y] - spare)),
        )];
        clauses.extend((seed % 5 == 0).then(|| vec![at_least(3, outputs[3] + 3.0)]));
        match outcome(&model, &sides, clauses).verdict {
            Verdict::Violated(_) => {}
            other => assert!(spare == 0.0 && other != Verdict::Holds, "{seed}: {other:?}"),
        }
    }
}

/// Follows the cells that hold one input, with no witness allowed to end the search. Returns
/// whether one is closed, or that input is lost in shrinking or halving.
fn is_lost(model: &NetworkModel, sides: &[[f64; 2]], goal: &Condition, input: &[f64]) -> bool {
    is_lost_within(model, sides, &Polytope::default(), goal, input)
}

fn is_lost_within(
    model: &NetworkModel,
    sides: &[[f64; 2]],
    polytope: &Polytope,
    goal: &Condition,
    input: &[f64],
) -> bool {
    let (network, never) = (Network::new(model).unwrap(), Condition { clauses: Vec::new() });
    let inputs = InputBox::new(sides.iter().map(|&side| side.into()));
    let walls = walls::walls(network, polytope, &network.sides(&inputs));
    let problem = Problem {
        network,
        case: &Case { inputs, violation: never.clone() },
        violation: never,
        goal: Goal::new(goal, model.output_ports()),
        interior: None,
        walls,
        aim: Aim::Witness,
        is_too_large: &AtomicBool::new(false),
        workspaces: &[Mutex::default()],
    };
    let mut cell = Some(NetworkCell::new(&problem, network.sides(&problem.case.inputs), 0));
    while let Some(finding) = cell.map(|cell| cell.examine(&mut Stats::default())) {
        cell = match finding {
            Finding::Split(parts) => parts.into_iter().find(|part| part.inputs().contains(input)),
            Finding::Unsure(inputs) => return !inputs.contains(input),
            Finding::Safe | Finding::Unsafe(_) => None,
        }
    }
    true
}

/// Each input meets one inequality with nothing to spare, in some order of summation.
#[test]
fn no_cell_loses_an_unsafe_input() {
    for seed in 0..600 {
        let random = &mut random::stream(seed, &[3]);
        let (inputs, size) = (random.gen_range(1..5), [0.4, 1.0, 20.0][seed as usize % 3]);
        let layers = random_layers(&[inputs, 9, 10, 9, 4], size, random);
        let model = NetworkModel::of_layers(layers.clone()).unwrap();
        // The ends, and the first float past a cut, are the easiest to lose.
        let mut value = |_| {
            let choices = [-1.0, 1.0, 0f32.next_up(), random.gen_range(-1.0..1.0)];
            choices[random.gen_range(0..8).min(3)]
        };
        let input = Vec::from_iter((0..inputs).map(&mut value));
        let outputs = in_any_order(&layers, &input, random);
        let count = random.gen_range(1..5);
        let mut spare = || [0.0, 0.0, 0.03, 0.3][random.gen_range(0..4)] * f64::from(size.powi(4));
        let met = (0..count).map(|y| at_least(y, outputs[y] - if y > 0 { spare() } else { 0.0 }));
        let mut clauses = vec![Vec::from_iter(met)];
        if seed % 4 == 0 {
            let other = vec![at_least(3, outputs[3] + 0.01 * f64::from(size))];
            clauses.insert(random.gen_range(0..2), other);
        }
        let input = Vec::from_iter(input.into_iter().map(f64::from));
        assert!(
            !is_lost(&model, &vec![[-1.0, 1.0]; inputs], &Condition { clauses }, &input),
            "{seed}"
        );
    }
}

#[test]
fn threads_and_instruction_sets_change_nothing() {
    let model = NetworkModel::of_layers(random_layers(
        &[4, 20, 20, 20, 2],
        1.0,
        &mut random::stream(3, &[]),
    ))
    .unwrap();
    let sides = [[-2.0, 2.0]; 4];
    let whole = InputBox::new(sides.map(Interval::from));
    let search = VerifyOptions::default().with_node_budget(100);
    let most = output_range(subject(&model), &whole, &[(0, 1.0)], &search).unwrap().reached.hi;
    for bound in [most - 0.01, most + 0.01] {
        let run = || {
            let found = outcome(&model, &sides, vec![vec![at_least(0, bound)]]);
            (found.verdict, found.stats)
        };
        assert_eq!(crate::simd::portably(1, run), run());
        assert_eq!(crate::simd::portably(3, run), run());
    }
}

//! The engine against answers that are found without it.

use rand::Rng;

use super::*;
use crate::model::Scaling;
use crate::property::{Condition, Inequality, Property};
use crate::random::Random;
use crate::verify::{
    Outcome, Subject, Verdict, VerifyOptions, decide, measure_violations, range_of,
};

fn layer(inputs: usize, weights: &[f32], biases: &[f32], relu: bool) -> Layer {
    Layer { inputs, weights: weights.to_vec(), biases: biases.to_vec(), relu }
}

fn random_layers(widths: &[usize], size: f32, random: &mut Random) -> Vec<Layer> {
    let mut values = |count| Vec::from_iter((0..count).map(|_| random.gen_range(-size..size)));
    let each = widths.windows(2).enumerate();
    each.map(|(at, w)| layer(w[0], &values(w[0] * w[1]), &values(w[1]), at + 2 < widths.len()))
        .collect()
}

fn subject(model: &NetworkModel) -> Subject<'_> {
    Subject::Network(Network::new(model).unwrap())
}

fn at_least(output: usize, bound: f64) -> Inequality {
    Inequality { terms: vec![(output, -1.0)], bound: -bound, strict: false }
}

fn property(model: &NetworkModel, sides: &[[f64; 2]], clauses: Vec<Vec<Inequality>>) -> Property {
    let inputs = InputBox::new(sides.iter().map(|&side| side.into()));
    let case = Case { inputs, violation: Condition { clauses } };
    Property::from_cases("p".into(), vec![case], model.outputs()).unwrap()
}

fn outcome(model: &NetworkModel, sides: &[[f64; 2]], clauses: Vec<Vec<Inequality>>) -> Outcome {
    let options = VerifyOptions::default().with_node_budget(20_000);
    decide(subject(model), &property(model, sides, clauses), &options).unwrap()
}

fn verdict(model: &NetworkModel, sides: &[[f64; 2]], unsafe_if: Inequality) -> Verdict {
    outcome(model, sides, vec![vec![unsafe_if]]).verdict
}

/// The outputs with each sum taken in a random order, and fused or not.
fn in_any_order(layers: &[Layer], input: &[f32], random: &mut Random) -> Vec<f64> {
    let mut values = input.to_vec();
    for layer in layers {
        let neuron = |(weights, &bias): (&[f32], &f32)| {
            let mut terms =
                Vec::from_iter(weights.iter().copied().zip(values.clone()).chain([(bias, 1.0)]));
            rand::seq::SliceRandom::shuffle(&mut terms[..], random);
            let fused: bool = random.r#gen();
            let sum = terms
                .iter()
                .fold(0.0, |sum, &(w, x)| if fused { w.mul_add(x, sum) } else { sum + w * x });
            if layer.relu { sum.max(0.0) } else { sum }
        };
        values = layer.weights.chunks(layer.inputs).zip(&layer.biases).map(neuron).collect();
    }
    values.into_iter().map(f64::from).collect()
}

/// The exact outputs at every vertex of the linear pieces of a network of one input, on -1 to 1.
fn at_vertices(layers: &[Layer]) -> Vec<Vec<f64>> {
    let mut vertices = vec![vec![-1.0], vec![1.0]];
    for layer in layers {
        let affine = |x: &Vec<f64>| {
            let sum = |(w, &b): (&[f32], &f32)| {
                w.iter().zip(x).fold(f64::from(b), |s, (&w, x)| s + f64::from(w) * x)
            };
            Vec::from_iter(layer.weights.chunks(layer.inputs).zip(&layer.biases).map(sum))
        };
        vertices = vertices.iter().map(affine).collect();
        for neuron in (0..layer.biases.len()).filter(|_| layer.relu) {
            for at in (1..vertices.len()).rev() {
                let (a, b) = (&vertices[at - 1], &vertices[at]);
                if a[neuron] * b[neuron] < 0.0 {
                    let share = a[neuron] / (a[neuron] - b[neuron]);
                    let between = a.iter().zip(b).map(|(a, b)| a + share * (b - a)).collect();
                    vertices.insert(at, between);
                }
            }
        }
        vertices.iter_mut().flatten().filter(|_| layer.relu).for_each(|x| *x = x.max(0.0));
    }
    vertices
}

#[test]
fn verdicts_and_ranges_match_an_enumeration_of_the_linear_pieces() {
    for seed in 0..40 {
        let layers = random_layers(&[1, 9, 11, 6, 1], 1.0, &mut random::stream(seed, &[]));
        let most = at_vertices(&layers).iter().map(|y| y[0]).fold(f64::MIN, f64::max);
        let model = NetworkModel::of_layers(layers).unwrap();
        assert_eq!(verdict(&model, &[[-1.0, 1.0]], at_least(0, most + 1e-3)), Verdict::Holds);
        assert_eq!(verdict(&model, &[[-1.0, 1.0]], at_least(0, most - 1e-4)).name(), "violated");
        let inputs = InputBox::new([Interval::new(-1.0, 1.0)]);
        let range =
            range_of(subject(&model), &inputs, &[(0, 1.0)], &VerifyOptions::default()).unwrap();
        assert!(
            range.is_finished && range.bounds.hi >= most && range.bounds.hi < most + 0.01,
            "{seed}"
        );
        assert!(range.reached.hi > most - 0.01);
    }
}

/// A condition that one chosen input only just meets can never be said to hold. Most such inputs
/// are local peaks, where few others do.
#[test]
fn a_planted_violation_is_never_proved_away() {
    for seed in 0..150 {
        let random = &mut random::stream(seed, &[1]);
        let inputs = random.gen_range(1..5);
        let layers = random_layers(&[inputs, 10, 9, 4], 1.0, random);
        let model = NetworkModel::of_layers(layers.clone()).unwrap();
        let sides = vec![[-1.0, 1.0]; inputs];
        let whole = InputBox::new(sides.iter().map(|&side| side.into()));
        let search = VerifyOptions::default().with_node_budget(300);
        let peak =
            range_of(subject(&model), &whole, &[(0, 1.0), (1, 1.0)], &search).unwrap().highest_at;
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

#[test]
fn bounds_hold_in_every_order_of_summation() {
    for seed in 0..60 {
        let random = &mut random::stream(seed, &[2]);
        let layers = random_layers(&[3, 12, 12, 2], [0.5, 30.0, 3000.0][seed as usize % 3], random);
        let model = NetworkModel::of_layers(layers.clone()).unwrap();
        let corner: [f32; 3] = std::array::from_fn(|_| random.gen_range(-1.0..1.0));
        let width = [0.0, 1e-6, 0.01, 1.0][seed as usize % 4];
        let inputs = InputBox::new(corner.map(|x| Interval::new(x.into(), (x + width).into())));
        let bounds = subject(&model).bound_outputs(&inputs);
        for _ in 0..50 {
            let input = corner.map(|x| x + width * random.gen_range(-0.5..1.5f32).clamp(0.0, 1.0));
            let outputs = in_any_order(&layers, &input, random);
            assert!(bounds.iter().zip(&outputs).all(|(bound, &y)| bound.contains(y)), "{seed}");
        }
    }
}

#[test]
fn large_weights_that_cancel_are_not_proved_as_on_real_numbers() {
    // On real numbers this is (x + 10⁸) − 10⁸ − x = 0. In floats the first x is lost.
    let first = layer(1, &[1.0, 0.0, 1.0], &[1e8, 1e8, 0.0], true);
    let model =
        NetworkModel::of_layers(vec![first, layer(3, &[-1.0, 1.0, 1.0], &[0.0], false)]).unwrap();
    assert_eq!(verdict(&model, &[[1.0, 3.0]], at_least(0, 0.5)).name(), "violated");
    assert_eq!(verdict(&model, &[[1.0, 3.0]], at_least(0, 1000.0)), Verdict::Holds);
}

#[test]
fn a_violation_in_another_order_of_summation_is_unknown() {
    // Prediction adds 2²⁴ − 2²⁴ − 1 = −1, as real numbers do. From the right it is 0.
    let big = 16_777_216.0;
    let layers = vec![
        layer(1, &[0.0; 3], &[big, big, 1.0], true),
        layer(3, &[1.0, -1.0, -1.0], &[0.0], false),
    ];
    let model = NetworkModel::of_layers(layers).unwrap();
    let Verdict::Unknown(undecided) = verdict(&model, &[[0.0, 1.0]], at_least(0, -0.5)) else {
        panic!()
    };
    assert_eq!(undecided.reason, StopReason::Rounding);
}

#[test]
fn a_spike_one_float_wide_is_found() {
    // The box ends short of the spike, but its end is rounded onto it.
    let (at, steep) = (0.7f32, 1.0 / f32::EPSILON * 2.0);
    let distance = layer(1, &[1.0, -1.0], &[-at, at], true);
    let model =
        NetworkModel::of_layers(vec![distance, layer(2, &[-steep, -steep], &[1.0], true)]).unwrap();
    for end in [1.0, f64::from(at) - 2e-8] {
        let Verdict::Violated(witness) = verdict(&model, &[[0.0, end]], at_least(0, 0.9)) else {
            panic!()
        };
        assert_eq!(witness.input[0] as f32, at);
    }
    let never_negative = Inequality { terms: vec![(0, 1.0)], bound: 0.0, strict: true };
    assert_eq!(verdict(&model, &[[0.0, 1.0]], never_negative), Verdict::Holds);
}

fn clamped_line(outputs: Scaling) -> NetworkModel {
    let model = NetworkModel::of_layers(vec![layer(1, &[1.0], &[0.0], false)]).unwrap();
    model
        .with_units([(Scaling { mean: 10.0, range: -4.0 }, Interval::new(2.0, 18.0))], outputs)
        .unwrap()
}

#[test]
fn clamping_and_scaling_are_part_of_the_proof() {
    // 7 + (x − 10) / 2, for x clamped to 2..18.
    let model = clamped_line(Scaling { mean: 7.0, range: -2.0 });
    assert_eq!(verdict(&model, &[[0.0, 100.0]], at_least(0, 11.01)), Verdict::Holds);
    assert_eq!(verdict(&model, &[[0.0, 100.0]], at_least(0, 11.0)).name(), "violated");
    let above_nine = property(&model, &[[0.0, 100.0]], vec![vec![at_least(0, 9.0)]]);
    let found =
        measure_violations(subject(&model), &above_nine, &VerifyOptions::default()).unwrap();
    assert!(found.share.contains(0.86) && found.share.width() < 1e-4, "{:?}", found.share);
    assert!(found.worst_margin.contains(2.0) && found.worst_margin.width() < 1e-3);

    // Beside this mean, outputs are rounded to whole numbers: 0.6 becomes 1.
    let mean = 2f64.powi(52);
    let coarse = clamped_line(Scaling { mean, range: -1.0 });
    assert_eq!(verdict(&coarse, &[[0.0, 12.4]], at_least(0, mean + 1.0)).name(), "violated");
}

#[test]
fn values_that_could_overflow_are_never_proved() {
    let layers =
        vec![layer(1, &[1e30, 1e30], &[0.0; 2], true), layer(2, &[1e30, -1e30], &[0.0], false)];
    let model = NetworkModel::of_layers(layers).unwrap();
    for sides in [[1.0, 2.0], [-1e300, 1e300]] {
        let Verdict::Unknown(undecided) = verdict(&model, &[sides], at_least(0, 1.0)) else {
            panic!()
        };
        assert!(matches!(undecided.reason, StopReason::TooLarge | StopReason::NodeBudget));
    }
    let line = clamped_line(Scaling::NONE);
    assert_eq!(verdict(&line, &[[0.0, 1.0]], at_least(0, 1e300)), Verdict::Holds);
    assert_eq!(verdict(&line, &[[0.0, 1.0]], at_least(0, -1e300)).name(), "violated");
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
    let most = range_of(subject(&model), &whole, &[(0, 1.0)], &search).unwrap().reached.hi;
    for bound in [most - 0.01, most + 0.01] {
        let run = || {
            let found = outcome(&model, &sides, vec![vec![at_least(0, bound)]]);
            (found.verdict, found.stats)
        };
        assert_eq!(crate::simd::portably(1, run), run());
        assert_eq!(crate::simd::portably(3, run), run());
    }
}

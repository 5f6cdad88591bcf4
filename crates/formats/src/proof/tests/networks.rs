use acasxu_core::model::Scaling;
use acasxu_core::model::network::Layer;
use acasxu_core::property::Inequality;
use acasxu_core::tests::networks::{at_least, in_any_order, layer, property, random_layers};
use acasxu_core::{Interval, NetworkModel, OutputKind, Predictor, random};
use rand::Rng;

use super::*;

fn search() -> VerifyOptions {
    VerifyOptions::default().with_node_budget(20_000)
}

fn plain(layers: &[Layer]) -> NetworkModel {
    NetworkModel::of_layers(layers.to_vec()).unwrap()
}

/// Of the points of a grid on -1 to 1, the outputs at the one where `score` is highest.
fn peak(model: &NetworkModel, score: impl Fn(&[f64]) -> f64) -> (Vec<f64>, Vec<f64>) {
    let steps = || (-16..=16).map(|step| f64::from(step) / 16.0);
    let inputs = steps().flat_map(|x| steps().map(move |y| vec![x, y]));
    let each = inputs.map(|input| (model.predict_rows(&input).unwrap(), input));
    each.max_by(|a, b| score(&a.0).total_cmp(&score(&b.0))).unwrap()
}

const SQUARE: [[f64; 2]; 2] = [[-1.0, 1.0]; 2];

/// With units, limits, swapped inputs and an absent output.
fn adapted(layers: &[Layer]) -> NetworkModel {
    let inputs = [0.8, -0.6].map(|range| (Scaling { mean: 0.1, range }, Interval::new(-0.9, 2.0)));
    let model = plain(layers).with_units(inputs, Scaling { mean: 7.0, range: -3.0 }).unwrap();
    let at = |position| (position, Scaling::NONE);
    let model = model.with_inputs_at([1, 0].map(at).into_iter());
    model.with_outputs_at([2, 0, 1].map(at).into_iter(), 4, OutputKind::Costs)
}

#[test]
fn proofs_are_accepted_and_no_advice_proves_away_a_violation() {
    let (mut accepted, mut was_cut) = (0, 0);
    for seed in 0..30 {
        let random = &mut random::stream(seed, &[]);
        let network = adapted(&random_layers(&[2, 10, 9, 3], 1.0, random));
        let (model, count) = (Model::Network(network.clone()), 1 + seed as usize % 3);
        let (outputs, input) = peak(&network, |outputs| outputs[..count].iter().sum());
        assert_eq!(its_prediction(&model, &input), outputs);
        let beyond = |margin: f64| {
            let mut clause = Vec::from_iter((0..count).map(|y| at_least(y, outputs[y] + margin)));
            clause.push(Inequality::at_most(0, 3));
            property(&network, &SQUARE, vec![vec![Inequality::at_most(3, 1)], clause])
        };
        let Some(proof) = proof_of(&model, &beyond(0.05), &search()) else { continue };
        assert_eq!(check(&model, &beyond(0.05), &proof).err(), None, "{seed}");
        (accepted, was_cut) = (accepted + 1, was_cut + usize::from(proof.depth > 0));
        for advice in [with_wrong_advice(proof.clone(), 2, random), proof] {
            assert!(check(&model, &beyond(0.0), &advice).is_err(), "{seed}");
        }
    }
    assert!(accepted > 20 && was_cut > 10, "{accepted} proofs, {was_cut} with cuts");
}

/// Each box is a few hundred floats wide, so that rounding decides and every input can be tried.
#[test]
fn no_bound_that_some_order_of_summation_reaches_is_accepted() {
    for seed in 0..60 {
        let random = &mut random::stream(seed, &[1]);
        let layers = random_layers(&[1, 12, 12, 1], [0.5, 30.0, 3e3][seed as usize % 3], random);
        let first: f32 = random.gen_range(-1.0..1.0);
        let floats = std::iter::successors(Some(first), |x| Some(x.next_up()));
        let floats = Vec::from_iter(floats.take([1, 300][seed as usize % 2]));
        let outputs = floats.iter().map(|&x| in_any_order(&layers, &[x], random)[0]);
        let most = outputs.fold(f64::MIN, f64::max);
        let (network, side) = (plain(&layers), [first, floats[floats.len() - 1]].map(f64::from));
        let is_accepted = |bound: f64| {
            let claim = property(&network, &[side], vec![vec![at_least(0, bound)]]);
            check(&Model::Network(network.clone()), &claim, &no_advice(&claim)).is_ok()
        };
        let size = f64::from(layers[0].weights[0].abs() + layers[0].biases[0].abs()).max(1.0);
        assert!(!is_accepted(most) && is_accepted(most + size.powi(3)), "{seed}");
    }
}

#[test]
fn rounding_overflow_and_a_last_relu_are_part_of_the_claim() {
    let outcome = |layers: &[Layer], side: [f64; 2], clause: Vec<Inequality>| {
        let claim = property(&plain(layers), &[side], vec![clause]);
        check(&Model::Network(plain(layers)), &claim, &no_advice(&claim))
    };
    // On real numbers this is 0. In floats the x beside 10⁸ is lost.
    let cancelling = [
        layer(1, &[1.0, 0.0, 1.0], &[1e8, 1e8, 0.0], true),
        layer(3, &[-1.0, 1.0, 1.0], &[0.0], false),
    ];
    assert!(outcome(&cancelling, [1.0, 3.0], vec![at_least(0, 0.5)]).is_err());
    assert!(outcome(&cancelling, [1.0, 3.0], vec![at_least(0, 1000.0)]).is_ok());

    // On real numbers this is 1 + 200 × 2⁻²⁴. In floats each small term is lost.
    let small = layer(1, &[0.0; 200], &[f32::EPSILON / 2.0; 200], true);
    let lossy = [small, layer(200, &[1.0; 200], &[1.0], false)];
    assert!(outcome(&lossy, [0.0, 1.0], vec![at_least(0, 1.000001).negated()]).is_err());

    // On real numbers this is 0, and in floats it is NaN.
    let huge = [layer(1, &[1e30; 2], &[0.0; 2], true), layer(2, &[1e30, -1e30], &[0.0], false)];
    for side in [[1.0, 2.0], [-1e300, 1e300]] {
        assert!(outcome(&huge, side, vec![at_least(0, 1e100)]).is_err());
    }

    // The box ends short of a spike one float wide, but its end is rounded onto it.
    let (at, steep) = (0.7f32, 2.0 / f32::EPSILON);
    let spike = [layer(1, &[1.0, -1.0], &[-at, at], true), layer(2, &[-steep; 2], &[1.0], true)];
    assert!(outcome(&spike, [0.0, f64::from(at) - 2e-8], vec![at_least(0, 0.9)]).is_err());
    let negative = at_least(0, 0.0).negated();
    assert!(outcome(&spike, [0.0, 1.0], vec![negative.clone()]).is_ok());
    assert!(outcome(&spike, [0.0, 1.0], vec![Inequality { strict: false, ..negative }]).is_err());

    let line = [layer(1, &[1.0], &[0.0], false)];
    let (above, below) = (at_least(0, 0.5), at_least(0, 0.5).negated());
    assert!(outcome(&line, [0.0, 1.0], vec![above.clone(), below.clone()]).is_ok());
    assert!(
        outcome(&line, [0.0, 1.0], vec![above, Inequality { strict: false, ..below }]).is_err()
    );
}

#[test]
fn the_rounding_of_an_outputs_scaling_is_part_of_the_claim() {
    // Beside this mean, outputs are rounded to whole numbers: 0.6 and its half come out 1 apart.
    let scaling = Scaling { mean: 1.5 * 2f64.powi(52), range: 1.0 };
    let network = plain(&[layer(1, &[1.0, 0.5], &[0.0; 2], false)]);
    let network = network.with_units([(Scaling::NONE, Interval::FINITE)], scaling).unwrap();
    let apart = Inequality { terms: vec![(0, -1.0), (1, 1.0)], bound: -1.0, strict: false };
    let claim = property(&network, &[[0.0, 0.6]], vec![vec![apart]]);
    assert!(claim.is_violated_by(&[0.6], &network.predict_rows(&[0.6]).unwrap()));
    assert!(check(&Model::Network(network), &claim, &no_advice(&claim)).is_err());
}

/// What a faulty engine takes the layers to be.
type Fault = fn(&mut [Layer]);

#[test]
fn the_wrong_holds_of_a_faulty_engine_is_refused() {
    let faults: [(&str, Fault); 3] = [
        ("takes a layer's neurons for on", |layers| layers[1].relu = false),
        ("takes a neuron for off", |layers| layers[0].biases[0] = -99.0),
        ("loses a little to rounding", |layers| layers[2].biases[0] -= 1e-3),
    ];
    for (what, fault) in faults {
        let caught = (0..30).filter(|&seed| {
            let mut layers = random_layers(&[2, 10, 9, 1], 1.0, &mut random::stream(seed, &[2]));
            let network = plain(&layers);
            let reached = peak(&network, |outputs| outputs[0]).0[0];
            let claim = property(&network, &SQUARE, vec![vec![at_least(0, reached)]]);
            fault(&mut layers);
            let proof = proof_of(&Model::Network(plain(&layers)), &claim, &search());
            let outcome = proof.map(|proof| check(&Model::Network(network), &claim, &proof));
            outcome.inspect(|outcome| assert!(outcome.is_err(), "{what}, {seed}")).is_some()
        });
        assert!(caught.count() > 2, "the engine was seldom wrong when it {what}");
    }
}

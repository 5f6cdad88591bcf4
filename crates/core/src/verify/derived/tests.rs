//! The engine against dense sampling, and on the edges that sampling cannot see.

use std::f64::consts::PI;

use rand::Rng;

use crate::model::ensemble::{Ensemble, Split, Tree};
use crate::model::network::{Layer, NetworkModel};
use crate::model::{Derivation, Model, OutputKind, Predictor, Wave};
use crate::property::{Property, Relation, Requirement};
use crate::random::{self, Random};
use crate::space::{InputBox, Interval};
use crate::verify::{Provable, Verdict, VerifyOptions, output_range, verify, violations};

const fn wave(wave: Wave, angle: usize, radius: Option<usize>) -> Derivation {
    Derivation::Wave { wave, angle, radius }
}

/// The inputs are a radius, its angle and another angle.
const ANGLE: Derivation = Derivation::Input(1);
const X: Derivation = wave(Wave::Cosine, 1, Some(0));
const Y: Derivation = wave(Wave::Sine, 1, Some(0));
const ALL: [Derivation; 10] = [
    Derivation::Input(0),
    ANGLE,
    Derivation::Input(2),
    Derivation::Constant(0.3),
    X,
    Y,
    wave(Wave::Sine, 1, None),
    wave(Wave::Cosine, 1, None),
    wave(Wave::Sine, 2, None),
    wave(Wave::Cosine, 2, None),
];
const STEPS: usize = 20;

fn trees(inputs: usize, random: &mut Random) -> Model {
    let tree = |_| {
        let mut split = |_| Split {
            input: random.gen_range(0..inputs),
            threshold: random.gen_range(-1.0..1.0),
        };
        let splits = (0..3).map(&mut split).collect();
        Tree::oblivious(splits, (0..8).map(|_| random.gen_range(-1.0..1.0)).collect(), 1).unwrap()
    };
    Model::Ensemble(
        Ensemble::new(inputs, 1, (0..6).map(tree).collect(), OutputKind::Costs).unwrap(),
    )
}

fn network(inputs: usize, random: &mut Random) -> Model {
    let mut values = |count| Vec::from_iter((0..count).map(|_| random.gen_range(-1.0..1.0)));
    let layers = [(inputs, 6, true), (6, 1, false)].map(|(inputs, width, relu)| Layer {
        inputs,
        weights: values(inputs * width),
        biases: values(width),
        relu,
    });
    Model::Network(NetworkModel::of_layers(layers.into()).unwrap())
}

/// A model of some of [`ALL`], a box, and the model's values at the middles of a grid of it.
fn sampled(seed: u64, inner: fn(usize, &mut Random) -> Model) -> (Model, InputBox, Vec<f64>) {
    let random = &mut random::stream(seed, &[]);
    // One model in five needs no cutting, as a model of all regions does not.
    let (pool, fewest) = if seed.is_multiple_of(5) { (&ALL[..4], 4) } else { (&ALL[..], 1) };
    let count = random.gen_range(fewest..=pool.len());
    let own = rand::seq::SliceRandom::choose_multiple(pool, random, count).copied().collect();
    let model = Model::deriving(inner(count, random), own, 3).unwrap();
    let inputs = InputBox::new([0.0..0.5, -PI..1.0, -PI..1.0].map(|starts| {
        let lo = random.gen_range(starts) * f64::from(random.gen_ratio(3, 4));
        Interval::new(lo, lo + random.gen_range(0.0..2.5))
    }));
    let row = |number: usize| {
        let step = |input: usize| (number / STEPS.pow(input as u32) % STEPS) as f64 + 0.5;
        [0, 1, 2].map(|input| inputs[input].lo + inputs[input].width() * step(input) / STEPS as f64)
    };
    let values = model.predict_rows(&Vec::from_iter((0..STEPS.pow(3)).flat_map(row))).unwrap();
    (model, inputs, values)
}

fn at_most(bound: f64, inputs: &InputBox) -> Property {
    let requirement = Requirement::Linear(vec![(0, 1.0)], Relation::AtMost, bound);
    Property::new("p", [inputs.clone()], &requirement, 1).unwrap()
}

fn options(nodes: u64) -> VerifyOptions {
    VerifyOptions::default().with_node_budget(nodes)
}

fn verdict(model: &Model, bound: f64, inputs: &InputBox) -> Verdict {
    verify(Provable::of(model).unwrap(), &at_most(bound, inputs), &options(200_000))
        .unwrap()
        .verdict
}

/// What sampling finds must be found, and a bound with `room` above it must be decided.
fn agrees_with_sampling(models: u64, inner: fn(usize, &mut Random) -> Model, room: f64) {
    let mut proved = 0;
    for seed in 0..models {
        let (model, inputs, values) = sampled(seed, inner);
        let highest = values.into_iter().fold(f64::MIN, f64::max);
        let below = verdict(&model, highest - room.max(1e-9), &inputs);
        assert!(matches!(below, Verdict::Violated(_)), "seed {seed}: {below:?}");
        match verdict(&model, highest + room, &inputs) {
            Verdict::Holds => proved += 1,
            Verdict::Violated(witness) => assert!(inputs.contains(&witness.input)),
            unknown => panic!("seed {seed}: {unknown:?}"),
        }
    }
    assert!(proved > models / 3, "{proved}");
}

#[test]
fn verdicts_on_trees_agree_with_dense_sampling() {
    agrees_with_sampling(120, trees, 0.0);
}

#[test]
fn verdicts_on_networks_agree_with_dense_sampling() {
    agrees_with_sampling(30, network, 0.15);
}

#[test]
fn ranges_and_shares_hold_what_dense_sampling_finds() {
    let mut narrow = 0;
    for seed in 0..12 {
        let (model, inputs, values) = sampled(seed, if seed % 3 == 0 { network } else { trees });
        let subject = Provable::of(&model).unwrap();
        let range = output_range(subject, &inputs, &[(0, 1.0)], &options(3000)).unwrap();
        assert!(values.iter().all(|&value| range.bounds.contains(value)), "seed {seed}");

        let bound = range.reached.middle();
        let found = violations(subject, &at_most(bound, &inputs), &options(10_000)).unwrap();
        let share =
            values.iter().filter(|&&value| value > bound).count() as f64 / values.len() as f64;
        assert!(found.share.lo - 0.05 < share && share < found.share.hi + 0.05, "seed {seed}");
        for listed in &found.boxes {
            let corners = [0, 1].map(|end| listed.iter().map(move |side| [side.lo, side.hi][end]));
            let values =
                model.predict_rows(&Vec::from_iter(corners.into_iter().flatten())).unwrap();
            assert!(values.iter().all(|&value| value > bound), "seed {seed}");
        }
        narrow += usize::from(found.share.width() < 0.2);
    }
    assert!(narrow >= 6, "{narrow}");
}

/// It gives 1 where the first of `own` is above `first` and the second at most `second`, else 0.
fn corner(own: [Derivation; 2], first: f64, second: f64) -> Model {
    let splits = vec![Split { input: 0, threshold: first }, Split { input: 1, threshold: second }];
    let tree = Tree::oblivious(splits, vec![0.0, 1.0, 0.0, 0.0], 1).unwrap();
    let trees = Ensemble::new(2, 1, vec![tree], OutputKind::Costs).unwrap();
    Model::deriving(Model::Ensemble(trees), own.into(), 3).unwrap()
}

fn sector(radii: [f64; 2], angles: [f64; 2]) -> InputBox {
    InputBox::new([radii, angles, [0.0; 2]].map(Interval::from))
}

#[test]
fn a_corner_is_told_from_the_arc_that_just_misses_it() {
    let (model, up_to) = (corner([X, Y], 3.0, -4.0), |radius| sector([0.0, radius], [-PI, PI]));
    assert_eq!(verdict(&model, 0.5, &up_to(5.0 - 1e-9)), Verdict::Holds);
    assert!(matches!(verdict(&model, 0.5, &up_to(5.0 + 1e-9)), Verdict::Violated(_)));
}

#[test]
fn a_violation_on_the_very_edge_of_a_sector_is_found() {
    let model = corner([X, Y], 1.0, 0.0);
    let Verdict::Violated(witness) = verdict(&model, 0.5, &sector([1.0, 2.0], [0.0, 1.0])) else {
        panic!("no witness")
    };
    assert_eq!(witness.input[1], 0.0);
    assert_eq!(verdict(&model, 0.5, &sector([1.0, 2.0], [1e-300, 1.0])), Verdict::Holds);
}

#[test]
fn splits_that_meet_along_a_whole_ray_are_decided() {
    let model = corner([ANGLE, Y], 0.0, 0.0);
    assert_eq!(verdict(&model, 0.5, &sector([1.0, 2.0], [-0.7, 1.0])), Verdict::Holds);
}

//! What `Winners` rules out, against prediction.

use rand::Rng;

use crate::model::ensemble::Ensemble;
use crate::model::network::{Activation, GraphBuilder, NetworkModel};
use crate::model::{Derivation, Model, OutputKind, Predictor, Scaling, Wave, lowest};
use crate::random;
use crate::space::{InputBox, Interval};
use crate::tests::networks::{in_any_order, layer, random_layers};
use crate::tests::*;
use crate::verify::networks::Floors;
use crate::verify::winners::{Bounder, Outputs};
use crate::verify::{Provable, Winners};

fn lowest_outputs(outputs: &[f64]) -> Vec<usize> {
    (0..outputs.len()).filter(|&own| outputs.iter().all(|&other| outputs[own] <= other)).collect()
}

fn may_win(winners: &mut Winners, inputs: &InputBox, output: usize, effort: i32) -> bool {
    winners.may_win(inputs, output, effort) == 1
}

/// Checks that each output that wins or ties is kept, and none that always loses by over `slack`.
/// Returns whether any was ruled out.
fn check_trees(model: &Ensemble, boxes: &[InputBox], slack: f64) -> bool {
    let mut winners = Winners::new(model.into(), InputBox::hull(Vec::from_iter(boxes)).unwrap());
    let mut rules_out = false;
    for inputs in boxes.iter().filter(|inputs| inputs.len() <= 3) {
        let each = cells(model, &[inputs]).into_iter().filter_map(|cell| cell.intersect(inputs));
        let costs = Vec::from_iter(each.map(|cell| model.predict(&cell.middle())));
        for output in 0..model.outputs() {
            let is_within = |slack: f64| {
                costs.iter().any(|all| all.iter().all(|other| all[output] <= other + slack))
            };
            let may = may_win(&mut winners, inputs, output, 60);
            assert!(if may { is_within(slack) } else { !is_within(0.0) }, "{output}: {may}");
            rules_out |= !may;
        }
    }
    rules_out
}

#[test]
fn for_trees_it_is_the_outputs_that_are_lowest_somewhere_or_within_rounding_of_that() {
    let boxes = |family: Family| (family.model(), proptest::collection::vec(family.inputs(), 3));
    let tame = for_cases(300, || Family::tame(boxes), |it| check_trees(&it.0, &it.1, 1e-4));
    let any = for_cases(300, || Family::any(boxes), |it| check_trees(&it.0, &it.1, f64::INFINITY));
    assert!(tame > 0.2 && any > 0.1, "{tame} {any}");
}

/// The network as it is, with ports of every kind, or behind derived inputs.
fn wrapped(network: NetworkModel, kind: u64) -> Model {
    let wave = |wave| Derivation::Wave { wave, angle: 1, radius: Some(2) };
    match kind {
        0 => Model::Network(network),
        1 => {
            let units =
                [-2.0, 0.5, 1.0].map(|range| (Scaling { mean: 0.5, range }, [-3.0, 2.0].into()));
            let network = network.with_units(units, Scaling { mean: 7.0, range: 3.0 }).unwrap();
            let network =
                network.with_inputs_at([2, 0, 1].map(|at| (at, Scaling::NONE)).into_iter());
            let outputs = [4, 0, 3, 2].map(|at| (at, Scaling::NEGATION)).into_iter();
            Model::Network(network.with_outputs_at(outputs, 5, OutputKind::Costs))
        }
        _ => {
            let derivations = vec![wave(Wave::Sine), Derivation::Input(0), wave(Wave::Cosine)];
            Model::deriving(Model::Network(network), derivations, 3).unwrap()
        }
    }
}

#[test]
fn for_networks_it_has_each_output_that_wins_at_a_sample_and_few_more() {
    let mut counts = [(0, 0); 3];
    for seed in 0..24 {
        let random = &mut random::stream(seed, &[]);
        // The pairs of eight outputs need more than one vector.
        let (kind, outputs) = (seed % 3, if seed % 6 == 0 { 8 } else { 4 });
        let mut layers = random_layers(&[3, 12, 12, outputs], 1.0, random);
        layers.last_mut().unwrap().biases.fill(0.0);
        let model = wrapped(NetworkModel::of_layers(layers).unwrap(), kind);
        let (outputs, (seen, more)) = (model.outputs(), &mut counts[kind as usize]);
        let domain = InputBox::new([Interval::new(-4.0, 4.0); 3]);
        let mut winners = Winners::new(Provable::of(&model).unwrap(), domain);
        let mut side = |_| {
            let lo = random.gen_range(-4.0..3.0);
            Interval::new(lo, lo + random.gen_range(0.0..1.0))
        };
        let boxes = Vec::from_iter((0..3 * 150).map(&mut side));
        // They are asked about fifty at once.
        let mut ask = |some| {
            winners.forget();
            assert_eq!(winners.bytes(), 0);
            Vec::from_iter((0..outputs).map(|it| winners.may_win(some, it, 8)))
        };
        let answers = Vec::from_iter(boxes.chunks(3 * 50).map(&mut ask));
        for (number, inputs) in boxes.chunks(3).enumerate() {
            let mut draw = |side: &Interval| {
                side.nearest(side.lo + side.width() * random.gen_range(-0.5..1.5))
            };
            let rows = Vec::from_iter(inputs.iter().cycle().take(3 * 100).map(&mut draw));
            let found = Vec::from_iter(
                model.predict_rows(&rows).unwrap().chunks(outputs).flat_map(lowest_outputs),
            );
            for (output, bits) in answers[number / 50].iter().enumerate() {
                let (may, does) = (bits >> (number % 50) & 1 == 1, found.contains(&output));
                assert!(may || !does, "{seed}: {output} wins in {inputs:?}");
                *seen += usize::from(does);
                *more += usize::from(may && !does);
            }
        }
    }
    // A box around derived inputs holds more than they reach.
    for ((seen, more), ratio) in counts.into_iter().zip([10, 10, 2]) {
        assert!(seen > 1200 && ratio * more < seen, "{counts:?}");
    }
}

#[test]
fn nothing_is_ruled_out_where_rounding_makes_a_tie_or_values_are_too_large_to_bound() {
    for (weight, mean, is_open) in [(1.0, 0.0, false), (1.0, 1e17, true), (1e30, 0.0, true)] {
        let network = NetworkModel::of_layers(vec![layer(1, &[weight, 0.0], &[0.0; 2], false)]);
        let model =
            Model::Network(network.unwrap().with_units([], Scaling { mean, range: 1.0 }).unwrap());
        let inputs = InputBox::new([Interval::new(1.0, 2.0)]);
        let mut winners = Winners::new(Provable::of(&model).unwrap(), inputs.clone());
        assert_eq!([0, 1].map(|output| may_win(&mut winners, &inputs, output, 9)), [is_open, true]);
    }
}

#[test]
fn outputs_in_different_units_are_compared_in_those() {
    let network = NetworkModel::of_layers(vec![layer(1, &[0.0; 3], &[0.0, -0.3, -2.0], false)]);
    let units = [1.0, 10.0, 1.0].map(|range| Scaling { mean: 0.0, range });
    let outputs = units.into_iter().enumerate();
    let model = Model::Network(network.unwrap().with_outputs_at(outputs, 3, OutputKind::Costs));
    let inputs = InputBox::new([Interval::new(1.0, 2.0)]);
    let mut winners = Winners::new(Provable::of(&model).unwrap(), inputs.clone());
    assert_eq!([0, 1, 2].map(|it| may_win(&mut winners, &inputs, it, 9)), [false, true, false]);
}

#[test]
fn it_follows_skip_connections_and_leaky_and_clipped_activations() {
    for activation in [Activation::Relu, Activation::Leaky(0.5), Activation::Clip(-0.5, 0.5)] {
        // The outputs are `activation(x) - 0.25 x` and 0.
        let mut graph = GraphBuilder::new(1).unwrap();
        let bent = graph.activate(&[0], std::iter::repeat(activation)).unwrap();
        let outputs = graph.multiply(&[bent[0], 0], &[1.0, -0.25, 0.0, 0.0]).unwrap();
        let model = Model::Network(graph.finish(&outputs, false).unwrap());
        let side = |lo, hi| InputBox::new([Interval::new(lo, hi)]);
        let mut winners = Winners::new(Provable::of(&model).unwrap(), side(-4.0, 4.0));
        for at in [-3.0, -1.0, 1.0, 3.0] {
            let found = [0, 1].map(|it| may_win(&mut winners, &side(at - 0.5, at + 0.5), it, 9));
            let is_first = activation.at(at) < 0.25 * at;
            assert_eq!(found, [is_first, !is_first], "{activation:?} at {at}");
        }
        // The first output wins or ties only far from the middle.
        assert!(may_win(&mut winners, &side(-0.1, 0.9), 0, 9), "{activation:?}");
    }
}

#[test]
fn a_spike_that_only_ties_is_not_ruled_out() {
    // The second output is 1 but for a dip, a millionth wide, to the first output's 0 at 0.25.
    let steep = f32::from(1u16 << 10).powi(2);
    let layers = vec![
        layer(1, &[steep, -steep], &[-0.25 * steep, 0.25 * steep], true),
        layer(2, &[-1.0, -1.0], &[1.0], true),
        layer(1, &[0.0, -1.0], &[0.0, 1.0], false),
    ];
    let model = Model::Network(NetworkModel::of_layers(layers).unwrap());
    assert_eq!(model.predict_rows(&[0.25, 0.2501]).unwrap(), [0.0, 0.0, 0.0, 1.0]);
    let side = |lo, hi| InputBox::new([Interval::new(lo, hi)]);
    let mut winners = Winners::new(Provable::of(&model).unwrap(), side(-1.0, 1.0));
    let asked =
        [side(0.3, 0.9), side(0.1, 0.37), side(0.25, 0.25), side(-0.9, 0.24), side(2.0, 3.0)];
    let found = asked.map(|inputs| may_win(&mut winners, &inputs, 1, 30));
    assert_eq!(found, [false, true, true, false, true]);
}

/// Two neighbouring `f32` inputs at which different outputs win, if those at `ends` differ.
fn boundary(model: &Model, mut ends: [[f32; 3]; 2]) -> Option<[[f32; 3]; 2]> {
    let winner = |at: [f32; 3]| lowest(&model.predict_rows(&at.map(f64::from)).unwrap());
    let first = Some(winner(ends[0])).filter(|&first| first != winner(ends[1]))?;
    for _ in 0..40 {
        let middle = std::array::from_fn(|at| ends[0][at].midpoint(ends[1][at]));
        ends[usize::from(winner(middle) != first)] = middle;
    }
    Some(ends)
}

/// The outputs that the bounds leave open in boxes that shrink to `at`, each within the one before.
fn contenders(model: &Model, at: [f32; 3]) -> Outputs {
    let Model::Network(network) = model else { panic!("it is a network") };
    let (mut floors, mut known) =
        (Floors::new(network, &[Interval::new(-5.0, 5.0); 3]).unwrap(), None);
    let mut open = floors.outputs();
    for halvings in 0..30 {
        let reach = 0.5f64.powi(halvings);
        let part =
            floors.corners(&at.map(f64::from).map(|at| Interval::new(at - reach, at + reach)));
        let (left, mut new) = floors.bound(known.as_ref(), open, &part);
        open = left;
        if open.count_ones() < 2 {
            break;
        }
        floors.cut(&mut new, open.trailing_zeros() as usize, open, &part);
        known = Some(new);
    }
    open
}

#[test]
fn no_output_is_ruled_out_where_some_order_of_rounding_lets_it_win() {
    let (mut checked, mut ruled_out) = (0, 0);
    for seed in 0..30 {
        let random = &mut random::stream(seed, &[]);
        let mut layers = random_layers(&[3, 20, 20, 20, 4], 1.0, random);
        layers.last_mut().unwrap().biases.fill(0.0);
        let model = Model::Network(NetworkModel::of_layers(layers.clone()).unwrap());
        let domain = InputBox::new([Interval::new(-4.0, 4.0); 3]);
        let mut winners = Winners::new(Provable::of(&model).unwrap(), domain);
        for _ in 0..20 {
            let ends = [0; 2].map(|_| [0; 3].map(|_| random.gen_range(-4.0..4.0)));
            for at in boundary(&model, ends).into_iter().flatten() {
                let inputs = InputBox::new(at.map(|it| Interval::point(it.into())));
                let orders =
                    (0..8).flat_map(|_| lowest_outputs(&in_any_order(&layers, &at, random)));
                let found = Vec::from_iter(orders);
                // The bounds are asked directly, since a winner that is seen is not tried further.
                let open = contenders(&model, at);
                for output in 0..4 {
                    let may = may_win(&mut winners, &inputs, output, 0) && open >> output & 1 == 1;
                    assert!(may || !found.contains(&output), "{seed}: {output} wins at {at:?}");
                    ruled_out += usize::from(!may);
                }
                checked += 1;
            }
        }
    }
    assert!(checked > 200 && ruled_out > 3 * checked / 2, "{ruled_out} in {checked}");
}

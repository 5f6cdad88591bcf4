//! What `Winners` rules out, against prediction.

use rand::Rng;

use crate::model::network::NetworkModel;
use crate::model::{Model, Predictor};
use crate::random;
use crate::space::{InputBox, Interval};
use crate::tests::networks::{layer, random_layers};
use crate::tests::*;
use crate::verify::{Provable, Winners};

fn lowest_outputs(outputs: &[f64]) -> Vec<usize> {
    (0..outputs.len()).filter(|&own| outputs.iter().all(|&other| outputs[own] <= other)).collect()
}

#[test]
fn for_trees_it_is_exactly_the_outputs_that_are_lowest_or_tied_somewhere() {
    let boxes = |family: Family| (family.model(), proptest::collection::vec(family.inputs(), 3));
    let ruled_out = for_cases(
        300,
        || Family::tame(boxes),
        |(model, boxes)| {
            let mut winners =
                Winners::new((&model).into(), InputBox::hull(Vec::from_iter(&boxes)).unwrap());
            let mut rules_out = false;
            for inputs in boxes.iter().filter(|inputs| inputs.len() <= 3) {
                let each =
                    cells(&model, &[inputs]).into_iter().filter_map(|cell| cell.intersect(inputs));
                let found = Vec::from_iter(
                    each.flat_map(|cell| lowest_outputs(&model.predict(&cell.middle()))),
                );
                for output in 0..model.outputs() {
                    assert_eq!(winners.may_win(inputs, output), found.contains(&output));
                    rules_out |= !found.contains(&output);
                }
            }
            rules_out
        },
    );
    assert!(ruled_out > 0.2, "{ruled_out}");
}

#[test]
fn for_networks_it_has_each_output_that_wins_at_a_sample_and_few_more() {
    let (mut seen, mut more) = (0, 0);
    for seed in 0..12 {
        let random = &mut random::stream(seed, &[]);
        let mut layers = random_layers(&[3, 12, 12, 4], 1.0, random);
        layers.last_mut().unwrap().biases.fill(0.0);
        let model = Model::Network(NetworkModel::of_layers(layers).unwrap());
        let domain = InputBox::new([Interval::new(-4.0, 4.0); 3]);
        let mut winners = Winners::new(Provable::of(&model).unwrap(), domain);
        for _ in 0..150 {
            let corner = [0; 3].map(|_| random.gen_range(-4.0..3.0));
            let inputs =
                InputBox::new(corner.map(|lo| Interval::new(lo, lo + random.gen_range(0.0..1.0))));
            let mut draw = |side: &Interval| {
                side.nearest(side.lo + side.width() * random.gen_range(-0.5..1.5))
            };
            let rows = Vec::from_iter(inputs.iter().cycle().take(3 * 100).map(&mut draw));
            let found = Vec::from_iter(
                model.predict_rows(&rows).unwrap().chunks(4).flat_map(lowest_outputs),
            );
            for output in 0..4 {
                let (may, does) = (winners.may_win(&inputs, output), found.contains(&output));
                assert!(may || !does, "{seed}: {output} wins in {inputs:?}");
                (seen, more) = (seen + usize::from(does), more + usize::from(may && !does));
            }
        }
    }
    assert!(seen > 2000 && 20 * more < seen, "{more} more than {seen}");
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
    assert_eq!(asked.map(|inputs| winners.may_win(&inputs, 1)), [false, true, true, false, true]);
}

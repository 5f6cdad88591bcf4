use acasxu_core::{
    InputBox, Predictor, Property, Provable, Relation, Requirement, Verdict, VerifyOptions, simd,
    verify,
};
use rand::Rng;

use super::*;

/// Rings around a point, in units far from 1. The fourth output is never the lowest.
fn rings(seed: u64) -> Dataset {
    let mut random = random::stream(seed, &[]);
    let mut data = Dataset::new(&["x", "y"], &["in", "between", "out", "never"]).unwrap();
    for _ in 0..3000 {
        let [x, y]: [f32; 2] = random.r#gen();
        let radius = (x - 0.5).hypot(y - 0.5);
        let costs = [0.1, 0.3, 0.5, 2.0].map(|ring| 50.0 + 100.0 * (radius - ring).abs());
        data.push(&[1000.0 * x, y], &costs).unwrap();
    }
    data
}

fn small(steps: usize) -> Network {
    Network { layers: vec![17, 10], steps, batch_rows: 128, ..Network::default() }
}

fn rows_of(data: &Dataset) -> Vec<f64> {
    data.rows().iter().map(|&value| value.into()).collect()
}

fn accuracy(model: &Model) -> f64 {
    let test = rings(2);
    let outputs = model.predict_rows(&rows_of(&test)).unwrap();
    let chosen = outputs.chunks(4).map(acasxu_core::model::lowest);
    chosen.zip(test.labels()).filter(|(found, label)| *found == **label as usize).count() as f64
        / test.len() as f64
}

#[test]
fn a_seed_gives_the_same_network_on_every_path_and_thread_count() {
    let data = rings(1);
    for settings in [small(25), Network { objective: Objective::Costs, ..small(25) }] {
        let fit = |seed| match settings.fit_model(&data, &FitContext::new(seed)).unwrap() {
            Model::Network(network) => network.dense().unwrap().clone(),
            _ => unreachable!(),
        };
        let network = fit(1);
        assert!(simd::on_every_path(|| fit(1)).iter().all(|other| *other == network));
        assert!(network != fit(2));
    }
}

#[test]
fn it_learns_advisories_or_costs_and_goes_on_from_the_last_weights() {
    let (data, context) = (rings(1), FitContext::new(1));
    let model = small(400).fit_model(&data, &context).unwrap();
    assert!(accuracy(&model) > 0.96 && model.absent() == [false, false, false, true]);
    assert!(model.predict_rows(&[0.0, 0.0]).unwrap()[..3].iter().sum::<f64>().abs() < 0.01);
    let mut later = context.clone();
    later.last = Some(&model);
    assert!(accuracy(&small(4).fit_model(&data, &later).unwrap()) > 0.9);
    assert!(accuracy(&small(4).fit_model(&data, &context).unwrap()) < 0.7);

    let costs = Network { objective: Objective::Costs, cost_weight: 0.1, ..small(400) };
    let model = costs.fit_model(&data, &context).unwrap();
    let found = model.predict_rows(&[800.0, 0.5]).unwrap();
    assert!(accuracy(&model) > 0.95 && model.kind() == OutputKind::Costs);
    assert!(found.iter().zip([70.0, 50.0, 70.0, 220.0]).all(|(a, b)| (a - b).abs() < 8.0));
}

#[test]
fn a_violated_network_is_trained_until_it_is_proved() {
    let (data, options) = (rings(1), VerifyOptions::default());
    let model = small(400).fit_model(&data, &FitContext::new(1)).unwrap();
    let anchors = rows_of(&data).repeat(20);
    let corner = InputBox::new([Interval::new(0.0, 60.0), Interval::new(0.0, 0.06)]);
    let property = |requirement| Property::new("p", [corner.clone()], &requirement, 4).unwrap();
    let retrained = |property| retrain(&model, &[property], &anchors, &options).unwrap();
    assert_eq!(retrained(property(Requirement::LowestAmong(vec![2]))).rounds, 0);

    // The first needs an output that the network lacks.
    let bounded = Requirement::Linear(vec![(2, 1.0), (1, -1.0)], Relation::AtLeast, 3.0);
    for property in [Requirement::LowestAmong(vec![3]), bounded].map(property) {
        let found = retrained(property.clone());
        let verdict = verify(Provable::of(&found.model).unwrap(), &property, &options).unwrap();
        assert!(found.rounds > 0 && verdict.verdict == Verdict::Holds);
        assert!(accuracy(&found.model) > 0.9);
    }
}

#[test]
fn balancing_keeps_every_bit() {
    let data = rings(1);
    let (network, rows) = (small(1).start(&data, &[0, 2], 1).unwrap(), rows_of(&data));
    let network = network
        .with_inputs_at([0, 1].map(|at| (at, Scaling { mean: 3.0, range: 0.01 })).into_iter());
    let balanced = shape::balanced(&network, &rows).unwrap();
    assert!(balanced.dense() != network.dense());
    assert_eq!(balanced.predict_rows(&rows), network.predict_rows(&rows));
}

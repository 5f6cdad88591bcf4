//! Training rows beside the uniform ones.

use std::sync::Mutex;

use acasxu::{
    Dataset, Ensemble, FitContext, Input, Learner, Predictor, Property, Requirement, Result,
    VerifyOptions, verify,
};
use acasxu_domain::acas::sampler::Sampler;
use acasxu_domain::acas::training::{Trained, train};
use acasxu_domain::train::Boosted;

use super::{demo, inputs, on_threads, property, region};

const UNIFORM_ROWS: usize = 3000;

/// Boosts, and keeps the rows of its last fit.
struct Recorder(Mutex<Option<Dataset>>);

impl Learner for Recorder {
    fn fit(&self, data: &Dataset, context: &FitContext<'_>) -> Result<Ensemble> {
        *self.0.lock().unwrap() = Some(data.clone());
        toml::from_str::<Boosted>("trees = 10\nleaves = 16\nbins = 64").unwrap().fit(data, context)
    }
}

fn train_with(settings: &str, properties: &[Property]) -> (Trained, Dataset) {
    let (oracle, learner) = (demo(), Recorder(Mutex::new(None)));
    let sampler =
        Sampler::new(&oracle, region("1_1"), 1).rejecting(properties).watching(properties);
    let uniform = sampler.draw(2 * UNIFORM_ROWS, 0.5).unwrap().train;
    let extra = toml::from_str(settings).unwrap();
    let trained = train(&learner, &uniform, &sampler, &extra, &|_| ()).unwrap();
    let data = learner.0.into_inner().unwrap().unwrap();
    assert!(data.rows().starts_with(uniform.rows()));
    assert!(inputs(&data).all(|input| Input::domain_box().contains(&input)));
    (trained, data)
}

/// Where the intruder is close, just right of ahead and oncoming.
fn head_on(name: &str, requirement: &Requirement) -> Property {
    let sides = [
        (Input::Rho, 8000.0, 9000.0),
        (Input::Theta, -0.2, -0.1),
        (Input::Psi, 3.1, 3.2),
        (Input::OwnSpeed, 300.1, 300.2),
        (Input::IntruderSpeed, 300.0, 300.0),
    ];
    property(name, &sides, requirement)
}

#[test]
fn each_box_gets_its_rows_unless_the_oracle_fails_all_of_it() {
    let properties = [
        head_on("met", &Requirement::NotLowest(vec![0])),
        property(
            "unmet",
            &[(Input::Rho, 60_759.0, 60_760.0), (Input::Theta, 3.0, 3.1)],
            &Requirement::LowestAmong(vec![4]),
        ),
    ];
    let (trained, data) = train_with("per_box = 500\nuniform = 100", &properties);
    let inside = |property: &Property| inputs(&data).filter(|x| property.covers(x)).count();
    assert_eq!(properties.each_ref().map(inside), [500, 0]);
    assert_eq!((trained.report.in_boxes, data.len()), (500, UNIFORM_ROWS + 600));
    assert!(trained.report.redraws >= 500);
}

#[test]
fn rows_near_boundaries_are_near_boundaries() {
    let settings = "near_boundaries = 9000\nboundary_step = 0.02";
    let (trained, data) = on_threads(1, || train_with(settings, &[]));
    assert_eq!((trained.report.near_boundaries, data.len()), (9000, UNIFORM_ROWS + 9000));
    assert!(data == on_threads(3, || train_with(settings, &[])).1);

    let mut turned: Vec<f64> = inputs(&data).flatten().collect();
    turned.chunks_mut(5).for_each(|row| row[Input::Theta.index()] += 0.1);
    let costs = demo().predict_rows(&turned).unwrap();
    let changes = |(costs, &label): (&[f64], &u8)| costs.iter().any(|&c| c < costs[label as usize]);
    let changed: Vec<bool> = costs.chunks(5).zip(data.labels()).map(changes).collect();
    let share = |rows: &[bool]| rows.iter().filter(|&&row| row).count() as f64 / rows.len() as f64;
    let (uniform, near) = changed.split_at(UNIFORM_ROWS);
    assert!(share(near) > 4.0 * share(uniform), "{} and {}", share(near), share(uniform));
}

#[test]
fn rounds_teach_a_property_and_then_stop() {
    // The demo policy turns right here, which uniform rows are too few to show.
    let sides = [
        (Input::Rho, 38_000.0, 40_000.0),
        (Input::Theta, 0.0, 0.02),
        (Input::Psi, 3.1, 3.13),
        (Input::OwnSpeed, 600.0, 650.0),
        (Input::IntruderSpeed, 600.0, 650.0),
    ];
    let properties = [property("turns", &sides, &Requirement::NotLowest(vec![0]))];
    let verdict = |trained: &Trained| {
        verify(&trained.model, &properties[0], &VerifyOptions::default()).unwrap().verdict.name()
    };
    assert_eq!(verdict(&train_with("", &properties).0), "violated");
    let (trained, data) = train_with("rounds = 9\nper_counterexample = 400", &properties);
    assert_eq!(verdict(&trained), "holds");
    let rounds = trained.report.rounds.len();
    assert!((1..9).contains(&rounds) && trained.report.rounds[0] == ["turns"]);
    assert_eq!(data.len(), UNIFORM_ROWS + 400 * rounds);
}

use std::collections::HashSet;
use std::f64::consts::PI;

use acasxu_core::Predictor;

use super::*;
use crate::acas::{Advisory, Input};
use crate::simulate::conditions::{Conditions, region};
use crate::simulate::trace::trace;
use crate::simulate::{Encounter, EncounterSet};

/// The same costs at every input.
struct Fixed([f64; Advisory::COUNT]);

impl Predictor for Fixed {
    fn inputs(&self) -> usize {
        Input::COUNT
    }

    fn outputs(&self) -> usize {
        Advisory::COUNT
    }

    fn predict_rows(&self, rows: &[f64]) -> Result<Vec<f64>> {
        Ok(self.0.repeat(rows.len() / Input::COUNT))
    }
}

const SILENT: [f64; 5] = [0.0, 5.0, 5.0, 9.0, 9.0];

fn teacher(at: Region, costs: [f64; 5]) -> Model {
    EncounterTraining::default().teacher(at, Model::Function(Arc::new(Fixed(costs))))
}

fn label(previous: Advisory, level: usize, costs: [f64; 5], inputs: [f64; 5]) -> Advisory {
    Advisory::chosen(&teacher(region(previous, level), costs).predict_rows(&inputs).unwrap())
}

fn over_silence() -> Policy {
    Policy::new("teacher", Region::all().map(|at| (at, teacher(at, SILENT))))
}

#[test]
fn look_ahead_alone_avoids_what_a_silent_oracle_would_hit() {
    let policy = over_silence();
    for set in [EncounterSet::Aimed, EncounterSet::Vertical] {
        for start in (0..25).map(|number| set.encounter(1, number)) {
            let outcome = trace(&policy, &start, &Conditions::default()).unwrap().outcome;
            assert!(outcome.closest > 1000.0, "{start:?}: {outcome:?}");
        }
    }
}

#[test]
fn look_ahead_turns_away_only_if_separation_is_lost_when_they_meet() {
    // They meet in 20 s, with the intruder 1,000 ft to the left.
    let (coc, near) = (Advisory::ClearOfConflict, [20_000.0, 0.05, PI, 400.0, 600.0]);
    assert_eq!([0, 4].map(|level| label(coc, level, SILENT, near)), [Advisory::StrongRight; 2]);
    assert_eq!([1, 8].map(|level| label(coc, level, SILENT, near)), [coc; 2]);
}

#[test]
fn an_alert_waits_until_its_side_is_clear_and_then_goes_on() {
    let (coc, left) = (Advisory::ClearOfConflict, Advisory::WeakLeft);
    let (far, doubtful) = ([50_000.0, 2.0, 2.0, 600.0, 600.0], [3.0, 0.0, 0.5, 9.0, 9.0]);
    assert_eq!(label(coc, 0, doubtful, far), coc);
    assert_eq!(label(left, 0, doubtful, far), left);
    assert_eq!(label(coc, 0, [3.0, 0.0, 1.5, 0.1, 9.0], far), left);
}

#[test]
fn no_round_flies_an_encounter_of_a_test_set_or_of_another_round() {
    let settings = &EncounterTraining { count: 300, ..Default::default() };
    let (policy, cancel) = (&over_silence(), &Cancel::default());
    let tested = |set: EncounterSet| (0..300).map(move |number| set.encounter(1, number));
    let mut all = Vec::from_iter(EncounterSet::ALL.into_iter().flat_map(tested));
    for (plane, number) in [(Plane::In, 0), (Plane::In, 1), (Plane::Out, 0)] {
        let round = Round {
            settings,
            plane,
            number,
            seed: 1,
            policy,
            teacher: policy,
            minds_missed_alerts: false,
            cancel,
        };
        all.extend(round.starts(&mut round.stream(&[0])));
    }
    let speeds: HashSet<u64> = all.iter().map(|each: &Encounter| each.v_own.to_bits()).collect();
    assert_eq!(speeds.len(), (EncounterSet::ALL.len() + 3) * 300);
}

//! `acasxu simulate`: the dynamics, the figures, the search, and what is refused.

mod equipage;
mod guard_in_c;
mod reach;
mod reference;

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use acasxu::operations::{self, SimulateOptions};
use acasxu::{
    Advisory, Encounter, EncounterSet, Ensemble, Model, OutputKind, Policy, Region, Tree,
};

use crate::support::{Exited, run};

fn simulate(folder: impl AsRef<Path>, line: &str) -> Exited {
    run(folder, ["simulate"].into_iter().chain(line.split(' ')))
}

fn rows(path: impl AsRef<Path>) -> Vec<BTreeMap<String, String>> {
    csv::Reader::from_path(path).unwrap().deserialize().map(Result::unwrap).collect()
}

fn number(row: &BTreeMap<String, String>, column: &str) -> f64 {
    row[column].parse().unwrap()
}

fn always(advisory: Advisory) -> Policy {
    let costs = Advisory::ALL.map(|each| f64::from(each != advisory)).to_vec();
    let tree = Tree::oblivious(Vec::new(), costs, 5).unwrap();
    let model = Ensemble::new(5, 5, vec![tree], OutputKind::Costs).unwrap();
    Policy::new(advisory.name(), Region::all().map(|at| (at, Model::Ensemble(model.clone()))))
}

#[test]
fn a_strong_turn_flies_its_circle_after_the_delay() {
    // A standing intruder at the circle's centre keeps its distance: two seconds on, and to the left.
    let radius = 300.0 / 3f64.to_radians();
    let (rho, theta) = (radius.hypot(600.0), radius.atan2(600.0));
    let mut options = SimulateOptions::default();
    let start = Encounter::new([rho, theta, 0.0, 300.0, 0.0]);
    (options.encounters, options.delay) = (vec![operations::Encounters::List(vec![start])], 2);
    let found = &operations::simulate(&[always(Advisory::StrongLeft)], &options).unwrap()[0];
    let chords_middle = radius * 1.5f64.to_radians().cos();
    assert!((found.worst[0].closest - chords_middle).abs() < 1e-6, "{found:?}");
    assert_eq!((found.alert_seconds, found.reversals), (300.0, 0));
}

#[test]
fn with_no_alert_every_aimed_encounter_is_an_nmac_and_none_is_induced() {
    let mut options = SimulateOptions::default();
    let sets = [EncounterSet::Aimed, EncounterSet::Vertical, EncounterSet::Wide];
    (options.encounters, options.count) = (sets.map(operations::Encounters::Set).to_vec(), 400);
    let policies = [Advisory::ClearOfConflict, Advisory::StrongLeft].map(always);
    let found = operations::simulate(&policies, &options).unwrap();
    for straight in found.iter().step_by(2) {
        assert_eq!((straight.risk_ratio, straight.induced, straight.alerted), (Some(1.0), 0, 0));
    }
    // One in twenty of the wide ones would miss by under 500 ft.
    assert!(found[0].nmacs == 400 && found[2].nmacs == 400 && (8..36).contains(&found[4].nmacs));
    let versus = found[1].versus.as_ref().unwrap();
    assert!(versus.significant && versus.only_there == 400 - found[1].nmacs);
}

#[test]
fn the_figures_are_those_of_the_rows_at_any_number_of_threads() {
    let folder = tempfile::tempdir().unwrap();
    let line = "demo --encounters turning --count 1100 --noise theta=3deg --delay 9 --json";
    let [one, three] =
        [1, 3].map(|n| simulate(&folder, &format!("{line} --threads {n} --rows {n}.csv")).exits(0));
    let flown = rows(folder.path().join("1.csv"));
    assert!(one.stdout == three.stdout && flown == rows(folder.path().join("3.csv")));
    let has =
        |row: &BTreeMap<String, String>, digits: [char; 2]| row["advisories"].contains(digits);
    let count = |test: &dyn Fn(&_) -> bool| flown.iter().filter(|row| test(row)).count();
    let found = &one.json()["simulations"][0];
    assert_eq!(found["nmacs"], count(&|row| number(row, "closest") < 500.0));
    assert_eq!(found["alerted"], count(&|row| has(row, ['1', '3']) || has(row, ['2', '4'])));
    assert_eq!(found["reversals"], count(&|row| has(row, ['1', '3']) && has(row, ['2', '4'])));
    assert_ne!(found["reversals"], 0);
}

#[test]
fn a_search_writes_collisions_within_its_ranges_that_fly_again() {
    let folder = tempfile::tempdir().unwrap();
    simulate(&folder, "demo --search --count 400 --delay 20 --v-own 100,150").exits(0);
    let found = rows(folder.path().join("collisions.csv"));
    assert!(!found.is_empty() && found.iter().all(|row| number(row, "v_own") <= 150.0));
    let again = simulate(&folder, "demo --encounters collisions.csv --delay 20 --json").exits(0);
    assert_eq!(again.json()["simulations"][0]["nmacs"], found.len());
    let none = simulate(&folder, "demo --search --count 3 --v-own 1100,1200").exits(0);
    assert!(none.stdout.contains("no collision was found") && !none.stdout.contains("safe"));
}

#[test]
fn what_cannot_be_flown_is_refused_by_name() {
    let folder = tempfile::tempdir().unwrap();
    let table = "rho,theta,psi,v_own,v_int\n9000,0,3,200,200\n9000,0,180,200,200\n";
    fs::write(folder.path().join("degrees.csv"), table).unwrap();
    for (line, words) in [
        ("demo --encounters degrees.csv", &["degrees.csv", "3", "psi is 180", "(deg)"][..]),
        ("demo --encounters aimd", &["`aimd`", "aimed"]),
        ("demo --taus 0,1,5", &["nine"]),
        ("demo --noise 100", &["rho=100ft"]),
        ("demo --delay 21", &["`delay` is 21"]),
        ("demo --search --tau 1,5", &["no intruder arrives"]),
    ] {
        simulate(&folder, line).fails_with(words);
    }
    let at = Region::new(1, 1).unwrap();
    let partial = Policy::new("mine", [(at, operations::demo_oracle(at))]);
    let error = operations::simulate(&[partial], &SimulateOptions::default()).unwrap_err();
    assert!(error.message().contains("mine has no model for regions 2_1, 3_1, 4_1, 5_1"));
}

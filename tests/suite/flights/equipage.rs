//! Slow and narrowed sets, the guard, and an intruder that follows a policy.

use acasxu::operations::{self, Control, Encounters, Simulate, SimulateOptions};
use acasxu::{Advisory, Encounter, EncounterSet, Guard};

use super::{always, number, rows, simulate};

#[test]
fn slow_and_narrowed_sets_have_their_speeds_and_are_flown_to_their_closest_approach() {
    let slow = Vec::from_iter((0..300).map(|at| EncounterSet::Slow.encounter(1, at)));
    assert!(slow.iter().all(|start| start.v_own < 400.0 && start.v_int < 400.0));
    assert!(slow.iter().filter(|start| start.v_own + start.v_int < 400.0).count() > 50);

    let mut options = SimulateOptions::default();
    let sets = [EncounterSet::Slow, EncounterSet::Aimed, EncounterSet::Vertical];
    (options.encounters, options.count) = (sets.map(Encounters::Set).to_vec(), 50);
    for speeds in [None, Some([100.0, 0.0]), Some([200.0, 185.0])] {
        [options.v_own, options.v_int] = [0, 1].map(|at| speeds.map(|both| [both[at]; 2].into()));
        for found in operations::simulate(&[always(Advisory::ClearOfConflict)], &options).unwrap() {
            let start = found.worst[0].start;
            assert!(found.nmacs == 50 && speeds.is_none_or(|it| it == [start.v_own, start.v_int]));
        }
    }
    let folder = tempfile::tempdir().unwrap();
    simulate(&folder, "demo --encounters slow --v-own 500,600").fails_with(&["slow", "100 to 400"]);
    simulate(&folder, "demo --guard 0").fails_with(&["margin"]);
}

#[test]
fn a_guard_keeps_its_margin_whatever_the_policy_advises() {
    let mut options = SimulateOptions::default();
    let sets = [EncounterSet::Aimed, EncounterSet::Wide, EncounterSet::Slow];
    (options.encounters, options.count) = (sets.map(Encounters::Set).to_vec(), 100);
    let guard = Guard::new(1000.0).unwrap();
    let policies =
        [Advisory::ClearOfConflict, Advisory::WeakLeft].map(|a| always(a).guarded(guard));
    let found = operations::simulate(&policies, &options).unwrap();
    assert!(found.iter().all(|each| each.worst[0].closest > 999.99), "{found:?}");
    // It waits for the last moment, and leaves alone those that pass wide.
    assert!(found[0].worst[0].closest < 1010.0 && found[0].model == "COC+guard");
    let stepped_in = |at: usize| found[at].guard.unwrap().stepped_in;
    assert!(stepped_in(0) == 100 && stepped_in(2) == found[2].alerted && stepped_in(2) < 30);
}

#[test]
fn the_command_flies_each_policy_with_its_guard_and_without() {
    let folder = tempfile::tempdir().unwrap();
    let line = "demo --count 40 --v-own 100,150 --guard 1km --rows flown.csv";
    assert!(simulate(&folder, line).exits(0).stdout.contains("guarded"));
    let flown = rows(folder.path().join("flown.csv"));
    assert_eq!([&flown[0]["model"], &flown[40]["model"]], ["demo", "demo+guard"]);
    assert!(flown.iter().all(|row| number(row, "v_own") <= 150.0));
}

#[test]
fn an_equipped_intruder_flies_what_ownship_would_in_its_place() {
    let demo = || operations::demo_policy();
    let closest = |own, intruder, start: Encounter| {
        let (given, intruder) = (Some(Encounters::List(vec![start])), Some(intruder));
        let mut request = Simulate { given, intruder, ..Simulate::default() };
        request.settings.delay = Some(2);
        request.run(&[own], &Control::default()).unwrap().simulations[0].worst[0].closest
    };
    for start in (0..6).map(|at| EncounterSet::Aimed.encounter(1, at)) {
        let Encounter { rho, theta, psi, v_own, v_int, .. } = start;
        let back = (theta + std::f64::consts::PI - psi).rem_euclid(std::f64::consts::TAU);
        let swapped = Encounter::new([rho, back, -psi, v_int, v_own]);
        let straight = || always(Advisory::ClearOfConflict);
        let (here, there) =
            (closest(demo(), straight(), start), closest(straight(), demo(), swapped));
        assert!(here > 500.0 && (here - there).abs() < 1e-6, "{here} and {there}");
    }
}

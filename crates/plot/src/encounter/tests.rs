//! Flights whose geometry is known, checked on their pictures.

use std::f64::consts::PI;

use acasxu_core::Cancel;
use acasxu_domain::simulate::{Run, Source};
use acasxu_domain::{Advisory, Conditions, Encounter, Input, Policy, Region, Simulation};

use super::super::draw::Layout;
use super::super::tests::{elements, model};
use super::*;

/// Gives `advisory` within 10,000 ft.
fn policy(name: &str, advisory: Advisory) -> Policy {
    let near = model(&[(0, 10_000.0)], |leaf| [advisory, Advisory::ClearOfConflict][leaf]);
    Policy::new(name, Region::all().map(|region| (region, acasxu_core::Model::clone(&near))))
}

fn courses(start: &Encounter, names: &[&str]) -> Vec<Course> {
    let advisories = [Advisory::ClearOfConflict, Advisory::StrongLeft].into_iter().cycle();
    let course = |(name, advisory): (&&str, _)| {
        Course::fly(&policy(name, advisory), start, &Conditions::default()).unwrap()
    };
    names.iter().zip(advisories).map(course).collect()
}

fn draw(start: &Encounter, courses: &[Course], width: Option<f64>) -> super::super::Picture {
    EncounterPicture::new("An encounter".into(), start, &Conditions::default(), courses, true)
        .draw(&Layout { width, ..Layout::default() })
}

/// Head on, 300 ft to the left. They pass after 20.5 s, 583 ft apart at the seconds either side.
fn head_on() -> Encounter {
    Encounter::new([300f64.hypot(20_500.0), 300f64.atan2(20_500.0), PI, 500.0, 500.0])
}

#[test]
fn the_closest_approach_is_drawn_between_seconds_and_to_the_scale_of_its_circle() {
    let courses = courses(&head_on(), &["straight", "left"]);
    assert!((courses[0].closest_time() - 20.5).abs() < 1e-9);
    for course in &courses {
        let drawn = course.range(course.closest_time());
        assert!((drawn - course.trace.outcome.closest).abs() < 1e-6, "{drawn}");
    }
    let picture = draw(&head_on(), &courses, None);
    assert_eq!(picture.svg().matches("NMAC, ").count(), 1);
    let circle = &elements(picture.svg(), "nmac")[0];
    let [x, y, radius] = ["cx", "cy", "r"].map(|name| circle[name].parse::<f64>().unwrap());
    // Two overviews come first.
    let placed = &elements(picture.svg(), "intruder")[2]["transform"];
    let at: Vec<f64> = placed.split(['(', ' ', ')']).flat_map(str::parse).collect();
    assert!((at[0] - x).abs() < 0.2 && ((y - at[1]) / radius - 0.6).abs() < 0.01, "{placed}");
    assert_eq!((elements(picture.svg(), "SL").len(), elements(picture.svg(), "SR").len()), (2, 0));
}

#[test]
fn a_slow_aircraft_fills_its_panel_until_the_intruder_is_asked_for_further_out() {
    let start = Encounter::new([60_000.0, -1.47, PI / 2.0, 100.0, 1000.0]);
    let (courses, conditions) = (courses(&start, &["straight"]), Conditions::default());
    let height = |second| {
        let usual = EncounterPicture::new(String::new(), &start, &conditions, &courses, false);
        EncounterPicture { second, ..usual }.extent()[1].width()
    };
    assert!(height(None) < 10_000.0 && height(Some(60)) == height(None));
    assert!(height(Some(0)) > 60_000.0);
    assert!(draw(&start, &courses, None).svg().contains(">59\u{a0}s<"), "when it comes into view");
}

#[test]
fn out_of_plane_the_approach_that_counts_is_when_tau_runs_out() {
    let course = &courses(&head_on().with_tau(25), &["straight"])[0];
    assert_eq!(course.outcome().replace('\u{a0}', " "), "closest 4,509 ft at 25 s");
}

#[test]
fn any_encounter_is_legible_at_any_width() {
    let long = "a policy with a very long name ".repeat(3);
    let (mut never_level, mut instant) = (head_on().with_tau(20), head_on());
    (never_level.tau_rate, instant.seconds) = (0, Some(0));
    let crossing = Encounter::new([60_000.0, -1.4, 1.5, 150.0, 1100.0]);
    for start in [head_on(), crossing, never_level, instant, Encounter::default()] {
        for names in [&["a"][..], &["network", "paper", &long], &["a", "b", "c", "d", "e"]] {
            for width in [None, Some(288.0), Some(1000.0)] {
                let picture = draw(&start, &courses(&start, names), width);
                picture.assert_legible();
                assert!(!picture.svg().contains("NaN") && !picture.svg().contains("inf"));
            }
        }
    }
}

#[test]
fn the_map_at_a_second_is_the_one_that_the_policy_flew_by() {
    let courses = courses(&head_on(), &["straight", "left"]);
    let left = [policy("left", Advisory::StrongLeft)];
    let picture = moment_map(&courses, 15, &left, &Layout::default());
    assert!(picture.unwrap().svg().contains("left gives SL, in region\u{a0}4_1"));
    // It has turned left at 3° a second since second 11.
    let psi = moment_input(&courses, 15, 1, (0.6, 0.5)).unwrap()[Input::Psi.index()];
    assert!((psi.to_degrees() - 168.0).abs() < 1e-9, "{psi}");
}

/// Three NMACs and a wide miss.
fn simulation() -> Simulation {
    let crossing = Encounter::new([100.0, 0.0, -0.1, 1200.0, 0.0]);
    let starts = [head_on(), head_on(), crossing, Encounter::new([2550.0, PI, PI, 500.0, 500.0])];
    let run = Run {
        policy: &policy("straight", Advisory::ClearOfConflict),
        source: &Source::list("four", starts.map(|start| (String::new(), start)).into()),
        conditions: &Conditions::default(),
        baseline: None,
        cancel: &Cancel::default(),
        progress: &|_| (),
    };
    run.fly(None).unwrap()
}

#[test]
fn the_charts_of_many_encounters_count_each_where_it_belongs() {
    let found = [simulation()];
    let shares: Vec<(f64, f64)> = outcomes::cumulative(&found[0]).collect();
    assert!([(500.0, 0.75), (2000.0, 0.75), (4000.0, 1.0)].iter().all(|at| shares.contains(at)));
    let (_, counts) = outcomes::counts(&found[0], [Input::Psi, Input::OwnSpeed]);
    let filled = counts.iter().enumerate().filter(|cell| *cell.1 > 0);
    let filled: Vec<_> = filled.map(|(cell, &count)| (cell / 12, cell % 12, count)).collect();
    assert_eq!(filled, [(0, 5, 1), (6, 11, 2)], "rows run down from the highest speed");
    separation_chart(&found, false, &Layout::default()).assert_legible();
    nmac_map(&found, false, &Layout::default()).unwrap().assert_legible();
}

//! Proofs and maps of encounters in which tau counts down.

use super::*;

/// A model for each region, as a policy and as a list.
fn by_region(model: impl Fn(Region) -> Model) -> (Policy, Vec<Model>) {
    let models = Vec::from_iter(Region::all().map(model));
    (Policy::new("mine", Region::all().zip(models.iter().cloned())), models)
}

#[test]
fn out_of_plane_the_pixels_have_every_state_on_the_way_to_a_collision() {
    // Each level of tau has an advisory of its own, so a second given to the wrong level shows.
    let (policy, models) = by_region(|at| advising(Advisory::ALL[at.index() % 9 % 5]));
    let (speeds, deadline) = ([200.0, 0.0].map(Interval::point), no_deadline());
    let (mut winners, mut random) = (winners(&provable(&models), speeds), random::stream(5, &[]));
    let fineness = Fineness { late: 0, questions: u32::MAX, ..COARSE };
    let slice = Slice::all(speeds, 1).next().unwrap();
    let mut backward = Backward::new(slice, fineness, &mut winners, &deadline);
    // The second sector meets the answers that the first has left in the tiles.
    for sector in [0, 1] {
        backward.seed_sector(sector).unwrap();
        for tau in 1..=93 {
            backward.go_back(tau - 1).unwrap();
            let fly = |[x, y]: [f64; 2], psi| {
                let start = Encounter::new([x.hypot(y), y.atan2(x), psi, 200.0, 0.0]).with_tau(tau);
                trace(&policy, &start, &Conditions::default()).unwrap()
            };
            // Ownship's track does not depend on the intruder, which waits near the end of it.
            let track = fly([1000.0, 0.0], 0.0).moments;
            let (end, last) = (track[tau as usize].own, track[tau as usize - 1].own);
            for _ in 0..20 {
                let heading = (sector + 1) as f64 * TAU / 12.0 + random.gen_range(-0.25..0.25);
                let psi = (last.heading - heading + PI).rem_euclid(TAU) - PI;
                let (sin, cos) = random.gen_range(0.0..TAU).sin_cos();
                let flown = fly([end.x + 499.9 * cos, end.y + 499.9 * sin], psi);
                assert!(flown.outcome.is_nmac());
                let (place, heading) = Framed::new(psi, speeds, 1).state(&flown.moments[0]);
                assert!(backward.has(place, heading, ClearOfConflict), "{sector} {tau}");
                assert!(
                    tau > 20 || !backward.has([place[0] + 3000.0, place[1]], heading, StrongLeft)
                );
            }
        }
        backward.give_up();
    }
}

#[test]
fn out_of_plane_a_map_rests_on_the_models_of_every_tau() {
    let (usual, late) = (models(None), models(Some(deaf())));
    // Above 402 ft/s it begins an alert only when tau is 3 s or less.
    let (policy, _) = by_region(|at| {
        (if at.tau_seconds() > 1 { &late } else { &usual })[at.previous_advisory().index()].clone()
    });
    let run = |vertical| survey(&policy, [[395.0, 415.0], [0.0; 2]], vertical);
    assert_eq!(run(false).unwrap().verdict, Answer::Holds);
    let map = run(true).unwrap();
    assert_eq!((map.proved_share, map.violated_share), (0.25, 0.75));
    let start = map.cells[1].collision.unwrap();
    assert!(start.rho >= 60_760.0 && start.tau > 100 && map.claim.contains("counted down"));
    assert!(trace(&policy, &start, &Conditions::default()).unwrap().outcome.is_nmac());
}

#[test]
fn out_of_plane_a_needle_is_never_proved_if_a_flight_meets_it_at_its_tau() {
    let ((start, at), usual) = (first_alert(&models(None), 0.7), models(None));
    let needled = models(Some(needle(at, 3.0)));
    let speeds = [Interval::new(400.0, 401.0), Interval::point(0.0)];
    // The wrong turn collides about 16 s later, which is far from the other levels.
    for (taus, is_safe) in [([10, 20], false), ([60, 100], true)] {
        let (policy, models) = by_region(|at| {
            let models = if taus.contains(&at.tau_seconds()) { &needled } else { &usual };
            models[at.previous_advisory().index()].clone()
        });
        let collides = |tau| {
            let start = Encounter::new(start).with_tau(tau);
            trace(&policy, &start, &Conditions::default()).unwrap().outcome.is_nmac()
        };
        assert_eq!((130..250).any(collides), !is_safe);
        let left = unproved(&provable(&models), speeds, ALL_SECTORS, COARSE, &no_deadline());
        assert_eq!(left == 0, is_safe);
        let map = survey(&policy, speeds.map(|side| [side.lo, side.hi]), true);
        assert_eq!(map.unwrap().verdict == Answer::Holds, is_safe);
    }
}

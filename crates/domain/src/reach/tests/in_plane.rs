//! Proofs and maps of encounters in plane.

use super::*;

#[test]
fn the_pixels_have_every_state_on_the_way_to_a_collision() {
    let (models, mut random, deadline) = (models(None), random::stream(3, &[]), no_deadline());
    for (v_int, parts, late, seconds) in [(0.0, 1, 2, 9), (410.0, 2, 0, 6)] {
        let speeds = [Interval::point(400.0), Interval::new(v_int, v_int + 1.0)];
        let mut winners = winners(&provable(&models), speeds);
        let fineness = Fineness { parts, late, ..COARSE };
        let slice = Slice::all(speeds, parts).last().unwrap();
        let mut backward = Backward::new(slice, fineness, &mut winners, &deadline);
        each_bit(ALL_SECTORS).try_for_each(|sector| backward.seed_sector(sector)).unwrap();
        (0..seconds).try_for_each(|second| backward.go_back(second)).unwrap();
        let (policy, mut checked, mut spared) = (policy(&models), 0, 0);
        for _ in 0..6000 {
            let [v_own, v_int] = speeds.map(|side| within(side, &mut random));
            let (rho, psi) = (random.gen_range(500.0..3200.0), random.gen_range(-PI..PI));
            let theta = collision_bearing(psi, v_own, v_int) + random.gen_range(-0.4..0.4);
            let framed = Framed::new(psi, speeds, parts);
            let flown = fly(&policy, [rho, theta, psi, v_own, v_int], seconds);
            let collides = |two: &[Moment]| {
                let [from, to] = [0, 1].map(|at| framed.state(&two[at]).0);
                least_square(from, [to[0] - from[0], to[1] - from[1]], 0.0, 1.0).sqrt() < 500.0
            };
            let last = flown.moments.windows(2).position(collides).map(|second| second + 1);
            let (place, heading) = framed.state(&flown.moments[0]);
            spared += usize::from(!backward.has(place, heading, ClearOfConflict));
            let last = last.filter(|_| framed.part + 1 == parts as usize);
            for moment in &flown.moments[..last.unwrap_or(0)] {
                let (place, heading) = framed.state(moment);
                assert!(
                    backward.has(place, heading, moment.region.previous_advisory()),
                    "{moment:?}"
                );
                checked += 1;
            }
        }
        assert!(checked > 1000 && spared > 1000, "{checked} {spared}");
    }
}

/// The proof must fail exactly if the flight from `start` collides.
fn check_needle(models: &[Model], start: [f64; 5], is_safe: bool) {
    let flown = fly(&policy(models), start, 200);
    assert_eq!(flown.outcome.is_nmac(), !is_safe);
    let speeds = [Interval::new(400.0, 401.0), Interval::point(0.0)];
    let left = unproved(&provable(models), speeds, ALL_SECTORS, COARSE, &no_deadline());
    assert_eq!(left == 0, is_safe);
    if is_safe {
        return;
    }
    // The sector of the collision fails, and does so again after that failure. Most others do not.
    let [.., psi, _, _] = flown.moments.iter().min_by(by_range).unwrap().inputs;
    let sector = (((-psi / TAU * 12.0) - 0.5).rem_euclid(12.0)) as usize;
    assert!(left >> sector & 1 == 1 && left.count_ones() < 6, "{sector} {left:b}");
    let (mut winners, deadline) = (winners(&provable(models), speeds), no_deadline());
    let slice = Slice::all(speeds, 1).next().unwrap();
    let mut backward = Backward::new(slice, COARSE, &mut winners, &deadline);
    assert_eq!([sector; 2].map(|sector| backward.close(sector)), [Err(Failure::Open); 2]);
    // Nor does it close when it is cut short again and again.
    let mut backward =
        Backward::new(slice, Fineness { questions: 500, ..COARSE }, &mut winners, &deadline);
    assert!((0..10).all(|_| backward.close(sector).is_err()));
}

fn by_range(a: &&Moment, b: &&Moment) -> std::cmp::Ordering {
    a.inputs[0].total_cmp(&b.inputs[0])
}

#[test]
fn a_needle_of_a_wrong_advisory_in_trees_is_never_proved() {
    // SL is cheaper than the right advisory, SR, where psi wraps; or the two tie; or SL stays dearer.
    for (psi, by, is_safe) in [(-PI, 3.0, false), (0.7, 2.0, false), (0.7, 1.99, true)] {
        let (start, at) = first_alert(&models(None), psi);
        check_needle(&models(Some(needle(at, by))), start, is_safe);
    }
}

#[test]
fn a_proof_with_no_time_or_too_few_questions_proves_nothing() {
    let options = VerifyOptions { timeout: Some(Duration::ZERO), ..VerifyOptions::default() };
    let (speeds, deadline) = ([400.0, 0.0].map(Interval::point), Deadline::starting_now(&options));
    let (models, hasty) = (models(None), Fineness { questions: 10, ..COARSE });
    for (fineness, deadline) in [(COARSE, deadline), (hasty, no_deadline())] {
        assert_eq!(unproved(&provable(&models), speeds, 0b1101, fineness, &deadline), 0b1101);
    }
}

/// Networks that advise much as `models` do. In the one that begins an alert, the cost of SL dips
/// `by` so much within a foot and 10⁻⁴ radians of `at`.
fn networks(at: [f64; 5], by: f32) -> Vec<Model> {
    let layer = |weights: Vec<f32>, biases: Vec<f32>, relu| Layer {
        inputs: weights.len() / biases.len(),
        weights,
        biases,
        relu,
    };
    let model = |previous| {
        // The range, the bearing plus 4, and then how far three inputs are to each side of `at`.
        let mut rows = vec![(0, 1e-3, 0.0), (1, 1.0, 4.0)];
        for (input, steep) in [(0, 1.0), (1, 1e4), (2, 1e4)] {
            rows.extend([steep, -steep].map(|slope| (input, slope, -slope * at[input] as f32)));
        }
        let row = |&(input, slope, _)| (0..5).map(move |at| if at == input { slope } else { 0.0 });
        let first =
            layer(rows.iter().flat_map(row).collect(), rows.iter().map(|it| it.2).collect(), true);
        let mut weights = vec![0.0; 3 * 8];
        (weights[0], weights[8 + 1]) = (1.0, 1.0);
        weights[2 * 8 + 2..].fill(-1.0);
        let dip = if previous == ClearOfConflict { -by } else { 0.0 };
        let costs = Advisory::ALL.map(|advisory| match (previous, advisory) {
            (_, ClearOfConflict) => ([0.0; 3], 0.0),
            (StrongLeft | StrongRight, _) if advisory == previous => ([1.0, 0.0, 0.0], -6.5),
            (StrongLeft | StrongRight, _) => ([0.0; 3], 9.0),
            (_, StrongLeft) => ([1.0, 0.1, dip], -6.9),
            (_, StrongRight) => ([1.0, -0.1, 0.0], -6.1),
            _ => ([0.0; 3], 9.0),
        });
        let last =
            layer(costs.iter().flat_map(|it| it.0).collect(), costs.map(|it| it.1).into(), false);
        let layers = vec![first, layer(weights, vec![0.0, 0.0, 1.0], true), last];
        Model::Network(NetworkModel::of_layers(layers).unwrap())
    };
    Advisory::ALL.map(model).to_vec()
}

#[test]
fn a_needle_of_a_wrong_advisory_in_a_network_is_never_proved() {
    let (start, at) = first_alert(&networks([0.0; 5], 0.0), 0.7);
    // There, SL costs about 0.085 more than SR.
    check_needle(&networks(at, 0.1), start, false);
    check_needle(&networks(at, 0.0), start, true);
}

#[test]
fn a_map_has_proofs_and_collisions_that_fly_again() {
    let policy = policy(&models(Some(deaf())));
    let map = survey(&policy, [[395.0, 415.0], [0.0, 0.0]], false).unwrap();
    assert_eq!((map.verdict, map.proved_share, map.violated_share), (Answer::Violated, 0.25, 0.75));
    let start = map.cells[1].collision.unwrap();
    assert!(start.rho >= 60_760.0 && start.v_own > 402.0 && map.cells[0].verdict == Answer::Holds);
    assert!(fly(&policy, start.inputs(), start.seconds.unwrap()).outcome.is_nmac());
}

#[test]
fn a_needle_that_no_search_finds_leaves_its_speeds_unknown_and_no_others() {
    let (start, at) = first_alert(&models(None), 0.7);
    let policy = policy(&models(Some(needle(at, 3.0))));
    assert!(fly(&policy, start, 200).outcome.is_nmac());
    let map = survey(&policy, [[400.0, 430.0], [0.0, 0.0]], false).unwrap();
    let cells = Vec::from_iter(map.cells.iter().map(|cell| (cell.v_own.hi, cell.verdict)));
    let holds = [412.5, 425.0, 430.0].map(|end| (end, Answer::Holds));
    assert_eq!((cells[0], &cells[1..]), ((406.25, Answer::Unknown), &holds[..]));
}

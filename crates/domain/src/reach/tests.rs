//! The proof is held against the simulator, which shares none of its geometry.

use std::f64::consts::{PI, TAU};
use std::time::Duration;

use acasxu_core::model::network::{Layer, NetworkModel};
use acasxu_core::random::{self, Random};
use acasxu_core::verify::{Answer, Deadline, each_bit};
use acasxu_core::{
    Cancel, Ensemble, Interval, Model, Node, OutputKind, Predictor, Provable, Split, Tree,
    VerifyOptions,
};
use rand::Rng;

use super::backward::{ALL_SECTORS, Backward, Failure, Fineness, steps_back, unproved, winners};
use super::geometry::{HEADINGS, Polar, Slice, heading_before};
use super::levels::LEVELS;
use super::pixels::{Pixels, TILE};
use super::{Survey, guarded};
use crate::acas::Advisory::{ClearOfConflict, StrongLeft, StrongRight};
use crate::acas::{Advisory, Input, Policy, Region};
use crate::simulate::flight::least_square;
use crate::simulate::guard::Path;
use crate::simulate::trace::{Moment, Trace, trace};
use crate::simulate::{Conditions, Encounter, EncounterSet, Guard};

const WEAK_TURN: f64 = TAU / HEADINGS as f64;

/// Large pixels keep the tests quick.
const COARSE: Fineness = Fineness { pixel: 40.0, effort: -3, ..LEVELS[0].fineness };

/// A tree that adds `costs` within a box. Each side is an input, a value below it, and its highest.
fn patch(sides: &[(Input, f64, f64)], costs: [f64; 5]) -> Tree {
    let mut nodes = Vec::new();
    for &(input, lo, hi) in sides {
        let (at, split) = (nodes.len(), |threshold| Split { input: input.index(), threshold });
        let above = Node::Branch { split: split(lo), low: at + 1, high: at + 2 };
        let below = Node::Branch { split: split(hi), low: at + 4, high: at + 3 };
        nodes.extend([above, Node::Leaf(0), below, Node::Leaf(0)]);
    }
    nodes.push(Node::Leaf(1));
    Tree::new(&nodes, [[0.0; 5], costs].as_flattened(), 5).unwrap()
}

fn favouring(advisory: Advisory, by: f64) -> [f64; 5] {
    Advisory::ALL.map(|each| if each == advisory { -by } else { 0.0 })
}

/// Within 6,500 ft it turns hard away from the intruder, and keeps turning that way. `more` is added
/// to the model that begins an alert.
fn models(more: Option<Tree>) -> Vec<Model> {
    let near = |lo, hi, turn| {
        patch(&[(Input::Rho, -1.0, 6500.0), (Input::Theta, lo, hi)], favouring(turn, 2.0))
    };
    let model = |previous| {
        let mut trees = match previous {
            StrongLeft | StrongRight => vec![near(-4.0, 4.0, previous)],
            _ => vec![near(-4.0, 0.0, StrongLeft), near(0.0, 4.0, StrongRight)],
        };
        trees.push(patch(&[], favouring(ClearOfConflict, 1.0)));
        trees.extend(more.clone().filter(|_| previous == ClearOfConflict));
        Model::Ensemble(Ensemble::new(5, 5, trees, OutputKind::Costs).unwrap())
    };
    Advisory::ALL.map(model).to_vec()
}

fn policy(models: &[Model]) -> Policy {
    Policy::new("mine", EncounterSet::Aimed.regions().into_iter().zip(models.iter().cloned()))
}

fn always(advisory: Advisory) -> Policy {
    let trees = vec![patch(&[], favouring(advisory, 1.0))];
    policy(&vec![Model::Ensemble(Ensemble::new(5, 5, trees, OutputKind::Costs).unwrap()); 5])
}

fn fly(policy: &Policy, inputs: [f64; 5], seconds: u32) -> Trace {
    let mut start = Encounter::new(inputs);
    start.seconds = Some(seconds);
    trace(policy, &start, &Conditions::default()).unwrap()
}

/// A value of `side`, which is often at an end.
fn within(side: Interval, random: &mut Random) -> f64 {
    side.nearest(side.lo + side.width() * random.gen_range(-0.5..1.5))
}

/// A flight as the proof sees it.
struct Framed {
    /// Which of the slices it is in.
    part: usize,
    /// How far the proof's frame is turned from the trace's.
    turn: f64,
    /// The blurred part of own heading.
    offset: f64,
}

impl Framed {
    fn new(psi: f64, [v_own, v_int]: [Interval; 2], parts: u32) -> Self {
        let is_own_blurred = v_own.hi < v_int.hi;
        let blur = (-psi).rem_euclid(WEAK_TURN);
        let (turn, offset) = if is_own_blurred { (-psi, blur) } else { (-blur - psi, 0.0) };
        Self { part: (blur / WEAK_TURN * f64::from(parts)) as usize, turn, offset }
    }

    fn state(&self, Moment { own, intruder, .. }: &Moment) -> ([f64; 2], usize) {
        let ((x, y), (sin, cos)) = ((intruder.x - own.x, intruder.y - own.y), self.turn.sin_cos());
        let turns = ((own.heading + self.turn - self.offset) / WEAK_TURN).round();
        ([x * cos - y * sin, x * sin + y * cos], turns.rem_euclid(HEADINGS as f64) as usize)
    }
}

#[test]
fn the_boxes_hold_each_second_that_the_simulator_flies() {
    let (mut random, policies) = (random::stream(1, &[]), Advisory::ALL.map(always));
    for number in 0..20_000 {
        let (advisory, parts) = (Advisory::ALL[number % 5], random.gen_range(1..4));
        let speeds = [100.0, 0.0].map(|least| {
            let lo = random.gen_range(least..1100.0);
            Interval::new(lo, lo + [0.0, 100.0][random.gen_range(0..2)])
        });
        let [v_own, v_int] = speeds.map(|side| within(side, &mut random));
        // Many are next to the edge of a slice, or to where an angle wraps.
        let mut angle = || {
            let turns = within(Interval::new(-120.0, 119.0), &mut random).round();
            (turns + within(Interval::new(1e-7, 1.0 - 1e-7), &mut random)) * WEAK_TURN
        };
        let (theta, psi) = (angle(), angle());
        let flown = fly(
            &policies[number % 5],
            [random.gen_range(500.0..3000.0), theta, psi, v_own, v_int],
            1,
        );
        let framed = Framed::new(psi, speeds, parts);
        let slice = Slice::all(speeds, parts).nth(framed.part).unwrap();
        let [(from, heading), (to, after)] = [0, 1].map(|at| framed.state(&flown.moments[at]));
        assert_eq!(heading_before(after, advisory), heading);
        // So a sector is the same whichever aircraft is the faster.
        assert_eq!(heading, ((-psi).rem_euclid(TAU) / WEAK_TURN) as usize);
        let movement = slice.movement(heading, advisory);
        assert!((0..2).all(|axis| movement[axis].contains(to[axis] - from[axis])), "{number}");
        let size = [0.0, 250.0, 2000.0][number % 3];
        let area = from.map(|at| {
            let lo = at - within(Interval::new(0.0, size), &mut random);
            Interval::new(lo, lo + size)
        });
        let is_around = |sides: [Interval; 5]| {
            sides.iter().zip(flown.moments[0].inputs).all(|(side, input)| side.contains(input))
        };
        assert!(slice.view(heading).inputs(Polar::of(area)).any(is_around), "{number}");
        let pixel = [9.0, 16.0, 40.0][number % 3];
        let [(tile, start), (from, end)] = [from, to].map(|place| {
            let at = place.map(|feet| (feet / pixel).floor() as i32);
            (at.map(|at| at.div_euclid(TILE)), Pixels::square(at.map(|at| at.rem_euclid(TILE)), 1))
        });
        let mut reached = Vec::new();
        steps_back(slice, pixel, heading, advisory).take(from, &end, &mut reached);
        assert!(
            reached.iter().any(|it| it.0 == tile && start.without(&it.1).is_empty()),
            "{number}"
        );
    }
}

#[test]
fn the_danger_has_each_place_from_which_a_true_arc_grazes_500_feet() {
    let mut random = random::stream(2, &[]);
    for number in 0..20_000 {
        let (advisory, heading) = (Advisory::ALL[number % 5], random.gen_range(0..HEADINGS));
        let speeds = [Interval::new([1200.0, 1000.0][number % 2], 1200.0), Interval::point(0.0)];
        let (v_own, time) =
            (within(speeds[0], &mut random), within(Interval::new(0.0, 1.0), &mut random));
        let (start, rate) = (heading as f64 * WEAK_TURN, advisory.turn_rate().to_radians());
        let along = |step| start + rate * time * (f64::from(step) + 0.5) / 50.0;
        let bearing = random.gen_range(0.0..TAU);
        let place = [f64::cos, f64::sin].map(|wave| {
            (0..50).map(|step| wave(along(step)) * v_own * time / 50.0).sum::<f64>()
                + 499.99 * wave(bearing)
        });
        let danger = Slice::all(speeds, 1).next().unwrap().danger(heading, advisory, false);
        assert!((0..2).all(|axis| danger.hull()[axis].contains(place[axis])), "{number}");
        for size in [0.0, 30.0] {
            assert_ne!(danger.covers(place.map(|at| Interval::new(at, at + size))), Some(false));
        }
    }
}

fn provable(models: &[Model]) -> Vec<Provable<'_>> {
    models.iter().map(|model| Provable::of(model).unwrap()).collect()
}

fn no_deadline() -> Deadline {
    Deadline::starting_now(&VerifyOptions::default())
}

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

fn collision_bearing(psi: f64, v_own: f64, v_int: f64) -> f64 {
    (-v_int * psi.sin()).atan2(v_own - v_int * psi.cos())
}

/// A flight from beyond the range, and its inputs when it first alerts. From there, a turn toward
/// the intruder runs through it.
fn first_alert(models: &[Model], psi: f64) -> ([f64; 5], [f64; 5]) {
    let start = [61_000.0, (2600.0f64 / 61_000.0).asin(), psi, 400.5, 0.0];
    let moments = fly(&policy(models), start, 200).moments;
    let turning = moments.iter().position(|at| at.region.previous_advisory() == StrongRight);
    (start, moments[turning.unwrap() - 1].inputs)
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
        let sides = Input::ALL.map(|it| (it, at[it.index()] - 1e-9, at[it.index()] + 1e-9));
        check_needle(&models(Some(patch(&sides, favouring(StrongLeft, by)))), start, is_safe);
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

fn survey(policy: &Policy, speeds: [[f64; 2]; 2]) -> acasxu_core::Result<super::SpeedMap> {
    let (speeds, cancel) = (speeds.map(|ends| Some(ends.into())), &Cancel::default());
    Survey { policy, vertical: false, speeds, timeout: None, cancel, progress: &|_| () }.run()
}

#[test]
fn a_map_has_proofs_and_collisions_that_fly_again() {
    // Above 402 ft/s it never begins an alert.
    let deaf = patch(&[(Input::OwnSpeed, 402.0, 2000.0)], favouring(ClearOfConflict, 9.0));
    let policy = policy(&models(Some(deaf)));
    let map = survey(&policy, [[395.0, 415.0], [0.0, 0.0]]).unwrap();
    assert_eq!((map.verdict, map.proved_share, map.violated_share), (Answer::Violated, 0.25, 0.75));
    let start = map.cells[1].collision.unwrap();
    assert!(start.rho >= 60_760.0 && start.v_own > 402.0 && map.cells[0].verdict == Answer::Holds);
    assert!(fly(&policy, start.inputs(), start.seconds.unwrap()).outcome.is_nmac());
}

#[test]
fn a_needle_that_no_search_finds_leaves_its_speeds_unknown_and_no_others() {
    let (start, at) = first_alert(&models(None), 0.7);
    let sides = Input::ALL.map(|it| (it, at[it.index()] - 1e-9, at[it.index()] + 1e-9));
    let policy = policy(&models(Some(patch(&sides, favouring(StrongLeft, 3.0)))));
    assert!(fly(&policy, start, 200).outcome.is_nmac());
    let map = survey(&policy, [[400.0, 430.0], [0.0, 0.0]]).unwrap();
    let cells = Vec::from_iter(map.cells.iter().map(|cell| (cell.v_own.hi, cell.verdict)));
    let holds = [412.5, 425.0, 430.0].map(|end| (end, Answer::Holds));
    assert_eq!((cells[0], &cells[1..]), ((406.25, Answer::Unknown), &holds[..]));
}

/// A model for each region, as a policy and as a list.
fn by_region(model: impl Fn(Region) -> Model) -> (Policy, Vec<Model>) {
    let models = Vec::from_iter(Region::all().map(model));
    (Policy::new("mine", Region::all().zip(models.iter().cloned())), models)
}

#[test]
fn out_of_plane_the_pixels_have_every_state_on_the_way_to_a_collision() {
    // Each level of tau has an advisory of its own, so a second given to the wrong level shows.
    let (policy, models) = by_region(|at| {
        let trees = vec![patch(&[], favouring(Advisory::ALL[at.index() % 9 % 5], 1.0))];
        Model::Ensemble(Ensemble::new(5, 5, trees, OutputKind::Costs).unwrap())
    });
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
    let deaf = patch(&[(Input::OwnSpeed, 402.0, 2000.0)], favouring(ClearOfConflict, 9.0));
    let (usual, late) = (models(None), models(Some(deaf)));
    // Above 402 ft/s it begins an alert only when tau is 3 s or less.
    let (policy, _) = by_region(|at| {
        (if at.tau_seconds() > 1 { &late } else { &usual })[at.previous_advisory().index()].clone()
    });
    let (speeds, cancel) =
        ([[395.0, 415.0], [0.0; 2]].map(|it| Some(it.into())), &Cancel::default());
    let run = |vertical| {
        Survey { policy: &policy, vertical, speeds, timeout: None, cancel, progress: &|_| () }.run()
    };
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
    let sides = Input::ALL.map(|it| (it, at[it.index()] - 1e-9, at[it.index()] + 1e-9));
    let needled = models(Some(patch(&sides, favouring(StrongLeft, 3.0))));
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
        let (speeds, cancel) = (speeds.map(Some), &Cancel::default());
        let (policy, progress) = (&policy, &|_| ());
        let map = Survey { policy, vertical: true, speeds, timeout: None, cancel, progress }.run();
        assert_eq!(map.unwrap().verdict == Answer::Holds, is_safe);
    }
}

#[test]
fn a_guard_is_proved_only_with_a_margin_that_leaves_500_feet() {
    let all = [[100.0, 1200.0], [0.0, 1200.0]];
    let with = |margin| survey(&always(ClearOfConflict).guarded(Guard::new(margin).unwrap()), all);
    assert_eq!(with(510.0).unwrap().verdict, Answer::Holds);
    assert!(with(509.0).unwrap_err().to_string().contains("510 ft or more"));
}

#[test]
fn every_start_has_the_escape_that_the_inequality_promises() {
    let mut random = random::stream(4, &[]);
    let (miss, mut least) = (1000.0, f64::MAX);
    for number in 0..4000 {
        let v_own = within(Input::OwnSpeed.domain(), &mut random);
        assert!(guarded::starts_can_miss_by(miss, Interval::point(v_own), 1200.0));
        // Every other one could end in formation.
        let (psi, v_int) = match number % 2 {
            0 => (random.gen_range(-PI..PI), within(Input::IntruderSpeed.domain(), &mut random)),
            _ => (f64::from(random.gen_range(-1..2)) * PI / 2.0, v_own),
        };
        let theta = collision_bearing(psi, v_own, v_int) + random.gen_range(-0.06..0.06);
        let path = Path::new(&[60_760.0 - v_own - v_int, theta, psi, v_own, v_int]);
        let each = [ClearOfConflict, StrongLeft, StrongRight].map(|first| path.widest(first));
        least = least.min(each.into_iter().fold(0.0, f64::max));
    }
    assert!(
        least > miss && !guarded::starts_can_miss_by(least, Interval::point(100.0), 1200.0),
        "{least}"
    );
}

/// It advises whatever leaves the narrowest escape.
struct Hostile;

impl Predictor for Hostile {
    fn inputs(&self) -> usize {
        Input::COUNT
    }

    fn outputs(&self) -> usize {
        Advisory::COUNT
    }

    fn predict_rows(&self, rows: &[f64]) -> acasxu_core::Result<Vec<f64>> {
        let costs = |row: &[f64; 5]| Advisory::ALL.map(|first| Path::new(row).widest(first));
        Ok(rows.as_chunks().0.iter().flat_map(costs).collect())
    }
}

#[test]
fn the_least_margin_keeps_the_arcs_apart_against_a_hostile_policy() {
    let hostile = policy(&vec![Model::Function(std::sync::Arc::new(Hostile)); 5]);
    let guarded = hostile.guarded(Guard::new(guarded::least_margin()).unwrap());
    let closest =
        |at| fly(&guarded, EncounterSet::Aimed.encounter(1, at).inputs(), 200).outcome.closest;
    // An arc is within 7.9 ft of its chord.
    assert!((508.0..511.0).contains(&(0..20).map(closest).fold(f64::MAX, f64::min)));
}

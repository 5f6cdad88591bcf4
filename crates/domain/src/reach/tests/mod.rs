//! The proof is held against the simulator, which shares none of its geometry. This file has the
//! policies and flights that the tests share.

mod geometry;
mod guard;
mod in_plane;
mod out_of_plane;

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
use super::{SpeedMap, Survey, guarded};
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

/// It makes SL cheaper `by` so much, within 10⁻⁹ of the inputs `at`.
fn needle(at: [f64; 5], by: f64) -> Tree {
    let sides = Input::ALL.map(|it| (it, at[it.index()] - 1e-9, at[it.index()] + 1e-9));
    patch(&sides, favouring(StrongLeft, by))
}

/// Above 402 ft/s it keeps an alert from beginning.
fn deaf() -> Tree {
    patch(&[(Input::OwnSpeed, 402.0, 2000.0)], favouring(ClearOfConflict, 9.0))
}

fn ensemble(trees: Vec<Tree>) -> Model {
    Model::Ensemble(Ensemble::new(5, 5, trees, OutputKind::Costs).unwrap())
}

fn advising(advisory: Advisory) -> Model {
    ensemble(vec![patch(&[], favouring(advisory, 1.0))])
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
        ensemble(trees)
    };
    Advisory::ALL.map(model).to_vec()
}

fn policy(models: &[Model]) -> Policy {
    Policy::new("mine", EncounterSet::Aimed.regions().into_iter().zip(models.iter().cloned()))
}

fn always(advisory: Advisory) -> Policy {
    policy(&vec![advising(advisory); 5])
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

fn provable(models: &[Model]) -> Vec<Provable<'_>> {
    models.iter().map(|model| Provable::of(model).unwrap()).collect()
}

fn no_deadline() -> Deadline {
    Deadline::starting_now(&VerifyOptions::default())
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

fn survey(policy: &Policy, speeds: [[f64; 2]; 2], vertical: bool) -> acasxu_core::Result<SpeedMap> {
    let (speeds, cancel) = (speeds.map(|ends| Some(ends.into())), &Cancel::default());
    Survey { policy, vertical, speeds, timeout: None, cancel, progress: &|_| () }.run()
}

//! The widest miss that ownship can still reach, by turning hard for as long as is best and then
//! flying straight.
//!
//! Time goes in steps of several seconds, each flown along its chord. That is at most 200 ft from
//! the arc, and 20 ft for the slow ownships that get close.

use acasxu_core::Interval;

use crate::acas::{Advisory, Input};
use crate::simulate::flight::{Arc, Vector, direction, dot, least_square, turned};

const STEP_SECONDS: f64 = 5.0;

/// An advisory is judged as if it were followed for this long. That leaves room for a model that
/// acts a little late.
const HELD_STEPS: usize = 2;

/// No escape turns for longer, and no intruder is taken to. A hard turn is then a half circle.
const TURN_STEPS: f64 = 12.0;

pub(super) const HARD_TURNS: [Advisory; 2] = [Advisory::StrongLeft, Advisory::StrongRight];

/// One step of a turn at this many radians a second.
pub(super) fn step_of(rate: f64) -> Arc {
    Arc::new(rate * STEP_SECONDS)
}

/// A step of each advisory.
pub(super) type Turns = [Arc; Advisory::COUNT];

/// The two aircraft after some steps, in ownship's first frame. Times and speeds are in steps.
#[derive(Clone, Copy)]
pub(super) struct Path<'a> {
    now: f64,
    place: Vector,
    /// The two velocities.
    own: Vector,
    intruder: Vector,
    own_turns: &'a Turns,
    intruder_turn: Arc,
    /// When vertical separation may be lost.
    window: Interval,
    /// The square of the least range so far, within the window.
    least: f64,
}

impl<'a> Path<'a> {
    /// The start, with a straight intruder. `window` is in seconds.
    pub fn new(inputs: &[f64; Input::COUNT], window: Interval, own_turns: &'a Turns) -> Self {
        let [rho, theta, psi, v_own, v_int] = *inputs;
        Self {
            now: 0.0,
            place: direction(theta).map(|part| part * rho),
            own: [v_own * STEP_SECONDS, 0.0],
            intruder: direction(psi).map(|part| part * v_int * STEP_SECONDS),
            own_turns,
            intruder_turn: own_turns[Advisory::ClearOfConflict.index()],
            window: Interval::new(window.lo / STEP_SECONDS, window.hi / STEP_SECONDS),
            least: f64::INFINITY,
        }
    }

    pub fn against(self, intruder_turn: Arc) -> Self {
        Self { intruder_turn, ..self }
    }

    pub fn after_holding(mut self, advisory: Advisory) -> Self {
        (0..HELD_STEPS).for_each(|_| self.advance(advisory));
        self
    }

    /// The miss of flying straight on, less all that this turn of the intruder could take away.
    pub fn sure_miss(&self, intruder_turn: &Arc) -> f64 {
        let (steps, speed) = (self.now + self.to_closest(), dot(self.intruder, self.intruder));
        self.straight_on().sqrt() - intruder_turn.rate * speed.sqrt() * steps * steps / 2.0
    }

    /// The miss of the best escape, up to `enough`.
    pub fn widest_miss(self, enough: f64) -> f64 {
        let mut widest = self.straight_on();
        for turn in HARD_TURNS {
            let mut path = self;
            while widest < path.least.min(enough * enough) && path.now < TURN_STEPS {
                path.advance(turn);
                widest = widest.max(path.straight_on());
            }
        }
        widest.sqrt().min(enough)
    }

    #[inline(always)]
    fn advance(&mut self, advisory: Advisory) {
        let arc = &self.own_turns[advisory.index()];
        let theirs = turned(self.intruder, self.intruder_turn.chord);
        let change = difference(theirs, turned(self.own, arc.chord));
        self.least = self.least.min(self.least_within(change, 1.0));
        self.place = [self.place[0] + change[0], self.place[1] + change[1]];
        self.own = turned(self.own, arc.turn);
        self.intruder = turned(self.intruder, self.intruder_turn.turn);
        self.now += 1.0;
    }

    /// How much longer the intruder's turn matters, if ownship flies straight.
    #[inline(always)]
    fn to_closest(self) -> f64 {
        let velocity = difference(self.intruder, self.own);
        let steps = -dot(self.place, velocity) / dot(velocity, velocity);
        steps.max(self.window.lo - self.now).min(self.window.hi - self.now).clamp(0.0, TURN_STEPS)
    }

    /// The square of the miss if ownship flies straight. The intruder's arc is taken as its chord.
    #[inline(always)]
    fn straight_on(&self) -> f64 {
        let bend = self.intruder_turn.rate * self.to_closest() / 2.0;
        let velocity = difference(turned(self.intruder, [1.0, bend]), self.own);
        self.least.min(self.least_within(velocity, f64::INFINITY))
    }

    /// The square of the least range in those of the next `steps` that are within the window.
    #[inline(always)]
    fn least_within(&self, velocity: Vector, steps: f64) -> f64 {
        let from = (self.window.lo - self.now).max(0.0);
        let to = (self.window.hi - self.now).min(steps);
        if from <= to { least_square(self.place, velocity, from, to) } else { f64::INFINITY }
    }
}

fn difference(a: Vector, b: Vector) -> Vector {
    [a[0] - b[0], a[1] - b[1]]
}

//! The dynamics: each second, both aircraft fly an exact arc.
//!
//! The state is kept as ownship sees it, so a step is a few products and needs no sine or cosine.

use std::sync::LazyLock;

use acasxu_core::limits::FLIGHT_SECONDS;

use super::encounter::{Encounter, wrapped};
use crate::acas::{Advisory, Input};

/// Closer than this with no vertical separation is a near mid-air collision.
pub const NMAC_FEET: f64 = 500.0;

/// An encounter ends once the range grows beyond this, or after this long.
const PARTED_FEET: f64 = 30_000.0;
const LONGEST_SECONDS: u32 = 300;

/// The longest delay. The advisories that wait share one word, at three bits each.
pub(super) const MAX_DELAY: u32 = 20;

/// A place or a movement: ahead, and to the left.
pub(crate) type Vector = [f64; 2];

pub(super) fn dot(a: Vector, b: Vector) -> f64 {
    a[0] * b[0] + a[1] * b[1]
}

/// `vector` turned left by the angle with this cosine and sine.
pub(super) fn turned([x, y]: Vector, [cos, sin]: Vector) -> Vector {
    [x * cos - y * sin, x * sin + y * cos]
}

/// The cosine and sine, with the same bits on every platform.
pub(super) fn direction(angle: f64) -> Vector {
    let (sin, cos) = libm::sincos(angle);
    [cos, sin]
}

/// One second of a steady turn.
#[derive(Clone, Copy)]
pub(super) struct Arc {
    pub rate: f64,
    /// The change of heading, as a cosine and a sine.
    pub turn: Vector,
    /// The movement at unit speed.
    pub chord: Vector,
}

impl Arc {
    pub fn new(rate: f64) -> Self {
        let half = direction(rate / 2.0);
        let length = if rate == 0.0 { 1.0 } else { 2.0 * half[1] / rate };
        Self { rate, turn: direction(rate), chord: half.map(|part| part * length) }
    }

    #[inline]
    pub fn of(advisory: Advisory) -> &'static Self {
        static ARCS: LazyLock<[Arc; Advisory::COUNT]> =
            LazyLock::new(|| Advisory::ALL.map(|each| Arc::new(each.turn_rate().to_radians())));
        &ARCS[advisory.index()]
    }

    /// `vector` as it is seen after the turn.
    pub fn seen_after(&self, vector: Vector) -> Vector {
        turned(vector, [self.turn[0], -self.turn[1]])
    }
}

/// The square of the least distance from the origin along `change` from `place`, between the
/// shares `from` and `to` of it.
pub(crate) fn least_square(place: Vector, change: Vector, from: f64, to: f64) -> f64 {
    let share = (-dot(place, change) / dot(change, change)).max(from).min(to);
    let nearest = [place[0] + share * change[0], place[1] + share * change[1]];
    dot(nearest, nearest)
}

/// What has happened in a flight. Separations are infinite until tau has been 0.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
pub struct Outcome {
    /// The least range at a whole second with tau at 0, and that second.
    pub least_separation: f64,
    pub least_step: u32,
    /// In plane, the least range between the seconds too.
    pub closest: f64,
    pub alert_seconds: u32,
    /// Whether a turn one way was advised after a turn the other way.
    pub reversed: bool,
    /// The seconds in which a guard replaced the policy's advisory.
    #[serde(skip)]
    pub guarded_seconds: u32,
}

impl Outcome {
    pub fn is_nmac(&self) -> bool {
        self.closest < NMAC_FEET
    }
}

/// An aircraft's latest advisories, the newest in the lowest bits. At first all are COC.
#[derive(Clone, Copy, Default)]
pub(super) struct History(u64);

impl History {
    pub fn push(&mut self, advisory: Advisory) {
        self.0 = self.0 << 3 | advisory.index() as u64;
    }

    /// The one that came this many `seconds` before the newest.
    pub fn before(self, seconds: u32) -> Advisory {
        Advisory::ALL[(self.0 >> (3 * seconds) & 7) as usize]
    }
}

/// An encounter under way.
#[derive(Clone, Copy)]
pub(super) struct Flight {
    /// Where the intruder is.
    pub place: Vector,
    /// How it moves in the next second, and how it turns.
    movement: Vector,
    intruder_turn: Vector,
    intruder_rate: f64,
    pub rho: f64,
    pub psi: f64,
    speeds: [f64; 2],
    pub tau: i32,
    tau_rate: i8,
    pub second: u32,
    last_second: u32,
    ends_on_parting: bool,
    goes_on_while_closing: bool,
    pub previous: Advisory,
    last_turn: Advisory,
    advised: History,
    pub outcome: Outcome,
}

impl Flight {
    pub fn new(start: &Encounter) -> Self {
        let arc = Arc::new(start.intruder_turn);
        let is_falling = start.tau_rate < 0;
        let separation = if start.tau == 0 { start.rho } else { f64::INFINITY };
        Self {
            place: direction(start.theta).map(|part| part * start.rho),
            movement: turned(arc.chord, direction(start.psi)).map(|part| part * start.v_int),
            intruder_turn: arc.turn,
            intruder_rate: arc.rate,
            rho: start.rho,
            psi: wrapped(start.psi),
            speeds: [start.v_own, start.v_int],
            tau: start.tau as i32,
            tau_rate: start.tau_rate,
            second: 0,
            last_second: start.seconds.unwrap_or(if is_falling {
                start.tau
            } else {
                LONGEST_SECONDS
            }),
            ends_on_parting: start.seconds.is_none() && !is_falling,
            goes_on_while_closing: start.goes_on_while_closing,
            previous: Advisory::ClearOfConflict,
            last_turn: Advisory::ClearOfConflict,
            advised: History::default(),
            outcome: Outcome {
                least_separation: separation,
                least_step: 0,
                closest: separation,
                alert_seconds: 0,
                reversed: false,
                guarded_seconds: 0,
            },
        }
    }

    /// Whether it is an NMAC with no advisories.
    pub fn collides_unequipped(start: &Encounter) -> bool {
        if start.intruder_turn == 0.0 && start.straight_approach().1 > NMAC_FEET + 1.0 {
            return false;
        }
        let mut flight = Self::new(start);
        while !flight.has_ended() && !flight.outcome.is_nmac() {
            flight.step(Advisory::ClearOfConflict, 0);
        }
        flight.outcome.is_nmac()
    }

    pub fn has_ended(&self) -> bool {
        self.second >= self.last_second
    }

    /// The true inputs.
    #[inline]
    pub fn inputs(&self) -> [f64; Input::COUNT] {
        let theta = libm::atan2(self.place[1], self.place[0]);
        [self.rho, theta, self.psi, self.speeds[0], self.speeds[1]]
    }

    /// The true inputs as the intruder sees them.
    pub fn intruders_inputs(&self) -> [f64; Input::COUNT] {
        let theta = libm::atan2(-self.place[1], -self.place[0]) - self.psi;
        [self.rho, wrapped(theta), -self.psi, self.speeds[1], self.speeds[0]]
    }

    /// Makes the intruder turn at this `rate` from now on.
    pub fn steer_intruder(&mut self, rate: f64) {
        if rate != self.intruder_rate {
            let arc = Arc::new(rate);
            self.movement = turned(arc.chord, direction(self.psi)).map(|x| x * self.speeds[1]);
            (self.intruder_turn, self.intruder_rate) = (arc.turn, rate);
        }
    }

    /// The advisory that was followed in the last second.
    pub fn followed(&self, delay: u32) -> Advisory {
        self.advised.before(delay)
    }

    /// Gives `advisory`, and flies one second on the one that was given `delay` seconds before.
    #[inline(always)]
    pub fn step(&mut self, advisory: Advisory, delay: u32) {
        self.note(advisory);
        let arc = Arc::of(self.followed(delay));
        let change = [0, 1].map(|axis| self.movement[axis] - self.speeds[0] * arc.chord[axis]);
        let (from, before) = (self.place, self.rho);
        self.place = arc.seen_after([from[0] + change[0], from[1] + change[1]]);
        self.movement = arc.seen_after(turned(self.movement, self.intruder_turn));
        self.psi = wrapped(self.psi + (self.intruder_rate - arc.rate));
        self.rho = dot(self.place, self.place).sqrt();
        self.second += 1;
        self.tau += i32::from(self.tau_rate);

        let outcome = &mut self.outcome;
        if self.tau == 0 && self.rho < outcome.least_separation {
            (outcome.least_separation, outcome.least_step) = (self.rho, self.second);
            outcome.closest = outcome.closest.min(self.rho);
        }
        let passes = (-dot(change, change)..0.0).contains(&dot(from, change));
        if passes && self.tau == 0 && self.tau_rate == 0 {
            outcome.closest = outcome.closest.min(least_square(from, change, 0.0, 1.0).sqrt());
        }
        if self.ends_on_parting && self.rho > before.max(PARTED_FEET) {
            self.last_second = self.second;
        } else if self.has_ended() && self.goes_on_while_closing && self.rho < before - 1e-3 {
            self.last_second = (self.second + LONGEST_SECONDS).min(FLIGHT_SECONDS.max as u32);
        }
    }

    #[inline(always)]
    fn note(&mut self, advisory: Advisory) {
        if advisory != Advisory::ClearOfConflict {
            self.outcome.alert_seconds += 1;
            self.outcome.reversed |= advisory.reverses(self.last_turn);
            self.last_turn = advisory;
        }
        self.previous = advisory;
        self.advised.push(advisory);
    }
}

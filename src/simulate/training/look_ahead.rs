//! Labels that keep an escape open.
//!
//! An advisory's *reach* is the widest miss that is still to be had after following it for ten
//! seconds, by turning hard for as long as is best and then flying straight. No input tells how the
//! intruder turns, so the reach is a soft minimum over several rates. The oracle's advisory stands
//! unless its reach is under the margin and another's is wider.
//!
//! A label depends on the state and the region alone, so a model can learn it.

use super::knob;
use crate::acas::{Advisory, Input, Region};
use crate::error::Result;
use crate::model::{Model, Predictor, lowest};
use crate::simulate::conditions::Conditions;
use crate::simulate::flight::{Arc, Vector, direction, dot, least_square, turned};
use crate::space::Interval;

/// An advisory is judged as if it were followed for this long. That leaves room for a model that
/// acts a little late.
const HELD_SECONDS: u32 = 10;

/// No escape turns for longer, and no intruder is taken to. A hard turn is then a half circle.
const TURN_SECONDS: u32 = 60;

/// The intruder's rates of turn, as shares of the fastest. Two or three are too few: ownship then
/// settles between their tracks.
const RATES: [f64; 7] = [0.0, -1.0, -0.67, -0.33, 0.33, 0.67, 1.0];

/// In the soft minimum, a miss that is this much wider counts e times less.
const SOFTNESS_FEET: f64 = 600.0;

/// The reach that another advisory must gain, and that a reversal costs.
const GAIN_FEET: f64 = 50.0;
const REVERSAL_FEET: f64 = 50.0;

const HARD_TURNS: [Advisory; 2] = [Advisory::StrongLeft, Advisory::StrongRight];

pub(super) struct LookAhead {
    oracle: Model,
    previous: Advisory,
    /// The seconds from now in which vertical separation may be lost.
    window: Interval,
    margin: f64,
    intruder_turns: [Arc; RATES.len()],
    gain: f64,
    reversal: f64,
}

/// The two aircraft after some seconds, in ownship's first frame.
#[derive(Clone, Copy)]
struct Path {
    second: u32,
    place: Vector,
    /// The two velocities.
    own: Vector,
    intruder: Vector,
    intruder_turn: Arc,
    window: Interval,
    /// The square of the least range so far, within the window.
    least: f64,
}

impl LookAhead {
    /// The intruder may turn at up to `intruder_turn` radians a second.
    pub fn new(oracle: Model, region: Region, margin: f64, intruder_turn: f64) -> Self {
        let window = Conditions::default().window(region);
        let margin = if window.lo > 0.0 { knob("VMARGIN", margin) } else { margin };
        let intruder_turn =
            if window.lo > 0.0 { knob("VTURN", 1.0) * intruder_turn } else { intruder_turn };
        let intruder_turns = RATES.map(|share| Arc::new(share * intruder_turn));
        Self {
            oracle,
            previous: region.previous_advisory(),
            window,
            margin,
            intruder_turns,
            gain: knob("GAIN", GAIN_FEET),
            reversal: knob("REV", REVERSAL_FEET),
        }
    }

    fn label(&self, inputs: &[f64; Input::COUNT], advised: Advisory) -> Advisory {
        let [rho, theta, psi, v_own, v_int] = *inputs;
        let now = Path {
            second: 0,
            place: direction(theta).map(|part| part * rho),
            own: [v_own, 0.0],
            intruder: direction(psi).map(|part| part * v_int),
            intruder_turn: self.intruder_turns[0],
            window: self.window,
            least: f64::INFINITY,
        };
        if self.is_plainly_clear(now.after_holding(advised), v_int)
            || self.reach(now, advised, self.margin + 1.0) >= self.margin
        {
            return advised;
        }
        let worth = |advisory: Advisory| {
            let reverses = advisory.turn_rate() * self.previous.turn_rate() < 0.0;
            self.reach(now, advisory, 2.0 * self.margin)
                - if reverses { self.reversal } else { 0.0 }
        };
        let others = [Advisory::ClearOfConflict].into_iter().chain(HARD_TURNS);
        let others = others.filter(|&other| other != advised).map(|other| (other, worth(other)));
        let better =
            |best: (Advisory, f64), next: (_, f64)| if next.1 > best.1 { next } else { best };
        others.fold((advised, worth(advised) + self.gain), better).0
    }

    /// Whether flying straight on misses by more than the intruder's turn could take away. Most
    /// states are settled by this.
    fn is_plainly_clear(&self, path: Path, v_int: f64) -> bool {
        let seconds = f64::from(path.second) + path.seconds_to_closest();
        let drift = self.intruder_turns[RATES.len() - 1].rate * v_int * seconds * seconds / 2.0;
        path.straight_on().sqrt() > self.margin + drift
    }

    /// The reach of `advisory`, with no miss counted as wider than `enough`.
    fn reach(&self, now: Path, advisory: Advisory, enough: f64) -> f64 {
        let risk = |&intruder_turn: &Arc| {
            let miss = Path { intruder_turn, ..now }.after_holding(advisory).widest_miss(enough);
            libm::exp(-miss / SOFTNESS_FEET)
        };
        let mean = self.intruder_turns.iter().map(risk).sum::<f64>() / RATES.len() as f64;
        -SOFTNESS_FEET * libm::log(mean)
    }
}

impl Path {
    fn after_holding(mut self, advisory: Advisory) -> Self {
        let arc = Arc::of(advisory);
        (0..HELD_SECONDS).for_each(|_| self.advance(arc));
        self
    }

    /// The miss of the best escape, up to `enough`.
    fn widest_miss(self, enough: f64) -> f64 {
        let mut widest: f64 = 0.0;
        for arc in HARD_TURNS.map(Arc::of) {
            let mut path = self;
            while widest < path.least.min(enough * enough) && path.second <= TURN_SECONDS {
                widest = widest.max(path.straight_on());
                path.advance(arc);
            }
        }
        widest.sqrt().min(enough)
    }

    #[inline(always)]
    fn advance(&mut self, arc: &Arc) {
        let theirs = turned(self.intruder, self.intruder_turn.chord);
        let change = difference(theirs, turned(self.own, arc.chord));
        self.least = self.least.min(self.least_within(change, 1.0));
        self.place = [self.place[0] + change[0], self.place[1] + change[1]];
        self.own = turned(self.own, arc.turn);
        self.intruder = turned(self.intruder, self.intruder_turn.turn);
        self.second += 1;
    }

    /// How much longer the intruder's turn matters, if ownship flies straight.
    #[inline(always)]
    fn seconds_to_closest(&self) -> f64 {
        let (velocity, now) = (difference(self.intruder, self.own), f64::from(self.second));
        let seconds =
            (-dot(self.place, velocity) / dot(velocity, velocity)).max(self.window.lo - now);
        seconds.min(self.window.hi - now).clamp(0.0, TURN_SECONDS.into())
    }

    /// The square of the miss if ownship flies straight. The intruder's arc is taken as its chord.
    #[inline(always)]
    fn straight_on(&self) -> f64 {
        let bend = self.intruder_turn.rate * self.seconds_to_closest() / 2.0;
        let velocity = difference(turned(self.intruder, [1.0, bend]), self.own);
        self.least.min(self.least_within(velocity, f64::INFINITY))
    }

    /// The square of the least range in those of the next `seconds` that are within the window.
    #[inline(always)]
    fn least_within(&self, velocity: Vector, seconds: f64) -> f64 {
        let now = f64::from(self.second);
        let (from, to) = ((self.window.lo - now).max(0.0), (self.window.hi - now).min(seconds));
        if from <= to { least_square(self.place, velocity, from, to) } else { f64::INFINITY }
    }
}

fn difference(a: Vector, b: Vector) -> Vector {
    [a[0] - b[0], a[1] - b[1]]
}

impl Predictor for LookAhead {
    fn inputs(&self) -> usize {
        self.oracle.inputs()
    }

    fn outputs(&self) -> usize {
        self.oracle.outputs()
    }

    /// The oracle's costs. Where the label differs, it and the oracle's advisory change costs.
    fn predict_rows(&self, rows: &[f64]) -> Result<Vec<f64>> {
        let mut costs = self.oracle.predict_rows(rows)?;
        for (inputs, costs) in rows.as_chunks().0.iter().zip(costs.chunks_mut(Advisory::COUNT)) {
            let advised = lowest(costs);
            costs.swap(advised, self.label(inputs, Advisory::ALL[advised]).index());
        }
        Ok(costs)
    }
}

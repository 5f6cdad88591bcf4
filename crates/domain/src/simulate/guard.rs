//! The run-time guard, which keeps an escape within reach. `docs/reach.md` has its proof.
//!
//! A *plan* is one second of some advisory, a hard turn for 0 to 60 s, and then straight on for
//! ever. The intruder is taken to fly straight. What is left of a plan after a second is a plan.

use std::str::FromStr;

use acasxu_core::{Error, Result};
use serde::{Deserialize, Serialize};

use super::flight::{Arc, Vector, direction, dot, least_square, turned};
use crate::acas::units::Dimension;
use crate::acas::{Advisory, Input, Policy};

/// Lets an advisory stand only if, after it, some escape still misses by a margin.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "toml::Value", into = "f64")]
pub struct Guard {
    margin: f64,
}

impl Guard {
    /// No escape turns for longer. A hard turn is then a half circle.
    pub const TURN_SECONDS: u32 = 60;

    /// A plan's miss counts for no more than the aircraft's relative motion at its end would cover
    /// in this long. In formation, rounding alone would decide whether they ever meet.
    pub const PARTING_SECONDS: f64 = 1000.0;

    /// Where no plan has the margin, each is charged these feet for each second until its last turn
    /// ends. A plan then gains more by being followed than rounding can take from it.
    pub const TURN_CHARGE: f64 = 0.01;

    /// A guard with this margin, in feet.
    pub fn new(margin: f64) -> Result<Self> {
        if margin > 0.0 && margin < Input::Rho.domain().hi {
            return Ok(Self { margin });
        }
        Err(Error::new(format!("the guard's margin is {margin} ft"))
            .fix("give the separation that the guard should keep, above 0 and below 60,760 ft, such as 1000"))
    }

    /// The miss that it keeps within reach, in feet.
    pub fn margin(self) -> f64 {
        self.margin
    }

    /// What results call the policy `name` with a guard.
    pub fn label(name: &str) -> String {
        format!("{name}+guard")
    }

    /// The same guard in C, as the function `guarded`.
    pub fn in_c(self) -> String {
        let numbers = [
            ("MARGIN", self.margin),
            ("RANGE", Input::Rho.domain().hi),
            ("TURN_SECONDS", Self::TURN_SECONDS.into()),
            ("PARTING", Self::PARTING_SECONDS),
            ("CHARGE", Self::TURN_CHARGE),
        ];
        let numbers = numbers.map(|(name, value)| format!("#define ACASXU_{name} {value:?}\n"));
        let arcs =
            Advisory::ALL.map(Arc::of).map(|&Arc { turn: [a, b], chord: [c, d], .. }| {
                format!("    {{{a:?}, {b:?}, {c:?}, {d:?}}},\n")
            });
        format!(
            "{}\n/* For each advisory, the cosine and sine of a second's turn, and its chord. */\n\
             static const double arcs[5][4] = {{\n{}}};\n\n{}",
            numbers.concat(),
            arcs.concat(),
            include_str!("guard.c")
        )
    }

    /// What to fly at these `inputs`, where the policy has `advised` after `previous`.
    pub fn advise(
        self,
        inputs: &[f64; Input::COUNT],
        previous: Advisory,
        advised: Advisory,
    ) -> Advisory {
        let start = Path::new(inputs);
        let choices = [advised, previous, Advisory::ClearOfConflict, HARD[0], HARD[1]];
        let is_wide = |plan: Plan| plan.square >= self.margin * self.margin;
        let kept = choices.into_iter().find(|&first| start.plans(first).any(is_wide));
        kept.unwrap_or_else(|| {
            let each = choices.map(|first| (first, start.widest(first))).into_iter();
            each.fold((advised, f64::MIN), |best, next| if next.1 > best.1 { next } else { best }).0
        })
    }
}

impl Policy {
    /// The same policy, which flies with `guard` around it. Only flights and `reach` heed that.
    #[must_use]
    pub fn guarded(&self, guard: Guard) -> Self {
        let mut guarded = self.clone();
        (guarded.name, guarded.guard) = (Guard::label(&self.name), Some(guard));
        guarded.is_oracle = false;
        guarded
    }
}

const HARD: [Advisory; 2] = [Advisory::StrongLeft, Advisory::StrongRight];

#[derive(Clone, Copy)]
struct Plan {
    /// The square of its miss.
    square: f64,
    /// The seconds until its last turn ends.
    seconds: u32,
}

/// The two aircraft after some seconds, in ownship's first frame.
#[derive(Clone, Copy)]
pub(crate) struct Path {
    place: Vector,
    /// The two velocities.
    own: Vector,
    intruder: Vector,
    /// The square of the least range so far.
    least: f64,
}

impl Path {
    pub fn new(&[rho, theta, psi, v_own, v_int]: &[f64; Input::COUNT]) -> Self {
        Self {
            place: direction(theta).map(|part| part * rho),
            own: [v_own, 0.0],
            intruder: direction(psi).map(|part| part * v_int),
            least: f64::INFINITY,
        }
    }

    /// The widest miss, less its charge, of the plans that begin with `first`.
    pub fn widest(self, first: Advisory) -> f64 {
        let worth = |plan: Plan| plan.square.sqrt() - Guard::TURN_CHARGE * f64::from(plan.seconds);
        self.plans(first).map(worth).fold(f64::MIN, f64::max)
    }

    /// The plans that begin with `first`, the shortest first.
    fn plans(self, first: Advisory) -> impl Iterator<Item = Plan> {
        let after = self.step(first);
        let seconds = u32::from(first != Advisory::ClearOfConflict);
        let mut paths = [after; 2];
        let turns = (0..2 * Guard::TURN_SECONDS).map(move |number| {
            let side = number as usize % 2;
            paths[side] = paths[side].step(HARD[side]);
            Plan { square: paths[side].straight_on(), seconds: number / 2 + 2 }
        });
        std::iter::once(Plan { square: after.straight_on(), seconds }).chain(turns)
    }

    fn step(self, advisory: Advisory) -> Self {
        let arc = Arc::of(advisory);
        let change = less(self.intruder, turned(arc.chord, self.own));
        Self {
            place: [self.place[0] + change[0], self.place[1] + change[1]],
            own: turned(self.own, arc.turn),
            least: self.least.min(least_square(self.place, change, 0.0, 1.0)),
            ..self
        }
    }

    /// The square of the miss, if ownship turns no more.
    fn straight_on(self) -> f64 {
        let change = less(self.intruder, self.own);
        let parting = Guard::PARTING_SECONDS * Guard::PARTING_SECONDS * dot(change, change);
        self.least.min(least_square(self.place, change, 0.0, f64::MAX)).min(parting)
    }
}

fn less(a: Vector, b: Vector) -> Vector {
    [a[0] - b[0], a[1] - b[1]]
}

impl FromStr for Guard {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Self::new(Dimension::Distance.parse(text)?)
    }
}

impl TryFrom<toml::Value> for Guard {
    type Error = Error;

    fn try_from(value: toml::Value) -> Result<Self> {
        value.as_str().map_or_else(|| value.to_string().parse(), str::parse)
    }
}

impl From<Guard> for f64 {
    fn from(guard: Guard) -> Self {
        guard.margin
    }
}

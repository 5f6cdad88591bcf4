//! One encounter second by second, for pictures.

use acasxu_core::{Cancel, Result};

use super::batch;
use super::conditions::{Conditions, region};
use super::encounter::Encounter;
use super::flight::{Arc, Flight, Outcome, direction, turned};
use crate::acas::Policy;
use crate::acas::{Advisory, Input, Region};

/// A place in feet and a heading in radians. Ownship starts at the origin, along x.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Pose {
    pub x: f64,
    pub y: f64,
    pub heading: f64,
}

impl Pose {
    /// The pose that is this far ahead and to the left, and turned by `turn`.
    fn moved(self, by: [f64; 2], turn: f64) -> Self {
        let [x, y] = turned(by, direction(self.heading));
        Self { x: self.x + x, y: self.y + y, heading: self.heading + turn }
    }
}

/// The state at a whole second.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Moment {
    pub own: Pose,
    pub intruder: Pose,
    /// The true inputs, without noise.
    pub inputs: [f64; Input::COUNT],
    pub tau: i32,
    /// The region whose model advises, if the intruder is within range.
    pub region: Region,
    /// What is advised now. The last moment has none.
    pub advisory: Option<Advisory>,
}

/// A flight with a moment for each second from 0 to its end.
#[derive(Clone, Debug, PartialEq)]
pub struct Trace {
    pub moments: Vec<Moment>,
    pub outcome: Outcome,
}

impl Trace {
    /// A digit for each second.
    pub fn advisories(&self) -> String {
        self.moments.iter().filter_map(|moment| moment.advisory).map(Advisory::digit).collect()
    }
}

/// Flies one encounter, just as a simulation under the same `conditions` does.
pub fn trace(policy: &Policy, start: &Encounter, conditions: &Conditions) -> Result<Trace> {
    start.check()?;
    let moment = |own: Pose, flight: &Flight, advisory| Moment {
        own,
        intruder: own.moved(flight.place, flight.psi),
        inputs: flight.inputs(),
        tau: flight.tau,
        region: region(flight.previous, conditions.level(flight.tau)),
        advisory,
    };
    let (mut last, mut own, mut moments) = (Flight::new(start), Pose::default(), Vec::new());
    batch::fly(policy, &[*start], conditions, &Cancel::default(), |_, flight, advisory| {
        moments.push(moment(own, flight, Some(advisory)));
        last = *flight;
        last.step(advisory, conditions.delay);
        let arc = Arc::of(last.followed(conditions.delay));
        own = own.moved(arc.chord.map(|part| part * start.v_own), arc.rate);
    })?;
    moments.push(moment(own, &last, None));
    Ok(Trace { moments, outcome: last.outcome })
}

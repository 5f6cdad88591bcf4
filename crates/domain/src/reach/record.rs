//! What `reach` finds. Scripts rely on these keys: add, never rename.

use acasxu_core::Interval;
use acasxu_core::verify::Answer;
use serde::{Deserialize, Serialize};

use crate::simulate::{Encounter, Guard};

/// Where among the speeds a policy is proved never to collide, and where it collides.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SpeedMap {
    /// The policy's name.
    pub model: String,
    /// It holds if all cells do, and is violated if any is.
    pub verdict: Answer,
    /// The share of the speeds that were asked for, from 0 to 1, that lies in cells that hold.
    pub proved_share: f64,
    /// The same for the cells that are violated.
    pub violated_share: f64,
    /// What `holds` means, in words.
    pub claim: String,
    /// Why some cells are unknown.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// The own speeds that were asked for, in feet a second.
    pub v_own: Interval,
    /// The intruder's.
    pub v_int: Interval,
    /// Whether the claim is about encounters out of plane, and not about those in plane.
    #[serde(default)]
    pub vertical: bool,
    /// The margin of the policy's guard, in feet, if it has one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub guard: Option<Guard>,
    /// The wall-clock time of the work.
    pub seconds: f64,
    /// They cover the speeds, and overlap only at their edges.
    pub cells: Vec<SpeedCell>,
}

/// A box of speeds, with its edges.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct SpeedCell {
    /// Own speeds, in feet a second.
    pub v_own: Interval,
    /// The intruder's.
    pub v_int: Interval,
    /// `holds` is about all its speeds, and `violated` about some.
    pub verdict: Answer,
    /// If it is violated, a start that the simulator flew into a collision.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub collision: Option<Encounter>,
}

impl SpeedCell {
    /// Whether the speeds of `start` are in it.
    pub fn contains(&self, start: &Encounter) -> bool {
        self.v_own.contains(start.v_own) && self.v_int.contains(start.v_int)
    }

    /// Whether they share an edge or a corner.
    pub(super) fn touches(&self, other: &Self) -> bool {
        self.speeds().into_iter().zip(other.speeds()).all(|(a, b)| !a.intersect(b).is_empty())
    }

    pub(super) fn speeds(&self) -> [Interval; 2] {
        [self.v_own, self.v_int]
    }

    /// Its share of `all` the speeds. A single speed counts as all of its axis.
    pub(super) fn share(&self, all: [Interval; 2]) -> f64 {
        let along = |(own, all): (Interval, Interval)| match all.width() {
            0.0 => 1.0,
            width => own.width() / width,
        };
        self.speeds().into_iter().zip(all).map(along).product()
    }
}

/// What `holds` means for a policy with this `guard`, or with none.
pub(super) fn claim(guard: Option<Guard>, vertical: bool) -> String {
    let policy = match guard {
        Some(guard) => {
            format!("whatever the policy advises, with a guard of {} ft around it", guard.margin())
        }
        None => "whichever advisory is followed where costs tie".into(),
    };
    let (promise, others) = match vertical {
        false => (
            "for all time, a straight intruder in plane never comes within 500 ft, between the \
             seconds too",
            "out of plane",
        ),
        true => (
            "every whole tau from 1 s, a straight intruder out of plane is not within 500 ft when \
             tau has counted down to 0, if the models are those of the nearest of 0, 1, 5, 10, 20, \
             40, 60, 80 and 100 s, or of the lower of two as near",
            "in plane",
        ),
    };
    format!(
        "From every start at 60,760 ft or beyond, at every bearing and heading and {promise}, \
         {policy}. This assumes constant speeds, exact turns that begin at once, and true inputs \
         each second. It leaves out noise, delay, an intruder that turns and encounters {others}, \
         and is no claim about flight."
    )
}

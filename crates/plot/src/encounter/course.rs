//! One policy's flight, between the whole seconds too.

use acasxu_core::Result;
use acasxu_domain::simulate::trace::{Moment, Pose, Trace, trace};
use acasxu_domain::{Conditions, Encounter, Policy, numbers};

use super::super::words;

pub struct Course {
    /// The policy's name.
    pub name: String,
    pub trace: Trace,
}

impl Course {
    pub fn fly(policy: &Policy, start: &Encounter, conditions: &Conditions) -> Result<Self> {
        Ok(Self { name: policy.name().into(), trace: trace(policy, start, conditions)? })
    }

    pub fn last_second(&self) -> usize {
        self.trace.moments.len() - 1
    }

    /// The state at `second`, or at the end if that comes first.
    pub fn moment(&self, second: usize) -> &Moment {
        &self.trace.moments[second.min(self.last_second())]
    }

    /// Own aircraft and the intruder at any time, along the chord of each second.
    pub(super) fn poses(&self, time: f64) -> [Pose; 2] {
        let (from, to) = (self.moment(time as usize), self.moment(time as usize + 1));
        let between = |a: f64, b: f64| a + time.fract() * (b - a);
        [(from.own, to.own), (from.intruder, to.intruder)].map(|(a, b)| Pose {
            x: between(a.x, b.x),
            y: between(a.y, b.y),
            heading: a.heading,
        })
    }

    /// From own aircraft to the intruder.
    fn offset(&self, time: f64) -> (f64, f64) {
        let [own, intruder] = self.poses(time);
        (intruder.x - own.x, intruder.y - own.y)
    }

    pub(super) fn range(&self, time: f64) -> f64 {
        let (x, y) = self.offset(time);
        x.hypot(y)
    }

    /// When the approach that counts was made. Out of plane, that is when tau reached 0.
    pub fn closest_time(&self) -> f64 {
        let outcome = self.trace.outcome;
        if self.moment(0).tau != 0 && outcome.closest.is_finite() {
            return outcome.least_step.into();
        }
        let nearest_in = |second: usize| {
            let (from, to) = (self.offset(second as f64), self.offset(second as f64 + 1.0));
            let (x, y) = (to.0 - from.0, to.1 - from.1);
            let share = -(from.0 * x + from.1 * y) / (x * x + y * y);
            second as f64 + if share > 0.0 { share.min(1.0) } else { 0.0 }
        };
        let times = (0..self.last_second()).map(nearest_in);
        times.min_by(|&a, &b| self.range(a).total_cmp(&self.range(b))).unwrap_or(0.0)
    }

    /// The whole second nearest to that.
    pub fn closest_second(&self) -> usize {
        self.closest_time().round() as usize
    }

    /// The distance at that time.
    pub fn closest_feet(&self) -> f64 {
        let counted = self.trace.outcome.closest;
        if counted.is_finite() { counted } else { self.range(self.closest_time()) }
    }

    /// Such as `NMAC, 212 ft at 54 s`.
    pub fn outcome(&self) -> String {
        let (outcome, second) = (self.trace.outcome, self.closest_second());
        // Rounded down, so that no NMAC reads as 500 ft.
        let feet = numbers::count(self.closest_feet() as u64);
        let approach = format!("{feet}\u{a0}ft at\u{a0}{second}\u{a0}s");
        match outcome.closest {
            _ if outcome.is_nmac() => format!("NMAC, {approach}"),
            f64::INFINITY => format!("{approach}, out of plane"),
            _ => format!("closest {approach}"),
        }
    }

    pub(super) fn label(&self, demo: bool) -> &str {
        words::model_label(&self.name, demo)
    }
}

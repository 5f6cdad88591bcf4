//! One case of a property, and the way between its units and the network's.

use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::Network;
use super::bounds::Bounds;
use super::clauses::Clauses;
use super::goal::Goal;
use super::plane::Plane;
use super::points::Points;
use crate::property::{Case, Condition, Interior};
use crate::random;
use crate::space::{InputBox, Interval, last_float_where};
use crate::verify::climb::Climb;
use crate::verify::search::Aim;

/// The samples of one climb.
const CLIMB: u64 = 1024;

/// Memory that one thread uses for cell after cell. No result depends on what it held before.
#[derive(Default)]
pub(super) struct Workspace {
    pub bounds: Bounds,
    pub clauses: Clauses,
    pub points: Points,
}

pub(super) struct Problem<'a> {
    pub network: Network<'a>,
    pub case: &'a Case,
    /// The case's own, but it names no absent output.
    pub violation: Condition,
    pub goal: Goal,
    /// The constraints between inputs, if there are any: as they are, and as planes on what the
    /// network is given.
    pub interior: Option<Interior<'a>>,
    pub walls: Vec<Arc<Plane>>,
    pub aim: Aim,
    /// Set if a cell is given up because its values are too large.
    pub is_too_large: &'a AtomicBool,
    /// One for each thread of the pool, and one for the caller's.
    pub workspaces: &'a [Mutex<Workspace>],
}

impl Problem<'_> {
    pub fn workspace(&self) -> MutexGuard<'_, Workspace> {
        let thread = rayon::current_thread_index().map_or(0, |index| index + 1);
        let own = &self.workspaces[thread % self.workspaces.len()];
        own.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Those of the `open` clauses that the outputs' own ranges leave, if those can tell more than a
    /// linear bound. A last ReLU gives exactly zero, which a bound with an allowance cannot show.
    pub fn not_ruled_out(&self, open: &[usize], bounds: &Bounds) -> Option<Vec<usize>> {
        let mut outputs = self.network.ends_sharply().then(|| self.network.outputs(bounds))?;
        // The graph has only rounded copies of the inputs that follow the outputs.
        let inputs = self.network.model.echoed_inputs();
        let own = outputs.len() - inputs;
        outputs[own..].copy_from_slice(&self.case.inputs[..inputs]);
        let may_be_met = |&number: &usize| {
            let mut parts = self.violation.clauses.get(number).into_iter().flatten();
            parts.all(|part| part.over(&outputs) != Some(false))
        };
        Some(open.iter().copied().filter(may_be_met).collect())
    }

    /// Exactly the inputs of the case for which the network is given values within `sides`.
    pub fn physical_box(&self, sides: &[[f32; 2]]) -> InputBox {
        let mut inputs = self.case.inputs.clone();
        for (port, &[lo, hi]) in self.network.model.input_ports().iter().zip(sides) {
            let (sign, lo, hi) =
                if port.scaling.range < 0.0 { (-1.0, -hi, -lo) } else { (1.0, lo, hi) };
            let first = last_float_where(|x| sign * port.inside(x) < lo).next_up() + 0.0;
            let last = last_float_where(|x| sign * port.inside(x) <= hi);
            inputs[port.position] = inputs[port.position].intersect(Interval::new(first, last));
        }
        inputs
    }

    /// A witness from local search anywhere in the case. That finds some which lie in a large safe
    /// plain, where the bounds give no direction.
    pub fn climb(&self, seed: u64, bounds: &Bounds) -> Option<InputBox> {
        let mut climb = Climb::new(self.network.model, self.case, random::stream(seed, &[]));
        climb.interior = self.interior.as_ref();
        climb.run(CLIMB, CLIMB / 4, |climb| climb.has_witness() || bounds.is_late()).ok()?;
        climb.best.filter(|peak| peak.is_unsafe).map(|peak| InputBox::point(&peak.input))
    }

    /// The input of the case that is nearest to `values`, if plain prediction shows it unsafe.
    pub fn witness(&self, values: &[f32]) -> Option<InputBox> {
        let mut input = self.case.inputs.middle();
        for (port, &value) in self.network.model.input_ports().iter().zip(values) {
            input[port.position] = self.case.inputs[port.position].nearest(port.outside(value));
        }
        if let Some(interior) = &self.interior {
            self.network.model.follow(&mut input);
            input = interior.near(&input)?;
        }
        let output = self.network.predict(&input);
        let is_unsafe = !output.iter().any(|x| x.is_nan()) && self.violation.is_met(&output);
        is_unsafe.then(|| InputBox::point(&input))
    }
}

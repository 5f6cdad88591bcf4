//! The engine for piecewise linear networks: branch and bound on the inputs, with linear bounds.
//!
//! It works on the `f32` values that the network is given. Every bound allows for the network's
//! rounding, in any order of summation, and for its own. `docs/verdicts.md` has the model.

mod blocks;
mod bounds;
mod branching;
mod cell;
mod clauses;
mod floors;
mod folded;
mod goal;
mod mixer;
mod plane;
mod points;
mod problem;
mod relaxation;
mod relaxed;
mod stage;
mod substitution;
#[cfg(test)]
pub(super) mod tests;
mod trends;
mod walls;

use std::sync::Mutex;
use std::sync::atomic::AtomicBool;

use super::options::Budget;
use super::search::{Aim, Found, search};
use super::verdict::StopReason;
use crate::model::Predictor;
use crate::model::network::{DenseNetwork, NetworkModel};
use crate::property::{Case, Interior, Polytope};
use crate::random;
use crate::simd::{Simd, dispatch};
use crate::space::{InputBox, Interval};
use bounds::{Bounded, Bounds, Known};
use cell::NetworkCell;
pub(super) use floors::Floors;
use goal::Goal;
use problem::{Problem, Workspace};

/// Below this many parameters a cell takes milliseconds, and only the search looks at the clock.
const SLOW_PARAMETERS: usize = 100_000;

/// A piecewise linear network.
#[derive(Clone, Copy)]
pub struct Network<'a> {
    pub model: &'a NetworkModel,
    layers: &'a DenseNetwork,
}

impl<'a> Network<'a> {
    /// `None` if it needs ONNX Runtime.
    pub fn new(model: &'a NetworkModel) -> Option<Self> {
        Some(Self { model, layers: model.graph()? })
    }

    pub fn predict(self, input: &[f64]) -> Vec<f64> {
        self.model.predict_rows(input).expect("dense layers never fail")
    }

    /// If there are `polytopes`, each case applies only within its own, and the aim is a witness.
    pub(super) fn search(
        self,
        cases: &[Case],
        polytopes: &[Polytope],
        aim: Aim,
        seed: u64,
        budget: &mut Budget,
    ) -> Found {
        let threads = if budget.parallel { rayon::current_num_threads() } else { 0 };
        let workspace = |_| Mutex::new(Workspace { bounds: self.bounds(budget), ..<_>::default() });
        let workspaces = Vec::from_iter((0..=threads).map(workspace));
        let (absent, is_too_large) = (self.model.absent(), AtomicBool::new(false));
        let problems = Vec::from_iter(cases.iter().enumerate().map(|(number, case)| {
            let violation = case.violation.without_absent(&absent).without_contradictions();
            let goal = Goal::new(&violation, self.model.output_ports());
            let (is_too_large, workspaces) = (&is_too_large, &workspaces[..]);
            let polytope = polytopes.get(number);
            let interior = polytope.map(|own| Interior::new(own, &case.inputs));
            let walls = polytope.map(|own| walls::walls(self, own, &self.sides(&case.inputs)));
            let walls = walls.unwrap_or_default();
            Problem {
                network: self,
                case,
                violation,
                goal,
                interior,
                walls,
                aim,
                is_too_large,
                workspaces,
            }
        }));
        let roots = problems.iter().zip(0..).map(|(problem, number)| {
            NetworkCell::new(
                problem,
                self.sides(&problem.case.inputs),
                random::derive(seed, &[number]),
            )
        });
        let mut found = search(roots.collect(), &Case::boxes(cases), aim, budget);
        if found.stopped == Some(StopReason::CheckerUnsure) {
            found.stopped = match is_too_large.into_inner() {
                _ if budget.is_late() => budget.stop_reason(),
                true => Some(StopReason::TooLarge),
                false => Some(StopReason::Rounding),
            };
        }
        found
    }

    /// Empty bounds, which watch the time of `budget` if they are slow to work out.
    fn bounds(self, budget: &Budget) -> Bounds {
        let mut bounds = Bounds::default();
        bounds.budget = (self.layers.parameters() >= SLOW_PARAMETERS).then(|| budget.clone());
        bounds
    }

    /// Bounds on each output over a box, without any search.
    pub fn bound_outputs(self, inputs: &InputBox) -> Vec<Interval> {
        self.bound_outputs_with(Bounds::default(), inputs)
    }

    /// The same, but infinite if the time of `budget` runs out.
    pub(super) fn bound_outputs_in_time(self, inputs: &InputBox, budget: &Budget) -> Vec<Interval> {
        self.bound_outputs_with(self.bounds(budget), inputs)
    }

    fn bound_outputs_with(self, mut bounds: Bounds, inputs: &InputBox) -> Vec<Interval> {
        let sides = self.sides(inputs);
        if dispatch!(bound_last_layer(&mut bounds, self.layers, &sides)) != Bounded::Yes {
            bounds.values =
                vec![[f32::NEG_INFINITY, f32::INFINITY]; self.model.output_ports().len()];
            bounds.stages.clear();
        }
        self.outputs(&bounds)
    }

    /// What the network is given over a box.
    fn sides(self, inputs: &InputBox) -> Vec<[f32; 2]> {
        let ports = self.model.input_ports().iter();
        ports.map(|port| port.inside_over(inputs[port.position])).collect()
    }

    /// Whether its last layer can give a value that is known without any allowance.
    fn ends_sharply(self) -> bool {
        let (layers, traits) = (self.layers.layers(), self.layers.traits());
        let (last, traits) = (&layers[layers.len() - 1], &traits[layers.len() - 1]);
        last.relu || !traits.activations.is_empty() || !traits.is_exact.is_empty()
    }

    /// The model's outputs within `bounds`.
    fn outputs(self, bounds: &Bounds) -> Vec<Interval> {
        let ports = self.model.output_ports();
        let mut values = vec![[0.0; 2]; ports.len()];
        for (place, &value) in bounds.values.iter().enumerate() {
            let index = bounds
                .stages
                .last()
                .map_or(Some(place), |last| Some(*last.live.get(place)? as usize));
            index.into_iter().for_each(|index| values[index] = value);
        }
        let mut outputs = vec![Interval::point(f64::INFINITY); self.model.outputs()];
        for (port, ends) in ports.iter().zip(values) {
            let [a, b] = ends.map(|end| port.outside(end));
            outputs[port.position] = Interval::new(a.min(b), a.max(b));
        }
        outputs
    }
}

#[inline(always)]
fn bound_last_layer<S: Simd>(
    simd: S,
    bounds: &mut Bounds,
    layers: &DenseNetwork,
    sides: &[[f32; 2]],
) -> Bounded {
    let bounded = bounds.compute(simd, layers, &Known::nothing(layers), sides, None);
    if bounded == Bounded::Yes {
        bounds.tighten_last(simd, layers.layers().last().is_some_and(|last| last.relu), sides);
    }
    bounded
}

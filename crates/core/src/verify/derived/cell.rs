//! One step of the search: close a box of inputs, find a witness in it, or cut it.

use std::sync::Arc;

use super::Inner;
use super::geometry::{Cut, Geometry, Polar, halves, middle_cut};
use crate::model::Predictor;
use crate::property::Case;
use crate::space::{InputBox, merge_boxes};
use crate::verify::options::Budget;
use crate::verify::search::{Aim, Finding, Found, Subproblem};
use crate::verify::verdict::{Stats, StopReason};

/// The nodes that the inner engine may spend on a cell at first. A smaller cell has a tighter
/// enclosure, so cutting may be quicker than going on.
const FIRST_NODES: u64 = 4096;
/// The same in listing a network's violations, which its engine never finishes if there are any.
const NETWORK_LISTING_NODES: u64 = 4;
/// How often, on the way down to a cell, the inner engine may give up before the cell is given up.
const DOUBTS: u8 = 8;

pub(super) struct Problem<'a> {
    pub geometry: &'a Geometry<'a>,
    pub inner: &'a Inner<'a>,
    pub case: &'a Case,
    pub aim: Aim,
    /// As it was at the start.
    pub budget: Budget,
}

#[derive(Clone)]
pub(super) struct DerivedCell<'a> {
    problem: &'a Problem<'a>,
    inputs: InputBox,
    /// What the inner engine may spend on it.
    nodes: u64,
    doubts: u8,
    /// If set, derived inputs that are all unsafe. The cell stands only for what leads into them.
    target: Option<Arc<InputBox>>,
}

impl Subproblem for DerivedCell<'_> {
    fn inputs(&self) -> InputBox {
        self.inputs.clone()
    }

    fn examine(mut self, stats: &mut Stats) -> Finding<Self> {
        if let Some(target) = self.target.clone() {
            return self.pave(&target);
        }
        let Problem { geometry, inner, case, aim, .. } = *self.problem;
        let mut budget = self.problem.budget.clone();
        (budget.nodes, budget.depth) = (budget.nodes.min(self.nodes), usize::MAX);
        (budget.parallel, budget.lists_unproved) = (false, false);
        let inputs = geometry.model.enclose(&self.inputs);
        let found =
            (inner.search)(&[Case { inputs, violation: case.violation.clone() }], aim, &mut budget);
        stats.absorb(Stats { depth: 0, ..found.stats });
        match (found.unsafe_boxes.first(), found.stopped) {
            (None, None) => Finding::Safe,
            _ if aim == Aim::Everything => self.list(found),
            (Some(target), _) => self.trace(target),
            (None, Some(StopReason::Rounding | StopReason::TooLarge)) => {
                self.doubts += 1;
                let cut = self.loosest(&geometry.polars).filter(|_| self.doubts < DOUBTS);
                self.cut(cut)
            }
            (None, Some(_)) => {
                self.nodes = self.nodes.saturating_mul(4);
                match self.loosest(&geometry.polars) {
                    None => Finding::Split(vec![self]),
                    cut => self.cut(cut),
                }
            }
        }
    }
}

impl<'a> DerivedCell<'a> {
    pub fn whole(problem: &'a Problem<'a>) -> Self {
        let is_endless = problem.aim == Aim::Everything && !problem.inner.is_stepwise;
        let nodes = if is_endless { NETWORK_LISTING_NODES } else { FIRST_NODES };
        Self { problem, inputs: problem.case.inputs.clone(), nodes, doubts: 0, target: None }
    }

    /// Finds an input that leads to the unsafe `target`, or else cuts what keeps them apart.
    fn trace(self, target: &InputBox) -> Finding<Self> {
        let Problem { geometry, inner, case, .. } = self.problem;
        let model = geometry.model;
        let outputs =
            |own: &[f64]| model.inner().predict_rows(own).expect("what is proved never fails");
        let input = geometry.nearest(&self.inputs, target);
        let derived = Vec::from_iter(model.derive(&input));
        let output = outputs(&derived);
        if !output.iter().any(|cost| cost.is_nan()) && case.violation.is_met(&output) {
            return Finding::Unsafe(InputBox::point(&input));
        }
        // The cut is on the angle whose real values take most from the violation.
        let margin_with = |&polar: &Polar| {
            let mut mixed = target.middle();
            let fed = || (0..derived.len()).filter(|&at| polar.feeds(model.derivations()[at]));
            fed().for_each(|at| mixed[at] = derived[at]);
            let misses = fed().any(|at| !target[at].contains(derived[at]));
            let (cut, _) = polar.halving(&self.inputs).filter(|_| misses)?;
            let parting = inner.is_stepwise.then(|| geometry.parting(polar, &self.inputs, target));
            Some((case.violation.margin(&outputs(&mixed)), parting.flatten().unwrap_or(cut)))
        };
        let chosen =
            geometry.polars.iter().filter_map(margin_with).min_by(|a, b| a.0.total_cmp(&b.0));
        let mut finding = self.cut(chosen.map(|(_, cut)| cut));
        if let Finding::Split(parts) = &mut finding {
            parts.sort_by_key(|part| !part.inputs.contains(&input));
        }
        finding
    }

    /// Goes on to what leads into each unsafe box, if the inner engine has listed them all.
    fn list(self, found: Found) -> Finding<Self> {
        let Problem { geometry, case, budget, .. } = self.problem;
        if found.stopped.is_none() {
            let part = |target: InputBox| Self {
                inputs: geometry.narrowed(&self.inputs, &target),
                target: Some(Arc::new(target)),
                ..self
            };
            let targets = merge_boxes(found.unsafe_boxes, || budget.is_late());
            return Finding::Split(targets.into_iter().map(part).collect());
        }
        let is_read = |&input: &usize| geometry.model.derivations().iter().any(|d| d.reads(input));
        let share = |cut: &Cut| self.inputs[cut.0].width() / case.inputs[cut.0].width();
        let cuts =
            (0..self.inputs.len()).filter(is_read).filter_map(|at| middle_cut(&self.inputs, at));
        let widest = cuts.max_by(|a, b| share(a).total_cmp(&share(b)));
        self.cut(widest)
    }

    /// Fills what leads into `target` with boxes.
    fn pave(self, target: &InputBox) -> Finding<Self> {
        let geometry = self.problem.geometry;
        if !geometry.model.enclose(&self.inputs).meets(target) {
            return Finding::Safe;
        }
        let mut astride = geometry.polars.clone();
        astride.retain(|&polar| !geometry.is_within(polar, &self.inputs, target));
        if astride.is_empty() {
            return Finding::Unsafe(self.inputs);
        }
        let cut = self.loosest(&astride);
        self.cut(cut)
    }

    fn loosest(&self, polars: &[Polar]) -> Option<Cut> {
        let halvings = polars.iter().filter_map(|polar| polar.halving(&self.inputs));
        halvings.max_by(|a, b| a.1.total_cmp(&b.1)).map(|(cut, _)| cut)
    }

    fn cut(self, cut: Option<Cut>) -> Finding<Self> {
        let Some(cut) = cut else { return Finding::Unsure(self.inputs) };
        Finding::Split(
            halves(&self.inputs, cut).map(|inputs| Self { inputs, ..self.clone() }).into(),
        )
    }
}

//! Recognising a condition that only forbids some outputs to be lowest, however it is worded.

use super::zone::Zone;
use crate::model::ensemble::Ensemble;
use crate::property::{Case, Condition, Inequality};
use crate::verify::{Deadline, Query};

/// With up to this many outputs, every way to rank them can be tried.
const MAX_RANKED: usize = 6;

pub(super) struct Ranking {
    /// The condition is met wherever one of these is lowest, or shares that place.
    pub forbidden: Vec<usize>,
    /// Whether it can also be met where allowed outputs tie for lowest, as "advisory is COC, or
    /// advisory is WL" is. It is met nowhere else.
    counts_ties: bool,
}

impl Ranking {
    pub fn of(violation: &Condition, outputs: usize) -> Option<Self> {
        Self::as_worded(violation, outputs).or_else(|| Self::by_trial(violation, outputs))
    }

    /// Whether raising the forbidden outputs repairs `zone`, as it does if no tie is in the way.
    pub fn suffices(&self, model: &Ensemble, zone: &Zone, deadline: &Deadline) -> bool {
        if !self.counts_ties {
            return true;
        }
        let allowed = || (0..model.outputs()).filter(|output| !self.forbidden.contains(output));
        let tie = |(a, b)| {
            let is_lowest = allowed().filter(|&y| y != a).map(|y| Inequality::at_most(a, y));
            is_lowest.chain([Inequality::at_most(b, a)]).collect()
        };
        let pairs = allowed().flat_map(|a| allowed().filter(move |&b| a < b).map(move |b| (a, b)));
        let violation = Condition { clauses: pairs.map(tie).collect() };
        let case = Case { inputs: zone.case.inputs.clone(), violation };
        Query::new(model, &deadline.rest()).first_unsafe(&[case]).unsafe_boxes.is_empty()
    }

    /// Each clause must say that one output is at or below all allowed ones, and no more.
    fn as_worded(violation: &Condition, outputs: usize) -> Option<Self> {
        let is_at_most = |part: &Inequality, low: usize| {
            (0..outputs).find(|&high| *part == Inequality::at_most(low, high))
        };
        let read = |clause: &Vec<Inequality>| {
            let low = clause.first()?.terms[0].0;
            let highs: Option<Vec<usize>> =
                clause.iter().map(|part| is_at_most(part, low)).collect();
            Some((low, highs?))
        };
        let read: Vec<(usize, Vec<usize>)> =
            violation.clauses.iter().map(read).collect::<Option<_>>()?;
        let (forbidden, allowed): (Vec<usize>, Vec<usize>) =
            (0..outputs).partition(|&output| read.iter().any(|(low, _)| *low == output));
        let names_all_allowed =
            |highs: &[usize]| allowed.iter().all(|output| highs.contains(output));
        (!allowed.is_empty() && read.iter().all(|(_, highs)| names_all_allowed(highs)))
            .then_some(Self { forbidden, counts_ties: false })
    }

    fn by_trial(violation: &Condition, outputs: usize) -> Option<Self> {
        if outputs > MAX_RANKED || !violation.inequalities().all(Inequality::is_comparison) {
            return None;
        }
        let ranks = |number: usize| {
            let digit = |place: usize| (number / outputs.pow(place as u32) % outputs) as f64;
            Vec::from_iter((0..outputs).map(digit))
        };
        // For each ranking, the outputs that share the lowest place, and whether it violates.
        let trials: Vec<(Vec<usize>, bool)> = (0..outputs.pow(outputs as u32))
            .map(ranks)
            .filter(|ranks| ranks.contains(&0.0))
            .map(|r| ((0..outputs).filter(|&y| r[y] == 0.0).collect(), violation.is_met(&r)))
            .collect();
        let (forbidden, allowed): (Vec<usize>, Vec<usize>) = (0..outputs).partition(|output| {
            trials.iter().all(|(lowest, met)| *met || !lowest.contains(output))
        });
        let mut others = trials
            .iter()
            .filter(|(lowest, met)| *met && lowest.iter().all(|y| allowed.contains(y)));
        let counts_ties = others.clone().next().is_some();
        (!allowed.is_empty() && !forbidden.is_empty() && others.all(|(lowest, _)| lowest.len() > 1))
            .then_some(Self { forbidden, counts_ties })
    }
}

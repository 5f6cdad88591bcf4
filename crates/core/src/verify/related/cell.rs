//! One step of the search: close a box of inputs, find a witness in it, or cut it.

use crate::property::{Case, Condition, Inequality, Interior, Polytope};
use crate::space::{InputBox, Interval};
use crate::verify::options::{Budget, VerifyOptions};
use crate::verify::provable::Provable;
use crate::verify::search::{Aim, Finding, Subproblem};
use crate::verify::verdict::{Stats, StopReason};

/// The nodes that the model's own engine may spend on a cell at first.
const FIRST_NODES: u64 = 16_384;
/// How often, on the way down to a cell, that engine may give up before the cell is given up.
const DOUBTS: u8 = 8;

pub(super) struct Problem<'a> {
    pub model: Provable<'a>,
    /// The same function within the polytope.
    pub inner: Provable<'a>,
    /// In its condition the inputs follow the outputs.
    pub case: &'a Case,
    pub polytope: &'a Polytope,
    pub options: &'a VerifyOptions,
    /// As it was at the start.
    pub budget: Budget,
}

#[derive(Clone)]
pub(super) struct RelatedCell<'a> {
    problem: &'a Problem<'a>,
    inputs: InputBox,
    /// What the model's own engine may spend on it.
    nodes: u64,
    doubts: u8,
}

impl Subproblem for RelatedCell<'_> {
    // Each cell is a search of its own.
    const NODES_PER_ROUND: u64 = 64;

    fn inputs(&self) -> InputBox {
        self.inputs.clone()
    }

    fn examine(mut self, stats: &mut Stats) -> Finding<Self> {
        let Problem { inner, case, polytope, options, .. } = *self.problem;
        if !polytope.narrow(&mut self.inputs) || polytope.misses(&self.inputs) {
            return Finding::Safe;
        }
        let widened = |clause: &Vec<Inequality>| {
            clause.iter().map(|part| part.for_inputs_in(inner.outputs(), &self.inputs)).collect()
        };
        let violation = Condition { clauses: case.violation.clauses.iter().map(widened).collect() };
        let mut budget = self.problem.budget.clone();
        (budget.nodes, budget.parallel) = (budget.nodes.min(self.nodes), false);
        let whole = [Case { inputs: self.inputs.clone(), violation }];
        let found = inner.search(&whole, Aim::Witness, options, &mut budget);
        stats.absorb(Stats { depth: 0, ..found.stats });
        match (found.unsafe_boxes.first(), found.stopped) {
            (None, None) => Finding::Safe,
            (Some(target), _) => match self.witness(target) {
                Some(input) => Finding::Unsafe(InputBox::point(&input)),
                None => self.cut(Some(target)),
            },
            (None, Some(StopReason::Rounding | StopReason::TooLarge)) => {
                self.doubts += 1;
                if self.doubts < DOUBTS { self.cut(None) } else { Finding::Unsure(self.inputs) }
            }
            (None, Some(_)) => {
                self.nodes = self.nodes.saturating_mul(4);
                match self.clone().cut(None) {
                    Finding::Unsure(_) => Finding::Split(vec![self]),
                    halves => halves,
                }
            }
        }
    }
}

impl<'a> RelatedCell<'a> {
    pub fn whole(problem: &'a Problem<'a>) -> Self {
        Self { problem, inputs: problem.case.inputs.clone(), nodes: FIRST_NODES, doubts: 0 }
    }

    /// An unsafe input in or near `target`, whose outputs are unsafe for some input of the cell.
    fn witness(&self, target: &InputBox) -> Option<Vec<f64>> {
        let Problem { model, inner, case, polytope, .. } = *self.problem;
        let is_unsafe = |input: &Vec<f64>| {
            let row = [model.predict(input), input.clone()].concat();
            !row.iter().any(|x| x.is_nan()) && case.violation.is_met(&row)
        };
        // With the outputs known, each inequality that names inputs is one more constraint.
        let output = inner.predict(&target.middle());
        let on_inputs = |part: &Inequality| {
            let named =
                |&(at, weight): &(usize, f64)| Some((at.checked_sub(output.len())?, weight));
            let given =
                part.terms.iter().filter_map(|&(at, weight)| Some(weight * output.get(at)?));
            let (terms, bound) = (
                Vec::from_iter(part.terms.iter().filter_map(named)),
                part.bound - given.sum::<f64>(),
            );
            (!terms.is_empty() && bound.is_finite()).then_some(Inequality { terms, bound, ..*part })
        };
        let may_be_met = |clause: &&Vec<Inequality>| {
            clause.iter().all(|part| part.for_inputs_in(output.len(), &self.inputs).is_met(&output))
        };
        let within = |clause: &Vec<Inequality>| {
            let (polytope, mut target) =
                (polytope.and(clause.iter().filter_map(on_inputs)), target.clone());
            polytope.narrow(&mut target).then(|| Interior::new(&polytope, &target).middle())?
        };
        let nearby = || Interior::new(polytope, &self.inputs).near(&target.middle());
        let mut inside = case.violation.clauses.iter().filter(may_be_met).filter_map(within);
        inside.find(is_unsafe).or_else(|| nearby().filter(is_unsafe))
    }

    /// Cuts an input that a constraint or the condition names, so as to part `target` from them.
    fn cut(self, target: Option<&InputBox>) -> Finding<Self> {
        let Problem { model, case, polytope, .. } = *self.problem;
        let sides = &self.inputs;
        // Each input's part in how far a sum varies over the cell, of the sum where that is largest.
        let mut shares = vec![0.0; sides.len()];
        let mut note = |terms: &[(usize, f64)], first: usize| {
            let own = terms.iter().filter(|term| term.0 >= first);
            let spans = own.map(|&(at, weight)| (at - first, weight.abs()));
            let whole: f64 = spans.clone().map(|(at, w)| w * case.inputs[at].width()).sum();
            spans.for_each(|(at, w)| {
                shares[at] = f64::max(shares[at], w * sides[at].width() / whole)
            });
        };
        let cutting = polytope.constraints().iter().filter(|each| each.over(sides) != Some(true));
        cutting.for_each(|each| note(&each.terms, 0));
        let mut is_mixed = vec![false; sides.len()];
        for part in case.violation.inequalities() {
            note(&part.terms, model.outputs());
            let named = part.terms.iter().filter_map(|term| term.0.checked_sub(model.outputs()));
            named.for_each(|at| is_mixed[at] = true);
        }
        // Where the target spans a side, only a condition that names the input gains by a cut.
        let helps = |&at: &usize| {
            shares[at] > 0.0
                && (is_mixed[at] || target.is_none_or(|target| target[at] != sides[at]))
        };
        let chosen =
            (0..sides.len()).filter(helps).max_by(|&a, &b| shares[a].total_cmp(&shares[b]));
        let Some(input) = chosen else { return Finding::Unsure(self.inputs) };
        // A face of the target is a threshold of the trees, which halving would only approach.
        let side = sides[input];
        let central =
            Interval::new(side.lo.midpoint(side.middle()), side.middle().midpoint(side.hi));
        let faces =
            target.into_iter().flat_map(|target| [target[input].lo.next_down(), target[input].hi]);
        let face = faces.filter(|_| model.is_stepwise()).find(|&face| central.contains(face));
        let halves =
            side.split(face.unwrap_or(side.middle()).min(side.hi.next_down()).max(side.lo));
        let part = |side| {
            let mut part = self.clone();
            part.inputs[input] = side;
            part
        };
        Finding::Split(<[Interval; 2]>::from(halves).map(part).into())
    }
}

//! Queries about what a softmax, a sigmoid or an `exp` makes of a model's scores.
//!
//! The engines know only the scores. So they are given a wider query, which the scores meet
//! wherever the outputs meet the real one, however the link rounds. If that holds, so does the real
//! one. A witness counts only once it has been put through the link.

use acasxu_core::property::{Case, Condition, Inequality};
use acasxu_core::space::last_float_where;
use acasxu_core::{Check, Interval, Model, Predictor, Property, Result};
use acasxu_formats::Link;

/// In single precision a softmax moves a probability by a smaller share than this, and so it never
/// ties two scores that are further apart.
const SINGLE_ERROR: f64 = 2e-5;
/// What ONNX Runtime's rational sigmoid may be off by, however small the probability is.
const SIGMOID_ERROR: f64 = 1e-6;
/// The same for both, in double precision.
const DOUBLE_ERROR: f64 = 1e-12;
/// Scores that are this far below the highest may all be given a probability of zero.
const UNDERFLOW: f64 = 70.0;

const ANY: Interval = Interval::new(f64::NEG_INFINITY, f64::INFINITY);

/// A model, and then a function of its scores.
pub(super) struct Linked {
    pub scores: Model,
    /// Never [`Link::Other`]. With none, the one score is a probability already.
    pub link: Option<Link>,
    /// Whether it gives `1 - p` before the one probability `p`.
    pub is_paired: bool,
    pub is_single: bool,
}

impl Predictor for Linked {
    fn inputs(&self) -> usize {
        self.scores.inputs()
    }

    fn outputs(&self) -> usize {
        self.scores.outputs() + usize::from(self.is_paired)
    }

    fn predict_rows(&self, rows: &[f64]) -> Result<Vec<f64>> {
        let scores = self.scores.predict_rows(rows)?;
        Ok(scores.chunks(self.scores.outputs()).flat_map(|row| self.apply(row)).collect())
    }
}

impl Linked {
    fn apply(&self, scores: &[f64]) -> Vec<f64> {
        let round = |x: f64| if self.is_single { f64::from(x as f32) } else { x };
        let exp = |x: f64| round(x.exp());
        let top = scores.iter().copied().fold(f64::NEG_INFINITY, f64::max);
        let total = scores.iter().fold(0.0, |sum, score| round(sum + exp(round(score - top))));
        let each = |&score: &f64| {
            round(match self.link {
                Some(Link::Softmax) => exp(round(score - top)) / total,
                Some(Link::LogSoftmax) => round(score - top) - round(total.ln()),
                Some(Link::Sigmoid | Link::Pair) => 1.0 / round(1.0 + exp(-score)),
                Some(Link::Exp) => exp(score).min(f64::MAX),
                Some(Link::Other(_)) | None => score,
            })
        };
        let outputs = Vec::from_iter(scores.iter().map(each));
        if self.is_paired { vec![round(1.0 - outputs[0]), outputs[0]] } else { outputs }
    }

    /// Bounds on the outputs for any `scores` within these, in any library.
    fn enclose(&self, scores: &[Interval]) -> Vec<Interval> {
        let (share, of_sigmoid) = if self.is_single {
            (SINGLE_ERROR, SIGMOID_ERROR)
        } else {
            (DOUBLE_ERROR, DOUBLE_ERROR)
        };
        let share = share * (1.0 + scores.len() as f64 / 100.0);
        let widened = |[lo, hi]: [f64; 2], floor: f64, most: f64| {
            let (lo, hi) = (lo * (1.0 - share) - floor, hi * (1.0 + share) + floor);
            Interval::new(lo.clamp(0.0, most), hi.min(most))
        };
        let (zero, sigmoid) = ((-UNDERFLOW).exp(), |score: f64| 1.0 / (1.0 + (-score).exp()));
        let each = |(at, &Interval { lo, hi }): (usize, &Interval)| match self.link {
            Some(Link::Softmax) => {
                let rivals = || scores[..at].iter().chain(&scores[at + 1..]);
                let most: f64 = rivals().map(|rival| (rival.hi - lo).exp()).sum();
                let least: f64 = rivals().map(|rival| (rival.lo - hi).exp()).sum();
                widened([most, least].map(|odds| 1.0 / (1.0 + odds)), zero, 1.0)
            }
            Some(Link::Sigmoid | Link::Pair) => widened([lo, hi].map(sigmoid), of_sigmoid, 1.0),
            // In single precision it overflows soon after.
            Some(Link::Exp) => {
                let hi = if hi > UNDERFLOW { f64::INFINITY } else { hi.exp() };
                widened([lo.min(UNDERFLOW).exp(), hi], zero, f64::INFINITY)
            }
            Some(Link::LogSoftmax | Link::Other(_)) => ANY,
            None => Interval::new(lo, hi),
        };
        let mut outputs = Vec::from_iter(scores.iter().enumerate().map(each));
        if self.is_paired {
            let Interval { lo, hi } = outputs[0];
            let round = |x: f64| if self.is_single { f64::from(x as f32) } else { x };
            outputs.insert(0, Interval::new(round(1.0 - hi), round(1.0 - lo)));
        }
        outputs
    }

    /// Whether the outputs meet `violation`, given bounds on the `scores` and the `wider` condition.
    pub fn check(&self, [violation, wider]: [&Condition; 2], scores: &[Interval]) -> Check {
        let exact = scores.iter().map(|score| (score.lo == score.hi).then_some(score.lo));
        let exact: Option<Vec<f64>> = exact.collect();
        match violation.over(&self.enclose(scores)) {
            Some(true) => Check::Fail,
            _ if exact.is_some_and(|scores| violation.is_met(&self.apply(&scores))) => Check::Fail,
            None if wider.over(scores) != Some(false) => Check::Unsure,
            _ => Check::Pass,
        }
    }

    /// A property of the scores that is violated wherever `property` of the outputs is.
    pub fn widened(&self, property: &Property) -> Result<Property> {
        let case = |Case { inputs, violation }: &Case| {
            let mut clauses = Vec::new();
            for clause in &violation.clauses {
                clauses.push(clause.iter().flat_map(|part| self.implied(part)).collect());
                clauses.extend(self.ties_at_zero(clause, violation));
                acasxu_core::limits::CLAUSES.check(clauses.len())?;
            }
            Ok(Case { inputs: inputs.clone(), violation: Condition { clauses } })
        };
        let cases: Vec<Case> = property.cases().iter().map(case).collect::<Result<_>>()?;
        let polytopes =
            property.polytopes().iter().cloned().chain(std::iter::repeat(Default::default()));
        Property::from_related_cases(
            property.name().into(),
            cases.into_iter().zip(polytopes).collect(),
            self.scores.outputs(),
        )
    }

    fn is_softmax(&self) -> bool {
        matches!(self.link, Some(Link::Softmax | Link::LogSoftmax))
    }

    /// What the scores meet where the outputs meet `part`, unless those tie at zero.
    fn implied(&self, part: &Inequality) -> Vec<Inequality> {
        let score = match (&part.terms[..], compared(part)) {
            _ if self.is_paired => 0,
            // Trees give equal scores often, and an exact `exp` never falls as a score rises.
            (_, Some(_)) if part.strict && self.scores.ensemble().is_some() => {
                return vec![part.clone()];
            }
            (_, Some([low, high])) if self.is_softmax() => {
                let bound = if self.is_single { SINGLE_ERROR } else { DOUBLE_ERROR };
                return vec![Inequality { bound, ..Inequality::at_most(low, high) }];
            }
            (&[(output, _)], _) if !self.is_softmax() => output,
            _ => return Vec::new(),
        };
        let is_ruled_out = |lo, hi| {
            let mut scores = vec![ANY; self.scores.outputs()];
            scores[score] = Interval::new(lo, hi);
            part.over(&self.enclose(&scores)) == Some(false)
        };
        let above = last_float_where(|end| is_ruled_out(f64::NEG_INFINITY, end));
        let up_to = last_float_where(|start| !is_ruled_out(start, f64::INFINITY));
        // No score is further out than this, and the engines need room to round.
        let ends = [(-1.0, -above, true), (1.0, up_to, false)].into_iter();
        let ends = ends.filter(|&(_, bound, _)| bound < 1e30);
        let part = |(weight, bound, strict): (f64, f64, bool)| Inequality {
            terms: vec![(score, weight)],
            bound: bound.max(-1e30),
            strict,
        };
        ends.map(part).collect()
    }

    /// The further ways to meet `clause` of `whole`: a softmax rounds two low scores to the same.
    fn ties_at_zero(&self, clause: &[Inequality], whole: &Condition) -> Vec<Vec<Inequality>> {
        let outputs = 0..self.scores.outputs();
        let pairs = Vec::from_iter(clause.iter().filter(|part| !part.strict).filter_map(compared));
        let is_top = |top| {
            let is_below = |rival| clause.iter().any(|part| compared(part) == Some([rival, top]));
            outputs.clone().all(|rival| rival == top || is_below(rival))
        };
        let is_unsafe_anyway = |pair| {
            let is_that =
                |clause: &Vec<_>| matches!(&clause[..], [only] if compared(only) == Some(pair));
            whole.clauses.iter().any(is_that)
        };
        let far_below =
            |low, top| Inequality { bound: -UNDERFLOW, ..Inequality::at_most(low, top) };
        let mut ways = Vec::new();
        for [low, high] in pairs.into_iter().filter(|&[_, high]| self.is_softmax() && !is_top(high))
        {
            let tops = outputs.clone().filter(|&top| top != low && top != high);
            let tops = tops.filter(|&top| !is_unsafe_anyway([low, top]));
            ways.extend(tops.map(|top| vec![far_below(low, top), far_below(high, top)]));
        }
        ways
    }
}

/// The output that `part` wants lower and the one that it wants higher, if that is all it asks.
fn compared(part: &Inequality) -> Option<[usize; 2]> {
    let &[(first, weight), (second, _)] = &part.terms[..] else { return None };
    part.is_comparison().then_some(if weight > 0.0 { [first, second] } else { [second, first] })
}

#[cfg(test)]
mod tests {
    use acasxu_core::{Ensemble, InputBox, OutputKind, Relation, Tree};
    use rand::Rng;

    use super::*;

    /// Scores that tie, nearly tie or saturate, against queries whose bounds they just meet.
    #[test]
    fn the_wider_query_and_the_bounds_lose_no_violation() {
        let mut random = acasxu_core::random::stream(1, &[]);
        let links = [Link::Softmax, Link::LogSoftmax, Link::Sigmoid, Link::Pair, Link::Exp];
        let mut violations = 0;
        for round in 0..4000 {
            let (link, is_single) = (links[round % 5], round % 2 == 0);
            let is_paired = link == Link::Pair;
            let score = |_| {
                let centre = [0.0, 0.3, -20.0, 20.0, -120.0, -800.0][random.gen_range(0..6)];
                centre + [0.0, 1e-17, 1e-9, 1e-6, 1.0][random.gen_range(0..5)]
            };
            let scores = Vec::from_iter((0..if is_paired { 1 } else { 3 }).map(score));
            let trees = vec![Tree::constant(&scores).unwrap()];
            let model = Ensemble::new(1, scores.len(), trees, OutputKind::Costs).unwrap();
            let linked =
                Linked { scores: Model::Ensemble(model), link: Some(link), is_paired, is_single };
            let outputs = linked.apply(&scores);
            let mut part = || {
                let relations = [Relation::AtMost, Relation::Below, Relation::AtLeast];
                let relation = relations[random.gen_range(0..3)];
                match [0; 2].map(|_| random.gen_range(0..outputs.len())) {
                    [a, b] if a == b => relation.inequality(&[(a, 1.0)], outputs[a]).unwrap(),
                    [a, b] => relation.inequality(&[(a, 1.0), (b, -1.0)], 0.0).unwrap(),
                }
            };
            let violation = Condition { clauses: vec![vec![part(), part()], vec![part()]] };
            let case = Case { inputs: InputBox::point(&[0.0]), violation: violation.clone() };
            let property = Property::from_cases("p".into(), vec![case], outputs.len()).unwrap();
            let bounds = linked.enclose(&InputBox::point(&scores));
            assert!(bounds.iter().zip(&outputs).all(|(bound, &output)| bound.contains(output)));
            if violation.is_met(&outputs) {
                let wider = linked.widened(&property).unwrap();
                assert!(wider.is_violated_by(&[0.0], &scores), "{link} {scores:?} {violation:?}");
                violations += 1;
            }
        }
        assert!(violations > 1000);
    }
}

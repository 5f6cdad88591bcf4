//! Whether a classifier keeps its answer near an input, and how near it first changes.

use super::options::VerifyOptions;
use super::query::{Query, engine_fault};
use crate::error::Result;
use crate::model::ensemble::{Ensemble, Split};
use crate::model::lowest;
use crate::property::{Case, Condition, Inequality};
use crate::space::{InputBox, Interval};

/// The changes to an input that a model should withstand.
#[derive(Clone, Debug)]
pub(crate) struct Noise {
    /// The largest change to each input, either way.
    pub epsilon: Vec<f64>,
    /// The values that changed inputs are kept to.
    pub clip: InputBox,
    /// Whether another class that only ties with the answer counts as a change.
    pub ties_change: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Stability {
    Stable,
    /// The answer changes at this input.
    Unstable(Vec<f64>),
    Unsolved,
}

/// The smallest change that alters the answer, as a multiple of epsilon.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Radius {
    /// Equal unless the budget ran out, and infinite if no change alters the answer.
    pub bounds: Interval,
    /// An input at the upper bound where the answer changes.
    pub witness: Option<Vec<f64>>,
}

impl Noise {
    /// The model's answer for `input`, and whether it lasts. The work stays on this thread.
    pub fn stability(
        &self,
        model: &Ensemble,
        input: &[f64],
        options: &VerifyOptions,
    ) -> Result<(usize, Stability)> {
        let mut probe = Probe::new(self, model, input, options);
        let sides = input.iter().zip(&self.epsilon).zip(self.clip.iter()).map(|((&x, e), clip)| {
            Interval::new((x - e).max(clip.lo).min(x), (x + e).min(clip.hi).max(x))
        });
        Ok((probe.answer, probe.within(InputBox::new(sides))?))
    }

    /// `splits` are all those of the model; the answer can change only across one of them.
    pub fn radius(
        &self,
        model: &Ensemble,
        splits: &[Split],
        input: &[f64],
        options: &VerifyOptions,
    ) -> Result<Radius> {
        let crossings = self.crossings(splits, input);
        let mut distances: Vec<f64> =
            [0.0].into_iter().chain(crossings.iter().map(|c| c.0)).collect();
        distances.dedup();
        let reaching = |distance: f64| {
            let mut inputs = InputBox::point(input);
            for &(_, index, x) in crossings.iter().take_while(|crossing| crossing.0 <= distance) {
                inputs[index] = Interval::new(inputs[index].lo.min(x), inputs[index].hi.max(x));
            }
            inputs
        };
        // Distances before `low` keep the answer, and the one at `high` changes it.
        let (mut low, mut high, mut witness) = (0, distances.len(), None);
        let mut probe = Probe::new(self, model, input, options);
        while low < high {
            // Small boxes are far cheaper, so grow slowly until a change is found.
            let next = (low + low / 2).min(low.midpoint(high));
            match probe.within(reaching(distances[next]))? {
                Stability::Stable => low = next + 1,
                Stability::Unstable(changed) => (high, witness) = (next, Some(changed)),
                Stability::Unsolved => break,
            }
        }
        let at = |position: usize| distances.get(position).copied().unwrap_or(f64::INFINITY);
        Ok(Radius { bounds: Interval::new(at(low), at(high)), witness })
    }

    /// For each split, the distance, the input and the nearest value on its other side; nearest first.
    fn crossings(&self, splits: &[Split], input: &[f64]) -> Vec<(f64, usize, f64)> {
        let crossing = |&Split { input: index, threshold }: &Split| {
            let (x, clip) = (input[index], self.clip[index]);
            let beyond = if x <= threshold { threshold.next_up() } else { threshold };
            let allowed = Interval::new(clip.lo.min(x), clip.hi.max(x)).contains(beyond);
            let distance = ((beyond - x).abs() / self.epsilon[index]).max(f64::MIN_POSITIVE);
            (allowed && distance.is_finite()).then_some((distance, index, beyond))
        };
        let mut crossings: Vec<_> = splits.iter().filter_map(crossing).collect();
        crossings.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        crossings
    }
}

/// Searches around one input for another answer.
struct Probe<'a> {
    query: Query<'a>,
    input: &'a [f64],
    answer: usize,
    case: Case,
}

impl<'a> Probe<'a> {
    fn new(noise: &Noise, model: &'a Ensemble, input: &'a [f64], options: &VerifyOptions) -> Self {
        let answer = lowest(&model.predict(input));
        let beaten_by = |rival| {
            vec![Inequality { strict: !noise.ties_change, ..Inequality::at_most(rival, answer) }]
        };
        let clauses =
            (0..model.outputs()).filter(|&rival| rival != answer).map(beaten_by).collect();
        let mut query = Query::new(model, options);
        query.budget.parallel = false;
        let case = Case { inputs: InputBox::new([]), violation: Condition { clauses } };
        Self { query, input, answer, case }
    }

    fn within(&mut self, inputs: InputBox) -> Result<Stability> {
        self.case.inputs = inputs;
        let found = self.query.first_unsafe(std::slice::from_ref(&self.case));
        let Some(changing) = found.unsafe_boxes.first() else {
            return Ok(found.stopped.map_or(Stability::Stable, |_| Stability::Unsolved));
        };
        let nearest: Vec<f64> =
            changing.iter().zip(self.input).map(|(side, &x)| side.nearest(x)).collect();
        if !self.case.violation.is_met(&self.query.model.predict(&nearest)) {
            return Err(engine_fault(&nearest));
        }
        Ok(Stability::Unstable(nearest))
    }
}

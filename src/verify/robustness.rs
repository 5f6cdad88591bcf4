//! Whether a classifier keeps its answer near an input, and how near it first changes.

use super::options::VerifyOptions;
use super::query::{Query, engine_fault};
use crate::error::Result;
use crate::model::ensemble::{Ensemble, Split};
use crate::model::lowest;
use crate::property::{Case, Condition, Inequality};
use crate::space::{Circle, InputBox, Interval, product};

/// The changes to an input that a model should withstand.
#[derive(Clone, Debug)]
pub(crate) struct Noise {
    /// The largest change to each input, either way.
    pub epsilon: Vec<f64>,
    /// The values that changed inputs are kept to.
    pub clip: InputBox,
    /// The inputs that wrap around, which are not clipped.
    pub circles: Vec<Circle>,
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
        let side = |(index, &x): (usize, &f64)| {
            let (e, clip) = (self.epsilon[index], self.clip[index]);
            match self.circle(index, x) {
                Some(circle) => circle.parts(Interval::new(x - e, x + e)),
                None => {
                    vec![Interval::new((x - e).max(clip.lo).min(x), (x + e).min(clip.hi).max(x))]
                }
            }
        };
        Ok((probe.answer, probe.within(&Vec::from_iter(input.iter().enumerate().map(side)))?))
    }

    /// How this input wraps around from `x`. A value outside the domain is taken as it is.
    fn circle(&self, index: usize, x: f64) -> Option<Circle> {
        self.circles
            .iter()
            .copied()
            .find(|circle| circle.input == index && circle.domain.contains(x))
    }

    /// `splits` are all those of the model; the answer can change only across one of them, or
    /// across a seam.
    pub fn radius(
        &self,
        model: &Ensemble,
        splits: &[Split],
        input: &[f64],
        options: &VerifyOptions,
    ) -> Result<Radius> {
        let crossings = self.crossings(splits, input);
        let mut distances: Vec<f64> =
            [0.0].into_iter().chain(crossings.iter().map(|c| c.distance)).collect();
        distances.dedup();
        let reaching = |distance: f64| {
            let mut sides = Vec::from_iter(input.iter().map(|&x| vec![Interval::point(x)]));
            for crossing in crossings.iter().take_while(|crossing| crossing.distance <= distance) {
                let (parts, reached) =
                    (&mut sides[crossing.input], Interval::point(crossing.value));
                match parts.get_mut(usize::from(crossing.past_the_seam)) {
                    Some(part) => *part = part.hull(reached),
                    None => parts.push(reached),
                }
            }
            sides
        };
        // Distances before `low` keep the answer, and the one at `high` changes it.
        let (mut low, mut high, mut witness) = (0, distances.len(), None);
        let mut probe = Probe::new(self, model, input, options);
        while low < high {
            // Small boxes are far cheaper, so grow slowly until a change is found.
            let next = (low + low / 2).min(low.midpoint(high));
            match probe.within(&reaching(distances[next]))? {
                Stability::Stable => low = next + 1,
                Stability::Unstable(changed) => (high, witness) = (next, Some(changed)),
                Stability::Unsolved => break,
            }
        }
        let at = |position: usize| distances.get(position).copied().unwrap_or(f64::INFINITY);
        Ok(Radius { bounds: Interval::new(at(low), at(high)), witness })
    }

    /// The nearest values beyond each split and seam; nearest first.
    fn crossings(&self, splits: &[Split], input: &[f64]) -> Vec<Crossing> {
        let mut crossings = Vec::new();
        let mut add = |input: usize, change: f64, value: f64, past_the_seam: bool| {
            let distance = (change.abs() / self.epsilon[input]).max(f64::MIN_POSITIVE);
            if self.epsilon[input] > 0.0 && distance.is_finite() {
                crossings.push(Crossing { distance, input, value, past_the_seam });
            }
        };
        // Only the nearer seam counts: by the time the other is reached, so is every value.
        let seam = |index: usize| {
            let Circle { domain, period, .. } = self.circle(index, input[index])?;
            let is_up = input[index] > domain.middle();
            Some(if is_up {
                (domain.hi, domain.lo, period)
            } else {
                (domain.lo, domain.hi, -period)
            })
        };
        for &Circle { input: index, .. } in &self.circles {
            if let Some((near_end, far_end, _)) = seam(index) {
                add(index, near_end - input[index], near_end, false);
                add(index, near_end - input[index], far_end, true);
            }
        }
        for &Split { input: index, threshold } in splits {
            let (x, clip) = (input[index], self.clip[index]);
            let allowed = self.circle(index, x).map_or(clip.hull(Interval::point(x)), |c| c.domain);
            let beyond = if x <= threshold { threshold.next_up() } else { threshold };
            if allowed.contains(beyond) {
                add(index, beyond - x, beyond, false);
            }
            if let Some((near_end, _, turn)) = seam(index) {
                let beyond = if turn > 0.0 { threshold.next_up() } else { threshold };
                if allowed.contains(beyond) {
                    add(index, (beyond + turn - x).abs().max((near_end - x).abs()), beyond, true);
                }
            }
        }
        crossings.sort_unstable_by(|a, b| a.distance.total_cmp(&b.distance));
        crossings
    }
}

/// A value of one input at which the answer may first differ.
struct Crossing {
    /// As a multiple of epsilon.
    distance: f64,
    input: usize,
    value: f64,
    past_the_seam: bool,
}

/// Searches around one input for another answer.
struct Probe<'a> {
    noise: &'a Noise,
    query: Query<'a>,
    input: &'a [f64],
    answer: usize,
    changed: Condition,
}

impl<'a> Probe<'a> {
    fn new(
        noise: &'a Noise,
        model: &'a Ensemble,
        input: &'a [f64],
        options: &VerifyOptions,
    ) -> Self {
        let answer = lowest(&model.predict(input));
        let beaten_by = |rival| {
            vec![Inequality { strict: !noise.ties_change, ..Inequality::at_most(rival, answer) }]
        };
        let clauses =
            (0..model.outputs()).filter(|&rival| rival != answer).map(beaten_by).collect();
        let mut query = Query::new(model, options);
        query.budget.parallel = false;
        Self { noise, query, input, answer, changed: Condition { clauses } }
    }

    /// Searches the inputs that have each value in one of its intervals.
    fn within(&mut self, sides: &[Vec<Interval>]) -> Result<Stability> {
        let case = |inputs| Case { inputs, violation: self.changed.clone() };
        let found = self.query.first_unsafe(&Vec::from_iter(product(sides).into_iter().map(case)));
        let Some(changing) = found.unsafe_boxes.first() else {
            return Ok(found.stopped.map_or(Stability::Stable, |_| Stability::Unsolved));
        };
        let nearest = |(index, &x): (usize, &f64)| match self.noise.circle(index, x) {
            Some(circle) => circle.nearest(changing[index], x),
            None => changing[index].nearest(x),
        };
        let nearest: Vec<f64> = self.input.iter().enumerate().map(nearest).collect();
        if !self.changed.is_met(&self.query.model.predict(&nearest)) {
            return Err(engine_fault(&nearest));
        }
        Ok(Stability::Unstable(nearest))
    }
}

//! Whether a classifier keeps its answer near an input, and how near it first changes.

use super::climb::Climb;
use super::options::VerifyOptions;
use super::provable::Provable;
use super::query::{Query, engine_fault};
use super::remainder::Remainder;
use super::search::Found;
use crate::error::Result;
use crate::model::ensemble::Split;
use crate::model::lowest;
use crate::property::{Case, Condition, Inequality};
use crate::random;
use crate::space::{Circle, InputBox, Interval, for_each_part, product};

/// A network's radius is found to within this share of it.
const PRECISION: f64 = 1e-3;
/// The first radius that is tried on a network, and one that is as good as zero.
const FIRST_RADIUS: f64 = 1.0 / 16.0;
const LEAST_RADIUS: f64 = 1e-12;
/// A change that exists is usually found by a climb of this many samples, or within this many nodes.
const QUICK_SAMPLES: u64 = 512;
const QUICK_NODES: u64 = 16;

/// The changes to an input that a model should withstand.
#[derive(Clone, Debug)]
pub struct Noise {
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
pub enum Stability {
    Stable,
    /// The answer changes at this input.
    Unstable(Vec<f64>),
    Unsolved,
}

/// The smallest change that alters the answer, as a multiple of epsilon.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Radius {
    /// The answer lasts below the first, and changes at the second. It is infinite if none does.
    pub bounds: Interval,
    /// Whether the budget sufficed. For trees the bounds are then equal.
    pub is_finished: bool,
}

impl Radius {
    pub fn found(self) -> Option<f64> {
        self.is_finished.then_some(self.bounds.hi)
    }
}

/// A radius, and an input at its upper bound where the answer changes.
type Nearest = (Radius, Option<Vec<f64>>);

impl Noise {
    /// The model's answer for `input`, and whether it lasts. The work stays on this thread.
    pub fn stability(
        &self,
        model: Provable,
        input: &[f64],
        options: &VerifyOptions,
    ) -> Result<(usize, Stability)> {
        let mut probe = Probe::new(self, model, input, options);
        Ok((probe.answer, probe.within(self.around(input, 1.0))?))
    }

    /// The inputs within this `multiple` of epsilon. A seam cuts them into several boxes.
    fn around(&self, input: &[f64], multiple: f64) -> Vec<InputBox> {
        let reach = |index: usize| {
            let (x, e) = (input[index], multiple * self.epsilon[index]);
            Interval::new(x - e, x + e)
        };
        let clipped = |(index, &x): (usize, &f64)| {
            let (Interval { lo, hi }, clip) = (reach(index), self.clip[index]);
            Interval::new(lo.max(clip.lo).min(x), hi.min(clip.hi).max(x))
        };
        let mut boxes = vec![InputBox::new(input.iter().enumerate().map(clipped))];
        for circle in self.circles.iter().filter(|it| it.domain.contains(input[it.input])) {
            for_each_part(&mut boxes, circle.input, &circle.parts(reach(circle.input)));
        }
        boxes
    }

    /// How this input wraps around from `x`. A value outside the domain is taken as it is.
    fn circle(&self, index: usize, x: f64) -> Option<Circle> {
        self.circles
            .iter()
            .copied()
            .find(|circle| circle.input == index && circle.domain.contains(x))
    }

    /// `splits` are all those of the model, if it is made of trees.
    pub fn radius(
        &self,
        model: Provable,
        splits: &[Split],
        input: &[f64],
        options: &VerifyOptions,
    ) -> Result<Nearest> {
        let probe = Probe::new(self, model, input, options);
        match model.is_stepwise() {
            true => self.radius_by_splits(probe, splits),
            false => self.radius_by_bisection(probe),
        }
    }

    /// Finding a change is far cheaper than proving that there is none. So brief searches bisect
    /// for the radius, and only then is the answer proved to last up to it. If that proof meets a
    /// nearer change, it is taken up again for the smaller radius where it left off.
    fn radius_by_bisection(&self, mut probe: Probe) -> Result<Nearest> {
        probe.query.budget.ends_when_unsure = true;
        let (mut bounds, mut witness) = (Interval::new(0.0, f64::INFINITY), None);
        let (input, mut remainder) = (probe.input, Remainder::default());
        let everywhere = self.around(input, f64::MAX.sqrt());
        let is_everywhere = |radius| self.around(input, radius) == everywhere;
        // No change is known within `likely`, which steps back where rounding prevents a proof.
        let (mut likely, mut step_back) = (0.0_f64, None);
        while probe.query.budget.stop_reason().is_none() {
            let has_room = bounds.hi - likely > PRECISION * likely && bounds.hi > LEAST_RADIUS;
            let is_last = likely > 0.0 && is_everywhere(likely) || likely > LEAST_RADIUS.recip();
            if has_room && !is_last && step_back.is_none() {
                // Small boxes are far cheaper, so grow slowly until a change is found.
                let next = (2.0 * likely).max(FIRST_RADIUS).min(likely.midpoint(bounds.hi));
                match probe.briefly(self.around(input, next), witness.as_deref())? {
                    Stability::Unstable(changed) => (bounds.hi, witness) = (next, Some(changed)),
                    Stability::Stable => (bounds.lo, likely) = (next, next),
                    Stability::Unsolved => likely = next,
                }
            } else if likely <= bounds.lo.max(LEAST_RADIUS) {
                if bounds.lo > 0.0 && is_everywhere(bounds.lo) {
                    bounds.lo = f64::INFINITY;
                }
                let is_finished = bounds.hi.is_finite() || bounds.lo.is_infinite();
                return Ok((Radius { bounds, is_finished }, witness));
            } else {
                // From the first proof on, `likely` never grows past the radius of the one before.
                let cases = probe.cases(self.around(input, likely));
                let found = remainder.search(&mut probe.query, &cases);
                remainder.keep(&found);
                match probe.conclude(&found)? {
                    Stability::Stable => bounds.lo = likely,
                    Stability::Unstable(changed) => {
                        (bounds.hi, witness) = (likely, Some(changed));
                        (likely, step_back) = (bounds.lo, None);
                    }
                    Stability::Unsolved => {
                        let step = step_back.map_or(PRECISION, |last: f64| (2.0 * last).min(0.5));
                        (likely, step_back) = (likely * (1.0 - step), Some(step));
                    }
                }
            }
        }
        Ok((Radius { bounds, is_finished: false }, witness))
    }

    /// The answer of trees can change only across a split or a seam.
    fn radius_by_splits(&self, mut probe: Probe, splits: &[Split]) -> Result<Nearest> {
        let input = probe.input;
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
            product(&sides)
        };
        // Distances before `low` keep the answer, and the one at `high` changes it.
        let (mut low, mut high, mut witness) = (0, distances.len(), None);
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
        let bounds = Interval::new(at(low), at(high));
        Ok((Radius { bounds, is_finished: bounds.lo == bounds.hi }, witness))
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
        model: Provable<'a>,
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

    fn cases(&self, boxes: Vec<InputBox>) -> Vec<Case> {
        boxes.into_iter().map(|inputs| Case { inputs, violation: self.changed.clone() }).collect()
    }

    /// As [`Self::within`], with little work. It first climbs from an input that `changes` the answer.
    fn briefly(&mut self, boxes: Vec<InputBox>, changes: Option<&[f64]>) -> Result<Stability> {
        let Query { model, options, budget } = &mut self.query;
        for (inputs, changes) in boxes.iter().filter_map(|own| Some((own, changes?))) {
            let start = inputs.iter().zip(changes).map(|(side, &x)| side.nearest(x));
            let case = Case { inputs: inputs.clone(), violation: self.changed.clone() };
            let mut climb = Climb::new(model.predictor(), &case, random::stream(options.seed, &[]));
            climb.consider(&Vec::from_iter(start))?;
            climb.run(QUICK_SAMPLES, 0, |climb| climb.has_witness() || budget.is_late())?;
            if let Some(peak) = climb.best.filter(|peak| peak.is_unsafe) {
                return Ok(Stability::Unstable(peak.input));
            }
        }
        let held_back = budget.nodes.saturating_sub(QUICK_NODES);
        budget.nodes -= held_back;
        let found = self.within(boxes);
        self.query.budget.nodes += held_back;
        found
    }

    /// Searches `boxes` for an input with another answer.
    fn within(&mut self, boxes: Vec<InputBox>) -> Result<Stability> {
        let cases = self.cases(boxes);
        let found = self.query.first_unsafe(&cases);
        self.conclude(&found)
    }

    fn conclude(&self, found: &Found) -> Result<Stability> {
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

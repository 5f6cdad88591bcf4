//! Linear constraints between inputs: the part of a box where a property applies.
//!
//! What is ruled out here holds no real point that meets them, so rounding never loses an input.

use super::Inequality;
use crate::model::network::Tie;
use crate::space::simplex::minimise;
use crate::space::{InputBox, Interval, rounded_down};

/// How often each constraint may narrow a box.
const ROUNDS: usize = 8;
/// An input that the constraints do not keep within this size counts as unbounded.
const FAR: f64 = 1e9;
/// The most terms for which a narrowed side is exact. It takes time as their square.
const SHORT: usize = 8;

/// The inputs that meet some inequalities, whose terms name inputs.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Polytope {
    constraints: Vec<Inequality>,
    /// The same as proofs take them: each is looser by as much as it may have been rounded.
    outer: Vec<Inequality>,
    /// For each constraint, whether it is one half of an equality.
    is_equality: Vec<bool>,
    /// Whether each input takes only `f32` values. It is empty if none does.
    singles: Vec<bool>,
}

impl Polytope {
    /// An equality is two `constraints` that oppose each other.
    pub fn new(mut constraints: Vec<Inequality>, singles: &[bool]) -> Self {
        constraints.iter_mut().for_each(|each| each.terms.sort_by_key(|term| term.0));
        let is_equality = |a: &Inequality| {
            let other = Inequality { strict: false, ..a.negated() };
            !a.strict && constraints.contains(&other)
        };
        let is_equality = constraints.iter().map(is_equality).collect();
        let singles = if singles.contains(&true) { singles.to_vec() } else { Vec::new() };
        Self { outer: constraints.clone(), constraints, is_equality, singles }
    }

    /// For constraints that were rounded, each by at most its one of `errors`. A proof then also
    /// covers the inputs that miss them by no more.
    pub fn rounded_by(mut self, errors: impl IntoIterator<Item = f64>) -> Self {
        self.outer.iter_mut().zip(errors).for_each(|(each, error)| each.bound += error);
        self
    }

    /// What a proof may assume of an input.
    pub(crate) fn outer(&self) -> &[Inequality] {
        &self.outer
    }

    pub fn constraints(&self) -> &[Inequality] {
        &self.constraints
    }

    /// Each constraint, and whether it is one half of an equality.
    pub fn each(&self) -> impl Iterator<Item = (&Inequality, bool)> {
        self.constraints.iter().zip(self.is_equality.iter().copied())
    }

    /// The same with `more` constraints.
    pub(crate) fn and(&self, more: impl IntoIterator<Item = Inequality>) -> Self {
        Self::new(self.constraints.iter().cloned().chain(more).collect(), &self.singles)
    }

    pub(super) fn is_single(&self, input: usize) -> bool {
        self.singles.get(input) == Some(&true)
    }

    /// Whether `input` meets the constraints. Often no floats meet an equality such as
    /// `x = y + 0.1`, so one that is no plain tie need only be met to the last places of its terms.
    pub fn contains(&self, input: &[f64]) -> bool {
        let is_near = |each: &Inequality| {
            let size: f64 = each.terms.iter().map(|&(at, weight)| (weight * input[at]).abs()).sum();
            let is_single = each.terms.iter().any(|term| self.is_single(term.0));
            let unit = if is_single { f32::EPSILON.into() } else { 8.0 * f64::EPSILON };
            tie(each).is_none() && each.slack(input).abs() <= unit * size
        };
        self.each().all(|(each, is_equality)| each.is_met(input) || is_equality && is_near(each))
    }

    /// The pairs of inputs that are equal, or opposite.
    pub(crate) fn ties(&self) -> Vec<Tie> {
        let halves =
            self.each().filter(|(each, is_equality)| *is_equality && each.terms[0].1 > 0.0);
        halves.filter_map(|(each, _)| tie(each)).collect()
    }

    /// Narrows `inputs`, whose ends may be infinite, around the constraints. Returns false if
    /// it finds that none meets them.
    pub fn narrow(&self, inputs: &mut InputBox) -> bool {
        for (at, side) in inputs.iter_mut().enumerate().filter(|(at, _)| self.is_single(*at)) {
            *side = Interval::new(0.0 - self.down(at, -side.lo), self.down(at, side.hi));
        }
        for _ in 0..ROUNDS {
            let before = inputs.clone();
            if inputs.is_empty() || !self.outer.iter().all(|each| self.narrow_by(each, inputs)) {
                return false;
            } else if *inputs == before {
                break;
            }
        }
        true
    }

    /// The highest value that this input can take at or below `x`.
    fn down(&self, input: usize, x: f64) -> f64 {
        if self.is_single(input) { rounded_down(x).into() } else { x }
    }

    fn narrow_by(&self, constraint: &Inequality, inputs: &mut InputBox) -> bool {
        let corner =
            |&(at, weight): &(usize, f64)| if weight > 0.0 { inputs[at].lo } else { inputs[at].hi };
        let corner = Vec::from_iter(constraint.terms.iter().map(corner));
        let open = corner.iter().filter(|x| x.is_infinite()).count();
        let terms = constraint.terms.iter().zip(0..).map(|(term, place)| (place, term.1));
        let own = Inequality { terms: terms.collect(), ..*constraint };
        if open == 0 && !own.is_met(&corner) {
            return false;
        }
        let products = own.terms.iter().map(|&(at, w)| w * corner[at]).zip(&corner);
        let (least, size) = products
            .filter(|(_, x)| x.is_finite())
            .fold((0.0, 0.0), |sums, (term, _)| (sums.0 + term, sums.1 + term.abs()));
        let error =
            (size + own.bound.abs() + f64::MIN_POSITIVE) * (corner.len() + 4) as f64 * f64::EPSILON;
        for (place, &(at, weight)) in constraint.terms.iter().enumerate() {
            let own_term = if corner[place].is_finite() { weight * corner[place] } else { 0.0 };
            if open > usize::from(corner[place].is_infinite()) {
                continue;
            }
            // `weight.signum()` times the input is at most `end`.
            let mut end = ((own.bound - (least - own_term) + error) / weight.abs()).next_up();
            if corner.len() <= SHORT {
                let (mut point, others) =
                    (corner.clone(), own.terms.iter().filter(|it| it.0 != place));
                let rest = own.bound - others.map(|&(at, w)| w * corner[at]).sum::<f64>();
                point[place] = rest / weight;
                if point[place].is_finite() && (own.is_tied(&point) || !own.is_met(&point)) {
                    end = weight.signum() * point[place];
                }
            }
            let (end, side) = (0.0 - self.down(at, -end), &mut inputs[at]);
            // `min` and `max` pass over a NaN, and an infinite end comes of an overflow.
            match weight > 0.0 {
                _ if end.is_infinite() => {}
                true => side.hi = side.hi.min(end),
                false => side.lo = side.lo.max(0.0 - end),
            }
        }
        !inputs.is_empty()
    }

    /// As [`Self::narrow`], but it also finds the ends that only several constraints give together,
    /// and when those contradict each other. An end that it cannot find stays infinite.
    pub fn enclose(&self, inputs: &mut InputBox) -> bool {
        if !self.narrow(inputs) {
            return false;
        }
        let limited = |end: f64| if end.is_finite() { end } else { FAR.copysign(end) };
        let near = inputs.iter().map(|side| Interval::new(limited(side.lo), limited(side.hi)));
        let (near, mut found) = (InputBox::new(near), inputs.clone());
        if near == *inputs {
            return !self.misses(inputs);
        }
        for (at, side) in found.iter_mut().enumerate() {
            for (end, sign) in [(&mut side.lo, 1.0), (&mut side.hi, -1.0)] {
                if end.is_infinite() {
                    let (least, is_infeasible) = self.least(Some((at, sign)), &near);
                    // The polytope is convex. If its part in `near` is clear of the made-up faces,
                    // it has no other part.
                    if is_infeasible || near.is_empty() || !(-0.5 * FAR..).contains(&least) {
                        return true;
                    }
                    *end = sign * least;
                }
            }
        }
        for (at, side) in found.iter_mut().enumerate() {
            *side = Interval::new(self.down(at, side.lo), 0.0 - self.down(at, -side.hi));
        }
        *inputs = found;
        true
    }

    /// Whether it is proved that no point of `inputs` meets all constraints.
    pub(crate) fn misses(&self, inputs: &InputBox) -> bool {
        // Ties alone are left to `narrow`, since there may be many.
        let cuts = |(each, is_equality): &(&Inequality, bool)| {
            each.over(inputs) != Some(true) && !(*is_equality && tie(each).is_some())
        };
        self.each().filter(cuts).count() > 1 && self.least(None, inputs).0 > 0.0
    }

    /// At most the least value within `inputs` of an input times a weight, or else of zero, and
    /// whether no point seems to meet the constraints.
    fn least(&self, term: Option<(usize, f64)>, inputs: &InputBox) -> (f64, bool) {
        let width = inputs.len() + 1;
        let (mut sum, mut rows) = (vec![0.0; width], vec![0.0; width * self.constraints.len()]);
        term.into_iter().for_each(|(at, weight)| sum[at] = weight);
        for (row, each) in rows.chunks_exact_mut(width).zip(&self.outer) {
            each.terms.iter().for_each(|&(at, weight)| row[at] = weight);
            row[width - 1] = -each.bound;
        }
        let found = minimise(&sum[..width - 1], &rows, inputs);
        let mut sizes = Vec::from_iter(sum.iter().map(|entry| entry.abs()));
        for (row, multiplier) in rows.chunks_exact(width).zip(&found.multipliers) {
            for ((sum, size), entry) in sum.iter_mut().zip(&mut sizes).zip(row) {
                *sum += multiplier * entry;
                *size += (multiplier * entry).abs() + f64::MIN_POSITIVE;
            }
        }
        let (mut least, mut size) = (sum[width - 1], sizes[width - 1]);
        for ((slope, own), side) in sum.iter().zip(sizes).zip(inputs.iter()) {
            least += slope * if *slope > 0.0 { side.lo } else { side.hi };
            size += own * side.lo.abs().max(side.hi.abs());
        }
        let roundings = (width + self.constraints.len() + 4) as f64;
        (least - size * roundings * f64::EPSILON, found.is_infeasible)
    }
}

/// The tie of which `half` would be one half.
fn tie(half: &Inequality) -> Option<Tie> {
    let [(leader, a), (follower, b)] = half.terms[..] else { return None };
    (a.abs() == b.abs() && half.bound == 0.0).then_some(Tie {
        leader,
        follower,
        is_negated: a == b,
    })
}

//! Linear inequalities on outputs, decided without rounding.

use std::cmp::Ordering;

use num_bigint::BigInt;
use num_traits::Float;

use crate::error::{Error, Result};
use crate::space::Interval;

/// `sum of weight * output` is below `bound`, or at it too unless `strict`.
///
/// The sum is meant exactly, as on real numbers. An absent output, which prediction gives as
/// infinity, stands for one cost above all others and shared by all absent outputs.
#[derive(Clone, Debug, PartialEq)]
pub struct Inequality {
    /// Each output with its weight.
    pub terms: Vec<(usize, f64)>,
    pub bound: f64,
    pub strict: bool,
}

impl Inequality {
    /// Output `low` is at or below output `high`.
    pub fn at_most(low: usize, high: usize) -> Self {
        Self { terms: vec![(low, 1.0), (high, -1.0)], bound: 0.0, strict: false }
    }

    /// Prediction prefers output `a` to `b`: it is lower, or as low and comes first.
    pub fn preferred(a: usize, b: usize) -> Self {
        Self { strict: b < a, ..Self::at_most(a, b) }
    }

    /// Refuses NaN and infinity, which can also come of adding or scaling finite numbers.
    pub fn check_finite(&self) -> Result<()> {
        if self.bound.is_finite() && self.terms.iter().all(|term| term.1.is_finite()) {
            return Ok(());
        }
        Err(Error::new("a weight or a bound is not finite").fix("use smaller, finite numbers"))
    }

    /// Whether it and `other` bound the same sum from opposite sides, with no value between them.
    pub fn excludes(&self, other: &Self) -> bool {
        let is_opposed =
            |&(output, weight): &(usize, f64)| other.terms.contains(&(output, -weight));
        self.terms.len() == other.terms.len()
            && self.terms.iter().all(is_opposed)
            && (self.bound < -other.bound
                || self.bound == -other.bound && (self.strict || other.strict))
    }

    /// The inequality that is true exactly where this one is false.
    pub fn negated(&self) -> Self {
        let terms = self.terms.iter().map(|&(output, weight)| (output, -weight)).collect();
        Self { terms, bound: 0.0 - self.bound, strict: !self.strict }
    }

    pub fn is_met(&self, outputs: &[f64]) -> bool {
        self.accepts(self.compare(|output, _| outputs[output]))
    }

    /// Whether the two sides are equal.
    pub fn is_tied(&self, outputs: &[f64]) -> bool {
        self.compare(|output, _| outputs[output]).is_eq()
    }

    /// Whether it is met by all outputs within `bounds` (true), by none (false), or neither.
    pub fn over(&self, bounds: &[Interval]) -> Option<bool> {
        let corner = |highest: bool| {
            self.accepts(self.compare(|output, weight| {
                if (weight > 0.0) == highest { bounds[output].hi } else { bounds[output].lo }
            }))
        };
        if corner(false) { corner(true).then_some(true) } else { Some(false) }
    }

    /// How far below the bound the sum is, rounded. It is infinite if an absent output decides.
    pub fn slack(&self, outputs: &[f64]) -> f64 {
        match self.absent_weight_sign(|output| outputs[output].is_infinite()) {
            Ordering::Less => f64::INFINITY,
            Ordering::Greater => f64::NEG_INFINITY,
            Ordering::Equal => {
                let present = self.terms.iter().filter(|term| outputs[term.0].is_finite());
                self.bound - present.map(|&(output, weight)| weight * outputs[output]).sum::<f64>()
            }
        }
    }

    /// The sign of the total weight on absent outputs. Unless it is zero, it decides the inequality.
    pub fn absent_weight_sign(&self, is_absent: impl Fn(usize) -> bool) -> Ordering {
        let weights = self.terms.iter().filter(|term| is_absent(term.0));
        compare_exactly(weights.map(|&(_, weight)| (weight, 1.0)), 0.0)
    }

    /// An inequality on the first `outputs` alone that is met wherever this one is, if its later
    /// terms are inputs within `inputs`.
    pub(crate) fn for_inputs_in(&self, outputs: usize, inputs: &[Interval]) -> Self {
        let (terms, given): (Vec<_>, Vec<_>) = self.terms.iter().partition(|term| term.0 < outputs);
        let products = given.iter().map(|&(at, weight): &(usize, f64)| {
            (weight, if weight > 0.0 { inputs[at - outputs].lo } else { inputs[at - outputs].hi })
        });
        let mut bound = self.bound - products.clone().map(|(w, x)| w * x).sum::<f64>();
        let size = self.bound.abs() + products.clone().map(|(w, x)| (w * x).abs()).sum::<f64>();
        if !size.is_finite() {
            return Self { terms, bound: f64::MAX, strict: false };
        } else if compare_exactly(products.chain([(1.0, bound)]), self.bound).is_lt() {
            bound += (size + f64::MIN_POSITIVE) * (given.len() + 4) as f64 * f64::EPSILON;
        }
        Self { terms, bound: bound.min(f64::MAX), strict: self.strict }
    }

    /// Whether it only asks which of two outputs is lower, which scores can answer as costs do.
    pub fn is_comparison(&self) -> bool {
        matches!(self.terms[..], [(_, a), (_, b)] if a == -b) && self.bound == 0.0
    }

    /// Whether it is met when the sum compares to the bound like this.
    pub fn accepts(&self, sum_to_bound: Ordering) -> bool {
        if self.strict { sum_to_bound.is_lt() } else { sum_to_bound.is_le() }
    }

    fn compare(&self, value_of: impl Fn(usize, f64) -> f64) -> Ordering {
        let products =
            self.terms.iter().map(|&(output, weight)| (weight, value_of(output, weight)));
        let absent = products.clone().filter(|(_, value)| !value.is_finite());
        compare_exactly(absent.map(|(weight, value)| (weight, value.signum())), 0.0)
            .then_with(|| compare_exactly(products.filter(|(_, v)| v.is_finite()), self.bound))
    }
}

/// How the real sum of products of finite floats compares to `bound`.
fn compare_exactly(products: impl Iterator<Item = (f64, f64)> + Clone, bound: f64) -> Ordering {
    let order = |a: f64, b: f64| a.partial_cmp(&b).unwrap_or(Ordering::Equal);
    let mut first = products.clone();
    match (first.next(), first.next(), first.next()) {
        (None, ..) => return order(0.0, bound),
        (Some((a, x)), None, _) if a.abs() == 1.0 => return order(a * x, bound),
        (Some((a, x)), Some((b, y)), None) if a.abs() == 1.0 && b.abs() == 1.0 && bound == 0.0 => {
            return order(a * x, -b * y);
        }
        _ => {}
    }
    let (mut sum, mut size, mut count) = (-bound, bound.abs(), 2.0);
    for (weight, value) in products.clone() {
        sum += weight * value;
        size += (weight * value).abs();
        count += 1.0;
    }
    if sum.abs() > count * (size * f64::EPSILON + f64::MIN_POSITIVE) {
        return order(sum, 0.0);
    }
    // A float is a whole number times a power of two, and so is a product of two.
    let exact = |(a, x): (f64, f64)| {
        let ((a, a_power, a_sign), (x, x_power, x_sign)) = (a.integer_decode(), x.integer_decode());
        (i128::from(a) * i128::from(x) * i128::from(a_sign * x_sign), a_power + x_power)
    };
    let parts = products.chain([(-1.0, bound)]).map(exact).filter(|part| part.0 != 0);
    let lowest_power = parts.clone().map(|part| part.1).min().unwrap_or(0);
    let sum: BigInt =
        parts.map(|(whole, power)| BigInt::from(whole) << (power - lowest_power)).sum();
    sum.cmp(&BigInt::ZERO)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_term_that_rounding_would_lose_still_counts() {
        let terms = vec![(0, 1.0), (1, 1.0), (2, -1.0)];
        let inequality = Inequality { terms, bound: 0.0, strict: false };
        assert!(!inequality.is_met(&[1e20, 1.0, 1e20]));
        assert!(inequality.is_met(&[1e20, 0.0, 1e20]));
        assert!(inequality.negated().is_met(&[1e20, 1.0, 1e20]));
    }

    #[test]
    fn absent_outputs_are_above_all_others_and_tie_with_each_other() {
        let outputs = [1e25, f64::INFINITY, f64::INFINITY];
        assert!(Inequality::at_most(0, 1).is_met(&outputs));
        assert!(!Inequality::at_most(1, 0).is_met(&outputs));
        assert!(Inequality::at_most(1, 2).is_tied(&outputs));
    }
}

//! Intervals and boxes of `f64` values.

mod circle;
mod curve;
mod index;
mod ladder;
mod merge;
pub(crate) mod simplex;

pub(crate) use circle::for_each_part;
pub use circle::{Circle, product};
pub use curve::z_order;
pub use index::BoxIndex;
pub use ladder::Ladder;
pub(crate) use merge::merge_boxes;

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};

/// Every `f64` from `lo` to `hi`, both included.
///
/// An open end is the next float inward, so there is only this one kind of interval.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(from = "[f64; 2]", into = "[f64; 2]")]
pub struct Interval {
    /// The lowest value.
    pub lo: f64,
    /// The highest value.
    pub hi: f64,
}

impl Interval {
    /// Every finite value.
    pub const FINITE: Self = Self::new(f64::MIN, f64::MAX);

    /// The values from `lo` to `hi`.
    pub const fn new(lo: f64, hi: f64) -> Self {
        Self { lo, hi }
    }

    /// The one value `x`.
    pub const fn point(x: f64) -> Self {
        Self::new(x, x)
    }

    /// Whether it holds no value, as when an end is NaN.
    pub fn is_empty(self) -> bool {
        !self.contains(self.lo)
    }

    /// Whether it holds `x`.
    pub fn contains(self, x: f64) -> bool {
        self.lo <= x && x <= self.hi
    }

    /// The values in both.
    #[must_use]
    pub fn intersect(self, other: Self) -> Self {
        Self::new(self.lo.max(other.lo), self.hi.min(other.hi))
    }

    /// The least interval that holds both.
    pub fn hull(self, other: Self) -> Self {
        Self::new(self.lo.min(other.lo), self.hi.max(other.hi))
    }

    /// How many floats it holds, with the two zeros as one.
    pub fn floats(self) -> u128 {
        let rank = |x: f64| i128::from(x.abs().to_bits()) * if x < 0.0 { -1 } else { 1 };
        (rank(self.hi) - rank(self.lo) + 1).max(0) as u128
    }

    /// The distance between its ends.
    pub fn width(self) -> f64 {
        self.hi - self.lo
    }

    /// The value halfway between its ends.
    pub fn middle(self) -> f64 {
        self.lo.midpoint(self.hi)
    }

    /// The value in it that is closest to `x`.
    pub fn nearest(self, x: f64) -> f64 {
        x.max(self.lo).min(self.hi)
    }

    /// The part at or below `threshold`, and the part above it. Either may be empty.
    pub fn split(self, threshold: f64) -> (Self, Self) {
        (
            Self::new(self.lo, self.hi.min(threshold)),
            Self::new(self.lo.max(threshold.next_up()), self.hi),
        )
    }
}

impl From<[f64; 2]> for Interval {
    fn from([lo, hi]: [f64; 2]) -> Self {
        Self::new(lo, hi)
    }
}

impl From<Interval> for [f64; 2] {
    fn from(interval: Interval) -> Self {
        [interval.lo, interval.hi]
    }
}

/// A box of inputs: one interval for each. It derefs to a slice of them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct InputBox(Vec<Interval>);

impl InputBox {
    /// The box with these sides.
    pub fn new(sides: impl IntoIterator<Item = Interval>) -> Self {
        Self(sides.into_iter().collect())
    }

    /// The box that holds only `input`.
    pub fn point(input: &[f64]) -> Self {
        Self::new(input.iter().copied().map(Interval::point))
    }

    /// Whether it holds no input.
    pub fn is_empty(&self) -> bool {
        self.iter().any(|side| side.is_empty())
    }

    /// Whether it holds `input`.
    pub fn contains(&self, input: &[f64]) -> bool {
        self.len() == input.len() && self.iter().zip(input).all(|(side, &x)| side.contains(x))
    }

    /// The inputs in both, if there are any.
    pub fn intersect(&self, other: &Self) -> Option<Self> {
        let both = Self::new(self.iter().zip(other.iter()).map(|(a, &b)| a.intersect(b)));
        (!both.is_empty()).then_some(both)
    }

    /// Whether some input is in both.
    pub fn meets(&self, other: &Self) -> bool {
        self.iter().zip(other.iter()).all(|(a, b)| a.lo <= b.hi && b.lo <= a.hi)
    }

    /// The least box that holds all of `boxes`, if there are any.
    pub fn hull<'a>(boxes: impl IntoIterator<Item = &'a Self>) -> Option<Self> {
        let mut boxes = boxes.into_iter();
        let mut hull = boxes.next()?.clone();
        for inputs in boxes {
            hull.iter_mut().zip(inputs.iter()).for_each(|(all, &side)| *all = all.hull(side));
        }
        Some(hull)
    }

    /// A key that equal boxes share.
    pub fn bits(&self) -> Vec<[u64; 2]> {
        self.iter().map(|side| [side.lo, side.hi].map(|end| (end + 0.0).to_bits())).collect()
    }

    /// The input at its centre.
    pub fn middle(&self) -> Vec<f64> {
        self.iter().map(|side| side.middle()).collect()
    }

    /// Disjoint boxes that hold its inputs outside `other`.
    pub fn without(&self, other: &Self) -> Vec<Self> {
        let Some(both) = self.intersect(other) else { return vec![self.clone()] };
        let (mut parts, mut rest) = (Vec::new(), self.clone());
        for (input, &shared) in both.iter().enumerate() {
            let below = rest[input].split(shared.lo.next_down()).0;
            for side in [below, rest[input].split(shared.hi).1] {
                rest[input] = side;
                parts.extend((!side.is_empty()).then(|| rest.clone()));
            }
            rest[input] = shared;
        }
        parts
    }

    /// Refuses a box that is empty or unbounded, or has another number of `inputs`.
    pub(crate) fn check_fits(&self, inputs: usize) -> Result<()> {
        if self.len() != inputs {
            let cause = format!("a box has {} inputs where {inputs} are needed", self.len());
            return Err(Error::new(cause).fix("give one interval for each input"));
        }
        let usable =
            |side: &Interval| !side.is_empty() && side.lo.is_finite() && side.hi.is_finite();
        match self.iter().enumerate().find(|(_, side)| !usable(side)) {
            Some((input, Interval { lo, hi })) => {
                Err(Error::new(format!("input {input} runs from {lo} to {hi}"))
                    .fix("give finite bounds, the lower one first"))
            }
            None => Ok(()),
        }
    }
}

impl std::ops::Deref for InputBox {
    type Target = [Interval];

    fn deref(&self) -> &[Interval] {
        &self.0
    }
}

impl std::ops::DerefMut for InputBox {
    fn deref_mut(&mut self) -> &mut [Interval] {
        &mut self.0
    }
}

/// The largest finite `x` that passes `test`, which must pass up to some point and fail after it.
/// It is minus infinity when none passes.
///
/// This turns any monotone rule (a strict test, a rounding, a change of units) into the exact
/// threshold that behaves the same.
pub fn last_float_where(test: impl Fn(f64) -> bool) -> f64 {
    // Its own inverse, and it orders the bit patterns as the floats are ordered.
    let ordered = |bits: i64| bits ^ ((bits >> 63) & i64::MAX);
    let float = |key: i64| f64::from_bits(ordered(key) as u64);
    let mut passes = ordered(f64::NEG_INFINITY.to_bits() as i64);
    let mut fails = ordered(f64::INFINITY.to_bits() as i64);
    while passes + 1 < fails {
        let middle = passes.midpoint(fails);
        if test(float(middle)) {
            passes = middle;
        } else {
            fails = middle;
        }
    }
    float(passes)
}

/// The highest `f32` that is at most `x`.
pub(crate) fn rounded_down(x: f64) -> f32 {
    if f64::from(x as f32) > x { (x as f32).next_down() } else { x as f32 }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_split_shares_no_value_and_loses_none() {
        let (low, high) = Interval::new(0.0, 2.0).split(1.0);
        assert_eq!((low.hi, high.lo), (1.0, 1.0f64.next_up()));
        assert!(Interval::new(0.0, 2.0).split(2.0).1.is_empty());
    }

    #[test]
    fn the_last_float_is_found_to_the_ulp() {
        assert_eq!(last_float_where(|x| x < -3.0), (-3.0f64).next_down());
        assert_eq!(last_float_where(|x| x as f32 <= 1.0), 1.0 + 2f64.powi(-24));
        assert_eq!(last_float_where(|x| x <= 0.0), 0.0);
        assert_eq!(last_float_where(|_| true), f64::MAX);
        assert_eq!(last_float_where(|_| false), f64::NEG_INFINITY);
    }
}

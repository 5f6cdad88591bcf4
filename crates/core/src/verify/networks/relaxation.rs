//! Lines around the activation of a neuron, and around the difference between two alike.

use super::stage::{TINY, UNIT};
use crate::model::network::Activation;
use crate::simd::{LANES, Lanes};
use crate::space::rounded_down;

/// Lines around the activation of a neuron that is not known to pass its sum on as it is.
#[derive(Clone, Copy)]
pub(super) struct Relaxation {
    /// The neuron's place among those of the stage.
    pub place: usize,
    pub lower_slope: f32,
    pub upper_slope: f32,
    /// For a ReLU the lower line goes through zero, and the upper one passes above that.
    pub lower_intercept: f32,
    pub intercept: f32,
    /// How loose the lines are where the activation bends. It is 0 if it does not.
    pub gap: f32,
    /// The neuron's coefficient in each of the bounds that were last substituted.
    pub coefficients: Lanes,
    /// In a plain layer, this takes the place of `lower_slope`.
    pub tilt: Tilt,
}

/// The slope of a lower line, as a linear function of where in the cell a bound is lowest.
#[derive(Clone, Copy, Default)]
pub(super) struct Tilt {
    pub at_centre: f32,
    pub by_input: Lanes,
}

impl Relaxation {
    fn zero(place: usize) -> Self {
        let [lower_slope, upper_slope, lower_intercept, intercept, gap] = [0.0; 5];
        let (coefficients, tilt) = Default::default();
        Self {
            place,
            lower_slope,
            upper_slope,
            lower_intercept,
            intercept,
            gap,
            coefficients,
            tilt,
        }
    }

    /// For a ReLU whose sum may be negative.
    #[inline(always)]
    pub fn of_relu(place: usize, lo: f32, hi: f32) -> Self {
        if hi <= 0.0 {
            return Self::zero(place);
        }
        let upper_slope = hi / (hi - lo);
        // The line clears both ends however its slope, and a product with that, are rounded.
        let intercept = -lo * upper_slope + 8.0 * UNIT * (hi - lo) + TINY;
        // Most neurons of a trained network are off, so the flat line is favoured.
        let lower_slope = f32::from(hi > -1.5 * lo);
        Self { lower_slope, upper_slope, intercept, gap: intercept, ..Self::zero(place) }
    }

    /// For any activation. `None` if that passes on every sum from `lo` to `hi`.
    pub fn new(place: usize, activation: Activation, lo: f32, hi: f32) -> Option<Self> {
        if is_idle(activation, lo, hi) {
            return None;
        } else if activation == Activation::Relu {
            return Some(Self::of_relu(place, lo, hi));
        }
        let corners = activation.corners(lo.into(), hi.into()).map(|z| (z, activation.at(z)));
        let (middle, size) =
            (corners[0].0.midpoint(corners[3].0), f64::from(lo.abs().max(hi.abs())));
        // A product with a slope is rounded in the network, and another in a substitution.
        let leak = if let Activation::Leaky(slope) = activation { slope.abs() } else { 0.0 };
        // The line of this slope that `sign` times the activation never passes.
        let line = |slope: f32, sign: f64| {
            let heights = corners.map(|(z, y)| sign * (y - f64::from(slope) * z));
            let most = heights.into_iter().fold(f64::NEG_INFINITY, f64::max);
            let rounded = (f64::from(slope.abs()) + leak) * size + most.abs();
            (slope, (sign * (most + 4.0 * f64::from(UNIT) * rounded + f64::from(TINY))) as f32)
        };
        let height =
            |(slope, intercept): (f32, f32), z: f64| f64::from(slope) * z + f64::from(intercept);
        let [lower, upper] = [-1.0, 1.0].map(|sign| {
            let pairs = (1..4).flat_map(|b| (0..b).map(move |a| (corners[a], corners[b])));
            let chords = pairs.filter(|(a, b)| a.0 < b.0).map(|(a, b)| (b.1 - a.1) / (b.0 - a.0));
            let lines = chords.map(|slope| line(slope as f32, sign));
            let tightest = lines
                .min_by(|&a, &b| (sign * height(a, middle)).total_cmp(&(sign * height(b, middle))));
            tightest.unwrap_or_else(|| line(0.0, sign))
        });
        let bends = corners.iter().filter(|(z, _)| corners[0].0 < *z && *z < corners[3].0);
        let gap =
            bends.map(|&(z, _)| height(upper, z) - height(lower, z)).fold(0.0, f64::max) as f32;
        let ((lower_slope, lower_intercept), (upper_slope, intercept)) = (lower, upper);
        Some(Self {
            lower_slope,
            upper_slope,
            lower_intercept,
            intercept,
            gap,
            ..Self::zero(place)
        })
    }
}

fn is_idle(activation: Activation, lo: f32, hi: f32) -> bool {
    match activation {
        Activation::Identity => true,
        Activation::Relu | Activation::Leaky(_) => lo >= 0.0,
        Activation::Clip(floor, ceiling) => floor <= lo.into() && f64::from(hi) <= ceiling,
    }
}

/// Whether `activation` bends between `lo` and `hi`.
pub(super) fn is_unstable(activation: Activation, lo: f32, hi: f32) -> bool {
    let [lo, first, second, hi] = activation.corners(lo.into(), hi.into());
    activation != Activation::Identity && [first, second].iter().any(|&z| lo < z && z < hi)
}

/// Bounds on what `activation` gives from `lo` to `hi`, in single precision or in double.
pub(super) fn activated(activation: Activation, [lo, hi]: [f32; 2]) -> [f32; 2] {
    let values = activation.corners(lo.into(), hi.into()).map(|z| activation.at(z));
    let least = |sign: f64| values.iter().fold(f64::INFINITY, |least, y| least.min(sign * y));
    [rounded_down(least(1.0)), -rounded_down(least(-1.0))]
}

/// Lines around the difference between what two neurons give, in the difference `d` of their sums.
///
/// They share an activation that never falls and never rises faster than its sum. So what they give
/// differs by between 0 and `d`, however wide the bounds on each are (as in ReluDiff and NeuroDiff).
#[derive(Clone, Copy)]
pub(super) struct Twins {
    /// Their positions among the relaxations of the stage. `d` is the first less the second.
    pub lines: [usize; 2],
    /// Above the first less the second, and above the second less the first: a slope on that
    /// difference of sums, and an intercept.
    pub ceilings: [(f32, f32); 2],
    /// Times a coefficient, it covers the rounding of the new coefficients.
    pub rounding: f32,
    /// The share of the neurons' own gaps that is left.
    pub looseness: f32,
}

impl Twins {
    /// For `d` from `lo` to `hi`, and sums no larger than `size`. `None` if the neurons' own lines,
    /// whose gaps add up to `gaps`, are likely to be tighter.
    pub fn new(lines: [usize; 2], [lo, hi]: [f32; 2], size: f32, gaps: f32) -> Option<Self> {
        let reach = lo.abs().max(hi.abs());
        let ceiling = |lo: f32, hi: f32| match Relaxation::of_relu(0, lo, hi) {
            _ if lo >= 0.0 => (1.0, 0.0),
            line => (line.upper_slope, line.intercept),
        };
        (lo <= hi && reach < gaps).then(|| Self {
            lines,
            ceilings: [ceiling(lo, hi), ceiling(-hi, -lo)],
            rounding: 8.0 * UNIT * size + TINY,
            looseness: reach / gaps,
        })
    }

    /// Takes what the two `coefficients` have in common, with opposite signs, off them. Returns
    /// its size, what it gives the first neuron's sum and takes from the second's, and its cost.
    #[inline(always)]
    pub fn take(&self, coefficients: [&mut Lanes; 2]) -> [Lanes; 3] {
        let [first, second] = coefficients;
        let [mut shared, mut slopes, mut costs] = [Lanes::ZERO; 3];
        for lane in 0..LANES {
            let (a, b) = (first.0[lane], second.0[lane]);
            if a < 0.0 && b > 0.0 || a > 0.0 && b < 0.0 {
                let common = a.abs().min(b.abs());
                let (slope, intercept) = self.ceilings[usize::from(a > 0.0)];
                (first.0[lane], second.0[lane]) = (a - common.copysign(a), b - common.copysign(b));
                (shared.0[lane], slopes.0[lane]) = (common, common.copysign(a) * slope);
                costs.0[lane] = common * intercept + (a.abs() + b.abs()) * self.rounding;
            }
        }
        [shared, slopes, costs]
    }
}

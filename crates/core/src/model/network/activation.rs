//! What a neuron does to its sum.

/// A piecewise linear function of one value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Activation {
    Identity,
    Relu,
    /// A negative value is multiplied by this slope, which may be any finite number.
    Leaky(f64),
    /// The value is raised to the first of these, and then lowered to the second.
    Clip(f64, f64),
}

impl Activation {
    /// In double precision. Rounded to single, this is what single precision gives too.
    pub fn at(self, sum: f64) -> f64 {
        match self {
            Self::Relu if sum < 0.0 => 0.0,
            Self::Leaky(slope) if sum < 0.0 => slope * sum,
            Self::Clip(floor, ceiling) if floor > ceiling || sum > ceiling => ceiling,
            Self::Clip(floor, _) if sum < floor => floor,
            _ => sum,
        }
    }

    /// The ends of `lo..=hi`, and the sums between them at which it may bend, in order.
    pub fn corners(self, lo: f64, hi: f64) -> [f64; 4] {
        let [first, second] = match self {
            Self::Clip(floor, ceiling) => [floor.min(ceiling), ceiling],
            _ => [0.0; 2],
        };
        [lo, first.max(lo).min(hi), second.max(lo).min(hi), hi]
    }

    /// Whether it never falls, and never rises faster than its sum.
    pub fn is_gentle(self) -> bool {
        !matches!(self, Self::Leaky(slope) if !(0.0..=1.0).contains(&slope))
    }

    /// Whether its constants are numbers, and its values finite wherever its sum is.
    pub(super) fn is_usable(self) -> bool {
        match self {
            Self::Leaky(slope) => (slope as f32).is_finite(),
            Self::Clip(floor, ceiling) => {
                (floor as f32) < f32::INFINITY && (ceiling as f32) > f32::NEG_INFINITY
            }
            _ => true,
        }
    }

    pub(super) fn in_single_precision(self) -> Self {
        let single = |value: f64| f64::from(value as f32);
        match self {
            Self::Leaky(slope) => Self::Leaky(single(slope)),
            Self::Clip(floor, ceiling) => Self::Clip(single(floor), single(ceiling)),
            other => other,
        }
    }

    /// The same function, by its simplest name.
    pub(super) fn simplest(self) -> Self {
        match self {
            Self::Leaky(0.0) | Self::Clip(0.0, f64::INFINITY) => Self::Relu,
            Self::Leaky(1.0) | Self::Clip(f64::NEG_INFINITY, f64::INFINITY) => Self::Identity,
            other => other,
        }
    }
}

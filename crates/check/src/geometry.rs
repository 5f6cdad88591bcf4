//! Intervals, cuts and planes. Bounds are rounded outward, so that they hold the exact result.

/// A sum of up to 40,000 products in `f64` is off by less than half this share of their sizes.
pub const SLACK: f64 = 1e-11;
/// Far more than underflow can take from such a sum, even if it is then multiplied by an `f32`.
pub const TINY: f64 = 1e-200;

/// An input and a threshold. Values at or below the threshold go low.
pub type Cut = (usize, f64);

#[derive(Clone, Copy, serde::Deserialize)]
pub struct Range {
    pub lo: f64,
    pub hi: f64,
}

impl Range {
    pub const ALL: Self = Self { lo: f64::NEG_INFINITY, hi: f64::INFINITY };

    pub fn point(x: f64) -> Self {
        Self { lo: x, hi: x }
    }

    /// Holds the exact results of a monotone operation that `through` would round once.
    pub fn around(self, operation: impl Fn(f64) -> f64) -> Self {
        let Self { lo, hi } = self.through(operation);
        Self { lo: lo.next_down(), hi: hi.next_up() }
    }

    /// Holds what a function that only rises, or only falls, gives for these floats.
    pub fn through(self, monotone: impl Fn(f64) -> f64) -> Self {
        let (a, b) = (monotone(self.lo), monotone(self.hi));
        Self { lo: a.min(b), hi: a.max(b) }
    }

    pub fn plus(self, other: Self) -> Self {
        Self { lo: (self.lo + other.lo).next_down(), hi: (self.hi + other.hi).next_up() }
    }

    /// The floats at or below `threshold`, and those above it.
    pub fn split(self, threshold: f64) -> [Self; 2] {
        let low = Self { hi: self.hi.min(threshold), ..self };
        [low, Self { lo: self.lo.max(threshold.next_up()), ..self }]
    }

    /// The end at which its product with `factor` is least.
    pub fn lowest_end(self, factor: f64) -> f64 {
        if factor < 0.0 { self.hi } else { self.lo }
    }

    pub fn size(self) -> f64 {
        self.lo.abs().max(self.hi.abs())
    }
}

/// `slopes · input + offset`. One with a number that is not finite tells nothing.
#[derive(Clone, Default)]
pub struct Plane {
    pub slopes: Vec<f64>,
    pub offset: f64,
}

impl Plane {
    /// At most the least value over a box of this plus `multiple` times `other`, or else NaN.
    pub fn least_with(&self, multiple: f64, other: &Self, sides: &[Range]) -> f64 {
        let mut least = self.offset + multiple * other.offset;
        let mut size = self.offset.abs() + (multiple * other.offset).abs();
        for ((own, added), side) in self.slopes.iter().zip(&other.slopes).zip(sides) {
            let slope = own + multiple * added;
            least += slope * side.lowest_end(slope);
            size += (own.abs() + (multiple * added).abs()) * side.size();
        }
        if size < 1e300 { least - (SLACK * size + TINY) } else { f64::NAN }
    }

    /// The multiple of `other`, never negative, for which that least value is highest when divided
    /// by `1 + price * multiple`. It bends only where a slope becomes zero.
    pub fn best_multiple(&self, other: &Self, sides: &[Range], price: f64) -> f64 {
        let value = |multiple| self.least_with(multiple, other, sides) / (1.0 + price * multiple);
        let bends = self.slopes.iter().zip(&other.slopes).map(|(own, added)| -own / added);
        let tried = bends.filter(|bend| (0.0..1e9).contains(bend)).map(|at| (value(at), at));
        tried.fold((value(0.0), 0.0), |best, next| if next.0 > best.0 { next } else { best }).1
    }

    /// Shrinks a box around the inputs where this is at most zero. Returns whether there are none.
    pub fn rules_out(&self, sides: &mut [Range]) -> bool {
        let least = self.least_with(0.0, self, sides);
        for (&slope, side) in self.slopes.iter().zip(sides).filter(|_| least <= 0.0) {
            let reach = Range::point(-least).around(|room| room / slope);
            let end = reach.plus(Range::point(side.lowest_end(slope)));
            side.hi = if slope > 0.0 { side.hi.min(end.hi) } else { side.hi };
            side.lo = if slope < 0.0 { side.lo.max(end.lo) } else { side.lo };
        }
        least > 0.0
    }
}

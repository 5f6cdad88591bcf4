//! How a value outside a model relates to the one inside it.

/// `normalised = (physical - mean) / range`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Scaling {
    pub mean: f64,
    pub range: f64,
}

impl Scaling {
    pub const NONE: Self = Self { mean: 0.0, range: 1.0 };
    pub const NEGATION: Self = Self { mean: 0.0, range: -1.0 };

    pub fn normalised(self, physical: f64) -> f64 {
        (physical - self.mean) / self.range
    }

    pub fn physical(self, normalised: f64) -> f64 {
        normalised * self.range + self.mean
    }

    /// That of a weighted sum of values that each have this one.
    pub fn of_sum(self, terms: &[(usize, f64)]) -> Self {
        Self { mean: self.mean * terms.iter().map(|term| term.1).sum::<f64>(), ..self }
    }

    /// One scaling for both, where `outer` lies between this one and the physical value.
    pub fn within(self, outer: Self) -> Self {
        Self { mean: outer.physical(self.mean), range: self.range * outer.range }
    }
}

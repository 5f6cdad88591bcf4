//! The one place that converts between physical units and the networks' normalised ones.

use super::Input;

/// `normalised = (physical - mean) / range`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Scaling {
    pub mean: f64,
    pub range: f64,
}

impl Scaling {
    /// The scaling that all five costs share.
    #[allow(clippy::excessive_precision)]
    pub const COST: Self = Self { mean: 7.5188840201005975, range: 373.94992 };

    #[allow(clippy::approx_constant)]
    pub const fn of(input: Input) -> Self {
        let (mean, range) = match input {
            Input::Rho => (19791.091, 60261.0),
            Input::Theta | Input::Psi => (0.0, 6.28318530718),
            Input::OwnSpeed => (650.0, 1100.0),
            Input::IntruderSpeed => (600.0, 1200.0),
        };
        Self { mean, range }
    }

    pub fn normalised(self, physical: f64) -> f64 {
        (physical - self.mean) / self.range
    }

    pub fn physical(self, normalised: f64) -> f64 {
        normalised * self.range + self.mean
    }
}

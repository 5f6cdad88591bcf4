//! The constants that take physical units to the networks' normalised ones.

use super::Input;
use crate::model::Scaling;

impl Scaling {
    /// The scaling that all five costs share.
    #[allow(clippy::excessive_precision)]
    pub const COST: Self = Self { mean: 7.5188840201005975, range: 373.94992 };

    /// That of a weighted sum of values that each have this one.
    pub fn of_sum(self, terms: &[(usize, f64)]) -> Self {
        Self { mean: self.mean * terms.iter().map(|term| term.1).sum::<f64>(), ..self }
    }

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
}

//! The constants that take physical units to the networks' normalised ones.

use acasxu_core::model::Scaling;

use super::Input;

/// The scaling that all five costs share.
#[allow(clippy::excessive_precision)]
pub const COST_SCALING: Scaling = Scaling { mean: 7.5188840201005975, range: 373.94992 };

impl Input {
    /// How the networks normalise it.
    #[allow(clippy::approx_constant)]
    pub const fn scaling(self) -> Scaling {
        let (mean, range) = match self {
            Input::Rho => (19791.091, 60261.0),
            Input::Theta | Input::Psi => (0.0, 6.28318530718),
            Input::OwnSpeed => (650.0, 1100.0),
            Input::IntruderSpeed => (600.0, 1200.0),
        };
        Scaling { mean, range }
    }
}

//! The five inputs: their names, domains and units.

use std::fmt;
use std::str::FromStr;

use acasxu_core::space::Circle;
use acasxu_core::{Error, InputBox, Interval, Result};

use super::units::Dimension;

/// The angles' bound as the networks' own files give it, a little above pi.
#[allow(clippy::approx_constant)]
const HALF_TURN: f64 = 3.141593;

/// One of the inputs of an ACAS Xu model, in their order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Input {
    /// The distance to the intruder, in feet.
    Rho,
    /// The intruder's bearing from own heading, in radians, left positive.
    Theta,
    /// The intruder's heading relative to own, in radians.
    Psi,
    /// Own speed, in feet a second.
    OwnSpeed,
    /// The intruder's speed, in feet a second.
    IntruderSpeed,
}

impl Input {
    /// How many there are.
    pub const COUNT: usize = 5;

    /// All of them, in order.
    pub const ALL: [Self; Self::COUNT] =
        [Self::Rho, Self::Theta, Self::Psi, Self::OwnSpeed, Self::IntruderSpeed];

    /// Its position in a row of inputs.
    pub const fn index(self) -> usize {
        self as usize
    }

    /// Its name in files and flags, such as `v_own`.
    pub const fn name(self) -> &'static str {
        ["rho", "theta", "psi", "v_own", "v_int"][self.index()]
    }

    /// The values that the networks were trained on.
    pub const fn domain(self) -> Interval {
        match self {
            Self::Rho => Interval::new(0.0, 60760.0),
            Self::Theta | Self::Psi => Interval::new(-HALF_TURN, HALF_TURN),
            Self::OwnSpeed => Interval::new(100.0, 1200.0),
            Self::IntruderSpeed => Interval::new(0.0, 1200.0),
        }
    }

    /// The box of all five domains.
    pub fn domain_box() -> InputBox {
        InputBox::new(Self::ALL.map(Self::domain))
    }

    /// How it wraps around, if it is an angle.
    pub fn circle(self) -> Option<Circle> {
        let (input, domain) = (self.index(), self.domain());
        let circle = Circle { input, domain, period: std::f64::consts::TAU };
        (self.dimension() == Dimension::Angle).then_some(circle)
    }

    pub const fn dimension(self) -> Dimension {
        match self {
            Self::Rho => Dimension::Distance,
            Self::Theta | Self::Psi => Dimension::Angle,
            Self::OwnSpeed | Self::IntruderSpeed => Dimension::Speed,
        }
    }
}

impl fmt::Display for Input {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Input {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text.trim().to_lowercase().replace(['_', '-', ' '], "").as_str() {
            "rho" | "ρ" => Ok(Self::Rho),
            "theta" | "θ" => Ok(Self::Theta),
            "psi" | "ψ" => Ok(Self::Psi),
            "vown" => Ok(Self::OwnSpeed),
            "vint" => Ok(Self::IntruderSpeed),
            _ => Err(Error::new(format!("`{text}` is not an input"))
                .fix("use rho, theta, psi, v_own or v_int")),
        }
    }
}

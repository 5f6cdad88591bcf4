//! What runs along the side of a panel.

use std::str::FromStr;

use acasxu_core::{Error, Interval, Result};
use acasxu_domain::Input;
use acasxu_domain::acas::units::Dimension;

use super::draw::{Ruler, Spacing};
use super::words;

/// An input, or one coordinate of the intruder's position as seen from above.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Axis {
    /// Feet ahead of own aircraft.
    Downrange,
    /// Feet to the left of own aircraft.
    Crossrange,
    Input(Input),
}

impl Axis {
    pub fn name(self) -> &'static str {
        match self {
            Self::Downrange => "downrange",
            Self::Crossrange => "crossrange",
            Self::Input(input) => input.name(),
        }
    }

    pub fn is_position(self) -> bool {
        !matches!(self, Self::Input(_))
    }

    pub fn dimension(self) -> Dimension {
        match self {
            Self::Downrange | Self::Crossrange => Dimension::Distance,
            Self::Input(input) => input.dimension(),
        }
    }

    /// The paper's extent for a position, and the domain for an input.
    pub fn usual_range(self) -> Interval {
        match self {
            Self::Downrange => Interval::new(-30_000.0, 30_000.0),
            Self::Crossrange => Interval::new(-10_000.0, 10_000.0),
            Self::Input(input) => input.domain(),
        }
    }
}

impl FromStr for Axis {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text.trim().to_lowercase().as_str() {
            "downrange" => Ok(Self::Downrange),
            "crossrange" => Ok(Self::Crossrange),
            _ => text.parse().map(Self::Input).map_err(|_| {
                Error::new(format!("`{text}` is not an axis"))
                    .fix("use downrange and crossrange, or two of rho, theta, psi, v_own and v_int")
            }),
        }
    }
}

/// A stretch of an axis, cut into equal cells.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Scale {
    pub axis: Axis,
    pub range: Interval,
    pub cells: usize,
}

impl Scale {
    /// The value at this share of the way up.
    pub fn value(&self, share: f64) -> f64 {
        self.range.lo + share * self.range.width()
    }

    /// How far up `value` lies: the inverse of [`Self::value`].
    pub fn share(&self, value: f64) -> f64 {
        (value - self.range.lo) / self.range.width()
    }

    /// The value in the middle of a cell.
    pub fn centre(&self, cell: usize) -> f64 {
        self.value((cell as f64 + 0.5) / self.cells as f64)
    }

    /// The cell nearest to `value`.
    pub fn cell(&self, value: f64) -> usize {
        ((self.share(value) * self.cells as f64) as usize).min(self.cells - 1)
    }

    /// The unit on the page, and how many of it make a base unit.
    fn unit(&self) -> (&'static str, f64) {
        match self.axis.dimension() {
            Dimension::Distance if self.range.width() >= 2000.0 => ("kft", 0.001),
            Dimension::Distance => ("ft", 1.0),
            Dimension::Angle => ("°", 1f64.to_degrees()),
            Dimension::Speed => ("ft/s", 1.0),
        }
    }

    pub fn title(&self) -> String {
        let what = match self.axis {
            Axis::Input(input) => words::input(input),
            position => position.name(),
        };
        format!("{} ({})", words::capitalised(what), self.unit().0)
    }

    /// The ticks along it, in the unit on the page.
    pub fn ruler(&self) -> Ruler {
        let factor = self.unit().1;
        let range = Interval::new(self.range.lo * factor, self.range.hi * factor);
        let is_wide_angle = self.axis.dimension() == Dimension::Angle && range.width() > 100.0;
        Ruler { range, spacing: if is_wide_angle { Spacing::Degrees } else { Spacing::Decimal } }
    }
}

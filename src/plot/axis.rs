//! What runs along the side of a panel, and where its ticks go.

use std::str::FromStr;

use super::words;
use crate::acas::Input;
use crate::acas::units::Dimension;
use crate::error::{Error, Result};
use crate::space::Interval;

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

/// A labelled place on a scale.
pub(super) struct Tick {
    /// From 0 at the low end to 1 at the high end.
    pub at: f64,
    pub label: String,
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

    /// Round values along a side of this `length`, where each label takes up `room`.
    pub fn ticks(&self, length: f64, room: impl Fn(&str) -> f64) -> Vec<Tick> {
        let factor = self.unit().1;
        let shown = Interval::new(self.range.lo * factor, self.range.hi * factor);
        let is_wide_angle = self.axis.dimension() == Dimension::Angle && shown.width() > 100.0;
        if is_wide_angle {
            fitting_ticks(shown, [15.0, 30.0, 45.0, 90.0, 180.0].into_iter(), length, room)
        } else {
            round_ticks(shown, length, room)
        }
    }
}

/// Multiples of 1, 2 or 5 times a power of ten, as many as fit and at most nine.
pub(super) fn round_ticks(range: Interval, length: f64, room: impl Fn(&str) -> f64) -> Vec<Tick> {
    let finest = (range.width() / 10.0).log10().floor() as i32;
    let powers = (0..3).map(|more| 10f64.powi(finest.saturating_add(more)));
    fitting_ticks(range, powers.flat_map(|ten| [ten, 2.0 * ten, 5.0 * ten]), length, room)
}

/// The multiples of the first of `steps` whose labels stay apart.
fn fitting_ticks(
    range: Interval,
    steps: impl Iterator<Item = f64>,
    length: f64,
    room: impl Fn(&str) -> f64,
) -> Vec<Tick> {
    /// An end that misses a round value by this share of a step still gets its tick.
    const SLACK: f64 = 1e-4;
    for step in steps.filter(|step| range.width() / step < 8.5) {
        let decimals = (-step.log10() - SLACK).ceil().max(0.0) as usize;
        let multiples =
            (range.lo / step - SLACK).ceil() as i64..=(range.hi / step + SLACK).floor() as i64;
        let tick = |multiple: i64| {
            let value = multiple as f64 * step;
            let at = ((value - range.lo) / range.width()).clamp(0.0, 1.0);
            Tick { at, label: words::number(value, decimals) }
        };
        let ticks: Vec<Tick> = multiples.map(tick).collect();
        if ticks.iter().all(|tick| room(&tick.label) <= length * step / range.width()) {
            return ticks;
        }
    }
    Vec::new()
}

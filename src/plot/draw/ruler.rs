//! The ticks of an axis.

use super::canvas::{Align, Canvas, Rect};
use super::font::Type;
use crate::space::Interval;

/// From a frame to the labels of its ticks.
pub(crate) const TICK_ROOM: f64 = 6.0;
const TICK_LENGTH: f64 = 3.5;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Ruler {
    pub range: Interval,
    pub spacing: Spacing,
}

/// Where ticks may go.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Spacing {
    /// At multiples of 1, 2 or 5 times a power of ten.
    Decimal,
    Degrees,
    /// At powers of ten. The range holds logarithms, and its low end stands for all below it.
    Logarithmic,
}

impl Ruler {
    /// How far along `value` lies, from 0 at the low end to 1 at the high end.
    pub fn share(&self, value: f64) -> f64 {
        let value = if self.spacing == Spacing::Logarithmic { value.log10() } else { value };
        (value - self.range.lo) / self.range.width()
    }

    /// The share and the label of each tick along the bottom of a frame this wide.
    pub fn x_ticks(&self, width: f64) -> Vec<(f64, String)> {
        self.ticks(width, |label| Type::SMALL.width(label) + 12.0)
    }

    pub fn y_ticks(&self, height: f64) -> Vec<(f64, String)> {
        self.ticks(height, |_| 2.0 * Type::SMALL.size)
    }

    /// The finest ticks, nine at most, whose labels stay apart when each takes up `room`.
    fn ticks(&self, length: f64, room: impl Fn(&str) -> f64) -> Vec<(f64, String)> {
        /// An end that misses a round value by this share of a step still gets its tick.
        const SLACK: f64 = 1e-4;
        let Self { range, spacing } = *self;
        let ten = 10f64.powi((range.width() / 10.0).log10().floor() as i32);
        let steps: &[f64] = match spacing {
            Spacing::Decimal => &[1.0, 2.0, 5.0, 10.0, 20.0, 50.0, 100.0].map(|step| step * ten),
            Spacing::Degrees => &[15.0, 30.0, 45.0, 90.0, 180.0],
            Spacing::Logarithmic => &[1.0, 2.0, 4.0],
        };
        let with_step = |&step: &f64| {
            let tick = |multiple: i64| {
                let value = multiple as f64 * step;
                let at = ((value - range.lo) / range.width()).clamp(0.0, 1.0);
                let bound = if at == 0.0 { "≤" } else { "" };
                let label = match (spacing, value) {
                    (Spacing::Logarithmic, -5.0..=5.0) => {
                        bound.to_owned() + &number(10f64.powf(value), 5)
                    }
                    (Spacing::Logarithmic, _) => format!("{bound}1e{value}"),
                    _ => number(value, (-step.log10() - SLACK).ceil().max(0.0) as usize),
                };
                (at, label)
            };
            let (first, last) =
                ((range.lo / step - SLACK).ceil(), (range.hi / step + SLACK).floor());
            let ticks: Vec<_> = (first as i64..=last as i64).map(tick).collect();
            ticks.iter().all(|tick| room(&tick.1) <= length * step / range.width()).then_some(ticks)
        };
        steps
            .iter()
            .filter(|&step| range.width() / step < 8.5)
            .find_map(with_step)
            .unwrap_or_default()
    }

    pub fn draw_below(&self, canvas: &mut Canvas, frame: Rect, labelled: bool) {
        for (at, label) in self.x_ticks(frame.width) {
            let (x, y) = frame.at(at, 0.0);
            canvas.line((x, y), (x, y + TICK_LENGTH));
            if labelled {
                canvas.text(
                    &label,
                    (x, y + TICK_ROOM + Type::SMALL.size),
                    Type::SMALL,
                    Align::Middle,
                );
            }
        }
    }

    pub fn draw_left(&self, canvas: &mut Canvas, frame: Rect, labelled: bool) {
        for (at, label) in self.y_ticks(frame.height) {
            let (x, y) = frame.at(0.0, at);
            canvas.line((x - TICK_LENGTH, y), (x, y));
            if labelled {
                canvas.text(&label, (x - TICK_ROOM, y + 4.2), Type::SMALL, Align::End);
            }
        }
    }
}

/// A number with at most this many decimals, and a true minus sign.
pub(crate) fn number(value: f64, decimals: usize) -> String {
    let text = format!("{value:.decimals$}");
    let text = if decimals > 0 { text.trim_end_matches('0').trim_end_matches('.') } else { &text };
    if text == "-0" { "0".to_owned() } else { text.replace('-', "−") }
}

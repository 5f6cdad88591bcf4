//! The ticks of an axis.

use acasxu_core::Interval;

use super::canvas::Canvas;
use super::font::Type;
use super::shape::{Align, Rect};

/// From a frame to the labels of its ticks.
pub(crate) const TICK_ROOM: f64 = 6.0;
const TICK_LENGTH: f64 = 3.5;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ruler {
    pub range: Interval,
    pub spacing: Spacing,
}

/// Where ticks may go.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Spacing {
    /// At multiples of 1, 2 or 5 times a power of ten.
    Decimal,
    Degrees,
    /// The range holds logarithms.
    Logarithmic,
    /// The same, and its low end stands for all below it.
    Floored,
}

impl Spacing {
    /// What the range of a ruler holds for `value`.
    pub(super) fn along(self, value: f64) -> f64 {
        if matches!(self, Self::Logarithmic | Self::Floored) { value.log10() } else { value }
    }
}

impl Ruler {
    /// How far along `value` lies, from 0 at the low end to 1 at the high end.
    pub fn share(&self, value: f64) -> f64 {
        (self.spacing.along(value) - self.range.lo) / self.range.width()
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
        let Self { range, spacing } = *self;
        let whole = |range: Interval| {
            let ten = 10f64.powi((range.width() / 10.0).log10().floor() as i32);
            [1.0, 2.0, 5.0, 10.0, 20.0, 50.0, 100.0].map(|step| multiples(range, step * ten))
        };
        let choices: Vec<Vec<(f64, String)>> = match spacing {
            Spacing::Decimal => whole(range).into(),
            Spacing::Degrees => [15.0, 30.0, 45.0, 90.0, 180.0].map(|s| multiples(range, s)).into(),
            // Within one power of ten, there may be no rounder values than these.
            Spacing::Logarithmic if range.width() < 1.0 => {
                whole(Interval::new(10f64.powf(range.lo), 10f64.powf(range.hi))).into()
            }
            Spacing::Logarithmic => {
                let coarse = [1, 2, 4, 8].map(|step| powers(range, step, &[1.0]));
                [powers(range, 1, &[1.0, 2.0, 5.0])].into_iter().chain(coarse).collect()
            }
            Spacing::Floored => [1, 2, 4].map(|step| powers(range, step, &[1.0])).into(),
        };
        let placed = |(value, label): (f64, String)| match self.share(value).clamp(0.0, 1.0) {
            at if at < 1e-9 && spacing == Spacing::Floored => (0.0, format!("≤{label}")),
            at => (at, label),
        };
        let fits = |ticks: &Vec<(f64, String)>| {
            let is_apart = |two: &[(f64, String)]| {
                room(&two[0].1).max(room(&two[1].1)) <= length * (two[1].0 - two[0].0)
            };
            ticks.len() <= 9 && ticks.windows(2).all(is_apart)
        };
        let choices: Vec<Vec<_>> =
            choices.into_iter().map(|ticks| ticks.into_iter().map(placed).collect()).collect();
        let finest = choices.iter().find(|ticks| fits(ticks)).cloned().unwrap_or_default();
        if finest.len() > 1 {
            return finest;
        }
        // One tick gives no scale, so the two ends of a finer choice stand in for it.
        let mut ends = choices.iter().rev().filter_map(|ticks| match &ticks[..] {
            [first, .., last] => Some(vec![first.clone(), last.clone()]),
            _ => None,
        });
        ends.find(fits).unwrap_or(finest)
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

/// An end that misses a round value by this share of a step still gets its tick.
const SLACK: f64 = 1e-4;

/// The multiples of `step` in `range`, each with its label.
fn multiples(range: Interval, step: f64) -> Vec<(f64, String)> {
    let (first, last) = ((range.lo / step - SLACK).ceil(), (range.hi / step + SLACK).floor());
    let decimals = (-step.log10() - SLACK).ceil().max(0.0) as usize;
    let values = (first as i64..=last as i64).take(100).map(|multiple| multiple as f64 * step);
    values.map(|value| (value, number(value, decimals))).collect()
}

/// Each of `digits` times every `step`th power of ten, where its logarithm is in `range`.
fn powers(range: Interval, step: i32, digits: &[f64]) -> Vec<(f64, String)> {
    let exponents = (range.lo.floor() as i32..=range.hi.ceil() as i32).filter(|n| n % step == 0);
    let tick = |exponent: i32, digit: f64| match (digit * 10f64.powi(exponent), exponent) {
        (value, -5..=5) => (value, number(value, 5)),
        (value, _) => (value, format!("{digit}e{exponent}")),
    };
    let ticks = exponents.flat_map(|exponent| digits.iter().map(move |&d| tick(exponent, d)));
    ticks.filter(|tick| (range.lo - SLACK..=range.hi + SLACK).contains(&tick.0.log10())).collect()
}

/// A number with at most this many decimals, and a true minus sign.
pub fn number(value: f64, decimals: usize) -> String {
    let text = format!("{value:.decimals$}");
    let text = if decimals > 0 { text.trim_end_matches('0').trim_end_matches('.') } else { &text };
    if text == "-0" { "0".to_owned() } else { text.replace('-', "−") }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_short_axis_keeps_two_ticks() {
        let ruler = Ruler { range: Interval::new(-9.0, 9.0), spacing: Spacing::Decimal };
        assert_eq!(Vec::from_iter(ruler.y_ticks(70.0).into_iter().map(|tick| tick.1)), ["−5", "5"]);
    }
}

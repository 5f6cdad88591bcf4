//! What the colours and marks of a figure mean.

use super::axis::{Tick, round_ticks};
use super::canvas::{Align, Canvas, Rect};
use super::colour::{Colour, Ramp, Raster};
use super::contour::Area;
use super::font::Type;
use super::words;
use crate::acas::Advisory;
use crate::space::Interval;

const ROW_HEIGHT: f64 = 19.0;
const SYMBOL_WIDTH: f64 = 22.0;

/// One entry of a legend.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Symbol {
    Advisory(Advisory),
    Different,
    Outside,
    NeverGiven,
    OwnAircraft,
    Heading,
    Box,
    Violating,
    Witness,
}

impl Symbol {
    /// In three columns, this order puts the left turns under each other, and the right turns too.
    pub const ALL: [Self; 13] = [
        Self::Advisory(Advisory::WeakLeft),
        Self::Advisory(Advisory::WeakRight),
        Self::Advisory(Advisory::ClearOfConflict),
        Self::Advisory(Advisory::StrongLeft),
        Self::Advisory(Advisory::StrongRight),
        Self::Different,
        Self::Outside,
        Self::NeverGiven,
        Self::OwnAircraft,
        Self::Heading,
        Self::Box,
        Self::Violating,
        Self::Witness,
    ];

    fn label(self) -> String {
        match self {
            Self::Advisory(advisory) => return format!("{advisory}, {}", advisory.words()),
            Self::Different => "advisories differ",
            Self::Outside => "outside the domain",
            Self::NeverGiven => "never advised",
            Self::OwnAircraft => "own aircraft",
            Self::Heading => "intruder’s heading",
            Self::Box => "property’s box",
            Self::Violating => "violating area",
            Self::Witness => "witness",
        }
        .to_owned()
    }

    fn draw(self, canvas: &mut Canvas, rect: Rect) {
        let middle = rect.at(0.5, 0.5);
        match self {
            Self::Advisory(advisory) => canvas.swatch(rect, Colour::of(advisory)),
            Self::Different => canvas.swatch(rect, Colour::DIFFERENT),
            Self::Outside => canvas.swatch(rect, Colour::OUTSIDE),
            Self::NeverGiven => canvas.swatch(rect, Colour::PAPER),
            Self::OwnAircraft => canvas.aircraft(middle, 15.0, 0.0),
            Self::Heading => canvas.dial(middle, 8.0, std::f64::consts::FRAC_PI_4),
            Self::Box => {
                let corners = [(0.0, 0.0), (1.0, 0.0), (1.0, 1.0), (0.0, 1.0), (0.0, 0.0)];
                canvas.dashed(&corners.map(|(across, up)| rect.at(across, up)));
            }
            Self::Violating => {
                let (width, height) = (rect.width as usize, rect.height as usize);
                canvas.hatched(
                    &Area::of(&vec![true; width * height], width),
                    (rect.x, rect.y),
                    1.0,
                );
            }
            Self::Witness => canvas.ring(middle),
        }
    }
}

/// Lays `symbols` out in as many columns as fit across `area`. Returns where they end.
pub(super) fn draw(canvas: &mut Canvas, symbols: &[Symbol], area: Rect) -> f64 {
    const GAP: f64 = 14.0;
    let width_of = |symbol: &Symbol| SYMBOL_WIDTH + Type::SMALL.width(&symbol.label()) + GAP;
    let widths = |columns: usize| -> Vec<f64> {
        let column = |first| symbols.iter().skip(first).step_by(columns).map(width_of);
        (0..columns).map(|first| column(first).fold(0.0, f64::max)).collect()
    };
    let fits = |widths: &Vec<f64>| widths.iter().sum::<f64>() - GAP <= area.width;
    let choices = [symbols.len(), 5, 3, 2].into_iter().map(widths);
    let widths = choices.into_iter().find(fits).unwrap_or(vec![area.width]);
    let mut top = area.y;
    for row in symbols.chunks(widths.len().max(1)) {
        let mut x = area.x;
        for (symbol, width) in row.iter().zip(&widths) {
            symbol.draw(canvas, Rect { x, y: top + 3.0, width: 16.0, height: 12.0 });
            let place = (x + SYMBOL_WIDTH, top + 13.3);
            canvas.text(&symbol.label(), place, Type::SMALL, Align::Start, Colour::INK);
            x += width;
        }
        top += ROW_HEIGHT;
    }
    top
}

/// The colours of a number.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct ColourBar {
    pub label: String,
    pub ramp: Ramp,
    /// The numbers at its ends, or their logarithms.
    range: Interval,
    logarithmic: bool,
}

impl ColourBar {
    /// Even steps across `range`.
    pub fn linear(label: String, ramp: Ramp, range: Interval) -> Self {
        let room = 1e-6 * range.hi.abs().max(1.0);
        let range = match range.width() {
            width if width >= room => range,
            0.0.. => Interval::new(range.lo - 0.5, range.hi + 0.5),
            _ => Interval::new(0.0, 1.0),
        };
        Self { label, ramp, range, logarithmic: false }
    }

    /// The four powers of ten up to `highest`. All below them gets the lowest colour.
    pub fn logarithmic(label: String, ramp: Ramp, highest: f64) -> Self {
        let top = if highest > 0.0 { highest.log10() } else { 0.0 };
        Self { label, ramp, range: Interval::new(top.ceil() - 4.0, top), logarithmic: true }
    }

    pub fn level(&self, value: f64) -> u8 {
        Ramp::level(self.share(if self.logarithmic { value.log10() } else { value }))
    }

    fn share(&self, value: f64) -> f64 {
        (value - self.range.lo) / self.range.width()
    }

    fn ticks(&self, length: f64) -> Vec<Tick> {
        if !self.logarithmic {
            return round_ticks(self.range, length, |label| Type::SMALL.width(label) + 16.0);
        }
        let tick = |power: i32| {
            let at = self.share(f64::from(power));
            let number = match power {
                -5..=5 => words::number(10f64.powi(power), 5),
                _ => format!("1e{power}"),
            };
            Tick { at, label: if at == 0.0 { format!("≤{number}") } else { number } }
        };
        (self.range.lo as i32..=self.range.hi.floor() as i32).map(tick).collect()
    }

    /// Draws it across the top of `area`. Returns where it ends.
    pub fn draw(&self, canvas: &mut Canvas, area: Rect) -> f64 {
        let label = Type::SMALL.wrap(&self.label, area.width);
        let top = canvas.lines(&label, (area.x, area.y), Type::SMALL, Colour::INK);
        let bar =
            Rect { y: top + 2.0, width: (area.width - 16.0).min(400.0), height: 10.0, ..area };
        let levels = (0..Ramp::LEVELS).map(Some);
        canvas.raster(bar, &Raster::new(Ramp::LEVELS.into(), levels, self.ramp.colours()));
        canvas.frame(bar, "bar");
        for Tick { at, label } in self.ticks(bar.width) {
            let (x, y) = bar.at(at, 0.0);
            canvas.line((x, y), (x, y + 3.0));
            canvas.text(&label, (x, y + 16.0), Type::SMALL, Align::Middle, Colour::INK);
        }
        bar.bottom() + 24.0
    }
}

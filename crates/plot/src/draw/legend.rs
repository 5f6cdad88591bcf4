//! Legends and colour bars.

use std::sync::Arc;

use acasxu_core::Interval;

use super::canvas::Canvas;
use super::colour::{Ramp, Raster};
use super::font::Type;
use super::ruler::{Ruler, Spacing};
use super::shape::Rect;

const ROW_HEIGHT: f64 = 19.0;
const SYMBOL_WIDTH: f64 = 22.0;

/// One entry of a legend.
pub trait Key {
    fn label(&self) -> String;
    fn draw(&self, canvas: &mut Canvas, rect: Rect);
}

/// Lays `symbols` out in as many columns as fit across `area`. Returns where they end.
pub(super) fn legend<K: Key>(canvas: &mut Canvas, symbols: &[K], area: Rect) -> f64 {
    const GAP: f64 = 14.0;
    let width_of = |symbol: &K| SYMBOL_WIDTH + Type::SMALL.width(&symbol.label()) + GAP;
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
        let mut most_lines = 1;
        for (symbol, width) in row.iter().zip(&widths) {
            symbol.draw(canvas, Rect { x, y: top + 3.0, width: 16.0, height: 12.0 });
            let lines = Type::SMALL.wrap(&symbol.label(), width - SYMBOL_WIDTH);
            canvas.lines(&lines, (x + SYMBOL_WIDTH, top + 1.3), Type::SMALL);
            most_lines = most_lines.max(lines.len());
            x += width;
        }
        top += ROW_HEIGHT + (most_lines - 1) as f64 * Type::SMALL.leading();
    }
    top
}

/// The colours of a number.
#[derive(Clone, Debug, PartialEq)]
pub struct ColourBar {
    pub label: String,
    pub ramp: Ramp,
    ruler: Ruler,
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
        Self { label, ramp, ruler: Ruler { range, spacing: Spacing::Decimal } }
    }

    /// The four powers of ten up to `highest`. All below them gets the lowest colour.
    pub fn logarithmic(label: String, ramp: Ramp, highest: f64) -> Self {
        let top = if highest > 0.0 { highest.log10() } else { 0.0 };
        let range = Interval::new(top.ceil() - 4.0, top);
        Self { label, ramp, ruler: Ruler { range, spacing: Spacing::Floored } }
    }

    /// Even ratios up to `most`, so that a count of one stands out beside many.
    pub fn of_counts(label: String, ramp: Ramp, most: u64) -> Self {
        let range = Interval::new(0.6f64.log10(), (most.max(10) as f64).log10());
        Self { label, ramp, ruler: Ruler { range, spacing: Spacing::Logarithmic } }
    }

    pub fn level(&self, value: f64) -> u8 {
        Ramp::level(self.ruler.share(value))
    }

    /// Draws it across the top of `area`. Returns where it ends.
    pub fn draw(&self, canvas: &mut Canvas, area: Rect) -> f64 {
        let label = Type::SMALL.wrap(&self.label, area.width);
        let top = canvas.lines(&label, (area.x, area.y), Type::SMALL);
        let bar =
            Rect { y: top + 2.0, width: (area.width - 16.0).min(400.0), height: 10.0, ..area };
        let levels = (0..Ramp::LEVELS).map(Some);
        canvas
            .raster(bar, &Arc::new(Raster::new(Ramp::LEVELS.into(), levels, self.ramp.colours())));
        canvas.frame(bar, "bar");
        self.ruler.draw_below(canvas, bar, true);
        bar.bottom() + 26.0
    }
}

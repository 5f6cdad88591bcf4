//! The points and lines of a chart.

use acasxu_core::Interval;

use super::axes::Axes;
use super::canvas::Canvas;
use super::colour::{Colour, INK, PAPER};
use super::legend::Key;
use super::shape::{Outline, Pen, Place, Rect};

/// Colour blindness keeps these apart, and none is the colour of an advisory.
const COLOURS: [u32; 7] = [INK.0, 0xc23b8a, 0x00916e, 0x6f54c9, 0xb58900, 0x2a9bc7, 0x8a8a8a];
/// Dashes and marks differ too, for print in grey.
const DASHES: [Option<[f32; 2]>; 4] = [None, Some([7.0, 2.5]), Some([2.0, 2.0]), Some([4.0, 4.0])];

/// The line of the series with this number.
pub(crate) fn pen(number: usize) -> Pen {
    let colour = Colour(COLOURS[number % COLOURS.len()]);
    Pen { colour, width: 1.6, dash: DASHES[number % DASHES.len()] }
}

/// A point, with bars for how far it spreads.
#[derive(Clone, Copy, Debug)]
pub struct Datum {
    values: [f64; 2],
    spreads: [Option<Interval>; 2],
}

impl Datum {
    pub fn at(x: f64, y: f64) -> Self {
        Self { values: [x, y], spreads: [None; 2] }
    }

    pub fn x_spread(self, lo: f64, hi: f64) -> Self {
        Self { spreads: [Some(Interval::new(lo, hi)), self.spreads[1]], ..self }
    }

    pub fn y_spread(self, lo: f64, hi: f64) -> Self {
        Self { spreads: [self.spreads[0], Some(Interval::new(lo, hi))], ..self }
    }

    /// Its value along x (0) or y (1), and the ends of its spread.
    pub(super) fn reach(&self, axis: usize) -> [f64; 3] {
        let spread = self.spreads[axis].unwrap_or(Interval::point(self.values[axis]));
        [spread.lo, self.values[axis], spread.hi]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Joined {
    Points,
    Line,
    PointsAndLine,
}

#[derive(Clone, Debug)]
pub struct Series {
    /// Its entry in the legend, unless it is empty.
    pub label: String,
    /// Chooses its colour, dashes and mark. Give a model the same number in every chart.
    pub number: usize,
    pub joined: Joined,
    pub data: Vec<Datum>,
}

impl Series {
    pub fn new(
        label: impl Into<String>,
        number: usize,
        joined: Joined,
        data: impl IntoIterator<Item = Datum>,
    ) -> Self {
        Self { label: label.into(), number, joined, data: data.into_iter().collect() }
    }

    fn has_line(&self) -> bool {
        matches!(self.joined, Joined::Line | Joined::PointsAndLine)
    }

    pub(super) fn draw(&self, canvas: &mut Canvas, axes: &Axes) {
        let (pen, frame) = (pen(self.number), axes.frame);
        if self.has_line() {
            canvas.stroke(axes.line(self.data.iter().map(|datum| datum.values.into())), pen);
        }
        for datum in &self.data {
            let (x, y) = axes.place(datum.values.into());
            if !frame.contains((x, y)) {
                continue;
            }
            let mut bars = Vec::new();
            // On a logarithmic axis, a spread down to zero runs to the edge.
            let within = |share: f64| if share >= 0.0 { share.min(1.0) } else { 0.0 };
            if let Some(Interval { lo, hi }) = datum.spreads[0] {
                let ends = [lo, hi].map(|end| frame.at(within(axes.x.share(end)), 0.0).0);
                bars.push(ends.map(|x| (x, y)).to_vec());
                bars.extend(ends.map(|x| vec![(x, y - 2.5), (x, y + 2.5)]));
            }
            if let Some(Interval { lo, hi }) = datum.spreads[1] {
                let ends = [lo, hi].map(|end| frame.at(0.0, within(axes.y.share(end))).1);
                bars.push(ends.map(|y| (x, y)).to_vec());
                bars.extend(ends.map(|y| vec![(x - 2.5, y), (x + 2.5, y)]));
            }
            if !bars.is_empty() {
                canvas.stroke(Outline::Lines(bars), Pen::solid(pen.colour, 1.0));
            }
            self.mark(canvas, (x, y));
        }
    }

    fn mark(&self, canvas: &mut Canvas, (x, y): Place) {
        if self.joined == Joined::Line {
            return;
        }
        let size = 3.6;
        let polygon = |corners: &[Place]| {
            let closed = corners.iter().chain(&corners[..1]);
            Outline::Lines(vec![closed.map(|at| (x + size * at.0, y + size * at.1)).collect()])
        };
        let outline = match self.number % 4 {
            0 => Outline::Circle((x, y), size),
            1 => polygon(&[(-0.9, -0.9), (0.9, -0.9), (0.9, 0.9), (-0.9, 0.9)]),
            2 => polygon(&[(0.0, -1.35), (1.2, 0.85), (-1.2, 0.85)]),
            _ => polygon(&[(0.0, -1.3), (1.3, 0.0), (0.0, 1.3), (-1.3, 0.0)]),
        };
        canvas.shape("", outline, Some(pen(self.number).colour), Some(Pen::solid(PAPER, 0.5)));
    }
}

pub(super) struct SeriesKey<'a>(pub &'a Series);

impl Key for SeriesKey<'_> {
    fn label(&self) -> String {
        self.0.label.clone()
    }

    fn draw(&self, canvas: &mut Canvas, rect: Rect) {
        if self.0.has_line() {
            canvas.trace(&[rect.at(-0.1, 0.5), rect.at(1.1, 0.5)], pen(self.0.number));
        }
        self.0.mark(canvas, rect.at(0.5, 0.5));
    }
}

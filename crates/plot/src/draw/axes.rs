//! A frame with a ruler and a title along each of two sides.

use super::canvas::Canvas;
use super::colour::Colour;
use super::font::Type;
use super::ruler::{Ruler, TICK_ROOM};
use super::shape::{Align, Outline, Pen, Place, Rect};

/// The room for the title of an axis, across it.
pub(crate) const AXIS_TITLE: f64 = 19.0;
/// The room under a frame for its ticks, their labels and the title of the axis.
pub(crate) const X_AXIS: f64 = 46.0;
const GRID: Pen = Pen::solid(Colour(0xe9e9e6), 0.7);

#[derive(Clone, Copy)]
pub struct Axes {
    pub frame: Rect,
    pub x: Ruler,
    pub y: Ruler,
}

impl Axes {
    pub fn place(&self, (x, y): (f64, f64)) -> Place {
        self.frame.at(self.x.share(x), self.y.share(y))
    }

    /// What is in view of a line through these values.
    pub fn line(&self, values: impl IntoIterator<Item = (f64, f64)>) -> Outline {
        let places: Vec<Place> = values.into_iter().map(|values| self.place(values)).collect();
        Outline::Lines(self.frame.clip(&places))
    }

    /// The room that the labels of the y axis take.
    pub fn y_labels(&self) -> f64 {
        let ticks = self.y.y_ticks(self.frame.height);
        ticks.iter().map(|tick| Type::SMALL.width(&tick.1) + TICK_ROOM).fold(0.0, f64::max)
    }

    /// How far a label of the x axis reaches past the side of the frame.
    pub fn overhang(&self) -> f64 {
        let past = |(at, label): (f64, String)| {
            Type::SMALL.width(&label) / 2.0 - at.min(1.0 - at) * self.frame.width
        };
        self.x.x_ticks(self.frame.width).into_iter().map(past).fold(0.0, f64::max)
    }

    pub fn draw_grid(&self, canvas: &mut Canvas) {
        let Self { frame, x, y } = *self;
        let upright = |(at, _)| vec![frame.at(at, 0.0), frame.at(at, 1.0)];
        let level = |(at, _)| vec![frame.at(0.0, at), frame.at(1.0, at)];
        let uprights = x.x_ticks(frame.width).into_iter().map(upright);
        let lines = uprights.chain(y.y_ticks(frame.height).into_iter().map(level));
        canvas.stroke(Outline::Lines(lines.collect()), GRID);
    }

    /// The ticks of both rulers, with labels on the axes that are `labelled`.
    pub fn draw_ticks(&self, canvas: &mut Canvas, labelled: [bool; 2]) {
        self.x.draw_below(canvas, self.frame, labelled[0]);
        self.y.draw_left(canvas, self.frame, labelled[1]);
    }

    /// The same for a frame with close neighbours: a label that would overhang it is left out.
    pub fn draw_inner_ticks(&self, canvas: &mut Canvas, is_leftmost: bool) {
        self.draw_ticks(canvas, [false, is_leftmost]);
        for (at, label) in self.x.x_ticks(self.frame.width) {
            if Type::SMALL.width(&label) / 2.0 < at.min(1.0 - at) * self.frame.width + 5.0 {
                let (x, y) = self.frame.at(at, 0.0);
                canvas.text(
                    &label,
                    (x, y + TICK_ROOM + Type::SMALL.size),
                    Type::SMALL,
                    Align::Middle,
                );
            }
        }
    }
}

/// The titles under and beside `frame`, outside labels `y_labels` wide. Returns where they end.
pub(crate) fn axis_titles(
    canvas: &mut Canvas,
    frame: Rect,
    [below, beside]: [&str; 2],
    y_labels: f64,
) -> f64 {
    let (x, y) = frame.at(0.5, 0.5);
    // A long title takes smaller type before it would leave its frame.
    let fitted = |title: &str, room: f64| {
        let shrunk = (Type::BODY.size * room / Type::BODY.width(title)).floor();
        Type { size: shrunk.clamp(10.0, Type::BODY.size), ..Type::BODY }
    };
    let baseline = frame.bottom() + TICK_ROOM + Type::SMALL.leading() + Type::BODY.size + 1.0;
    if !below.is_empty() {
        canvas.text(below, (x, baseline), fitted(below, frame.width + 16.0), Align::Middle);
    }
    // One that is still longer than a low frame hangs down, away from the headings.
    let style = fitted(beside, frame.height + X_AXIS);
    let reach = style.width(beside) / 2.0;
    let place = (frame.x - y_labels - 7.0, y.max(frame.y - Type::BODY.size + reach));
    if !beside.is_empty() {
        canvas.text(beside, place, style, Align::Upward);
    }
    (frame.bottom() + X_AXIS).max(place.1 + reach + 4.0)
}

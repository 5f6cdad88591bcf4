//! The list of shapes that is being drawn, and the marks that every kind of picture uses.

use std::sync::Arc;

use super::colour::{Colour, FAINT_INK, INK, PAPER, Raster};
use super::contour::Area;
use super::font::Type;
use super::shape::{Align, Outline, Pen, Place, Placing, Rect, Shape, Text};

const THIN: Pen = Pen::solid(INK, 0.8);
const FAINT: Pen = Pen::solid(FAINT_INK, 0.6);
/// What is pointed out. It is none of the colours of a map.
pub(crate) const HIGHLIGHT: Colour = Colour(0xd0006f);

#[derive(Default)]
pub struct Canvas {
    pub(super) shapes: Vec<Shape>,
}

impl Canvas {
    pub fn shape(
        &mut self,
        class: &'static str,
        outline: Outline,
        fill: Option<Colour>,
        pen: Option<Pen>,
    ) {
        self.shapes.push(Shape::Drawn { class, outline, fill, pen });
    }

    pub fn fill(&mut self, outline: Outline, colour: Colour) {
        self.shape("", outline, Some(colour), None);
    }

    pub fn stroke(&mut self, outline: Outline, pen: Pen) {
        self.shape("", outline, None, Some(pen));
    }

    /// A line through `places`.
    pub fn trace(&mut self, places: &[Place], pen: Pen) {
        self.stroke(Outline::Lines(vec![places.to_vec()]), pen);
    }

    fn group(&mut self, class: &'static str, placing: Placing, draw: impl FnOnce(&mut Self)) {
        let mut inside = Self::default();
        draw(&mut inside);
        self.shapes.push(Shape::Group { class, placing, shapes: inside.shapes });
    }

    /// One line of text with its baseline at `place`.
    pub fn text(&mut self, text: &str, place: Place, style: Type, align: Align) {
        self.shapes.push(Shape::Text(Text { text: printable(text), place, style, align }));
    }

    /// Lines of text that hang from `top`. Returns where they end.
    pub fn lines(&mut self, lines: &[String], (x, top): Place, style: Type) -> f64 {
        lines.iter().fold(top, |top, line| {
            self.text(line, (x, top + style.size), style, Align::Start);
            top + style.leading()
        })
    }

    pub fn line(&mut self, from: Place, to: Place) {
        self.trace(&[from, to], THIN);
    }

    pub fn swatch(&mut self, rect: Rect, fill: Colour) {
        self.shape("", Outline::Rect(rect), Some(fill), Some(FAINT));
    }

    /// A thin border. The explorer finds the panels by their `class`.
    pub fn frame(&mut self, rect: Rect, class: &'static str) {
        self.shape(class, Outline::Rect(rect), None, Some(THIN));
    }

    /// A dashed line through `places` that shows on every colour.
    pub fn dashed(&mut self, places: &[Place]) {
        self.trace(places, Pen::solid(PAPER, 2.4));
        let pen = Pen::solid(INK, 1.2).dashed(4.0, 2.5);
        self.shape("box", Outline::Lines(vec![places.to_vec()]), None, Some(pen));
    }

    pub fn raster(&mut self, rect: Rect, raster: &Arc<Raster>) {
        self.shapes.push(Shape::Cells(rect, raster.clone()));
    }

    /// An area whose grid has its corner at `origin` and cells `unit` long.
    pub fn hatched(&mut self, Area { outline, hatching }: &Area, origin: Place, unit: f64) {
        let (thin, halo) = (Pen::solid(INK, 0.9 / unit), Pen::solid(PAPER, 1.6 / unit));
        self.group("", Placing { origin, scale: unit, angle: 0.0 }, |canvas| {
            canvas.stroke(Outline::Lines(hatching.clone()), halo);
            canvas.stroke(Outline::Lines(hatching.clone()), thin);
            canvas.shape("violating", Outline::Lines(outline.clone()), None, Some(thin));
        });
    }

    /// The closed line `corners`, which is 20 units long, at this `length` and turned left.
    pub fn icon(
        &mut self,
        class: &'static str,
        (corners, colour): (&[Place], Colour),
        origin: Place,
        length: f64,
        angle: f64,
    ) {
        self.group(class, Placing { origin, scale: length / 20.0, angle }, |canvas| {
            canvas.trace(corners, Pen::solid(PAPER, 2.4));
            canvas.fill(Outline::Lines(vec![corners.to_vec()]), colour);
        });
    }

    pub fn disc(&mut self, centre: Place, radius: f64) {
        self.shape("", Outline::Circle(centre, radius), Some(PAPER), Some(FAINT));
    }

    /// A ring around a point, which shows on every colour and leaves the point in view.
    pub fn ring(&mut self, centre: Place) {
        let ring = || Outline::Circle(centre, 5.5);
        self.stroke(ring(), Pen::solid(PAPER, 4.4));
        self.shape("witness", ring(), None, Some(Pen::solid(HIGHLIGHT, 2.2)));
    }
}

/// `text` with what XML cannot hold replaced.
pub(super) fn printable(text: &str) -> String {
    let allowed = |c: char| !c.is_control() && !matches!(c, '\u{fffe}' | '\u{ffff}');
    text.chars().map(|c| if allowed(c) { c } else { '\u{fffd}' }).collect()
}

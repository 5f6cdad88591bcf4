//! One framed picture of a plane, with its marks and ticks.

use super::axis::Tick;
use super::canvas::{Align, Canvas, Place, Rect};
use super::colour::{Colour, Raster};
use super::contour::Area;
use super::font::Type;
use super::legend::Symbol;
use super::plane::{Plane, Point};
use crate::acas::Input;
use crate::space::InputBox;

/// From a frame to the labels of its ticks.
pub(super) const TICK_ROOM: f64 = 6.0;
const TICK_LENGTH: f64 = 3.5;

pub(super) struct Panel {
    pub title: String,
    pub plane: Plane,
    /// `None` where there is no model to draw.
    pub raster: Option<Raster>,
    /// A property's box.
    pub outlined: Option<InputBox>,
    /// The cells that violate it.
    pub violating: Option<Area>,
    pub witness: Option<Point>,
}

impl Panel {
    pub fn new(title: String, plane: Plane, raster: Option<Raster>) -> Self {
        Self { title, plane, raster, outlined: None, violating: None, witness: None }
    }

    /// Whether it has this mark, which the legend must then explain.
    pub fn has(&self, symbol: Symbol) -> bool {
        let Some(raster) = &self.raster else { return false };
        match symbol {
            Symbol::Advisory(advisory) => raster.offers(Colour::of(advisory)),
            Symbol::Different => raster.offers(Colour::DIFFERENT),
            Symbol::Outside => raster.uses(Colour::OUTSIDE),
            Symbol::NeverGiven => raster.uses(Colour::PAPER),
            Symbol::OwnAircraft => self.plane.is_from_above() && self.shows((0.0, 0.0)),
            Symbol::Heading => self.plane.is_from_above(),
            Symbol::Box => self.outlined.is_some(),
            Symbol::Violating => self.violating.is_some(),
            Symbol::Witness => {
                self.witness.is_some_and(|at| self.shows(self.plane.coordinates(&at)))
            }
        }
    }

    fn shows(&self, (x, y): (f64, f64)) -> bool {
        self.plane.x.range.contains(x) && self.plane.y.range.contains(y)
    }

    /// The place in `frame` that is nearest to these coordinates.
    fn place(&self, frame: Rect, (x, y): (f64, f64)) -> Place {
        frame.at(self.plane.x.share(x).clamp(0.0, 1.0), self.plane.y.share(y).clamp(0.0, 1.0))
    }

    pub fn draw(&self, canvas: &mut Canvas, frame: Rect) {
        match &self.raster {
            Some(raster) => canvas.raster(frame, raster),
            None => {
                let (x, y) = frame.at(0.5, 0.5);
                canvas.text(
                    "no model",
                    (x, y + 4.0),
                    Type::SMALL,
                    Align::Middle,
                    Colour::FAINT_INK,
                );
            }
        }
        if let Some(area) = &self.violating {
            canvas.hatched(area, (frame.x, frame.y), frame.width / self.plane.x.cells as f64);
        }
        if let Some(inputs) = &self.outlined {
            self.draw_box(canvas, frame, inputs);
        }
        canvas.frame(frame, "panel");
        let size = (frame.width / 22.0).clamp(9.0, 18.0);
        if self.has(Symbol::OwnAircraft) {
            canvas.aircraft(self.place(frame, (0.0, 0.0)), size, 0.0);
        }
        if self.has(Symbol::Heading) {
            // Behind own aircraft there is least to hide.
            let (radius, heading) = (0.5 * size + 4.0, self.plane.through[Input::Psi.index()]);
            canvas.dial((frame.x + radius + 3.0, frame.y + radius + 3.0), radius, heading);
        }
        if let Some(witness) = self.witness.filter(|_| self.has(Symbol::Witness)) {
            canvas.ring(self.place(frame, self.plane.coordinates(&witness)));
        }
    }

    /// Draws the sides of a box that are in view.
    fn draw_box(&self, canvas: &mut Canvas, frame: Rect, inputs: &InputBox) {
        let [across, up] = self.plane.varying().map(|input| inputs[input.index()]);
        let corners = [
            (across.lo, up.lo),
            (across.hi, up.lo),
            (across.hi, up.hi),
            (across.lo, up.hi),
            (across.lo, up.lo),
        ];
        for (&from, &to) in corners.iter().zip(&corners[1..]) {
            let is_upright_in_view = from.0 == to.0 && self.plane.x.range.contains(from.0);
            let is_level_in_view = from.1 == to.1 && self.plane.y.range.contains(from.1);
            if is_upright_in_view || is_level_in_view {
                canvas.dashed(&[self.place(frame, from), self.place(frame, to)]);
            }
        }
    }

    pub fn x_ticks(&self, width: f64) -> Vec<Tick> {
        self.plane.x.ticks(width, |label| Type::SMALL.width(label) + 12.0)
    }

    pub fn y_ticks(&self, height: f64) -> Vec<Tick> {
        self.plane.y.ticks(height, |_| 2.0 * Type::SMALL.size)
    }

    pub fn draw_x_ticks(&self, canvas: &mut Canvas, frame: Rect, labelled: bool) {
        for Tick { at, label } in self.x_ticks(frame.width) {
            let (x, y) = frame.at(at, 0.0);
            canvas.line((x, y), (x, y + TICK_LENGTH));
            if labelled {
                let place = (x, y + TICK_ROOM + Type::SMALL.size);
                canvas.text(&label, place, Type::SMALL, Align::Middle, Colour::INK);
            }
        }
    }

    pub fn draw_y_ticks(&self, canvas: &mut Canvas, frame: Rect, labelled: bool) {
        for Tick { at, label } in self.y_ticks(frame.height) {
            let (x, y) = frame.at(0.0, at);
            canvas.line((x - TICK_LENGTH, y), (x, y));
            if labelled {
                canvas.text(&label, (x - TICK_ROOM, y + 4.2), Type::SMALL, Align::End, Colour::INK);
            }
        }
    }
}

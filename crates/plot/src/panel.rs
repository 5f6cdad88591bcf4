//! One framed picture of a plane, with its marks.

use std::sync::Arc;

use acasxu_core::InputBox;
use acasxu_domain::Input;

use super::draw::{Align, Area, Axes, Canvas, GREY, PAPER, Place, Raster, Rect, Type};
use super::plane::{Plane, Point};
use super::symbol::{self, Symbol};

pub(super) struct Panel {
    pub title: String,
    pub plane: Plane,
    /// `None` where there is no model to draw.
    pub raster: Option<Arc<Raster>>,
    /// A property's box.
    pub outlined: Option<InputBox>,
    /// The cells that violate it.
    pub violating: Option<Area>,
    pub witness: Option<Point>,
    /// The input at which to draw the intruder itself.
    pub intruder: Option<Point>,
}

impl Panel {
    pub fn new(title: String, plane: Plane, raster: Option<Raster>) -> Self {
        let raster = raster.map(Arc::new);
        Self {
            title,
            plane,
            raster,
            outlined: None,
            violating: None,
            witness: None,
            intruder: None,
        }
    }

    /// Whether it has this mark, which the legend must then explain.
    pub fn has(&self, symbol: Symbol) -> bool {
        let Some(raster) = &self.raster else { return false };
        match symbol {
            Symbol::Advisory(advisory) => raster.offers(symbol::colour(advisory)),
            Symbol::Different(kind) => raster.offers(kind.colour()),
            Symbol::Outside => raster.uses(GREY),
            Symbol::NeverGiven => raster.uses(PAPER),
            Symbol::OwnAircraft => self.plane.is_from_above() && self.shows((0.0, 0.0)),
            Symbol::Heading => self.plane.is_from_above() && self.intruder.is_none(),
            Symbol::Intruder => self.intruder.is_some(),
            Symbol::Box => self.outlined.is_some(),
            Symbol::Violating => self.violating.is_some(),
            Symbol::Witness => {
                self.witness.is_some_and(|at| self.shows(self.plane.coordinates(&at)))
            }
        }
    }

    pub fn axes(&self, frame: Rect) -> Axes {
        Axes { frame, x: self.plane.x.ruler(), y: self.plane.y.ruler() }
    }

    fn shows(&self, (x, y): (f64, f64)) -> bool {
        self.plane.x.range.contains(x) && self.plane.y.range.contains(y)
    }

    /// The place in `frame` that is nearest to these coordinates.
    fn place(&self, frame: Rect, (x, y): (f64, f64)) -> Place {
        frame.at(self.plane.x.share(x).clamp(0.0, 1.0), self.plane.y.share(y).clamp(0.0, 1.0))
    }

    pub fn draw(&self, canvas: &mut Canvas, frame: Rect) {
        let (x, y) = frame.at(0.5, 0.5);
        match &self.raster {
            Some(raster) => canvas.raster(frame, raster),
            None => canvas.text("no model", (x, y + 4.0), Type::NOTE, Align::Middle),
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
            symbol::aircraft(canvas, self.place(frame, (0.0, 0.0)), size, 0.0);
        }
        if self.has(Symbol::Heading) {
            // Behind own aircraft there is least to hide.
            let (radius, heading) = (0.5 * size + 4.0, self.plane.through[Input::Psi.index()]);
            symbol::dial(canvas, (frame.x + radius + 3.0, frame.y + radius + 3.0), radius, heading);
        }
        if let Some(at) = self.intruder {
            let place = self.place(frame, self.plane.coordinates(&at));
            symbol::intruder(canvas, place, size.max(15.0), at[Input::Psi.index()]);
        }
        if let Some(witness) = self.witness.filter(|_| self.has(Symbol::Witness)) {
            canvas.ring(self.place(frame, self.plane.coordinates(&witness)));
        }
    }

    /// Draws the sides of a box that are in view.
    fn draw_box(&self, canvas: &mut Canvas, frame: Rect, inputs: &InputBox) {
        let [x, y] = self.plane.varying().map(|input| inputs[input.index()]);
        let corners = [(x.lo, y.lo), (x.hi, y.lo), (x.hi, y.hi), (x.lo, y.hi), (x.lo, y.lo)];
        for (&from, &to) in corners.iter().zip(&corners[1..]) {
            let is_upright_in_view = from.0 == to.0 && self.plane.x.range.contains(from.0);
            let is_level_in_view = from.1 == to.1 && self.plane.y.range.contains(from.1);
            if is_upright_in_view || is_level_in_view {
                canvas.dashed(&[self.place(frame, from), self.place(frame, to)]);
            }
        }
    }
}

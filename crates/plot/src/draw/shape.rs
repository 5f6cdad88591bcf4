//! What a drawing is made of. Each kind of file is written from the same list of shapes.

use std::sync::Arc;

use tiny_skia::{Path, PathBuilder, Transform};

use super::colour::{Colour, Raster};
use super::font::Type;

/// A place on the page, measured right and down from its top left corner.
pub type Place = (f64, f64);

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rect {
    pub x: f64,
    pub y: f64,
    pub width: f64,
    pub height: f64,
}

impl Rect {
    pub fn right(self) -> f64 {
        self.x + self.width
    }

    pub fn bottom(self) -> f64 {
        self.y + self.height
    }

    /// The place at these shares of its width and height, from the lower left corner.
    pub fn at(self, across: f64, up: f64) -> Place {
        (self.x + across * self.width, self.bottom() - up * self.height)
    }

    pub fn contains(self, (x, y): Place) -> bool {
        (self.x..=self.right()).contains(&x) && (self.y..=self.bottom()).contains(&y)
    }

    /// The stretches of a line through `places` that lie inside.
    pub fn clip(self, places: &[Place]) -> Vec<Vec<Place>> {
        let mut stretches: Vec<Vec<Place>> = Vec::new();
        for (from, to) in places.windows(2).filter_map(|two| self.clip_step(two[0], two[1])) {
            match stretches.last_mut() {
                Some(stretch) if stretch.last() == Some(&from) => stretch.push(to),
                _ => stretches.push(vec![from, to]),
            }
        }
        stretches
    }

    fn clip_step(self, from: Place, to: Place) -> Option<(Place, Place)> {
        let (mut enters, mut leaves) = (0.0f64, 1.0f64);
        let sides = [(from.0, to.0, self.x, self.right()), (from.1, to.1, self.y, self.bottom())];
        for (start, end, lo, hi) in sides {
            if !(end - start).is_finite() || start.max(end) < lo || start.min(end) > hi {
                return None;
            } else if start != end {
                let [a, b] = [lo, hi].map(|side| (side - start) / (end - start));
                (enters, leaves) = (enters.max(a.min(b)), leaves.min(a.max(b)));
            }
        }
        let at = |t: f64| ((1.0 - t) * from.0 + t * to.0, (1.0 - t) * from.1 + t * to.1);
        (enters <= leaves).then(|| (at(enters), at(leaves)))
    }
}

/// Which part of a line of text lies at its place.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Align {
    Start,
    Middle,
    End,
    /// The middle of a line that reads upward.
    Upward,
}

/// How a line is drawn.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pen {
    pub colour: Colour,
    pub width: f64,
    /// The lengths of a dash and of a gap.
    pub dash: Option<[f32; 2]>,
}

impl Pen {
    pub const fn solid(colour: Colour, width: f64) -> Self {
        Self { colour, width, dash: None }
    }

    pub const fn dashed(self, dash: f32, gap: f32) -> Self {
        Self { dash: Some([dash, gap]), ..self }
    }
}

pub enum Outline {
    Rect(Rect),
    Circle(Place, f64),
    /// Lines, each through its places. One that ends where it began is closed.
    Lines(Vec<Vec<Place>>),
}

impl Outline {
    /// `None` if there is nothing to draw.
    pub(super) fn path(&self) -> Option<Path> {
        let mut path = PathBuilder::new();
        match self {
            &Self::Rect(Rect { x, y, width, height }) => {
                let [x, y, width, height] = [x, y, width, height].map(|side| side as f32);
                path.push_rect(tiny_skia::Rect::from_xywh(x, y, width, height)?);
            }
            &Self::Circle((x, y), radius) => path.push_circle(x as f32, y as f32, radius as f32),
            Self::Lines(lines) => {
                for (first, rest) in lines.iter().filter_map(|line| line.split_first()) {
                    path.move_to(first.0 as f32, first.1 as f32);
                    rest.iter().for_each(|&(x, y)| path.line_to(x as f32, y as f32));
                    if rest.last() == Some(first) {
                        path.close();
                    }
                }
            }
        }
        path.finish()
    }
}

/// Where a group of shapes goes: it is scaled, turned left by `angle` radians, and moved.
#[derive(Clone, Copy)]
pub(super) struct Placing {
    pub origin: Place,
    pub scale: f64,
    pub angle: f64,
}

impl Placing {
    pub fn transform(self) -> Transform {
        Transform::from_translate(self.origin.0 as f32, self.origin.1 as f32)
            .pre_rotate(-self.angle.to_degrees() as f32)
            .pre_scale(self.scale as f32, self.scale as f32)
    }
}

pub(super) struct Text {
    pub text: String,
    /// A place on its baseline.
    pub place: Place,
    pub style: Type,
    pub align: Align,
}

impl Text {
    /// From the coordinates of the line, which starts at the origin, to those of the page.
    pub fn transform(&self) -> Transform {
        let (share, angle) = match self.align {
            Align::Start => (0.0, 0.0),
            Align::Middle => (0.5, 0.0),
            Align::End => (1.0, 0.0),
            Align::Upward => (0.5, std::f64::consts::FRAC_PI_2),
        };
        let placing = Placing { origin: self.place, scale: 1.0, angle };
        placing.transform().pre_translate((-share * self.style.width(&self.text)) as f32, 0.0)
    }
}

/// A `class` names a shape in an SVG, where the explorer and style sheets look for it.
pub(super) enum Shape {
    Drawn {
        class: &'static str,
        outline: Outline,
        fill: Option<Colour>,
        pen: Option<Pen>,
    },
    Text(Text),
    /// Never inside a group.
    Cells(Rect, Arc<Raster>),
    Group {
        class: &'static str,
        placing: Placing,
        shapes: Vec<Shape>,
    },
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_that_leaves_and_comes_back_is_two_stretches() {
        let frame = Rect { x: 0.0, y: 0.0, width: 4.0, height: 4.0 };
        let line = [(-2.0, 1.0), (2.0, 1.0), (2.0, 9.0), (3.0, 9.0), (3.0, 1.0), (f64::NAN, 0.0)];
        let stretches = [vec![(0.0, 1.0), (2.0, 1.0), (2.0, 4.0)], vec![(3.0, 4.0), (3.0, 1.0)]];
        assert_eq!(frame.clip(&line), stretches);
    }
}

//! Drawing as SVG with real text, and saving it. Nothing here knows of aircraft.

mod canvas;
mod colour;
mod contour;
mod font;
mod legend;
mod picture;
mod ruler;

pub(super) use canvas::{Align, Canvas, Place, Rect};
pub(super) use colour::{Colour, GREY, PAPER, Ramp, Raster};
pub(super) use contour::Area;
pub(super) use font::Type;
pub(super) use legend::{ColourBar, Key, legend};
pub(crate) use picture::Format;
pub use picture::Picture;
pub(super) use ruler::{Ruler, Spacing, TICK_ROOM, number};

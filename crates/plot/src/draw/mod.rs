//! Drawing as a list of shapes, which is saved as SVG, PNG or PDF. Nothing here knows of aircraft.

mod colour;
mod font;
mod shape;

mod canvas;
mod contour;
mod pdf;
mod picture;
mod png;
mod svg;

mod axes;
mod chart;
mod legend;
mod page;
mod ruler;
mod series;

pub(super) use axes::{AXIS_TITLE, Axes, X_AXIS, axis_titles};
pub(super) use canvas::{Canvas, HIGHLIGHT};
pub use chart::{Chart, Side, draw_charts};
pub(super) use colour::{Colour, FAINT_INK, GREY, INK, PAPER, Ramp, Raster};
pub(super) use contour::Area;
pub(super) use font::Type;
pub(super) use legend::{ColourBar, Key};
pub use page::{Heading, Layout};
pub(super) use page::{MARGIN, ONE_COLUMN, Page};
pub use picture::Format;
pub use picture::Picture;
pub(super) use ruler::{Ruler, Spacing, number};
pub(super) use series::pen as series_pen;
pub use series::{Datum, Joined, Series};
pub(super) use shape::{Align, Outline, Pen, Place, Rect};

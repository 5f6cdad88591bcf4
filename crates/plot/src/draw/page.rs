//! What every picture has around its panels: a width, a title and notes under it.

use acasxu_core::{Error, Result};

use super::canvas::Canvas;
use super::font::Type;
use super::legend::{Key, legend};
use super::picture::Picture;
use super::shape::Rect;

/// The width of a figure for one column of a paper. Two units make a point.
pub(crate) const ONE_COLUMN: f64 = 480.0;
/// No picture is narrowed beyond this to fit a window.
const NARROWEST: f64 = 288.0;
pub(crate) const MARGIN: f64 = 8.0;

/// What a user may choose of any picture. An empty text leaves its line out.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Layout {
    /// In units. The panels grow or shrink to fill it, and the type keeps its size.
    pub width: Option<f64>,
    /// The height of a window, in units. A picture that would be higher is drawn narrower.
    pub height: Option<f64>,
    pub title: Option<String>,
    pub subtitle: Option<String>,
    /// A paragraph after the subtitle.
    pub remark: Option<String>,
    pub no_legend: bool,
}

impl Layout {
    /// The units in a width such as `3.3in`, `84mm`, `8.4cm` or `240pt`.
    pub fn parse_width(text: &str) -> Result<f64> {
        const INCH: f64 = 144.0;
        const UNITS: [(&str, f64); 4] =
            [("in", INCH), ("cm", INCH / 2.54), ("mm", INCH / 25.4), ("pt", 2.0)];
        let lower = text.trim().to_lowercase();
        let width = UNITS.iter().find_map(|(unit, size)| {
            Some(size * lower.strip_suffix(unit)?.trim().parse::<f64>().ok()?)
        });
        width.filter(|width| (2.0 * INCH..=40.0 * INCH).contains(width)).ok_or_else(|| {
            Error::new(format!("`{text}` is not a width that can be drawn"))
                .fix("give 2in to 40in with its unit, such as 3.3in, 84mm or 240pt")
        })
    }

    /// Whether it is for a wide window, where panels are larger in a row than in a column.
    pub(crate) fn is_landscape(&self) -> bool {
        self.height.is_some_and(|height| self.width >= Some(height.max(1.4 * ONE_COLUMN)))
    }

    /// What `draw` gives at a width that keeps it to the height, or else the lowest that was tried.
    pub(crate) fn fitted(&self, draw: impl Fn(&Self) -> Result<Picture>) -> Result<Picture> {
        let (mut best, room) = (draw(self)?, self.height.unwrap_or(f64::INFINITY));
        // The height grows with the width nearly in a line, so a few secants find it. Each aims low.
        let mut slope = best.size.1 / best.size.0;
        while best.size.1 > room && best.size.0 > NARROWEST {
            let (wide, high) = best.size;
            let width = (wide - (high - room + 12.0) / slope).floor().max(NARROWEST);
            match draw(&Self { width: Some(width), ..self.clone() }) {
                Ok(next) if next.size.1 < high => best = next,
                // Its words or its panels need another row.
                _ => break,
            }
            slope = ((high - best.size.1) / (wide - width)).max(0.3);
        }
        Ok(best)
    }
}

/// The words at the top of a picture.
#[derive(Clone, Debug, Default)]
pub struct Heading {
    pub title: String,
    /// Paragraphs under the title.
    pub notes: Vec<String>,
    /// What no layout leaves out.
    pub warning: Option<&'static str>,
}

/// A picture that is being drawn, from the top down.
pub struct Page<'a> {
    pub canvas: Canvas,
    pub width: f64,
    /// Where all that is drawn so far ends.
    pub top: f64,
    layout: &'a Layout,
    title: String,
}

impl<'a> Page<'a> {
    pub fn start(heading: &Heading, layout: &'a Layout, usual_width: f64) -> Self {
        let given = layout.title.as_ref().filter(|title| !title.is_empty());
        let title = [given.unwrap_or(&heading.title), heading.warning.unwrap_or("")].join(" ");
        let (canvas, width) = (Canvas::default(), layout.width.unwrap_or(usual_width));
        let mut page = Self { canvas, width, top: MARGIN - 2.0, layout, title };
        page.paragraph(layout.title.as_ref().unwrap_or(&heading.title), Type::TITLE);
        page.paragraph(heading.warning.unwrap_or(""), Type::WARNING);
        let notes = layout.subtitle.as_ref().map_or(&heading.notes[..], std::slice::from_ref);
        notes.iter().chain(&layout.remark).for_each(|note| page.paragraph(note, Type::NOTE));
        page
    }

    /// Whether it is to fit a window, where height is scarce.
    pub fn is_compact(&self) -> bool {
        self.layout.height.is_some()
    }

    pub fn paragraph(&mut self, text: &str, style: Type) {
        let lines = style.wrap(text, self.width - 2.0 * MARGIN);
        self.top = self.canvas.lines(&lines, (MARGIN, self.top), style);
    }

    /// The room that is left, from `x` to the right margin. It has no height yet.
    pub fn rest(&self, x: f64) -> Rect {
        Rect { x, y: self.top, width: self.width - MARGIN - x, height: 0.0 }
    }

    pub fn legend<K: Key>(&mut self, keys: &[K], x: f64) {
        if !self.layout.no_legend {
            let area = self.rest(x);
            self.top = legend(&mut self.canvas, keys, area);
        }
    }

    pub fn finish(self) -> Picture {
        let size = (self.width, (self.top + MARGIN - 2.0).ceil());
        Picture::new(self.canvas, size, self.title.trim(), self.layout.width.is_some())
    }
}

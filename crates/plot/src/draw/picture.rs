//! A finished drawing, and the kinds of file that it is saved as.

use std::path::Path;
use std::str::FromStr;
use std::sync::OnceLock;

use acasxu_core::{Error, Result, files, limits};

use super::canvas::{Canvas, printable};
use super::colour::PAPER;
use super::shape::{Outline, Rect, Shape};
use super::{pdf, png, svg};

/// The fewest pixels to a unit in a PNG, which makes 432 to an inch.
const PRINT_SCALE: f64 = 3.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Png,
    Svg,
    Pdf,
    /// The grid of numbers behind a map.
    Csv,
}

impl Format {
    pub fn extension(self) -> &'static str {
        match self {
            Self::Png => "png",
            Self::Svg => "svg",
            Self::Pdf => "pdf",
            Self::Csv => "csv",
        }
    }

    /// The format of a map that a file's extension names.
    pub fn of(path: &Path) -> Result<Self> {
        let extension = path.extension().unwrap_or_default().to_string_lossy();
        extension.parse().map_err(|_| {
            Error::new("a map cannot be saved under this name")
                .in_file(path)
                .fix("end the name in .pdf, .png, .svg or .csv")
        })
    }

    /// The same for any other picture, which has no grid of numbers.
    pub fn of_picture(path: &Path) -> Result<Self> {
        Self::of(path).ok().filter(|&format| format != Self::Csv).ok_or_else(|| {
            Error::new("this picture cannot be saved under this name")
                .in_file(path)
                .fix("end the name in .pdf, .png or .svg")
        })
    }
}

impl FromStr for Format {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let named = |format: &Self| format.extension().eq_ignore_ascii_case(text.trim());
        [Self::Png, Self::Svg, Self::Pdf, Self::Csv].into_iter().find(named).ok_or_else(|| {
            Error::new(format!("`{text}` is not a format of maps")).fix("use pdf, png, svg or csv")
        })
    }
}

/// A finished drawing.
pub struct Picture {
    pub(super) shapes: Vec<Shape>,
    pub(super) size: (f64, f64),
    title: String,
    /// Whether its width was chosen, which an SVG then states.
    for_print: bool,
    /// Pixels to a unit in the PNG.
    scale: f64,
    svg: OnceLock<String>,
}

impl Picture {
    /// `title` is for those who cannot see it.
    pub(super) fn new(drawn: Canvas, size: (f64, f64), title: &str, for_print: bool) -> Self {
        let mut page = Canvas::default();
        page.fill(Outline::Rect(Rect { x: 0.0, y: 0.0, width: size.0, height: size.1 }), PAPER);
        page.shapes.extend(drawn.shapes);
        let (title, svg) = (printable(title), OnceLock::new());
        Self { shapes: page.shapes, size, title, for_print, scale: PRINT_SCALE, svg }
    }

    /// The same with at least this many pixels to a unit in its PNG.
    pub(crate) fn at_least(self, scale: f64) -> Self {
        Self { scale: self.scale.max(scale), ..self }
    }

    /// How many pixels its PNG asks for.
    pub fn pixels(&self) -> u64 {
        (self.size.0 * self.size.1 * self.scale * self.scale) as u64
    }

    /// The drawing as SVG.
    pub fn svg(&self) -> &str {
        self.svg.get_or_init(|| svg::write(&self.shapes, self.size, &self.title, self.for_print))
    }

    /// The drawing at print resolution, which the file states.
    pub fn png(&self) -> Result<Vec<u8>> {
        // A map is held to the limit before it is made. Its legend may then take it a little past.
        let most = (limits::PIXELS.max as f64 / (self.size.0 * self.size.1)).sqrt();
        png::write(&self.shapes, self.size, self.scale.min(most))
    }

    /// The drawing as a vector PDF, with text that can be selected.
    pub fn pdf(&self) -> Result<Vec<u8>> {
        pdf::write(&self.shapes, self.size, &self.title)
    }

    /// Saves it as a PDF, a PNG or an SVG, whichever the extension names.
    pub fn write(&self, path: &Path) -> Result<()> {
        let bytes = match Format::of_picture(path)? {
            Format::Png => self.png(),
            Format::Pdf => self.pdf(),
            Format::Svg | Format::Csv => Ok(self.svg().into()),
        };
        files::write(path, bytes.map_err(|error| error.in_file(path))?)
    }

    /// Each line of text with the box of its ink.
    #[cfg(test)]
    pub fn labels(&self) -> Vec<(&str, tiny_skia::Rect)> {
        let texts = self.shapes.iter().filter_map(|shape| match shape {
            Shape::Text(text) => Some(text),
            _ => None,
        });
        let inked = texts.filter_map(|text| {
            let letters = text.style.outline(&text.text)?.transform(text.transform())?;
            Some((text.text.as_str(), letters.bounds()))
        });
        inked.collect()
    }

    /// Fails if a label is cut off or overlaps another.
    #[cfg(test)]
    #[track_caller]
    pub(crate) fn assert_legible(&self) {
        let (labels, (width, height)) = (self.labels(), (self.size.0 as f32, self.size.1 as f32));
        assert!(labels.len() > 8);
        for (place, (text, ink)) in labels.iter().enumerate() {
            let is_inside =
                ink.left() > 0.0 && ink.top() > 0.0 && ink.right() < width && ink.bottom() < height;
            assert!(is_inside, "`{text}` is clipped: {ink:?}");
            for (other, other_ink) in &labels[..place] {
                assert!(ink.intersect(other_ink).is_none(), "`{text}` overlaps `{other}`");
            }
        }
    }
}

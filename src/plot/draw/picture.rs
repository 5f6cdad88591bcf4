//! A finished drawing, and the kinds of file that a map is saved as.

use std::path::Path;
use std::str::FromStr;

use resvg::{tiny_skia, usvg};

use super::colour::encode_png;
use super::font;
use crate::error::{Error, Result};
use crate::{files, limits};

/// Two units of a drawing make a point.
const UNITS_IN_A_METRE: f64 = 2.0 * 72.0 / 0.0254;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Format {
    Png,
    Svg,
    /// The grid of numbers behind the picture.
    Csv,
}

impl Format {
    pub fn extension(self) -> &'static str {
        match self {
            Self::Png => "png",
            Self::Svg => "svg",
            Self::Csv => "csv",
        }
    }

    /// The format that a file's extension names.
    pub fn of(path: &Path) -> Result<Self> {
        let extension = path.extension().unwrap_or_default().to_string_lossy();
        extension.parse().map_err(|_| {
            Error::new("a map cannot be saved under this name")
                .in_file(path)
                .fix("end the name in .png, .svg or .csv")
        })
    }
}

impl FromStr for Format {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let named = |format: &Self| format.extension().eq_ignore_ascii_case(text.trim());
        [Self::Png, Self::Svg, Self::Csv].into_iter().find(named).ok_or_else(|| {
            Error::new(format!("`{text}` is not a format of maps")).fix("use png, svg or csv")
        })
    }
}

/// A finished drawing.
pub struct Picture {
    svg: String,
    size: (f64, f64),
    /// Pixels to a unit in the PNG.
    scale: f64,
}

impl Picture {
    pub(crate) fn new(svg: String, size: (f64, f64), scale: f64) -> Self {
        Self { svg, size, scale }
    }

    /// The drawing as SVG.
    pub fn svg(&self) -> &str {
        &self.svg
    }

    /// The drawing as the rasteriser understands it, with its text laid out.
    pub(crate) fn tree(&self) -> Result<usvg::Tree> {
        let resolvers = usvg::Resolvers { font: &font::BuiltIn, ..usvg::Resolvers::default() };
        usvg::Tree::from_str(&self.svg, &usvg::Options::default(), &resolvers).map_err(Error::new)
    }

    /// The drawing at print resolution, which the file states.
    pub fn png(&self) -> Result<Vec<u8>> {
        let [width, height] = [self.size.0, self.size.1].map(|side| (side * self.scale) as u32);
        limits::PIXELS.check(u64::from(width) * u64::from(height))?;
        let mut pixels = tiny_skia::Pixmap::new(width, height)
            .ok_or_else(|| Error::new("the picture is too large").fix("lower the resolution"))?;
        let tree = self.tree()?;
        let zoom = (self.scale * self.size.0) as f32 / tree.size().width();
        resvg::render(&tree, tiny_skia::Transform::from_scale(zoom, zoom), &mut pixels.as_mut());
        // Some publishers refuse an alpha channel, even an opaque one.
        let (rgba, _) = pixels.data().as_chunks::<4>();
        let rgb: Vec<[u8; 3]> =
            rgba.iter().map(|&[red, green, blue, _]| [red, green, blue]).collect();
        let density = (self.scale * UNITS_IN_A_METRE).round() as u32;
        Ok(encode_png(width as usize, height as usize, rgb.as_flattened(), |png| {
            png.set_color(png::ColorType::Rgb);
            png.set_deflate_compression(png::DeflateCompression::Level(1));
            let unit = png::Unit::Meter;
            png.set_pixel_dims(Some(png::PixelDimensions { xppu: density, yppu: density, unit }));
        }))
    }

    /// Saves it as a PNG or an SVG, whichever the extension names.
    pub fn write(&self, path: &Path) -> Result<()> {
        match Format::of(path)? {
            Format::Png => files::write(path, self.png().map_err(|error| error.in_file(path))?),
            Format::Svg => files::write(path, &self.svg),
            Format::Csv => Err(Error::new("this picture has no grid of numbers")
                .in_file(path)
                .fix("end the name in .png or .svg")),
        }
    }
}

//! Shapes as pixels.

use acasxu_core::{Error, Result};
use tiny_skia::{FillRule, LineJoin, Paint, Pixmap, Stroke, StrokeDash, Transform};

use super::colour::{Colour, Raster};
use super::shape::{Pen, Rect, Shape};

/// Two units of a drawing make a point.
const UNITS_IN_A_METRE: f64 = 2.0 * 72.0 / 0.0254;

/// A PNG with `scale` pixels to a unit, which states its resolution.
pub(super) fn write(shapes: &[Shape], size: (f64, f64), scale: f64) -> Result<Vec<u8>> {
    let [width, height] = [size.0, size.1].map(|side| (side * scale) as u32);
    let mut pixels = Pixmap::new(width, height)
        .ok_or_else(|| Error::new("the picture is too large").fix("lower the resolution"))?;
    paint(&mut pixels, shapes, Transform::from_scale(scale as f32, scale as f32));
    // Some publishers refuse an alpha channel, even an opaque one.
    let (rgba, _) = pixels.data().as_chunks::<4>();
    let rgb: Vec<[u8; 3]> = rgba.iter().map(|&[red, green, blue, _]| [red, green, blue]).collect();
    let density = (scale * UNITS_IN_A_METRE).round() as u32;
    Ok(encode(width as usize, height as usize, rgb.as_flattened(), |png| {
        png.set_color(png::ColorType::Rgb);
        png.set_deflate_compression(png::DeflateCompression::Level(2));
        let unit = png::Unit::Meter;
        png.set_pixel_dims(Some(png::PixelDimensions { xppu: density, yppu: density, unit }));
    }))
}

fn paint(pixels: &mut Pixmap, shapes: &[Shape], onto: Transform) {
    for shape in shapes {
        match shape {
            Shape::Drawn { outline, fill, pen, .. } => {
                let Some(path) = outline.path() else { continue };
                if let Some(colour) = *fill {
                    pixels.fill_path(&path, &ink(colour), FillRule::Winding, onto, None);
                }
                if let Some(Pen { colour, width, dash }) = *pen {
                    let stroke = Stroke {
                        width: width as f32,
                        line_join: LineJoin::Round,
                        dash: dash.and_then(|lengths| StrokeDash::new(lengths.into(), 0.0)),
                        ..Stroke::default()
                    };
                    pixels.stroke_path(&path, &ink(colour), &stroke, onto, None);
                }
            }
            Shape::Text(text) => {
                let Some(letters) = text.style.outline(&text.text) else { continue };
                let onto = onto.pre_concat(text.transform());
                pixels.fill_path(&letters, &ink(text.style.colour), FillRule::Winding, onto, None);
            }
            Shape::Cells(rect, raster) => paint_cells(pixels, *rect, raster, onto.sx.into()),
            Shape::Group { placing, shapes, .. } => {
                paint(pixels, shapes, onto.pre_concat(placing.transform()));
            }
        }
    }
}

fn ink(colour: Colour) -> Paint<'static> {
    let ([red, green, blue], mut paint) = (colour.channels(), Paint::default());
    paint.set_color_rgba8(red, green, blue, u8::MAX);
    paint
}

/// Each pixel takes the colour of the cell under its centre, so no colour is a blend of two.
fn paint_cells(pixels: &mut Pixmap, rect: Rect, raster: &Raster, scale: f64) {
    // Each pixel along a side, with its cell.
    let side = |start: f64, length: f64, cells: usize, most: u32| -> Vec<(usize, usize)> {
        let [first, end] = [start, start + length].map(|at| (at * scale).round() as usize);
        let cell = |pixel| (2 * (pixel - first) + 1) * cells / (2 * (end - first));
        (first..end.min(most as usize)).map(|pixel| (pixel, cell(pixel))).collect()
    };
    let columns = side(rect.x, rect.width, raster.width, pixels.width());
    let rows = side(rect.y, rect.height, raster.height(), pixels.height());
    let opaque = |[red, green, blue]: [u8; 3]| [red, green, blue, u8::MAX];
    let palette: Vec<_> = raster.palette.iter().map(|colour| opaque(colour.channels())).collect();
    let width = pixels.width() as usize;
    let (rgba, _) = pixels.data_mut().as_chunks_mut::<4>();
    for (y, row) in rows {
        for &(x, column) in &columns {
            rgba[y * width + x] = palette[usize::from(raster.cells[row * raster.width + column])];
        }
    }
}

/// A PNG of `samples`, whose kind `describe` sets.
pub(super) fn encode(
    width: usize,
    height: usize,
    samples: &[u8],
    describe: impl FnOnce(&mut png::Encoder<&mut Vec<u8>>),
) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, width as u32, height as u32);
    // Most rows of a map are nearly the row above, which leaves little for a slow search to find.
    encoder.set_deflate_compression(png::DeflateCompression::Level(4));
    encoder.set_filter(png::Filter::Up);
    describe(&mut encoder);
    encoder
        .write_header()
        .and_then(|mut png| png.write_image_data(samples).and_then(|()| png.finish()))
        .expect("the samples fill the picture, and memory takes every write");
    bytes
}

//! Shapes as SVG. All text passes through here, and is escaped here.

use std::fmt::{self, Display, Formatter};

use base64::Engine;

use super::colour::Raster;
use super::font::Type;
use super::png::encode;
use super::shape::{Align, Outline, Pen, Placing, Rect, Shape, Text};

/// For viewers that lack the font. Verdana has nearly the same widths.
const FAMILIES: &str = "'DejaVu Sans',Verdana,sans-serif";
/// Screen pixels to a unit, where a viewer has no other size to go by.
const ZOOM: f64 = 1.5;

/// `title` is for those who cannot see it. A picture for print states its size in points.
pub(super) fn write(shapes: &[Shape], size: (f64, f64), title: &str, for_print: bool) -> String {
    let (width, height) = size;
    let (zoom, unit) = if for_print { (0.5, "pt") } else { (ZOOM, "") };
    let body: String = shapes.iter().map(|shape| format!("{shape}\n")).collect();
    format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" width="{}{unit}" height="{}{unit}" viewBox="0 0 {} {height}" font-family="{FAMILIES}" stroke-linejoin="round" role="img">
<title>{}</title>
{body}</svg>
"#,
        Short(zoom * width),
        Short(zoom * height),
        Short(width),
        escaped(title),
    )
}

impl Display for Shape {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let named = |class: &str| match class {
            "" => String::new(),
            _ => format!(r#" class="{class}""#),
        };
        match self {
            Self::Drawn { class, outline, fill, pen } => {
                let fill = fill.map_or("none".to_owned(), |colour| colour.to_string());
                let pen = pen.map(|pen| pen.to_string()).unwrap_or_default();
                write!(f, r#"<{outline}{} fill="{fill}"{pen}/>"#, named(class))
            }
            Self::Text(text) => text.fmt(f),
            Self::Cells(rect, raster) => write!(
                f,
                r#"<image {rect} preserveAspectRatio="none" image-rendering="optimizeSpeed" style="image-rendering:pixelated" xlink:href="{}"/>"#,
                address(raster)
            ),
            Self::Group { class, placing: Placing { origin: (x, y), scale, angle }, shapes } => {
                let (class, turn) = (named(class), 0.0 - angle.to_degrees());
                write!(
                    f,
                    r#"<g{class} transform="translate({x:.1} {y:.1}) rotate({turn:.1}) scale({scale:.5})">"#
                )?;
                shapes.iter().try_for_each(|shape| shape.fmt(f))?;
                f.write_str("</g>")
            }
        }
    }
}

/// The name of the element, and the attributes that give its shape.
impl Display for Outline {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Rect(rect) => write!(f, "rect {rect}"),
            Self::Circle((x, y), r) => write!(f, r#"circle cx="{x:.1}" cy="{y:.1}" r="{r:.1}""#),
            Self::Lines(lines) => {
                f.write_str(r#"path d=""#)?;
                for line in lines.iter().filter(|line| line.len() > 1) {
                    write!(f, "M{} {}", Short(line[0].0), Short(line[0].1))?;
                    for (from, &(x, y)) in line.iter().zip(&line[1..]) {
                        match (from.0 == x, from.1 == y) {
                            (true, _) => write!(f, "V{}", Short(y)),
                            (_, true) => write!(f, "H{}", Short(x)),
                            _ => write!(f, "L{} {}", Short(x), Short(y)),
                        }?;
                    }
                    f.write_str(if line.first() == line.last() { "Z" } else { "" })?;
                }
                f.write_str("\"")
            }
        }
    }
}

impl Display for Rect {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Self { x, y, width, height } = self;
        write!(f, r#"x="{x:.1}" y="{y:.1}" width="{width:.1}" height="{height:.1}""#)
    }
}

impl Display for Pen {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, r#" stroke="{}" stroke-width="{}""#, self.colour, Short(self.width))?;
        self.dash.map_or(Ok(()), |[dash, gap]| write!(f, r#" stroke-dasharray="{dash} {gap}""#))
    }
}

impl Display for Text {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let ((x, y), Type { size, colour, bold }) = (self.place, self.style);
        let place = match self.align {
            Align::Upward => format!(r#"transform="translate({x:.1} {y:.1}) rotate(-90)""#),
            _ => format!(r#"x="{x:.1}" y="{y:.1}""#),
        };
        let anchor = match self.align {
            Align::Start => "",
            Align::Middle | Align::Upward => r#" text-anchor="middle""#,
            Align::End => r#" text-anchor="end""#,
        };
        let (weight, text) = (if bold { r#" font-weight="bold""# } else { "" }, &self.text);
        let text = escaped(text);
        write!(
            f,
            r#"<text {place} font-size="{size}" fill="{colour}"{weight}{anchor}>{text}</text>"#
        )
    }
}

/// A number with at most two decimals.
struct Short(f64);

impl Display for Short {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        ((self.0 * 100.0).round() / 100.0).fmt(f)
    }
}

/// A `data:` address that holds the cells as a PNG, which a browser draws faster than paths.
fn address(raster: &Raster) -> String {
    let png = encode(raster.width, raster.height(), &raster.cells, |png| {
        png.set_color(png::ColorType::Indexed);
        png.set_palette(raster.channels());
    });
    format!("data:image/png;base64,{}", base64::engine::general_purpose::STANDARD.encode(png))
}

fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

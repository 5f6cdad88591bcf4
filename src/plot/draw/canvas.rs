//! SVG elements. All text passes through here, and is escaped here.

use std::fmt;

use super::colour::{Colour, FAINT_INK, INK, PAPER, Raster};
use super::contour::Area;
use super::font::{FAMILIES, Type};

/// A place on the page, measured right and down from its top left corner.
pub(crate) type Place = (f64, f64);

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Rect {
    pub x: f64,
    pub y: f64,
    pub width: f64,
    pub height: f64,
}

impl Rect {
    pub fn bottom(self) -> f64 {
        self.y + self.height
    }

    /// The place at these shares of its width and height, from the lower left corner.
    pub fn at(self, across: f64, up: f64) -> Place {
        (self.x + across * self.width, self.bottom() - up * self.height)
    }
}

/// Writes the rectangle as the attributes of an element.
impl fmt::Display for Rect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { x, y, width, height } = self;
        write!(f, r#"x="{x:.1}" y="{y:.1}" width="{width:.1}" height="{height:.1}""#)
    }
}

/// Which part of a line of text lies at its place.
#[derive(Clone, Copy)]
pub(crate) enum Align {
    Start,
    Middle,
    End,
    /// The middle of a line that reads upward.
    Upward,
}

#[derive(Default)]
pub(crate) struct Canvas {
    body: String,
}

impl Canvas {
    fn add(&mut self, element: String) {
        self.body.extend([&element, "\n"]);
    }

    /// One line of text with its baseline at `y`.
    pub fn text(&mut self, text: &str, (x, y): Place, style: Type, align: Align) {
        let place = match align {
            Align::Upward => format!(r#"transform="translate({x:.1} {y:.1}) rotate(-90)""#),
            _ => format!(r#"x="{x:.1}" y="{y:.1}""#),
        };
        let anchor = match align {
            Align::Start => "",
            Align::Middle | Align::Upward => r#" text-anchor="middle""#,
            Align::End => r#" text-anchor="end""#,
        };
        let weight = if style.bold { r#" font-weight="bold""# } else { "" };
        let (Type { size, colour, .. }, text) = (style, escaped(text));
        self.add(format!(
            r#"<text {place} font-size="{size}" fill="{colour}"{weight}{anchor}>{text}</text>"#
        ));
    }

    /// Lines of text that hang from `top`. Returns where they end.
    pub fn lines(&mut self, lines: &[String], (x, top): Place, style: Type) -> f64 {
        lines.iter().fold(top, |top, line| {
            self.text(line, (x, top + style.size), style, Align::Start);
            top + style.leading()
        })
    }

    pub fn line(&mut self, (x1, y1): Place, (x2, y2): Place) {
        self.add(format!(
            r#"<path d="M{x1:.1} {y1:.1}L{x2:.1} {y2:.1}" stroke="{INK}" stroke-width=".8"/>"#
        ));
    }

    pub fn swatch(&mut self, rect: Rect, fill: Colour) {
        self.add(format!(r#"<rect {rect} fill="{fill}" stroke="{FAINT_INK}" stroke-width=".6"/>"#));
    }

    /// A thin border. The explorer finds the panels by their `class`.
    pub fn frame(&mut self, rect: Rect, class: &str) {
        self.add(format!(
            r#"<rect class="{class}" {rect} fill="none" stroke="{INK}" stroke-width=".8"/>"#
        ));
    }

    /// A dashed line through `places` that shows on every colour.
    pub fn dashed(&mut self, places: &[Place]) {
        let places: Vec<String> = places.iter().map(|(x, y)| format!("{x:.1} {y:.1}")).collect();
        let path = places.join("L");
        self.add(format!(r#"<g class="box" fill="none"><path d="M{path}" stroke="{PAPER}" stroke-width="2.4"/><path d="M{path}" stroke="{INK}" stroke-width="1.2" stroke-dasharray="4 2.5"/></g>"#));
    }

    pub fn raster(&mut self, rect: Rect, raster: &Raster) {
        let address = raster.address();
        self.add(format!(r#"<image {rect} preserveAspectRatio="none" image-rendering="optimizeSpeed" style="image-rendering:pixelated" xlink:href="{address}"/>"#));
    }

    /// An area whose grid has its corner at `(x, y)` and cells `unit` long.
    pub fn hatched(&mut self, Area { outline, hatching }: &Area, (x, y): Place, unit: f64) {
        let (thin, halo) = (0.9 / unit, 1.6 / unit);
        self.add(format!(r#"<g transform="translate({x:.1} {y:.1}) scale({unit:.5})" fill="none" stroke="{INK}" stroke-width="{thin:.2}"><path d="{hatching}" stroke="{PAPER}" stroke-width="{halo:.2}"/><path d="{hatching}"/><path class="violating" d="{outline}"/></g>"#));
    }

    /// The outline `path`, which is 20 units long, at this `length` and turned left by `angle`.
    pub fn icon(&mut self, class: &str, path: &str, (x, y): Place, length: f64, angle: f64) {
        let (turn, scale) = (0.0 - angle.to_degrees(), length / 20.0);
        self.add(format!(r#"<g class="{class}" transform="translate({x:.1} {y:.1}) rotate({turn:.1}) scale({scale:.2})"><path d="{path}" stroke="{PAPER}" stroke-width="2.4" stroke-linejoin="round"/><path d="{path}" fill="{INK}"/></g>"#));
    }

    pub fn disc(&mut self, (x, y): Place, radius: f64) {
        self.add(format!(r#"<circle cx="{x:.1}" cy="{y:.1}" r="{radius:.1}" fill="{PAPER}" stroke="{FAINT_INK}" stroke-width=".6"/>"#));
    }

    /// A ring around a point, which shows on every colour and leaves the point in view.
    pub fn ring(&mut self, (x, y): Place) {
        let ring = format!(r#"cx="{x:.1}" cy="{y:.1}" r="5.5""#);
        self.add(format!(r##"<g class="witness" fill="none"><circle {ring} stroke="{PAPER}" stroke-width="4.4"/><circle {ring} stroke="#d0006f" stroke-width="2.2"/></g>"##));
    }

    /// The whole document. `title` is for those who cannot see it.
    pub fn finish(self, width: f64, height: f64, title: &str) -> String {
        /// Screen pixels to a unit, where a viewer has no other size to go by.
        const ZOOM: f64 = 1.5;
        format!(
            r#"<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" width="{}" height="{}" viewBox="0 0 {width} {height}" font-family="{FAMILIES}" role="img">
<title>{}</title>
<rect width="{width}" height="{height}" fill="{PAPER}"/>
{}</svg>
"#,
            ZOOM * width,
            ZOOM * height,
            escaped(title),
            self.body
        )
    }
}

/// `text` as the content of an element. What XML cannot hold at all is replaced.
fn escaped(text: &str) -> String {
    let allowed = |c: char| !c.is_control() && !matches!(c, '\u{fffe}' | '\u{ffff}');
    let text: String = text.chars().map(|c| if allowed(c) { c } else { '\u{fffd}' }).collect();
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

//! SVG elements. All text passes through here, and is escaped here.

use std::fmt::{self, Write};

use super::colour::{Colour, Raster};
use super::contour::Area;
use super::font::{self, Type};

/// An airliner seen from above, 20 units long, pointing right.
const AIRCRAFT: &str = "M10 0Q9-1.4 6.5-1.4H2.5L-3-9H-5L-2-1.4H-6.5L-8.7-4H-10L-9 0\
    L-10 4H-8.7L-6.5 1.4H-2L-5 9H-3L2.5 1.4H6.5Q9 1.4 10 0Z";

/// A place on the page, measured right and down from its top left corner.
pub(super) type Place = (f64, f64);

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Rect {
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
pub(super) enum Align {
    Start,
    Middle,
    End,
    /// The middle of a line that reads upward.
    Upward,
}

#[derive(Default)]
pub(super) struct Canvas {
    body: String,
}

impl Canvas {
    fn add(&mut self, element: fmt::Arguments) {
        // Writing to a string cannot fail.
        let _ = writeln!(self.body, "{element}");
    }

    /// One line of text with its baseline at `y`.
    pub fn text(&mut self, text: &str, (x, y): Place, style: Type, align: Align, colour: Colour) {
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
        let (size, text) = (style.size, escaped(text));
        self.add(format_args!(
            r#"<text {place} font-size="{size}" fill="{colour}"{weight}{anchor}>{text}</text>"#
        ));
    }

    /// Lines of text that hang from `top`. Returns where they end.
    pub fn lines(&mut self, lines: &[String], (x, top): Place, style: Type, colour: Colour) -> f64 {
        lines.iter().fold(top, |top, line| {
            self.text(line, (x, top + style.size), style, Align::Start, colour);
            top + style.leading()
        })
    }

    pub fn line(&mut self, (x1, y1): Place, (x2, y2): Place) {
        let ink = Colour::INK;
        self.add(format_args!(
            r#"<path d="M{x1:.1} {y1:.1}L{x2:.1} {y2:.1}" stroke="{ink}" stroke-width=".8"/>"#
        ));
    }

    pub fn swatch(&mut self, rect: Rect, fill: Colour) {
        let ink = Colour::FAINT_INK;
        self.add(format_args!(r#"<rect {rect} fill="{fill}" stroke="{ink}" stroke-width=".6"/>"#));
    }

    /// A thin border. The explorer finds the panels by their `class`.
    pub fn frame(&mut self, rect: Rect, class: &str) {
        let ink = Colour::INK;
        self.add(format_args!(
            r#"<rect class="{class}" {rect} fill="none" stroke="{ink}" stroke-width=".8"/>"#
        ));
    }

    /// A dashed line through `places` that shows on every colour.
    pub fn dashed(&mut self, places: &[Place]) {
        let (paper, ink) = (Colour::PAPER, Colour::INK);
        let places: Vec<String> = places.iter().map(|(x, y)| format!("{x:.1} {y:.1}")).collect();
        let path = places.join("L");
        self.add(format_args!(
            r#"<g class="box" fill="none"><path d="M{path}" stroke="{paper}" stroke-width="2.4"/><path d="M{path}" stroke="{ink}" stroke-width="1.2" stroke-dasharray="4 2.5"/></g>"#
        ));
    }

    pub fn raster(&mut self, rect: Rect, raster: &Raster) {
        let address = raster.address();
        self.add(format_args!(
            r#"<image {rect} preserveAspectRatio="none" image-rendering="optimizeSpeed" style="image-rendering:pixelated" xlink:href="{address}"/>"#
        ));
    }

    /// An area whose grid has its corner at `(x, y)` and cells `unit` long.
    pub fn hatched(&mut self, Area { outline, hatching }: &Area, (x, y): Place, unit: f64) {
        let (paper, ink, thin, halo) = (Colour::PAPER, Colour::INK, 0.9 / unit, 1.6 / unit);
        self.add(format_args!(
            r#"<g transform="translate({x:.1} {y:.1}) scale({unit:.5})" fill="none" stroke="{ink}" stroke-width="{thin:.2}"><path d="{hatching}" stroke="{paper}" stroke-width="{halo:.2}"/><path d="{hatching}"/><path class="violating" d="{outline}"/></g>"#
        ));
    }

    /// An aircraft that is `length` long, turned left by `heading` radians from pointing right.
    pub fn aircraft(&mut self, (x, y): Place, length: f64, heading: f64) {
        let (paper, ink) = (Colour::PAPER, Colour::INK);
        let (turn, scale) = (0.0 - heading.to_degrees(), length / 20.0);
        self.add(format_args!(
            r#"<g class="aircraft" transform="translate({x:.1} {y:.1}) rotate({turn:.1}) scale({scale:.2})"><path d="{AIRCRAFT}" stroke="{paper}" stroke-width="2.4" stroke-linejoin="round"/><path d="{AIRCRAFT}" fill="{ink}"/></g>"#
        ));
    }

    /// An aircraft on a dial: it gives a direction, and no position.
    pub fn dial(&mut self, (x, y): Place, radius: f64, heading: f64) {
        let (paper, ink) = (Colour::PAPER, Colour::FAINT_INK);
        self.add(format_args!(
            r#"<circle cx="{x:.1}" cy="{y:.1}" r="{radius:.1}" fill="{paper}" stroke="{ink}" stroke-width=".6"/>"#
        ));
        self.aircraft((x, y), 1.45 * radius, heading);
    }

    /// A ring around a point, which shows on every colour and leaves the point in view.
    pub fn ring(&mut self, (x, y): Place) {
        let (paper, ring) = (Colour::PAPER, format!(r#"cx="{x:.1}" cy="{y:.1}" r="5.5""#));
        self.add(format_args!(
            r##"<g class="witness" fill="none"><circle {ring} stroke="{paper}" stroke-width="4.4"/><circle {ring} stroke="#d0006f" stroke-width="2.2"/></g>"##
        ));
    }

    /// The whole document. `title` is for those who cannot see it.
    pub fn finish(self, width: f64, height: f64, title: &str) -> String {
        /// Screen pixels to a unit, where a viewer has no other size to go by.
        const ZOOM: f64 = 1.5;
        format!(
            r#"<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" width="{}" height="{}" viewBox="0 0 {width} {height}" font-family="{}" role="img">
<title>{}</title>
<rect width="{width}" height="{height}" fill="{}"/>
{}</svg>
"#,
            ZOOM * width,
            ZOOM * height,
            font::FAMILIES,
            escaped(title),
            Colour::PAPER,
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

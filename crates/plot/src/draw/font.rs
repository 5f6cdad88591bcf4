//! DejaVu Sans, which is built in so that a picture is the same on every machine.

use std::sync::LazyLock;

use tiny_skia::{Path, PathBuilder, Transform};
use ttf_parser::{Face, GlyphId, OutlineBuilder};

use super::colour::{Colour, FAINT_INK, INK};

/// A size, weight and colour of type. A figure of one column is about 480 units wide.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Type {
    pub size: f64,
    pub bold: bool,
    pub colour: Colour,
}

impl Type {
    pub const TITLE: Self = Self { size: 15.0, bold: true, colour: INK };
    pub const HEADING: Self = Self { size: 13.0, bold: true, colour: INK };
    pub const BODY: Self = Self { size: 13.0, bold: false, colour: INK };
    pub const SMALL: Self = Self { size: 12.0, bold: false, colour: INK };
    pub const NOTE: Self = Self { colour: FAINT_INK, ..Self::SMALL };
    pub const WARNING: Self = Self { colour: Colour(0xa32000), ..Self::HEADING };

    /// The distance from one line to the next.
    pub fn leading(self) -> f64 {
        (self.size * 1.3).round()
    }

    /// The width of `text`, without kerning.
    pub fn width(self, text: &str) -> f64 {
        let font = Font::of(self.bold);
        self.size * text.chars().map(|letter| font.advance(font.glyph(letter))).sum::<f64>()
    }

    /// The letters of `text` as a path whose baseline starts at the origin.
    pub(super) fn outline(self, text: &str) -> Option<Path> {
        let font = Font::of(self.bold);
        let scale = self.size as f32 / f32::from(font.face.units_per_em());
        let (mut line, mut x) = (PathBuilder::new(), 0.0);
        for glyph in text.chars().map(|letter| font.glyph(letter)) {
            let mut letter = Letter::default();
            font.face.outline_glyph(glyph, &mut letter);
            let onto = Transform::from_row(scale, 0.0, 0.0, -scale, x as f32, 0.0);
            if let Some(path) = letter.0.finish().and_then(|path| path.transform(onto)) {
                line.push_path(&path);
            }
            x += self.size * font.advance(glyph);
        }
        line.finish()
    }

    /// `text` in lines no wider than `width`. A word is broken only if no line could hold it.
    pub fn wrap(self, text: &str, width: f64) -> Vec<String> {
        /// A name from a user's file can be any length. Past this it is cut short.
        const MAX_LETTERS: usize = 400;
        let mut kept: String = text.chars().take(MAX_LETTERS).collect();
        if kept.len() < text.len() {
            kept.push('…');
        }
        let mut lines: Vec<String> = Vec::new();
        for word in kept.split_ascii_whitespace() {
            match lines.last_mut() {
                Some(line) if self.width(&format!("{line} {word}")) <= width => line.push(' '),
                _ => lines.push(String::new()),
            }
            for letter in word.chars() {
                match lines.last_mut() {
                    Some(line) if self.width(&format!("{line}{letter}")) <= width => {
                        line.push(letter)
                    }
                    _ => lines.push(letter.to_string()),
                }
            }
        }
        lines
    }
}

pub(super) struct Font {
    pub bytes: &'static [u8],
    pub face: Face<'static>,
}

impl Font {
    pub fn of(bold: bool) -> &'static Self {
        static FONTS: LazyLock<[Font; 2]> = LazyLock::new(|| {
            let read = |bytes| Face::parse(bytes, 0).expect("the built-in font is valid");
            let files = [dejavu::sans::regular(), dejavu::sans::bold()];
            files.map(|bytes| Font { bytes, face: read(bytes) })
        });
        &FONTS[usize::from(bold)]
    }

    /// A letter that the font lacks gets its empty box.
    pub fn glyph(&self, letter: char) -> GlyphId {
        self.face.glyph_index(letter).unwrap_or_default()
    }

    /// As a share of the size of the type.
    fn advance(&self, glyph: GlyphId) -> f64 {
        let advance = self.face.glyph_hor_advance(glyph).unwrap_or(0);
        f64::from(advance) / f64::from(self.face.units_per_em())
    }
}

#[derive(Default)]
struct Letter(PathBuilder);

impl OutlineBuilder for Letter {
    fn move_to(&mut self, x: f32, y: f32) {
        self.0.move_to(x, y);
    }

    fn line_to(&mut self, x: f32, y: f32) {
        self.0.line_to(x, y);
    }

    fn quad_to(&mut self, x1: f32, y1: f32, x: f32, y: f32) {
        self.0.quad_to(x1, y1, x, y);
    }

    fn curve_to(&mut self, x1: f32, y1: f32, x2: f32, y2: f32, x: f32, y: f32) {
        self.0.cubic_to(x1, y1, x2, y2, x, y);
    }

    fn close(&mut self) {
        self.0.close();
    }
}

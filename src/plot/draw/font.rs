//! DejaVu Sans, which is built in so that a picture is the same on every machine.

use std::sync::LazyLock;

use resvg::usvg::{self, FontData, FontKey, FontResolver};
use skrifa::instance::{LocationRef, Size};
use skrifa::{FontRef, MetadataProvider};

use super::colour::{Colour, FAINT_INK, INK};

/// For viewers of an SVG that lack the font. Verdana has nearly the same widths.
pub(super) const FAMILIES: &str = "'DejaVu Sans',Verdana,sans-serif";

/// A size, weight and colour of type. A figure of one column is about 480 units wide.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Type {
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
        static FACES: LazyLock<[FontRef<'static>; 2]> = LazyLock::new(|| {
            [false, true].map(|bold| FontRef::new(face(bold)).expect("the built-in font is valid"))
        });
        let font = &FACES[usize::from(self.bold)];
        let glyphs = font.charmap();
        let metrics = font.glyph_metrics(Size::new(self.size as f32), LocationRef::default());
        let advance = |c: char| metrics.advance_width(glyphs.map(c).unwrap_or_default());
        text.chars().filter_map(advance).map(f64::from).sum()
    }

    /// `text` in lines no wider than `width`. A word is broken only if no line could hold it.
    pub fn wrap(self, text: &str, width: f64) -> Vec<String> {
        /// A name from a user's file can be any length. Past this it is cut short.
        const MOST_LETTERS: usize = 400;
        let mut kept: String = text.chars().take(MOST_LETTERS).collect();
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

fn face(bold: bool) -> &'static [u8] {
    if bold { dejavu::sans::bold() } else { dejavu::sans::regular() }
}

/// Gives the rasteriser our two faces, and no font of the system.
pub(super) struct BuiltIn;

impl FontResolver for BuiltIn {
    fn select_font(&self, font: &usvg::Font) -> Option<FontKey> {
        Some(FontKey(u64::from(font.weight() > 400)))
    }

    fn select_fallback(&self, _: char, _: &usvg::Font, _: &[FontKey]) -> Option<FontKey> {
        None
    }

    fn load(&self, key: FontKey) -> Option<FontData> {
        Some(FontData::new(face(key.0 == 1), 0))
    }
}

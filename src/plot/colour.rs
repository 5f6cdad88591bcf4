//! Colours, and grids of coloured cells.

use std::fmt;

use base64::Engine;

use super::picture;
use crate::acas::Advisory;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Colour(pub u32);

impl Colour {
    pub const INK: Self = Self(0x1a1a1a);
    pub const FAINT_INK: Self = Self(0x4a4a4a);
    pub const WARNING: Self = Self(0xa32000);
    pub const PAPER: Self = Self(0xffffff);
    pub const OUTSIDE: Self = Self(0xc8c8c8);
    pub const ALIKE: Self = Self(0xfbfbfb);
    pub const DIFFERENT: Self = Self(0x6a1b6e);

    /// Left is blue and right is orange, which every kind of colour blindness keeps apart.
    /// Stronger is darker.
    pub fn of(advisory: Advisory) -> Self {
        Self([0xf7f5ee, 0x74b9e7, 0xf5b041, 0x14529c, 0xb8430b][advisory.index()])
    }

    pub fn channels(self) -> [u8; 3] {
        let [_, red, green, blue] = self.0.to_be_bytes();
        [red, green, blue]
    }

    fn blend(self, other: Self, share: f64) -> Self {
        let mixed = self.channels().into_iter().zip(other.channels()).map(|(from, to)| {
            (f64::from(from) + share * (f64::from(to) - f64::from(from))).round() as u32
        });
        Self(mixed.fold(0, |colour, channel| colour << 8 | channel))
    }
}

impl fmt::Display for Colour {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "#{:06x}", self.0)
    }
}

/// Colours from dark to light, for a number from low to high.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Ramp([u32; 5]);

impl Ramp {
    /// Through five colours of viridis.
    pub const COSTS: Self = Self([0x440154, 0x3b528b, 0x21918c, 0x5ec962, 0xfde725]);
    /// Through five colours of inferno, so that scores are never read off the bar for costs.
    pub const SCORES: Self = Self([0x160b39, 0x6a176e, 0xbc3754, 0xf37819, 0xf6d746]);
    pub const LEVELS: u8 = 96;

    pub fn colours(self) -> impl Iterator<Item = Colour> {
        (0..Self::LEVELS).map(move |level| {
            let place = 4.0 * f64::from(level) / f64::from(Self::LEVELS);
            let stop = place as usize;
            Colour(self.0[stop]).blend(Colour(self.0[stop + 1]), place.fract())
        })
    }

    /// The level for a share of the way from low to high.
    pub fn level(share: f64) -> u8 {
        ((share * f64::from(Self::LEVELS)) as u8).min(Self::LEVELS - 1)
    }
}

/// A grid of cells, row after row from the top left, each a position in the palette.
pub(super) struct Raster {
    width: usize,
    cells: Vec<u8>,
    palette: Vec<Colour>,
}

impl Raster {
    /// A cell that is `None` is outside the domain, and grey.
    pub fn new(
        width: usize,
        cells: impl Iterator<Item = Option<u8>>,
        palette: impl IntoIterator<Item = Colour>,
    ) -> Self {
        let cells = cells.map(|cell| cell.map_or(0, |colour| colour + 1)).collect();
        Self { width, cells, palette: [Colour::OUTSIDE].into_iter().chain(palette).collect() }
    }

    pub fn of_advisories(width: usize, cells: impl Iterator<Item = Option<Advisory>>) -> Self {
        let cells = cells.map(|cell| cell.map(|advisory| advisory.index() as u8));
        Self::new(width, cells, Advisory::ALL.map(Colour::of))
    }

    /// Whether a cell could have this colour.
    pub fn offers(&self, colour: Colour) -> bool {
        self.palette.contains(&colour)
    }

    /// Whether a cell has this colour.
    pub fn uses(&self, colour: Colour) -> bool {
        let place = self.palette.iter().position(|&listed| listed == colour);
        place.is_some_and(|place| self.cells.contains(&(place as u8)))
    }

    /// A `data:` address that holds it as a PNG. As paths, a ragged map would take megabytes.
    pub fn address(&self) -> String {
        let png =
            picture::encode_png(self.width, self.cells.len() / self.width, &self.cells, |png| {
                png.set_color(png::ColorType::Indexed);
                png.set_palette(
                    self.palette.iter().flat_map(|c| c.channels()).collect::<Vec<u8>>(),
                );
            });
        format!("data:image/png;base64,{}", base64::engine::general_purpose::STANDARD.encode(png))
    }
}

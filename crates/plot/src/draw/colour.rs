//! Colours, and grids of coloured cells.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Colour(pub u32);

pub(crate) const INK: Colour = Colour(0x1a1a1a);
pub(crate) const FAINT_INK: Colour = Colour(0x4a4a4a);
pub(crate) const PAPER: Colour = Colour(0xffffff);
pub(crate) const GREY: Colour = Colour(0xc8c8c8);

impl Colour {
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

/// Colours for a number from low to high.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ramp([u32; 5]);

impl Ramp {
    pub const VIRIDIS: Self = Self([0x440154, 0x3b528b, 0x21918c, 0x5ec962, 0xfde725]);
    pub const INFERNO: Self = Self([0x160b39, 0x6a176e, 0xbc3754, 0xf37819, 0xf6d746]);
    pub const HEAT: Self = Self([0xfde3c0, 0xf9a77a, 0xe0586e, 0x962a7c, 0x3b0f63]);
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
pub struct Raster {
    pub(super) width: usize,
    pub(super) cells: Vec<u8>,
    pub(super) palette: Vec<Colour>,
}

impl Raster {
    /// A cell that is `None` is grey.
    pub fn new(
        width: usize,
        cells: impl Iterator<Item = Option<u8>>,
        palette: impl IntoIterator<Item = Colour>,
    ) -> Self {
        let cells = cells.map(|cell| cell.map_or(0, |colour| colour + 1)).collect();
        Self { width, cells, palette: [GREY].into_iter().chain(palette).collect() }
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

    pub(super) fn height(&self) -> usize {
        self.cells.len() / self.width
    }

    /// The red, green and blue of each colour of the palette.
    pub(super) fn channels(&self) -> Vec<u8> {
        self.palette.iter().flat_map(|colour| colour.channels()).collect()
    }

    /// The positions in the palette that cells have, the commonest first.
    pub(super) fn colours_by_use(&self) -> Vec<u8> {
        let mut counts = [0usize; 256];
        self.cells.iter().for_each(|&cell| counts[usize::from(cell)] += 1);
        let mut used: Vec<u8> = (0..=u8::MAX).filter(|&c| counts[usize::from(c)] > 0).collect();
        used.sort_by_key(|&colour| std::cmp::Reverse(counts[usize::from(colour)]));
        used
    }
}

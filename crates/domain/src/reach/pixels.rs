//! Sets of places, as square tiles of pixels. All of it is exact.

/// A tile has this many pixels along each side, and a block has that many.
pub(super) const TILE: i32 = 32;
pub(super) const BLOCK: i32 = 8;
pub(super) const BLOCKS: usize = ((TILE / BLOCK) * (TILE / BLOCK)) as usize;

/// A bit for each block of a tile, row after row.
pub(super) type Blocks = u16;

/// The position of a pixel or of a tile along the two axes.
pub(super) type Position = [i32; 2];

/// Some pixels of one tile: a word for each y, with a bit for each x.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Pixels([u32; TILE as usize]);

impl Pixels {
    /// The square of this `side` whose first pixel is at `corner`.
    pub fn square([x, y]: Position, side: i32) -> Self {
        let mut square = Self::default();
        square.0[y as usize..][..side as usize].fill(u32::MAX >> (TILE - side) << x);
        square
    }

    pub fn is_empty(&self) -> bool {
        self.0.iter().fold(0, |all, row| all | row) == 0
    }

    pub fn add(&mut self, other: &Self) {
        self.0.iter_mut().zip(&other.0).for_each(|(own, other)| *own |= other);
    }

    pub fn without(&self, other: &Self) -> Self {
        Self(std::array::from_fn(|y| self.0[y] & !other.0[y]))
    }

    /// The blocks in which it has a pixel.
    pub fn blocks(&self) -> Blocks {
        let bands = self.0.chunks(BLOCK as usize).map(|band| band.iter().fold(0, |a, b| a | b));
        let each = bands.flat_map(u32::to_le_bytes).enumerate();
        each.fold(0, |blocks, (block, byte)| blocks | Blocks::from(byte != 0) << block)
    }

    /// Its pixels in these `blocks`.
    pub fn within(mut self, blocks: Blocks) -> Self {
        for (number, band) in self.0.chunks_mut(BLOCK as usize).enumerate() {
            let byte = |x: usize| 255 * (blocks >> (4 * number + x) & 1) as u8;
            let kept = u32::from_le_bytes(std::array::from_fn(byte));
            band.iter_mut().for_each(|row| *row &= kept);
        }
        self
    }
}

/// The first pixel of a block, within its tile.
pub(super) fn corner_of_block(block: usize) -> Position {
    let across = TILE / BLOCK;
    [block as i32 % across * BLOCK, block as i32 / across * BLOCK]
}

/// Some steps of whole pixels.
pub(super) struct Steps {
    /// The least along each axis.
    least: Position,
    /// Each step, less that.
    rest: Vec<[u8; 2]>,
}

impl Steps {
    /// They must differ by less than a tile.
    pub fn new(mut steps: Vec<Position>) -> Self {
        steps.sort_unstable();
        steps.dedup();
        let least = [0, 1].map(|axis| steps.iter().map(|step| step[axis]).min().unwrap_or(0));
        let rest = |step: &Position| {
            let rest = [step[0] - least[0], step[1] - least[1]];
            assert!(rest[0] < TILE && rest[1] < TILE, "the pixels are too small for the speeds");
            rest.map(|along| along as u8)
        };
        Self { least, rest: steps.iter().map(rest).collect() }
    }

    /// Adds to `reached` each tile in which a step from `pixels` of the tile `from` ends, and where in it.
    pub fn take(&self, from: Position, pixels: &Pixels, reached: &mut Vec<(Position, Pixels)>) {
        const SIDE: usize = TILE as usize;
        let (wide, mut moved) = (pixels.0.map(u64::from), [0u64; 3 * SIDE]);
        let [right, up] = self.least.map(|along| along.rem_euclid(TILE) as usize);
        for &[x, y] in &self.rest {
            for (to, row) in moved[up + usize::from(y)..][..SIDE].iter_mut().zip(&wide) {
                *to |= row << x;
            }
        }
        let [x, y] = [0, 1].map(|axis| from[axis] + self.least[axis].div_euclid(TILE));
        for (rows, y) in moved.as_chunks::<SIDE>().0.iter().zip(y..) {
            let columns = u128::from(rows.iter().fold(0, |all, row| all | row)) << right;
            for column in (0..3).filter(|column| (columns >> (SIDE * column)) as u32 != 0) {
                let part = match column {
                    0 => rows.map(|row| (row << right) as u32),
                    _ => rows.map(|row| (row >> (SIDE * column - right)) as u32),
                };
                reached.push(([x + column as i32, y], Pixels(part)));
            }
        }
    }
}

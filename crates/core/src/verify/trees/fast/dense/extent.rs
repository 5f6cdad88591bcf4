//! Boxes of a few axes, small enough to compare in a handful of instructions.

use crate::verify::trees::fast::forest::{Branch, Forest};
use crate::verify::trees::fast::grid::{BinRange, Grid};

pub(super) const AXES: usize = 8;

/// An axis, and the last bin of its low side.
pub(super) type Cut = (usize, u16);

/// The first and the last bin of each axis.
#[derive(Clone, Copy)]
#[repr(align(32))]
pub(in crate::verify::trees::fast) struct Extent {
    pub lo: [u16; AXES],
    pub hi: [u16; AXES],
}

impl Extent {
    /// All of the grid, unless it has too many axes or bins.
    pub fn whole(grid: &Grid) -> Option<Self> {
        let mut hi = [0; AXES];
        for (axis, bins) in grid.whole().enumerate() {
            *hi.get_mut(axis)? = bins.hi.try_into().ok()?;
        }
        Some(Self { lo: [0; AXES], hi })
    }

    /// The part of this, the whole grid, that reaches each leaf.
    pub fn of_leaves(self, forest: &Forest, grid: &Grid) -> Vec<Self> {
        let mut extents = vec![self; forest.leaves.len()];
        // A fork's extent waits in the place of its first leaf, until its low side takes that over.
        for (number, fork) in (0..).zip(&forest.forks) {
            let cut = grid.cut_of(Branch { fork: number, high: false });
            let (cut, first) =
                ((cut.axis as usize, cut.rank as u16), fork.sides.leaves(false).start);
            extents[fork.sides.leaves(true).start] = extents[first].side(cut, true);
            extents[first] = extents[first].side(cut, false);
        }
        extents
    }

    pub fn side(mut self, (axis, rank): Cut, high: bool) -> Self {
        if high {
            self.lo[axis] = rank + 1;
        } else {
            self.hi[axis] = rank;
        }
        self
    }

    /// Whether the two share a bin on every axis. It has no branch, so that it vectorises.
    #[inline]
    pub fn meets(&self, other: &Self) -> bool {
        let gaps: [u16; AXES] = std::array::from_fn(|axis| {
            self.lo[axis].saturating_sub(other.hi[axis])
                | other.lo[axis].saturating_sub(self.hi[axis])
        });
        gaps == [0; AXES]
    }

    pub fn bins(self) -> impl Iterator<Item = BinRange> {
        self.lo.into_iter().zip(self.hi).map(|(lo, hi)| BinRange { lo: lo.into(), hi: hi.into() })
    }
}

//! Thresholds as ranks, so that a box is a few small integers.

use rustc_hash::FxHashMap;

use super::forest::{Branch, Forest};
use crate::model::ensemble::Split;
use crate::space::InputBox;

/// The distinct splits of a forest. They cut each input that matters, an *axis*, into *bins*:
/// bin `r` ends at the axis's threshold of rank `r`, and the last runs to the end of the box.
pub(super) struct Grid {
    /// By axis, then by rank.
    pub cuts: Vec<Cut>,
    /// For each axis, the position of its first cut; and at the end, the number of cuts.
    first_cuts: Vec<usize>,
    /// For each fork, the position of its cut.
    pub cut_of_fork: Vec<u32>,
}

#[derive(Clone, Copy)]
pub(super) struct Cut {
    split: Split,
    pub axis: u32,
    pub rank: u32,
}

/// The position of a cut, and whether its high side is meant.
pub(super) type Side = (usize, bool);

/// The bins from `lo` to `hi` of one axis, both included.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct BinRange {
    pub lo: u32,
    pub hi: u32,
}

impl BinRange {
    /// Whether it has bins on this side of the cut of this rank.
    pub fn reaches(self, rank: u32, high: bool) -> bool {
        if high { self.hi > rank } else { self.lo <= rank }
    }

    pub fn is_cut_by(self, rank: u32) -> bool {
        self.reaches(rank, false) && self.reaches(rank, true)
    }

    /// Its bins on this side of the cut of this rank.
    pub fn side(self, rank: u32, high: bool) -> Self {
        if high {
            Self { lo: self.lo.max(rank + 1), ..self }
        } else {
            Self { hi: self.hi.min(rank), ..self }
        }
    }
}

impl Grid {
    pub fn new(forest: &Forest) -> Self {
        let mut numbers: FxHashMap<(usize, u64), u32> = FxHashMap::default();
        numbers.reserve(forest.forks.len().min(2048));
        let mut distinct: Vec<(Split, u32)> = Vec::new();
        let mut number_of = |split: Split| {
            // Adding zero makes -0.0 the same threshold as 0.0.
            let split = Split { threshold: split.threshold + 0.0, ..split };
            *numbers.entry((split.input, split.threshold.to_bits())).or_insert_with(|| {
                distinct.push((split, distinct.len() as u32));
                distinct.len() as u32 - 1
            })
        };
        let mut cut_of_fork: Vec<u32> = forest.forks.iter().map(|f| number_of(f.split)).collect();
        distinct.sort_unstable_by(|(a, _), (b, _)| {
            a.input.cmp(&b.input).then_with(|| a.threshold.total_cmp(&b.threshold))
        });

        let mut position_of = vec![0; distinct.len()];
        let (mut cuts, mut first_cuts) = (Vec::with_capacity(distinct.len()), Vec::new());
        for (axis, same_input) in (0..).zip(distinct.chunk_by(|a, b| a.0.input == b.0.input)) {
            first_cuts.push(cuts.len());
            for (rank, &(split, number)) in (0..).zip(same_input) {
                position_of[number as usize] = cuts.len() as u32;
                cuts.push(Cut { split, axis, rank });
            }
        }
        first_cuts.push(cuts.len());
        cut_of_fork.iter_mut().for_each(|cut| *cut = position_of[*cut as usize]);
        Self { cuts, first_cuts, cut_of_fork }
    }

    /// All bins of each axis.
    pub fn whole(&self) -> impl ExactSizeIterator<Item = BinRange> {
        self.first_cuts.windows(2).map(|pair| BinRange { lo: 0, hi: (pair[1] - pair[0]) as u32 })
    }

    /// The position of an axis's cut of this rank.
    pub fn position(&self, axis: u32, rank: u32) -> usize {
        self.first_cuts[axis as usize] + rank as usize
    }

    pub fn cut_of(&self, branch: Branch) -> Cut {
        self.cuts[self.cut_of_fork[branch.fork as usize] as usize]
    }

    pub fn side_of(&self, branch: Branch) -> Side {
        (self.cut_of_fork[branch.fork as usize] as usize, branch.high)
    }

    /// The inputs of `whole` that lie in these bins of each axis.
    pub fn inputs(&self, whole: &InputBox, bins: impl IntoIterator<Item = BinRange>) -> InputBox {
        let mut inputs = whole.clone();
        for (pair, BinRange { lo, hi }) in self.first_cuts.windows(2).zip(bins) {
            let cuts = &self.cuts[pair[0]..pair[1]];
            let side = &mut inputs[cuts[0].split.input];
            if let Some(below) = lo.checked_sub(1) {
                side.lo = cuts[below as usize].split.threshold.next_up();
            }
            if let Some(above) = cuts.get(hi as usize) {
                side.hi = above.split.threshold;
            }
        }
        inputs
    }
}

//! How finely the speeds are cut and proved, from the first attempt to the last.

use acasxu_core::Interval;

use super::backward::Fineness;
use super::record::SpeedCell;

pub(super) struct Level {
    /// Own speeds and the intruder's are cut at the multiples of these.
    steps: [f64; 2],
    pub fineness: Fineness,
    /// How many encounters are searched in each cell.
    pub searched: u64,
}

const fn level(steps: [f64; 2], fineness: (f64, u32, u32, i32, u32), searched: u64) -> Level {
    let (pixel, parts, late, effort, questions) = fineness;
    Level { steps, fineness: Fineness { pixel, parts, late, effort, questions }, searched }
}

/// Each halves the cells of the last. Coarser ones than the first blur the flights so much that they
/// cost more. Where ownship is the faster, the intruder's speeds blur them most.
pub(super) const LEVELS: [Level; 6] = [
    // steps, (pixel, parts, late, effort, questions), searched
    level([50.0, 25.0], (22.0, 1, 2, -2, 140_000), 1000),
    level([25.0, 25.0], (17.0, 1, 2, -1, 160_000), 1000),
    level([25.0, 12.5], (14.0, 1, 2, -1, 200_000), 1000),
    level([12.5, 12.5], (12.0, 2, 2, 0, 300_000), 2000),
    level([12.5, 6.25], (10.0, 2, 1, 1, 600_000), 4000),
    level([6.25, 6.25], (8.0, 4, 0, 2, u32::MAX), 8000),
];

impl Level {
    /// The speeds of the parts of `cell`.
    pub fn divide(&self, cell: &SpeedCell) -> impl Iterator<Item = [Interval; 2]> + use<> {
        let [own, intruder] = [0, 1].map(|axis| cut(cell.speeds()[axis], self.steps[axis]));
        own.into_iter().flat_map(move |own| intruder.clone().into_iter().map(move |it| [own, it]))
    }
}

/// `side` cut at the multiples of `step`.
fn cut(side: Interval, step: f64) -> Vec<Interval> {
    let multiples = (1..).map(|number| f64::from(number) * step);
    let inner = multiples.skip_while(|&at| at <= side.lo).take_while(|&at| at < side.hi);
    let ends = Vec::from_iter([side.lo].into_iter().chain(inner).chain([side.hi]));
    ends.windows(2).map(|two| Interval::new(two[0], two[1])).collect()
}

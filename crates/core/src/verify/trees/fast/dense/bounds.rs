//! The bounds of one form, kept up to date as a cell shrinks.
//!
//! Each tree's leaves are ranked by cost once. A smaller cell only loses leaves, so its minimum
//! and its maximum are found by stepping inward from those of the cell before.

use std::ops::Range;
use std::sync::Arc;

use super::extent::Extent;
use crate::verify::trees::fast::goal::Totals;

/// A cell gets a ranking of its own once one update steps over one in this many of the leaves
/// between its extremes. Few of those are then in reach, and the cells below would step over the
/// rest again.
const WASTEFUL: u64 = 3;

/// All leaves, tree after tree, each tree's by rising cost.
pub(super) struct Ranking {
    /// A leaf's cost above its number, so that one comparison orders both.
    keys: Vec<u64>,
    /// By the leaves' numbers.
    extents: Arc<Vec<Extent>>,
}

impl Ranking {
    pub fn new(trees: &[Range<usize>], costs: &[i32], extents: Arc<Vec<Extent>>) -> Self {
        let mut keys: Vec<u64> =
            costs.iter().zip(0..).map(|(&cost, leaf)| (cost as u64) << 32 | leaf).collect();
        trees.iter().for_each(|leaves| keys[leaves.clone()].sort_unstable());
        Self { keys, extents }
    }

    fn cost(&self, place: u32) -> i64 {
        (self.keys[place as usize] >> 32) as i64
    }

    fn extent(&self, place: u32) -> &Extent {
        &self.extents[self.keys[place as usize] as u32 as usize]
    }

    /// Steps from each of `places` to the first leaf in reach, and returns the change in cost
    /// and the number of steps.
    /// A tree's leaves cover the cell, so there always is one.
    fn step_inward(&self, places: &mut [u32], step: i32, cell: &Extent) -> (i64, u64) {
        // Which trees have lost their leaf is hard to predict, so they are listed without a branch.
        let (mut moving, mut count) = (vec![0; places.len()], 0);
        for (tree, &place) in (0_u32..).zip(&*places) {
            moving[count] = tree;
            count += usize::from(!self.extent(place).meets(cell));
        }
        let (mut change, mut steps) = (0, 0);
        for &tree in &moving[..count] {
            let lost = places[tree as usize];
            let mut place = lost.wrapping_add_signed(step);
            while !self.extent(place).meets(cell) {
                place = place.wrapping_add_signed(step);
            }
            places[tree as usize] = place;
            change += self.cost(place) - self.cost(lost);
            steps += u64::from(place.abs_diff(lost));
        }
        (change, steps)
    }
}

#[derive(Clone)]
pub(super) struct FormBounds {
    /// For each tree whose cost may still vary, the places of its extreme leaves in the ranking.
    minima: Vec<u32>,
    maxima: Vec<u32>,
    /// The ranking that those places are in, unless it is the one of the whole box.
    own: Option<Arc<Ranking>>,
    pub totals: Totals,
}

impl FormBounds {
    /// For the whole box, where each tree's minimum is 0.
    pub fn whole(trees: &[Range<usize>], highest: i32) -> Self {
        Self {
            minima: trees.iter().map(|leaves| leaves.start as u32).collect(),
            maxima: trees.iter().map(|leaves| leaves.end as u32 - 1).collect(),
            own: None,
            totals: Totals { lowest: 0, highest: highest.into() },
        }
    }

    /// Moves on to the minimum leaves that `cell` can reach, and returns the number of steps.
    pub fn raise_minima(&mut self, whole: &Ranking, cell: &Extent) -> u64 {
        let ranking = self.own.as_deref().unwrap_or(whole);
        let (change, steps) = ranking.step_inward(&mut self.minima, 1, cell);
        self.totals.lowest += change;
        steps
    }

    /// Moves on to the maximum leaves that `cell` can reach, after the minima took `steps`, and
    /// drops the trees whose cost is then fixed.
    pub fn lower_maxima(&mut self, whole: &Ranking, cell: &Extent, steps: u64) {
        let ranking = self.own.as_deref().unwrap_or(whole);
        let (change, more_steps) = ranking.step_inward(&mut self.maxima, -1, cell);
        self.totals.highest += change;
        let (mut kept, mut between) = (0, 0);
        for tree in 0..self.minima.len() {
            let (minimum, maximum) = (self.minima[tree], self.maxima[tree]);
            (self.minima[kept], self.maxima[kept]) = (minimum, maximum);
            let varies = ranking.cost(minimum) < ranking.cost(maximum);
            kept += usize::from(varies);
            between += u64::from(varies) * u64::from(maximum - minimum - u32::from(varies));
        }
        self.minima.truncate(kept);
        self.maxima.truncate(kept);
        if (steps + more_steps) * WASTEFUL > between && between > 8 * kept as u64 {
            let mut keys = Vec::new();
            for (minimum, maximum) in self.minima.iter_mut().zip(&mut self.maxima) {
                let in_reach =
                    (*minimum..*maximum + 1).filter(|&place| ranking.extent(place).meets(cell));
                *minimum = keys.len() as u32;
                keys.extend(in_reach.map(|place| ranking.keys[place as usize]));
                *maximum = keys.len() as u32 - 1;
            }
            self.own = Some(Arc::new(Ranking { keys, extents: Arc::clone(&ranking.extents) }));
        }
    }

    /// Each tree's minimum leaf, weighted by the distance to its maximum.
    pub fn weighted_minima<'a>(
        &'a self,
        whole: &'a Ranking,
    ) -> impl Iterator<Item = (&'a Extent, f32)> + Clone {
        let ranking = self.own.as_deref().unwrap_or(whole);
        self.minima.iter().zip(&self.maxima).map(|(&minimum, &maximum)| {
            let spread = (ranking.cost(maximum) - ranking.cost(minimum)) as f32;
            (ranking.extent(minimum), spread)
        })
    }
}

//! A sharper lower bound for many inputs, by dual decomposition.
//!
//! The sum of each tree's minimum ignores that trees which share a cut must agree on its side. So
//! each of them gets a Lagrange multiplier, added to its leaves on the high side. Those of one cut
//! add up to zero, which leaves every input's total as it was, so any such multipliers give a true
//! bound. They are set by min-marginal averaging. All of it is in integers, and so exact.

use std::ops::Range;

use crate::verify::trees::fast::forest::{Forest, Sides};
use crate::verify::trees::fast::grid::Grid;

/// The cost of a leaf that is out of reach. Multipliers cannot bring it down to [`IN_REACH`].
const OUT_OF_REACH: i64 = 1 << 61;
const IN_REACH: i64 = 1 << 60;
/// Keeps every sum of multipliers far from overflow.
const LARGEST_MULTIPLIER: i64 = 1 << 31;

/// The trees that use each cut.
pub(super) struct Users {
    /// For each cut, its users.
    of_cut: Vec<Range<usize>>,
    users: Vec<User>,
    /// The forks of each user, one user after another.
    forks: Vec<Sides>,
}

/// One tree's use of one cut.
struct User {
    leaves: Range<usize>,
    forks: Range<usize>,
}

impl Users {
    pub fn new(forest: &Forest, grid: &Grid) -> Self {
        let mut order: Vec<(u32, u32)> = grid.cut_of_fork.iter().copied().zip(0..).collect();
        order.sort_unstable();
        let fork = |&(_, fork): &(u32, u32)| &forest.forks[fork as usize];
        let (mut of_cut, mut users) =
            (Vec::with_capacity(grid.cuts.len()), Vec::with_capacity(order.len()));
        let mut done = 0;
        for same_cut in order.chunk_by(|a, b| a.0 == b.0) {
            let first = users.len();
            for same_tree in same_cut.chunk_by(|a, b| fork(a).tree == fork(b).tree) {
                let leaves = forest.trees[fork(&same_tree[0]).tree as usize].clone();
                users.push(User { leaves, forks: done..done + same_tree.len() });
                done += same_tree.len();
            }
            of_cut.push(first..users.len());
        }
        Self { of_cut, users, forks: order.iter().map(|entry| fork(entry).sides).collect() }
    }

    /// The cuts that more than one tree uses.
    pub fn shared_cuts(&self) -> impl Iterator<Item = u32> {
        (0..).zip(&self.of_cut).filter(|(_, users)| users.len() > 1).map(|(cut, _)| cut)
    }
}

/// The leaf costs of one form with multipliers included.
///
/// A leaf gains the multiplier if it lies on the high side, and nothing on the low side. A leaf
/// that has inputs on both gains the lesser of the two.
#[derive(Clone)]
pub(super) struct Dual {
    costs: Vec<i64>,
    /// For each user of a cut.
    multipliers: Vec<i64>,
}

/// How far the trees that share a cut disagree on its better side.
#[derive(Clone, Copy)]
pub(super) struct Disagreement {
    /// The sum of their min-marginal differences: positive if the high side costs more.
    pub difference: i64,
    /// The total size of the multipliers that make them agree.
    pub multipliers: i64,
}

impl Dual {
    pub fn new(costs: &[i32], users: &Users) -> Self {
        Self {
            costs: costs.iter().map(|&cost| cost.into()).collect(),
            multipliers: vec![0; users.users.len()],
        }
    }

    /// The cost of a leaf with its multipliers, unless it is out of reach.
    pub fn cost(&self, leaf: usize) -> Option<i64> {
        Some(self.costs[leaf]).filter(|&cost| cost < IN_REACH)
    }

    pub fn lower_bound(&self, forest: &Forest) -> i64 {
        forest.trees.iter().map(|leaves| self.least(leaves.clone())).sum()
    }

    /// Gives up the leaves on one side of a cut, whose multipliers then have no more use.
    pub fn rule_out(&mut self, users: &Users, cut: usize, high: bool) {
        for user in users.of_cut[cut].clone() {
            self.set_multiplier(users, user, 0);
            for sides in &users.forks[users.users[user].forks.clone()] {
                self.costs[sides.leaves(high)].fill(OUT_OF_REACH);
            }
        }
    }

    /// Sets the multipliers of an undecided cut so that its users have equal min-marginal
    /// differences. There is no disagreement once fewer than two of them can still reach it.
    pub fn average_marginals(
        &mut self,
        users: &Users,
        cut: usize,
        differences: &mut Vec<(usize, i64)>,
    ) -> Option<Disagreement> {
        differences.clear();
        let mut idle = Vec::new();
        for user in users.of_cut[cut].clone() {
            match self.marginal_difference(users, user) {
                Some(difference) => differences.push((user, difference)),
                None if self.multipliers[user] != 0 => idle.push(user),
                None => {}
            }
        }
        let total: i64 = differences.iter().map(|&(_, difference)| difference).sum();
        let count = differences.len() as i64;
        let mut found = Disagreement { difference: total, multipliers: 0 };
        if differences.iter().all(|(_, difference)| difference.abs() < LARGEST_MULTIPLIER) {
            idle.into_iter().for_each(|user| self.set_multiplier(users, user, 0));
            let mut undivided = total;
            for (&(user, difference), sharers) in differences.iter().zip((1..=count).rev()) {
                let part = if sharers == 1 { undivided } else { total / count };
                undivided -= part;
                self.set_multiplier(users, user, part - difference);
                found.multipliers += (part - difference).abs();
            }
        }
        (count > 1).then_some(found)
    }

    /// One user's minimum on the high side less that on the low, without its multiplier, if the cut
    /// is in its reach.
    fn marginal_difference(&self, users: &Users, user: usize) -> Option<i64> {
        let User { leaves, forks } = &users.users[user];
        let forks = &users.forks[forks.clone()];
        let [low, high] = [false, true].map(|high| {
            forks
                .iter()
                .fold(OUT_OF_REACH, |least, sides| least.min(self.least(sides.leaves(high))))
        });
        if low >= IN_REACH || high >= IN_REACH {
            return None;
        }
        let either =
            between(leaves, forks).fold(OUT_OF_REACH, |least, gap| least.min(self.least(gap)));
        let multiplier = self.multipliers[user];
        let either = either - multiplier.min(0);
        Some((high - multiplier).min(either) - low.min(either))
    }

    fn set_multiplier(&mut self, users: &Users, user: usize, multiplier: i64) {
        let old = std::mem::replace(&mut self.multipliers[user], multiplier);
        if old == multiplier {
            return;
        }
        let User { leaves, forks } = &users.users[user];
        let forks = &users.forks[forks.clone()];
        let mut add = |leaves: Range<usize>, amount: i64| {
            self.costs[leaves].iter_mut().for_each(|cost| *cost += amount);
        };
        forks.iter().for_each(|sides| add(sides.leaves(true), multiplier - old));
        if multiplier.min(0) != old.min(0) {
            between(leaves, forks).for_each(|gap| add(gap, multiplier.min(0) - old.min(0)));
        }
    }

    fn least(&self, leaves: Range<usize>) -> i64 {
        self.costs[leaves].iter().fold(OUT_OF_REACH, |least, &cost| least.min(cost))
    }
}

/// The runs of a tree's `leaves` that lie below none of `forks`.
fn between(leaves: &Range<usize>, forks: &[Sides]) -> impl Iterator<Item = Range<usize>> {
    let starts = [leaves.start].into_iter().chain(forks.iter().map(|sides| sides.leaves(true).end));
    let ends = forks.iter().map(|sides| sides.leaves(false).start).chain([leaves.end]);
    starts.zip(ends).map(|(start, end)| start..end)
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::any;

    use super::*;
    use crate::property::{Condition, Inequality};
    use crate::space::{InputBox, Interval};
    use crate::tests::{Family, for_cases};

    #[test]
    fn the_multipliers_of_a_cut_always_add_up_to_zero() {
        let cases = || (Family::any(Family::model), vec(0..999, 1..40), vec(any::<u8>(), 1..20));
        let in_use = for_cases(300, cases, |(model, costs, choices)| {
            let mut choices = choices.into_iter().map(usize::from).cycle();
            let inputs = InputBox::new(vec![Interval::FINITE; model.inputs()]);
            let forest = Forest::new(&model, &inputs, &Condition::of(Inequality::at_most(0, 1)));
            let grid = Grid::new(&forest);
            let users = Users::new(&forest, &grid);
            let costs: Vec<i32> = costs.into_iter().cycle().take(forest.leaves.len()).collect();
            let mut dual = Dual::new(&costs, &users);
            let mut undecided: Vec<usize> = (0..grid.cuts.len()).collect();
            let mut in_use = false;
            while !undecided.is_empty() {
                for &cut in &undecided {
                    dual.average_marginals(&users, cut, &mut Vec::new());
                }
                in_use |= dual.multipliers.iter().any(|&multiplier| multiplier != 0);
                let choice = choices.next().unwrap();
                let cut = undecided.swap_remove(choice / 2 % undecided.len());
                dual.rule_out(&users, cut, choice % 2 == 1);
                for sharers in &users.of_cut {
                    assert_eq!(dual.multipliers[sharers.clone()].iter().sum::<i64>(), 0);
                }
            }
            assert!(dual.multipliers.iter().all(|&multiplier| multiplier == 0));
            in_use
        });
        assert!(in_use > 0.3, "only {in_use} of the cases had multipliers");
    }
}

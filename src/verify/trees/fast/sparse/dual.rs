//! A sharper lower bound for many inputs, by dual decomposition.
//!
//! The sum of each tree's cheapest leaf ignores that trees which share a cut must agree on its
//! side. So each of them is charged a *toll* for going high. The tolls of one cut add up to zero,
//! which leaves every input's total as it was, and any such tolls give a true bound. They are set
//! so that the trees come to prefer the same side. All of it is in integers, and so exact.

use std::ops::Range;

use crate::verify::trees::fast::forest::Forest;
use crate::verify::trees::fast::grid::Grid;

/// The cost of a leaf that is out of reach. Tolls cannot bring it down to [`IN_REACH`].
const OUT_OF_REACH: i64 = 1 << 61;
const IN_REACH: i64 = 1 << 60;
/// Keeps every sum of tolls far from overflow.
const LARGEST_TOLL: i64 = 1 << 31;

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

/// The leaves below a fork. The low ones end where the high ones start.
#[derive(Clone)]
struct Sides {
    low: Range<usize>,
    high: Range<usize>,
}

impl Users {
    pub fn new(forest: &Forest, grid: &Grid) -> Self {
        let mut order: Vec<(u32, u32)> = grid.cut_of_fork.iter().copied().zip(0..).collect();
        order.sort_unstable();
        let fork = |&(_, fork): &(u32, u32)| &forest.forks[fork as usize];
        let sides =
            |entry| Sides { low: fork(entry).leaves(false), high: fork(entry).leaves(true) };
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
        Self { of_cut, users, forks: order.iter().map(sides).collect() }
    }

    /// The cuts that more than one tree uses.
    pub fn shared_cuts(&self) -> impl Iterator<Item = u32> {
        (0..).zip(&self.of_cut).filter(|(_, users)| users.len() > 1).map(|(cut, _)| cut)
    }
}

/// The leaf costs of one form with tolls included.
///
/// A leaf pays the toll if it lies on the high side, and nothing on the low side. A leaf that has
/// inputs on both pays the lesser of the two.
#[derive(Clone)]
pub(super) struct Dual {
    costs: Vec<i64>,
    /// For each user of a cut.
    tolls: Vec<i64>,
}

/// How the trees that share a cut feel about it.
#[derive(Clone, Copy)]
pub(super) struct Dispute {
    /// How much dearer the high side is than the low one, for all of them together.
    pub preference: i64,
    /// The tolls that it took to make them agree.
    pub tolls: i64,
}

impl Dual {
    pub fn new(costs: &[i32], users: &Users) -> Self {
        Self {
            costs: costs.iter().map(|&cost| cost.into()).collect(),
            tolls: vec![0; users.users.len()],
        }
    }

    /// The cost of a leaf with its tolls, unless it is out of reach.
    pub fn cost(&self, leaf: usize) -> Option<i64> {
        Some(self.costs[leaf]).filter(|&cost| cost < IN_REACH)
    }

    pub fn lower_bound(&self, forest: &Forest) -> i64 {
        forest.trees.iter().map(|leaves| self.least(leaves.clone())).sum()
    }

    /// Gives up the leaves on one side of a cut, whose tolls then have no more use.
    pub fn rule_out(&mut self, users: &Users, cut: usize, high: bool) {
        for user in users.of_cut[cut].clone() {
            self.set_toll(users, user, 0);
            for sides in &users.forks[users.users[user].forks.clone()] {
                let leaves = if high { &sides.high } else { &sides.low };
                self.costs[leaves.clone()].fill(OUT_OF_REACH);
            }
        }
    }

    /// Sets the tolls of an undecided cut so that its users share one preference equally.
    /// There is no dispute once fewer than two of them can still reach it.
    pub fn settle(
        &mut self,
        users: &Users,
        cut: usize,
        preferences: &mut Vec<(usize, i64)>,
    ) -> Option<Dispute> {
        preferences.clear();
        let mut idle = Vec::new();
        for user in users.of_cut[cut].clone() {
            match self.preference(users, user) {
                Some(preference) => preferences.push((user, preference)),
                None if self.tolls[user] != 0 => idle.push(user),
                None => {}
            }
        }
        let total: i64 = preferences.iter().map(|&(_, preference)| preference).sum();
        let count = preferences.len() as i64;
        let mut dispute = Dispute { preference: total, tolls: 0 };
        if preferences.iter().all(|(_, preference)| preference.abs() < LARGEST_TOLL) {
            idle.into_iter().for_each(|user| self.set_toll(users, user, 0));
            let mut undivided = total;
            for (&(user, preference), sharers) in preferences.iter().zip((1..=count).rev()) {
                let part = if sharers == 1 { undivided } else { total / count };
                undivided -= part;
                self.set_toll(users, user, part - preference);
                dispute.tolls += (part - preference).abs();
            }
        }
        (count > 1).then_some(dispute)
    }

    /// How much dearer the high side is to one user without its toll, if the cut is in its reach.
    fn preference(&self, users: &Users, user: usize) -> Option<i64> {
        let User { leaves, forks } = &users.users[user];
        let forks = &users.forks[forks.clone()];
        let cheapest = |side: fn(&Sides) -> &Range<usize>| {
            forks
                .iter()
                .fold(OUT_OF_REACH, |least, sides| least.min(self.least(side(sides).clone())))
        };
        let (low, high) = (cheapest(|sides| &sides.low), cheapest(|sides| &sides.high));
        if low >= IN_REACH || high >= IN_REACH {
            return None;
        }
        let either =
            between(leaves, forks).fold(OUT_OF_REACH, |least, gap| least.min(self.least(gap)));
        let toll = self.tolls[user];
        let either = either - toll.min(0);
        Some((high - toll).min(either) - low.min(either))
    }

    fn set_toll(&mut self, users: &Users, user: usize, toll: i64) {
        let old = std::mem::replace(&mut self.tolls[user], toll);
        if old == toll {
            return;
        }
        let User { leaves, forks } = &users.users[user];
        let forks = &users.forks[forks.clone()];
        let mut add = |leaves: Range<usize>, amount: i64| {
            self.costs[leaves].iter_mut().for_each(|cost| *cost += amount);
        };
        forks.iter().for_each(|sides| add(sides.high.clone(), toll - old));
        if toll.min(0) != old.min(0) {
            between(leaves, forks).for_each(|gap| add(gap, toll.min(0) - old.min(0)));
        }
    }

    fn least(&self, leaves: Range<usize>) -> i64 {
        self.costs[leaves].iter().fold(OUT_OF_REACH, |least, &cost| least.min(cost))
    }
}

/// The runs of a tree's `leaves` that lie below none of `forks`.
fn between(leaves: &Range<usize>, forks: &[Sides]) -> impl Iterator<Item = Range<usize>> {
    let starts = [leaves.start].into_iter().chain(forks.iter().map(|sides| sides.high.end));
    let ends = forks.iter().map(|sides| sides.low.start).chain([leaves.end]);
    starts.zip(ends).map(|(start, end)| start..end)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::property::{Condition, Inequality};
    use crate::space::{InputBox, Interval};
    use crate::verify::tests::{Random, for_seeds};

    #[test]
    fn the_tolls_of_a_cut_always_add_up_to_zero() {
        let charged = for_seeds(300, |seed| {
            let mut random = Random::new(seed);
            let model = random.model();
            let inputs = InputBox::new(vec![Interval::FINITE; model.inputs()]);
            let forest = Forest::new(&model, &inputs, &Condition::of(Inequality::at_most(0, 1)));
            let grid = Grid::new(&forest);
            let users = Users::new(&forest, &grid);
            let costs: Vec<i32> = forest.leaves.iter().map(|_| random.below(999) as i32).collect();
            let mut dual = Dual::new(&costs, &users);
            let mut undecided: Vec<usize> = (0..grid.cuts.len()).collect();
            let mut charged = false;
            while !undecided.is_empty() {
                for &cut in &undecided {
                    dual.settle(&users, cut, &mut Vec::new());
                }
                charged |= dual.tolls.iter().any(|&toll| toll != 0);
                let cut = undecided.swap_remove(random.below(undecided.len()));
                dual.rule_out(&users, cut, random.below(2) == 0);
                for sharers in &users.of_cut {
                    assert_eq!(dual.tolls[sharers.clone()].iter().sum::<i64>(), 0, "seed {seed}");
                }
            }
            assert!(dual.tolls.iter().all(|&toll| toll == 0), "seed {seed}");
            charged
        });
        assert!(charged > 0.3, "only {charged} of the cases had tolls");
    }
}

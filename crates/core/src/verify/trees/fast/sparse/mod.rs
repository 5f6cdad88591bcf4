//! The search for many inputs: Lagrange multipliers sharpen each cell's bound, and it is cut where
//! the trees disagree most.

mod dual;

use std::sync::Arc;

use self::dual::{Disagreement, Dual, Users};
use super::forest::Branch;
use super::goal::{Assessment, Target, Totals};
use super::grid::{BinRange, Cut, Side};
use super::{FastCell, Problem};
use crate::space::InputBox;
use crate::verify::options::jitter;
use crate::verify::search::{Aim, Finding};

/// Multipliers are updated while that promises to prove the cell safe in this many more sweeps.
const PATIENCE: i64 = 8;

struct Search<'a> {
    problem: Arc<Problem<'a>>,
    users: Arc<Users>,
    target: Target,
}

#[derive(Clone)]
pub(in crate::verify) struct SparseCell<'a> {
    search: Arc<Search<'a>>,
    bins: Vec<BinRange>,
    /// One for each form.
    duals: Vec<Dual>,
    /// The undecided cuts that several trees may still reach.
    shared_cuts: Vec<u32>,
}

/// A greedy solution: a part of a cell in which each tree has one leaf.
struct Greedy {
    bins: Vec<BinRange>,
    totals: Vec<Totals>,
    /// The side that some tree would have gained most by, had the trees before it allowed.
    regret: Option<Side>,
}

impl<'a> SparseCell<'a> {
    /// A cell of the whole box for each target.
    pub(super) fn roots(problem: Problem<'a>, targets: Vec<Target>) -> impl Iterator<Item = Self> {
        let users = Arc::new(Users::new(&problem.forest, &problem.grid));
        let problem = Arc::new(problem);
        targets.into_iter().map(move |target| {
            let dual = |&form: &usize| Dual::new(&problem.goal.forms[form].costs, &users);
            let duals = target.forms.iter().map(dual).collect();
            let (bins, shared_cuts) =
                (problem.grid.whole().collect(), users.shared_cuts().collect());
            let search = Search { problem: problem.clone(), users: users.clone(), target };
            Self { search: Arc::new(search), bins, duals, shared_cuts }
        })
    }

    pub(super) fn inputs(&self) -> InputBox {
        self.inputs_of(&self.bins)
    }

    fn inputs_of(&self, bins: &[BinRange]) -> InputBox {
        let Problem { setting, grid, .. } = &*self.search.problem;
        grid.inputs(setting.inputs, bins.iter().copied())
    }

    pub(super) fn examine(mut self) -> Finding<FastCell<'a>> {
        let search = Arc::clone(&self.search);
        let Problem { setting, forest, goal, .. } = &*search.problem;
        let mut totals: Vec<Totals> =
            (0..search.target.forms.len()).map(|place| self.totals(place)).collect();
        let (mut stalled, mut branching) = (false, None);
        for sweep in 0_u32.. {
            let place = match search.assess(&totals) {
                Assessment::Safe => return Finding::Safe,
                Assessment::Unsafe => return Finding::Unsafe(self.inputs()),
                Assessment::TooClose(remaining) => {
                    return setting.too_close(self.inputs(), remaining);
                }
                Assessment::Open(place, _) => place,
            };
            if stalled || sweep.count_ones() <= 1 {
                let greedy = self.greedy(place);
                if let Some(inputs) = self.unsafe_part(&greedy) {
                    return Finding::Unsafe(inputs);
                }
                if stalled {
                    let (cut, high) =
                        branching.or(greedy.regret).unwrap_or_else(|| self.widest_cut(place));
                    let halves = [self.clone().narrowed(cut, high), self.narrowed(cut, !high)];
                    return Finding::Split(halves.map(FastCell::Sparse).into());
                }
            }
            branching = self.sweep(place);
            let (before, now) = (totals[place].lowest, self.duals[place].lower_bound(forest));
            totals[place].lowest = before.max(now);
            let gap = goal.forms[search.target.forms[place]].never_above.saturating_sub(now);
            stalled = (now - before) * PATIENCE <= gap.max(0);
        }
        unreachable!("each sweep but the last closes part of a finite gap")
    }

    /// The minimum and the maximum leaf in reach of each tree, without multipliers.
    fn spreads(&self, place: usize) -> impl Iterator<Item = (i32, i32)> {
        let Problem { forest, goal, .. } = &*self.search.problem;
        let costs = &goal.forms[self.search.target.forms[place]].costs;
        forest.trees.iter().map(move |leaves| {
            let in_reach = leaves.clone().filter(|&leaf| self.duals[place].cost(leaf).is_some());
            in_reach.fold((i32::MAX, 0), |(least, most), leaf| {
                (least.min(costs[leaf]), most.max(costs[leaf]))
            })
        })
    }

    fn totals(&self, place: usize) -> Totals {
        let (lowest, highest) = self.spreads(place).fold((0, 0), |sums, (least, most)| {
            (sums.0 + i64::from(least), sums.1 + i64::from(most))
        });
        let dual_bound = self.duals[place].lower_bound(&self.search.problem.forest);
        Totals { lowest: dual_bound.max(lowest), highest }
    }

    /// Updates every multiplier once. Returns the lower side of the cut with most disagreement.
    fn sweep(&mut self, place: usize) -> Option<Side> {
        let Search { problem, users, .. } = &*self.search;
        let mut best: Option<(f64, usize, bool)> = None;
        let mut scratch = Vec::new();
        self.shared_cuts.retain(|&cut| {
            let cut = cut as usize;
            let Cut { axis, rank, .. } = problem.grid.cuts[cut];
            if !self.bins[axis as usize].is_cut_by(rank) {
                return false;
            }
            let Some(Disagreement { difference, multipliers }) =
                self.duals[place].average_marginals(users, cut, &mut scratch)
            else {
                return false;
            };
            let score = (multipliers - difference.abs()) as f64
                * (1.0 + jitter(problem.setting.seed, cut) / 8.0);
            if best.is_none_or(|(most, ..)| score > most) {
                best = Some((score, cut, difference < 0));
            }
            true
        });
        self.shared_cuts.reverse();
        best.filter(|&(score, ..)| score > 0.0).map(|(_, cut, high)| (cut, high))
    }

    /// A side of the minimum leaf of the tree whose leaves differ most. It is taken from the middle
    /// of the leaf's path, so that even a chain of a tree is halved.
    fn widest_cut(&self, place: usize) -> Side {
        let Problem { forest, grid, .. } = &*self.search.problem;
        let trees = forest.trees.iter().zip(self.spreads(place));
        let widest = trees.max_by_key(|(_, (least, most))| most - least);
        let leaves = widest.map_or(0..0, |(leaves, _)| leaves.clone());
        let minimum = leaves.filter_map(|leaf| Some((self.duals[place].cost(leaf)?, leaf))).min();
        let is_undecided = |&branch: &Branch| {
            let Cut { axis, rank, .. } = grid.cut_of(branch);
            self.bins[axis as usize].is_cut_by(rank)
        };
        let path: Vec<Branch> =
            minimum.iter().flat_map(|&(_, leaf)| forest.path(leaf)).filter(is_undecided).collect();
        // An open form varies in some tree, so that tree has a fork left.
        grid.side_of(path[path.len() / 2])
    }

    /// The part of the cell on one side of a cut.
    fn narrowed(mut self, cut: usize, high: bool) -> Self {
        let Search { problem, users, .. } = &*self.search;
        let Cut { axis, rank, .. } = problem.grid.cuts[cut];
        let bins = &mut self.bins[axis as usize];
        let decided = if high { bins.lo..rank + 1 } else { rank..bins.hi };
        *bins = bins.side(rank, high);
        for rank in decided {
            for dual in &mut self.duals {
                dual.rule_out(users, problem.grid.position(axis, rank), !high);
            }
        }
        self
    }

    /// Lets each tree in turn take its lowest leaf that fits those taken before.
    fn greedy(&self, place: usize) -> Greedy {
        let Search { problem, target, .. } = &*self.search;
        let Problem { forest, grid, goal, .. } = &**problem;
        let mut bins = self.bins.clone();
        let mut totals = vec![Totals { lowest: 0, highest: 0 }; target.forms.len()];
        let mut regret = (0, None);
        for leaves in &forest.trees {
            let obstacle = |leaf: usize| {
                forest.path(leaf).find(|&branch| {
                    let Cut { axis, rank, .. } = grid.cut_of(branch);
                    !bins[axis as usize].reaches(rank, branch.high)
                })
            };
            // The leaves cover the cell, so one always fits.
            let (mut taken, mut missed) = ((i64::MAX, leaves.start), (i64::MAX, None));
            for leaf in leaves.clone() {
                let Some(cost) = self.duals[place].cost(leaf).filter(|&cost| cost < taken.0) else {
                    continue;
                };
                match obstacle(leaf) {
                    None => taken = (cost, leaf),
                    branch if cost < missed.0 => missed = (cost, branch),
                    Some(_) => {}
                }
            }
            let loss = taken.0.saturating_sub(missed.0);
            if loss > regret.0 {
                regret = (loss, missed.1);
            }
            for branch in forest.path(taken.1) {
                let Cut { axis, rank, .. } = grid.cut_of(branch);
                bins[axis as usize] = bins[axis as usize].side(rank, branch.high);
            }
            for (total, &form) in totals.iter_mut().zip(&target.forms) {
                total.lowest += i64::from(goal.forms[form].costs[taken.1]);
                total.highest = total.lowest;
            }
        }
        Greedy { bins, totals, regret: regret.1.map(|branch| grid.side_of(branch)) }
    }

    /// The box of a greedy solution, if one witness is all that is wanted and that box is unsafe.
    fn unsafe_part(&self, greedy: &Greedy) -> Option<InputBox> {
        let setting = self.search.problem.setting;
        match (setting.aim, self.search.assess(&greedy.totals)) {
            (Aim::Witness, Assessment::Unsafe) => Some(self.inputs_of(&greedy.bins)),
            (Aim::Witness, Assessment::TooClose(remaining)) => {
                // Every tree has one leaf there, so one prediction settles it.
                let inputs = self.inputs_of(&greedy.bins);
                remaining.is_met(&setting.model.predict(&inputs.middle())).then_some(inputs)
            }
            _ => None,
        }
    }
}

impl Search<'_> {
    fn assess(&self, totals: &[Totals]) -> Assessment {
        self.problem.goal.assess(&self.target, |place| totals[place])
    }
}

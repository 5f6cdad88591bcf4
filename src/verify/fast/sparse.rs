//! The search for many inputs: tolls sharpen each cell's bound, and it is cut where the trees
//! dispute most.

use std::sync::Arc;

use super::dual::{Dispute, Dual, Users};
use super::goal::{Assessment, Totals};
use super::grid::{Cut, Steps};
use super::{FastCell, Problem};
use crate::space::InputBox;
use crate::verify::options::jitter;
use crate::verify::search::{Aim, Finding};

/// Tolls are revised for as long as that promises to close the cell in this many more sweeps.
const PATIENCE: i64 = 8;

struct Shared<'a> {
    problem: Arc<Problem<'a>>,
    users: Arc<Users>,
    clauses: Vec<usize>,
    /// The forms of those clauses, in rising order.
    forms: Vec<usize>,
}

#[derive(Clone)]
pub(in crate::verify) struct SparseCell<'a> {
    shared: Arc<Shared<'a>>,
    steps: Vec<Steps>,
    /// One for each form.
    duals: Vec<Dual>,
    /// The undecided cuts that several trees may still reach.
    disputed: Vec<u32>,
}

impl<'a> SparseCell<'a> {
    /// A cell of the whole box for each list of clauses.
    pub(super) fn roots(
        problem: &Arc<Problem<'a>>,
        searches: Vec<Vec<usize>>,
    ) -> impl Iterator<Item = Self> {
        let Problem { forest, grid, goal, .. } = &**problem;
        let users = Arc::new(Users::new(forest, grid));
        searches.into_iter().map(move |clauses| {
            let forms = goal.forms_of(&clauses);
            Self {
                steps: grid.whole().collect(),
                duals: forms
                    .iter()
                    .map(|&form| Dual::new(&goal.forms[form].costs, &users))
                    .collect(),
                disputed: users.shared_cuts().collect(),
                shared: Arc::new(Shared {
                    problem: Arc::clone(problem),
                    users: Arc::clone(&users),
                    clauses,
                    forms,
                }),
            }
        })
    }

    pub(super) fn inputs(&self) -> InputBox {
        self.inputs_of(&self.steps)
    }

    fn inputs_of(&self, steps: &[Steps]) -> InputBox {
        let Problem { setting, grid, .. } = &*self.shared.problem;
        grid.inputs(setting.inputs, steps.iter().copied())
    }

    pub(super) fn examine(mut self) -> Finding<FastCell<'a>> {
        let shared = Arc::clone(&self.shared);
        let Problem { setting, forest, goal, .. } = &*shared.problem;
        let mut totals: Vec<Totals> =
            (0..shared.forms.len()).map(|place| self.totals(place)).collect();
        let mut stalled: Option<(usize, Option<(usize, bool)>)> = None;
        for sweep in 0_u32.. {
            let place = match shared.assess(&totals) {
                Assessment::Safe => return Finding::Safe,
                Assessment::Unsafe => return Finding::Unsafe(self.inputs()),
                Assessment::TooClose(remaining) => {
                    return setting.too_close(self.inputs(), remaining);
                }
                Assessment::Open { form, .. } => shared.place(form),
            };
            if setting.aim == Aim::Witness
                && (sweep.is_power_of_two() || sweep == 0 || stalled.is_some())
                && let Some(steps) = self.guess(place)
            {
                return Finding::Unsafe(self.inputs_of(&steps));
            }
            if let Some((_, choice)) = stalled {
                let (cut, high_first) = choice.unwrap_or_else(|| (self.widest_cut(place), false));
                let halves =
                    [self.clone().narrowed(cut, high_first), self.narrowed(cut, !high_first)];
                return Finding::Split(halves.map(FastCell::Sparse).into());
            }
            let choice = self.sweep(place);
            let (before, now) = (totals[place].lowest, self.duals[place].lower_bound(forest));
            totals[place].lowest = before.max(now);
            let gap = goal.forms[shared.forms[place]].never_above.saturating_sub(now);
            if (now - before) * PATIENCE <= gap.max(0) {
                stalled = Some((place, choice));
            }
        }
        unreachable!("each sweep but the last closes part of a finite gap")
    }

    /// The cheapest and the dearest leaf in reach of each tree, without tolls.
    fn spreads(&self, place: usize) -> impl Iterator<Item = (i32, i32)> {
        let Problem { forest, goal, .. } = &*self.shared.problem;
        let costs = &goal.forms[self.shared.forms[place]].costs;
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
        let with_tolls = self.duals[place].lower_bound(&self.shared.problem.forest);
        Totals { lowest: with_tolls.max(lowest), highest }
    }

    /// Revises every toll once. Returns the most disputed cut, and whether its high side is cheaper.
    fn sweep(&mut self, place: usize) -> Option<(usize, bool)> {
        let Shared { problem, users, .. } = &*self.shared;
        let mut best: Option<(f64, usize, bool)> = None;
        let mut scratch = Vec::new();
        self.disputed.retain(|&cut| {
            let cut = cut as usize;
            let Cut { axis, rank, .. } = problem.grid.cuts[cut];
            if !self.steps[axis as usize].is_cut_by(rank) {
                return false;
            }
            let Some(Dispute { preference, tolls }) =
                self.duals[place].settle(users, cut, &mut scratch)
            else {
                return false;
            };
            let heat =
                (tolls - preference.abs()) as f64 * (1.0 + jitter(problem.setting.seed, cut) / 8.0);
            if best.is_none_or(|(most, ..)| heat > most) {
                best = Some((heat, cut, preference < 0));
            }
            true
        });
        self.disputed.reverse();
        best.filter(|&(heat, ..)| heat > 0.0).map(|(_, cut, high)| (cut, high))
    }

    /// The highest undecided cut of the tree whose leaves differ most.
    fn widest_cut(&self, place: usize) -> usize {
        let Problem { forest, grid, .. } = &*self.shared.problem;
        let widest = forest
            .trees
            .iter()
            .zip(self.spreads(place))
            .max_by_key(|(_, (least, most))| most - least);
        let mut leaves = widest.map_or(0..0, |(leaves, _)| leaves.clone());
        let leaf = leaves.find(|&leaf| self.duals[place].cost(leaf).is_some());
        let cuts =
            leaf.into_iter().flat_map(|leaf| forest.path(leaf)).map(|branch| grid.cut_of(branch));
        let cut = cuts.filter(|cut| self.steps[cut.axis as usize].is_cut_by(cut.rank)).last();
        let Cut { axis, rank, .. } =
            cut.expect("an open form varies in some tree, which has a fork left");
        grid.position(axis, rank)
    }

    /// The part of the cell on one side of a cut.
    fn narrowed(mut self, cut: usize, high: bool) -> Self {
        let Shared { problem, users, .. } = &*self.shared;
        let Cut { axis, rank, .. } = problem.grid.cuts[cut];
        let steps = &mut self.steps[axis as usize];
        let decided = if high { steps.lo..rank + 1 } else { rank..steps.hi };
        *steps = steps.side(rank, high);
        for rank in decided {
            for dual in &mut self.duals {
                dual.rule_out(users, problem.grid.position(axis, rank), !high);
            }
        }
        self
    }

    /// Lets each tree in turn take its cheapest leaf that fits those taken before.
    /// Returns the box that they share, if it is unsafe.
    fn guess(&self, place: usize) -> Option<Vec<Steps>> {
        let Shared { problem, forms, .. } = &*self.shared;
        let Problem { forest, grid, goal, .. } = &**problem;
        let mut steps = self.steps.clone();
        let mut totals = vec![Totals { lowest: 0, highest: 0 }; forms.len()];
        for leaves in &forest.trees {
            let fits = |leaf: usize| {
                forest.path(leaf).all(|branch| {
                    let cut = grid.cut_of(branch);
                    steps[cut.axis as usize].reaches(cut.rank, branch.high)
                })
            };
            let mut best: Option<(i64, usize)> = None;
            for leaf in leaves.clone() {
                let Some(cost) = self.duals[place].cost(leaf) else { continue };
                if best.is_none_or(|(least, _)| cost < least) && fits(leaf) {
                    best = Some((cost, leaf));
                }
            }
            let (_, leaf) = best?;
            for branch in forest.path(leaf) {
                let Cut { axis, rank, .. } = grid.cut_of(branch);
                steps[axis as usize] = steps[axis as usize].side(rank, branch.high);
            }
            for (total, &form) in totals.iter_mut().zip(forms) {
                total.lowest += i64::from(goal.forms[form].costs[leaf]);
                total.highest = total.lowest;
            }
        }
        matches!(self.shared.assess(&totals), Assessment::Unsafe).then_some(steps)
    }
}

impl Shared<'_> {
    fn place(&self, form: usize) -> usize {
        self.forms.partition_point(|&other| other < form)
    }

    fn assess(&self, totals: &[Totals]) -> Assessment {
        self.problem.goal.assess(&self.clauses, |form| totals[self.place(form)], |_| {})
    }
}

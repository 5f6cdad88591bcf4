//! The search for many inputs: tolls sharpen each cell's bound, and it is cut where the trees
//! dispute most.

mod dual;

use std::sync::Arc;

use self::dual::{Dispute, Dual, Users};
use super::forest::Branch;
use super::goal::{Assessment, Totals};
use super::grid::{Cut, Side, Steps};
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

/// A part of a cell in which each tree has one leaf.
struct Guess {
    steps: Vec<Steps>,
    totals: Vec<Totals>,
    /// The side that some tree would have gained most by, had the trees before it allowed.
    regret: Option<Side>,
}

impl<'a> SparseCell<'a> {
    /// A cell of the whole box for each list of clauses.
    pub(super) fn roots(
        problem: Problem<'a>,
        searches: Vec<Vec<usize>>,
    ) -> impl Iterator<Item = Self> {
        let users = Arc::new(Users::new(&problem.forest, &problem.grid));
        let problem = Arc::new(problem);
        searches.into_iter().map(move |clauses| {
            let Problem { grid, goal, .. } = &*problem;
            let forms = goal.forms_of(&clauses);
            Self {
                steps: grid.whole().collect(),
                duals: forms
                    .iter()
                    .map(|&form| Dual::new(&goal.forms[form].costs, &users))
                    .collect(),
                disputed: users.shared_cuts().collect(),
                shared: Arc::new(Shared {
                    problem: Arc::clone(&problem),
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
        let (mut stalled, mut disputed) = (false, None);
        for sweep in 0_u32.. {
            let place = match shared.assess(&totals) {
                Assessment::Safe => return Finding::Safe,
                Assessment::Unsafe => return Finding::Unsafe(self.inputs()),
                Assessment::TooClose(remaining) => {
                    return setting.too_close(self.inputs(), remaining);
                }
                Assessment::Open { form, .. } => shared.place(form),
            };
            if stalled || sweep.count_ones() <= 1 {
                let guess = self.guess(place);
                if let Some(inputs) = self.unsafe_part(&guess) {
                    return Finding::Unsafe(inputs);
                }
                if stalled {
                    let (cut, high) =
                        disputed.or(guess.regret).unwrap_or_else(|| self.widest_cut(place));
                    let halves = [self.clone().narrowed(cut, high), self.narrowed(cut, !high)];
                    return Finding::Split(halves.map(FastCell::Sparse).into());
                }
            }
            disputed = self.sweep(place);
            let (before, now) = (totals[place].lowest, self.duals[place].lower_bound(forest));
            totals[place].lowest = before.max(now);
            let gap = goal.forms[shared.forms[place]].never_above.saturating_sub(now);
            stalled = (now - before) * PATIENCE <= gap.max(0);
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

    /// Revises every toll once. Returns the cheaper side of the most disputed cut.
    fn sweep(&mut self, place: usize) -> Option<Side> {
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

    /// A side of the cheapest leaf of the tree whose leaves differ most. It is taken from the middle
    /// of the leaf's path, so that even a chain of a tree is halved.
    fn widest_cut(&self, place: usize) -> Side {
        let Problem { forest, grid, .. } = &*self.shared.problem;
        let trees = forest.trees.iter().zip(self.spreads(place));
        let widest = trees.max_by_key(|(_, (least, most))| most - least);
        let leaves = widest.map_or(0..0, |(leaves, _)| leaves.clone());
        let cheapest = leaves.filter_map(|leaf| Some((self.duals[place].cost(leaf)?, leaf))).min();
        let is_undecided = |&branch: &Branch| {
            let Cut { axis, rank, .. } = grid.cut_of(branch);
            self.steps[axis as usize].is_cut_by(rank)
        };
        let path: Vec<Branch> =
            cheapest.iter().flat_map(|&(_, leaf)| forest.path(leaf)).filter(is_undecided).collect();
        // An open form varies in some tree, so that tree has a fork left.
        grid.side_of(path[path.len() / 2])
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
    fn guess(&self, place: usize) -> Guess {
        let Shared { problem, forms, .. } = &*self.shared;
        let Problem { forest, grid, goal, .. } = &**problem;
        let mut steps = self.steps.clone();
        let mut totals = vec![Totals { lowest: 0, highest: 0 }; forms.len()];
        let mut regret = (0, None);
        for leaves in &forest.trees {
            let obstacle = |leaf: usize| {
                forest.path(leaf).find(|&branch| {
                    let Cut { axis, rank, .. } = grid.cut_of(branch);
                    !steps[axis as usize].reaches(rank, branch.high)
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
                steps[axis as usize] = steps[axis as usize].side(rank, branch.high);
            }
            for (total, &form) in totals.iter_mut().zip(forms) {
                total.lowest += i64::from(goal.forms[form].costs[taken.1]);
                total.highest = total.lowest;
            }
        }
        Guess { steps, totals, regret: regret.1.map(|branch| grid.side_of(branch)) }
    }

    /// The box of a guess, if one witness is all that is wanted and that box is unsafe.
    fn unsafe_part(&self, guess: &Guess) -> Option<InputBox> {
        let setting = self.shared.problem.setting;
        match (setting.aim, self.shared.assess(&guess.totals)) {
            (Aim::Witness, Assessment::Unsafe) => Some(self.inputs_of(&guess.steps)),
            (Aim::Witness, Assessment::TooClose(remaining)) => {
                // Every tree has one leaf there, so one prediction settles it.
                let inputs = self.inputs_of(&guess.steps);
                remaining.is_met(&setting.model.predict(&inputs.middle())).then_some(inputs)
            }
            _ => None,
        }
    }
}

impl Shared<'_> {
    fn place(&self, form: usize) -> usize {
        self.forms.partition_point(|&other| other < form)
    }

    fn assess(&self, totals: &[Totals]) -> Assessment {
        self.problem.goal.assess(&self.clauses, |form| totals[self.place(form)])
    }
}

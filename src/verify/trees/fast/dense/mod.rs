//! The search for few inputs. A cell keeps each tree's cheapest and dearest leaf in reach, and is
//! cut where the cheapest leaves disagree.

mod cut;
mod extent;
mod track;

use std::sync::{Arc, OnceLock};

use self::extent::Extent;
use self::track::{Ranking, Track};
use super::goal::Assessment;
use super::{FastCell, Problem};
use crate::space::InputBox;
use crate::verify::search::Finding;

/// The chance of a clause below which its weakest form is left to close it alone.
const NEARLY_CLOSED: f64 = 0.1;

/// What the cells of all searches of one box share.
struct Leaves<'a> {
    problem: Problem<'a>,
    extents: Arc<Vec<Extent>>,
    /// For each form. It is sorted at the first cut, which many searches never make.
    rankings: Vec<OnceLock<Ranking>>,
}

/// What the cells of one search share.
struct Search<'a> {
    leaves: Arc<Leaves<'a>>,
    clauses: Vec<usize>,
    /// The forms of those clauses, in rising order.
    forms: Vec<usize>,
}

pub(in crate::verify) struct DenseCell<'a> {
    search: Arc<Search<'a>>,
    extent: Extent,
    /// One for each form of the search.
    tracks: Vec<Track>,
    assessment: Assessment,
}

impl Search<'_> {
    fn place(&self, form: usize) -> usize {
        self.forms.partition_point(|&other| other < form)
    }

    fn ranking(&self, place: usize) -> &Ranking {
        let (Problem { forest, goal, .. }, form) = (&self.leaves.problem, self.forms[place]);
        self.leaves.rankings[form].get_or_init(|| {
            Ranking::new(&forest.trees, &goal.forms[form].costs, Arc::clone(&self.leaves.extents))
        })
    }

    fn assess(&self, tracks: &[Track]) -> Assessment {
        self.leaves.problem.goal.assess(&self.clauses, |form| tracks[self.place(form)].totals)
    }
}

impl<'a> DenseCell<'a> {
    pub(super) fn suits(problem: &Problem) -> bool {
        Extent::whole(&problem.grid).is_some()
    }

    /// A cell of the whole box for each list of clauses. The problem must suit.
    pub(super) fn roots(
        problem: Problem<'a>,
        searches: Vec<Vec<usize>>,
    ) -> impl Iterator<Item = Self> {
        let extent = Extent::whole(&problem.grid).expect("the problem suits");
        let extents = Arc::new(extent.of_leaves(&problem.forest, &problem.grid));
        let rankings = problem.goal.forms.iter().map(|_| OnceLock::new()).collect();
        let leaves = Arc::new(Leaves { problem, extents, rankings });
        searches.into_iter().map(move |clauses| {
            let Problem { forest, goal, .. } = &leaves.problem;
            let forms = goal.forms_of(&clauses);
            let whole = |&form: &usize| Track::whole(&forest.trees, goal.forms[form].highest);
            let tracks: Vec<Track> = forms.iter().map(whole).collect();
            let search = Arc::new(Search { leaves: Arc::clone(&leaves), clauses, forms });
            let assessment = search.assess(&tracks);
            Self { search, extent, tracks, assessment }
        })
    }

    pub(super) fn inputs(&self) -> InputBox {
        let Problem { setting, grid, .. } = &self.search.leaves.problem;
        grid.inputs(setting.inputs, self.extent.steps())
    }

    pub(super) fn examine(self) -> Finding<FastCell<'a>> {
        let problem = &self.search.leaves.problem;
        match &self.assessment {
            Assessment::Safe => Finding::Safe,
            Assessment::Unsafe => Finding::Unsafe(self.inputs()),
            Assessment::TooClose(remaining) => {
                problem.setting.too_close(self.inputs(), remaining.clone())
            }
            &Assessment::Open { form, .. } => {
                let lead = self.search.place(form);
                let voters = self.tracks[lead].voters(self.search.ranking(lead));
                let cut = cut::choose(voters, &self.extent, problem.setting.seed);
                let low = Self::part(
                    Arc::clone(&self.search),
                    self.tracks.clone(),
                    self.extent.side(cut, false),
                );
                let mut halves =
                    [low, Self::part(self.search, self.tracks, self.extent.side(cut, true))];
                if halves[1].chance() > halves[0].chance() {
                    halves.reverse();
                }
                Finding::Split(halves.map(FastCell::Dense).into())
            }
        }
    }

    /// The cell for a part of one with these `tracks`. What bounds a cell bounds its parts too, so
    /// while one form is close to closing the cell, the others are not brought up to date.
    fn part(search: Arc<Search<'a>>, mut tracks: Vec<Track>, extent: Extent) -> Self {
        let mut is_current = vec![false; tracks.len()];
        let mut assessment = search.assess(&tracks);
        while let Assessment::Open { form, chance } = assessment {
            let mut wanted = [search.place(form)]
                .into_iter()
                .chain((0..tracks.len()).filter(|_| chance > NEARLY_CLOSED));
            let Some(place) = wanted.find(|&place| !is_current[place]) else { break };
            is_current[place] = true;
            let steps = tracks[place].raise(search.ranking(place), &extent);
            if let Assessment::Safe = search.assess(&tracks) {
                return Self { search, extent, tracks: Vec::new(), assessment: Assessment::Safe };
            }
            tracks[place].lower(search.ranking(place), &extent, steps);
            assessment = search.assess(&tracks);
        }
        Self { search, extent, tracks, assessment }
    }

    fn chance(&self) -> f64 {
        match self.assessment {
            Assessment::Safe => f64::NEG_INFINITY,
            Assessment::Open { chance, .. } => chance,
            Assessment::Unsafe | Assessment::TooClose(_) => f64::INFINITY,
        }
    }
}

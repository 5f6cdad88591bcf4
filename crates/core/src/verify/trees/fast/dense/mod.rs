//! The search for few inputs. A cell keeps each tree's minimum and maximum leaf in reach, and is
//! cut where the minima disagree.

mod bounds;
mod cut;
mod extent;

use std::sync::{Arc, OnceLock};

use self::bounds::{FormBounds, Ranking};
pub(super) use self::extent::Extent;
use super::goal::{Assessment, Target};
use super::{FastCell, Problem};
use crate::space::InputBox;
use crate::verify::search::Finding;

/// The chance of a clause below which only its least likely form is kept up to date.
const NEARLY_REFUTED: f64 = 0.1;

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
    target: Target,
}

pub(in crate::verify) struct DenseCell<'a> {
    search: Arc<Search<'a>>,
    extent: Extent,
    /// One for each form of the search.
    bounds: Vec<FormBounds>,
    assessment: Assessment,
}

impl Search<'_> {
    fn ranking(&self, place: usize) -> &Ranking {
        let (Problem { forest, goal, .. }, form) = (&self.leaves.problem, self.target.forms[place]);
        self.leaves.rankings[form].get_or_init(|| {
            Ranking::new(&forest.trees, &goal.forms[form].costs, Arc::clone(&self.leaves.extents))
        })
    }

    fn assess(&self, bounds: &[FormBounds]) -> Assessment {
        self.leaves.problem.goal.assess(&self.target, |place| bounds[place].totals)
    }
}

impl<'a> DenseCell<'a> {
    /// A cell of the whole box, which is `extent`, for each target.
    pub(super) fn roots(
        problem: Problem<'a>,
        extent: Extent,
        targets: Vec<Target>,
    ) -> impl Iterator<Item = Self> {
        let extents = Arc::new(extent.of_leaves(&problem.forest, &problem.grid));
        let rankings = problem.goal.forms.iter().map(|_| OnceLock::new()).collect();
        let leaves = Arc::new(Leaves { problem, extents, rankings });
        targets.into_iter().map(move |target| {
            let Problem { forest, goal, .. } = &leaves.problem;
            let whole = |&form: &usize| FormBounds::whole(&forest.trees, goal.forms[form].highest);
            let bounds: Vec<FormBounds> = target.forms.iter().map(whole).collect();
            let search = Arc::new(Search { leaves: Arc::clone(&leaves), target });
            let assessment = search.assess(&bounds);
            Self { search, extent, bounds, assessment }
        })
    }

    pub(super) fn inputs(&self) -> InputBox {
        let Problem { setting, grid, .. } = &self.search.leaves.problem;
        grid.inputs(setting.inputs, self.extent.bins())
    }

    /// The clause that it looks for, if it is the first cell of a search for one alone.
    pub(super) fn begins_clause(&self) -> Option<usize> {
        let Problem { grid, goal, .. } = &self.search.leaves.problem;
        let is_whole = grid.whole().zip(self.extent.bins()).all(|(whole, own)| whole == own);
        goal.only_clause(&self.search.target).filter(|_| is_whole)
    }

    pub(super) fn examine(self) -> Finding<FastCell<'a>> {
        let problem = &self.search.leaves.problem;
        match &self.assessment {
            Assessment::Safe => Finding::Safe,
            Assessment::Unsafe => Finding::Unsafe(self.inputs()),
            Assessment::TooClose(remaining) => {
                problem.setting.too_close(self.inputs(), remaining.clone())
            }
            &Assessment::Open(place, _) => {
                let minima = self.bounds[place].weighted_minima(self.search.ranking(place));
                let cut = cut::choose(minima, &self.extent, problem.setting.seed);
                let [low, high] = [false, true].map(|high| self.extent.side(cut, high));
                let low = Self::part(Arc::clone(&self.search), self.bounds.clone(), low);
                let mut halves = [low, Self::part(self.search, self.bounds, high)];
                if halves[1].chance() > halves[0].chance() {
                    halves.reverse();
                }
                Finding::Split(halves.map(FastCell::Dense).into())
            }
        }
    }

    /// The cell for a part of one with these `bounds`. What bounds a cell bounds its parts too, so
    /// while one form nearly proves the cell safe, the others are not brought up to date.
    fn part(search: Arc<Search<'a>>, mut bounds: Vec<FormBounds>, extent: Extent) -> Self {
        let mut is_current = vec![false; bounds.len()];
        let mut assessment = search.assess(&bounds);
        while let Assessment::Open(first, chance) = assessment {
            let others = (0..bounds.len()).filter(|_| chance > NEARLY_REFUTED);
            let mut wanted = [first].into_iter().chain(others);
            let Some(place) = wanted.find(|&place| !is_current[place]) else { break };
            is_current[place] = true;
            let steps = bounds[place].raise_minima(search.ranking(place), &extent);
            if let Assessment::Safe = search.assess(&bounds) {
                return Self { search, extent, bounds: Vec::new(), assessment: Assessment::Safe };
            }
            bounds[place].lower_maxima(search.ranking(place), &extent, steps);
            assessment = search.assess(&bounds);
        }
        Self { search, extent, bounds, assessment }
    }

    fn chance(&self) -> f64 {
        match self.assessment {
            Assessment::Safe => f64::NEG_INFINITY,
            Assessment::Open(_, chance) => chance,
            Assessment::Unsafe | Assessment::TooClose(_) => f64::INFINITY,
        }
    }
}

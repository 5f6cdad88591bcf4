//! The default engine. It refines boxes as `vote` does, with a sharper bound and a better order.
//!
//! It bounds each inequality of the property leaf by leaf, in integers that are rounded the safe
//! way. What is too close to call in those terms goes to `vote`, which is exact.

mod dense;
mod forest;
mod form;
mod goal;
mod grid;
mod rounding;
mod sparse;

use self::dense::{DenseCell, Extent};
use self::forest::Forest;
use self::goal::Goal;
use self::grid::Grid;
pub(super) use self::rounding::Arithmetic;
use self::sparse::SparseCell;
use super::vote::VoteCell;
use crate::model::ensemble::Ensemble;
use crate::property::Condition;
use crate::space::InputBox;
use crate::verify::options::TreeOrder::Spread;
use crate::verify::proof::trace::Outline;
use crate::verify::search::{Aim, Finding, Subproblem};
use crate::verify::verdict::Stats;

pub(in crate::verify) enum FastCell<'a> {
    /// A box of the property that is not compiled yet. The condition mentions no absent output.
    Whole(Setting<'a>, Condition),
    /// Few inputs matter, each with many thresholds.
    Dense(DenseCell<'a>),
    /// Many inputs matter.
    Sparse(SparseCell<'a>),
    TooClose(VoteCell<'a>),
}

#[derive(Clone, Copy)]
pub(in crate::verify) struct Setting<'a> {
    pub model: &'a Ensemble,
    pub inputs: &'a InputBox,
    pub aim: Aim,
    pub seed: u64,
}

/// One box of a property, compiled.
struct Problem<'a> {
    setting: Setting<'a>,
    forest: Forest,
    grid: Grid,
    goal: Goal,
}

impl Subproblem for FastCell<'_> {
    fn inputs(&self) -> InputBox {
        match self {
            Self::Whole(setting, _) => setting.inputs.clone(),
            Self::Dense(cell) => cell.inputs(),
            Self::Sparse(cell) => cell.inputs(),
            Self::TooClose(cell) => cell.inputs(),
        }
    }

    fn examine(self, stats: &mut Stats) -> Finding<Self> {
        match self {
            Self::Whole(setting, violation) => setting.compile(violation, stats),
            Self::Dense(cell) => cell.examine(),
            Self::Sparse(cell) => cell.examine(),
            Self::TooClose(cell) => cell.refine(stats, Self::TooClose),
        }
    }

    fn outline(&self) -> Option<Outline> {
        let clause = match self {
            Self::Dense(cell) => cell.begins_clause(),
            Self::Sparse(_) => return None,
            Self::Whole(..) | Self::TooClose(_) => None,
        };
        Some(Outline { sides: self.inputs(), clause })
    }
}

impl<'a> Setting<'a> {
    fn compile(self, violation: Condition, stats: &mut Stats) -> Finding<FastCell<'a>> {
        let forest = Forest::new(self.model, self.inputs, &violation);
        stats.saw(forest.trees.len(), forest.leaves.len());
        let goal = Goal::new(&forest, violation);
        if goal.clauses.is_empty() {
            return Finding::Safe;
        }
        if goal.clauses.iter().any(Vec::is_empty) {
            return Finding::Unsafe(self.inputs.clone());
        }
        let grid = Grid::new(&forest);
        let problem = Problem { setting: self, forest, grid, goal };
        // To find a witness, each clause is a search of its own. A list needs them together.
        let clauses = 0..problem.goal.clauses.len();
        let targets = match self.aim {
            Aim::Witness => clauses.map(|clause| problem.goal.target(vec![clause])).collect(),
            Aim::Everything => vec![problem.goal.target(clauses.collect())],
        };
        Finding::Split(match Extent::whole(&problem.grid) {
            Some(all) => DenseCell::roots(problem, all, targets).map(FastCell::Dense).collect(),
            None => SparseCell::roots(problem, targets).map(FastCell::Sparse).collect(),
        })
    }

    /// Leaves what remains of the condition in `inputs` to the exact engine.
    fn too_close(self, inputs: InputBox, remaining: Condition) -> Finding<FastCell<'a>> {
        let cell = VoteCell::new(self.model, inputs, Box::new(remaining), Spread, self.seed);
        Finding::Split(vec![FastCell::TooClose(cell)])
    }
}

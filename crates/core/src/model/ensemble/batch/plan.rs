//! The trees' splits as batches need them, worked out on first use and then kept.

use std::fmt;
use std::ops::{Deref, DerefMut};
use std::sync::{Arc, OnceLock};

use super::grid::Grids;
use super::group::Group;
use super::ranks::Thresholds;
use crate::model::ensemble::{Ensemble, Shape, Tree};

pub(super) struct Plan {
    pub thresholds: Thresholds,
    groups: Vec<Group>,
    pub has_free_trees: bool,
    /// The same trees again: the first as grids, and the groups of the others.
    with_grids: OnceLock<Option<(Grids, Vec<Group>)>>,
}

/// Fewer rows than this do not repay making grids.
const MIN_GRID_ROWS: usize = 1024;

impl Plan {
    /// The best way through all trees for so many `rows`.
    pub fn parts(&self, ensemble: &Ensemble, rows: usize) -> (Option<&Grids>, &[Group]) {
        if rows >= MIN_GRID_ROWS {
            self.with_grids.get_or_init(|| {
                let grids = Grids::new(ensemble, &self.thresholds)?;
                let others = Group::all(ensemble.trees(), grids.trees, &self.thresholds);
                Some((grids, others))
            });
        }
        match self.with_grids.get() {
            Some(Some((grids, others))) => (Some(grids), others),
            _ => (None, &self.groups),
        }
    }
}

/// An ensemble's trees. The only way to change them drops their plan, so it is never stale.
#[derive(Clone)]
pub(in crate::model::ensemble) struct Trees {
    trees: Vec<Tree>,
    plan: OnceLock<Arc<Plan>>,
}

impl Trees {
    pub fn into_vec(self) -> Vec<Tree> {
        self.trees
    }

    pub(super) fn has_plan(&self) -> bool {
        self.plan.get().is_some()
    }

    pub(super) fn plan(&self) -> &Plan {
        self.plan.get_or_init(|| {
            let thresholds = Thresholds::new(self.iter().flat_map(Tree::splits));
            let has_free_trees = self.iter().any(|tree| matches!(tree.shape(), Shape::Nodes(_)));
            let groups = Group::all(self, 0, &thresholds);
            Arc::new(Plan { groups, thresholds, has_free_trees, with_grids: OnceLock::new() })
        })
    }
}

impl From<Vec<Tree>> for Trees {
    fn from(trees: Vec<Tree>) -> Self {
        Self { trees, plan: OnceLock::new() }
    }
}

impl Deref for Trees {
    type Target = Vec<Tree>;

    fn deref(&self) -> &Vec<Tree> {
        &self.trees
    }
}

impl DerefMut for Trees {
    fn deref_mut(&mut self) -> &mut Vec<Tree> {
        self.plan.take();
        &mut self.trees
    }
}

impl PartialEq for Trees {
    fn eq(&self, other: &Self) -> bool {
        self.trees == other.trees
    }
}

impl fmt::Debug for Trees {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.trees.fmt(formatter)
    }
}

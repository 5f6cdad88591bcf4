//! The trees' splits as batches need them, worked out on first use and then kept.

use std::fmt;
use std::ops::{Deref, DerefMut};
use std::sync::{Arc, OnceLock};

use super::group::Group;
use super::ranks::Thresholds;
use crate::model::ensemble::{Shape, Tree};

pub(super) struct Plan {
    pub thresholds: Thresholds,
    pub groups: Vec<Group>,
    /// Sorting the rows pays only for free-form trees.
    pub sorts_rows: bool,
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
            let sorts_rows = self.iter().any(|tree| matches!(tree.shape(), Shape::Nodes(_)));
            Arc::new(Plan { groups: Group::all(self, &thresholds), thresholds, sorts_rows })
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

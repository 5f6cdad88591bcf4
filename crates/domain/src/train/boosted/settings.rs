//! What can be set about boosting.

use acasxu_core::{Result, limits};
use serde::{Deserialize, Serialize};

use crate::train::check_range;

/// Gradient-boosted trees with a value for every output in each leaf.
///
/// The defaults are the paper's model: 200 oblivious trees of depth 10. The same data and seed give
/// the same bits at any number of threads and on every SIMD path.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Boosted {
    /// What the outputs are fitted to.
    pub objective: Objective,
    /// How many trees there are.
    pub trees: usize,
    /// The levels of an oblivious tree, or the most levels when `leaves` is set.
    pub depth: usize,
    /// Grows free-form trees with this many leaves, best split first, in place of oblivious ones.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub leaves: Option<usize>,
    /// The share of each Newton step that is taken.
    pub learning_rate: f64,
    /// The penalty on the square of a leaf's values.
    pub l2: f64,
    /// That penalty while splits are chosen. It is higher, since fewer rows are more easily fitted.
    pub split_l2: f64,
    /// The largest Newton step of a class score.
    pub max_step: f64,
    /// Into how many ranges each input is cut. Splits lie between them.
    pub bins: usize,
    /// How many rows a tree's leaves are fitted to. Rows with larger errors are drawn more often.
    pub leaf_rows: RowCount,
    /// How many of those its splits are chosen on.
    pub split_rows: RowCount,
    /// How many trees share one draw of `leaf_rows`.
    pub redraw_every: usize,
    /// For [`Objective::Costs`]: the difference in cost that counts as one unit of class score.
    pub cost_scale: f64,
    /// For [`Objective::Costs`]: the weight of the costs' squared error beside the label's loss.
    pub cost_weight: f64,
}

impl Default for Boosted {
    fn default() -> Self {
        Self {
            objective: Objective::Advisories,
            trees: 200,
            depth: 10,
            leaves: None,
            learning_rate: 0.5,
            l2: 3.0,
            split_l2: 30.0,
            max_step: 2.0,
            bins: 255,
            leaf_rows: RowCount::About(120_000),
            split_rows: RowCount::About(40_000),
            redraw_every: 20,
            cost_scale: 0.4,
            cost_weight: 0.0002,
        }
    }
}

/// No model may have more leaves than this in all, which is about 4 GB of them.
const MAX_LEAVES: usize = 100_000_000;

impl Boosted {
    /// Refuses settings that cannot be trained with.
    pub fn check(&self) -> Result<()> {
        let leaves = match self.leaves {
            Some(leaves) => {
                check_range("leaves", leaves, 2..=1 << u16::BITS)?;
                check_range("depth", self.depth, 1..=64)?;
                leaves
            }
            None => {
                check_range("depth", self.depth, 1..=limits::OBLIVIOUS_DEPTH.max as usize)?;
                1 << self.depth
            }
        };
        let most_trees = (MAX_LEAVES / leaves).min(limits::TREES.max as usize);
        check_range("trees", self.trees, 1..=most_trees)?;
        check_range("learning_rate", self.learning_rate, 1e-6..=1.0)?;
        check_range("l2", self.l2, 0.0..=1e9)?;
        check_range("split_l2", self.split_l2, 1e-3..=1e9)?;
        check_range("max_step", self.max_step, 1e-3..=100.0)?;
        check_range("bins", self.bins, 2..=256)?;
        check_range("leaf_rows", self.leaf_rows.or_all(), 1..=usize::MAX)?;
        check_range("split_rows", self.split_rows.or_all(), 1..=usize::MAX)?;
        check_range("redraw_every", self.redraw_every, 1..=1000)?;
        check_range("cost_scale", self.cost_scale, 1e-3..=1e6)?;
        check_range("cost_weight", self.cost_weight, 1e-6..=1e3)
    }
}

/// What a model's outputs are fitted to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Objective {
    /// The label alone. The outputs are negated class scores.
    Advisories,
    /// The real costs, and with them the label.
    Costs,
}

/// A number of rows, or `"all"`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", expecting = "expected a number of rows, or \"all\"")]
pub enum RowCount {
    /// Every row.
    All,
    /// A draw of about this many, or every row if there are no more.
    #[serde(untagged)]
    About(usize),
}

impl RowCount {
    pub(super) fn or_all(self) -> usize {
        match self {
            Self::All => usize::MAX,
            Self::About(count) => count,
        }
    }
}

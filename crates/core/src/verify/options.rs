//! How to search, and for how long.

use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::verdict::StopReason;
use crate::cancel::Cancel;

/// The algorithm that decides a query. Both give the same verdicts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Engine {
    /// Bounds the property's own inequalities, leaf by leaf
    #[default]
    Fast,
    /// The paper's Algorithm 1, kept as the reference
    Vote,
}

/// The tree that [`Engine::Vote`] refines next.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TreeOrder {
    /// The first that is still undecided, as in the paper
    #[default]
    Stored,
    /// The one whose reachable leaves differ most
    Spread,
}

/// The settings of a search. The default has no limit of any kind.
#[derive(Clone, Debug, Default)]
pub struct VerifyOptions {
    /// The algorithm.
    pub engine: Engine,
    /// The wall-clock time after which the answer is unknown.
    pub timeout: Option<Duration>,
    /// The number of boxes after which the answer is unknown, the same on every machine.
    pub node_budget: Option<u64>,
    /// Varies the order of the search, and so its time and its witness, but never a verdict.
    pub seed: u64,
    /// Which tree [`Engine::Vote`] refines next.
    pub tree_order: TreeOrder,
    /// Stops the search from another thread.
    pub cancel: Cancel,
}

impl VerifyOptions {
    /// The same, with this limit on nodes.
    #[must_use]
    pub fn with_node_budget(&self, nodes: u64) -> Self {
        Self { node_budget: Some(nodes), ..self.clone() }
    }

    /// The same, to be stopped by `cancel`.
    #[must_use]
    pub fn with_cancel(self, cancel: Cancel) -> Self {
        Self { cancel, ..self }
    }
}

/// What is left to spend. Several searches can draw on one budget.
#[derive(Clone, Debug)]
pub struct Budget {
    pub deadline: Option<Instant>,
    cancel: Cancel,
    pub nodes: u64,
    /// A cell this many cuts deep is not cut again, and may stay undecided.
    pub depth: usize,
    /// A list that has more boxes than this is not continued.
    pub boxes: usize,
    /// Whether a search may use the other threads too.
    pub parallel: bool,
    /// Whether it ends at the first box that it can never decide, since it can then prove nothing.
    pub ends_when_unsure: bool,
    /// Whether a search lists what it leaves unproved, so that another can go on from there.
    pub lists_unproved: bool,
    /// Whether it notes its cuts, for a proof.
    pub is_traced: bool,
}

impl Budget {
    pub fn starting_now(options: &VerifyOptions) -> Self {
        Self {
            deadline: options.timeout.and_then(|timeout| Instant::now().checked_add(timeout)),
            cancel: options.cancel.clone(),
            nodes: options.node_budget.unwrap_or(u64::MAX),
            depth: usize::MAX,
            boxes: usize::MAX,
            parallel: true,
            ends_when_unsure: false,
            lists_unproved: false,
            is_traced: false,
        }
    }

    pub fn is_late(&self) -> bool {
        self.deadline.is_some_and(|deadline| Instant::now() >= deadline)
            || self.cancel.is_cancelled()
    }

    /// Why no more may be spent, if that is so.
    pub fn stop_reason(&self) -> Option<StopReason> {
        match self.nodes {
            _ if self.cancel.is_cancelled() => Some(StopReason::Cancelled),
            0 => Some(StopReason::NodeBudget),
            _ => self.is_late().then_some(StopReason::Timeout),
        }
    }
}

/// A number from 0 up to 1 that is 0 under seed 0, and otherwise varies with `seed` and `key`.
pub(super) fn jitter(seed: u64, key: usize) -> f64 {
    let odd = (2 * key as u64 + 1).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    let mixed = seed.wrapping_mul(odd);
    ((mixed ^ (mixed >> 29)).wrapping_mul(odd) >> 11) as f64 / (1u64 << 53) as f64
}

//! The two engines for tree ensembles: `vote`, the paper's algorithm, and `fast`, the default.

pub(super) mod checker;
pub(super) mod classes;
pub(super) mod fast;
pub(super) mod leaves;
pub(super) mod reach;
pub(super) mod vote;

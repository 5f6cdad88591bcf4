//! Proving or refuting properties of tree ensembles. `docs/verdicts.md` says what an answer means.

mod checker;
mod classes;
mod extremes;
mod falsify;
mod fast;
mod measure;
mod options;
mod query;
mod reach;
mod robustness;
mod search;
#[cfg(test)]
pub(crate) mod tests;
mod vacuity;
mod verdict;
mod violations;
mod vote;

pub use checker::{Check, Checker};
pub use classes::{EquivalenceClass, equivalence_classes};
pub(crate) use extremes::deepest;
pub use extremes::{OutputRange, output_range};
pub use falsify::falsify;
pub(crate) use measure::Measure;
pub use options::{Engine, TreeOrder, VerifyOptions};
pub(crate) use query::Query;
pub use query::{verify, verify_with};
pub(crate) use reach::{bound_outputs, refine};
pub(crate) use robustness::{Noise, Stability};
pub use verdict::{Outcome, Stats, StopReason, Undecided, Verdict, Witness};
pub(crate) use violations::{Listing, list};
pub use violations::{Violations, violations};

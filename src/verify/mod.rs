//! Proving or refuting properties of tree ensembles and neural networks.
//!
//! `docs/verdicts.md` says what an answer means.

mod climb;
mod deadline;
mod derived;
mod extremes;
mod falsify;
mod measure;
mod networks;
mod options;
mod proof;
mod query;
mod robustness;
mod search;
mod subject;
#[cfg(test)]
pub(crate) mod tests;
mod trees;
mod vacuity;
mod verdict;
mod violations;

pub(crate) use deadline::Deadline;
pub use extremes::{OutputRange, output_range};
pub(crate) use extremes::{maximum_margin, range_of};
pub use falsify::falsify;
pub(crate) use falsify::falsify_knowing;
pub(crate) use measure::Measure;
pub use options::{Engine, TreeOrder, VerifyOptions};
pub(crate) use proof::{NoProof, Proof};
pub(crate) use query::{Query, decide, prove};
pub use query::{verify, verify_with};
pub(crate) use robustness::{Noise, Radius, Stability};
pub(crate) use subject::Subject;
pub use trees::checker::{Check, Checker};
pub use trees::classes::{EquivalenceClass, equivalence_classes};
pub(crate) use trees::reach::{bound_outputs, refine};
pub use verdict::{Outcome, Stats, StopReason, Undecided, Verdict, Witness};
pub(crate) use violations::{Listing, list, measure_violations};
pub use violations::{Violations, violations};

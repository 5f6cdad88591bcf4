//! Proving or refuting properties of tree ensembles and neural networks.
//!
//! `docs/verdicts.md` says what an answer means.

mod climb;
mod deadline;
mod derived;
mod estimate;
mod extremes;
mod falsify;
mod measure;
mod networks;
mod options;
mod proof;
mod provable;
mod query;
mod related;
mod remainder;
mod robustness;
mod search;
#[cfg(test)]
mod tests;
mod trees;
mod vacuity;
mod verdict;
mod violations;
mod winners;

pub use deadline::Deadline;
pub use estimate::{Estimate, Z_95};
pub(crate) use extremes::maximum_margin;
pub use extremes::{OutputRange, output_range};
pub use falsify::falsify;
pub use measure::Measure;
pub use options::{Engine, TreeOrder, VerifyOptions};
pub use proof::{NoProof, Proof};
pub use provable::Provable;
pub use query::{Query, prove};
pub use query::{verify, verify_with};
pub use robustness::{Noise, Radius, Stability};
pub use trees::checker::{Check, Checker};
pub use trees::classes::{EquivalenceClass, equivalence_classes};
pub(crate) use trees::reach::{bound_outputs, refine};
pub use verdict::{Answer, Outcome, Stats, StopReason, Undecided, Verdict, Witness};
pub use violations::{Listing, list};
pub use violations::{Violations, violations};
pub use winners::{Bits, Winners, each_bit};

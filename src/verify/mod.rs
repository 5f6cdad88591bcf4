//! Proving or refuting properties of tree ensembles.

mod verdict;

pub use verdict::{Outcome, Stats, StopReason, Undecided, Verdict, Witness};

//! Models, properties and the verifiers. The crate `acasxu` re-exports what programs need of it.

// Each group of modules imports only from the groups above it.
pub mod cancel;
pub mod error;
pub mod files;
pub mod limits;
pub mod memory;
pub mod random;
pub mod secrets;
pub mod simd;
pub mod space;

pub mod dataset;
pub mod model;
pub mod property;

pub mod verify;

pub mod repair;

#[cfg(any(test, feature = "testing"))]
pub mod tests;

pub use cancel::Cancel;
pub use dataset::Dataset;
pub use error::{Error, ErrorKind, Result};
pub use model::ensemble::{Ensemble, Node, Split, Tree};
pub use model::network::NetworkModel;
pub use model::{DerivedModel, Model, OutputKind, Predictor};
pub use property::{Property, Relation, Requirement};
pub use repair::{Repair, repair};
pub use space::{InputBox, Interval};
pub use verify::{
    Check, Checker, Engine, EquivalenceClass, Estimate, Outcome, OutputRange, Provable, Stats,
    StopReason, TreeOrder, Undecided, Verdict, VerifyOptions, Violations, Witness,
    equivalence_classes, falsify, output_range, verify, verify_with, violations,
};

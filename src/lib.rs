//! Tree ensembles for the ACAS Xu collision-avoidance study: train, import, map and verify them.
//!
//! Inputs are in feet, radians and feet a second. Outputs are costs, and the lowest wins.
//!
//! ```
//! use acasxu::{Advisory, Ensemble, Input, Interval, OutputKind, Property, Requirement};
//! use acasxu::{Split, Tree, Verdict, VerifyOptions, repair, verify, violations};
//!
//! // One tree: a strong right turn within 500 ft, and no conflict beyond.
//! let near = Split { input: Input::Rho.index(), threshold: 500.0 };
//! let leaves = [[9.0, 5.0, 5.0, 5.0, 0.0], [0.0, 5.0, 5.0, 5.0, 9.0]];
//! let tree = Tree::oblivious(vec![near], leaves.concat(), Advisory::COUNT)?;
//! let model = Ensemble::new(Input::COUNT, Advisory::COUNT, vec![tree], OutputKind::Costs)?;
//!
//! // Within 2,000 ft it must turn.
//! let mut inputs = Input::domain_box();
//! inputs[Input::Rho.index()] = Interval::new(0.0, 2000.0);
//! let turns = Requirement::NotLowest(vec![Advisory::ClearOfConflict.index()]);
//! let property = Property::new("turns", [inputs], &turns, Advisory::COUNT)?;
//!
//! let options = VerifyOptions::default();
//! assert!(matches!(verify(&model, &property, &options)?.verdict, Verdict::Violated(_)));
//! assert!((violations(&model, &property, &options)?.share.lo - 0.75).abs() < 1e-9);
//!
//! let repaired = repair(&model, &[property.clone()], &options)?.model;
//! assert_eq!(verify(&repaired, &property, &options)?.verdict, Verdict::Holds);
//! # Ok::<(), acasxu::Error>(())
//! ```
//!
//! [`load_model`] reads a model file, and [`Specification`] reads property files. [`operations`]
//! samples, evaluates, verifies, saves and draws a model of any kind. [`Pipeline`] runs a whole
//! study, with [`Boosted`] or a [`Learner`] of your own.

// Each group of modules imports only from the groups above it, and from the crates in `crates/`.
mod results;
mod sweep;
mod totals;

pub mod operations;

mod explore;
// The Python package needs these three. They may change in any release.
#[doc(hidden)]
pub mod report;

#[doc(hidden)]
pub mod pipeline;

#[doc(hidden)]
pub mod cli;

pub use acasxu_core::{
    Cancel, Check, Checker, Dataset, DerivedModel, Engine, Ensemble, EquivalenceClass, Error,
    ErrorKind, Estimate, InputBox, Interval, Model, NetworkModel, Node, Outcome, OutputKind,
    OutputRange, Predictor, Property, Provable, Relation, Repair, Requirement, Result, Split,
    Stats, StopReason, Tree, TreeOrder, Undecided, Verdict, VerifyOptions, Violations, Witness,
    equivalence_classes, falsify, output_range, verify_with, violations,
};
pub use acasxu_core::{repair::repair, verify::verify};
pub use acasxu_domain::acas::import::{ImportOptions, LoadedModel, Outputs, load_model};
pub use acasxu_domain::acas::sampler::SampleReport;
pub use acasxu_domain::acas::specification::Specification;
pub use acasxu_domain::acas::training::ExtraReport;
pub use acasxu_domain::acas::{Advisory, Input, Policy, Region};
pub use acasxu_domain::evaluate::Evaluation;
pub use acasxu_domain::reach::{SpeedCell, SpeedMap};
pub use acasxu_domain::simulate::{
    CloseCall, Comparison, Encounter, EncounterSet, Guard, Guarded, Histogram, NmacCell,
    Percentiles, Simulation,
};
pub use acasxu_domain::train::{Boosted, FitContext, Learner, Objective, RowCount};
pub use pipeline::{Event, Lookup, Pipeline, Stage, Step};
pub use results::{
    Answer, Failure, ModelRecord, PropertyRecord, RepairRecord, Results, SampleRecord,
    VerdictRecord, ViolationRecord, WitnessRecord,
};

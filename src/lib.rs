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

// Each group of modules imports only from the groups above it.
mod cancel;
mod error;
mod files;
mod limits;
mod memory;
mod random;
mod simd;
mod space;

mod dataset;
mod model;
mod property;

mod formats;
mod numbers;
mod train;
mod verify;

mod repair;

mod acas;

mod simulate;

mod evaluate;
mod plot;
mod results;
mod sweep;
mod totals;

pub mod operations;

mod explore;
mod report;

mod pipeline;

#[doc(hidden)]
pub mod bindings;
#[doc(hidden)]
pub mod cli;

pub use acas::import::{ImportOptions, LoadedModel, Outputs, load_model};
pub use acas::sampler::SampleReport;
pub use acas::specification::Specification;
pub use acas::training::ExtraReport;
pub use acas::{Advisory, Input, Region};
pub use cancel::Cancel;
pub use dataset::Dataset;
pub use error::{Error, ErrorKind, Result};
pub use evaluate::Evaluation;
pub use model::ensemble::{Ensemble, Node, Split, Tree};
pub use model::network::NetworkModel;
pub use model::{DerivedModel, Model, OutputKind, Predictor};
pub use pipeline::{Event, Pipeline, Stage, Step};
pub use property::{Property, Relation, Requirement};
pub use repair::{Repair, repair};
pub use results::{
    Answer, Failure, ModelRecord, PropertyRecord, RepairRecord, Results, SampleRecord,
    VerdictRecord, ViolationRecord, WitnessRecord,
};
pub use simulate::{
    CloseCall, Comparison, Encounter, EncounterSet, Histogram, NmacCell, Percentiles, Policy,
    Simulation,
};
pub use space::{InputBox, Interval};
pub use train::{Boosted, FitContext, Learner, Objective, RowCount};
pub use verify::{
    Check, Checker, Engine, EquivalenceClass, Outcome, OutputRange, Stats, StopReason, TreeOrder,
    Undecided, Verdict, VerifyOptions, Violations, Witness, equivalence_classes, falsify,
    output_range, verify, verify_with, violations,
};

/// What the benchmarks and the tests need beside the API. It may change in any release.
#[doc(hidden)]
pub mod unstable {
    pub use crate::acas::import::load_model_bytes;
    pub use crate::acas::oracle::{self, Backend};
    pub use crate::acas::sampler::{Sampler, Samples};
    pub use crate::acas::training::{ExtraSamples, Trained, train};
    pub use crate::formats::Names;
    pub use crate::formats::data::samples::SampleFormat;
    pub use crate::train::{Boosted, DecisionTree, Impurity, Objective, RandomForest, RowCount};
}

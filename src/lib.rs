//! Tree ensembles for the ACAS Xu collision-avoidance study: train, import, map and verify them.

// Each group of modules imports only from the groups above it.
mod error;
mod files;
mod limits;
mod predictor;
mod random;
mod simd;
mod space;

mod dataset;
mod ensemble;
mod network;
mod property;

mod formats;
mod train;
mod verify;

mod repair;

mod acas;

mod evaluate;
mod plot;
mod results;

mod explore;
mod report;

mod pipeline;

#[doc(hidden)]
pub mod cli;

pub use ensemble::{Ensemble, Node, Split, Tree};
pub use error::{Error, Result};
pub use evaluate::Evaluation;
pub use formats::samples::SampleFormat;
pub use predictor::{OutputKind, Predictor};
pub use property::{Property, Relation, Requirement};
pub use results::{
    Answer, Failure, ModelRecord, PropertyRecord, RepairRecord, Results, SampleRecord,
    VerdictRecord, ViolationRecord, WitnessRecord,
};
pub use space::{InputBox, Interval};
pub use verify::*;
pub use {acas::*, dataset::*, network::*, pipeline::*, repair::*, train::*};

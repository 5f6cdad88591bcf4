//! File formats, one to a module. Nothing here knows about aircraft.

mod catboost;
mod forest;
mod idx;
mod json;
pub(crate) mod labelled;
mod lightgbm;
pub(crate) mod native;
mod number;
mod preorder;
mod recognise;
pub(crate) mod samples;
mod silva;
pub(crate) mod smtlib;
mod source;
pub(crate) mod table;
mod threshold;
mod ubjson;
pub(crate) mod vnnlib;
mod vote;
mod xgboost;

pub(crate) use number::Shortest;
pub(crate) use recognise::{Content, ReadOptions, read_classifier, read_model};
pub(crate) use source::{Classifier, Meaning, SourceModel};

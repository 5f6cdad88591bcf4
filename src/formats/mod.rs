//! File formats, one to a module. Nothing here knows about aircraft.

mod catboost;
mod export;
mod forest;
mod idx;
mod json;
pub(crate) mod labelled;
mod lightgbm;
pub(crate) mod native;
mod nnet;
mod number;
mod onnx;
mod preorder;
mod recognise;
pub(crate) mod samples;
mod silva;
pub(crate) mod smtlib;
mod source;
pub(crate) mod table;
#[cfg(test)]
pub(crate) mod tests;
mod threshold;
mod ubjson;
pub(crate) mod vnnlib;
mod vote;
mod xgboost;

pub(crate) use export::{Export, Loss, Target, check_silva_round_trip, export};
pub(crate) use number::Shortest;
pub(crate) use recognise::{
    Content, NetworkFile, NetworkForm, ReadOptions, read_classifier, read_model, read_network,
};
pub(crate) use source::{Classifier, Meaning, SourceModel};

//! File formats, by subject.

pub(crate) mod data;
pub(crate) mod models;
mod number;
pub(crate) mod proof;
pub(crate) mod properties;
#[cfg(test)]
pub(crate) mod tests;
mod toml_slips;

pub use models::content::Names;
pub(crate) use models::content::{Content, NetworkFile, ReadOptions, Tail};
pub use models::export::Target;
pub(crate) use models::export::{Export, Loss, check_silva_round_trip, export, highest_wins};
pub(crate) use models::recognise::{
    read_classifier, read_model, read_model_bytes, read_whole, weight_files,
};
pub(crate) use models::source::{Classifier, Meaning, Provenance, SourceModel};
pub(crate) use number::Shortest;
pub(crate) use toml_slips::toml_slip;

//! File formats, by subject.

pub mod data;
pub mod models;
mod number;
pub mod proof;
pub mod properties;
#[cfg(test)]
mod tests;
mod toml_slips;

pub use models::content::Names;
pub use models::content::{Content, NetworkFile, ReadOptions};
pub use models::dense::{DenseSource, NetworkFacts, Settled};
pub use models::export::{Deviation, Target};
pub use models::export::{Export, Loss, check_silva_round_trip, export, highest_wins};
pub use models::export::{c, export_network};
pub use models::link::Link;
pub use models::recognise::{
    read_classifier, read_model, read_model_bytes, read_whole, weight_files,
};
pub use models::source::{Classifier, Meaning, Provenance, SourceModel};
pub use number::Shortest;
pub use toml_slips::toml_slip;

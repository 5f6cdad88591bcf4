//! What is particular to ACAS Xu: its regions and oracles, training, accuracy and flights.

// Each group of modules imports only from the groups above it.
pub mod numbers;
pub mod train;

pub mod acas;

pub mod evaluate;
pub mod simulate;

pub mod reach;

pub use acas::import::{ImportOptions, LoadedModel};
pub use acas::policy::{ModelSource, NETWORK, Notes};
pub use acas::sampler::Sampler;
pub use acas::specification::Specification;
pub use acas::{Advisory, Feature, Input, Policy, Region};
pub use evaluate::Evaluation;
pub use simulate::{Conditions, Encounter, EncounterSet, Guard, Simulation};

//! Tree ensembles and neural networks, with any number of inputs and outputs.

pub(crate) mod ensemble;
pub(crate) mod network;
mod predictor;

pub(crate) use predictor::lowest;
pub use predictor::{OutputKind, Predictor};

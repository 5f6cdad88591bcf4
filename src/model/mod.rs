//! Tree ensembles and neural networks, with any number of inputs and outputs.

pub(crate) mod ensemble;
pub(crate) mod network;
mod predictor;
mod scaling;

use std::sync::Arc;

use ensemble::Ensemble;
use network::NetworkModel;
pub(crate) use predictor::lowest;
pub use predictor::{OutputKind, Predictor};
pub(crate) use scaling::Scaling;

use crate::error::{Error, ErrorKind, Result};

/// A function from inputs to outputs, of which the lowest wins.
///
/// One from [`load_model`](crate::load_model) takes ACAS Xu's five inputs in physical units, and
/// gives the five advisories' costs.
#[derive(Clone)]
#[non_exhaustive]
pub enum Model {
    /// A sum of trees.
    Ensemble(Ensemble),
    /// A neural network.
    Network(NetworkModel),
    /// Code that gives costs, such as the demo policy. It can be searched, but never proved.
    Function(Arc<dyn Predictor>),
}

impl Model {
    /// The trees, if it is an ensemble.
    pub fn ensemble(&self) -> Option<&Ensemble> {
        let Self::Ensemble(ensemble) = self else { return None };
        Some(ensemble)
    }

    /// The trees, which `purpose` cannot do without.
    pub(crate) fn trees(&self, purpose: &str) -> Result<&Ensemble> {
        self.ensemble().ok_or_else(|| {
            let what = if matches!(self, Self::Network(_)) { "neural network" } else { "function" };
            Error::new(format!("it is a {what}, and {purpose} needs trees"))
                .of_kind(ErrorKind::Unsupported)
                .fix("use a tree ensemble, such as one that `acasxu run` trains")
        })
    }

    /// Whether its outputs are real costs or only scores.
    pub fn kind(&self) -> OutputKind {
        match self {
            Self::Ensemble(ensemble) => ensemble.kind(),
            Self::Network(network) => network.kind(),
            Self::Function(_) => OutputKind::Costs,
        }
    }

    /// For each output, whether the model never gives it.
    pub(crate) fn absent(&self) -> Vec<bool> {
        match self {
            Self::Ensemble(ensemble) => ensemble.absent().to_vec(),
            Self::Network(network) => network.absent(),
            Self::Function(function) => vec![false; function.outputs()],
        }
    }

    fn predictor(&self) -> &dyn Predictor {
        match self {
            Self::Ensemble(ensemble) => ensemble,
            Self::Network(network) => network,
            Self::Function(function) => function.as_ref(),
        }
    }
}

impl Predictor for Model {
    fn inputs(&self) -> usize {
        self.predictor().inputs()
    }

    fn outputs(&self) -> usize {
        self.predictor().outputs()
    }

    fn predict_rows(&self, rows: &[f64]) -> Result<Vec<f64>> {
        self.predictor().predict_rows(rows)
    }
}

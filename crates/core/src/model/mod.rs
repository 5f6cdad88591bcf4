//! Tree ensembles and neural networks, with any number of inputs and outputs.

mod derived;
pub mod ensemble;
mod joint;
pub mod network;
mod predictor;
mod scaling;

use std::sync::Arc;

pub use derived::DerivedModel;
pub use derived::{Derivation, Wave};
use ensemble::Ensemble;
use network::NetworkModel;
pub use predictor::lowest;
pub use predictor::{OutputKind, Predictor};
pub use scaling::Scaling;

use crate::error::{Error, ErrorKind, Result};

/// A function from inputs to outputs, of which the lowest wins.
///
/// One from `load_model` takes ACAS Xu's five inputs in physical units, and
/// gives the five advisories' costs. One that [takes the region](Self::takes_region) has two more.
#[derive(Clone)]
pub enum Model {
    /// A sum of trees.
    Ensemble(Ensemble),
    /// A neural network.
    Network(NetworkModel),
    /// Code that gives costs, such as the demo policy. It can be searched, but never proved.
    Function(Arc<dyn Predictor>),
    /// Trees or a network with other inputs, which are worked out from the model's.
    Derived(DerivedModel),
}

impl Model {
    /// The trees, if it is an ensemble of its own inputs.
    pub fn ensemble(&self) -> Option<&Ensemble> {
        let Self::Ensemble(ensemble) = self else { return None };
        Some(ensemble)
    }

    /// What is left once its inputs have been derived.
    pub fn core(&self) -> &Self {
        if let Self::Derived(derived) = self { derived.inner() } else { self }
    }

    /// The trees, which `purpose` cannot do without.
    pub fn trees(&self, purpose: &str) -> Result<&Ensemble> {
        self.ensemble().ok_or_else(|| {
            let usual = "use a tree ensemble";
            let (cause, fix) = match self.core() {
                Self::Ensemble(_) => (
                    format!(
                        "its trees split on derived inputs, in which a property's box is no box, \
                         and {purpose} needs splits along that box's faces"
                    ),
                    "train on the physical inputs; this model can still be verified",
                ),
                Self::Network(_) => {
                    (format!("it is a neural network, and {purpose} needs trees"), usual)
                }
                _ => (format!("it is a function, and {purpose} needs trees"), usual),
            };
            Error::new(cause).of_kind(ErrorKind::Unsupported).fix(fix)
        })
    }

    /// Whether its outputs are real costs or only scores.
    pub fn kind(&self) -> OutputKind {
        match self {
            Self::Ensemble(ensemble) => ensemble.kind(),
            Self::Network(network) => network.kind(),
            Self::Function(_) => OutputKind::Costs,
            Self::Derived(derived) => derived.inner().kind(),
        }
    }

    /// For each output, whether the model never gives it.
    pub fn absent(&self) -> Vec<bool> {
        match self {
            Self::Ensemble(ensemble) => ensemble.absent().to_vec(),
            Self::Network(network) => network.absent(),
            Self::Function(function) => vec![false; function.outputs()],
            Self::Derived(derived) => derived.inner().absent(),
        }
    }

    fn predictor(&self) -> &dyn Predictor {
        match self {
            Self::Ensemble(ensemble) => ensemble,
            Self::Network(network) => network,
            Self::Function(function) => function.as_ref(),
            Self::Derived(derived) => derived,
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

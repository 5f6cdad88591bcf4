//! A dense network as our writers take it, and as our own files give it back.

use acasxu_core::model::Scaling;
use acasxu_core::model::ensemble::damaged;
use acasxu_core::model::network::Layer;
use acasxu_core::{Interval, NetworkModel, OutputKind, Predictor, Result};
use serde::{Deserialize, Serialize};

use super::content::{Content, NetworkFile};
use super::source::{Provenance, unsupported};

/// Dense layers with the units around them. Everything is in the order of the neurons.
#[derive(Clone, Debug, PartialEq)]
pub struct DenseSource {
    pub layers: Vec<Layer>,
    /// Each input is clamped to its limits, and then scaled.
    pub inputs: Vec<(Scaling, Interval)>,
    pub outputs: Vec<Scaling>,
    pub facts: NetworkFacts,
}

/// What our files say of a network, beside its numbers.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct NetworkFacts {
    /// The name of each input, or none.
    pub input_names: Vec<String>,
    /// The name of each output, or none.
    pub labels: Vec<String>,
    pub highest_wins: bool,
    pub settled: Option<Settled>,
}

/// The mark of a network that was saved as an ACAS Xu model. It takes physical units and its sign
/// is known, so nothing is guessed in reading it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Settled {
    pub kind: OutputKind,
    #[serde(flatten)]
    pub provenance: Provenance,
}

/// All of a [`DenseSource`] but its weights and biases.
#[derive(Serialize, Deserialize)]
pub(super) struct Header {
    /// The number of neurons in each layer, and whether it has a ReLU.
    pub layers: Vec<(usize, bool)>,
    pub inputs: Vec<Units>,
    outputs: Vec<[f64; 2]>,
    #[serde(flatten)]
    facts: NetworkFacts,
}

/// A mean and a range, and then the lowest and the highest value if there are limits.
#[derive(Serialize, Deserialize)]
#[serde(untagged)]
pub(super) enum Units {
    Free([f64; 2]),
    Limited([f64; 4]),
}

impl DenseSource {
    /// `facts` name the inputs and outputs by their places in the model's rows.
    pub fn new(network: &NetworkModel, facts: NetworkFacts) -> Result<Self> {
        let dense = network.dense().ok_or_else(|| {
            unsupported(
                "the network is not a chain of dense ReLU layers, which is all that we write",
            )
            .fix("keep its own ONNX file")
        })?;
        let (inputs, outputs) = (network.input_ports(), network.output_ports());
        let [input_names, labels] =
            [(&facts.input_names, inputs), (&facts.labels, outputs)].map(|(names, ports)| {
                ports.iter().filter_map(|port| names.get(port.position).cloned()).collect()
            });
        Ok(Self {
            layers: dense.layers().to_vec(),
            inputs: Vec::from_iter(
                inputs.iter().map(|port| (port.scaling, port.limits.intersect(Interval::FINITE))),
            ),
            outputs: outputs.iter().map(|port| port.scaling).collect(),
            facts: NetworkFacts { input_names, labels, ..facts },
        })
    }

    /// Whether anything is done to its inputs or outputs outside the layers.
    pub(super) fn has_units(&self) -> bool {
        self.inputs.iter().any(|units| *units != (Scaling::NONE, Interval::FINITE))
            || self.outputs.iter().any(|scaling| *scaling != Scaling::NONE)
    }

    pub(super) fn network(&self) -> Result<NetworkModel> {
        let network = NetworkModel::of_layers(self.layers.clone())?;
        let shape = [network.inputs(), network.outputs()];
        let is_usable = |scaling: &Scaling| scaling.mean.is_finite() && scaling.range.is_normal();
        if shape != [self.inputs.len(), self.outputs.len()] || !self.outputs.iter().all(is_usable) {
            return Err(damaged("the units do not fit the layers"));
        }
        if !self.has_units() {
            return Ok(network);
        }
        let network = network.with_units(self.inputs.iter().copied(), Scaling::NONE)?;
        let outputs = self.outputs.iter().copied().enumerate();
        Ok(network.with_outputs_at(outputs, shape[1], OutputKind::Costs))
    }

    pub(super) fn header(&self) -> String {
        let units = |&(Scaling { mean, range }, limits): &(_, Interval)| match limits {
            Interval::FINITE => Units::Free([mean, range]),
            _ => Units::Limited([mean, range, limits.lo, limits.hi]),
        };
        let header = Header {
            layers: self.layers.iter().map(|layer| (layer.biases.len(), layer.relu)).collect(),
            inputs: self.inputs.iter().map(units).collect(),
            outputs: self.outputs.iter().map(|scaling| [scaling.mean, scaling.range]).collect(),
            facts: self.facts.clone(),
        };
        serde_json::to_string(&header).expect("a header has only plain fields")
    }

    /// What the file of these `bytes`, which holds this network, is read as.
    pub(super) fn into_content(self, extension: &'static str, bytes: &[u8]) -> Result<Content> {
        let mut file = NetworkFile::new(Ok(self.network()?), extension, bytes);
        let factors = self.inputs.iter().map(|(scaling, _)| scaling.range.recip());
        file.input_factors = self.has_units().then(|| factors.collect());
        Ok(Content::Network(Box::new(file.with_facts(self.facts)?)))
    }
}

impl Header {
    /// `values` gives so many of the next numbers: a layer's weights, and then its biases.
    pub fn with_weights(
        self,
        mut values: impl FnMut(usize) -> Result<Vec<f32>>,
    ) -> Result<DenseSource> {
        let (mut inputs, mut layers) = (self.inputs.len(), Vec::new());
        for (neurons, relu) in self.layers {
            let weights = values(inputs.saturating_mul(neurons))?;
            layers.push(Layer { inputs, weights, biases: values(neurons)?, relu });
            inputs = neurons;
        }
        let units = |units| match units {
            Units::Free([mean, range]) => (Scaling { mean, range }, Interval::FINITE),
            Units::Limited([mean, range, lo, hi]) => {
                (Scaling { mean, range }, Interval::new(lo, hi))
            }
        };
        Ok(DenseSource {
            layers,
            inputs: self.inputs.into_iter().map(units).collect(),
            outputs: self
                .outputs
                .into_iter()
                .map(|[mean, range]| Scaling { mean, range })
                .collect(),
            facts: self.facts,
        })
    }
}

impl NetworkFile {
    pub fn facts(&self) -> NetworkFacts {
        NetworkFacts {
            input_names: self.input_names.clone(),
            labels: self.labels.clone(),
            highest_wins: self.gives_scores,
            settled: self.settled.clone(),
        }
    }

    pub(super) fn with_facts(self, facts: NetworkFacts) -> Result<Self> {
        let NetworkFacts { input_names, labels, highest_wins: gives_scores, settled } = facts;
        let network = self.dense()?;
        for (names, count) in [(&input_names, network.inputs()), (&labels, network.outputs())] {
            if !names.is_empty() && names.len() != count {
                return Err(damaged(format!(
                    "there are {} names for {count} neurons",
                    names.len()
                )));
            }
        }
        Ok(Self { input_names, labels, gives_scores, settled, ..self })
    }
}

pub(super) fn to_bytes(values: &[f32]) -> impl Iterator<Item = u8> {
    values.iter().flat_map(|value| value.to_le_bytes())
}

pub(super) fn from_bytes(bytes: &[u8]) -> Vec<f32> {
    bytes.as_chunks().0.iter().copied().map(f32::from_le_bytes).collect()
}

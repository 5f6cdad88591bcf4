//! What gives the true costs in a region: physical units in, five costs out.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::demo::DemoPolicy;
use super::scaling::Scaling;
use super::{Advisory, Input, Region};
use crate::error::{Error, Result};
use crate::files;
use crate::formats::read_network;
use crate::model::network::{Network, Normalisation, RuntimeGraph};
use crate::model::Predictor;

/// What evaluates a network.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Backend {
    /// Our own kernel, for dense ReLU networks in ONNX or `.nnet`.
    #[default]
    Native,
    /// ONNX Runtime, for any ONNX graph. Its library is found through `ORT_DYLIB_PATH`.
    Ort,
}

/// The policy that models learn from and are measured against.
pub struct Oracle(Source);

enum Source {
    Network(Network),
    Graph(RuntimeGraph),
    Demo(Box<DemoPolicy>),
}

impl Oracle {
    /// The network in a file. An ONNX graph must take and give ACAS Xu's normalised units.
    pub fn load(path: impl AsRef<Path>, backend: Backend) -> Result<Self> {
        let path = path.as_ref();
        let source = match backend {
            Backend::Native => in_physical_units(read_network(path)?).map(Source::Network),
            Backend::Ort => RuntimeGraph::new(files::read(path)?, Input::COUNT, Advisory::COUNT)
                .map(Source::Graph),
        };
        source.map(Self).map_err(|error| error.in_file(path))
    }

    /// A small geometric policy that needs no files. It is not ACAS Xu.
    pub fn demo(region: Region) -> Self {
        Self(Source::Demo(Box::new(DemoPolicy::new(region))))
    }
}

impl Predictor for Oracle {
    fn inputs(&self) -> usize {
        Input::COUNT
    }

    fn outputs(&self) -> usize {
        Advisory::COUNT
    }

    fn predict_rows(&self, rows: &[f64]) -> Result<Vec<f64>> {
        match &self.0 {
            Source::Network(network) => network.predict_rows(rows),
            Source::Graph(graph) => {
                let (inputs, cost) = (input_units(), units(Scaling::COST));
                let rows = rows.iter().zip(inputs.iter().cycle()).map(|(&x, unit)| unit.inside(x));
                let outputs = graph.run(&rows.collect::<Vec<_>>())?;
                Ok(outputs.into_iter().map(|output| cost.outside(output)).collect())
            }
            Source::Demo(policy) => {
                Ok(rows.as_chunks().0.iter().flat_map(|row| policy.costs(row)).collect())
            }
        }
    }
}

/// `network` with ACAS Xu's scaling around it, unless it has its own.
pub(crate) fn in_physical_units(network: Network) -> Result<Network> {
    let (inputs, outputs) = (network.inputs(), network.outputs());
    if (inputs, outputs) != (Input::COUNT, Advisory::COUNT) {
        return Err(Error::new(format!("the network has {inputs} inputs and {outputs} outputs"))
            .fix("use one with ACAS Xu's five inputs and five costs"));
    }
    if network.has_units() {
        return Ok(network);
    }
    network.with_units(input_units().to_vec(), vec![units(Scaling::COST); Advisory::COUNT])
}

fn input_units() -> [Normalisation; Input::COUNT] {
    Input::ALL.map(|input| units(Scaling::of(input)))
}

fn units(scaling: Scaling) -> Normalisation {
    Normalisation::new(scaling.mean, scaling.range)
}

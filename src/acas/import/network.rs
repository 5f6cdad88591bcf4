//! A neural network as an ACAS Xu model.

use super::{Adapter, ImportOptions, Outputs, Reading, matching};
use crate::acas::{Advisory, Input};
use crate::error::Result;
use crate::formats::{NetworkFile, NetworkForm};
use crate::model::network::RuntimeGraph;
use crate::model::{OutputKind, Predictor};

/// A neural network, with what it takes to make it an ACAS Xu model.
pub struct NetworkModel {
    network: Box<dyn Predictor>,
    parameters: usize,
    adapter: Adapter,
}

impl NetworkModel {
    pub(super) fn of(file: NetworkFile, options: &ImportOptions) -> Result<(Self, Reading)> {
        let NetworkFile { form, parameters, gives_scores, labels } = file;
        let has_units = matches!(&form, NetworkForm::Dense(network) if network.has_units());
        let network: Box<dyn Predictor> = match form {
            NetworkForm::Dense(network) => Box::new(network),
            NetworkForm::Graph { bytes, obstacle } => {
                let outputs = options.advisory_order.as_ref().map_or(Advisory::COUNT, Vec::len);
                let graph = RuntimeGraph::new(bytes, Input::COUNT, outputs);
                let within = format!("the graph has {obstacle}, so it needs ONNX Runtime");
                Box::new(Graph { graph: graph.map_err(|error| error.within(within))?, outputs })
            }
        };
        let (inputs, inputs_by) =
            matching::inputs(network.inputs(), &[], options.input_order.as_deref())?;
        let (advisories, advisories_by) =
            matching::advisories(network.outputs(), &labels, options.advisory_order.as_deref())?;
        let outputs =
            options.outputs.unwrap_or(if gives_scores { Outputs::Scores } else { Outputs::Costs });
        let adapter = Adapter {
            inputs,
            normalised_inputs: options.normalised_inputs.unwrap_or(!has_units),
            advisories,
            outputs,
            normalised_costs: options
                .normalised_costs
                .unwrap_or(!has_units && outputs == Outputs::Costs),
        };
        let reading = Reading { adapter: adapter.clone(), inputs_by, advisories_by }.checked()?;
        Ok((Self { network, parameters, adapter }, reading))
    }

    /// How many weights and biases it has.
    pub fn parameters(&self) -> usize {
        self.parameters
    }

    pub(super) fn kind(&self) -> OutputKind {
        self.adapter.kind()
    }
}

impl Predictor for NetworkModel {
    fn inputs(&self) -> usize {
        Input::COUNT
    }

    fn outputs(&self) -> usize {
        Advisory::COUNT
    }

    fn predict_rows(&self, rows: &[f64]) -> Result<Vec<f64>> {
        self.adapter.predict(&*self.network, rows)
    }
}

/// A graph that is more than dense ReLU layers.
struct Graph {
    graph: RuntimeGraph,
    outputs: usize,
}

impl Predictor for Graph {
    fn inputs(&self) -> usize {
        Input::COUNT
    }

    fn outputs(&self) -> usize {
        self.outputs
    }

    fn predict_rows(&self, rows: &[f64]) -> Result<Vec<f64>> {
        let rows: Vec<f32> = rows.iter().map(|&value| value as f32).collect();
        Ok(self.graph.run(&rows)?.into_iter().map(f64::from).collect())
    }
}

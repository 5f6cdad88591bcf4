//! A chain of dense ReLU layers, from an ONNX graph.

use super::graph::{Graph, PASS_THROUGH, broadcast};
use super::proto::{DOUBLE, FLOAT, Operator};
use crate::error::Result;
use crate::formats::models::content::{Content, NetworkFile, OtherGraph};
use crate::limits;
use crate::model::ensemble::damaged;
use crate::model::network::{Layer, NetworkModel};

/// Scaling each value apart takes a square layer, so it is left to ONNX Runtime past this width.
const WIDEST_SCALING: usize = 1024;

pub(super) fn read(graph: &Graph, bytes: &[u8]) -> Result<Content> {
    let (chain, last) = graph.chain(graph.input)?;
    let is_softmax = |operator: &Operator| matches!(&*operator.op_type, "Softmax" | "LogSoftmax");
    let softmax = chain.iter().position(|(_, operator)| is_softmax(operator));
    let mut layers = Layers { layers: Vec::new(), inputs: graph.inputs };
    let (mut obstacle, mut built) = (None, 0);
    for &(value, operator) in &chain[..softmax.unwrap_or(chain.len())] {
        let before = layers.layers.len();
        if !layers.take(graph, value, operator)? {
            obstacle = Some(format!("a `{:.40}` operator", operator.op_type));
            break;
        }
        // Layers may share one stored matrix, so the file's size does not bound them.
        built += layers.layers[before..].iter().map(|layer| layer.weights.len()).sum::<usize>();
        limits::WEIGHTS.check(built)?;
    }
    let computes =
        |operator: &Operator| matches!(&*operator.op_type, "MatMul" | "Gemm" | "Add" | "Mul");
    let ends_well = match softmax {
        Some(at) => !chain[at..].iter().any(|(_, operator)| computes(operator)),
        None => graph.is_output(last),
    };
    let operators = &graph.stored.node;
    let weights = graph.constants.values().filter(|t| matches!(t.data_type, FLOAT | DOUBLE));
    let parameters = weights.filter_map(|t| t.len()).fold(0, usize::saturating_add);
    let network = match obstacle.or((!ends_well).then(|| "a fork".into())) {
        None => Ok(NetworkModel::of_layers(layers.layers)?),
        Some(obstacle) => Err(OtherGraph { obstacle, parameters }),
    };
    Ok(Content::Network(Box::new(NetworkFile {
        gives_scores: operators.iter().any(is_softmax),
        labels: operators.iter().map(Operator::labels).find(|l| !l.is_empty()).unwrap_or_default(),
        ..NetworkFile::new(network, "onnx", bytes)
    })))
}

struct Layers {
    layers: Vec<Layer>,
    inputs: Option<usize>,
}

impl Layers {
    fn width(&self) -> Option<usize> {
        self.layers.last().map(|layer| layer.biases.len()).or(self.inputs)
    }

    /// Adds what `operator` does to `value`, if a dense layer can do it.
    fn take(&mut self, graph: &Graph, value: &str, operator: &Operator) -> Result<bool> {
        let operand = graph.operand(operator, value);
        let changed =
            |values: Vec<f64>, change: fn(f64) -> f64| values.into_iter().map(change).collect();
        Ok(match (&*operator.op_type, operand) {
            (name, _) if PASS_THROUGH.contains(&name) || name == "Dropout" => true,
            ("Cast", _) => [FLOAT, DOUBLE].iter().any(|&to| operator.int("to") == Some(to.into())),
            ("Relu", _) => self.layers.last_mut().map(|layer| layer.relu = true).is_some(),
            ("MatMul" | "Gemm", Some(_)) => self.multiply(graph, value, operator)?,
            ("Add", Some(terms)) => self.add(terms.values()?),
            ("Sub", Some(terms)) => self.add(changed(terms.values()?, |term| -term)),
            ("Mul", Some(factors)) => self.scale(factors.values()?),
            ("Div", Some(divisors)) => self.scale(changed(divisors.values()?, f64::recip)),
            ("Scaler", _) => {
                self.add(changed(operator.reals("offset")?, |term| -term))
                    && self.scale(operator.reals("scale")?)
            }
            _ => false,
        })
    }

    fn multiply(&mut self, graph: &Graph, value: &str, operator: &Operator) -> Result<bool> {
        let matrix =
            graph.operand(operator, value).filter(|_| operator.int("transA").unwrap_or(0) == 0);
        let Some((matrix, &[rows, columns])) = matrix.map(|matrix| (matrix, &matrix.dims[..]))
        else {
            return Ok(false);
        };
        let stored = matrix.values()?;
        if stored.is_empty() {
            return Err(damaged("a layer has no weights"));
        }
        let transposed = operator.int("transB").unwrap_or(0) != 0;
        let [inputs, outputs] =
            if transposed { [columns, rows] } else { [rows, columns] }.map(|n| n as usize);
        if self.width().is_some_and(|width| width != inputs) {
            return Ok(false);
        }
        let [alpha, beta] =
            ["alpha", "beta"].map(|name| f64::from(operator.float(name).unwrap_or(1.0)));
        let place = |at: usize| if transposed { at } else { at % inputs * outputs + at / inputs };
        let weights = (0..stored.len()).map(|at| (alpha * stored[place(at)]) as f32).collect();
        self.layers.push(Layer { inputs, weights, biases: vec![0.0; outputs], relu: false });
        let Some(name) = operator.input.get(2).filter(|name| !name.is_empty()) else {
            return Ok(true);
        };
        let Some(biases) = graph.constants.get(name.as_str()) else { return Ok(false) };
        Ok(self.add(biases.values()?.into_iter().map(|bias| beta * bias).collect()))
    }

    fn add(&mut self, terms: Vec<f64>) -> bool {
        let Some(terms) = self.width().and_then(|width| broadcast(terms, width)) else {
            return false;
        };
        if terms.iter().all(|&term| term == 0.0) {
            return true;
        }
        let has_room = |layer: &Layer| !layer.relu && layer.biases.iter().all(|&bias| bias == 0.0);
        if !self.layers.last().is_some_and(has_room) && !self.scale(vec![1.0]) {
            return false;
        }
        let biases = terms.into_iter().map(|term| term as f32).collect();
        self.layers.last_mut().map(|layer| layer.biases = biases).is_some()
    }

    fn scale(&mut self, factors: Vec<f64>) -> bool {
        let width = self.width().filter(|&width| width <= WIDEST_SCALING);
        let Some(factors) = width.and_then(|width| broadcast(factors, width)) else { return false };
        let inputs = factors.len();
        let mut weights = vec![0.0; inputs * inputs];
        weights
            .iter_mut()
            .step_by(inputs + 1)
            .zip(factors)
            .for_each(|(w, factor)| *w = factor as f32);
        self.layers.push(Layer { inputs, weights, biases: vec![0.0; inputs], relu: false });
        true
    }
}

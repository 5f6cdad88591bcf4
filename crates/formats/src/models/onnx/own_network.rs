//! A dense network as an ONNX graph, and such a graph as that very network again.
//!
//! The graph scales in double precision and multiplies in single, as we do. A reader that takes
//! each operator for a layer would round the scaling, so our own graphs are known by their metadata.

use acasxu_core::Interval;
use acasxu_core::model::Scaling;
use acasxu_core::model::ensemble::damaged;
use prost::Message;

use super::export::{doubles, int, operator, rows};
use super::proto::{self, Attribute, DOUBLE, FLOAT, Operator, Tensor};
use crate::models::dense::{self, DenseSource, Header};
use crate::models::source::Metadata;

/// Old enough for any runtime or verifier.
const IR_VERSION: i64 = 7;
const OPSET: i64 = 13;
const INPUT: &str = "inputs";

pub fn write(source: &DenseSource) -> Vec<u8> {
    let names = [("feature_names", &source.facts.input_names), ("classes", &source.facts.labels)];
    let names = names.into_iter().filter(|(_, names)| !names.is_empty());
    let names = names.map(|(key, names)| (key, serde_json::json!(names).to_string()));
    let entries = [(Metadata::KEY, source.header())].into_iter().chain(names);
    let model = proto::Model {
        ir_version: IR_VERSION,
        producer_name: "acasxu".into(),
        graph: Some(graph(source)),
        opset_import: vec![proto::Opset { domain: String::new(), version: OPSET }],
        metadata_props: Vec::from_iter(
            entries.map(|(key, value)| proto::Property { key: key.into(), value }),
        ),
        functions: Vec::new(),
    };
    model.encode_to_vec()
}

/// The network of a graph that is still just as [`write`] makes it, whatever its weights now are.
pub(super) fn read(model: &proto::Model) -> Option<DenseSource> {
    let entry = model.metadata_props.iter().find(|entry| entry.key == Metadata::KEY)?;
    let (header, stored) =
        (serde_json::from_str::<Header>(&entry.value).ok()?, model.graph.as_ref()?);
    let mut tensors = stored.initializer.iter().filter(|tensor| tensor.data_type == FLOAT);
    let values = |_| {
        let tensor = tensors.next().ok_or_else(|| damaged("a layer has no weights"))?;
        Ok(dense::from_bytes(&tensor.raw_data))
    };
    header.with_weights(values).ok().filter(|source| graph(source) == *stored)
}

/// Operators that each take the result of the one before.
#[derive(Default)]
struct Chain(proto::Graph);

impl Chain {
    fn then(&mut self, name: &str, constants: Vec<Tensor>, attribute: Vec<Attribute>) {
        let Self(graph) = self;
        let output = format!("{}_{}", name.to_lowercase(), graph.node.len());
        let mut input = vec![graph.node.last().map_or(INPUT.into(), |last| last.output[0].clone())];
        for (number, constant) in constants.into_iter().enumerate() {
            let name = format!("{output}_constant_{number}");
            input.push(name.clone());
            graph.initializer.push(Tensor { name, ..constant });
        }
        graph.node.push(Operator { attribute, ..operator(name, input, output) });
    }

    /// Applies a value to each column, unless all are `neutral`.
    fn each(&mut self, name: &str, neutral: f64, values: impl Iterator<Item = f64>) {
        let values = Vec::from_iter(values);
        if values.iter().any(|&value| value != neutral) {
            self.then(name, vec![doubles(&values)], Vec::new());
        }
    }

    fn cast(&mut self, to: i32) {
        self.then("Cast", Vec::new(), vec![int("to", to.into())]);
    }
}

fn graph(source: &DenseSource) -> proto::Graph {
    let DenseSource { layers, inputs, outputs, facts } = source;
    let (mut chain, has_units) = (Chain::default(), source.has_units());
    if has_units {
        chain.each("Max", Interval::FINITE.lo, inputs.iter().map(|(_, limits)| limits.lo));
        chain.each("Min", Interval::FINITE.hi, inputs.iter().map(|(_, limits)| limits.hi));
        chain.each("Sub", Scaling::NONE.mean, inputs.iter().map(|(scaling, _)| scaling.mean));
        chain.each("Div", Scaling::NONE.range, inputs.iter().map(|(scaling, _)| scaling.range));
        chain.cast(FLOAT);
    }
    for layer in layers {
        let shape = [layer.biases.len(), layer.inputs];
        let constants = vec![singles(&layer.weights, &shape), singles(&layer.biases, &shape[..1])];
        chain.then("Gemm", constants, vec![int("transB", 1)]);
        if layer.relu {
            chain.then("Relu", Vec::new(), Vec::new());
        }
    }
    if has_units {
        chain.cast(DOUBLE);
        chain.each("Mul", Scaling::NONE.range, outputs.iter().map(|scaling| scaling.range));
        chain.each("Add", Scaling::NONE.mean, outputs.iter().map(|scaling| scaling.mean));
    }
    let (output, pick) = match facts {
        _ if facts.highest_wins => ("scores", Some("ArgMax")),
        _ if facts.settled.is_some() => ("costs", Some("ArgMin")),
        _ => ("values", None),
    };
    let (Chain(mut graph), kind) = (chain, if has_units { DOUBLE } else { FLOAT });
    graph.name = "network".into();
    graph.node.last_mut().into_iter().for_each(|last| last.output = vec![output.into()]);
    graph.input = vec![rows(INPUT, kind, Some(inputs.len()))];
    graph.output = vec![rows(output, kind, Some(outputs.len()))];
    super::export::add_label(&mut graph, output, pick);
    graph
}

fn singles(values: &[f32], shape: &[usize]) -> Tensor {
    let dims = shape.iter().map(|&length| length as i64).collect();
    Tensor {
        dims,
        data_type: FLOAT,
        raw_data: dense::to_bytes(values).collect(),
        ..Tensor::default()
    }
}

//! ONNX: tree ensembles in and out, and dense networks in.

pub(super) mod export;
mod network;
mod proto;
mod tail;
mod tree_lists;
mod trees;

use std::collections::HashMap;

use prost::Message;
use serde::{Deserialize, Serialize};

use super::content::Content;
use super::native::Provenance;
use super::source::Meaning;
use crate::error::{Error, Result};
use crate::limits;
use crate::model::OutputKind;
use crate::model::ensemble::damaged;
use proto::{Operator, Tensor};

const TREE_OPERATORS: [&str; 3] =
    ["TreeEnsemble", "TreeEnsembleClassifier", "TreeEnsembleRegressor"];
/// Operators that hand their values on as they are.
const PASS_THROUGH: [&str; 5] = ["Identity", "Reshape", "Flatten", "Squeeze", "Unsqueeze"];

/// What our own files say about themselves, as JSON under [`Self::KEY`] in their metadata.
#[derive(Serialize, Deserialize)]
struct Metadata {
    meaning: Meaning,
    kind: OutputKind,
    labels: Vec<String>,
    input_names: Vec<String>,
    provenance: Provenance,
}

impl Metadata {
    const KEY: &str = "acasxu";
}

/// Whether `bytes` start with the field for the version of ONNX, as every writer's do.
pub(super) fn recognises(bytes: &[u8]) -> bool {
    matches!(bytes, [0x08, 1..0x40, ..])
}

pub(super) fn read(bytes: &[u8]) -> Result<Content> {
    let cut_short = |cause: &dyn std::fmt::Display| {
        Error::new(format!("the ONNX file is truncated or damaged ({cause})"))
            .fix("copy it again, or export it again")
    };
    let model = proto::Model::decode(bytes).map_err(|error| cut_short(&error))?;
    let Some(stored) = model.graph.as_ref().filter(|_| !model.opset_import.is_empty()) else {
        return Err(cut_short(&"it has no graph or no operator set"));
    };
    let graph = Graph::of(stored)?;
    let mut trees = stored.node.iter().filter(|op| TREE_OPERATORS.contains(&op.op_type.as_str()));
    let Some(first) = trees.next() else {
        return network::read(&graph, bytes);
    };
    if trees.next().is_some() {
        return Err(Error::new("the graph has several tree ensembles, which is not supported")
            .fix("export one model that has all outputs"));
    }
    let metadata = model.metadata_props.iter().find(|property| property.key == Metadata::KEY);
    let metadata = metadata.map(|property| super::json::parse(&property.value)).transpose()?;
    Ok(Content::Trees(Box::new(trees::read(&graph, first, metadata)?.checked()?)))
}

/// A graph with one input, indexed for following a value through it.
struct Graph<'a> {
    stored: &'a proto::Graph,
    input: &'a str,
    input_type: i32,
    /// How many values a row of the input has, if the graph says.
    inputs: Option<usize>,
    constants: HashMap<&'a str, &'a Tensor>,
    users: HashMap<&'a str, Vec<&'a Operator>>,
}

impl<'a> Graph<'a> {
    fn of(stored: &'a proto::Graph) -> Result<Self> {
        let mut constants: HashMap<&str, &Tensor> =
            stored.initializer.iter().map(|tensor| (&*tensor.name, tensor)).collect();
        let mut users: HashMap<&str, Vec<&Operator>> = HashMap::new();
        for operator in &stored.node {
            let output =
                operator.output.first().ok_or_else(|| damaged("an operator has no output"))?;
            if let ("Constant", Some(value)) = (&*operator.op_type, operator.tensor("value")) {
                constants.insert(output, value);
            }
            operator.input.iter().for_each(|input| users.entry(input).or_default().push(operator));
        }
        // Old exporters list the weights among the inputs.
        let inputs: Vec<_> =
            stored.input.iter().filter(|i| !constants.contains_key(&*i.name)).collect();
        let [input] = inputs[..] else {
            return Err(Error::new(format!("the graph has {} input tensors", inputs.len()))
                .fix("export it with one float tensor that has a column for each input"));
        };
        let tensor = input.value_type.as_ref().and_then(|value| value.tensor.as_ref());
        let dimensions = tensor.and_then(|t| t.shape.as_ref()).map_or(&[][..], |shape| &shape.dim);
        let row = &dimensions[usize::from(dimensions.len() > 1)..];
        let inputs = row.iter().try_fold(1_usize, |size, dimension| {
            Some(size.saturating_mul(dimension.length?.try_into().ok().filter(|&n| n > 0)?))
        });
        let inputs = inputs.filter(|_| !row.is_empty());
        limits::INPUTS.check(inputs.unwrap_or(0))?;
        let input_type = tensor.map_or(0, |tensor| tensor.elem_type);
        Ok(Self { stored, input: &input.name, input_type, inputs, constants, users })
    }

    /// The operators that take `value`.
    fn users(&self, value: &str) -> &[&'a Operator] {
        self.users.get(value).map_or(&[], Vec::as_slice)
    }

    fn is_output(&self, value: &str) -> bool {
        self.stored.output.iter().any(|output| output.name == value)
    }

    /// The operators that `value` goes through until it is an output, or its path forks or ends;
    /// and what it is called there.
    fn chain(&self, mut value: &'a str) -> Result<(Vec<(&'a str, &'a Operator)>, &'a str)> {
        let mut chain = Vec::new();
        while let (false, &[operator]) = (self.is_output(value), self.users(value)) {
            if chain.len() == self.stored.node.len() {
                return Err(damaged("the graph has a cycle"));
            }
            chain.push((value, operator));
            value = &operator.output[0];
        }
        Ok((chain, value))
    }

    /// The constant that an arithmetic `operator` applies to `value`, as in `value - constant`.
    fn operand(&self, operator: &Operator, value: &str) -> Option<&'a Tensor> {
        let commutes = matches!(&*operator.op_type, "Add" | "Mul");
        let other = match &operator.input[..] {
            [first, second, ..] if first == value => second,
            [first, _] if commutes => first,
            _ => return None,
        };
        self.constants.get(other.as_str()).copied()
    }
}

/// `values` for a row of `width`: as they are, or one for all.
fn broadcast(values: Vec<f64>, width: usize) -> Option<Vec<f64>> {
    match values[..] {
        [one] => Some(vec![one; width]),
        _ => (values.len() == width).then_some(values),
    }
}

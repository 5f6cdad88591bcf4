//! Following a value through an ONNX graph.

use std::collections::{HashMap, HashSet};

use acasxu_core::model::ensemble::{Precision, damaged};
use acasxu_core::{Result, limits};

use super::proto::{self, BFLOAT16, DOUBLE, FLOAT, FLOAT16, Operator, Tensor};
use crate::models::source::unsupported;

/// Operators that hand their values on as they are.
pub(super) const PASS_THROUGH: [&str; 5] =
    ["Identity", "Reshape", "Flatten", "Squeeze", "Unsqueeze"];

/// A graph with one input, indexed for following a value through it.
pub(super) struct Graph<'a> {
    pub stored: &'a proto::Graph,
    /// The version of the standard operators.
    pub opset: i64,
    pub input: &'a str,
    pub input_type: i32,
    /// How many values a row of the input has, if the graph says.
    pub inputs: Option<usize>,
    /// With no length where the graph leaves it open.
    pub input_shape: Vec<Option<usize>>,
    /// The name of each value of a row, if each is an input of its own.
    pub input_names: Vec<String>,
    /// Which of those inputs each column of `input` is.
    pub columns: Vec<usize>,
    pub constants: HashMap<&'a str, &'a Tensor>,
    users: HashMap<&'a str, Vec<&'a Operator>>,
    makers: HashMap<&'a str, &'a Operator>,
    /// The values that depend on those of the input.
    varying: HashSet<&'a str>,
}

impl<'a> Graph<'a> {
    pub fn of(stored: &'a proto::Graph, opset: i64) -> Result<Self> {
        let mut constants: HashMap<&str, &Tensor> =
            stored.initializer.iter().map(|tensor| (&*tensor.name, tensor)).collect();
        let mut users: HashMap<&str, Vec<&Operator>> = HashMap::new();
        let mut makers = HashMap::new();
        for operator in &stored.node {
            let output =
                operator.output.first().ok_or_else(|| damaged("an operator has no output"))?;
            if let ("Constant", Some(value)) = (&*operator.op_type, operator.tensor("value")) {
                constants.insert(output, value);
            }
            if makers.insert(&**output, operator).is_some() && !output.is_empty() {
                return Err(damaged(format!("two operators give `{output:.40}`")));
            }
            // A `Shape` looks at no value, so a path does not fork there.
            for input in operator.input.iter().filter(|_| operator.op_type != "Shape") {
                users.entry(input).or_default().push(operator);
            }
        }
        // Old exporters list the weights among the inputs.
        let inputs: Vec<_> =
            stored.input.iter().filter(|i| !constants.contains_key(&*i.name)).collect();
        let (input, input_shape, input_names, columns) = match inputs[..] {
            [input] => (&input.name, shape_of(input), Vec::new(), Vec::new()),
            _ => {
                let join = joining(&inputs, &users).ok_or_else(|| {
                    unsupported(format!("the graph has {} input tensors", inputs.len()))
                        .fix("export it with one float tensor that has a column for each input")
                })?;
                let names = Vec::from_iter(inputs.iter().map(|input| input.name.clone()));
                let places: HashMap<_, _> = names.iter().zip(0..).collect();
                let columns = join.input.iter().filter_map(|name| places.get(name).copied());
                let columns: Vec<usize> = columns.collect();
                if [places.len(), columns.len()] != [names.len(); 2] {
                    return Err(damaged("two of its inputs have the same name"));
                }
                (&join.output[0], vec![None, Some(inputs.len())], names, columns)
            }
        };
        let row = &input_shape[usize::from(input_shape.len() > 1)..];
        let width =
            row.iter().try_fold(1_usize, |size, &length| Some(size.saturating_mul(length?)));
        let width = width.filter(|_| !row.is_empty());
        limits::INPUTS.check(width.unwrap_or(0))?;
        let input_type = tensor_of(inputs[0]).map_or(0, |tensor| tensor.elem_type);
        check_type(input_type)?;
        let mut graph = Self {
            stored,
            opset,
            input,
            input_type,
            inputs: width,
            input_shape,
            input_names,
            columns,
            constants,
            users,
            makers,
            varying: HashSet::new(),
        };
        let later = graph.after(input).into_iter().flat_map(|operator| &operator.output);
        graph.varying =
            later.chain([input]).map(String::as_str).filter(|n| !n.is_empty()).collect();
        Ok(graph)
    }

    /// The types of its input, and of its scores.
    pub fn types(&self) -> [Precision; 2] {
        let mut outputs =
            self.stored.output.iter().filter_map(tensor_of).map(|each| each.elem_type);
        let output = outputs.find(|kind| [FLOAT, DOUBLE].contains(kind)).unwrap_or(FLOAT);
        let precision = |kind| if kind == DOUBLE { Precision::Double } else { Precision::Single };
        [self.input_type, output].map(precision)
    }

    /// Whether `value` depends on the input's values.
    pub fn varies(&self, value: &str) -> bool {
        self.varying.contains(value)
    }

    /// The operator that gives `value`.
    pub fn maker(&self, value: &str) -> Option<&'a Operator> {
        self.makers.get(value).copied()
    }

    /// Every operator that depends on `value`, the nearest first.
    pub fn after(&self, value: &str) -> Vec<&'a Operator> {
        let (mut found, mut seen, mut next) = (self.users(value).to_vec(), HashSet::new(), 0);
        while let Some(&operator) = found.get(next) {
            for output in operator.output.iter().filter(|output| seen.insert(*output)) {
                found.extend(self.users(output));
            }
            next += 1;
        }
        found
    }

    /// The operators that take `value`.
    pub fn users(&self, value: &str) -> &[&'a Operator] {
        self.users.get(value).map_or(&[], Vec::as_slice)
    }

    pub fn is_output(&self, value: &str) -> bool {
        self.stored.output.iter().any(|output| output.name == value)
    }

    /// The operators that `value` goes through until it is an output, or its path forks or ends;
    /// and what it is called there.
    pub fn chain(&self, mut value: &'a str) -> Result<(Vec<(&'a str, &'a Operator)>, &'a str)> {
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
}

/// An input of another type takes only some of the values in a box, and rounds in its own way.
fn check_type(input_type: i32) -> Result<()> {
    let name = match input_type {
        FLOAT | DOUBLE => return Ok(()),
        FLOAT16 => "float16, in half precision".into(),
        BFLOAT16 => "bfloat16, in half precision".into(),
        2..=7 | 12 | 13 => "whole numbers".into(),
        other => format!("of ONNX type {other}"),
    };
    Err(unsupported(format!("the graph's input is {name}, and only float and double are read"))
        .fix("export it with a float32 input: in PyTorch, call `model.float()` first"))
}

fn tensor_of(value: &proto::Value) -> Option<&proto::TensorType> {
    value.value_type.as_ref()?.tensor.as_ref()
}

fn shape_of(value: &proto::Value) -> Vec<Option<usize>> {
    let dimensions = tensor_of(value).and_then(|tensor| tensor.shape.as_ref());
    let length = |axis: &proto::Dimension| axis.length?.try_into().ok().filter(|&n| n > 0);
    dimensions.map_or_else(Vec::new, |shape| shape.dim.iter().map(length).collect())
}

/// The operator that joins `inputs` of one column each, as skl2onnx exports a data frame's.
fn joining<'a>(
    inputs: &[&proto::Value],
    users: &HashMap<&str, Vec<&'a Operator>>,
) -> Option<&'a Operator> {
    let join = *users.get(&*inputs.first()?.name)?.first()?;
    let is_column = |input: &&proto::Value| {
        let only_joined =
            |users: &Vec<&Operator>| matches!(users[..], [user] if std::ptr::eq(user, join));
        matches!(shape_of(input)[..], [_, Some(1)])
            && tensor_of(input).map(|t| t.elem_type) == tensor_of(inputs[0]).map(|t| t.elem_type)
            && users.get(&*input.name).is_some_and(only_joined)
    };
    let is_concat = join.op_type == "Concat" && matches!(join.int("axis"), Some(1 | -1));
    (is_concat && join.input.len() == inputs.len() && inputs.iter().all(is_column)).then_some(join)
}

/// `values` for a row of `width`: as they are, or one for all.
pub(super) fn broadcast(values: Vec<f64>, width: usize) -> Option<Vec<f64>> {
    match values[..] {
        [one] => Some(vec![one; width]),
        _ => (values.len() == width).then_some(values),
    }
}

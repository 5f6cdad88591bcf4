//! Following a value through an ONNX graph.

use std::collections::HashMap;

use super::proto::{self, Operator, Tensor};
use crate::error::Result;
use crate::formats::models::source::unsupported;
use crate::limits;
use crate::model::ensemble::damaged;

/// Operators that hand their values on as they are.
pub(super) const PASS_THROUGH: [&str; 5] =
    ["Identity", "Reshape", "Flatten", "Squeeze", "Unsqueeze"];

/// A graph with one input, indexed for following a value through it.
pub(super) struct Graph<'a> {
    pub stored: &'a proto::Graph,
    pub input: &'a str,
    pub input_type: i32,
    /// How many values a row of the input has, if the graph says.
    pub inputs: Option<usize>,
    pub constants: HashMap<&'a str, &'a Tensor>,
    users: HashMap<&'a str, Vec<&'a Operator>>,
}

impl<'a> Graph<'a> {
    pub fn of(stored: &'a proto::Graph) -> Result<Self> {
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
            return Err(unsupported(format!("the graph has {} input tensors", inputs.len()))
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

    /// The constant that an arithmetic `operator` applies to `value`, as in `value - constant`.
    pub fn operand(&self, operator: &Operator, value: &str) -> Option<&'a Tensor> {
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
pub(super) fn broadcast(values: Vec<f64>, width: usize) -> Option<Vec<f64>> {
    match values[..] {
        [one] => Some(vec![one; width]),
        _ => (values.len() == width).then_some(values),
    }
}

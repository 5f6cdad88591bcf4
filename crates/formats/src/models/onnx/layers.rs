//! Dense layers, from the many ways in which exporters spell them.
//!
//! A step that is not a matrix product, such as a scaler or a batch normalisation, becomes a layer
//! of its own. Multiplying it into its neighbour would round differently from the graph.

use acasxu_core::model::ensemble::damaged;
use acasxu_core::model::network::Layer;
use acasxu_core::{Result, limits};

use super::arrays::{Array, reshaped, size};
use super::graph::{Graph, broadcast};
use super::proto::{BFLOAT16, DOUBLE, FLOAT, FLOAT16, Operator};

/// Scaling each value apart takes a square layer, so it is left to ONNX Runtime past this width.
const WIDEST_SCALING: usize = 4096;

/// The layers so far, and the value that they give for one row.
pub(super) struct Layers {
    pub layers: Vec<Layer>,
    pub shape: Vec<usize>,
    /// How many rows the graph takes at once. That axis is 1 in `shape`.
    batch: usize,
    /// What each input is multiplied by before the first matrix, if anything.
    pub input_factors: Option<Vec<f64>>,
    has_matrix: bool,
    /// Layers may share one stored matrix, so the file's size does not bound them.
    weights: usize,
}

/// Why a walk stops: an operator that no dense layer can do, or an error.
type Step = Result<Option<()>>;

/// Stops the walk if there is no value.
macro_rules! need {
    ($value:expr) => {
        match $value {
            Some(value) => value,
            None => return Ok(None),
        }
    };
}

impl Layers {
    pub fn new(shape: Vec<usize>, batch: usize) -> Self {
        Self {
            layers: Vec::new(),
            shape,
            batch,
            input_factors: None,
            has_matrix: false,
            weights: 0,
        }
    }

    pub fn width(&self) -> usize {
        size(&self.shape)
    }

    /// Adds what `operator` does to `value`, if dense layers can do it.
    pub fn take(&mut self, graph: &Graph, value: &str, operator: &Operator) -> Step {
        let is_first = operator.input[0] == value;
        let other = graph.argument(operator, usize::from(is_first))?;
        let changed = |values: Vec<f64>, by: fn(f64) -> f64| values.into_iter().map(by).collect();
        match (&*operator.op_type, is_first) {
            ("Cast", _) => {
                let is_real = |to| [FLOAT, DOUBLE, FLOAT16, BFLOAT16].contains(&(to as i32));
                Ok(operator.int("to").is_some_and(is_real).then_some(()))
            }
            ("Relu", _) => {
                if self.layers.is_empty() {
                    need!(self.scale(vec![1.0])?);
                }
                Ok(self.layers.last_mut().map(|layer| layer.relu = true))
            }
            ("MatMul" | "Gemm", _) if operator.input[..].iter().take(2).any(|i| i == value) => {
                need!(self.multiply(operator, need!(other), is_first)?);
                self.add_biases(graph, operator)
            }
            ("Conv", true) => {
                need!(self.convolve(operator, need!(other))?);
                self.add_biases(graph, operator)
            }
            ("BatchNormalization", true) => self.normalise(graph, operator),
            ("Neg", _) => self.scale(vec![-1.0]),
            ("Scaler", _) => {
                need!(self.add(changed(operator.reals("offset")?, |term| -term))?);
                self.scale(operator.reals("scale")?)
            }
            (name @ ("Add" | "Sub" | "Mul" | "Div"), _) => {
                let other = need!(other);
                let values = need!(match operator.int("axis") {
                    // Before version 7 an attribute said where the constant lines up.
                    Some(_) => Some(other.values),
                    None => other.spread(&mut self.shape),
                });
                match (name, is_first) {
                    ("Add", _) => self.add(values),
                    ("Sub", true) => self.add(changed(values, |term| -term)),
                    ("Sub", false) => {
                        self.scale(vec![-1.0])?.map_or(Ok(None), |()| self.add(values))
                    }
                    ("Mul", _) => self.scale(values),
                    (_, true) => self.scale(changed(values, f64::recip)),
                    (_, false) => Ok(None),
                }
            }
            (_, true) => {
                Ok(reshaped(operator, other, &self.shape, self.batch).map(|s| self.shape = s))
            }
            (_, false) => Ok(None),
        }
    }

    /// `value × matrix` if the value `is_first`, and otherwise `matrix × value`.
    fn multiply(&mut self, operator: &Operator, mut matrix: Array, is_first: bool) -> Step {
        let [a, b] = ["transA", "transB"].map(|flag| operator.int(flag).unwrap_or(0) != 0);
        let (value_turns, matrix_turns) = if is_first { (a, b) } else { (b, a) };
        if value_turns {
            self.shape.reverse();
        }
        need!((matrix.shape.len() == 2 && !self.shape.is_empty()).then_some(()));
        if is_first != matrix_turns {
            matrix = matrix.transposed(&[1, 0]);
        }
        // The axis that is summed over must hold the whole row.
        let axis = self.shape.len().saturating_sub(if is_first { 1 } else { 2 });
        need!((self.shape[axis] == self.width() && matrix.shape[1] == self.width()).then_some(()));
        let alpha = f64::from(operator.float("alpha").unwrap_or(1.0));
        // Multiplied into the weights, an extreme factor would hide an overflow in the graph.
        need!((1e-9..=1e9).contains(&alpha.abs()).then_some(()));
        self.push_matrix(matrix.values.iter().map(|weight| alpha * weight), matrix.shape[0])?;
        self.shape[axis] = matrix.shape[0];
        Ok(Some(()))
    }

    /// A convolution whose kernel covers its whole input is a matrix product.
    fn convolve(&mut self, operator: &Operator, kernels: Array) -> Step {
        let (&outputs, kernel) = need!(kernels.shape.split_first());
        let is_padded = operator.ints("pads").iter().any(|&pad| pad != 0)
            || operator.text("auto_pad").is_some_and(|how| how.starts_with("SAME"))
                && kernel.iter().skip(1).any(|&length| length > 1);
        let covers = self.shape.split_first() == Some((&1, kernel)) && !kernel.is_empty();
        need!((covers && !is_padded && operator.int("group").unwrap_or(1) == 1).then_some(()));
        self.push_matrix(kernels.values.iter().copied(), outputs)?;
        self.shape.fill(1);
        self.shape[1] = outputs;
        Ok(Some(()))
    }

    /// The third argument of a `Gemm` or a `Conv`.
    fn add_biases(&mut self, graph: &Graph, operator: &Operator) -> Step {
        if operator.input.get(2).is_none_or(String::is_empty) {
            return Ok(Some(()));
        }
        let beta = f64::from(operator.float("beta").unwrap_or(1.0));
        self.add(need!(graph.argument(operator, 2)?).values.iter().map(|b| beta * b).collect())
    }

    /// `(value - mean) × scale / √(variance + ε) + bias`, for each channel.
    fn normalise(&mut self, graph: &Graph, operator: &Operator) -> Step {
        need!(
            (self.shape.len() > 1 && operator.int("training_mode").unwrap_or(0) == 0).then_some(())
        );
        let mut lists = Vec::new();
        for place in 1..=4 {
            let mut list = need!(graph.argument(operator, place)?);
            list.shape = vec![list.values.len()];
            list.shape.resize(self.shape.len() - 1, 1);
            lists.push(need!(list.spread(&mut self.shape)));
        }
        let [scales, biases, means, variances]: [Vec<f64>; 4] = need!(lists.try_into().ok());
        let epsilon = f64::from(operator.float("epsilon").unwrap_or(1e-5));
        let factors = scales.iter().zip(variances).map(|(scale, v)| scale / (v + epsilon).sqrt());
        need!(self.add(means.iter().map(|mean| -mean).collect())?);
        need!(self.scale(factors.collect())?);
        self.add(biases)
    }

    fn add(&mut self, terms: Vec<f64>) -> Step {
        let terms = need!(broadcast(terms, self.width()));
        if terms.iter().all(|&term| term == 0.0) {
            return Ok(Some(()));
        }
        let has_room = |layer: &Layer| !layer.relu && layer.biases.iter().all(|&bias| bias == 0.0);
        if !self.layers.last().is_some_and(has_room) {
            need!(self.scale(vec![1.0])?);
        }
        let biases = terms.into_iter().map(|term| term as f32).collect();
        Ok(self.layers.last_mut().map(|layer| layer.biases = biases))
    }

    fn scale(&mut self, factors: Vec<f64>) -> Step {
        let width = need!(Some(self.width()).filter(|&width| width <= WIDEST_SCALING));
        let factors = need!(broadcast(factors, width));
        let weight = |at: usize| if at / width == at % width { factors[at / width] } else { 0.0 };
        self.push((0..width * width).map(weight), width)?;
        if !self.has_matrix && factors.iter().any(|&factor| factor != 1.0) {
            let all = self.input_factors.get_or_insert_with(|| vec![1.0; width]);
            all.iter_mut().zip(factors).for_each(|(all, factor)| *all *= factor);
        }
        Ok(Some(()))
    }

    fn push_matrix(&mut self, weights: impl Iterator<Item = f64>, outputs: usize) -> Result<()> {
        self.has_matrix = true;
        self.push(weights, outputs)
    }

    fn push(&mut self, weights: impl Iterator<Item = f64>, outputs: usize) -> Result<()> {
        if outputs == 0 {
            return Err(damaged("a layer has no weights"));
        }
        self.weights += outputs * self.width();
        limits::WEIGHTS.check(self.weights)?;
        let (inputs, weights) = (self.width(), weights.map(|weight| weight as f32).collect());
        self.layers.push(Layer { inputs, weights, biases: vec![0.0; outputs], relu: false });
        Ok(())
    }
}

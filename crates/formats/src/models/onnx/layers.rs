//! Dense layers, from the many ways in which exporters spell them.
//!
//! A step that is not a matrix product, such as a scaler or a batch normalisation, becomes a layer
//! of its own. Multiplying it into its neighbour would round differently from the graph.

use acasxu_core::model::ensemble::damaged;
use acasxu_core::model::network::Layer;
use acasxu_core::{Result, limits};

use super::arrays::Array;
use super::graph::broadcast;
use super::operators::has_known_attributes;
use super::proto::{DOUBLE, FLOAT, Operator};
use super::row::{Row, Step, need};

/// Scaling each value apart takes a square layer, so it is left to ONNX Runtime past this width.
const WIDEST_SCALING: usize = 4096;

/// The layers so far, and the value that they give for one row.
pub(super) struct Layers<'a> {
    pub layers: Vec<Layer<f64>>,
    pub row: Row<'a>,
    /// What each input is multiplied by before the first matrix, if anything.
    pub input_factors: Option<Vec<f64>>,
    /// Whether any layer computes in double precision, and whether the row was ever in single.
    pub adds_in_double: bool,
    pub was_single: bool,
    is_double: bool,
    has_matrix: bool,
    /// Layers may share one stored matrix, so the file's size does not bound them.
    pub weights: usize,
}

impl<'a> Layers<'a> {
    /// Other chains of the graph have this many `weights`.
    pub fn new(row: Row<'a>, weights: usize) -> Self {
        let is_double = row.graph.input_type == DOUBLE;
        Self {
            layers: Vec::new(),
            row,
            input_factors: None,
            adds_in_double: false,
            was_single: !is_double,
            is_double,
            has_matrix: false,
            weights,
        }
    }

    fn width(&self) -> usize {
        self.row.width()
    }

    /// Makes sure that there is a layer.
    pub fn finish(&mut self) -> Step {
        if self.layers.is_empty() { self.scale(vec![1.0]) } else { Ok(Some(())) }
    }

    /// Adds what `operator` does to `value`, if dense layers can do it.
    pub fn take(&mut self, value: &'a str, operator: &Operator) -> Step {
        need!(has_known_attributes(operator).then_some(()));
        self.row.arrive(value);
        let is_first = operator.input[0] == value;
        let other = || self.row.argument(operator, usize::from(is_first));
        let changed = |values: Vec<f64>, by: fn(f64) -> f64| values.into_iter().map(by).collect();
        match (&*operator.op_type, is_first) {
            ("Cast", _) => {
                let to = operator.int("to").map(|to| to as i32);
                self.is_double = need!(to.filter(|to| [FLOAT, DOUBLE].contains(to))) == DOUBLE;
                self.was_single |= !self.is_double;
                Ok(Some(()))
            }
            ("Relu", _) => {
                need!(self.finish()?);
                Ok(self.layers.last_mut().map(|layer| layer.relu = true))
            }
            ("MatMul" | "Gemm", _) if operator.input[..].iter().take(2).any(|i| i == value) => {
                let matrix = need!(other()?);
                need!(self.multiply(operator, matrix, is_first)?);
                self.add_biases(operator)
            }
            ("Conv", true) => {
                let kernels = need!(other()?);
                need!(self.convolve(operator, kernels)?);
                self.add_biases(operator)
            }
            ("BatchNormalization", true) => self.normalise(operator),
            ("Neg", _) => self.scale(vec![-1.0]),
            ("Scaler", _) => {
                // It gives floats whatever it takes.
                self.was_single = true;
                need!(self.add(changed(operator.reals("offset")?, |term| -term))?);
                self.scale(operator.reals("scale")?)
            }
            (name @ ("Add" | "Sub" | "Mul" | "Div"), _) => {
                let other = need!(other()?);
                let values = need!(match operator.int("axis") {
                    // Before version 7 an attribute said where the constant lines up.
                    Some(_) => (self.row.batch == 1).then_some(other.values),
                    None => self.row.spread(&other),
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
            (_, true) => self.row.reshape(operator),
            (_, false) => Ok(None),
        }
    }

    /// `value × matrix` if the value `is_first`, and otherwise `matrix × value`.
    fn multiply(&mut self, operator: &Operator, mut matrix: Array, is_first: bool) -> Step {
        let [a, b] = ["transA", "transB"].map(|flag| operator.int(flag).unwrap_or(0) != 0);
        let (value_turns, matrix_turns) = if is_first { (a, b) } else { (b, a) };
        if value_turns {
            self.row.shape.reverse();
        }
        need!((matrix.shape.len() == 2 && !self.row.shape.is_empty()).then_some(()));
        // The axis that is summed over must hold the whole row, and no other.
        let axis = self.row.shape.len().saturating_sub(if is_first { 1 } else { 2 });
        need!((self.row.batch == 1 || axis > 0 && !value_turns).then_some(()));
        let must_turn = is_first != matrix_turns;
        let lengths = [self.row.shape[axis], matrix.shape[usize::from(!must_turn)]];
        need!((lengths == [self.width(); 2]).then_some(()));
        if must_turn {
            matrix = matrix.transposed(&[1, 0]);
        }
        let alpha = f64::from(operator.float("alpha").unwrap_or(1.0));
        // Multiplied into the weights, an extreme factor would hide an overflow in the graph.
        need!((1e-9..=1e9).contains(&alpha.abs()).then_some(()));
        let Array { shape, values } = matrix.map(|weight| alpha * weight);
        self.push_matrix(values, shape[0])?;
        self.row.shape[axis] = shape[0];
        Ok(Some(()))
    }

    /// A convolution whose kernel covers its whole input is a matrix product.
    fn convolve(&mut self, operator: &Operator, kernels: Array) -> Step {
        let (&outputs, kernel) = need!(kernels.shape.split_first());
        let is_padded = operator.ints("pads").iter().any(|&pad| pad != 0)
            || operator.text("auto_pad").is_some_and(|how| how.starts_with("SAME"))
                && kernel.iter().skip(1).any(|&length| length > 1);
        let covers = self.row.shape.split_first() == Some((&1, kernel)) && !kernel.is_empty();
        let is_plain = operator.int("group").unwrap_or(1) == 1
            && operator.ints("dilations").iter().all(|&step| step == 1);
        need!((covers && !is_padded && is_plain).then_some(()));
        self.push_matrix(kernels.values, outputs)?;
        self.row.shape.fill(1);
        self.row.shape[1] = outputs;
        Ok(Some(()))
    }

    /// The third argument of a `Gemm` or a `Conv`.
    fn add_biases(&mut self, operator: &Operator) -> Step {
        if operator.input.get(2).is_none_or(String::is_empty) {
            return Ok(Some(()));
        }
        let beta = f64::from(operator.float("beta").unwrap_or(1.0));
        let biases = need!(self.row.argument(operator, 2)?).map(|bias| beta * bias);
        let is_by_channel = operator.op_type == "Conv";
        let terms = if is_by_channel { biases.values } else { need!(self.row.spread(&biases)) };
        self.add(terms)
    }

    /// `(value - mean) × scale / √(variance + ε) + bias`, for each channel.
    fn normalise(&mut self, operator: &Operator) -> Step {
        need!((self.row.shape.len() > 1 && operator.int("spatial") != Some(0)).then_some(()));
        let mut lists = Vec::new();
        for place in 1..=4 {
            let mut list = need!(self.row.argument(operator, place)?);
            list.shape = vec![list.values.len()];
            list.shape.resize(self.row.shape.len() - 1, 1);
            lists.push(need!(self.row.spread(&list)));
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
        let has_room =
            |layer: &Layer<f64>| !layer.relu && layer.biases.iter().all(|&bias| bias == 0.0);
        if !self.layers.last().is_some_and(has_room) {
            need!(self.scale(vec![1.0])?);
        }
        self.adds_in_double |= self.is_double;
        Ok(self.layers.last_mut().map(|layer| layer.biases = terms))
    }

    fn scale(&mut self, factors: Vec<f64>) -> Step {
        let width = need!(Some(self.width()).filter(|&width| width <= WIDEST_SCALING));
        let factors = need!(broadcast(factors, width));
        let weight = |at: usize| if at / width == at % width { factors[at / width] } else { 0.0 };
        self.push((0..width * width).map(weight).collect(), width)?;
        if !self.has_matrix && factors.iter().any(|&factor| factor != 1.0) {
            let all = self.input_factors.get_or_insert_with(|| vec![1.0; width]);
            all.iter_mut().zip(factors).for_each(|(all, factor)| *all *= factor);
        }
        Ok(Some(()))
    }

    fn push_matrix(&mut self, weights: Vec<f64>, outputs: usize) -> Result<()> {
        self.has_matrix = true;
        self.push(weights, outputs)
    }

    fn push(&mut self, weights: Vec<f64>, outputs: usize) -> Result<()> {
        if outputs == 0 {
            return Err(damaged("a layer has no weights"));
        }
        self.weights += outputs * self.width();
        limits::WEIGHTS.check(self.weights)?;
        self.adds_in_double |= self.is_double;
        let inputs = self.width();
        self.layers.push(Layer { inputs, weights, biases: vec![0.0; outputs], relu: false });
        Ok(())
    }
}

//! Sums and activations, from the many ways in which exporters spell them.
//!
//! A step that is not a matrix product, such as a scaler or a batch normalisation, gets neurons of
//! its own. Multiplying it into its neighbour would round differently from the graph.

use std::collections::HashMap;

use acasxu_core::model::network::{Activation, GraphBuilder, NeuronId};
use acasxu_core::{NetworkModel, Result};

use super::arrays::{Array, size};
use super::convolution::Convolution;
use super::graph::broadcast;
use super::moves::{MOST_VALUES, Neurons, moved, own_axis};
use super::operators::has_known_attributes;
use super::proto::{DOUBLE, FLOAT, Operator};
use super::row::{Row, Step, need};

/// Acting on each value apart takes a square layer, so it is left to ONNX Runtime past this width.
const WIDEST_SCALING: usize = 4096;
/// The most weights that sliding convolutions may have in all, once they are written out as matrices.
const MOST_UNROLLED: usize = 1 << 22;

/// The neurons so far, and those that stand for each value of the graph.
pub(super) struct Layers<'a> {
    builder: GraphBuilder,
    /// With each, whether it is in double precision.
    values: HashMap<&'a str, (Neurons, bool)>,
    /// The value that an operator is working on: its shape, its neurons and its precision.
    pub row: Row<'a>,
    neurons: Vec<NeuronId>,
    is_double: bool,
    /// What each input is multiplied by before the first matrix, if anything.
    pub input_factors: Option<Vec<f64>>,
    has_matrix: bool,
    /// Whether any step rounds in double precision, and whether a value was ever in single.
    adds_in_double: bool,
    was_single: bool,
    unrolled: usize,
    /// Whether it is more than a chain of dense layers, whose size the file itself shows.
    pub has_grown: bool,
    /// How many values are kept.
    kept: usize,
}

impl<'a> Layers<'a> {
    pub fn new(row: Row<'a>) -> Result<Self> {
        let (graph, is_double) = (row.graph, row.graph.input_type == DOUBLE);
        let column = |at: usize| graph.columns.get(at).copied().unwrap_or(at) as NeuronId;
        let input =
            Array { shape: row.shape.clone(), values: (0..row.width()).map(column).collect() };
        let mut layers = Self {
            builder: GraphBuilder::new(row.width())?,
            values: HashMap::new(),
            row,
            neurons: Vec::new(),
            is_double,
            input_factors: None,
            has_matrix: false,
            adds_in_double: false,
            was_single: !is_double,
            unrolled: 0,
            has_grown: false,
            kept: 0,
        };
        layers.keep(graph.input, input);
        Ok(layers)
    }

    fn width(&self) -> usize {
        self.row.width()
    }

    /// The neurons of `value`, if it has any.
    pub fn neurons_of(&self, value: &str) -> Option<&Neurons> {
        self.values.get(value).map(|(neurons, _)| neurons)
    }

    fn keep(&mut self, value: &'a str, neurons: Neurons) {
        self.row.shape.clone_from(&neurons.shape);
        self.row.arrive(value);
        self.kept += neurons.values.len();
        self.values.insert(value, (neurons, self.is_double));
    }

    /// The network with these `outputs`, unless it rounds in both single and double precision.
    pub fn finish(self, outputs: &[NeuronId]) -> Result<Option<NetworkModel>> {
        need!((!(self.adds_in_double && self.was_single)).then_some(()));
        self.builder.finish(outputs, !self.was_single).map(Some)
    }

    /// Adds what `operator` does, if sums and activations can do it.
    pub fn take(&mut self, operator: &'a Operator) -> Step {
        need!((has_known_attributes(operator) && self.kept <= 8 * MOST_VALUES).then_some(()));
        let graph = self.row.graph;
        let mut varying = operator.input.iter().enumerate().filter(|(_, name)| graph.varies(name));
        let (place, value) = need!(varying.next());
        let (input, is_double) = need!(self.values.get(value.as_str()).cloned());
        (self.row.shape, self.is_double) = (input.shape.clone(), is_double);
        self.neurons.clone_from(&input.values);
        match (&*operator.op_type, varying.next()) {
            ("Concat", _) => need!(self.concatenate(operator)?),
            ("Add" | "Sub" | "Sum", Some(_)) => need!(self.join(operator)?),
            (_, Some(_)) => return Ok(None),
            (
                "Slice" | "Gather" | "Split" | "Transpose" | "Identity" | "Dropout" | "Flatten"
                | "Reshape" | "Squeeze" | "Unsqueeze",
                _,
            ) => {
                need!((place == 0).then_some(()));
                let outputs = need!(moved(&mut self.row, operator, &input)?);
                operator.output.iter().zip(outputs).for_each(|(name, own)| self.keep(name, own));
                return Ok(Some(()));
            }
            _ => need!(self.compute(operator, place)?),
        }
        let values = std::mem::take(&mut self.neurons);
        self.keep(&operator.output[0], Array { shape: self.row.shape.clone(), values });
        Ok(Some(()))
    }

    /// For an `operator` whose only input that varies is in this `place`.
    fn compute(&mut self, operator: &Operator, place: usize) -> Step {
        let is_first = place == 0;
        let other = || self.row.argument(operator, usize::from(is_first));
        let changed = |values: Vec<f64>, by: fn(f64) -> f64| values.into_iter().map(by).collect();
        match (&*operator.op_type, is_first) {
            ("Cast", _) => {
                let to = operator.int("to").map(|to| to as i32);
                self.is_double = need!(to.filter(|to| [FLOAT, DOUBLE].contains(to))) == DOUBLE;
                self.was_single |= !self.is_double;
                Ok(Some(()))
            }
            ("Relu", _) => self.activate(vec![Activation::Relu]),
            ("Abs", _) => self.activate(vec![Activation::Leaky(-1.0)]),
            ("LeakyRelu", _) => self
                .activate(vec![Activation::Leaky(operator.float("alpha").unwrap_or(0.01).into())]),
            // Before version 7 the slopes lined up with the channels.
            ("PRelu", true) => {
                let slopes =
                    need!(other()?.filter(|it| self.row.graph.opset >= 7 || it.values.len() == 1));
                let slopes = need!(self.row.spread(&slopes));
                self.activate(slopes.into_iter().map(Activation::Leaky).collect())
            }
            ("Clip", true) => {
                let floor = need!(self.limit(operator, "min", 1)?).unwrap_or(f64::NEG_INFINITY);
                let ceiling = need!(self.limit(operator, "max", 2)?).unwrap_or(f64::INFINITY);
                self.activate(vec![Activation::Clip(floor, ceiling)])
            }
            (name @ ("Max" | "Min"), _) if operator.input.len() == 2 => {
                let limits = need!(other()?);
                let clip = |limit| match name {
                    "Max" => Activation::Clip(limit, f64::INFINITY),
                    _ => Activation::Clip(f64::NEG_INFINITY, limit),
                };
                let limits = need!(self.row.spread(&limits));
                self.activate(limits.into_iter().map(clip).collect())
            }
            ("MatMul" | "Gemm", _) if place < 2 => {
                let matrix = need!(other()?);
                need!(self.multiply(operator, matrix, is_first)?);
                self.add_biases(operator)
            }
            ("Conv", true) => {
                let kernels = need!(other()?);
                need!(self.convolve(operator, &kernels)?);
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
            _ => Ok(None),
        }
    }

    /// One limit of a `Clip`, if it has that: an attribute, or from version 11 an input.
    fn limit(&self, operator: &Operator, name: &str, place: usize) -> Result<Option<Option<f64>>> {
        if operator.input.get(place).is_none_or(String::is_empty) {
            return Ok(Some(operator.float(name).map(f64::from)));
        }
        let given = need!(self.row.argument(operator, place)?);
        Ok((given.values.len() == 1).then(|| Some(given.values[0])))
    }

    /// The neurons of an input of an operator that takes several. A constant gets its own.
    fn operand(&mut self, operator: &Operator, place: usize) -> Result<Option<Neurons>> {
        let name = operator.input[place].as_str();
        if self.row.graph.varies(name) {
            let known = self.values.get(name).filter(|(_, is_double)| *is_double == self.is_double);
            return Ok(known.map(|(neurons, _)| neurons.clone()));
        }
        let Array { shape, values } =
            need!(self.row.argument(operator, place)?.filter(|_| self.row.batch == 1));
        Ok(Some(Array { shape, values: self.builder.constants(&values)? }))
    }

    fn concatenate(&mut self, operator: &Operator) -> Step {
        let at =
            need!(own_axis(&self.row, operator.int("axis").unwrap_or(1), self.row.shape.len()));
        let (mut parts, mut count) = (Vec::new(), 0);
        for place in 0..operator.input.len() {
            let part = need!(self.operand(operator, place)?);
            count += part.values.len();
            parts.push(need!((count <= MOST_VALUES).then_some(part)));
        }
        self.has_grown = true;
        Array { shape: self.row.shape, values: self.neurons } = need!(Array::joined(&parts, at));
        Ok(Some(()))
    }

    /// The sum or the difference of two values. A runtime may add more than two in any order, which
    /// sums of two at a time would not cover.
    fn join(&mut self, operator: &Operator) -> Step {
        need!((operator.input.len() == 2 && operator.int("axis").is_none()).then_some(()));
        let (first, second) =
            (need!(self.operand(operator, 0)?), need!(self.operand(operator, 1)?));
        need!((self.row.batch == 1 || first.shape.len() == second.shape.len()).then_some(()));
        let larger = if second.values.len() > first.values.len() { &second } else { &first };
        self.row.shape.clone_from(&larger.shape);
        let (a, b) =
            (need!(first.spread(&mut self.row.shape)), need!(second.spread(&mut self.row.shape)));
        self.has_grown = true;
        self.adds_in_double |= self.is_double;
        self.neurons = self.builder.add(&a, &b, operator.op_type == "Sub")?;
        Ok(Some(()))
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
        (self.has_matrix, self.adds_in_double) = (true, self.adds_in_double || self.is_double);
        self.neurons = self.builder.multiply(&self.neurons, &values)?;
        if alpha != 1.0 {
            self.builder.may_regroup(&self.neurons);
        }
        self.row.shape[axis] = shape[0];
        Ok(Some(()))
    }

    fn convolve(&mut self, operator: &Operator, kernels: &Array) -> Step {
        let convolution = need!(Convolution::new(operator, &self.row.shape, &kernels.shape));
        let (count, mut outputs) = (size(&convolution.shape), Vec::new());
        // A kernel that covers its whole input is a matrix as it stands.
        if count.saturating_mul(self.width()) > kernels.values.len() {
            self.unrolled = self.unrolled.saturating_add(count.saturating_mul(self.width()));
            self.has_grown = true;
        }
        need!((self.unrolled <= MOST_UNROLLED).then_some(()));
        for output in 0..count {
            let term =
                |(input, weight): (usize, usize)| (self.neurons[input], kernels.values[weight]);
            let (sources, weights): (Vec<_>, Vec<_>) =
                convolution.terms(output).into_iter().map(term).unzip();
            outputs.extend(match sources.is_empty() {
                true => self.builder.constants(&[0.0])?,
                false => self.builder.multiply(&sources, &weights)?,
            });
        }
        (self.has_matrix, self.adds_in_double) = (true, self.adds_in_double || self.is_double);
        // ONNX Runtime folds a later factor or constant into a convolution.
        self.builder.may_regroup(&outputs);
        (self.row.shape, self.neurons) = (convolution.shape, outputs);
        Ok(Some(()))
    }

    /// The third argument of a `Gemm` or a `Conv`.
    fn add_biases(&mut self, operator: &Operator) -> Step {
        if operator.input.get(2).is_none_or(String::is_empty) {
            return Ok(Some(()));
        }
        let beta = f64::from(operator.float("beta").unwrap_or(1.0));
        let biases = need!(self.row.argument(operator, 2)?).map(|bias| beta * bias);
        let terms = match &*operator.op_type {
            "Conv" => self.by_channel(biases),
            _ => self.row.spread(&biases),
        };
        self.add(need!(terms))
    }

    /// The value of `list` for the channel of each place of the row.
    fn by_channel(&mut self, mut list: Array) -> Option<Vec<f64>> {
        list.shape = vec![list.values.len()];
        list.shape.resize(self.row.shape.len() - 1, 1);
        self.row.spread(&list)
    }

    /// `(value - mean) × scale / √(variance + ε) + bias`, for each channel.
    fn normalise(&mut self, operator: &Operator) -> Step {
        need!((self.row.shape.len() > 1 && operator.int("spatial") != Some(0)).then_some(()));
        let mut lists = Vec::new();
        for place in 1..=4 {
            let list = need!(self.row.argument(operator, place)?);
            lists.push(need!(self.by_channel(list)));
        }
        let [scales, biases, means, variances]: [Vec<f64>; 4] = need!(lists.try_into().ok());
        let epsilon = f64::from(operator.float("epsilon").unwrap_or(1e-5));
        let factors = scales.iter().zip(variances).map(|(scale, v)| scale / (v + epsilon).sqrt());
        let factors = need!(self.factors(factors.collect()));
        self.neurons = self.builder.normalise(&self.neurons, [&means, &factors, &biases])?;
        Ok(Some(()))
    }

    /// With one activation for all places of the row, or one for each.
    fn activate(&mut self, activations: Vec<Activation>) -> Step {
        // Rounding to single precision before a ReLU, or after it, comes to the same.
        self.adds_in_double |= self.is_double && activations != [Activation::Relu];
        self.has_grown |= !self.has_matrix;
        self.neurons = self.builder.activate(&self.neurons, activations.into_iter().cycle())?;
        Ok(Some(()))
    }

    fn add(&mut self, terms: Vec<f64>) -> Step {
        let terms = need!(broadcast(terms, self.width()));
        if terms.iter().any(|&term| term != 0.0) {
            need!((self.has_matrix || self.width() <= WIDEST_SCALING).then_some(()));
            self.adds_in_double |= self.is_double;
            self.has_grown |= self.width() > WIDEST_SCALING;
        }
        self.neurons = self.builder.shift(&self.neurons, &terms)?;
        Ok(Some(()))
    }

    fn scale(&mut self, factors: Vec<f64>) -> Step {
        let factors = need!(self.factors(factors));
        self.neurons = self.builder.scale(&self.neurons, &factors)?;
        Ok(Some(()))
    }

    /// A factor for each place of the row, which is about to be multiplied by it.
    fn factors(&mut self, factors: Vec<f64>) -> Option<Vec<f64>> {
        let width = Some(self.width()).filter(|&width| width <= WIDEST_SCALING)?;
        let factors = broadcast(factors, width)?;
        let is_input = width == self.values[self.row.graph.input].0.values.len();
        if is_input && !self.has_matrix && factors.iter().any(|&factor| factor != 1.0) {
            let all = self.input_factors.get_or_insert_with(|| vec![1.0; width]);
            all.iter_mut().zip(&factors).for_each(|(all, factor)| *all *= factor);
        }
        self.adds_in_double |= self.is_double;
        Some(factors)
    }
}

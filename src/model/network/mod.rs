//! Neural networks: dense ReLU layers on our own kernel, and any ONNX graph on ONNX Runtime.

mod batch_dimension;
mod kernel;
mod runtime;

pub(crate) use runtime::RuntimeGraph;

use crate::error::{Error, Result};
use crate::limits;
use crate::model::predictor::Predictor;
use crate::space::Interval;

/// A dense layer.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Layer {
    pub inputs: usize,
    /// A row of `inputs` weights for each output.
    pub weights: Vec<f32>,
    /// One for each output.
    pub biases: Vec<f32>,
    /// Whether negative outputs become zero.
    pub relu: bool,
}

/// How a value outside a network relates to the one inside: `inside = (outside - mean) / range`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Normalisation {
    pub mean: f64,
    pub range: f64,
    /// An input is clamped to these first. Outputs ignore them.
    pub limits: Interval,
}

impl Normalisation {
    const NONE: Self = Self::new(0.0, 1.0);

    /// One with no limits.
    pub const fn new(mean: f64, range: f64) -> Self {
        Self { mean, range, limits: Interval::FINITE }
    }

    pub fn inside(&self, outside: f64) -> f32 {
        ((self.limits.nearest(outside) - self.mean) / self.range) as f32
    }

    pub fn outside(&self, inside: f32) -> f64 {
        f64::from(inside) * self.range + self.mean
    }

    fn is_usable(&self) -> bool {
        self.mean.is_finite() && self.range.is_normal() && !self.limits.is_empty()
    }
}

/// A network of dense layers, evaluated in `f32`. A row's outputs are the same bits on every
/// processor and in any batch.
#[derive(Clone, Debug, PartialEq)]
pub struct Network {
    layers: Vec<Layer>,
    packed: Vec<kernel::Packed>,
    input_units: Vec<Normalisation>,
    output_units: Vec<Normalisation>,
    has_units: bool,
}

impl Network {
    pub(crate) fn new(layers: Vec<Layer>) -> Result<Self> {
        let (Some(first), Some(last)) = (layers.first(), layers.last()) else {
            return Err(damaged("the network has no layers"));
        };
        let (inputs, outputs) = (first.inputs, last.biases.len());
        limits::INPUTS.check(inputs)?;
        limits::OUTPUTS.check(outputs)?;
        let mut width = inputs;
        for (layer, number) in layers.iter().zip(1..) {
            let fits = layer.inputs == width
                && !layer.weights.is_empty()
                && width.checked_mul(layer.biases.len()) == Some(layer.weights.len());
            if !fits {
                return Err(damaged(format!("layer {number} does not fit its {width} inputs")));
            }
            if let Some(value) = layer.weights.iter().chain(&layer.biases).find(|v| !v.is_finite())
            {
                return Err(damaged(format!("layer {number} has a weight or bias of {value}")));
            }
            width = layer.biases.len();
        }
        Ok(Self {
            packed: layers.iter().map(kernel::Packed::new).collect(),
            layers,
            input_units: vec![Normalisation::NONE; inputs],
            output_units: vec![Normalisation::NONE; outputs],
            has_units: false,
        })
    }

    /// Makes it take and give values in other units than its layers do.
    pub(crate) fn with_units(
        self,
        inputs: Vec<Normalisation>,
        outputs: Vec<Normalisation>,
    ) -> Result<Self> {
        if (inputs.len(), outputs.len()) != (self.inputs(), self.outputs()) {
            return Err(damaged("there is not one mean and range for each input and output"));
        }
        if !inputs.iter().chain(&outputs).all(Normalisation::is_usable) {
            return Err(damaged("a mean, a range or a pair of limits cannot be used"));
        }
        Ok(Self { input_units: inputs, output_units: outputs, has_units: true, ..self })
    }

    pub(crate) fn has_units(&self) -> bool {
        self.has_units
    }

    pub(crate) fn layers(&self) -> &[Layer] {
        &self.layers
    }

    /// How many weights and biases it has.
    pub fn parameters(&self) -> usize {
        self.layers.iter().map(|layer| layer.weights.len() + layer.biases.len()).sum()
    }
}

impl Predictor for Network {
    fn inputs(&self) -> usize {
        self.input_units.len()
    }

    fn outputs(&self) -> usize {
        self.output_units.len()
    }

    fn predict_rows(&self, rows: &[f64]) -> Result<Vec<f64>> {
        Ok(kernel::predict(self, rows))
    }
}

fn damaged(cause: impl std::fmt::Display) -> Error {
    Error::new(cause).fix("the network is damaged: save or download it again")
}

#[cfg(test)]
mod tests {
    use rand::Rng;

    use super::*;
    use crate::{random, simd};

    fn layers(widths: &[usize]) -> Vec<Layer> {
        let mut random = random::stream(1, &[]);
        let mut values = |count| (0..count).map(|_| random.gen_range(-0.3..0.3)).collect();
        let layer = |(number, pair): (usize, &[usize])| Layer {
            inputs: pair[0],
            weights: values(pair[0] * pair[1]),
            biases: values(pair[1]),
            relu: number + 2 < widths.len(),
        };
        widths.windows(2).enumerate().map(layer).collect()
    }

    fn by_definition(layers: &[Layer], row: &[f64]) -> Vec<f64> {
        let apply = |x: Vec<f32>, layer: &Layer| {
            let neuron = |(weights, &bias): (&[f32], &f32)| {
                let sum = weights.iter().zip(&x).fold(bias, |sum, (w, x)| sum + w * x);
                if layer.relu { sum.max(0.0) } else { sum }
            };
            layer.weights.chunks(layer.inputs).zip(&layer.biases).map(neuron).collect()
        };
        let row = row.iter().map(|&x| x as f32).collect();
        layers.iter().fold(row, apply).into_iter().map(f64::from).collect()
    }

    #[test]
    fn every_path_computes_the_definition_at_any_width() {
        for widths in [&[5, 50, 50, 5][..], &[1, 1], &[130, 57, 8, 112, 9], &[3, 200, 60]] {
            let network = Network::new(layers(widths)).unwrap();
            let rows: Vec<f64> = (0..widths[0] * 75).map(|i| (i as f64).sin()).collect();
            let expected: Vec<f64> = rows
                .chunks(widths[0])
                .flat_map(|row| by_definition(network.layers(), row))
                .collect();
            assert_eq!(network.predict_rows(&rows).unwrap(), expected);
            assert_eq!(simd::portably(1, || network.predict_rows(&rows)).unwrap(), expected);
        }
    }

    #[test]
    fn units_clamp_and_scale() {
        let identity = Layer { inputs: 1, weights: vec![1.0], biases: vec![0.0], relu: false };
        let input = Normalisation { mean: 10.0, range: 4.0, limits: Interval::new(0.0, 18.0) };
        let network = Network::new(vec![identity]).unwrap();
        let network = network.with_units(vec![input], vec![Normalisation::new(1.0, 3.0)]).unwrap();
        assert_eq!(network.predict_rows(&[14.0, 99.0]).unwrap(), [4.0, 7.0]);
    }

    #[test]
    fn layers_that_do_not_fit_are_refused() {
        let cause = |layers| Network::new(layers).unwrap_err().to_string();
        assert!(cause(vec![]).contains("no layers"));
        assert!(cause([layers(&[2, 3]), layers(&[4, 1])].concat()).contains("layer 2"));
        let mut spoiled = layers(&[2, 3]);
        spoiled[0].biases[1] = f32::NAN;
        assert!(cause(spoiled).contains("NaN"));
    }
}

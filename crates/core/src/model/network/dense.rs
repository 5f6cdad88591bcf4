//! A chain of dense layers.

use super::kernel;
use super::layer::Layer;
use crate::error::{Error, ErrorKind, Result};
use crate::limits;

/// A network of dense layers, evaluated in `f32`. A row's outputs are the same bits on every
/// processor and in any batch.
#[derive(Clone, Debug, PartialEq)]
pub struct DenseNetwork {
    layers: Vec<Layer>,
    packed: Vec<kernel::Packed>,
}

impl DenseNetwork {
    pub fn new(layers: Vec<Layer>) -> Result<Self> {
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
        Ok(Self { packed: layers.iter().map(kernel::Packed::new).collect(), layers })
    }

    pub fn layers(&self) -> &[Layer] {
        &self.layers
    }

    /// How many weights and biases it has.
    pub fn parameters(&self) -> usize {
        self.layers.iter().map(|layer| layer.weights.len() + layer.biases.len()).sum()
    }

    pub fn inputs(&self) -> usize {
        self.layers[0].inputs
    }

    pub fn outputs(&self) -> usize {
        self.layers[self.layers.len() - 1].biases.len()
    }

    /// The outputs for `rows`, row after row.
    pub fn run(&self, rows: &[f32]) -> Vec<f32> {
        kernel::run(&self.packed, rows)
    }
}

pub(super) fn damaged(cause: impl std::fmt::Display) -> Error {
    let error = Error::new(cause).of_kind(ErrorKind::Damaged);
    error.fix("the network is damaged: save or download it again")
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

    fn by_definition(layers: &[Layer], row: &[f32]) -> Vec<f32> {
        let apply = |x: Vec<f32>, layer: &Layer| {
            let neuron = |(weights, &bias): (&[f32], &f32)| {
                let sum = weights.iter().zip(&x).fold(bias, |sum, (w, x)| sum + w * x);
                if layer.relu { sum.max(0.0) } else { sum }
            };
            layer.weights.chunks(layer.inputs).zip(&layer.biases).map(neuron).collect()
        };
        layers.iter().fold(row.to_vec(), apply)
    }

    #[test]
    fn every_path_computes_the_definition_at_any_width() {
        for widths in [&[5, 50, 50, 5][..], &[1, 1], &[130, 57, 8, 112, 9], &[3, 200, 60]] {
            let network = DenseNetwork::new(layers(widths)).unwrap();
            let rows: Vec<f32> = (0..widths[0] * 75).map(|i| (i as f32).sin()).collect();
            let expected: Vec<f32> = rows
                .chunks(widths[0])
                .flat_map(|row| by_definition(network.layers(), row))
                .collect();
            assert_eq!(simd::on_every_path(|| network.run(&rows)), [&expected[..]; 3]);
        }
    }

    #[test]
    fn layers_that_do_not_fit_are_refused() {
        let cause = |layers| DenseNetwork::new(layers).unwrap_err().to_string();
        assert!(cause(vec![]).contains("no layers"));
        assert!(cause([layers(&[2, 3]), layers(&[4, 1])].concat()).contains("layer 2"));
        let mut spoiled = layers(&[2, 3]);
        spoiled[0].biases[1] = f32::NAN;
        assert!(cause(spoiled).contains("NaN"));
    }
}

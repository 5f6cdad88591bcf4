//! A piecewise linear graph, laid out as dense layers that each read only the one before.
//!
//! A value that skips a layer is copied by a neuron of it. A plain chain of ReLU layers is the case
//! with no such copies, and no activations but the layers' own.

use std::sync::OnceLock;

use super::activation::Activation;
use super::kernel;
use super::layer::{Layer, Traits};
use crate::error::{Error, ErrorKind, Result};
use crate::limits;

/// The rows that go through a graph at once, since the values between its parts are kept.
const ROWS_AT_ONCE: usize = 128;

/// A network of dense layers, evaluated in `f32`. A row's outputs are the same bits on every
/// processor and in any batch.
#[derive(Clone, Debug)]
pub struct DenseNetwork {
    layers: Vec<Layer>,
    traits: Vec<Traits>,
    packed: Vec<kernel::Packed>,
    chain: OnceLock<Option<Box<Self>>>,
}

impl PartialEq for DenseNetwork {
    fn eq(&self, other: &Self) -> bool {
        (&self.layers, &self.traits) == (&other.layers, &other.traits)
    }
}

impl DenseNetwork {
    /// A plain chain.
    pub fn new(mut layers: Vec<Layer>) -> Result<Self> {
        let traits = layers.iter_mut().map(Traits::of).collect();
        Self::with_traits(layers, traits)
    }

    pub(super) fn with_traits(layers: Vec<Layer>, traits: Vec<Traits>) -> Result<Self> {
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
        if !traits.iter().flat_map(|each| &each.activations).all(|each| each.is_usable()) {
            return Err(damaged("an activation has a slope or a limit that is not finite"));
        }
        Ok(Self::of_fitting(layers, traits))
    }

    /// For layers that are known to fit each other.
    pub(super) fn of_fitting(mut layers: Vec<Layer>, traits: Vec<Traits>) -> Self {
        // This turns -0 into 0. A sum that starts at -0 has a sign that depends on whether its
        // terms of zero are skipped, and the kernel skips them only in some batches.
        layers.iter_mut().flat_map(|layer| &mut layer.biases).for_each(|bias| *bias += 0.0);
        let packed = layers.iter().map(kernel::Packed::new).collect();
        Self { layers, traits, packed, chain: OnceLock::new() }
    }

    /// Unless it [is a chain](Self::is_chain), they mean nothing without their [`Self::traits`].
    pub fn layers(&self) -> &[Layer] {
        &self.layers
    }

    /// One for each layer.
    pub fn traits(&self) -> &[Traits] {
        &self.traits
    }

    /// Whether each layer has a ReLU on all its neurons or on none, and no other activation.
    pub fn is_chain(&self) -> bool {
        self.traits.iter().all(|each| each.activations.is_empty())
    }

    /// A plain chain with the same outputs, unless it has an activation other than ReLU.
    pub(super) fn as_chain(&self) -> Option<&Self> {
        if self.is_chain() {
            return Some(self);
        }
        self.chain.get_or_init(|| self.rectified().map(Box::new)).as_deref()
    }

    /// A linear neuron beside ReLUs becomes two ReLUs, as `x = relu(x) - relu(-x)` exactly.
    fn rectified(&self) -> Option<Self> {
        // Each neuron of the last new layer, as an old one and a sign.
        let plain = |count: usize| Vec::from_iter((0..count).map(|index| (index, 1.0f32)));
        let (mut sources, mut layers, mut size) = (plain(self.inputs()), Vec::new(), 0);
        for (old, Traits { activations, .. }) in self.layers.iter().zip(&self.traits) {
            let mut neurons = plain(if activations.is_empty() { old.biases.len() } else { 0 });
            for (index, activation) in activations.iter().enumerate() {
                match activation {
                    Activation::Relu => neurons.push((index, 1.0)),
                    Activation::Identity => neurons.extend([(index, 1.0), (index, -1.0)]),
                    _ => return None,
                }
            }
            size += neurons.len() * sources.len();
            limits::WEIGHTS.check(size).ok()?;
            let row = |&(index, sign): &(usize, f32)| {
                sources.iter().map(move |&(source, own)| sign * own * old.row(index)[source])
            };
            layers.push(Layer {
                inputs: sources.len(),
                weights: neurons.iter().flat_map(row).collect(),
                biases: neurons.iter().map(|&(index, sign)| sign * old.biases[index]).collect(),
                relu: old.relu || !activations.is_empty(),
            });
            sources = neurons;
        }
        if sources.len() > self.outputs() {
            let mut last = Layer::zeros(sources.len(), self.outputs());
            for (column, &(output, sign)) in sources.iter().enumerate() {
                last.weights[output * sources.len() + column] = sign;
            }
            layers.push(last);
        }
        Some(Self::without_traits(layers))
    }

    /// The chain of `layers`, in which every neuron is taken to round.
    pub(super) fn without_traits(layers: Vec<Layer>) -> Self {
        let traits = vec![Traits::default(); layers.len()];
        Self::of_fitting(layers, traits)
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
        if self.is_chain() {
            return kernel::run(&self.packed, rows);
        }
        let mut outputs = Vec::with_capacity(rows.len() / self.inputs() * self.outputs());
        for rows in rows.chunks(ROWS_AT_ONCE * self.inputs()) {
            let (mut values, mut rest) = (rows.to_vec(), &self.packed[..]);
            // The kernel has only ReLU, so it runs up to each layer with other activations.
            for part in self.traits.split_inclusive(|each| !each.activations.is_empty()) {
                let own;
                (own, rest) = rest.split_at(part.len());
                values = kernel::run(own, &values);
                let activations = part[part.len() - 1].activations.iter().cycle();
                for (value, activation) in values.iter_mut().zip(activations) {
                    *value = activation.at(f64::from(*value)) as f32;
                }
            }
            outputs.append(&mut values);
        }
        outputs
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
        for widths in
            [&[5, 50, 50, 5][..], &[1, 1], &[130, 57, 8, 112, 9], &[3, 200, 60], &[7, 40, 9, 3]]
        {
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
    fn a_zero_has_the_same_sign_in_any_batch() {
        let mut layers = layers(&[7, 40, 9]);
        layers[0].biases.fill(-1.0);
        layers[1].biases.fill(-0.0);
        let network = DenseNetwork::new(layers).unwrap();
        for rows in [1, 75] {
            let outputs = network.run(&vec![0.0; 7 * rows]);
            let bits: Vec<u32> = outputs.into_iter().map(f32::to_bits).collect();
            assert_eq!(bits, vec![0; 9 * rows]);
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

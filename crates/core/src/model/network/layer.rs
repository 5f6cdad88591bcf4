//! One layer of a dense network.

use super::activation::Activation;

#[derive(Clone, Debug, PartialEq)]
pub struct Layer<T = f32> {
    pub inputs: usize,
    /// A row of `inputs` weights for each output.
    pub weights: Vec<T>,
    /// One for each output.
    pub biases: Vec<T>,
    /// Whether negative outputs become zero.
    pub relu: bool,
}

/// What a layer of a graph has beyond its [`Layer`]. Each list is empty, or has all its neurons.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Traits {
    /// Where there are any, the layer's own `relu` is false.
    pub activations: Vec<Activation>,
    /// Whether a neuron has one term, whose weight is a power of two, in every runtime. Its sum is
    /// then rounded in a known way, and not at all if it is a copy or a change of sign.
    pub is_exact: Vec<bool>,
    /// For a neuron of the first of two networks, the one that is like it in the second.
    pub twins: Vec<Option<u32>>,
}

impl Traits {
    /// Each of `neurons` is an activation, and whether it is exact. Sets the `relu` of `layer`.
    pub(super) fn new<T>(layer: &mut Layer<T>, neurons: Vec<(Activation, bool)>) -> Self {
        let (mut activations, mut is_exact): (Vec<_>, Vec<_>) = neurons.into_iter().unzip();
        let are_all = |kind| activations.iter().all(|&each| each == kind);
        layer.relu = are_all(Activation::Relu);
        if layer.relu || are_all(Activation::Identity) {
            activations.clear();
        }
        if !is_exact.contains(&true) {
            is_exact.clear();
        }
        Self { activations, is_exact, twins: Vec::new() }
    }

    /// Those of a plain `layer` whose weights are the very numbers that it computes with.
    pub(super) fn of(layer: &mut Layer) -> Self {
        let rows = layer.weights.chunks(layer.inputs.max(1));
        let neurons = rows.map(|row| (layer.activation(), is_one_power_of_two(row))).collect();
        Self::new(layer, neurons)
    }

    /// The activation of a neuron of `layer`, and whether it is exact.
    pub fn neuron<T>(&self, layer: &Layer<T>, index: usize) -> (Activation, bool) {
        let activation = self.activations.get(index).copied().unwrap_or(layer.activation());
        (activation, self.is_exact.get(index) == Some(&true))
    }
}

/// Whether one of `weights` is a power of two or minus that, and the others are zero.
pub(super) fn is_one_power_of_two<T: Copy + Into<f64>>(weights: &[T]) -> bool {
    let mut terms = weights.iter().map(|&weight| weight.into()).filter(|&weight| weight != 0.0);
    let is_power = |weight: f64| (weight as f32).is_normal() && weight.to_bits() << 12 == 0;
    terms.next().is_some_and(is_power) && terms.next().is_none()
}

impl<T> Layer<T> {
    /// That of all its neurons, unless its [`Traits`] give each its own.
    pub(super) fn activation(&self) -> Activation {
        if self.relu { Activation::Relu } else { Activation::Identity }
    }
}

impl<T: Copy + Default> Layer<T> {
    /// The weights of one neuron.
    pub fn row(&self, neuron: usize) -> &[T] {
        &self.weights[neuron * self.inputs..][..self.inputs]
    }

    /// A linear layer whose weights and biases are all zero.
    pub(super) fn zeros(inputs: usize, neurons: usize) -> Self {
        let [weights, biases] = [inputs * neurons, neurons].map(|count| vec![T::default(); count]);
        Self { inputs, weights, biases, relu: false }
    }
}

impl Layer {
    pub(super) fn widened(&self) -> Layer<f64> {
        let double = |values: &[f32]| values.iter().copied().map(f64::from).collect();
        let (weights, biases) = (double(&self.weights), double(&self.biases));
        Layer { inputs: self.inputs, weights, biases, relu: self.relu }
    }
}

impl Layer<f64> {
    /// With each number rounded to single precision.
    pub fn rounded(&self) -> Layer {
        let single = |values: &[f64]| values.iter().map(|&value| value as f32).collect();
        let (weights, biases) = (single(&self.weights), single(&self.biases));
        Layer { inputs: self.inputs, weights, biases, relu: self.relu }
    }
}

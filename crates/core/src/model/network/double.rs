//! The forward pass of a dense network that computes in double precision.

use super::layer::{Layer, Traits};

/// A layer with the weights from each input together, so that an input of zero costs nothing.
pub(super) struct DoubleLayer {
    by_input: Vec<f64>,
    biases: Vec<f64>,
    relu: bool,
}

impl DoubleLayer {
    pub fn new(layer: Layer<f64>) -> Self {
        let by_input = transposed(&layer.weights, layer.inputs);
        Self { by_input, biases: layer.biases, relu: layer.relu }
    }

    pub fn layer(&self) -> Layer<f64> {
        let (weights, biases) =
            (transposed(&self.by_input, self.biases.len()), self.biases.clone());
        Layer { inputs: weights.len() / biases.len(), weights, biases, relu: self.relu }
    }
}

fn transposed(matrix: &[f64], columns: usize) -> Vec<f64> {
    (0..columns).flat_map(|column| matrix.iter().skip(column).step_by(columns).copied()).collect()
}

/// Takes `rows` of this many `inputs` through `layers`.
pub(super) fn run(
    layers: &[DoubleLayer],
    traits: &[Traits],
    inputs: usize,
    rows: &[f64],
) -> Vec<f64> {
    let (mut outputs, mut values, mut sums) = (Vec::new(), Vec::new(), Vec::new());
    for row in rows.chunks_exact(inputs) {
        row.clone_into(&mut values);
        for (layer, traits) in layers.iter().zip(traits) {
            sums.clone_from(&layer.biases);
            let terms = values.iter().zip(layer.by_input.chunks_exact(sums.len()));
            for (value, weights) in terms.filter(|(value, _)| **value != 0.0) {
                sums.iter_mut().zip(weights).for_each(|(sum, weight)| *sum += weight * value);
            }
            sums.iter_mut().filter(|sum| layer.relu && **sum < 0.0).for_each(|sum| *sum = 0.0);
            sums.iter_mut().zip(&traits.activations).for_each(|(sum, each)| *sum = each.at(*sum));
            std::mem::swap(&mut values, &mut sums);
        }
        outputs.extend(&values);
    }
    outputs
}

//! The forward and the backward pass, on a tile of rows that stays in the cache.

use acasxu_core::model::network::Layer;

use super::matrix::{Finish, Matrix};
use super::soap::Soap;

/// The rows that go through the layers together. Each is a column of the matrices here.
pub(super) const TILE: usize = 64;

/// A layer in training. Its biases are the weights of one more input, which is always 1.
struct Stage {
    /// A row for each input.
    weights: Matrix,
    /// The same, with a row for each output.
    transposed: Matrix,
    relu: bool,
    gradient: Matrix,
    optimiser: Soap,
    inputs: Matrix,
    /// The gradient of the loss by each output, before its ReLU.
    errors: Matrix,
    errors_by_row: Matrix,
}

pub(super) struct Passes {
    stages: Vec<Stage>,
    outputs: Matrix,
}

impl Passes {
    pub fn new(layers: &[Layer]) -> Self {
        let stage = |layer: &Layer| {
            let (inputs, outputs) = (layer.inputs, layer.biases.len());
            let weights = Matrix::from_fn(inputs + 1, outputs, |input, output| match input {
                _ if input == inputs => layer.biases[output],
                _ => layer.weights[output * inputs + input],
            });
            Stage {
                transposed: weights.transposed(),
                relu: layer.relu,
                gradient: Matrix::zeros(inputs + 1, outputs),
                optimiser: Soap::new(&weights),
                inputs: Matrix::zeros(inputs + 1, TILE),
                errors: Matrix::zeros(outputs, TILE),
                errors_by_row: Matrix::zeros(TILE, outputs),
                weights,
            }
        };
        let outputs = Matrix::zeros(layers[layers.len() - 1].biases.len(), TILE);
        Self { stages: layers.iter().map(stage).collect(), outputs }
    }

    pub fn layers(&self) -> Vec<Layer> {
        let layer = |Stage { weights, transposed, relu, .. }: &Stage| {
            let inputs = weights.rows - 1;
            let each = (0..transposed.rows).flat_map(|output| &transposed.row(output)[..inputs]);
            let biases = weights.row(inputs).into();
            Layer { inputs, weights: each.copied().collect(), biases, relu: *relu }
        };
        self.stages.iter().map(layer).collect()
    }

    /// The outputs for these `rows` of `inputs`, which lie row after row.
    pub fn forward(&mut self, inputs: &[f32], rows: &[u32; TILE]) -> &Matrix {
        let first = &mut self.stages[0].inputs;
        let (width, values) = (first.rows - 1, first.values_mut());
        for (column, &row) in rows.iter().enumerate() {
            for (input, &value) in inputs[row as usize * width..][..width].iter().enumerate() {
                values[input * TILE + column] = value;
            }
        }
        for number in 0..self.stages.len() {
            let (stage, later) = self.stages[number..].split_first_mut().expect("it is there");
            stage.inputs.row_mut(stage.weights.rows - 1).fill(1.0);
            let to = later.first_mut().map_or(&mut self.outputs, |next| &mut next.inputs);
            let finish = if stage.relu { Finish::Relu } else { Finish::Store };
            to.multiply(&stage.transposed, &stage.inputs, finish);
        }
        &self.outputs
    }

    /// Adds to the gradient, given that by the outputs of the last forward pass.
    pub fn backward(&mut self, errors: &mut Matrix) {
        let last = self.stages.last_mut().expect("a network has layers");
        std::mem::swap(&mut last.errors, errors);
        if last.relu {
            let pairs = last.errors.values_mut().iter_mut().zip(self.outputs.values_mut());
            pairs.for_each(|(error, output)| *error *= f32::from(*output > 0.0));
        }
        for number in (0..self.stages.len()).rev() {
            let (stage, earlier) = self.stages[..=number].split_last_mut().expect("it is there");
            stage.errors_by_row.transpose(&stage.errors);
            stage.gradient.multiply(&stage.inputs, &stage.errors_by_row, Finish::Add);
            if let Some(before) = earlier.last_mut() {
                let finish =
                    if before.relu { Finish::Masked(&stage.inputs) } else { Finish::Store };
                before.errors.multiply(&stage.weights, &stage.errors, finish);
            }
        }
    }

    /// Moves the weights against the gradient, and clears that.
    pub fn step(&mut self, rate: f32) {
        for stage in &mut self.stages {
            stage.optimiser.step(&mut stage.weights, &stage.gradient, rate);
            stage.transposed.transpose(&stage.weights);
            stage.gradient.values_mut().fill(0.0);
        }
    }
}

#[cfg(test)]
mod tests {
    use acasxu_core::model::network::DenseNetwork;
    use acasxu_core::random;

    use super::super::shape::random_layers;
    use super::*;

    #[test]
    fn the_gradient_is_the_slope_of_the_outputs() {
        let layers = random_layers(&[3, 7, 18, 2], &mut random::stream(1, &[]));
        let inputs = Vec::from_iter((0..3 * TILE).map(|at| (at as f32).sin()));
        let mut passes = Passes::new(&layers);
        assert_eq!(passes.layers(), layers);
        passes.forward(&inputs, &std::array::from_fn(|row| row as u32));
        passes.backward(&mut Matrix::from_fn(2, TILE, |_, _| 1.0));

        for (number, layer) in layers.iter().enumerate() {
            for at in 0..layer.weights.len() {
                let total = |change: f32| {
                    let mut layers = layers.clone();
                    layers[number].weights[at] += change;
                    let outputs = DenseNetwork::new(layers).unwrap().run(&inputs);
                    outputs.into_iter().map(f64::from).sum::<f64>()
                };
                let slope = (total(1e-4) - total(-1e-4)) / 2e-4;
                let found =
                    passes.stages[number].gradient.row(at % layer.inputs)[at / layer.inputs];
                assert!((f64::from(found) - slope).abs() < 0.1, "{found} is not {slope}");
            }
        }
    }
}

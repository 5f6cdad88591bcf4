//! One layer of a dense network.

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

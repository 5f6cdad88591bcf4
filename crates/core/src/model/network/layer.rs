//! One layer of a dense network.

#[derive(Clone, Debug, PartialEq)]
pub struct Layer {
    pub inputs: usize,
    /// A row of `inputs` weights for each output.
    pub weights: Vec<f32>,
    /// One for each output.
    pub biases: Vec<f32>,
    /// Whether negative outputs become zero.
    pub relu: bool,
}

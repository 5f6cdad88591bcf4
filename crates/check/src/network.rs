//! Dense ReLU networks in `f32`, with the scaling of their inputs and outputs.

use crate::{Result, file::Reader, require};

#[derive(serde::Deserialize)]
pub struct Network {
    /// Each input of the model, and the limits that it is clamped to.
    pub inputs: Vec<(Port, [f64; 2])>,
    /// An output without a port is absent.
    pub outputs: Vec<Option<Port>>,
    pub layers: Vec<Layer>,
}

#[derive(serde::Deserialize)]
pub struct Layer {
    pub neurons: usize,
    pub relu: bool,
    /// For each neuron, its weights and then its bias.
    #[serde(skip)]
    pub rows: Vec<Vec<f32>>,
}

/// Joins an input or output of the model to a neuron.
#[derive(serde::Deserialize)]
pub struct Port {
    pub neuron: usize,
    pub mean: f64,
    pub range: f64,
}

impl Port {
    pub fn inside(&self, x: f64, [lo, hi]: [f64; 2]) -> f32 {
        ((x.max(lo).min(hi) - self.mean) / self.range) as f32
    }

    pub fn outside(&self, value: f64) -> f64 {
        value * self.range + self.mean
    }
}

impl Network {
    pub fn read(mut self, file: &mut Reader) -> Result<Self> {
        let all = self.layers.iter().fold(0, |all, it| it.neurons.max(1).saturating_add(all));
        require(all <= 4096 && self.inputs.len() <= 32, "over 4096 neurons, or 32 inputs")?;
        let mut width = self.inputs.len();
        for Layer { neurons, rows, .. } in &mut self.layers {
            let row = |_| Ok(file.floats(width + 1)?.iter().map(|&x| x as f32).collect());
            *rows = (0..*neurons).map(row).collect::<Result<_>>()?;
            require(rows.iter().flatten().all(|x| x.is_finite()), "a weight is infinite")?;
            width = *neurons;
        }
        let is_fed = |at| self.inputs.iter().any(|(p, _)| p.neuron == at && p.range != 0.0);
        require((0..self.inputs.len()).all(is_fed), "an input neuron has no usable port")?;
        // So an output is finite wherever its neuron is.
        let fits = |p: &Port| p.neuron < width && p.mean.abs().max(p.range.abs()) < 1e100;
        require(all > 0 && self.outputs.iter().flatten().all(fits), "wrong ports").map(|()| self)
    }

    pub fn predict(&self, input: &[f64]) -> Vec<f64> {
        let mut values = vec![0.0; input.len()];
        for ((port, limits), &x) in self.inputs.iter().zip(input) {
            values[port.neuron] = port.inside(x, *limits);
        }
        for Layer { rows, relu, .. } in &self.layers {
            let add = |sum, (weight, x): (&f32, &f32)| sum + weight * x;
            let sums = rows.iter().map(|row| row.iter().zip(&values).fold(row[values.len()], add));
            values = sums.map(|sum| if *relu && sum < 0.0 { 0.0 } else { sum }).collect();
        }
        let output = |port: &Port| port.outside(values[port.neuron].into());
        self.outputs.iter().map(|port| port.as_ref().map_or(f64::INFINITY, output)).collect()
    }
}

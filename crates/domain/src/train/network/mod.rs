//! Dense ReLU networks: fitting them to rows, and training them further until they are proved.
//!
//! A fit runs on one thread. Its matrices are too small to share, and a study has many regions.

mod descent;
mod matrix;
mod passes;
mod repair;
mod search;
mod shape;
mod soap;
#[cfg(test)]
mod tests;

use acasxu_core::model::Scaling;
use acasxu_core::{Dataset, Interval, Model, NetworkModel, OutputKind, Result, random};
use serde::{Deserialize, Serialize};

use self::descent::{Loss, Schedule, Tile, descend, softmax};
use self::passes::TILE;
pub use self::repair::{Retrained, retrain};
use super::{FitContext, ModelLearner, Objective, check_not_empty, check_range};

/// What the last layer's outputs are multiplied by to give class scores. Boundaries are sharp, so
/// scores must grow large, and the weights would take many steps to do that alone.
const SCORE_RANGE: f64 = 4.0;

/// A network of dense ReLU layers.
///
/// The same data and seed give the same bits at any number of threads and on every SIMD path.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Network {
    /// What the outputs are fitted to.
    pub objective: Objective,
    /// The neurons of each hidden layer.
    pub layers: Vec<usize>,
    /// How many steps the optimiser takes from random weights.
    pub steps: usize,
    /// How many it takes in a later round, from the last weights. The default is half of `steps`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub round_steps: Option<usize>,
    /// The rows of one step, rounded up to a multiple of 64.
    pub batch_rows: usize,
    /// The size of the largest steps.
    pub learning_rate: f64,
    /// For [`Objective::Costs`]: the difference in cost that counts as one unit of class score.
    pub cost_scale: f64,
    /// For [`Objective::Costs`]: the weight of the costs' squared error beside the label's loss.
    pub cost_weight: f64,
}

impl Default for Network {
    fn default() -> Self {
        Self {
            objective: Objective::Advisories,
            layers: vec![32; 4],
            steps: 8000,
            round_steps: None,
            batch_rows: 512,
            learning_rate: 0.03,
            cost_scale: 0.4,
            cost_weight: 0.0002,
        }
    }
}

impl Network {
    /// Refuses settings that cannot be trained with.
    pub fn check(&self) -> Result<()> {
        if self.layers.len() > 32 {
            let error = acasxu_core::Error::new(format!("there are {} layers", self.layers.len()));
            return Err(error.at_key("layers").fix("list at most 32"));
        }
        self.layers
            .iter()
            .try_for_each(|&width| check_range("layers", width, 1..=shape::WIDEST))?;
        check_range("steps", self.steps, 1..=100_000_000)?;
        check_range("round_steps", self.round_steps.unwrap_or(1), 1..=100_000_000)?;
        check_range("batch_rows", self.batch_rows, 1..=1_000_000)?;
        check_range("learning_rate", self.learning_rate, 1e-6..=1.0)?;
        check_range("cost_scale", self.cost_scale, 1e-3..=1e6)?;
        check_range("cost_weight", self.cost_weight, 1e-6..=1e3)
    }

    /// Random weights, with standardised inputs and these `outputs`.
    fn start(&self, data: &Dataset, outputs: &[usize], seed: u64) -> Result<NetworkModel> {
        let widths = [&[data.inputs()], &self.layers[..], &[outputs.len()]].concat();
        let layers = shape::random_layers(&widths, &mut random::stream(seed, &[0]));
        let column = |input| data.rows()[input..].iter().step_by(data.inputs());
        let inputs = (0..data.inputs()).map(|input| (standard(column(input)), Interval::FINITE));
        let (scaling, kind) = match self.objective {
            Objective::Advisories => {
                (Scaling { mean: 0.0, range: SCORE_RANGE }, OutputKind::Scores)
            }
            Objective::Costs => {
                let all = standard((0..data.len()).flat_map(|row| data.costs(row)));
                (Scaling { range: all.range / 8.0, ..all }, OutputKind::Costs)
            }
        };
        let places = outputs.iter().map(|&output| (output, Scaling::NONE));
        let network = NetworkModel::of_layers(layers)?.with_units(inputs, scaling)?;
        Ok(network.with_outputs_at(places, data.outputs(), kind))
    }
}

impl ModelLearner for Network {
    fn fit_model(&self, data: &Dataset, context: &FitContext<'_>) -> Result<Model> {
        self.check()?;
        check_not_empty(data)?;
        let (absent, for_costs) = (data.absent(), self.objective == Objective::Costs);
        let outputs = Vec::from_iter((0..data.outputs()).filter(|&at| for_costs || !absent[at]));
        let Self { steps, batch_rows, learning_rate, .. } = *self;
        let mut schedule = Schedule { steps, batch_rows, learning_rate, is_new: true };
        let network = match context.last.map(Model::core) {
            Some(Model::Network(last)) => {
                schedule.steps = self.round_steps.unwrap_or(steps.div_ceil(2));
                (schedule.learning_rate, schedule.is_new) = (learning_rate / 2.0, false);
                shape::with_outputs(last, outputs.into_iter(), SCORE_RANGE)?
            }
            _ => self.start(data, &outputs, context.seed)?,
        };
        let loss = Labels {
            data,
            outputs: network.output_ports().iter().map(|port| port.position).collect(),
            unit: if for_costs { self.cost_scale } else { 1.0 },
            cost_weight: for_costs.then_some(self.cost_weight as f32),
        };
        let network = descend(&network, data.rows(), &loss, &schedule, context)?;
        Ok(Model::Network(if for_costs { network } else { shape::centred(&network)? }))
    }

    fn goes_on(&self) -> bool {
        true
    }
}

/// The mean and the standard deviation of `values`, or 1 for that if they are all the same.
fn standard<'a>(values: impl Iterator<Item = &'a f32> + Clone) -> Scaling {
    let (count, values) = (values.clone().count() as f64, values.map(|&value| f64::from(value)));
    let mean = values.clone().sum::<f64>() / count;
    let spread = (values.map(|value| (value - mean) * (value - mean)).sum::<f64>() / count).sqrt();
    // In single precision they are short in a file, and exact in any format.
    let (mean, spread) = (f64::from(mean as f32), spread as f32);
    Scaling { mean, range: if spread.is_normal() { spread.into() } else { 1.0 } }
}

/// The cross-entropy of each row's label, and for a cost model the squared error of its costs.
struct Labels<'a> {
    data: &'a Dataset,
    /// The dataset's output for each of the last layer's.
    outputs: Vec<usize>,
    unit: f64,
    cost_weight: Option<f32>,
}

impl Loss for Labels<'_> {
    fn unit(&self) -> f64 {
        self.unit
    }

    fn derive(&self, rows: &[u32; TILE], scores: &mut [Tile]) {
        let before = self.cost_weight.map(|weight| (weight, scores.to_vec()));
        softmax(scores);
        let labels = rows.map(|row| u32::from(self.data.labels()[row as usize]));
        for (number, (errors, &output)) in scores.iter_mut().zip(&self.outputs).enumerate() {
            for at in 0..TILE {
                errors[at] -= f32::from(labels[at] == output as u32);
            }
            let Some((weight, before)) = &before else { continue };
            for at in 0..TILE {
                let target = -self.data.costs(rows[at] as usize)[output] / self.unit as f32;
                errors[at] += weight * (before[number][at] - target);
            }
        }
    }
}

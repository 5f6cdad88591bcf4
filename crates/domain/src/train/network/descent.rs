//! Gradient descent on a network, for any loss.
//!
//! Most rows are soon settled. So a row is drawn with a chance that follows the size of its last
//! gradient, and weighted by the inverse of that chance, which keeps the gradient unbiased.

use acasxu_core::random::{self, Random};
use acasxu_core::{Error, NetworkModel, Predictor, Result};
use rand::Rng;
use rand::seq::SliceRandom;

use super::matrix::Matrix;
use super::passes::{Passes, TILE};
use super::shape::{layers_of, rebuilt};
use crate::train::FitContext;

/// The share of the steps in which the learning rate rises. It then falls in a line to zero.
const WARM_UP: f64 = 0.05;

/// The share of the steps that a new network takes on uniform draws.
const UNIFORM: f64 = 0.1;

/// A settled row is drawn as often as one with this share of the mean gradient would be.
const FLOOR: f64 = 0.3;

/// One value for each row of a tile.
pub(super) type Tile = [f32; TILE];

/// What is to be small. It works on *scores*, which are the outputs over minus [`Self::unit`].
pub(super) trait Loss {
    /// The difference between two outputs that counts as one unit of score.
    fn unit(&self) -> f64;

    /// Replaces the `scores` of these `rows`, one tile for each output of the last layer, by the
    /// gradient of the loss.
    fn derive(&self, rows: &[u32; TILE], scores: &mut [Tile]);
}

/// How long and how fast to descend.
pub(super) struct Schedule {
    pub steps: usize,
    pub batch_rows: usize,
    pub learning_rate: f64,
    /// Whether the network has yet to learn anything.
    pub is_new: bool,
}

/// The `network` after training on `rows`, which are inputs as it takes them, row after row.
pub(super) fn descend(
    network: &NetworkModel,
    rows: &[impl Copy + Into<f64>],
    loss: &dyn Loss,
    schedule: &Schedule,
    context: &FitContext<'_>,
) -> Result<NetworkModel> {
    let (mut descent, ports) = (Descent::new(network, rows, loss)?, network.output_ports());
    let (steps, tiles) = (schedule.steps, schedule.batch_rows.div_ceil(TILE));
    let uniform_steps = if schedule.is_new { (UNIFORM * steps as f64) as usize } else { 0 };
    let (mut random, mut drawn) = (random::stream(context.seed, &[1]), Vec::new());
    for step in 0..steps {
        context.cancel.check()?;
        if step == uniform_steps {
            descent.measure_all(context)?;
            drawn.clear();
        }
        for _ in 0..tiles {
            if drawn.is_empty() {
                descent.draw(&mut drawn, step < uniform_steps, &mut random);
                context.progress(step as f64 / steps as f64);
            }
            let tile = &drawn[drawn.len() - TILE..];
            descent.learn(
                &std::array::from_fn(|at| tile[at].0),
                &std::array::from_fn(|at| tile[at].1),
            );
            drawn.truncate(drawn.len() - TILE);
        }
        let done = (step as f64 + 0.5) / steps as f64;
        descent.passes.step((schedule.learning_rate * (done / WARM_UP).min(1.0 - done)) as f32);
    }
    context.progress(1.0);
    rebuilt(descent.passes.layers(), network.input_ports(), ports, network).map_err(|_| {
        Error::new("training diverged: some weights are not finite").fix("lower `learning_rate`")
    })
}

struct Descent<'a> {
    passes: Passes,
    loss: &'a dyn Loss,
    /// The rows as the first layer takes them.
    inputs: Vec<f32>,
    /// For each output of the last layer, the factor and the term that make it a score.
    to_scores: Vec<(f32, f32)>,
    /// For each row, about how large its gradient was of late.
    sizes: Vec<f32>,
    errors: Matrix,
}

impl<'a> Descent<'a> {
    fn new(
        network: &NetworkModel,
        rows: &[impl Copy + Into<f64>],
        loss: &'a dyn Loss,
    ) -> Result<Self> {
        let mut inputs = Vec::with_capacity(rows.len());
        for row in rows.chunks_exact(network.inputs()) {
            let ports = network.input_ports().iter();
            inputs.extend(ports.map(|port| port.inside(row[port.position].into())));
        }
        let scalings = network.output_ports().iter().map(|port| port.scaling);
        let score = |output: f64| (-output / loss.unit()) as f32;
        Ok(Self {
            passes: Passes::new(layers_of(network)?),
            loss,
            inputs,
            errors: Matrix::zeros(scalings.len(), TILE),
            to_scores: scalings.map(|each| (score(each.range), score(each.mean))).collect(),
            sizes: vec![0.0; rows.len() / network.inputs()],
        })
    }

    /// Leaves the gradient by the scores of `rows` in `errors`, and notes its sizes.
    fn measure(&mut self, rows: &[u32; TILE]) {
        let outputs = self.passes.forward(&self.inputs, rows);
        let scores: &mut [Tile] = self.errors.values_mut().as_chunks_mut().0;
        for (number, (scores, (factor, term))) in scores.iter_mut().zip(&self.to_scores).enumerate()
        {
            scores.iter_mut().zip(outputs.row(number)).for_each(|(to, y)| *to = y * factor + term);
        }
        self.loss.derive(rows, scores);
        let mut sizes = [0.0; TILE];
        for errors in scores {
            sizes.iter_mut().zip(errors).for_each(|(size, error)| *size += error.abs());
        }
        for (&row, size) in rows.iter().zip(sizes) {
            let known = &mut self.sizes[row as usize];
            // A row near a boundary may be right by chance, so it is forgotten slowly.
            *known = size.max(0.5 * *known).clamp(1e-9, 1e9);
        }
    }

    fn measure_all(&mut self, context: &FitContext<'_>) -> Result<()> {
        self.sizes.fill(0.0);
        let last = self.sizes.len() - 1;
        for first in (0..=last).step_by(TILE) {
            context.cancel.check()?;
            self.measure(&std::array::from_fn(|at| (first + at).min(last) as u32));
        }
        Ok(())
    }

    fn learn(&mut self, rows: &[u32; TILE], weights: &Tile) {
        self.measure(rows);
        let errors: &mut [Tile] = self.errors.values_mut().as_chunks_mut().0;
        for (errors, (factor, _)) in errors.iter_mut().zip(&self.to_scores) {
            errors.iter_mut().zip(weights).for_each(|(error, weight)| *error *= weight * factor);
        }
        self.passes.backward(&mut self.errors);
    }

    /// Draws whole tiles of rows with their weights, a quarter as many as there are rows. The draws
    /// are evenly spaced in the rows' chances, so that few come twice.
    fn draw(&self, drawn: &mut Vec<(u32, f32)>, is_uniform: bool, random: &mut Random) {
        let rows = self.sizes.len();
        let count = rows.div_ceil(4).next_multiple_of(TILE);
        let size = |size: &f32| if is_uniform { 1.0 } else { f64::from(*size) };
        let mean = self.sizes.iter().map(size).sum::<f64>() / rows as f64;
        let per_row = count as f64 / rows as f64;
        let (scale, mut owed) = (per_row / ((1.0 + FLOOR) * mean), random.r#gen::<f64>());
        for (known, row) in self.sizes.iter().zip(0..) {
            let chance = scale * (size(known) + FLOOR * mean);
            owed += chance;
            while owed >= 1.0 {
                drawn.push((row, (per_row / chance) as f32));
                owed -= 1.0;
            }
        }
        // Rounding may leave one too many or too few.
        drawn.resize(count, (0, 0.0));
        drawn.shuffle(random);
    }
}

/// Turns each row's scores into probabilities.
pub(super) fn softmax(scores: &mut [Tile]) {
    let (mut highest, mut total) = ([f32::MIN; TILE], [0.0; TILE]);
    for scores in scores.iter() {
        for at in 0..TILE {
            highest[at] = if scores[at] > highest[at] { scores[at] } else { highest[at] };
        }
    }
    for scores in scores.iter_mut() {
        for at in 0..TILE {
            scores[at] = odds(scores[at] - highest[at]);
            total[at] += scores[at];
        }
    }
    for scores in scores {
        scores.iter_mut().zip(&total).for_each(|(score, total)| *score /= total);
    }
}

/// About `e` to the power of a `gap` below zero, and nothing from -20 on. Products round alike on
/// every machine, as the platform's `exp` does not.
#[inline(always)]
fn odds(gap: f32) -> f32 {
    let part = if gap > -20.0 { gap / 32.0 } else { 0.0 };
    let mut odds = 1.0 + part * (1.0 + part * (0.5 + part / 6.0));
    for _ in 0..5 {
        odds *= odds;
    }
    if gap > -20.0 { odds } else { 0.0 }
}

//! The optimiser: SOAP (Vyas et al., arXiv:2409.11321), which is Adam along the principal axes of
//! a layer's gradients. Small networks are badly conditioned, and it needs far fewer steps on them.

use super::matrix::{Finish, Matrix};

/// The shares of the gradients' mean, and of their squares, that outlast a step.
const KEPT_MEAN: f32 = 0.9;
const KEPT_SQUARES: f32 = 0.99;

/// What the weights shrink by in a step, as a share of the learning rate. Without it, those that
/// the loss does not mind wander off, and scores reach the thousands.
const DECAY: f32 = 0.02;

/// The axes follow the gradients at each of the first steps, and then once in this many.
const STEPS_PER_TURN: usize = 20;

/// The gradients add to their covariances once in this many steps.
const STEPS_PER_COVARIANCE: usize = 2;

/// The state for one matrix of weights. `mean` and `squares` are along the axes.
pub(super) struct Soap {
    rows: Axes,
    columns: Axes,
    mean: Matrix,
    squares: Matrix,
    steps: usize,
    /// The weight that the two averages still give to their start at zero.
    unseen: [f32; 2],
}

/// The covariance of the gradients on one side, and about its eigenvectors.
struct Axes {
    covariance: Matrix,
    /// An axis in each row.
    forth: Matrix,
    back: Matrix,
}

impl Soap {
    pub fn new(weights: &Matrix) -> Self {
        let zeros = Matrix::zeros(weights.rows, weights.columns);
        let (rows, columns) = (Axes::new(weights.rows), Axes::new(weights.columns));
        Self { rows, columns, mean: zeros.clone(), squares: zeros, steps: 0, unseen: [1.0; 2] }
    }

    /// Moves `weights` against `gradient`, by about `rate` along each axis.
    pub fn step(&mut self, weights: &mut Matrix, gradient: &Matrix, rate: f32) {
        if self.steps.is_multiple_of(STEPS_PER_COVARIANCE) {
            let transposed = gradient.transposed();
            self.rows.observe(gradient, &transposed);
            self.columns.observe(&transposed, gradient);
            if self.steps < STEPS_PER_TURN || self.steps.is_multiple_of(STEPS_PER_TURN) {
                self.turn();
            }
        }
        self.steps += 1;
        weights
            .values_mut()
            .iter_mut()
            .for_each(|weight| *weight = flushed(*weight * (1.0 - DECAY * rate)));
        self.unseen = [self.unseen[0] * KEPT_MEAN, self.unseen[1] * KEPT_SQUARES].map(flushed);
        let rate = -rate * (1.0 - self.unseen[1]).sqrt() / (1.0 - self.unseen[0]);

        let mut change = self.rows.forth.times(gradient).times(&self.columns.back);
        let averages = self.mean.values_mut().iter_mut().zip(self.squares.values_mut());
        for (value, (mean, square)) in change.values_mut().iter_mut().zip(averages) {
            *mean = flushed(KEPT_MEAN * *mean + (1.0 - KEPT_MEAN) * *value);
            *square = KEPT_SQUARES * *square + (1.0 - KEPT_SQUARES) * (*value * *value + 1e-12);
            *value = rate * *mean / square.sqrt();
        }
        weights.multiply(&self.rows.back.times(&change), &self.columns.forth, Finish::Add);
    }

    /// Moves the axes, and takes the averages along.
    fn turn(&mut self) {
        let (mut left, mut right) = (self.rows.turn(), self.columns.turn().transposed());
        self.mean = left.times(&self.mean).times(&right);
        for value in left.values_mut().iter_mut().chain(right.values_mut()) {
            *value = flushed(*value * *value);
        }
        self.squares = left.times(&self.squares).times(&right);
    }
}

impl Axes {
    fn new(size: usize) -> Self {
        let forth = Matrix::from_fn(size, size, |row, column| f32::from(row == column));
        Self { covariance: Matrix::zeros(size, size), back: forth.clone(), forth }
    }

    fn observe(&mut self, gradient: &Matrix, transposed: &Matrix) {
        self.covariance.values_mut().iter_mut().for_each(|sum| *sum = flushed(*sum * 0.97));
        self.covariance.multiply(gradient, transposed, Finish::Add);
    }

    /// Takes one step of orthogonal iteration, and gives the new axes in terms of the old.
    fn turn(&mut self) -> Matrix {
        let size = self.forth.rows;
        let trace: f64 = (0..size).map(|at| f64::from(self.covariance.row(at)[at])).sum();
        // An axis along which no gradient lies stays where it is.
        let ridge = 1e-6 * trace + 1e-20;
        let stretched = self.forth.times(&self.covariance);
        let mut axes: Vec<f64> = Vec::with_capacity(size * size);
        for row in 0..size {
            let old = stretched.row(row).iter().zip(self.forth.row(row));
            axes.extend(old.map(|(&far, &near)| f64::from(far) + ridge * f64::from(near)));
            let (earlier, axis) = axes.split_at_mut(row * size);
            for other in earlier.chunks_exact(size) {
                let shared = dot(axis, other);
                axis.iter_mut().zip(other).for_each(|(own, other)| *own -= shared * other);
            }
            let length = dot(axis, axis).sqrt().max(f64::MIN_POSITIVE);
            axis.iter_mut().for_each(|value| *value /= length);
        }
        self.forth = Matrix::from_fn(size, size, |row, at| flushed(axes[row * size + at] as f32));
        let turn = self.forth.times(&self.back);
        self.back.transpose(&self.forth);
        turn
    }
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// Zero for a tiny value. Those of a dead neuron would else become subnormal, which is slow.
#[inline(always)]
fn flushed(value: f32) -> f32 {
    if value.abs() < 1e-15 { 0.0 } else { value }
}

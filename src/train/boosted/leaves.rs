//! Fitting a tree's leaves: one Newton step with the full Hessian.

use std::array::from_fn;

use rayon::prelude::*;

use super::Boosted;
use super::loss::Loss;
use super::outline::Outline;
use super::table::{Block, Table};
use crate::simd::{LANES, Lanes, Simd, Vector, dispatch};

/// Sums over the rows of each leaf of one part.
struct Sums {
    weights: Vec<f32>,
    /// For each leaf: the gradient, then the probabilities times each of them but the last.
    vectors: Vec<Lanes>,
}

/// The values of each leaf. One that no row reaches holds zeros.
pub(super) fn fit(
    pool: &Table,
    outline: &Outline,
    loss: Loss,
    lanes: usize,
    settings: &Boosted,
) -> Vec<Lanes> {
    let parts = pool.parts.par_iter();
    let parts: Vec<Sums> =
        parts.map(|part| dispatch!(add_up(part, outline, loss, lanes))).collect();
    let values = |leaf: usize| {
        let (mut weight, mut sums) = (0.0, [[0.0; LANES]; LANES]);
        for part in parts.iter().filter(|part| part.weights[leaf] > 0.0) {
            weight += f64::from(part.weights[leaf]);
            for (sum, vector) in sums.iter_mut().zip(&part.vectors[leaf * lanes..][..lanes]) {
                *sum = from_fn(|lane| sum[lane] + f64::from(vector.0[lane]));
            }
        }
        if weight == 0.0 {
            Lanes::ZERO
        } else {
            newton_step(&sums[..lanes], weight, loss, settings)
        }
    };
    (0..outline.leaves()).into_par_iter().with_min_len(256).map(values).collect()
}

#[inline(always)]
fn add_up<S: Simd>(simd: S, part: &[Block], outline: &Outline, loss: Loss, lanes: usize) -> Sums {
    let mut weights = vec![0.0; outline.leaves()];
    let mut vectors = vec![Lanes::ZERO; outline.leaves() * lanes];
    for block in part {
        let leaves = outline.leaves_of(simd, block);
        for row in block.rows() {
            let leaf = usize::from(leaves[row]);
            let (found, weight) =
                (loss.derivatives(simd, block, row), simd.splat(block.weights[row]));
            weights[leaf] += block.weights[row];
            let sums = &mut vectors[leaf * lanes..][..lanes];
            sums[0] = (simd.load(&sums[0]) + found.gradient * weight).store();
            let (weighted, each) = (found.probabilities * weight, found.probabilities.store());
            for (sum, &probability) in sums[1..].iter_mut().zip(&each.0) {
                *sum = (simd.load(sum) + weighted * simd.splat(probability)).store();
            }
        }
    }
    Sums { weights, vectors }
}

fn newton_step(sums: &[[f64; LANES]], weight: f64, loss: Loss, settings: &Boosted) -> Lanes {
    let lanes = sums.len();
    // Each row of the softmax's Hessian adds up to zero. Taking the diagonal from that rule keeps
    // the matrix diagonally dominant in spite of rounding, so it is solved without pivoting.
    let mut hessian = [[0.0; LANES]; LANES];
    for a in 0..lanes {
        hessian[a][a] += settings.l2.max(1e-6) + f64::from(loss.costs) * weight;
        for b in a + 1..lanes {
            let product = f64::from(loss.label) * sums[1 + a][b];
            (hessian[a][b], hessian[b][a]) = (-product, -product);
            hessian[a][a] += product;
            hessian[b][b] += product;
        }
    }
    let mut step = sums[0].map(|gradient| -gradient);
    let step = &mut step[..lanes];
    solve(&mut hessian, step);
    if loss.label > 0.0 {
        // What all scores share changes no label, so only the rest needs holding back.
        let shared = step.iter().sum::<f64>() / lanes as f64;
        let kept = if loss.costs > 0.0 { shared } else { 0.0 };
        for value in &mut *step {
            *value = kept + (*value - shared).clamp(-settings.max_step, settings.max_step);
        }
    }
    Lanes::padded(step.iter().map(|value| (value * settings.learning_rate) as f32))
}

/// Replaces `values` by the `x` with `matrix x = values`, by Gaussian elimination.
fn solve(matrix: &mut [[f64; LANES]; LANES], values: &mut [f64]) {
    for pivot in 0..values.len() {
        for row in pivot + 1..values.len() {
            let factor = matrix[row][pivot] / matrix[pivot][pivot];
            matrix[row] = from_fn(|column| matrix[row][column] - factor * matrix[pivot][column]);
            values[row] -= factor * values[pivot];
        }
    }
    for row in (0..values.len()).rev() {
        let known: f64 = (row + 1..values.len()).map(|c| matrix[row][c] * values[c]).sum();
        values[row] = (values[row] - known) / matrix[row][row];
    }
}

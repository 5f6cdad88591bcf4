//! Fitting a tree's leaves: one Newton step with the full Hessian.

use std::array::from_fn;

use acasxu_core::simd::{LANES, Lanes, Simd, Vector, dispatch};
use rayon::prelude::*;

use super::Boosted;
use super::loss::Loss;
use super::part::{BLOCK_ROWS, Part, Values, by_row};
use super::rows::TrainingRows;
use super::structure::Structure;

/// What is summed over a leaf's rows: the weight, the gradient, then each product of two
/// probabilities. This many vectors hold that for any number of lanes.
const MAX_VECTORS: usize = vectors(LANES);

const fn vectors(lanes: usize) -> usize {
    (1 + lanes + lanes * (lanes - 1) / 2).div_ceil(LANES)
}

/// Neighbours are often in one leaf, and would wait for each other if they added to one sum.
const COPIES: usize = 2;
type Sums = [Lanes; COPIES];

/// The values of each leaf. One that no row reaches holds zeros.
pub(super) fn fit(
    pool: &TrainingRows,
    structure: &Structure,
    loss: Loss,
    settings: &Boosted,
) -> Vec<Lanes> {
    let parts = pool.parts.par_iter().map(|part| dispatch!(add_up(part, structure, loss)));
    let parts: Vec<Vec<Sums>> = parts.collect();
    let values = |leaf: usize| {
        let mut sums = [0.0; MAX_VECTORS * LANES];
        for (vector, sums) in sums.as_chunks_mut().0[..vectors(loss.lanes)].iter_mut().enumerate() {
            let mut total = [0.0; LANES];
            for more in parts.iter().flat_map(|part| &part[vector * structure.leaves() + leaf]) {
                total = from_fn(|lane| total[lane] + more.0[lane]);
            }
            *sums = total.map(f64::from);
        }
        if sums[0] == 0.0 { Lanes::ZERO } else { newton_step(&sums, loss, settings) }
    };
    (0..structure.leaves()).into_par_iter().with_min_len(256).map(values).collect()
}

/// The sums of the first vector in each leaf, then those of the second, and so on.
#[inline(always)]
fn add_up<S: Simd>(simd: S, part: &Part, structure: &Structure, loss: Loss) -> Vec<Sums> {
    let (lanes, vectors) = (loss.lanes.min(LANES), vectors(loss.lanes));
    let mut sums = vec![[Lanes::ZERO; COPIES]; structure.leaves() * vectors];
    let mut leaves = [0; BLOCK_ROWS];
    let mut terms = [Values::default(); MAX_VECTORS * LANES];
    for (block, weights) in part.weights.iter().enumerate() {
        part.prefetch_after(simd, block, &part.probabilities);
        structure.find_leaves(simd, &part.bins[block], &mut leaves);
        terms[0] = *weights;
        let mut next = 1 + lanes;
        for a in 0..lanes {
            let own = &part.probabilities[a][block];
            let mut weighted = loss.gradients(simd, part, block, a, own);
            for (line, weights) in weights.iter().enumerate() {
                terms[1 + a][line].set(weighted[line] * weights.get(simd));
                weighted[line] = own[line].get(simd) * weights.get(simd);
            }
            for others in &part.probabilities[a + 1..] {
                for (line, term) in terms[next].iter_mut().enumerate() {
                    term.set(weighted[line] * others[block][line].get(simd));
                }
                next += 1;
            }
        }
        for (group, leaves) in leaves.as_chunks::<LANES>().0.iter().enumerate() {
            let tables = sums.chunks_exact_mut(structure.leaves());
            for (eight, sums) in terms.as_chunks().0.iter().zip(tables) {
                for (row, terms) in by_row(simd, eight, group).iter().enumerate() {
                    let sum = &mut sums[usize::from(leaves[row])][row % COPIES];
                    *sum = (simd.load(sum) + *terms).store();
                }
            }
        }
    }
    sums
}

fn newton_step(sums: &[f64], loss: Loss, settings: &Boosted) -> Lanes {
    let lanes = loss.lanes;
    let (weight, gradient, mut products) = (sums[0], &sums[1..], sums[1 + lanes..].iter());
    // Each row of the softmax's Hessian adds up to zero. Taking the diagonal from that rule keeps
    // the matrix diagonally dominant in spite of rounding, so it is solved without pivoting.
    let mut hessian = [[0.0; LANES]; LANES];
    for a in 0..lanes {
        hessian[a][a] += settings.l2.max(1e-6) + f64::from(loss.costs) * weight;
        for (b, product) in (a + 1..lanes).zip(&mut products) {
            let product = f64::from(loss.label) * product;
            (hessian[a][b], hessian[b][a]) = (-product, -product);
            hessian[a][a] += product;
            hessian[b][b] += product;
        }
    }
    let mut step: [f64; LANES] = from_fn(|lane| -gradient[lane]);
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

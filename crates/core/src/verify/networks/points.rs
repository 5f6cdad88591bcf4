//! Trying eight inputs of a cell at once, in the hope of a witness.

use super::stage::Stage;
use crate::simd::{LANES, Lanes, Simd, Vector};

#[derive(Default)]
pub(super) struct Points {
    /// For each input, its value at each point.
    pub inputs: Vec<Lanes>,
    /// For each neuron of the latest stage, the same.
    pub values: Vec<Lanes>,
    spare: Vec<Lanes>,
}

impl Points {
    /// Draws `suspect` itself, points around `best`, and points anywhere, often on faces.
    #[inline(always)]
    pub fn draw(&mut self, sides: &[[f32; 2]], suspect: &[f32], best: &[f32], state: &mut u64) {
        const REACH: [f32; LANES] = [0.0, 0.3, 0.5, 0.1, 0.02, 0.5, 0.8, 1.5];
        self.inputs.clear();
        for ((&[lo, hi], &suspect), &best) in sides.iter().zip(suspect).zip(best) {
            let (middle, bytes) = (0.5 * lo + 0.5 * hi, next(state).to_le_bytes());
            let around = [suspect, suspect, best, best, best, middle, middle, middle];
            self.inputs.push(Lanes(std::array::from_fn(|lane| {
                let step = (f32::from(bytes[lane]) - 127.5) / 127.5 * REACH[lane];
                (around[lane] + step * (hi - lo)).max(lo).min(hi)
            })));
        }
        self.values.clone_from(&self.inputs);
    }

    /// Takes the values through one more stage.
    #[inline(always)]
    pub fn advance<S: Simd>(&mut self, simd: S, stage: &Stage, relu: bool) {
        let floor = simd.splat(if relu { 0.0 } else { f32::NEG_INFINITY });
        self.values.push(Lanes([1.0; LANES]));
        self.spare.clear();
        for weights in stage.weights.chunks_exact(stage.columns()) {
            let mut sums = [simd.splat(0.0); LANES];
            for (value, weight) in self.values.iter().zip(weights) {
                let value = simd.load(value);
                for (sum, &weight) in sums.iter_mut().zip(&weight.0) {
                    *sum = value.mul_add(simd.splat(weight), *sum);
                }
            }
            let mut block = [Lanes::ZERO; LANES];
            for (value, sum) in block.iter_mut().zip(sums) {
                *value = sum.max(floor).store();
            }
            self.spare.extend_from_slice(&block);
        }
        self.spare.truncate(stage.live.len());
        std::mem::swap(&mut self.values, &mut self.spare);
    }

    pub fn input(&self, lane: usize) -> Vec<f32> {
        self.inputs.iter().map(|values| values.0[lane]).collect()
    }
}

/// The next random bits of a cell's own stream.
#[inline(always)]
pub(super) fn next(state: &mut u64) -> u64 {
    *state = state.wrapping_add(0x9E37_79B9_7F4A_7C15);
    let product = u128::from(*state) * u128::from(*state ^ 0xD1B5_4A32_D192_ED03);
    (product >> 64) as u64 ^ product as u64
}

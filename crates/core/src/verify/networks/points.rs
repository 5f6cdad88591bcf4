//! Trying eight inputs of a cell at once, in the hope of a witness.

use std::sync::Arc;

use super::plane::Plane;
use super::stage::Stage;
use crate::simd::{LANES, Lanes, Simd};

/// How often a point is projected onto each wall that it is beyond.
const PROJECTIONS: usize = 3;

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

    /// Moves each point to within `walls`, roughly, or else to `suspect`, which is.
    pub fn confine(&mut self, walls: &[Arc<Plane>], sides: &[[f32; 2]], suspect: &[f32]) {
        for lane in 0..LANES {
            let mut point = self.input(lane);
            let height = |wall: &Plane, point: &[f32]| {
                wall.offset + wall.slopes.iter().zip(point).map(|(a, x)| a * x).sum::<f32>()
            };
            for wall in walls.iter().cycle().take(PROJECTIONS * walls.len()) {
                let excess = height(wall, &point);
                if excess > 0.0 {
                    let along =
                        wall.slopes.iter().zip(sides).map(|(a, [lo, hi])| a * (hi - lo).powi(2));
                    let length: f32 = along.clone().zip(&wall.slopes).map(|(a, b)| a * b).sum();
                    for ((x, step), &[lo, hi]) in point.iter_mut().zip(along).zip(sides) {
                        *x = (*x - excess * step / length).max(lo).min(hi);
                    }
                }
            }
            let is_within =
                walls.iter().all(|wall| height(wall, &point) <= 1e-4 * wall.rise(sides));
            let chosen = if is_within { &point[..] } else { suspect };
            self.inputs.iter_mut().zip(chosen).for_each(|(all, &x)| all.0[lane] = x);
        }
        self.values.clone_from(&self.inputs);
    }

    /// Takes the values through one more stage.
    #[inline(always)]
    pub fn advance<S: Simd>(&mut self, simd: S, stage: &Stage, relu: bool) {
        self.values.push(Lanes([1.0; LANES]));
        let floor = if relu { 0.0 } else { f32::NEG_INFINITY };
        stage.weigh(simd, &self.values, floor, &mut self.spare);
        for (value, activation) in self.spare.iter_mut().zip(&stage.activations) {
            value.0 = value.0.map(|sum| activation.at(sum.into()) as f32);
        }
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

//! Linear bounds on a folded network, over one part of its box.

use super::branching::SLOPE_WEIGHT;
use super::folded::{Folded, Weighted, share};
use super::relaxation::Relaxation;
use super::stage::{TINY, UNIT};
use crate::simd::{LANES, Lanes, Simd, Vector};
use crate::verify::winners::{Corners, Inputs};

/// A lower bound throughout its box. Its offset allows for the rounding of `least`.
#[derive(Clone, Copy)]
pub(super) struct Floor {
    pub slopes: Inputs,
    offset: f32,
    /// The input whose halving would raise it most, if any can be halved.
    pub worst: Option<u8>,
}

impl Floor {
    pub const NONE: Self = Self { slopes: [0.0; LANES], offset: f32::NEG_INFINITY, worst: None };

    /// At most its least value from `lo` to `hi`, or NaN.
    #[inline(always)]
    pub fn least(&self, [lo, hi]: &Corners) -> f32 {
        let term =
            |at: usize| self.slopes[at] * if self.slopes[at] < 0.0 { hi[at] } else { lo[at] };
        self.offset + sum(std::array::from_fn(term))
    }
}

#[inline(always)]
fn sum([a, b, c, d, e, f, g, h]: Inputs) -> f32 {
    ((a + e) + (c + g)) + ((b + f) + (d + h))
}

/// Lines around a ReLU. The lower one goes through zero.
#[derive(Clone, Copy)]
struct Lines {
    row: usize,
    lower_slope: f32,
    upper_slope: f32,
    intercept: f32,
    /// The intercept, shared out among the inputs whose widths cause it.
    blame: Inputs,
}

/// Bounds one box after another, and keeps its memory.
#[derive(Default)]
pub(super) struct Relaxer {
    /// Of the rows that are not off, and where each layer's end.
    lines: Vec<Lines>,
    ends: Vec<usize>,
    unstable: Vec<usize>,
    weighted: Weighted,
    /// The row of each of `lines`, and room for their weights.
    rows: Vec<usize>,
    weights: Vec<Lanes>,
    /// The coefficient of each column in the latest eight bounds. The constant is their offset.
    sums: Vec<Lanes>,
}

impl Relaxer {
    /// Narrows the `bounds` of the rows to `sides`, and draws the lines around each.
    #[inline(always)]
    pub fn relax<S: Simd>(
        &mut self,
        simd: S,
        folded: &Folded,
        bounds: &mut [[f32; 2]],
        sides: &[[f32; 2]],
    ) {
        let layers = &folded.rows.layers;
        self.lines.clear();
        self.ends.clear();
        self.ends.push(0);
        self.rows.clear();
        self.weights.resize(bounds.len().max(self.weights.len()), Lanes::ZERO);
        let (mut blame, mut unstable) = ([0.0; LANES], std::mem::take(&mut self.unstable));
        for (layer, block) in layers[..layers.len() - 1].iter().enumerate() {
            unstable.clear();
            for row in block.rows.clone() {
                match bounds[row] {
                    [_, hi] if hi <= 0.0 => {}
                    [lo, _] if lo >= 0.0 => self.lines.push(Lines::on(row)),
                    _ => unstable.push(row),
                }
            }
            let total = sum(blame).max(f32::MIN_POSITIVE);
            let inherited = blame.map(|part| part / total);
            for rows in unstable.chunks(LANES / 2) {
                self.weighted.seed(rows.iter().copied(), &[1.0, -1.0]);
                let least = self.substitute(simd, folded, layer, sides);
                for (pair, &row) in rows.iter().enumerate() {
                    // `max` and `min` pass over NaN.
                    let [lo, hi] = bounds[row];
                    let (lo, hi) = (lo.max(least.0[2 * pair]), hi.min(-least.0[2 * pair + 1]));
                    bounds[row] = [lo, hi];
                    if lo >= 0.0 {
                        self.lines.push(Lines::on(row));
                    } else if hi > 0.0 {
                        let mut parts = [0.0; LANES];
                        for ((part, slope), [lo, hi]) in parts.iter_mut().zip(&self.sums).zip(sides)
                        {
                            *part =
                                0.5 * (slope.0[2 * pair] - slope.0[2 * pair + 1]).abs() * (hi - lo);
                        }
                        let lines = Lines::around(row, [lo, hi], parts, &inherited);
                        blame = std::array::from_fn(|at| blame[at] + lines.blame[at]);
                        self.lines.push(lines);
                    }
                }
            }
            self.ends.push(self.lines.len());
            self.rows.extend(self.lines[self.rows.len()..].iter().map(|lines| lines.row));
        }
        self.unstable = unstable;
    }

    /// Adds to `floors` a bound on each of up to eight of the last layer's `rows`, counted from its first.
    #[inline(always)]
    pub fn floors<S: Simd>(
        &mut self,
        simd: S,
        folded: &Folded,
        rows: &[usize],
        sides: &[[f32; 2]],
        floors: &mut Vec<Floor>,
    ) {
        let (top, inputs) = (folded.rows.layers.len() - 1, sides.len());
        self.weighted.seed(rows.iter().map(|row| folded.rows.layers[top].rows.start + row), &[1.0]);
        self.substitute(simd, folded, top, sides);
        let mut scores = [simd.splat(0.0); LANES];
        for lines in self.lines.iter().filter(|lines| lines.intercept > 0.0) {
            let size = simd.load(&self.sums[inputs + 1 + lines.row]).abs();
            for (score, blame) in scores.iter_mut().zip(lines.blame) {
                *score = size.mul_add(simd.splat(blame), *score);
            }
        }
        let mut stored = [Lanes::ZERO; LANES];
        for at in 0..LANES {
            stored[at] = scores[at].store();
        }
        for lane in 0..rows.len() {
            let mut floor = Floor { offset: self.sums[inputs].0[lane], ..Floor::NONE };
            let mut most = (f32::NEG_INFINITY, 0.0);
            for (input, [lo, hi]) in sides.iter().enumerate() {
                floor.slopes[input] = self.sums[input].0[lane];
                let score =
                    stored[input].0[lane] + SLOPE_WEIGHT * floor.slopes[input].abs() * (hi - lo);
                let key = (if score.is_finite() { score } else { 0.0 }, hi - lo);
                if lo < hi && key > most {
                    (most, floor.worst) = (key, Some(input as u8));
                }
            }
            floors.push(floor);
        }
    }

    /// Bounds eight sums of the `weighted` rows of the layer `top`. Returns at most the least value
    /// of each within `sides`, which is NaN or minus infinity if anything overflowed.
    #[inline(always)]
    fn substitute<S: Simd>(
        &mut self,
        simd: S,
        folded: &Folded,
        top: usize,
        sides: &[[f32; 2]],
    ) -> Lanes {
        let (rows, inputs, zero) = (&folded.rows, sides.len(), simd.splat(0.0));
        self.sums.clear();
        self.sums.resize(rows.layers[top].columns, Lanes::ZERO);
        let seeds = (&self.weighted.rows[..], &self.weighted.weights[..]);
        let (mut noise, mut gaps) = (rows.add(simd, top, seeds, &mut self.sums), zero);
        for layer in (0..top).rev() {
            let (own, sums) = (self.ends[layer]..self.ends[layer + 1], &self.sums[inputs + 1..]);
            for (lines, weight) in self.lines[own.clone()].iter().zip(&mut self.weights) {
                let factor = simd.load(&sums[lines.row]);
                let slope =
                    factor.by_sign(simd.splat(lines.upper_slope), simd.splat(lines.lower_slope));
                gaps = factor.min(zero).mul_add(simd.splat(lines.intercept), gaps);
                *weight = (factor * slope).store();
            }
            noise = noise + rows.add(simd, layer, (&self.rows[own], &self.weights), &mut self.sums);
        }
        // Both sums have terms of one sign, so their own rounding is a share of them.
        let slack = (noise - gaps) * simd.splat(1.0 + share(rows.noise.len() + top + 8, 0));
        let constant = simd.load(&self.sums[inputs]);
        let (mut size, mut least) = (constant.abs() + slack, zero);
        for (slope, &[lo, hi]) in self.sums.iter().zip(sides) {
            let slope = simd.load(slope);
            size = slope.abs().mul_add(simd.splat(hi.max(-lo)), size);
            least = slope.mul_add(slope.by_sign(simd.splat(hi), simd.splat(lo)), least);
        }
        // No term is rounded more than twelve times, here or in `Floor::least`.
        let offset = constant - slack - size.mul_add(simd.splat(16.0 * UNIT), simd.splat(TINY));
        self.sums[inputs] = offset.store();
        (offset + least).store()
    }
}

impl Lines {
    fn on(row: usize) -> Self {
        Self { row, lower_slope: 1.0, upper_slope: 1.0, intercept: 0.0, blame: [0.0; LANES] }
    }

    /// `parts` is how far each input moves the neuron. What else widens its bounds is `inherited`.
    #[inline(always)]
    fn around(row: usize, [lo, hi]: [f32; 2], parts: Inputs, inherited: &Inputs) -> Self {
        let Relaxation { lower_slope, upper_slope, intercept, .. } =
            Relaxation::of_relu(row, lo, hi);
        let rest = (hi - lo - sum(parts)).max(0.0);
        let parts: Inputs = std::array::from_fn(|at| parts[at] + rest * inherited[at]);
        let scale = intercept / sum(parts).max(TINY);
        Self { row, lower_slope, upper_slope, intercept, blame: parts.map(|part| part * scale) }
    }
}

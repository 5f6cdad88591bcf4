//! Linear bounds on a folded network, over one part of its box.

use super::blocks::{Row, Sums, place, row_at, share};
use super::branching::SLOPE_WEIGHT;
use super::folded::{Bounds, Folded, signs};
use super::relaxation::Relaxation;
use super::stage::{TINY, UNIT};
use crate::simd::{LANES, Lanes, Simd, Vector};
use crate::verify::winners::{Corners, Inputs, each_bit};

/// A lower bound throughout its box. Its offset allows for the rounding of `least`.
#[derive(Clone, Copy)]
pub(super) struct Floor {
    pub slopes: Inputs,
    offset: f32,
    /// It is under this output less another.
    pub output: u8,
    /// The input whose halving would raise it most, if any can be halved, and then the next.
    pub worst: [Option<u8>; 2],
}

impl Floor {
    /// At most its least value from `lo` to `hi`, or NaN.
    #[inline(always)]
    pub fn least(&self, [lo, hi]: &Corners) -> f32 {
        let term =
            |at: usize| self.slopes[at] * if self.slopes[at] < 0.0 { hi[at] } else { lo[at] };
        let [a, b, c, d, e, f, g, h] = std::array::from_fn(term);
        self.offset + (((a + e) + (c + g)) + ((b + f) + (d + h)))
    }
}

/// Lines around a ReLU. The lower one goes through zero.
#[derive(Clone, Copy)]
struct Lines {
    lower_slope: f32,
    upper_slope: f32,
    intercept: f32,
}

impl Lines {
    const ON: Self = Self { lower_slope: 1.0, upper_slope: 1.0, intercept: 0.0 };
}

/// The rows of a folded network that are not off within a part of its box.
#[derive(Default)]
struct Live {
    rows: Vec<Row>,
    lines: Vec<Lines>,
    /// Where each layer's begin.
    starts: Vec<usize>,
    /// The inputs, and then those of the rows.
    columns: Vec<u32>,
}

/// Bounds one box after another, and keeps its memory.
#[derive(Default)]
pub(super) struct Relaxer {
    live: Live,
    /// For each block and each input, the share of each row's range that the input causes.
    blame: Vec<[Lanes; LANES]>,
    /// For a block's rows and their negations, and for a block of inequalities.
    both: Substitution<2>,
    lower: Substitution<1>,
}

impl Relaxer {
    /// Narrows the `bounds` of the rows to `sides`, and draws the lines around each. Returns how many
    /// may still change sign.
    #[inline(always)]
    pub fn relax<S: Simd>(
        &mut self,
        simd: S,
        folded: &Folded,
        bounds: &mut [Bounds],
        sides: &[[f32; 2]],
    ) -> usize {
        let (live, layers, mut unstable) = (&mut self.live, &folded.rows.layers, 0);
        live.rows.clear();
        live.lines.clear();
        live.starts.clear();
        live.columns.clear();
        live.columns.extend(0..sides.len() as u32);
        self.blame.resize(bounds.len().max(self.blame.len()), [Lanes::ZERO; LANES]);
        for (number, layer) in layers[..layers.len() - 1].iter().enumerate() {
            live.starts.push(live.rows.len());
            for (block, column) in layer.blocks.clone().zip((layer.columns..).step_by(LANES)) {
                let [negative, positive] = signs(simd, bounds[block]);
                if negative & positive != 0 {
                    let columns = &live.columns[..sides.len() + live.starts[number]];
                    folded.rows.with_negations(simd, (number, columns), block, &mut self.both.sums);
                    let [least, negated] = self.both.bound(simd, folded, live, sides);
                    // `max` and `min` pass over a NaN that comes first.
                    let [lo, hi] = &mut bounds[block];
                    *lo = least.max(simd.load(&Lanes(*lo))).store().0;
                    *hi = (simd.splat(0.0) - negated).min(simd.load(&Lanes(*hi))).store().0;
                    blame(simd, &self.both.sums.coefficients, sides, &mut self.blame[block]);
                }
                let ([negative, positive], [lo, hi]) = (signs(simd, bounds[block]), &bounds[block]);
                unstable += (negative & positive).count_ones() as usize;
                for lane in each_bit(positive) {
                    let Relaxation { upper_slope, intercept, .. } =
                        Relaxation::of_relu(0, lo[lane], hi[lane]);
                    // The flat line passes on none of the looseness of the earlier layers.
                    let lower_slope = f32::from(hi[lane] > -2.0 * lo[lane]);
                    let lines = Lines { lower_slope, upper_slope, intercept };
                    live.lines.push(if lo[lane] < 0.0 { lines } else { Lines::ON });
                    live.rows.push(row_at(block, lane));
                    live.columns.push((column + lane) as u32);
                }
            }
        }
        live.starts.push(live.rows.len());
        unstable
    }

    /// For each of the `pairs` of the goal's rows, a bound on the first less the second.
    #[inline(always)]
    pub fn floors<S: Simd>(
        &mut self,
        simd: S,
        folded: &Folded,
        sides: &[[f32; 2]],
        pairs: &[[u8; 2]],
    ) -> Box<[Floor]> {
        let (goal, mut floors) = (folded.rows.layers.len() - 1, Vec::with_capacity(pairs.len()));
        for pairs in pairs.chunks(LANES) {
            let (block, sums) = (folded.rows.layers[goal].blocks.start, &mut self.lower.sums);
            let (mut rows, mut factors, mut count) = ([0; LANES], [[Lanes::ZERO]; LANES], 0);
            for (lane, pair) in pairs.iter().enumerate() {
                for (&output, sign) in pair.iter().zip([1.0, -1.0]) {
                    let row = row_at(block, output.into());
                    let at = rows[..count].iter().position(|&it| it == row).unwrap_or(count);
                    (rows[at], factors[at][0].0[lane], count) = (row, sign, count.max(at + 1));
                }
            }
            sums.clear(self.live.columns.len());
            folded.rows.add(simd, (goal, &self.live.columns), (&rows[..count], &factors), sums);
            self.lower.bound(simd, folded, &self.live, sides);
            let (slopes, factors) = self.lower.sums.coefficients.split_at(sides.len());
            let mut scores = [simd.splat(0.0); LANES];
            for ((&row, lines), [factor]) in
                self.live.rows.iter().zip(&self.live.lines).zip(factors)
            {
                let (block, lane) = place(row);
                let gap = simd.load(factor).abs() * simd.splat(lines.intercept);
                for (score, blame) in scores.iter_mut().zip(&self.blame[block]) {
                    *score = gap.mul_add(simd.splat(blame.0[lane]), *score);
                }
            }
            let mut stored = [Lanes::ZERO; LANES];
            for at in 0..LANES {
                stored[at] = scores[at].store();
            }
            for (lane, &[output, _]) in pairs.iter().enumerate() {
                let offset = self.lower.sums.constant[0].0[lane];
                let (mut own, mut gains) = ([0.0; LANES], [0.0; LANES]);
                for (input, [lo, hi]) in sides.iter().enumerate() {
                    own[input] = slopes[input][0].0[lane];
                    gains[input] =
                        stored[input].0[lane] + SLOPE_WEIGHT * own[input].abs() * (hi - lo);
                }
                let worst = [(); 2].map(|()| halve_worst(&mut gains, sides));
                floors.push(Floor { slopes: own, offset, output, worst });
            }
        }
        floors.into()
    }
}

/// The input with the most to gain, or else the widest. Half of its gain is then left.
#[inline(always)]
fn halve_worst(gains: &mut Inputs, sides: &[[f32; 2]]) -> Option<u8> {
    let (mut most, mut worst) = ((f32::NEG_INFINITY, 0.0), None);
    for (input, (&gain, [lo, hi])) in gains.iter().zip(sides).enumerate() {
        let key = (if gain.is_finite() { gain } else { 0.0 }, hi - lo);
        if lo < hi && key > most {
            (most, worst) = (key, Some(input));
        }
    }
    gains[worst?] *= 0.5;
    Some(worst? as u8)
}

/// Shares each row's range out among the inputs, by the `slopes` of its two bounds.
#[inline(always)]
fn blame<S: Simd>(simd: S, slopes: &[[Lanes; 2]], sides: &[[f32; 2]], shares: &mut [Lanes; LANES]) {
    let mut total = simd.splat(TINY);
    for ((share, [lower, negated]), [lo, hi]) in shares.iter_mut().zip(slopes).zip(sides) {
        let part = (simd.load(lower) - simd.load(negated)).abs() * simd.splat(hi - lo);
        (*share, total) = (part.store(), total + part);
    }
    let scale = simd.splat(1.0) / total;
    for share in &mut shares[..sides.len()] {
        *share = (simd.load(share) * scale).store();
    }
}

/// Back-substitution of `N` times eight sums.
#[derive(Default)]
struct Substitution<const N: usize>
where
    [Lanes; N]: Default,
{
    /// It leaves the slopes and the offsets of its planes here, and the factor of each live row.
    sums: Sums<N>,
    factors: Vec<[Lanes; N]>,
}

impl<const N: usize> Substitution<N>
where
    [Lanes; N]: Default,
{
    /// At most the least value of each within `sides`, which is NaN or minus infinity if anything
    /// overflowed. The sums are of rows of the latest layer that `live` has begun.
    #[inline(always)]
    fn bound<S: Simd>(
        &mut self,
        simd: S,
        Folded { rows, .. }: &Folded,
        live: &Live,
        sides: &[[f32; 2]],
    ) -> [S::Vector; N] {
        let (top, inputs, zero) = (live.starts.len() - 1, sides.len(), simd.splat(0.0));
        let (sums, columns) = (&mut self.sums, &live.columns[..inputs + live.starts[top]]);
        self.factors.resize(live.rows.len().max(self.factors.len()), <_>::default());
        let mut gaps = [zero; N];
        for layer in (0..top).rev() {
            let own = live.starts[layer]..live.starts[layer + 1];
            let each = live.lines[own.clone()].iter().zip(&sums.coefficients[inputs + own.start..]);
            for ((lines, sum), factors) in each.zip(&mut self.factors) {
                let (upper, lower) = (simd.splat(lines.upper_slope), simd.splat(lines.lower_slope));
                for side in 0..N {
                    let factor = simd.load(&sum[side]);
                    gaps[side] = factor.min(zero).mul_add(simd.splat(lines.intercept), gaps[side]);
                    factors[side] = (factor * factor.by_sign(upper, lower)).store();
                }
            }
            let columns = &columns[..inputs + own.start];
            rows.add(simd, (layer, columns), (&live.rows[own], &self.factors), sums);
        }
        // The noise and the gaps each have terms of one sign, so their own rounding is a share of
        // them: once for each row, and five times more.
        let (growth, mut bounds) = (simd.splat(1.0 + share(columns.len() + 8, 0)), [zero; N]);
        for side in 0..N {
            let slack = (simd.load(&sums.noise[side]) - gaps[side]) * growth;
            let constant = simd.load(&sums.constant[side]);
            let (mut size, mut least) = (constant.abs() + slack, zero);
            for (slope, &[lo, hi]) in sums.coefficients.iter().zip(sides) {
                let slope = simd.load(&slope[side]);
                size = slope.abs().mul_add(simd.splat(hi.max(-lo)), size);
                least = slope.mul_add(slope.by_sign(simd.splat(hi), simd.splat(lo)), least);
            }
            // No term is rounded more than twelve times, here or in `Floor::least`.
            let offset = constant - slack - size.mul_add(simd.splat(16.0 * UNIT), simd.splat(TINY));
            (sums.constant[side], bounds[side]) = (offset.store(), offset + least);
        }
        bounds
    }
}

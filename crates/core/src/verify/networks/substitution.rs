//! Back-substitution (CROWN, DeepPoly): linear lower bounds on sums of neurons, eight at a time.
//!
//! Each lane is one bound. Its coefficients are whatever floats the arithmetic gives, and what
//! their rounding could cost is taken off its constant, so the bound is true exactly.

use bytemuck::cast_slice;

use super::plane::Plane;
use super::stage::{Stage, TINY, UNIT};
use super::trends::Lowest;
use crate::simd::{LANES, Lanes, Simd, Vector};

/// A neuron's place in its stage, and its weight in each of eight sums.
pub(super) type Seed = (usize, Lanes);

/// Each sum is at least `slopes · input + offset` throughout the cell.
#[derive(Default)]
pub(super) struct Substitution {
    pub slopes: Vec<Lanes>,
    pub offset: Lanes,
    /// The part of the offset that allows for rounding.
    pub allowance: Lanes,
    spare: Vec<Lanes>,
    /// For each pair of twins in a stage, what they have in common and its slope.
    shared: Vec<[Lanes; 2]>,
}

impl Substitution {
    /// How often it rounds a product on the way through a stage of so many neurons.
    pub fn depth(neurons: usize) -> usize {
        neurons.min(LANES) + neurons.div_ceil(LANES)
    }

    /// Bounds sums of the neurons of `top`, before their activation. `below` are the stages under it.
    #[inline(always)]
    pub fn run<S: Simd>(&mut self, simd: S, below: &mut [Stage], top: &Stage, seeds: &[Seed]) {
        // A frame of its own: inlined at every use, it overflows the stack of a debug build.
        simd.vectorize(
            #[inline(always)]
            || self.substitute(simd, below, top, seeds),
        );
    }

    #[inline(always)]
    fn substitute<S: Simd>(&mut self, simd: S, below: &mut [Stage], top: &Stage, seeds: &[Seed]) {
        let zero = simd.splat(0.0);
        let (mut noise, mut gaps) = (zero, zero);
        let (columns, lowest) = (top.columns(), Lowest::new(simd, top, seeds));
        self.slopes.clear();
        self.slopes.resize(columns, Lanes::ZERO);
        for (place, seed) in seeds {
            let seed = simd.load(seed);
            noise = seed.abs().mul_add(simd.splat(cast_slice(&top.noise)[*place]), noise);
            let weights = &top.weights[place / LANES * columns..][..columns];
            let lane = place % LANES;
            for (sum, weight) in self.slopes.iter_mut().zip(weights) {
                *sum = seed.mul_add(simd.splat(weight.0[lane]), simd.load(sum)).store();
            }
        }
        let mut constant = simd.load(&self.slopes.pop().unwrap_or_default());
        // The sizes of the constant's partial sums, each of which is rounded once.
        let mut partial_sums = constant.abs();
        let mut additions = seeds.len() + 8;
        for stage in below.iter_mut().rev() {
            self.shared.clear();
            for twins in &stage.twins {
                let places = twins.lines.map(|line| stage.relaxations[line].place);
                let both = self.slopes.get_disjoint_mut(places).expect("twins are two neurons");
                let [common, slope, cost] = twins.take(both);
                self.shared.push([common, slope]);
                gaps = gaps - simd.load(&cost);
                additions += 4;
            }
            let is_plain = stage.activations.is_empty();
            for line in &mut stage.relaxations {
                line.coefficients = self.slopes[line.place];
                let coefficient = simd.load(&line.coefficients);
                // However its product with a slope from 0 to 1 is rounded, that is another such slope.
                let lower_slope = match is_plain {
                    true => lowest.lower_slopes(simd, &line.tilt),
                    false => simd.splat(line.lower_slope),
                };
                let slope = coefficient.by_sign(simd.splat(line.upper_slope), lower_slope);
                self.slopes[line.place] = (coefficient * slope).store();
                if is_plain {
                    gaps = coefficient.min(zero).mul_add(simd.splat(line.intercept), gaps);
                } else {
                    // These intercepts have either sign.
                    let (upper, lower) =
                        (simd.splat(line.intercept), simd.splat(line.lower_intercept));
                    constant = coefficient.mul_add(coefficient.by_sign(upper, lower), constant);
                    partial_sums = partial_sums + constant.abs();
                    additions += 1;
                }
            }
            for (twins, [common, slope]) in stage.twins.iter().zip(&self.shared) {
                for (line, sign) in [(twins.lines[0], 1.0), (twins.lines[1], -1.0)] {
                    let line = &mut stage.relaxations[line];
                    let sum = &mut self.slopes[line.place];
                    *sum = simd.load(slope).mul_add(simd.splat(sign), simd.load(sum)).store();
                    let own = simd.load(&line.coefficients).abs();
                    line.coefficients =
                        simd.load(common).mul_add(simd.splat(twins.looseness), own).store();
                }
            }
            noise = noise + self.through_weights(simd, stage);
            constant = constant + simd.load(&self.slopes.pop().unwrap_or_default());
            partial_sums = partial_sums + constant.abs();
            additions += stage.live.len() + 2;
        }
        let noise = partial_sums.mul_add(simd.splat(2.0 * UNIT), noise) + simd.splat(TINY);
        // Both sums have terms of one sign, so their own rounding is a share of them.
        let growth = 1.0 / (1.0 - 2.0 * UNIT * additions as f32).max(0.0);
        self.offset = (constant - (noise - gaps) * simd.splat(growth)).store();
        self.allowance = noise.store();
    }

    /// Turns coefficients on a stage's neurons into ones on its columns. Returns the noise met.
    #[inline(always)]
    fn through_weights<S: Simd>(&mut self, simd: S, stage: &Stage) -> S::Vector {
        let columns = stage.columns();
        self.spare.clear();
        self.spare.resize(columns, Lanes::ZERO);
        let mut noise = simd.splat(0.0);
        let blocks = stage.weights.chunks_exact(columns).zip(&stage.noise);
        for (from, (weights, noises)) in self.slopes.chunks(LANES).zip(blocks) {
            let sums = &mut self.spare[..];
            noise = noise
                + match from.len() {
                    1 => add_block::<S, 1>(simd, from, weights, noises, sums),
                    2 => add_block::<S, 2>(simd, from, weights, noises, sums),
                    3 => add_block::<S, 3>(simd, from, weights, noises, sums),
                    4 => add_block::<S, 4>(simd, from, weights, noises, sums),
                    5 => add_block::<S, 5>(simd, from, weights, noises, sums),
                    6 => add_block::<S, 6>(simd, from, weights, noises, sums),
                    7 => add_block::<S, 7>(simd, from, weights, noises, sums),
                    _ => add_block::<S, LANES>(simd, from, weights, noises, sums),
                };
        }
        std::mem::swap(&mut self.slopes, &mut self.spare);
        noise
    }

    /// Adds to each bound the multiple of `constraint` that raises its least value most. The bounds are
    /// then true where `constraint` is at most zero. Each of the `bends` that are tried costs as much
    /// as there are inputs.
    #[inline(always)]
    pub fn lean_on<S: Simd>(
        &mut self,
        simd: S,
        constraint: &Plane,
        sides: &[[f32; 2]],
        bends: usize,
    ) {
        let zero = simd.splat(0.0);
        let centre = simd.splat(constraint.at_centre(sides));
        let (mut best, mut multiple) = (zero, zero);
        for (slope, &[lo, hi]) in self.slopes.iter().zip(sides) {
            best = simd.load(slope).abs().mul_add(simd.splat(0.5 * (lo - hi)), best);
        }
        // The least value bends only where a slope becomes zero.
        let places = self.slopes.iter().zip(&constraint.slopes);
        for (slope, &along) in places.filter(|(_, along)| **along != 0.0).take(bends) {
            let tried = (simd.load(slope) * simd.splat(-1.0 / along)).max(zero);
            let mut value = tried * centre;
            for ((slope, &along), &[lo, hi]) in
                self.slopes.iter().zip(&constraint.slopes).zip(sides)
            {
                let slope = tried.mul_add(simd.splat(along), simd.load(slope));
                value = slope.abs().mul_add(simd.splat(0.5 * (lo - hi)), value);
            }
            multiple = (best - value).by_sign(tried, multiple);
            best = value.max(best);
        }
        let offset = multiple.mul_add(simd.splat(constraint.offset), simd.load(&self.offset));
        let mut size = offset.abs();
        for ((slope, &along), &[lo, hi]) in
            self.slopes.iter_mut().zip(&constraint.slopes).zip(sides)
        {
            let leaning = multiple.mul_add(simd.splat(along), simd.load(slope));
            size = leaning.abs().mul_add(simd.splat(lo.abs().max(hi.abs())), size);
            *slope = leaning.store();
        }
        self.offset = (offset - size.mul_add(simd.splat(4.0 * UNIT), simd.splat(TINY))).store();
    }

    /// At most the least value of each bound over a box. It is NaN or minus infinity if anything
    /// overflowed.
    #[inline(always)]
    pub fn least<S: Simd>(&self, simd: S, sides: &[[f32; 2]]) -> Lanes {
        let mut least = simd.load(&self.offset);
        let mut partial_sums = least.abs();
        for (slope, &[lo, hi]) in self.slopes.iter().zip(sides) {
            let slope = simd.load(slope);
            least = slope.mul_add(slope.by_sign(simd.splat(hi), simd.splat(lo)), least);
            partial_sums = partial_sums + least.abs();
        }
        (least - partial_sums.mul_add(simd.splat(3.0 * UNIT), simd.splat(TINY))).store()
    }

    /// Copies out the bound in one lane.
    pub fn copy_to(&self, lane: usize, plane: &mut Plane) {
        plane.slopes.clear();
        plane.slopes.extend(self.slopes.iter().map(|slope| slope.0[lane]));
        plane.offset = self.offset.0[lane];
    }
}

/// Adds to `sums` what `N` neurons with the coefficients `from` give each column.
#[inline(always)]
#[allow(clippy::needless_range_loop, reason = "with `skip`, some builds are four times slower")]
fn add_block<S: Simd, const N: usize>(
    simd: S,
    from: &[Lanes],
    weights: &[Lanes],
    noises: &Lanes,
    sums: &mut [Lanes],
) -> S::Vector {
    let mut noise = simd.splat(0.0);
    let mut coefficients = [noise; N];
    for lane in 0..N {
        coefficients[lane] = simd.load(&from[lane]);
        noise = coefficients[lane].abs().mul_add(simd.splat(noises.0[lane]), noise);
    }
    for (sum, weight) in sums.iter_mut().zip(weights) {
        let mut part = coefficients[0] * simd.splat(weight.0[0]);
        for lane in 1..N {
            part = coefficients[lane].mul_add(simd.splat(weight.0[lane]), part);
        }
        *sum = (simd.load(sum) + part).store();
    }
    noise
}

//! Choosing the line under each ReLU to suit the bound that is being drawn.
//!
//! Any slope from 0 to 1 is sound. The best is 1 if the neuron is on where the bound is lowest, and
//! 0 if it is off there. A neuron's *trend* tells roughly how far each input moves it across the
//! cell, so the trends show both where that is and what the neuron does there. They are only
//! guesses, and nothing here needs to be exact.

use super::relaxation::Tilt;
use super::stage::{Stage, TINY};
use crate::simd::{LANES, Lanes, Simd, Vector};

/// A bound is taken to be lowest this far towards a corner, in the sum of its shares of each way.
const TOWARDS_CORNER: f32 = 1.6;

/// The slope goes from 0 to 1 as a neuron's value there crosses this share of its half range.
const RAMP: f32 = 0.25;

/// The ramp is centred this share above zero, since most neurons of a trained network are off.
const FLAT_PREFERENCE: f32 = 0.2;

/// The trends of what the latest stage gives, with an input in each lane. There are none if the
/// inputs are too many for that.
#[derive(Default)]
pub(super) struct Trends {
    values: Vec<Lanes>,
}

impl Trends {
    pub fn start(&mut self, sides: &[[f32; 2]]) {
        self.values.clear();
        if sides.len() <= LANES {
            self.values.resize(sides.len(), Lanes::ZERO);
            for (input, (trend, [lo, hi])) in self.values.iter_mut().zip(sides).enumerate() {
                trend.0[input] = 0.5 * (hi - lo);
            }
        }
    }

    /// Gives each neuron of the next stage its trend.
    #[inline(always)]
    pub fn enter<S: Simd>(&self, simd: S, stage: &mut Stage) {
        let mut trends = std::mem::take(&mut stage.trends);
        trends.clear();
        if !self.values.is_empty() {
            stage.weigh(simd, &self.values, f32::NEG_INFINITY, &mut trends);
        }
        stage.trends = trends;
    }

    /// Takes the trends through the activations of a stage that is relaxed, and tilts its lines.
    #[inline(always)]
    pub fn leave<S: Simd>(&mut self, simd: S, stage: &mut Stage) {
        self.values.clone_from(&stage.trends);
        for number in 0..stage.relaxations.len() {
            let [lo, hi] = stage.bounds(stage.relaxations[number].place);
            let line = &mut stage.relaxations[number];
            line.tilt = Tilt { at_centre: line.lower_slope, by_input: Lanes::ZERO };
            let Some(value) = self.values.get_mut(line.place) else { continue };
            let trend = simd.load(value);
            *value = (trend * simd.splat(0.5 * (line.lower_slope + line.upper_slope))).store();
            if line.gap > 0.0 {
                let steepness = 2.0 / (RAMP * (hi - lo));
                line.tilt = Tilt {
                    at_centre: 0.5 - FLAT_PREFERENCE / RAMP + steepness * 0.5 * (lo + hi),
                    by_input: (trend * simd.splat(steepness)).store(),
                };
            }
        }
    }
}

/// Where each of eight bounds is likely to be lowest: for each input, the way from the cell's centre.
pub(super) struct Lowest<S: Simd>([S::Vector; LANES]);

impl<S: Simd> Lowest<S> {
    /// For the bounds on these sums of the neurons of `top`.
    #[inline(always)]
    pub fn new(simd: S, top: &Stage, seeds: &[(usize, Lanes)]) -> Self {
        let mut ways = [simd.splat(0.0); LANES];
        for (place, seed) in seeds {
            let Some(trend) = top.trends.get(*place) else { break };
            for (way, &along) in ways.iter_mut().zip(&trend.0) {
                *way = simd.load(seed).mul_add(simd.splat(along), *way);
            }
        }
        let mut total = simd.splat(TINY);
        for way in ways {
            total = total + way.abs();
        }
        let scale = simd.splat(-TOWARDS_CORNER) / total;
        for way in &mut ways {
            *way = *way * scale;
        }
        Self(ways)
    }

    /// For each bound, the slope of the line under a ReLU. It is from 0 to 1 whatever the trends are.
    #[inline(always)]
    pub fn lower_slopes(&self, simd: S, tilt: &Tilt) -> S::Vector {
        let mut slopes = simd.splat(tilt.at_centre);
        for (way, &along) in self.0.iter().zip(&tilt.by_input.0) {
            slopes = way.mul_add(simd.splat(along), slopes);
        }
        // `max` passes over a NaN that comes first.
        slopes.max(simd.splat(0.0)).min(simd.splat(1.0))
    }
}

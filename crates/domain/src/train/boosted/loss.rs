//! The loss: cross-entropy of the label, and for cost models the squared error of the costs.
//!
//! Training works on scores, where the highest wins. They become costs once, at the end.

use acasxu_core::simd::{LANES, Lanes, Simd};
use acasxu_core::{Dataset, OutputKind};
use fearless_simd::f32x16;
use fearless_simd::prelude::*;

use super::part::{LINES, Part, Values};
use super::{Boosted, Objective};

/// Scores further apart count as this far apart, which keeps every product a normal number.
const WIDEST_GAP: f32 = 30.0;

/// The share of a cost model's trees that fit the costs alone, before the label has a say.
const COSTS_FIRST: f64 = 0.15;

/// How the dataset's outputs lie in the lanes of a score.
pub(super) struct Outputs {
    /// An output that is absent has no lane.
    lane_of: Vec<Option<u8>>,
    cost_of_score: f32,
    /// Every row's scores before the first tree.
    pub start: Lanes,
    pub kind: OutputKind,
}

impl Outputs {
    pub fn new(data: &Dataset, settings: &Boosted) -> Self {
        let rows = data.len() as f64;
        let (starts, cost_of_score, kind): (Vec<Option<f64>>, _, _) = match settings.objective {
            Objective::Advisories => {
                let prior = |count| (count > 0).then(|| libm::log(count as f64 / rows));
                (data.label_counts().into_iter().map(prior).collect(), -1.0, OutputKind::Scores)
            }
            Objective::Costs => {
                let mean = |output: usize| {
                    let costs = (0..data.len()).map(|row| f64::from(data.costs(row)[output]));
                    Some(costs.sum::<f64>() / rows / -settings.cost_scale)
                };
                let scale = -settings.cost_scale as f32;
                ((0..data.outputs()).map(mean).collect(), scale, OutputKind::Costs)
            }
        };
        let mut lanes = 0..;
        let lane_of = starts.iter().map(|start| start.and_then(|_| lanes.next())).collect();
        let start = Lanes::padded(starts.into_iter().flatten().map(|start| start as f32));
        Self { lane_of, cost_of_score, start, kind }
    }

    /// How many lanes are in use.
    pub fn lanes(&self) -> usize {
        self.lane_of.iter().flatten().count()
    }

    pub fn count(&self) -> usize {
        self.lane_of.len()
    }

    pub fn absent(&self) -> Vec<bool> {
        self.lane_of.iter().map(Option::is_none).collect()
    }

    pub fn lane(&self, label: u8) -> u8 {
        self.lane_of[usize::from(label)].expect("a label in the data is not absent")
    }

    /// The score that an output with this cost should get.
    pub fn target(&self, cost: f32) -> f32 {
        cost / self.cost_of_score
    }

    /// How many lanes have targets: none unless costs are fitted.
    pub fn target_lanes(&self) -> usize {
        if self.kind == OutputKind::Costs { self.count() } else { 0 }
    }

    /// `scores` as one value for each output of the model. Adding zero clears the sign of a zero.
    pub fn costs(&self, scores: &Lanes) -> impl Iterator<Item = f64> {
        let cost = |lane: u8| f64::from(scores.0[usize::from(lane)] * self.cost_of_score + 0.0);
        self.lane_of.iter().map(move |lane| lane.map_or(0.0, cost))
    }
}

#[derive(Clone, Copy)]
pub(super) struct Loss {
    /// How many lanes of a score are in use.
    pub lanes: usize,
    /// The weight of the cross-entropy.
    pub label: f32,
    /// The weight of the squared error.
    pub costs: f32,
}

impl Loss {
    pub fn for_tree(number: usize, outputs: &Outputs, settings: &Boosted) -> Self {
        let (label, costs) = match settings.objective {
            Objective::Advisories => (1.0, 0.0),
            Objective::Costs if (number as f64) < COSTS_FIRST * settings.trees as f64 => (0.0, 1.0),
            Objective::Costs => (1.0, settings.cost_weight as f32),
        };
        Self { lanes: outputs.lanes(), label, costs }
    }

    /// The gradient in one `lane` of a block of `part`, where its `probabilities` are these.
    #[inline(always)]
    pub fn gradients<S: Simd>(
        self,
        simd: S,
        part: &Part,
        block: usize,
        lane: usize,
        probabilities: &Values,
    ) -> [f32x16<S>; LINES] {
        let (zero, one) = (f32x16::splat(simd, 0.0), f32x16::splat(simd, 1.0));
        let mut gradients = [zero; LINES];
        for (line, labels) in part.labels[block].iter().enumerate() {
            let is_label = labels.get(simd).simd_eq(lane as f32).select(one, zero);
            gradients[line] = probabilities[line].get(simd) - is_label;
        }
        if let Some(targets) = part.targets.get(lane) {
            for (line, gradient) in gradients.iter_mut().enumerate() {
                let score = part.scores[lane][block][line].get(simd);
                let error = score - targets[block][line].get(simd);
                *gradient = *gradient * self.label + error * self.costs;
            }
        }
        gradients
    }

    /// An entry on the diagonal of the Hessian.
    #[inline(always)]
    pub fn curvature<S: Simd>(self, probability: f32x16<S>) -> f32x16<S> {
        probability * (1.0 - probability) * self.label + self.costs
    }
}

/// Fills the lanes in use of `probabilities`, for one block of `part`.
#[inline(always)]
pub(super) fn softmax<S: Simd>(
    simd: S,
    part: &Part,
    block: usize,
    probabilities: &mut [Values; LANES],
) {
    let mut highest = [f32x16::splat(simd, f32::MIN); LINES];
    for scores in &part.scores {
        for (highest, scores) in highest.iter_mut().zip(&scores[block]) {
            *highest = highest.max(scores.get(simd));
        }
    }
    let mut shares = [f32x16::splat(simd, 0.0); LINES];
    for (odds, scores) in probabilities.iter_mut().zip(&part.scores) {
        for (line, scores) in scores[block].iter().enumerate() {
            let found = exp((scores.get(simd) - highest[line]).max(-WIDEST_GAP));
            odds[line].set(found);
            shares[line] += found;
        }
    }
    for total in &mut shares {
        *total = f32x16::splat(simd, 1.0) / *total;
    }
    for odds in &mut probabilities[..part.scores.len()] {
        for (odds, &share) in odds.iter_mut().zip(&shares) {
            odds.set(odds.get(simd) * share);
        }
    }
}

/// `e` to the power of each lane, from -80 to 80, to about one part in 10,000.
#[inline(always)]
fn exp<S: Simd>(x: f32x16<S>) -> f32x16<S> {
    /// Adding this rounds to a whole number, and leaves it in the low bits with the exponent's bias.
    const ROUNDER: f32 = 12_582_912.0 + 127.0;
    let twos = x * std::f32::consts::LOG2_E;
    let whole = twos + ROUNDER;
    let rest = twos - (whole - ROUNDER);
    let cubic = (rest * 0.055_008_9 + 0.242_211) * rest;
    ((cubic + 0.693_282_9) * rest + 1.0) * f32x16::from_bits(whole.to_bits() << 23)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_exponential_is_close() {
        fn of<S: Simd>(simd: S, x: f32) -> f32 {
            exp(f32x16::splat(simd, x))[0]
        }
        for x in (-8000..8000).map(|step| step as f32 / 100.0) {
            let ratio = acasxu_core::simd::dispatch!(of(x)) / x.exp();
            assert!((ratio - 1.0).abs() < 2e-4, "{x}: {ratio}");
        }
    }
}

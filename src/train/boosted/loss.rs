//! The loss: cross-entropy of the label, and for cost models the squared error of the costs.
//!
//! Training works on scores, where the highest wins. They become costs once, at the end.

use super::block::Block;
use super::{Boosted, Objective};
use crate::dataset::Dataset;
use crate::model::OutputKind;
use crate::simd::{self, LANES, Lanes, Simd, Vector};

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

    /// The scores that a row with these costs should get. There are none unless costs are fitted.
    pub fn targets(&self, costs: &[f32]) -> impl Iterator<Item = f32> {
        costs[..self.target_lanes()].iter().map(|cost| cost / self.cost_of_score)
    }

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

/// For each lane in use, a vector over eight rows. The other lanes stay as they are.
pub(super) struct Derivatives<V> {
    pub gradients: [V; LANES],
    /// The class probabilities, which give the Hessian.
    pub probabilities: [V; LANES],
}

impl<V: Vector> Derivatives<V> {
    #[inline(always)]
    pub fn zero(simd: impl Simd<Vector = V>) -> Self {
        Self { gradients: [simd.splat(0.0); LANES], probabilities: [simd.splat(0.0); LANES] }
    }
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

    /// Fills `found` for one group of the rows of `block`.
    #[inline(always)]
    pub fn derive<S: Simd>(
        self,
        simd: S,
        block: &Block,
        group: usize,
        found: &mut Derivatives<S::Vector>,
    ) {
        let scores = &block.scores[..self.lanes];
        let mut highest = simd.splat(f32::MIN);
        for scores in scores {
            highest = highest.max(simd.load(&scores[group]));
        }
        let mut total = simd.splat(0.0);
        for (odds, scores) in found.probabilities.iter_mut().zip(scores) {
            let gap = simd.load(&scores[group]) - highest;
            *odds = simd::exp(simd, gap.max(simd.splat(-WIDEST_GAP)));
            total = total + *odds;
        }
        let (share, labels) = (simd.splat(1.0) / total, simd.load(&block.labels[group]));
        let mut label = simd.splat(0.0);
        for lane in 0..scores.len() {
            found.probabilities[lane] = found.probabilities[lane] * share;
            found.gradients[lane] = found.probabilities[lane] - labels.equals(label);
            label = label + simd.splat(1.0);
        }
        for ((gradient, scores), targets) in
            found.gradients.iter_mut().zip(scores).zip(&block.targets)
        {
            let error = simd.load(&scores[group]) - simd.load(&targets[group]);
            *gradient = *gradient * simd.splat(self.label) + error * simd.splat(self.costs);
        }
    }

    /// An entry on the diagonal of the Hessian.
    #[inline(always)]
    pub fn curvature<S: Simd>(self, simd: S, probability: S::Vector) -> S::Vector {
        let spread = probability * (simd.splat(1.0) - probability);
        spread * simd.splat(self.label) + simd.splat(self.costs)
    }
}

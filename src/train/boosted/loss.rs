//! The loss: cross-entropy of the label, and for cost models the squared error of the costs.
//!
//! Training works on scores, where the highest wins. They become costs once, at the end.

use super::table::Block;
use super::{Boosted, Objective};
use crate::dataset::Dataset;
use crate::predictor::OutputKind;
use crate::simd::{self, LANES, Lanes, Simd, Vector};

/// The score in a lane that has no output. It never wins.
const UNUSED: f32 = -1e12;

/// Scores further apart count as this far apart, which keeps every product a normal number.
const WIDEST_GAP: f32 = 30.0;

/// The share of a cost model's trees that fit the costs alone, before the label has a say.
const COSTS_FIRST: f64 = 0.15;

const ONE_HOT: [Lanes; LANES] = {
    let mut rows = [Lanes::ZERO; LANES];
    let mut lane = 0;
    while lane < LANES {
        rows[lane].0[lane] = 1.0;
        lane += 1;
    }
    rows
};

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
        let start = with_unused(starts.into_iter().flatten().map(|start| start as f32));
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

    /// The scores that a row with these costs should get, if costs are fitted.
    pub fn target(&self, costs: &[f32]) -> Option<Lanes> {
        let scores = costs.iter().map(|cost| cost / self.cost_of_score);
        (self.kind == OutputKind::Costs).then(|| with_unused(scores))
    }

    /// `scores` as one value for each output of the model. Adding zero clears the sign of a zero.
    pub fn costs(&self, scores: &Lanes) -> impl Iterator<Item = f64> {
        let cost = |lane: u8| f64::from(scores.0[usize::from(lane)] * self.cost_of_score + 0.0);
        self.lane_of.iter().map(move |lane| lane.map_or(0.0, cost))
    }
}

fn with_unused(scores: impl Iterator<Item = f32>) -> Lanes {
    Lanes::padded(scores.chain(std::iter::repeat(UNUSED)))
}

/// The weights of the two terms of the loss.
#[derive(Clone, Copy)]
pub(super) struct Loss {
    pub label: f32,
    pub costs: f32,
}

/// The gradient of one row's loss, and the class probabilities that give its Hessian.
pub(super) struct Derivatives<V> {
    pub gradient: V,
    pub probabilities: V,
}

impl Loss {
    pub fn for_tree(number: usize, settings: &Boosted) -> Self {
        match settings.objective {
            Objective::Advisories => Self { label: 1.0, costs: 0.0 },
            Objective::Costs if (number as f64) < COSTS_FIRST * settings.trees as f64 => {
                Self { label: 0.0, costs: 1.0 }
            }
            Objective::Costs => Self { label: 1.0, costs: settings.cost_weight as f32 },
        }
    }

    #[inline(always)]
    pub fn derivatives<S: Simd>(
        self,
        simd: S,
        block: &Block,
        row: usize,
    ) -> Derivatives<S::Vector> {
        let label = usize::from(block.labels[row]) % LANES;
        let scores = simd.load(&block.scores[row]);
        let gaps = scores - simd.splat(block.scores[row].0[label]);
        let odds = simd::exp(simd, gaps.max(simd.splat(-WIDEST_GAP)).min(simd.splat(WIDEST_GAP)));
        let probabilities = odds / odds.sum_across();
        let mut gradient = probabilities - simd.load(&ONE_HOT[label]);
        if let Some(target) = block.targets.get(row) {
            let errors = scores - simd.load(target);
            gradient = gradient * simd.splat(self.label) + errors * simd.splat(self.costs);
        }
        Derivatives { gradient, probabilities }
    }

    /// The diagonal of one row's Hessian.
    #[inline(always)]
    pub fn curvature<S: Simd>(self, simd: S, probabilities: S::Vector) -> S::Vector {
        let spread = probabilities * (simd.splat(1.0) - probabilities);
        spread * simd.splat(self.label) + simd.splat(self.costs)
    }
}

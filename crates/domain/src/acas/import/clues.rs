//! What a model's own numbers say about its inputs, however poor its answers are.

use acasxu_core::{Ensemble, Tree};

use super::{Adapter, Unit};
use crate::acas::{Feature, Input};

/// The first splits of an ensemble stand for the rest.
const MAX_SPLITS: usize = 4096;
/// Trees with fewer different splits say nothing: they may have been written by hand.
const MIN_SPLITS: usize = 4;
/// A split may lie this share of a domain's width outside it.
const SLACK: f64 = 0.01;
/// No policy decides only within this many feet. Splits that do are in miles, or scaled.
const TOO_NEAR: f64 = 65.0;
/// A scaler leaves the widest domain less than this many times as wide as the narrowest.
const ALIKE: f64 = 1.35;

pub(super) enum Clues {
    None,
    /// The thresholds of each column. They come from the training rows, so they lie among those.
    Splits(Vec<Vec<f64>>),
    /// What a scaler multiplies each column by, so as to make them equally wide, and near 1.
    Scaler(Vec<f64>),
}

impl Clues {
    pub fn of_trees(ensemble: &Ensemble) -> Self {
        let mut columns = vec![Vec::new(); ensemble.inputs()];
        let splits = ensemble.trees().iter().flat_map(Tree::splits).take(MAX_SPLITS);
        // Thresholds beyond any data, or next to zero, only set missing values apart.
        for split in splits.filter(|split| (1e-30..1e30).contains(&split.threshold.abs())) {
            columns[split.input].push(split.threshold);
        }
        for thresholds in &mut columns {
            thresholds.sort_by(f64::total_cmp);
            thresholds.dedup();
        }
        let count: usize = columns.iter().map(Vec::len).sum();
        if count < MIN_SPLITS { Self::None } else { Self::Splits(columns) }
    }

    /// Whether the model can have been trained on the inputs of `adapter`.
    pub fn allow(&self, adapter: &Adapter) -> bool {
        match self {
            Self::None => true,
            Self::Splits(columns) => {
                adapter.columns().zip(columns).all(|(column, all)| strays(column, all) == 0)
            }
            Self::Scaler(factors) => {
                let widths = adapter.columns().zip(factors).map(|((input, unit), factor)| {
                    (factor * input.domain().width() / unit.scaling.range).abs()
                });
                let widest = widths.clone().fold(0.0, f64::max);
                (0.5..20.0).contains(&widest) && widest < ALIKE * widths.fold(f64::MAX, f64::min)
            }
        }
    }

    /// An input of `adapter` that cannot be what the model splits on, and the span of those splits.
    pub fn misfit(&self, adapter: &Adapter) -> Option<(Feature, [f64; 2])> {
        let Self::Splits(columns) = self else { return None };
        adapter.columns().zip(columns).find_map(|(column, all)| {
            let (span, strays) = ([*all.first()?, *all.last()?], strays(column, all));
            let is_misfit = match column.0 {
                // It is counted from 1.
                Feature::Previous => strays > 0,
                // It is the region's number: in seconds there are only three steps below 10.
                Feature::Tau if all.len() > 3 && span[1] < 9.5 => true,
                _ => strays >= 3 && 2 * strays > all.len(),
            };
            is_misfit.then_some((column.0, span))
        })
    }
}

/// How many of the sorted `thresholds` lie where the input does not.
fn strays((input, unit): (Feature, &Unit), thresholds: &[f64]) -> usize {
    let is_near = |&at: &f64| unit.scaling.physical(at).abs() < TOO_NEAR;
    if input.measured_as() == Some(Input::Rho) && thresholds.iter().all(is_near) {
        return thresholds.len();
    }
    let [lo, hi] = unit.ends(input);
    let below = |end: f64| thresholds.partition_point(|&at| at < end);
    thresholds.len() - (below(hi + SLACK * (hi - lo)) - below(lo - SLACK * (hi - lo)))
}

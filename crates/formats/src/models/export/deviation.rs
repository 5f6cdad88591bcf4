//! How far an inexact file strays from its model, on inputs at the model's own thresholds.
//! None is subnormal: what a file loses there is stated, not measured.

use acasxu_core::model::lowest;
use acasxu_core::{Ensemble, NetworkModel, Predictor, Result, Tree};
use rand::seq::SliceRandom;
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use super::peers::flushed;
use crate::models::source::SourceModel;

const PROBES: usize = 2_000;

/// What was seen. It is no bound: other inputs may differ more.
#[derive(Clone, Copy, Debug)]
pub struct Deviation {
    pub probes: usize,
    /// On how many probes another output wins.
    pub changed: usize,
    /// The largest difference in an output that the model has.
    pub largest: f64,
    /// The largest such output.
    scale: f64,
}

impl Deviation {
    pub(super) fn between(source: &SourceModel, copy: &Ensemble) -> Self {
        let model = &source.ensemble;
        let mut thresholds = vec![Vec::new(); model.inputs()];
        for split in
            model.trees().iter().flat_map(Tree::splits).filter(|s| s.threshold.abs() < f64::MAX)
        {
            thresholds[split.input].push(split.threshold);
        }
        let mut random = Xoshiro256PlusPlus::seed_from_u64(0);
        let mut seen = Self { probes: PROBES, changed: 0, largest: 0.0, scale: 0.0 };
        for _ in 0..PROBES {
            let near = |thresholds: &Vec<f64>| {
                let threshold = thresholds.choose(&mut random).copied().unwrap_or(0.0);
                flushed(if random.gen_bool(0.5) { threshold } else { threshold.next_up() })
            };
            let row: Vec<f64> = thresholds.iter().map(near).collect();
            let (ours, theirs) = (model.predict(&row), copy.predict(&row));
            let winner = |outputs| source.library_answer(outputs).1;
            seen.changed += usize::from(winner(&ours) != winner(&theirs));
            seen.compare(&ours, &theirs);
        }
        seen
    }

    /// Between two networks with the same units, of which the `highest_wins` or else the lowest.
    pub fn of_networks(
        model: &NetworkModel,
        copy: &NetworkModel,
        highest_wins: bool,
    ) -> Result<Self> {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(0);
        let mut seen = Self { probes: PROBES, changed: 0, largest: 0.0, scale: 0.0 };
        let sign = if highest_wins { -1.0 } else { 1.0 };
        let winner = |outputs: &[f64]| lowest(&Vec::from_iter(outputs.iter().map(|y| sign * y)));
        let mut row = vec![0.0; model.inputs()];
        for _ in 0..PROBES {
            for port in model.input_ports() {
                row[port.position] = port.outside(random.gen_range(-1.0..1.0));
            }
            let (ours, theirs) = (model.predict_rows(&row)?, copy.predict_rows(&row)?);
            seen.changed += usize::from(winner(&ours) != winner(&theirs));
            seen.compare(&ours, &theirs);
        }
        Ok(seen)
    }

    fn compare(&mut self, ours: &[f64], theirs: &[f64]) {
        for (a, b) in ours.iter().zip(theirs).filter(|(a, _)| a.is_finite()) {
            self.largest = self.largest.max((a - b).abs());
            self.scale = self.scale.max(a.abs());
        }
    }

    /// Whether the rounding of a long sum in single precision can explain it.
    pub(super) fn is_rounding(&self) -> bool {
        self.largest <= 1e-3 * self.scale
    }
}

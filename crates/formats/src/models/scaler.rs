//! What is done to a model's inputs before its trees, folded exactly into their thresholds.
//!
//! Each step acts on one input and never falls as it rises, rounding included. So the inputs that
//! go low at a split are still all those up to some threshold.

use std::collections::HashMap;

use acasxu_core::space::last_float_where;
use acasxu_core::{Ensemble, Result, Split};
use serde::Deserialize;

/// Each has a finite number for every input. Factors and divisors are positive.
#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Step {
    Add(Vec<f64>),
    Multiply(Vec<f64>),
    Divide(Vec<f64>),
    RoundToSingle,
}

fn apply(steps: &[Step], input: usize, value: f64) -> f64 {
    steps.iter().fold(value, |value, step| match step {
        Step::Add(terms) => value + terms[input],
        Step::Multiply(factors) => value * factors[input],
        Step::Divide(divisors) => value / divisors[input],
        Step::RoundToSingle => f64::from(value as f32),
    })
}

/// The trees that do on an input what `ensemble` does on the result of `steps`.
pub(super) fn fold(steps: &[Step], ensemble: Ensemble) -> Result<Ensemble> {
    if steps.is_empty() {
        return Ok(ensemble);
    }
    let mut known = HashMap::new();
    ensemble.map_splits(|Split { input, threshold }| {
        let moved = || last_float_where(|x| apply(steps, input, x) <= threshold);
        Split { input, threshold: *known.entry((input, threshold.to_bits())).or_insert_with(moved) }
    })
}

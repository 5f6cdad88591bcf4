//! What networks, ensembles and the demo policy have in common: inputs in, costs out.

use serde::{Deserialize, Serialize};

use crate::error::Result;

/// What the size of an output means. Either way the lowest output wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum OutputKind {
    /// Real costs, which a property may bound.
    Costs,
    /// Negated class scores. Only their order means anything.
    Scores,
}

/// A function from rows of inputs to rows of outputs.
pub trait Predictor: Send + Sync {
    /// How many inputs a row has.
    fn inputs(&self) -> usize;

    /// How many outputs a row has.
    fn outputs(&self) -> usize;

    /// The outputs for `rows`. Both lie row after row, and the work stays on the calling thread.
    /// An output that the model can never choose is infinite.
    fn predict_rows(&self, rows: &[f64]) -> Result<Vec<f64>>;
}

/// The position of the lowest cost; of several, the first.
#[inline]
pub fn lowest(costs: &[f64]) -> usize {
    (1..costs.len()).fold(0, |best, next| if costs[next] < costs[best] { next } else { best })
}

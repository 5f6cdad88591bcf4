//! Prediction for many rows at once. It gives the same bits as [`Ensemble::predict`].

use super::Ensemble;

pub(super) fn predict(ensemble: &Ensemble, rows: &[f64]) -> Vec<f64> {
    rows.chunks_exact(ensemble.inputs()).flat_map(|row| ensemble.predict(row)).collect()
}

//! The models that a map shows.

use std::sync::Arc;

use crate::acas::{Advisory, Input, Region};
use crate::model::ensemble::Ensemble;
use crate::error::{Error, Result};
use crate::model::{OutputKind, Predictor};

/// The name of the oracle among the models of a run.
pub(crate) const NETWORK: &str = "network";

/// A model to draw: physical units in, five outputs out.
#[derive(Clone)]
pub(crate) enum Subject {
    /// Asked only once for each cell between its thresholds.
    Ensemble(Arc<Ensemble>),
    /// A network or a policy, asked at every point.
    Costs(Arc<dyn Predictor>),
}

impl Subject {
    pub fn kind(&self) -> OutputKind {
        match self {
            Self::Ensemble(ensemble) => ensemble.kind(),
            Self::Costs(_) => OutputKind::Costs,
        }
    }

    /// How many trees it has, if it is an ensemble.
    pub(super) fn trees(&self) -> Option<usize> {
        let Self::Ensemble(ensemble) = self else { return None };
        Some(ensemble.trees().len())
    }

    /// The five outputs for each row.
    pub fn predict(&self, rows: &[[f64; Input::COUNT]]) -> Result<Vec<[f64; Advisory::COUNT]>> {
        let model: &dyn Predictor = match self {
            Self::Ensemble(ensemble) => ensemble.as_ref(),
            Self::Costs(model) => model.as_ref(),
        };
        let (inputs, outputs) = (model.inputs(), model.outputs());
        if (inputs, outputs) != (Input::COUNT, Advisory::COUNT) {
            return Err(Error::new(format!("the model has {inputs} inputs and {outputs} outputs"))
                .fix("map a model with the five inputs and five advisories of ACAS Xu"));
        }
        Ok(model.predict_rows(rows.as_flattened())?.as_chunks().0.to_vec())
    }

    /// The values of `input`, in order, where the outputs can change, if they change nowhere else.
    pub(super) fn thresholds(&self, input: Input) -> Option<Vec<f64>> {
        let Self::Ensemble(ensemble) = self else { return None };
        let splits = ensemble.trees().iter().flat_map(|tree| tree.splits());
        let mut thresholds: Vec<f64> =
            splits.filter(|split| split.input == input.index()).map(|s| s.threshold).collect();
        thresholds.sort_unstable_by(f64::total_cmp);
        thresholds.dedup();
        Some(thresholds)
    }
}

/// Finds the model with this name for a region. `None` means that the region has none.
type Loader<'a> = dyn Fn(&str, Option<Region>) -> Result<Option<Subject>> + Send + Sync + 'a;

/// Named models that are loaded when they are needed, so a sheet never holds 45 at once.
pub(crate) struct Models<'a> {
    pub names: Vec<String>,
    /// Whether they come from the demo policy, which every picture then says.
    pub demo: bool,
    pub load: Box<Loader<'a>>,
}

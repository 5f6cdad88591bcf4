//! The models that a map shows.

use std::sync::Arc;

use crate::acas::{Advisory, Input, Region};
use crate::error::{Error, Result};
use crate::model::{Model, Predictor};

/// The name of the oracle among the models of a run.
pub(crate) const NETWORK: &str = "network";

/// The five costs for each row.
pub(crate) fn costs(
    model: &Model,
    rows: &[[f64; Input::COUNT]],
) -> Result<Vec<[f64; Advisory::COUNT]>> {
    let (inputs, outputs) = (model.inputs(), model.outputs());
    if (inputs, outputs) != (Input::COUNT, Advisory::COUNT) {
        return Err(Error::new(format!("the model has {inputs} inputs and {outputs} outputs"))
            .fix("map a model with the five inputs and five advisories of ACAS Xu"));
    }
    Ok(model.predict_rows(rows.as_flattened())?.as_chunks().0.to_vec())
}

/// Finds the model with this name for a region. `None` means that the region has none.
type Loader<'a> = dyn Fn(&str, Option<Region>) -> Result<Option<Arc<Model>>> + Send + Sync + 'a;

/// Named models that are loaded when they are needed, so a sheet never holds 45 at once.
pub(crate) struct Models<'a> {
    pub names: Vec<String>,
    /// Whether they come from the demo policy, which every picture then says.
    pub demo: bool,
    pub load: Box<Loader<'a>>,
}

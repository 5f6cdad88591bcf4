//! The models that a map shows.

use std::sync::Arc;

use acasxu_core::{Error, Model, Predictor, Result};
use acasxu_domain::{Advisory, Input, LoadedModel, Policy, Region};

/// The five costs for each row.
pub fn costs(model: &Model, rows: &[[f64; Input::COUNT]]) -> Result<Vec<[f64; Advisory::COUNT]>> {
    let (inputs, outputs) = (model.inputs(), model.outputs());
    if (inputs, outputs) != (Input::COUNT, Advisory::COUNT) {
        return Err(Error::new(format!("the model has {inputs} inputs and {outputs} outputs"))
            .fix("map a model with the five inputs and five advisories of ACAS Xu"));
    }
    Ok(model.predict_rows(rows.as_flattened())?.as_chunks().0.to_vec())
}

pub fn names(policies: &[Policy]) -> Vec<String> {
    policies.iter().map(|policy| policy.name.clone()).collect()
}

/// Whether any comes from the demo policy, which every picture then says.
pub fn is_demo(policies: &[Policy]) -> bool {
    policies.iter().any(|policy| policy.demo)
}

/// The model of the policy with this `name` in `region`, if there is one.
pub fn model_of(
    policies: &[Policy],
    name: &str,
    region: Option<Region>,
) -> Result<Option<Arc<LoadedModel>>> {
    let named = policies.iter().find(|policy| policy.name == name);
    named.map_or(Ok(None), |policy| policy.model(region))
}

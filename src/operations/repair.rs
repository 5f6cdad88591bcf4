//! Repairing a model, and saying how much that changed.

use indexmap::IndexMap;
use serde::Serialize;

use crate::acas::{Advisory, Input};
use crate::error::Result;
use crate::model::Model;
use crate::property::{Property, disjoint_cases};
use crate::space::Interval;
use crate::verify::VerifyOptions;

/// How a repaired model differs from its original, as `repair --json` prints it.
#[derive(Serialize)]
pub(crate) struct Changes {
    pub added_trees: usize,
    pub added_advisories: Vec<&'static str>,
    /// Of the whole domain.
    pub changed_share: Interval,
    /// Of each property's boxes.
    pub changed_share_by_property: IndexMap<String, Interval>,
}

/// The model with trees added until it provably meets `properties`.
pub(crate) fn repair(
    model: &Model,
    properties: &[Property],
    options: &VerifyOptions,
) -> Result<(Model, Changes)> {
    let repair = crate::repair::repair(model.trees("a repair")?, properties, options)?;
    let share_of = |property: &Property| {
        let cases = disjoint_cases(property.cases())?;
        let boxes: Vec<_> = cases.iter().map(|case| &case.inputs).collect();
        Ok((property.name().to_owned(), repair.changed_share_of(&boxes)))
    };
    let changes = Changes {
        added_trees: repair.added_trees,
        added_advisories: repair.added_outputs.iter().map(|&at| Advisory::ALL[at].name()).collect(),
        changed_share: repair.changed_share(&Input::domain_box()),
        changed_share_by_property: properties.iter().map(share_of).collect::<Result<_>>()?,
    };
    Ok((Model::Ensemble(repair.model), changes))
}

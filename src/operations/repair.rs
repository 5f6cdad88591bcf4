//! Repairing a model, and saying how much that changed.

use acasxu_core::model::lowest;
use acasxu_core::property::{Case, disjoint_cases};
use acasxu_core::space::BoxIndex;
use acasxu_core::verify::Deadline;
use acasxu_core::{
    Estimate, InputBox, Interval, Model, Predictor, Property, Result, VerifyOptions, random,
};
use acasxu_domain::{Advisory, Input};
use indexmap::IndexMap;
use serde::Serialize;

use super::repair_network::{repair_network, uniform};

/// How many inputs of each property are drawn from the patched boxes, to be tried on the oracle.
const DRAWS: usize = 2000;

/// The random inputs behind an estimate of the share that trees changed.
const ESTIMATE_DRAWS: usize = 20_000;

/// How a repaired model differs from its original, as `repair --json` prints it.
#[derive(Default, Serialize)]
pub struct Changes {
    /// How many trees were added.
    pub added_trees: usize,
    /// For how many rounds a network was trained further.
    pub training_rounds: usize,
    /// The advisories that the original never gave, and that a property requires.
    pub added_advisories: Vec<&'static str>,
    /// Of the whole domain. For trees the bounds are proved, and for a network a 95% interval.
    pub changed_share: Interval,
    /// The same share among random inputs, if proved bounds are far apart.
    pub changed_estimate: Option<Estimate>,
    /// Of each property's boxes.
    pub changed_share_by_property: IndexMap<String, Interval>,
    /// The same, for each property whose proved bounds are far apart.
    pub changed_estimate_by_property: IndexMap<String, Estimate>,
    /// Unknown without an oracle.
    #[serde(rename = "overrides_oracle")]
    pub overrides: Option<Vec<Override>>,
    /// For each property, some inputs at which the original violated it.
    #[serde(skip)]
    pub(super) repaired_inputs: Vec<Vec<f64>>,
}

/// A property that the oracle itself violates where it was repaired, so that the repaired model
/// departs from the oracle there.
#[derive(Serialize)]
pub struct Override {
    /// The property's name.
    pub property: String,
    /// How many repaired inputs were tried on the oracle.
    pub tried: usize,
    /// At how many of them it violates the property.
    pub violating: usize,
    /// One of those.
    pub input: Vec<f64>,
}

impl Changes {
    /// Finds out, by sampling, for which of the repair's `properties` it overrides `oracle`.
    pub(super) fn compare_with(&mut self, oracle: &Model, properties: &[Property]) -> Result<()> {
        let mut overrides = Vec::new();
        for (property, rows) in properties.iter().zip(&self.repaired_inputs) {
            let found = violating(oracle, property, rows)?;
            overrides.extend(found.get(..Input::COUNT).map(|input| Override {
                property: property.name().to_owned(),
                tried: rows.len() / Input::COUNT,
                violating: found.len() / Input::COUNT,
                input: input.to_vec(),
            }));
        }
        self.overrides = Some(overrides);
        Ok(())
    }
}

/// The model with trees added, or trained further, until it provably meets `properties`.
pub(crate) fn repair_model(
    model: &Model,
    properties: &[Property],
    options: &VerifyOptions,
) -> Result<(Model, Changes)> {
    model.check_has_region()?;
    if matches!(model.core(), Model::Network(_)) {
        return repair_network(model, properties, options);
    }
    let repair = acasxu_core::repair::repair(model.trees("a repair")?, properties, options)?;
    let (repaired, domain) = (Model::Ensemble(repair.model.clone()), Input::domain_box());
    let share_of = |boxes: &[&InputBox]| -> Result<_> {
        let bounds = repair.changed_share_of(boxes);
        let sample = || sample_changes([model, &repaired], boxes, ESTIMATE_DRAWS, options);
        Ok((bounds, Estimate::is_wanted(bounds).then(sample).transpose()?))
    };
    let (changed_share, changed_estimate) = share_of(&[&domain])?;
    let repaired_inputs = |property| violating(model, property, &draw(&repair.boxes(), property));
    let mut changes = Changes {
        added_trees: repair.added_trees,
        added_advisories: repair.added_outputs.iter().map(|&at| Advisory::ALL[at].name()).collect(),
        changed_share,
        changed_estimate,
        repaired_inputs: properties.iter().map(repaired_inputs).collect::<Result<_>>()?,
        ..Changes::default()
    };
    for property in properties {
        let cases = disjoint_cases(property.cases(), &|| options.cancel.check())?;
        let (name, (bounds, estimate)) = (property.name(), share_of(&Case::boxes(&cases))?);
        changes.changed_share_by_property.insert(name.into(), bounds);
        changes.changed_estimate_by_property.extend(estimate.map(|found| (name.into(), found)));
    }
    Ok((repaired, changes))
}

/// The share of disjoint `boxes` in which two models give different advisories.
pub(super) fn sample_changes(
    [before, after]: [&Model; 2],
    boxes: &[&InputBox],
    draws: usize,
    options: &VerifyOptions,
) -> Result<Estimate> {
    Estimate::sample(boxes, draws, &Deadline::starting_now(options), |rows| {
        let (before, after) = (before.predict_rows(rows)?, after.predict_rows(rows)?);
        let pairs = before.chunks(Advisory::COUNT).zip(after.chunks(Advisory::COUNT));
        Ok(pairs.filter(|(before, after)| lowest(before) != lowest(after)).count())
    })
}

/// Rows of inputs from those of `boxes` that lie in the boxes of `property`.
fn draw(boxes: &[&InputBox], property: &Property) -> Vec<f64> {
    let (index, mut random) = (BoxIndex::new(property.boxes()), random::stream(0, &[]));
    let boxes =
        Vec::from_iter(boxes.iter().copied().filter(|each| index.meeting(each).next().is_some()));
    uniform(&boxes, DRAWS, &mut random)
}

/// The `rows` at which `model` violates `property`.
pub(super) fn violating(model: &Model, property: &Property, rows: &[f64]) -> Result<Vec<f64>> {
    let (index, outputs) = (BoxIndex::new(property.boxes()), model.predict_rows(rows)?);
    let each = rows.chunks(model.inputs()).zip(outputs.chunks(model.outputs()));
    let found = each.filter(|(input, output)| property.is_violated_in(&index, input, output));
    Ok(found.flat_map(|(input, _)| input).copied().collect())
}

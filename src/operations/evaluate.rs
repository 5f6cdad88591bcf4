//! Measuring a model against its oracle's samples.

use crate::acas::import::diagnose;
use crate::acas::sampler::Sampler;
use crate::acas::specification::built_in;
use crate::acas::{Advisory, Input, Region};
use crate::dataset::Dataset;
use crate::error::Result;
use crate::evaluate::{Evaluation, Predictions, advisories};
use crate::model::{Model, OutputKind};
use crate::property::Property;

/// Enough rows to time a model's prediction by.
const TIMED_ROWS: usize = 10_000;

/// The accuracy and recall of `model` on `test`. The [module's example](super) uses it.
pub fn evaluate(model: &Model, test: &Dataset) -> Result<Evaluation> {
    Ok(evaluate_from(model, test, None)?.0)
}

/// How many test rows a region has in the default study.
pub(crate) const TEST_ROWS: usize = 1_000_000;

/// [`evaluate`] on this many of the default study's test `rows`. With it comes the likely cause, if
/// the model does worse than always answering COC.
pub(crate) fn against_oracle(
    model: &Model,
    oracle: &Model,
    region: Region,
    rows: usize,
) -> Result<(Evaluation, Option<String>)> {
    let applying = built_in().into_iter().filter(|each| each.applies_to(region));
    let rejected = Vec::from_iter(applying.map(|each| each.property));
    let test = Sampler::new(oracle, region, 1).rejecting(&rejected).test_rows(rows)?;
    let model = model.in_region(region)?;
    let evaluation = evaluate(&model, &test)?;
    let is_poor = evaluation.accuracy < evaluation.clear_share();
    Ok((evaluation, if is_poor { diagnose(&model, oracle)? } else { None }))
}

/// What is known of the model that another was repaired from.
pub(crate) struct Original<'a> {
    pub predictions: &'a Predictions,
    pub added_trees: usize,
    /// The repair changed advisories only within the boxes of these.
    pub properties: &'a [Property],
}

/// As [`evaluate`], with the answers too. Those of an `original` stand wherever they must be equal.
pub(crate) fn evaluate_from(
    model: &Model,
    test: &Dataset,
    original: Option<Original>,
) -> Result<(Evaluation, Predictions)> {
    model.check_has_region()?;
    let predictions = match (original, model.kind()) {
        (Some(Original { predictions, added_trees: 0, .. }), _) => predictions.clone(),
        (Some(original), OutputKind::Scores) => predict_in_boxes(model, &original, test)?,
        (_, kind) => advisories(model, kind, test)?,
    };
    Ok((Evaluation::of(&predictions, test), predictions))
}

fn predict_in_boxes(model: &Model, original: &Original, test: &Dataset) -> Result<Predictions> {
    let is_covered = |row: usize| {
        let input = Input::ALL.map(|input| f64::from(test.row(row)[input.index()]));
        original.properties.iter().any(|property| property.covers(&input))
    };
    let rows: Vec<usize> =
        (0..test.len()).filter(|&row| row < TIMED_ROWS || is_covered(row)).collect();
    let mut part = Dataset::new(&Input::ALL.map(Input::name), &Advisory::ALL.map(Advisory::name))?;
    rows.iter().try_for_each(|&row| part.push(test.row(row), test.costs(row)))?;
    let asked = advisories(model, OutputKind::Scores, &part)?;
    let mut advisories = original.predictions.advisories.clone();
    rows.iter().zip(&asked.advisories).for_each(|(&row, &advisory)| advisories[row] = advisory);
    Ok(Predictions { advisories, ..asked })
}

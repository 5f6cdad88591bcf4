//! Measuring a model against its oracle's samples.

use std::path::PathBuf;

use acasxu_core::{Dataset, Error, Model, OutputKind, Property, Result, files};
use acasxu_domain::acas::sampler::for_sampling;
use acasxu_domain::acas::specification::built_in;
use acasxu_domain::evaluate::{Predictions, advisories};
use acasxu_domain::{Advisory, Evaluation, Input, Notes, Policy, Region, Sampler};
use serde::Serialize;

use super::control::Control;
use super::destination::check_distinct;
use super::differences::{self, Listener};
use super::oracle::Oracle;
use super::values::Count;

/// Enough rows to time a model's prediction by.
const TIMED_ROWS: usize = 10_000;

/// The accuracy and recall of `model` on `test`. The [module's example](super) uses it.
pub fn evaluate(model: &Model, test: &Dataset) -> Result<Evaluation> {
    Ok(evaluate_from(model, test, None)?.0)
}

/// How many test rows a region has in the default study.
const TEST_ROWS: u64 = 1_000_000;

/// A request to measure a model against its oracle.
#[derive(Clone, Default)]
pub struct Evaluate {
    /// How many of the default study's test rows to use. The default is all 1,000,000.
    pub samples: Option<Count>,
    /// What gives their costs.
    pub oracle: Oracle,
    /// A CSV file for the rows on which the two give different advisories.
    pub rows: Option<PathBuf>,
}

/// How well one model agrees with its oracle, as `evaluate --json` prints it.
#[derive(Serialize)]
pub struct EvaluationRecord {
    /// The model's name or path.
    pub model: String,
    /// The region that it serves.
    pub region: Region,
    /// Whether the oracle was the demo policy.
    pub demo: bool,
    /// How many rows it was measured on.
    pub test_rows: usize,
    /// The figures.
    pub evaluation: Evaluation,
    /// What was assumed in reading the model.
    pub notes: Vec<String>,
}

/// The result of an [`Evaluate`].
#[derive(Default)]
pub struct Evaluations {
    /// One for each region.
    pub records: Vec<EvaluationRecord>,
    /// Whether they are about a whole policy.
    pub is_per_region: bool,
    /// What was assumed.
    pub notes: Notes,
}

impl Evaluate {
    /// Measures each model of `policy`.
    pub fn run(&self, policy: &Policy, control: &Control) -> Result<Evaluations> {
        let _output = files::reserve(&self.rows);
        if let Some(path) = &self.rows {
            self.oracle
                .policy
                .iter()
                .chain([policy])
                .try_for_each(|it| check_distinct(it, path))?;
        }
        differences::listed(self.rows.as_deref(), |tell| self.measure(policy, control, tell))
    }

    fn measure(
        &self,
        policy: &Policy,
        control: &Control,
        tell: Listener<'_>,
    ) -> Result<Evaluations> {
        let test_rows = self.samples.map_or(TEST_ROWS, |count| count.0) as usize;
        if test_rows == 0 {
            return Err(Error::new("--samples is 0").fix("give a count, such as 100000"));
        }
        let policy = policy.placed()?;
        let mut found = Evaluations { is_per_region: policy.is_per_region(), ..Default::default() };
        for (region, source) in policy.sources() {
            let model = source.load_for(region)?;
            let region = region.ok_or_else(|| {
                let error = Error::new("the model does not say which region it serves");
                source.locate(error).fix("name it, as in --region 1_1")
            })?;
            let oracle = self.oracle.of(&model, Some(region))?.ok_or_else(|| {
                Error::new(format!("there is no network for region {region} in ./networks"))
                    .fix("run `acasxu fetch`, or name a folder with --networks")
            })?;
            // Where another model violates a property is just where its repair differs from it.
            let is_usual = self.oracle.policy.as_ref().is_none_or(|named| named.is_oracle);
            let applying =
                built_in().into_iter().filter(|each| is_usual && each.applies_to(region));
            let rejected = Vec::from_iter(applying.map(|each| each.property));
            let teacher = for_sampling(&oracle);
            let sampler = Sampler::new(&teacher, region, 1).rejecting(&rejected);
            let test = sampler.until(control.cancel.clone()).test_rows(test_rows)?;
            let (evaluation, given) = evaluate_from(&model, &test, None)?;
            tell(region, &test, &given.advisories)?;
            policy.tell(&model.notes, &mut found.notes);
            let (notes, model, demo) = (model.notes.clone(), policy.given_as.clone(), oracle.demo);
            let record = EvaluationRecord { model, region, demo, test_rows, evaluation, notes };
            found.records.push(record);
            control.advance(1, policy.sources().len() as u64);
        }
        Ok(found)
    }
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

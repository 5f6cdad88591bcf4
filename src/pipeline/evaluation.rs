//! The step that measures a model on the test rows.

use super::config::{ModelSettings, Recipe, Trainer};
use super::folder::Written;
use super::journal::Product;
use super::plan::model_in;
use super::work::{Done, Work};
use crate::acas::{Advisory, Input, import};
use crate::dataset::Dataset;
use crate::error::Result;
use crate::evaluate::{self, Evaluation, Predictions};
use crate::model::{OutputKind, Predictor};
use crate::property::Property;

/// Enough rows to time a model's prediction by.
const TIMED_ROWS: usize = 10_000;

impl Work<'_> {
    pub fn evaluate(&mut self, settings: &ModelSettings) -> Result<Done> {
        let (samples, subject) = (self.samples()?, self.model(&settings.name)?);
        let model = &*subject;
        let predictions = self.predict(&settings.name, model, &samples.test)?;
        let evaluation = Evaluation::of(&predictions, &samples.test);
        self.predictions.insert(settings.name.clone(), predictions);
        let is_foreign = matches!(
            settings.recipe,
            Recipe::Import { .. } | Recipe::Train { trainer: Trainer::Command(..), .. }
        );
        let warning = if is_foreign && evaluation.accuracy < evaluation.clear_share() {
            import::diagnose(model, &*self.oracle()?)?
        } else {
            None
        };
        let Evaluation { accuracy, majority_share, worst_recall, .. } = evaluation;
        Ok(Done {
            product: Product::Evaluation { evaluation: evaluation.into(), warning },
            files: Written::new(),
            words: format!(
                "accuracy {accuracy:.4}, majority {majority_share:.4}, worst recall {worst_recall:.4}"
            ),
        })
    }

    fn predict(&self, name: &str, model: &dyn Predictor, test: &Dataset) -> Result<Predictions> {
        let record = model_in(&self.journal, name).expect("a model is made before it is used");
        let original = record
            .repair
            .as_ref()
            .and_then(|repair| Some((repair.added_trees, self.predictions.get(&repair.from)?)));
        match (original, record.outputs) {
            (Some((0, original)), _) => Ok(original.clone()),
            (Some((_, original)), OutputKind::Scores) => {
                predict_in_boxes(model, original, &self.properties, test)
            }
            _ => evaluate::advisories(model, record.outputs, test),
        }
    }
}

/// A repair changes advisories only within the properties' boxes, so the `original` answers stand
/// for all other rows.
fn predict_in_boxes(
    model: &dyn Predictor,
    original: &Predictions,
    properties: &[Property],
    test: &Dataset,
) -> Result<Predictions> {
    let is_covered = |row: usize| {
        let input = Input::ALL.map(|input| f64::from(test.row(row)[input.index()]));
        properties.iter().any(|property| property.covers(&input))
    };
    let rows: Vec<usize> =
        (0..test.len()).filter(|&row| row < TIMED_ROWS || is_covered(row)).collect();
    let mut part = Dataset::new(&Input::ALL.map(Input::name), &Advisory::ALL.map(Advisory::name))?;
    rows.iter().try_for_each(|&row| part.push(test.row(row), test.costs(row)))?;
    let asked = evaluate::advisories(model, OutputKind::Scores, &part)?;
    let mut advisories = original.advisories.clone();
    rows.iter().zip(&asked.advisories).for_each(|(&row, &advisory)| advisories[row] = advisory);
    Ok(Predictions { advisories, ..asked })
}

//! The step that measures a model on the test rows.

use super::task::{Action, Done, Task};
use super::work::Work;
use crate::acas::{Advisory, Input, Region, import};
use crate::dataset::Dataset;
use crate::error::Result;
use crate::evaluate::{self, Evaluation, Predictions};
use crate::model::{Model, OutputKind, Predictor};
use crate::pipeline::config::{ModelSettings, Recipe, Trainer};
use crate::pipeline::event::Stage;
use crate::pipeline::store::{Entry, Inputs, Journal, Key, Product, Written};
use crate::pipeline::study::{Study, properties};
use crate::property::Property;
use crate::results::Results;

/// Enough rows to time a model's prediction by.
const TIMED_ROWS: usize = 10_000;

pub(super) fn task(settings: &ModelSettings, region: Region) -> Task<'_> {
    let name = &settings.name;
    let key = Key::new(format!("evaluate/{name}"), region);
    let task =
        Task::new(Stage::Evaluate, format!("evaluate {name}"), key, Evaluate { settings, region });
    Task { needs: vec![Key::model(name, region)], uses_samples: true, ..task }
}

struct Evaluate<'a> {
    settings: &'a ModelSettings,
    region: Region,
}

impl Action for Evaluate<'_> {
    fn inputs(&self, study: &Study, _: &Journal, _: Option<&Product>) -> Result<Inputs> {
        Ok(study.reading_inputs(&self.settings.name))
    }

    fn run(&self, work: &mut Work<'_>) -> Result<Done> {
        let (ModelSettings { name, recipe, .. }, region) = (self.settings, self.region);
        let (samples, model) = (work.samples(region)?, work.model(name, region)?);
        let predictions = self.predict(work, &model, &samples.test)?;
        let evaluation = Evaluation::of(&predictions, &samples.test);
        work.predictions.insert(Key::model(name, region), predictions);
        let is_foreign = matches!(
            recipe,
            Recipe::Import { .. } | Recipe::Train { trainer: Trainer::Command(..), .. }
        );
        let warning = if is_foreign && evaluation.accuracy < evaluation.clear_share() {
            import::diagnose(&*model, &work.study.oracles.load(region)?)?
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

    fn report(&self, _: &Study, entry: Entry, results: &mut Results) {
        let mut models = results.models.iter_mut();
        let model = models.rfind(|m| m.name == self.settings.name && m.region == self.region);
        if let (Some(model), Product::Evaluation { evaluation, warning }) = (model, entry.product) {
            (model.evaluation, model.warning) = (Some(*evaluation), warning);
        }
    }
}

impl Evaluate<'_> {
    fn predict(&self, work: &Work<'_>, model: &Model, test: &Dataset) -> Result<Predictions> {
        let original =
            work.journal.model(&self.settings.name, self.region).repair.and_then(|repair| {
                Some((
                    repair.added_trees,
                    work.predictions.get(&Key::model(&repair.from, self.region))?,
                ))
            });
        match (original, model.kind()) {
            (Some((0, original)), _) => Ok(original.clone()),
            (Some((_, original)), OutputKind::Scores) => {
                let properties = properties(&work.study.specifications, self.region);
                predict_in_boxes(model, original, &properties, test)
            }
            (_, outputs) => evaluate::advisories(model, outputs, test),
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

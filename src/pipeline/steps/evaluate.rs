//! The step that measures a model on the test rows.

use acasxu_core::Result;
use acasxu_domain::{Evaluation, Region, numbers};

use super::task::{Action, Done, Task};
use super::work::Work;
use crate::operations::evaluate::{Original, evaluate_from};
use crate::pipeline::config::ModelSettings;
use crate::pipeline::event::Stage;
use crate::pipeline::store::{Entry, Inputs, Journal, Key, Product, Written};
use crate::pipeline::study::{Study, properties};
use crate::results::Results;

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
        let (name, region) = (&self.settings.name, self.region);
        let (samples, model) = (work.samples(region)?, work.model(name, region)?);
        let properties = &properties(&work.study.specifications, region);
        // Training changes a network's answers outside the properties' boxes too.
        let patched = work.journal.model(name, region).repair.filter(|it| it.training_rounds == 0);
        let original = patched.and_then(|repair| {
            let predictions = work.predictions.get(&Key::model(&repair.from, region))?;
            Some(Original { predictions, added_trees: repair.added_trees, properties })
        });
        let (evaluation, predictions) = evaluate_from(&model, &samples.test, original)?;
        work.predictions.insert(Key::model(name, region), predictions);
        let alerts = numbers::rate(Evaluation::alert_agreement([&evaluation]));
        let words = format!("same alert {alerts}, accuracy {:.4}", evaluation.accuracy);
        Ok(Done {
            product: Product::Evaluation { evaluation: evaluation.into(), warning: None },
            files: Written::new(),
            words,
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

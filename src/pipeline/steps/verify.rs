//! The step that checks one property of one model, and looks into a violation.

use std::slice;

use acasxu_core::{
    Engine, Outcome, Property, Provable, Result, StopReason, Verdict, VerifyOptions,
};
use acasxu_domain::Region;

use super::evidence::{self, Evidence};
use super::proofs::Proofs;
use super::task::{Action, Done, Task};
use super::work::Work;
use crate::operations::{Checked, VerifyRequest};
use crate::pipeline::config::ModelSettings;
use crate::pipeline::event::Stage;
use crate::pipeline::store::{Budget, Entry, Inputs, Journal, Key, Product, Written};
use crate::pipeline::study::Study;
use crate::results::{Answer, Results, VerdictRecord};

pub(super) fn tasks<'a>(
    study: &'a Study,
    ModelSettings { name, .. }: &'a ModelSettings,
    region: Region,
) -> Vec<Task<'a>> {
    let tasks = study.specifications.iter().filter(|each| each.applies_to(region)).map(|each| {
        let property = &each.property;
        let key = Key::new(format!("verify/{name}/{}", property.name()), region);
        let action = Verify { name, region, property };
        let mut task = Task::new(Stage::Verify, format!("verify {name}"), key, action);
        task.step.property = Some(property.name().into());
        Task { needs: vec![Key::model(name, region)], ..task }
    });
    Proofs { name, region }.before(study, tasks.collect())
}

struct Verify<'a> {
    name: &'a str,
    region: Region,
    property: &'a Property,
}

impl Action for Verify<'_> {
    fn inputs(&self, study: &Study, _: &Journal, gave: Option<&Product>) -> Result<Inputs> {
        let inputs = study
            .reading_inputs(self.name)
            .properties("property", slice::from_ref(self.property))
            .value("seed", study.config.seed)
            .settings("verify.engine", &study.config.verify.engine);
        Ok(match gave {
            // A witness is replayed on the oracle, and the violation is measured.
            Some(Product::Verdict(record, _)) if record.verdict == Answer::Violated => inputs
                .and(study.oracles.inputs(self.region)?)
                .value("verify.measure_nodes", study.config.verify.measure_nodes.0),
            _ => inputs,
        })
    }

    fn why_retry(&self, study: &Study, gave: &Product) -> Option<&'static str> {
        has_more_budget(study, gave)
    }

    fn run(&self, work: &mut Work<'_>) -> Result<Done> {
        let (&Self { name, region, property }, study) = (self, work.study);
        let (model, oracle) = (work.model(name, region)?, study.oracles.load(region)?);
        let search = study.config.verify_options().with_cancel(study.request.cancel.clone());
        // The budget is in nodes alone, so that the bounds are the same on every machine.
        let nodes = Some(study.config.verify.measure_nodes.0)
            .filter(|&n| n > 0 && Provable::of(&model).is_some() && !property.relates_inputs());
        let measure = nodes.map(|_| VerifyOptions {
            engine: Engine::Fast,
            timeout: None,
            node_budget: nodes,
            ..search.clone()
        });
        let request = VerifyRequest {
            name,
            region: Some(region),
            search,
            measure,
            oracle: study.config.has_oracle.then_some(&oracle),
            ..VerifyRequest::default()
        };
        let (Checked { mut record, outcome, .. }, mut files) =
            Proofs { name, region }.verify(work, &model, property, &request)?;
        let stored = work.journal.model(name, region);
        // Only a network is stored as it came.
        let reading = study.import_options(name).filter(|_| stored.trees.is_none());
        let (model, file, search, outcome) = (&**model, &stored.file, &request.search, &outcome);
        let evidence = Evidence { model, file, reading, region, property, search, outcome };
        files.extend(evidence.add_to(&mut record, work)?);
        record.peak_bytes = super::footprint::of_verifying(study, &stored, region, property.name());
        Ok(done(study, record, outcome, files))
    }

    fn report(&self, study: &Study, entry: Entry, results: &mut Results) {
        if let Product::Verdict(record, _) = entry.product {
            let model = results.models_named(self.name).find(|model| model.region == self.region);
            let notes = model.map(|model| model.notes.clone()).unwrap_or_default();
            let record = evidence::completed(*record, study, self.property);
            results.verdicts.push(VerdictRecord { notes, ..record });
        }
    }
}

/// What a step gave. It keeps its budget if a larger one might decide the property.
pub(super) fn done(
    study: &Study,
    record: VerdictRecord,
    outcome: &Outcome,
    files: Written,
) -> Done {
    use StopReason::{CheckerUnsure, NoCosts, Rounding, TooLarge};
    let is_final = |reason| [CheckerUnsure, NoCosts, Rounding, TooLarge].contains(&reason);
    let ran_out = matches!(outcome.verdict, Verdict::Unknown(why) if !is_final(why.reason));
    let vacuous = if record.vacuous { " (vacuous)" } else { "" };
    let words = format!("{}{vacuous}", record.verdict.name());
    Done { product: Product::Verdict(record.into(), ran_out.then(|| budget(study))), files, words }
}

pub(super) fn has_more_budget(study: &Study, gave: &Product) -> Option<&'static str> {
    let Product::Verdict(_, Some(spent)) = gave else { return None };
    budget(study).exceeds(spent).then_some("it was unknown, and the budget has grown")
}

fn budget(study: &Study) -> Budget {
    let options = study.config.verify_options();
    Budget { seconds: options.timeout.map(|time| time.as_secs_f64()), nodes: options.node_budget }
}

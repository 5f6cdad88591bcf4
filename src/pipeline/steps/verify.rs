//! The step that checks one property of one model, and looks into a violation.

use std::slice;

use acasxu_core::{
    Engine, Model, Outcome, Property, Provable, Result, StopReason, Verdict, VerifyOptions,
};
use acasxu_domain::{ImportOptions, Region};
use acasxu_plot::{self as plot, Violation};

use super::proofs::Proofs;
use super::task::{Action, Done, Task};
use super::work::Work;
use crate::operations::{Checked, VerifyRequest};
use crate::pipeline::config::ModelSettings;
use crate::pipeline::event::Stage;
use crate::pipeline::store::{Budget, Entry, Inputs, Journal, Key, Product, Written};
use crate::pipeline::study::Study;
use crate::results::{Answer, ModelRecord, Results, VerdictRecord};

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
            .filter(|&n| n > 0 && Provable::of(&model).is_some());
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
        let drawn = record.witness.as_ref().map(|witness| self.draw(work, &model, &witness.input));
        files.extend(drawn.transpose()?.unwrap_or_default());
        record.map = files.keys().find(|name| name.ends_with(".svg")).cloned();
        let stored = work.journal.model(name, region);
        record.peak_bytes = super::footprint::of_verifying(study, &stored, region, property.name());
        Ok(done(study, record, &outcome, files))
    }

    fn report(&self, study: &Study, entry: Entry, results: &mut Results) {
        if let Product::Verdict(record, _) = entry.product {
            let command = self.command(study, results);
            let notes = self.model(results).map(|model| model.notes.clone()).unwrap_or_default();
            let record = with_fault(*record, self.property);
            results.verdicts.push(VerdictRecord { command, notes, ..record });
        }
    }
}

impl Verify<'_> {
    fn draw(&self, work: &Work<'_>, model: &Model, input: &[f64]) -> Result<Written> {
        let Self { name, region, property } = *self;
        let stem = plot::witness_stem(name, region, property.name());
        let names = ["svg", "png", "pdf"].map(|end| format!("maps/witnesses/{stem}.{end}"));
        let (region, demo) = (Some(region), work.study.request.demo);
        let picture = plot::witness_map(&Violation { name, model, region, property, input, demo })?;
        work.study.folder.write_through(&names, work.observer, |paths| {
            paths.iter().try_for_each(|path| picture.write(path))
        })
    }

    fn model<'r>(&self, results: &'r Results) -> Option<&'r ModelRecord> {
        results.models.iter().rfind(|m| m.name == self.name && m.region == self.region)
    }

    /// The command that gives the verdict again, when it is run in the output folder.
    fn command(&self, study: &Study, results: &Results) -> Option<String> {
        let model = self.model(results)?;
        // A stored network needs the options that it was imported with.
        let options = study.import_options(self.name).filter(|_| model.trees.is_none());
        if options.is_some_and(|options| *options != ImportOptions::default()) {
            return None;
        }
        let name = self.property.name();
        let property = match study.property_paths.get(name) {
            Some(path) if !results.properties.iter().any(|p| p.name == name && p.published) => {
                std::path::absolute(path).ok()?.to_str()?.to_owned()
            }
            _ => name.to_owned(),
        };
        let region = self.region.to_string();
        let words = ["acasxu", "verify", &model.file, "--region", &region, "--property", &property];
        shlex::try_join(words).ok()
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

/// Says at the witness what `property` requires, and what the model gives.
pub(super) fn with_fault(mut record: VerdictRecord, property: &Property) -> VerdictRecord {
    if let Some(witness) = &mut record.witness {
        witness.fault =
            plot::requirement(property, &record.model, &witness.input, &witness.costs());
    }
    record
}

fn budget(study: &Study) -> Budget {
    let options = study.config.verify_options();
    Budget { seconds: options.timeout.map(|time| time.as_secs_f64()), nodes: options.node_budget }
}

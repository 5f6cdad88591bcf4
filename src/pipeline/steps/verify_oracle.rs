//! The step that checks one property of one oracle.

use std::slice;

use acasxu_core::{Property, Provable, Result, VerifyOptions};
use acasxu_domain::{NETWORK, Region};

use super::evidence::{self, Evidence};
use super::proofs::Proofs;
use super::task::{Action, Done, Task};
use super::verify::{done, has_more_budget};
use super::work::{StoredOracle, Work};
use crate::operations::{Checked, VerifyRequest};
use crate::pipeline::event::Stage;
use crate::pipeline::store::{Entry, Inputs, Journal, Key, Product};
use crate::pipeline::study::Study;
use crate::results::Results;

/// One for each property in each region that has a model. The demo policy cannot be proved.
pub(super) fn tasks(study: &Study) -> Vec<Task<'_>> {
    let is_wanted = |&region: &Region| {
        study.config.verify.oracles
            && study.config.has_oracle
            && !study.request.demo
            && study.config.models.iter().any(|model| model.serves(region))
    };
    let mut tasks = Vec::new();
    for region in Region::all().filter(is_wanted) {
        let mut own = Vec::new();
        for each in study.specifications.iter().filter(|each| each.applies_to(region)) {
            let (property, name) = (&each.property, each.property.name());
            let key = Key::new(format!("verify/{NETWORK}/{name}"), region);
            let action = VerifyOracle { region, property };
            let mut task = Task::new(Stage::Verify, format!("verify {NETWORK}"), key, action);
            task.step.property = Some(name.into());
            own.push(task);
        }
        tasks.extend(Proofs { name: NETWORK, region }.before(study, own));
    }
    tasks
}

struct VerifyOracle<'a> {
    region: Region,
    property: &'a Property,
}

impl Action for VerifyOracle<'_> {
    fn inputs(&self, study: &Study, _: &Journal, _: Option<&Product>) -> Result<Inputs> {
        let oracle = study.oracles.inputs(self.region)?;
        Ok(oracle.properties("property", slice::from_ref(self.property)))
    }

    fn why_retry(&self, study: &Study, gave: &Product) -> Option<&'static str> {
        has_more_budget(study, gave)
    }

    fn run(&self, work: &mut Work<'_>) -> Result<Done> {
        let (&Self { region, property }, study) = (self, work.study);
        let StoredOracle { model, file, hash } = &*work.stored_oracle(region)?;
        let settings = study.config.verify_options().with_cancel(study.request.cancel.clone());
        // A graph that can only be searched would spend the whole timeout on every property.
        let timeout = settings.timeout.filter(|_| Provable::of(model).is_some());
        // Without the study's seed, the points of a sweep share these verdicts.
        let search = VerifyOptions { timeout, seed: 0, ..settings };
        let request =
            VerifyRequest { name: NETWORK, region: Some(region), search, ..Default::default() };
        let proofs = Proofs { name: NETWORK, region };
        let (Checked { mut record, ref outcome, .. }, mut files) =
            proofs.verify(work, model, property, &request)?;
        files.insert(file.clone(), hash.clone());
        let (reading, search) = (None, &request.search);
        let evidence = Evidence { model, file, reading, region, property, search, outcome };
        files.extend(evidence.add_to(&mut record, work)?);
        Ok(done(study, record, outcome, files))
    }

    fn report(&self, study: &Study, entry: Entry, results: &mut Results) {
        if let Product::Verdict(record, _) = entry.product {
            results.oracle_verdicts.push(evidence::completed(*record, study, self.property));
        }
    }
}

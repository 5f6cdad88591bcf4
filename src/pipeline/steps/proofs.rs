//! The proofs of a run: a folder for each model and region, with the step that puts the model there.

use std::sync::Arc;

use acasxu_core::{Model, Property, Result};
use acasxu_domain::{NETWORK, Region};
use acasxu_formats::Provenance;

use super::task::{Action, Done, Task};
use super::work::Work;
use crate::operations::proofs::ProofWriter;
use crate::operations::verify::{Checked, VerifyRequest, verify_and_prove};
use crate::pipeline::event::Stage;
use crate::pipeline::store::{Entry, Inputs, Journal, Key, Product, Written};
use crate::pipeline::study::Study;
use crate::results::{PROOFS, Results};

/// The folder of one model, or of the oracle, in one region.
#[derive(Clone, Copy)]
pub(super) struct Proofs<'a> {
    pub name: &'a str,
    pub region: Region,
}

impl<'a> Proofs<'a> {
    /// The steps that `verify` the model, after one that copies it if proofs are wanted.
    pub fn before(self, study: &Study, mut verify: Vec<Task<'a>>) -> Vec<Task<'a>> {
        let Some(first) = verify.first().filter(|_| study.config.verify.proofs) else {
            return verify;
        };
        let key = Key::new(format!("proofs/{}", self.name), self.region);
        let copy = Task::new(Stage::Verify, format!("copy {} for proofs", self.name), key, self);
        let copy = Task { needs: first.needs.clone(), ..copy };
        verify.iter_mut().for_each(|task| task.needs.push(copy.key.clone()));
        verify.insert(0, copy);
        verify
    }

    /// Verifies `property`, and writes its proof if that is wanted.
    pub fn verify(
        self,
        work: &Work<'_>,
        model: &Model,
        property: &Property,
        request: &VerifyRequest,
    ) -> Result<(Checked, Written)> {
        let writer = work.study.config.verify.proofs.then(|| self.writer(work.study, model));
        let (mut checked, proof) = verify_and_prove(model, property, request, writer.as_ref())?;
        let mut files = Written::default();
        if let Some(bytes) = proof {
            let name = format!("{}/{}", self.folder(), ProofWriter::file_name(property));
            files.insert(name.clone(), work.study.folder.write(&name, &bytes, work.observer)?);
            checked.record.proof = Some(name);
        }
        Ok((checked, files))
    }

    fn folder(self) -> String {
        format!("{PROOFS}/{}/{}", self.name, self.region)
    }

    fn writer(self, study: &Study, model: &Model) -> ProofWriter {
        let provenance = Provenance { region: Some(self.region.into()), demo: study.request.demo };
        ProofWriter::new(model, Some(&provenance))
    }
}

impl Action for Proofs<'_> {
    fn inputs(&self, study: &Study, _: &Journal, _: Option<&Product>) -> Result<Inputs> {
        match self.name {
            NETWORK => study.oracles.inputs(self.region),
            name => Ok(study.reading_inputs(name)),
        }
    }

    fn run(&self, work: &mut Work<'_>) -> Result<Done> {
        let (study, folder) = (work.study, self.folder());
        let model = match self.name {
            NETWORK => Arc::new(study.oracles.load_for_proofs(self.region)?.into()),
            name => work.model(name, self.region)?,
        };
        let copy = self.writer(study, &model).model;
        let words = copy.as_ref().map_or_else(|why| format!("none, as {why}"), |_| folder.clone());
        let copy = Vec::from_iter(copy.map(|copy| (format!("{folder}/{}", copy.name), copy.bytes)));
        // This removes the proofs about an earlier model, even of properties that are gone.
        study.folder.write_all(&folder, &copy, work.observer)?;
        let hashed = |(name, _): (String, _)| study.folder.hash(&name).map(|hash| (name, hash));
        let files = copy.into_iter().map(hashed).collect::<Result<_>>()?;
        Ok(Done { product: Product::Files, files, words })
    }

    fn report(&self, _: &Study, _: Entry, _: &mut Results) {}
}

//! A folder of proofs about one model, for `acasxu-check`.

use std::path::{Path, PathBuf};

use acasxu_core::verify::{NoProof, Proof};
use acasxu_core::{Error, Model, Predictor, Property, Result, files};
use acasxu_domain::{LoadedModel, Region};
use acasxu_formats::Provenance;
use acasxu_formats::proof::{EXTENSION, MODEL_NAMES, ModelCopy};
use acasxu_plot::file_stem;

use crate::results::{Answer, VerdictRecord};

/// Where [`verify`](super::verify) writes a proof of each property that holds.
///
/// `acasxu-check FOLDER` checks them without trusting this library.
#[derive(Clone, Debug)]
pub struct ProofFolder {
    path: PathBuf,
    pub(super) writer: ProofWriter,
}

/// Makes the files of proofs about one model.
#[derive(Clone, Debug)]
pub(crate) struct ProofWriter {
    pub model: std::result::Result<ModelCopy, NoProof>,
    is_acas_xu: bool,
}

impl ProofWriter {
    /// A model without a `provenance` has no meaning in ACAS Xu.
    pub fn new(model: &Model, provenance: Option<&Provenance>) -> Self {
        let is_acas_xu = provenance.is_some() && [model.inputs(), model.outputs()] == [5; 2];
        let model = ModelCopy::new(model, provenance.unwrap_or(&Provenance::default()));
        Self { model, is_acas_xu }
    }

    pub fn file_name(property: &Property) -> String {
        format!("{}.{EXTENSION}", file_stem(property.name()))
    }

    pub(super) fn file(
        &self,
        property: &Property,
        proof: Option<std::result::Result<Proof, NoProof>>,
    ) -> std::result::Result<Vec<u8>, NoProof> {
        let model = self.model.as_ref().map_err(|why| *why)?;
        model.proof(property, &proof.unwrap_or(Err("no search was made"))?, self.is_acas_xu)
    }
}

impl ProofFolder {
    /// Writes the model into the folder at `path`. One that has another model is refused.
    pub fn create(path: impl AsRef<Path>, model: &LoadedModel) -> Result<Self> {
        Self::in_region(path.as_ref(), model, model.region)
    }

    /// The same, for a `model` that serves `region`.
    pub(super) fn in_region(
        path: &Path,
        model: &LoadedModel,
        region: Option<Region>,
    ) -> Result<Self> {
        let provenance = Provenance { region: region.map(String::from), demo: model.demo };
        Self::with(path, ProofWriter::new(model, Some(&provenance)))
    }

    /// The same, for a model that has no meaning in ACAS Xu.
    pub(crate) fn raw(path: &Path, model: &Model) -> Result<Self> {
        Self::with(path, ProofWriter::new(model, None))
    }

    fn with(path: &Path, writer: ProofWriter) -> Result<Self> {
        for name in MODEL_NAMES.into_iter().filter(|name| path.join(name).exists()) {
            let found = files::read_stored(&path.join(name))?;
            if !writer.model.as_ref().is_ok_and(|own| own.name == name && own.bytes == found) {
                return Err(Error::new("the folder for the proofs holds another model")
                    .in_file(path.join(name))
                    .fix("give each model a folder of its own, or remove this one's files"));
            }
        }
        if let Ok(ModelCopy { name, bytes }) = &writer.model {
            files::write(&path.join(name), bytes)?;
        }
        Ok(Self { path: path.to_owned(), writer })
    }

    /// Stores the `proof` of a verdict, if it has one.
    pub(super) fn add(
        &self,
        property: &Property,
        proof: Option<Vec<u8>>,
        record: &mut VerdictRecord,
    ) -> Result<()> {
        let path = self.path.join(ProofWriter::file_name(property));
        if let Some(bytes) = proof {
            files::write(&path, bytes)?;
            record.proof = Some(path.display().to_string());
        } else if record.verdict == Answer::Violated && path.exists() {
            // It proves something else that once had this name.
            std::fs::remove_file(&path).map_err(|error| files::write_error(&path, &error))?;
        }
        Ok(())
    }
}

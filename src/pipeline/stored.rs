//! The models that a run has stored in its output folder.

use std::path::Path;

use acasxu_core::{Error, Result};
use acasxu_domain::{ImportOptions, ModelSource, Policy};

use super::config;
use super::store::Hashes;
use crate::results::{ModelRecord, Results};

/// The model of `record`. A network is stored as it came, and so needs the `options` of its import.
pub(super) fn source(
    out: &Path,
    record: &ModelRecord,
    options: Option<&ImportOptions>,
) -> ModelSource {
    let options = options.filter(|_| record.trees.is_none()).cloned().unwrap_or_default();
    let (path, sha256) = (out.join(&record.file), record.sha256.clone());
    ModelSource::checked_file(path.clone(), options, move || {
        if Hashes::default().of(&path)? == sha256 {
            return Ok(());
        }
        let error = Error::new("this is no longer the model that the results are about");
        Err(error.in_file(&path).fix("bring them up to date with `acasxu run`"))
    })
}

/// The models with this `name` among `records`.
pub(super) fn policy(
    out: &Path,
    name: &str,
    records: &[ModelRecord],
    options: Option<&ImportOptions>,
) -> Policy {
    let own = records.iter().filter(|record| record.name == name);
    let mut policy = Policy::of_regions(name, own.map(|at| (at.region, source(out, at, options))));
    policy.is_oracle = false;
    policy
}

/// Each model of the `results` in `out`, read as the settings that made them say.
pub(super) fn policies(out: &Path, results: &Results) -> Result<Vec<Policy>> {
    let has_network = results.models.iter().any(|record| record.trees.is_none());
    let settings = if has_network { config::stored_models(&results.config)? } else { Vec::new() };
    let each = |name| {
        let own = settings.iter().find(|model| model.name == name);
        let mut policy =
            policy(out, name, &results.models, own.and_then(|own| own.import_options()));
        policy.demo = results.demo;
        policy
    };
    Ok(results.model_names().into_iter().map(each).collect())
}

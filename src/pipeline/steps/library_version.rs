//! Noticing that a learner's Python library is no longer the one that trained a model.

use std::sync::PoisonError;

use super::command::command_in;
use crate::pipeline::config::{ModelSettings, Part, Recipe, Trainer};
use crate::pipeline::store::Product;
use crate::pipeline::study::Study;
use crate::pipeline::trust;

/// The working folder is left out, as it is for a script: it may have a `catboost/` of results.
const PRINT_VERSION: &str = "import sys; sys.path = [p for p in sys.path if p]; \
    print(__import__(sys.argv[1]).__version__)";

/// Why the model that `settings` `gave` is to be trained again, if its library has changed. A
/// model stands where its library is not installed.
pub(super) fn why_outdated(
    study: &Study,
    settings: &ModelSettings,
    gave: &Product,
) -> Option<&'static str> {
    let (Recipe::Train { trainer: Trainer::Command(command, _), .. }, Product::Model(record)) =
        (&settings.recipe, gave)
    else {
        return None;
    };
    let (chosen, request) = (command.library.as_ref()?, &study.request);
    // A dry run is how one looks into a stranger's config, so it starts no program named there.
    if request.keeps_models
        || request.part == Part::Gather
        || request.dry_run && chosen.names_python()
        || trust::check_model(study, &settings.name).is_err()
    {
        return None;
    }
    let (python, module) = (chosen.python(), chosen.library.modules[0]);
    let ask = || {
        let mut command = command_in(&study.config.base, &python).ok()?;
        let answer = command.args(["-B", "-c", PRINT_VERSION, module]).output().ok()?;
        let version = str::from_utf8(&answer.stdout).ok()?.lines().last()?;
        answer.status.success().then(|| format!("{} {version}", chosen.library.name))
    };
    let mut known = request.library_versions.lock().unwrap_or_else(PoisonError::into_inner);
    let installed = known.entry((python.clone(), module)).or_insert_with(ask).as_ref()?;
    (installed != record.library.as_ref()?).then_some("its library now has another version")
}

//! Which programs `--last` may start. It takes its settings from an output folder, and that may be
//! one that someone sent.
//!
//! A setting that starts a program counts as the user's if their config or flags state it too, or
//! if they have run it for this folder before. That is noted in their home, where no sender writes.

use std::path::{Path, PathBuf};

use acasxu_core::{Error, Result, files};
use toml::{Table, Value};

use super::config::{self, Recipe, Request, Trainer};
use super::study::Study;
use super::sweep::POINTS;

/// Refuses to start the learner of this model, if only the output folder vouches for it.
pub(super) fn check_model(study: &Study, name: &str) -> Result<()> {
    keys_of(study, name).iter().try_for_each(|key| check(study, key))
}

/// The same for all that the jobs of a cluster would start. Options of `sbatch` can start anything.
pub(super) fn check_jobs(study: &Study) -> Result<()> {
    all_keys(study).try_for_each(|key| check(study, &key))
}

/// Whether the model of this name is trained by another program.
pub(super) fn starts_program(study: &Study, name: &str) -> bool {
    !keys_of(study, name).is_empty()
}

/// Notes the programs that the user has asked for, so that `--last` may start them again.
pub(super) fn remember(study: &Study) {
    for key in all_keys(study).filter(|key| check(study, key).is_ok()) {
        let note = value_at(study.config.table(), &key).and_then(|it| note_of(study, &key, it));
        // Without a home that can be written, the config has to vouch for them.
        let _ = note.filter(|note| !note.exists()).map(|note| files::write(&note, ""));
    }
}

fn all_keys(study: &Study) -> impl Iterator<Item = Vec<&str>> {
    let models = study.config.models.iter().flat_map(|model| keys_of(study, &model.name));
    models.chain([vec!["slurm", "options"]])
}

/// The keys that decide what a model's learner starts. A library's `params` can name files to write.
fn keys_of<'a>(study: &Study, name: &'a str) -> Vec<Vec<&'a str>> {
    let keys: &[&str] = match study.config.model_named(name).map(|model| &model.recipe) {
        Some(Recipe::Train { trainer: Trainer::Command(command, _), .. }) => {
            if command.library.is_some() { &["python", "learner", "params"] } else { &["command"] }
        }
        _ => &[],
    };
    keys.iter().map(|key| vec!["model", name, key]).collect()
}

fn check(study: &Study, key: &[&str]) -> Result<()> {
    let request = &study.request;
    let (Some(stored), Some(value)) = (&request.stored, value_at(study.config.table(), key)) else {
        return Ok(());
    };
    let is_noted = |value| note_of(study, key, value).is_some_and(|note| note.exists());
    if !request.last || is_noted(value) {
        return Ok(());
    }
    let (of_sweep, flags) = request.overrides.iter().cloned().partition(|set| set.is_of_sweep());
    let theirs = config::table(&Request { overrides: of_sweep, ..request.clone() })?;
    let mut own = Request { stored: None, overrides: flags, ..request.clone() };
    // The same command is another program in another folder.
    if real_path(own.base()) != real_path(&stored.base) {
        own.config = None;
    }
    let own = config::table(&own).unwrap_or_default();
    // The flags may have changed a part of a value that is the user's own.
    if value_at(&own, key) == Some(value) || value_at(&theirs, key).is_none_or(is_noted) {
        return Ok(());
    }
    let key = key.join(".");
    let flag = format!("{key}={value}");
    let error = Error::new(format!(
        "these settings would start a program that you have not run for this folder: {key} = {value}"
    ));
    Err(error.in_file(&stored.file).fix(format!(
        "if you trust it, state it yourself with --set {}, or use your config in place of --last",
        shlex::try_quote(&flag).unwrap_or_default()
    )))
}

fn value_at<'a>(table: &'a Table, key: &[&str]) -> Option<&'a Value> {
    key[1..].iter().try_fold(table.get(key[0])?, |value, part| value.get(part))
}

/// The empty file which says that the user has run this setting for this study.
fn note_of(study: &Study, key: &[&str], value: &Value) -> Option<PathBuf> {
    let state = std::env::var_os("XDG_STATE_HOME").map(PathBuf::from).filter(|at| at.is_absolute());
    let state = state.or_else(|| Some(std::env::home_dir()?.join(".local/state")))?;
    // A sweep and its points count as one folder.
    let out = study.out();
    let out =
        out.parent().filter(|above| above.ends_with(POINTS)).map_or(Some(out), Path::parent)?;
    let (out, base) = (real_path(out)?, real_path(&study.config.base)?);
    let name = files::sha256(format!("{out:?} {base:?} {key:?} {value}"));
    Some(state.join("acasxu/programs").join(name))
}

fn real_path(folder: &Path) -> Option<PathBuf> {
    folder.join(".").canonicalize().ok()
}

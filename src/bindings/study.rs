//! The whole pipeline.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use serde::Deserialize;

use super::{json, keywords};
use crate::cancel::Cancel;
use crate::error::Result;
use crate::pipeline::{self, Event, Override, Progress, Request, Stage, Study};
use crate::results::Results;

#[derive(Deserialize)]
struct Keywords {
    stage: Stage,
    config: Option<PathBuf>,
    out: Option<PathBuf>,
    networks: Option<PathBuf>,
    /// Dotted keys, each with its value as `--set` takes it.
    set: Vec<(String, String)>,
    demo: bool,
    force: bool,
    last: bool,
}

/// What a run gave.
pub struct Run {
    /// As in `results.json`.
    pub results: String,
    /// The output folder.
    pub out: PathBuf,
    /// What was assumed, and what is likely to be wrong.
    pub notes: Vec<String>,
}

/// Brings a stage up to date. `progress` hears a line for each step that is done.
pub fn run(options: &str, progress: &(dyn Fn(String) + Sync), cancel: Cancel) -> Result<Run> {
    let Keywords { stage, config, out, networks, set, demo, force, last } = keywords(options)?;
    let overrides = set.iter().map(|(key, value)| Override::new(format!("`{key}`"), key, value));
    let forced = force.then(|| if stage == Stage::Report { Stage::ALL } else { stage..=stage });
    let (config, overrides) = (config.or_else(pipeline::usual_config), overrides.collect());
    let usual = Request::default();
    let request = Request { config, out, networks, overrides, demo, forced, last, cancel, ..usual };
    let study = Study::new(request)?;

    let state = Mutex::new((Progress::default(), study.notes.clone()));
    let observer = |event: Event<'_>| {
        let (seen, notes) = &mut *state.lock().unwrap_or_else(PoisonError::into_inner);
        seen.follow(event);
        match event {
            Event::Finished(step, outcome) => {
                progress(format!("[{}/{}] {step}: {outcome}", seen.ended, seen.planned));
            }
            Event::Note(text) => progress(text.into()),
            Event::Warning(text) => notes.push(text.into()),
            _ => {}
        }
    };
    let ran = pipeline::run(&study, stage, &observer)?;
    ran.check()?;
    let (_, mut notes) = state.into_inner().unwrap_or_else(PoisonError::into_inner);
    if ran.reported {
        notes.extend(pipeline::summary::assumptions([&ran.results]));
        notes.extend(crate::report::caveats(&ran.results));
    }
    Ok(Run { results: json(&ran.results)?, out: study.out().into(), notes })
}

/// What an earlier run wrote to `file`.
pub fn results(file: &Path) -> Result<String> {
    json(&Results::read(file)?)
}

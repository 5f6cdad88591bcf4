//! The pipeline, and the two commands.

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use acasxu::pipeline::{Ending, Progress, RunRequest};
use acasxu::{Answer, Error, Event, Results};
use pyo3::prelude::*;

use crate::errors::Raise;
use crate::keywords::{self, Keywords, Object, object};
use crate::work;

/// The results, or the lines of a plan; the output folder; and the warnings. `changes` has dotted
/// keys of the config, and `progress` hears a line for each step that is done.
#[pyfunction]
pub fn run<'py>(
    request: &Keywords<'py>,
    changes: &Keywords<'py>,
    progress: Option<Py<PyAny>>,
) -> PyResult<(Object<'py>, OsString, Vec<String>)> {
    let (py, progress) = (request.py(), progress.map(Arc::new));
    let mut request: RunRequest = keywords::read(request)?;
    for (key, value) in keywords::read::<toml::Table>(changes)? {
        let text = value.as_str().map_or_else(|| value.to_string(), String::from);
        request.options.set.push(format!("{key}={text}"));
    }
    let (ending, out, warnings) = work::run(py, |caller| {
        request.cancel = caller.cancel.clone();
        let study = request.study()?;
        let tell = |line: String| {
            let Some(progress) = progress.clone() else { return };
            // If it raises, the run is cancelled.
            _ = caller.call(move |py| progress.call1(py, (line,)).map(drop));
        };
        let state = Mutex::new((Progress::default(), study.notes.clone()));
        let observer = |event: Event<'_>| {
            let (seen, warnings) = &mut *state.lock().unwrap_or_else(PoisonError::into_inner);
            seen.follow(event);
            match event {
                Event::Finished(step, outcome) => {
                    tell(format!("[{}/{}] {step}: {outcome}", seen.ended, seen.planned));
                }
                Event::Note(text) => tell(text.into()),
                Event::Warning(text) => warnings.push(text.into()),
                _ => {}
            }
        };
        let ending = request.run(&study, &observer)?;
        if let Ending::Ran(outcome) = &ending {
            outcome.check()?;
            let required = request.required(&study, outcome);
            if let Some(found) = required.iter().find(|each| each.verdict != Answer::Holds) {
                let (property, verdict) = (&found.property, found.verdict.name());
                return Err(Error::new(format!("{property} is {verdict} for {}", found.model))
                    .fix("read the verdicts with `acasxu.results`"));
            }
        }
        let warnings = state.into_inner().unwrap_or_else(PoisonError::into_inner).1;
        Ok((ending, study.out().to_owned(), warnings))
    })?;
    let found = match &ending {
        Ending::Planned(lines) => object(py, lines),
        Ending::Ran(outcome) => object(py, &outcome.results),
    };
    Ok((found?, out.into(), warnings))
}

#[pyfunction]
pub fn results(py: Python<'_>, file: PathBuf) -> PyResult<Object<'_>> {
    object(py, &Results::read(file).or_raise()?)
}

#[pyfunction]
pub fn command(py: Python<'_>, script: PathBuf, arguments: Vec<OsString>) -> u8 {
    py.detach(|| acasxu::cli::main_of_script(script, arguments))
}

#[pyfunction]
pub fn check(py: Python<'_>, arguments: Vec<OsString>) -> u8 {
    py.detach(|| acasxu_check::run(arguments.into_iter()))
}

//! The pipeline, and the command.

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Arc;

use acasxu::bindings::study::{self, Run};
use pyo3::prelude::*;

use crate::errors::Raise;
use crate::work;

#[pyfunction]
pub fn run(
    py: Python<'_>,
    options: &str,
    progress: Option<Py<PyAny>>,
) -> PyResult<(String, OsString, Vec<String>)> {
    let progress = progress.map(Arc::new);
    let Run { results, out, notes } = work::run(py, |caller| {
        let tell = |line: String| {
            let Some(progress) = progress.clone() else { return };
            // If it raises, the run is cancelled.
            _ = caller.call(move |py| progress.call1(py, (line,)).map(drop));
        };
        study::run(options, &tell, caller.cancel)
    })?;
    Ok((results, out.into(), notes))
}

#[pyfunction]
pub fn results(file: PathBuf) -> PyResult<String> {
    study::results(&file).or_raise()
}

#[pyfunction]
pub fn command(py: Python<'_>, script: PathBuf, arguments: Vec<OsString>) -> u8 {
    py.detach(|| acasxu::cli::main_of_script(script, arguments))
}

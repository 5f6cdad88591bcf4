//! Models, and the samples that they are trained and measured on.

use std::path::PathBuf;

use acasxu::bindings::models::{self, Columns, Loaded};
use acasxu::bindings::samples::{self, Rows};
use pyo3::prelude::*;
use pyo3::types::PyByteArray;

use crate::arrays::{bytes, values};
use crate::errors::Raise;
use crate::properties::{Property, specifications};
use crate::work;

type Bytes<'py> = Bound<'py, PyByteArray>;

/// Up to this many values, `predict` makes one batch and so needs no other thread.
const ONE_BATCH: usize = 1024 * acasxu::Input::COUNT;

#[pyclass(frozen, module = "acasxu._native")]
pub struct Source(pub models::Source);

#[pymethods]
impl Source {
    #[staticmethod]
    fn of_file(py: Python<'_>, path: PathBuf, options: &str) -> PyResult<Self> {
        work::run(py, |_| models::Source::of_file(path, options)).map(Self)
    }

    #[staticmethod]
    fn of_parts(
        py: Python<'_>,
        parts: &str,
        file: Vec<u8>,
        arrays: Vec<Bound<'_, PyAny>>,
        options: &str,
    ) -> PyResult<Self> {
        let arrays = arrays.iter().map(values).collect::<PyResult<Vec<_>>>()?;
        work::run(py, |_| models::Source::of_parts(parts, file, &arrays, options)).map(Self)
    }

    fn library_answers<'py>(&self, rows: &Bound<'py, PyAny>) -> PyResult<Bytes<'py>> {
        let (py, rows) = (rows.py(), values(rows)?);
        Ok(bytes(py, &work::run(py, |_| self.0.library_answers(&rows))?))
    }

    fn load(&self, py: Python<'_>, name: String) -> PyResult<Model> {
        work::run(py, |_| self.0.clone().load(name)).map(Model)
    }
}

#[pyclass(frozen, module = "acasxu._native")]
pub struct Model(pub Loaded);

#[pymethods]
impl Model {
    #[staticmethod]
    fn oracle(py: Python<'_>, region: &str, networks: PathBuf, demo: bool) -> PyResult<Self> {
        work::run(py, |_| Loaded::oracle(region, &networks, demo)).map(Self)
    }

    fn in_region(&self, region: &str) -> PyResult<Self> {
        self.0.in_region(region).map(Self).or_raise()
    }

    fn facts(&self) -> PyResult<String> {
        self.0.facts().or_raise()
    }

    fn predict<'py>(&self, rows: &Bound<'py, PyAny>) -> PyResult<Bytes<'py>> {
        let (py, rows) = (rows.py(), values(rows)?);
        let costs = match rows.len() <= ONE_BATCH {
            true => py.detach(|| self.0.predict(&rows)).or_raise(),
            false => work::run(py, |_| self.0.predict(&rows)),
        };
        Ok(bytes(py, &costs?))
    }

    fn save(&self, py: Python<'_>, path: PathBuf, options: &str) -> PyResult<Vec<String>> {
        work::run(py, |_| self.0.save(&path, options))
    }
}

#[pyfunction]
pub fn match_columns(
    header: Vec<String>,
    wanted: Option<(Vec<String>, usize)>,
) -> PyResult<(Vec<usize>, Vec<f64>, Vec<String>)> {
    let Columns { places, factors, notes } = Columns::of(&header, wanted).or_raise()?;
    Ok((places, factors, notes))
}

#[pyfunction]
pub fn sample<'py>(
    py: Python<'py>,
    oracle: &Model,
    reject: Vec<Py<Property>>,
    options: &str,
) -> PyResult<(Bytes<'py>, Bytes<'py>, String)> {
    let reject = specifications(&reject);
    let (rows, report) =
        work::run(py, |caller| samples::sample(&oracle.0, &reject, options, caller.cancel))?;
    Ok((bytes(py, &rows.inputs), bytes(py, &rows.costs), report))
}

#[pyfunction]
pub fn train(
    inputs: &Bound<'_, PyAny>,
    costs: &Bound<'_, PyAny>,
    settings: &str,
    options: &str,
) -> PyResult<Model> {
    let rows = Rows { inputs: values(inputs)?, costs: values(costs)? };
    work::run(inputs.py(), |caller| samples::train(&rows, settings, options, caller.cancel))
        .map(Model)
}

#[pyfunction]
pub fn evaluate(
    model: &Model,
    inputs: &Bound<'_, PyAny>,
    costs: &Bound<'_, PyAny>,
) -> PyResult<String> {
    let rows = Rows { inputs: values(inputs)?, costs: values(costs)? };
    work::run(inputs.py(), |_| samples::evaluate(&model.0, &rows))
}

#[pyfunction]
pub fn against_oracle(
    py: Python<'_>,
    model: &Model,
    oracle: &Model,
) -> PyResult<(String, Option<String>)> {
    work::run(py, |_| samples::against_oracle(&model.0, &oracle.0))
}

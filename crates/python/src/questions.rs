//! What can be proved of a model.

use std::path::PathBuf;

use acasxu::bindings::questions;
use pyo3::prelude::*;
use pyo3::types::PyByteArray;

use crate::arrays::{bytes, values};
use crate::errors::Raise;
use crate::models::{Model, Source};
use crate::properties::{Property, specifications};
use crate::work;

#[pyfunction]
pub fn verify(
    py: Python<'_>,
    model: &Model,
    property: &Property,
    networks: Option<PathBuf>,
    options: &str,
) -> PyResult<(String, String)> {
    work::run(py, |to| questions::verify(&model.0, &property.0, networks, options, to.cancel))
}

#[pyfunction]
pub fn violations<'py>(
    py: Python<'py>,
    model: &Model,
    property: &Property,
    options: &str,
) -> PyResult<(Bound<'py, PyByteArray>, String)> {
    let (boxes, rest) =
        work::run(py, |to| questions::violations(&model.0, &property.0, options, to.cancel))?;
    Ok((bytes(py, &boxes), rest))
}

#[pyfunction]
pub fn ranges(
    py: Python<'_>,
    model: &Model,
    sums: Vec<String>,
    properties: Vec<Py<Property>>,
    sides: Vec<String>,
    options: &str,
) -> PyResult<String> {
    let boxes = (&specifications(&properties)[..], &sides[..]);
    work::run(py, |to| questions::ranges(&model.0, &sums, boxes, options, to.cancel))
}

#[pyfunction]
pub fn repair(
    py: Python<'_>,
    model: &Model,
    properties: Vec<Py<Property>>,
    networks: Option<PathBuf>,
    options: &str,
) -> PyResult<(Model, String)> {
    let properties = specifications(&properties);
    work::run(py, |to| questions::repair(&model.0, &properties, networks, options, to.cancel))
        .map(|(repaired, changes)| (Model(repaired), changes))
}

#[pyclass(frozen, module = "acasxu._native")]
pub struct Classifier(questions::Classes);

#[pymethods]
impl Classifier {
    #[staticmethod]
    fn of_source(py: Python<'_>, source: &Source) -> PyResult<Self> {
        work::run(py, |_| questions::Classes::of_source(&source.0)).map(Self)
    }

    #[staticmethod]
    fn of_model(model: &Model) -> PyResult<Self> {
        questions::Classes::of_model(&model.0).map(Self).or_raise()
    }

    fn facts(&self) -> PyResult<String> {
        self.0.facts().or_raise()
    }

    fn robustness(
        &self,
        rows: &Bound<'_, PyAny>,
        labels: Vec<String>,
        noise: &str,
        options: &str,
    ) -> PyResult<String> {
        let data = (values(rows)?, &labels[..]);
        work::run(rows.py(), |to| self.0.robustness(data, noise, options, to.cancel))
    }
}

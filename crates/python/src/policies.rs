//! Flights and maps, of models or of a user's function.

use std::path::PathBuf;
use std::sync::Arc;

use acasxu::bindings::policies::Given;
use acasxu::bindings::{flights, pictures};
use acasxu::operations;
use pyo3::prelude::*;

use crate::arrays::{bytes, values};
use crate::errors::Raise;
use crate::models::Model;
use crate::properties::Property;
use crate::work::{self, Caller};

#[derive(FromPyObject)]
pub enum Policy {
    Path(PathBuf),
    One(Py<Model>),
    Each(Vec<(String, Py<Model>)>),
    /// Takes a region, its previous advisory, its tau and the bytes of rows, and gives an array of their costs.
    Function(Py<PyAny>),
}

/// Each policy, after its label if it has one.
type Policies = Vec<(Option<String>, Policy)>;

fn given(policies: Policies, caller: &Caller) -> Vec<(Option<String>, Given)> {
    let given = |policy| match policy {
        Policy::Path(path) => Given::Path(path),
        Policy::One(model) => Given::One(model.get().0.clone()),
        Policy::Each(all) => {
            Given::Each(all.into_iter().map(|(at, model)| (at, model.get().0.clone())).collect())
        }
        Policy::Function(function) => {
            let (function, caller) = (Arc::new(function), caller.clone());
            Given::Function(Arc::new(move |region, rows| {
                let (function, rows) = (function.clone(), rows.to_vec());
                let (previous, tau) = (region.previous_advisory().index(), region.tau_seconds());
                caller.call(move |py| {
                    let arguments = (region.to_string(), previous, tau, bytes(py, &rows));
                    values(&function.bind(py).call1(arguments)?)
                })
            }))
        }
    };
    policies.into_iter().map(|(label, policy)| (label, given(policy))).collect()
}

#[pyclass(frozen, module = "acasxu._native")]
pub struct Flights(flights::Flights);

#[pymethods]
impl Flights {
    #[new]
    fn new(py: Python<'_>, policies: Policies, options: String) -> PyResult<Self> {
        work::run(py, |to| flights::fly(&given(policies, to), options, to.cancel)).map(Self)
    }

    fn assumed(&self) -> Vec<String> {
        self.0.notes.clone()
    }

    fn results(&self) -> PyResult<(String, Vec<String>)> {
        self.0.results().or_raise()
    }

    fn draw(
        &self,
        py: Python<'_>,
        policies: Policies,
        what: &str,
        layout: &str,
    ) -> PyResult<Picture> {
        work::run(py, |to| self.0.draw(&given(policies, to), what, layout)).map(Picture)
    }
}

#[pyfunction]
pub fn map(
    py: Python<'_>,
    policies: Policies,
    property: Option<&Property>,
    networks: Option<PathBuf>,
    keys: &str,
) -> PyResult<(Picture, Vec<String>)> {
    let property = property.map(|property| &property.0);
    work::run(py, |to| pictures::map(&given(policies, to), property, networks, keys, to.cancel))
        .map(|(picture, notes)| (Picture(picture), notes))
}

#[pyclass(frozen, module = "acasxu._native")]
pub struct Picture(operations::Picture);

#[pymethods]
impl Picture {
    fn svg(&self, py: Python<'_>) -> PyResult<&str> {
        work::run(py, |_| Ok(self.0.svg()))
    }

    fn png(&self, py: Python<'_>) -> PyResult<Vec<u8>> {
        work::run(py, |_| self.0.png())
    }

    fn write(&self, py: Python<'_>, path: PathBuf) -> PyResult<()> {
        work::run(py, |_| self.0.write(&path))
    }
}

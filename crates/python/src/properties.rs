//! Properties: by name, from a file, or built in code.

use acasxu::Specification;
use acasxu::bindings::questions;
use pyo3::prelude::*;

use crate::errors::Raise;

#[pyclass(frozen, module = "acasxu._native")]
pub struct Property(pub Specification);

#[pymethods]
impl Property {
    #[staticmethod]
    fn choose(options: &str) -> PyResult<(Vec<Self>, Vec<String>)> {
        let (chosen, notes) = questions::properties(options).or_raise()?;
        Ok((chosen.into_iter().map(Self).collect(), notes))
    }

    #[staticmethod]
    fn of_keys(name: &str, keys: &str) -> PyResult<(Self, Vec<String>)> {
        questions::property(name, keys).map(|(read, notes)| (Self(read), notes)).or_raise()
    }

    fn facts(&self) -> PyResult<String> {
        questions::property_facts(&self.0).or_raise()
    }
}

/// The two ends of each input.
#[pyfunction]
pub fn domain() -> Vec<(f64, f64)> {
    acasxu::Input::domain_box().iter().map(|side| (side.lo, side.hi)).collect()
}

pub fn specifications(properties: &[Py<Property>]) -> Vec<Specification> {
    properties.iter().map(|each| each.get().0.clone()).collect()
}

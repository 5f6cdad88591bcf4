//! Proofs about the closed loop.

use acasxu::operations::{self, Reach};
use pyo3::prelude::*;

use crate::flights::{Picture, layout};
use crate::keywords::{self, Keywords, Object, object};
use crate::policies::{Given, operate};

#[pyclass(frozen, module = "acasxu._native")]
pub struct Reached {
    found: operations::Reached,
    #[pyo3(get)]
    notes: Vec<String>,
}

#[pymethods]
impl Reached {
    #[new]
    fn new(
        given: Given,
        opening: &Keywords<'_>,
        request: &Keywords<'_>,
        page: &Keywords<'_>,
    ) -> PyResult<Self> {
        let request = Reach { layout: layout(page)?, ..keywords::read(request)? };
        let (found, opener) =
            operate(given, opening, |policy, control| request.run(policy, control))?;
        Ok(Self { notes: opener.news(&found.notes), found })
    }

    /// The result as `reach --json` has it.
    fn result<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        object(py, &self.found.map)
    }

    fn draw(&self, page: &Keywords<'_>) -> PyResult<Picture> {
        Ok(Picture(self.found.draw(&layout(page)?)))
    }
}

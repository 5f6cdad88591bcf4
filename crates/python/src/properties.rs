//! Properties: by name, from a file, or built in code.

use std::path::PathBuf;

use acasxu::operations::{Notes, PropertyLibrary, PropertySource};
use acasxu::report::property_text::PropertyFacts;
use acasxu::{Error, Specification};
use acasxu_domain::acas::specification;
use pyo3::prelude::*;

use crate::errors::Raise;
use crate::keywords::{self, Keywords, Object};

#[pyclass(frozen, module = "acasxu._native")]
pub struct Property(pub Specification);

/// A property, its name or its file.
#[derive(FromPyObject)]
pub enum Named {
    Name(PathBuf),
    Given(Py<Property>),
}

impl From<Named> for PropertySource {
    fn from(named: Named) -> Self {
        match named {
            Named::Name(name) => Self::Named(name.to_string_lossy().into_owned()),
            Named::Given(property) => Self::Given(property.get().0.clone().into()),
        }
    }
}

pub fn sources(named: Vec<Named>) -> Vec<PropertySource> {
    named.into_iter().map(PropertySource::from).collect()
}

#[pymethods]
impl Property {
    /// Those that are `named`, or else all; and the notes.
    #[staticmethod]
    fn choose(named: Vec<Named>, library: &Keywords<'_>) -> PyResult<(Vec<Self>, Vec<String>)> {
        let (library, mut notes) = (keywords::read::<PropertyLibrary>(library)?, Notes::new());
        let chosen = library.choose(&sources(named), &mut notes).or_raise()?;
        Ok((chosen.into_iter().map(Self).collect(), Vec::from_iter(notes)))
    }

    /// The property whose file would have these `keys`, and the notes.
    #[staticmethod]
    fn of_keys(name: &str, keys: &Keywords<'_>) -> PyResult<(Self, Vec<String>)> {
        let text = keywords::read::<toml::Table>(keys)?.to_string();
        let read =
            specification::parse(name, &text, None).map_err(Error::without_line).or_raise()?;
        let notes = Vec::from_iter(read.note());
        Ok((Self(read), notes))
    }

    fn applies_to(&self, region: &str) -> PyResult<bool> {
        region.parse().map(|region| self.0.applies_to(region)).or_raise()
    }

    fn facts<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        keywords::object(py, &PropertyFacts::of(&self.0))
    }
}

/// The two ends of each input.
#[pyfunction]
pub fn domain() -> Vec<(f64, f64)> {
    acasxu::Input::domain_box().iter().map(|side| (side.lo, side.hi)).collect()
}

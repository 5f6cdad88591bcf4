//! Models in memory: those that another library has fitted, and those that have been read.

use std::path::PathBuf;
use std::sync::Arc;

use acasxu::operations::{self, demo_policy, library_answers, network_policy};
use acasxu::{LoadedModel, OutputKind, Policy, Region};
use acasxu_domain::ModelSource;
use acasxu_formats::models::parts::Parts;
use acasxu_formats::{Content, ReadOptions};
use pyo3::prelude::*;
use pyo3::types::PyByteArray;
use serde::Serialize;

use crate::arrays::{bytes, values};
use crate::errors::Raise;
use crate::keywords::{self, Keywords, Object};
use crate::work;

type Bytes<'py> = Bound<'py, PyByteArray>;

/// Up to this many values, `predict` makes one batch and so needs no other thread.
const ONE_BATCH: usize = 1024 * acasxu::Input::COUNT;

/// A model as its library has it.
#[pyclass(frozen, module = "acasxu._native")]
pub struct Fitted {
    pub name: String,
    pub content: Arc<Content>,
}

#[pymethods]
impl Fitted {
    /// From its description, and the bytes of its file or else an array for each tree or layer.
    #[new]
    fn new(
        name: String,
        parts: &Keywords<'_>,
        file: Vec<u8>,
        arrays: Vec<Object<'_>>,
        all_trees: bool,
    ) -> PyResult<Self> {
        let (py, parts) = (parts.py(), keywords::read::<Parts>(parts)?);
        let arrays = arrays.iter().map(values).collect::<PyResult<Vec<_>>>()?;
        let how = ReadOptions { all_trees, ..ReadOptions::default() };
        let content = work::run(py, |_| parts.read(file, &arrays, how))?;
        Ok(Self { name, content: content.into() })
    }

    fn library_answers<'py>(&self, rows: &Object<'py>) -> PyResult<Bytes<'py>> {
        let (py, rows) = (rows.py(), values(rows)?);
        Ok(bytes(py, &work::run(py, |_| library_answers(Content::clone(&self.content), &rows))?))
    }
}

/// One ACAS Xu model.
#[pyclass(frozen, module = "acasxu._native")]
pub struct Model {
    pub policy: Policy,
    pub loaded: Arc<LoadedModel>,
}

impl Model {
    pub fn new(name: &str, loaded: impl Into<Arc<LoadedModel>>) -> Self {
        let loaded = loaded.into();
        Self { policy: Policy::of_one(name, ModelSource::loaded(loaded.clone())), loaded }
    }

    /// The one model of `policy`, which remembers its region. A model of all regions stays one.
    pub fn of(policy: &Policy) -> acasxu::Result<Self> {
        let (region, source) = policy.single()?;
        let mut loaded = source.load_for(region)?;
        if loaded.region.is_none() && !loaded.takes_region() {
            let placed = policy.load_single()?.0.map(|region| loaded.in_region(region));
            loaded = placed.transpose()?.map_or(loaded, Arc::new);
        }
        let mut model = Self::new(&policy.name, loaded);
        (model.policy.given_as, model.policy.is_oracle) =
            (policy.given_as.clone(), policy.is_oracle);
        Ok(model)
    }
}

#[derive(Serialize)]
struct Facts<'a> {
    name: &'a str,
    kind: &'static str,
    trees: Option<usize>,
    parameters: Option<usize>,
    outputs: OutputKind,
    region: Option<Region>,
    demo: bool,
    notes: &'a [String],
}

#[pymethods]
impl Model {
    /// A region's network, or the demo policy. Unlike a name, this is never taken for a path.
    #[staticmethod]
    fn oracle(
        py: Python<'_>,
        region: &str,
        networks: Option<PathBuf>,
        demo: bool,
    ) -> PyResult<Self> {
        let all = if demo { demo_policy() } else { network_policy(networks.as_deref()) };
        work::run(py, |_| Self::of(&all.select(&[region.parse()?])?))
    }

    fn facts<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        let LoadedModel { model, region, demo, notes, .. } = &*self.loaded;
        let (kind, parameters) = match model.core() {
            acasxu::Model::Network(network) => ("network", Some(network.parameters())),
            acasxu::Model::Function(_) => ("function", None),
            _ => ("ensemble", None),
        };
        let trees = model.core().ensemble().map(|ensemble| ensemble.trees().len());
        let (name, outputs, region, demo) = (&self.policy.given_as, model.kind(), *region, *demo);
        keywords::object(py, &Facts { name, kind, trees, parameters, outputs, region, demo, notes })
    }

    fn predict<'py>(&self, rows: &Object<'py>) -> PyResult<Bytes<'py>> {
        let (py, rows, model) = (rows.py(), values(rows)?, &self.loaded.model);
        model.check_has_region().or_raise()?;
        let costs = match rows.len() <= ONE_BATCH {
            true => py.detach(|| operations::predict(model, &rows)).or_raise(),
            false => work::run(py, |_| operations::predict(model, &rows)),
        };
        Ok(bytes(py, &costs?))
    }

    /// The content of its file in our own format.
    fn native_file(&self) -> PyResult<Vec<u8>> {
        if let acasxu::Model::Network(network) = self.loaded.core()
            && network.in_single_precision().is_some()
        {
            let cause = "the network computes in double precision, and its copy would in single";
            let fix = "hand over the original, or round it with `save` and `load` that file";
            return Err(acasxu::Error::new(cause).fix(fix)).or_raise();
        }
        operations::native_bytes(&self.loaded, self.loaded.region, self.loaded.demo).or_raise()
    }
}

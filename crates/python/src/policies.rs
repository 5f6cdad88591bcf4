//! Whatever a user may give as a model, opened as a policy.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use acasxu::operations::{self, Control, Convert, Notes, Oracle};
use acasxu::{Advisory, ImportOptions, Input, Lookup, Policy, Predictor, Region, Result};
use acasxu_domain::ModelSource;
use pyo3::prelude::*;
use serde::Deserialize;

use crate::arrays::{bytes, values};
use crate::keywords::{self, Keywords, Object};
use crate::models::{Fitted, Model};
use crate::work::{self, Caller};

#[derive(FromPyObject)]
pub enum Given {
    /// A path or a name, as on the command line.
    Named(PathBuf),
    Loaded(Py<Model>),
    Fitted(Py<Fitted>),
    /// Its name, the function, and whether it is to be a model for each region. It takes a region,
    /// that region's previous advisory and tau, and the bytes of rows, and gives their costs.
    Function(String, Py<PyAny>, bool),
    PerRegion(Vec<(String, Given)>),
}

type Networks = Vec<(String, Policy)>;

/// The keywords that say where models are, and how to read them.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Opener {
    #[serde(flatten)]
    pub lookup: Lookup,
    #[serde(flatten)]
    reading: ImportOptions,
    /// What was assumed in reading the models that came loaded, which the user has heard already.
    #[serde(skip)]
    told: Notes,
    /// Which release made the models of a run, if another did.
    #[serde(skip)]
    release_note: Option<String>,
}

impl Opener {
    /// The policy that was `given`, in the regions that were asked for.
    pub fn open(&mut self, given: Given, caller: &Caller) -> Result<Policy> {
        let policy = self.find_all(vec![given], caller)?.remove(0);
        self.lookup.narrow(policy)
    }

    /// The same, and the oracle: the one that was given, or else the usual one.
    pub fn open_with_oracle(
        &mut self,
        given: Given,
        oracle: Option<Given>,
        caller: &Caller,
    ) -> Result<(Policy, Oracle)> {
        Lookup::check_reading(given.names(), &self.reading)?;
        self.lookup.check_used(
            given.names().into_iter().chain(oracle.iter().flat_map(Given::names)),
            &self.reading,
        )?;
        let oracle = self.oracle(oracle, caller)?;
        let policy = self.find(given, &self.reading.clone(), caller)?;
        Ok((self.lookup.narrow(policy)?, oracle))
    }

    /// The same, and the model for each network of a query, if `given` is a dict of their names.
    pub fn open_networks(
        &mut self,
        given: Given,
        oracle: Option<Given>,
        caller: &Caller,
    ) -> Result<(Policy, Oracle, Networks)> {
        match given {
            Given::PerRegion(each)
                if each.first().is_some_and(|(name, _)| operations::is_network_name(name)) =>
            {
                let (names, given): (Vec<_>, Vec<_>) = each.into_iter().unzip();
                let policies =
                    self.find_all(given, caller)?.into_iter().map(|it| self.lookup.narrow(it));
                let policies = policies.collect::<Result<Vec<_>>>()?;
                let oracle = self.oracle(oracle, caller)?;
                Ok((policies[0].clone(), oracle, names.into_iter().zip(policies).collect()))
            }
            one => self
                .open_with_oracle(one, oracle, caller)
                .map(|(policy, oracle)| (policy, oracle, Vec::new())),
        }
    }

    /// The oracle that was `given`, or else the usual one.
    fn oracle(&mut self, given: Option<Given>, caller: &Caller) -> Result<Oracle> {
        let found = given.map(|given| self.find(given, &ImportOptions::default(), caller));
        Ok(self.lookup.oracle(found.transpose()?))
    }

    /// The policies that were `given`, each with all its regions.
    pub fn find_all(&mut self, given: Vec<Given>, caller: &Caller) -> Result<Vec<Policy>> {
        let reading = &self.reading.clone();
        self.lookup.check_used(given.iter().flat_map(Given::names), reading)?;
        let found = given.into_iter().map(|each| self.find(each, reading, caller));
        let mut policies = found.collect::<Result<Vec<_>>>()?;
        Policy::share_options(&mut policies);
        Ok(policies)
    }

    /// Those of `notes` that the user has not heard yet.
    pub fn news(&self, notes: &Notes) -> Vec<String> {
        self.release_note.iter().chain(notes.difference(&self.told)).cloned().collect()
    }

    fn find(&mut self, given: Given, reading: &ImportOptions, caller: &Caller) -> Result<Policy> {
        Ok(match given {
            Given::Named(name) => {
                let note = self.lookup.release_note([&*name].into_iter());
                self.release_note = note.or(self.release_note.take());
                self.lookup.find(&name, reading)?
            }
            Given::Loaded(model) => {
                let Model { policy, loaded } = model.get();
                policy.tell(&loaded.notes, &mut self.told);
                policy.clone()
            }
            Given::Fitted(fitted) => {
                let Fitted { name, content } = fitted.get();
                Policy::of_one(name, ModelSource::fitted(content.clone(), reading.clone()))
            }
            Given::Function(name, function, is_per_region) => {
                let function = Arc::new(function);
                let model = |region| {
                    let (function, caller) = (function.clone(), caller.clone());
                    acasxu::Model::Function(Arc::new(Function { function, caller, region }))
                };
                match is_per_region {
                    true => Policy::new(name, Region::all().map(|at| (at, model(at)))),
                    false => Policy::of_one(name, model(Region::FIRST)),
                }
            }
            Given::PerRegion(each) => self.assemble(each, reading, caller)?,
        })
    }

    fn assemble(
        &mut self,
        each: Vec<(String, Given)>,
        reading: &ImportOptions,
        caller: &Caller,
    ) -> Result<Policy> {
        let (mut sources, mut names, mut heard) = (Vec::new(), Notes::new(), Vec::new());
        for (region, given) in each {
            if let Given::Loaded(model) = &given {
                heard.extend_from_slice(&model.get().loaded.notes);
            }
            let region = region.parse()?;
            let own = self.find(given, reading, caller)?.select(&[region])?;
            sources.push((region, own.single()?.1.clone()));
            names.insert(own.name);
        }
        // A policy that is the oracle only in part must not pass for it.
        let name = names.pop().filter(|_| names.is_empty()).unwrap_or("policy".into());
        let mut policy = Policy::of_regions(name, sources);
        Policy::share_options(std::slice::from_mut(&mut policy));
        policy.tell(&heard, &mut self.told);
        Ok(policy)
    }
}

impl Given {
    /// The paths and names in it. A fitted model is read as a file is, and so counts as a path.
    fn names(&self) -> Vec<&Path> {
        match self {
            Self::Named(name) => vec![name],
            Self::Fitted(_) => vec![Path::new(".")],
            Self::PerRegion(each) => each.iter().flat_map(|(_, given)| given.names()).collect(),
            Self::Loaded(_) | Self::Function(..) => Vec::new(),
        }
    }
}

/// A user's function in one region.
struct Function {
    function: Arc<Py<PyAny>>,
    caller: Caller,
    region: Region,
}

impl Predictor for Function {
    fn inputs(&self) -> usize {
        Input::COUNT
    }

    fn outputs(&self) -> usize {
        Advisory::COUNT
    }

    fn predict_rows(&self, rows: &[f64]) -> Result<Vec<f64>> {
        let (function, region, rows) = (self.function.clone(), self.region, rows.to_vec());
        let (previous, tau) = (region.previous_advisory().index(), region.tau_seconds());
        self.caller.call(move |py| {
            values(&function.bind(py).call1((
                region.to_string(),
                previous,
                tau,
                bytes(py, &rows),
            ))?)
        })
    }
}

/// Does `operation` with the policy that was `given`, and returns the opener beside its result.
pub fn operate<T: Send>(
    given: Given,
    opening: &Keywords<'_>,
    operation: impl FnOnce(&Policy, &Control) -> Result<T> + Send,
) -> PyResult<(T, Opener)> {
    let mut opener: Opener = keywords::read(opening)?;
    let found = work::run(opening.py(), |to| operation(&opener.open(given, to)?, &to.control()))?;
    Ok((found, opener))
}

#[pyfunction]
pub fn load(given: Given, opening: &Keywords<'_>) -> PyResult<Model> {
    Ok(operate(given, opening, |policy, _| Model::of(policy))?.0)
}

#[pyfunction]
pub fn inspect<'py>(given: Given, opening: &Keywords<'py>) -> PyResult<Object<'py>> {
    let (found, _) = operate(given, opening, |policy, _| operations::inspect(policy))?;
    keywords::object(opening.py(), &found)
}

#[pyfunction]
pub fn convert<'py>(
    given: Given,
    opening: &Keywords<'py>,
    request: &Keywords<'py>,
) -> PyResult<(Object<'py>, Vec<String>)> {
    let request: Convert = keywords::read(request)?;
    let (found, opener) = operate(given, opening, |policy, control| request.run(policy, control))?;
    Ok((keywords::object(opening.py(), &found.files)?, opener.news(&found.notes)))
}

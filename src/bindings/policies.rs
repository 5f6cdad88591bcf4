//! What can stand for a model in each region.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::models::Loaded;
use crate::acas::import::ImportOptions;
use crate::acas::{Advisory, Input, Region};
use crate::error::{Error, Result};
use crate::model::{Model, Predictor};
use crate::operations::simulate::{Policies, open_policies};
use crate::simulate::Policy;

/// Gives the costs for rows of inputs in a region.
pub type Function = Arc<dyn Fn(Region, &[f64]) -> Result<Vec<f64>> + Send + Sync>;

/// A policy as a user gives it.
pub enum Given {
    /// A folder, a path with `{region}` in it, `network` or `demo`.
    Path(PathBuf),
    /// One model.
    One(Loaded),
    /// A model for each of some regions.
    Each(Vec<(String, Loaded)>),
    /// The user's own code.
    Function(Function),
}

struct InRegion(Function, Region);

impl Predictor for InRegion {
    fn inputs(&self) -> usize {
        Input::COUNT
    }

    fn outputs(&self) -> usize {
        Advisory::COUNT
    }

    fn predict_rows(&self, rows: &[f64]) -> Result<Vec<f64>> {
        self.0(self.1, rows)
    }
}

/// Opens each of `given` for `regions`. Its name is its own, unless it comes with one.
pub(super) fn open(
    given: &[(Option<String>, Given)],
    regions: &[Region],
    networks: Option<&Path>,
) -> Result<Policies> {
    let mut all = Policies { policies: Vec::new(), baseline: 0, demo: false, notes: Vec::new() };
    let mut oracle = None;
    for (at, (label, given)) in given.iter().enumerate() {
        let (own, models) = models(given, regions, networks, &mut all)?;
        if [crate::plot::NETWORK, "demo"].contains(&&*own) {
            oracle.get_or_insert(at);
        }
        let mut name = label.clone().unwrap_or(own);
        if all.policies.iter().any(|other| other.name() == name) {
            name = format!("{name} ({})", at + 1);
        }
        let policy = Policy::new(name, models);
        policy.check(regions)?;
        all.policies.push(policy);
    }
    if all.policies.is_empty() {
        return Err(Error::new("there is no model").fix("give at least one"));
    }
    Ok(Policies { baseline: oracle.unwrap_or(0), ..all })
}

type Models = Vec<(Region, Arc<Model>)>;

/// The name of `given`, and its models. What is to be said of them is added to `all`.
fn models(
    given: &Given,
    regions: &[Region],
    networks: Option<&Path>,
    all: &mut Policies,
) -> Result<(String, Models)> {
    let each = match given {
        Given::Path(path) => {
            let paths = std::slice::from_ref(path);
            let opened = open_policies(paths, &[], regions, networks, ImportOptions::default())?;
            all.demo |= opened.demo;
            all.notes.extend(opened.notes);
            let policy = &opened.policies[0];
            let models = regions.iter().filter_map(|&at| Some((at, policy.model(at)?.clone())));
            return Ok((policy.name().into(), models.collect()));
        }
        Given::Function(function) => {
            let model = |at| Model::Function(Arc::new(InRegion(function.clone(), at))).into();
            return Ok(("function".into(), regions.iter().map(|&at| (at, model(at))).collect()));
        }
        Given::One(Loaded { model, name, demo, .. }) if model.takes_region() => {
            all.demo |= demo;
            let models = regions.iter().map(|&at| Ok((at, model.in_region(at)?.into())));
            return Ok((name.clone(), models.collect::<Result<_>>()?));
        }
        Given::One(model) if regions.len() == 1 => vec![(regions[0].to_string(), model.clone())],
        Given::One(model) => {
            let count = regions.len();
            return Err(Error::new(format!("{} serves one region of {count}", model.name))
                .fix("give a dict with a model for each region, such as {\"1_1\": model, ...}"));
        }
        Given::Each(each) => each.clone(),
    };
    let mut models = Vec::new();
    for (region, model) in &each {
        let placed = model.in_region(region)?;
        all.demo |= placed.demo;
        all.notes.extend(placed.notes.into_iter().skip(model.notes.len()));
        models.push((region.parse()?, placed.model));
    }
    // A policy that is the oracle only in part must not pass for it.
    let shared = each.first().map(|first| &first.1.name);
    let shared = shared.filter(|&name| each.iter().all(|other| other.1.name == *name));
    Ok((shared.map_or("policy", String::as_str).into(), models))
}

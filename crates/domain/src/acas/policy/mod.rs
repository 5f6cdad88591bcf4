//! A policy: one model, or a model for each of several regions.

mod paths;
mod source;

use std::collections::BTreeMap;
use std::sync::Arc;

use acasxu_core::{Error, Model, Result};
use rayon::prelude::*;

pub use self::paths::{REGION, for_region};
pub use self::source::ModelSource;
use super::Region;
use super::import::LoadedModel;

/// What the oracle is called, among the models of a run and wherever a model is named.
pub const NETWORK: &str = "network";

/// The same for the demo policy.
pub const DEMO: &str = "demo";

/// What a user should know beside a result, each thing once.
pub type Notes = indexmap::IndexSet<String>;

/// One model, or a model for each of several regions. Each is read when it is needed.
///
/// Flights in plane need the five regions `*_1`. A model is called on batches of rows, from
/// several threads.
#[derive(Clone)]
pub struct Policy {
    /// What tables and pictures call it.
    pub name: String,
    /// How the user named it, such as a path.
    pub given_as: String,
    /// Whether it is the oracle, with which other policies are compared.
    pub is_oracle: bool,
    /// Whether it stands for the demo policy, as far as its models have been [read](Self::load).
    pub demo: bool,
    /// The guard that it flies with.
    pub(crate) guard: Option<crate::Guard>,
    /// Whether it was given as a single model, and so was never picked from several.
    was_single: bool,
    models: Models,
}

#[derive(Clone)]
enum Models {
    /// With the region that it is to serve, if that has been settled.
    One(ModelSource, Option<Region>),
    PerRegion(BTreeMap<Region, ModelSource>),
}

impl Policy {
    /// A policy of these models, which results call `name`.
    pub fn new(name: impl Into<String>, models: impl IntoIterator<Item = (Region, Model)>) -> Self {
        Self::of_regions(name, models.into_iter().map(|(region, model)| (region, model.into())))
    }

    /// The same, for models that have not been read yet.
    pub fn of_regions(
        name: impl Into<String>,
        sources: impl IntoIterator<Item = (Region, ModelSource)>,
    ) -> Self {
        Self::named(name.into(), Models::PerRegion(sources.into_iter().collect()))
    }

    /// A policy of a single model.
    pub fn of_one(name: impl Into<String>, source: impl Into<ModelSource>) -> Self {
        Self::named(name.into(), Models::One(source.into().cached(), None))
    }

    fn named(name: String, models: Models) -> Self {
        let is_oracle = name == NETWORK || name == DEMO;
        let was_single = matches!(models, Models::One(..));
        Self {
            given_as: name.clone(),
            name,
            is_oracle,
            demo: false,
            guard: None,
            was_single,
            models,
        }
    }

    fn with(&self, models: Models) -> Self {
        Self { name: self.name.clone(), given_as: self.given_as.clone(), models, ..*self }
    }

    /// What results call it.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Whether it has a model for each of some regions, and is not a single model.
    pub fn is_per_region(&self) -> bool {
        matches!(self.models, Models::PerRegion(_))
    }

    /// Whether a region was stated for it, though there was no other model to pick.
    pub fn has_stated_region(&self) -> bool {
        self.was_single && !matches!(self.models, Models::One(_, None))
    }

    /// Each model's source, after its region if that is settled: see [`Self::placed`].
    pub fn sources(&self) -> Vec<(Option<Region>, &ModelSource)> {
        match &self.models {
            Models::One(source, region) => vec![(*region, source)],
            Models::PerRegion(all) => all.iter().map(|(&at, source)| (Some(at), source)).collect(),
        }
    }

    /// The source and the region of its one model. A policy of several is refused.
    pub fn single(&self) -> Result<(Option<Region>, &ModelSource)> {
        match &self.models {
            Models::One(source, region) => Ok((*region, source)),
            Models::PerRegion(_) => {
                Err(Error::new(format!("{} has a model for each region", self.given_as))
                    .fix("pick one with --region"))
            }
        }
    }

    /// The same policy with the region of a single model settled: the one that it stores, or else
    /// the one in its file's name. A model of all regions becomes a model for each.
    pub fn placed(&self) -> Result<Self> {
        let Models::One(source, None) = &self.models else { return Ok(self.clone()) };
        let loaded = source.load()?;
        if loaded.takes_region() {
            return self.select(&Vec::from_iter(Region::all()));
        }
        let region = loaded.region.or_else(|| paths::region_in_name(source.path()?));
        Ok(self.with(Models::One(source.clone(), region)))
    }

    /// The part of it that serves `regions`, which it must have. One region gives a single model.
    pub fn select(&self, regions: &[Region]) -> Result<Self> {
        let source_of = |region: Region| match &self.models {
            Models::One(source, _) => Some(source.clone()),
            Models::PerRegion(all) => all.get(&region).cloned(),
        };
        let missing = regions.iter().filter(|&&region| source_of(region).is_none());
        let missing = Vec::from_iter(missing.map(Region::to_string));
        if !missing.is_empty() {
            let (ending, list) = (if missing.len() == 1 { "" } else { "s" }, missing.join(", "));
            let cause = format!("{} has no model for region{ending} {list}", self.given_as);
            return Err(Error::new(cause).fix("add what it lacks, or choose other regions"));
        }
        let mut chosen = regions.iter().filter_map(|&at| Some((at, source_of(at)?)));
        Ok(self.with(match (&self.models, regions) {
            (_, [_]) => {
                let (region, source) = chosen.next().expect("it has that region");
                Models::One(source.cached(), Some(region))
            }
            (Models::One(source, _), _) if !source.load()?.takes_region() => {
                let cause = format!("this model serves one region of the {} needed", regions.len());
                return Err(source.locate(Error::new(cause)).fix(
                    "give a model for each: a folder, a path with {region} in it, or in Python a \
                     dict; or a model that takes `previous` and `tau`",
                ));
            }
            _ => Models::PerRegion(chosen.collect()),
        }))
    }

    /// The model for `region`, if it has one. With no region, a single model serves its own.
    pub fn model(&self, region: Option<Region>) -> Result<Option<Arc<LoadedModel>>> {
        match (&self.models, region) {
            (Models::PerRegion(all), Some(at)) => {
                all.get(&at).map(|source| source.load_for(region)).transpose()
            }
            _ => self.single().and_then(|(own, source)| source.load_for(region.or(own))).map(Some),
        }
    }

    /// Its one model, for the five inputs of one region, and that region if it is known.
    pub fn load_single(&self) -> Result<(Option<Region>, Arc<LoadedModel>)> {
        let placed = self.placed()?;
        let (region, source) = placed.single()?;
        Ok((region, source.load_for(region)?))
    }

    /// The models of `regions`, read into memory on all threads. What was assumed in reading them
    /// is added to `notes`.
    pub fn load(&self, regions: &[Region], notes: &mut Notes) -> Result<Self> {
        let chosen = self.select(regions)?;
        let models = chosen.sources().into_par_iter().map(|(at, source)| (at, source.load_for(at)));
        let (mut demo, mut loaded) = (self.demo, BTreeMap::new());
        for (region, model) in Vec::from_par_iter(models) {
            let model = model?;
            self.tell(&model.notes, notes);
            demo |= model.demo;
            loaded.extend(region.map(|region| (region, ModelSource::loaded(model))));
        }
        Ok(Self { demo, ..self.with(Models::PerRegion(loaded)) })
    }

    /// Lets a reading that was stated for all of `policies` pass over our own files and the
    /// published networks. If it reaches no other model, each of those refuses it.
    pub fn share_options(policies: &mut [Self]) {
        let sources = policies.iter_mut().flat_map(|policy| match &mut policy.models {
            Models::One(source, _) => vec![source],
            Models::PerRegion(all) => all.values_mut().collect(),
        });
        let sources = Vec::from_iter(sources);
        if sources.len() > 1 && sources.iter().any(|source| source.takes_options()) {
            sources.into_iter().for_each(ModelSource::share_options);
        }
    }

    /// Adds to `notes` what was `assumed` in reading one of its models.
    pub fn tell(&self, assumed: &[String], notes: &mut Notes) {
        notes.extend(assumed.iter().map(|note| format!("{}: {note}", self.given_as)));
    }

    /// The same policy, which keeps each model once it has read it.
    #[must_use]
    pub fn cached(mut self) -> Self {
        if let Models::PerRegion(all) = &mut self.models {
            all.values_mut().for_each(|source| *source = source.clone().cached());
        }
        self
    }
}

//! A model for each region.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::acas::{Advisory, Input, Region};
use crate::error::{Error, Result};
use crate::model::{Model, Predictor};

/// What advises ownship: a model for each region that its flights reach.
///
/// Flights in plane need the five regions `*_1`. A model is called on batches of rows, from
/// several threads.
#[derive(Clone)]
pub struct Policy {
    name: String,
    models: BTreeMap<Region, Arc<Model>>,
}

impl Policy {
    /// A policy of these models, which results call `name`.
    pub fn new<M: Into<Arc<Model>>>(
        name: impl Into<String>,
        models: impl IntoIterator<Item = (Region, M)>,
    ) -> Self {
        let models = models.into_iter().map(|(region, model)| (region, model.into())).collect();
        Self { name: name.into(), models }
    }

    /// The policy of what `load` finds for each of `regions`. It must find them all.
    pub(crate) fn load(
        name: &str,
        regions: &[Region],
        load: impl Fn(Region) -> Result<Option<Arc<Model>>>,
    ) -> Result<Self> {
        let mut policy = Self { name: name.into(), models: BTreeMap::new() };
        for &region in regions {
            policy.models.extend(load(region)?.map(|model| (region, model)));
        }
        policy.check(regions).map(|()| policy)
    }

    /// What results call it.
    pub fn name(&self) -> &str {
        &self.name
    }

    pub(crate) fn model(&self, region: Region) -> Option<&Arc<Model>> {
        self.models.get(&region)
    }

    /// Refuses a policy that cannot advise in all of `regions`.
    pub(crate) fn check(&self, regions: &[Region]) -> Result<()> {
        let missing = regions.iter().filter(|region| !self.models.contains_key(region));
        let missing: Vec<String> = missing.map(Region::to_string).collect();
        if missing.is_empty() {
            return Ok(());
        }
        let (name, ending) = (&self.name, if missing.len() == 1 { "" } else { "s" });
        Err(Error::new(format!("{name} has no model for region{ending} {}", missing.join(", ")))
            .fix("flights in plane need the five regions *_1, and `vertical` needs all 45"))
    }

    /// The advisory for each of `rows`.
    pub(super) fn advise(
        &self,
        region: Region,
        rows: &[[f64; Input::COUNT]],
    ) -> Result<Vec<Advisory>> {
        self.check(&[region])?;
        let model = &self.models[&region];
        let blame = |error: Error| error.within(format_args!("{}, in region {region}", self.name));
        let misshapen = || {
            let error = Error::new("the model does not give five costs for five inputs");
            blame(error.fix("fly a model with the inputs and advisories of ACAS Xu"))
        };
        model
            .check_has_region()
            .map_err(|error| blame(error.fix("fly `in_region` of it in each")))?;
        if model.inputs() != Input::COUNT {
            return Err(misshapen());
        }
        let costs = model.predict_rows(rows.as_flattened()).map_err(blame)?;
        if costs.len() != rows.len() * Advisory::COUNT {
            return Err(misshapen());
        }
        if let Some(at) = costs.iter().position(|cost| cost.is_nan()) {
            let error = Error::new(format!("a cost is NaN at {:?}", rows[at / Advisory::COUNT]));
            return Err(blame(error.fix("mend the model: with a NaN, no advisory is the lowest")));
        }
        Ok(costs.chunks_exact(Advisory::COUNT).map(Advisory::chosen).collect())
    }
}

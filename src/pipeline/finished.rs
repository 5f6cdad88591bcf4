//! A run that has ended, opened for looking at its models.

use std::sync::Arc;

use acasxu_core::Result;
use acasxu_domain::{Policy, Specification};
use acasxu_plot::Map;

use super::oracles::Oracles;
use super::study::Study;
use super::{last, stored};
use crate::operations::{Control, Notes, Plot, Plotted};
use crate::results::Results;

pub(crate) struct Finished {
    pub results: Results,
    /// The oracle, and then each model.
    pub policies: Vec<Policy>,
    pub specifications: Vec<Specification>,
}

impl Finished {
    /// Opens what the last run wrote. Nothing is run.
    pub fn open(study: &Study) -> Result<Self> {
        let results = last::results(&study.folder)?;
        let oracles = match results.demo {
            true => Arc::new(Oracles::new(&study.config, None, true)?),
            false => study.oracles.clone(),
        };
        let mut oracle = Oracles::policy(&oracles, &results.regions());
        oracle.demo = results.demo;
        let policies = [
            Vec::from_iter(results.has_oracle().then_some(oracle)),
            stored::policies(study.out(), &results)?,
        ]
        .concat();
        Ok(Self { results, policies, specifications: study.specifications.clone() })
    }

    /// Draws its models. Around a witness, it is one that the run has found if there is any.
    pub fn plot(&self, mut request: Plot, control: &Control) -> Result<Plotted> {
        let map = Map::new(&request.map)?;
        if let Some(source) = &request.property {
            let asked = request.library.choose_one(source, &mut Notes::new())?;
            let shown = map.chosen(&acasxu_plot::names(&self.policies))?;
            let violated = self.results.all_verdicts().find(|verdict| {
                verdict.witness.is_some()
                    && verdict.property == asked.property.name()
                    && shown.contains(&verdict.model)
                    && request.map.region.is_none_or(|region| verdict.region == Some(region))
            });
            request.witness = violated.and_then(|at| Some(at.witness.as_ref()?.input.clone()));
            request.map.region = violated.map_or(request.map.region, |verdict| verdict.region);
        }
        request.partial = true;
        request.run(&self.policies, control)
    }
}

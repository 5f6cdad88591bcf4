//! What the steps that run in turn on one thread share, so that it is made only once.

use std::collections::HashMap;
use std::sync::Arc;

use acasxu_core::{Model, OutputKind, Result};
use acasxu_domain::acas::sampler::{Samples, for_sampling};
use acasxu_domain::acas::specification;
use acasxu_domain::evaluate::Predictions;
use acasxu_domain::{LoadedModel, Region, Sampler};

use super::evidence::COPIES;
use crate::pipeline::event::{Event, Observer, Step};
use crate::pipeline::store::{Inputs, Journal, Key};
use crate::pipeline::study::{Study, properties};

pub(super) struct Work<'a> {
    pub study: &'a Study,
    pub journal: &'a Journal,
    pub observer: Observer<'a>,
    /// How many threads an outside program may use.
    pub threads: usize,
    /// Each evaluated model's answers on the test rows.
    pub predictions: HashMap<Key, Predictions>,
    /// The samples, which the points of a sweep hand on to each other.
    pub drawn: Latest<(Region, Inputs), Arc<Samples>>,
    running: Option<Step>,
    model: Latest<Key, Arc<LoadedModel>>,
    oracle: Latest<Region, Arc<StoredOracle>>,
}

/// An oracle as it is proved, and its copy in the output folder.
pub(super) struct StoredOracle {
    pub model: Model,
    pub file: String,
    pub hash: String,
}

/// What was last made, and what for. Keeping no more bounds the memory.
type Latest<K, V> = Option<(K, Result<V>)>;

fn remember<K: PartialEq, V: Clone>(
    latest: &mut Latest<K, V>,
    key: K,
    make: impl FnOnce() -> Result<V>,
) -> Result<V> {
    latest.take_if(|(made_for, _)| *made_for != key);
    latest.get_or_insert_with(|| (key, make())).1.clone()
}

impl<'a> Work<'a> {
    pub fn new(
        study: &'a Study,
        journal: &'a Journal,
        observer: Observer<'a>,
        threads: usize,
    ) -> Self {
        let predictions = HashMap::new();
        Self {
            study,
            journal,
            observer,
            threads,
            predictions,
            running: None,
            drawn: None,
            model: None,
            oracle: None,
        }
    }

    pub fn begin(&mut self, step: &Step) {
        (self.observer)(Event::Started(self.running.insert(step.clone())));
    }

    /// Tells that this share of the running step is done.
    pub fn advance(&self, share: f64) {
        self.running.iter().for_each(|step| (self.observer)(Event::Advanced(step, share)));
    }

    /// A model that is up to date, read back from its file.
    pub fn model(&mut self, name: &str, region: Region) -> Result<Arc<LoadedModel>> {
        let load = || self.study.load(&self.journal.model(name, region));
        remember(&mut self.model, Key::model(name, region), load)
    }

    pub fn stored_oracle(&mut self, region: Region) -> Result<Arc<StoredOracle>> {
        let Study { oracles, folder, .. } = self.study;
        remember(&mut self.oracle, region, || {
            let model = oracles.load_for_proofs(region)?;
            let (bytes, extension) = oracles.copy(region)?;
            let file = format!("{COPIES}/oracles/{region}.{extension}");
            let hash = folder.write(&file, &bytes, self.observer)?;
            Ok(Arc::new(StoredOracle { model, file, hash }))
        })
    }

    pub fn samples(&mut self, region: Region) -> Result<Arc<Samples>> {
        let Study { config, oracles, rejected, request, .. } = self.study;
        remember(&mut self.drawn, (region, self.study.sample_inputs(region)?), || {
            let rejected = properties(rejected, region);
            // Counting in the boxes of [verify] would make sampling depend on that list.
            let mut counted = properties(&specification::built_in(), region);
            counted.retain(|old| rejected.iter().all(|new| new.name() != old.name()));
            counted.extend(rejected.iter().cloned());
            if let Some(own) = self.study.own_samples(region, &counted) {
                return own.map(Arc::new);
            }
            let oracle = oracles.load(region)?;
            let mut samples = Sampler::new(&for_sampling(&oracle), region, config.seed)
                .rejecting(&rejected)
                .watching(&counted)
                .until(request.cancel.clone())
                .draw(config.sample.count.0 as usize, config.sample.train_fraction)?;
            samples.report.lacks_costs = oracle.kind() == OutputKind::Scores;
            Ok(Arc::new(samples))
        })
    }
}

//! Drawing samples, and training and measuring models on them.

use serde::Deserialize;

use super::models::Loaded;
use super::{json, keywords};
use crate::acas::sampler::{Sampler, no_samples};
use crate::acas::specification::Specification;
use crate::acas::{Advisory, Input, Region, training};
use crate::cancel::Cancel;
use crate::dataset::Dataset;
use crate::error::{Error, Result};
use crate::operations::{self, evaluate::TEST_ROWS};
use crate::pipeline::own_learner;
use crate::train::FitContext;

/// Rows of the five inputs, and the five costs of each.
pub struct Rows {
    /// Row after row.
    pub inputs: Vec<f32>,
    /// Row after row.
    pub costs: Vec<f32>,
}

impl Rows {
    fn dataset(&self) -> Result<Dataset> {
        let mut data = no_samples();
        let mut rows = self.inputs.chunks(Input::COUNT).zip(self.costs.chunks(Advisory::COUNT));
        rows.try_for_each(|(input, costs)| data.push(input, costs)).map(|()| data)
    }
}

/// The study's rows for the oracle's region, those for training first, and how the drawing went.
pub fn sample(
    oracle: &Loaded,
    reject: &[Specification],
    options: &str,
    cancel: Cancel,
) -> Result<(Rows, String)> {
    #[derive(Deserialize)]
    struct Keywords {
        region: Region,
        count: usize,
        train_fraction: f64,
        seed: u64,
    }
    let Keywords { region, count, train_fraction, seed } = keywords(options)?;
    // The rows are held twice while they are handed over.
    let bytes = 2 * Dataset::row_bytes(Input::COUNT, Advisory::COUNT);
    crate::memory::check((count as u64).saturating_mul(bytes), "the samples")?;
    let reject = Vec::from_iter(reject.iter().map(|each| each.property.clone()));
    let sampler = Sampler::new(&*oracle.model, region, seed).rejecting(&reject).until(cancel);
    let samples = sampler.draw(count, train_fraction)?;
    let halves = [&samples.train, &samples.test];
    let costs = halves.into_iter().flat_map(|half| (0..half.len()).flat_map(|at| half.costs(at)));
    let rows = Rows { inputs: halves.map(Dataset::rows).concat(), costs: costs.copied().collect() };
    Ok((rows, json(&samples.report)?))
}

/// Fits one of our own learners, given the keys of its table in a config.
pub fn train(rows: &Rows, settings: &str, options: &str, cancel: Cancel) -> Result<Loaded> {
    #[derive(Deserialize)]
    struct Keywords {
        name: String,
        region: Option<Region>,
        seed: u64,
        demo: bool,
    }
    let Keywords { name, region, seed, demo } = keywords(options)?;
    let (learner, inputs) = own_learner(keywords(settings)?)?;
    let fit = |data: &Dataset, how: &FitContext| training::fit(&*learner, &inputs, data, how);
    // No more rows are drawn, so the sampler only gives the seed that the pipeline would.
    let place = region.map_or_else(|| "1_1".parse(), Ok)?;
    let unused = operations::demo_oracle(place);
    let (sampler, none) = (Sampler::new(&unused, place, seed).until(cancel), Default::default());
    let trained = training::train_by(&fit, &inputs, &rows.dataset()?, &sampler, &none, &|_| ())?;
    let model = trained.model.into();
    Ok(Loaded { model, name, region, demo, notes: Vec::new() })
}

/// The accuracy and recall of `model` on `rows`.
pub fn evaluate(model: &Loaded, rows: &Rows) -> Result<String> {
    json(&operations::evaluate(&model.model, &rows.dataset()?)?)
}

/// The same on the study's test rows for the oracle's region, and the likely cause if it is poor.
pub fn against_oracle(model: &Loaded, oracle: &Loaded) -> Result<(String, Option<String>)> {
    let region = oracle.region.ok_or_else(|| Error::new("the oracle has no region"))?;
    let (found, warning) =
        operations::evaluate::against_oracle(&model.model, &oracle.model, region, TEST_ROWS)?;
    Ok((json(&found)?, warning))
}

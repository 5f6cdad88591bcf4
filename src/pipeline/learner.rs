//! Training one model outside a run, as a run would.

use acasxu_core::{Cancel, Dataset, Model, Result};
use acasxu_domain::acas::{oracle, training};
use acasxu_domain::train::FitContext;
use acasxu_domain::{Region, Sampler};

use super::config::own_learner;

/// Fits one of the built-in learners to `rows`, given the `keys` of its table in a config. With
/// the region and the seed of a run, it gives that run's model.
pub fn train(
    keys: toml::Table,
    rows: &Dataset,
    region: Option<Region>,
    seed: u64,
    cancel: &Cancel,
) -> Result<Model> {
    let (learner, inputs) = own_learner(keys)?;
    let fit = |data: &Dataset, how: &FitContext| training::fit(&*learner, &inputs, data, how);
    // No more rows are drawn, so the sampler only gives the seed that the pipeline would.
    let region = region.unwrap_or(Region::FIRST);
    let unused = oracle::demo(region);
    let sampler = Sampler::new(&unused, region, seed).until(cancel.clone());
    Ok(training::train_by(&fit, &inputs, rows, &sampler, &Default::default(), None, &|_| ())?.model)
}

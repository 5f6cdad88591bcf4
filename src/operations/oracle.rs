//! Finding a region's oracle, and drawing samples from it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use acasxu_core::{Cancel, Model, Property, Result};
use acasxu_domain::acas::networks;
use acasxu_domain::acas::oracle::{self, Backend};
use acasxu_domain::acas::policy::DEMO;
use acasxu_domain::acas::sampler::{Samples, for_sampling};
use acasxu_domain::{ImportOptions, LoadedModel, ModelSource, NETWORK, Policy, Region, Sampler};

/// ACAS Xu's network for `region`, from a folder such as the one that `acasxu fetch` fills.
///
/// ```no_run
/// let oracle = acasxu::operations::oracle("3_3".parse()?, "networks".as_ref())?;
/// # Ok::<(), acasxu::Error>(())
/// ```
pub fn oracle(region: Region, networks: &Path) -> Result<Model> {
    oracle::load(networks::in_folder(networks, region)?, Backend::Native)
}

/// A small geometric policy that needs no files. It is not ACAS Xu.
pub fn demo_oracle(region: Region) -> Model {
    oracle::demo(region)
}

/// Where `acasxu fetch` puts the networks.
const USUAL_FOLDER: &str = "networks";

/// The 45 published networks in `folder`, or else in `./networks`.
pub fn network_policy(folder: Option<&Path>) -> Policy {
    let source = |region| {
        let folder = folder.unwrap_or(USUAL_FOLDER.as_ref()).to_owned();
        let path = folder.join(networks::file_name(region));
        let check = move || networks::in_folder(&folder, region).map(drop);
        (region, ModelSource::checked_file(path, ImportOptions::default(), check))
    };
    Policy::of_regions(NETWORK, Region::all().map(source))
}

/// The demo policy in all regions.
pub fn demo_policy() -> Policy {
    let source = |region| {
        let model = LoadedModel { region: Some(region), demo: true, ..demo_oracle(region).into() };
        (region, ModelSource::loaded(model))
    };
    let mut policy = Policy::of_regions(DEMO, Region::all().map(source));
    policy.demo = true;
    policy
}

/// What a model is compared with.
#[derive(Clone, Default)]
pub struct Oracle {
    /// The default is the published networks, or the demo policy for a model that learned that.
    pub policy: Option<Policy>,
    /// The folder of those networks. The default is `./networks`, if they are there.
    pub networks: Option<PathBuf>,
}

impl Oracle {
    /// The oracle for `model` in `region`, if one is at hand.
    pub(super) fn of(
        &self,
        model: &LoadedModel,
        region: Option<Region>,
    ) -> Result<Option<Arc<LoadedModel>>> {
        match (&self.policy, region, self.networks.as_deref()) {
            (Some(policy), Some(region), _) => policy.select(&[region])?.model(None),
            (Some(policy), None, _) => Ok(Some(policy.load_single()?.1)),
            (None, None, _) => Ok(None),
            (None, ..) if model.demo => demo_policy().model(region),
            (None, _, None) => Ok(network_policy(None).model(region).unwrap_or(None)),
            (None, _, folder) => network_policy(folder).model(region),
        }
    }
}

/// What [`sample`] draws.
#[derive(Clone, Debug)]
pub struct SampleOptions {
    /// How many rows there are in all.
    pub count: usize,
    /// The share of them that is for training. The default is half.
    pub train_fraction: f64,
    /// The same seed and region give the same rows. The default is 1, as in the study.
    pub seed: u64,
    /// An input is drawn again if the oracle violates one of these there. The default is none.
    pub reject: Vec<Property>,
    /// Stops the drawing.
    pub cancel: Cancel,
}

impl SampleOptions {
    /// This many rows, and the defaults.
    pub fn new(count: usize) -> Self {
        Self { count, train_fraction: 0.5, seed: 1, reject: Vec::new(), cancel: Cancel::default() }
    }
}

/// Draws inputs uniformly from the domain, with the costs that `oracle` gives them.
/// The [module's example](super) uses it.
pub fn sample(oracle: &Model, region: Region, options: &SampleOptions) -> Result<Samples> {
    let oracle = &for_sampling(oracle);
    let sampler = Sampler::new(oracle, region, options.seed).rejecting(&options.reject);
    sampler.until(options.cancel.clone()).draw(options.count, options.train_fraction)
}

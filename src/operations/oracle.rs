//! Finding a region's oracle, and drawing samples from it.

use std::path::Path;

use crate::acas::oracle::{self, Backend};
use crate::acas::sampler::{Sampler, Samples};
use crate::acas::{Region, networks};
use crate::error::Result;
use crate::model::Model;
use crate::property::Property;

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

/// The oracle of a model's region: the demo's, that in `networks`, or that in `./networks` if any.
pub(crate) fn of_region(
    region: Region,
    demo: bool,
    networks: Option<&Path>,
) -> Result<Option<Model>> {
    let usual = Path::new("networks");
    match networks {
        _ if demo => Ok(Some(demo_oracle(region))),
        None if networks::in_folder(usual, region).is_err() => Ok(None),
        folder => oracle(region, folder.unwrap_or(usual)).map(Some),
    }
}

/// The network in `file`, or else the oracle that [`of_region`] finds.
pub(crate) fn chosen(
    file: Option<&Path>,
    region: Option<Region>,
    demo: bool,
    networks: Option<&Path>,
) -> Result<Option<Model>> {
    match (file, region) {
        (Some(file), _) => oracle::load(file, Backend::Native).map(Some),
        (None, Some(region)) => of_region(region, demo, networks),
        (None, None) => Ok(None),
    }
}

/// What [`sample`] draws.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SampleOptions {
    /// How many rows there are in all.
    pub count: usize,
    /// The share of them that is for training. The default is half.
    pub train_fraction: f64,
    /// The same seed and region give the same rows. The default is 1, as in the study.
    pub seed: u64,
    /// An input is drawn again if the oracle violates one of these there. The default is none.
    pub reject: Vec<Property>,
}

impl SampleOptions {
    /// This many rows, and the defaults.
    pub fn new(count: usize) -> Self {
        Self { count, train_fraction: 0.5, seed: 1, reject: Vec::new() }
    }
}

/// Draws inputs uniformly from the domain, with the costs that `oracle` gives them.
/// The [module's example](super) uses it.
pub fn sample(oracle: &Model, region: Region, options: &SampleOptions) -> Result<Samples> {
    let sampler = Sampler::new(oracle, region, options.seed).rejecting(&options.reject);
    sampler.draw(options.count, options.train_fraction)
}

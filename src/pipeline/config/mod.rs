//! `pipeline.toml`, read and checked before any work begins.

mod model;
mod source;
mod values;

use std::path::{Path, PathBuf};

use serde::Deserialize;
use toml::Table;

pub(crate) use model::{ModelSettings, Recipe, Trainer};
pub(crate) use source::{DEFAULT, Override, Source, unknown};
use values::{Count, Names, Regions, TimeLimit};
pub(crate) use values::{REGION, for_region};

use crate::acas::Region;
use crate::acas::oracle::Backend;
use crate::error::{Error, Result};
use crate::formats::data::samples::SampleFormat;
use crate::limits;
use crate::plot::{Map, MapSettings};
use crate::verify::{Engine, VerifyOptions};

/// The file as serde sees it. [`Source`] has filled in the defaults.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Written {
    seed: u64,
    regions: Regions,
    out: PathBuf,
    networks: NetworkSettings,
    sample: SampleSettings,
    model: Table,
    verify: VerifySettings,
    map: Vec<MapSettings>,
    slurm: SlurmSettings,
}

/// `[networks]`
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct NetworkSettings {
    pub dir: PathBuf,
    pub mirrors: Names,
    /// The user's own oracles, in place of the published ones.
    pub files: Option<String>,
    pub backend: Backend,
}

/// `[sample]`
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct SampleSettings {
    pub count: Count,
    pub train_fraction: f64,
    pub reject: Names,
    pub write: Option<SampleFormat>,
}

/// `[verify]`
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct VerifySettings {
    pub properties: Names,
    pub engine: Engine,
    pub timeout: TimeLimit,
    pub node_budget: Option<Count>,
    pub measure_nodes: Count,
}

/// `[slurm]`
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct SlurmSettings {
    pub partition: Option<String>,
    pub account: Option<String>,
    /// A length of time, or Slurm's own `hours:minutes:seconds`.
    pub time: toml::Value,
    pub memory: toml::Value,
    pub cpus: std::num::NonZeroU16,
    pub max_running: Option<std::num::NonZeroU16>,
    /// More options for `sbatch`.
    #[serde(default)]
    pub options: Names,
}

/// The settings of a study. Paths are as written, relative to `base`.
pub(crate) struct Config {
    pub base: PathBuf,
    pub seed: u64,
    pub regions: Vec<Region>,
    pub out: PathBuf,
    pub networks: NetworkSettings,
    pub sample: SampleSettings,
    /// A repaired model comes after its original.
    pub models: Vec<ModelSettings>,
    pub verify: VerifySettings,
    pub maps: Vec<(MapSettings, Map)>,
    pub slurm: SlurmSettings,
    pub source: Source,
}

impl Config {
    /// The config in `source`, with `added` models that come from Rust code.
    pub fn new(source: Source, base: &Path, added: Vec<ModelSettings>) -> Result<Self> {
        let written: Written = source.decode(&[], source.table.clone(), &[])?;
        let models = model::read_all(&source, written.model, added)?;
        let maps = read_maps(&source, written.map, &models)?;
        let config = Self {
            base: base.to_owned(),
            seed: written.seed,
            regions: written.regions.0,
            out: written.out,
            networks: written.networks,
            sample: written.sample,
            models,
            verify: written.verify,
            maps,
            slurm: written.slurm,
            source,
        };
        config.check_sample()?;
        Ok(config)
    }

    fn check_sample(&self) -> Result<()> {
        let SampleSettings { count: Count(count), train_fraction, .. } = self.sample;
        let blame = |key, error| self.source.blame(&["sample", key], error);
        limits::SAMPLES.check(count).map_err(|error| blame("count", error))?;
        if !(train_fraction > 0.0 && train_fraction < 1.0) {
            let error = Error::new(format!("{train_fraction} is not between 0 and 1"));
            return Err(blame("train_fraction", error.fix("the paper trains on 0.5")));
        }
        if count as f64 * train_fraction.min(1.0 - train_fraction) < 1.0 {
            let error = Error::new(format!("{count} leaves no rows to train on, or none to test"));
            return Err(blame("count", error.fix("draw more samples")));
        }
        Ok(())
    }

    /// The settings of a study of `regions` as TOML, with defaults and overrides filled in.
    pub fn text(&self, regions: &[Region]) -> String {
        let names: Vec<String> = regions.iter().map(Region::to_string).collect();
        let all = regions.len() == Region::all().count();
        let mut table = self.source.table.clone();
        table["regions"] = if all { "all".into() } else { names.into() };
        table.to_string()
    }

    pub fn verify_options(&self) -> VerifyOptions {
        VerifyOptions {
            engine: self.verify.engine,
            timeout: self.verify.timeout.0,
            node_budget: self.verify.node_budget.map(|nodes| nodes.0),
            seed: self.seed,
            ..VerifyOptions::default()
        }
    }

    pub fn model_named(&self, name: &str) -> Option<&ModelSettings> {
        self.models.iter().find(|model| model.name == name)
    }

    /// The names that a map may show: the oracle's, then each model's.
    pub fn subjects(&self) -> Vec<String> {
        subjects(&self.models)
    }
}

fn subjects(models: &[ModelSettings]) -> Vec<String> {
    let models = models.iter().map(|model| model.name.clone());
    [crate::plot::NETWORK.to_owned()].into_iter().chain(models).collect()
}

fn read_maps(
    source: &Source,
    written: Vec<MapSettings>,
    models: &[ModelSettings],
) -> Result<Vec<(MapSettings, Map)>> {
    let mut maps: Vec<(MapSettings, Map)> = Vec::new();
    for (position, settings) in written.into_iter().enumerate() {
        let table = source.table["map"][position].as_table().cloned().unwrap_or_default();
        let blame = |error| source.blame_within(&["map", &position.to_string()], &table, error);
        let map = Map::new(&settings).map_err(blame)?;
        map.chosen(&subjects(models)).map_err(blame)?;
        if maps.iter().any(|(_, other)| other.stem().eq_ignore_ascii_case(&map.stem())) {
            let error = Error::new(format!("two maps would be written to maps/{}", map.stem()));
            return Err(blame(error.fix("give each map a `name` of its own")));
        }
        maps.push((settings, map));
    }
    Ok(maps)
}

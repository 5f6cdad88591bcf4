//! `pipeline.toml`, read and checked before any work begins.

mod command;
mod decode;
mod document;
mod grid;
mod library;
mod model;
mod reach;
mod request;
mod simulate;
mod slurm;

use std::path::PathBuf;

use serde::Deserialize;
use toml::{Table, Value};

use crate::operations::FlightSettings;
use crate::operations::values::{Count, Names, Regions, TimeLimit};
pub(crate) use acasxu_domain::acas::policy::{REGION, for_region};
pub(crate) use command::{CommandSettings, MODEL, TRAIN};
pub(crate) use decode::unknown;
use document::Document;
pub(crate) use document::{Override, default_config};
pub(crate) use grid::Grid;
pub(crate) use library::Library;
pub(crate) use model::{CUSTOM, ModelSettings, Recipe, Trainer, own_learner};
use reach::Reaches;
pub(crate) use request::{Part, Request, Stored};
use simulate::Flights;
use slurm::SlurmSettings;

use acasxu_core::secrets::{HIDDEN, without_passwords};
use acasxu_core::{Engine, Error, Result, VerifyOptions, files, limits};
use acasxu_domain::Region;
use acasxu_domain::acas::oracle::Backend;
use acasxu_domain::acas::specification::BUILT_IN;
use acasxu_formats::data::samples::SampleFormat;
use acasxu_plot::{Map, MapSettings};

pub(crate) use crate::operations::properties::CONFIG_FILE;
use crate::operations::properties::USUAL_FOLDER;

/// The most samples that the demo draws unless it is told to, so that it takes seconds.
const DEMO_SAMPLES: u64 = 40_000;
/// What the demo takes for "all": the regions that have a property of their own.
const DEMO_REGIONS: &str = "1_1,1_9,2_9,3_3,4_5";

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
    /// The user's own rows, in place of drawn ones.
    pub from: Option<String>,
    pub count: Count,
    pub train_fraction: f64,
    pub reject: Names,
    pub write: Option<SampleFormat>,
}

impl SampleSettings {
    pub fn train_rows(&self) -> usize {
        (self.count.0 as f64 * self.train_fraction).round() as usize
    }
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
    pub measure_memory: bool,
    pub oracles: bool,
    pub proofs: bool,
}

/// The settings of a study. Paths are as written, relative to `base`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Config {
    pub seed: u64,
    pub regions: Regions,
    pub out: PathBuf,
    pub networks: NetworkSettings,
    pub sample: SampleSettings,
    model: Table,
    pub verify: VerifySettings,
    simulate: FlightSettings,
    reach: Option<Table>,
    map: Vec<MapSettings>,
    pub slurm: SlurmSettings,
    /// Only `acasxu sweep` reads it, from the document.
    #[serde(default, rename = "sweep")]
    _sweep: Table,
    #[serde(skip)]
    pub base: PathBuf,
    /// The `model` tables, with each repaired model after its original.
    #[serde(skip)]
    pub models: Vec<ModelSettings>,
    #[serde(skip)]
    pub maps: Vec<(MapSettings, Map)>,
    #[serde(skip)]
    pub flights: Flights,
    #[serde(skip)]
    pub reaches: Reaches,
    #[serde(skip)]
    pub document: Document,
    /// What reading the file had to assume.
    #[serde(skip)]
    pub note: Option<String>,
    /// Whether there is anything to ask about inputs that are not among the rows.
    #[serde(skip)]
    pub has_oracle: bool,
}

impl Config {
    pub fn new(request: &Request) -> Result<Self> {
        let document = document(request)?;
        let mut config: Self =
            decode::decode(document.table.clone(), &[]).map_err(|e| document.locate(&[], e))?;
        config.base = request.base().to_owned();
        config.models = model::read_all(&document, &config.model, &request.added)?;
        config.note = files::replacement_note(&document.text);
        config.document = document;
        config.has_oracle =
            config.sample.from.is_none() || config.networks.files.is_some() || request.demo;
        for (position, settings) in std::mem::take(&mut config.map).into_iter().enumerate() {
            let locate = |error| config.document.locate(&["map", &position.to_string()], error);
            let map = config.new_map(&settings).map_err(locate)?;
            config.maps.push((settings, map));
        }
        let flights = Flights::new(&config.simulate, &config.base, config.seed);
        config.flights = flights.map_err(|error| config.document.locate(&["simulate"], error))?;
        if let Some(table) = config.reach.take() {
            let reaches = Reaches::new(table, config.panel_names(), &config.flights.conditions);
            config.reaches = reaches.map_err(|error| config.document.locate(&["reach"], error))?;
        }
        config.check_sample()?;
        config.models.iter().try_for_each(|model| config.check_import(model))?;
        Ok(config)
    }

    fn new_map(&self, settings: &MapSettings) -> Result<Map> {
        let map = Map::new(settings)?;
        acasxu_plot::check_map(&map, &self.panel_names(), &map.formats)?;
        if self.maps.iter().any(|(_, other)| other.stem().eq_ignore_ascii_case(&map.stem())) {
            return Err(Error::new(format!("two maps would be written to maps/{}", map.stem()))
                .fix("give each map a `name` of its own"));
        }
        Ok(map)
    }

    fn check_import(&self, model: &ModelSettings) -> Result<()> {
        let regions = self.regions.0.iter().filter(|&&region| model.serves(region)).count();
        match &model.recipe {
            Recipe::Import { pattern, .. } if regions > 1 && !pattern.contains(REGION) => {
                let error = Error::new(format!("one file cannot serve {regions} regions")).fix(format!(
                    "put {REGION} in the path, or name its region in this table: regions = \"1_1\""
                ));
                Err(self.document.locate(&["model", &model.name, "import"], error))
            }
            _ => Ok(()),
        }
    }

    fn check_sample(&self) -> Result<()> {
        let SampleSettings { count: Count(count), train_fraction, .. } = self.sample;
        let locate = |key, error| self.document.locate(&["sample", key], error);
        limits::SAMPLES.check(count).map_err(|error| locate("count", error))?;
        if !(train_fraction > 0.0 && train_fraction < 1.0) {
            let error = Error::new(format!("{train_fraction} is not between 0 and 1"));
            return Err(locate("train_fraction", error.fix("the paper trains on 0.5")));
        }
        if count as f64 * train_fraction.min(1.0 - train_fraction) < 1.0 {
            let error = Error::new(format!("{count} leaves no rows to train on, or none to test"));
            return Err(locate("count", error.fix("draw more samples")));
        }
        Ok(())
    }

    /// The settings of a study of `regions` as TOML, with defaults and overrides filled in.
    pub fn text(&self, regions: &[Region]) -> String {
        let names: Vec<String> = regions.iter().map(Region::to_string).collect();
        let all = regions.len() == Region::all().count();
        let mut table = self.document.table.clone();
        table["regions"] = if all { "all".into() } else { names.into() };
        without_passwords(&table.to_string())
    }

    /// The settings, with defaults and overrides filled in.
    pub fn table(&self) -> &Table {
        &self.document.table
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
    pub fn panel_names(&self) -> Vec<String> {
        let models = self.models.iter().map(|model| model.name.clone());
        self.has_oracle
            .then(|| acasxu_domain::NETWORK.to_owned())
            .into_iter()
            .chain(models)
            .collect()
    }

    /// The path of a file that the config names.
    pub fn path(&self, written: &str, region: Region) -> PathBuf {
        self.base.join(for_region(written, region))
    }
}

/// The settings of `request`, not yet checked.
fn document(request: &Request) -> Result<Document> {
    let file = request.config.as_deref();
    let mut document = match &request.stored {
        Some(Stored { text, file, .. }) => Document::new(text, Some(file))?.without_lines(),
        None => Document::new(&file.map_or_else(|| Ok(default_config()), files::read_text)?, file)?,
    };
    if request.last && request.stored.as_ref().is_some_and(|stored| stored.text.contains(HIDDEN)) {
        let own = Request { stored: None, overrides: Vec::new(), ..request.clone() };
        restore_passwords(&mut document.table, &table(&own).unwrap_or_default());
    }
    if request.demo && request.stored.is_none() {
        shrink_for_demo(&mut document)?;
    }
    // A folder of properties takes the place of the ten only beside a config.
    if file.is_none() && request.stored.is_none() && request.base().join(USUAL_FOLDER).exists() {
        let ten = format!("{:?}", BUILT_IN.map(|(name, _)| name));
        document.set(&Override::new("the built-in settings", "verify.properties", ten))?;
    }
    request.overrides.iter().try_for_each(|change| document.set(change))?;
    Ok(document)
}

/// The settings of `request` as they are written.
pub(super) fn table(request: &Request) -> Result<Table> {
    Ok(document(request)?.table)
}

/// Results hold no passwords, so `--last` takes them from the user's `own` config.
fn restore_passwords(stored: &mut Table, own: &Table) {
    for (key, value) in stored {
        match (value, own.get(key)) {
            (Value::Table(inner), Some(Value::Table(own))) => restore_passwords(inner, own),
            (value, Some(own)) if without_passwords(&own.to_string()) == value.to_string() => {
                value.clone_from(own);
            }
            _ => {}
        }
    }
}

/// Whether `change` makes a difference to the settings that a `results.json` holds as `text`.
pub(super) fn is_changed_by(text: &str, change: &Override) -> Result<bool> {
    let mut document = Document::new(text, None)?;
    let before = document.table.to_string();
    document.set(change)?;
    Ok(without_passwords(&document.table.to_string()) != before)
}

/// The models of the settings that a `results.json` holds as `text`.
pub(crate) fn stored_models(text: &str) -> Result<Vec<ModelSettings>> {
    let document = Document::new(text, None)?;
    let tables = document.table.get("model").and_then(Value::as_table);
    model::read_all(&document, tables.unwrap_or(&Table::new()), &[])
}

/// The output folder of `request`, whatever the rest of its settings are like.
pub(crate) fn out(request: &Request) -> Result<PathBuf> {
    if let Some(out) = &request.out {
        return Ok(out.clone());
    }
    let document = document(request)?;
    let not_text =
        || document.locate(&["out"], Error::new("expected text").fix("put it in quotes"));
    Ok(request.base().join(document.table["out"].as_str().ok_or_else(not_text)?))
}

fn shrink_for_demo(document: &mut Document) -> Result<()> {
    let count = document.table["sample"].get("count").cloned().map(Count::try_from);
    let all = document.table["regions"].as_str() == Some("all");
    if matches!(count, Some(Ok(Count(count))) if count > DEMO_SAMPLES) {
        document.set(&Override::new("--demo", "sample.count", DEMO_SAMPLES))?;
    }
    if all { document.set(&Override::new("--demo", "regions", DEMO_REGIONS)) } else { Ok(()) }
}

//! The `[model.NAME]` tables.

use std::sync::Arc;
use std::time::Duration;

use acasxu_core::{Error, Result};
use acasxu_domain::acas::import::distinct;
use acasxu_domain::acas::training::ExtraSamples;
use acasxu_domain::simulate::training::EncounterTraining;
use acasxu_domain::train::{Boosted, DecisionTree, ModelLearner, Network, RandomForest};
use acasxu_domain::{Feature, ImportOptions, Region};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use toml::{Table, Value};

use super::command::CommandSettings;
use super::decode::{decode, unknown};
use super::document::{Document, ORIGINS};
use super::library::{self, Library};
use crate::operations::values::{Regions, TimeLimit};

/// What results call a learner that comes from a user's Rust code.
pub(crate) const CUSTOM: &str = "custom";

type ReadTrainer = fn(Table) -> Result<Trainer>;

/// Each value that `learner` may have.
const LEARNERS: [(&str, ReadTrainer); 9] = [
    ("boosted", |table| built_in(table, Boosted::check)),
    ("network", |table| built_in(table, Network::check)),
    ("decision-tree", |table| built_in(table, DecisionTree::check)),
    ("random-forest", |table| built_in(table, RandomForest::check)),
    ("command", command),
    ("catboost", |table| by_library(table, &library::CATBOOST)),
    ("xgboost", |table| by_library(table, &library::XGBOOST)),
    ("lightgbm", |table| by_library(table, &library::LIGHTGBM)),
    ("scikit-learn", |table| by_library(table, &library::SCIKIT_LEARN)),
];

/// One model, made anew in each region.
#[derive(Clone)]
pub(crate) struct ModelSettings {
    pub name: String,
    /// The only regions that it exists in, if not in all.
    pub regions: Option<Vec<Region>>,
    pub recipe: Recipe,
    /// Only a model that is trained has these.
    pub encounters: Option<EncounterTraining>,
}

/// Where a model comes from.
#[derive(Clone)]
pub(crate) enum Recipe {
    Train { learner: String, trainer: Trainer, extra: ExtraSamples, inputs: Vec<Feature> },
    Import { pattern: String, options: ImportOptions },
    Repair { from: String, timeout: Option<Duration> },
}

/// What turns rows into a model.
#[derive(Clone)]
pub(crate) enum Trainer {
    /// A learner in this process, and all that decides what it learns.
    Linked(Arc<dyn ModelLearner>, serde_json::Value),
    /// A program, and how to read the file that it writes.
    Command(CommandSettings, ImportOptions),
}

impl ModelSettings {
    pub fn serves(&self, region: Region) -> bool {
        self.regions.as_ref().is_none_or(|regions| regions.contains(&region))
    }

    /// Whether each round of training goes on from the model of the round before.
    pub fn goes_on(&self) -> bool {
        matches!(&self.recipe, Recipe::Train { trainer: Trainer::Linked(by, _), .. } if by.goes_on())
    }

    /// The name of the model that it repairs.
    pub fn original(&self) -> Option<&str> {
        match &self.recipe {
            Recipe::Repair { from, .. } => Some(from),
            _ => None,
        }
    }
}

/// The keys that a model's table has whatever its learner.
#[derive(Deserialize)]
struct Common {
    learner: Option<String>,
    import: Option<String>,
    from: Option<String>,
    regions: Option<Regions>,
    inputs: Option<Vec<Feature>>,
    sample: Option<ExtraSamples>,
    encounters: Option<EncounterTraining>,
}

const COMMON: [&str; 7] =
    ["learner", "import", "from", "regions", "inputs", "sample", "encounters"];

/// A repair's time is apart from `[verify]`, where running out is a verdict and not an error.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct RepairKeys {
    timeout: Option<TimeLimit>,
}

const REPAIR_TIME: Duration = Duration::from_secs(600);

impl ModelSettings {
    /// How the model is read, if it is imported.
    pub fn import_options(&self) -> Option<&ImportOptions> {
        let Recipe::Import { options, .. } = &self.recipe else { return None };
        Some(options)
    }
}

/// The models in the order given, except that each repair follows its original.
pub(super) fn read_all(
    document: &Document,
    tables: &Table,
    added: &[ModelSettings],
) -> Result<Vec<ModelSettings>> {
    let locate = |name: &str, error| document.locate(&["model", name], error);
    let mut waiting = Vec::new();
    for (name, value) in tables.iter().filter(|(_, value)| value.as_bool() != Some(false)) {
        waiting.push(read(name, value, tables).map_err(|error| locate(name, error))?);
    }
    waiting.extend_from_slice(added);
    let names: Vec<String> = waiting.iter().map(|model| model.name.clone()).collect();
    if names.is_empty() {
        let error = Error::new("there is no model").fix("add a table such as [model.paper]");
        return Err(document.locate(&["model"], error));
    }
    for (position, model) in waiting.iter().enumerate() {
        check_name(&model.name, &names[..position]).map_err(|error| locate(&model.name, error))?;
        if let Some(from) = model.original().filter(|from| !names.iter().any(|name| name == from)) {
            let others = names.iter().map(String::as_str).filter(|name| *name != model.name);
            return Err(locate(&model.name, unknown("model", from, others).at_key("from")));
        }
    }
    let mut ordered: Vec<ModelSettings> = Vec::new();
    while !waiting.is_empty() {
        let find = |name: &str| ordered.iter().find(|model| model.name == name);
        let is_ready =
            |model: &ModelSettings| model.original().is_none_or(|from| find(from).is_some());
        let Some(next) = waiting.iter().position(is_ready) else {
            let error = Error::new("the repairs go round in a circle").at_key("from");
            return Err(locate(
                &waiting[0].name,
                error.fix("name a model that is trained or imported"),
            ));
        };
        let mut model = waiting.remove(next);
        if let Some(original) = model.original().and_then(find) {
            let both = Region::all().filter(|&at| original.serves(at) && model.serves(at));
            model.regions = Some(both.collect());
        }
        ordered.push(model);
    }
    Ok(ordered)
}

/// A name becomes a folder, on file systems that may ignore case.
fn check_name(name: &str, earlier: &[String]) -> Result<()> {
    let is_plain = |c: char| c.is_alphanumeric() || "-_.".contains(c);
    let cause = if !name.starts_with(char::is_alphanumeric) || !name.chars().all(is_plain) {
        "a model's name begins with a letter or a digit, and has only those, `-`, `_` and `.`"
    } else if name.eq_ignore_ascii_case(acasxu_domain::acas::policy::NETWORK) {
        "this name stands for the oracle in maps"
    } else if earlier.iter().any(|other| other.to_lowercase() == name.to_lowercase()) {
        "another model has this name"
    } else {
        return Ok(());
    };
    Err(Error::new(cause).fix("rename the model"))
}

/// Reads the table of one of `all` models.
fn read(name: &str, value: &Value, all: &Table) -> Result<ModelSettings> {
    let table = value.as_table().ok_or_else(|| {
        Error::new("this is not a model's table")
            .fix("give each model a table of its own, such as [model.paper]")
    })?;
    let (common, rest) = split(table.clone(), &COMMON);
    let Common { learner, import, from, regions, inputs, sample, encounters } =
        decode(common, &[])?;
    encounters.iter().try_for_each(|each| each.check()).map_err(|e| e.under("encounters"))?;
    let draws = sample.as_ref().map(|_| "sample").or(encounters.as_ref().map(|_| "encounters"));
    if let Some(key) = draws.filter(|_| learner.is_none() && (import.is_some() || from.is_some())) {
        let error = Error::new("only a model that is trained draws samples").at_key(key);
        return Err(error.fix("move this to the model with `learner`"));
    }
    if inputs.is_some() && learner.is_none() && (import.is_some() || from.is_some()) {
        let error = Error::new("only a learner is given inputs").at_key("inputs");
        return Err(error.fix("an imported model's own are stated with `input_order`"));
    }
    let recipe = match (learner, import, from) {
        (Some(learner), None, None) => {
            let tidy =
                learner.trim().to_lowercase().replace('_', "-").replace("sklearn", "scikit-learn");
            let Some(&(name, read_trainer)) = LEARNERS.iter().find(|known| known.0 == tidy) else {
                return Err(
                    unknown("learner", &learner, LEARNERS.map(|known| known.0)).at_key("learner")
                );
            };
            let extra = sample.unwrap_or_default();
            extra.check().map_err(|error| error.under("sample"))?;
            let inputs = match inputs.unwrap_or(Feature::USUAL.into()) {
                none if none.is_empty() => Err(Error::new("the list is empty")),
                some => distinct(some),
            };
            let inputs = inputs.map_err(|e| e.at_key("inputs").fix("name each input once"))?;
            Recipe::Train { learner: name.into(), trainer: read_trainer(rest)?, extra, inputs }
        }
        (None, Some(pattern), None) => Recipe::Import { pattern, options: decode(rest, &COMMON)? },
        (None, None, Some(from)) => {
            let RepairKeys { timeout } = decode(rest, &COMMON)?;
            Recipe::Repair { from, timeout: timeout.map_or(Some(REPAIR_TIME), |limit| limit.0) }
        }
        (None, None, None) => return Err(no_recipe(name, &rest, all)),
        _ => {
            return Err(Error::new("it has more than one of `learner`, `import` and `from`")
                .fix("keep one, and give the other its own table"));
        }
    };
    Ok(ModelSettings { name: name.into(), regions: regions.map(|list| list.0), recipe, encounters })
}

/// The learner of a model's `table`, which must be one that runs in this process, and its inputs.
pub(crate) fn own_learner(table: Table) -> Result<(Arc<dyn ModelLearner>, Vec<Feature>)> {
    match read("", &table.into(), &Table::new())? {
        ModelSettings {
            recipe: Recipe::Train { trainer: Trainer::Linked(learner, _), extra, inputs, .. },
            encounters: None,
            ..
        } if extra == ExtraSamples::default() => Ok((learner, inputs)),
        _ => Err(Error::new("these settings need the pipeline").fix(
            "use boosted, network, decision-tree or random-forest and their own keys, or `run`",
        )),
    }
}

/// The likely cause is a slip in one of the three keys, or in the model's name in `--set`.
fn no_recipe(name: &str, table: &Table, all: &Table) -> Error {
    let is_near = |a: &str, b: &str| a != b && strsim::osa_distance(&a.to_lowercase(), b) <= 2;
    if let Some(key) = table.keys().find(|key| ORIGINS.iter().any(|known| is_near(key, known))) {
        return unknown("key", key, ORIGINS).at_key(key);
    }
    let fix = match all.keys().find(|other| is_near(name, other)) {
        Some(other) => format!("did you mean `model.{other}`? If not, add one of them"),
        None => "add one, such as learner = \"boosted\"".into(),
    };
    Error::new("it has none of `learner`, `import` and `from`").fix(fix)
}

fn built_in<L>(table: Table, check: fn(&L) -> Result<()>) -> Result<Trainer>
where
    L: ModelLearner + Serialize + DeserializeOwned + 'static,
{
    let learner: L = decode(table, &COMMON)?;
    check(&learner)?;
    let settings = serde_json::to_value(&learner).map_err(Error::new)?;
    Ok(Trainer::Linked(Arc::new(learner), settings))
}

fn command(table: Table) -> Result<Trainer> {
    let (options, rest) = split(table, &ImportOptions::KEYS);
    let settings: CommandSettings = decode(rest, &[&COMMON[..], &ImportOptions::KEYS].concat())?;
    settings.check().map_err(|error| error.at_key("command"))?;
    Ok(Trainer::Command(settings, decode(options, &[])?))
}

fn by_library(table: Table, library: &'static Library) -> Result<Trainer> {
    let (chosen, options) = library.choose(table, &COMMON)?;
    Ok(Trainer::Command(CommandSettings::of_library(chosen, options), ImportOptions::default()))
}

/// The entries of `table` with these keys, and the others.
fn split(table: Table, keys: &[&str]) -> (Table, Table) {
    table.into_iter().partition(|(key, _)| keys.contains(&key.as_str()))
}

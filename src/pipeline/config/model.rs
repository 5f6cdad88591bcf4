//! The `[model.NAME]` tables.

use std::sync::Arc;
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use toml::{Table, Value};

use super::command::CommandSettings;
use super::decode::unknown;
use super::document::{Document, ORIGINS};
use super::values::{Regions, TimeLimit};
use crate::acas::Region;
use crate::acas::import::ImportOptions;
use crate::acas::training::ExtraSamples;
use crate::error::{Error, Result};
use crate::train::{Boosted, DecisionTree, Learner, RandomForest};

/// What results call a learner that comes from a user's Rust code.
pub(crate) const CUSTOM: &str = "custom";

type ReadTrainer = fn(&Keys<'_>, Table) -> Result<Trainer>;

/// Each value that `learner` may have.
const LEARNERS: [(&str, ReadTrainer); 4] = [
    ("boosted", |keys, table| built_in(keys, table, Boosted::check)),
    ("decision-tree", |keys, table| built_in(keys, table, DecisionTree::check)),
    ("random-forest", |keys, table| built_in(keys, table, RandomForest::check)),
    ("command", command),
];

/// One model, made anew in each region.
#[derive(Clone)]
pub(crate) struct ModelSettings {
    pub name: String,
    /// The only regions that it exists in, if not in all.
    pub regions: Option<Vec<Region>>,
    pub recipe: Recipe,
}

/// Where a model comes from.
#[derive(Clone)]
pub(crate) enum Recipe {
    Train { learner: String, trainer: Trainer, extra: ExtraSamples },
    Import { pattern: String, options: ImportOptions },
    Repair { from: String, timeout: Option<Duration> },
}

/// What turns rows into an ensemble.
#[derive(Clone)]
pub(crate) enum Trainer {
    /// A learner in this process, and all that decides what it learns.
    Linked(Arc<dyn Learner>, serde_json::Value),
    /// A program, and how to read the file that it writes.
    Command(CommandSettings, ImportOptions),
}

impl ModelSettings {
    pub fn serves(&self, region: Region) -> bool {
        self.regions.as_ref().is_none_or(|regions| regions.contains(&region))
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
    sample: Option<ExtraSamples>,
}

const COMMON: [&str; 5] = ["learner", "import", "from", "regions", "sample"];

/// A repair's time is apart from `[verify]`, where running out is a verdict and not an error.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct RepairKeys {
    timeout: Option<TimeLimit>,
}

const REPAIR_TIME: Duration = Duration::from_secs(600);

/// One model's place in the config.
struct Keys<'a> {
    document: &'a Document,
    name: &'a str,
}

impl Keys<'_> {
    fn decode<T: DeserializeOwned>(&self, table: Table, beside: &[&str]) -> Result<T> {
        self.document.decode(&["model", self.name], table, &[&COMMON, beside].concat())
    }

    fn blame(&self, key: &[&str], error: Error) -> Error {
        self.document.blame(&[&["model", self.name], key].concat(), error)
    }
}

/// The models in the order given, except that each repair follows its original.
pub(super) fn read_all(
    document: &Document,
    tables: Table,
    added: Vec<ModelSettings>,
) -> Result<Vec<ModelSettings>> {
    let mut waiting = Vec::new();
    for (name, value) in tables {
        let keys = Keys { document, name: &name };
        match value {
            Value::Table(table) => waiting.push(read(&keys, table)?),
            Value::Boolean(false) => {}
            _ => {
                let fix = "give each model a table of its own, such as [model.paper]";
                return Err(keys.blame(&[], Error::new("this is not a model's table").fix(fix)));
            }
        }
    }
    waiting.extend(added);
    let names: Vec<String> = waiting.iter().map(|model| model.name.clone()).collect();
    if names.is_empty() {
        let error = Error::new("there is no model").fix("add a table such as [model.paper]");
        return Err(document.blame(&["model"], error));
    }
    for (position, name) in names.iter().enumerate() {
        check_name(name, &names[..position]).map_err(|e| Keys { document, name }.blame(&[], e))?;
    }
    let mut ordered: Vec<ModelSettings> = Vec::new();
    while !waiting.is_empty() {
        let find = |name| ordered.iter().find(|model| model.name == name);
        let is_ready = |model: &ModelSettings| {
            model.original().is_none_or(|from| ordered.iter().any(|model| model.name == from))
        };
        let Some(next) = waiting.iter().position(is_ready) else {
            return Err(unreachable_original(document, &waiting, &names));
        };
        let mut model = waiting.remove(next);
        if let Some(original) = model.original().map(String::from).and_then(find) {
            let both =
                Region::all().filter(|&region| original.serves(region) && model.serves(region));
            model.regions = Some(both.collect());
        }
        ordered.push(model);
    }
    Ok(ordered)
}

fn unreachable_original(document: &Document, repairs: &[ModelSettings], names: &[String]) -> Error {
    let from = |model: &ModelSettings| model.original().unwrap_or_default().to_owned();
    let (model, error) = match repairs.iter().find(|model| !names.contains(&from(model))) {
        Some(model) => {
            let others = names.iter().filter(|name| **name != model.name);
            (model, unknown("model", &from(model), others.map(String::as_str)))
        }
        None => {
            let error = Error::new("the repairs go round in a circle");
            (&repairs[0], error.fix("name a model that is trained or imported"))
        }
    };
    Keys { document, name: &model.name }.blame(&["from"], error)
}

/// A name becomes a folder, on file systems that may ignore case.
fn check_name(name: &str, earlier: &[String]) -> Result<()> {
    let is_plain = |c: char| c.is_alphanumeric() || "-_.".contains(c);
    let cause = if !name.starts_with(char::is_alphanumeric) || !name.chars().all(is_plain) {
        "a model's name begins with a letter or a digit, and has only those, `-`, `_` and `.`"
    } else if name.eq_ignore_ascii_case(crate::plot::NETWORK) {
        "this name stands for the oracle in maps"
    } else if earlier.iter().any(|other| other.to_lowercase() == name.to_lowercase()) {
        "another model has this name"
    } else {
        return Ok(());
    };
    Err(Error::new(cause).fix("rename the model"))
}

fn read(keys: &Keys<'_>, table: Table) -> Result<ModelSettings> {
    let (common, rest) = split(table, &COMMON);
    let Common { learner, import, from, regions, sample } = keys.decode(common, &[])?;
    if learner.is_none() && sample.is_some() && (import.is_some() || from.is_some()) {
        let error = Error::new("only a model that is trained draws samples");
        return Err(keys.blame(&["sample"], error.fix("move this to the model with `learner`")));
    }
    let recipe = match (learner, import, from) {
        (Some(learner), None, None) => {
            let tidy = learner.trim().to_lowercase().replace('_', "-");
            let Some(&(name, read_trainer)) = LEARNERS.iter().find(|known| known.0 == tidy) else {
                let error = unknown("learner", &learner, LEARNERS.map(|known| known.0));
                return Err(keys.blame(&["learner"], error));
            };
            let extra = sample.unwrap_or_default();
            extra.check().map_err(|error| keys.blame(&["sample"], error))?;
            Recipe::Train { learner: name.into(), trainer: read_trainer(keys, rest)?, extra }
        }
        (None, Some(pattern), None) => Recipe::Import { pattern, options: keys.decode(rest, &[])? },
        (None, None, Some(from)) => {
            let RepairKeys { timeout } = keys.decode(rest, &[])?;
            Recipe::Repair { from, timeout: timeout.map_or(Some(REPAIR_TIME), |limit| limit.0) }
        }
        (None, None, None) => return Err(no_recipe(keys, &rest)),
        _ => {
            let error = Error::new("it has more than one of `learner`, `import` and `from`");
            return Err(keys.blame(&[], error.fix("keep one, and give the other its own table")));
        }
    };
    Ok(ModelSettings { name: keys.name.into(), regions: regions.map(|list| list.0), recipe })
}

/// The likely cause is a slip in one of the three keys, or in the model's name in `--set`.
fn no_recipe(keys: &Keys<'_>, table: &Table) -> Error {
    let is_near = |a: &str, b: &str| a != b && strsim::osa_distance(&a.to_lowercase(), b) <= 2;
    if let Some(key) = table.keys().find(|key| ORIGINS.iter().any(|known| is_near(key, known))) {
        return keys.blame(&[key], unknown("key", key, ORIGINS));
    }
    let mut models = keys.document.table["model"].as_table().into_iter().flat_map(Table::keys);
    let fix = match models.find(|other| *other != keys.name && is_near(keys.name, other)) {
        Some(other) => format!("did you mean `model.{other}`? If not, add one of them"),
        None => "add one, such as learner = \"boosted\"".into(),
    };
    keys.blame(&[], Error::new("it has none of `learner`, `import` and `from`").fix(fix))
}

fn built_in<L>(keys: &Keys<'_>, table: Table, check: fn(&L) -> Result<()>) -> Result<Trainer>
where
    L: Learner + Serialize + DeserializeOwned + 'static,
{
    let learner: L = keys.decode(table, &[])?;
    check(&learner).map_err(|error| keys.blame(&[], error))?;
    let settings = serde_json::to_value(&learner).map_err(Error::new)?;
    Ok(Trainer::Linked(Arc::new(learner), settings))
}

fn command(keys: &Keys<'_>, table: Table) -> Result<Trainer> {
    let (options, rest) = split(table, &ImportOptions::KEYS);
    let settings: CommandSettings = keys.decode(rest, &ImportOptions::KEYS)?;
    settings.check().map_err(|error| keys.blame(&["command"], error))?;
    Ok(Trainer::Command(settings, keys.decode(options, &[])?))
}

/// The entries of `table` with these keys, and the others.
fn split(table: Table, keys: &[&str]) -> (Table, Table) {
    table.into_iter().partition(|(key, _)| keys.contains(&key.as_str()))
}

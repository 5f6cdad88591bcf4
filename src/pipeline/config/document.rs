//! Settings as they were written, so that an error can point at the line or the flag at fault.

use std::path::{Path, PathBuf};

use acasxu_core::secrets::without_passwords;
use acasxu_core::{Error, Result, limits};
use acasxu_domain::Region;
use acasxu_formats::toml_slip;
use toml::de::{DeTable, DeValue};
use toml::{Table, Value};

use super::decode::COMPARE;

/// The built-in config, which also gives the default of every key. It is the repository's own,
/// less the mirror that only a checkout has beside it.
pub(crate) fn default_config() -> String {
    let lines = include_str!("../../../pipeline.toml").split_inclusive('\n');
    lines.filter(|line| !line.contains("../shared")).collect()
}

/// The keys that say where a model comes from. Its table has one of them.
pub(super) const ORIGINS: [&str; 3] = ["learner", "import", "from"];

/// How the origin of a value from the `[sweep]` table begins.
pub(super) const OF_SWEEP: &str = "[sweep]";

/// A change to one key, made on top of the file.
#[derive(Clone, Debug)]
pub(crate) struct Override {
    /// Dotted, as in `model.paper.trees` or `map.0.psi`.
    pub key: String,
    /// TOML, or else plain text.
    pub value: String,
    /// How the user gave it, such as `--samples`.
    pub origin: String,
}

impl Override {
    pub fn new(origin: impl Into<String>, key: &str, value: impl ToString) -> Self {
        Self {
            key: key.into(),
            value: value.to_string(),
            origin: without_passwords(&origin.into()),
        }
    }

    /// Whether it comes from the `[sweep]` table of the settings, and not from a flag.
    pub fn is_of_sweep(&self) -> bool {
        self.origin.starts_with(OF_SWEEP)
    }

    /// Reads the `KEY=VALUE` of `--set`.
    pub fn parse(text: &str) -> Result<Self> {
        let origin = format!("--set {text}");
        let Some((key, value)) = text.split_once('=') else {
            let fix = "write KEY=VALUE, such as --set model.paper.trees=400";
            return Err(Error::new("there is no `=`").within(origin).fix(fix));
        };
        Ok(Self::new(origin, key, value))
    }
}

/// A config file with the defaults beneath it and overrides on top.
#[derive(Debug, Default)]
pub(crate) struct Document {
    file: Option<PathBuf>,
    pub(super) text: String,
    overridden: Vec<(Vec<String>, String)>,
    pub(super) table: Table,
}

impl Document {
    pub fn new(text: &str, file: Option<&Path>) -> Result<Self> {
        let mut document = Self {
            file: file.map(Path::to_owned),
            text: text.to_owned(),
            overridden: Vec::new(),
            table: default_config().parse().expect("the built-in config is valid"),
        };
        let written: Table = text.parse().map_err(|error| document.syntax_error(&error))?;
        for (key, value) in written {
            match (document.table.get_mut(&key), value) {
                // The user's models take the place of the default ones.
                (Some(Value::Table(defaults)), Value::Table(keys)) if key != "model" => {
                    defaults.extend(keys);
                }
                (_, value) => drop(document.table.insert(key, value)),
            }
        }
        Ok(document)
    }

    /// For settings that their file holds as one string, and that no user wrote.
    pub fn without_lines(self) -> Self {
        Self { text: String::new(), ..self }
    }

    fn syntax_error(&self, error: &toml::de::Error) -> Error {
        let at = error.span().map_or(0, |span| span.start);
        let line = self.text.lines().nth(self.line_at(at) - 1).unwrap_or_default();
        let fix = toml_slip(line).unwrap_or(
            "write each key once, as `key = value`, with text in quotes and a point for decimals",
        );
        self.at(at, Error::new(format!("this is not valid TOML: {}", error.message())).fix(fix))
    }

    pub fn set(&mut self, change: &Override) -> Result<()> {
        let within = |error: Error| error.within(&change.origin);
        let key = key_parts(&change.key);
        limits::NESTING.check(key.len()).map_err(within)?;
        let Some((first, rest)) = key.split_first() else {
            return Err(within(Error::new("the key is empty").fix("write KEY=VALUE")));
        };
        let value = loose_value(&change.value);
        self.make_way(&key, &value);
        let place = self.table.entry(first).or_insert(Table::new().into());
        put(place, rest, &value).map_err(within)?;
        self.overridden.push((key, change.origin.clone()));
        Ok(())
    }

    /// When an override gives a model another origin, the file's keys for the old one go.
    fn make_way(&mut self, key: &[String], value: &Value) {
        let [models, name, origin] = key else { return };
        let model = self.table.get_mut(models).and_then(|all| all.get_mut(name)?.as_table_mut());
        let Some(model) = model.filter(|_| models == "model" && ORIGINS.contains(&&**origin))
        else {
            return;
        };
        if model.get(origin).is_none_or(|old| origin == "learner" && old != value) {
            let is_set = |kept: &str| {
                let here = [models, name, kept];
                self.overridden
                    .iter()
                    .any(|(set, _)| set.len() >= here.len() && overlap(set, &here))
            };
            model.retain(|kept, _| kept == "regions" || is_set(kept));
        }
    }

    /// Whether a file of the user's has this key.
    pub fn is_written(&self, key: &[&str]) -> bool {
        self.file.is_some() && self.find(key).0 == key.len()
    }

    /// Whether a file of the user's or a flag has this key.
    pub fn is_stated(&self, key: &[&str]) -> bool {
        self.is_written(key) || self.overridden.iter().any(|(set, _)| overlap(set, key))
    }

    /// Points `error` at the place where `key` was given, or the key within it that `error` names.
    pub fn locate(&self, key: &[&str], error: Error) -> Error {
        let inner = error.key().map(String::from);
        let key = &Vec::from_iter(
            key.iter().copied().chain(inner.iter().flat_map(|inner| inner.split('.'))),
        )[..];
        let error = error.within(format!("`{}`", key.join("."))).at_key(&key.join("."));
        let (depth, span) = self.find(key);
        // Of a table that is partly written and partly set, the file answers for what it holds.
        let gave =
            |set: &[String]| overlap(set, key) && (set.len() <= key.len() || depth < key.len());
        match (self.overridden.iter().rfind(|(set, _)| gave(set)), span) {
            (Some((_, origin)), _) => error.within(origin),
            (None, Some(at)) => self.at(at, error),
            (None, None) => self.in_file(error),
        }
    }

    /// How many parts of `key` the file has, and where the last of those is.
    fn find(&self, key: &[&str]) -> (usize, Option<usize>) {
        let Ok(document) = DeTable::parse(&self.text) else { return (0, None) };
        let document = DeValue::Table(document.into_inner());
        let (mut item, mut at) = (&document, None);
        for (depth, part) in key.iter().enumerate() {
            let by_position = || item.get(part.parse::<usize>().ok()?);
            let Some(inner) = item.get(*part).or_else(by_position) else { return (depth, at) };
            let name = item.as_table().and_then(|table| table.get_key_value(*part));
            at = Some(name.map_or(inner.span(), |(name, _)| name.span()).start);
            item = inner.get_ref();
        }
        (key.len(), at)
    }

    fn at(&self, offset: usize, error: Error) -> Error {
        self.in_file(error.at_line(self.line_at(offset)))
    }

    fn in_file(&self, error: Error) -> Error {
        error.in_file(self.file.as_deref().unwrap_or("built-in pipeline.toml".as_ref()))
    }

    fn line_at(&self, offset: usize) -> usize {
        1 + self.text.bytes().take(offset).filter(|&byte| byte == b'\n').count()
    }
}

/// The parts of a key such as `map[0].psi`.
pub(super) fn key_parts(key: &str) -> Vec<String> {
    let parts = key.split(['.', '[', ']']).map(|part| part.trim().trim_matches('"'));
    parts.filter(|part| !part.is_empty()).map(String::from).collect()
}

/// Whether one key is the other, or lies within it. A list's position may be left out of `set`.
fn overlap(set: &[String], key: &[&str]) -> bool {
    let is_position = |part: &str| part.parse::<usize>().is_ok();
    let positions = set.iter().any(|part| is_position(part));
    let key = key.iter().filter(|part| positions || !is_position(part));
    set.iter().zip(key).all(|(a, b)| a == b)
}

fn put(place: &mut Value, key: &[String], value: &Value) -> Result<()> {
    let Some((first, rest)) = key.split_first() else {
        place.clone_from(value);
        return Ok(());
    };
    match (place, first.parse::<usize>()) {
        (Value::Table(table), _) => {
            put(table.entry(first).or_insert(Table::new().into()), rest, value)
        }
        (Value::Array(list), Ok(position)) if position <= list.len() => {
            if position == list.len() {
                list.push(Table::new().into());
            }
            put(&mut list[position], rest, value)
        }
        (Value::Array(list), Err(_)) if !list.is_empty() => {
            list.iter_mut().try_for_each(|each| put(each, key, value))
        }
        (Value::Array(list), _) => Err(Error::new(format!("the list's length is {}", list.len()))
            .fix("number its items from 0, as in map.0.psi")),
        _ => Err(Error::new(format!("what comes before `{first}` is not a table")).fix(COMPARE)),
    }
}

/// A value as it is typed in a shell, which eats quotes.
pub(super) fn loose_value(text: &str) -> Value {
    let text = text.trim();
    let bare_list = text.strip_prefix('[').and_then(|rest| rest.strip_suffix(']'));
    match bare_list.filter(|items| !items.contains(['"', '\'', '[', '{'])) {
        Some(items) => {
            let items = items.split(',').filter(|item| !item.trim().is_empty());
            Value::Array(items.map(loose_value).collect())
        }
        // To TOML, 1_1 is eleven.
        None if text.parse::<Region>().is_ok() => text.into(),
        None => text.parse().unwrap_or_else(|_| text.into()),
    }
}

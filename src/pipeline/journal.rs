//! The record of finished steps: what each depended on, and what it gave.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::folder::{Folder, Written};
use crate::error::{Error, Result};
use crate::evaluate::Evaluation;
use crate::files;
use crate::results::{self, ModelRecord, SampleRecord, VerdictRecord};

const HASH_MARK: &str = "sha256:";

/// All that a step's outcome depends on, each part under the words that a user knows it by.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Inputs(BTreeMap<String, String>);

impl Inputs {
    pub fn new() -> Self {
        Self::default().value("the program's version", env!("CARGO_PKG_VERSION"))
    }

    pub fn value(mut self, name: impl Into<String>, value: impl ToString) -> Self {
        self.0.insert(name.into(), value.to_string());
        self
    }

    pub fn hash(self, name: impl Into<String>, hash: &str) -> Self {
        self.value(name, format!("{HASH_MARK}{hash}"))
    }

    /// Adds each key of `settings`, defaults included, as `name.key`.
    pub fn settings(self, name: &str, settings: &impl Serialize) -> Self {
        self.json(name, serde_json::to_value(settings).expect("settings are plain data"))
    }

    fn json(self, name: &str, value: Value) -> Self {
        match value {
            Value::Null => self,
            Value::Object(keys) => keys
                .into_iter()
                .fold(self, |inputs, (key, value)| inputs.json(&format!("{name}.{key}"), value)),
            value => self.value(name, value),
        }
    }

    pub fn and(mut self, more: Self) -> Self {
        self.0.extend(more.0);
        self
    }

    /// What differs from `before`, in words.
    fn changes_since(&self, before: &Self) -> Option<String> {
        const NAMED: usize = 3;
        let changed = self.0.iter().filter_map(|(name, new)| match before.0.get(name) {
            Some(old) if old == new => None,
            Some(_) if new.starts_with(HASH_MARK) => Some(format!("{name} changed")),
            Some(old) => Some(format!("{name} changed from {old} to {new}")),
            None => Some(format!("{name} is new")),
        });
        let gone = before.0.keys().filter(|name| !self.0.contains_key(*name));
        let mut all: Vec<String> = changed.chain(gone.map(|n| format!("{n} is gone"))).collect();
        if all.len() > NAMED {
            let more = all.drain(NAMED..).count();
            all.push(format!("and {more} more"));
        }
        (!all.is_empty()).then(|| all.join(", "))
    }
}

/// What a verifier was allowed to spend.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Budget {
    pub seconds: Option<f64>,
    pub nodes: Option<u64>,
}

impl Budget {
    /// Whether it allows more time or more nodes than `other`.
    pub fn exceeds(&self, other: &Self) -> bool {
        self.seconds.unwrap_or(f64::MAX) > other.seconds.unwrap_or(f64::MAX)
            || self.nodes.unwrap_or(u64::MAX) > other.nodes.unwrap_or(u64::MAX)
    }
}

/// What a step gave, besides its files.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Product {
    Files,
    Samples(SampleRecord),
    Model(Box<ModelRecord>),
    Evaluation {
        evaluation: Box<Evaluation>,
        warning: Option<String>,
    },
    /// A verdict, and the budget that ran out if that is why it is unknown.
    Verdict(Box<VerdictRecord>, Option<Budget>),
}

/// One finished step.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Entry {
    pub inputs: Inputs,
    pub files: Written,
    pub product: Product,
}

/// The first line of a journal. The entries follow it.
#[derive(Serialize, Deserialize)]
struct Header {
    format_version: u32,
    sha256: String,
}

/// The finished steps of one region, or the finished maps.
#[derive(Debug)]
pub(super) struct Journal {
    path: PathBuf,
    entries: BTreeMap<String, Entry>,
    damaged: bool,
    unsaved: bool,
}

impl Journal {
    /// A journal that is missing or damaged is empty, so its steps run again.
    pub fn open(folder: &Folder, name: &str) -> Result<Self> {
        let path = folder.state(&format!("steps/{name}.jsonl"));
        let text = if path.exists() { files::read_stored(&path)? } else { Vec::new() };
        let text = String::from_utf8_lossy(&text);
        let (header, body) = text.split_once('\n').unwrap_or_default();
        let header: Value = serde_json::from_str(header).unwrap_or_default();
        if let Some(version) = header["format_version"].as_u64() {
            results::check_version(version).map_err(|error| error.in_file(&path))?;
        }
        let intact = header["sha256"] == files::sha256(body);
        let entries = serde_json::from_str(body).ok().filter(|_| intact);
        let damaged = entries.is_none() && path.exists();
        Ok(Self { path, entries: entries.unwrap_or_default(), damaged, unsaved: false })
    }

    pub fn get(&self, step: &str) -> Option<&Entry> {
        self.entries.get(step)
    }

    pub fn product(&self, step: &str) -> Option<&Product> {
        self.get(step).map(|entry| &entry.product)
    }

    /// Why `step` must run with these `inputs`, or nothing if it is up to date.
    pub fn reason(&self, step: &str, inputs: &Inputs, folder: &Folder) -> Option<String> {
        let Some(entry) = self.get(step) else { return Some(self.why_absent().into()) };
        inputs.changes_since(&entry.inputs).or_else(|| {
            entry.files.iter().find_map(|(name, hash)| match folder.hash(name) {
                Ok(found) if found == *hash => None,
                _ if folder.path(name).exists() => Some(format!("{name} is damaged")),
                _ => Some(format!("{name} is missing")),
            })
        })
    }

    /// Why a step with no entry must run.
    pub fn why_absent(&self) -> &'static str {
        if self.damaged { "the record of earlier runs is damaged" } else { "not done yet" }
    }

    /// Notes a finished step, and removes the files that it wrote last time but not now.
    pub fn record(&mut self, step: String, entry: Entry, folder: &Folder) {
        let before = self.get(&step).into_iter().flat_map(|before| &before.files);
        for (name, hash) in before.filter(|(name, _)| !entry.files.contains_key(*name)) {
            folder.remove(name, hash);
        }
        self.entries.insert(step, entry);
        self.unsaved = true;
    }

    pub fn save(&mut self) -> Result<()> {
        if !std::mem::take(&mut self.unsaved) {
            return Ok(());
        }
        let body = serde_json::to_string(&self.entries).map_err(Error::new)? + "\n";
        let sha256 = files::sha256(&body);
        let header = Header { format_version: results::FORMAT_VERSION, sha256 };
        let header = serde_json::to_string(&header).map_err(Error::new)?;
        files::write(&self.path, format!("{header}\n{body}"))
    }
}

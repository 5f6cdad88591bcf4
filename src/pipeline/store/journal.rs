//! The record of finished steps: what each depended on, and what it gave.

use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};

use acasxu_core::{Error, Result, files};
use acasxu_domain::reach::SpeedMap;
use acasxu_domain::{Evaluation, Region, Simulation};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::folder::{Folder, Written, write_record};
use super::inputs::Inputs;
use crate::results::{self, ModelRecord, SampleRecord, VerdictRecord};

/// Where the journal keeps a step. One that serves several regions has none.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Key {
    pub region: Option<Region>,
    name: String,
}

impl Key {
    /// Begin the name with the step's kind and a `/`. Only maps have bare names.
    pub fn new(name: String, region: impl Into<Option<Region>>) -> Self {
        Self { region: region.into(), name }
    }

    pub fn samples(region: Region) -> Self {
        Self::new("sample".into(), region)
    }

    pub fn model(name: &str, region: Region) -> Self {
        Self::new(format!("model/{name}"), region)
    }

    /// Such as `model paper`.
    pub fn words(&self) -> String {
        self.name.replace('/', " ")
    }
}

/// What a verifier was allowed to spend.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Budget {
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
pub(crate) enum Product {
    Files,
    Samples(Box<SampleRecord>),
    Model(Box<ModelRecord>),
    Evaluation {
        evaluation: Box<Evaluation>,
        warning: Option<String>,
    },
    /// A verdict, and the budget that ran out if that is why it is unknown.
    Verdict(Box<VerdictRecord>, Option<Budget>),
    Simulation(Box<Simulation>),
    Reach(Box<SpeedMap>),
}

/// One finished step.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Entry {
    pub inputs: Inputs,
    pub files: Written,
    pub product: Product,
}

impl Entry {
    /// Why the step must run again with these `inputs`, or nothing if it is up to date.
    pub fn why_outdated(&self, inputs: &Inputs, folder: &Folder) -> Option<String> {
        inputs.changes_since(&self.inputs).or_else(|| {
            self.files.iter().find_map(|(name, hash)| match folder.hash(name) {
                Ok(found) if found == *hash => None,
                _ if folder.path(name).exists() => Some(format!("{name} is damaged")),
                _ => Some(format!("{name} is missing")),
            })
        })
    }

    /// The hash of what later steps read.
    pub fn digest(&self) -> String {
        match &self.product {
            Product::Model(record) => record.sha256.clone(),
            _ => files::sha256(String::from_iter(self.files.values().cloned())),
        }
    }
}

/// All finished steps. Each region has a file of its own, so that shards never share one.
pub(crate) struct Journal(BTreeMap<Option<Region>, Mutex<RegionJournal>>);

/// The steps of one region, or those of none.
#[derive(Default)]
struct RegionJournal {
    path: PathBuf,
    entries: BTreeMap<String, Entry>,
    /// The entries that this process has found to be up to date.
    current: HashSet<String>,
    damaged: bool,
    unsaved: bool,
}

impl RegionJournal {
    /// A page that is missing or damaged is empty, so its steps run again.
    fn open(folder: &Folder, region: Option<Region>) -> Result<Self> {
        let path =
            folder.state(&format!("steps/{}.jsonl", region.map_or("maps".into(), String::from)));
        let text = if path.exists() { files::read_stored(&path)? } else { Vec::new() };
        let (header, body) = str::from_utf8(&text).ok().and_then(|t| t.split_once('\n')).unzip();
        let header: Value = serde_json::from_str(header.unwrap_or_default()).unwrap_or_default();
        if let Some(version) = header["format_version"].as_u64() {
            results::check_version(version).map_err(|error| error.in_file(&path))?;
        }
        let intact = body.filter(|body| header["sha256"] == files::sha256(body));
        let entries = intact.and_then(|body| serde_json::from_str(body).ok());
        let damaged = entries.is_none() && path.exists();
        Ok(Self { path, entries: entries.unwrap_or_default(), damaged, ..Self::default() })
    }
}

impl Journal {
    pub fn open(folder: &Folder) -> Result<Self> {
        let page = |region| Ok((region, Mutex::new(RegionJournal::open(folder, region)?)));
        Region::all().map(Some).chain([None]).map(page).collect::<Result<_>>().map(Self)
    }

    /// The steps of one region in a folder that this process does not work on.
    pub(super) fn stored(folder: &Folder, region: Option<Region>) -> Vec<(Key, Entry)> {
        let entries = RegionJournal::open(folder, region).unwrap_or_default().entries;
        entries.into_iter().map(|(name, entry)| (Key { region, name }, entry)).collect()
    }

    fn page(&self, region: Option<Region>) -> MutexGuard<'_, RegionJournal> {
        self.0[&region].lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// What a step gave when it last ran.
    pub fn entry(&self, key: &Key) -> Option<Entry> {
        self.page(key.region).entries.get(&key.name).cloned()
    }

    /// Why a step with no entry must run.
    pub fn why_absent(&self, key: &Key) -> &'static str {
        let damaged = self.page(key.region).damaged;
        if damaged { "the record of earlier runs is damaged" } else { "not done yet" }
    }

    pub fn is_current(&self, key: &Key) -> bool {
        self.page(key.region).current.contains(&key.name)
    }

    /// Notes that a step's entry is up to date.
    pub fn confirm(&self, key: &Key) {
        self.page(key.region).current.insert(key.name.clone());
    }

    /// The models of a region that are up to date.
    pub fn models(&self, region: Region) -> Vec<ModelRecord> {
        let page = self.page(Some(region));
        let model = |name| match &page.entries[name].product {
            Product::Model(record) => Some(*record.clone()),
            _ => None,
        };
        page.current.iter().filter_map(model).collect()
    }

    /// A model that the caller's step needs.
    pub fn model(&self, name: &str, region: Region) -> ModelRecord {
        let found = self.models(region).into_iter().find(|model| model.name == name);
        found.expect("a model is made before it is used")
    }

    /// Notes a finished step, and removes the files that it wrote last time but not now.
    pub fn record(&self, key: &Key, entry: Entry, folder: &Folder) {
        let before = self.entry(key).into_iter().flat_map(|before| before.files);
        for (name, hash) in before.filter(|(name, _)| !entry.files.contains_key(name)) {
            folder.remove(&name, &hash);
        }
        let mut page = self.page(key.region);
        page.entries.insert(key.name.clone(), entry);
        page.current.insert(key.name.clone());
        page.unsaved = true;
    }

    /// Drops a step's entry, so that it counts as not done.
    pub fn forget(&self, key: &Key) {
        let mut page = self.page(key.region);
        page.unsaved |= page.entries.remove(&key.name).is_some();
    }

    /// Writes a line with the format's version and a checksum, and then the entries.
    pub fn save(&self, region: Option<Region>) -> Result<()> {
        let mut page = self.page(region);
        if !std::mem::take(&mut page.unsaved) {
            return Ok(());
        }
        let body = serde_json::to_string(&page.entries).map_err(Error::new)? + "\n";
        let (version, sha256) = (results::FORMAT_VERSION, files::sha256(&body));
        let header = serde_json::json!({ "format_version": version, "sha256": sha256 });
        write_record(&page.path, format!("{header}\n{body}"))
    }
}

//! The finished steps of several output folders, so that none of them repeats another's work.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use acasxu_core::{Result, files};
use acasxu_domain::Region;

use super::folder::Folder;
use super::inputs::Inputs;
use super::journal::{Entry, Journal, Key};
use crate::pipeline::event::Observer;

/// A step as some folder finished it.
pub(crate) struct Finished {
    root: PathBuf,
    pub entry: Entry,
}

type Steps = HashMap<Key, Vec<Arc<Finished>>>;

pub(crate) struct StepCache {
    folders: Vec<PathBuf>,
    /// Each region's steps are read when they are first asked for.
    regions: BTreeMap<Option<Region>, Mutex<Option<Steps>>>,
}

impl StepCache {
    pub fn new(folders: Vec<PathBuf>) -> Self {
        let regions = Region::all().map(Some).chain([None]).map(|at| (at, Mutex::default()));
        Self { folders, regions: regions.collect() }
    }

    fn steps(&self, region: Option<Region>) -> MutexGuard<'_, Option<Steps>> {
        let mut steps = self.regions[&region].lock().unwrap_or_else(PoisonError::into_inner);
        steps.get_or_insert_with(|| {
            let mut all = Steps::new();
            for root in &self.folders {
                for (key, entry) in Journal::stored(&Folder::new(root.clone()), region) {
                    all.entry(key).or_default().push(Finished { root: root.clone(), entry }.into());
                }
            }
            all
        });
        steps
    }

    /// The steps with this key that had all of these `inputs`.
    pub fn find(&self, key: &Key, inputs: &Inputs) -> Vec<Arc<Finished>> {
        let steps = self.steps(key.region);
        let same_key = steps.iter().filter_map(|steps| steps.get(key)).flatten();
        same_key.filter(|step| step.entry.inputs.includes(inputs)).cloned().collect()
    }

    pub fn add(&self, key: &Key, root: &Path, entry: Entry) {
        let step = Finished { root: root.to_owned(), entry }.into();
        self.steps(key.region).get_or_insert_default().entry(key.clone()).or_default().push(step);
    }
}

impl Finished {
    /// Copies its files to `folder`, and says whether they were all as the step left them.
    pub fn copy_to(&self, folder: &Folder, observer: Observer) -> Result<bool> {
        for (name, hash) in &self.entry.files {
            match files::read_stored(&self.root.join(name)) {
                Ok(bytes) if files::sha256(&bytes) == *hash => {
                    folder.write(name, &bytes, observer)?
                }
                _ => return Ok(false),
            };
        }
        Ok(true)
    }
}

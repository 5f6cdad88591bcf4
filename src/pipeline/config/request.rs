//! What a run is asked for beside its config file.

use std::collections::HashMap;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use acasxu_core::{Cancel, Error, Result};

use super::document::Override;
use super::model::ModelSettings;
use crate::pipeline::event::Stage;

/// The flags of a command, or the calls on a [`Pipeline`](crate::Pipeline).
#[derive(Clone, Default)]
pub(crate) struct Request {
    pub config: Option<PathBuf>,
    pub out: Option<PathBuf>,
    pub networks: Option<PathBuf>,
    pub overrides: Vec<Override>,
    /// Models that come from Rust code.
    pub added: Vec<ModelSettings>,
    pub demo: bool,
    /// The stages whose steps run even if they are up to date.
    pub forced: Option<RangeInclusive<Stage>>,
    pub part: Part,
    pub cancel: Cancel,
    /// Whether the settings are those of the results in the output folder.
    pub last: bool,
    /// Those settings once they have been read, or the ones that a Slurm job was submitted with.
    pub stored: Option<Stored>,
    /// The `acasxu` program, if this process is one.
    pub program: Option<PathBuf>,
    /// Whether the command is one that never trains over a model: any stage after `train`.
    pub keeps_models: bool,
    /// Whether the steps are only to be listed.
    pub dry_run: bool,
    /// The points of a sweep share these, as asking Python takes a second.
    pub library_versions: Arc<Mutex<LibraryVersions>>,
}

/// For each Python and module that was asked about, the library's name and version.
type LibraryVersions = HashMap<(String, &'static str), Option<String>>;

/// The settings of earlier results.
#[derive(Clone)]
pub(crate) struct Stored {
    pub text: String,
    pub file: PathBuf,
    /// The folder that their paths are relative to.
    pub base: PathBuf,
}

impl Request {
    /// The folder that the paths in the settings are relative to.
    pub fn base(&self) -> &Path {
        let of_config = self.config.as_deref().and_then(Path::parent).unwrap_or(Path::new(""));
        self.stored.as_ref().map_or(of_config, |stored| &stored.base)
    }
}

/// How much of a run this process takes on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Part {
    #[default]
    Whole,
    /// One region in every `of`, beside other processes. It writes no report.
    Shard { number: usize, of: usize },
    /// What shards leave: the steps that need several regions, all that follow from those, and
    /// the reports. A region whose shard did not finish is a failure.
    Gather,
}

impl Part {
    /// Reads `I/N`.
    pub fn shard(text: &str) -> Result<Self> {
        let parse = || {
            let (number, of) = text.split_once('/')?;
            let (number, of) = (number.trim().parse().ok()?, of.trim().parse().ok()?);
            (1..=of).contains(&number).then_some(Self::Shard { number, of })
        };
        parse().ok_or_else(|| {
            Error::new("this is not a shard").fix("write I/N with I from 1 to N, such as 2/8")
        })
    }

    pub fn share<T: Copy>(self, all: &[T]) -> Vec<T> {
        let Self::Shard { number, of } = self else { return all.to_vec() };
        all.iter().copied().skip(number - 1).step_by(of).collect()
    }
}

#[cfg(test)]
mod tests {
    use acasxu_domain::Region;

    use super::*;

    #[test]
    fn the_shards_hold_each_region_once() {
        let all: Vec<Region> = Region::all().collect();
        for of in [1, 7, 45, 60] {
            let share = |number| Part::shard(&format!("{number}/{of}")).unwrap().share(&all);
            let mut together: Vec<Region> = (1..=of).flat_map(share).collect();
            together.sort();
            assert_eq!(together, all);
        }
        assert!(["0/2", "3/2", "1/0", "2"].iter().all(|text| Part::shard(text).is_err()));
    }
}

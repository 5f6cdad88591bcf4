//! The settings that made a folder's results: taking them again, and warning of other ones.

use std::path::{Path, PathBuf};

use acasxu_core::{Error, Result, files};
use serde::{Deserialize, Serialize};
use toml::Table;

use super::config::{Config, Request, Stored};
use super::store::{Folder, Inputs, write_record};
use crate::results::Results;

/// Where the last settings of one command are kept.
#[derive(Clone, Copy)]
pub(super) struct Kept {
    /// The report that has them, under the keys `config` and `demo`.
    pub results: &'static str,
    places: &'static str,
}

pub(super) const RESULTS: &str = "results.json";
pub(super) const RUN: Kept = Kept { results: RESULTS, places: "places.json" };
pub(super) const SWEEP: Kept = Kept { results: "sweep.json", places: "sweep-places.json" };

/// What the settings in a report need beside them.
#[derive(Default, Serialize, Deserialize)]
struct Places {
    /// The way from the output folder to the config's, so that the two can be moved together.
    config_folder: Option<PathBuf>,
    networks: Option<PathBuf>,
}

/// The results in `folder`.
pub(super) fn results(folder: &Folder) -> Result<Results> {
    if !folder.path(RESULTS).exists() {
        let fix = match folder.path(SWEEP.results).exists() {
            true => {
                "this folder holds a sweep: use --out to name one of the folders in its points/"
            }
            false => "run `acasxu run` first, or name the folder of a run with --out",
        };
        return Err(Error::new("there are no results here").in_file(folder.root()).fix(fix));
    }
    Results::read(folder.path(RESULTS))
}

/// `request`, with the settings of the results in `folder` in place of its config. A sweep that
/// is the folder's first takes those of the run.
pub(super) fn recall(kept: Kept, request: Request, folder: &Folder) -> Result<Request> {
    let (kept, results) = match folder.path(kept.results) {
        file if file.exists() => (kept, Results::read(file)?),
        _ => (RUN, results(folder)?),
    };
    let places = files::read_stored(&folder.state(kept.places));
    let places: Places = serde_json::from_slice(&places.unwrap_or_default()).unwrap_or_default();
    let noted = places.config_folder.and_then(|way| folder.root().join(way).canonicalize().ok());
    let base = match noted {
        Some(noted) => way_between(Path::new(""), &noted).unwrap_or(noted),
        None => request.base().to_owned(),
    };
    Ok(Request {
        stored: Some(Stored { text: results.config, file: folder.path(kept.results), base }),
        out: Some(folder.root().to_owned()),
        networks: request.networks.clone().or(places.networks.filter(|path| path.is_dir())),
        demo: results.demo,
        ..request
    })
}

/// Notes where a run that wrote its reports found its files.
pub(super) fn remember(kept: Kept, request: &Request, folder: &Folder) -> Result<()> {
    let places = Places {
        config_folder: way_between(folder.root(), request.base()),
        networks: request.networks.as_ref().and_then(|path| path.canonicalize().ok()),
    };
    // A path that is not UTF-8 cannot be noted, and has to be given again.
    let text = serde_json::to_string(&places).unwrap_or_default();
    write_record(&folder.state(kept.places), text)
}

fn way_between(from: &Path, to: &Path) -> Option<PathBuf> {
    let (from, to) = (from.join(".").canonicalize().ok()?, to.join(".").canonicalize().ok()?);
    pathdiff::diff_paths(to, from)
}

/// How the settings that models depend on differ from those of `earlier` results, in words.
pub(super) fn changes(config: &Config, earlier: &Results) -> Option<String> {
    let of = |text: &str| {
        let table: Table = text.parse().ok()?;
        let add = |inputs: Inputs, key| inputs.settings(key, &table.get(key));
        Some(["seed", "sample", "model"].into_iter().fold(Inputs::default(), add))
    };
    of(&config.text(&[]))?.changes_since(&of(&earlier.config)?)
}

//! The settings that made a folder's results: taking them again, and warning of other ones.

use std::path::{Component, Path, PathBuf};

use serde::{Deserialize, Serialize};
use toml::Table;

use super::config::{Config, Request, Stored};
use super::store::{Folder, Inputs};
use crate::error::{Error, Result};
use crate::files;
use crate::results::Results;

pub(super) const RESULTS: &str = "results.json";
const PLACES: &str = "places.json";

/// What the settings in `results.json` need beside them.
#[derive(Default, Serialize, Deserialize)]
struct Places {
    /// The way from the output folder to the config's, so that the two can be moved together.
    config_folder: Option<PathBuf>,
    networks: Option<PathBuf>,
}

/// The results in `folder`.
pub(super) fn results(folder: &Folder) -> Result<Results> {
    if !folder.path(RESULTS).exists() {
        return Err(Error::new("there are no results here")
            .in_file(folder.root())
            .fix("run `acasxu run` first, or name the folder of a run with --out"));
    }
    Results::read(folder.path(RESULTS))
}

/// `request`, with the settings of the results in `folder` in place of its config.
pub(super) fn recall(request: Request, folder: &Folder) -> Result<Request> {
    let (results, places) = (results(folder)?, files::read_stored(&folder.state(PLACES)));
    let places: Places = serde_json::from_slice(&places.unwrap_or_default()).unwrap_or_default();
    let noted = places.config_folder.and_then(|way| folder.root().join(way).canonicalize().ok());
    let base = match noted {
        Some(noted) => way_between(Path::new(""), &noted).unwrap_or(noted),
        None => request.base().to_owned(),
    };
    Ok(Request {
        stored: Some(Stored { text: results.config, file: folder.path(RESULTS), base }),
        out: Some(folder.root().to_owned()),
        networks: request.networks.clone().or(places.networks.filter(|path| path.is_dir())),
        demo: results.demo,
        ..request
    })
}

/// Notes where a run that wrote its reports found its files.
pub(super) fn remember(request: &Request, config: &Config, folder: &Folder) -> Result<()> {
    let places = Places {
        config_folder: way_between(folder.root(), &config.base),
        networks: request.networks.as_ref().and_then(|path| path.canonicalize().ok()),
    };
    // A path that is not UTF-8 cannot be noted, and has to be given again.
    let text = serde_json::to_string(&places).unwrap_or_default();
    files::write(&folder.state(PLACES), text)
}

fn way_between(from: &Path, to: &Path) -> Option<PathBuf> {
    let (from, to) = (from.join(".").canonicalize().ok()?, to.join(".").canonicalize().ok()?);
    let common = from.ancestors().find(|above| to.starts_with(above))?;
    let up = from.strip_prefix(common).ok()?.components().map(|_| Component::ParentDir);
    Some(up.chain(to.strip_prefix(common).ok()?.components()).collect())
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

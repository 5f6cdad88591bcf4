//! A pipeline's settings, resolved: the config, its properties, its oracles and its folder.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use acasxu_core::{Error, Property, Result};
use acasxu_domain::acas::specification;
use acasxu_domain::{ImportOptions, LoadedModel, NETWORK, Policy, Region, Specification};

use super::config::{self, Config, Request};
use super::oracles::Oracles;
use super::store::{Folder, Hashes, Inputs, StepCache};
use super::{last, rows, stored};
use crate::operations::properties::{USUAL_FOLDER, named, of_entry, unused_folder};
use crate::results::ModelRecord;

/// A pipeline's settings, resolved.
pub struct Study {
    pub(crate) request: Request,
    pub(super) config: Config,
    pub(super) folder: Folder,
    pub(super) oracles: Arc<Oracles>,
    /// The hashes of the user's files: imports and learners' scripts.
    pub(super) hashes: Hashes,
    pub(super) shared_table: rows::SharedTable,
    /// The properties whose violators are drawn again.
    pub(super) rejected: Vec<Specification>,
    /// The properties to verify.
    pub(super) specifications: Vec<Specification>,
    /// The file that each came from, by name, unless it is built in.
    pub(super) property_paths: BTreeMap<String, PathBuf>,
    /// The regions that this process works on.
    pub regions: Vec<Region>,
    /// What was assumed.
    pub notes: Vec<String>,
    /// If it is a point of a sweep, its values in words.
    pub(super) point: Option<String>,
    /// The steps that the other points have finished.
    pub(super) step_cache: Option<Arc<StepCache>>,
}

impl Study {
    pub(crate) fn new(request: Request) -> Result<Self> {
        let request = recalled(request, last::RUN)?;
        let mut config = Config::new(&request)?;
        let mut notes = Vec::from_iter(config.note.clone());
        notes.extend((!config.has_oracle).then(|| rows::without_oracle(&mut config)));
        notes.extend_from_slice(&config.flights.notes);
        let (specifications, property_paths) = verified(&config, &mut notes)?;
        if request.config.is_none() && property_paths.is_empty() {
            notes.extend(unused_folder());
        }
        notes.extend(specifications.iter().filter_map(Specification::note));
        let out = request.out.clone().unwrap_or_else(|| config.base.join(&config.out));
        check_networks_used(&request, &config)?;
        Ok(Self {
            folder: output_folder(out, request.demo, &mut notes),
            oracles: Oracles::new(&config, request.networks.as_deref(), request.demo)?.into(),
            hashes: Hashes::default(),
            shared_table: Default::default(),
            rejected: rejected(&config, &specifications)?,
            specifications,
            property_paths,
            regions: request.part.share(&config.regions.0),
            notes,
            point: None,
            step_cache: None,
            config,
            request,
        })
    }

    /// The output folder.
    pub fn out(&self) -> &Path {
        self.folder.root()
    }

    /// What a region's samples depend on.
    pub(super) fn sample_inputs(&self, region: Region) -> Result<Inputs> {
        Ok(self
            .oracles
            .inputs(region)?
            .and(self.row_inputs(region)?)
            .properties("rejected property", &properties(&self.rejected, region))
            .value("seed", self.config.seed)
            .value("sample.count", self.config.sample.count.0)
            .value("sample.train_fraction", self.config.sample.train_fraction))
    }

    /// How the model of this name is read, if it is imported.
    pub(super) fn import_options(&self, name: &str) -> Option<&ImportOptions> {
        self.config.model_named(name)?.import_options()
    }

    /// A network is stored as it came, so its file alone does not say which function it is.
    pub(super) fn reading_inputs(&self, name: &str) -> Inputs {
        Inputs::default().settings(&format!("model.{name}"), &self.import_options(name))
    }

    /// The policy of the oracles of `regions`, or of the models with this `name` among `records`.
    pub(super) fn policy(&self, name: &str, records: &[ModelRecord], regions: &[Region]) -> Policy {
        let mut policy = match name {
            NETWORK => Oracles::policy(&self.oracles, regions),
            _ => stored::policy(self.out(), name, records, self.import_options(name)),
        };
        policy.demo = self.request.demo;
        policy
    }

    /// Reads a stored model.
    pub(super) fn load(&self, record: &ModelRecord) -> Result<Arc<LoadedModel>> {
        let source = stored::source(self.out(), record, self.import_options(&record.name));
        source.load_for(Some(record.region))
    }
}

/// The properties that apply in `region`, by name, so that no model depends on how a config lists
/// them.
pub(super) fn properties(specifications: &[Specification], region: Region) -> Vec<Property> {
    let applying = specifications.iter().filter(|each| each.applies_to(region));
    let mut all: Vec<_> = applying.map(|each| each.property.clone()).collect();
    all.sort_by_cached_key(|property| (property.name().len(), property.name().to_owned()));
    all.dedup();
    all
}

/// `request`, with the settings that `--last` stands for.
pub(super) fn recalled(request: Request, kept: last::Kept) -> Result<Request> {
    if !request.last || request.stored.is_some() {
        return Ok(request);
    }
    let folder = output_folder(config::out(&request)?, request.demo, &mut Vec::new());
    last::recall(kept, request, &folder)
}

/// `--networks` would have no effect beside `networks.files`. The variable is for all studies.
fn check_networks_used(request: &Request, config: &Config) -> Result<()> {
    let usual = std::env::var_os("ACASXU_NETWORKS").map(PathBuf::from);
    let is_named = request.networks.is_some() && request.networks != usual;
    if is_named && request.stored.is_none() && !request.demo && config.networks.files.is_some() {
        let error = Error::new("these are the oracles, so --networks would not be used");
        return Err(config.document.locate(&["networks", "files"], error.fix("leave one out")));
    }
    Ok(())
}

/// A demo never takes the place of real results.
fn output_folder(out: PathBuf, demo: bool, notes: &mut Vec<String>) -> Folder {
    let folder = Folder::new(out);
    if !demo || !folder.is_real() {
        return folder;
    }
    let (real, inner) = (folder.root().display(), folder.path("demo"));
    notes.push(format!("{real} has real results, so the demo uses {}", inner.display()));
    output_folder(inner, demo, notes)
}

/// The properties of `verify.properties`: files, folders, and names of built-in ones.
fn verified(
    config: &Config,
    notes: &mut Vec<String>,
) -> Result<(Vec<Specification>, BTreeMap<String, PathBuf>)> {
    let locate = |error| config.document.locate(&["verify", "properties"], error);
    let mut all: Vec<Specification> = Vec::new();
    let mut paths = BTreeMap::new();
    for entry in &config.verify.properties.0 {
        let path = config.base.join(entry);
        let found = if path.exists() {
            let found = of_entry(entry, &config.base, None)?;
            let files =
                if path.is_dir() { specification::property_files(&path)? } else { vec![path] };
            paths.extend(found.iter().map(|each| each.property.name().to_owned()).zip(files));
            found
        } else {
            if entry == USUAL_FOLDER && config.document.is_written(&["verify", "properties"]) {
                notes.push(format!("there is no {}: checking the built-in ten", path.display()));
            }
            of_entry(entry, &config.base, None).map_err(locate)?
        };
        for new in found {
            let name = new.property.name();
            if all.iter().any(|old| old.property.name() == name) {
                let error = Error::new(format!("two properties are called {name}"));
                return Err(locate(error.fix("list each once, or rename one of the files")));
            }
            all.push(new);
        }
    }
    Ok((all, paths))
}

/// The properties of `sample.reject`. A name that is not among those verified may be built in.
fn rejected(config: &Config, verified: &[Specification]) -> Result<Vec<Specification>> {
    let known = [verified, &specification::built_in()].concat();
    let find = |name: &String| {
        named(name, &known).map_err(|_| {
            let names = known.iter().map(|each| each.property.name());
            config.document.locate(&["sample", "reject"], config::unknown("property", name, names))
        })
    };
    config.sample.reject.0.iter().map(find).collect()
}

//! Where each region's oracle comes from.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use acasxu_core::{Error, Model, Predictor, Result};
use acasxu_domain::acas::networks::{self, Fetcher, Mirror};
use acasxu_domain::acas::oracle::{self, Backend};
use acasxu_domain::{Advisory, Input, ModelSource, NETWORK, Policy, Region};
use acasxu_formats::models::native;

use super::config::{Config, REGION, for_region};
use super::event::{Event, Observer};
use super::store::{Hashes, Inputs};
use crate::operations::native_bytes;
use crate::results::Failure;

enum Origin {
    Demo,
    /// The user's rows take its place.
    None,
    /// The user's own models: a file, a folder, or a path with `{region}` in it.
    Own {
        base: PathBuf,
        pattern: String,
    },
    /// The published networks, in a folder that was named for this run.
    Given(PathBuf),
    /// The published networks, in a folder that mirrors fill.
    Mirrored(PathBuf, Mutex<Fetcher>),
}

pub(super) struct Oracles {
    origin: Origin,
    backend: Backend,
    hashes: Hashes,
}

impl Oracles {
    pub fn new(config: &Config, given: Option<&Path>, demo: bool) -> Result<Self> {
        let (settings, base) = (&config.networks, &config.base);
        let origin = match (&settings.files, given) {
            _ if demo => Origin::Demo,
            _ if !config.has_oracle => Origin::None,
            (Some(path), _) if config.regions.0.len() > 1 && serves_one(&base.join(path)) => {
                let error = Error::new("one network cannot serve several regions")
                    .fix(format!("put {REGION} in the path, or run one region"));
                return Err(config.document.locate(&["networks", "files"], error));
            }
            (Some(pattern), _) => Origin::Own { base: base.clone(), pattern: pattern.clone() },
            (None, Some(folder)) => Origin::Given(folder.to_owned()),
            (None, None) => {
                let folder = base.join(&settings.dir);
                let mirrors = settings.mirrors.0.iter().map(|text| Mirror::new(text, base));
                let fetcher = Fetcher::new(&folder, mirrors);
                Origin::Mirrored(folder, fetcher.into())
            }
        };
        Ok(Self { origin, backend: settings.backend, hashes: Hashes::default() })
    }

    /// The SHA-256 of a region's network, which need not have been fetched. The demo has none.
    pub fn hash(&self, region: Region) -> Result<Option<String>> {
        match &self.origin {
            Origin::Demo | Origin::None => Ok(None),
            Origin::Own { base, pattern } => {
                let path = own_file(base, pattern, region)?;
                let mut hash = self.hashes.of(&path)?;
                for weights in acasxu_formats::weight_files(&path)? {
                    hash = acasxu_core::files::sha256(hash + &self.hashes.of(&weights)?);
                }
                Ok(Some(hash))
            }
            Origin::Given(_) | Origin::Mirrored(..) => Ok(Some(networks::sha256(region).into())),
        }
    }

    /// The file of a region's oracle, if it is the user's own.
    pub fn own_path(&self, region: Region) -> Option<PathBuf> {
        let Origin::Own { base, pattern } = &self.origin else { return None };
        own_file(base, pattern, region).ok()
    }

    /// The size of a region's file, which need not have been fetched.
    pub fn bytes(&self, region: Region) -> Option<u64> {
        if matches!(self.origin, Origin::Given(_) | Origin::Mirrored(..)) {
            return Some(networks::FILE_BYTES);
        }
        let path = self.own_path(region)?;
        let files = acasxu_formats::weight_files(&path).ok()?.into_iter().chain([path]);
        files.map(|file| Some(file.metadata().ok()?.len())).sum()
    }

    /// What the oracle's answers depend on.
    pub fn inputs(&self, region: Region) -> Result<Inputs> {
        let inputs = Inputs::default().settings("networks.backend", &self.backend);
        let name = format!("the oracle of {region}");
        let other = if matches!(self.origin, Origin::None) { "none" } else { "demo" };
        Ok(inputs.hash(name, self.hash(region)?.as_deref().unwrap_or(other)))
    }

    pub fn load(&self, region: Region) -> Result<Model> {
        self.load_on(region, self.backend)
    }

    fn load_on(&self, region: Region, backend: Backend) -> Result<Model> {
        match (self.locate(region, &|_: Event<'_>| {})?, &self.origin) {
            (Some(path), Origin::Own { .. }) if backend == Backend::Native => {
                let source = ModelSource::file(path, Default::default());
                Ok(source.load_for(Some(region))?.model.clone())
            }
            (Some(path), _) => oracle::load(&path, backend),
            (None, Origin::None) => Ok(Model::Function(Arc::new(NoOracle))),
            (None, _) => Ok(oracle::demo(region)),
        }
    }

    /// Those of `regions`, each read when it is needed.
    pub fn policy(this: &Arc<Self>, regions: &[Region]) -> Policy {
        let source = |&region: &Region| {
            let oracles = this.clone();
            (region, ModelSource::made(move || Ok(Arc::new(oracles.load(region)?.into()))))
        };
        Policy::of_regions(NETWORK, regions.iter().map(source))
    }

    /// As dense layers if it can be read so. A proof about those is true on either backend.
    pub fn load_for_proofs(&self, region: Region) -> Result<Model> {
        self.load_on(region, Backend::Native).or_else(|_| self.load(region))
    }

    /// The content and the extension of one file that holds a region's oracle, with all its weights.
    pub fn copy(&self, region: Region) -> Result<(Vec<u8>, &'static str)> {
        let path = self.locate(region, &|_: Event<'_>| {})?;
        let path = path.ok_or_else(|| Error::new("this oracle has no file"))?;
        let source = ModelSource::file(path, Default::default()).cached();
        let model = source.load_for(Some(region))?;
        Ok(match (model.core().ensemble(), &source.load()?.reading) {
            (None, Some(file)) => (file.bytes.clone(), file.extension),
            _ => (native_bytes(&model, Some(region), model.demo)?, native::EXTENSION),
        })
    }

    /// Whether a file stands in the place of a region's network, or the user said that one does.
    pub fn is_expected(&self, region: Region) -> bool {
        match &self.origin {
            Origin::Mirrored(folder, _) => folder.join(networks::file_name(region)).exists(),
            _ => true,
        }
    }

    /// Gets the networks of `regions`, and lists those that could not be had.
    /// It is an error if none could.
    pub fn fetch(&self, regions: &[Region], observer: Observer) -> Result<Vec<Failure>> {
        let missed = |&region: &Region| Some((region, self.locate(region, observer).err()?));
        let mut missing: Vec<_> = regions.iter().filter_map(missed).collect();
        if !missing.is_empty() && missing.len() == regions.len() {
            return Err(missing.swap_remove(0).1);
        }
        Ok(missing.iter().map(|(region, error)| Failure::new(*region, "fetch", error)).collect())
    }

    /// Copies a network from the folder that was named for this run to where later runs look.
    pub fn keep(&self, config: &Config, region: Region) -> Result<()> {
        let Origin::Given(given) = &self.origin else { return Ok(()) };
        let folder = config.base.join(&config.networks.dir);
        Fetcher::new(&folder, [Mirror::Folder(given.clone())]).fetch(region).map(drop)
    }

    fn locate(&self, region: Region, observer: Observer) -> Result<Option<PathBuf>> {
        Ok(Some(match &self.origin {
            Origin::Demo | Origin::None => return Ok(None),
            Origin::Own { base, pattern } => {
                self.hash(region)?;
                own_file(base, pattern, region)?
            }
            Origin::Given(folder) => networks::in_folder(folder, region)?,
            Origin::Mirrored(_, fetcher) => {
                let fetched =
                    fetcher.lock().unwrap_or_else(PoisonError::into_inner).fetch(region)?;
                if let Some(kept) = &fetched.set_aside {
                    observer(Event::Warning(&format!(
                        "{} was not the published network, and is now {}; \
                         networks of your own go in `networks.files`",
                        fetched.path.display(),
                        kept.display()
                    )));
                }
                if let Some(mirror) = &fetched.from {
                    observer(Event::Fetched(region, &mirror.to_string()));
                }
                fetched.path
            }
        }))
    }
}

/// Whether `path` is one file, whose model does not take `previous` and `tau`.
fn serves_one(path: &Path) -> bool {
    let source = ModelSource::file(path.to_owned(), Default::default());
    let is_file = !path.is_dir() && !path.to_string_lossy().contains(REGION);
    is_file && source.load().is_ok_and(|model| !model.takes_region())
}

fn own_file(base: &Path, pattern: &str, region: Region) -> Result<PathBuf> {
    let path = base.join(for_region(pattern, region));
    if !path.is_dir() {
        return Ok(path);
    }
    let own = Policy::at_path(&path, &Default::default())?.select(&[region])?;
    Ok(own.single()?.1.path().map_or(path, Path::to_owned))
}

/// What stands for the oracle of a study that has none.
struct NoOracle;

impl Predictor for NoOracle {
    fn inputs(&self) -> usize {
        Input::COUNT
    }

    fn outputs(&self) -> usize {
        Advisory::COUNT
    }

    fn predict_rows(&self, _: &[f64]) -> Result<Vec<f64>> {
        Err(Error::new("this needs an oracle, and the study has only the rows of `sample.from`")
            .fix("name one with `networks.files`"))
    }
}

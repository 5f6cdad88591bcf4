//! A pipeline's settings, resolved: the config, its properties, its oracles and its folder.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::Pipeline;
use super::config::{self, Config, Override, REGION, Recipe, Source};
use super::event::Stage;
use super::folder::{Folder, Hashes};
use super::oracles::Oracles;
use crate::acas::Region;
use crate::acas::specification::{self, Specification};
use crate::error::{Error, Result};
use crate::files;
use crate::property::Property;

/// The config that the program looks for in the working folder.
pub(crate) const CONFIG_FILE: &str = "pipeline.toml";

/// The most samples that the demo draws unless it is told to, so that it takes seconds.
const DEMO_SAMPLES: i64 = 40_000;
/// What the demo takes for "all": the regions that have a property of their own.
const DEMO_REGIONS: &str = "1_1,1_9,2_9,3_3,4_5";
/// This file, among a folder's records, says that a run which was no demo wrote there.
pub(super) const REAL_MARK: &str = "not-a-demo";

pub(crate) struct Study {
    pub(super) config: Config,
    pub(super) folder: Folder,
    pub(super) oracles: Oracles,
    /// The hashes of the user's files: imports and learners' scripts.
    pub(super) hashes: Hashes,
    /// The properties whose violators are drawn again.
    pub(super) rejected: Vec<Specification>,
    /// The properties to verify.
    pub specifications: Vec<Specification>,
    /// The file that each came from, by name, unless it is built in.
    pub(super) property_paths: BTreeMap<String, PathBuf>,
    /// The regions to work on.
    pub regions: Vec<Region>,
    /// The stages whose steps run even if they are up to date.
    pub forced: Vec<Stage>,
    pub demo: bool,
    /// What was assumed.
    pub notes: Vec<String>,
}

impl Study {
    pub fn new(pipeline: &Pipeline) -> Result<Self> {
        let file = pipeline.config.as_deref();
        let text = file.map_or(Ok(config::DEFAULT.into()), files::read_text)?;
        let mut source = Source::new(&text, file)?;
        if pipeline.demo {
            shrink_for_demo(&mut source)?;
        }
        pipeline.overrides.iter().try_for_each(|change| source.set(change))?;
        let base = file.and_then(Path::parent).unwrap_or(Path::new(""));
        let config = Config::new(source, base, pipeline.added.clone())?;
        check_imports(&config)?;
        let mut notes = Vec::from_iter(files::replacement_note(&text));
        let (specifications, property_paths) = verified(&config, &mut notes)?;
        notes.extend(specifications.iter().filter_map(Specification::note));
        let out = pipeline.out.clone().unwrap_or_else(|| base.join(&config.out));
        if !pipeline.demo && pipeline.networks.is_some() && config.networks.files.is_some() {
            notes.push("the oracles are those of `networks.files`, not of --networks".into());
        }
        Ok(Self {
            folder: output_folder(out, pipeline.demo, &mut notes),
            oracles: Oracles::new(&config, pipeline.networks.as_deref(), pipeline.demo)?,
            hashes: Hashes::default(),
            rejected: rejected(&config, &specifications)?,
            specifications,
            property_paths,
            regions: config.regions.clone(),
            forced: Vec::new(),
            demo: pipeline.demo,
            notes,
            config,
        })
    }

    /// The output folder.
    pub fn out(&self) -> &Path {
        self.folder.root()
    }

    /// The path of a file that the config names.
    pub(super) fn path(&self, written: &str, region: Region) -> PathBuf {
        self.config.base.join(config::for_region(written, region))
    }
}

/// Those of `specifications` that apply in `region`.
pub(super) fn applying(
    specifications: &[Specification],
    region: Region,
) -> impl Iterator<Item = &Specification> {
    specifications.iter().filter(move |each| each.applies_to(region))
}

/// The properties of [`applying`] by name, so that no model depends on how a config lists them.
pub(super) fn properties(specifications: &[Specification], region: Region) -> Vec<Property> {
    let mut all: Vec<_> =
        applying(specifications, region).map(|each| each.property.clone()).collect();
    all.sort_by_cached_key(|property| (property.name().len(), property.name().to_owned()));
    all.dedup();
    all
}

fn shrink_for_demo(source: &mut Source) -> Result<()> {
    let count = source.get(&["sample", "count"]);
    let count = count.and_then(|count| count.as_float().or(count.as_integer().map(|n| n as f64)));
    let all = source.get(&["regions"]).and_then(toml::Value::as_str) == Some("all");
    let mut set = |key: &str, value: String| {
        source.set(&Override { key: key.into(), value, origin: "--demo".into() })
    };
    if count.is_some_and(|count| count > DEMO_SAMPLES as f64) {
        set("sample.count", DEMO_SAMPLES.to_string())?;
    }
    if all { set("regions", DEMO_REGIONS.into()) } else { Ok(()) }
}

/// A demo never takes the place of real results.
fn output_folder(out: PathBuf, demo: bool, notes: &mut Vec<String>) -> Folder {
    let folder = Folder::new(out);
    if !demo || !folder.state(REAL_MARK).exists() {
        return folder;
    }
    let (real, inner) = (folder.root().display(), folder.path("demo"));
    notes.push(format!("{real} holds real results, so the demo uses {}", inner.display()));
    output_folder(inner, demo, notes)
}

fn check_imports(config: &Config) -> Result<()> {
    for model in &config.models {
        let regions = config.regions.iter().filter(|&&region| model.serves(region)).count();
        if let Recipe::Import { pattern, .. } = &model.recipe
            && !pattern.contains(REGION)
            && regions > 1
        {
            let error =
                Error::new(format!("one file cannot serve {regions} regions")).fix(format!(
                    "put {REGION} in the path, or name its region in this table: regions = \"1_1\""
                ));
            return Err(config.source.blame(&["model", &model.name, "import"], error));
        }
    }
    Ok(())
}

/// The properties of `verify.properties`: files, folders, and names of built-in ones.
fn verified(
    config: &Config,
    notes: &mut Vec<String>,
) -> Result<(Vec<Specification>, BTreeMap<String, PathBuf>)> {
    let blame = |error| config.source.blame(&["verify", "properties"], error);
    let mut all: Vec<Specification> = Vec::new();
    let mut paths = BTreeMap::new();
    for entry in &config.verify.properties.0 {
        let path = config.base.join(entry);
        let found = if path.exists() {
            let found = specification::load(&path)?;
            let files =
                if path.is_dir() { specification::property_files(&path)? } else { vec![path] };
            paths.extend(found.iter().map(|each| each.property.name().to_owned()).zip(files));
            found
        } else if let Some(built_in) = named(&specification::built_in(), entry) {
            vec![built_in]
        } else if entry == "properties" {
            if config.source.is_written(&["verify", "properties"]) {
                notes.push(format!("there is no {}: checking the built-in ten", path.display()));
            }
            specification::built_in()
        } else {
            let error = Error::new(format!("there is no {}", path.display()));
            return Err(blame(error.fix("name a file, a folder, or one of phi1 to phi10")));
        };
        for new in found {
            let name = new.property.name();
            if all.iter().any(|old| old.property.name() == name) {
                let error = Error::new(format!("two properties are called {name}"));
                return Err(blame(error.fix("list each once, or rename one of the files")));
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
        named(&known, name).ok_or_else(|| {
            let names = known.iter().map(|each| each.property.name());
            config.source.blame(&["sample", "reject"], config::unknown("property", name, names))
        })
    };
    config.sample.reject.0.iter().map(find).collect()
}

fn named(specifications: &[Specification], name: &str) -> Option<Specification> {
    let canonical = specification::canonical_name(name);
    let find = |name: &str| specifications.iter().find(|each| each.property.name() == name);
    find(name).or_else(|| find(&canonical)).cloned()
}

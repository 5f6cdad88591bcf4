//! Choosing properties by name, by path or by region.

use std::path::{Path, PathBuf};

use acasxu_core::{Error, Result, files};
use acasxu_domain::acas::specification::{Units, built_in, canonical_name, load_in};
use acasxu_domain::{Notes, Policy, Region, Specification};
use serde::Deserialize;

use super::values::{Names, one_of};

/// Where `acasxu init` puts the study's properties.
pub(crate) const USUAL_FOLDER: &str = "properties";

/// The config that the program looks for in the working folder.
pub(crate) const CONFIG_FILE: &str = "pipeline.toml";

/// A property, or what a user calls some: a name such as `phi5`, a file or a folder.
#[derive(Clone, Debug)]
pub enum PropertySource {
    /// A name or a path.
    Named(String),
    /// A property that has been read, or built in code.
    Given(Box<Specification>),
}

impl From<&str> for PropertySource {
    fn from(name: &str) -> Self {
        Self::Named(name.into())
    }
}

/// Where properties are found by name.
#[derive(Clone, Debug, Default, clap::Args, Deserialize)]
#[command(about = None, long_about = None, next_help_heading = "Properties")]
pub struct PropertyLibrary {
    /// The folder of properties to pick from [default: those of the config, or else the study's
    /// ten]
    #[arg(long, value_name = "DIR")]
    pub properties: Option<PathBuf>,

    /// The units of VNN-LIB files [default: normalised, unless the file says otherwise]
    #[arg(long, value_name = "UNITS", value_parser = one_of::<Units>(&["normalised", "physical"]))]
    pub vnnlib_units: Option<Units>,

    /// The config whose `verify.properties` are picked from, if it is not `./pipeline.toml`.
    #[arg(skip)]
    #[serde(skip)]
    pub config: Option<PathBuf>,
}

impl PropertyLibrary {
    /// The properties that `sources` name, or with none, all. What was assumed is added to `notes`.
    pub fn choose(
        &self,
        sources: &[PropertySource],
        notes: &mut Notes,
    ) -> Result<Vec<Specification>> {
        let is_path = |name: &str| Path::new(name).exists() || name.contains(['/', '\\', '.']);
        let is_name = |each: &_| matches!(each, PropertySource::Named(name) if !is_path(name));
        let needs_known = sources.is_empty() || sources.iter().any(is_name);
        let known = if needs_known { self.all(notes)? } else { Vec::new() };
        let mut chosen: Vec<Specification> = Vec::new();
        for source in sources {
            let found = match source {
                PropertySource::Given(given) => vec![Specification::clone(given)],
                PropertySource::Named(name) if is_path(name) => {
                    let read = load_in(name.as_ref(), self.vnnlib_units)?;
                    notes.extend(read.iter().filter_map(Specification::note));
                    read
                }
                PropertySource::Named(name) => {
                    // A config may list only some of the ten.
                    let found = named(name, &known);
                    vec![found.or_else(|error| named(name, &built_in()).map_err(|_| error))?]
                }
            };
            chosen.extend(Vec::from_iter(found.into_iter().filter(|new| !chosen.contains(new))));
        }
        Ok(if sources.is_empty() { known } else { chosen })
    }

    /// The one property that `source` names.
    pub fn choose_one(&self, source: &PropertySource, notes: &mut Notes) -> Result<Specification> {
        let chosen = self.choose(std::slice::from_ref(source), notes)?;
        <[_; 1]>::try_from(chosen).map(|[only]| only).map_err(|all| {
            Error::new(format!("that names {} properties, and one is needed", all.len()))
                .fix("name one, or its file")
        })
    }

    /// The properties for each model of a [placed](Policy::placed) policy, in the order of its
    /// sources: those that apply in the model's region. A single model gets all that are named.
    pub(super) fn choose_for(
        &self,
        policy: &Policy,
        sources: &[PropertySource],
        notes: &mut Notes,
    ) -> Result<Vec<Vec<Specification>>> {
        let chosen = self.choose(sources, notes)?;
        let takes_all = !sources.is_empty() && !policy.is_per_region();
        let of_region = |(region, _): (Option<Region>, _)| {
            let applies = |each: &&Specification| region.is_none_or(|at| each.applies_to(at));
            Vec::from_iter(chosen.iter().filter(|each| takes_all || applies(each)).cloned())
        };
        let lists = Vec::from_iter(policy.sources().into_iter().map(of_region));
        match policy.single() {
            _ if lists.iter().any(|list| !list.is_empty()) => Ok(lists),
            Ok((Some(region), _)) => {
                Err(Error::new(format!("no property applies to region {region}"))
                    .fix("name one with --property"))
            }
            _ => Err(Error::new(format!("no property applies to a region of {}", policy.given_as))
                .fix("to check a property where it does not apply, name it and pick one --region")),
        }
    }

    fn all(&self, notes: &mut Notes) -> Result<Vec<Specification>> {
        let config = self.config.as_deref().unwrap_or(CONFIG_FILE.as_ref());
        let own = match &self.properties {
            Some(folder) => load_in(folder, self.vnnlib_units)?,
            None if config.exists() => self.of_config(config).map_err(|e| e.in_file(config))?,
            None => {
                notes.extend(unused_folder());
                built_in()
            }
        };
        notes.extend(own.iter().filter_map(Specification::note));
        Ok(own)
    }

    /// Those of `verify.properties`, whatever the rest of the config is like.
    fn of_config(&self, config: &Path) -> Result<Vec<Specification>> {
        let table = files::read_text(config)?.parse::<toml::Table>().map_err(|error| {
            Error::new(error.message().trim()).fix("correct it, or give --properties")
        })?;
        let entries = match table.get("verify").and_then(|verify| verify.get("properties")) {
            Some(written) => Names::try_from(written.clone())?.0,
            None => vec![USUAL_FOLDER.into()],
        };
        let base = config.parent().unwrap_or(config);
        let each = entries.iter().map(|entry| of_entry(entry, base, self.vnnlib_units));
        Ok(each.collect::<Result<Vec<_>>>()?.concat())
    }
}

/// What to say, where there is no config, of a folder of properties other than the study's.
pub(crate) fn unused_folder() -> Option<String> {
    load_in(USUAL_FOLDER.as_ref(), None).is_ok_and(|own| own != built_in()).then(|| {
        format!("./{USUAL_FOLDER} is not used, since neither a config nor a flag names it")
    })
}

/// What an entry of a config's `verify.properties` names: a path from `base`, or built-in ones.
pub(crate) fn of_entry(
    entry: &str,
    base: &Path,
    units: Option<Units>,
) -> Result<Vec<Specification>> {
    let path = base.join(entry);
    match named(entry, &built_in()) {
        _ if path.exists() => load_in(&path, units),
        Ok(one) => Ok(vec![one]),
        Err(_) if entry == USUAL_FOLDER => Ok(built_in()),
        Err(_) => Err(Error::new(format!("there is no {}", path.display()))
            .fix("name a file, a folder, or one of phi1 to phi10")),
    }
}

/// The one of `known` with this name, in any of its spellings.
pub(crate) fn named(name: &str, known: &[Specification]) -> Result<Specification> {
    let find = |name: &str| known.iter().find(|each| each.property.name() == name);
    find(name).or_else(|| find(&canonical_name(name))).cloned().ok_or_else(|| {
        let names: Vec<&str> = known.iter().map(|each| each.property.name()).collect();
        Error::new(format!("there is no property `{name}`"))
            .fix(format!("give the path of a file, or one of: {}", names.join(", ")))
    })
}

//! Flags that choose properties.

use std::path::{Path, PathBuf};

use super::output;
use crate::acas::Region;
use crate::acas::specification::{Specification, Units, built_in, canonical_name, load_in};
use crate::error::{Error, Result};

/// Where `acasxu init` puts the study's properties.
const USUAL_FOLDER: &str = "properties";

#[derive(clap::Args, Clone, Default, PartialEq)]
#[command(next_help_heading = "Properties")]
pub(super) struct PropertyOptions {
    /// The model's region, which picks the properties that apply there [default: as its file says]
    #[arg(long)]
    pub region: Option<Region>,

    /// A property to use whatever the region: a name such as phi5, a TOML or VNN-LIB file, or a folder
    #[arg(long, short, value_name = "NAME|FILE")]
    pub property: Vec<String>,

    #[command(flatten)]
    pub library: Library,
}

// Where properties are found by name. (A doc comment would become a command's help.)
#[derive(clap::Args, Clone, Default, PartialEq)]
pub(super) struct Library {
    /// The folder of properties to pick from [default: ./properties, or else the study's ten]
    #[arg(long, value_name = "DIR")]
    properties: Option<PathBuf>,

    /// The units of VNN-LIB files [default: normalised, unless the file says otherwise]
    #[arg(long, value_name = "UNITS")]
    pub vnnlib_units: Option<Units>,
}

impl PropertyOptions {
    /// The region of a model whose file gives `stored`, and the properties to check on it.
    pub fn choose(&self, stored: Option<Region>) -> Result<(Option<Region>, Vec<Specification>)> {
        if let Some((asked, stored)) = self.region.zip(stored).filter(|(a, b)| a != b) {
            output::warn(format_args!("the model was made for region {stored}, not {asked}"));
        }
        let region = self.region.or(stored);
        let mut chosen = self.library.named(&self.property)?;
        if let Some(region) = region.filter(|_| self.property.is_empty()) {
            chosen.retain(|specification| specification.applies_to(region));
            if chosen.is_empty() {
                return Err(Error::new(format!("no property applies to region {region}"))
                    .fix("name one with --property"));
            }
        }
        chosen.iter().filter_map(Specification::note).for_each(output::note);
        Ok((region, chosen))
    }
}

impl Library {
    /// The properties with these names or in these files, or with none given, all.
    pub fn named(&self, names: &[String]) -> Result<Vec<Specification>> {
        if names.is_empty() {
            return self.all();
        }
        let mut chosen: Vec<Specification> = Vec::new();
        let mut known: Option<Vec<Specification>> = None;
        for name in names {
            let is_path = Path::new(name).exists() || name.contains(['/', '\\', '.']);
            let found = match (is_path, &mut known) {
                (true, _) => load_in(name.as_ref(), self.vnnlib_units)?,
                (false, Some(known)) => vec![find(name, known)?],
                (false, unread) => vec![find(name, unread.insert(self.all()?))?],
            };
            for next in found {
                if !chosen.contains(&next) {
                    chosen.push(next);
                }
            }
        }
        Ok(chosen)
    }

    fn all(&self) -> Result<Vec<Specification>> {
        let usual = Path::new(USUAL_FOLDER);
        match &self.properties {
            Some(folder) => load_in(folder, self.vnnlib_units),
            None if usual.is_dir() => {
                let (own, published) = (load_in(usual, self.vnnlib_units)?, built_in());
                if own != published {
                    output::note(format_args!(
                        "the properties in ./{USUAL_FOLDER} are used, and differ from the study's"
                    ));
                }
                Ok(own)
            }
            None => Ok(built_in()),
        }
    }
}

fn find(name: &str, known: &[Specification]) -> Result<Specification> {
    let wanted = canonical_name(name);
    known.iter().find(|each| each.property.name() == wanted).cloned().ok_or_else(|| {
        let names: Vec<&str> = known.iter().map(|each| each.property.name()).collect();
        Error::new(format!("there is no property `{name}`"))
            .fix(format!("give the path of a file, or one of: {}", names.join(", ")))
    })
}

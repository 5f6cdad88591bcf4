//! Choosing properties by name, by path or by region.

use std::path::{Path, PathBuf};

use crate::acas::Region;
use crate::acas::specification::{Specification, Units, built_in, canonical_name, load_in};
use crate::error::{Error, Result};

/// Where `acasxu init` puts the study's properties.
const USUAL_FOLDER: &str = "properties";

/// Where properties are found by name.
#[derive(Clone, Debug, Default)]
pub(crate) struct PropertyLibrary {
    /// The default is `./properties`, or else the study's ten.
    pub folder: Option<PathBuf>,
    pub vnnlib_units: Option<Units>,
}

impl PropertyLibrary {
    /// The properties with these names or in these files. With none given, they are all that apply
    /// in `region`. What was assumed is added to `notes`.
    pub fn choose(
        &self,
        names: &[String],
        region: Option<Region>,
        notes: &mut Vec<String>,
    ) -> Result<Vec<Specification>> {
        let is_path = |name: &String| Path::new(name).exists() || name.contains(['/', '\\', '.']);
        let needs_known = names.is_empty() || !names.iter().all(is_path);
        let known = if needs_known { self.all(notes)? } else { Vec::new() };
        let mut chosen: Vec<Specification> = Vec::new();
        for name in names {
            let found = match is_path(name) {
                true => load_in(name.as_ref(), self.vnnlib_units)?,
                false => vec![named(name, &known)?],
            };
            chosen.extend(Vec::from_iter(found.into_iter().filter(|new| !chosen.contains(new))));
        }
        if names.is_empty() {
            chosen = known;
            chosen.retain(|each| region.is_none_or(|region| each.applies_to(region)));
        }
        if let (Some(region), []) = (region, &chosen[..]) {
            return Err(Error::new(format!("no property applies to region {region}"))
                .fix("name one with --property"));
        }
        notes.extend(chosen.iter().filter_map(Specification::note));
        Ok(chosen)
    }

    fn all(&self, notes: &mut Vec<String>) -> Result<Vec<Specification>> {
        let usual = Path::new(USUAL_FOLDER);
        let Some(folder) = self.folder.as_deref().or(usual.is_dir().then_some(usual)) else {
            return Ok(built_in());
        };
        let own = load_in(folder, self.vnnlib_units)?;
        if self.folder.is_none() && own != built_in() {
            notes.push(format!(
                "the properties in ./{USUAL_FOLDER} are used, and differ from the study's"
            ));
        }
        Ok(own)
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

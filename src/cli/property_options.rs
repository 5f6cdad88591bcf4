//! Flags that choose properties.

use std::path::PathBuf;

use super::output;
use crate::acas::Region;
use crate::acas::specification::{Specification, Units};
use crate::error::Result;
use crate::operations::properties::PropertyLibrary;

#[derive(clap::Args)]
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
#[derive(clap::Args)]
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
        let region = self.region.or(stored);
        Ok((region, self.library.choose(&self.property, region)?))
    }
}

impl Library {
    /// The properties with these names, or with none given, all of `region`.
    pub fn choose(&self, names: &[String], region: Option<Region>) -> Result<Vec<Specification>> {
        let library =
            PropertyLibrary { folder: self.properties.clone(), vnnlib_units: self.vnnlib_units };
        let mut notes = Vec::new();
        let chosen = library.choose(names, region, &mut notes);
        notes.iter().for_each(output::note);
        chosen
    }
}

//! Flags that say how to read a model.

use std::path::Path;

use super::output;
use crate::acas::Region;
use crate::acas::import::{ImportOptions, LoadedModel, Outputs};
use crate::error::Result;
use crate::operations::model_files::load_one;

#[derive(clap::Args, Clone, Debug, Default)]
#[command(next_help_heading = "Reading the model")]
pub(super) struct ModelOptions {
    /// The model's inputs in its own order, which may include x, y, sin_psi, previous, tau and so on [default: by name, or rho,theta,psi,v_own,v_int]
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    input_order: Option<Vec<String>>,

    /// The advisory for each of its outputs [default: by name, or COC,WL,WR,SL,SR]
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    advisory_order: Option<Vec<String>>,

    /// It takes the networks' normalised inputs [default: trees do not; a network's own answers decide]
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true)]
    #[arg(default_missing_value = "true", alias = "normalized-inputs")]
    normalised_inputs: Option<bool>,

    /// It gives the networks' normalised costs [default: trees do not; a network's own answers decide]
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true)]
    #[arg(default_missing_value = "true", alias = "normalized-costs")]
    normalised_costs: Option<bool>,

    /// What its outputs are [default: as its file says]
    #[arg(long, value_name = "KIND")]
    outputs: Option<Outputs>,

    /// Keep the trees after the best round of a training that stopped early
    #[arg(long)]
    all_trees: bool,
}

impl ModelOptions {
    /// The flags that make no sense for a model taken as it is.
    pub const ADAPTING: [&str; 5] =
        ["input_order", "advisory_order", "normalised_inputs", "normalised_costs", "outputs"];

    pub fn import(&self) -> ImportOptions {
        ImportOptions {
            input_order: self.input_order.clone(),
            advisory_order: self.advisory_order.clone(),
            normalised_inputs: self.normalised_inputs,
            normalised_costs: self.normalised_costs,
            outputs: self.outputs,
            all_trees: self.all_trees,
        }
    }

    /// Reads a model of the five inputs for `region`, or else for its own, and says what was assumed.
    pub fn load(&self, path: &Path, region: Option<Region>) -> Result<LoadedModel> {
        let loaded = self.load_any(path, region)?;
        loaded.model.check_has_region().map_err(|error| error.in_file(path))?;
        Ok(loaded)
    }

    /// The same, but with no `region` a model of all regions stays one.
    pub fn load_any(&self, path: &Path, region: Option<Region>) -> Result<LoadedModel> {
        let mut loaded = load_one(path, region, &self.import())?;
        if let Some((asked, stored)) = region.zip(loaded.region).filter(|(a, b)| a != b) {
            output::warn(format_args!("the model was made for region {stored}, not {asked}"));
        }
        if let Some(region) = region.or(loaded.region) {
            loaded = loaded.in_region(region)?;
        }
        tell(path, &loaded.notes);
        Ok(loaded)
    }
}

/// Prints notes about a file.
pub(super) fn tell(path: &Path, notes: &[String]) {
    notes.iter().for_each(|note| output::note(format_args!("{}: {note}", path.display())));
}

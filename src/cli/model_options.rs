//! Flags that say where models are, and how to read them.

use std::path::{Path, PathBuf};

use acasxu_core::Result;
use acasxu_domain::acas::import::Outputs;
use acasxu_domain::{ImportOptions, Policy};

use super::output;
use crate::operations::Oracle;
use crate::operations::values::one_of;
use crate::pipeline::Lookup;

/// What the help says of every argument that is a model.
pub(super) const MODEL_HELP: &str = "A model's file, a folder of them, a path with {region} in it, \
    `network`, `demo`, or the name of a model in the output folder";

#[derive(clap::Args)]
pub(super) struct ModelOptions {
    #[command(flatten)]
    pub lookup: Lookup,

    #[command(flatten)]
    pub reading: Reading,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Reading the model")]
pub(super) struct Reading {
    /// The model's inputs in its own order, which may include x, y, sin_psi, previous, tau and so
    /// on [default: by name, or rho,theta,psi,v_own,v_int]
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    input_order: Option<Vec<String>>,

    /// The unit of each input in its own order, such as m,deg,deg,m/s,m/s [default: by name, or
    /// ft,rad,rad,ft/s,ft/s]
    #[arg(long, value_name = "UNITS", value_delimiter = ',')]
    input_units: Option<Vec<String>>,

    /// The advisory for each of its outputs [default: by name, or COC,WL,WR,SL,SR]
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    advisory_order: Option<Vec<String>>,

    /// The model takes inputs scaled as the published networks do [default: true for a network
    /// with no scaler]
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true)]
    #[arg(default_missing_value = "true", alias = "normalized-inputs")]
    normalised_inputs: Option<bool>,

    /// The model gives costs scaled as the published networks do [default: true for a network
    /// with normalised inputs]
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true)]
    #[arg(default_missing_value = "true", alias = "normalized-costs")]
    normalised_costs: Option<bool>,

    /// What its outputs are: real costs, class scores of which the highest wins, or negated scores
    /// [default: as its file says]
    #[arg(long, value_name = "KIND")]
    #[arg(value_parser = one_of::<Outputs>(&["costs", "scores", "negated-scores"]))]
    outputs: Option<Outputs>,

    /// Keep the trees after the best round of a training that stopped early
    #[arg(long)]
    all_trees: bool,
}

impl Reading {
    fn options(&self) -> ImportOptions {
        ImportOptions {
            input_order: self.input_order.clone(),
            input_units: self.input_units.clone(),
            advisory_order: self.advisory_order.clone(),
            normalised_inputs: self.normalised_inputs,
            normalised_costs: self.normalised_costs,
            outputs: self.outputs,
            all_trees: self.all_trees,
        }
    }
}

impl ModelOptions {
    /// The policy with this `name`, in the regions that were asked for.
    pub fn open(&self, name: &Path) -> Result<Policy> {
        Ok(self.open_with_oracle(name, None)?.0)
    }

    /// The same, and the oracle: the one with that name, or else the usual one.
    pub fn open_with_oracle(&self, name: &Path, oracle: Option<&Path>) -> Result<(Policy, Oracle)> {
        let (lookup, reading) = (&self.lookup, &self.reading.options());
        let policy = lookup.open(name, reading)?;
        Lookup::check_reading([name], reading)?;
        lookup.check_used([name].into_iter().chain(oracle), reading)?;
        output::notes(&lookup.release_note([name].into_iter().chain(oracle)));
        Ok((policy, self.oracle(oracle)?))
    }

    /// The oracle with this `name`, or else the usual one.
    pub fn oracle(&self, name: Option<&Path>) -> Result<Oracle> {
        let named = name.map(|name| self.lookup.find(name, &ImportOptions::default()));
        Ok(self.lookup.oracle(named.transpose()?))
    }

    /// The policies with these `names`, each with all its regions.
    pub fn find_all(&self, names: &[PathBuf]) -> Result<Vec<Policy>> {
        let reading = &self.reading.options();
        let mut policies: Vec<_> =
            names.iter().map(|name| self.lookup.find(name, reading)).collect::<Result<_>>()?;
        output::notes(&self.lookup.release_note(names.iter().map(PathBuf::as_path)));
        Policy::share_options(&mut policies);
        self.lookup.check_used(names.iter().map(PathBuf::as_path), reading).map(|()| policies)
    }
}

//! `[sample] from`: the user's own rows.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use acasxu_core::{Error, Property, Result, files};
use acasxu_domain::Region;
use acasxu_domain::acas::sampler::{Samples, Split, Table};

use super::config::{Config, REGION, Recipe};
use super::store::Inputs;
use super::study::Study;

/// A table that all regions share, which is read once.
pub(super) type SharedTable = OnceLock<Result<Arc<Table>>>;

impl Study {
    fn rows_path(&self, region: Region) -> Option<PathBuf> {
        self.config.sample.from.as_ref().map(|pattern| self.config.path(pattern, region))
    }

    /// What the rows of `region` depend on, if they are the user's.
    pub(super) fn row_inputs(&self, region: Region) -> Result<Inputs> {
        let Some(path) = self.rows_path(region) else { return Ok(Inputs::default()) };
        let inputs =
            Inputs::default().hash(format!("the rows of {region}"), &self.hashes.of(&path)?);
        Ok(inputs.value("whether the regions share them", self.shares_rows()))
    }

    /// Refuses to write the file with this `name` if the rows or the oracle of `region` are in it.
    pub(super) fn check_is_no_source(&self, name: &str, region: Region) -> Result<()> {
        let mut sources = self.rows_path(region).into_iter().chain(self.oracles.own_path(region));
        sources
            .try_for_each(|source| files::check_distinct(&self.folder.path(name), &source))
            .map_err(|error| error.fix("choose another folder with --out"))
    }

    fn shares_rows(&self) -> bool {
        self.config.sample.from.as_ref().is_some_and(|pattern| !pattern.contains(REGION))
    }

    /// The user's rows of `region`, if there is a table. Those in `properties` are counted.
    pub(super) fn own_samples(
        &self,
        region: Region,
        properties: &[Property],
    ) -> Option<Result<Samples>> {
        let (path, is_shared, settings) =
            (self.rows_path(region)?, self.shares_rows(), &self.config.sample);
        let read = || Table::read(&path, is_shared, &self.request.cancel).map(Arc::new);
        let table = if is_shared { self.shared_table.get_or_init(read).clone() } else { read() };
        let samples = table.and_then(|table| {
            if is_shared && !table.has_regions() && self.config.regions.0.len() > 1 {
                return Err(Error::new("the table does not say which region its rows are from").fix(
                    "name its one region, as in regions = \"1_1\"; or add the columns previous and \
                     tau; or put {region} in the path",
                ));
            }
            let (count, train_fraction) = (settings.count.0 as usize, settings.train_fraction);
            let split = Split { seed: self.config.seed, count, train_fraction, properties };
            let mut samples = table.samples(region, &split)?;
            samples.report.from.clone_from(&settings.from);
            Ok(samples)
        });
        Some(samples.map_err(|error| error.in_file(&path)))
    }
}

/// Takes out of `config` whatever would ask an oracle, and gives the line that says so.
pub(super) fn without_oracle(config: &mut Config) -> String {
    let mut line =
        "the rows of `sample.from` come with no oracle (`networks.files` names one), so \
        none is verified, mapped or flown beside the models"
            .to_owned();
    for model in &mut config.models {
        let Recipe::Train { extra, .. } = &mut model.recipe else { continue };
        if std::mem::take(extra) != Default::default() {
            line += &format!("; {} gets no extra rows or rounds", model.name);
        }
        if model.encounters.take().is_some() {
            line += &format!("; {} is not trained on encounters", model.name);
        }
    }
    line
}

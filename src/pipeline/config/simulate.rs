//! `[simulate]`

use std::path::Path;

use serde::Deserialize;

use super::values::{Count, Names};
use crate::acas::Region;
use crate::error::{Error, Result};
use crate::operations::simulate::Encounters;
use crate::simulate::{Conditions, Source};

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct SimulateSettings {
    encounters: Names,
    count: Count,
    seed: Option<u64>,
    taus: Vec<u32>,
    noise: Option<String>,
    delay: u32,
}

/// What the stage flies.
#[derive(Default)]
pub(crate) struct Flights {
    pub conditions: Conditions,
    /// Each set or file, with the regions that it needs.
    pub sources: Vec<(Source, Vec<Region>)>,
    /// What reading the files had to assume.
    pub notes: Vec<String>,
}

impl SimulateSettings {
    /// Files are found from `base`. `seed` is the study's.
    pub fn resolve(&self, base: &Path, seed: u64) -> Result<Flights> {
        let noise = Conditions::noise_of(self.noise.as_deref().unwrap_or_default());
        let conditions = Conditions {
            seed: self.seed.unwrap_or(seed),
            taus: Conditions::taus_of(&self.taus)?,
            noise: noise.map_err(|error| error.at_key("noise"))?,
            delay: self.delay,
        };
        conditions.check()?;
        let mut flights = Flights { conditions, ..Flights::default() };
        for written in &self.encounters.0 {
            let encounters = Encounters::named_in(written, base);
            let encounters = encounters.map_err(|error| error.at_key("encounters"))?;
            let key = if matches!(encounters, Encounters::Set(_)) { "count" } else { "encounters" };
            let (mut source, notes) = encounters.open(self.count.0).map_err(|e| e.at_key(key))?;
            if let Source::List { name, .. } = &mut source {
                name.clone_from(written);
            }
            if flights.sources.iter().any(|other| other.0.name() == source.name()) {
                let error = Error::new(format!("{written} is listed twice")).fix("list it once");
                return Err(error.at_key("encounters"));
            }
            flights.notes.extend(notes.iter().map(|note| format!("{written}: {note}")));
            let regions = source.regions(&flights.conditions);
            flights.sources.push((source, regions));
        }
        Ok(flights)
    }
}

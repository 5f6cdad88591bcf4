//! `[simulate]`

use std::path::Path;

use acasxu_core::{Error, Result};
use acasxu_domain::simulate::Source;
use acasxu_domain::{Conditions, Guard, Region};

use crate::operations::{Encounters, FlightSettings, SimulateOptions};

/// What the stage flies.
#[derive(Default)]
pub(crate) struct Flights {
    pub conditions: Conditions,
    /// With this, each model is flown again.
    pub guard: Option<Guard>,
    /// Each set or file, with the regions that it needs.
    pub sources: Vec<(Source, Vec<Region>)>,
    /// What reading the files had to assume.
    pub notes: Vec<String>,
}

impl Flights {
    /// Files are found from `base`. `seed` is the study's.
    pub(super) fn new(settings: &FlightSettings, base: &Path, seed: u64) -> Result<Self> {
        let options = settings.fill(SimulateOptions { seed, ..Default::default() }, base)?;
        let mut flights =
            Self { conditions: options.conditions()?, guard: settings.guard, ..Self::default() };
        for (written, encounters) in settings.encounter_names().iter().zip(&options.encounters) {
            let key = if matches!(encounters, Encounters::Set(_)) { "count" } else { "encounters" };
            let key = if options.count > 0 && options.v_own.or(options.v_int).is_some() {
                "encounters"
            } else {
                key
            };
            let (mut source, notes) =
                encounters.open(options.count, &flights.conditions).map_err(|e| e.at_key(key))?;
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

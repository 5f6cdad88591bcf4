//! Flying policies, and searching for their collisions.

use std::path::PathBuf;

use serde::Deserialize;

use super::policies::{self, Given};
use super::{json, keywords};
use crate::cancel::Cancel;
use crate::error::{Error, Result};
use crate::files::Stream;
use crate::formats::data::table::CsvReader;
use crate::operations::flight_pictures::{Drawing, Easel};
use crate::operations::simulate::{self, Encounters, Policies, SimulateOptions};
use crate::plot::{Layout, MapSettings, Picture};
use crate::report;
use crate::simulate::search::{Found, Ranges};
use crate::simulate::{Conditions, Simulation, Source, file};
use crate::space::Interval;

#[derive(Deserialize)]
struct Keywords {
    #[serde(default)]
    encounters: Vec<String>,
    /// More encounters, as the text of a CSV file.
    table: Option<String>,
    count: u64,
    networks: Option<PathBuf>,
    rows: Option<PathBuf>,
    conditions: ConditionKeywords,
    /// The speeds of ownship and the intruder, and tau, to search within.
    ranges: Option<[Option<Interval>; 3]>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct ConditionKeywords {
    seed: Option<u64>,
    taus: Option<Vec<u32>>,
    noise: String,
    delay: u32,
}

impl Keywords {
    fn options(&self, cancel: Cancel) -> Result<SimulateOptions> {
        let (usual, ConditionKeywords { seed, taus, noise, delay }) =
            (SimulateOptions::default(), &self.conditions);
        let named = self.encounters.iter().map(|name| Encounters::named(name));
        Ok(SimulateOptions {
            encounters: named.collect::<Result<_>>()?,
            count: self.count,
            seed: seed.unwrap_or(usual.seed),
            taus: taus.as_deref().map_or(Ok(usual.taus), Conditions::taus_of)?,
            noise: Conditions::noise_of(noise)?,
            delay: *delay,
            rows: self.rows.clone(),
            cancel,
            ..usual
        })
    }
}

/// What [`fly`] found, and all that is needed to draw it.
pub struct Flights {
    options: String,
    outcome: Outcome,
    /// What was assumed.
    pub notes: Vec<String>,
}

enum Outcome {
    Flown(Vec<Source>, Vec<Simulation>),
    Searched(Ranges, Vec<Found>),
}

/// Flies each policy through the same encounters, or with `ranges`, searches for its collisions.
pub fn fly(given: &[(Option<String>, Given)], options: String, cancel: Cancel) -> Result<Flights> {
    let asked: Keywords = keywords(&options)?;
    let (mut settings, mut notes) = (asked.options(cancel)?, Vec::new());
    let conditions = &settings.conditions()?;
    let mut open = |regions: Vec<_>| {
        let opened = policies::open(given, &regions, asked.networks.as_deref())?;
        notes.extend_from_slice(&opened.notes);
        Ok::<Policies, Error>(opened)
    };
    if let Some(sides) = asked.ranges {
        let ranges = ranges(sides)?;
        let policies = open(ranges.regions(conditions))?.policies;
        let outcome = Outcome::Searched(ranges, simulate::search(&policies, &ranges, &settings)?);
        return Ok(Flights { options, outcome, notes });
    }
    let opened = settings.encounters.iter().map(|each| each.open(settings.count));
    let table = asked.table.clone().map(|text| {
        file::of_table("given", CsvReader::of(Stream::of(std::io::Cursor::new(text)))?)
    });
    let (sources, assumed): (Vec<_>, Vec<_>) = opened.chain(table).collect::<Result<_>>()?;
    if sources.is_empty() {
        return Err(Error::new("there are no encounters").fix("name a set, such as aimed"));
    }
    let Policies { policies, baseline, .. } = open(simulate::regions_of(&sources, conditions))?;
    settings.baseline = baseline;
    let simulations = simulate::simulate_sources(&policies, &sources, &settings, &|_| ())?;
    notes.extend(assumed.concat());
    Ok(Flights { options, outcome: Outcome::Flown(sources, simulations), notes })
}

fn ranges([v_own, v_int, tau]: [Option<Interval>; 3]) -> Result<Ranges> {
    if [v_own, v_int, tau].iter().flatten().any(|side| side.lo < 0.0 || side.is_empty()) {
        return Err(Error::new("a range to search is not from 0 up")
            .fix("give the lower end first, as in (100, 300)"));
    }
    let usual = Ranges::default();
    Ok(Ranges {
        v_own: v_own.unwrap_or(usual.v_own),
        v_int: v_int.unwrap_or(usual.v_int),
        tau: tau.unwrap_or(usual.tau),
    })
}

impl Flights {
    /// The results as `simulate --json` has them, and the notes under its table.
    pub fn results(&self) -> Result<(String, Vec<String>)> {
        Ok(match &self.outcome {
            Outcome::Flown(_, all) => (json(all)?, report::simulation_table(all).notes),
            Outcome::Searched(_, all) => (json(all)?, report::search_table(all).notes),
        })
    }

    /// Draws `what`, for which the same policies may fly again.
    pub fn draw(
        &self,
        given: &[(Option<String>, Given)],
        what: &str,
        layout: &str,
    ) -> Result<Picture> {
        let asked: Keywords = keywords(&self.options)?;
        let conditions = &asked.options(Cancel::default())?.conditions()?;
        let drawing: Drawing = what.parse()?;
        let layout: &Layout = &keywords::<MapSettings>(layout)?.layout()?;
        let regions = match &self.outcome {
            Outcome::Flown(sources, _) => simulate::regions_of(sources, conditions),
            Outcome::Searched(ranges, _) => ranges.regions(conditions),
        };
        let Policies { policies, demo, .. } =
            policies::open(given, &regions, asked.networks.as_deref())?;
        let easel = Easel { policies: &policies, conditions, layout, demo };
        match (&self.outcome, &drawing) {
            (Outcome::Flown(sources, all), _) => easel.draw(&drawing, sources, all),
            (Outcome::Searched(..), Drawing::Separation | Drawing::Nmacs) => {
                Err(Error::new("a search has no distribution to draw, only its collisions")
                    .fix("draw worst or encounter:ID"))
            }
            (Outcome::Searched(_, all), _) => easel.collision(&drawing, all),
        }
    }
}

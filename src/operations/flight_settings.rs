//! What to fly and under which conditions, as flags, `[simulate]` and Python's keywords state it.

use std::path::Path;

use acasxu_core::Result;
use acasxu_domain::{Conditions, EncounterSet, Guard};
use serde::{Deserialize, Deserializer, Serialize};

use super::simulate::{Encounters, SimulateOptions};
use super::values::{Count, Names, Span};

/// The settings that flights share. What is not stated has its default.
#[derive(Clone, Debug, Default, clap::Args, Serialize, Deserialize)]
#[command(about = None, long_about = None)]
#[serde(default, deny_unknown_fields)]
pub struct FlightSettings {
    /// What to fly: aimed (collision courses), wide, turning, vertical, slow, all, or a CSV file.
    /// May be repeated [default: aimed]
    #[arg(long, value_name = "SET|all|FILE")]
    #[serde(deserialize_with = "names")]
    pub encounters: Option<Vec<String>>,

    /// How many encounters of each set [default: 100000, and 20000 in a search]
    #[arg(long, value_name = "N")]
    pub count: Option<Count>,

    /// The seed of the encounters and the noise [default: 1]
    #[arg(long, value_name = "N")]
    pub seed: Option<u64>,

    /// The seconds of tau for the regions *_1 to *_9 [default: 0,1,5,10,20,40,60,80,100]
    #[arg(long, value_name = "SECONDS", value_delimiter = ',')]
    pub taus: Option<Vec<u32>>,

    /// Standard deviations of sensor noise, such as rho=100ft,theta=1deg [default: none]
    #[arg(long, value_name = "INPUT=SIZE,...")]
    pub noise: Option<String>,

    /// The seconds from an advisory to the turn [default: 0]
    #[arg(long, value_name = "SECONDS")]
    pub delay: Option<u32>,

    /// Own speeds of the sets or the search, in ft/s or with a unit [default: 100,1200]
    #[arg(long, value_name = "LOW,HIGH", alias = "v_own")]
    pub v_own: Option<Span>,

    /// The intruder's speeds [default: 0,1200]
    #[arg(long, value_name = "LOW,HIGH", alias = "v_int")]
    pub v_int: Option<Span>,

    /// Also fly each policy with a guard, which overrules it to keep this many feet of separation
    #[arg(long, value_name = "FT")]
    pub guard: Option<Guard>,
}

fn names<'de, D: Deserializer<'de>>(from: D) -> Result<Option<Vec<String>>, D::Error> {
    Names::deserialize(from).map(|names| Some(names.0))
}

impl FlightSettings {
    /// The names of the sets and files, with `all` and lists of sets spelled out.
    pub(crate) fn encounter_names(&self) -> Vec<String> {
        let spelled = |text: &String| match text.split(',').map(str::parse).collect() {
            _ if text == "all" => EncounterSet::ALL.map(|set| set.to_string()).to_vec(),
            Ok::<Vec<EncounterSet>, _>(sets) => sets.iter().map(ToString::to_string).collect(),
            Err(_) => vec![text.clone()],
        };
        self.encounters.iter().flatten().flat_map(spelled).collect()
    }

    /// The `usual` options, with what is stated in their place. Files are found from `base`.
    pub(crate) fn fill(&self, usual: SimulateOptions, base: &Path) -> Result<SimulateOptions> {
        let names = self.encounter_names();
        let named = names.iter().map(|name| Encounters::named_in(name, base));
        let named = named.collect::<Result<_>>().map_err(|error| error.at_key("encounters"))?;
        let noise = self.noise.as_deref().map_or(Ok(usual.noise), Conditions::noise_of);
        Ok(SimulateOptions {
            encounters: if self.encounters.is_some() { named } else { usual.encounters },
            count: self.count.map_or(usual.count, |count| count.0),
            seed: self.seed.unwrap_or(usual.seed),
            taus: self.taus.as_deref().map_or(Ok(usual.taus), Conditions::taus_of)?,
            noise: noise.map_err(|error| error.at_key("noise"))?,
            delay: self.delay.unwrap_or(usual.delay),
            v_own: Span::speeds(&self.v_own, "v_own")?,
            v_int: Span::speeds(&self.v_int, "v_int")?,
            ..usual
        })
    }
}

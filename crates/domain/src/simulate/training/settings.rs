//! `[model.NAME.encounters]`

use acasxu_core::{Result, limits};
use serde::{Deserialize, Serialize};

use crate::acas::Region;
use crate::train::check_range;

/// About how many states a round offers its busiest region, for each new encounter.
const STATES_PER_ENCOUNTER: f64 = 120.0;

/// What says which advisory a training row should have.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Labels {
    Oracle,
    /// The oracle, unless its advisory leaves no way to miss by the margin and another does better.
    #[serde(alias = "look_ahead", alias = "lookahead")]
    LookAhead,
}

/// Flights in plane stay in the regions `*_1`, and those out of plane end as they reach them.
/// So the two are trained apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Plane {
    In,
    Out,
}

impl Plane {
    pub fn of(region: Region) -> Self {
        if region.tau_seconds() == 0 { Self::In } else { Self::Out }
    }

    pub fn words(self) -> &'static str {
        if self == Self::In { "in plane" } else { "out of plane" }
    }

    pub fn regions(self) -> Vec<Region> {
        Region::all().filter(|&region| Self::of(region) == self).collect()
    }
}

/// How a model is trained on encounters.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct EncounterTraining {
    pub labels: Labels,
    /// The miss that look-ahead tries to keep within reach, in feet.
    pub margin: f64,
    /// The fastest turn of the intruder that look-ahead allows for, in degrees a second.
    pub intruder_turn: f64,
    /// With look-ahead, an alert waits until the oracle's costs favour one side by this much.
    pub side_gap: f64,
    /// How often encounters in plane are flown.
    pub rounds: u32,
    /// The same out of plane, where each round but the first trains 40 models.
    pub vertical_rounds: u32,
    /// The new encounters of a round. As many again are drawn near the closest of them.
    pub count: usize,
    /// The share of their states that is kept.
    pub keep: f64,
}

impl Default for EncounterTraining {
    fn default() -> Self {
        Self {
            labels: Labels::LookAhead,
            margin: 3500.0,
            intruder_turn: 0.3,
            side_gap: 0.7,
            rounds: 3,
            vertical_rounds: 2,
            count: 20_000,
            keep: 0.1,
        }
    }
}

impl EncounterTraining {
    pub fn check(&self) -> Result<()> {
        check_range("margin", self.margin, 500.0..=20_000.0)?;
        check_range("intruder_turn", self.intruder_turn, 0.0..=1.0)?;
        check_range("side_gap", self.side_gap, 0.0..=1e6)?;
        check_range("rounds", self.rounds, 0..=100)?;
        check_range("vertical_rounds", self.vertical_rounds, 0..=100)?;
        check_range("count", self.count, 1..=1_000_000)?;
        check_range("keep", self.keep, 1e-6..=1.0)?;
        let fits = limits::SAMPLES.check(self.rows());
        fits.map_err(|error| error.at_key("count").fix("lower `count`, `keep` or `rounds`"))
    }

    pub fn rounds_of(&self, plane: Plane) -> u32 {
        if plane == Plane::In { self.rounds } else { self.vertical_rounds }
    }

    /// About how many rows the rounds add to a region, at most.
    pub fn rows(&self) -> u64 {
        let rounds = f64::from(self.rounds.max(self.vertical_rounds));
        (rounds * self.count as f64 * self.keep * STATES_PER_ENCOUNTER) as u64
    }
}

//! What a simulation finds. Scripts rely on these keys: add, never rename.

use acasxu_core::Interval;
use serde::{Deserialize, Serialize};

use super::conditions::Conditions;
use super::encounter::Encounter;
use super::statistics;

/// A difference is called significant below this p-value.
const SIGNIFICANCE: f64 = 0.05;

/// One policy on one set of encounters. Its size does not grow with their count.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Simulation {
    /// The policy's name.
    pub model: String,
    /// The name of the set, or of the file.
    pub encounters: String,
    /// How many encounters were flown.
    pub count: u64,
    /// Those with a near mid-air collision: closer than 500 ft with no vertical separation.
    pub nmacs: u64,
    /// The NMACs that flying straight would not have had.
    pub induced: u64,
    /// The encounters with any advisory but COC.
    pub alerted: u64,
    /// The mean seconds of such advisories, over all encounters.
    pub alert_seconds: f64,
    /// The encounters in which a turn one way was advised after a turn the other way.
    pub reversals: u64,
    /// How often the guard stepped in, if the policy had one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub guard: Option<Guarded>,
    /// The 95% interval of the chance of an NMAC.
    pub nmac_rate_interval: Interval,
    /// The encounters that are NMACs when ownship flies straight.
    pub unequipped_nmacs: u64,
    /// `nmacs` over `unequipped_nmacs`, if there are any.
    pub risk_ratio: Option<f64>,
    /// Its 95% interval.
    pub risk_ratio_interval: Option<Interval>,
    /// How its NMACs differ from those of the oracle, or of the first policy.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub versus: Option<Comparison>,
    /// The low end of the closest approaches, unless tau was never 0.
    pub separation: Option<Percentiles>,
    /// All the closest approaches.
    pub histogram: Histogram,
    /// The encounters that came closest, at most ten, the closest first.
    pub worst: Vec<CloseCall>,
    /// Where in speed and heading the NMACs started. Cells with none are left out.
    pub nmac_cells: Vec<NmacCell>,
    #[serde(flatten)]
    pub conditions: Conditions,
}

/// What a guard did in a set of encounters.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Guarded {
    /// Its margin, in feet.
    pub margin: f64,
    /// The encounters in which it replaced an advisory.
    pub stepped_in: u64,
    /// The advisories that it replaced, in all.
    pub seconds: u64,
}

/// The NMACs of two policies on the same encounters.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Comparison {
    /// The other policy.
    pub model: String,
    /// The encounters in which only this policy had an NMAC.
    pub only_here: u64,
    /// Those in which only the other had one.
    pub only_there: u64,
    /// The chance of so uneven a split between equally safe policies: McNemar's exact test.
    pub p_value: f64,
    /// Whether that is below 0.05.
    pub significant: bool,
}

impl Comparison {
    pub(super) fn new(model: &str, only_here: u64, only_there: u64) -> Self {
        let p_value = statistics::mcnemar(only_here, only_there);
        let significant = p_value < SIGNIFICANCE;
        Self { model: model.into(), only_here, only_there, p_value, significant }
    }
}

/// The whole feet of separation that a share of the encounters came within.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Percentiles {
    /// One in a thousand.
    pub p0_1: f64,
    /// One in a hundred.
    pub p1: f64,
    /// One in twenty.
    pub p5: f64,
    /// Half.
    pub p50: f64,
}

/// How many encounters came how close.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Histogram {
    /// The distance that each bin ends below. The first starts at 0, and the others are about
    /// even on a logarithmic scale. One ends at 500 ft.
    pub below_feet: Vec<u32>,
    /// The encounters in each bin.
    pub counts: Vec<u64>,
    /// Those past the last bin.
    pub beyond: u64,
}

/// An encounter, and how close it came.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CloseCall {
    /// Its `id` in a file, or else its position counted from 1.
    pub id: String,
    /// The closest approach, in feet.
    pub closest: f64,
    /// How it starts.
    #[serde(flatten)]
    pub start: Encounter,
}

/// The NMACs that started within 100 ft/s of two speeds and 30 degrees of a heading, upward.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct NmacCell {
    /// The lowest own speed. Speeds outside the domain count in the nearest cell.
    pub v_own: f64,
    /// The intruder's lowest speed.
    pub v_int: f64,
    /// The lowest psi, from -180 to 150 degrees.
    pub psi_degrees: f64,
    /// How many there are.
    pub nmacs: u64,
}

impl NmacCell {
    pub const SPEED_STEP: f64 = 100.0;
    pub const DEGREES_STEP: f64 = 30.0;
}

//! The standard sets of encounters.

use std::f64::consts::PI;
use std::fmt;
use std::str::FromStr;

use acasxu_core::random::{self, Random};
use acasxu_core::{Error, Interval, Result};
use rand::Rng;
use serde::{Deserialize, Serialize};

use super::encounter::Encounter;
use super::flight::{Flight, NMAC_FEET};
use crate::acas::{Input, Region};

/// Encounters start just outside the models' range, so that the policy sees all of each.
pub(super) const START_FEET: Interval = Interval::new(Input::Rho.domain().hi, 63_160.0);

/// Straight paths would come closest within this long.
pub(super) const APPROACH_SECONDS: f64 = 150.0;

pub(super) const WIDE_FEET: f64 = 10_000.0;

/// The fastest turn of the intruder in `turning`, in degrees a second.
const INTRUDER_TURN: f64 = 0.3;

/// What encounters are drawn for. Each purpose has random streams of its own under any seed.
#[derive(Clone, Copy)]
pub(super) enum Purpose {
    Test = 0x7465_7374,
    Training = 0x7472_6169,
    Search = 0x7365_6172,
}

/// A standard set of encounters, with uniform headings and speeds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", rename_all = "snake_case")]
pub enum EncounterSet {
    /// Collision courses in plane: each is an NMAC with no advisories.
    Aimed,
    /// Courses in plane that would miss by up to 10,000 ft.
    Wide,
    /// As `Wide`, with an intruder that turns at up to 0.3 degrees a second.
    Turning,
    /// As `Aimed`, with vertical separation lost at the closest approach.
    Vertical,
}

impl EncounterSet {
    pub const ALL: [Self; 4] = [Self::Aimed, Self::Wide, Self::Turning, Self::Vertical];

    /// Its name, such as `aimed`.
    pub const fn name(self) -> &'static str {
        ["aimed", "wide", "turning", "vertical"][self as usize]
    }

    /// The regions that a policy needs to fly it.
    pub fn regions(self) -> Vec<Region> {
        Region::all().filter(|at| self == Self::Vertical || at.tau_seconds() == 0).collect()
    }

    /// The encounter at this position, counted from 0. A larger count begins with the same ones.
    pub fn encounter(self, seed: u64, number: u64) -> Encounter {
        self.draw(&mut random::stream(seed, &[Purpose::Test as u64, self as u64, number]))
    }

    pub(super) fn draw(self, random: &mut Random) -> Encounter {
        let miss = if matches!(self, Self::Aimed | Self::Vertical) { NMAC_FEET } else { WIDE_FEET };
        // Any bearing further from a collision course misses by more.
        let aim = libm::asin(miss / START_FEET.lo);
        loop {
            let mut within = |side: Interval| random.gen_range(side.lo..side.hi);
            let start = Encounter::new([
                within(START_FEET),
                0.0,
                within(Interval::new(-PI, PI)),
                within(Input::OwnSpeed.domain()),
                within(Input::IntruderSpeed.domain()),
            ]);
            let mut start = start.aimed(random.gen_range(-aim..aim));
            let (seconds, straight_miss) = start.straight_approach();
            if seconds > APPROACH_SECONDS || straight_miss >= miss {
                continue;
            }
            if self == Self::Turning {
                start.intruder_turn = random.gen_range(-INTRUDER_TURN..INTRUDER_TURN).to_radians();
            }
            if self != Self::Vertical {
                return start;
            }
            start = start.with_tau(seconds.round() as u32);
            if Flight::collides_unequipped(&start) {
                return start;
            }
        }
    }
}

impl fmt::Display for EncounterSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for EncounterSet {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Self::ALL.into_iter().find(|set| set.name().eq_ignore_ascii_case(text.trim())).ok_or_else(
            || {
                Error::new(format!("`{text}` is not a set of encounters"))
                    .fix("use aimed, wide, turning or vertical")
            },
        )
    }
}

impl TryFrom<String> for EncounterSet {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        text.parse()
    }
}

//! The standard sets of encounters.

use std::f64::consts::PI;
use std::fmt;
use std::str::FromStr;

use acasxu_core::random::{self, Random};
use acasxu_core::{Error, Interval, Result};
use rand::Rng;
use serde::{Deserialize, Serialize};

use super::conditions::Conditions;
use super::encounter::Encounter;
use super::flight::{Flight, NMAC_FEET};
use crate::acas::{Input, Region};

/// Encounters start just outside the models' range, so that the policy sees all of each.
pub(super) const START_FEET: Interval = Interval::new(Input::Rho.domain().hi, 63_160.0);

/// Straight paths would come closest within this long.
pub(super) const APPROACH_SECONDS: f64 = 150.0;

/// Between slow aircraft, the closest approach may be this far off.
pub(super) const LATEST_SECONDS: f64 = 1000.0;

/// Both speeds of `slow` are under this.
const SLOW_SPEED: f64 = 400.0;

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
    /// As `Aimed`, with both speeds under 400 ft/s, and up to 1,000 s to the closest approach.
    Slow,
}

impl EncounterSet {
    pub const ALL: [Self; 5] = [Self::Aimed, Self::Wide, Self::Turning, Self::Vertical, Self::Slow];

    /// Its name, such as `aimed`.
    pub const fn name(self) -> &'static str {
        ["aimed", "wide", "turning", "vertical", "slow"][self as usize]
    }

    /// The regions that a policy needs to fly it.
    pub fn regions(self) -> Vec<Region> {
        Region::all().filter(|at| self == Self::Vertical || at.tau_seconds() == 0).collect()
    }

    /// The encounter at this position, counted from 0. A larger count begins with the same ones.
    pub fn encounter(self, seed: u64, number: u64) -> Encounter {
        self.encounter_under(&Conditions { seed, ..Conditions::default() }, number)
    }

    /// The same within the speeds of `conditions`, which must have passed [`Self::check`].
    pub(super) fn encounter_under(self, conditions: &Conditions, number: u64) -> Encounter {
        let stream = [Purpose::Test as u64, self as u64, number];
        self.draw_within(self.narrowed(conditions), &mut random::stream(conditions.seed, &stream))
    }

    /// Its own speeds, and the intruder's.
    fn speeds(self) -> [Interval; 2] {
        let fastest = if self == Self::Slow { SLOW_SPEED } else { f64::INFINITY };
        [Input::OwnSpeed, Input::IntruderSpeed].map(|speed| speed.domain().split(fastest).0)
    }

    fn narrowed(self, conditions: &Conditions) -> [Interval; 2] {
        let ([v_own, v_int], narrow) = (self.speeds(), Interval::intersect);
        [(v_own, conditions.v_own), (v_int, conditions.v_int)]
            .map(|(all, asked)| narrow(all, asked.unwrap_or(all)))
    }

    /// Refuses speeds that it does not have.
    pub(super) fn check(self, conditions: &Conditions) -> Result<()> {
        let Some(at) = self.narrowed(conditions).iter().position(|side| side.is_empty()) else {
            return Ok(());
        };
        let (name, Interval { lo, hi }) = (["v_own", "v_int"][at], self.speeds()[at]);
        Err(Error::new(format!("the set {self} has {name} only from {lo} to {hi} ft/s"))
            .fix("ask for speeds within those, or fly another set"))
    }

    pub(super) fn draw(self, random: &mut Random) -> Encounter {
        self.draw_within(self.speeds(), random)
    }

    fn draw_within(self, [v_own, v_int]: [Interval; 2], random: &mut Random) -> Encounter {
        let miss = if matches!(self, Self::Wide | Self::Turning) { WIDE_FEET } else { NMAC_FEET };
        let usual = if self == Self::Slow { LATEST_SECONDS } else { APPROACH_SECONDS };
        // At low speeds, few or none would arrive in the usual time.
        let horizon = usual.max(2.0 * START_FEET.lo / (v_own.hi + v_int.hi));
        // Any bearing further from a collision course misses by more.
        let aim = libm::asin(miss / START_FEET.lo);
        loop {
            let mut within =
                |Interval { lo, hi }| if lo < hi { random.gen_range(lo..hi) } else { lo };
            let start = Encounter::new([
                within(START_FEET),
                0.0,
                within(Interval::new(-PI, PI)),
                within(v_own),
                within(v_int),
            ]);
            let mut start = start.aimed(random.gen_range(-aim..aim));
            let (seconds, straight_miss) = start.straight_approach();
            if seconds > horizon || straight_miss >= miss {
                continue;
            }
            if self == Self::Turning {
                start.intruder_turn = random.gen_range(-INTRUDER_TURN..INTRUDER_TURN).to_radians();
            }
            if self != Self::Vertical {
                let end = (seconds + 2.0 * APPROACH_SECONDS) as u32;
                start.seconds = (seconds > APPROACH_SECONDS).then_some(end);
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
                    .fix("use aimed, wide, turning, vertical or slow")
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

//! How an encounter starts.

use std::f64::consts::{PI, TAU};

use acasxu_core::{Error, Result, limits};
use serde::{Deserialize, Serialize};

use crate::acas::Input;

/// No distance or speed may be larger, so that their squares keep their precision.
const LARGEST: f64 = 1e8;

/// The start of an encounter, in feet, radians and seconds. Both speeds stay as they are.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Encounter {
    /// The distance to the intruder.
    pub rho: f64,
    /// The intruder's bearing from own heading, left positive.
    pub theta: f64,
    /// The intruder's heading relative to own.
    pub psi: f64,
    /// Own speed.
    pub v_own: f64,
    /// The intruder's speed.
    pub v_int: f64,
    /// The seconds until vertical separation is lost.
    pub tau: u32,
    /// What tau gains each second: 0 in plane, and -1 out of plane.
    pub tau_rate: i8,
    /// The intruder's rate of turn, in radians a second, left positive.
    pub intruder_turn: f64,
    /// How long it is flown, if not until the aircraft have parted.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub seconds: Option<u32>,
    /// Whether it is flown past the usual end if the aircraft are still closing then. Those of a
    /// file are, since unlike those of a set they may take any time to meet.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(super) goes_on_while_closing: bool,
    /// How many equal ones came before it in its list. Each gets noise of its own.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub(super) repeat: u32,
}

fn is_zero(number: &u32) -> bool {
    *number == 0
}

impl Encounter {
    /// One in plane with a straight intruder, from rho, theta, psi, v_own and v_int.
    pub fn new([rho, theta, psi, v_own, v_int]: [f64; Input::COUNT]) -> Self {
        Self { rho, theta, psi, v_own, v_int, ..Self::default() }
    }

    /// The same start out of plane, with vertical separation lost after `tau` seconds.
    #[must_use]
    pub fn with_tau(self, tau: u32) -> Self {
        Self { tau, tau_rate: if tau > 0 { -1 } else { 0 }, ..self }
    }

    /// The five inputs at the start.
    pub fn inputs(&self) -> [f64; Input::COUNT] {
        [self.rho, self.theta, self.psi, self.v_own, self.v_int]
    }

    /// Refuses one that cannot be flown.
    pub fn check(&self) -> Result<()> {
        let refuse = |name: &str, value: f64, fix: &str| {
            Err(Error::new(format!("{name} is {value}")).fix(fix))
        };
        for (name, size) in [("rho", self.rho), ("v_own", self.v_own), ("v_int", self.v_int)] {
            if !(0.0..=LARGEST).contains(&size) {
                return refuse(name, size, &format!("give a value from 0 to {LARGEST}"));
            }
        }
        for (name, angle) in [("theta", self.theta), ("psi", self.psi)] {
            if !(0.0..=TAU + 1e-3).contains(&angle.abs()) {
                let fix = format!("give radians, or name the unit, as in `{name} (deg)`");
                return refuse(name, angle, &fix);
            }
        }
        if !(0.0..=0.5).contains(&self.intruder_turn.abs()) {
            let fix = "give up to 0.5 radians a second, or name the unit: `intruder_turn (deg/s)`";
            return refuse("intruder_turn", self.intruder_turn, fix);
        }
        if !(-1..=0).contains(&self.tau_rate) {
            return refuse("tau_rate", self.tau_rate.into(), "give 0 in plane, or -1 out of plane");
        }
        limits::FLIGHT_SECONDS.check(self.tau.max(self.seconds.unwrap_or(0)))
    }

    /// The intruder's velocity as ownship sees it, ahead and to the left.
    fn relative_velocity(&self) -> [f64; 2] {
        let (sin, cos) = libm::sincos(self.psi);
        [self.v_int * cos - self.v_own, self.v_int * sin]
    }

    /// The same with the intruder `off` radians from the bearing of a straight collision course.
    pub(super) fn aimed(self, off: f64) -> Self {
        let [ahead, left] = self.relative_velocity();
        Self { theta: wrapped(libm::atan2(-left, -ahead) + off), ..self }
    }

    /// How fast the aircraft move relative to each other.
    pub(super) fn relative_speed(&self) -> f64 {
        let [ahead, left] = self.relative_velocity();
        (ahead * ahead + left * left).sqrt()
    }

    /// The angle that [`Self::aimed`] would take to give this bearing.
    pub(super) fn aim(&self) -> f64 {
        wrapped(self.theta - self.aimed(0.0).theta)
    }

    /// When straight paths would come closest, and how close.
    pub(super) fn straight_approach(&self) -> (f64, f64) {
        let (sin, cos) = libm::sincos(self.aim());
        (self.rho * cos / self.relative_speed(), self.rho * sin.abs())
    }

    /// Numbers that are equal only for equal encounters.
    pub(super) fn identity(&self) -> [u64; 7] {
        let [a, b, c, d, e] = self.inputs().map(f64::to_bits);
        let rest = u64::from(self.tau) << 32 | u64::from(self.repeat);
        [a, b, c, d, e, self.intruder_turn.to_bits(), rest]
    }
}

/// The same direction, from -pi to pi.
pub(super) fn wrapped(angle: f64) -> f64 {
    if angle.abs() <= PI { angle } else { (angle + PI).rem_euclid(TAU) - PI }
}

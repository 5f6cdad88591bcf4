//! The proof for a policy with a guard, which needs no search. `docs/reach.md` has the argument.
//!
//! The guard never loses an escape that it has. What depends on numbers is checked here: that the
//! margin leaves 500 ft, and that every flight has an escape when it comes into range.

use acasxu_core::{Error, ErrorKind, Interval, Result};

use super::geometry::bulge;
use crate::acas::{Advisory, Input};
use crate::simulate::Guard;
use crate::simulate::flight::NMAC_FEET;

/// More than rounding can ever take from the miss of the plan that is being followed, in feet.
const ROUNDING_FEET: f64 = 1.0;

/// The inequality for the starts is checked on this many parts of the own speeds.
const PARTS: u32 = 200;

/// The least margin that keeps the true arcs 500 ft apart.
pub(super) fn least_margin() -> f64 {
    let charge = Guard::TURN_CHARGE * f64::from(Guard::TURN_SECONDS + 1);
    let bulge = bulge(Input::OwnSpeed.domain().hi, Advisory::StrongLeft);
    (NMAC_FEET + bulge + charge + ROUNDING_FEET).ceil()
}

/// Proves that no policy collides with `guard` around it, or says why that cannot be done.
pub(super) fn prove(guard: Guard, [v_own, v_int]: [Interval; 2]) -> Result<()> {
    let least = least_margin();
    if guard.margin() < least {
        let cause = format!(
            "a guard with a margin of {} ft cannot be proved to keep 500 ft on the true arcs",
            guard.margin()
        );
        return Err(
            Error::new(cause).fix(format!("give a margin of {least} ft or more, such as 1000"))
        );
    }
    let at = |part: u32| v_own.lo + v_own.width() * f64::from(part) / f64::from(PARTS);
    let has_escape =
        |part| starts_can_miss_by(least, Interval::new(at(part), at(part + 1)), v_int.hi);
    if (0..PARTS).all(has_escape) {
        return Ok(());
    }
    let error = Error::new("at these speeds, a start may have no escape");
    Err(error.of_kind(ErrorKind::Unsupported).fix("ask for speeds within the models' domain"))
}

/// Whether, from every state that has just come into range, one of three plans misses by `miss`:
/// straight on, or a hard quarter turn to either side.
///
/// An intruder that comes close to both turns flies across ownship's first heading, about a turn's
/// radius ahead. By the time that it can be anywhere near, flying straight is far beyond that line.
pub(super) fn starts_can_miss_by(miss: f64, v_own: Interval, v_int: f64) -> bool {
    let miss = miss + bulge(v_own.hi, Advisory::StrongLeft) + ROUNDING_FEET;
    let (closing, rate) = (v_own.hi + v_int, Advisory::StrongLeft.turn_rate().to_radians());
    // The first state in range may be a second's flight inside it.
    let soonest = (Input::Rho.domain().hi - closing - miss) / closing;
    let (sin, cos) = libm::sincos((soonest * rate).min(std::f64::consts::FRAC_PI_2));
    // From then on, the turns are this far to their sides, and differ by this in how far ahead.
    let (aside, stagger) = (v_own.lo / rate * (1.0 - cos), v_own.hi / rate * (1.0 - sin));
    let slant = (stagger + 2.0 * miss) / (2.0 * (aside - miss));
    let lead = v_own.lo * (soonest - 1.0 / rate);
    aside > miss && lead - miss > miss * libm::hypot(1.0, slant)
}

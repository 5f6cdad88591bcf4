//! The extent of a map that takes in all its alerts.

use acasxu_core::{Interval, Result};
use acasxu_domain::{Advisory, Input, Policy};

use super::axis::Scale;
use super::map::Map;
use super::models;
use super::plane::Plane;

/// The cells along each side of the coarse map in which alerts are looked for.
const CELLS: usize = 122;
/// The ends are multiples of this many feet.
const STEP: f64 = 2500.0;

/// `map` with the ends of its axes settled. One that does not follow the advisories is unchanged.
pub(super) fn settled(map: &Map, policies: &[Policy]) -> Result<Map> {
    let mut settled = Map { follows_advisories: false, ..map.clone() };
    if !map.follows_advisories {
        return Ok(settled);
    }
    let reach = Input::Rho.domain().hi;
    let whole = |scale| Scale { range: Interval::new(-reach, reach), cells: CELLS, ..scale };
    // Own aircraft is always in view.
    let mut found = [Interval::point(0.0); 2];
    for slice in map.slices() {
        let plane = map.plane_of(slice, 1);
        let plane = Plane { x: whole(plane.x), y: whole(plane.y), ..plane };
        let (xs, ys) = plane.grid_lines();
        for name in map.chosen(&models::names(policies))? {
            let Some(model) = models::model_of(policies, &name, slice.region)? else { continue };
            let is_alert = |costs: &[f64]| Advisory::chosen(costs) != Advisory::ClearOfConflict;
            let alerts = plane.sample(&model, |_, costs| is_alert(costs))?;
            for (cell, _) in alerts.iter().enumerate().filter(|cell| *cell.1 == Some(true)) {
                for (side, at) in found.iter_mut().zip([xs[cell % CELLS], ys[cell / CELLS]]) {
                    *side = Interval::new(side.lo.min(at), side.hi.max(at));
                }
            }
        }
    }
    if found == [Interval::point(0.0); 2] {
        return Ok(settled);
    }
    let room = 3.0 * reach / CELLS as f64;
    let [x, y] = found.map(|Interval { lo, hi }| {
        Interval::new(((lo - room) / STEP).floor() * STEP, ((hi + room) / STEP).ceil() * STEP)
    });
    // A panel is to scale only while neither side is many times the other.
    let at_least = |side: Interval, other: Interval| {
        let more = (other.width() / 3.0 - side.width()).max(0.0) / 2.0;
        Interval::new(side.lo - more, side.hi + more)
    };
    if map.settings.x_range.is_none() {
        settled.plane.x.range = at_least(x, y);
    }
    if map.settings.y_range.is_none() {
        settled.plane.y.range = at_least(y, x);
    }
    Ok(settled)
}

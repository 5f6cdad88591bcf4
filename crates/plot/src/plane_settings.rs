//! The axes and the fixed inputs of a map, from its settings.

use std::f64::consts::{PI, TAU};

use acasxu_core::{Error, Interval, Result};
use acasxu_domain::Input;
use acasxu_domain::acas::units::{Dimension, Quantity, range_ends};

use super::axis::{Axis, Scale};
use super::plane::{Plane, Point};
use super::settings::{List, MapSettings, each};

/// The paper's encounter: head on, both at 200 ft/s. Rho and theta matter only to other axes.
const USUAL_INPUTS: Point = [10_000.0, 0.0, PI, 200.0, 200.0];

pub(super) fn plane(settings: &MapSettings) -> Result<Plane> {
    let axis = |key, given: &Option<String>, usual| {
        given.as_deref().map_or(Ok(usual), str::parse).map_err(|error: Error| error.at_key(key))
    };
    let (x, y) =
        (axis("x", &settings.x, Axis::Downrange)?, axis("y", &settings.y, Axis::Crossrange)?);
    let are_inputs = !x.is_position() && !y.is_position() && x != y;
    if !are_inputs && (x, y) != (Axis::Downrange, Axis::Crossrange) {
        return Err(Error::new(format!("a map cannot have x = {} and y = {}", x.name(), y.name()))
            .fix("set x and y to two different inputs, or to downrange and crossrange"));
    }
    let mut plane = Plane {
        x: scale("x_range", x, &settings.x_range)?,
        y: scale("y_range", y, &settings.y_range)?,
        through: USUAL_INPUTS,
        anchored: false,
        domain: Input::domain_box(),
    };
    let MapSettings { rho, theta, psi, v_own, v_int, .. } = settings;
    for (input, given) in Input::ALL.into_iter().zip([rho, theta, psi, v_own, v_int]) {
        let Some(given) = given else { continue };
        if plane.varying().contains(&input) {
            return Err(Error::new(format!(
                "{input} is given a value, but changes along the axes"
            ))
            .fix(format!("leave {input} out, or choose other axes with x and y"))
            .at_key(input.name()));
        }
        plane.through[input.index()] =
            fixed_value(input, given).map_err(|e| e.within(input).at_key(input.name()))?;
    }
    Ok(plane)
}

/// The value of an input that stays the same all over a panel, and so must be in the domain.
pub fn fixed_value(input: Input, given: &Quantity) -> Result<f64> {
    let (dimension, domain) = (input.dimension(), input.domain());
    let value = given.value(dimension)?;
    if domain.contains(value) {
        return Ok(value);
    }
    let unit = dimension.base_unit();
    let outside = Error::new(format!("{value} {unit} is outside the domain"));
    match dimension {
        Dimension::Angle if value.abs() <= TAU => Ok(value - TAU.copysign(value)),
        Dimension::Angle => Err(outside.fix("give -pi to pi in radians, or degrees as in 90deg")),
        _ => Err(outside.fix(format!("give {} to {} {unit}", domain.lo, domain.hi))),
    }
}

fn scale(key: &str, axis: Axis, given: &Option<List<Quantity>>) -> Result<Scale> {
    /// No input comes near this size, and a narrower range is lost in rounding.
    const WIDTHS: Interval = Interval::new(1e-6, 1e7);
    let ends = |given: &Quantity| match given {
        Quantity::WithUnit(text) if range_ends(text)[0] != text.trim() => {
            range_ends(text).into_iter().map(|end| axis.dimension().parse(end)).collect()
        }
        end => end.value(axis.dimension()).map(|end| vec![end]),
    };
    let range = match each(key, given, ends)?.map(|ends| ends.concat()).as_deref() {
        None => Some(axis.usual_range()),
        Some(&[reach]) if axis.usual_range().lo < 0.0 => Some(Interval::new(-reach, reach)),
        Some(&[reach]) => Some(Interval::new(axis.usual_range().lo, reach)),
        Some(&[lo, hi]) => Some(Interval::new(lo, hi)),
        Some(_) => None,
    };
    let usable = |range: &Interval| WIDTHS.contains(range.width()) && range.lo.abs() <= WIDTHS.hi;
    let range = range.filter(usable).ok_or_else(|| {
        Error::new(format!("`{key}` is not a range of {} that can be drawn", axis.name()))
            .fix("give a low end and a high end, in that order, near the domain")
            .at_key(key)
    })?;
    Ok(Scale { axis, range, cells: 1 })
}

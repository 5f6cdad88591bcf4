//! Constraints between inputs, as planes on the values that a network is given.

use std::sync::Arc;

use super::Network;
use super::plane::Plane;
use super::stage::{TINY, UNIT};
use crate::property::{Inequality, Polytope};

/// Planes that are at most zero at every input of `polytope` that is given values within `sides`.
/// No input of a constraint may be clamped there.
pub(super) fn walls(network: Network, polytope: &Polytope, sides: &[[f32; 2]]) -> Vec<Arc<Plane>> {
    let columns = network.model.columns();
    let wall = |Inequality { terms, bound, .. }: &Inequality| {
        let (mut slopes, mut offset) = (vec![0.0; sides.len()], -bound);
        let (mut size, mut constants) = (0.0, bound.abs());
        for &(input, weight) in terms {
            let (column, scaling) = columns[input];
            let largest = sides[column][0].abs().max(sides[column][1].abs()) + TINY;
            slopes[column] += weight * scaling.range;
            offset += weight * scaling.mean;
            size += (weight * scaling.range).abs() * f64::from(largest);
            constants += (weight * scaling.mean).abs();
        }
        // An input is rounded on its way in, and a slope and the offset are here.
        let slack = 4.0 * f64::from(UNIT) * (size + offset.abs()) + 1e-12 * constants;
        let scale = slopes.iter().fold(0.0, |most: f64, slope| most.max(slope.abs()));
        let slopes = Vec::from_iter(slopes.iter().map(|slope| (slope / scale) as f32));
        let offset = ((offset - slack) / scale) as f32 - TINY;
        // To leave a constraint out only widens what is proved.
        (scale > 1e-200 && scale.is_finite() && offset.is_finite())
            .then(|| Arc::new(Plane { slopes, offset }))
    };
    polytope.outer().iter().filter_map(wall).collect()
}

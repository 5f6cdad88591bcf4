//! Each library's test at a split, as the `f64` threshold that behaves the same.

use acasxu_core::space::last_float_where;

/// The highest input for which `goes_low(input, stored)` holds.
///
/// A NaN stays one, so that the tree is refused.
pub(super) fn exact<T: Copy + Into<f64>>(stored: T, goes_low: impl Fn(f64, T) -> bool) -> f64 {
    if stored.into().is_nan() { f64::NAN } else { last_float_where(|x| goes_low(x, stored)) }
}

/// The input is rounded to `f32`, and goes low when it is at most `stored`.
pub(super) fn single_at_most(stored: f32) -> f64 {
    exact(stored, |x, stored| x as f32 <= stored)
}

/// The input is rounded to `f32`, and goes low when it is below `stored`.
pub(super) fn single_below(stored: f32) -> f64 {
    exact(stored, |x, stored| (x as f32) < stored)
}

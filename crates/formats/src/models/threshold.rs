//! Each library's test at a split, as the `f64` threshold that behaves the same.

use std::hint::select_unpredictable;

use acasxu_core::space::last_float_where;

/// The highest input that `goes_low` at a split with this `stored` threshold. It is found at once
/// if it is `near` or just below that.
///
/// A NaN stays one, so that the tree is refused.
pub(super) fn exact(stored: f64, near: f64, goes_low: impl Fn(f64) -> bool) -> f64 {
    // Adding zero makes the two zeros one.
    let guess = select_unpredictable(goes_low(near), near, near.next_down()) + 0.0;
    if stored.is_nan() {
        f64::NAN
    } else if guess.abs() < f64::MAX && goes_low(guess) && !goes_low(guess.next_up()) {
        guess
    } else {
        last_float_where(goes_low)
    }
}

/// The input is rounded to `f32`, and goes low when it is at most `stored`.
pub(super) fn single_at_most(stored: f32) -> f64 {
    exact(stored.into(), halfway(stored, stored.next_up()), |x| x as f32 <= stored)
}

/// The input is rounded to `f32`, and goes low when it is below `stored`.
pub(super) fn single_below(stored: f32) -> f64 {
    exact(stored.into(), halfway(stored.next_down(), stored), |x| (x as f32) < stored)
}

fn halfway(low: f32, high: f32) -> f64 {
    (f64::from(low) + f64::from(high)) / 2.0
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_guess_gives_what_the_search_gives() {
        let edges = [0.0, f32::from_bits(1), f32::MIN_POSITIVE, 1.0, f32::MAX, f32::INFINITY];
        let spread = (0..f32::INFINITY.to_bits()).step_by(7_654_321).map(f32::from_bits);
        for stored in spread.chain(edges).flat_map(|size| [size, -size]) {
            let wide = f64::from(stored);
            let tests: [(f64, &dyn Fn(f64) -> bool); 3] = [
                (single_at_most(stored), &|x| x as f32 <= stored),
                (single_below(stored), &|x| (x as f32) < stored),
                (exact(wide, wide, |x| x <= wide), &|x| x <= wide),
            ];
            for (found, test) in tests {
                assert_eq!(found.to_bits(), last_float_where(test).to_bits(), "{stored}");
            }
        }
    }
}

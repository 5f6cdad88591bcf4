//! One inequality on outputs, as an integer cost for each leaf.

use super::forest::Forest;
use super::rounding::QUANTUM;
use crate::property::Inequality;

/// The costs of the trees' maximum leaves add up to no more than this, so sums fit an `i32`.
const FULL_SCALE: f64 = (1 << 30) as f64;

/// The total cost of an input is that of the leaves it reaches. The inequality is certainly false
/// where the total is above `never_above`, and certainly true where it is below `always_below`.
pub(super) struct Form {
    pub inequality: Inequality,
    /// The minimum of each tree is 0.
    pub costs: Vec<i32>,
    /// The sum of each tree's maximum.
    pub highest: i32,
    pub never_above: i64,
    pub always_below: i64,
}

impl Form {
    /// The form of `inequality`, or its truth if that is plainly the same in the whole box.
    pub fn new(forest: &Forest, inequality: Inequality) -> Result<Self, bool> {
        let mut values = vec![0.0; forest.leaves.len()];
        // What the leaves may add up to, and bounds on the sizes and errors behind that.
        let (mut room, mut size, mut model_error) = (inequality.bound, inequality.bound.abs(), 0.0);
        for &(output, weight) in &inequality.terms {
            let column = forest.column(output);
            let factor = weight * column.arithmetic.scale;
            values.iter_mut().zip(&column.values).for_each(|(sum, leaf)| *sum += factor * leaf);
            room -= factor * column.fixed + weight * column.arithmetic.offset;
            size += weight.abs() * column.arithmetic.size;
            model_error += weight.abs() * column.arithmetic.error;
        }
        // Each operation of the model or term of the sum costs us at most a few roundings.
        let operations = (forest.operations + inequality.terms.len() + 8) as f64;
        let own_error = 4.0 * operations * f64::EPSILON * size + 1e-250;
        let allowance = own_error + model_error;

        let (mut spread, mut spreads) = (0.0, Vec::with_capacity(forest.trees.len()));
        for leaves in &forest.trees {
            let (least, most) = extremes(&values[leaves.clone()]);
            values[leaves.clone()].iter_mut().for_each(|value| *value -= least);
            room -= least;
            spread += most - least;
            spreads.push(most - least);
        }
        if !(allowance < 1e250 && room.is_finite() && spread.is_finite()) {
            // The numbers overflow, so every box is too close to call.
            let (costs, never_above, always_below) = (vec![0; values.len()], i64::MAX, i64::MIN);
            return Ok(Self { inequality, costs, highest: 0, never_above, always_below });
        }
        let never_above =
            room + smallest_gap(forest, &inequality).map_or(allowance, |gap| own_error - gap);
        let always_below = room - allowance;
        if never_above < 0.0 || spread < always_below {
            return Err(never_above >= 0.0);
        }

        // Each cost is rounded down, so a total falls short by at most one for each tree.
        let units = FULL_SCALE / spread.max(allowance);
        Ok(Self {
            inequality,
            costs: values.iter().map(|value| round_down(value * units)).collect(),
            highest: spreads.iter().map(|spread| round_down(spread * units)).sum(),
            never_above: ((never_above * units) as i64).saturating_add(1),
            always_below: ((always_below * units) as i64)
                .saturating_sub(forest.trees.len() as i64 + 2),
        })
    }
}

/// A whole number from `value - 1` up to `value`, which is not negative. Unlike a cast, this is a
/// vector operation: adding so large a number leaves the nearest whole one in the low bits.
fn round_down(value: f64) -> i32 {
    (value - 0.5 + (3_u64 << 51) as f64).to_bits() as i32
}

fn extremes(values: &[f64]) -> (f64, f64) {
    values.iter().fold((f64::INFINITY, f64::NEG_INFINITY), |(least, most), &value| {
        (if value < least { value } else { least }, if value > most { value } else { most })
    })
}

/// For a strict comparison of two exact sums, how far below zero the form is wherever it is true.
///
/// The steps after the sums are monotone and alike, so one output can be lower only if its sum is
/// lower by a whole quantum. Without this, the many exact ties of a forest that counts votes would
/// each be too close to call.
fn smallest_gap(forest: &Forest, inequality: &Inequality) -> Option<f64> {
    let [(a, weight), (b, _)] = inequality.terms[..] else { return None };
    let (first, second) = (forest.column(a).arithmetic, forest.column(b).arithmetic);
    let applies = inequality.strict
        && inequality.is_comparison()
        && first.exact_sum
        && second.exact_sum
        && forest.finishes_alike(a, b);
    applies.then_some(weight.abs() * first.scale * QUANTUM / 2.0)
}

//! Shares that are estimated from random inputs, where proved bounds are too far apart to be of use.

use rand::Rng;
use serde::{Deserialize, Serialize};

use super::deadline::Deadline;
use super::measure::Measure;
use crate::error::Result;
use crate::random;
use crate::space::{InputBox, Interval};

/// The normal quantile of a 95% interval.
pub const Z_95: f64 = 1.959_963_984_540_054;

/// The inputs that are drawn between two looks at the clock.
const BATCH: usize = 1000;

/// A share that was sampled. It is not proved.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Estimate {
    /// The share among the samples.
    pub share: f64,
    /// Wilson's 95% interval.
    pub interval: Interval,
    /// How many inputs were drawn.
    pub samples: u64,
}

impl Estimate {
    /// Of a chance that came up `hits` times in this many `samples`.
    pub fn of(hits: u64, samples: u64) -> Self {
        let (k, n, z) = (hits as f64, samples as f64, Z_95);
        let (middle, half) = (k + z * z / 2.0, z * (k * (n - k) / n + z * z / 4.0).sqrt());
        let lo = if hits == 0 { 0.0 } else { (middle - half) / (n + z * z) };
        let hi = if hits == samples { 1.0 } else { (middle + half) / (n + z * z) };
        Self { share: k / n, interval: Interval::new(lo, hi), samples }
    }

    /// Whether proved `bounds` are so loose that sampling would say more.
    pub fn is_wanted(bounds: Interval) -> bool {
        bounds.hi > 1.1 * bounds.lo && bounds.hi > 1e-3
    }

    /// Draws about this many `samples` from disjoint `boxes`, by volume, and fewer if `deadline`
    /// passes. `count` says how many of some rows are hits.
    pub fn sample(
        boxes: &[&InputBox],
        samples: usize,
        deadline: &Deadline,
        count: impl Fn(&[f64]) -> Result<usize>,
    ) -> Result<Self> {
        let (measure, mut total) = (Measure::over(boxes), 0.0);
        let ends = Vec::from_iter(boxes.iter().map(|inputs| {
            total += measure.share(inputs);
            total
        }));
        let (mut random, mut hits, mut drawn) = (random::stream(0, &[]), 0, 0);
        while drawn == 0 || drawn < samples && !deadline.is_past() {
            let mut rows = Vec::new();
            for _ in 0..BATCH {
                let place = total * random.r#gen::<f64>();
                let inputs = boxes[ends.partition_point(|&end| end <= place).min(boxes.len() - 1)];
                rows.extend(inputs.iter().map(|side| {
                    // The width of a side may be more than a float can hold.
                    let share = random.r#gen::<f64>();
                    side.nearest(side.lo * (1.0 - share) + side.hi * share)
                }));
            }
            (hits, drawn) = (hits + count(&rows)?, drawn + BATCH);
        }
        Ok(Self::of(hits as u64, drawn as u64))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::VerifyOptions;

    #[test]
    fn each_box_counts_by_its_volume() {
        let boxes = [[0.0, 1.0], [1.5, 4.5]].map(|side| InputBox::new([side.into(); 2]));
        let deadline = Deadline::starting_now(&VerifyOptions::default());
        let in_the_first = |rows: &[f64]| Ok(rows.chunks(2).filter(|row| row[0] <= 1.0).count());
        let found = Estimate::sample(&boxes.each_ref(), 20_000, &deadline, in_the_first).unwrap();
        assert!(found.interval.contains(0.1) && found.interval.width() < 0.01, "{found:?}");
    }
}

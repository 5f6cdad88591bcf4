//! Finding a value's place among sorted thresholds, mostly without a search.

/// With many more steps than thresholds, most steps have none.
const STEPS_PER_THRESHOLD: usize = 32;
const MAX_STEPS: usize = 4096;

/// Sorted thresholds, with a guide to them at even steps from the lowest to the highest.
pub struct Ladder {
    thresholds: Vec<f64>,
    lowest: f64,
    steps_per_unit: f64,
    last_step: f64,
    /// For each step and one more, how many thresholds lie on earlier steps.
    below: Vec<u16>,
}

impl Ladder {
    /// The `thresholds` must rise, and their count must fit sixteen bits.
    pub fn new(thresholds: Vec<f64>) -> Self {
        assert!(thresholds.len() <= u16::MAX.into());
        let mut finite = thresholds.iter().copied().filter(|threshold| threshold.is_finite());
        let lowest = finite.next().unwrap_or(0.0);
        let width = finite.next_back().unwrap_or(lowest) - lowest;
        let steps = (STEPS_PER_THRESHOLD * thresholds.len()).clamp(1, MAX_STEPS);
        // Neither zero nor infinite, so that only NaN gives NaN.
        let steps_per_unit = (steps as f64 / width.abs()).clamp(f64::MIN_POSITIVE, f64::MAX);
        let (last_step, below) = ((steps - 1) as f64, vec![0; steps + 1]);
        let mut ladder = Self { thresholds, lowest, steps_per_unit, last_step, below };
        for index in 0..ladder.thresholds.len() {
            let step = ladder.step(ladder.thresholds[index]);
            ladder.below[step + 1] += 1;
        }
        (1..=steps).for_each(|step| ladder.below[step] += ladder.below[step - 1]);
        ladder
    }

    /// Never lower for a higher value, whatever the rounding. NaN is on the last step.
    #[inline]
    fn step(&self, value: f64) -> usize {
        /// Adding this rounds to a whole number, and leaves that in the low bits.
        const ROUNDER: f64 = (1_u64 << 52) as f64;
        let step = (value - self.lowest) * self.steps_per_unit;
        let step = if step < self.last_step { step } else { self.last_step };
        (if step > 0.0 { step } else { 0.0 } + ROUNDER).to_bits() as u16 as usize
    }

    pub fn thresholds(&self) -> &[f64] {
        &self.thresholds
    }

    /// How many of the thresholds `value` is above. NaN is above all.
    #[inline]
    pub fn rank(&self, value: f64) -> usize {
        let step = self.step(value);
        let (first, end) = (usize::from(self.below[step]), usize::from(self.below[step + 1]));
        if first == end {
            return first;
        }
        first + self.thresholds[first..end].partition_point(|&it| it < value || value.is_nan())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rank_is_the_count_of_lower_thresholds() {
        let edges =
            [f64::NEG_INFINITY, f64::MIN, -1.0, 0.0, 5e-324, 0.1, 3.0, f64::MAX, f64::INFINITY];
        for chosen in 0..1 << edges.len() {
            let own = (0..edges.len()).filter(|index| chosen >> index & 1 == 1);
            let ladder = Ladder::new(own.map(|index| edges[index]).collect());
            for value in edges.iter().flat_map(|&x| [x.next_down(), x, x.next_up(), -x]) {
                let lower = ladder.thresholds().iter().filter(|&&it| it < value).count();
                assert_eq!(ladder.rank(value), lower, "{value} in {:?}", ladder.thresholds());
            }
            assert_eq!(ladder.rank(f64::NAN), ladder.thresholds().len());
        }
    }
}

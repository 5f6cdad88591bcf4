//! Intervals and tests for counts of rare events.

use acasxu_core::verify::Z_95;
use acasxu_core::{Estimate, Interval};

/// Wilson's 95% interval of a chance that came up `hits` times in `count`.
pub(super) fn wilson(hits: u64, count: u64) -> Interval {
    Estimate::of(hits, count).interval
}

/// The 95% interval of `above / below`, which count events in the same trials and share `both` of
/// them: the ratios that the score test for paired counts accepts. `below` is not 0.
pub(super) fn paired_ratio(above: u64, below: u64, both: u64) -> Interval {
    let [above, below, both] = [above, below, both].map(|hits| hits as f64);
    let (either, only_below) = (above + below - both, below - both);
    let is_accepted = |ratio: f64| {
        // The likeliest chances under this ratio solve a quadratic.
        let b = either + only_below - below * ratio * ratio;
        let root = (b * b - 4.0 * only_below * either * (1.0 - ratio * ratio)).max(0.0).sqrt();
        (above - ratio * below).powi(2) <= Z_95 * Z_95 * ((b + root) / 2.0 + either * (ratio - 1.0))
    };
    let found = above / below;
    let end = |far: f64| {
        let halve = |(inside, outside): (f64, f64), _| match inside.midpoint(outside) {
            middle if is_accepted(middle) => (middle, outside),
            middle => (inside, middle),
        };
        (0..100).fold((found, far), halve).0
    };
    Interval::new(end(0.0), end(100.0 * (found + 1.0)))
}

/// The two-sided chance that a fair coin splits as unevenly as `a` to `b`.
pub(super) fn mcnemar(a: u64, b: u64) -> f64 {
    let (fewer, n) = (a.min(b), (a + b) as f64);
    let log_factorial = |k: f64| libm::lgamma(k + 1.0);
    let chance = |k: f64| {
        let ways = log_factorial(n) - log_factorial(k) - log_factorial(n - k);
        libm::exp(ways - n * std::f64::consts::LN_2)
    };
    let tail = (0..=fewer).rev().map(|k| chance(k as f64)).take_while(|&term| term > 0.0);
    (2.0 * tail.fold(0.0, |sum, term| sum + term)).min(1.0)
}

#[cfg(test)]
mod tests {
    use rand::Rng;

    use super::*;

    #[test]
    fn the_figures_are_those_of_the_formulas_by_hand() {
        let Interval { lo, hi } = wilson(81, 263);
        assert!((lo - 0.2553).abs() < 1e-4 && (hi - 0.3662).abs() < 1e-4);
        assert_eq!(wilson(0, 100).lo, 0.0);
        // Where every trial has the event below, the ratio is a plain share.
        let ratio = paired_ratio(81, 263, 81);
        assert!((ratio.lo - lo).abs() < 1e-9 && (ratio.hi - hi).abs() < 1e-9);
        // Of the 1,024 ways to toss ten coins, 22 have at most one head or at most one tail.
        assert!((mcnemar(9, 1) - 22.0 / 1024.0).abs() < 1e-12);
        assert_eq!([mcnemar(0, 0), mcnemar(7, 7), mcnemar(0, 5000)], [1.0, 1.0, 0.0]);
    }

    #[test]
    fn the_ratios_interval_holds_the_truth_19_times_in_20() {
        let mut random = acasxu_core::random::stream(1, &[]);
        // The chances of an event below, and of one above with and without it.
        for (base, kept, induced) in [(1.0, 0.03, 0.0), (0.1, 0.1, 0.02), (0.2, 0.9, 0.0)] {
            let truth = (base * kept + (1.0 - base) * induced) / base;
            let covers = |_: &u32| {
                let mut counts = [0; 3];
                for _ in 0..400 {
                    let below = random.gen_bool(base);
                    let above = random.gen_bool(if below { kept } else { induced });
                    let found = [above, below, above && below];
                    counts.iter_mut().zip(found).for_each(|(sum, is)| *sum += u64::from(is));
                }
                paired_ratio(counts[0], counts[1], counts[2]).contains(truth)
            };
            let covered = (0..1000).filter(covers).count();
            assert!((925..=980).contains(&covered), "{covered} for {base}");
        }
    }
}

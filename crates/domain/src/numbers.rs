//! Numbers as people read them, and lengths of time as they write them.

use std::time::Duration;

use acasxu_core::{Error, Estimate, Interval, Result};
use acasxu_formats::Shortest;

/// What a cell shows where there is no value.
pub const NONE: &str = "-";

/// `1,234,567`.
pub fn count(count: impl ToString) -> String {
    let digits = count.to_string();
    let groups = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy);
    groups.collect::<Vec<_>>().join(",")
}

/// Three significant digits, so that a small value never shows as zero.
pub fn short(value: f64) -> String {
    match value.abs() {
        0.0 => "0".into(),
        ..1e-4 => format!("{value:.2e}"),
        size => format!("{value:.*}", (2.0 - size.log10().floor()).max(0.0) as usize),
    }
}

/// Seconds in a table: two significant digits or more, and no exponent.
pub fn seconds(seconds: f64) -> String {
    match seconds {
        1e-9..1.0 => format!("{seconds:.*}", (1.0 - seconds.log10().floor()) as usize),
        _ => short(seconds),
    }
}

/// An accuracy or a recall.
pub fn rate(rate: Option<f64>) -> String {
    rate.map_or(NONE.into(), |rate| format!("{rate:.4}"))
}

/// A share as a percentage. Bounds that differ are rounded outward, to the digits that matter
/// beside the gap between them.
pub fn share(share: Interval) -> String {
    // Nearly all is not all.
    if share.lo >= 0.9995 && share.lo < 1.0 - 1e-9 {
        return "over 99.9%".into();
    }
    let (lo, hi) = (100.0 * share.lo, 100.0 * share.hi);
    if short(lo) == short(hi) {
        return format!("{}%", short(lo));
    }
    let outward = |end: f64, round: fn(f64) -> f64, slack: f64| {
        let [gap, size] = [hi - lo, end].map(|value| value.log10().floor());
        let unit = 10f64.powf(gap.max(size - 2.0).min(size - 1.0).min(0.0));
        // The slack keeps 0.07, which is a hair over 7%, from becoming 7.1%.
        if end == 0.0 { "0".into() } else { precise(round(end / unit + slack) * unit) }
    };
    format!("{}% to {}%", outward(lo, f64::floor, 1e-9), outward(hi, f64::ceil, -1e-9))
}

/// Proved `bounds` on a share, and then an [`estimate`] of it if there is one.
pub fn estimated_share(bounds: Interval, found: Option<Estimate>) -> String {
    let sampled = found.map(|found| format!(", estimated at {}", estimate(&found)));
    share(bounds) + &sampled.unwrap_or_default()
}

/// A sampled share, with its interval.
pub fn estimate(found: &Estimate) -> String {
    format!("about {}% (95% interval: {})", short(100.0 * found.share), share(found.interval))
}

/// As [`share`], with six digits if the bounds agree on them.
pub fn precise_share(bounds: Interval) -> String {
    if percent(bounds.lo) == percent(bounds.hi) { percent(bounds.lo) } else { share(bounds) }
}

/// A value that is known to lie in `bounds`.
pub fn bounds(bounds: Interval, unit: &str) -> String {
    between(bounds, |end| format!("{}{unit}", short(end)))
}

/// One value if both ends read the same, and otherwise both.
pub fn between(bounds: Interval, word: impl Fn(f64) -> String) -> String {
    let (lo, hi) = (word(bounds.lo), word(bounds.hi));
    if lo == hi { lo } else { format!("{lo} to {hi}") }
}

/// Six significant digits.
pub fn precise(value: f64) -> String {
    Shortest(format!("{value:.5e}").parse().unwrap_or(value)).to_string()
}

pub fn percent(share: f64) -> String {
    format!("{}%", precise(100.0 * share))
}

/// A time with its unit.
pub fn duration(seconds: f64) -> String {
    if seconds < 1.0 { format!("{:.1} ms", 1000.0 * seconds) } else { format!("{seconds:.2} s") }
}

/// Reads `60s`, `2h`, a number of seconds, or `none` for no limit.
pub fn time_limit(text: &str) -> Result<Option<Duration>> {
    let seconds = || Duration::try_from_secs_f64(text.parse().ok()?).ok();
    match seconds().or_else(|| humantime::parse_duration(text).ok()) {
        None if text != "none" && text != "inf" => {
            Err(Error::new(format!("`{text}` is not a length of time"))
                .fix("write such as \"60s\", \"5m\", \"2h\" or \"none\""))
        }
        limit => Ok(limit),
    }
}

pub fn bytes(bytes: f64) -> String {
    if bytes < 1e6 {
        format!("{} kB", short(bytes / 1e3))
    } else {
        format!("{} MB", short(bytes / 1e6))
    }
}

/// `1 region`, `2 regions`.
pub fn counted(number: usize, noun: &str) -> String {
    format!("{} {noun}{}", count(number), if number == 1 { "" } else { "s" })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_short_but_never_rounded_to_nothing() {
        assert_eq!(count(2_000_000), "2,000,000");
        assert_eq!([1234.5, 0.012345, 3e-9, 0.0].map(short), ["1234", "0.0123", "3.00e-9", "0"]);
        assert_eq!([0.000_042_1, 0.5, 12.34].map(seconds), ["0.000042", "0.50", "12.3"]);
    }

    #[test]
    fn a_share_has_only_the_digits_that_its_bounds_support() {
        for (bounds, text) in [
            ([0.123456, 0.123456], "12.3456%"),
            ([0.12341, 0.12349], "12.3%"),
            ([0.12341, 0.12719], "12.3% to 12.8%"),
            ([0.129999, 0.450001], "12% to 46%"),
            ([0.00012345, 0.07], "0.012% to 7%"),
            ([0.0, 1.0], "0% to 100%"),
        ] {
            assert_eq!(precise_share(bounds.into()), text);
        }
    }
}

//! Numbers as people read them, and lengths of time as they write them.

use std::time::Duration;

use crate::error::{Error, Result};
use crate::formats::Shortest;
use crate::space::Interval;

/// What a cell shows where there is no value.
pub(crate) const NONE: &str = "-";

/// `1,234,567`.
pub(crate) fn count(count: impl ToString) -> String {
    let digits = count.to_string();
    let groups = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy);
    groups.collect::<Vec<_>>().join(",")
}

/// Three significant digits, so that a small value never shows as zero.
pub(crate) fn short(value: f64) -> String {
    match value.abs() {
        0.0 => "0".into(),
        ..1e-4 => format!("{value:.2e}"),
        size => format!("{value:.*}", (2.0 - size.log10().floor()).max(0.0) as usize),
    }
}

pub(crate) fn seconds(seconds: f64) -> String {
    if seconds < 1.0 { format!("{seconds:.3}") } else { short(seconds) }
}

/// An accuracy or a recall.
pub(crate) fn rate(rate: Option<f64>) -> String {
    rate.map_or(NONE.into(), |rate| format!("{rate:.4}"))
}

/// A share as a percentage, or the bounds on it.
pub(crate) fn share(share: Interval) -> String {
    // Nearly all is not all.
    if share.lo >= 0.9995 && share.lo < 1.0 - 1e-9 {
        return "over 99.9%".into();
    }
    bounds(Interval::new(100.0 * share.lo, 100.0 * share.hi), "%")
}

/// A value that is known to lie in `bounds`.
pub(crate) fn bounds(bounds: Interval, unit: &str) -> String {
    between(bounds, |end| format!("{}{unit}", short(end)))
}

/// One value if both ends read the same, and otherwise both.
pub(crate) fn between(bounds: Interval, word: impl Fn(f64) -> String) -> String {
    let (lo, hi) = (word(bounds.lo), word(bounds.hi));
    if lo == hi { lo } else { format!("{lo} to {hi}") }
}

/// Six significant digits.
pub(crate) fn precise(value: f64) -> String {
    Shortest(format!("{value:.5e}").parse().unwrap_or(value)).to_string()
}

pub(crate) fn percent(share: f64) -> String {
    format!("{}%", precise(100.0 * share))
}

/// A time with its unit.
pub(crate) fn duration(seconds: f64) -> String {
    if seconds < 1.0 { format!("{:.1} ms", 1000.0 * seconds) } else { format!("{seconds:.2} s") }
}

/// Reads `60s`, `2h`, a number of seconds, or `none` for no limit.
pub(crate) fn time_limit(text: &str) -> Result<Option<Duration>> {
    let seconds = || Duration::try_from_secs_f64(text.parse().ok()?).ok();
    match seconds().or_else(|| humantime::parse_duration(text).ok()) {
        None if text != "none" => Err(Error::new(format!("`{text}` is not a length of time"))
            .fix("write such as \"60s\", \"5m\", \"2h\" or \"none\"")),
        limit => Ok(limit),
    }
}

pub(crate) fn bytes(bytes: f64) -> String {
    if bytes < 1e6 {
        format!("{} kB", short(bytes / 1e3))
    } else {
        format!("{} MB", short(bytes / 1e6))
    }
}

/// `1 region`, `2 regions`.
pub(crate) fn several(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_short_but_never_rounded_to_nothing() {
        assert_eq!(count(2_000_000), "2,000,000");
        assert_eq!([1234.5, 0.012345, 3e-9, 0.0].map(short), ["1234", "0.0123", "3.00e-9", "0"]);
        assert_eq!(share(Interval::new(0.01, 0.5)), "1.00% to 50.0%");
    }
}

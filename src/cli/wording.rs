//! Inputs, costs and shares as people read them.

use crate::acas::{Advisory, Input};
use crate::formats::Shortest;
use crate::space::{InputBox, Interval};

/// An input with all its digits, so that it can be replayed.
pub(super) fn input(values: &[f64]) -> String {
    let each = Input::ALL.iter().zip(values).map(|(name, &x)| format!("{name} = {}", Shortest(x)));
    each.collect::<Vec<_>>().join(", ")
}

/// The sides of a box that are not the whole domain.
pub(super) fn sides(inputs: &InputBox) -> String {
    let limited =
        Input::ALL.into_iter().zip(inputs.iter()).filter(|(name, side)| name.domain() != **side);
    let each = limited.map(|(name, side)| {
        format!(
            "{name} {} {}",
            between(*side, |x| Shortest(x).to_string()),
            name.dimension().base_unit()
        )
    });
    Some(each.collect::<Vec<_>>().join(", "))
        .filter(|text| !text.is_empty())
        .unwrap_or("the whole domain".into())
}

/// The five costs, and the advisory that they give.
pub(super) fn costs(values: &[f64]) -> String {
    let cost = |x: f64| if x.is_finite() { number(x) } else { "never".to_owned() };
    let each = Advisory::ALL.iter().zip(values).map(|(name, &x)| format!("{name} {}", cost(x)));
    format!("{} (advisory {})", each.collect::<Vec<_>>().join(", "), Advisory::chosen(values))
}

/// Six significant digits.
pub(super) fn number(value: f64) -> String {
    Shortest(format!("{value:.5e}").parse().unwrap_or(value)).to_string()
}

pub(super) fn percent(share: f64) -> String {
    format!("{}%", number(100.0 * share))
}

/// One value if both ends read the same, and otherwise both.
pub(super) fn between(bounds: Interval, word: impl Fn(f64) -> String) -> String {
    let (lo, hi) = (word(bounds.lo), word(bounds.hi));
    if lo == hi { lo } else { format!("{lo} to {hi}") }
}

pub(super) fn seconds(seconds: f64) -> String {
    if seconds < 1.0 { format!("{:.1} ms", 1000.0 * seconds) } else { format!("{seconds:.2} s") }
}

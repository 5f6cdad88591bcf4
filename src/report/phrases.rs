//! Inputs, boxes and costs as people read them.

use crate::acas::{Advisory, Input};
use crate::formats::Shortest;
use crate::numbers::{between, precise};
use crate::space::InputBox;

/// An input with all its digits, so that it can be replayed.
pub(crate) fn input(values: &[f64]) -> String {
    let each = Input::ALL.iter().zip(values).map(|(name, &x)| format!("{name} = {}", Shortest(x)));
    each.collect::<Vec<_>>().join(", ")
}

/// The sides of a box that are not the whole domain.
pub(crate) fn sides(inputs: &InputBox) -> String {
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
pub(crate) fn costs(values: &[f64]) -> String {
    let cost = |x: f64| if x.is_finite() { precise(x) } else { "never".to_owned() };
    let each = Advisory::ALL.iter().zip(values).map(|(name, &x)| format!("{name} {}", cost(x)));
    format!("{} (advisory {})", each.collect::<Vec<_>>().join(", "), Advisory::chosen(values))
}

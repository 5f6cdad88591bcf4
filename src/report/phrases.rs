//! Regions, inputs, boxes and costs as people read them.

use acasxu_core::InputBox;
use acasxu_domain::acas::specification::joined_by;
use acasxu_domain::numbers::{between, counted, precise};
use acasxu_domain::{Advisory, Input, Region};
use acasxu_formats::Shortest;

/// `all 45 regions`, `region 1_1` or `regions 1_1, 2_9`.
pub(crate) fn region_list(regions: &[Region]) -> String {
    let names: Vec<String> = regions.iter().map(Region::to_string).collect();
    match names.len() {
        0 => "no region".into(),
        1 => format!("region {}", names[0]),
        count if count == Region::all().count() => format!("all {count} regions"),
        _ => format!("regions {}", names.join(", ")),
    }
}

/// Such as `a, b and c`.
pub(crate) fn listed<T: ToString>(items: impl IntoIterator<Item = T>) -> String {
    joined_by("and", items)
}

/// What a model's inputs and outputs are called.
#[derive(Clone, Copy)]
pub(crate) enum Wording {
    AcasXu,
    /// `X_0` and `Y_0` onward, as in VNN-LIB.
    Numbered,
}

impl Wording {
    /// An input with all its digits, so that it can be replayed.
    pub fn input(self, values: &[f64]) -> String {
        let named = |(at, &x): (usize, &f64)| match self {
            Self::AcasXu => format!("{} = {}", Input::ALL[at], Shortest(x)),
            Self::Numbered => format!("X_{at} = {}", Shortest(x)),
        };
        Vec::from_iter(values.iter().enumerate().map(named)).join(", ")
    }

    pub fn outputs(self, values: &[f64]) -> String {
        let numbered = |(at, &y): (usize, &f64)| format!("Y_{at} = {}", Shortest(y));
        match self {
            Self::AcasXu => costs(values),
            Self::Numbered => Vec::from_iter(values.iter().enumerate().map(numbered)).join(", "),
        }
    }
}

/// An input of ACAS Xu.
pub(crate) fn input(values: &[f64]) -> String {
    Wording::AcasXu.input(values)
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

/// What a repair did, such as `2 trees added`.
pub(crate) fn repair(added_trees: usize, training_rounds: usize) -> String {
    match (added_trees, training_rounds) {
        (0, 0) => "nothing to repair".into(),
        (0, rounds) => format!("{} of training", counted(rounds, "round")),
        (trees, _) => format!("{} added", counted(trees, "tree")),
    }
}

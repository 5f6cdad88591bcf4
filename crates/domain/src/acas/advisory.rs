//! The five advisories, which are the outputs of every ACAS Xu model.

use std::fmt;
use std::str::FromStr;

use acasxu_core::{Error, Result};

/// What the aircraft is told to do. The order is that of the models' outputs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Advisory {
    /// `COC`: no turn is needed.
    ClearOfConflict,
    /// `WL`: turn left at 1.5 degrees a second.
    WeakLeft,
    /// `WR`: turn right at 1.5 degrees a second.
    WeakRight,
    /// `SL`: turn left at 3 degrees a second.
    StrongLeft,
    /// `SR`: turn right at 3 degrees a second.
    StrongRight,
}

impl Advisory {
    /// How many there are.
    pub const COUNT: usize = 5;

    /// All of them, in the order of the outputs.
    pub const ALL: [Self; Self::COUNT] = [
        Self::ClearOfConflict,
        Self::WeakLeft,
        Self::WeakRight,
        Self::StrongLeft,
        Self::StrongRight,
    ];

    /// The advisory with the lowest of five costs; of several, the first.
    pub fn chosen(costs: &[f64]) -> Self {
        Self::ALL[acasxu_core::model::lowest(costs)]
    }

    /// The position of its output.
    pub const fn index(self) -> usize {
        self as usize
    }

    /// Its short name, such as `WL`.
    pub const fn name(self) -> &'static str {
        ["COC", "WL", "WR", "SL", "SR"][self.index()]
    }

    /// Its rate of turn in degrees a second, left positive.
    pub(crate) const fn turn_rate(self) -> f64 {
        [0.0, 1.5, -1.5, 3.0, -3.0][self.index()]
    }

    /// Whether it and `other` turn opposite ways.
    pub(crate) fn reverses(self, other: Self) -> bool {
        self.turn_rate() * other.turn_rate() < 0.0
    }

    /// Its position as one character, for a flight's list of advisories.
    pub const fn digit(self) -> char {
        (b'0' + self as u8) as char
    }

    /// Its name in words, such as "weak left".
    pub const fn words(self) -> &'static str {
        ["clear of conflict", "weak left", "weak right", "strong left", "strong right"]
            [self.index()]
    }
}

impl fmt::Display for Advisory {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Advisory {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let given = text.trim().replace(['_', '-'], " ");
        let names = |a: &Self| [a.name(), a.words()].iter().any(|n| n.eq_ignore_ascii_case(&given));
        Self::ALL.into_iter().find(names).ok_or_else(|| {
            Error::new(format!("`{text}` is not an advisory")).fix("use COC, WL, WR, SL or SR")
        })
    }
}

//! The 45 regions, each served by one network.

use std::fmt;
use std::str::FromStr;

use acasxu_core::{Error, Result};
use serde::{Deserialize, Serialize};

use super::Advisory;

/// Seconds to loss of vertical separation, for the second half of a region's name.
const TAU_SECONDS: [u32; 9] = [0, 1, 5, 10, 20, 40, 60, 80, 100];

/// A previous advisory and a time to loss of vertical separation, written `1_1` to `5_9`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Region {
    previous: u8,
    tau: u8,
}

impl Region {
    /// `1_1`: level flight, with no advisory before.
    pub const FIRST: Self = Self { previous: 1, tau: 1 };

    /// The region `previous`_`tau`, both counted from 1, if there is one.
    pub fn new(previous: u8, tau: u8) -> Option<Self> {
        ((1..=5).contains(&previous) && (1..=9).contains(&tau)).then_some(Self { previous, tau })
    }

    /// All 45, in order.
    pub fn all() -> impl Iterator<Item = Self> + Clone {
        (1..=5).flat_map(|previous| (1..=9).map(move |tau| Self { previous, tau }))
    }

    /// Its position in [`Self::all`].
    pub fn index(self) -> usize {
        usize::from(self.previous - 1) * TAU_SECONDS.len() + usize::from(self.tau - 1)
    }

    /// The advisory that was given before.
    pub fn previous_advisory(self) -> Advisory {
        Advisory::ALL[usize::from(self.previous - 1)]
    }

    /// The time to loss of vertical separation, in seconds.
    pub fn tau_seconds(self) -> u32 {
        TAU_SECONDS[usize::from(self.tau - 1)]
    }

    /// What a model of all regions is given for it: the previous advisory's number, and tau.
    pub fn values(self) -> [f64; 2] {
        [f64::from(self.previous - 1), f64::from(self.tau_seconds())]
    }

    /// The regions that `text` names: `all`, `1_1`, `2_*`, `*_9`, or several with commas between.
    pub fn parse_list(text: &str) -> Result<Vec<Self>> {
        let mut regions = Vec::new();
        let mut parts = text.split([',', ';', ' ']).filter(|part| !part.is_empty());
        while let Some(part) = parts.next() {
            let matches = |region: &Self| {
                let Self { previous, tau } = region;
                let patterns =
                    [format!("{previous}_*"), format!("*_{tau}"), "all".into(), "*".into()];
                patterns.contains(&part.to_lowercase().replace('-', "_"))
            };
            if Self::all().any(|region| matches(&region)) {
                regions.extend(Self::all().filter(matches));
            } else {
                // The comma of `N_1,1` is part of one name.
                regions.push(part.parse().or_else(|error| {
                    format!("{part},{}", parts.next().unwrap_or_default()).parse().or(Err(error))
                })?);
            }
        }
        regions.sort_unstable();
        regions.dedup();
        Ok(regions)
    }
}

impl fmt::Display for Region {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{}_{}", self.previous, self.tau))
    }
}

impl FromStr for Region {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let digits = text.trim().trim_start_matches(['N', 'n']).trim_start_matches('_');
        let region = match digits.trim_matches(['{', '}']).as_bytes() {
            [previous, b'_' | b'-' | b',', tau] => {
                Self::new(previous.wrapping_sub(b'0'), tau.wrapping_sub(b'0'))
            }
            _ => None,
        };
        region.ok_or_else(|| {
            Error::new(format!("`{text}` is not a region")).fix(
                "name one from 1_1 to 5_9: the previous advisory (1-5), then the step of tau (1-9)",
            )
        })
    }
}

impl TryFrom<String> for Region {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        text.parse()
    }
}

impl From<Region> for [f64; 2] {
    fn from(region: Region) -> Self {
        region.values()
    }
}

impl From<Region> for String {
    fn from(region: Region) -> Self {
        region.to_string()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_region_has_several_spellings() {
        for text in ["2_9", "2-9", "N_2,9", "n2,9", "N_{2,9}"] {
            assert_eq!(text.parse(), Ok(Region::new(2, 9).unwrap()), "{text}");
        }
        assert!("6_1".parse::<Region>().is_err());
    }

    #[test]
    fn lists_take_names_and_wildcards() {
        let names = |text| {
            Region::parse_list(text).unwrap().into_iter().map(String::from).collect::<Vec<_>>()
        };
        assert_eq!(names("N_2,9, 1-1,N_1,1"), ["1_1", "2_9"]);
        assert_eq!(names("2_*,*_9").len(), 13);
        assert_eq!(names("all").len(), 45);
        assert!(Region::parse_list("1_1,7").is_err());
    }
}

//! Numbers with units, such as `180deg`, `-0.75pi` or `2nmi`.

use std::f64::consts::PI;

use acasxu_core::{Error, Result};
use serde::{Deserialize, Serialize};

const FOOT_IN_METRES: f64 = 0.3048;
const NAUTICAL_MILE_IN_FEET: f64 = 1852.0 / FOOT_IN_METRES;

/// What a number measures.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dimension {
    Distance,
    Angle,
    Speed,
}

/// The names of a unit, and how many base units it holds as a fraction.
/// Dividing first keeps `180deg` exactly pi.
type Unit = (&'static [&'static str], f64, f64);

/// What takes a number in some unit to the base unit.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Factor {
    times: f64,
    over: f64,
}

impl Factor {
    pub const ONE: Self = Self { times: 1.0, over: 1.0 };

    /// That of a unit of time, whose base is the second.
    pub fn of_time(name: &str) -> Result<Self> {
        let (times, over) = match &*name.to_lowercase() {
            "s" | "sec" | "secs" | "second" | "seconds" => (1.0, 1.0),
            "ms" => (1.0, 1000.0),
            "min" | "mins" | "minute" | "minutes" => (60.0, 1.0),
            _ => {
                let cause = format!("`{name:.40}` is not a unit of time");
                return Err(Error::new(cause).fix("use one of: s, ms, min"));
            }
        };
        Ok(Self { times, over })
    }

    /// That of a rate of turn such as `deg/s`. An angle alone is turned in a second.
    pub fn of_turn_rate(name: &str) -> Result<Self> {
        let (angle, time) = name.split_once('/').unwrap_or((name, "s"));
        let (angle, time) = (Dimension::Angle.unit(angle.trim())?, Self::of_time(time.trim())?);
        Ok(Self { times: angle.times * time.over, over: angle.over * time.times })
    }

    pub fn apply(self, number: f64) -> f64 {
        number / self.over * self.times
    }
}

impl Dimension {
    /// Its units, the base unit first.
    fn units(self) -> &'static [Unit] {
        match self {
            Self::Distance => &[
                (&["ft", "feet", "foot"], 1.0, 1.0),
                (&["kft"], 1000.0, 1.0),
                (&["m", "metres", "meters", "metre", "meter"], 1.0, FOOT_IN_METRES),
                (&["km", "kilometres", "kilometers"], 1000.0, FOOT_IN_METRES),
                (&["nmi", "nm"], NAUTICAL_MILE_IN_FEET, 1.0),
            ],
            // A degree sign that was not saved as UTF-8 reaches us as the replacement character.
            Self::Angle => &[
                (&["rad", "radians", "radian", "rads"], 1.0, 1.0),
                (&["deg", "degrees", "degree", "degs", "°", "º", "\u{fffd}"], PI, 180.0),
                (&["pi", "π"], PI, 1.0),
            ],
            Self::Speed => &[
                (&["ft/s", "fps", "ft/sec", "feet/s", "feet/sec", "feet/second"], 1.0, 1.0),
                (&["m/s", "mps", "m/sec"], 1.0, FOOT_IN_METRES),
                (&["kt", "kn", "kts", "knots", "knot"], NAUTICAL_MILE_IN_FEET, 3600.0),
                (&["km/h", "kmh", "kph", "km/hr"], 1000.0 / FOOT_IN_METRES, 3600.0),
                (&["mph"], 5280.0, 3600.0),
            ],
        }
    }

    /// The unit of a bare number.
    pub fn base_unit(self) -> &'static str {
        self.units()[0].0[0]
    }

    pub fn has_unit(self, name: &str) -> bool {
        self.unit(name).is_ok()
    }

    /// The unit with this name, in any case.
    pub fn unit(self, name: &str) -> Result<Factor> {
        let lower = name.to_lowercase();
        let found = self.units().iter().find(|unit| unit.0.contains(&lower.as_str()));
        found.map(|&(_, times, over)| Factor { times, over }).ok_or_else(|| {
            Error::new(format!("`{name:.40}` is no unit for {}", self.noun()))
                .fix(format!("use one of: {}", self.unit_names()))
        })
    }

    fn noun(self) -> &'static str {
        match self {
            Self::Distance => "a distance",
            Self::Angle => "an angle",
            Self::Speed => "a speed",
        }
    }

    fn unit_names(self) -> String {
        Vec::from_iter(self.units().iter().map(|unit| unit.0[0])).join(", ")
    }

    /// The value of `text` in the base unit: a sum of terms such as `-pi + 0.005` or `pi/2`.
    pub fn parse(self, text: &str) -> Result<f64> {
        let tidy = text.trim().to_lowercase().replace('−', "-");
        let sum: Option<f64> = signed_terms(&tidy).into_iter().map(|term| self.term(term)).sum();
        sum.filter(|value| value.is_finite()).ok_or_else(|| {
            let (base, all) = (self.base_unit(), self.unit_names());
            Error::new(format!("`{text}` is not {}", self.noun()))
                .fix(format!("write a number in {base}, or follow it with one of: {all}"))
        })
    }

    fn term(self, text: &str) -> Option<f64> {
        let (sign, text) = match text.strip_prefix('-') {
            Some(rest) => (-1.0, rest),
            None => (1.0, text.strip_prefix('+').unwrap_or(text)),
        };
        let divided = text.rsplit_once('/').and_then(|(a, b)| Some((a, b.trim().parse().ok()?)));
        let (text, divisor): (&str, f64) = divided.unwrap_or((text, 1.0));
        let text = text.trim();
        let with_unit = |&(names, times, over): &Unit| {
            let number = names.iter().find_map(|name| text.strip_suffix(name))?;
            let number = number.trim_end_matches([' ', '*']);
            let is_pi = number.is_empty() && names[0] == "pi";
            Some(if is_pi { 1.0 } else { number.parse::<f64>().ok()? } / over * times)
        };
        let value = text.parse().ok().or_else(|| self.units().iter().find_map(with_unit))?;
        Some(sign * value / divisor)
    }
}

/// The two ends of a range that is written as `a..b`, `a,b` or `a:b`. One value is both ends.
pub fn range_ends(text: &str) -> [&str; 2] {
    let ends = ["..", ",", ":"].iter().find_map(|mark| text.split_once(mark));
    <[&str; 2]>::from(ends.unwrap_or((text, text))).map(str::trim)
}

/// Cuts a sum before each `+` or `-` that is not the first character or part of an exponent.
pub(crate) fn signed_terms(sum: &str) -> Vec<&str> {
    let in_exponent = |before: &str| {
        let mantissa = before.strip_suffix(['e', 'E']);
        mantissa.is_some_and(|m| m.ends_with(|c: char| c.is_ascii_digit() || c == '.'))
    };
    let cuts = sum.match_indices(['+', '-']).map(|(at, _)| at);
    let mut start = 0;
    cuts.filter(|&at| at > 0 && !in_exponent(&sum[..at]))
        .chain([sum.len()])
        .map(|end| sum[std::mem::replace(&mut start, end)..end].trim())
        .collect()
}

/// A number in a TOML file, bare or with a unit, before it is known what it measures.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged, expecting = "expected a number, or a string with a unit such as \"180deg\"")]
pub enum Quantity {
    Bare(f64),
    WithUnit(String),
}

impl Quantity {
    /// Its value in the base unit of `dimension`.
    pub fn value(&self, dimension: Dimension) -> Result<f64> {
        match self {
            Self::Bare(value) if value.is_finite() => Ok(*value),
            Self::Bare(value) => dimension.parse(&value.to_string()),
            Self::WithUnit(text) => dimension.parse(text),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn units_convert_to_feet_and_radians() {
        let angles = [("180deg", PI), ("-pi", -PI), ("pi/2", PI / 2.0), ("-π + 5e-3", 0.005 - PI)];
        for (text, value) in angles {
            assert_eq!(Dimension::Angle.parse(text), Ok(value), "{text}");
        }
        assert!((Dimension::Distance.parse("2 nmi").unwrap() - 12152.231).abs() < 1e-3);
        assert!((Dimension::Speed.parse("100kt").unwrap() - 168.781).abs() < 1e-3);
        assert_eq!(Dimension::Speed.parse("200 ft/s"), Ok(200.0));
    }

    #[test]
    fn a_wrong_unit_is_refused() {
        for text in ["", "2nmi", "deg", "nan", "1/0", "1,5", "1 2", "1 +"] {
            assert!(Dimension::Angle.parse(text).is_err(), "{text}");
        }
    }
}

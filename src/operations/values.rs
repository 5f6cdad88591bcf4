//! Values that flags, config keys and Python's keywords may all spell in several ways.

use std::str::FromStr;
use std::time::Duration;

use acasxu_core::{Error, Interval, Result};
use acasxu_domain::Region;
use acasxu_domain::acas::units::{Dimension, range_ends};
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use toml::Value;

/// A list of names, or one name alone. A number stands for its digits.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Value")]
pub struct Names(pub Vec<String>);

impl TryFrom<Value> for Names {
    type Error = Error;

    fn try_from(value: Value) -> Result<Self> {
        let name = |value| match value {
            Value::String(name) => Ok(name),
            Value::Integer(number) => Ok(number.to_string()),
            other => Err(Error::new(format!("expected a name, and found {other}"))
                .fix("write a list of names in quotes, or [] for none")),
        };
        match value {
            Value::Array(list) => list.into_iter().map(name).collect::<Result<_>>().map(Self),
            one => Ok(Self(vec![name(one)?])),
        }
    }
}

/// At least one region, in order.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(try_from = "Names")]
pub struct Regions(pub Vec<Region>);

impl TryFrom<Names> for Regions {
    type Error = Error;

    fn try_from(Names(names): Names) -> Result<Self> {
        let is_number = |name: &String| name.parse::<u8>().is_ok();
        match Region::parse_list(&names.join(" ")) {
            Err(error) if names.iter().any(is_number) => {
                Err(error.fix("write a region as \"1_1\", in quotes: without them it is a number"))
            }
            Ok(regions) if regions.is_empty() => {
                Err(Error::new("no region is named").fix("write \"all\", or such as \"1_1\""))
            }
            regions => regions.map(Self),
        }
    }
}

impl FromStr for Regions {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Region::parse_list(text).and_then(|_| Names(vec![text.into()]).try_into())
    }
}

/// A length of time such as `"60s"` or `"2h"`, a number of seconds, or `"none"` for no limit.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(try_from = "Value")]
pub struct TimeLimit(pub Option<Duration>);

impl TryFrom<Value> for TimeLimit {
    type Error = Error;

    fn try_from(value: Value) -> Result<Self> {
        let text = value.as_str().map_or_else(|| value.to_string(), |text| text.trim().into());
        text.parse()
    }
}

impl FromStr for TimeLimit {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        acasxu_domain::numbers::time_limit(text).map(Self)
    }
}

/// A whole number, which may be written as `2e6` too.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Value")]
pub struct Count(pub u64);

impl TryFrom<Value> for Count {
    type Error = Error;

    fn try_from(value: Value) -> Result<Self> {
        value.as_str().map_or_else(|| value.to_string().parse(), str::parse)
    }
}

impl FromStr for Count {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let digits = text.trim().replace('_', "");
        let is_grouped = digits.split(',').skip(1).all(|group| group.len() == 3);
        let digits = if is_grouped { digits.replace(',', "") } else { digits };
        let whole = digits.parse().ok().filter(|x: &f64| *x >= 0.0 && x.fract() == 0.0);
        digits.parse().ok().or(whole.map(|whole| whole as u64)).map(Self).ok_or_else(|| {
            Error::new(format!("`{text}` is not a whole number")).fix("write such as 200000 or 2e5")
        })
    }
}

/// One value, or the two ends of a range, each with a unit or without.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "Value")]
pub struct Span(pub String);

impl From<Value> for Span {
    fn from(value: Value) -> Self {
        let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), String::from);
        let ends = value.as_array().map(|ends| Vec::from_iter(ends.iter().map(text)).join(","));
        Self(ends.unwrap_or_else(|| text(&value)))
    }
}

impl From<String> for Span {
    fn from(text: String) -> Self {
        Self(text)
    }
}

impl Span {
    /// The range that the setting `key` states, with each end read by `parse`.
    pub(super) fn range(&self, key: &str, parse: fn(&str) -> Result<f64>) -> Result<Interval> {
        let [lo, hi] = range_ends(&self.0).map(|end| parse(end).map_err(|e| e.within(key)));
        match Interval::new(lo?, hi?) {
            side if side.lo >= 0.0 && !side.is_empty() => Ok(side),
            _ => Err(Error::new(format!("{key} {} is not a range from 0 up", self.0))
                .fix("write the lower end first, as in 100,300")),
        }
    }

    /// The speeds that the setting `key` states, if it is given.
    pub(super) fn speeds(span: &Option<Self>, key: &str) -> Result<Option<Interval>> {
        let range = |span: &Self| span.range(key, |end| Dimension::Speed.parse(end));
        span.as_ref().map(range).transpose().map_err(|error| error.at_key(key))
    }
}

/// Reads a flag that takes one of `names`, which are those that the type has in a config.
pub(crate) fn one_of<T>(names: &'static [&'static str]) -> impl TypedValueParser<Value = T>
where
    T: DeserializeOwned + Clone + Send + Sync + 'static,
{
    // The other spelling of a name is read too.
    let value = |&name: &&'static str| {
        PossibleValue::new(name).aliases((name == "normalised").then_some("normalized"))
    };
    let parser = PossibleValuesParser::new(names.iter().map(value));
    parser.try_map(|name| Value::String(name.to_lowercase()).try_into::<T>())
}

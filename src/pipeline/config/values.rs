//! Values that a config may spell in several ways.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use toml::Value;

use crate::acas::Region;
use crate::error::{Error, Result};

/// A list of names, or one name alone. A number stands for its digits.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Value")]
pub(crate) struct Names(pub Vec<String>);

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
pub(crate) struct Regions(pub Vec<Region>);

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

/// A length of time such as `"60s"` or `"2h"`, a number of seconds, or `"none"` for no limit.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(try_from = "Value")]
pub(crate) struct TimeLimit(pub Option<Duration>);

impl TryFrom<Value> for TimeLimit {
    type Error = Error;

    fn try_from(value: Value) -> Result<Self> {
        let text = value.as_str().map_or_else(|| value.to_string(), |text| text.trim().into());
        crate::numbers::time_limit(&text).map(Self)
    }
}

/// A whole number, which may be written as `2e6` too.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(try_from = "Value")]
pub(crate) struct Count(pub u64);

impl TryFrom<Value> for Count {
    type Error = Error;

    fn try_from(value: Value) -> Result<Self> {
        match value {
            Value::Integer(count) if count >= 0 => Ok(Self(count as u64)),
            Value::Float(count) if count >= 0.0 && count.fract() == 0.0 => Ok(Self(count as u64)),
            other => Err(Error::new(format!("expected a whole number, and found {other}"))
                .fix("write it without quotes or commas, as in 2_000_000")),
        }
    }
}

/// A path or an argument, with `{region}` filled in.
pub(crate) fn for_region(pattern: &str, region: Region) -> String {
    pattern.replace(REGION, &region.to_string())
}

/// What stands for the region's name in a path.
pub(crate) const REGION: &str = "{region}";

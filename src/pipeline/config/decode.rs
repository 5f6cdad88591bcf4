//! Turning TOML values into settings, with errors in a user's words rather than serde's.

use std::fmt;

use acasxu_core::Error;
use serde::de::value::{MapDeserializer, SeqDeserializer};
use serde::de::{
    self, DeserializeOwned, Deserializer, Expected, IntoDeserializer, Unexpected, Visitor,
};
use toml::{Table, Value};

pub(super) const COMPARE: &str = "compare it with the file that `acasxu init` writes";

/// Reads a `table` that may also have had the keys `beside`. An error has the key at fault.
pub(super) fn decode<T: DeserializeOwned>(table: Table, beside: &[&str]) -> Result<T, Error> {
    serde_path_to_error::deserialize(Decoder(table.into())).map_err(|fault| {
        let key = fault.path().to_string().replace('[', ".").replace(']', "");
        let error = match fault.into_inner() {
            Fault::UnknownKey(given, known) if given == key => {
                unknown("key", &given, [known, beside].concat())
            }
            Fault::UnknownKey(given, known) => unknown("key", &given, known.to_vec()),
            Fault::Mismatch(found, wanted) => mismatch(&found, &wanted).fix(COMPARE),
            Fault::Other(error) => error,
        };
        if key == "." { error } else { error.at_key(&key) }
    })
}

/// Why a value cannot be a setting.
#[derive(Debug)]
enum Fault {
    UnknownKey(String, &'static [&'static str]),
    /// What was found, and what serde expected.
    Mismatch(String, String),
    Other(Error),
}

fn mismatch(found: &str, wanted: &str) -> Error {
    Error::new(format!("expected {wanted}, and found {found}"))
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}

impl std::error::Error for Fault {}

impl de::Error for Fault {
    fn custom<T: fmt::Display>(message: T) -> Self {
        Self::Other(Error::new(message))
    }

    fn invalid_type(found: Unexpected<'_>, wanted: &dyn Expected) -> Self {
        Self::Mismatch(found.to_string(), wanted.to_string())
    }

    fn invalid_value(found: Unexpected<'_>, wanted: &dyn Expected) -> Self {
        Self::invalid_type(found, wanted)
    }

    fn unknown_variant(given: &str, known: &'static [&'static str]) -> Self {
        Self::Other(unknown("choice", given, known.iter().copied()))
    }

    fn unknown_field(given: &str, known: &'static [&'static str]) -> Self {
        Self::UnknownKey(given.into(), known)
    }

    fn missing_field(key: &'static str) -> Self {
        Self::Other(Error::new(format!("`{key}` is missing")).fix("add that key"))
    }
}

/// A value on its way to becoming a setting.
struct Decoder(Value);

impl Decoder {
    fn expecting<'de, V: Visitor<'de>>(
        self,
        visitor: V,
        wanted: &str,
        fix: &str,
    ) -> Result<V::Value, Fault> {
        self.deserialize_any(visitor).map_err(|fault| match fault {
            Fault::Mismatch(found, _) => Fault::Other(mismatch(&found, wanted).fix(fix)),
            other => other,
        })
    }
}

macro_rules! expecting {
    ($($($method:ident)|+ => $wanted:literal, $fix:literal;)+) => {$($(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
            self.expecting(visitor, $wanted, $fix)
        }
    )+)+};
}

impl<'de> Deserializer<'de> for Decoder {
    type Error = Fault;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        match self.0 {
            Value::String(text) => visitor.visit_string(text),
            Value::Integer(number) => visitor.visit_i64(number),
            Value::Float(number) => visitor.visit_f64(number),
            Value::Boolean(truth) => visitor.visit_bool(truth),
            Value::Datetime(time) => visitor.visit_string(time.to_string()),
            Value::Array(list) => {
                SeqDeserializer::new(list.into_iter().map(Self)).deserialize_any(visitor)
            }
            Value::Table(table) => {
                let entries = table.into_iter().map(|(key, value)| (key, Self(value)));
                MapDeserializer::new(entries).deserialize_any(visitor)
            }
        }
    }

    expecting! {
        deserialize_str | deserialize_string => "text", "put it in quotes";
        deserialize_f32 | deserialize_f64 => "a number", "write it without quotes, as in 0.5";
        deserialize_u8 | deserialize_u16 | deserialize_u32 | deserialize_u64 =>
            "a whole number", "write one that is in range, without quotes, as in 2_000";
        deserialize_bool => "true or false", "write it without quotes";
        deserialize_seq => "a list", "put the items in [ ], and a table's name in [[ ]]";
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &str,
        _: &[&str],
        visitor: V,
    ) -> Result<V::Value, Fault> {
        self.expecting(visitor, "a table", "write its name in [ ], and its keys below")
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &str,
        _: &[&str],
        visitor: V,
    ) -> Result<V::Value, Fault> {
        let name = self.0.as_str().map_or_else(|| self.0.to_string(), String::from);
        visitor.visit_enum(name.into_deserializer())
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        visitor.visit_some(self)
    }

    serde::forward_to_deserialize_any! {
        i8 i16 i32 i64 char bytes byte_buf unit unit_struct newtype_struct tuple tuple_struct map
        identifier ignored_any
    }
}

impl IntoDeserializer<'_, Fault> for Decoder {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

/// The error for a name that is none of `known`. It suggests the nearest.
pub(crate) fn unknown<'a>(
    what: &str,
    given: &str,
    known: impl IntoIterator<Item = &'a str>,
) -> Error {
    let known: Vec<&str> = known.into_iter().collect();
    let given_lower = given.to_lowercase();
    let likeness = |name: &str| {
        let shares_a_word = name.len().min(given.len()) > 2
            && (name.contains(&given_lower) || given_lower.contains(name));
        strsim::jaro_winkler(&given_lower, name).max(if shares_a_word { 0.8 } else { 0.0 })
    };
    let nearest = known.iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
    let error = Error::new(format!("unknown {what} `{given}`"));
    match nearest {
        Some(name) if likeness(name) > 0.75 => error.fix(format!("did you mean `{name}`?")),
        Some(_) => error.fix(format!("use one of: {}", known.join(", "))),
        None => error.fix("remove it"),
    }
}

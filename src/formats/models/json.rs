//! JSON as model libraries write it, read straight into each format's own types.

use std::fmt;

use serde::de::{DeserializeOwned, Deserializer, IgnoredAny, MapAccess, Visitor};
use serde::{Deserialize, de};
use serde_json::error::Category;

use crate::error::{Error, Result};
use crate::model::ensemble::damaged;

pub(super) fn parse<T: DeserializeOwned>(text: &str) -> Result<T> {
    let parsed = serde_json::from_str(text).or_else(|error| match error.classify() {
        Category::Syntax => serde_json::from_str(&quote_non_finite(text)),
        _ => Err(error),
    });
    parsed.map_err(|error| {
        let message = error.to_string();
        let cause = message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause);
        let column = error.column();
        match error.classify() {
            Category::Eof => cut_short(),
            _ if cause.starts_with("recursion limit") => {
                Error::new("the JSON is nested more than 128 levels deep, which is the limit")
                    .fix("save the model in its library's own text or binary format")
            }
            Category::Syntax => damaged(format!("not valid JSON at column {column}: {cause}")),
            _ => damaged(format!("{cause}, at column {column}")),
        }
        .at_line(error.line())
    })
}

pub(super) fn cut_short() -> Error {
    Error::new("the file is truncated: it ends in the middle of the model")
        .fix("copy it again, or save it again from the program that trained it")
}

/// Puts quotes round the bare `NaN` and `Infinity` that Python and XGBoost write.
fn quote_non_finite(text: &str) -> String {
    const WORDS: [&str; 7] = ["NaN", "nan", "-nan", "Infinity", "-Infinity", "inf", "-inf"];
    let mut quoted = String::with_capacity(text.len());
    let (mut copied, mut in_string, mut escaped) = (0, false, false);
    for (at, character) in text.char_indices() {
        if in_string {
            in_string = escaped || character != '"';
            escaped = !escaped && character == '\\';
        } else if character == '"' {
            in_string = true;
        } else if at >= copied
            && matches!(character, 'N' | 'n' | 'I' | 'i' | '-')
            && let Some(word) = WORDS.iter().find(|word| text[at..].starts_with(*word))
        {
            quoted.extend([&text[copied..at], "\"", word, "\""]);
            copied = at + word.len();
        }
    }
    quoted + &text[copied..]
}

/// Whether the outermost object has one of the `wanted` keys. What follows that key is not read.
pub(super) fn has_key(text: &str, wanted: &[&str]) -> bool {
    struct Search<'a>(&'a [&'a str], &'a mut bool);

    impl<'de> Visitor<'de> for Search<'_> {
        type Value = ();

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("an object")
        }

        fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
            while let Some(key) = map.next_key::<String>()? {
                if self.0.contains(&key.as_str()) {
                    *self.1 = true;
                    break;
                }
                map.next_value::<IgnoredAny>()?;
            }
            Ok(())
        }
    }

    let mut found = false;
    // Leaving early is an error to the parser, and a real fault is met again by the format's reader.
    let _ = serde_json::Deserializer::from_str(text).deserialize_map(Search(wanted, &mut found));
    found
}

/// A number that may be NaN or infinite, so that the error can name the tree that has it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Real(pub f64);

impl Real {
    /// The `f32` that was printed as this number.
    pub fn single(self) -> f32 {
        // Halfway between two `f32` values, only the digits tell which of them was meant.
        let halfway = self.0.to_bits() & 0x1fff_ffff == 0x1000_0000;
        halfway.then(|| self.0.to_string().parse().ok()).flatten().unwrap_or(self.0 as f32)
    }

    pub fn all(values: Vec<Self>) -> Vec<f64> {
        let mut values: Vec<f64> = values.into_iter().map(|value| value.0).collect();
        values.shrink_to_fit();
        values
    }
}

impl<'de> Deserialize<'de> for Real {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Number;

        impl Visitor<'_> for Number {
            type Value = f64;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a number")
            }

            fn visit_f64<E>(self, value: f64) -> Result<f64, E> {
                Ok(value)
            }

            fn visit_i64<E>(self, value: i64) -> Result<f64, E> {
                Ok(value as f64)
            }

            fn visit_u64<E>(self, value: u64) -> Result<f64, E> {
                Ok(value as f64)
            }

            fn visit_unit<E>(self) -> Result<f64, E> {
                Ok(f64::NAN)
            }

            fn visit_str<E: de::Error>(self, text: &str) -> Result<f64, E> {
                text.parse().map_err(|_| E::invalid_type(de::Unexpected::Str(text), &self))
            }
        }

        deserializer.deserialize_any(Number).map(Self)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bare_words_for_numbers_are_read_and_strings_are_left_alone() {
        let (text, values): (String, Vec<Real>) =
            parse(r#"["a \" NaN \\", [-Infinity, NaN, -1e3]]"#).unwrap();
        assert_eq!(text, r#"a " NaN \"#);
        assert_eq!(format!("{:?}", Real::all(values)), "[-inf, NaN, -1000.0]");
    }

    #[test]
    fn a_short_decimal_is_rounded_once() {
        assert_eq!(Real(7.038531e-26).single(), 7.038531e-26_f32);
    }
}

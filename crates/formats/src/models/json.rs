//! JSON as model libraries write it, read straight into each format's own types.

use std::borrow::Cow;

use acasxu_core::model::ensemble::damaged;
use acasxu_core::{Error, ErrorKind, Result};
use serde::de::{self, Deserialize, DeserializeOwned, Deserializer, Visitor};
use serde_json::error::Category;

/// The words that Python and XGBoost write for numbers that JSON lacks.
const NON_FINITE: [&str; 7] = ["NaN", "nan", "-nan", "Infinity", "-Infinity", "inf", "-inf"];

/// A document whose strings and brackets have been scanned, ready to be parsed.
pub(super) struct Json<'a> {
    /// With quotes round each of [`NON_FINITE`].
    text: Cow<'a, str>,
    /// The keys of the outermost object, which tell one library's files from another's.
    pub keys: Vec<&'a str>,
}

impl<'a> Json<'a> {
    pub fn scan(text: &'a str) -> Self {
        let (mut quoted, mut copied, mut keys, mut depth) = (String::new(), 0, Vec::new(), 0_isize);
        let (mut bytes, mut string) = (text.bytes().enumerate(), "");
        while let Some((at, byte)) = bytes.next() {
            match byte {
                b'{' => depth += 1,
                b'}' => depth -= 1,
                b':' if depth == 1 => keys.push(string),
                b'"' => {
                    let mut escaped = false;
                    let end = bytes.find(|&(_, byte)| {
                        let closes = byte == b'"' && !escaped;
                        escaped = byte == b'\\' && !escaped;
                        closes
                    });
                    string = end.map_or("", |(end, _)| &text[at + 1..end]);
                }
                b'-' if text.as_bytes().get(at + 1).is_some_and(u8::is_ascii_digit) => {}
                b'N' | b'n' | b'I' | b'i' | b'-' if at >= copied => {
                    if let Some(word) = NON_FINITE.iter().find(|word| text[at..].starts_with(*word))
                    {
                        quoted.extend([&text[copied..at], "\"", word, "\""]);
                        copied = at + word.len();
                    }
                }
                _ => {}
            }
        }
        let text = if copied == 0 { text.into() } else { (quoted + &text[copied..]).into() };
        Self { text, keys }
    }

    pub fn parse<T: DeserializeOwned>(&self) -> Result<T> {
        serde_json::from_str(&self.text).map_err(explained)
    }
}

pub(super) fn parse<T: DeserializeOwned>(text: &str) -> Result<T> {
    Json::scan(text).parse()
}

fn explained(error: serde_json::Error) -> Error {
    let message = error.to_string();
    let cause = message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause);
    let column = error.column();
    match error.classify() {
        Category::Eof => cut_short(),
        _ if cause.starts_with("recursion limit") => {
            Error::new("the JSON is nested more than 128 levels deep, which is the limit")
                .of_kind(ErrorKind::TooLarge)
                .fix("save the model in its library's own text or binary format")
        }
        Category::Syntax => damaged(format!("not valid JSON at column {column}: {cause}")),
        _ => damaged(format!("{cause}, at column {column}")),
    }
    .at_line(error.line())
}

pub(super) fn cut_short() -> Error {
    damaged("the file is truncated: it ends in the middle of the model")
        .fix("copy it again, or save it again from the program that trained it")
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

// An untagged enum would do the same, in several times as long.
impl<'a> Deserialize<'a> for Real {
    #[inline]
    fn deserialize<D: Deserializer<'a>>(reader: D) -> Result<Self, D::Error> {
        reader.deserialize_any(RealVisitor).map(Self)
    }
}

struct RealVisitor;

impl Visitor<'_> for RealVisitor {
    type Value = f64;

    fn expecting(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("a number")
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

    fn visit_str<E: de::Error>(self, word: &str) -> Result<f64, E> {
        word.parse().map_err(|_| E::custom(format!("`{word:.40}` is not a number")))
    }

    fn visit_unit<E>(self) -> Result<f64, E> {
        Ok(f64::NAN)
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
    fn only_the_outermost_keys_are_listed() {
        assert_eq!(
            Json::scan(r#"{"a": NaN, "b": {"c": "}"}, "d": [{"e": 1}], "f": ":"}"#).keys,
            ["a", "b", "d", "f"]
        );
    }

    #[test]
    fn a_short_decimal_is_rounded_once() {
        assert_eq!(Real(7.038531e-26).single(), 7.038531e-26_f32);
    }
}

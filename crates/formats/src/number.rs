//! Numbers as text that reads back to the same bits.

use std::fmt;

/// Prints a whole number without a point, and a very large or small one with an exponent.
pub struct Shortest(pub f64);

impl fmt::Display for Shortest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            value if value == 0.0 || (1e-5..1e16).contains(&value.abs()) => {
                match plain(value, &mut zmij::Buffer::new()) {
                    Some(text) => f.write_str(text),
                    None => write!(f, "{value}"),
                }
            }
            value => write!(f, "{value:e}"),
        }
    }
}

/// The fewest digits that read back to `value`, unless they need an exponent. This is several
/// times as fast as `Display`.
pub(crate) fn plain(value: impl zmij::Float, buffer: &mut zmij::Buffer) -> Option<&str> {
    let text = buffer.format(value);
    let has_exponent = text.bytes().rev().take("e-308".len()).any(|byte| byte == b'e');
    (!has_exponent).then(|| text.strip_suffix(".0").unwrap_or(text))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_short_and_read_back() {
        let values = [0.0, -0.0, 3.0, -0.1, 1e-5, 9e-6, 1e15, 1e16, f64::NEG_INFINITY, f64::NAN];
        let texts =
            ["0", "-0", "3", "-0.1", "0.00001", "9e-6", "1000000000000000", "1e16", "-inf", "NaN"];
        assert_eq!(values.map(|value| Shortest(value).to_string()), texts);
        for value in (0..f64::MAX.to_bits()).step_by(usize::MAX / 9973).map(f64::from_bits) {
            assert_eq!(Shortest(value).to_string().parse(), Ok(value));
        }
    }
}

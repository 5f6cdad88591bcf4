//! The constant arrays of a C file.

use std::collections::HashMap;
use std::fmt::{self, Display, Write};

use acasxu_core::files::sha256;

const LINE: usize = 100;

/// An array that grows by runs of items. A run that it already has is not stored twice.
pub(super) struct Table {
    /// Its type and its name.
    declaration: &'static str,
    pub len: usize,
    text: String,
    runs: HashMap<String, usize>,
}

impl Table {
    pub fn new(declaration: &'static str) -> Self {
        Self { declaration, len: 0, text: String::new(), runs: HashMap::new() }
    }

    /// The position at which `items` start.
    pub fn add(&mut self, items: impl IntoIterator<Item: Display>) -> usize {
        let (mut run, mut count, mut line_start) = (String::new(), 0, 0);
        for item in items {
            if run.len() - line_start >= LINE {
                run.push('\n');
                line_start = run.len();
            }
            write!(run, "{item},").expect("a string takes any text");
            count += 1;
        }
        if count == 0 {
            return 0;
        }
        *self.runs.entry(sha256(&run)).or_insert_with(|| {
            self.text.extend([&run, "\n"]);
            self.len += count;
            self.len - count
        })
    }
}

impl Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.len {
            // C has no empty array.
            0 => write!(f, "\nstatic const {}[1];\n", self.declaration),
            len => write!(f, "\nstatic const {}[{len}] = {{\n{}}};\n", self.declaration, self.text),
        }
    }
}

/// A number in hexadecimal, which is the only way of writing one that C must read exactly.
#[derive(Clone, Copy)]
pub(super) struct Exact(pub f64);

impl Display for Exact {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (size, sign) = (self.0.abs(), if self.0.is_sign_negative() { "-" } else { "" });
        let (exponent, fraction) = ((size.to_bits() >> 52) as i32, size.to_bits() % (1 << 52));
        let zeros = (fraction.trailing_zeros() / 4).min(12);
        let (fraction, digits) = (fraction >> (4 * zeros), 13 - zeros as usize);
        match exponent {
            0x7ff => write!(f, "{sign}INFINITY"),
            _ if size == 0.0 => write!(f, "{sign}0."),
            0 => write!(f, "{sign}0x0.{fraction:0digits$x}p-1022"),
            _ => write!(f, "{sign}0x1.{fraction:0digits$x}p{}", exponent - 1023),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_written_bit_for_bit() {
        let found =
            [1.0, -0.1, -5e-324, 0.0, f64::MAX, f64::NEG_INFINITY].map(|x| Exact(x).to_string());
        let expected = "0x1.0p0 -0x1.999999999999ap-4 -0x0.0000000000001p-1022 0. 0x1.fffffffffffffp1023 -INFINITY";
        assert_eq!(found.join(" "), expected);
    }

    #[test]
    fn a_run_is_stored_once() {
        let mut table = Table::new("int numbers");
        assert_eq!([[1, 2], [3, 4], [1, 2]].map(|run| table.add(run)), [0, 2, 0]);
        assert_eq!(table.len, 4);
    }
}

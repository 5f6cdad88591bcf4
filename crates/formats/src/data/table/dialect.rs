//! A table's separator and decimal mark, told from its content.

use std::cmp::Reverse;
use std::io::Read;

use acasxu_core::{Error, Result};

/// How much of a file is looked at to find its separator.
pub(super) const SNIFFED_BYTES: usize = 1 << 16;

/// Marks that only ever group thousands. The last is a no-break space that was not saved as UTF-8.
const GROUP_MARKS: [char; 6] = [' ', '\u{a0}', '\u{202f}', '\'', '’', '\u{fffd}'];

pub(super) fn reader<R: Read>(text: R, separator: u8) -> csv::Reader<R> {
    csv::ReaderBuilder::new()
        .has_headers(false)
        .flexible(true)
        .delimiter(separator)
        .buffer_capacity(SNIFFED_BYTES)
        .from_reader(text)
}

/// The separator that finds the most numbers in `head`, and then the least of anything else.
pub(super) fn separator(head: &[u8]) -> u8 {
    let rank = |&separator: &u8| {
        let (mut numbers, mut others) = (0, 0);
        for row in reader(head, separator).into_records().flatten() {
            // A whole row of `1 200 300` or `1,200` could pass for one number.
            if row.len() > 1 {
                let filled = row.iter().map(str::trim).filter(|cell| !cell.is_empty());
                filled.for_each(|cell| if is_quantity(cell) { numbers += 1 } else { others += 1 });
            }
        }
        (Reverse(numbers), others)
    };
    (*b",;\t| ").into_iter().min_by_key(rank).unwrap_or(b',')
}

/// Whether a whole line of `head` has this many numbers, and is no comment.
pub(super) fn has_row(head: &[u8], numbers: usize) -> bool {
    let whole = &head[..head.iter().rposition(|byte| b"\r\n".contains(byte)).unwrap_or(0)];
    reader(whole, separator(whole)).into_records().flatten().any(|row| {
        let found = row.iter().filter(|cell| is_quantity(cell.trim())).count();
        found >= numbers && (!row[0].starts_with('#') || row[0].len() > 1 && row.len() > 2)
    })
}

/// Whether `text` is a number with either decimal mark.
pub(super) fn looks_numeric(text: &str) -> bool {
    text.parse::<f64>().is_ok() || with_mark(text, '.').is_some() || with_mark(text, ',').is_some()
}

/// The number and the unit of a cell such as `2nmi` or `1,5 km/h`.
pub(super) fn split_unit(text: &str) -> Option<(&str, &str)> {
    let is_of_unit = |c: char| c.is_alphabetic() || matches!(c, '/' | '°' | '\u{fffd}');
    let (number, unit) = text.split_at(text.trim_end_matches(is_of_unit).len());
    let is_unit = !["", "st", "nd", "rd", "th"].contains(&unit);
    (is_unit && looks_numeric(number.trim_end())).then(|| (number.trim_end(), unit))
}

/// Whether `text` is a number, with or without a unit, or an angle such as `-pi/2`.
pub(super) fn is_quantity(text: &str) -> bool {
    let has_pi =
        || text.split(|c: char| !c.is_alphabetic()).any(|word| ["pi", "π"].contains(&word));
    looks_numeric(text) || split_unit(text).is_some() || !text.contains('_') && has_pi()
}

/// The number in `text` if `mark` is its decimal mark and any other mark groups its thousands.
fn with_mark(text: &str, mark: char) -> Option<f64> {
    let text = text.replace('−', "-");
    let (whole, fraction) = text.split_once(mark).map_or((&*text, None), |(w, f)| (w, Some(f)));
    let groups: Vec<&str> =
        whole.split(|c| matches!(c, '.' | ',') || GROUP_MARKS.contains(&c)).collect();
    let digits = |group: &str| group.bytes().all(|byte| byte.is_ascii_digit());
    let first = groups[0].trim_start_matches(['-', '+']);
    let well_grouped = (1..=3).contains(&first.len())
        && digits(first)
        && !first.starts_with('0')
        && groups[1..].iter().all(|group| group.len() == 3 && digits(group));
    if groups.len() > 1 && !well_grouped || fraction == Some("") && mark == ',' {
        return None;
    }
    let fraction = fraction.map(|digits| format!(".{digits}")).unwrap_or_default();
    (groups.concat() + &fraction).parse().ok()
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Decimal {
    Point,
    Comma,
    /// No cell tells, or they disagree. A cell that could be read both ways is refused.
    Unknown,
}

/// The decimal marks that the cells so far have shown.
pub(super) struct Marks {
    separator: u8,
    point: bool,
    comma: bool,
    /// A comma that may be a decimal mark, or may group thousands.
    any_comma: bool,
}

impl Marks {
    pub fn new(separator: u8) -> Self {
        Self { separator, point: false, comma: false, any_comma: false }
    }

    pub fn see<'a>(&mut self, cells: impl Iterator<Item = &'a str>) {
        for cell in cells.filter(|cell| cell.contains(['.', ','])) {
            let cell = split_unit(cell).map_or(cell, |(number, _)| number);
            let [as_point, as_comma] = ['.', ','].map(|mark| with_mark(cell, mark).is_some());
            self.point |= as_point && !as_comma;
            self.comma |= as_comma && !as_point;
            self.any_comma |= as_comma && cell.contains(',');
        }
    }

    pub fn decimal(&self) -> Decimal {
        let Self { separator, point, comma, any_comma } = *self;
        match (point, comma) {
            (true, false) => Decimal::Point,
            (false, true) => Decimal::Comma,
            // Semicolons are the sign of a country that writes 1.234 for a thousand and more.
            (false, false) if !any_comma && separator != b';' => Decimal::Point,
            _ => Decimal::Unknown,
        }
    }
}

impl Decimal {
    pub fn parse(self, text: &str) -> Result<f64> {
        let value = match self {
            Self::Point => text.parse().ok().or_else(|| with_mark(text, '.')),
            Self::Comma => with_mark(text, ','),
            Self::Unknown => match (with_mark(text, '.'), with_mark(text, ',')) {
                (Some(a), Some(b)) if a != b && a.is_finite() => {
                    return Err(Error::new(format!(
                        "`{text}` is ambiguous: it could be {a} or {b}"
                    ))
                    .fix("save the table with commas between cells and a decimal point"));
                }
                (point, comma) => point.or(comma),
            },
        };
        value.filter(|value: &f64| value.is_finite()).ok_or_else(|| {
            let cause = match value {
                _ if text.is_empty() => "the cell is empty".to_owned(),
                None if looks_numeric(text) => {
                    format!("`{text}` has another decimal mark than the rest")
                }
                _ => format!("`{text:.40}` is not a finite number"),
            };
            Error::new(cause).fix("correct the cell, or remove the row")
        })
    }
}

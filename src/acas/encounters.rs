//! Rows of the five inputs from a user's table, matched by name and converted to base units.

use std::path::Path;

use super::Input;
use super::import::listed;
use crate::error::{Error, Result};
use crate::formats::data::table::{CsvReader, Row};

/// Rows of inputs in physical units.
pub(crate) struct Encounters {
    pub rows: Vec<[f64; Input::COUNT]>,
    /// Assumptions and doubts that a user should be told of.
    pub notes: Vec<String>,
}

/// Where an input is in a table.
struct Column {
    input: Input,
    place: usize,
    /// From a header such as `theta (deg)`.
    unit: Option<String>,
}

impl Encounters {
    pub fn read(path: &Path) -> Result<Self> {
        Self::of(CsvReader::open(path)?).map_err(|error| error.in_file(path))
    }

    fn of(mut table: CsvReader) -> Result<Self> {
        let mut notes = Vec::new();
        let columns = columns(&table, &mut notes)?;
        let mut rows = Vec::new();
        let (mut outside, mut first_outside) = (0, None);
        while let Some(row) = table.next_row()? {
            let mut values = [0.0; Input::COUNT];
            for column in &columns {
                values[column.input.index()] = column.value(&table, &row)?;
            }
            let stray = Input::ALL.into_iter().find(|i| !i.domain().contains(values[i.index()]));
            outside += usize::from(stray.is_some());
            first_outside =
                first_outside.or(stray.map(|input| (row.line, input, values[input.index()])));
            rows.push(values);
        }
        notes.extend(table.note());
        if let Some((line, input, value)) = first_outside {
            let (domain, unit) = (input.domain(), input.dimension().base_unit());
            notes.push(format!(
                "{outside} of {} rows lie outside the inputs' domain; on line {line}, {input} is \
                 {value}, not from {} to {} {unit}",
                rows.len(),
                domain.lo,
                domain.hi
            ));
        }
        Ok(Self { rows, notes })
    }
}

fn columns(table: &CsvReader, notes: &mut Vec<String>) -> Result<Vec<Column>> {
    let named =
        table.header.iter().enumerate().filter_map(|(place, name)| Column::named(place, name));
    let named: Vec<Column> = named.collect();
    let count = |input: &Input| named.iter().filter(|column| column.input == *input).count();
    if let Some(input) = Input::ALL.iter().find(|input| count(input) > 1) {
        return Err(Error::new(format!("two columns are named {input}")).fix("keep one of them"));
    }
    if named.len() == Input::COUNT {
        return Ok(named);
    }
    if !named.is_empty() {
        let missing: Vec<Input> =
            Input::ALL.into_iter().filter(|input| count(input) == 0).collect();
        return Err(Error::new(format!("no column is named {}", listed(&missing)))
            .fix("name the columns rho, theta, psi, v_own and v_int, in any order"));
    }
    let places = table.first_columns(Input::COUNT)?;
    if !table.header.is_empty() || table.width > Input::COUNT {
        notes.push(format!("the first five columns are taken as {}", listed(&Input::ALL)));
    }
    let column = |(input, place): (Input, usize)| {
        let unit = table.header.get(place).and_then(|name| in_brackets(name).1);
        Column { input, place, unit: unit.map(str::to_owned) }
    };
    Ok(Input::ALL.into_iter().zip(places).map(column).collect())
}

/// A heading without the part in brackets at its end, and that part.
fn in_brackets(heading: &str) -> (&str, Option<&str>) {
    match heading.strip_suffix([')', ']']).and_then(|rest| rest.rsplit_once(['(', '['])) {
        Some((name, unit)) => (name.trim_end_matches('\u{fffd}'), Some(unit.trim())),
        None => (heading, None),
    }
}

impl Column {
    /// The input that a heading such as `rho`, `Theta (deg)` or `v_own_kt` names.
    fn named(place: usize, heading: &str) -> Option<Self> {
        let (name, unit) = in_brackets(heading);
        let with_suffix = || {
            let (name, unit) = heading.rsplit_once(['_', ' '])?;
            let input: Input = name.parse().ok()?;
            input.dimension().has_unit(unit).then_some((input, Some(unit)))
        };
        let (input, unit) = name.parse().ok().map(|input| (input, unit)).or_else(with_suffix)?;
        Some(Self { input, place, unit: unit.map(str::to_owned) })
    }

    /// The cell's value in the base unit. A cell may have a unit of its own, as in `180deg`.
    fn value(&self, table: &CsvReader, row: &Row) -> Result<f64> {
        let (dimension, text) = (self.input.dimension(), row.text(self.place));
        match (table.number(row, self.place), &self.unit) {
            (Ok(number), None) => Ok(number),
            (Ok(number), Some(unit)) => {
                dimension.parse(&format!("{number}{unit}")).map_err(|error| {
                    error.within(format_args!("the unit of column `{}`", table.header[self.place]))
                })
            }
            (Err(error), _) if text.ends_with(|c: char| c.is_ascii_digit() || c == '.') => {
                Err(error)
            }
            (Err(error), _) => dimension.parse(text).or(Err(error)),
        }
    }
}

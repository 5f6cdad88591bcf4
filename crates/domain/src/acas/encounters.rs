//! The five inputs in a user's table, matched by name and converted to base units.

use acasxu_core::{Error, Result};
use acasxu_formats::data::batches::Batch;
use acasxu_formats::data::columns::{self, Column};
use acasxu_formats::data::table::{CsvReader, Row};

use super::names::{self, listed};
use super::{Advisory, Feature, Input};

const NAME_THEM: &str = "name the columns rho, theta, psi, v_own and v_int, in any order";

/// The column of each of the five inputs: by name, or else the first five.
pub fn columns(table: &CsvReader, notes: &mut Vec<String>) -> Result<Vec<Column>> {
    if let Some(named) = named_columns(table, &Input::ALL)? {
        return Ok(named);
    }
    let places = table.first_columns(Input::COUNT)?;
    let headings = table.header.get(places.clone()).unwrap_or_default();
    if let Some(reason) = names::contradiction(headings, &Input::ALL, false) {
        let cause = format!("the first five columns cannot be taken by position: {reason}");
        return Err(Error::new(cause).fix(NAME_THEM));
    }
    if !table.header.is_empty() || table.width > Input::COUNT {
        notes.push(format!("the first five columns are taken as {}", listed(&Input::ALL)));
    }
    Ok(Input::ALL.into_iter().zip(places).map(|(input, at)| column(table, input, at)).collect())
}

/// The columns `previous` and `tau`. The previous advisory is given by its name or its number.
pub fn region_columns(table: &CsvReader) -> Result<[Column; 2]> {
    let [previous, tau] = Feature::OF_REGION.map(|wanted| {
        let holds_it = |&at: &usize| names::feature(&table.header[at]) == Some(wanted);
        match (0..table.header.len()).filter(holds_it).collect::<Vec<_>>()[..] {
            [place] => Ok(place),
            [] => Err(Error::new(format!(
                "the model serves all regions, and no column is named {wanted}"
            ))
            .fix("add the columns previous and tau, or name one region, as in --region 3_3")),
            _ => Err(columns::named_twice(wanted)),
        }
    });
    Ok([advisory_column(previous?, "a previous advisory"), Column::plain(tau?)])
}

/// A column of advisories, each given by its name or its number. `what` is for an error.
pub(crate) fn advisory_column(place: usize, what: &'static str) -> Column {
    let read = move |table: &CsvReader, row: &Row| {
        let number = table.number(row, place);
        let is_it = |advisory: &Advisory| {
            number == Ok(advisory.index() as f64) || row.text(place).parse() == Ok(*advisory)
        };
        Advisory::ALL.into_iter().find(is_it).map(|advisory| advisory.index() as f64).ok_or_else(
            || {
                Error::new(format!("`{:.40}` is not {what}", row.text(place)))
                    .at_line(row.line)
                    .fix("write COC, WL, WR, SL or SR, or a number from 0 to 4")
            },
        )
    };
    Column { place, read: Some(Box::new(read)) }
}

/// The column of each of a model's inputs, if the table names them. Where the model's are ACAS
/// Xu's, any spelling and unit will do.
pub(crate) fn match_names(table: &CsvReader, inputs: &[String]) -> Result<Option<Vec<Column>>> {
    match names::base_inputs(inputs) {
        Some(order) => named_columns(table, &order),
        None => columns::by_name(table, inputs),
    }
}

/// The columns of a model's `count` inputs: those that have its `names`, or else the first ones.
pub fn named_or_first(
    table: &CsvReader,
    names: &[String],
    count: usize,
    notes: &mut Vec<String>,
) -> Result<Vec<Column>> {
    match match_names(table, names)? {
        Some(named) => Ok(named),
        None => Ok(columns::by_position(table, table.first_columns(count)?.collect(), notes)),
    }
}

fn named_columns(table: &CsvReader, order: &[Input]) -> Result<Option<Vec<Column>>> {
    let (mut found, mut missing) = (Vec::new(), Vec::new());
    for &input in order {
        let holds_it = |&at: &usize| names::named(&table.header[at]).is_some_and(|n| n.0 == input);
        match (0..table.header.len()).filter(holds_it).collect::<Vec<_>>()[..] {
            [] => missing.push(input),
            [place] => found.push(column(table, input, place)),
            _ => return Err(columns::named_twice(input)),
        }
    }
    if !found.is_empty() && !missing.is_empty() {
        return Err(Error::new(format!("no column is named {}", listed(&missing))).fix(NAME_THEM));
    }
    Ok(missing.is_empty().then_some(found))
}

/// Its values are in the base unit. A heading may give another, and so may a cell: `180deg`.
fn column(table: &CsvReader, input: Input, place: usize) -> Column {
    let heading = table.header.get(place).cloned().unwrap_or_default();
    let (dimension, unit) = (input.dimension(), names::unit(&heading, input).map(str::to_owned));
    let read = move |table: &CsvReader, row: &Row| match (table.number(row, place), &unit) {
        (Ok(number), None) => Ok(number),
        (Ok(number), Some(unit)) => (dimension.parse(&format!("{number}{unit}")))
            .map_err(|error| error.within(format_args!("the unit of column `{heading}`"))),
        (Err(error), _) if row.text(place).ends_with(|c: char| c.is_ascii_digit() || c == '.') => {
            Err(error)
        }
        (Err(error), _) => dimension.parse(row.text(place)).or(Err(error)),
    };
    Column { place, read: Some(Box::new(read)) }
}

/// A tally of the rows that lie outside the inputs' domain, as those in other units do.
#[derive(Default)]
pub struct Strays {
    rows: usize,
    outside: usize,
    /// Its line, the input at fault and its value.
    first: Option<(usize, Input, f64)>,
}

impl Strays {
    pub fn count(&mut self, batch: &Batch) {
        for (row, &line) in
            batch.values.chunks(batch.values.len() / batch.lines.len()).zip(&batch.lines)
        {
            let stray = Input::ALL.into_iter().find(|i| !i.domain().contains(row[i.index()]));
            self.rows += 1;
            self.outside += usize::from(stray.is_some());
            self.first = self.first.or(stray.map(|input| (line, input, row[input.index()])));
        }
    }

    pub fn are_most(&self) -> bool {
        2 * self.outside > self.rows
    }

    pub fn note(&self) -> Option<String> {
        let (line, input, value) = self.first?;
        let (domain, unit) = (input.domain(), input.dimension().base_unit());
        Some(format!(
            "{} of {} rows lie outside the inputs' domain; on line {line}, {input} is {value}, \
             not from {} to {} {unit}",
            self.outside, self.rows, domain.lo, domain.hi
        ))
    }
}

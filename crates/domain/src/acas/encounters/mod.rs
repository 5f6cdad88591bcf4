//! The five inputs in a user's table, matched by name and converted to base units.

mod heading;
mod strays;

use acasxu_core::{Error, Result};
use acasxu_formats::data::columns::{self, Column};
use acasxu_formats::data::table::{CsvReader, Row};

pub(crate) use self::heading::{unit_of_words, words};
pub use self::strays::{Strays, check_not_scaled, check_units};
use super::names::{self, listed};
use super::units::Factor;
use super::{Advisory, Feature, Input};

const NAME_THEM: &str = "name the columns rho, theta, psi, v_own and v_int, in any order";

/// The column of each of the five inputs: by name, or else the first five.
pub fn columns(table: &CsvReader) -> Result<Vec<Column>> {
    match named_columns(table, &Input::ALL)? {
        Some(named) => Ok(named),
        None => placed_columns(table, &Input::ALL, table.first_columns(Input::COUNT)?.collect()),
    }
}

fn placed_columns(table: &CsvReader, order: &[Input], places: Vec<usize>) -> Result<Vec<Column>> {
    let headings = Vec::from_iter(places.iter().filter_map(|&at| table.header.get(at).cloned()));
    if let Some(reason) = names::contradiction(&headings, order, false) {
        let cause = format!("the columns cannot be taken by position: {reason}");
        return Err(Error::new(cause).fix(NAME_THEM));
    }
    order.iter().zip(places).map(|(&input, place)| column(table, input, place)).collect()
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

/// The columns at `places`, as a model's inputs. Where those are ACAS Xu's, they may have units.
pub fn by_position(
    table: &CsvReader,
    inputs: &[String],
    places: Vec<usize>,
) -> Result<Vec<Column>> {
    match names::base_inputs(inputs) {
        Some(order) => placed_columns(table, &order, places),
        None => columns::by_position(table, inputs, places),
    }
}

/// The columns of a model's `count` inputs: those that have its `names`, or else the first ones.
pub fn named_or_first(table: &CsvReader, names: &[String], count: usize) -> Result<Vec<Column>> {
    match match_names(table, names)? {
        Some(named) => Ok(named),
        None => by_position(table, names, table.first_columns(count)?.collect()),
    }
}

fn named_columns(table: &CsvReader, order: &[Input]) -> Result<Option<Vec<Column>>> {
    let (mut found, mut missing) = (Vec::new(), Vec::new());
    for &input in order {
        let holds_it = |&at: &usize| names::named(&table.header[at]).is_some_and(|n| n.0 == input);
        match (0..table.header.len()).filter(holds_it).collect::<Vec<_>>()[..] {
            [] => missing.push(input),
            [place] => found.push(column(table, input, place)?),
            _ => return Err(columns::named_twice(input)),
        }
    }
    if !found.is_empty() && !missing.is_empty() {
        return Err(Error::new(format!("no column is named {}", listed(&missing))).fix(NAME_THEM));
    }
    Ok(missing.is_empty().then_some(found))
}

/// Its values are in the base unit. A heading may give another, and so may a cell: `180deg`.
fn column(table: &CsvReader, input: Input, place: usize) -> Result<Column> {
    let (name, dimension) = (table.header.get(place).map_or("", String::as_str), input.dimension());
    let usual =
        heading::unit(name, dimension).map_err(|e| e.within(format_args!("column `{name}`")));
    let usual = usual?.unwrap_or(Factor::ONE);
    let read = move |table: &CsvReader, row: &Row| match table.quantity(row, place) {
        Ok((number, None)) => Ok(usual.apply(number)),
        Ok((number, Some(unit))) => match dimension.unit(unit) {
            Ok(own) => Ok(own.apply(number)),
            Err(error) => Err(table.locate(error, row, place)),
        },
        // Only with pi is a cell a sum or a quotient: `1-2` and `1/2` may be a range and a date.
        Err(error) => match row.text(place).to_lowercase() {
            text if text.contains("pi") || text.contains('π') => {
                dimension.parse(&text).or(Err(error))
            }
            _ => Err(error),
        },
    };
    Ok(Column { place, read: Some(Box::new(read)) })
}

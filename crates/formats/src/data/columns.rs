//! Which column of a table holds each input of a model.

use std::collections::HashMap;

use acasxu_core::{Error, Result};

use super::names::{are_placeholders, is_identifier, only_match, plain_name, shuffled_numbers};
use super::table::{CsvReader, Row};

type ReadCell = Box<dyn Fn(&CsvReader, &Row) -> Result<f64>>;

/// A column of numbers.
pub struct Column {
    pub place: usize,
    /// How to read a cell, where it is more than a plain number.
    pub read: Option<ReadCell>,
}

/// Finds the columns of inputs whose names it understands, or none if the table names none of them.
pub type Matcher = fn(&CsvReader, &[String]) -> Result<Option<Vec<Column>>>;

/// Reads the columns at some places as a model's inputs with these names, in that order.
pub type Placer = fn(&CsvReader, &[String], Vec<usize>) -> Result<Vec<Column>>;

impl Column {
    pub fn plain(place: usize) -> Self {
        Self { place, read: None }
    }

    pub fn value(&self, table: &CsvReader, row: &Row) -> Result<f64> {
        self.read.as_ref().map_or_else(|| table.number(row, self.place), |read| read(table, row))
    }
}

/// The column with each of a model's `names`, or none if the table has none of them. It is an error
/// if it has only some: the others cannot then be trusted to their positions.
pub fn by_name(table: &CsvReader, names: &[String]) -> Result<Option<Vec<Column>>> {
    let header: Vec<String> = table.header.iter().map(|name| plain_name(name)).collect();
    let mut places: HashMap<&str, Vec<usize>> = HashMap::new();
    header.iter().enumerate().for_each(|(at, name)| places.entry(name).or_default().push(at));
    let find = |name: &String| match places.get(&*plain_name(name)).map(Vec::as_slice) {
        Some(&[place]) => Ok(Some(place)),
        // Names may differ in case alone.
        Some(alike) => {
            let mut exact = alike.iter().filter(|&&at| table.header[at] == *name);
            let only = exact.next().filter(|_| exact.next().is_none());
            only.map(|&place| Some(place)).ok_or_else(|| named_twice(name))
        }
        None if name.is_ascii() => Ok(None),
        None => Ok(only_match(&plain_name(name), &header)),
    };
    let found: Vec<Option<usize>> = names.iter().map(find).collect::<Result<_>>()?;
    let missing: Vec<&str> =
        names.iter().zip(&found).filter(|(_, at)| at.is_none()).map(|(name, _)| &**name).collect();
    match missing.len() {
        all if all == names.len() => Ok(None),
        0 => Ok(Some(found.into_iter().flatten().map(Column::plain).collect())),
        // One side counts from 0, and the other from 1.
        _ if are_placeholders(names) => Ok(None),
        _ => Err(Error::new(format!("no column is named {:.200}", missing.join(", ")))
            .fix(format!("name the columns {:.200}, in any order", names.join(", ")))),
    }
}

/// The columns at `places`, unless their headings say that they are not the inputs with `names`.
pub fn by_position(table: &CsvReader, names: &[String], places: Vec<usize>) -> Result<Vec<Column>> {
    let headings = Vec::from_iter(places.iter().filter_map(|&at| table.header.get(at).cloned()));
    if !are_placeholders(&headings) && !are_placeholders(names) {
        let (headings, names) = (headings.join(", "), names.join(", "));
        return Err(Error::new(format!("the model has no inputs named {headings:.200}"))
            .fix(format!("name the columns {names:.200}, in any order, or remove the header")));
    }
    if shuffled_numbers(&headings) {
        return Err(Error::new("the columns are numbered in another order than they stand in")
            .fix("put them in the order of the model's inputs, and number them so"));
    }
    let has_more = table.width - table.first_column() > places.len();
    if let Some(id) = headings.first().filter(|name| has_more && is_identifier(name)) {
        return Err(Error::new(format!(
            "the column `{id:.40}` would be taken for the first input"
        ))
        .fix("remove it, or if it is an input, remove the columns that are not"));
    }
    Ok(places.into_iter().map(Column::plain).collect())
}

pub fn named_twice(name: impl std::fmt::Display) -> Error {
    Error::new(format!("two columns are named {name}")).fix("keep one of them")
}

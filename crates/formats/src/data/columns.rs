//! Which column of a table holds each input of a model.

use std::collections::HashMap;

use acasxu_core::{Error, Result};

use super::names::{are_placeholders, only_match, plain_name};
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

/// The columns at `places`, with a note if they have names that were not matched.
pub fn by_position(table: &CsvReader, places: Vec<usize>, notes: &mut Vec<String>) -> Vec<Column> {
    let names: Vec<String> =
        places.iter().filter_map(|&at| table.header.get(at).cloned()).collect();
    if !are_placeholders(&names) {
        notes.push(format!(
            "the model has no inputs with these names, so it is given the columns {:.200} by position",
            names.join(", ")
        ));
    }
    places.into_iter().map(Column::plain).collect()
}

pub fn named_twice(name: impl std::fmt::Display) -> Error {
    Error::new(format!("two columns are named {name}")).fix("keep one of them")
}

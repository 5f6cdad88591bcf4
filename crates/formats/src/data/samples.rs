//! Samples for other tools: the inputs, the costs, then the label in a column named `advisory`.

use std::io::{self, Write};
use std::path::Path;

use acasxu_core::{Dataset, Result, files};
use serde::{Deserialize, Serialize};

use super::parquet::{self, Kind};

const LABEL: &str = "advisory";

/// How samples are stored. Every format holds the same `f32` values exactly.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SampleFormat {
    /// Apache Parquet, uncompressed.
    #[default]
    Parquet,
    /// Text with a header.
    Csv,
    /// One NumPy matrix of `float32`, without the columns' names.
    Npy,
}

impl SampleFormat {
    /// The end of a file's name, without the dot.
    pub fn extension(self) -> &'static str {
        match self {
            Self::Parquet => "parquet",
            Self::Csv => "csv",
            Self::Npy => "npy",
        }
    }

    /// Writes `data` to `path`, whole or not at all.
    pub fn write(self, path: impl AsRef<Path>, data: &Dataset) -> Result<()> {
        files::write_with(path.as_ref(), |file| match self {
            Self::Parquet => write_parquet(file, data),
            Self::Csv => write_csv(file, data),
            Self::Npy => write_npy(file, data),
        })
    }
}

/// A row with its label.
fn values(data: &Dataset, row: usize) -> impl Iterator<Item = f32> {
    data.row(row).iter().chain(data.costs(row)).copied().chain([data.labels()[row].into()])
}

fn write_csv(file: &mut dyn Write, data: &Dataset) -> io::Result<()> {
    let (mut csv, mut cell) = (csv::Writer::from_writer(file), Vec::new());
    csv.write_record(data.names().chain([LABEL]))?;
    for row in 0..data.len() {
        for value in values(data, row) {
            cell.clear();
            write!(cell, "{value}")?;
            csv.write_field(&cell)?;
        }
        csv.write_record(None::<&[u8]>)?;
    }
    csv.flush()
}

fn write_npy(file: &mut dyn Write, data: &Dataset) -> io::Result<()> {
    let shape = [data.len(), data.names().count() + 1];
    super::npy::write(file, shape, (0..data.len()).flat_map(|row| values(data, row)))
}

fn write_parquet(file: &mut dyn Write, data: &Dataset) -> io::Result<()> {
    let columns = data.names().map(|name| (name, Kind::Float)).chain([(LABEL, Kind::Int32)]);
    parquet::write(file, &Vec::from_iter(columns), data.len(), |column, rows, bytes| {
        bytes.extend(rows.flat_map(|row| match column.checked_sub(data.inputs()) {
            None => data.row(row)[column].to_le_bytes(),
            Some(output) if output < data.outputs() => data.costs(row)[output].to_le_bytes(),
            Some(_) => i32::from(data.labels()[row]).to_le_bytes(),
        }));
    })
}

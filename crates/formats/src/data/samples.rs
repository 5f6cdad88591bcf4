//! Samples for other tools: the inputs, the costs, then the label in a column named `advisory`.

use std::io::{self, Write};
use std::path::Path;

use acasxu_core::{Dataset, Result, files};
use serde::{Deserialize, Serialize};

use super::parquet::{self, Kind};
use crate::number::plain;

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
    let mut header = csv::Writer::from_writer(Vec::new());
    header.write_record(data.names().chain([LABEL]))?;
    let mut text = header.into_inner().map_err(|error| error.into_error())?;
    let mut digits = zmij::Buffer::new();
    for row in 0..data.len() {
        for value in values(data, row) {
            match plain(value, &mut digits) {
                Some(digits) => text.extend_from_slice(digits.as_bytes()),
                None => write!(text, "{value}")?,
            }
            text.push(b',');
        }
        text.pop();
        text.push(b'\n');
        if text.len() >= 1 << 16 {
            file.write_all(&text)?;
            text.clear();
        }
    }
    file.write_all(&text)
}

fn write_npy(file: &mut dyn Write, data: &Dataset) -> io::Result<()> {
    let shape = [data.len(), data.names().count() + 1];
    super::npy::write(file, shape, (0..data.len()).flat_map(|row| values(data, row)))
}

fn write_parquet(file: &mut dyn Write, data: &Dataset) -> io::Result<()> {
    let columns = data.names().map(|name| (name, Kind::Float)).chain([(LABEL, Kind::Int32)]);
    parquet::write(file, &Vec::from_iter(columns), data.len(), |column, rows, bytes| {
        let cells = bytes.as_chunks_mut().0.iter_mut().zip(rows);
        match column.checked_sub(data.inputs()) {
            None => cells.for_each(|(cell, row)| *cell = data.row(row)[column].to_le_bytes()),
            Some(output) if output < data.outputs() => {
                cells.for_each(|(cell, row)| *cell = data.costs(row)[output].to_le_bytes());
            }
            Some(_) => {
                cells.for_each(|(cell, row)| *cell = i32::from(data.labels()[row]).to_le_bytes())
            }
        }
    })
}

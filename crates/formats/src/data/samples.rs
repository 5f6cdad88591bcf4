//! Samples for other tools: the inputs, the costs, then the label in a column named `advisory`.

use std::io::{self, Write};
use std::path::Path;
use std::sync::Arc;

use acasxu_core::{Dataset, Result, files};
use parquet::basic::{Repetition, Type as Physical};
use parquet::data_type::{FloatType, Int32Type};
use parquet::file::properties::WriterProperties;
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::types::Type;
use serde::{Deserialize, Serialize};

const LABEL: &str = "advisory";
const PARQUET_GROUP_ROWS: usize = 1 << 18;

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
            Self::Parquet => write_parquet(file, data).map_err(io::Error::from),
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

fn write_parquet(file: &mut (dyn Write + Send), data: &Dataset) -> parquet::errors::Result<()> {
    let columns =
        data.names().map(|name| (name, Physical::FLOAT)).chain([(LABEL, Physical::INT32)]);
    let field = |(name, kind)| {
        let builder = Type::primitive_type_builder(name, kind);
        builder.with_repetition(Repetition::REQUIRED).build().map(Arc::new)
    };
    let fields = columns.map(field).collect::<Result<_, _>>()?;
    let schema = Type::group_type_builder("samples").with_fields(fields).build()?;
    let properties = WriterProperties::builder().set_dictionary_enabled(false).build();
    let mut writer = SerializedFileWriter::new(file, schema.into(), properties.into())?;
    for first in (0..data.len()).step_by(PARQUET_GROUP_ROWS) {
        let rows = first..data.len().min(first + PARQUET_GROUP_ROWS);
        let mut group = writer.next_row_group()?;
        for number in 0.. {
            let Some(mut column) = group.next_column()? else { break };
            let cells = rows.clone().flat_map(|row| values(data, row).nth(number));
            if number < data.names().count() {
                column.typed::<FloatType>().write_batch(&Vec::from_iter(cells), None, None)?;
            } else {
                let labels: Vec<i32> = cells.map(|label| label as i32).collect();
                column.typed::<Int32Type>().write_batch(&labels, None, None)?;
            }
            column.close()?;
        }
        group.close()?;
    }
    writer.close().map(drop)
}

//! The numbers of a table, a batch of rows at a time, so that it is never held whole.

use acasxu_core::Result;

use super::columns::Column;
use super::table::CsvReader;

/// About how many numbers a batch holds.
const BATCH_VALUES: usize = 1 << 16;

pub struct Batches {
    table: CsvReader,
    columns: Vec<Column>,
}

/// Rows of numbers, and the line that each is on.
#[derive(Default)]
pub struct Batch {
    pub values: Vec<f64>,
    pub lines: Vec<usize>,
}

impl Batches {
    pub fn new(mut table: CsvReader, columns: Vec<Column>) -> Self {
        table.will_read(&columns.iter().map(|column| column.place).collect::<Vec<_>>(), None);
        Self { table, columns }
    }

    /// The next rows, which are none only at the end. From a pipe they are those that have
    /// arrived: it waits only for the first.
    pub fn next_batch(&mut self) -> Result<Batch> {
        let mut batch = Batch::default();
        while batch.values.len() < BATCH_VALUES
            && let Some(row) = self.table.next_row_if(batch.lines.is_empty())?
        {
            for column in &self.columns {
                batch.values.push(column.value(&self.table, &row)?);
            }
            batch.lines.push(row.line);
        }
        Ok(batch)
    }

    /// What was assumed in reading the rows so far.
    pub fn notes(&self) -> Vec<String> {
        self.table.notes()
    }
}

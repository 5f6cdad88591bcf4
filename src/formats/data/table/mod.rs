//! Tables of numbers as people and spreadsheets save them, read one row at a time.

mod dialect;
mod rows;

use std::collections::VecDeque;
use std::path::Path;

use crate::error::{Error, Result};
use crate::files::Stream;
use dialect::Decimal;
pub(crate) use rows::Row;
use rows::Rows;

/// How many rows are looked at to learn a table's layout.
const PREVIEW_ROWS: usize = 200;

/// A CSV file, with any usual separator and decimal mark, and perhaps a title and a header.
pub(crate) struct CsvReader {
    /// The columns' names, or none if it has no header.
    pub header: Vec<String>,
    /// How many cells a row has.
    pub width: usize,
    /// The numbers of rows and of inputs that Silva's first line, such as `# 10000 784`, promises.
    pub promised: Option<[usize; 2]>,
    decimal: Decimal,
    ahead: VecDeque<Row>,
    rest: Rows,
}

impl CsvReader {
    pub fn open(path: &Path) -> Result<Self> {
        Self::of(Stream::open(path)?).map_err(|error| error.in_file(path))
    }

    pub(super) fn of(stream: Stream) -> Result<Self> {
        let mut rest = Rows::of(stream)?;
        let rows = std::iter::from_fn(|| rest.next_row().transpose());
        let mut ahead: VecDeque<Row> = rows.take(PREVIEW_ROWS).collect::<Result<_>>()?;
        let numbers = |row: &Row| row.texts().filter(|text| dialect::looks_numeric(text)).count();
        let most = ahead.iter().filter(|row| !row.is_comment()).map(numbers).max().unwrap_or(0);
        let Some(first) = ahead.iter().position(|row| row.is_data(most)) else {
            return Err(Error::new("there are no rows of numbers")
                .fix("give a CSV file with one row for each input"));
        };
        let above: Vec<Row> = ahead.drain(..first).collect();
        let header = header(&above, ahead[0].width())?;
        let width = if header.is_empty() { ahead[0].width() } else { header.len() };
        let promised = above.iter().find_map(|row| {
            let line = row.texts().collect::<Vec<_>>().join(" ");
            let counts = line.strip_prefix('#')?.split_whitespace().map(|word| word.parse().ok());
            counts.collect::<Option<Vec<usize>>>()?.try_into().ok()
        });
        let decimal = Decimal::used_in(ahead.iter().flat_map(Row::texts), rest.separator);
        Ok(Self { header, width, promised, decimal, ahead, rest })
    }

    /// Some of the rows that come next.
    pub fn preview(&self) -> impl Iterator<Item = &Row> + Clone {
        self.ahead.iter().filter(|row| self.is_body(row))
    }

    /// Joined files repeat their header.
    fn is_body(&self, row: &Row) -> bool {
        !row.is_comment() && !row.texts().eq(self.header.iter().map(String::as_str))
    }

    pub fn next_row(&mut self) -> Result<Option<Row>> {
        while let Some(row) =
            self.ahead.pop_front().map_or_else(|| self.rest.next_row(), |row| Ok(Some(row)))?
        {
            if !self.is_body(&row) {
                continue;
            }
            // Empty cells at the end of a row may have a name, but may not be left out.
            if row.width() > self.width || row.cells.len() < self.width {
                let (found, width) = (row.width(), self.width);
                return Err(Error::new(format!(
                    "the row has {found} cells, and the table {width}"
                ))
                .at_line(row.line)
                .fix("give every row the same cells, and quote any that has a separator in it"));
            }
            return Ok(Some(row));
        }
        Ok(None)
    }

    /// What was assumed in reading the rows so far.
    pub fn note(&self) -> Option<String> {
        self.rest.note.clone()
    }

    /// The first column of data. One with no name before it holds pandas's row numbers.
    pub fn first_column(&self) -> usize {
        usize::from(self.header.first().is_some_and(String::is_empty))
    }

    /// The first `count` columns of data.
    pub fn first_columns(&self, count: usize) -> Result<std::ops::Range<usize>> {
        let first = self.first_column();
        let found = self.width - first;
        if found < count {
            return Err(Error::new(format!(
                "there are {found} columns, and the model takes {count} inputs"
            ))
            .fix("give one column for each input"));
        }
        Ok(first..first + count)
    }

    /// The finite number in a cell.
    pub fn number(&self, row: &Row, column: usize) -> Result<f64> {
        self.decimal.parse(row.text(column)).map_err(|error| {
            match self.header.get(column).filter(|name| !name.is_empty()) {
                Some(name) => error.within(format_args!("column `{name}`")),
                None => error.within(format_args!("column {}", column + 1)),
            }
            .at_line(row.line)
        })
    }
}

/// The names in the one row `above` the body that is about as wide as it. Others are titles.
fn header(above: &[Row], width: usize) -> Result<Vec<String>> {
    let is_wide = |row: &&Row| 2 * row.width() > width;
    let plain: Vec<&Row> = above.iter().filter(|row| !row.is_comment()).filter(is_wide).collect();
    if let [.., upper, lower] = plain[..]
        && upper.width() >= width
        && width > 2
    {
        return Err(Error::new(format!("this is a second header, after line {}", upper.line))
            .at_line(lower.line)
            .fix("keep one row of names, with any units in brackets: rho (ft)"));
    }
    // NumPy writes its header as a comment.
    let commented =
        above.last().filter(|row| row.is_comment() && row.width() == width && width > 2);
    let names = plain.last().copied().or(commented).into_iter().flat_map(Row::texts);
    Ok(names.map(|name| name.trim_start_matches(['#', ' ']).to_owned()).collect())
}

/// A name without its case, spaces, hyphens and underscores, for matching.
pub(crate) fn plain_name(name: &str) -> String {
    name.to_lowercase().replace([' ', '-', '_'], "")
}

//! Tables of numbers as people and spreadsheets save them, read one row at a time.

mod dialect;
mod foreign;
mod rows;

use std::collections::VecDeque;
use std::path::Path;

use acasxu_core::files::Stream;
use acasxu_core::{Error, Result};

use super::names::{check_not_a_total, is_identifier};
use dialect::Marks;
pub use rows::Row;
use rows::Rows;

/// How many rows are looked at to learn a table's layout.
const PREVIEW_ROWS: usize = 200;

/// A CSV file, with any usual separator and decimal mark, and perhaps a title and a header.
pub struct CsvReader {
    /// The columns' names, or none if it has no header.
    pub header: Vec<String>,
    /// How many cells a row has.
    pub width: usize,
    /// The numbers of rows and of inputs that Silva's first line, such as `# 10000 784`, promises.
    pub promised: Option<[usize; 2]>,
    marks: Marks,
    /// How many more rows may still tell the decimal mark.
    unseen: usize,
    /// Whether the first column holds text, such as the id `#1`, so that `#` starts no comment.
    starts_with_text: bool,
    /// The columns that name the rows, where a spreadsheet writes `Total`.
    row_names: Vec<usize>,
    /// How many rows were left out for their `#`, and the line of the first.
    commented_out: Option<(usize, usize)>,
    ahead: VecDeque<Row>,
    rest: Rows,
}

impl CsvReader {
    /// As [`Self::of`], but of a pipe it waits for no more than the first row of `inputs` numbers.
    pub fn open(path: &Path, inputs: usize) -> Result<Self> {
        let stream = Stream::open(path)?;
        let first_row = stream.is_pipe.then_some(inputs);
        Rows::of(stream, first_row).and_then(Self::of_rows).map_err(|error| error.in_file(path))
    }

    pub fn of(stream: Stream) -> Result<Self> {
        Self::of_rows(Rows::of(stream, None)?)
    }

    fn of_rows(mut rest: Rows) -> Result<Self> {
        let mut ahead = VecDeque::new();
        while ahead.len() < PREVIEW_ROWS
            && let Some(row) = rest.next_row(ahead.is_empty())?
        {
            ahead.push_back(row);
        }
        let most = ahead.iter().filter(|row| !row.is_comment()).map(Row::numbers).max();
        let most = most.unwrap_or(0);
        let plain = ahead.iter().position(|row| row.is_data(most));
        let before = ahead.range(..plain.unwrap_or(ahead.len())).rev();
        let first = before.len() - before.take_while(|row| row.is_marked_data(most)).count();
        if first == ahead.len() {
            return Err(Error::new("there are no rows of numbers")
                .fix("give a CSV file with one row for each input"));
        }
        let model = &ahead[plain.unwrap_or(first)];
        let (width, cells) = (model.width(), model.cells.len());
        let mut above: Vec<Row> = ahead.drain(..first).collect();
        let names = header_row(&above, width)?;
        let header = Vec::from_iter(
            names
                .iter()
                .flat_map(|&at| above[at].texts())
                .map(|name| name.trim_start_matches(['#', ' ']).to_owned()),
        );
        // A faulty first row is no title. It stays, to be refused as any later one would be.
        let is_faulty = |row: &Row| {
            let is_like_data = || row.cells.len() == cells && row.numbers() > 0;
            !row.is_comment() && (names.is_some() || is_like_data() || row.is_all_missing())
        };
        let body = (names.map_or(0, |at| at + 1)..above.len()).find(|&at| is_faulty(&above[at]));
        above.drain(body.unwrap_or(first)..).rev().for_each(|row| ahead.push_front(row));
        let width = if header.is_empty() { width } else { header.len() };
        let promised = above.iter().find_map(|row| {
            let line = row.texts().collect::<Vec<_>>().join(" ");
            let counts = line.strip_prefix('#')?.split_whitespace().map(|word| word.parse().ok());
            counts.collect::<Option<Vec<usize>>>()?.try_into().ok()
        });
        let mut marks = Marks::new(rest.separator);
        ahead.iter().for_each(|row| marks.see(row.texts()));
        let (unseen, starts_with_text, commented_out) = (PREVIEW_ROWS - ahead.len(), false, None);
        Ok(Self {
            header,
            width,
            promised,
            marks,
            unseen,
            starts_with_text,
            row_names: Vec::new(),
            commented_out,
            ahead,
            rest,
        })
    }

    /// Says which columns hold the numbers that are wanted, and which the labels.
    pub fn will_read(&mut self, columns: &[usize], label: Option<usize>) {
        self.starts_with_text = !columns.contains(&0) && self.first_column() == 0;
        let names_rows = |&at: &usize| {
            (at <= self.first_column() || self.header.get(at).is_some_and(|n| is_identifier(n)))
                && Some(at) != label
                && !columns.contains(&at)
        };
        self.row_names = (0..self.width).filter(names_rows).collect();
    }

    /// Some of the rows that come next.
    pub fn preview(&self) -> impl Iterator<Item = &Row> + Clone {
        self.ahead.iter().filter(|row| self.is_body(row))
    }

    /// Joined files repeat their header.
    fn is_body(&self, row: &Row) -> bool {
        let is_id =
            || self.starts_with_text && row.is_marked_data(0) && !row.text(0).starts_with("# ");
        (!row.is_comment() || is_id()) && !row.texts().eq(self.header.iter().map(String::as_str))
    }

    /// Whether a row that starts with `#` is otherwise like the rest.
    fn fits(&self, row: &Row) -> bool {
        row.width() <= self.width && row.cells.len() >= self.width && row.is_marked_data(0)
    }

    pub fn next_row(&mut self) -> Result<Option<Row>> {
        self.next_row_if(true)
    }

    /// The next row. Unless it may `wait`, there is none while a pipe has not sent it.
    pub fn next_row_if(&mut self, wait: bool) -> Result<Option<Row>> {
        while let Some(row) =
            self.ahead.pop_front().map_or_else(|| self.rest.next_row(wait), |row| Ok(Some(row)))?
        {
            if !self.is_body(&row) {
                if row.is_comment() && self.fits(&row) {
                    self.commented_out.get_or_insert((0, row.line)).0 += 1;
                }
                continue;
            }
            if self.ahead.is_empty() && self.unseen > 0 {
                self.unseen -= 1;
                self.marks.see(row.texts());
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
            for &column in &self.row_names {
                check_not_a_total(row.text(column)).map_err(|error| error.at_line(row.line))?;
            }
            return Ok(Some(row));
        }
        Ok(None)
    }

    /// What was assumed in reading the rows so far.
    pub fn notes(&self) -> Vec<String> {
        let left_out = self.commented_out.map(|(count, line)| {
            format!("rows that start with # are left out as comments: {count}, from line {line}")
        });
        self.rest.note.clone().into_iter().chain(left_out).collect()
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
        self.marks
            .decimal()
            .parse(row.text(column))
            .map_err(|error| self.locate(error, row, column))
    }

    /// The same, and the unit after it if the cell has one.
    pub fn quantity<'a>(&self, row: &'a Row, column: usize) -> Result<(f64, Option<&'a str>)> {
        let text = row.text(column);
        let (number, unit) = dialect::split_unit(text).unzip();
        let number = self.marks.decimal().parse(number.unwrap_or(text));
        Ok((number.map_err(|error| self.locate(error, row, column))?, unit))
    }

    /// Names the cell at fault in `error`.
    pub fn locate(&self, error: Error, row: &Row, column: usize) -> Error {
        match self.header.get(column).filter(|name| !name.is_empty()) {
            Some(name) => error.within(format_args!("column `{name}`")),
            None => error.within(format_args!("column {}", column + 1)),
        }
        .at_line(row.line)
    }
}

/// The place of the one row `above` the body that is about as wide as it. Others are titles.
fn header_row(above: &[Row], width: usize) -> Result<Option<usize>> {
    let has_names = |row: &Row| !row.is_comment() && !row.is_all_missing();
    let is_wide = |&at: &usize| has_names(&above[at]) && 2 * above[at].width() > width;
    let mut wide = Vec::from_iter((0..above.len()).filter(is_wide));
    // Below a row of names, one with a number in it is a faulty row of data.
    if let Some(names) = wide.iter().rposition(|&at| above[at].numbers() == 0)
        && above[wide[names]].width() >= width
    {
        wide.truncate(names + 1);
    }
    if let [.., upper, lower] = wide[..]
        && above[upper].width() >= width
        && width > 2
    {
        let cause = format!("this is a second header, after line {}", above[upper].line);
        return Err(Error::new(cause)
            .at_line(above[lower].line)
            .fix("keep one row of names, with any units in brackets: rho (ft)"));
    }
    // NumPy writes its header as a comment.
    let is_commented = |&at: &usize| above[at].is_comment() && above[at].width() == width;
    let commented = above.len().checked_sub(1).filter(|at| width > 2 && is_commented(at));
    Ok(wide.last().copied().or(commented))
}

//! The rows of a table, whatever its line ends and separator.

use std::io::{self, Read};

use csv::StringRecord;

use super::dialect;
use crate::error::{Error, Result};
use crate::files::{self, Stream};
use crate::limits;

/// How much of a file is looked at to find its separator.
const SNIFFED_BYTES: usize = 1 << 16;

/// A row that is not empty.
pub(crate) struct Row {
    /// Counted from 1.
    pub line: usize,
    pub(super) cells: StringRecord,
}

impl Row {
    /// The text of a cell, which is empty past the row's end.
    pub fn text(&self, column: usize) -> &str {
        self.cells.get(column).unwrap_or_default().trim()
    }

    pub(super) fn texts(&self) -> impl Iterator<Item = &str> {
        (0..self.width()).map(|column| self.text(column))
    }

    /// How many cells it has, without the empty ones at its end.
    pub(super) fn width(&self) -> usize {
        (0..self.cells.len()).rfind(|&at| !self.text(at).is_empty()).map_or(0, |last| last + 1)
    }

    /// A spreadsheet's errors, such as `#DIV/0!`, start as comments do.
    pub(super) fn is_comment(&self) -> bool {
        self.text(0).starts_with('#')
            && !self.text(0).ends_with(['!', '?'])
            && self.text(0) != "#N/A"
    }

    /// Whether it belongs to the body of a table whose rows have up to `most` numbers.
    pub(super) fn is_data(&self, most: usize) -> bool {
        let numbers = || self.texts().filter(|text| dialect::looks_numeric(text));
        let count = numbers().count();
        // Unnamed columns are headed by their positions, as pandas does.
        let counts_from = |first| numbers().zip(first..).all(|(text, n)| text.parse() == Ok(n));
        let numbers_columns = (count > 10 || self.text(0).is_empty()) && (0..2).any(counts_from);
        !self.is_comment() && count >= most.clamp(1, 2) && !numbers_columns
    }
}

pub(super) struct Rows {
    pub separator: u8,
    /// Says that bytes in the rows so far were not text.
    pub note: Option<String>,
    reader: csv::Reader<PlainLines>,
    record: StringRecord,
}

impl Rows {
    pub fn of(stream: Stream) -> Result<Self> {
        let mut text = stream.decoded();
        let head = text.peek(SNIFFED_BYTES)?;
        if head.starts_with(b"PK\x03\x04") || head.contains(&0) {
            return Err(Error::new("it is not a text table").fix("save the table as CSV"));
        }
        let separator = dialect::separator(&head);
        let lines = PlainLines { text: text.chain(b"\n"), last: 0, line_bytes: 0 };
        Ok(Self {
            separator,
            note: None,
            reader: dialect::reader(lines, separator),
            record: StringRecord::new(),
        })
    }

    pub fn next_row(&mut self) -> Result<Option<Row>> {
        let failed = |error: csv::Error| match error.into_kind() {
            csv::ErrorKind::Io(error) => Stream::error(error),
            other => Error::new(format!("it is not a table: {other:?}")),
        };
        while self.reader.read_record(&mut self.record).map_err(failed)? {
            self.note =
                self.note.take().or_else(|| files::replacement_note(self.record.as_slice()));
            let cells = match self.separator {
                b' ' => self.record.iter().filter(|cell| !cell.is_empty()).collect(),
                _ => self.record.clone(),
            };
            // The reader stands after the row's own line end.
            let row = Row { line: self.reader.position().line() as usize - 1, cells };
            if row.width() > 0 {
                return Ok(Some(row));
            }
        }
        Ok(None)
    }
}

/// Text in which every line ends in `\n`, so that lines can be counted and kept within the limit.
struct PlainLines {
    text: io::Chain<Stream, &'static [u8]>,
    last: u8,
    line_bytes: u64,
}

impl Read for PlainLines {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let (count, mut kept) = (self.text.read(buffer)?, 0);
        for at in 0..count {
            let byte = buffer[at];
            if (std::mem::replace(&mut self.last, byte), byte) != (b'\r', b'\n') {
                buffer[kept] = if byte == b'\r' { b'\n' } else { byte };
                self.line_bytes = if buffer[kept] == b'\n' { 0 } else { self.line_bytes + 1 };
                kept += 1;
            }
        }
        limits::LINE_BYTES.check(self.line_bytes).map_err(io::Error::other)?;
        if kept == 0 && count > 0 { self.read(buffer) } else { Ok(kept) }
    }
}

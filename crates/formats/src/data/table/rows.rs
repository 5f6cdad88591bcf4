//! The rows of a table, whatever its line ends and separator.

use std::io::{self, Read};

use acasxu_core::files::{self, Stream};
use acasxu_core::{Error, Result, limits};
use csv::StringRecord;

use super::{dialect, foreign};

/// A row that is not empty.
pub struct Row {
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

    pub(super) fn numbers(&self) -> usize {
        self.texts().filter(|text| dialect::is_quantity(text)).count()
    }

    /// Whether it holds only marks for missing values, but perhaps for a first number: no names.
    pub(super) fn is_all_missing(&self) -> bool {
        let marks = ["", "-", "?", "na", "n/a", "#n/a", "null", "none"];
        let mut rest = self.texts().skip(usize::from(dialect::is_quantity(self.text(0))));
        rest.all(|text| marks.iter().any(|mark| text.eq_ignore_ascii_case(mark)))
    }

    /// Whether it starts with `#` and goes on as data does: it has an id such as `#1`, or is a row
    /// that was commented out. Silva's `# 10000 784` is neither.
    pub(super) fn is_marked_data(&self, most: usize) -> bool {
        let is_counts = self.text(0) == "#";
        self.is_comment() && !is_counts && self.numbers() >= (most / 2).max(2)
    }

    /// Whether it belongs to the body of a table whose rows have up to `most` numbers.
    pub(super) fn is_data(&self, most: usize) -> bool {
        let numbers = || self.texts().filter(|text| dialect::looks_numeric(text));
        let count = numbers().count();
        // Unnamed columns are headed by their positions, as pandas does.
        let counts_from = |first| numbers().zip(first..).all(|(text, n)| text.parse() == Ok(n));
        let numbers_columns = (count > 10 || self.text(0).is_empty()) && (0..2).any(counts_from);
        // A title may have a cell or two such as `3 runs`.
        let is_enough = count >= most.clamp(1, 2) || 2 * self.numbers() > most.max(2);
        !self.is_comment() && is_enough && !numbers_columns
    }
}

pub(super) struct Rows {
    pub separator: u8,
    /// Says that bytes in the rows so far were not text.
    pub note: Option<String>,
    /// Whether rows arrive one by one, so that reading ahead would hold up those that are here.
    is_live: bool,
    reader: csv::Reader<PlainLines>,
    record: StringRecord,
}

impl Rows {
    /// If `first_row` says how many inputs a row has, no more than that row is waited for.
    pub fn of(stream: Stream, first_row: Option<usize>) -> Result<Self> {
        let mut text = stream.decoded();
        let has_row = |head: &[u8]| first_row.is_some_and(|n| dialect::has_row(head, n.min(2)));
        let head = text.peek_until(dialect::SNIFFED_BYTES, has_row)?;
        if let Some(refusal) = foreign::refusal(&head) {
            return Err(refusal);
        }
        let separator = dialect::separator(&head);
        let text = text.chain(&b"\n"[..]);
        let lines = PlainLines { text, last: 0, line_bytes: 0, given: 0, whole: 0 };
        Ok(Self {
            separator,
            note: None,
            is_live: first_row.is_some(),
            reader: dialect::reader(lines, separator),
            record: StringRecord::new(),
        })
    }

    /// Whether the next row can be read with no wait.
    fn is_at_hand(&self) -> bool {
        let lines = self.reader.get_ref();
        !self.is_live || self.reader.position().byte() < lines.whole
    }

    pub fn next_row(&mut self, wait: bool) -> Result<Option<Row>> {
        let failed = |error: csv::Error| match error.into_kind() {
            csv::ErrorKind::Io(error) => Stream::error(error),
            other => Error::new(format!("it is not a table: {other:?}")),
        };
        while (wait || self.is_at_hand())
            && self.reader.read_record(&mut self.record).map_err(failed)?
        {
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
    /// How many bytes it has given, and how many up to the end of the last line that is not empty.
    given: u64,
    whole: u64,
}

impl Read for PlainLines {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let (count, mut kept) = (self.text.read(buffer)?, 0);
        for at in 0..count {
            let byte = buffer[at];
            if (std::mem::replace(&mut self.last, byte), byte) != (b'\r', b'\n') {
                buffer[kept] = if byte == b'\r' { b'\n' } else { byte };
                self.given += 1;
                if buffer[kept] != b'\n' {
                    self.line_bytes += 1;
                } else if std::mem::take(&mut self.line_bytes) > 0 {
                    self.whole = self.given;
                }
                kept += 1;
            }
        }
        limits::LINE_BYTES.check(self.line_bytes).map_err(io::Error::other)?;
        if kept == 0 && count > 0 { self.read(buffer) } else { Ok(kept) }
    }
}

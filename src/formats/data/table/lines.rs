//! The rows of a table, whatever its encoding, line ends and separator.

use std::io::{self, BufRead, BufReader, Cursor, Read};

use csv::{ByteRecord, StringRecord};

use super::{Row, dialect};
use crate::error::{Error, Result};
use crate::files::{self, Stream};
use crate::limits;

/// How much of a file is looked at to find its separator.
const SNIFFED_BYTES: usize = 1 << 16;

pub(super) struct Rows {
    pub separator: u8,
    reader: csv::Reader<PlainLines>,
    record: ByteRecord,
}

impl Rows {
    pub fn of(mut stream: Stream) -> Result<Self> {
        let mut head = stream.peek(SNIFFED_BYTES).map_err(Stream::error)?;
        if matches!(head[..], [0xff, 0xfe, ..] | [0xfe, 0xff, ..]) {
            let mut bytes = Vec::new();
            stream.read_to_end(&mut bytes).map_err(Stream::error)?;
            stream = Stream::of(Cursor::new(files::decode_text(&bytes)));
            head = stream.peek(SNIFFED_BYTES).map_err(Stream::error)?;
        }
        if head.starts_with(b"PK\x03\x04") || head.contains(&0) {
            return Err(Error::new("it is not a text table").fix("save the table as CSV"));
        }
        let separator = dialect::separator(&files::as_text(&head));
        let lines = PlainLines { bytes: BufReader::new(stream), last: b'\n', line_bytes: 0 };
        Ok(Self { separator, reader: dialect::reader(lines, separator), record: ByteRecord::new() })
    }

    fn next_record(&mut self) -> Result<Option<Row>> {
        let more = self.reader.read_byte_record(&mut self.record);
        let more = more.map_err(|error| match error.into_kind() {
            csv::ErrorKind::Io(error) => Stream::error(error),
            other => Error::new(format!("it is not a table: {other:?}")),
        })?;
        if !more {
            return Ok(None);
        }
        let mut cells = StringRecord::from_byte_record(self.record.clone())
            .unwrap_or_else(|_| self.record.iter().map(files::as_text).collect());
        if self.separator == b' ' {
            cells = cells.iter().filter(|cell| !cell.is_empty()).collect();
        }
        // The reader stands after the row's own line end.
        Ok(Some(Row { line: self.reader.position().line() as usize - 1, cells }))
    }
}

impl Iterator for Rows {
    type Item = Result<Row>;

    fn next(&mut self) -> Option<Result<Row>> {
        let mut rows = std::iter::from_fn(|| self.next_record().transpose());
        rows.find(|row| !matches!(row, Ok(row) if row.width() == 0))
    }
}

/// Text in which every line ends in `\n`, the last one too.
struct PlainLines {
    bytes: BufReader<Stream>,
    last: u8,
    line_bytes: u64,
}

impl Read for PlainLines {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut filled = 0;
        while filled == 0 && !buffer.is_empty() {
            let available = self.bytes.fill_buf()?;
            if available.is_empty() {
                buffer[0] = b'\n';
                return Ok(usize::from(!matches!(
                    std::mem::replace(&mut self.last, b'\n'),
                    b'\n' | b'\r'
                )));
            }
            let taken = available.len().min(buffer.len());
            for &byte in &available[..taken] {
                if (std::mem::replace(&mut self.last, byte), byte) != (b'\r', b'\n') {
                    buffer[filled] = if byte == b'\r' { b'\n' } else { byte };
                    self.line_bytes = if buffer[filled] == b'\n' { 0 } else { self.line_bytes + 1 };
                    filled += 1;
                }
            }
            self.bytes.consume(taken);
            limits::LINE_BYTES.check(self.line_bytes).map_err(io::Error::other)?;
        }
        Ok(filled)
    }
}

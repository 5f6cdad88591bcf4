//! Reading users' files within limits, and writing ours whole or not at all.

mod output;

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Cursor, Read};
use std::path::Path;

use encoding_rs::UTF_8;
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;
use sha2::{Digest, Sha256};

pub use self::output::{
    DRAFT_PREFIX, check_distinct, reserve, unused_name, write, write_error, write_with,
};
use crate::error::{Error, ErrorKind, Result};
use crate::limits;

/// How a gzipped file starts.
const GZIP: [u8; 2] = [0x1f, 0x8b];

/// The bytes of a file, unzipped if it is gzipped.
pub fn read(path: &Path) -> Result<Vec<u8>> {
    output::check_unreserved(path)?;
    read_stored(path).and_then(|bytes| unzipped(bytes).map_err(|error| error.in_file(path)))
}

/// `bytes`, unzipped if they are gzipped.
pub fn unzipped(bytes: Vec<u8>) -> Result<Vec<u8>> {
    if !bytes.starts_with(&GZIP) {
        return Ok(bytes);
    }
    Stream::of(Cursor::new(bytes)).unzipped()?.rest()
}

/// An input of which only parts are wanted.
pub fn open(path: &Path) -> Result<File> {
    output::check_unreserved(path)?;
    File::open(path).map_err(|error| read_error(path, &error))
}

/// The bytes of a file as they are on disk.
pub fn read_stored(path: &Path) -> Result<Vec<u8>> {
    Stream::stored(path).and_then(Stream::rest).map_err(|error| error.in_file(path))
}

/// The text of a file, as [`as_text`] gives it.
pub fn read_text(path: &Path) -> Result<String> {
    Ok(as_text(&read(path)?).into_owned())
}

/// UTF-8, or UTF-16 with its byte-order mark, as text with `\n` between lines.
pub fn as_text(bytes: &[u8]) -> Cow<'_, str> {
    let (text, ..) = UTF_8.decode(bytes);
    if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n").into() } else { text }
}

/// What to tell the user if the decoder had to replace bytes in `text`.
pub fn replacement_note(text: &str) -> Option<String> {
    text.contains(char::REPLACEMENT_CHARACTER).then(|| {
        "bytes that are not UTF-8 were replaced by \u{fffd}, which after an angle is read as °"
            .into()
    })
}

/// The bytes of a file as they are needed.
pub struct Stream {
    bytes: Box<dyn Read>,
    /// How many there are, where that is known beforehand.
    size: usize,
    given: u64,
    /// Whether the bytes come from another program or a terminal, in their own time.
    pub is_pipe: bool,
}

impl Stream {
    /// A file, unzipped if it is gzipped. The path `-` is standard input.
    pub fn open(path: &Path) -> Result<Self> {
        let file = if path == "-" { Path::new("/dev/stdin") } else { path };
        output::check_unreserved(file)?;
        let stored = if path == "-" { Ok(Self::of(io::stdin())) } else { Self::stored(path) };
        let stream = stored.and_then(Self::unzipped).map_err(|error| error.in_file(path))?;
        Ok(Self { is_pipe: !file.is_file(), ..stream })
    }

    pub fn of(bytes: impl Read + 'static) -> Self {
        Self { bytes: Box::new(bytes), size: 0, given: 0, is_pipe: false }
    }

    fn stored(path: &Path) -> Result<Self> {
        let file = File::open(path).map_err(Self::error)?;
        let size = file.metadata().map_err(Self::error)?.len();
        limits::FILE_BYTES.check(size)?;
        Ok(Self { size: size as usize, ..Self::of(file) })
    }

    fn unzipped(mut self) -> Result<Self> {
        let is_gzip = self.peek(2)? == GZIP;
        Ok(if is_gzip { Self::of(MultiGzDecoder::new(self)) } else { self })
    }

    /// The same characters as [`as_text`] finds, in UTF-8.
    pub fn decoded(self) -> Self {
        Self::of(
            DecodeReaderBytesBuilder::new().encoding(Some(UTF_8)).bom_override(true).build(self),
        )
    }

    /// All that is left.
    pub fn rest(self) -> Result<Vec<u8>> {
        let mut bytes = Vec::with_capacity(self.size);
        // Through its own `read`, the buffer would first be filled with zeros.
        let mut limited = self.bytes.take(limits::FILE_BYTES.max + 1);
        limited.read_to_end(&mut bytes).map_err(Self::error)?;
        limits::FILE_BYTES.check(self.given + bytes.len() as u64).map(|()| bytes)
    }

    /// The next `count` bytes, or all that are left. They are still there to be read.
    pub fn peek(&mut self, count: usize) -> Result<Vec<u8>> {
        self.peek_until(count, |_| false)
    }

    /// As [`Self::peek`], but it waits for no more once those that have come are `enough`.
    pub fn peek_until(&mut self, count: usize, enough: impl Fn(&[u8]) -> bool) -> Result<Vec<u8>> {
        let (mut head, mut filled) = (vec![0; count], 0);
        while filled < count && !enough(&head[..filled]) {
            match self.bytes.read(&mut head[filled..]).map_err(Self::error)? {
                0 => break,
                more => filled += more,
            }
        }
        head.truncate(filled);
        let rest = std::mem::replace(&mut self.bytes, Box::new(io::empty()));
        self.bytes = Box::new(Cursor::new(head.clone()).chain(rest));
        Ok(head)
    }

    /// What a failed read means to the user.
    pub fn error(error: io::Error) -> Error {
        error.downcast().unwrap_or_else(|error: io::Error| match error.raw_os_error() {
            Some(_) => unreadable(&error),
            None => Error::new(format!("the gzip data is damaged or cut short ({error})"))
                .of_kind(ErrorKind::Damaged)
                .fix("copy or download the file again"),
        })
    }
}

impl Read for Stream {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.bytes.read(buffer)?;
        self.given += count as u64;
        limits::FILE_BYTES.check(self.given).map_err(io::Error::other)?;
        Ok(count)
    }
}

/// A name from a user's file, made so that no spreadsheet takes it for a formula.
pub fn csv_text(name: &str) -> String {
    let is_formula =
        name.starts_with(['=', '+', '-', '@', '\t', '\r']) && name.parse::<f64>().is_err();
    if is_formula { format!("'{name}") } else { name.to_owned() }
}

/// [`csv_text`] as it stands in a file, with quotes where it needs them.
pub fn csv_cell(name: &str) -> String {
    let text = csv_text(name);
    let needs_quotes = text.contains([',', '"', '\n', '\r']);
    if needs_quotes { format!("\"{}\"", text.replace('"', "\"\"")) } else { text }
}

/// The paths in `folder`, in the order of their names.
pub fn list(folder: &Path) -> Result<Vec<std::path::PathBuf>> {
    let listed = folder.read_dir().and_then(|all| all.map(|entry| Ok(entry?.path())).collect());
    let mut paths: Vec<_> = listed.map_err(|error| read_error(folder, &error))?;
    paths.sort();
    Ok(paths)
}

/// The SHA-256 of `bytes`, in hexadecimal.
pub fn sha256(bytes: impl AsRef<[u8]>) -> String {
    Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect()
}

pub fn read_error(path: &Path, error: &io::Error) -> Error {
    unreadable(error).in_file(path)
}

fn unreadable(error: &io::Error) -> Error {
    let fix = match error.kind() {
        io::ErrorKind::NotFound => "check the path",
        io::ErrorKind::IsADirectory => "name a file in that folder",
        _ => "check that you may read it",
    };
    Error::new(format!("cannot be read: {error}")).of_kind(ErrorKind::Io).fix(fix)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_reads_the_same_however_it_was_saved() {
        let saved: [&[u8]; 3] =
            [b"\xc2\xb0\rb", b"\xef\xbb\xbf\xc2\xb0\r\nb", b"\xff\xfe\xb0\0\n\0b\0"];
        for bytes in saved {
            assert_eq!(as_text(bytes), "°\nb");
            assert_eq!(as_text(&Stream::of(bytes).decoded().rest().unwrap()), "°\nb");
        }
        assert_eq!(as_text(b"\xc2\xb0 \xb0"), "° \u{fffd}");
    }
}

//! Reading users' files within limits, and writing ours whole or not at all.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, BufReader, BufWriter, Cursor, Read, Write};
use std::path::Path;

use flate2::read::MultiGzDecoder;
use sha2::{Digest, Sha256};

use crate::error::{Error, ErrorKind, Result};
use crate::limits;

const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];

/// The bytes of a file, unzipped if it is gzipped.
pub(crate) fn read(path: &Path) -> Result<Vec<u8>> {
    let stored = read_stored(path)?;
    if !stored.starts_with(&GZIP_MAGIC) {
        return Ok(stored);
    }
    gunzip(&stored).map_err(|error| error.in_file(path))
}

/// The bytes of a file as they are on disk.
pub(crate) fn read_stored(path: &Path) -> Result<Vec<u8>> {
    let within_limit = |size: u64| limits::FILE_BYTES.check(size).map_err(|e| e.in_file(path));
    let failed = |error| read_error(path, &error);
    let file = File::open(path).map_err(failed)?;
    let size = file.metadata().map_err(failed)?.len();
    within_limit(size)?;
    let mut bytes = Vec::with_capacity(size as usize);
    // A pipe reports no size, so the read is bounded too.
    file.take(limits::FILE_BYTES.most + 1).read_to_end(&mut bytes).map_err(failed)?;
    within_limit(bytes.len() as u64)?;
    Ok(bytes)
}

fn gunzip(zipped: &[u8]) -> Result<Vec<u8>> {
    /// Past this size the content is counted before any more of it is kept.
    const KEPT_UNCOUNTED: u64 = 64 << 20;
    let damaged = |error| {
        Error::new(format!("the gzip data is damaged or cut short ({error})"))
            .fix("copy or download the file again")
    };
    let content = |most| MultiGzDecoder::new(zipped).take(most);
    let mut bytes = Vec::new();
    content(KEPT_UNCOUNTED).read_to_end(&mut bytes).map_err(damaged)?;
    if bytes.len() as u64 == KEPT_UNCOUNTED {
        let size = io::copy(&mut content(limits::FILE_BYTES.most + 1), &mut io::sink());
        let size = size.map_err(damaged)?;
        limits::FILE_BYTES.check(size)?;
        bytes = Vec::with_capacity(size as usize);
        content(size).read_to_end(&mut bytes).map_err(damaged)?;
    }
    Ok(bytes)
}

/// The text of a file, as [`decode_text`] gives it.
pub(crate) fn read_text(path: &Path) -> Result<String> {
    Ok(decode_text(&read(path)?))
}

/// Text with no byte-order mark and with `\n` between lines, however it was saved.
///
/// UTF-16 is known by its mark. What is not UTF-8 is taken as Latin-1, as older Windows tools save.
pub(crate) fn decode_text(bytes: &[u8]) -> String {
    as_text(bytes).into_owned()
}

/// As [`decode_text`], without a copy where the bytes are such text already.
pub(crate) fn as_text(bytes: &[u8]) -> Cow<'_, str> {
    let utf16 = |body: &[u8], unit: fn([u8; 2]) -> u16| {
        let units: Vec<u16> = body.as_chunks().0.iter().copied().map(unit).collect();
        Cow::Owned(String::from_utf16_lossy(&units))
    };
    let text = match bytes {
        [0xff, 0xfe, body @ ..] => utf16(body, u16::from_le_bytes),
        [0xfe, 0xff, body @ ..] => utf16(body, u16::from_be_bytes),
        [0xef, 0xbb, 0xbf, body @ ..] | body => match str::from_utf8(body) {
            Ok(text) => Cow::Borrowed(text),
            Err(_) => body.iter().copied().map(char::from).collect(),
        },
    };
    if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n").into() } else { text }
}

/// The bytes of a file as they are needed, unzipped if it is gzipped.
pub(crate) struct Stream {
    bytes: Box<dyn Read>,
    given: u64,
}

impl Stream {
    /// The path `-` is standard input.
    pub fn open(path: &Path) -> Result<Self> {
        let failed = |error| read_error(path, &error);
        let mut stream = if path == "-" {
            Self::of(io::stdin())
        } else {
            let file = File::open(path).map_err(failed)?;
            let size = file.metadata().map_err(failed)?.len();
            limits::FILE_BYTES.check(size).map_err(|error| error.in_file(path))?;
            Self::of(BufReader::new(file))
        };
        if stream.peek(GZIP_MAGIC.len()).map_err(failed)? == GZIP_MAGIC {
            stream = Self::of(MultiGzDecoder::new(stream));
        }
        Ok(stream)
    }

    pub fn of(bytes: impl Read + 'static) -> Self {
        Self { bytes: Box::new(bytes), given: 0 }
    }

    /// The next `count` bytes, or all that are left. They are still there to be read.
    pub fn peek(&mut self, count: usize) -> io::Result<Vec<u8>> {
        let mut head = Vec::new();
        self.bytes.by_ref().take(count as u64).read_to_end(&mut head)?;
        let rest = std::mem::replace(&mut self.bytes, Box::new(io::empty()));
        self.bytes = Box::new(Cursor::new(head.clone()).chain(rest));
        Ok(head)
    }

    /// What a failed read of a stream means to the user.
    pub fn error(error: io::Error) -> Error {
        error.downcast::<Error>().unwrap_or_else(|error| {
            Error::new(format!("the data is damaged or cut short ({error})"))
                .fix("copy or download the file again")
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

/// Writes a file and the folders above it. A reader sees the old content or the new, never a part.
pub(crate) fn write(path: &Path, content: impl AsRef<[u8]>) -> Result<()> {
    write_with(path, |file| file.write_all(content.as_ref()))
}

/// As [`write`], for content too large to hold in memory.
pub(crate) fn write_with(
    path: &Path,
    fill: impl FnOnce(&mut (dyn Write + Send)) -> io::Result<()>,
) -> Result<()> {
    let attempt = || {
        // Renaming over a device or a pipe, such as /dev/stdout, would replace it.
        if path.metadata().is_ok_and(|found| !found.is_file() && !found.is_dir()) {
            return fill(&mut File::create(path)?);
        }
        let folder = path.parent().filter(|p| !p.as_os_str().is_empty()).unwrap_or(Path::new("."));
        std::fs::create_dir_all(folder)?;
        // `File::create_new` gives the usual permissions, where a temporary file's are private.
        let mut draft = tempfile::Builder::new()
            .prefix(DRAFT_PREFIX)
            .make_in(folder, |p| File::create_new(p))?;
        let mut buffered = BufWriter::new(draft.as_file_mut());
        fill(&mut buffered)?;
        buffered.into_inner()?.sync_all()?;
        draft.persist(path)?;
        Ok(())
    };
    attempt().map_err(|error| write_error(path, &error))
}

/// How the name of a file still being written begins.
pub(crate) const DRAFT_PREFIX: &str = ".acasxu-draft-";

/// Refuses an `output` that is the file `input`, which would be lost.
pub(crate) fn check_distinct(output: &Path, input: &Path) -> Result<()> {
    if input.canonicalize().is_ok_and(|input| output.canonicalize().is_ok_and(|o| o == input)) {
        let error = Error::new("the output would replace the file that it is made from");
        return Err(error.in_file(output).fix("choose another name"));
    }
    Ok(())
}

/// A name from a user's file, made so that no spreadsheet takes it for a formula.
pub(crate) fn csv_text(name: &str) -> String {
    let is_formula =
        name.starts_with(['=', '+', '-', '@', '\t', '\r']) && name.parse::<f64>().is_err();
    if is_formula { format!("'{name}") } else { name.to_owned() }
}

/// The paths in `folder`, in the order of their names.
pub(crate) fn list(folder: &Path) -> Result<Vec<std::path::PathBuf>> {
    let listed = folder.read_dir().and_then(|all| all.map(|entry| Ok(entry?.path())).collect());
    let mut paths: Vec<_> = listed.map_err(|error| read_error(folder, &error))?;
    paths.sort();
    Ok(paths)
}

/// The SHA-256 of `bytes`, in hexadecimal.
pub(crate) fn sha256(bytes: impl AsRef<[u8]>) -> String {
    Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect()
}

pub(crate) fn read_error(path: &Path, error: &io::Error) -> Error {
    let fix = match error.kind() {
        io::ErrorKind::NotFound => "check the path",
        io::ErrorKind::IsADirectory => "name a file in that folder",
        _ => "check that you may read it",
    };
    Error::new(format!("cannot be read: {error}")).of_kind(ErrorKind::Io).in_file(path).fix(fix)
}

pub(crate) fn write_error(path: &Path, error: &io::Error) -> Error {
    let fix = match error.kind() {
        io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => {
            "free some disk space and run the command again"
        }
        _ => "choose a place where you may write a file",
    };
    Error::new(format!("cannot be written: {error}")).of_kind(ErrorKind::Io).in_file(path).fix(fix)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_reads_the_same_however_it_was_saved() {
        let saved: [&[u8]; 4] =
            [b"\xc2\xb0\nb", b"\xef\xbb\xbf\xc2\xb0\r\nb", b"\xff\xfe\xb0\0\n\0b\0", b"\xb0\rb"];
        for bytes in saved {
            assert_eq!(decode_text(bytes), "°\nb");
        }
    }

    #[test]
    fn a_failed_write_leaves_the_old_file_and_no_draft() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("kept.txt");
        write(&path, "old").unwrap();
        let error = write_with(&path, |_| Err(io::ErrorKind::StorageFull.into())).unwrap_err();
        assert!(error.to_string().contains("free some disk space"));
        assert_eq!(read_text(&path).unwrap(), "old");
        assert_eq!(folder.path().read_dir().unwrap().count(), 1);
    }
}

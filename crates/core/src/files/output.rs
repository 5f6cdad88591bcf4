//! Writing a file whole or not at all: through links, and never over an input.

use std::fs::{File, Metadata};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::error::{Error, ErrorKind, Result};

/// How the name of a file still being written begins.
pub const DRAFT_PREFIX: &str = ".acasxu-draft-";

/// As many links in a row as Linux follows.
const MAX_LINKS: usize = 40;

/// The files that the command will write, and has not yet written.
static RESERVED: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// Writes a file and the folders above it. A reader sees the old content or the new, never a part.
pub fn write(path: &Path, content: impl AsRef<[u8]>) -> Result<()> {
    write_with(path, |file| file.write_all(content.as_ref()))
}

/// As [`write()`], for content too large to hold in memory.
pub fn write_with(
    path: &Path,
    fill: impl FnOnce(&mut (dyn Write + Send)) -> io::Result<()>,
) -> Result<()> {
    let attempt = || {
        if let Some(stream) = open_stream(path)? {
            let mut buffered = BufWriter::new(stream);
            return fill(&mut buffered).and_then(|()| buffered.flush());
        }
        let target = link_target(path)?;
        let folder = target.parent().filter(|p| *p != "").unwrap_or(Path::new("."));
        std::fs::create_dir_all(folder)?;
        let replaced = target.metadata().ok().filter(Metadata::is_file);
        let mut draft = tempfile::Builder::new()
            .prefix(DRAFT_PREFIX)
            .make_in(folder, |path| create_like(path, replaced.as_ref()))?;
        let mut buffered = BufWriter::new(draft.as_file_mut());
        fill(&mut buffered)?;
        sync(buffered.into_inner()?)?;
        draft.persist(target)?;
        Ok(())
    };
    attempt().map_err(|error| write_error(path, &error))?;
    reserved().retain(|output| output != path);
    Ok(())
}

/// A new file with the permissions and the owners of the one that it will replace, or else the
/// usual ones.
#[cfg(unix)]
fn create_like(path: &Path, replaced: Option<&Metadata>) -> io::Result<File> {
    use std::os::unix::fs::{MetadataExt, OpenOptionsExt, fchown};

    let Some(replaced) = replaced else { return File::create_new(path) };
    let file = File::options().write(true).create_new(true).mode(0o600).open(path)?;
    // Only root may give a file away, and some file systems have neither owners nor modes.
    let _ = fchown(&file, None, Some(replaced.gid()));
    let _ = file.set_permissions(replaced.permissions());
    let _ = fchown(&file, Some(replaced.uid()), None);
    Ok(file)
}

#[cfg(not(unix))]
fn create_like(path: &Path, _: Option<&Metadata>) -> io::Result<File> {
    File::create_new(path)
}

/// `stem.extension`, or the first of `stem-2.extension` and onward that no file has. An output that
/// the user did not name must not replace anything.
pub fn unused_name(stem: &str, extension: &str) -> PathBuf {
    let stems = [stem.to_owned()].into_iter().chain((2..).map(|n| format!("{stem}-{n}")));
    let mut names = stems.map(|stem| PathBuf::from(format!("{stem}.{extension}")));
    names.find(|name| name.symlink_metadata().is_err()).expect("the names do not end")
}

/// Waits until a file is on disk, where the file system can tell: Lustre and SMB may not.
pub fn sync(file: &File) -> io::Result<()> {
    /// `ENOTSUP` on macOS, and `ENOTTY`.
    const NO_SUCH_CALL: [i32; 2] = [if cfg!(target_os = "macos") { 45 } else { 95 }, 25];
    file.sync_all().or_else(|error| {
        let is_unsupported =
            matches!(error.kind(), io::ErrorKind::Unsupported | io::ErrorKind::InvalidInput)
                || cfg!(unix) && error.raw_os_error().is_some_and(|n| NO_SUCH_CALL.contains(&n));
        if is_unsupported { Ok(()) } else { Err(error) }
    })
}

/// Opens what renaming would destroy or cut off: a device, a pipe, or our own redirected output.
fn open_stream(path: &Path) -> io::Result<Option<File>> {
    let Ok(found) = path.metadata() else { return Ok(None) };
    #[cfg(unix)]
    if path.is_symlink() {
        use std::os::fd::AsFd;
        use std::os::unix::fs::MetadataExt;

        // Opening it anew would give it a second position, and the two would overwrite each other.
        for ours in [io::stdout().as_fd(), io::stderr().as_fd()] {
            let Ok(ours) = ours.try_clone_to_owned().map(File::from) else { continue };
            if ours.metadata().is_ok_and(|m| (m.dev(), m.ino()) == (found.dev(), found.ino())) {
                return Ok(Some(ours));
            }
        }
    }
    let is_descriptor = path.starts_with("/dev/fd") || path.starts_with("/proc");
    let is_stream = is_descriptor || !found.is_file() && !found.is_dir();
    is_stream.then(|| File::options().append(true).open(path)).transpose()
}

/// Where `path` leads if it is a symbolic link, even to a file that is not there yet.
fn link_target(path: &Path) -> io::Result<PathBuf> {
    let mut path = path.to_owned();
    for _ in 0..MAX_LINKS {
        let Ok(target) = path.read_link() else { return Ok(path) };
        path = path.parent().unwrap_or(Path::new("")).join(target);
    }
    Err(io::Error::other("its symbolic links go round in a circle"))
}

/// Says that this process will write `outputs`. Until it has, reading one as an input is an error.
///
/// A command cannot list its inputs beforehand: they lie in folders, behind patterns and beside
/// models. So the check is made where files are read.
#[must_use = "the reservation ends when it is dropped"]
pub fn reserve(outputs: impl IntoIterator<Item = impl AsRef<Path>>) -> Reservation {
    let outputs = Vec::from_iter(outputs.into_iter().map(|path| path.as_ref().to_owned()));
    reserved().extend_from_slice(&outputs);
    Reservation(outputs)
}

/// The outputs of one operation: see [`reserve`].
pub struct Reservation(Vec<PathBuf>);

impl Drop for Reservation {
    fn drop(&mut self) {
        reserved().retain(|output| !self.0.contains(output));
    }
}

pub(super) fn check_unreserved(input: &Path) -> Result<()> {
    reserved().iter().try_for_each(|output| check_distinct(output, input))
}

fn reserved() -> MutexGuard<'static, Vec<PathBuf>> {
    RESERVED.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Refuses an `output` that is the file `input`, which would be lost.
pub fn check_distinct(output: &Path, input: &Path) -> Result<()> {
    let file = |path: &Path| path.canonicalize().ok().filter(|path| path.is_file());
    if file(output).is_some_and(|output| Some(output) == file(input)) {
        let error = Error::new("the output would replace a file that it is made from");
        return Err(error.in_file(output).fix("choose another name"));
    }
    Ok(())
}

pub fn write_error(path: &Path, error: &io::Error) -> Error {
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
    fn a_failed_write_leaves_the_old_file_and_no_draft() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("kept.txt");
        write(&path, "old").unwrap();
        let error = write_with(&path, |_| Err(io::ErrorKind::StorageFull.into())).unwrap_err();
        assert!(error.to_string().contains("free some disk space"));
        assert_eq!(std::fs::read_to_string(&path).unwrap(), "old");
        assert_eq!(folder.path().read_dir().unwrap().count(), 1);
    }
}

//! Keeping two runs from the same files, on file systems with locks and without.

use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, SystemTime};

use acasxu_core::Cancel;
use tempfile::TempPath;

const RENEW_EVERY: Duration = Duration::from_secs(5);
/// A ticket from another machine that was not renewed for this long has lost its process.
const ABANDONED_AFTER: Duration = Duration::from_secs(90);
const PAUSE: Duration = Duration::from_millis(100);

/// Held for as long as a process works.
pub(crate) enum Lock {
    /// The system releases it however the process ends.
    System { _file: File },
    /// A file that says who works here. Dropping the sender ends the thread that renews it.
    Ticket { _file: TempPath, _renewal: mpsc::Sender<()> },
}

impl Lock {
    /// Waits for the lock at `path`, and calls `on_wait` once if another has it. There is none
    /// if `cancel` ends the wait.
    pub fn wait_for(
        path: &Path,
        shared: bool,
        cancel: &Cancel,
        on_wait: impl FnOnce(),
    ) -> io::Result<Option<Self>> {
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
        let mut on_wait = Some(on_wait);
        while !cancel.is_cancelled() {
            let file = File::options().read(true).append(true).create(true).open(path)?;
            let taken = match if shared { file.try_lock_shared() } else { file.try_lock() } {
                Ok(()) => Some(Self::System { _file: file }),
                Err(TryLockError::WouldBlock) => None,
                // Lustre, NFS and SMB each have their own error for having no locks.
                Err(TryLockError::Error(_)) => ticket(&path.with_extension("tickets"), shared)?,
            };
            if taken.is_some() {
                return Ok(taken);
            }
            on_wait.take().into_iter().for_each(|tell| tell());
            // Two that gave way to each other must not try again in step.
            std::thread::sleep(PAUSE.mul_f64(1.0 + rand::random::<f64>()));
        }
        Ok(None)
    }
}

/// Puts a ticket in `folder`, and takes it back if it is not alone. Each process writes before it
/// looks, so of any two, one sees the other.
fn ticket(folder: &Path, shared: bool) -> io::Result<Option<Lock>> {
    fs::create_dir_all(folder)?;
    let kind = if shared { "shared-" } else { "sole-" };
    let mut builder = tempfile::Builder::new();
    let ours =
        builder.prefix(kind).make_in(folder, |path| File::create_new(path))?.into_temp_path();
    let owner = format!("{}\n{}\n", machine().unwrap_or_default(), std::process::id());
    renew(&ours, &owner)?;
    // The file server's clock is the one that all machines share.
    let now = File::open(&ours)?.metadata()?.modified()?;
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let name = entry.file_name();
        let conflicts = name.to_string_lossy().starts_with("sole-")
            || !shared && name.to_string_lossy().starts_with("shared-");
        if conflicts && Some(&*name) != ours.file_name() {
            match is_abandoned(&entry.path(), now) {
                Ok(true) => drop(fs::remove_file(entry.path())),
                Err(error) if error.kind() == io::ErrorKind::NotFound => {}
                _ => return Ok(None),
            }
        }
    }
    let ((renewal, released), path) = (mpsc::channel(), ours.to_path_buf());
    std::thread::spawn(move || {
        while released.recv_timeout(RENEW_EVERY) == Err(RecvTimeoutError::Timeout) {
            // One miss does no harm, as there are many tries before the ticket runs out.
            let _ = renew(&path, &owner);
        }
    });
    Ok(Some(Lock::Ticket { _file: ours, _renewal: renewal }))
}

fn renew(ticket: &Path, owner: &str) -> io::Result<()> {
    File::options().write(true).open(ticket)?.write_all(owner.as_bytes())
}

fn is_abandoned(ticket: &Path, now: SystemTime) -> io::Result<bool> {
    // Opening a file makes NFS ask the server for its time.
    let file = File::open(ticket)?;
    let age = now.duration_since(file.metadata()?.modified()?).unwrap_or_default();
    Ok(match io::read_to_string(file)?.split_once('\n') {
        Some((there, process)) if machine().is_some_and(|here| here == there) => {
            !PathBuf::from(format!("/proc/{}", process.trim())).exists()
        }
        _ => age > ABANDONED_AFTER,
    })
}

/// What is the same for all processes that can see each other, on Linux.
fn machine() -> Option<String> {
    let boot = fs::read_to_string("/proc/sys/kernel/random/boot_id").ok()?;
    Some(format!("{} {}", boot.trim(), fs::read_link("/proc/self/ns/pid").ok()?.display()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tickets_are_shared_or_sole_and_run_out() {
        let folder = tempfile::tempdir().unwrap();
        let take = |shared| ticket(folder.path(), shared).unwrap();
        let both = [take(true).unwrap(), take(true).unwrap()];
        assert!(take(false).is_none());
        drop(both);
        let sole = take(false).unwrap();
        assert!(take(true).is_none() && take(false).is_none());
        drop(sole);

        let theirs = folder.path().join("sole-abc");
        fs::write(&theirs, "another machine\n1\n").unwrap();
        assert!(take(false).is_none());
        let long_ago = SystemTime::now() - 2 * ABANDONED_AFTER;
        File::options().write(true).open(&theirs).unwrap().set_modified(long_ago).unwrap();
        assert!(take(false).is_some() && !theirs.exists());
    }
}

//! The output folder: who may write in it, and which of its files are ours.
//!
//! Before a file is written its hash is noted in a claim under `.acasxu/`. A file with no claim is
//! never touched, and one that no longer fits its claim is moved aside before it is rebuilt.

use std::collections::{BTreeMap, HashMap};
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use acasxu_core::{Cancel, Error, Result, files};
use acasxu_domain::Region;
use sha2::{Digest, Sha256};

use super::lock::Lock;
use crate::pipeline::event::{Event, Observer};

const STATE: &str = ".acasxu";
/// This file, among the records, says that a run which was no demo wrote here.
const REAL_MARK: &str = "not-a-demo";

/// The files that a step wrote, each with its hash.
pub(crate) type Written = BTreeMap<String, String>;

/// The hashes of files, each read at most once in a run.
#[derive(Debug, Default)]
pub(crate) struct Hashes(Mutex<HashMap<PathBuf, String>>);

impl Hashes {
    pub fn of(&self, path: &Path) -> Result<String> {
        if let Some(known) = self.known().get(path) {
            return Ok(known.clone());
        }
        let hash = hash_file(path).map_err(|error| files::read_error(path, &error))?;
        self.known().insert(path.to_owned(), hash.clone());
        Ok(hash)
    }

    fn known(&self) -> std::sync::MutexGuard<'_, HashMap<PathBuf, String>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn hash_file(path: &Path) -> io::Result<String> {
    if !path.metadata()?.is_file() {
        return Err(io::Error::other("it is not an ordinary file"));
    }
    let (mut file, mut hasher, mut block) = (File::open(path)?, Sha256::new(), vec![0; 1 << 16]);
    loop {
        match file.read(&mut block)? {
            0 => return Ok(hasher.finalize().iter().map(|byte| format!("{byte:02x}")).collect()),
            length => hasher.update(&block[..length]),
        }
    }
}

/// An output folder. Its files are named relative to it, with `/` between folders.
#[derive(Debug)]
pub(crate) struct Folder {
    root: PathBuf,
    hashes: Hashes,
}

impl Folder {
    pub fn new(root: PathBuf) -> Self {
        Self { root, hashes: Hashes::default() }
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.root.join(name)
    }

    /// A path among the pipeline's own records.
    pub fn state(&self, name: &str) -> PathBuf {
        self.root.join(STATE).join(name)
    }

    pub fn hash(&self, name: &str) -> Result<String> {
        self.hashes.of(&self.path(name))
    }

    /// Whether a run that was no demo has written here.
    pub fn is_real(&self) -> bool {
        self.state(REAL_MARK).exists()
    }

    pub fn mark_real(&self) -> Result<()> {
        if self.is_real() { Ok(()) } else { write_record(&self.state(REAL_MARK), "") }
    }

    /// Waits for the whole folder, then clears away what interrupted runs left.
    pub fn lock(&self, cancel: &Cancel, observer: Observer) -> Result<Lock> {
        let lock = self.wait_for("folder", false, cancel, observer)?;
        // What cannot be cleared away does no harm.
        let _ = fs::remove_dir_all(self.state("scratch"));
        remove_drafts(&self.root, 0);
        let inner = "copies library-models maps models proofs samples sweep tables".split(' ');
        for inner in inner.chain([STATE]) {
            remove_drafts(&self.path(inner), 4);
        }
        Ok(lock)
    }

    /// Waits for some `regions`, which other shards then leave alone.
    /// All shards must give them in the same order.
    pub fn lock_regions(
        &self,
        regions: &[Region],
        cancel: &Cancel,
        observer: Observer,
    ) -> Result<Vec<Lock>> {
        let shared = std::iter::once(self.wait_for("folder", true, cancel, observer));
        let own = regions.iter().map(|at| self.wait_for(&at.to_string(), false, cancel, observer));
        shared.chain(own).collect()
    }

    fn wait_for(
        &self,
        name: &str,
        shared: bool,
        cancel: &Cancel,
        observer: Observer,
    ) -> Result<Lock> {
        let note = format!("waiting for another run that uses {}", self.root.display());
        let path = self.state("locks").join(name);
        let lock = Lock::wait_for(&path, shared, cancel, || observer(Event::Note(&note)));
        let lock = lock.map_err(|error| files::write_error(&self.root, &error))?;
        cancel.check().map(|()| lock.expect("only cancelling ends the wait"))
    }

    /// A new folder for files that do not outlive their step.
    pub fn scratch(&self) -> Result<tempfile::TempDir> {
        let parent = self.state("scratch");
        let make = || {
            fs::create_dir_all(&parent)?;
            tempfile::tempdir_in(std::path::absolute(&parent)?)
        };
        make().map_err(|error| files::write_error(&parent, &error))
    }

    /// Fails if writing `name` would replace a file that is not ours.
    pub fn check_ours(&self, name: &str) -> Result<()> {
        let path = self.path(name);
        if !is_inside(name) {
            let error = Error::new(format!("its records name {name}, which is outside it"));
            return Err(error.in_file(&self.root).fix("choose another folder with --out"));
        }
        if path.symlink_metadata().is_err() || self.claim_path(name).exists() {
            return Ok(());
        }
        Err(Error::new("acasxu did not write this file, and will not replace it")
            .in_file(path)
            .fix("move it away, or choose another folder with --out"))
    }

    /// Writes a file whole or not at all, and gives its hash.
    pub fn write(&self, name: &str, content: &[u8], observer: Observer) -> Result<String> {
        self.replace(name, files::sha256(content), observer, |path| files::write(path, content))
    }

    /// As [`Self::write`], for files that `fill` writes itself, to paths with the same extensions.
    pub fn write_through(
        &self,
        names: &[String],
        observer: Observer,
        fill: impl FnOnce(&[PathBuf]) -> Result<()>,
    ) -> Result<Written> {
        names.iter().try_for_each(|name| self.check_ours(name))?;
        let draft_of = |name: &String| {
            let draft = format!("{}{}", files::DRAFT_PREFIX, name.replace('/', "-"));
            self.path(name).with_file_name(draft)
        };
        let drafts: Vec<PathBuf> = names.iter().map(draft_of).collect();
        // One that is there already could be a link.
        drafts.iter().for_each(|draft| drop(fs::remove_file(draft)));
        let put_in_place = |(name, draft): (&String, &PathBuf)| {
            let hash = hash_file(draft).map_err(|error| files::read_error(draft, &error))?;
            let put = |to: &Path| match to.exists() {
                // This follows a link, and keeps the file's permissions.
                true => files::write_with(to, |to| io::copy(&mut File::open(draft)?, to).map(drop)),
                false => fs::rename(draft, to).map_err(|error| files::write_error(to, &error)),
            };
            Ok((name.clone(), self.replace(name, hash, observer, put)?))
        };
        let written =
            fill(&drafts).and_then(|()| names.iter().zip(&drafts).map(put_in_place).collect());
        // A draft is still there after an error, or if its file had this content already.
        drafts.iter().for_each(|draft| drop(fs::remove_file(draft)));
        written
    }

    fn replace(
        &self,
        name: &str,
        hash: String,
        observer: Observer,
        write: impl FnOnce(&Path) -> Result<()>,
    ) -> Result<String> {
        self.check_ours(name)?;
        let (path, claim) = (self.path(name), self.claim_path(name));
        let claimed = fs::read_to_string(&claim).unwrap_or_default();
        let found = hash_file(&path).ok();
        let is_claimed = found.as_ref().is_some_and(|found| claimed.contains(found));
        let is_wanted = found.as_ref() == Some(&hash);
        let mut permissions = None;
        if !is_claimed && !is_wanted && path.symlink_metadata().is_ok() {
            permissions = path.metadata().ok().filter(|m| m.is_file()).map(|m| m.permissions());
            self.set_aside(name, observer)?;
        }
        if !(is_claimed && is_wanted) {
            // A crash leaves the old content or the new, so the claim covers both.
            let old = found.filter(|_| is_claimed).unwrap_or_default();
            write_record(&claim, format!("{hash}\n{old}\n"))?;
        }
        if !is_wanted {
            write(&path)?;
        }
        // Some file systems have no modes.
        let _ = permissions.map(|kept| fs::set_permissions(&path, kept));
        self.hashes.known().insert(path, hash.clone());
        Ok(hash)
    }

    /// Removes a file of ours if it still has this hash. One that stays does no harm.
    pub fn remove(&self, name: &str, hash: &str) {
        let path = self.path(name);
        let is_ours = is_inside(name) && hash_file(&path).is_ok_and(|found| found == hash);
        if is_ours && fs::remove_file(&path).is_ok() {
            let _ = fs::remove_file(self.claim_path(name));
            self.hashes.known().remove(&path);
        }
    }

    /// Writes these `files` in the folder `inner`, and removes the others that we wrote there,
    /// unless they were edited.
    pub fn write_all(
        &self,
        inner: &str,
        files: &[(String, Vec<u8>)],
        observer: Observer,
    ) -> Result<()> {
        for claim in files::list(&self.state(&format!("claims/{inner}"))).unwrap_or_default() {
            let name = format!("{inner}/{}", claim.file_stem().unwrap_or_default().display());
            if files.iter().all(|(kept, _)| *kept != name) {
                let hashes = fs::read_to_string(&claim).unwrap_or_default();
                hashes.lines().for_each(|hash| self.remove(&name, hash));
            }
        }
        files.iter().try_for_each(|(name, content)| self.write(name, content, observer).map(drop))
    }

    /// Keeps a file that changed after we wrote it: it may be damage, or someone's edit.
    fn set_aside(&self, name: &str, observer: Observer) -> Result<()> {
        let path = self.path(name);
        let mut names = (1..).map(|number| self.path(&format!("replaced/{name}.{number}")));
        let kept = names.find(|kept| kept.symlink_metadata().is_err()).expect("names do not end");
        let made = kept.parent().map_or(Ok(()), fs::create_dir_all);
        made.and_then(|()| fs::rename(&path, &kept)).map_err(|e| files::write_error(&kept, &e))?;
        observer(Event::Warning(&format!(
            "{} changed after it was written; it is made again, and the changed one is now {}",
            path.display(),
            kept.display()
        )));
        Ok(())
    }

    fn claim_path(&self, name: &str) -> PathBuf {
        self.state(&format!("claims/{name}.sha256"))
    }
}

/// Whether `name` stays within a folder. The records of a folder that someone sent may name anything.
fn is_inside(name: &str) -> bool {
    Path::new(name).components().all(|part| matches!(part, Component::Normal(_)))
}

/// Writes one of the pipeline's own records. A link in its place may be a stranger's, and lead to
/// any file of the user's, so it is not followed.
pub(crate) fn write_record(path: &Path, content: impl AsRef<[u8]>) -> Result<()> {
    if path.is_symlink() {
        fs::remove_file(path).map_err(|error| files::write_error(path, &error))?;
    }
    files::write(path, content)
}

fn remove_drafts(folder: &Path, levels_below: usize) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        if entry.file_name().to_string_lossy().starts_with(files::DRAFT_PREFIX) {
            let _ = fs::remove_file(entry.path());
        } else if levels_below > 0 && entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            remove_drafts(&entry.path(), levels_below - 1);
        }
    }
}

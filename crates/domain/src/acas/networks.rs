//! Finding the 45 published networks, and checking each against the manifest.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use acasxu_core::secrets::without_passwords;
use acasxu_core::{Error, Result, files};
use serde::Deserialize;

use super::Region;
use super::download::Downloader;

const WAYS_OUT: &str = "give a folder that holds the 45 ONNX files with `--networks DIR`, \
                        or try the program without them with `--demo`";

#[derive(Deserialize)]
struct Manifest {
    sha256: BTreeMap<String, String>,
}

static MANIFEST: LazyLock<Manifest> = LazyLock::new(|| {
    toml::from_str(include_str!("../../../../networks/manifest.toml"))
        .expect("the manifest is valid")
});

/// The published name of a region's network.
pub fn file_name(region: Region) -> String {
    format!("ACASXU_run2a_{region}_batch_2000.onnx")
}

/// The size of each published file.
pub const FILE_BYTES: u64 = 55_889;

/// The SHA-256 of a region's published network.
pub fn sha256(region: Region) -> &'static str {
    &MANIFEST.sha256[&file_name(region)]
}

/// The region whose published network these bytes are, if they are one.
pub fn region_of(bytes: &[u8]) -> Option<Region> {
    // Each has about 55 kB, so a large file is not worth hashing.
    let hash = (bytes.len() < 100_000).then(|| files::sha256(bytes))?;
    Region::all().find(|&region| sha256(region) == hash)
}

/// A region's network in a folder that the user named. It must be the published file.
pub fn in_folder(folder: &Path, region: Region) -> Result<PathBuf> {
    if !folder.is_dir() {
        return Err(Error::new("there is no such folder").in_file(folder).fix(WAYS_OUT));
    }
    let path = folder.join(file_name(region));
    if !path.exists() {
        return Err(Error::new("the network is missing").in_file(path).fix(WAYS_OUT));
    }
    if files::sha256(files::read_stored(&path)?) != sha256(region) {
        return Err(Error::new("its SHA-256 is not that of the published network")
            .in_file(path)
            .fix("copy it again, or name networks of your own with `networks.files`"));
    }
    Ok(path)
}

/// A place that may have copies of the networks.
#[derive(Clone, Debug, PartialEq)]
pub enum Mirror {
    Folder(PathBuf),
    Address(String),
}

impl Mirror {
    /// An `http` or `https` address, or else a folder relative to `base`.
    pub fn new(text: &str, base: &Path) -> Self {
        match text.split_once("://") {
            Some(("http" | "https", _)) => Self::Address(text.trim_end_matches('/').to_owned()),
            Some(("file", path)) => Self::Folder(base.join(path)),
            _ => Self::Folder(base.join(text)),
        }
    }
}

impl std::fmt::Display for Mirror {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&without_passwords(&match self {
            Self::Folder(folder) => folder.to_string_lossy(),
            Self::Address(address) => address.into(),
        }))
    }
}

/// A network that is in place.
pub struct Fetched {
    pub path: PathBuf,
    /// Where it came from, unless it was there already.
    pub from: Option<Mirror>,
    /// Where a file that had its name but not its hash was moved to.
    pub set_aside: Option<PathBuf>,
}

/// Fills a folder with networks from the first mirror that has each.
pub struct Fetcher {
    folder: PathBuf,
    mirrors: Vec<Mirror>,
    downloader: Downloader,
}

impl Fetcher {
    pub fn new(folder: &Path, mirrors: impl IntoIterator<Item = Mirror>) -> Self {
        let mirrors = mirrors.into_iter().collect();
        Self { folder: folder.to_owned(), mirrors, downloader: Downloader::default() }
    }

    pub fn fetch(&mut self, region: Region) -> Result<Fetched> {
        if let Ok(path) = in_folder(&self.folder, region) {
            return Ok(Fetched { path, from: None, set_aside: None });
        }
        let path = self.folder.join(file_name(region));
        let here = if path.exists() { WRONG_HASH } else { "not there" };
        let mut tried = format!("\n    {}: {here}", self.folder.display());
        for mirror in &self.mirrors {
            match ask(&mut self.downloader, mirror, region) {
                Ok(bytes) => {
                    let set_aside = set_aside(&path, &bytes)?;
                    files::write(&path, bytes)?;
                    return Ok(Fetched { path, from: Some(mirror.clone()), set_aside });
                }
                Err(why) => tried += &format!("\n    {mirror}: {why}"),
            }
        }
        Err(Error::new(format!("no source has {}{tried}", file_name(region))).fix(WAYS_OUT))
    }
}

const WRONG_HASH: &str = "its copy has the wrong SHA-256";

/// A region's network from `mirror`, or why it is not to be had there.
fn ask(downloader: &mut Downloader, mirror: &Mirror, region: Region) -> Result<Vec<u8>, String> {
    let name = file_name(region);
    let bytes = match mirror {
        Mirror::Folder(folder) if !folder.is_dir() => return Err("no such folder".into()),
        Mirror::Folder(folder) => {
            files::read_stored(&folder.join(name)).map_err(|_| "not there, or not readable")?
        }
        Mirror::Address(address) => downloader.get(address, &name)?,
    };
    if files::sha256(&bytes) == sha256(region) { Ok(bytes) } else { Err(WRONG_HASH.into()) }
}

/// Moves what is at `path` out of the way of `wanted`: it may be damage, or someone's work.
fn set_aside(path: &Path, wanted: &[u8]) -> Result<Option<PathBuf>> {
    // Another task of the same job array may just have fetched it.
    if !path.exists() || files::read_stored(path).is_ok_and(|found| found == wanted) {
        return Ok(None);
    }
    let mut names = (1..).map(|number| path.with_extension(format!("replaced-{number}.onnx")));
    let kept = names.find(|name| !name.exists()).expect("the names do not end");
    std::fs::rename(path, &kept).map_err(|error| files::write_error(&kept, &error))?;
    Ok(Some(kept))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_manifest_has_a_hash_of_its_own_for_every_region() {
        let hashes: std::collections::BTreeSet<_> = Region::all().map(sha256).collect();
        assert_eq!(hashes.len(), 45);
        assert!(hashes.iter().all(|hash| hash.len() == 64));
    }
}

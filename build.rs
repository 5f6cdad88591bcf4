//! Gives the program a fingerprint of the sources that compute, so that `run` does a step again
//! whenever another build might have got another result.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;

const LOCK: &str = "Cargo.lock";

/// The reports, the explorer and the command line only show what these have computed.
const SOURCES: [&str; 8] = [
    LOCK,
    "crates/core/src",
    "crates/domain/src",
    "crates/formats/src",
    "crates/plot/src",
    "src/operations",
    "src/pipeline",
    "src/results.rs",
];

fn main() -> std::io::Result<()> {
    let mut hasher = DefaultHasher::new();
    // A source package need not have a lock file.
    for source in SOURCES.map(Path::new).into_iter().filter(|&at| at != LOCK || at.exists()) {
        add(source, &mut hasher)?;
    }
    println!("cargo::rustc-env=ACASXU_BUILD={:012x}", hasher.finish() >> 16);
    Ok(())
}

fn add(path: &Path, hasher: &mut DefaultHasher) -> std::io::Result<()> {
    let name = path.file_stem().unwrap_or_default().to_string_lossy();
    if name == "tests" || name.starts_with('.') {
        return Ok(());
    }
    if path.is_dir() {
        let entries = path.read_dir()?.map(|entry| Ok(entry?.path()));
        let mut paths = entries.collect::<std::io::Result<Vec<_>>>()?;
        paths.sort();
        return paths.iter().try_for_each(|path| add(path, hasher));
    }
    println!("cargo::rerun-if-changed={}", path.display());
    let mut bytes = std::fs::read(path)?;
    // A checkout on Windows is the same program.
    bytes.retain(|&byte| byte != b'\r');
    bytes.hash(hasher);
    Ok(())
}

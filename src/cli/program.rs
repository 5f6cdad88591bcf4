//! Where this program is, for the commands that start it again.

use std::path::PathBuf;
use std::sync::OnceLock;

use acasxu_core::{Error, Result};

/// The script that Python's package installs. The running executable is then Python itself.
pub(super) static SCRIPT: OnceLock<PathBuf> = OnceLock::new();

pub(super) fn path() -> Result<PathBuf> {
    SCRIPT.get().map_or_else(std::env::current_exe, std::path::absolute).map_err(Error::new)
}

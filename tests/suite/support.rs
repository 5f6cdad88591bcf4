//! What all tests need: the program, and the data that is not in the repository.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;

/// A path in the repository.
pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// A path in the reference data beside the repository. It must exist.
pub fn shared(path: &str) -> PathBuf {
    let path = repository("../shared").join(path);
    assert!(path.exists(), "{} is missing", path.display());
    path
}

/// The Python that has the peers' packages.
pub fn python() -> Command {
    let program = std::env::var_os("ACASXU_PYTHON").expect("ACASXU_PYTHON is not set");
    let mut command = Command::new(program);
    command.env("ORT_DISABLE_TELEMETRY", "1");
    command
}

/// The program, to be run in `folder`.
pub fn acasxu(folder: impl AsRef<Path>) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_acasxu"));
    command.current_dir(folder).env_remove("ACASXU_NETWORKS").env("ORT_DISABLE_TELEMETRY", "1");
    command
}

/// Runs the program in `folder` to its end.
pub fn run<A: AsRef<OsStr>>(folder: impl AsRef<Path>, args: impl IntoIterator<Item = A>) -> Ran {
    Ran::of(acasxu(folder).args(args))
}

/// How a program ended, and what it printed.
#[derive(Debug)]
pub struct Ran {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self {
            code: output.status.code(),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{}\n{}", self.stdout, self.stderr);
        self
    }

    /// It ended in an error that has all of these words.
    #[track_caller]
    pub fn fails_with(self, words: &[&str]) -> Self {
        for word in words {
            assert!(self.stderr.contains(word), "no `{word}` in: {}", self.stderr);
        }
        self.exits(2)
    }

    #[track_caller]
    pub fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:?}"))
    }
}

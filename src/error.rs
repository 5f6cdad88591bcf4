//! The error type: what went wrong, where, and what to do about it.

use std::fmt;
use std::path::{Path, PathBuf};

/// The result of anything in this crate that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failure that names its cause and, where they are known, the file, the line and the fix.
///
/// A violated property is a [`Verdict`](crate::Verdict), never an error.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    cause: String,
    file: Option<PathBuf>,
    line: Option<usize>,
    fix: Option<String>,
}

impl Error {
    /// An error with this cause: a clause in lower case, without a full stop.
    pub fn new(cause: impl fmt::Display) -> Self {
        Self { cause: cause.to_string(), file: None, line: None, fix: None }
    }

    /// Says what the user can do about it.
    #[must_use]
    pub fn fix(mut self, fix: impl fmt::Display) -> Self {
        self.fix = Some(fix.to_string());
        self
    }

    /// Names the file at fault, unless code closer to the fault already has.
    #[must_use]
    pub fn in_file(mut self, file: impl AsRef<Path>) -> Self {
        self.file.get_or_insert_with(|| file.as_ref().to_owned());
        self
    }

    /// Names the line at fault, counted from 1, unless code closer to the fault already has.
    #[must_use]
    pub(crate) fn at_line(mut self, line: usize) -> Self {
        self.line.get_or_insert(line);
        self
    }

    /// Gives the fix, unless code closer to the fault already has.
    #[must_use]
    pub(crate) fn or_fix(mut self, fix: impl fmt::Display) -> Self {
        self.fix.get_or_insert_with(|| fix.to_string());
        self
    }

    /// Puts the part being worked on, such as "tree 7", in front of the cause.
    #[must_use]
    pub(crate) fn within(mut self, part: impl fmt::Display) -> Self {
        self.cause = format!("{part}: {}", self.cause);
        self
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.file, self.line) {
            (Some(file), Some(line)) => write!(f, "{}:{line}: ", file.display())?,
            (Some(file), None) => write!(f, "{}: ", file.display())?,
            (None, Some(line)) => write!(f, "line {line}: ")?,
            (None, None) => {}
        }
        f.write_str(&self.cause)?;
        match &self.fix {
            Some(fix) => write!(f, "\n  fix: {fix}"),
            None => Ok(()),
        }
    }
}

impl std::error::Error for Error {}

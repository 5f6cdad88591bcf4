//! The error type: what went wrong, where, and what to do about it.

use std::fmt;
use std::path::{Path, PathBuf};

use crate::secrets::without_passwords;

/// The result of anything in this crate that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failure that names its cause and, where they are known, the file, the line and the fix.
///
/// A violated property is a [`Verdict`](crate::Verdict), never an error.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    kind: ErrorKind,
    cause: String,
    file: Option<PathBuf>,
    line: Option<usize>,
    key: Option<Box<str>>,
    fix: Option<String>,
}

/// What sort of failure an [`Error`] is, for programs that handle some of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ErrorKind {
    /// An argument, a setting or the content of a file is wrong.
    Invalid,
    /// A file cannot be read, written or downloaded.
    Io,
    /// A model file is cut short, or its parts do not fit each other.
    Damaged,
    /// The request is sound, but not possible for this model or format.
    Unsupported,
    /// An input is larger than a stated limit.
    TooLarge,
    /// The time or the nodes ran out before work that has no partial answer was done.
    OutOfBudget,
    /// The caller cancelled the work.
    Cancelled,
    /// A fault in acasxu itself.
    Internal,
}

impl Error {
    /// An error with this cause: a clause in lower case, without a full stop.
    pub fn new(cause: impl fmt::Display) -> Self {
        let (kind, cause) = (ErrorKind::Invalid, without_passwords(&cause.to_string()));
        Self { kind, cause, file: None, line: None, key: None, fix: None }
    }

    /// What sort of failure it is.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// What went wrong, without the place or the fix.
    pub fn message(&self) -> &str {
        &self.cause
    }

    /// The place and the first line of the cause.
    pub fn headline(&self) -> String {
        let cause = self.cause.lines().next().unwrap_or_default().into();
        Self { cause, fix: None, ..self.clone() }.to_string()
    }

    /// The file at fault.
    pub fn file(&self) -> Option<&Path> {
        self.file.as_deref()
    }

    /// The line at fault, counted from 1.
    pub fn line(&self) -> Option<usize> {
        self.line
    }

    /// The dotted key of the setting at fault.
    pub fn key(&self) -> Option<&str> {
        self.key.as_deref()
    }

    /// What the user can do about it.
    pub fn suggested_fix(&self) -> Option<&str> {
        self.fix.as_deref()
    }

    /// Says what sort of failure it is. A new error is [`ErrorKind::Invalid`].
    #[must_use]
    pub fn of_kind(self, kind: ErrorKind) -> Self {
        Self { kind, ..self }
    }

    /// Names the setting at fault. The message does not change.
    #[must_use]
    pub fn at_key(self, key: &str) -> Self {
        Self { key: Some(key.into()), ..self }
    }

    /// Says that the setting at fault is `table`, or lies within it.
    #[must_use]
    pub fn under(self, table: &str) -> Self {
        let key = self.key().map_or(table.into(), |key| format!("{table}.{key}"));
        self.at_key(&key)
    }

    /// Says what the user can do about it.
    #[must_use]
    pub fn fix(mut self, fix: impl fmt::Display) -> Self {
        self.fix = Some(without_passwords(&fix.to_string()));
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
    pub fn at_line(mut self, line: usize) -> Self {
        self.line.get_or_insert(line);
        self
    }

    /// For text that the user never saw.
    #[must_use]
    pub fn without_line(self) -> Self {
        Self { line: None, ..self }
    }

    /// Gives the fix, unless code closer to the fault already has.
    #[must_use]
    pub fn or_fix(mut self, fix: impl fmt::Display) -> Self {
        self.fix.get_or_insert_with(|| fix.to_string());
        self
    }

    /// Puts the part being worked on, such as "tree 7", in front of the cause.
    #[must_use]
    pub fn within(mut self, part: impl fmt::Display) -> Self {
        self.cause = format!("{}: {}", without_passwords(&part.to_string()), self.cause);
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

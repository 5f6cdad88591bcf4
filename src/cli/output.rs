//! Results to standard output; notes, warnings and errors to standard error.

use std::fmt::Display;
use std::io::{self, Write};

use crate::error::{Error, Result};
use crate::files;

/// Prints a line of results.
pub(super) fn print(line: impl Display) -> Result<()> {
    print_with(|out| writeln!(out, "{line}"))
}

/// Prints a value as JSON.
pub(super) fn print_json(value: &impl serde::Serialize) -> Result<()> {
    print(serde_json::to_string_pretty(value).map_err(Error::new)?)
}

/// Prints many results through one buffer. A reader that has left, as `head` does, is no error,
/// so the exit code still tells the verdict.
pub(super) fn print_with(fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let mut out = io::BufWriter::new(io::stdout().lock());
    match fill(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(files::write_error("standard output".as_ref(), &error))
        }
        _ => Ok(()),
    }
}

/// Says what was assumed or done.
pub(super) fn note(text: impl Display) {
    tell("note", text);
}

pub(super) fn warn(text: impl Display) {
    tell("warning", text);
}

pub(super) fn error(text: impl Display) {
    tell("error", text);
}

fn tell(kind: &str, text: impl Display) {
    // If standard error is closed there is nowhere left to say so.
    let _ = writeln!(io::stderr(), "{kind}: {text}");
}

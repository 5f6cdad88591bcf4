//! Results to standard output; notes, warnings and errors to standard error.

use std::fmt::Display;
use std::io::{self, Write};

use console::style;

use crate::error::{Error, Result};
use crate::files;

/// Colours are for terminals, and not even there if `NO_COLOR` is set.
pub(super) fn choose_colours() {
    if std::env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty()) {
        console::set_colors_enabled(false);
        console::set_colors_enabled_stderr(false);
    }
}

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
    status(format_args!("{} {text}", style("note:").for_stderr().cyan()));
}

pub(super) fn warn(text: impl Display) {
    status(format_args!("{} {text}", style("warning:").for_stderr().yellow().bold()));
}

pub(super) fn error(text: impl Display) {
    status(format_args!("{} {text}", style("error:").for_stderr().red().bold()));
}

/// Says how the work is going.
pub(super) fn status(line: impl Display) {
    // If standard error is closed there is nowhere left to say so.
    let _ = io::stderr().write_all(format!("{line}\n").as_bytes());
}

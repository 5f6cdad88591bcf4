//! Results to standard output; notes, warnings and errors to standard error.

use std::fmt::Display;
use std::io::{self, Write};

use acasxu_core::{Error, Result, files};
use console::style;

use crate::report::{Table, on_one_line};
use crate::results::DEMO_NOTICE;

/// The columns that the notes under a table may take.
const NOTE_WIDTH: usize = 100;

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

pub(super) fn print_table(table: &Table) -> Result<()> {
    print(table_text(table))
}

/// Prints what a run ends with: its tables, and then where its results are.
pub(super) fn print_summary(tables: &[Table], closing: Vec<String>, demo: bool) -> Result<()> {
    let mut parts: Vec<String> = tables.iter().map(table_text).chain(closing).collect();
    parts.extend(demo.then(|| style(DEMO_NOTICE).yellow().bold().to_string()));
    if parts.is_empty() { Ok(()) } else { print(parts.join("\n\n")) }
}

fn table_text(table: &Table) -> String {
    let mut lines = vec![style(on_one_line(&table.title)).bold().to_string()];
    for (number, cells) in table.map_cells(on_one_line).padded().iter().enumerate() {
        let line = cells.join("  ").trim_end().to_owned();
        lines.push(if number == 0 { style(line).underlined().to_string() } else { line });
    }
    let bullet = textwrap::Options::new(NOTE_WIDTH).initial_indent("- ").subsequent_indent("  ");
    let bullet = bullet.break_words(false).word_splitter(textwrap::WordSplitter::NoHyphenation);
    let note = |note: &String| style(textwrap::fill(&on_one_line(note), &bullet)).dim().to_string();
    lines.extend(table.notes.iter().map(note));
    lines.join("\n")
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

pub(super) fn notes<'a>(all: impl IntoIterator<Item = &'a String>) {
    all.into_iter().for_each(note);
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

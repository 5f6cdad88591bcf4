//! Markdown in which users' names stay text.

use super::table::{Table, marked_up, on_one_line};

/// `text`, with a backslash before each character that could begin markup or a link.
pub(super) fn text(text: &str) -> String {
    let text = on_one_line(text);
    let mut escaped = String::new();
    for (at, c) in text.char_indices() {
        let (before, after) = (&text[..at], &text[at + c.len_utf8()..]);
        let is_markup = match c {
            // Within a word it is no emphasis, and regions are easier to read without the escape.
            '_' => {
                !(before.ends_with(char::is_alphanumeric)
                    && after.starts_with(char::is_alphanumeric))
            }
            ':' => after.starts_with(|next: char| !next.is_whitespace()),
            '.' => {
                before.get(at.saturating_sub(3)..).is_some_and(|w| w.eq_ignore_ascii_case("www"))
            }
            _ => "\\`*[]<>|&~$#@".contains(c),
        };
        escaped.extend(is_markup.then_some('\\').into_iter().chain([c]));
    }
    escaped
}

/// A sentence of ours, which may have keys between backticks.
pub(super) fn note(note: &str) -> String {
    marked_up(note, text, |key| format!("`{key}`"))
}

/// Lines as they are, in a fence longer than any among them.
pub(super) fn verbatim(lines: &str) -> String {
    let longest = lines.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}text\n{lines}\n{fence}")
}

pub(super) fn table(table: &Table) -> String {
    let mut lines = table.map_cells(text).padded();
    let rule = lines[0].iter().enumerate().map(|(column, cell)| {
        let dashes = "-".repeat(cell.chars().count().max(2) - 1);
        dashes + if column < table.labels { "-" } else { ":" }
    });
    lines.insert(1, rule.collect());
    let lines: String = lines.iter().map(|cells| format!("| {} |\n", cells.join(" | "))).collect();
    let notes: String = table.notes.iter().map(|each| format!("- {}\n", note(each))).collect();
    format!("## {}\n\n{lines}\n{notes}", text(&table.title)).trim_end().to_owned()
}

//! A table of text, which the terminal, Markdown, LaTeX and HTML all show.

/// Rows of cells under a header, with notes beneath.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Table {
    pub title: String,
    pub header: Vec<String>,
    /// How many columns, from the left, hold words. The others hold numbers.
    pub labels: usize,
    pub rows: Vec<Vec<String>>,
    pub notes: Vec<String>,
}

impl Table {
    pub fn new(title: impl Into<String>, labels: &[&str], numbers: &[&str]) -> Self {
        let header = labels.iter().chain(numbers).map(ToString::to_string).collect();
        Self { title: title.into(), header, labels: labels.len(), ..Self::default() }
    }

    /// The header and the rows, each cell padded to the width of its column.
    pub fn padded(&self) -> Vec<Vec<String>> {
        let lines = || [&self.header].into_iter().chain(&self.rows);
        let width = |column: usize| lines().map(|line| line[column].chars().count()).max();
        let widths: Vec<usize> = (0..self.header.len()).filter_map(width).collect();
        let pad = |(column, (cell, &width)): (usize, (&String, &usize))| {
            if column < self.labels { format!("{cell:<width$}") } else { format!("{cell:>width$}") }
        };
        lines().map(|line| line.iter().zip(&widths).enumerate().map(pad).collect()).collect()
    }

    /// The same table with `change` made to each cell, those of the header too.
    pub fn map_cells(&self, change: impl Fn(&str) -> String) -> Self {
        let line = |cells: &Vec<String>| cells.iter().map(|cell| change(cell)).collect();
        Self {
            header: line(&self.header),
            rows: self.rows.iter().map(line).collect(),
            ..self.clone()
        }
    }
}

/// A note as `plain` text and `code`. Only a key or a flag between backticks is code.
pub(super) fn marked_up(
    note: &str,
    plain: impl Fn(&str) -> String,
    code: impl Fn(&str) -> String,
) -> String {
    let is_key = |text: &str| text.chars().all(|c| c.is_alphanumeric() || "._- %".contains(c));
    let (mut text, mut rest) = (String::new(), note);
    while let Some((before, after)) = rest.split_once('`') {
        let span = after.split_once('`').filter(|(inside, _)| !inside.is_empty() && is_key(inside));
        text += &plain(before);
        text += &span.map_or_else(|| plain("`"), |(inside, _)| code(inside));
        rest = span.map_or(after, |(_, rest)| rest);
    }
    text + &plain(rest)
}

/// A name with no line break, and nothing that a terminal would obey.
pub(crate) fn on_one_line(text: &str) -> String {
    text.replace(char::is_control, " ")
}

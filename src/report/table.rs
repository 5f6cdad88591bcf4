//! A table of text, which the terminal, Markdown and HTML all show.

/// Rows of cells under a header, with notes beneath.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Table {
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

    pub(super) fn markdown(&self) -> String {
        let line = |cells: &Vec<String>| {
            let cells: Vec<String> = cells.iter().map(|cell| cell.replace('|', "\\|")).collect();
            format!("| {} |\n", cells.join(" | "))
        };
        let mut lines = self.padded();
        let rule = lines[0].iter().enumerate().map(|(column, cell)| {
            let dashes = "-".repeat(cell.chars().count().max(2) - 1);
            dashes + if column < self.labels { "-" } else { ":" }
        });
        lines.insert(1, rule.collect());
        let notes: String = self.notes.iter().map(|note| format!("- {note}\n")).collect();
        let text =
            format!("## {}\n\n{}\n{notes}", self.title, lines.iter().map(line).collect::<String>());
        text.trim_end().to_owned()
    }
}

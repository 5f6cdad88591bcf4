//! Tables that stay readable however wide they are: on a narrow screen, and on paper.

use std::collections::HashSet;
use std::ops::Range;

use crate::report::Table;

/// How many digits fit across A4 in the type that `report.css` prints tables in.
const PAPER_WIDTH: usize = 108;
/// A longer cell is broken into lines.
const WIDEST_CELL: usize = 30;
/// The width of a letter and the padding of a cell on screen, in em.
const LETTER: f64 = 0.62;
const PADDING: f64 = 1.2;

/// A table, or the part of one that fits across a sheet of paper.
pub(crate) struct Part<'a> {
    /// `screen` or `paper`, if it is shown only there.
    pub medium: &'static str,
    pub header: Vec<Cell<'a>>,
    pub rows: Vec<Vec<Cell<'a>>>,
}

pub(crate) struct Cell<'a> {
    pub text: &'a str,
    pub class: String,
    /// If it is among those that name its row and so stay in view: its offset and width, in em.
    pub pinned: Option<(f64, f64)>,
    /// In a row's first cell, the other names. A narrow screen has room for only one such column.
    pub other_names: String,
}

/// The whole table. If that is too wide for paper, parts follow that each repeat the rows' names.
pub(crate) fn parts<'a>(table: &'a Table) -> Vec<Part<'a>> {
    let width = |column: usize| {
        let cells = table.rows.iter().map(|row| &*row[column]);
        let texts = cells.chain(table.header[column].split(' '));
        texts.map(|text| text.chars().count()).max().unwrap_or(0).min(WIDEST_CELL)
    };
    let (widths, names) = (Vec::from_iter((0..table.header.len()).map(width)), names(table));
    let em = |width: &usize| *width as f64 * LETTER + PADDING;
    let class = |at: usize, text: &str| {
        let is_long = text.chars().count() > WIDEST_CELL;
        let all = [("words", at < table.labels), ("name", at < names), ("long", is_long)];
        Vec::from_iter(all.into_iter().filter(|each| each.1).map(|each| each.0)).join(" ")
    };
    let part = |medium, band: Range<usize>| {
        let line = |cells: &'a Vec<String>| {
            let others = cells.iter().take(names).skip(1).filter(|cell| !cell.is_empty());
            let others = Vec::from_iter(others.map(String::as_str)).join(", ");
            let cell = |at: usize| Cell {
                text: &cells[at],
                class: class(at, &cells[at]),
                pinned: (at < names).then(|| (widths[..at].iter().map(em).sum(), em(&widths[at]))),
                other_names: if at == 0 { others.clone() } else { String::new() },
            };
            (0..names).chain(band.clone().map(|at| names + at)).map(cell).collect()
        };
        Part { medium, header: line(&table.header), rows: table.rows.iter().map(line).collect() }
    };
    let bands = bands(widths[..names].iter().map(|width| width + 1).sum(), &widths[names..]);
    let whole = 0..widths.len() - names;
    match bands.len() {
        1 => vec![part("", whole)],
        _ => [("screen", whole)]
            .into_iter()
            .chain(bands.into_iter().map(|band| ("paper", band)))
            .map(|(medium, band)| part(medium, band))
            .collect(),
    }
}

/// How many columns name a row: the first three of words, and any more that tell the rows apart.
fn names(table: &Table) -> usize {
    let tell_apart = |&count: &usize| {
        let mut seen = HashSet::new();
        table.rows.iter().all(|row| seen.insert(&row[..count]))
    };
    (3..table.labels).find(tell_apart).unwrap_or(table.labels)
}

/// Runs of columns with these `widths` that each fit across paper, beside `taken` characters.
pub(super) fn bands(taken: usize, widths: &[usize]) -> Vec<Range<usize>> {
    let (mut bands, mut start, mut used) = (Vec::new(), 0, taken);
    for (at, width) in widths.iter().enumerate() {
        if at > start && used + width + 1 > PAPER_WIDTH {
            bands.push(start..at);
            (start, used) = (at, taken);
        }
        used += width + 1;
    }
    bands.push(start..widths.len());
    bands
}

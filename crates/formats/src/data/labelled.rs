//! Rows of inputs with their true classes, from CSV or IDX files.

use std::collections::HashSet;
use std::path::Path;

use acasxu_core::files::{self, Stream};
use acasxu_core::{Error, Result};

use super::columns::{self, Column, Matcher, Placer};
use super::idx;
use super::names::{
    LABEL_NAMES, is_identifier, is_label, is_never_a_label, only_match, plain_name,
};
use super::table::CsvReader;
use super::values::Values;

/// Finds a label among classes that have other names too.
type ClassOf = fn(&str, &[String]) -> Option<usize>;

/// Where a table without a header has its labels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum LabelColumn {
    First,
    Last,
}

/// What the model expects of the data, and what the user has said about it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Layout<'a> {
    pub inputs: usize,
    /// A header that has all of these decides the columns' order. It may be empty.
    pub input_names: &'a [String],
    pub classes: &'a [String],
    /// Takes the place of matching the names letter by letter.
    pub matcher: Option<Matcher>,
    /// Takes the place of reading plain numbers from columns that no name matched.
    pub placer: Option<Placer>,
    /// Takes the place of reading a label as a number.
    pub class_of: Option<ClassOf>,
    /// A file with the labels alone: IDX, or text with one to a line.
    pub labels: Option<&'a Path>,
    pub label_column: Option<LabelColumn>,
    /// Read only this many rows.
    pub limit: Option<usize>,
}

/// Rows of inputs, each with its class if the data has labels.
#[derive(Debug)]
pub struct Labelled {
    inputs: usize,
    values: Values,
    /// Positions among the classes: one for each row, or none at all.
    labels: Vec<usize>,
    /// The line that each row is on, if they are from a table.
    lines: Vec<usize>,
    /// Whether a header named each of the model's inputs.
    pub is_named: bool,
    /// What was assumed in reading it.
    pub notes: Vec<String>,
}

impl Labelled {
    pub fn read(path: &Path, layout: &Layout) -> Result<Self> {
        let stream = Stream::open(path)?;
        let (mut data, all_rows) = Self::parse(stream, layout).map_err(|e| e.in_file(path))?;
        if let Some(path) = layout.labels {
            let labels = read_labels(Stream::open(path)?, layout);
            data.labels = labels.map_err(|error| error.in_file(path))?;
            let (found, rows) = (data.labels.len(), all_rows.unwrap_or(data.len()));
            if found < rows || found > rows && all_rows.is_some() {
                return Err(Error::new(format!("there are {found} labels for {rows} rows"))
                    .in_file(path)
                    .fix("give the labels that belong to this data"));
            }
        }
        Ok(data)
    }

    /// Whole rows in the model's order, with a label for each or none at all.
    pub fn of_rows(values: Vec<f64>, labels: &[String], layout: &Layout) -> Result<Self> {
        let labels = labels.iter().map(|label| class_of(label, layout)).collect::<Result<_>>()?;
        Ok(Self { labels, ..Self::unlabelled(layout.inputs, Values::Reals(values)) })
    }

    fn unlabelled(inputs: usize, values: Values) -> Self {
        let (labels, lines, notes) = Default::default();
        Self { inputs, values, labels, lines, is_named: false, notes }
    }

    /// The data, and how many rows the whole file has if that is known.
    pub fn parse(mut stream: Stream, layout: &Layout) -> Result<(Self, Option<usize>)> {
        let limit = layout.limit.unwrap_or(usize::MAX);
        if !idx::recognises(&stream.peek(4)?) {
            let data = Self::of_table(CsvReader::of(stream)?, layout, limit)?;
            let all_rows = (data.len() < limit).then_some(data.len());
            return Ok((data, all_rows));
        }
        let idx::Idx { values, width, rows } = idx::read(stream, limit)?;
        if width != layout.inputs {
            return Err(wrong_width(width, layout.inputs));
        }
        Ok((Self::unlabelled(width, values), Some(rows)))
    }

    fn of_table(mut table: CsvReader, layout: &Layout, limit: usize) -> Result<Self> {
        let mut data = Self::unlabelled(layout.inputs, Values::Bytes(Vec::new()));
        let named = layout.matcher.unwrap_or(columns::by_name)(&table, layout.input_names)?;
        data.is_named = named.is_some();
        let (columns, label) = columns(&table, named, layout, &mut data.notes)?;
        table.will_read(&Vec::from_iter(columns.iter().map(|column| column.place)), label);
        while data.len() < limit
            && let Some(row) = table.next_row()?
        {
            for column in &columns {
                data.values.push(column.value(&table, &row)?);
            }
            data.lines.push(row.line);
            if let Some(column) = label.filter(|_| layout.labels.is_none()) {
                let class = class_of(row.text(column), layout);
                data.labels.push(class.map_err(|error| error.at_line(row.line))?);
            }
        }
        data.notes.extend(table.notes());
        if let Some([rows, inputs]) = table.promised
            && inputs == layout.inputs
            && rows.min(limit) != data.len()
        {
            let cause = format!("its first line says {rows} rows, and there are {}", data.len());
            return Err(Error::new(cause).fix("get the whole file, or correct that line"));
        }
        Ok(data)
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn len(&self) -> usize {
        self.values.len() / self.inputs
    }

    pub fn row(&self, number: usize) -> Vec<f64> {
        self.values.get(number * self.inputs..(number + 1) * self.inputs)
    }

    /// Names a row in `error`: by its line, or else by its number, from 0.
    pub fn locate(&self, number: usize, error: Error) -> Error {
        match self.lines.get(number) {
            Some(&line) => error.at_line(line),
            None => error.within(format_args!("sample {number}")),
        }
    }

    /// The position of a row's label among the classes, if the data has labels.
    pub fn label(&self, number: usize) -> Option<usize> {
        self.labels.get(number).copied()
    }
}

/// The column of each input, and that of the label.
fn columns(
    table: &CsvReader,
    named: Option<Vec<Column>>,
    layout: &Layout,
    notes: &mut Vec<String>,
) -> Result<(Vec<Column>, Option<usize>)> {
    let heading = |column: usize| table.header.get(column).map_or("", String::as_str);
    let mut others: Vec<usize> = (table.first_column()..table.width).collect();
    if let Some(named) = &named {
        let taken: HashSet<usize> = named.iter().map(|column| column.place).collect();
        others.retain(|column| !taken.contains(column) && !heading(*column).is_empty());
    }
    if named.is_some() || others.len() > layout.inputs {
        others.retain(|&column| !is_identifier(heading(column)));
    }
    let called = |name: &&str| others.iter().copied().find(|&at| plain_name(heading(at)) == *name);
    let label = match (layout.label_column, &others[..]) {
        (Some(LabelColumn::First), _) => Some(table.first_column()),
        (Some(LabelColumn::Last), _) => Some(table.width - 1),
        _ if let Some(column) = LABEL_NAMES.iter().find_map(called) => Some(column),
        (_, &[only]) if named.is_some() && is_never_a_label(heading(only)) => None,
        (_, &[only]) if named.is_some() && layout.labels.is_none() => {
            notes.push(format!("the labels are taken from the column `{:.40}`", heading(only)));
            Some(only)
        }
        (_, &[first, .., last]) if named.is_none() && others.len() == layout.inputs + 1 => {
            Some(guess_label_column(table, [first, last], layout, notes)?)
        }
        _ => None,
    };
    others.retain(|&column| Some(column) != label);
    match named {
        Some(named) => Ok((named, label)),
        None if others.len() != layout.inputs => Err(wrong_width(others.len(), layout.inputs)),
        None => {
            let place = layout.placer.unwrap_or(columns::by_position);
            Ok((place(table, layout.input_names, others)?, label))
        }
    }
}

/// Of the two ends of a row, the one that holds classes. An image's corners are always zero, which
/// is a class too, so such a column comes second.
fn guess_label_column(
    table: &CsvReader,
    [first, last]: [usize; 2],
    layout: &Layout,
    notes: &mut Vec<String>,
) -> Result<usize> {
    if table.promised.is_some() {
        return Ok(first);
    }
    let [at_first, at_last] = [first, last].map(|column| {
        let cells = || table.preview().map(|row| row.text(column));
        let is_class = |cell: &&str| class_of(cell, layout).is_ok();
        let mostly_classes = 2 * cells().filter(is_class).count() > cells().count();
        (mostly_classes, mostly_classes && cells().any(|cell| cell.parse() != Ok(0.0)))
    });
    if at_first == at_last {
        let which = if at_first.0 { "both" } else { "neither" };
        return Err(Error::new(format!(
            "of the first and the last column, {which} could hold the model's classes"
        ))
        .fix("say which with --label-column first or --label-column last"));
    }
    let (column, end) = if at_first > at_last { (first, "first") } else { (last, "last") };
    notes.push(format!("the labels are taken from the {end} column"));
    Ok(column)
}

/// A label is a class's name, the same number as its name, or its position among named classes.
fn class_of(label: &str, layout: &Layout) -> Result<usize> {
    let classes = layout.classes;
    let number = |text: &str| text.replace(',', ".").parse::<f64>().ok();
    let by_number = || {
        let wanted = number(label)?;
        if classes.iter().any(|class| number(class).is_some()) {
            return classes.iter().position(|class| number(class) == Some(wanted));
        }
        (0..classes.len()).find(|&position| position as f64 == wanted)
    };
    let class = (classes.iter().position(|class| class == label))
        .or_else(|| classes.iter().position(|class| class.eq_ignore_ascii_case(label)))
        .or_else(|| layout.class_of.map_or_else(by_number, |find| find(label, classes)))
        .or_else(|| only_match(label, classes));
    class.ok_or_else(|| {
        Error::new(format!("the label `{label:.40}` is not one of the model's classes"))
            .fix(format!("use one of: {:.200}", classes.join(", ")))
    })
}

fn read_labels(mut stream: Stream, layout: &Layout) -> Result<Vec<usize>> {
    if idx::recognises(&stream.peek(4)?) {
        let idx::Idx { values, width, rows } = idx::read(stream, usize::MAX)?;
        if width != 1 {
            return Err(Error::new(format!("its rows have {width} values each, not one label"))
                .fix("give the images as the data, and the labels with --labels"));
        }
        return values.get(0..rows).iter().map(|n| class_of(&n.to_string(), layout)).collect();
    }
    let bytes = stream.rest()?;
    let text = files::as_text(&bytes);
    let lines = text.lines().map(|line| line.trim().trim_matches('"')).zip(1..);
    let labels = lines.filter(|(label, _)| {
        !label.is_empty() && (!is_label(label) || class_of(label, layout).is_ok())
    });
    labels.map(|(label, line)| class_of(label, layout).map_err(|e| e.at_line(line))).collect()
}

fn wrong_width(found: usize, inputs: usize) -> Error {
    Error::new(format!("a row has {found} values, and the model takes {inputs} inputs"))
        .fix("give one value for each input, and at most one label")
}

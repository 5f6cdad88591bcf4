//! Rows of inputs with their true classes, from CSV or IDX files.

use std::path::Path;

use super::idx;
use super::table::{CsvReader, plain_name};
use super::values::Values;
use crate::error::{Error, Result};
use crate::files::{self, Stream};

/// What a header may call the column of labels.
const LABEL_NAMES: [&str; 7] = ["label", "labels", "class", "target", "y", "digit", "advisory"];

/// Where a table without a header has its labels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum LabelColumn {
    First,
    Last,
}

/// What the model expects of the data, and what the user has said about it.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Layout<'a> {
    pub inputs: usize,
    /// A header that has all of these decides the columns' order. It may be empty.
    pub input_names: &'a [String],
    pub classes: &'a [String],
    /// A file with the labels alone: IDX, or text with one to a line.
    pub labels: Option<&'a Path>,
    pub label_column: Option<LabelColumn>,
    /// Read only this many rows.
    pub limit: Option<usize>,
}

/// Rows of inputs, each with its class if the data has labels.
#[derive(Debug)]
pub(crate) struct Labelled {
    inputs: usize,
    values: Values,
    /// Positions among the classes: one for each row, or none at all.
    labels: Vec<usize>,
    /// What was assumed in reading it.
    pub notes: Vec<String>,
}

impl Labelled {
    pub fn read(path: &Path, layout: &Layout) -> Result<Self> {
        let stream = Stream::open(path)?;
        let (mut data, all_rows) = Self::parse(stream, layout).map_err(|e| e.in_file(path))?;
        if let Some(path) = layout.labels {
            let labels = read_labels(Stream::open(path)?, layout.classes);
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

    /// The data, and how many rows the whole file has if that is known.
    pub(in crate::formats) fn parse(
        mut stream: Stream,
        layout: &Layout,
    ) -> Result<(Self, Option<usize>)> {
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
        Ok((Self { inputs: width, values, labels: Vec::new(), notes: Vec::new() }, Some(rows)))
    }

    fn of_table(mut table: CsvReader, layout: &Layout, limit: usize) -> Result<Self> {
        let mut notes = Vec::new();
        let (columns, label) = columns(&table, layout, &mut notes)?;
        let values = Values::Bytes(Vec::new());
        let mut data = Self { inputs: layout.inputs, values, labels: Vec::new(), notes };
        while data.len() < limit
            && let Some(row) = table.next_row()?
        {
            for &column in &columns {
                data.values.push(table.number(&row, column)?);
            }
            if let Some(column) = label.filter(|_| layout.labels.is_none()) {
                let class = class_of(row.text(column), layout.classes);
                data.labels.push(class.map_err(|error| error.at_line(row.line))?);
            }
        }
        data.notes.extend(table.note());
        if let Some([rows, _]) = table.promised.filter(|&[rows, _]| rows.min(limit) != data.len()) {
            data.notes
                .push(format!("its first line says {rows} rows, and {} were read", data.len()));
        }
        Ok(data)
    }

    pub fn len(&self) -> usize {
        self.values.len() / self.inputs
    }

    pub fn row(&self, number: usize) -> Vec<f64> {
        self.values.get(number * self.inputs..(number + 1) * self.inputs)
    }

    /// The position of a row's label among the classes, if the data has labels.
    pub fn label(&self, number: usize) -> Option<usize> {
        self.labels.get(number).copied()
    }
}

/// The column of each input, and that of the label.
fn columns(
    table: &CsvReader,
    layout: &Layout,
    notes: &mut Vec<String>,
) -> Result<(Vec<usize>, Option<usize>)> {
    let header: Vec<String> = table.header.iter().map(|name| plain_name(name)).collect();
    let place = |name: &str| header.iter().position(|found| found == name);
    let find = |name: String| place(&name).or_else(|| only_match(&name, &header));
    let named: Option<Vec<usize>> =
        layout.input_names.iter().map(|n| find(plain_name(n))).collect();
    let named = named.filter(|columns| !columns.is_empty());
    let is_input = |column: &usize| named.as_ref().is_some_and(|inputs| inputs.contains(column));
    let first = table.first_column();
    let label = match layout.label_column {
        Some(LabelColumn::First) => Some(first),
        Some(LabelColumn::Last) => Some(table.width - 1),
        None if table.width == layout.inputs && named.is_some() => None,
        None => LABEL_NAMES.iter().filter_map(|name| place(name)).find(|column| !is_input(column)),
    };
    if let Some(named) = named {
        let mut others = (0..table.width).filter(|c| !named.contains(c) && !header[*c].is_empty());
        let only_other = others.next().filter(|_| others.next().is_none());
        return Ok((named, label.or(only_other)));
    }
    let label = match label {
        None if table.width - first == layout.inputs + 1 => {
            Some(guess_label_column(table, first, layout.classes, notes)?)
        }
        stated => stated,
    };
    let columns: Vec<usize> = (first..table.width).filter(|&c| Some(c) != label).collect();
    if columns.len() != layout.inputs {
        return Err(wrong_width(columns.len(), layout.inputs));
    }
    Ok((columns, label))
}

/// Of the two ends of a row, the one that holds classes. An image's corners are always zero, which
/// is a class too, so such a column comes second.
fn guess_label_column(
    table: &CsvReader,
    first: usize,
    classes: &[String],
    notes: &mut Vec<String>,
) -> Result<usize> {
    if table.promised.is_some() {
        return Ok(first);
    }
    let last = table.width - 1;
    let [at_first, at_last] = [first, last].map(|column| {
        let cells = || table.preview().map(|row| row.text(column));
        let is_class = |cell: &&str| class_of(cell, classes).is_ok();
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
fn class_of(label: &str, classes: &[String]) -> Result<usize> {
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
        .or_else(by_number)
        .or_else(|| only_match(label, classes));
    class.ok_or_else(|| {
        Error::new(format!("the label `{label:.40}` is not one of the model's classes"))
            .fix(format!("use one of: {:.200}", classes.join(", ")))
    })
}

/// The one of `names` that `name` can be, where the decoder replaced accented letters in either.
fn only_match(name: &str, names: &[String]) -> Option<usize> {
    let blurred = |name: &str| name.replace(|c: char| !c.is_ascii(), "\u{fffd}");
    let mut matches =
        (0..names.len()).filter(|&at| blurred(name) == names[at] || blurred(&names[at]) == name);
    matches.next().filter(|_| matches.next().is_none())
}

fn read_labels(mut stream: Stream, classes: &[String]) -> Result<Vec<usize>> {
    if idx::recognises(&stream.peek(4)?) {
        let idx::Idx { values, width, rows } = idx::read(stream, usize::MAX)?;
        if width != 1 {
            return Err(Error::new(format!("its rows have {width} values each, not one label"))
                .fix("give the images as the data, and the labels with --labels"));
        }
        return values.get(0..rows).iter().map(|n| class_of(&n.to_string(), classes)).collect();
    }
    let bytes = stream.rest()?;
    let text = files::as_text(&bytes);
    let lines = text.lines().map(|line| line.trim().trim_matches('"')).zip(1..);
    let labels = lines.filter(|(label, _)| {
        let is_heading = LABEL_NAMES.contains(&plain_name(label).as_str());
        !label.is_empty() && (!is_heading || class_of(label, classes).is_ok())
    });
    labels.map(|(label, line)| class_of(label, classes).map_err(|e| e.at_line(line))).collect()
}

fn wrong_width(found: usize, inputs: usize) -> Error {
    Error::new(format!("a row has {found} values, and the model takes {inputs} inputs"))
        .fix("give one value for each input, and at most one label")
}

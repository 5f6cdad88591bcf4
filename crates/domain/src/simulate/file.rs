//! Encounters from a user's table, and flights as rows of one.

use std::io::Write;
use std::path::Path;

use acasxu_core::files::{csv_text, write_error};
use acasxu_core::{Error, Result};
use acasxu_formats::Shortest;
use acasxu_formats::data::columns::{Column, named_twice};
use acasxu_formats::data::names::plain_name;
use acasxu_formats::data::table::{CsvReader, Row};

use super::encounter::Encounter;
use super::run::{Flown, Source};
use crate::acas::Input;
use crate::acas::encounters::columns;
use crate::acas::names::in_brackets;
use crate::acas::units::Dimension;

/// The columns that a table may have beside the five inputs.
const OPTIONAL: [&str; 5] = ["id", "tau", "tau_rate", "intruder_turn", "seconds"];

/// The encounters of a file, and what a user should be told of them.
pub fn read(path: &Path) -> Result<(Source, Vec<String>)> {
    let table = CsvReader::open(path, Input::COUNT)?;
    of_table(&path.display().to_string(), table).map_err(|error| error.in_file(path))
}

/// As [`read`], for a table that results call `name`.
pub fn of_table(name: &str, table: CsvReader) -> Result<(Source, Vec<String>)> {
    let mut notes = Vec::new();
    Ok((Source::list(name, starts(table, &mut notes)?), notes))
}

fn starts(mut table: CsvReader, notes: &mut Vec<String>) -> Result<Vec<(String, Encounter)>> {
    let layout = Layout::of(&table, notes)?;
    let mut starts = Vec::new();
    while let Some(row) = table.next_row()? {
        let start = layout.start(&table, &row).map_err(|error| error.at_line(row.line))?;
        let id = layout.filled("id", &row).map(|place| row.text(place).to_owned());
        starts.push((id.unwrap_or_else(|| (starts.len() + 1).to_string()), start));
    }
    notes.extend(table.notes());
    let mut note = |what: &str, applies: fn(&Encounter) -> bool| {
        let found = starts.iter().filter(|(_, start)| applies(start)).count();
        notes.extend((found > 0).then(|| format!("{found} of {} {what}", starts.len())));
    };
    note("encounters have a speed outside the models' domain", |start| {
        !Input::OwnSpeed.domain().contains(start.v_own)
            || !Input::IntruderSpeed.domain().contains(start.v_int)
    });
    note("encounters end before tau is 0, so they cannot be NMACs", |start| {
        start.tau > 0 && (start.tau_rate == 0 || start.seconds.is_some_and(|end| end < start.tau))
    });
    Ok(starts)
}

/// Where a table has what.
struct Layout {
    inputs: Vec<Column>,
    optional: Vec<(&'static str, usize)>,
}

impl Layout {
    fn of(table: &CsvReader, notes: &mut Vec<String>) -> Result<Self> {
        let mut optional: Vec<(&str, usize)> = Vec::new();
        for (place, heading) in table.header.iter().enumerate() {
            let plain = plain_name(in_brackets(heading).0).replace('τ', "tau");
            let named = |name: &&str| plain_name(name) == plain;
            if let Some(name) = OPTIONAL.into_iter().find(named) {
                if optional.iter().any(|other| other.0 == name) {
                    return Err(named_twice(name));
                }
                optional.push((name, place));
            } else if ["tau", "turn", "second"].iter().any(|word| plain.starts_with(word))
                || plain.starts_with("intruderturn")
            {
                notes.push(format!("column `{heading}` is not read; {OPTIONAL:?} would be"));
            }
        }
        Ok(Self { inputs: columns(table, notes)?, optional })
    }

    /// The place of an optional column, if the row has something in it.
    fn filled(&self, name: &str, row: &Row) -> Option<usize> {
        let found = self.optional.iter().find(|column| column.0 == name);
        found.map(|column| column.1).filter(|&place| !row.text(place).is_empty())
    }

    fn start(&self, table: &CsvReader, row: &Row) -> Result<Encounter> {
        let mut inputs = [0.0; Input::COUNT];
        for (input, column) in inputs.iter_mut().zip(&self.inputs) {
            *input = column.value(table, row)?;
        }
        let mut start =
            Encounter::new(inputs).with_tau(self.whole("tau", table, row)?.unwrap_or(0));
        start.tau_rate = self.whole("tau_rate", table, row)?.unwrap_or(start.tau_rate);
        start.seconds = self.whole("seconds", table, row)?;
        if let Some(place) = self.filled("intruder_turn", row) {
            let unit = in_brackets(&table.header[place]).1.unwrap_or("").trim_end_matches("/s");
            let rate = Dimension::Angle.parse(&format!("{}{unit}", table.number(row, place)?));
            start.intruder_turn = rate.map_err(|error| error.within("intruder_turn"))?;
        }
        start.check().map(|()| start)
    }

    fn whole<T: TryFrom<i64>>(
        &self,
        name: &str,
        table: &CsvReader,
        row: &Row,
    ) -> Result<Option<T>> {
        let Some(place) = self.filled(name, row) else { return Ok(None) };
        let number = table.number(row, place)?;
        let whole = T::try_from(number as i64).ok().filter(|_| number.fract() == 0.0);
        whole.map(Some).ok_or_else(|| {
            Error::new(format!("{name} is {number}"))
                .fix("give tau and seconds as whole numbers from 0 up, and tau_rate as 0 or -1")
        })
    }
}

/// A table with a row for each flight. With the starts in it, [`read`] takes it.
pub struct Rows<'a> {
    writer: csv::Writer<&'a mut dyn Write>,
    path: &'a Path,
}

impl<'a> Rows<'a> {
    pub fn new(out: &'a mut dyn Write, path: &'a Path) -> csv::Result<Self> {
        let mut writer = csv::Writer::from_writer(out);
        let outcome = ["id", "model", "least_separation", "least_step", "closest", "advisories"];
        let start = [&Input::ALL.map(Input::name)[..], &OPTIONAL[1..]].concat();
        writer.write_record([&outcome[..], &["encounters"], &start].concat())?;
        Ok(Self { writer, path })
    }

    pub fn add(&mut self, model: &str, encounters: &str, flown: &Flown) -> Result<()> {
        let Flown { id, start, outcome, advisories } = flown;
        let measured =
            |text: String| if outcome.closest.is_finite() { text } else { String::new() };
        let mut row = vec![
            csv_text(id),
            csv_text(model),
            measured(format!("{:.4}", outcome.least_separation)),
            measured(outcome.least_step.to_string()),
            measured(format!("{:.4}", outcome.closest)),
            advisories.clone(),
            csv_text(encounters),
        ];
        let rest = [start.tau.into(), start.tau_rate.into(), start.intruder_turn];
        row.extend(start.inputs().into_iter().chain(rest).map(|x| Shortest(x).to_string()));
        row.push(start.seconds.map(|seconds| seconds.to_string()).unwrap_or_default());
        self.writer.write_record(row).map_err(|error| write_error(self.path, &error.into()))
    }

    pub fn finish(mut self) -> std::io::Result<()> {
        self.writer.flush()
    }
}

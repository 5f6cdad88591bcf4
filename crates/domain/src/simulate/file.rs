//! Encounters from a user's table, and flights as rows of one.

use std::io::Write;
use std::path::Path;

use acasxu_core::files::{csv_text, write_error};
use acasxu_core::{Error, Result, limits};
use acasxu_formats::Shortest;
use acasxu_formats::data::columns::{Column, named_twice};
use acasxu_formats::data::table::{CsvReader, Row};

use super::encounter::Encounter;
use super::run::{Flown, Source};
use crate::acas::Input;
use crate::acas::encounters::{check_not_scaled, columns, unit_of_words, words};
use crate::acas::names::in_brackets;
use crate::acas::units::Factor;

/// The columns that a table may have beside the five inputs.
const OPTIONAL: [&str; 5] = ["id", "tau", "tau_rate", "intruder_turn", "seconds"];

/// What [`Rows`] writes before each start.
const OUTCOME: [&str; 7] =
    ["id", "model", "least_separation", "least_step", "closest", "advisories", "encounters"];

/// What else a search says of a collision, in JSON and in Python.
const MORE_OUTCOME: [&str; 2] = ["alert_seconds", "reversed"];

/// A column with one of these words in its name was meant to change the flight.
const FLIGHT_WORDS: &str = "tau turn turning turnrate omega yaw rate duration second seconds sec \
    secs s time t steps horizon length end previous prev pra delay noise accel acceleration";

/// The first words of the names of columns that tell of a flight, and do not set it up.
const RESULT_WORDS: &str = "least closest alert expected needs note";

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
    table.will_read(&Vec::from_iter(layout.inputs.iter().map(|column| column.place)), None);
    let mut starts = Vec::new();
    while let Some(row) = table.next_row()? {
        let start = layout.start(&table, &row).map_err(|error| error.at_line(row.line))?;
        let id = layout.filled("id", &row).map(|(place, _)| row.text(place).to_owned());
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
    optional: Vec<(&'static str, usize, Factor)>,
}

/// The optional column that has this heading, and its unit.
fn optional(heading: &str) -> Result<Option<(&'static str, Factor)>> {
    let (bare, bracketed) = in_brackets(heading);
    let words = words(bare);
    for count in (1..=words.len()).rev() {
        let is_it = |name: &&str| name.replace('_', "") == words[..count].concat();
        let Some(name) = OPTIONAL.into_iter().find(is_it) else { continue };
        let unit = bracketed.map_or_else(|| unit_of_words(&words[count..]), str::to_lowercase);
        let factor = match name {
            _ if bracketed.is_some() && count < words.len() => break,
            _ if unit.is_empty() => Factor::ONE,
            "id" => break,
            "tau_rate" if unit == "s/s" => Factor::ONE,
            "tau_rate" => break,
            "intruder_turn" => Factor::of_turn_rate(&unit)?,
            _ => Factor::of_time(&unit)?,
        };
        return Ok(Some((name, factor)));
    }
    let is_in = |list: &str, word: &String| list.split_whitespace().any(|own| own == word);
    let is_misspelt = |name: &&str| {
        strsim::osa_distance(&name.replace('_', ""), &words.concat()) <= name.len() / 7 + 1
    };
    let is_meant =
        words.iter().any(|word| is_in(FLIGHT_WORDS, word)) || OPTIONAL[2..].iter().any(is_misspelt);
    if is_meant && !is_in(RESULT_WORDS, &words[0]) {
        return Err(Error::new("it seems to be about the flight, and would not be read").fix(
            format!(
                "call it one of {}; or remove it, or start its name with `note`",
                OPTIONAL.join(", ")
            ),
        ));
    }
    Ok(None)
}

impl Layout {
    fn of(table: &CsvReader, notes: &mut Vec<String>) -> Result<Self> {
        let mut layout = Self { inputs: columns(table)?, optional: Vec::new() };
        if table.header.is_empty() && table.width > Input::COUNT {
            return Err(Error::new(format!("there are {} columns and no header", table.width))
                .fix("add a header, such as rho,theta,psi,v_own,v_int,tau"));
        }
        let mut unread = Vec::new();
        for (place, heading) in table.header.iter().enumerate() {
            if heading.is_empty() || layout.inputs.iter().any(|input| input.place == place) {
                continue;
            }
            match optional(heading).map_err(|e| e.within(format_args!("column `{heading}`")))? {
                Some((name, _)) if layout.optional.iter().any(|other| other.0 == name) => {
                    return Err(named_twice(name));
                }
                Some((name, unit)) => layout.optional.push((name, place, unit)),
                None if OUTCOME.iter().chain(&MORE_OUTCOME).any(|name| heading == name) => {}
                None => unread.push(&**heading),
            }
        }
        if !unread.is_empty() {
            notes.push(format!("these columns are not read: {:.200}", unread.join(", ")));
        }
        Ok(layout)
    }

    /// The place and the unit of an optional column, if the row has something in it.
    fn filled(&self, name: &str, row: &Row) -> Option<(usize, Factor)> {
        let &(_, place, unit) = self.optional.iter().find(|column| column.0 == name)?;
        (!row.text(place).is_empty()).then_some((place, unit))
    }

    /// The value of an optional column, in seconds or in radians a second.
    fn value(&self, name: &str, table: &CsvReader, row: &Row) -> Result<Option<f64>> {
        let Some((place, usual)) = self.filled(name, row) else { return Ok(None) };
        let unit_named =
            if name == "intruder_turn" { Factor::of_turn_rate } else { Factor::of_time };
        let (number, unit) = table.quantity(row, place)?;
        let unit = unit.map_or(Ok(usual), unit_named).map_err(|e| table.locate(e, row, place))?;
        Ok(Some(unit.apply(number)))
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
        start.intruder_turn = self.value("intruder_turn", table, row)?.unwrap_or(0.0);
        start.goes_on_while_closing = start.seconds.is_none() && start.tau_rate == 0;
        check_not_scaled(&inputs)?;
        start.check()?;
        let (closest_at, longest) =
            (start.straight_approach().0, limits::FLIGHT_SECONDS.max as f64);
        if start.goes_on_while_closing && closest_at > longest && start.relative_speed() > 1e-3 {
            return Err(Error::new(format!(
                "the aircraft would still be closing after {longest} s"
            ))
            .fix("say how long to fly in a column `seconds`"));
        }
        Ok(start)
    }

    fn whole<T: TryFrom<i64>>(
        &self,
        name: &str,
        table: &CsvReader,
        row: &Row,
    ) -> Result<Option<T>> {
        let Some(number) = self.value(name, table, row)? else { return Ok(None) };
        // A change of unit may round.
        let is_whole = (number - number.round()).abs() < 1e-9;
        let whole = T::try_from(number.round() as i64).ok().filter(|_| is_whole);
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
        let start = [&Input::ALL.map(Input::name)[..], &OPTIONAL[1..]].concat();
        writer.write_record([&OUTCOME[..], &start].concat())?;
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

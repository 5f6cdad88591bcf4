//! Samples from a user's table, such as a lookup table or a log, in place of an oracle's.

use std::collections::BTreeMap;
use std::path::Path;

use acasxu_core::{Cancel, Dataset, Error, Property, Result, limits, random};
use acasxu_formats::data::batches::Batches;
use acasxu_formats::data::columns::{Column, named_twice};
use acasxu_formats::data::names::{is_label, plain_name};
use acasxu_formats::data::table::{CsvReader, Row};
use rand::seq::SliceRandom;

use super::{Point, Purpose, SampleReport, Samples, no_samples};
use crate::acas::encounters::{self, Strays};
use crate::acas::names::{self, listed};
use crate::acas::{Advisory, Feature, Input, Region};
use crate::numbers::count;

const NAME_THEM: &str =
    "add a column named advisory, or five of costs named COC, WL, WR, SL and SR";

/// The rows of a table, each with five costs. An advisory alone costs 0, and the others 1.
pub struct Table {
    /// By region, if the table has columns that say.
    rows: BTreeMap<Option<Region>, Dataset>,
    has_costs: bool,
    notes: Vec<String>,
}

/// How much of a table is used, and for what.
pub struct Split<'a> {
    pub seed: u64,
    /// The most rows that are used in a region.
    pub count: usize,
    pub train_fraction: f64,
    /// The rows in their boxes are counted.
    pub properties: &'a [Property],
}

impl Table {
    /// Reads a CSV file as `predict` does. If it `is_shared` by the regions, a column `region`, or
    /// `previous` and `tau`, may say whose each row is.
    pub fn read(path: &Path, is_shared: bool, cancel: &Cancel) -> Result<Self> {
        let table = CsvReader::open(path, Input::COUNT)?;
        Self::of(table, is_shared, cancel).map_err(|error| error.in_file(path))
    }

    fn of(table: CsvReader, is_shared: bool, cancel: &Cancel) -> Result<Self> {
        let mut notes = Vec::new();
        let mut columns = encounters::columns(&table)?;
        let (costs, advisory) = answer_columns(&table, &columns, &mut notes)?;
        let (has_costs, has_advisory) = (!costs.is_empty(), advisory.is_some());
        columns.extend(costs.into_iter().map(Column::plain));
        columns.extend(advisory.map(|place| encounters::advisory_column(place, "an advisory")));
        let answered = columns.len();
        columns.extend(if is_shared { region_columns(&table)? } else { Vec::new() });

        let (width, mut batches) = (columns.len(), Batches::new(table, columns));
        let (mut rows, mut strays, mut all) = (BTreeMap::new(), Strays::default(), 0);
        loop {
            cancel.check()?;
            let batch = batches.next_batch()?;
            if batch.lines.is_empty() {
                break;
            }
            all += batch.lines.len();
            limits::SAMPLES.check(all)?;
            strays.count(&batch)?;
            for (row, &line) in batch.values.chunks(width).zip(&batch.lines) {
                let input: Point = std::array::from_fn(|at| row[at] as f32);
                let costs = has_costs.then(|| &row[Input::COUNT..][..Advisory::COUNT]);
                let advisory = has_advisory.then(|| row[answered - 1] as usize);
                let own = rows.entry(region_of(&row[answered..])).or_insert_with(no_samples);
                let pushed = costs_of(costs, advisory).and_then(|costs| own.push(&input, &costs));
                pushed.map_err(|error| error.at_line(line))?;
            }
        }
        if let Some(note) = strays.note().filter(|_| strays.are_most()) {
            return Err(Error::new(note)
                .fix("give feet, radians and ft/s, or name each unit in the header: theta (deg)"));
        }
        notes.extend(batches.notes().into_iter().chain(strays.note()));
        Ok(Self { rows, has_costs, notes })
    }

    /// Whether its columns say which region each row is from.
    pub fn has_regions(&self) -> bool {
        !self.rows.contains_key(&None)
    }

    /// The rows of `region` in a random order, of which the last are held out for testing.
    pub fn samples(&self, region: Region, split: &Split<'_>) -> Result<Samples> {
        let all = self.rows.get(&None).or(self.rows.get(&Some(region))).ok_or_else(|| {
            let own = Vec::from_iter(self.rows.keys().flatten().map(Region::to_string)).join(",");
            Error::new("the table has no rows of this region")
                .fix(format!("keep to those that it has, with regions = \"{own}\""))
        })?;
        let mut order = Vec::from_iter(0..all.len());
        order.shuffle(&mut random::stream(
            split.seed,
            &[region.index() as u64, Purpose::Test as u64],
        ));
        order.truncate(split.count);
        let train_rows = (order.len() as f64 * split.train_fraction).round() as usize;
        if train_rows == 0 || train_rows >= order.len() {
            let cause = format!("{} rows leave none to train or to test on", order.len());
            return Err(Error::new(cause).fix("give more rows, or leave the region out"));
        }
        let [train, test] = [&order[..train_rows], &order[train_rows..]].map(|rows| {
            let mut part = no_samples();
            part.reserve(rows.len());
            rows.iter().try_for_each(|&row| part.push(all.row(row), all.costs(row))).map(|()| part)
        });
        let covered = |property: &Property| {
            let input = |row: usize| Input::ALL.map(|input| f64::from(all.row(row)[input.index()]));
            let inside = order.iter().filter(|&&row| property.covers(&input(row)));
            (property.name().to_owned(), inside.count())
        };
        let left_out = (order.len() < all.len()).then(|| {
            let (used, all) = (count(order.len()), count(all.len()));
            format!("`sample.count` keeps {used} of the {all} rows; raise it to use them all")
        });
        let report = SampleReport {
            train_rows,
            test_rows: order.len() - train_rows,
            draws_per_box: split.properties.iter().map(covered).collect(),
            lacks_costs: !self.has_costs,
            notes: self.notes.iter().cloned().chain(left_out).collect(),
            ..SampleReport::default()
        };
        Ok(Samples { train: train?, test: test?, report })
    }
}

/// The five columns of costs or none, and that of the advisory.
fn answer_columns(
    table: &CsvReader,
    inputs: &[Column],
    notes: &mut Vec<String>,
) -> Result<(Vec<usize>, Option<usize>)> {
    let cost = |advisory: Advisory| {
        let own = [advisory.name(), advisory.words()].map(plain_name);
        named(table, advisory.name(), |name| own.contains(&plain_name(name).replace("cost", "")))
    };
    let costs: Vec<_> = Advisory::ALL.into_iter().map(cost).collect::<Result<_>>()?;
    let missing = Advisory::ALL.into_iter().zip(&costs).filter(|(_, at)| at.is_none());
    let missing = Vec::from_iter(missing.map(|(advisory, _)| advisory));
    if (1..Advisory::COUNT).contains(&missing.len()) {
        return Err(Error::new(format!("no column is named {}", listed(&missing))).fix(NAME_THEM));
    }
    // Beside the five inputs, `y` is likelier a position than a label.
    let is_other_word = |name: &str| {
        plain_name(name) == "action" || is_label(name) && names::feature(name).is_none()
    };
    let advisory = match named(table, "advisory", |name| plain_name(name) == "advisory")? {
        None => named(table, "advisory", is_other_word)?,
        found => found,
    };
    if missing.is_empty() || advisory.is_some() {
        return Ok((costs.into_iter().flatten().collect(), advisory));
    }
    let is_free = |at: &usize| inputs.iter().all(|column| column.place != *at);
    let rest = Vec::from_iter((table.first_column()..table.width).filter(is_free));
    // A column with a name of its own may be anything, such as the previous advisory or the time.
    let is_unnamed = |&at: &usize| {
        table.header.get(at).is_none_or(|name| name == "y" || name.parse::<usize>().is_ok())
    };
    let (what, found) = match rest[..] {
        _ if !rest.iter().all(is_unnamed) => ("", None),
        [advisory] => ("the advisory", Some((Vec::new(), Some(advisory)))),
        [_, _, _, _, _] => ("the costs of COC, WL, WR, SL and SR", Some((rest, None))),
        [_, _, _, _, _, last] => {
            ("five costs and the advisory", Some((rest[..5].to_vec(), Some(last))))
        }
        _ => ("", None),
    };
    notes.push(format!("what follows the inputs is taken as {what}"));
    found.ok_or_else(|| Error::new("the table has neither advisories nor costs").fix(NAME_THEM))
}

/// The one column whose name `fits`.
fn named(table: &CsvReader, what: &str, fits: impl Fn(&str) -> bool) -> Result<Option<usize>> {
    let mut places = (0..table.header.len()).filter(|&at| fits(&table.header[at]));
    let first = places.next();
    if places.next().is_some() { Err(named_twice(what)) } else { Ok(first) }
}

/// The column `region`, as its index; or `previous` and `tau`; or none.
fn region_columns(table: &CsvReader) -> Result<Vec<Column>> {
    if let Some(place) = named(table, "region", |name| plain_name(name) == "region")? {
        let read = move |_: &CsvReader, row: &Row| {
            let region = row.text(place).parse::<Region>();
            region.map(|region| region.index() as f64).map_err(|error| error.at_line(row.line))
        };
        return Ok(vec![Column { place, read: Some(Box::new(read)) }]);
    }
    let has = |wanted| table.header.iter().any(|name| names::feature(name) == Some(wanted));
    match Feature::OF_REGION.map(has) {
        [true, true] => Ok(encounters::region_columns(table)?.into()),
        [false, false] => Ok(Vec::new()),
        // Its rows would be of several regions, and be taken for those of one.
        _ => Err(Error::new("the table has only one of the columns previous and tau").fix(
            "add the other, or give each region a file of its own, with {region} in the path",
        )),
    }
}

/// The region that the values of [`region_columns`] name. Between two values of tau, the lower wins.
fn region_of(values: &[f64]) -> Option<Region> {
    match *values {
        [index] => Region::all().nth(index as usize),
        [previous, tau] => {
            let away = |region: &Region| (region.values()[1] - tau.clamp(0.0, 1e3)).abs();
            let own = Region::all().filter(|region| region.values()[0] == previous);
            own.min_by(|a, b| away(a).total_cmp(&away(b)))
        }
        _ => None,
    }
}

/// The costs that are stored for a row, which have its advisory as their first lowest.
fn costs_of(costs: Option<&[f64]>, advisory: Option<usize>) -> Result<[f32; Advisory::COUNT]> {
    let Some(costs) = costs else {
        return Ok(std::array::from_fn(|at| f32::from(Some(at) != advisory)));
    };
    let lowest = acasxu_core::model::lowest(costs);
    let best = advisory.unwrap_or(lowest);
    if costs[best] > costs[lowest] {
        let [best, lowest] = [best, lowest].map(|at| Advisory::ALL[at]);
        return Err(Error::new(format!(
            "the advisory is {best}, and {lowest} has the lowest cost"
        ))
        .fix(
            "negate the five costs if the highest wins, or remove either the costs or the advisory",
        ));
    }
    Ok(std::array::from_fn(|at| match costs[at] as f32 {
        tie if at < best && tie == costs[best] as f32 => tie.next_up(),
        cost => cost,
    }))
}

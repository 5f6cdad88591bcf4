//! Drawing samples, and training and measuring models on them.

use acasxu::operations::{self, Count, Evaluate, SampleOptions};
use acasxu::{Advisory, Dataset, Error, Input, LoadedModel, Region};
use acasxu_core::files::Stream;
use acasxu_domain::acas::import::input_names;
use acasxu_domain::acas::{encounters, sampler};
use acasxu_formats::data::table::CsvReader;
use pyo3::prelude::*;
use pyo3::types::PyByteArray;
use serde::Deserialize;

use crate::arrays::{bytes, values};
use crate::errors::Raise;
use crate::keywords::{self, Keywords, Object, object};
use crate::models::Model;
use crate::policies::{Given, Opener, operate};
use crate::properties::Property;
use crate::work;

type Bytes<'py> = Bound<'py, PyByteArray>;

fn dataset(inputs: &Object<'_>, costs: &Object<'_>) -> PyResult<Dataset> {
    let (inputs, costs, mut data) = (values(inputs)?, values(costs)?, sampler::no_samples());
    let mut rows = inputs.chunks(Input::COUNT).zip(costs.chunks(Advisory::COUNT));
    rows.try_for_each(|(input, costs)| data.push(input, costs)).map(|()| data).or_raise()
}

/// The inputs and the costs, those for training first; how the drawing went; and if it is the demo.
#[pyfunction]
pub fn sample<'py>(
    oracle: Given,
    reject: Vec<Py<Property>>,
    opening: &Keywords<'py>,
    request: &Keywords<'py>,
) -> PyResult<(Bytes<'py>, Bytes<'py>, Object<'py>, bool)> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Request {
        count: Option<Count>,
        train_fraction: Option<f64>,
        seed: Option<u64>,
    }
    let (py, Request { count, train_fraction, seed }) = (request.py(), keywords::read(request)?);
    let mut options = SampleOptions::new(count.map_or(0, |count| count.0 as usize));
    options.train_fraction = train_fraction.unwrap_or(options.train_fraction);
    options.seed = seed.unwrap_or(options.seed);
    options.reject = reject.iter().map(|each| each.get().0.property.clone()).collect();
    // The rows are held twice while they are handed over.
    let row_bytes = 2 * Dataset::row_bytes(Input::COUNT, Advisory::COUNT);
    let size = (options.count as u64).saturating_mul(row_bytes);
    acasxu_core::memory::check(size, "the samples").or_raise()?;
    let ((samples, demo), _) = operate(oracle, opening, |policy, control| {
        let (region, oracle) = policy.load_single()?;
        let options = SampleOptions { cancel: control.cancel.clone(), ..options };
        Ok((operations::sample(&oracle, region.unwrap_or(Region::FIRST), &options)?, oracle.demo))
    })?;
    let halves = [&samples.train, &samples.test];
    let costs = halves.into_iter().flat_map(|half| (0..half.len()).flat_map(|at| half.costs(at)));
    let costs = bytes(py, &Vec::from_iter(costs.copied()));
    Ok((bytes(py, &halves.map(Dataset::rows).concat()), costs, object(py, &samples.report)?, demo))
}

/// Fits one of our own learners, given the `keys` of its table in a config.
#[pyfunction]
pub fn train(
    inputs: Object<'_>,
    costs: Object<'_>,
    keys: &Keywords<'_>,
    name: &str,
    region: Option<String>,
    demo: bool,
    seed: u64,
) -> PyResult<Model> {
    let (py, rows, keys) = (keys.py(), dataset(&inputs, &costs)?, keywords::read(keys)?);
    let region = region.map(|region| region.parse()).transpose().or_raise()?;
    let model = work::run(py, |to| acasxu::pipeline::train(keys, &rows, region, seed, &to.cancel))?;
    Ok(Model::new(name, LoadedModel { region, demo, ..model.into() }))
}

/// The figures of one model on these rows, and the notes.
#[pyfunction]
pub fn evaluate_on<'py>(
    given: Given,
    inputs: Object<'py>,
    costs: Object<'py>,
    opening: &Keywords<'py>,
) -> PyResult<(Object<'py>, Vec<String>)> {
    let (rows, mut notes) = (dataset(&inputs, &costs)?, Default::default());
    let (found, opener) = operate(given, opening, |policy, _| {
        let model = policy.load_single()?.1;
        policy.tell(&model.notes, &mut notes);
        operations::evaluate(&model, &rows)
    })?;
    Ok((object(opening.py(), &found)?, opener.news(&notes)))
}

/// The records of `evaluate --json`, whether they are about a whole policy, and the notes.
#[pyfunction]
pub fn evaluate<'py>(
    given: Given,
    oracle: Option<Given>,
    samples: Option<u64>,
    rows: Option<std::path::PathBuf>,
    opening: &Keywords<'py>,
) -> PyResult<(Object<'py>, bool, Vec<String>)> {
    let mut opener: Opener = keywords::read(opening)?;
    let found = work::run(opening.py(), |caller| {
        let (policy, oracle) = opener.open_with_oracle(given, oracle, caller)?;
        Evaluate { samples: samples.map(Count), oracle, rows }.run(&policy, &caller.control())
    })?;
    Ok((object(opening.py(), &found.records)?, found.is_per_region, opener.news(&found.notes)))
}

/// Where a frame with this `header` has the inputs that are `wanted`, given by their names and
/// count, or else ACAS Xu's five; what turns each column's unit into the base unit.
#[pyfunction]
pub fn match_columns(
    header: Vec<String>,
    wanted: Option<(Vec<String>, usize)>,
) -> PyResult<(Vec<usize>, Vec<f64>)> {
    // A table of the header and a row of ones is read as any file is.
    let read = || {
        let mut text = csv::WriterBuilder::new();
        let mut text = text.quote_style(csv::QuoteStyle::NonNumeric).from_writer(Vec::new());
        text.write_record(&header).map_err(Error::new)?;
        text.write_record(header.iter().map(|_| "1")).map_err(Error::new)?;
        let bytes = text.into_inner().map_err(Error::new)?;
        let mut table = CsvReader::of(Stream::of(std::io::Cursor::new(bytes)))?;

        let columns = match wanted.filter(|(names, _)| *names != input_names()) {
            None => encounters::columns(&table)?,
            Some((names, count)) => encounters::named_or_first(&table, &names, count)?,
        };
        let ones = table.next_row()?.ok_or_else(|| Error::new("the frame has no columns"))?;
        let factors = columns.iter().map(|column| column.value(&table, &ones));
        let factors = factors.collect::<acasxu::Result<_>>()?;
        Ok((columns.iter().map(|column| column.place).collect(), factors))
    };
    read().or_raise()
}

/// Refuses rows of the five inputs that are in other units. They are numbered from `first`.
#[pyfunction]
pub fn check_units(rows: Object<'_>, first: usize) -> PyResult<()> {
    let check = |(row, at)| {
        encounters::check_units(row).map_err(|error| error.within(format_args!("row {at}")))
    };
    values(&rows)?.chunks_exact(Input::COUNT).zip(first..).try_for_each(check).or_raise()
}

/// Refuses the name of a row that sums up the others.
#[pyfunction]
pub fn check_not_a_total(name: &str) -> PyResult<()> {
    acasxu_formats::data::names::check_not_a_total(name).or_raise()
}

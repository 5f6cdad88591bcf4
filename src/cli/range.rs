//! `acasxu range`.

use std::path::PathBuf;

use serde::Serialize;

use super::model_options::ModelOptions;
use super::property_options::Library;
use super::search_options::SearchOptions;
use super::{Exit, output, wording};
use crate::acas::specification::{read_side, weighted_sum};
use crate::acas::{Advisory, Input};
use crate::error::{Error, Result};
use crate::formats::Shortest;
use crate::model::OutputKind;
use crate::space::{InputBox, Interval};
use crate::verify::{OutputRange, output_range};

/// Find the exact range of an output, or of a sum or difference of outputs, over a box
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  acasxu range model.json --property phi1                 every output, over that property's box
  acasxu range model.json 'COC - SR' --box rho=250..400 --box psi=180deg")]
pub(super) struct Args {
    /// A tree model in any supported format
    model: PathBuf,

    /// What to bound, such as COC or 'COC - SR' [default: each output]
    #[arg(value_name = "OUTPUT")]
    sums: Vec<String>,

    /// Limit one input: rho=1500..1800, v_own=980.. or psi=180deg [default: its whole domain]
    #[arg(long = "box", value_name = "INPUT=RANGE")]
    sides: Vec<String>,

    /// Start from the boxes of this property
    #[arg(long, short, value_name = "NAME|FILE")]
    property: Option<String>,

    /// Print the ranges as JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    library: Library,

    #[command(flatten)]
    search: SearchOptions,

    #[command(flatten)]
    reading: ModelOptions,
}

#[derive(Serialize)]
struct Record {
    output: String,
    #[serde(rename = "box")]
    inputs: InputBox,
    exact: bool,
    bounds: Interval,
    reached: Interval,
    lowest_at: Vec<f64>,
    highest_at: Vec<f64>,
}

pub(super) fn run(args: Args) -> Result<Exit> {
    let loaded = args.reading.load(&args.model)?;
    let model = loaded.model.trees("a range").map_err(|error| error.in_file(&args.model))?;
    if model.kind() == OutputKind::Scores {
        output::note("the outputs are negated class scores, not costs: only differences mean much");
    }
    let mut sums = args.sums.clone();
    if sums.is_empty() {
        let present =
            Advisory::ALL.into_iter().filter(|advisory| !model.absent()[advisory.index()]);
        sums.extend(present.map(|advisory| advisory.to_string()));
    }
    let mut records = Vec::new();
    for inputs in boxes(&args)? {
        for sum in &sums {
            let range = terms(sum)
                .and_then(|terms| output_range(model, &inputs, &terms, &args.search.options()))
                .map_err(|error| error.within(format!("in `{sum}`")))?;
            let exact = range.is_exact();
            let OutputRange { bounds, reached, lowest_at, highest_at } = range;
            let (output, inputs) = (sum.clone(), inputs.clone());
            records.push(Record { output, inputs, exact, bounds, reached, lowest_at, highest_at });
        }
    }
    if args.json {
        output::print_json(&serde_json::json!({ "ranges": records }))?;
    } else {
        for same_box in records.chunk_by(|a, b| a.inputs == b.inputs) {
            output::print(format_args!("Over {}:", wording::sides(&same_box[0].inputs)))?;
            same_box.iter().try_for_each(|record| output::print(text(record)))?;
        }
    }
    Ok(if records.iter().all(|record| record.exact) { Exit::Done } else { Exit::Undecided })
}

fn terms(sum: &str) -> Result<Vec<(usize, f64)>> {
    match weighted_sum(sum).map_err(|error| error.or_fix("write it like `COC - 2*SR`"))? {
        (terms, 0.0) => Ok(terms),
        _ => Err(Error::new("there is a constant").fix("leave it out, and add it to the range")),
    }
}

fn boxes(args: &Args) -> Result<Vec<InputBox>> {
    let mut boxes = vec![Input::domain_box()];
    if let Some(name) = &args.property {
        let named = args.library.named(std::slice::from_ref(name))?;
        named.iter().filter_map(|each| each.note()).for_each(output::note);
        boxes = named.iter().flat_map(|each| each.property.boxes()).cloned().collect();
    }
    for given in &args.sides {
        let (name, range) = given.split_once('=').ok_or_else(|| {
            Error::new(format!("`--box {given}` has no `=`")).fix("write it like rho=1500..1800")
        })?;
        let (lo, hi) = range.split_once("..").unwrap_or((range, range));
        let [lo, hi] = [lo, hi].map(|end| Some(end).filter(|end| !end.trim().is_empty()));
        let input: Input = name.parse()?;
        let side = read_side(input, lo, hi)?;
        boxes.iter_mut().for_each(|inputs| inputs[input.index()] = side);
    }
    boxes.dedup();
    Ok(boxes)
}

fn text(record: &Record) -> String {
    let span = |ends: Interval| format!("{} to {}", Shortest(ends.lo), Shortest(ends.hi));
    let range = match record.exact {
        true => span(record.bounds),
        false => format!(
            "within {}; {} was reached before the budget ran out",
            span(record.bounds),
            span(record.reached)
        ),
    };
    let (lowest, highest) = (wording::input(&record.lowest_at), wording::input(&record.highest_at));
    format!("{}: {range}\n  lowest at  {lowest}\n  highest at {highest}", record.output)
}

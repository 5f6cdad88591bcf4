//! `acasxu robustness`.

mod noise;
mod tally;

use std::path::PathBuf;
use std::time::Instant;

use indicatif::{ProgressBar, ProgressStyle};
use rayon::prelude::*;

pub(super) use self::tally::Tally;
use self::tally::{Row, write_rows};
use super::model_options::{ModelOptions, tell};
use super::search_options::SearchOptions;
use super::{Exit, output};
use crate::error::{Error, Result};
use crate::files;
use crate::formats::data::labelled::{LabelColumn, Labelled, Layout};
use crate::model::ensemble::{Ensemble, Split};
use crate::verify::Stability;

/// Count the samples for which a classifier keeps its answer within ±epsilon
#[derive(clap::Args)]
#[command(after_help = "\
Robust is right and stable, fragile is right and unstable, vulnerable is wrong and stable, and
broken is wrong and unstable. The exit code is 3 if a sample is unsolved.

Examples:
  acasxu robustness forest.silva t10k-images-idx3-ubyte.gz --labels t10k-labels-idx1-ubyte.gz --epsilon 1
  acasxu robustness forest.vote test.csv --radius --limit 100 --rows radii.csv
  acasxu robustness data/models/paper/1_1.acasxu samples.csv --epsilon rho=50ft,theta=1deg")]
pub(super) struct Args {
    /// A tree classifier in any supported format
    model: PathBuf,

    /// The samples: CSV or IDX, gzipped or not
    data: PathBuf,

    /// The labels, if they are in a file of their own
    #[arg(long, value_name = "FILE")]
    labels: Option<PathBuf>,

    /// Where a CSV file without a header has its labels [default: whichever column can be]
    #[arg(long, value_name = "WHERE")]
    label_column: Option<LabelColumn>,

    /// Use only the first N samples
    #[arg(long, value_name = "N")]
    limit: Option<usize>,

    #[command(flatten)]
    noise: noise::NoiseOptions,

    /// Also find each sample's smallest change that alters the answer, as a multiple of epsilon
    #[arg(long)]
    radius: bool,

    /// Write a row of CSV for each sample, with its witness
    #[arg(long, value_name = "FILE")]
    rows: Option<PathBuf>,

    /// Print the counts as JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    search: SearchOptions,

    #[command(flatten)]
    reading: ModelOptions,
}

pub(super) fn run(args: Args) -> Result<Exit> {
    if let Some(rows) = &args.rows {
        let mut read = [&args.model, &args.data].into_iter().chain(&args.labels);
        read.try_for_each(|input| files::check_distinct(rows, input))?;
    }
    let classifier = args.reading.load_classifier(&args.model)?;
    let model = &classifier.ensemble;
    let noise = args.noise.for_model(&classifier)?;
    let layout = Layout {
        inputs: model.inputs(),
        input_names: &classifier.input_names,
        classes: &classifier.labels,
        labels: args.labels.as_deref(),
        label_column: args.label_column,
        limit: args.limit,
    };
    let data = Labelled::read(&args.data, &layout)?;
    tell(&args.data, &data.notes);
    if data.len() == 0 {
        return Err(Error::new("there are no samples")
            .fix("give at least one")
            .in_file(&args.data));
    }
    if data.label(0).is_none() {
        output::note("the data has no labels, so every answer counts as right; see --labels");
    }

    let start = Instant::now();
    let options = args.search.options();
    let splits = if args.radius { distinct_splits(model) } else { Vec::new() };
    let style = ProgressStyle::with_template("{bar:24.cyan/dim} {pos}/{len} samples, {eta} left");
    let bar = ProgressBar::new(data.len() as u64).with_style(style.map_err(Error::new)?);
    let check = |sample: usize| {
        let (start, input) = (Instant::now(), data.row(sample));
        let (answer, stability) = noise.stability(model, &input, &options)?;
        let radius =
            args.radius.then(|| noise.radius(model, &splits, &input, &options)).transpose()?;
        let (radius, nearest) = radius.map(|radius| (radius.bounds, radius.witness)).unzip();
        let (stable, witness) = match stability {
            Stability::Stable => (Some(true), None),
            Stability::Unstable(witness) => (Some(false), Some(witness)),
            Stability::Unsolved => (None, None),
        };
        let witness = nearest.flatten().or(witness).filter(|_| args.rows.is_some());
        bar.inc(1);
        let seconds = start.elapsed().as_secs_f64();
        Ok(Row { label: data.label(sample), answer, stable, radius, witness, seconds })
    };
    // One sample to a task, as a few of them take most of the time.
    let rows =
        (0..data.len()).into_par_iter().with_max_len(1).map(check).collect::<Result<Vec<_>>>();
    bar.finish_and_clear();
    let rows = rows?;

    let tally = Tally::of(&rows, start.elapsed().as_secs_f64());
    if args.json { output::print_json(&tally) } else { output::print(&tally) }?;
    if let Some(file) = &args.rows {
        files::write_with(file, |out| write_rows(&rows, &classifier, out))?;
    }
    Ok(if tally.is_complete() { Exit::Done } else { Exit::Undecided })
}

fn distinct_splits(model: &Ensemble) -> Vec<Split> {
    let mut splits: Vec<Split> = model.trees().iter().flat_map(|tree| tree.splits()).collect();
    splits.sort_unstable_by(|a, b| a.input.cmp(&b.input).then(a.threshold.total_cmp(&b.threshold)));
    splits.dedup();
    splits
}

//! `acasxu robustness`.

use std::path::PathBuf;

use indicatif::{ProgressBar, ProgressStyle};

use super::model_options::{ModelOptions, tell};
use super::search_options::SearchOptions;
use super::{Exit, output};
use crate::acas::Region;
use crate::acas::import::{advisory_classifier, load_classifier, sample_layout};
use crate::error::{Error, Result};
use crate::files;
use crate::formats::Classifier;
use crate::formats::data::labelled::{LabelColumn, Labelled, Layout};
use crate::operations::robustness::{NoiseSettings, RobustnessRequest, robustness, write_rows};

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
    /// Trees or a dense ReLU network, in any supported format
    model: PathBuf,

    /// The samples: CSV or IDX, gzipped or not
    data: PathBuf,

    /// Read it as `verify` does, as the ACAS Xu model of this region. The samples are then physical
    #[arg(long)]
    region: Option<Region>,

    /// The labels, if they are in a file of their own
    #[arg(long, value_name = "FILE")]
    labels: Option<PathBuf>,

    /// Where a CSV file without a header has its labels [default: whichever column can be]
    #[arg(long, value_name = "WHERE")]
    label_column: Option<LabelColumn>,

    /// Use only the first N samples
    #[arg(long, value_name = "N")]
    limit: Option<usize>,

    /// The largest change: one number, one for each input (in a list or a file), or NAME=VALUE pairs
    #[arg(long, value_name = "E", required_unless_present = "radius", allow_hyphen_values = true)]
    epsilon: Option<String>,

    /// Keep changed inputs to a range such as 0..255, or to ACAS Xu's `domain`
    #[arg(long, value_name = "RANGE", allow_hyphen_values = true)]
    clip: Option<String>,

    /// Count it as a change when another class only ties with the answer
    #[arg(long)]
    ties_unstable: bool,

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
    files::reserve(&args.rows);
    let classifier = if args.region.is_some() {
        let loaded = args.reading.load(&args.model, args.region)?;
        Classifier { notes: loaded.notes, ..advisory_classifier(&loaded.model)? }
    } else {
        let any = load_classifier(&args.model, &args.reading.import())?;
        tell(&args.model, &any.notes);
        any
    };
    let model = &classifier.model;
    let Args { epsilon, clip, ties_unstable, radius, .. } = args;
    let layout = Layout {
        labels: args.labels.as_deref(),
        label_column: args.label_column,
        limit: args.limit,
        ..sample_layout(&classifier)
    };
    let data = Labelled::read(&args.data, &layout)?;
    tell(&args.data, &data.notes);
    let noise = NoiseSettings { epsilon, clip, ties_unstable }.for_model(&classifier, &data)?;
    if data.len() > 0 && data.label(0).is_none() {
        output::note("the data has no labels, so every answer counts as right; see --labels");
    }

    let style = ProgressStyle::with_template("{bar:24.cyan/dim} {pos}/{len} samples, {eta} left");
    let bar = ProgressBar::new(data.len() as u64).with_style(style.map_err(Error::new)?);
    let (witnesses, search) = (args.rows.is_some(), args.search.options());
    let request = RobustnessRequest { noise, radius, witnesses, search, progress: &|| bar.inc(1) };
    let found = robustness(model, &data, &request);
    bar.finish_and_clear();
    let (rows, mut counts) = found.map_err(|error| error.in_file(&args.data))?;
    counts.notes = [&classifier.notes[..], &data.notes].concat();

    if args.json { output::print_json(&counts) } else { output::print(&counts) }?;
    if let Some(file) = &args.rows {
        files::write_with(file, |out| write_rows(&rows, &classifier, out))?;
    }
    Ok(Exit::decided(counts.is_complete()))
}

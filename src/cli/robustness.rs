//! `acasxu robustness`.

use std::path::PathBuf;

use acasxu_core::Result;

use super::model_options::{MODEL_HELP, ModelOptions};
use super::{Exit, output, progress};
use crate::operations::Robustness;

/// Count the samples for which a classifier keeps its answer within ±epsilon
#[derive(clap::Args)]
#[command(after_help = "\
Robust is right and stable, fragile is right and unstable, vulnerable is wrong and stable, and
broken is wrong and unstable. The exit code is 3 if a sample is unsolved.
With --region the model is read as `verify` reads it, and the samples are in physical units.

Examples:
  acasxu robustness forest.silva t10k-images-idx3-ubyte.gz --labels t10k-labels-idx1-ubyte.gz --epsilon 1
  acasxu robustness forest.vote test.csv --radius --limit 100 --rows radii.csv
  acasxu robustness data/models/paper/1_1.acasxu samples.csv --epsilon rho=50ft,theta=1deg")]
pub(super) struct Args {
    #[arg(help = MODEL_HELP)]
    model: PathBuf,

    /// Print the counts as JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    request: Robustness,

    #[command(flatten)]
    models: ModelOptions,
}

pub(super) fn run(args: Args) -> Result<Exit> {
    let policy = args.models.open(&args.model)?;
    let counts = progress::count("samples", |control| args.request.run(&policy, control))?.counts;
    output::notes(&counts.notes);
    if args.json { output::print_json(&counts) } else { output::print(&counts) }?;
    Ok(Exit::decided(counts.is_complete()))
}

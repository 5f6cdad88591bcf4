//! `acasxu range`.

use std::path::PathBuf;

use acasxu_core::Result;

use super::model_options::{MODEL_HELP, ModelOptions};
use super::{Exit, output};
use crate::operations::{Control, Range};
use crate::report::verdict_text;

/// Find the lowest and highest value of an output over a box of inputs
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  acasxu range model.json --property phi1                 every output, over that property's box
  acasxu range model.json 'COC - SR' --box rho=250..400 --box psi=180deg")]
pub(super) struct Args {
    #[arg(help = MODEL_HELP)]
    model: PathBuf,

    /// Print the ranges as JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    request: Range,

    #[command(flatten)]
    models: ModelOptions,
}

pub(super) fn run(args: Args) -> Result<Exit> {
    let found = args.request.run(&args.models.open(&args.model)?, &Control::default())?;
    output::notes(&found.notes);
    match args.json {
        true => output::print_json(&found)?,
        false => output::print(verdict_text::ranges(&found.ranges))?,
    }
    Ok(Exit::decided(found.ranges.iter().all(|record| record.finished)))
}

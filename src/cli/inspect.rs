//! `acasxu inspect`.

use std::path::PathBuf;

use acasxu_core::Result;

use super::model_options::{MODEL_HELP, ModelOptions};
use super::{Exit, output};
use crate::operations::inspect;
use crate::report::{model_text, policy_tables};

/// Show what a model file holds, and what is assumed in reading it
#[derive(clap::Args)]
#[command(after_help = "Examples:
  acasxu inspect model.json
  acasxu inspect network
  acasxu inspect model.onnx --input-order v_own,rho,v_int,psi,theta")]
pub(super) struct Args {
    #[arg(help = MODEL_HELP)]
    model: PathBuf,

    /// Print the facts as JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    models: ModelOptions,
}

pub(super) fn run(args: Args) -> Result<Exit> {
    let policy = args.models.open(&args.model)?;
    let found = inspect(&policy)?;
    match policy.is_per_region() {
        _ if args.json => output::print_json(&serde_json::json!({ "models": found })),
        true => output::print_table(&policy_tables::inspections(&policy.given_as, &found)),
        false => output::print(model_text::describe(&found[0])),
    }?;
    Ok(Exit::Done)
}

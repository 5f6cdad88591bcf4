//! `acasxu inspect`.

use std::path::PathBuf;

use super::model_options::ModelOptions;
use super::{Exit, output};
use crate::error::Result;
use crate::report::model_text;

/// Show what a model file holds, and what is assumed in reading it
#[derive(clap::Args)]
#[command(after_help = "Examples:
  acasxu inspect model.json
  acasxu inspect model.onnx --input-order v_own,rho,v_int,psi,theta")]
pub(super) struct Args {
    /// A model in any supported format
    model: PathBuf,

    #[command(flatten)]
    options: ModelOptions,
}

pub(super) fn run(args: Args) -> Result<Exit> {
    output::print(model_text::describe(&args.model, &args.options.import())?).map(|()| Exit::Done)
}

//! `acasxu convert`.

use std::path::PathBuf;

use acasxu_core::Result;

use super::model_options::{MODEL_HELP, ModelOptions};
use super::{Exit, output, progress};
use crate::operations::{Convert, Converted};
use crate::report::policy_tables;

/// Write a model in another format, and check that it is still the same function
#[derive(clap::Args)]
#[command(after_help = "Examples:
  acasxu convert model.cbm -o model.onnx
  acasxu convert forest.silva -o forest.json --to vote
  acasxu convert model.cbm -o model.silva --highest-wins
  acasxu convert network --region 1_1 -o 1_1.nnet
  acasxu convert paper --to onnx -o exported/
  acasxu convert paper -o policy.c")]
pub(super) struct Args {
    #[arg(help = MODEL_HELP)]
    model: PathBuf,

    #[command(flatten)]
    request: Convert,

    /// Print what was written as JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    models: ModelOptions,
}

pub(super) fn run(args: Args) -> Result<Exit> {
    let policy = args.models.open(&args.model)?;
    let found = progress::count("models", |control| args.request.run(&policy, control))?;
    output::notes(&found.notes);
    for Converted { file, lost, .. } in found.files.iter().filter(|each| !each.exact) {
        output::warn(format_args!(
            "{file}: the format cannot hold this model exactly, so verdicts do not carry over: \
             verify the new file itself\n  lost: {}",
            lost.join("\n  lost: ")
        ));
    }
    match &found.files[0] {
        _ if args.json => output::print_json(&found),
        Converted { file, memory: Some(memory), .. } if found.files.len() == 1 => {
            output::print(format_args!(
                "wrote {file}, which defines acasxu_advise; its tables take {} of memory",
                acasxu_domain::numbers::bytes(*memory as f64)
            ))
        }
        _ if policy.is_per_region() || found.files.len() > 1 => {
            output::print_table(&policy_tables::conversions(&policy.given_as, &found.files))
        }
        Converted {
            file,
            probes: Some(probes),
            largest_difference: Some(largest),
            changed_answers: Some(changed),
            ..
        } => output::print(format_args!(
            "wrote {file}; read back, it has the same splits but is not exact: on {probes} probes, \
             outputs differ by up to {largest:.1e} and {changed} answers change"
        )),
        Converted { file, .. } => output::print(format_args!(
            "wrote {file}; read back, it is the same function on every finite input"
        )),
    }?;
    Ok(Exit::Done)
}

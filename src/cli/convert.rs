//! `acasxu convert`.

use std::path::PathBuf;

use super::model_options::{ModelOptions, tell};
use super::{Exit, output};
use crate::error::Result;
use crate::formats::{Loss, Target};
use crate::operations::save::{SaveOptions, convert};

/// Write a tree model in another format, and check that it is still the same function
#[derive(clap::Args)]
#[command(after_help = "Examples:
  acasxu convert model.cbm -o model.onnx
  acasxu convert forest.silva -o forest.json --to vote
  acasxu convert model.cbm -o model.silva --highest-wins")]
pub(super) struct Args {
    /// A tree model in any supported format
    model: PathBuf,

    /// The file to write; it is gzipped if its name ends in .gz
    #[arg(short, long, value_name = "OUT", alias = "out")]
    output: PathBuf,

    /// The format to write [default: by the name of OUT]
    #[arg(long, value_name = "FORMAT")]
    to: Option<Target>,

    /// Keep the model's own order and sign, even if it is an ACAS Xu model
    #[arg(long, conflicts_with_all = ModelOptions::ADAPTING)]
    raw: bool,

    /// Negate the costs, so that the highest score wins. Silva needs that
    #[arg(long)]
    highest_wins: bool,

    #[command(flatten)]
    options: ModelOptions,
}

pub(super) fn run(args: Args) -> Result<Exit> {
    crate::files::reserve([&args.output]);
    let writing =
        SaveOptions { format: args.to, highest_wins: args.highest_wins, ..SaveOptions::default() };
    let saved = convert(&args.model, &args.output, &writing, &args.options.import(), args.raw)?;
    tell(&args.model, &saved.assumed);
    tell(&args.output, &saved.notes);
    let written = args.output.display();
    let Some(Loss { causes, deviation }) = saved.loss else {
        return output::print(format_args!(
            "wrote {written}; read back, it is the same function on every finite input"
        ))
        .map(|()| Exit::Done);
    };
    output::warn(format_args!(
        "{written}: the format cannot hold this model exactly, so verdicts do not carry over: \
         verify the new file itself\n  lost: {}",
        causes.join("\n  lost: ")
    ));
    output::print(format_args!(
        "wrote {written}; read back, it has the same splits but is not exact: on {} probes, outputs \
         differ by up to {:.1e} and {} answers change",
        deviation.probes, deviation.largest, deviation.changed
    ))?;
    Ok(Exit::Done)
}

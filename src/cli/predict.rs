//! `acasxu predict`.

use std::path::{Path, PathBuf};

use super::model_options::{ModelOptions, tell};
use super::{Exit, output};
use crate::acas::Region;
use crate::error::Result;
use crate::formats;
use crate::operations::predict::Answers;

/// Print a model's costs and advisory for each row of a table
#[derive(clap::Args)]
#[command(after_help = "Examples:
  acasxu predict model.json encounters.csv
  echo 5000,0.3,3.1,200,200 | acasxu predict model.json -
  acasxu predict data/models/paper encounters.csv --region 3_3
  acasxu predict --raw forest.onnx rows.csv")]
pub(super) struct Args {
    /// A model in any supported format, a folder of them, or a path with {region} in it
    model: PathBuf,

    /// A CSV file of rho, theta, psi, v_own and v_int in feet, radians and ft/s, or - for standard input
    inputs: PathBuf,

    /// The region, for a model that takes `previous` and `tau`, or to pick from a folder
    #[arg(long, conflicts_with = "raw")]
    region: Option<Region>,

    /// Take any model as it is, and print the scores and label of its own library
    #[arg(long, conflicts_with_all = ModelOptions::ADAPTING)]
    raw: bool,

    #[command(flatten)]
    options: ModelOptions,
}

pub(super) fn run(args: Args) -> Result<Exit> {
    if args.raw {
        let mut content = formats::read_model(&args.model, args.options.import().reading())?.1;
        tell(&args.model, content.notes());
        let answers = Answers::of_library(&content, &args.inputs);
        return print(answers.map_err(|error| error.in_file(&args.model))?, &args.inputs);
    }
    let loaded = args.options.load_any(&args.model, args.region)?;
    if loaded.demo {
        output::note("the model learned the demo policy, not ACAS Xu");
    }
    print(Answers::of_advisories(&loaded.model, &args.inputs)?, &args.inputs)
}

/// Prints each batch as it is answered, for as long as anyone reads.
fn print(mut answers: Answers, table: &Path) -> Result<Exit> {
    tell(table, &answers.assumed);
    let mut failure = None;
    output::print_with(|out| {
        while let Ok(Some(lines)) = answers.next_lines().map_err(|error| failure = Some(error)) {
            out.write_all(lines.as_bytes())?;
            out.flush()?;
        }
        Ok(())
    })?;
    tell(table, &answers.notes());
    failure.map_or(Ok(Exit::Done), Err)
}

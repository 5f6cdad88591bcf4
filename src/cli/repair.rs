//! `acasxu repair`.

use std::path::PathBuf;

use acasxu_core::Result;

use super::model_options::{MODEL_HELP, ModelOptions};
use super::{Exit, output, progress};
use crate::operations::Repair;
use crate::report::{policy_tables, verdict_text};

/// Change a model until it provably meets its properties
#[derive(clap::Args)]
#[command(after_help = "\
The result is in acasxu's own format; `acasxu convert` exports it.

Examples:
  acasxu repair data/models/paper/3_3.acasxu -o repaired.acasxu
  acasxu repair model.json --region 1_1 -o repaired.acasxu
  acasxu repair mine/ -o repaired/")]
pub(super) struct Args {
    #[arg(help = MODEL_HELP)]
    model: PathBuf,

    /// A model to compare the repaired advisories with [default: the region's network, if it is in
    /// --networks or ./networks]
    #[arg(long, value_name = "MODEL")]
    oracle: Option<PathBuf>,

    /// Print the result as JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    request: Repair,

    #[command(flatten)]
    models: ModelOptions,
}

pub(super) fn run(args: Args) -> Result<Exit> {
    let (policy, oracle) = args.models.open_with_oracle(&args.model, args.oracle.as_deref())?;
    let mut request = Repair { oracle, ..args.request };
    request.library.config = args.models.lookup.config;
    let found = progress::count("regions", |control| request.run(&policy, control))?;
    output::notes(&found.notes);
    let verdicts = Vec::from_iter(found.models.iter().flat_map(|each| &each.verdicts));
    match (found.is_per_region, args.json) {
        (true, true) => output::print_json(
            &serde_json::json!({ "repairs": found.models, "verdicts": verdicts }),
        ),
        (true, false) => {
            output::print_table(&policy_tables::repairs(&policy.given_as, &found.models))
        }
        (false, true) => output::print_json(&found.models[0]),
        (false, false) => output::print(verdict_text::repair(&found.models[0])),
    }?;
    Ok(Exit::of_verdicts(verdicts))
}

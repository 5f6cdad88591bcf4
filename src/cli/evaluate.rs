//! `acasxu evaluate`.

use std::path::PathBuf;

use acasxu_core::Result;

use super::flags::{FOR_PIPELINE, Flags, NEEDS_MODEL};
use super::model_options::{MODEL_HELP, ModelOptions, Reading};
use super::{Exit, output, progress, run};
use crate::operations::{Evaluate, demo_policy};
use crate::pipeline::{Stage, StageOptions};
use crate::report::{evaluation_text, policy_tables};
use crate::results::DEMO_NOTICE;

/// Measure how often a model agrees with the published network
#[derive(clap::Args)]
#[command(after_help = "\
With a MODEL, the rows are the test rows of the default study, and --samples counts them.

Examples:
  acasxu evaluate model.json --region 1_1    accuracy and recall
  acasxu evaluate mine/                      each region of a policy
  acasxu evaluate repaired --oracle paper --rows differing.csv
  acasxu evaluate --regions 1_1,2_9          the pipeline's stage")]
pub(super) struct Args {
    #[arg(help = MODEL_HELP)]
    model: Option<PathBuf>,

    /// The model to compare with [default: the region's network, if it is in --networks or
    /// ./networks]
    #[arg(long, value_name = "MODEL", requires = "model", conflicts_with = "demo")]
    oracle: Option<PathBuf>,

    /// Write a CSV file of the rows on which the two give different advisories
    #[arg(long, value_name = "FILE", requires = "model")]
    rows: Option<PathBuf>,

    /// Print the figures as JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    models: ModelOptions,

    #[command(flatten)]
    stage: StageOptions,
}

pub(super) fn run(args: Args, flags: &Flags) -> Result<Exit> {
    let Some(name) = &args.model else {
        flags.refuse::<Reading>(&[], NEEDS_MODEL)?;
        return run::run_stage(Stage::Evaluate, args.models.lookup, args.stage, args.json);
    };
    flags.refuse::<StageOptions>(&["samples", "demo"], FOR_PIPELINE)?;
    let (policy, mut oracle) = args.models.open_with_oracle(name, args.oracle.as_deref())?;
    oracle.policy = oracle.policy.or_else(|| args.stage.demo.then(demo_policy));
    let request = Evaluate { samples: args.stage.samples, oracle, rows: args.rows };
    let found = progress::count("regions", |control| request.run(&policy, control))?;
    output::notes(&found.notes);
    found.records.iter().any(|record| record.demo).then(|| output::note(DEMO_NOTICE));
    let (name, first) = (&policy.given_as, &found.records[0]);
    match (found.is_per_region, args.json) {
        (true, true) => output::print_json(&serde_json::json!({ "evaluations": found.records })),
        (true, false) => output::print_table(&policy_tables::evaluations(name, &found.records)),
        (false, true) => output::print_json(first),
        (false, false) => {
            output::print(evaluation_text::describe(name, first.region, &first.evaluation))
        }
    }?;
    Ok(Exit::Done)
}

//! `acasxu verify`.

use std::path::PathBuf;

use acasxu_core::Result;

use super::flags::{FOR_PIPELINE, Flags, NEEDS_MODEL};
use super::model_options::{MODEL_HELP, ModelOptions, Reading};
use super::{Exit, output, progress, run};
use crate::operations::{Search, Verification, Verify};
use crate::pipeline::{Stage, StageOptions};
use crate::report::{policy_tables, verdict_text};
use crate::results::{Answer, DEMO_NOTICE, VerdictRecord};

/// Prove or refute properties of a model or a whole policy, or with no MODEL, of the study's models
#[derive(clap::Args)]
#[command(after_help = "\
Exit code with a MODEL: 0 if all hold, 1 if one is violated, 3 if one is unknown, 2 for an error.

Examples:
  acasxu verify data/models/paper/1_1.acasxu            the properties of its region
  acasxu verify paper                                   every region of a run's model
  acasxu verify network --region 2_9 --json
  acasxu verify model.json -p phi9 --violations         how much of the box violates, and how badly
  acasxu verify model.json --proof proofs               then check them with `acasxu-check proofs`
  acasxu verify model.json -p prop_7.vnnlib --vnncomp   sat or unsat, then the witness
  acasxu verify any.onnx -p query.vnnlib --raw          any model, in its own units")]
pub(super) struct Args {
    #[arg(help = MODEL_HELP)]
    model: Option<PathBuf>,

    /// Print the verdicts as JSON
    #[arg(long, conflicts_with = "vnncomp")]
    json: bool,

    /// Also show nodes, depth, and the trees and leaves that mattered
    #[arg(long, requires = "model", conflicts_with = "vnncomp")]
    stats: bool,

    /// A model to try each witness on [default: the region's network, if it is in --networks or ./networks]
    #[arg(long, value_name = "MODEL", requires = "model")]
    oracle: Option<PathBuf>,

    #[command(flatten)]
    request: Verify,

    #[command(flatten)]
    models: ModelOptions,

    #[command(flatten)]
    stage: StageOptions,
}

pub(super) fn run(args: Args, flags: &Flags) -> Result<Exit> {
    let Some(name) = &args.model else { return verify_study(args, flags) };
    flags.refuse::<StageOptions>(&["force", "fail-on-violation"], FOR_PIPELINE)?;
    let (policy, oracle) = args.models.open_with_oracle(name, args.oracle.as_deref())?;
    let mut request = Verify { oracle, ..args.request };
    request.library.config = args.models.lookup.config;
    let found = progress::count("regions", |control| request.run(&policy, control))?;
    output::notes(&found.notes);
    match &found.vnncomp {
        Some(answer) => print_answer(answer, found.records()[0])?,
        None if args.json => print_json(&found.records(), found.demo)?,
        None => print_text(&policy.given_as, &found, args.stats)?,
    }
    Ok(Exit::of_verdicts(found.records()))
}

fn print_text(name: &str, found: &Verification, with_stats: bool) -> Result<()> {
    for checked in &found.verdicts {
        // The table says all that there is to say of a whole policy's plain `holds`.
        let is_plain = checked.record.verdict == Answer::Holds && checked.record.no_proof.is_none();
        if !found.is_per_region || with_stats || !is_plain {
            output::print(verdict_text::verdict(checked, found, with_stats))?;
        }
    }
    if found.is_per_region {
        output::print_table(&policy_tables::verdicts(name, &found.records()))?;
    }
    Ok(())
}

/// VNN-COMP's format has no place for vacuity, or for a missing proof.
fn print_answer(answer: &str, record: &VerdictRecord) -> Result<()> {
    if let Some(reason) = record.reason.as_ref().filter(|_| record.vacuous) {
        output::warn(format_args!("the verdict is vacuous: {reason}"));
    }
    if let Some(why) = &record.no_proof {
        output::warn(format_args!("no proof was written, as {why}"));
    }
    output::print(answer)
}

/// The pipeline's stage, with the flags that it has settings for.
fn verify_study(Args { mut stage, models, json, .. }: Args, flags: &Flags) -> Result<Exit> {
    flags.refuse::<Verify>(&["engine", "timeout", "node-budget"], NEEDS_MODEL)?;
    flags.refuse::<Reading>(&[], NEEDS_MODEL)?;
    for (flag, value) in flags.of::<Search>() {
        stage.set.push(format!("verify.{}={}", flag.replace('-', "_"), value.display()));
    }
    let request = run::request(Some(Stage::Verify), models.lookup, stage);
    run::execute(&request, json, |results| {
        print_json(&Vec::from_iter(&results.verdicts), results.demo)
    })
}

fn print_json(verdicts: &[&VerdictRecord], demo: bool) -> Result<()> {
    #[derive(serde::Serialize)]
    struct Printed<'a> {
        #[serde(skip_serializing_if = "Option::is_none")]
        notice: Option<&'a str>,
        verdicts: &'a [&'a VerdictRecord],
    }
    output::print_json(&Printed { notice: demo.then_some(DEMO_NOTICE), verdicts })
}

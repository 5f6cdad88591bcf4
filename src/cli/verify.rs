//! `acasxu verify`.

use std::path::{Path, PathBuf};

use acasxu_core::{Error, Result};
use acasxu_domain::Policy;

use super::flags::{FOR_PIPELINE, Flags, NEEDS_MODEL};
use super::model_options::{MODEL_HELP, ModelOptions, Reading};
use super::{Exit, output, progress, run};
use crate::operations::{Search, Verification, Verify, is_network_name};
use crate::pipeline::{Stage, StageOptions};
use crate::report::{policy_tables, verdict_text};
use crate::results::{Answer, DEMO_NOTICE, VerdictRecord};

/// Prove that a model meets its properties, or find a counterexample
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
  acasxu verify any.onnx -p query.vnnlib --raw          any model, in its own units
  acasxu verify f=old.onnx g=new.onnx -p close.vnnlib   a query about two networks")]
pub(super) struct Args {
    #[arg(help = format!("{MODEL_HELP}. For a query about several networks, NAME=MODEL for each"))]
    model: Vec<PathBuf>,

    /// Print the verdicts as JSON
    #[arg(long, conflicts_with = "vnncomp")]
    json: bool,

    /// Also show the size of each search: its nodes, depth, trees and leaves
    #[arg(long, requires = "model", conflicts_with = "vnncomp")]
    stats: bool,

    /// A model to run on each counterexample, for comparison [default: the region's network, if it
    /// is in --networks or ./networks]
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
    if args.model.is_empty() {
        return verify_study(args, flags);
    }
    flags.refuse::<StageOptions>(&["force", "fail-on-violation"], FOR_PIPELINE)?;
    let (policy, oracle, networks) = match &args.model[..] {
        [only] if named(only).is_none() => {
            let (policy, oracle) = args.models.open_with_oracle(only, args.oracle.as_deref())?;
            (policy, oracle, Vec::new())
        }
        several => {
            let networks = open_named(several, &args.models)?;
            (networks[0].1.clone(), args.models.oracle(args.oracle.as_deref())?, networks)
        }
    };
    let mut request = Verify { oracle, networks, ..args.request };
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

/// The two sides of `f=model.onnx`. A path that exists is never taken apart.
fn named(given: &Path) -> Option<(String, PathBuf)> {
    let (name, model) = given.to_str().filter(|_| !given.exists())?.split_once('=')?;
    is_network_name(name).then(|| (name.into(), model.into()))
}

fn open_named(given: &[PathBuf], models: &ModelOptions) -> Result<Vec<(String, Policy)>> {
    let each = given.iter().map(|given| {
        named(given).ok_or_else(|| {
            Error::new(format!("there are several models, and `{}` has no name", given.display()))
                .fix("give one model, or for a VNN-LIB 2.0 query the names that it declares: `f=A.onnx g=B.onnx`")
        })
    });
    let (names, paths): (Vec<_>, Vec<_>) = each.collect::<Result<_>>()?;
    let policies = models.find_all(&paths)?.into_iter().map(|policy| models.lookup.narrow(policy));
    names.into_iter().zip(policies).map(|(name, policy)| Ok((name, policy?))).collect()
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

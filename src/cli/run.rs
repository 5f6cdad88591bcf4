//! `acasxu run`, and the commands that run one stage.

use acasxu_core::Result;

use super::flags::Flags;
use super::{Exit, output, program, progress};
use crate::pipeline::{
    ClusterOptions, Ending, Finished, Lookup, RunRequest, Stage, StageOptions, summary,
};
use crate::results::Results;

/// Run every stage of the study, and skip what is up to date
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  acasxu run                                  the whole study, by ./pipeline.toml or the defaults
  acasxu run --demo                           every stage in seconds, with no files (not ACAS Xu)
  acasxu run --regions 1_1,2_9 --samples 2e5  a quick look at two regions
  acasxu run --set model.paper.trees=400 --dry-run    what that change would rerun, and why
  acasxu run --executor slurm                 one job for each region, then the report")]
pub(super) struct Args {
    #[command(flatten)]
    stage: StageArgs,

    #[command(flatten)]
    cluster: ClusterOptions,
}

// The arguments of every command that only runs the pipeline. (A doc comment would become their help.)
#[derive(clap::Args)]
pub(super) struct StageArgs {
    /// Print the results as JSON
    #[arg(long)]
    pub json: bool,

    #[command(flatten)]
    pub lookup: Lookup,

    #[command(flatten)]
    pub options: StageOptions,
}

impl StageArgs {
    pub fn run(self, stage: Stage) -> Result<Exit> {
        run_stage(stage, self.lookup, self.options, self.json)
    }
}

pub(super) fn run(Args { stage, cluster }: Args) -> Result<Exit> {
    let request = RunRequest { cluster, ..request(None, stage.lookup, stage.options) };
    execute(&request, stage.json, output::print_json)
}

pub(super) fn run_stage(
    stage: Stage,
    lookup: Lookup,
    options: StageOptions,
    json: bool,
) -> Result<Exit> {
    execute(&request(Some(stage), lookup, options), json, output::print_json)
}

pub(super) fn request(stage: Option<Stage>, lookup: Lookup, options: StageOptions) -> RunRequest {
    RunRequest { stage, lookup, options, program: program::path().ok(), ..RunRequest::default() }
}

/// Opens the output folder that the flags name. Nothing is run.
pub(super) fn open(lookup: Lookup, options: StageOptions, flags: &Flags) -> Result<Finished> {
    let why = ["is for running the pipeline, and this only reads its results", "leave it out"];
    flags.refuse::<StageOptions>(&["set", "last", "demo"], why)?;
    let study = request(Some(Stage::Report), lookup, options).study()?;
    output::notes(&study.notes);
    Finished::open(&study).inspect(|finished| output::notes(&finished.results.release_note()))
}

/// Carries out `request`. With `json`, the results go to `print_json` in place of the tables.
pub(super) fn execute(
    request: &RunRequest,
    json: bool,
    print_json: impl FnOnce(&Results) -> Result<()>,
) -> Result<Exit> {
    acasxu_core::memory::keep_what_is_freed();
    let study = request.study()?;
    let outcome = match progress::show(|observer| request.run(&study, observer))? {
        Ending::Planned(lines) => return print_plan(&lines, json),
        Ending::Ran(outcome) => outcome,
    };
    if outcome.refused.is_none() {
        let tables = summary::tables(request.goal(), &outcome);
        let closing = summary::closing_lines(&study, request.goal(), &outcome);
        match json {
            true => print_json(&outcome.results)?,
            false => output::print_summary(&tables, closing, outcome.results.demo)?,
        }
    }
    outcome.check()?;
    Ok(Exit::of_verdicts(request.required(&study, &outcome)))
}

pub(super) fn print_plan(lines: &[String], json: bool) -> Result<Exit> {
    match json {
        true => output::print_json(&serde_json::json!({ "plan": lines }))?,
        false => lines.iter().try_for_each(output::print)?,
    }
    Ok(Exit::Done)
}

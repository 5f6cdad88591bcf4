//! `acasxu run`, and the commands that run one stage.

use std::ops::RangeInclusive;
use std::path::PathBuf;

use super::{Exit, output, program, progress, summary};
use crate::error::Result;
use crate::pipeline::{self, Jobs, Override, Part, Request, Study};
pub(super) use crate::pipeline::{Finished, Stage};
use crate::results::{DEMO_NOTICE, Results};

const HEADING: &str = "Pipeline options";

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
    cluster: ClusterArgs,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Cluster options")]
pub(super) struct ClusterArgs {
    /// Where the regions run
    #[arg(long, value_enum, default_value_t)]
    executor: Executor,

    /// Do only share I of N of the regions, counted from 1, and write no report
    #[arg(long, value_name = "I/N", value_parser = Part::shard, conflicts_with = "executor")]
    shard: Option<Part>,

    /// Finish what the shards did: the steps that need several regions, and the reports
    #[arg(long, conflicts_with_all = ["executor", "shard"])]
    gather: bool,
}

impl ClusterArgs {
    pub fn part(&self) -> Part {
        self.shard.unwrap_or(if self.gather { Part::Gather } else { Part::Whole })
    }

    pub fn is_slurm(&self) -> bool {
        self.executor == Executor::Slurm
    }
}

#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
enum Executor {
    /// In this process
    #[default]
    Local,
    /// As a job array, with the resources of [slurm] in the config
    Slurm,
}

// The options of every command that uses the pipeline. (A doc comment would become their help.)
#[derive(clap::Args, Clone, Default)]
pub(super) struct StageArgs {
    /// The settings [default: ./pipeline.toml, or else the built-in ones]
    #[arg(long, value_name = "FILE", help_heading = HEADING)]
    pub config: Option<PathBuf>,

    /// The output folder [default: `out` in the config]
    #[arg(long, value_name = "DIR", help_heading = HEADING)]
    pub out: Option<PathBuf>,

    /// A folder that holds the ONNX networks, so that none is downloaded
    #[arg(long, value_name = "DIR", env = "ACASXU_NETWORKS", help_heading = HEADING)]
    pub networks: Option<PathBuf>,

    /// The regions to work on, such as 1_1,2_9 or '3_*'
    #[arg(long, value_name = "LIST", help_heading = HEADING)]
    pub regions: Option<String>,

    /// How many samples to draw in each region
    #[arg(long, value_name = "N", help_heading = HEADING)]
    pub samples: Option<String>,

    /// Change any key of the config, such as model.paper.trees=400
    #[arg(long, value_name = "KEY=VALUE", help_heading = HEADING)]
    pub set: Vec<String>,

    /// Take the settings that made the results in the output folder, in place of the config
    #[arg(long, help_heading = HEADING)]
    pub last: bool,

    /// Say what would run and why, and change nothing
    #[arg(long, help_heading = HEADING)]
    pub dry_run: bool,

    /// Do this command's own steps again, even if they are up to date
    #[arg(long, help_heading = HEADING)]
    pub force: bool,

    /// Use a small built-in policy in place of the networks. It is not ACAS Xu
    #[arg(long, help_heading = HEADING)]
    pub demo: bool,

    /// Exit with 1 if a property is violated, and with 3 if one is undecided
    #[arg(long, help_heading = HEADING)]
    pub fail_on_violation: bool,
}

impl super::flags::Typed<StageArgs> {
    /// Refuses every flag but those `allowed` beside a model's file.
    pub fn check_only_for_one_model(&self, allowed: &[&str]) -> Result<()> {
        let Some(flag) = self.flags().find(|flag| !allowed.contains(flag)) else { return Ok(()) };
        Err(crate::Error::new(format!(
            "--{flag} is for the pipeline, and has no effect on one model"
        ))
        .fix("leave out either it or the model; a model's region is given with --region"))
    }
}

impl StageArgs {
    /// The study that these options describe. `--force` applies to the `own` stages.
    fn study(&self, own: RangeInclusive<Stage>, part: Part) -> Result<Study> {
        let study = Study::new(self.request(own, part)?)?;
        study.notes.iter().for_each(output::note);
        Ok(study)
    }

    pub fn request(&self, own: RangeInclusive<Stage>, part: Part) -> Result<Request> {
        let mut overrides =
            self.set.iter().map(|set| Override::parse(set)).collect::<Result<Vec<_>>>()?;
        overrides
            .extend(self.regions.iter().map(|list| Override::new("--regions", "regions", list)));
        overrides
            .extend(self.samples.iter().map(|n| Override::new("--samples", "sample.count", n)));
        Ok(Request {
            config: self.config.clone().or_else(pipeline::usual_config),
            out: self.out.clone(),
            networks: self.networks.clone(),
            overrides,
            demo: self.demo,
            forced: self.force.then_some(own),
            part,
            last: self.last,
            program: program::path().ok(),
            ..Request::default()
        })
    }
}

pub(super) fn run(Args { stage: args, cluster }: Args) -> Result<Exit> {
    let study = args.study(Stage::ALL, cluster.part())?;
    if !cluster.is_slurm() {
        return execute(&study, Stage::Report, &args, true).map(|(_, exit)| exit);
    }
    let extra = args.fail_on_violation.then_some("--fail-on-violation");
    submit(&Jobs::new(&study, extra, &progress::remark)?, args.dry_run)
}

pub(super) fn submit(jobs: &Jobs, dry_run: bool) -> Result<Exit> {
    let said = if dry_run { jobs.listing() } else { progress::show(|to| jobs.submit(to))? };
    output::print(said).map(|()| Exit::Done)
}

pub(super) fn run_stage(stage: Stage, args: StageArgs) -> Result<Exit> {
    execute(&args.study(stage..=stage, Part::Whole)?, stage, &args, true).map(|(_, exit)| exit)
}

/// As [`run_stage`], but it prints no results, and gives them to the caller.
pub(super) fn run_stage_quietly(stage: Stage, args: StageArgs) -> Result<(Results, Exit)> {
    execute(&args.study(stage..=stage, Part::Whole)?, stage, &args, false)
}

/// Opens the output folder that `args` name. Nothing is run.
pub(super) fn open(args: StageArgs) -> Result<Finished> {
    pipeline::open(args.study(Stage::Report..=Stage::Report, Part::Whole)?)
}

fn execute(study: &Study, goal: Stage, args: &StageArgs, prints: bool) -> Result<(Results, Exit)> {
    if study.request.demo {
        output::note(DEMO_NOTICE);
    }
    if args.dry_run {
        return summary::print_plan(study, goal).map(|exit| (Results::default(), exit));
    }
    let ran = progress::show(|observer| pipeline::run(study, goal, observer))?;
    if ran.reported {
        pipeline::summary::assumptions([&ran.results]).iter().for_each(output::note);
        crate::report::caveats(&ran.results).iter().for_each(output::warn);
    }
    if prints && ran.refused.is_none() {
        summary::print_results(study, goal, &ran)?;
    }
    ran.check()?;
    // Violations are a finished study's result, and no failure unless the user says so.
    let counts = |region| args.fail_on_violation && study.regions.contains(&region);
    let counted = ran.results.verdicts.iter().filter(|record| record.region.is_some_and(counts));
    let exit = Exit::of_verdicts(counted);
    Ok((ran.results, exit))
}

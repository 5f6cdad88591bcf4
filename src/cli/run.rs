//! `acasxu run`, and the commands that run one stage.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::progress::Progress;
use super::{Exit, output, summary};
use crate::acas::specification::Specification;
use crate::error::{Error, Result};
pub(super) use crate::pipeline::Stage;
use crate::pipeline::{CONFIG_FILE, Part, Pipeline, Shard, Study};
use crate::plot::Models;
use crate::report::region_list;
use crate::results::{Answer, DEMO_NOTICE, Results};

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

    /// Where the regions run
    #[arg(long, value_enum, default_value_t, help_heading = "Cluster options")]
    executor: Executor,

    /// Do only share I of N of the regions, counted from 1, and write no report
    #[arg(long, value_name = "I/N", conflicts_with = "executor", help_heading = "Cluster options")]
    shard: Option<Shard>,

    /// Only draw the maps and write the reports of what the shards did
    #[arg(long, conflicts_with_all = ["executor", "shard"], help_heading = "Cluster options")]
    gather: bool,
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

impl StageArgs {
    /// The study that the config and these options describe.
    pub fn study(&self) -> Result<Study> {
        let mut pipeline = Pipeline::new().demo(self.demo);
        if let Some(file) = self.config_file() {
            pipeline = pipeline.config(file);
        }
        if let Some(folder) = &self.out {
            pipeline = pipeline.out(folder);
        }
        if let Some(folder) = &self.networks {
            pipeline = pipeline.networks(folder);
        }
        for change in &self.set {
            let origin = format!("--set {change}");
            let Some((key, value)) = change.split_once('=') else {
                let fix = "write KEY=VALUE, such as --set model.paper.trees=400";
                return Err(Error::new("there is no `=`").within(origin).fix(fix));
            };
            pipeline = pipeline.set_by(origin, key, value.into());
        }
        if let Some(regions) = &self.regions {
            pipeline = pipeline.set_by("--regions".into(), "regions", regions.clone());
        }
        if let Some(count) = &self.samples {
            pipeline = pipeline.set_by("--samples".into(), "sample.count", count.clone());
        }
        let study = Study::new(&pipeline)?;
        study.notes.iter().for_each(output::note);
        Ok(study)
    }

    fn config_file(&self) -> Option<&Path> {
        let usual = Path::new(CONFIG_FILE);
        self.config.as_deref().or(usual.symlink_metadata().is_ok().then_some(usual))
    }

    /// The command that makes this same study in another process.
    fn command(&self) -> Result<Vec<String>> {
        let mut words: Vec<OsString> = vec![std::env::current_exe().map_err(Error::new)?.into()];
        words.push("run".into());
        let paths = [
            ("--config", self.config_file()),
            ("--out", self.out.as_deref()),
            ("--networks", self.networks.as_deref()),
        ];
        let paths = paths.map(|(flag, path)| (flag, path.map(OsString::from)));
        let texts = [("--regions", self.regions.as_ref()), ("--samples", self.samples.as_ref())];
        let texts = texts.into_iter().chain(self.set.iter().map(|change| ("--set", Some(change))));
        for (flag, value) in
            paths.into_iter().chain(texts.map(|(flag, text)| (flag, text.map(OsString::from))))
        {
            words.extend(value.map(|value| [flag.as_ref(), &*value].join("=".as_ref())));
        }
        let switches = [
            ("--force", self.force),
            ("--demo", self.demo),
            ("--fail-on-violation", self.fail_on_violation),
        ];
        words.extend(switches.iter().filter(|switch| switch.1).map(|switch| switch.0.into()));
        let text = |word: OsString| {
            word.into_string().map_err(|word| {
                Error::new(format!("{} is not UTF-8", word.display())).fix("use another path")
            })
        };
        words.into_iter().map(text).collect()
    }
}

pub(super) fn run(args: Args) -> Result<Exit> {
    let study = start(&args.stage, &Stage::ALL)?;
    if args.executor == Executor::Slurm {
        return submit(&study, &args.stage);
    }
    let whole = if args.gather { Part::Gather } else { Part::Whole };
    let part = args.shard.map_or(whole, Part::Shard);
    execute(&study, Stage::Report, part, &args.stage, true).map(|(_, exit)| exit)
}

pub(super) fn run_stage(stage: Stage, args: StageArgs) -> Result<Exit> {
    execute(&start(&args, &[stage])?, stage, Part::Whole, &args, true).map(|(_, exit)| exit)
}

/// As [`run_stage`], but it prints no results, and gives them to the caller.
pub(super) fn run_stage_quietly(stage: Stage, args: StageArgs) -> Result<(Results, Exit)> {
    execute(&start(&args, &[stage])?, stage, Part::Whole, &args, false)
}

/// The study, with the steps of `own` stages forced if that was asked for.
fn start(args: &StageArgs, own: &[Stage]) -> Result<Study> {
    if args.demo {
        output::note(DEMO_NOTICE);
    }
    let mut study = args.study()?;
    if args.force {
        study.forced = own.to_vec();
    }
    Ok(study)
}

fn execute(
    study: &Study,
    stage: Stage,
    part: Part,
    args: &StageArgs,
    prints: bool,
) -> Result<(Results, Exit)> {
    if args.dry_run {
        summary::print_plan(study, stage, part)?;
        return Ok((Results::default(), Exit::Done));
    }
    let progress = Progress::new();
    let ran = study.run(stage, part, &progress);
    progress.finish();
    let ran = ran?;
    summary::warn(&ran.results);
    if prints {
        summary::print_results(study, stage, part, &ran)?;
    }
    ran.check()?;
    // Violations are a finished study's result, and no failure unless the user says so.
    let exit = if args.fail_on_violation { judge(&ran.results, study) } else { Exit::Done };
    Ok((ran.results, exit))
}

/// The worst verdict in the regions that this run is about.
fn judge(results: &Results, study: &Study) -> Exit {
    let is_asked = |region| study.regions.contains(&region);
    let asked = results.verdicts.iter().filter(|record| record.region.is_some_and(is_asked));
    let answers: Vec<Answer> = asked.map(|record| record.verdict).collect();
    if answers.contains(&Answer::Violated) {
        Exit::Violated
    } else if answers.contains(&Answer::Unknown) {
        Exit::Undecided
    } else {
        Exit::Done
    }
}

fn submit(study: &Study, args: &StageArgs) -> Result<Exit> {
    let jobs = study.slurm_jobs(&args.command()?)?;
    let regions = region_list(&jobs.regions);
    if args.dry_run {
        if study.demo {
            output::print(format_args!("# {DEMO_NOTICE}"))?;
        }
        if let Some(array) = &jobs.array {
            output::print(format_args!("# The job array, for {regions}:\n{array}"))?;
        }
        let after = if jobs.array.is_some() { ", with --dependency=afterany:ARRAY" } else { "" };
        output::print(format_args!("# The job that gathers{after}:\n{}", jobs.gather.trim_end()))?;
        return Ok(Exit::Done);
    }
    let progress = Progress::new();
    let submitted = study.submit(&jobs, &progress);
    progress.finish();
    let submitted = submitted?;
    match submitted.array {
        Some(job) => output::print(format_args!("Submitted job array {job} for {regions}."))?,
        None => output::print("Every region is up to date.")?,
    }
    let (gather, out) = (submitted.gather, study.out().display());
    output::print(format_args!("Submitted job {gather}, which writes the reports in {out}."))?;
    output::print(format_args!("The logs go to {}.", study.slurm_logs().display()))?;
    Ok(Exit::Done)
}

/// A run that has ended, with its models ready to be read.
pub(super) struct Finished {
    pub results: Results,
    pub models: Models<'static>,
    pub specifications: Vec<Specification>,
}

/// Opens the output folder that `args` name. Nothing is run.
pub(super) fn open(args: StageArgs) -> Result<Finished> {
    let study = args.study()?;
    let results = study.stored_results()?;
    let specifications = study.specifications.clone();
    Ok(Finished { specifications, models: study.into_models(&results), results })
}

//! A run as the flags and Python's keywords ask for it, and the way that it ends.

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use acasxu_core::{Cancel, Error, Result};
use serde::Deserialize;

use super::cluster::Jobs;
use super::config::{Override, Part, Request, Stored};
use super::event::{Event, Observer, Stage};
use super::lookup::Lookup;
use super::progress::plan_lines;
use super::run::{RunOutcome, plan, run};
use super::study::Study;
use super::{other_build, usual_config};
use crate::operations::Count;
use crate::operations::values::one_of;
use crate::report;
use crate::results::{DEMO_NOTICE, VerdictRecord};

const HEADING: &str = "Pipeline options";

/// The options of every command that uses the pipeline.
#[derive(Clone, Default, clap::Args, Deserialize)]
#[command(about = None, long_about = None)]
#[serde(default)]
pub struct StageOptions {
    /// How many samples to draw in each region
    #[arg(long, value_name = "N", help_heading = HEADING)]
    pub samples: Option<Count>,

    /// Change any key of the config, such as model.paper.trees=400
    #[arg(long, value_name = "KEY=VALUE", help_heading = HEADING)]
    pub set: Vec<String>,

    /// Use the settings of the last run in the output folder, in place of the config
    #[arg(long, help_heading = HEADING)]
    pub last: bool,

    /// Say what would run and why, and change nothing
    #[arg(long, help_heading = HEADING)]
    pub dry_run: bool,

    /// Repeat this command's own steps, even if they are up to date
    #[arg(long, help_heading = HEADING)]
    pub force: bool,

    /// Use a small built-in policy in place of the networks. It is not ACAS Xu
    #[arg(long, help_heading = HEADING)]
    pub demo: bool,

    /// Exit with 1 if a property is violated, and with 3 if one is undecided
    #[arg(long, help_heading = HEADING)]
    pub fail_on_violation: bool,
}

/// How a run is shared among processes.
#[derive(Clone, Default, clap::Args, Deserialize)]
#[command(about = None, long_about = None, next_help_heading = "Cluster options")]
#[serde(default)]
pub struct ClusterOptions {
    /// Where the regions run: in this process, or as a job array with the resources of `[slurm]` in
    /// the config [default: local]
    #[arg(long, value_parser = one_of::<Executor>(&["local", "slurm"]))]
    executor: Option<Executor>,

    /// Do every Nth region, starting with the Ith, and write no report
    #[arg(long, value_name = "I/N", conflicts_with = "executor")]
    shard: Option<String>,

    /// After all shards have ended, do the remaining steps and write the reports
    #[arg(long, conflicts_with_all = ["executor", "shard"])]
    gather: bool,

    /// Read the settings from standard input, as a Slurm job does those that it was submitted with
    #[arg(long, hide = true, conflicts_with = "executor")]
    #[serde(skip)]
    submitted: bool,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Executor {
    Local,
    Slurm,
}

/// A request to bring a stage of the study up to date.
#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct RunRequest {
    /// The stage. With none it is the whole study.
    pub stage: Option<Stage>,
    /// The config, the folders and the regions.
    #[serde(flatten)]
    pub lookup: Lookup,
    /// What changes the config, and what is done again.
    #[serde(flatten)]
    pub options: StageOptions,
    /// This process's part of the run.
    #[serde(flatten)]
    pub cluster: ClusterOptions,
    /// The `acasxu` program, for the jobs of a cluster and for measuring memory.
    pub program: Option<PathBuf>,
    /// Stops the run.
    #[serde(skip)]
    pub cancel: Cancel,
}

/// The settings on standard input, which stand for the config `file` as it once was.
fn submitted_settings(file: &Path) -> Result<Stored> {
    let text = std::io::read_to_string(std::io::stdin()).map_err(Error::new)?;
    Ok(Stored { text, file: file.into(), base: file.parent().unwrap_or(file).into() })
}

/// What came of a [`RunRequest`].
pub enum Ending {
    /// Nothing ran here. These lines say what would run, or which jobs were submitted.
    Planned(Vec<String>),
    /// The steps were taken.
    Ran(Box<RunOutcome>),
}

impl RunRequest {
    /// The stage that is to be brought up to date.
    pub fn goal(&self) -> Stage {
        self.stage.unwrap_or(Stage::Report)
    }

    pub(crate) fn is_slurm(&self) -> bool {
        self.cluster.executor == Some(Executor::Slurm)
    }

    pub(crate) fn request(&self) -> Result<Request> {
        let Self { lookup, options, cluster, .. } = self;
        let mut overrides =
            options.set.iter().map(|set| Override::parse(set)).collect::<Result<Vec<_>>>()?;
        let regions =
            lookup.wanted_regions().map(|all| Vec::from_iter(all.iter().map(|r| r.to_string())));
        overrides.extend(regions.map(|all| Override::new("--regions", "regions", all.join(","))));
        overrides.extend(options.samples.map(|n| Override::new("--samples", "sample.count", n.0)));
        let own: RangeInclusive<Stage> = self.stage.map_or(Stage::ALL, |stage| stage..=stage);
        let unsharded = if cluster.gather { Part::Gather } else { Part::Whole };
        let config = lookup.config.clone().or_else(usual_config);
        let submitted = config.as_deref().filter(|_| cluster.submitted).map(submitted_settings);
        Ok(Request {
            stored: submitted.transpose()?,
            keeps_models: self.stage > Some(Stage::Train),
            dry_run: options.dry_run,
            config,
            out: lookup.out.clone(),
            networks: lookup.networks.clone(),
            overrides,
            demo: options.demo,
            forced: options.force.then_some(own),
            part: cluster.shard.as_deref().map_or(Ok(unsharded), Part::shard)?,
            last: options.last,
            program: self.program.clone(),
            cancel: self.cancel.clone(),
            ..Request::default()
        })
    }

    /// The study that it describes.
    pub fn study(&self) -> Result<Study> {
        Study::new(self.request()?)
    }

    /// Runs `study`, submits it, or says what would run. `observer` hears how it goes.
    pub fn run(&self, study: &Study, observer: Observer) -> Result<Ending> {
        let demo = study.request.demo.then_some(DEMO_NOTICE);
        study
            .notes
            .iter()
            .map(String::as_str)
            .chain(demo)
            .for_each(|note| observer(Event::Note(note)));
        if self.is_slurm() {
            let extra = self.options.fail_on_violation.then_some("--fail-on-violation");
            let jobs = Jobs::new(study, extra, observer)?;
            let said = if self.options.dry_run { jobs.listing() } else { jobs.submit(observer)? };
            return Ok(Ending::Planned(vec![said]));
        }
        let stored = other_build::results(study, self.goal())?;
        if self.options.dry_run {
            if let Some(results) = stored {
                return Ok(Ending::Planned(Vec::from_iter(results.release_note())));
            }
            let mut lines = plan_lines(&plan(study, self.goal(), observer)?);
            lines.extend(lines.is_empty().then(|| "Everything is up to date.".into()));
            return Ok(Ending::Planned(demo.map(String::from).into_iter().chain(lines).collect()));
        }
        let outcome = match stored {
            Some(results) => other_build::show(study, results, self.goal(), observer)?,
            None => run(study, self.goal(), observer)?,
        };
        if outcome.reported {
            let assumed = super::summary::assumptions([&outcome.results]);
            assumed.iter().for_each(|note| observer(Event::Note(note)));
            report::caveats(&outcome.results)
                .iter()
                .for_each(|text| observer(Event::Warning(text)));
        }
        Ok(Ending::Ran(outcome.into()))
    }

    /// The verdicts that count as a failure unless they hold. Violations are a finished study's
    /// result, so there are none unless the user says so.
    pub fn required<'a>(&self, study: &Study, outcome: &'a RunOutcome) -> Vec<&'a VerdictRecord> {
        let counts = |region| self.options.fail_on_violation && study.regions.contains(&region);
        outcome.results.verdicts.iter().filter(|each| each.region.is_some_and(counts)).collect()
    }
}

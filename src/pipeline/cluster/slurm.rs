//! Running a study on a Slurm cluster: a job array over regions, then a job that gathers them.

use std::path::PathBuf;

use acasxu_core::{Error, Result, files};
use acasxu_domain::Region;

use super::sbatch::{Job, directive, log_pattern, sbatch, text_of};
use crate::pipeline::config::Request;
use crate::pipeline::event::{Observer, Stage};
use crate::pipeline::steps::{self, Plan};
use crate::pipeline::study::Study;
use crate::pipeline::{reports, run};
use crate::report::region_list;
use crate::results::DEMO_NOTICE;

/// The batch scripts that finish a study or a sweep.
pub(crate) struct Jobs<'a> {
    study: &'a Study,
    /// What the array does, such as `region 3_3`.
    about: String,
    /// The array with a task for each shard that is not up to date, if there are any.
    array: Option<String>,
    /// The job that takes the steps of several regions, and writes the reports.
    gather: String,
    logs: PathBuf,
    /// The networks that the array needs.
    networks: Vec<(&'a Study, Vec<Region>)>,
}

/// Work that is split into shards.
pub(crate) struct Shards<'a> {
    /// The program and its arguments, but for `--shard` and `--gather`.
    pub command: Vec<String>,
    pub count: usize,
    /// Those that are not up to date, counted from 1.
    pub due: Vec<usize>,
    pub about: String,
    pub networks: Vec<(&'a Study, Vec<Region>)>,
}

impl<'a> Jobs<'a> {
    /// The scripts for what a study has still to do. Each job also gets the flag `extra`.
    pub fn new(study: &'a Study, extra: Option<&str>, observer: Observer) -> Result<Self> {
        steps::check_sources(study, Stage::Report).map_err(|refusal| *refusal.error)?;
        reports::check_replaceable(study)?;
        let plan = Plan::new(study, Some(Stage::Report))?;
        run::compare_with_last(study, &plan, Stage::Report, observer);
        let regions = Vec::from_iter(plan.due_regions());
        let due = (1..).zip(&study.regions).filter(|(_, region)| regions.contains(region));
        let shards = Shards {
            command: command("run", &study.request, extra)?,
            count: study.regions.len(),
            due: due.map(|(number, _)| number).collect(),
            about: region_list(&regions),
            networks: vec![(study, regions)],
        };
        Self::of(study, shards)
    }

    /// The scripts for `shards`, with the resources and the output folder of `study`.
    pub(in crate::pipeline) fn of(study: &'a Study, shards: Shards<'a>) -> Result<Self> {
        let Shards { command: words, count, due, about, networks } = shards;
        let (settings, logs) = (&study.config.slurm, study.folder.state("slurm"));
        let resources =
            settings.resources().map_err(|e| study.config.document.locate(&["slurm"], e))?;
        let here = std::env::current_dir().map_err(Error::new)?;
        let command = shlex::try_join(words.iter().map(String::as_str)).map_err(Error::new)?;
        let script = |own: &[String], log: &str, part: &str| -> Result<String> {
            let log = format!("--output={}/{log}.log", log_pattern(&here.join(&logs))?);
            let options = own.iter().chain([&log]).chain(&resources);
            let directives = options.map(|option| directive(option)).collect::<Result<String>>()?;
            let (here, cpus) =
                (shlex::try_quote(text_of(&here)?).map_err(Error::new)?, settings.cpus);
            Ok(format!(
                "#!/bin/sh\n{directives}cd {here} || exit 2\nexec {command} --threads {cpus} {part}\n"
            ))
        };
        let range = |tasks: &[usize]| match tasks {
            [first, .., last] => format!("{first}-{last}"),
            _ => tasks[0].to_string(),
        };
        let tasks = Vec::from_iter(due.chunk_by(|a, b| a + 1 == *b).map(range));
        let limit = settings.max_running.map(|most| format!("%{most}")).unwrap_or_default();
        let own = ["--job-name=acasxu".into(), format!("--array={}{limit}", tasks.join(","))];
        let shard = format!("--shard \"$SLURM_ARRAY_TASK_ID\"/{count}");
        let array = Some(script(&own, "%A_%a", &shard)?).filter(|_| !due.is_empty());
        let gather = script(&["--job-name=acasxu-gather".into()], "%j-gather", "--gather")?;
        Ok(Self { study, about, array, gather, logs, networks })
    }

    /// The scripts, each under a comment that says what it is for.
    pub fn listing(&self) -> String {
        let (regions, gather) = (&self.about, self.gather.trim_end());
        let notice =
            if self.study.request.demo { format!("# {DEMO_NOTICE}\n") } else { String::new() };
        match &self.array {
            Some(array) => format!(
                "{notice}# The job array, for {regions}:\n{array}\n\
                 # The job that gathers, with --dependency=afterany:ARRAY:\n{gather}"
            ),
            None => format!("{notice}# The job that gathers:\n{gather}"),
        }
    }

    /// Submits the scripts, and says which jobs they became.
    pub fn submit(&self, observer: Observer) -> Result<String> {
        // Compute nodes are often offline.
        for (study, regions) in &self.networks {
            study.oracles.fetch(regions, observer)?;
        }
        std::fs::create_dir_all(&self.logs).map_err(|e| files::write_error(&self.logs, &e))?;
        let array = self.array.as_deref().map(|script| sbatch(script, &[])).transpose()?;
        let mut after = Vec::new();
        if let Some(Job { number, cluster }) = &array {
            // The report is wanted, with its list of what is missing, even if a task fails.
            after.push(format!("--dependency=afterany:{number}"));
            // A job's number means nothing on another cluster.
            after.extend(cluster.iter().map(|name| format!("--clusters={name}")));
        }
        let gather = sbatch(&self.gather, &after).map_err(|error| match &array {
            Some(job) => error.within(format!("job array {job} is submitted, but not its report")),
            None => error,
        })?;
        let first = match array {
            Some(job) => format!("Submitted job array {job} for {}.", self.about),
            None => "Every region is up to date.".into(),
        };
        let (out, logs) = (self.study.out().display(), self.logs.display());
        Ok(format!(
            "{first}\nSubmitted job {gather}, which writes the reports in {out}.\nThe logs go to {logs}."
        ))
    }
}

/// The command that makes the same request in another process, in the present folder.
pub(crate) fn command(verb: &str, request: &Request, extra: Option<&str>) -> Result<Vec<String>> {
    // Every field is named, so that a new one cannot be forgotten.
    let Request {
        config,
        out,
        networks,
        overrides,
        demo,
        forced,
        last,
        added: _,
        part: _,
        cancel: _,
        stored: _,
        program,
    } = request;
    let program =
        program.as_ref().ok_or_else(|| Error::new("the acasxu program cannot be found"))?;
    let mut words = vec![text_of(program)?.to_owned(), verb.into()];
    for (flag, path) in [("config", config), ("out", out), ("networks", networks)] {
        words.extend(
            path.as_deref().map(text_of).transpose()?.map(|path| format!("--{flag}={path}")),
        );
    }
    words.extend(overrides.iter().map(|set| format!("--set={}={}", set.key, set.value)));
    words.extend(demo.then(|| "--demo".into()));
    words.extend(forced.as_ref().map(|_| "--force".into()));
    words.extend(last.then(|| "--last".into()));
    words.extend(extra.map(String::from));
    Ok(words)
}

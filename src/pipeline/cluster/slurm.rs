//! Running a study on a Slurm cluster: a job array over regions, then a job that gathers them.

use std::path::{Path, PathBuf};

use acasxu_core::secrets::without_passwords;
use acasxu_core::{Error, Result, files};
use acasxu_domain::Region;
use toml::Table;

use super::sbatch::{Job, Script, directive, log_pattern, sbatch, text_of};
use crate::pipeline::config::CONFIG_FILE;
use crate::pipeline::event::{Observer, Stage};
use crate::pipeline::steps::{self, Plan};
use crate::pipeline::study::Study;
use crate::pipeline::{reports, run, trust};
use crate::report::region_list;
use crate::results::DEMO_NOTICE;

/// The batch scripts that finish a study or a sweep.
pub(crate) struct Jobs<'a> {
    study: &'a Study,
    /// What the array does, such as `region 3_3`.
    about: String,
    /// The array with a task for each shard that is not up to date, if there are any.
    array: Option<Script>,
    /// The job that takes the steps of several regions, and writes the reports.
    gather: Script,
    logs: PathBuf,
    /// The networks that the array needs.
    networks: Vec<(&'a Study, Vec<Region>)>,
}

/// Work that is split into shards.
pub(crate) struct Shards<'a> {
    /// `run` or `sweep`.
    pub verb: &'a str,
    /// The flags that are no part of a request.
    pub flags: Vec<String>,
    /// The config, with the overrides filled in.
    pub settings: Table,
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
            verb: "run",
            flags: Vec::from_iter(extra.map(String::from)),
            settings: study.config.table().clone(),
            count: study.regions.len(),
            due: due.map(|(number, _)| number).collect(),
            about: region_list(&regions),
            networks: vec![(study, regions)],
        };
        Self::of(study, shards)
    }

    /// The scripts for `shards`, with the resources and the output folder of `study`.
    pub(in crate::pipeline) fn of(study: &'a Study, shards: Shards<'a>) -> Result<Self> {
        let Shards { verb, flags, settings, count, due, about, networks } = shards;
        let studies = Vec::from_iter(networks.iter().map(|(study, _)| *study));
        studies.iter().try_for_each(|study| trust::check_jobs(study))?;
        let (input, exports) = (here_document(settings), exports(&studies)?);
        let words = [command(verb, study)?, flags].concat();
        let (settings, logs) = (&study.config.slurm, study.folder.state("slurm"));
        let resources =
            settings.resources().map_err(|e| study.config.document.locate(&["slurm"], e))?;
        let is_stated = |key: &str| {
            study.request.stored.is_some() || study.config.document.is_stated(&["slurm", key])
        };
        let defaults = settings.defaults(is_stated)?;
        let here = std::env::current_dir().map_err(Error::new)?;
        let command = shlex::try_join(words.iter().map(String::as_str)).map_err(Error::new)?;
        let script = |own: &[String], log: &str, part: &str| -> Result<Script> {
            let log = format!("--output={}/{log}.log", log_pattern(&here.join(&logs))?);
            let mut options = [own, &[log], &resources].concat();
            let directives = options.iter().map(|it| directive(it)).collect::<Result<String>>()?;
            options.retain(|option| !defaults.contains(option));
            let (here, cpus) =
                (shlex::try_quote(text_of(&here)?).map_err(Error::new)?, settings.cpus);
            let text = format!(
                "#!/bin/sh\n{directives}cd {here} || exit 2\n{exports}\
                 exec {command} --threads {cpus} {part} {input}\n"
            );
            Ok(Script { text, options })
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
        let (regions, gather) = (&self.about, self.gather.text.trim_end());
        let notice =
            if self.study.request.demo { format!("# {DEMO_NOTICE}\n") } else { String::new() };
        without_passwords(&match &self.array {
            Some(Script { text: array, .. }) => format!(
                "{notice}# The job array, for {regions}:\n{array}\n\
                 # The job that gathers, with --dependency=afterany:ARRAY:\n{gather}"
            ),
            None => format!("{notice}# The job that gathers:\n{gather}"),
        })
    }

    /// Submits the scripts, and says which jobs they became.
    pub fn submit(&self, observer: Observer) -> Result<String> {
        // Compute nodes are often offline.
        for (study, regions) in &self.networks {
            study.oracles.fetch(regions, observer)?;
        }
        std::fs::create_dir_all(&self.logs).map_err(|e| files::write_error(&self.logs, &e))?;
        let array = self.array.as_ref().map(|script| sbatch(script, &[])).transpose()?;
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

/// The command that makes the same request in another process, in the present folder. It reads
/// the settings from standard input, so that later edits of the config do not reach it.
fn command(verb: &str, study: &Study) -> Result<Vec<String>> {
    let request = &study.request;
    let program = request.program.as_ref();
    let program = program.ok_or_else(|| Error::new("the acasxu program cannot be found"))?;
    let mut words = vec![text_of(program)?.to_owned(), verb.into(), "--submitted".into()];
    let name = request.config.as_deref().and_then(Path::file_name);
    let config = request.base().join(name.unwrap_or(CONFIG_FILE.as_ref()));
    let networks = request.networks.as_deref();
    for (flag, path) in
        [("config", Some(&*config)), ("out", Some(study.out())), ("networks", networks)]
    {
        words.extend(path.map(text_of).transpose()?.map(|path| format!("--{flag}={path}")));
    }
    words.extend(request.demo.then(|| "--demo".into()));
    words.extend(request.forced.as_ref().map(|_| "--force".into()));
    Ok(words)
}

/// `settings` as a shell's here-document. The jobs download nothing, so need no mirror's password.
fn here_document(mut settings: Table) -> String {
    if let Some(mirrors) = settings.get_mut("networks").and_then(|all| all.get_mut("mirrors")) {
        *mirrors = without_passwords(&mirrors.to_string()).parse().unwrap_or("".into());
    }
    let text = settings.to_string();
    let mut end = "END_OF_SETTINGS".to_owned();
    while text.contains(&end) {
        end.push('_');
    }
    format!("<<'{end}'\n{text}{end}")
}

/// Lines that give a job the programs that were found at submission, since a site may pass on no
/// environment.
fn exports(studies: &[&Study]) -> Result<String> {
    let starts_programs = studies.iter().any(|study| {
        study.config.models.iter().any(|model| trust::starts_program(study, &model.name))
    });
    let of_learners = ["PATH", "PYTHONPATH", "ACASXU_PYTHON"].into_iter();
    let mut lines = String::new();
    for name in of_learners.filter(|_| starts_programs).chain(["ORT_DYLIB_PATH"]) {
        if let Ok(value) = std::env::var(name) {
            lines += &format!("export {name}={}\n", shlex::try_quote(&value).map_err(Error::new)?);
        }
    }
    Ok(lines)
}

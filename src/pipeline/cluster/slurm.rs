//! Running a study on a Slurm cluster: a job array over regions, then a job that gathers them.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::acas::Region;
use crate::error::{Error, Result};
use crate::files;
use crate::pipeline::config::{Request, SlurmSettings};
use crate::pipeline::event::{Observer, Stage};
use crate::pipeline::reports;
use crate::pipeline::steps::{self, Plan};
use crate::pipeline::study::Study;
use crate::report::region_list;
use crate::results::DEMO_NOTICE;

/// The batch scripts that finish a study.
pub(crate) struct Jobs<'a> {
    study: &'a Study,
    /// The regions that are not up to date.
    regions: Vec<Region>,
    /// The array with a task for each of them, if there are any.
    array: Option<String>,
    /// The job that takes the steps of several regions, and writes the reports.
    gather: String,
    logs: PathBuf,
}

impl<'a> Jobs<'a> {
    /// The scripts for what is still to do. Each job also gets the flag `extra`.
    pub fn new(study: &'a Study, extra: Option<&str>) -> Result<Self> {
        steps::check_sources(study, Stage::Report)?;
        let regions = Vec::from_iter(Plan::new(study, Some(Stage::Report))?.due_regions());
        let (settings, logs) = (&study.config.slurm, study.folder.state("slurm"));
        let resources =
            resources(settings).map_err(|e| study.config.document.blame(&["slurm"], e))?;
        let here = std::env::current_dir().map_err(Error::new)?;
        let mut words = command(&study.request)?;
        words.extend(extra.map(String::from));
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
        let tasks = (1..).zip(&study.regions).filter(|(_, region)| regions.contains(region));
        let tasks: Vec<String> = tasks.map(|(task, _): (usize, _)| task.to_string()).collect();
        let limit = settings.max_running.map(|most| format!("%{most}")).unwrap_or_default();
        let own = ["--job-name=acasxu".into(), format!("--array={}{limit}", tasks.join(","))];
        let shard = format!("--shard \"$SLURM_ARRAY_TASK_ID\"/{}", study.regions.len());
        let array = Some(script(&own, "%A_%a", &shard)?).filter(|_| !regions.is_empty());
        let gather = script(&["--job-name=acasxu-gather".into()], "%j-gather", "--gather")?;
        Ok(Self { study, regions, array, gather, logs })
    }

    /// The scripts, each under a comment that says what it is for.
    pub fn listing(&self) -> String {
        let (regions, gather) = (region_list(&self.regions), self.gather.trim_end());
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
        reports::check_replaceable(self.study)?;
        // Compute nodes are often offline.
        self.study.oracles.fetch(&self.regions, observer)?;
        std::fs::create_dir_all(&self.logs).map_err(|e| files::write_error(&self.logs, &e))?;
        let array = self.array.as_deref().map(|script| sbatch(script, None)).transpose()?;
        // The report is wanted, with its list of what is missing, even if a task fails.
        let dependency = array.as_ref().map(|job| format!("--dependency=afterany:{job}"));
        let gather = sbatch(&self.gather, dependency).map_err(|error| match &array {
            Some(job) => error.within(format!("job array {job} is submitted, but not its report")),
            None => error,
        })?;
        let first = match array {
            Some(job) => format!("Submitted job array {job} for {}.", region_list(&self.regions)),
            None => "Every region is up to date.".into(),
        };
        let (out, logs) = (self.study.out().display(), self.logs.display());
        Ok(format!(
            "{first}\nSubmitted job {gather}, which writes the reports in {out}.\nThe logs go to {logs}."
        ))
    }
}

/// The command that makes the same request in another process, in the present folder.
fn command(request: &Request) -> Result<Vec<String>> {
    // Every field is named, so that a new one cannot be forgotten.
    let Request { config, out, networks, overrides, demo, forced, added: _, part: _, cancel: _ } =
        request;
    let program = std::env::current_exe().map_err(Error::new)?;
    let mut words = vec![text_of(&program)?.to_owned(), "run".into()];
    for (flag, path) in [("config", config), ("out", out), ("networks", networks)] {
        words.extend(
            path.as_deref().map(text_of).transpose()?.map(|path| format!("--{flag}={path}")),
        );
    }
    words.extend(overrides.iter().map(|set| format!("--set={}={}", set.key, set.value)));
    words.extend(demo.then(|| "--demo".into()));
    words.extend(forced.as_ref().map(|_| "--force".into()));
    Ok(words)
}

/// The options that `[slurm]` stands for.
fn resources(settings: &SlurmSettings) -> Result<Vec<String>> {
    let plain = |value: &toml::Value| value.as_str().map_or(value.to_string(), String::from);
    let time = plain(&settings.time);
    let is_slurms =
        !time.is_empty() && time.chars().all(|c| c.is_ascii_digit() || ":-".contains(c));
    let time = match humantime::parse_duration(&time) {
        _ if is_slurms => time,
        Ok(time) => time.as_secs().div_ceil(60).max(1).to_string(),
        Err(_) => {
            let error = Error::new(format!("`{time}` is not a length of time"));
            return Err(error.fix("write such as \"30m\", \"2h\" or \"01:30:00\"").at_key("time"));
        }
    };
    let memory = plain(&settings.memory).to_uppercase().replace(' ', "");
    let memory = memory.trim_end_matches("IB").trim_end_matches('B');
    if memory.strip_suffix(['K', 'M', 'G', 'T']).unwrap_or(memory).parse::<u64>().is_err() {
        let error = Error::new(format!("{} is not an amount of memory", settings.memory));
        return Err(error.fix("write such as \"500M\" or \"2G\"").at_key("memory"));
    }
    if let Some(option) = settings.options.0.iter().find(|option| !option.starts_with("--")) {
        let error = Error::new(format!("`{option}` is not an option of sbatch"));
        return Err(error.fix("write each in its long form, as \"--qos=short\"").at_key("options"));
    }
    let mut options = vec![
        format!("--time={time}"),
        format!("--mem={memory}"),
        format!("--cpus-per-task={}", settings.cpus),
    ];
    options.extend(settings.partition.iter().map(|name| format!("--partition={name}")));
    options.extend(settings.account.iter().map(|name| format!("--account={name}")));
    options.extend(settings.options.0.iter().cloned());
    Ok(options)
}

/// An `#SBATCH` line. No shell reads it: `sbatch` has simpler rules of its own for quotes.
fn directive(option: &str) -> Result<String> {
    if option.contains(char::is_control) {
        return Err(Error::new(format!("{option:?} cannot be written on one line for sbatch"))
            .fix("remove the line break or control character"));
    }
    let is_plain = |c: char| c.is_alphanumeric() || "-_=/.,:%+".contains(c);
    if option.chars().all(is_plain) {
        return Ok(format!("#SBATCH {option}\n"));
    }
    Ok(format!("#SBATCH \"{}\"\n", option.replace('\\', "\\\\").replace('"', "\\\"")))
}

/// A folder's path as Slurm's patterns for log files spell it.
fn log_pattern(folder: &Path) -> Result<String> {
    let text = text_of(folder)?;
    if text.contains('\\') {
        return Err(Error::new("Slurm cannot write logs to a path with a backslash")
            .in_file(folder)
            .fix("choose another folder with --out"));
    }
    Ok(text.replace('%', "%%"))
}

fn text_of(path: &Path) -> Result<&str> {
    path.to_str().ok_or_else(|| {
        Error::new("the path is not UTF-8").in_file(path).fix("work in another folder")
    })
}

/// Submits a script and gives its job's number.
fn sbatch(script: &str, option: Option<String>) -> Result<String> {
    let run = || {
        let mut sbatch = Command::new("sbatch");
        sbatch.arg("--parsable").args(option);
        sbatch.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = sbatch.spawn()?;
        // If it stops reading, what it prints says why.
        let _ = child.stdin.take().map(|mut input| input.write_all(script.as_bytes()));
        child.wait_with_output()
    };
    let output = run().map_err(|error| {
        Error::new(format!("`sbatch` cannot be started: {error}"))
            .fix("run this on a cluster's login node, or use --shard with another scheduler")
    })?;
    let printed = String::from_utf8_lossy(&output.stdout);
    let job = printed.lines().last().and_then(|line| line.split(';').next()).unwrap_or_default();
    if output.status.success() && job.trim().parse::<u64>().is_ok() {
        return Ok(job.trim().to_owned());
    }
    let complaint = String::from_utf8_lossy(&output.stderr);
    Err(Error::new(format!("`sbatch` refused the job: {}", complaint.trim()))
        .fix("check [slurm] in the config against `sinfo`; --dry-run prints the scripts"))
}

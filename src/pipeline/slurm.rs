//! Running a study on a Slurm cluster: a job array over regions, then a job that gathers them.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use super::config::SlurmSettings;
use super::event::{Observer, Stage};
use super::run::Part;
use super::study::Study;
use crate::acas::Region;
use crate::error::{Error, Result};
use crate::files;

/// The batch scripts that finish a study.
pub(crate) struct Jobs {
    /// The regions that are not up to date.
    pub regions: Vec<Region>,
    /// The array with a task for each of them, if there are any.
    pub array: Option<String>,
    /// The job that draws the maps and writes the reports.
    pub gather: String,
}

/// The numbers that Slurm gave the jobs.
pub(crate) struct Submitted {
    pub array: Option<String>,
    pub gather: String,
}

impl Study {
    pub(crate) fn slurm_logs(&self) -> PathBuf {
        self.folder.state("slurm")
    }

    /// The scripts for what is still to do. `command` is the program and the arguments that make
    /// this same study when they are run in the present folder.
    pub(crate) fn slurm_jobs(&self, command: &[String]) -> Result<Jobs> {
        let mut regions: Vec<Region> =
            self.plan(Stage::Report, Part::Whole)?.iter().filter_map(|step| step.region).collect();
        regions.dedup();
        let here = std::env::current_dir().map_err(Error::new)?;
        let logs = here.join(self.slurm_logs());
        let command: Vec<String> = command.iter().map(|word| quote(word)).collect::<Result<_>>()?;
        let script = |name: &str, log: &str, array: Option<String>, last: &str| -> Result<String> {
            let mut options = vec![format!("--job-name={name}")];
            options.extend(array);
            options.push(format!("--output={}/{log}.log", log_pattern(&logs)?));
            options.extend(
                resources(&self.config.slurm)
                    .map_err(|(key, error)| self.config.source.blame(&["slurm", key], error))?,
            );
            let directives: Result<String> = options.iter().map(|o| directive(o)).collect();
            let (here, command) = (quote(text_of(&here)?)?, command.join(" "));
            let threads = self.config.slurm.cpus;
            Ok(format!(
                "#!/bin/sh\n{}cd {here} || exit 2\nexec {command} --threads {threads} {last}\n",
                directives?
            ))
        };
        let tasks = self.regions.iter().zip(1..).filter(|(region, _)| regions.contains(region));
        let tasks: Vec<String> = tasks.map(|(_, task): (_, usize)| task.to_string()).collect();
        let limit = self.config.slurm.max_running.map(|most| format!("%{most}"));
        let array = format!("--array={}{}", tasks.join(","), limit.unwrap_or_default());
        let shard = format!("--shard \"$SLURM_ARRAY_TASK_ID\"/{}", self.regions.len());
        let array = script("acasxu", "%A_%a", Some(array), &shard)?;
        Ok(Jobs {
            array: (!regions.is_empty()).then_some(array),
            gather: script("acasxu-gather", "%j-gather", None, "--gather")?,
            regions,
        })
    }

    /// Submits the scripts. The networks are fetched first, as compute nodes are often offline.
    pub(crate) fn submit(&self, jobs: &Jobs, observer: &dyn Observer) -> Result<Submitted> {
        self.check_reports_are_ours()?;
        self.oracles.fetch(&jobs.regions, observer)?;
        let logs = self.slurm_logs();
        std::fs::create_dir_all(&logs).map_err(|error| files::write_error(&logs, &error))?;
        let array = jobs.array.as_deref().map(|script| sbatch(script, None)).transpose()?;
        // The report is wanted, with its list of what is missing, even if a task fails.
        let dependency = array.as_ref().map(|job| format!("--dependency=afterany:{job}"));
        let gather = sbatch(&jobs.gather, dependency).map_err(|error| match &array {
            Some(job) => error.within(format!("job array {job} is submitted, but not its report")),
            None => error,
        })?;
        Ok(Submitted { array, gather })
    }
}

/// The options that `[slurm]` stands for, or the key at fault.
fn resources(settings: &SlurmSettings) -> Result<Vec<String>, (&'static str, Error)> {
    let plain = |value: &toml::Value| value.as_str().map_or(value.to_string(), String::from);
    let time = plain(&settings.time);
    let is_slurms =
        !time.is_empty() && time.chars().all(|c| c.is_ascii_digit() || ":-".contains(c));
    let time = match humantime::parse_duration(&time) {
        _ if is_slurms => time,
        Ok(time) => time.as_secs().div_ceil(60).max(1).to_string(),
        Err(_) => {
            let error = Error::new(format!("`{time}` is not a length of time"));
            return Err(("time", error.fix("write such as \"30m\", \"2h\" or \"01:30:00\"")));
        }
    };
    let memory = plain(&settings.memory).to_uppercase().replace(' ', "");
    let memory = memory.trim_end_matches("IB").trim_end_matches('B');
    if memory.strip_suffix(['K', 'M', 'G', 'T']).unwrap_or(memory).parse::<u64>().is_err() {
        let error = Error::new(format!("{} is not an amount of memory", settings.memory));
        return Err(("memory", error.fix("write such as \"500M\" or \"2G\"")));
    }
    if let Some(option) = settings.options.0.iter().find(|option| !option.starts_with("--")) {
        let error = Error::new(format!("`{option}` is not an option of sbatch"));
        return Err(("options", error.fix("write each in its long form, as \"--qos=short\"")));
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

fn quote(word: &str) -> Result<String> {
    shlex::try_quote(word).map(String::from).map_err(Error::new)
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

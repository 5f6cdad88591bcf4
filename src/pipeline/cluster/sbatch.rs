//! Speaking to `sbatch`.

use std::fmt;
use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

use acasxu_core::{Error, Result};

/// A job that Slurm has accepted.
pub(super) struct Job {
    pub number: u64,
    /// Where it went, at a site with several clusters.
    pub cluster: Option<String>,
}

impl fmt::Display for Job {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.number)?;
        self.cluster.iter().try_for_each(|name| write!(f, " on cluster {name}"))
    }
}

/// An `#SBATCH` line. No shell reads it: `sbatch` has simpler rules of its own for quotes.
pub(super) fn directive(option: &str) -> Result<String> {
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
pub(super) fn log_pattern(folder: &Path) -> Result<String> {
    let text = text_of(folder)?;
    if text.contains('\\') {
        return Err(Error::new("Slurm cannot write logs to a path with a backslash")
            .in_file(folder)
            .fix("choose another folder with --out"));
    }
    Ok(text.replace('%', "%%"))
}

pub(super) fn text_of(path: &Path) -> Result<&str> {
    path.to_str().ok_or_else(|| {
        Error::new("the path is not UTF-8").in_file(path).fix("work in another folder")
    })
}

/// A batch script.
pub(super) struct Script {
    pub text: String,
    /// Those of its options that must hold. An `SBATCH_` variable wins over a line of the script,
    /// and only the command line wins over that.
    pub options: Vec<String>,
}

/// Submits a script, with `more` options that take the place of its own.
pub(super) fn sbatch(script: &Script, more: &[String]) -> Result<Job> {
    let run = || {
        let mut sbatch = Command::new("sbatch");
        sbatch.arg("--parsable").args(&script.options).args(more);
        // These would make an array of the job that gathers, and take the errors out of the log.
        sbatch.env_remove("SBATCH_ARRAY_INX").env_remove("SBATCH_ERROR");
        sbatch.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = sbatch.spawn()?;
        // If it stops reading, what it prints says why.
        let _ = child.stdin.take().map(|mut input| input.write_all(script.text.as_bytes()));
        child.wait_with_output()
    };
    let output = run().map_err(|error| {
        Error::new(format!("`sbatch` cannot be started: {error}"))
            .fix("run this on a cluster's login node, or use --shard with another scheduler")
    })?;
    let printed = String::from_utf8_lossy(&output.stdout);
    // A site's wrapper may print lines of its own.
    let job = printed.lines().rev().find_map(|line| {
        let mut parts = line.trim().split(';');
        Some(Job { number: parts.next()?.parse().ok()?, cluster: parts.next().map(String::from) })
    });
    if let Some(job) = job.filter(|_| output.status.success()) {
        return Ok(job);
    }
    let complaint = String::from_utf8_lossy(&output.stderr);
    Err(Error::new(format!("`sbatch` refused the job: {}", complaint.trim()))
        .fix("check [slurm] in the config against `sinfo`; --dry-run prints the scripts"))
}

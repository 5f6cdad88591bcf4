//! `[slurm]`, and the options of `sbatch` that it stands for.

use std::num::NonZeroU16;

use acasxu_core::{Error, Result};
use serde::Deserialize;
use toml::Value;

use crate::operations::values::Names;

const MEMORY_OPTIONS: [&str; 3] = ["--mem", "--mem-per-cpu", "--mem-per-gpu"];
/// These would run other work than the jobs are written for.
const OUR_OPTIONS: [&str; 2] = ["--array", "--wrap"];

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct SlurmSettings {
    partition: Option<String>,
    account: Option<String>,
    /// A length of time, or Slurm's own `hours:minutes:seconds`.
    time: Value,
    /// An amount, or `"none"`.
    memory: Value,
    /// It takes the place of `memory`.
    memory_per_cpu: Option<Value>,
    pub cpus: NonZeroU16,
    pub max_running: Option<NonZeroU16>,
    /// More options for `sbatch`.
    #[serde(default)]
    options: Names,
}

impl SlurmSettings {
    /// What each job asks for.
    pub fn resources(&self) -> Result<Vec<String>> {
        let own = self.own_options().map_err(|error| error.at_key("options"))?;
        let mut options = vec![format!("--time={}", self.time()?)];
        // Slurm refuses a job that asks for memory in two ways.
        if !own.iter().any(|option| MEMORY_OPTIONS.contains(&name_of(option))) {
            options.extend(match &self.memory_per_cpu {
                Some(each) => memory("memory_per_cpu", "--mem-per-cpu", each)?,
                None => memory("memory", "--mem", &self.memory)?,
            });
        }
        options.push(format!("--cpus-per-task={}", self.cpus));
        options.extend(self.partition.iter().map(|name| format!("--partition={name}")));
        options.extend(self.account.iter().map(|name| format!("--account={name}")));
        Ok([options, own].concat())
    }

    fn time(&self) -> Result<String> {
        let time = plain(&self.time);
        if !time.is_empty() && time.chars().all(|c| c.is_ascii_digit() || ":-".contains(c)) {
            return Ok(time);
        }
        let parsed = humantime::parse_duration(&time).map_err(|_| {
            let error = Error::new(format!("`{time}` is not a length of time"));
            error.fix("write such as \"30m\", \"2h\" or \"01:30:00\"").at_key("time")
        })?;
        Ok(parsed.as_secs().div_ceil(60).max(1).to_string())
    }

    /// Each of `options` as `--name` or `--name=value`, though it was typed as in a shell.
    fn own_options(&self) -> Result<Vec<String>> {
        let refuse = |cause: String| {
            Error::new(cause).fix("write each in its long form, as \"--qos=short\"")
        };
        let mut options: Vec<String> = Vec::new();
        for written in self.options.0.iter().map(|written| written.trim()) {
            // In `--comment=two words` the value reaches to the end.
            let is_one = !name_of(written).contains(char::is_whitespace) && !written.contains(" -");
            let words = if is_one { Some(vec![written.into()]) } else { shlex::split(written) };
            for word in words.ok_or_else(|| refuse(format!("`{written}` has an open quote")))? {
                match options.last_mut() {
                    _ if word.starts_with("--") => options.push(word),
                    Some(last) if !last.contains('=') && !word.starts_with('-') => {
                        *last += &format!("={word}");
                    }
                    _ => return Err(refuse(format!("`{word}` is not a long option of sbatch"))),
                }
            }
        }
        match options.iter().map(|option| name_of(option)).find(|name| OUR_OPTIONS.contains(name)) {
            Some(name) => Err(Error::new(format!("`{name}` would change what the jobs run"))
                .fix("leave it out; `max_running` limits how many tasks run at once")),
            None => Ok(options),
        }
    }
}

fn name_of(option: &str) -> &str {
    option.split_once('=').map_or(option, |(name, _)| name)
}

fn plain(value: &Value) -> String {
    value.as_str().map_or(value.to_string(), String::from)
}

/// The `option` that asks for the amount under `key`, unless that is none.
fn memory(key: &str, option: &str, written: &Value) -> Result<Option<String>> {
    let amount = plain(written).to_uppercase().replace(' ', "");
    if ["NONE", "FALSE", ""].contains(&&*amount) {
        return Ok(None);
    }
    let amount = amount.trim_end_matches("IB").trim_end_matches('B');
    if amount.strip_suffix(['K', 'M', 'G', 'T']).unwrap_or(amount).parse::<u64>().is_err() {
        let error = Error::new(format!("{written} is not an amount of memory"));
        return Err(error.fix("write such as \"500M\" or \"2G\", or \"none\"").at_key(key));
    }
    Ok(Some(format!("{option}={amount}")))
}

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

    /// Those of [`Self::resources`] whose keys are not stated, and which a site's `SBATCH_`
    /// variables may therefore replace.
    pub fn defaults(&self, is_stated: impl Fn(&str) -> bool) -> Result<Vec<String>> {
        let mut options = Vec::new();
        if !is_stated("time") {
            options.push(format!("--time={}", self.time()?));
        }
        if !is_stated("memory") {
            options.extend(memory("memory", "--mem", &self.memory)?);
        }
        let own = self.own_options()?;
        options.retain(|option| !own.contains(option));
        Ok(options)
    }

    fn time(&self) -> Result<String> {
        let time = plain(&self.time);
        if !time.is_empty() && time.chars().all(|c| c.is_ascii_digit() || ":-".contains(c)) {
            // Slurm takes `01:30` for a minute and a half, and a person for an hour and a half.
            if time.contains('-') || time.matches(':').count() == 2 {
                return Ok(time);
            }
            let error = Error::new(format!("`{time}` has no unit")).at_key("time");
            return Err(error.fix("write such as \"90m\", \"1h 30m\" or \"01:30:00\""));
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
    let (number, unit) = amount.split_at(amount.find(char::is_alphabetic).unwrap_or(amount.len()));
    let refuse = |cause: &str| {
        let error = Error::new(format!("{written} {cause}")).at_key(key);
        Err(error.fix("write such as \"500M\" or \"2G\", or \"none\""))
    };
    let prefix = unit.strip_suffix("IB").or(unit.strip_suffix('B')).unwrap_or(unit);
    let power = ["", "K", "M", "G", "T"].iter().position(|known| *known == prefix);
    let amount = match (number.parse::<f64>(), power) {
        // To Slurm, this is all the memory of a node.
        _ if amount == "0" => amount.clone(),
        (Ok(_), _) if unit.is_empty() => return refuse("has no unit"),
        (Ok(size), Some(1..)) if size > 0.0 && size.fract() == 0.0 => format!("{size}{prefix}"),
        (Ok(size), Some(power)) if size > 0.0 => {
            format!("{}M", (size * 1024f64.powi(power as i32 - 2)).ceil())
        }
        _ => return refuse("is not an amount of memory"),
    };
    Ok(Some(format!("{option}={amount}")))
}

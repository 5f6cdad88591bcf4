//! The keys of `learner = "command"`.

use std::path::Path;

use acasxu_core::{Error, Result};
use acasxu_domain::Region;
use acasxu_domain::acas::policy::for_region;
use acasxu_formats::data::samples::SampleFormat;
use serde::{Deserialize, Serialize};

use super::library::ChosenLibrary;

pub(crate) const TRAIN: &str = "{train}";
pub(crate) const MODEL: &str = "{model}";

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct CommandSettings {
    /// The program and its arguments. No shell reads them.
    pub command: Vec<String>,
    /// The format of the file of training rows.
    #[serde(default = "parquet")]
    pub samples: SampleFormat,
    /// Files that the result depends on, besides those among the arguments.
    #[serde(default)]
    pub(super) watch: Vec<String>,
    /// If set, `command` is only the arguments of this library's script.
    #[serde(skip_deserializing)]
    pub library: Option<Box<ChosenLibrary>>,
}

fn parquet() -> SampleFormat {
    SampleFormat::Parquet
}

impl CommandSettings {
    /// The run of a library's script, with these `options`.
    pub(super) fn of_library(library: ChosenLibrary, options: Vec<String>) -> Self {
        let usual = [TRAIN, MODEL, "--seed={seed}", "--threads={threads}"].map(String::from);
        let (command, library) = (usual.into_iter().chain(options).collect(), Some(library.into()));
        Self { command, samples: SampleFormat::Npy, watch: Vec::new(), library }
    }

    pub(super) fn check(&self) -> Result<()> {
        if self.command.iter().skip(1).any(|argument| argument.contains(MODEL)) {
            return Ok(());
        }
        Err(Error::new(format!("no argument tells the program where to write: {MODEL}"))
            .fix(format!(r#"write a list such as ["python", "train.py", "{TRAIN}", "{MODEL}"]"#)))
    }

    /// The files, relative to `base`, whose content decides what the program learns.
    pub fn watched(&self, base: &Path, region: Region) -> Vec<String> {
        let arguments = self.command.iter().map(|argument| match argument.split_once('=') {
            Some((option, value)) if option.starts_with('-') => for_region(value, region),
            _ => for_region(argument, region),
        });
        let listed = self.watch.iter().map(|name| for_region(name, region));
        arguments.filter(|argument| base.join(argument).is_file()).chain(listed).collect()
    }
}

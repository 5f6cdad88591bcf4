//! `learner = "command"`: training by a program of the user's.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::OnceLock;

use crate::acas::Region;
use crate::acas::import::{ImportOptions, load_model};
use crate::dataset::Dataset;
use crate::error::{Error, Result};
use crate::files;
use crate::model::Model;
use crate::model::ensemble::Ensemble;
use crate::pipeline::config::{CommandSettings, MODEL, TRAIN, for_region};
use crate::pipeline::store::Folder;
use crate::train::{FitContext, Learner};

/// How much of a failed program's output is shown.
const SHOWN_LINES: usize = 30;
const SHOWN_BYTES: u64 = 8 << 10;

/// The program, set up for one region.
pub(super) struct CommandLearner<'a> {
    pub settings: &'a CommandSettings,
    pub options: &'a ImportOptions,
    /// The config's folder, where the program runs.
    pub base: &'a Path,
    pub folder: &'a Folder,
    pub region: Region,
    pub threads: usize,
    /// Takes what was assumed in reading the program's model.
    pub notes: &'a OnceLock<Vec<String>>,
}

impl Learner for CommandLearner<'_> {
    fn fit(&self, data: &Dataset, context: &FitContext) -> Result<Ensemble> {
        let scratch = self.folder.scratch()?;
        let train = scratch.path().join(format!("train.{}", self.settings.samples.extension()));
        let (model, log) = (scratch.path().join("model"), scratch.path().join("output.log"));
        self.settings.samples.write(&train, data)?;
        let fill = |argument: &String| {
            for_region(argument, self.region)
                // Most libraries take only a seed that fits 31 bits.
                .replace("{seed}", &(context.seed % (1 << 31)).to_string())
                .replace("{threads}", &self.threads.to_string())
                .replace(TRAIN, &train.to_string_lossy())
                .replace(MODEL, &model.to_string_lossy())
        };
        let words: Vec<String> = self.settings.command.iter().map(fill).collect();
        let status = self.execute(&words, &log)?;
        let failed = |what: String, fix: &str| {
            Error::new(format!("`{}` {what}{}", self.settings.command.join(" "), tail(&log)))
                .fix(fix)
        };
        if !status.success() {
            return Err(failed(format!("failed ({status})"), "mend the program, and run again"));
        }
        if !model.is_file() {
            let fix = format!("make it save its model to the very path that {MODEL} stands for");
            return Err(failed("wrote no model".into(), &fix));
        }
        let loaded = load_model(&model, self.options);
        let loaded = loaded.map_err(|error| error.within("the model that the command wrote"))?;
        self.notes.get_or_init(|| loaded.notes);
        match loaded.model {
            Model::Ensemble(ensemble) => Ok(ensemble),
            _ => Err(failed("wrote a network".into(), "save it to a file, and use `import`")),
        }
    }
}

impl CommandLearner<'_> {
    fn execute(&self, words: &[String], log: &Path) -> Result<std::process::ExitStatus> {
        let (program, arguments) = (&words[0], &words[1..]);
        let output = File::create(log).map_err(|error| files::write_error(log, &error))?;
        let run = || {
            let base = std::path::absolute(self.base.join("."))?;
            // A bare name is looked up on the PATH.
            let is_path = program.contains(std::path::is_separator);
            let mut command =
                Command::new(if is_path { base.join(program) } else { program.into() });
            command.args(arguments).current_dir(base).stdin(Stdio::null());
            command.stdout(output.try_clone()?).stderr(output).status()
        };
        run().map_err(|error| {
            Error::new(format!("`{program}` cannot be started: {error}"))
                .fix("install it, or give its path as the first item of `command`")
        })
    }
}

/// The end of what the program printed, set off from the text before it.
fn tail(log: &Path) -> String {
    let read = || -> std::io::Result<Vec<u8>> {
        let (mut file, mut bytes) = (File::open(log)?, Vec::new());
        file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(SHOWN_BYTES)))?;
        file.take(SHOWN_BYTES).read_to_end(&mut bytes).map(|_| bytes)
    };
    let text = String::from_utf8_lossy(&read().unwrap_or_default()).into_owned();
    let lines: Vec<&str> = text.lines().collect();
    let shown = &lines[lines.len().saturating_sub(SHOWN_LINES)..];
    shown.iter().map(|line| format!("\n    | {line}")).collect()
}

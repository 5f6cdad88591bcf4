//! Training by another program: the user's, or our script for a Python library.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};
use std::sync::{Mutex, PoisonError};

use acasxu_core::{Cancel, Dataset, Error, Model, Provable, Result, files};
use acasxu_domain::train::FitContext;
use acasxu_domain::{Feature, ImportOptions, LoadedModel, Region};

use super::child;
use crate::pipeline::config::{CommandSettings, Library, MODEL, TRAIN, for_region};
use crate::pipeline::store::Folder;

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
    pub left: &'a Mutex<FitArtifacts>,
}

/// What the last fit left beside its model.
#[derive(Default)]
pub(super) struct FitArtifacts {
    /// What was assumed in reading the model.
    pub notes: Vec<String>,
    /// The library's name and version.
    pub library: Option<String>,
    /// The extension and the content of each file that the library saved.
    pub files: Vec<(&'static str, Vec<u8>)>,
}

impl CommandLearner<'_> {
    /// The model that it makes of `data`, whose columns are `inputs`.
    pub fn fit(&self, inputs: &[Feature], data: &Dataset, context: &FitContext) -> Result<Model> {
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
        let mut words: Vec<String> = self.settings.command.iter().map(fill).collect();
        let (mut name, mut fix) =
            (self.settings.command.join(" "), "mend the program, and run again");
        if let Some(chosen) = &self.settings.library {
            for (name, text) in chosen.library.scripts() {
                files::write(&scratch.path().join(name), text)?;
            }
            let script = scratch.path().join(chosen.library.script.0);
            let python = [chosen.python(), "-B".into(), script.to_string_lossy().into()];
            let inputs = Vec::from_iter(data.names().take(data.inputs())).join(",");
            words.splice(..0, python);
            words.extend([format!("--inputs={inputs}"), format!("--params={}", chosen.params)]);
            (name, fix) =
                (chosen.library.name.into(), "check the model's keys against the library's");
        }
        let status = self.execute(&words, &log, &context.cancel)?;
        let failed =
            |what: String, fix: &str| Error::new(format!("`{name}` {what}{}", tail(&log))).fix(fix);
        if !status.success() {
            return Err(failed(format!("failed ({status})"), fix));
        }
        if !model.is_file() {
            let fix = format!("make it save its model to the very path that {MODEL} stands for");
            return Err(failed("wrote no model".into(), &fix));
        }
        let given = (inputs != Feature::USUAL).then(|| Feature::names(inputs));
        let input_order = self.options.input_order.clone().or(given);
        let options = ImportOptions { input_order, ..self.options.clone() };
        // Our scripts keep the orders and the units. The user's own program may not.
        let is_ours = self.settings.library.is_some();
        let read = if is_ours { LoadedModel::of_learner } else { LoadedModel::of };
        let content = acasxu_formats::read_model(&model, options.reading());
        let loaded = content.and_then(|(_, content)| read(content, &options));
        let loaded = loaded.map_err(|error| error.within("the model that the command wrote"))?;
        let mut left = FitArtifacts { notes: loaded.notes, ..FitArtifacts::default() };
        if let Some(Library { name, extensions, .. }) =
            self.settings.library.as_ref().map(|c| c.library)
        {
            let version = files::read_text(&model.with_extension("version"))?;
            left.library = Some(format!("{name} {version}"));
            for (position, &extension) in extensions.iter().enumerate() {
                let path =
                    if position == 0 { model.clone() } else { model.with_extension(extension) };
                left.files.push((extension, files::read_stored(&path)?));
            }
        }
        *self.left.lock().unwrap_or_else(PoisonError::into_inner) = left;
        if Provable::of(&loaded.model).is_none() {
            let what = "wrote a network that is not dense ReLU layers, and so cannot be proved";
            return Err(failed(what.into(), "use those, or save it to a file and use `import`"));
        }
        Ok(loaded.model)
    }

    fn execute(&self, words: &[String], log: &Path, cancel: &Cancel) -> Result<ExitStatus> {
        let (program, arguments) = (&words[0], &words[1..]);
        let output = File::create(log).map_err(|error| files::write_error(log, &error))?;
        let run = || {
            let mut command = command_in(self.base, program)?;
            child::run(command.args(arguments).stdout(output.try_clone()?).stderr(output), cancel)
        };
        let status = run().map_err(|error| {
            Error::new(format!("`{program}` cannot be started: {error}"))
                .fix("install it, or give its path as the first item of `command`")
        });
        cancel.check().and(status)
    }
}

/// A program that runs in the config's folder. A bare name is looked up on the PATH.
pub(super) fn command_in(base: &Path, program: &str) -> std::io::Result<Command> {
    let base = std::path::absolute(base.join("."))?;
    let is_path = program.contains(std::path::is_separator);
    let mut command = Command::new(if is_path { base.join(program) } else { program.into() });
    command.current_dir(base).stdin(Stdio::null());
    Ok(command)
}

/// Fails, and says what to install, if a library's Python lacks what its script imports.
pub(super) fn check_library(settings: &CommandSettings, base: &Path) -> Result<()> {
    /// The working folder is left out, as it is for a script: it may have a `catboost/` of results.
    const LIST_MISSING: &str = "import sys; sys.path = [p for p in sys.path if p]; \
        from importlib.util import find_spec; print(*[m for m in sys.argv[1:] if not find_spec(m)])";
    const OTHER_PYTHON: &str = "name another Python with the model's `python` key or ACASXU_PYTHON";
    let Some(chosen) = &settings.library else { return Ok(()) };
    let check = || {
        let (python, modules) = (chosen.python(), chosen.library.modules);
        let ask = |mut command: Command| command.args(["-c", LIST_MISSING]).args(modules).output();
        let pip =
            |modules: &str| format!("pip install {}", modules.replace("sklearn", "scikit-learn"));
        let answer = command_in(base, &python).and_then(ask).and_then(|answer| {
            let failed = || std::io::Error::other(answer.status.to_string());
            answer.status.success().then(|| answer.stdout.clone()).ok_or_else(failed)
        });
        let missing = answer.map_err(|error| {
            Error::new(format!("`{python}` cannot be run as Python 3: {error}"))
                .fix(format!("install Python and `{}`, or {OTHER_PYTHON}", pip(&modules.join(" "))))
        })?;
        match String::from_utf8_lossy(&missing).trim() {
            "" => Ok(()),
            missing => {
                Err(Error::new(format!("`{python}` has no {}", missing.replace(' ', " or ")))
                    .fix(format!("run `{python} -m {}`, or {OTHER_PYTHON}", pip(missing))))
            }
        }
    };
    chosen.checked.get_or_init(check).clone()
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

//! The command line.

use std::io::{Read, Write, stdout};
use std::path::{Path, PathBuf};
use std::{ffi::OsString, fs::File, time::Duration};

use crate::{Model, Proof};

const USAGE: &str = "\
Usage: acasxu-check DIR [--timeout SECONDS]   check every proof in and below DIR [3600 s for each]
       acasxu-check DIR --predict X,X,X,X,X   show what the model in DIR gives for one input

`acasxu verify MODEL --proof DIR` writes such a folder.
Exit code: 0 if every proof is accepted, 1 if one is not, 2 for an error.";

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Runs `acasxu-check` with these `arguments`, and gives its exit code.
pub fn run(arguments: impl Iterator<Item = OsString>) -> u8 {
    let words = Vec::from_iter(arguments.map(|word| word.display().to_string()));
    let outcome = match Vec::from_iter(words.iter().map(String::as_str))[..] {
        ["-h" | "--help"] => writeln!(stdout(), "{USAGE}").map(|()| true).map_err(Box::from),
        [folder] if !folder.starts_with('-') => check(folder, "3600"),
        [folder, "--timeout", time] | ["--timeout", time, folder] => check(folder, time),
        [folder, "--predict", input] | ["--predict", input, folder] => predict(folder, input),
        _ => Err(format!("these are not its arguments\n{USAGE}").into()),
    };
    let outcome = outcome.inspect_err(|error| eprintln!("error: {error}"));
    outcome.map_or(2, |is_accepted| u8::from(!is_accepted))
}

fn predict(folder: &str, input: &str) -> Result<bool> {
    let input = Vec::from_iter(input.split(',').map(|x| x.trim().parse().unwrap_or(f64::NAN)));
    writeln!(stdout(), "{:?}", model_in(folder.as_ref())??.predict(&input)?)?;
    Ok(true)
}

fn check(root: &str, seconds: &str) -> Result<bool> {
    let timeout = Duration::from_secs(seconds.parse().or(Err("--timeout takes whole seconds"))?);
    let (mut folders, mut accepted, mut all) = (vec![PathBuf::from(root)], 0, 0);
    while let Some(folder) = folders.pop() {
        let entries = folder.read_dir().map_err(|error| format!("{folder:?}: {error}"))?;
        let mut paths = entries.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
        paths.sort();
        folders.extend(paths.iter().rev().filter(|at| at.is_dir() && !at.is_symlink()).cloned());
        paths.retain(|path| path.extension().is_some_and(|end| end == "proof") && !path.is_dir());
        let Some(model) = paths.first().map(|_| model_in(&folder)).transpose()? else { continue };
        for path in paths {
            let bytes = read(&path)?;
            let proof = model.as_ref().map_err(String::clone).and_then(|m| Proof::read(&bytes, m));
            let claim = proof.as_ref().map(Proof::claim).unwrap_or_default();
            let outcome = proof.and_then(|proof| proof.check(timeout));
            (accepted, all) = (accepted + usize::from(outcome.is_ok()), all + 1);
            let rejected = |why: String| format!("REJECTED: {}", why.replace(char::is_control, ""));
            let words = outcome.map_or_else(rejected, |cells| format!("accepted, cells: {cells}"));
            write!(stdout(), "{path:?}: {words}\n{claim}")?;
        }
    }
    if all == 0 {
        return Err(format!("{root:?} has no .proof file: see `acasxu verify --proof`").into());
    }
    writeln!(stdout(), "Accepted {accepted} of {all} proofs.")?;
    Ok(accepted == all)
}

/// The inner error is about the file's content.
fn model_in(folder: &Path) -> Result<crate::Result<Model>> {
    let names = ["model.acasxu", "model.network"].map(|name| folder.join(name));
    match Vec::from_iter(names.iter().filter(|path| path.exists()))[..] {
        [only] => Ok(Model::read(&read(only)?).map_err(|why| format!("{only:?}: {why}"))),
        _ => Err(format!("{folder:?} must hold either model.acasxu or model.network").into()),
    }
}

/// No more than 512 MiB is read, as a file of that size is rejected.
fn read(path: &Path) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let file = path.is_file().then(|| File::open(path)).ok_or(format!("{path:?} is no file"))?;
    let read = file.and_then(|file| file.take(1 << 29).read_to_end(&mut bytes));
    Ok(read.map(|_| bytes).map_err(|error| format!("{path:?}: {error}"))?)
}

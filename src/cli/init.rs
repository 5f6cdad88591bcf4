//! `acasxu init`.

use std::path::PathBuf;

use acasxu_core::{Result, files};
use acasxu_domain::acas::specification::BUILT_IN;

use super::{Exit, output};
use crate::pipeline::{CONFIG_FILE, default_config};

/// The presets, each under its path in the repository and in a new folder.
macro_rules! presets {
    ($($name:literal),+) => {
        &[$((concat!("configs/", $name), include_str!(concat!("../../configs/", $name)))),+]
    };
}

const PRESETS: &[(&str, &str)] = presets![
    "best.toml",
    "catboost.toml",
    "compare.toml",
    "costs.toml",
    "safer.toml",
    "small.toml"
];

/// Start a study: write a config, the ten properties and the presets
#[derive(clap::Args)]
#[command(after_help = "\
A file that is there already is kept as it is.

Examples:
  acasxu init && acasxu run
  acasxu init && acasxu run --config configs/catboost.toml --regions 1_1
  acasxu init my-study && acasxu run --config my-study/pipeline.toml")]
pub(super) struct Args {
    /// The folder to write in [default: the working folder]
    dir: Option<PathBuf>,
}

pub(super) fn run(args: Args) -> Result<Exit> {
    let folder = args.dir.unwrap_or_default();
    let properties = BUILT_IN.map(|(name, text)| (format!("properties/{name}.toml"), text));
    let config = default_config();
    let configs = [&[(CONFIG_FILE, &*config)], PRESETS].concat();
    for (name, text) in configs.iter().map(|&(name, text)| (name.into(), text)).chain(properties) {
        let path = folder.join(name);
        if path.symlink_metadata().is_err() {
            files::write(&path, text)?;
            output::print(path.display())?;
        } else if files::read_text(&path).is_ok_and(|found| found == text) {
            output::note(format_args!("{} is there already", path.display()));
        } else {
            output::warn(format_args!("{} differs from the default, and is kept", path.display()));
        }
    }
    Ok(Exit::Done)
}

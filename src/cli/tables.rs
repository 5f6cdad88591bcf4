//! `acasxu tables`.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use acasxu_core::{Error, Result, files};
use acasxu_formats::{ReadOptions, check_silva_round_trip, read_classifier};

use super::flags::Flags;
use super::{Exit, output};
use crate::operations::{Count, Counts, Search};
use crate::report::robustness_text::{Measured, tables};

/// Regenerate the paper's Tables 1 and 2, on the robustness of MNIST models
#[derive(clap::Args)]
#[command(after_help = "\
Each model is converted to VoTE's format and back, and must come back the same. It is then verified
in a process of its own, once on one thread and once on all. As in VoTE, a tie is no change.

Example:
  acasxu tables models t10k-images-idx3-ubyte.gz --labels t10k-labels-idx1-ubyte.gz")]
pub(super) struct Args {
    /// A folder of .silva files
    folder: PathBuf,

    /// The samples: CSV or IDX, gzipped or not
    data: PathBuf,

    /// The labels, if they are in a file of their own
    #[arg(long, value_name = "FILE")]
    labels: Option<PathBuf>,

    /// The largest change to each input
    #[arg(long, value_name = "E", default_value = "1")]
    epsilon: String,

    /// Use only the first N samples
    #[arg(long, value_name = "N")]
    limit: Option<Count>,

    /// Print the measurements as JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    search: Search,
}

pub(super) fn run(args: Args, flags: &Flags) -> Result<Exit> {
    let threads = rayon::current_num_threads();
    let mut models = Vec::new();
    for path in silva_files(&args.folder)? {
        check_silva_round_trip(&path)?;
        output::status(format_args!(
            "{}: the round trip keeps the model; verifying",
            path.display()
        ));
        let model = read_classifier(&path, ReadOptions::default())?.model;
        let ensemble = model.trees("this table")?;
        models.push(Measured {
            model: path.file_name().unwrap_or_default().to_string_lossy().into_owned(),
            trees: ensemble.trees().len(),
            depth: ensemble.trees().iter().map(|tree| tree.depth()).max().unwrap_or(0),
            one_thread: measure(&args, flags, &path, 1)?,
            all_threads: measure(&args, flags, &path, threads)?,
        });
    }
    if args.json {
        output::print_json(&serde_json::json!({ "models": models }))?;
    } else {
        tables(&models, threads).iter().try_for_each(output::print_table)?;
    }
    let is_complete =
        |each: &Measured| each.one_thread.is_complete() && each.all_threads.is_complete();
    Ok(Exit::decided(models.iter().all(is_complete)))
}

fn silva_files(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut paths = files::list(folder)?;
    paths.retain(|path| path.to_string_lossy().trim_end_matches(".gz").ends_with(".silva"));
    if paths.is_empty() {
        return Err(Error::new("the folder has no .silva file")
            .fix("put the models there; `acasxu convert --to silva` makes one from another format")
            .in_file(folder));
    }
    Ok(paths)
}

/// A process of its own gives the time and the memory that the paper measured.
fn measure(args: &Args, flags: &Flags, model: &Path, threads: usize) -> Result<Counts> {
    let mut command = Command::new(super::program::path()?);
    command.args(["robustness", "--json", "--ties-stable", "--epsilon", &args.epsilon]);
    command.arg(format!("--threads={threads}"));
    command.args(args.limit.map(|limit| format!("--limit={}", limit.0)));
    command.args(
        flags.of::<Search>().iter().map(|(flag, value)| format!("--{flag}={}", value.display())),
    );
    command.args(args.labels.iter().flat_map(|labels| [Path::new("--labels"), labels]));
    let start = Instant::now();
    let ran = command.arg("--").args([model, &args.data]).output().map_err(Error::new)?;
    let seconds = start.elapsed().as_secs_f64();
    let mut counts: Counts = serde_json::from_slice(&ran.stdout).map_err(|_| {
        let said = String::from_utf8_lossy(&ran.stderr);
        Error::new(format!("its verification ended with {}\n{}", ran.status, said.trim_end()))
            .in_file(model)
    })?;
    counts.seconds = seconds;
    Ok(counts)
}

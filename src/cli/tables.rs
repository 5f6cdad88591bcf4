//! `acasxu tables`.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use serde::Serialize;

use super::robustness::Tally;
use super::search_options::SearchOptions;
use super::{Exit, output, summary};
use crate::error::{Error, Result};
use crate::files;
use crate::formats::{ReadOptions, check_silva_round_trip, read_classifier};
use crate::report::Table;

/// Regenerate the paper's Tables 1 and 2: robustness of the Silva models in a folder
#[derive(clap::Args)]
#[command(after_help = "\
Each model is converted to VoTE's format and back, and must come back the same. It is then verified
in a process of its own, once on one thread and once on all.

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
    limit: Option<usize>,

    /// Print the measurements as JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    search: SearchOptions,
}

#[derive(Serialize)]
struct Measured {
    model: String,
    trees: usize,
    depth: usize,
    /// Here `seconds` is the time of the whole process, as in the paper.
    one_thread: Tally,
    all_threads: Tally,
}

pub(super) fn run(args: Args) -> Result<Exit> {
    let threads = rayon::current_num_threads();
    let mut models = Vec::new();
    for path in silva_files(&args.folder)? {
        check_silva_round_trip(&path)?;
        output::status(format_args!(
            "{}: the round trip keeps the model; verifying",
            path.display()
        ));
        let ensemble = read_classifier(&path, ReadOptions::default())?.ensemble;
        models.push(Measured {
            model: path.file_name().unwrap_or_default().to_string_lossy().into_owned(),
            trees: ensemble.trees().len(),
            depth: ensemble.trees().iter().map(|tree| tree.depth()).max().unwrap_or(0),
            one_thread: measure(&args, &path, 1)?,
            all_threads: measure(&args, &path, threads)?,
        });
    }
    if args.json {
        output::print_json(&serde_json::json!({ "models": models }))?;
    } else {
        tables(&models, threads)
            .iter()
            .try_for_each(|table| output::print(summary::text(table)))?;
    }
    let is_complete =
        |each: &Measured| each.one_thread.is_complete() && each.all_threads.is_complete();
    Ok(if models.iter().all(is_complete) { Exit::Done } else { Exit::Undecided })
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

fn measure(args: &Args, model: &Path, threads: usize) -> Result<Tally> {
    let mut command = Command::new(std::env::current_exe().map_err(Error::new)?);
    command.args([
        "robustness",
        "--json",
        "--threads",
        &threads.to_string(),
        "--epsilon",
        &args.epsilon,
    ]);
    command.args(args.limit.map(|limit| format!("--limit={limit}")));
    command.args(args.search.given().iter().map(|(flag, value)| format!("--{flag}={value}")));
    command.args(args.labels.iter().flat_map(|labels| [Path::new("--labels"), labels]));
    let start = Instant::now();
    let ran = command.arg("--").args([model, &args.data]).output().map_err(Error::new)?;
    let seconds = start.elapsed().as_secs_f64();
    let mut tally: Tally =
        serde_json::from_slice(&ran.stdout).map_err(|_| {
            let said = String::from_utf8_lossy(&ran.stderr);
            let cause = said.rsplit_once("error: ").map(|(_, cause)| cause.trim_end().to_owned());
            Error::new(cause.unwrap_or_else(|| {
                format!("verifying {} ended with {}", model.display(), ran.status)
            }))
        })?;
    tally.seconds = seconds;
    Ok(tally)
}

fn tables(models: &[Measured], threads: usize) -> [Table; 2] {
    let counts = [
        "trees",
        "depth",
        "seconds",
        "MB",
        "unsolved",
        "robust",
        "fragile",
        "vulnerable",
        "broken",
    ];
    let mut first = Table::new("Table 1: one thread", &["model"], &counts);
    let pairs = ["seconds", "MB", "unsolved"]
        .map(|what| [1, threads].map(|count| format!("{what} ({count})")));
    let pairs: Vec<&str> = pairs.iter().flatten().map(String::as_str).collect();
    let mut second = Table::new(format!("Table 2: one thread and {threads}"), &["model"], &pairs);
    let cost = |tally: &Tally| {
        let memory = tally.peak_megabytes.map_or("?".to_owned(), |size| format!("{size:.0}"));
        [format!("{:.2}", tally.seconds), memory, tally.unsolved.to_string()]
    };
    for Measured { model, trees, depth, one_thread: one, all_threads: all } in models {
        let name = [model.clone()];
        let size = [trees, depth].map(usize::to_string);
        let counts =
            [one.robust, one.fragile, one.vulnerable, one.broken].map(|count| count.to_string());
        first.rows.push([&name[..], &size, &cost(one), &counts].concat());
        let both = cost(one).into_iter().zip(cost(all)).flat_map(<[String; 2]>::from);
        second.rows.push(name.into_iter().chain(both).collect());
    }
    [first, second]
}

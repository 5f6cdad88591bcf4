//! The command line: one module for each command. Nothing outside this folder prints.

mod completions;
mod convert;
mod evaluate;
mod explore;
mod flags;
mod help;
mod init;
mod inspect;
mod layout;
mod model_options;
mod output;
mod plot;
mod predict;
mod program;
mod progress;
mod property;
mod range;
mod reach;
mod repair;
mod robustness;
mod run;
mod simulate;
mod sweep;
mod tables;
mod verify;

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use acasxu_core::{Error, Result};
use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use self::flags::Flags;
use crate::pipeline::Stage;
use crate::results::{Answer, VerdictRecord};

/// Train, verify, repair, fly and draw models of the ACAS Xu collision-avoidance system.
#[derive(Parser)]
#[command(
    name = "acasxu",
    version,
    defer(help::arranged),
    after_help = "\
ACAS Xu advises an aircraft to fly on or to turn. It has a model for each of 45 regions, named 1_1
to 5_9, and a set of such models is a policy. The oracle is the published network that a model
imitates. A property says what a model must do in a box of inputs; a witness is a counterexample.

Examples:
  acasxu run --demo                        every stage in seconds, with no files (not ACAS Xu)
  acasxu run                               the whole study, on the 45 networks
  acasxu verify model.json --region 1_1    the verdicts on one model
  acasxu help run                          more about one command

Exit codes: 0 done, or all hold; 1 violated; 2 error; 3 undecided; 130 interrupted."
)]
struct Cli {
    #[command(subcommand)]
    command: Command,

    /// How many threads to use [default: one for each core]
    #[arg(long, global = true, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=4096))]
    threads: Option<u16>,

    /// End by printing the peak memory to standard error, on Linux
    #[arg(long, global = true, hide = true)]
    peak_memory: bool,
}

#[derive(Subcommand)]
#[allow(clippy::large_enum_variant, reason = "there is only ever one")]
enum Command {
    Init(init::Args),
    Run(run::Args),
    Sweep(sweep::Args),
    /// Download the 45 published networks, and check their hashes
    #[command(after_help = "Examples:\n  acasxu fetch\n  acasxu fetch --networks ~/acasxu/onnx")]
    Fetch(run::StageArgs),
    /// Draw random inputs, and label them with the networks
    #[command(after_help = "Examples:\n  acasxu sample --regions 1_1 --set sample.write=parquet")]
    Sample(run::StageArgs),
    /// Train, import or repair each model of the config
    #[command(after_help = "Examples:\n  acasxu train --set model.paper.depth=8")]
    Train(run::StageArgs),
    Evaluate(evaluate::Args),
    Verify(verify::Args),
    Simulate(simulate::Args),
    Reach(reach::Args),
    Plot(plot::Args),
    /// Bring the reports up to date, without replacing any model
    #[command(after_help = "Examples:\n  acasxu report --last")]
    Report(run::StageArgs),
    Inspect(inspect::Args),
    Predict(predict::Args),
    Convert(convert::Args),
    Range(range::Args),
    Repair(repair::Args),
    Property(property::Args),
    Robustness(robustness::Args),
    Tables(tables::Args),
    Explore(explore::Args),
    Completions(completions::Args),
}

impl Command {
    fn run(self, flags: &Flags) -> Result<Exit> {
        match self {
            Self::Init(args) => init::run(args),
            Self::Run(args) => run::run(args),
            Self::Sweep(args) => sweep::run(args),
            Self::Fetch(args) => args.run(Stage::Fetch),
            Self::Sample(args) => args.run(Stage::Sample),
            Self::Train(args) => args.run(Stage::Train),
            Self::Evaluate(args) => evaluate::run(args, flags),
            Self::Verify(args) => verify::run(args, flags),
            Self::Simulate(args) => simulate::run(args, flags),
            Self::Reach(args) => reach::run(args, flags),
            Self::Plot(args) => plot::run(args, flags),
            Self::Report(args) => args.run(Stage::Report),
            Self::Inspect(args) => inspect::run(args),
            Self::Predict(args) => predict::run(args),
            Self::Convert(args) => convert::run(args),
            Self::Range(args) => range::run(args),
            Self::Repair(args) => repair::run(args),
            Self::Property(args) => property::run(args, flags),
            Self::Robustness(args) => robustness::run(args),
            Self::Tables(args) => tables::run(args, flags),
            Self::Explore(args) => explore::run(args, flags),
            Self::Completions(args) => completions::run(args),
        }
    }
}

/// How a command ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Exit {
    Done = 0,
    Violated = 1,
    Error = 2,
    Undecided = 3,
    Interrupted = 130,
}

impl Exit {
    /// By the worst of the verdicts.
    fn of_verdicts<'a>(records: impl IntoIterator<Item = &'a VerdictRecord>) -> Self {
        let answers: Vec<Answer> = records.into_iter().map(|record| record.verdict).collect();
        match answers.contains(&Answer::Violated) {
            true => Self::Violated,
            false => Self::decided(!answers.contains(&Answer::Unknown)),
        }
    }

    fn decided(is_decided: bool) -> Self {
        if is_decided { Self::Done } else { Self::Undecided }
    }
}

/// Runs the command that the process was started with.
pub fn main() -> ExitCode {
    ExitCode::from(execute(std::env::args_os()) as u8)
}

/// As [`main`], for a `script` that stands in for the program. Gives the exit code.
pub fn main_of_script(script: PathBuf, arguments: Vec<OsString>) -> u8 {
    program::SCRIPT.get_or_init(|| script);
    execute(["acasxu".into()].into_iter().chain(arguments)) as u8
}

fn execute(arguments: impl Iterator<Item = OsString>) -> Exit {
    let matches = Cli::command().get_matches_from(arguments);
    let cli = Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    let flags = &Flags(matches.subcommand().map_or(&matches, |(_, own)| own));
    output::choose_colours();
    let exit =
        use_threads(cli.threads).and_then(|()| cli.command.run(flags)).unwrap_or_else(|error| {
            output::error(error);
            Exit::Error
        });
    if cli.peak_memory
        && exit != Exit::Error
        && let Some(bytes) = acasxu_core::memory::peak_bytes()
    {
        output::status(format_args!("peak memory: {bytes} bytes"));
    }
    exit
}

fn use_threads(threads: Option<u16>) -> Result<()> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads.map_or(0, usize::from));
    pool.build_global().map_err(|error| Error::new(error).fix("ask for fewer --threads"))
}

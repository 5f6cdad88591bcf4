//! `acasxu reach`.

use std::path::PathBuf;

use acasxu_core::Result;

use super::flags::Flags;
use super::layout::LayoutArgs;
use super::model_options::{MODEL_HELP, ModelOptions};
use super::{Exit, output, progress};
use crate::operations::Reach;
use crate::pipeline::Lookup;
use crate::report;
use crate::results::{Answer, DEMO_NOTICE};

const EXAMPLES: &str = "\
The claim: from every start beyond 60,760 ft, a straight intruder in plane never comes within 500 ft.
With --vertical: a straight intruder out of plane is not within 500 ft when tau reaches 0.
Exit code: 0 if it holds at all the speeds, 1 if it is violated at some, 3 if unknown, 2 for an error.

Examples:
  acasxu reach network --v-own 200 --v-int 185      the speeds of Bak and Tran's proof
  acasxu reach network -o map.pdf --rows found.csv  all speeds, for ten minutes
  acasxu reach paper --guard 1000                   the policy with a run-time guard";

/// Prove that a policy never collides, or find the speeds at which it does
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Args {
    #[arg(help = MODEL_HELP)]
    policy: PathBuf,

    /// Print the verdict and the cells as JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    request: Reach,

    #[command(flatten)]
    layout: LayoutArgs,

    #[command(flatten)]
    models: ModelOptions,
}

pub(super) fn run(args: Args, flags: &Flags) -> Result<Exit> {
    let Args { policy, json, mut request, layout, models } = args;
    let why = [
        "cannot be chosen here: the proof needs the five regions *_1, or all with --vertical",
        "leave it out",
    ];
    flags.refuse::<Lookup>(&["config", "out", "networks"], why)?;
    let policy = models.open(&policy)?;
    request.layout = layout.settings().layout()?;
    let found = progress::share("of the speeds decided", |control| request.run(&policy, control))?;
    output::notes(&found.notes);
    found.demo.then(|| output::note(DEMO_NOTICE));
    match json {
        true => output::print_json(&found.map),
        false => output::print_table(&report::reach_table(std::slice::from_ref(&found.map))),
    }?;
    let rows = request.rows.iter().map(|path| ("collisions are", path));
    for (what, path) in rows.chain(request.output.iter().map(|path| ("picture is", path))) {
        output::note(format_args!("the {what} in {}", path.display()));
    }
    Ok(match found.map.verdict {
        Answer::Violated => Exit::Violated,
        verdict => Exit::decided(verdict == Answer::Holds),
    })
}

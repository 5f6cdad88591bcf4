//! `acasxu explore`.

use acasxu_core::Result;

use super::flags::Flags;
use super::{Exit, output, run};
use crate::explore::{Explorer, Server};
use crate::pipeline::{Finished, Lookup, StageOptions};

/// Serve a local page for exploring a run's maps and flights
#[derive(clap::Args)]
#[command(after_help = "Example:\n  acasxu run --demo && acasxu explore --demo")]
pub(super) struct Args {
    /// The port on 127.0.0.1, or 0 for any that is free [default: 8045, or any if that is taken]
    #[arg(long)]
    port: Option<u16>,

    #[command(flatten)]
    lookup: Lookup,

    #[command(flatten)]
    options: StageOptions,
}

pub(super) fn run(args: Args, flags: &Flags) -> Result<Exit> {
    let why = ["is not needed: the page offers every region of the run", "leave it out"];
    flags.refuse::<Lookup>(&["config", "out", "networks"], why)?;
    let Finished { results, policies, specifications } =
        run::open(args.lookup, args.options, flags)?;
    let explorer = Explorer::new(results, policies, specifications);
    let server = Server::bind(args.port)?;
    output::print(server.url())?;
    output::note("open that address in a browser; Ctrl-C stops the explorer");
    server.serve(&explorer);
    Ok(Exit::Done)
}

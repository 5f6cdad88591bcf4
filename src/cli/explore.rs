//! `acasxu explore`.

use super::run::{self, Finished, StageArgs};
use super::{Exit, output};
use crate::error::Result;
use crate::explore::{Explorer, Server};

/// Serve a page on this machine where a run's maps and flights follow sliders
#[derive(clap::Args)]
#[command(after_help = "Example:\n  acasxu run --demo && acasxu explore --demo")]
pub(super) struct Args {
    /// The port on 127.0.0.1, or 0 for any that is free [default: 8045, or any if that is taken]
    #[arg(long)]
    port: Option<u16>,

    #[command(flatten)]
    study: StageArgs,
}

pub(super) fn run(args: Args) -> Result<Exit> {
    let Finished { results, models, specifications, .. } = run::open(args.study)?;
    let explorer = Explorer::new(results, models, specifications);
    let server = Server::bind(args.port)?;
    output::print(server.url())?;
    output::note("open that address in a browser; Ctrl-C stops the explorer");
    server.serve(&explorer);
    Ok(Exit::Done)
}

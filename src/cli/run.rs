//! `acasxu run`.

use super::Exit;
use crate::error::{Error, Result};

#[derive(clap::Args)]
pub(super) struct Args {}

pub(super) fn run(_args: Args) -> Result<Exit> {
    Err(Error::new("this command is not built yet"))
}

#[derive(clap::Args)]
pub(super) struct StageArgs {}

pub(super) fn run_stage(_stage: Stage, _args: StageArgs) -> Result<Exit> {
    Err(Error::new("this command is not built yet"))
}

pub(super) enum Stage {
    Fetch,
    Sample,
    Train,
    Evaluate,
    Verify,
    Plot,
    Report,
}

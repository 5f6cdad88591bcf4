//! Which flags were typed, so that one that would not be used can be refused.

use std::ffi::OsString;

use acasxu_core::{Error, Result};
use clap::parser::ValueSource;
use clap::{ArgMatches, Args, Command};

/// The flags of one command.
pub(super) struct Flags<'a>(pub &'a ArgMatches);

impl Flags<'_> {
    /// The long name and the value of each flag of the group `A` that was on the command line.
    pub fn of<A: Args>(&self) -> Vec<(String, OsString)> {
        let mut typed = Vec::new();
        for arg in A::augment_args(Command::default()).get_arguments() {
            let id = arg.get_id().as_str();
            if let (Some(flag), Some(ValueSource::CommandLine)) =
                (arg.get_long(), self.0.value_source(id))
            {
                let values = self.0.get_raw(id).into_iter().flatten();
                typed.extend(values.map(|value| (flag.to_owned(), value.to_owned())));
            }
        }
        typed
    }

    /// Refuses the flags of `A` that are not `allowed`. `why` follows the name of the flag.
    pub fn refuse<A: Args>(&self, allowed: &[&str], [why, fix]: [&str; 2]) -> Result<()> {
        match self.of::<A>().iter().find(|(flag, _)| !allowed.contains(&flag.as_str())) {
            Some((flag, _)) => Err(Error::new(format!("--{flag} {why}")).fix(fix)),
            None => Ok(()),
        }
    }
}

pub(super) const NEEDS_MODEL: [&str; 2] =
    ["needs a MODEL", "name a model, or leave it out and change the config"];

pub(super) const FOR_PIPELINE: [&str; 2] =
    ["is for the pipeline, and has no effect on a MODEL", "leave out either it or the model"];

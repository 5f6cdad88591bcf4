//! Which flags were typed, so that no list of them is kept by hand.

use std::ffi::OsString;

use clap::parser::ValueSource;
use clap::{ArgMatches, Args, Command, FromArgMatches};

/// A group of options, and those of its flags that were on the command line.
#[derive(Clone)]
pub(super) struct Typed<A> {
    options: A,
    /// The long name of each, with its value.
    pub typed: Vec<(String, OsString)>,
}

impl<A> Typed<A> {
    pub fn flags(&self) -> impl Iterator<Item = &str> {
        self.typed.iter().map(|(flag, _)| flag.as_str())
    }
}

impl<A> std::ops::Deref for Typed<A> {
    type Target = A;

    fn deref(&self) -> &A {
        &self.options
    }
}

impl<A: Args> FromArgMatches for Typed<A> {
    fn from_arg_matches(matches: &ArgMatches) -> clap::error::Result<Self> {
        let mut typed = Vec::new();
        for arg in A::augment_args(Command::default()).get_arguments() {
            let id = arg.get_id().as_str();
            if let (Some(flag), Some(ValueSource::CommandLine)) =
                (arg.get_long(), matches.value_source(id))
            {
                let values = matches.get_raw(id).into_iter().flatten();
                typed.extend(values.map(|value| (flag.to_owned(), value.to_owned())));
            }
        }
        Ok(Self { options: A::from_arg_matches(matches)?, typed })
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> clap::error::Result<()> {
        Self::from_arg_matches(matches).map(|new| *self = new)
    }
}

impl<A: Args> Args for Typed<A> {
    fn augment_args(command: Command) -> Command {
        A::augment_args(command)
    }

    fn augment_args_for_update(command: Command) -> Command {
        A::augment_args_for_update(command)
    }
}

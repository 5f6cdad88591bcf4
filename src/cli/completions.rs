//! `acasxu completions`.

use acasxu_core::Result;
use clap::CommandFactory;

use super::{Cli, Exit, output};

/// Print a script that completes commands and options in a shell
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  acasxu completions bash > ~/.local/share/bash-completion/completions/acasxu
  acasxu completions zsh > ~/.zfunc/_acasxu
  acasxu completions fish > ~/.config/fish/completions/acasxu.fish")]
pub(super) struct Args {
    /// The shell
    shell: clap_complete::Shell,
}

pub(super) fn run(args: Args) -> Result<Exit> {
    // The generator panics if it cannot write, as to a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), "acasxu", &mut script);
    output::print_with(|out| out.write_all(&script))?;
    Ok(Exit::Done)
}

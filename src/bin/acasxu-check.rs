//! The `acasxu-check` command. It is built here too, so that one installation brings both programs.

fn main() -> std::process::ExitCode {
    acasxu_check::run(std::env::args_os().skip(1)).into()
}

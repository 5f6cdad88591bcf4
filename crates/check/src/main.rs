//! The `acasxu-check` command.

fn main() -> std::process::ExitCode {
    acasxu_check::run(std::env::args_os().skip(1)).into()
}

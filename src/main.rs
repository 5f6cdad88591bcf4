//! The `acasxu` command.

fn main() -> std::process::ExitCode {
    acasxu::cli::main()
}

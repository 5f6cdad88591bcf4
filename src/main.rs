//! The `acasxu` command.

fn main() -> std::process::ExitCode {
    #[allow(unsafe_code)]
    // SAFETY: no other thread exists yet, so none can be reading the environment.
    unsafe {
        std::env::set_var("ORT_DISABLE_TELEMETRY", "1");
    }
    acasxu::cli::main()
}

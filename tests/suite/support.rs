//! What all tests need: the program, and the data that is not in the repository.

use std::ffi::OsStr;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

/// A path in the repository.
pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// A path in the reference data beside the repository. It must exist.
pub fn shared(path: &str) -> PathBuf {
    let path = repository("../shared").join(path);
    assert!(path.exists(), "{} is missing", path.display());
    path
}

/// The folder of the 45 ONNX networks, which anyone can get with `acasxu fetch`.
pub fn networks() -> PathBuf {
    std::env::var_os("ACASXU_NETWORKS").map_or_else(|| shared("networks"), PathBuf::from)
}

/// The Python that has the peers' packages.
pub fn python() -> Command {
    let program = std::env::var_os("ACASXU_PYTHON").expect("ACASXU_PYTHON is not set");
    let mut command = Command::new(program);
    command.env("ORT_DISABLE_TELEMETRY", "1");
    command
}

/// The program, to be run in `folder`.
pub fn acasxu(folder: impl AsRef<Path>) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_acasxu"));
    command.current_dir(folder).env_remove("ACASXU_NETWORKS").env("ORT_DISABLE_TELEMETRY", "1");
    command.env("XDG_STATE_HOME", env!("CARGO_TARGET_TMPDIR"));
    command
}

/// Runs the program in `folder` to its end.
pub fn run<A: AsRef<OsStr>>(folder: impl AsRef<Path>, args: impl IntoIterator<Item = A>) -> Exited {
    Exited::of(acasxu(folder).args(args))
}

/// How a program ended, and what it printed.
#[derive(Debug)]
pub struct Exited {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Exited {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self {
            code: output.status.code(),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{}\n{}", self.stdout, self.stderr);
        self
    }

    /// It ended in an error that has all of these words.
    #[track_caller]
    pub fn fails_with(self, words: &[&str]) -> Self {
        for word in words {
            assert!(self.stderr.contains(word), "no `{word}` in: {}", self.stderr);
        }
        self.exits(2)
    }

    #[track_caller]
    pub fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:?}"))
    }
}

/// `acasxu explore`, for as long as this lives.
pub struct Explorer {
    process: Child,
    /// Such as `127.0.0.1:8045`.
    pub address: String,
    /// The address that it printed, with its token.
    pub home: String,
}

impl Explorer {
    /// Opens the demo run in `folder`.
    pub fn start(folder: &Path) -> Self {
        Self::start_with(folder, "--demo")
    }

    pub fn start_with(folder: &Path, flags: &str) -> Self {
        let mut command = acasxu(folder);
        command.args(["explore", "--port", "0"]).args(flags.split(' '));
        command.stdout(Stdio::piped()).stderr(Stdio::null());
        let mut process = command.spawn().unwrap();
        let home = BufReader::new(process.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        let address = home.split('/').nth(2).unwrap().to_owned();
        Self { process, address, home }
    }

    /// The status and the body of the answer to `request`, such as `GET /`, with the token put in.
    pub fn ask_as(&self, host: &str, request: &str) -> (u16, String) {
        let token = self.home.split('/').nth(3).unwrap();
        self.ask_plainly(host, &request.replacen('/', &format!("/{token}/"), 1))
    }

    pub fn ask_plainly(&self, host: &str, request: &str) -> (u16, String) {
        let mut stream = TcpStream::connect(&self.address).unwrap();
        write!(stream, "{request} HTTP/1.1\r\nHost: {host}\r\nConnection: close\r\n\r\n").unwrap();
        let mut answer = Vec::new();
        stream.read_to_end(&mut answer).unwrap();
        let answer = String::from_utf8_lossy(&answer);
        (answer[9..12].parse().unwrap(), answer.split_once("\r\n\r\n").unwrap().1.to_owned())
    }

    pub fn get(&self, path: &str) -> (u16, String) {
        self.ask_as(&self.address, &format!("GET {path}"))
    }
}

impl Drop for Explorer {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

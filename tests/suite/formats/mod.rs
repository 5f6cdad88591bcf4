//! Importing, predicting, inspecting and converting.

mod advisories;
mod c_file;
mod convert;
mod foreign;
mod graphs;
mod libraries;
mod names;
mod networks;
mod other_inputs;
mod outputs;
mod peers;
mod reading;
mod refusals;
mod saved_networks;
mod streaming;

use std::ffi::OsStr;
use std::io::Read;
use std::path::{Path, PathBuf};

use flate2::read::GzDecoder;

use crate::support::{Exited, repository, run};

/// A file in `tests/fixtures/models`.
fn fixture(name: &str) -> PathBuf {
    repository("tests/fixtures/models").join(name)
}

/// A file in `tests/fixtures/cases`.
fn case(name: &str) -> PathBuf {
    repository("tests/fixtures/cases").join(name)
}

fn unzipped(path: &Path) -> Vec<u8> {
    let mut bytes = std::fs::read(path).unwrap();
    if path.extension() == Some("gz".as_ref()) {
        GzDecoder::new(&std::mem::take(&mut bytes)[..]).read_to_end(&mut bytes).unwrap();
    }
    bytes
}

/// A temporary folder in which the program runs.
struct Folder(tempfile::TempDir);

impl Folder {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        std::fs::write(self.path(name), content).unwrap();
        self.path(name)
    }

    /// Runs a command on `files`, with `flags` that have spaces between them.
    fn run(&self, command: &str, files: &[&Path], flags: &str) -> Exited {
        let files = files.iter().map(|file| file.as_os_str());
        let flags = flags.split_whitespace().map(OsStr::new);
        run(&self.0, [command.as_ref()].into_iter().chain(files).chain(flags))
    }

    #[track_caller]
    fn predict(&self, model: &Path, inputs: &Path, flags: &str) -> Csv {
        Csv::of(self.run("predict", &[model, inputs], flags).exits(0).stdout.as_bytes())
    }
}

#[derive(Debug, PartialEq)]
struct Csv {
    header: Vec<String>,
    rows: Vec<Vec<String>>,
}

impl Csv {
    fn of(bytes: &[u8]) -> Self {
        let cells = |row: &csv::StringRecord| row.iter().map(str::to_owned).collect();
        let mut reader = csv::Reader::from_reader(bytes);
        let header = cells(reader.headers().unwrap());
        let rows: Vec<_> = reader.records().map(|row| cells(&row.unwrap())).collect();
        assert!(!rows.is_empty());
        Self { header, rows }
    }

    fn read(path: &Path) -> Self {
        Self::of(&unzipped(path))
    }

    #[track_caller]
    fn column(&self, name: &str) -> Vec<&str> {
        let at = self.header.iter().position(|found| found == name).expect(name);
        self.rows.iter().map(|row| row[at].as_str()).collect()
    }

    #[track_caller]
    fn numbers(&self, name: &str) -> Vec<f64> {
        self.column(name).into_iter().map(|cell| cell.parse().unwrap()).collect()
    }
}

/// `step.txt` with these names for its inputs. It has the five classes, and one split: on input 0.
fn step_named(folder: &Folder, names: &str) -> PathBuf {
    let text = std::fs::read_to_string(case("step.txt")).unwrap();
    folder.write("named.txt", text.replace("Column_0 Column_1 Column_2 Column_3 Column_4", names))
}

/// A Silva file of five inputs and outputs, with a stump on `input` at each of `thresholds`.
fn stumps(folder: &Folder, input: usize, thresholds: &[f64]) -> PathBuf {
    let (heading, leaf) = ("classifier-decision-tree 5 5\n0 1 2 3 4", "LEAF_LOGARITHMIC 0 1 1 1 1");
    let trees =
        thresholds.iter().map(|at| format!("{heading}\nSPLIT {input} {at}\n{leaf}\n{leaf}\n"));
    let text = format!("classifier-forest {}\n{}", thresholds.len(), String::from_iter(trees));
    folder.write("stumps.silva", text)
}

const ADVISORIES: [&str; 5] = ["COC", "WL", "WR", "SL", "SR"];

/// A VoTE file with five inputs and outputs, and one split: on input 0, at 0.25.
const STUMP: &str = r#"{"post_process": "none", "trees": [{"nb_inputs": 5, "nb_outputs": 5,
    "left": [1, -1, -1], "right": [2, -1, -1], "feature": [0, -1, -1], "threshold": [0.25, -1, -1],
    "value": [[0, 0, 0, 0, 0], [3, 1, 2, 5, 4], [0, 1, 2, 3, 9]]}]}"#;

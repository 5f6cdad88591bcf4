//! Verdicts, ranges, robustness and repair.

mod angles;
mod budgets;
mod checker;
mod commands;
mod exports;
mod networks;
mod properties;
mod queries;
mod reference;
mod robustness;
mod tables;
mod z3;

use serde_json::{Value, json};

/// A tree in VoTE's format that gives `low` up to `threshold` of `input`, and `high` above it.
fn stump(input: usize, threshold: f64, low: &[f64], high: &[f64]) -> Value {
    json!({
        "nb_inputs": 5, "nb_outputs": low.len(), "normalize": false,
        "left": [1, -1, -1], "right": [2, -1, -1],
        "feature": [input, -1, -1], "threshold": [threshold, -1, -1],
        "value": [vec![0.0; low.len()], low, high],
    })
}

fn vote_file(trees: &[Value]) -> String {
    json!({ "post_process": "none", "trees": trees }).to_string()
}

/// The verdicts that `verify --json` printed, each as `phi5 holds`.
fn verdicts(printed: &Value) -> Vec<String> {
    let each = printed["verdicts"].as_array().unwrap().iter();
    each.map(|v| format!("{} {}", v["property"].as_str().unwrap(), v["verdict"].as_str().unwrap()))
        .collect()
}

/// A new folder with these files of `tests/fixtures/cases`.
fn folder_with(cases: &[&str]) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    for name in cases {
        let case = crate::support::repository("tests/fixtures/cases").join(name);
        std::fs::copy(case, folder.path().join(name)).unwrap();
    }
    folder
}

fn ask(folder: &tempfile::TempDir, words: &str) -> crate::support::Exited {
    crate::support::run(folder, words.split(' '))
}

/// A new folder with the files of `tests/fixtures/tables`, and two small models.
fn with_tables() -> tempfile::TempDir {
    let folder = folder_with(&["step.txt", "seam.json"]);
    for file in std::fs::read_dir(crate::support::repository("tests/fixtures/tables")).unwrap() {
        let file = file.unwrap();
        std::fs::copy(file.path(), folder.path().join(file.file_name())).unwrap();
    }
    folder
}

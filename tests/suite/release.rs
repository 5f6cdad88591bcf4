//! What version 0.1.0 offered and stored, which every later version must keep.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use serde_json::Value;
use tempfile::TempDir;

use crate::support::{Explorer, repository, run};

const FIXTURES: &str = "tests/fixtures/release";
const MODEL: &str = "data/models/small/1_1.acasxu";

fn copy(from: &Path, to: &Path) {
    if from.is_dir() {
        fs::create_dir_all(to).unwrap();
        for entry in from.read_dir().unwrap().map(Result::unwrap) {
            copy(&entry.path(), &to.join(entry.file_name()));
        }
    } else {
        fs::copy(from, to).unwrap();
    }
}

fn fixtures() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    copy(&repository(FIXTURES), folder.path());
    folder
}

/// The paragraphs of a list: each has a command on its first line, and words after that.
fn listed(name: &str) -> Vec<(String, Vec<String>)> {
    let text = fs::read_to_string(repository(FIXTURES).join(name)).unwrap().replace('\r', "");
    let entry = |paragraph: &str| {
        let (head, words) = paragraph.split_once('\n').unwrap();
        (head.to_owned(), words.split_whitespace().map(String::from).collect())
    };
    text.split("\n\n").map(entry).collect()
}

/// The way to each value, such as `.verdicts[].witness.input[]`.
fn key_paths(value: &Value, path: String, found: &mut BTreeSet<String>) {
    match value {
        Value::Object(entries) => {
            entries.iter().for_each(|(key, value)| key_paths(value, format!("{path}.{key}"), found))
        }
        Value::Array(items) => {
            items.iter().for_each(|item| key_paths(item, format!("{path}[]"), found))
        }
        _ => {}
    }
    found.insert(path);
}

#[track_caller]
fn assert_keys(json: &str, released: &[String], source: &str) {
    let value = serde_json::from_str(json).unwrap_or_else(|e| panic!("{source}: {e}: {json}"));
    let mut found = BTreeSet::new();
    key_paths(&value, String::new(), &mut found);
    let lost: Vec<&String> = released.iter().filter(|key| !found.contains(*key)).collect();
    assert!(lost.is_empty(), "`{source}` has lost {lost:?}");
}

#[test]
fn every_released_flag_is_accepted() {
    let folder = tempfile::tempdir().unwrap();
    // Arguments are read in order, so `--help` is reached only if those before it are right.
    let accepts = |command: &str, flag| {
        run(&folder, command.split(' ').skip(1).chain([flag, "--help"])).code == Some(0)
    };
    assert!(!accepts("acasxu run", "--no-such-flag") && !accepts("acasxu verify", "--engine=no"));
    for (command, flags) in &listed("flags.txt") {
        let lost: Vec<&String> = flags.iter().filter(|flag| !accepts(command, flag)).collect();
        assert!(lost.is_empty(), "`{command}` has lost {lost:?}");
    }
}

#[test]
#[cfg(unix)]
fn every_released_config_key_is_read_and_every_json_key_written() {
    let folder = fixtures();
    for (command, keys) in listed("json.txt") {
        let ran = run(&folder, command.split(' ').skip(1));
        let results = folder.path().join("data/results.json");
        let json = match command.contains("--json") {
            true => ran.stdout,
            false => fs::read_to_string(results).unwrap_or(ran.stderr),
        };
        assert_keys(&json, &keys, &command);
    }
}

#[test]
fn a_released_output_folder_opens_without_training() {
    let folder = fixtures();
    let stored = folder.path().join("stored");
    let model = fs::read(stored.join(MODEL)).unwrap();
    let results: Value =
        serde_json::from_slice(&fs::read(stored.join("data/results.json")).unwrap()).unwrap();

    let verified = run(&stored, ["verify", MODEL, "-p", "phi1", "-p", "turns.toml", "--json"]);
    let answers = |json: &Value| -> Vec<_> {
        let verdicts = json["verdicts"].as_array().unwrap().iter();
        verdicts.map(|v| ["property", "verdict", "vacuous"].map(|key| v[key].clone())).collect()
    };
    assert_eq!(answers(&verified.exits(1).json()), answers(&results));

    for line in ["plot --demo --resolution 9 -o map.svg", "plot --demo"] {
        let plotted = run(&stored, line.split(' ')).exits(0);
        assert!(!plotted.stderr.contains("] train"), "{}", plotted.stderr);
    }
    assert!(fs::read_to_string(stored.join("map.svg")).unwrap().contains("small: ensemble of 3"));
    assert_eq!(fs::read(stored.join(MODEL)).unwrap(), model);
}

#[test]
fn every_released_route_answers_for_a_released_output_folder() {
    let folder = fixtures();
    let explorer = Explorer::start(&folder.path().join("stored"));
    for (route, keys) in listed("routes.txt") {
        let (status, body) = explorer.get(&route);
        assert_eq!(status, 200, "{route}: {body}");
        match route.starts_with("/costs") {
            true => assert_keys(&body, &keys, &route),
            false => assert!(body.contains(&keys[0]), "{route}: {body}"),
        }
    }
}

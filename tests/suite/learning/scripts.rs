//! The scripts in `learners/`, run by the pipeline.

use std::fs;

use serde_json::{Value, json};

use crate::support::{networks, python, repository, run};

/// Region 3_3 has no weak left turns, so this covers a class that is missing between others.
fn learns_a_region(library: &str, samples: &str) {
    let program = python().get_program().to_string_lossy().into_owned();
    let script = repository(&format!("learners/train_{library}.py"));
    let command = json!([
        program,
        "-B",
        script,
        "{train}",
        "{model}",
        "--seed={seed}",
        "--trees=10",
        "--depth=8"
    ]);
    let config = format!(
        "regions = ['3_3']\nmap = []\nsample.count = 6000\nnetworks.mirrors = []\n\
         verify.properties = ['phi3']\n\
         [model.outside]\nlearner = 'command'\nsamples = '{samples}'\ncommand = {command}\n"
    );
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("pipeline.toml"), config).unwrap();
    run(&folder, ["run", "--out", "out", "--networks", networks().to_str().unwrap()]).exits(0);

    let results = fs::read(folder.path().join("out/results.json")).unwrap();
    let results: Value = serde_json::from_slice(&results).unwrap();
    let model = &results["models"][0];
    assert!(model["recall"]["WL"].is_null(), "{model}");
    let errors = |key: &str| 1.0 - model[key].as_f64().unwrap();
    assert!(errors("accuracy") < 0.8 * errors("majority_share"), "{model}");
    assert_ne!(results["verdicts"][0]["verdict"].as_str().unwrap(), "unknown");
}

#[test]
#[ignore = "needs the networks and Python"]
fn catboost() {
    learns_a_region("catboost", "parquet");
}

#[test]
#[ignore = "needs the networks and Python"]
fn xgboost() {
    learns_a_region("xgboost", "npy");
}

#[test]
#[ignore = "needs the networks and Python"]
fn lightgbm() {
    learns_a_region("lightgbm", "csv");
}

#[test]
#[ignore = "needs the networks and Python"]
fn scikit_learn() {
    learns_a_region("sklearn", "parquet");
}

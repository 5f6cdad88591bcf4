//! The scripts in `learners/`, run by the pipeline as commands and by their libraries' names.

use std::fs;

use serde_json::{Value, json};

use crate::support::{networks, python, repository, run};

/// Region 3_3 has no weak left turns, so this covers a class that is missing between others.
fn learns_a_region(library: &str, samples: &str, params: &str) {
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
         [model.outside]\nlearner = 'command'\nsamples = '{samples}'\ncommand = {command}\n\
         [model.named]\nlearner = '{library}'\ntrees = 10\ndepth = 8\nparams = {params}\n"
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

    let named = &results["models"][1];
    assert_eq!(named["sha256"], model["sha256"], "by name it is the same script");
    assert!(named["library"].as_str().unwrap().contains('.'), "{named}");
    let kept = format!("out/{}", named["library_files"][0].as_str().unwrap());
    let verified = run(&folder, ["verify", &kept, "-p", "phi3", "--json"]).json();
    assert_eq!(verified["verdicts"][0]["verdict"], results["verdicts"][1]["verdict"]);
}

#[test]
#[ignore = "needs the networks and Python"]
fn catboost() {
    learns_a_region("catboost", "parquet", "{ l2_leaf_reg = 3 }");
}

#[test]
#[ignore = "needs the networks and Python"]
fn xgboost() {
    learns_a_region("xgboost", "npy", "{ subsample = 1 }");
}

#[test]
#[ignore = "needs the networks and Python"]
fn lightgbm() {
    learns_a_region("lightgbm", "csv", "{ min_data_in_leaf = 20 }");
}

#[test]
#[ignore = "needs the networks and Python"]
fn scikit_learn() {
    learns_a_region("sklearn", "parquet", "{ bootstrap = true }");
}

fn with_model(keys: &str, flags: &[&str]) -> crate::support::Exited {
    let folder = tempfile::tempdir().unwrap();
    let config = format!("regions = '3_3'\nmap = []\nsample.count = 2000\n[model.mine]\n{keys}");
    fs::write(folder.path().join("pipeline.toml"), config).unwrap();
    run(&folder, [&["run", "--demo"], flags].concat())
}

#[test]
fn a_library_that_cannot_run_is_refused_before_the_work() {
    let ran = with_model("learner = 'scikit-learn'\npython = './nowhere'", &[]);
    let ran = ran.fails_with(&["./nowhere", "pip install scikit-learn skl2onnx", "ACASXU_PYTHON"]);
    assert!(!ran.stderr.contains("] sample"), "{ran:?}");
    with_model("learner = 'catboost'\ndepth = 17", &["--dry-run"]).fails_with(&[":6:", "1 to 16"]);
    with_model("learner = 'xgboost'\nsubsample = 1", &[]).fails_with(&[":6:", "go in `params`"]);
}

#[test]
#[ignore = "needs Python"]
fn the_error_says_what_to_install_or_what_the_library_refused() {
    let bare = tempfile::tempdir().unwrap();
    assert!(
        python().args(["-m", "venv", "--without-pip"]).arg(bare.path()).status().unwrap().success()
    );
    let keys = format!("learner = 'lightgbm'\npython = '{}/bin/python'", bare.path().display());
    with_model(&keys, &[]).fails_with(&["has no lightgbm", "-m pip install lightgbm"]);
    let keys = "learner = 'xgboost'\nparams = { subsample = 7 }";
    with_model(keys, &[]).fails_with(&["`xgboost` failed", "subsample"]);
}

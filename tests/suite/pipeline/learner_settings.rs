//! The settings and the version of a learner's library.

use std::os::unix::fs::PermissionsExt;

use super::lab::{Lab, assert_has, steps};

/// Stands in for a Python whose library has the version in the file `installed`.
const PYTHON: &str = r#"#!/bin/sh
case "$*" in
*__version__*) cat installed ;;
*train_xgboost.py*) cp ready.json "$4"; cp installed "$4.version" ;;
esac
"#;

#[test]
fn run_trains_again_once_the_library_has_another_version() {
    let lab = Lab::new("[model.x]\nlearner = 'xgboost'\npython = './python'");
    lab.write("python", PYTHON);
    std::fs::set_permissions(lab.path("python"), PermissionsExt::from_mode(0o755)).unwrap();
    lab.write("installed", "3.1");
    lab.run("--regions 1_1");
    assert!(steps(&lab.run("--regions 1_1")).is_empty());
    lab.write("installed", "3.2");
    assert!(steps(&lab.acasxu("report --last").exits(0)).is_empty());
    let ran = lab.run("--regions 1_1");
    assert_eq!(steps(&ran), ["train x 1_1"]);
    assert_has(&ran.stderr, &["another version"]);
    assert_eq!(lab.results().models[1].library.as_deref(), Some("xgboost 3.2"));
}

#[test]
#[ignore = "needs Python with CatBoost, XGBoost and LightGBM"]
fn a_setting_wins_under_any_of_its_names_and_an_unknown_one_is_refused() {
    for (library, ours, theirs) in [
        ("xgboost", "learning_rate = 0.01", "eta = 0.01"),
        ("lightgbm", "l2 = 50\nleaves = 3", "reg_lambda = 50, max_leaves = 3"),
        ("catboost", "learning_rate = 0.01", "eta = 0.01, silent = true"),
    ] {
        let learner = format!("learner = '{library}'\ndepth = 3");
        let lab = Lab::new(&format!(
            "[model.ours]\n{learner}\ntrees = 2\n{ours}\n\
             [model.theirs]\n{learner}\nparams = {{ n_estimators = 2, {theirs} }}\n\
             [model.slip]\n{learner}\nparams = {{ subsampel = 0.5 }}"
        ));
        let ran = lab.acasxu("train --demo --regions 1_1").fails_with(&["slip", "subsampel"]);
        assert!(!ran.stderr.contains("Traceback"), "{}", ran.stderr);
        assert!(lab.files("data/models/ours") == lab.files("data/models/theirs"), "{library}");
    }
}

//! `predict --raw` against the answers of the libraries that trained the models.

use std::path::Path;

use super::{Csv, Folder, fixture};
use crate::support::{Exited, python, repository, shared};

/// Every score within `tolerance` of the largest, and every label the same.
#[track_caller]
pub(super) fn assert_reproduces(model: &Path, expected_file: &Path, flags: &str, tolerance: f64) {
    let expected = Csv::read(expected_file);
    let found = Folder::new().predict(model, expected_file, &format!("--raw {flags}"));
    let scores = |csv: &Csv| -> Vec<f64> {
        csv.header
            .iter()
            .filter(|name| name.starts_with('s'))
            .flat_map(|n| csv.numbers(n))
            .collect()
    };
    let (ours, theirs) = (scores(&found), scores(&expected));
    let largest = theirs.iter().filter(|s| s.is_finite()).fold(1.0, |most, s| s.abs().max(most));
    assert_eq!(ours.len(), theirs.len(), "{model:?}");
    for (ours, theirs) in ours.into_iter().zip(theirs) {
        let close = ours == theirs || (ours - theirs).abs() <= tolerance * largest;
        assert!(close, "{model:?}: {ours} for {theirs}");
    }
    if expected.header.iter().any(|name| name == "label") {
        assert_eq!(found.column("label"), expected.column("label"), "{model:?}");
    }
}

#[test]
fn a_model_of_each_format_gives_its_librarys_scores_bit_for_bit() {
    for model in [
        "cb_multiclass.cbm",
        "cb_names_given.json",
        "xgb3_early_stopped.json",
        "xgb2_vector_targets.ubj",
        "lgb_shuffled_columns.json",
        "lgb_zero_as_missing.txt",
        "sk_forest_names.onnx",
    ] {
        let expected = format!("{}.expected.csv.gz", model.split('.').next().unwrap());
        assert_reproduces(&fixture(&format!("{model}.gz")), &fixture(&expected), "", 0.0);
    }
}

#[test]
fn early_stopping_says_which_meaning_it_took_and_offers_the_other() {
    let model = fixture("xgb3_early_stopped.json.gz");
    let shown = Folder::new().run("inspect", &[&model], "").exits(0).stdout;
    assert!(shown.contains("20 trees up to best_iteration") && shown.contains("--all-trees"));
    assert_reproduces(&model, &fixture("xgb3_early_stopped.all_trees.csv.gz"), "--all-trees", 0.0);
}

#[test]
#[ignore = "needs ../shared"]
fn every_reference_model_is_reproduced_or_refused() {
    let folder = shared("model-formats");
    let index = Csv::read(&folder.join("index.csv"));
    let [files, expected, tolerances] = ["file", "expected", "tolerance"].map(|c| index.column(c));
    for ((file, expected), tolerance) in files.into_iter().zip(expected).zip(tolerances) {
        let model = folder.join(file);
        if file.ends_with("sk_scaled_inputs.onnx") {
            Folder::new().run("inspect", &[&model], "").exits(0);
            continue;
        }
        if expected.is_empty() {
            let features = [
                ("categorical", "categorical"),
                ("linear", "linear"),
                ("dump", "dump_model"),
                ("bias", "bias"),
            ];
            let (_, feature) = features.into_iter().find(|(name, _)| file.contains(name)).unwrap();
            let refusal = Folder::new().run("inspect", &[&model], "").fails_with(&[file, "fix: "]);
            assert!(refusal.stderr.replace(file, "").contains(feature), "{refusal:?}");
            continue;
        }
        assert_reproduces(&model, &folder.join(expected), "", tolerance.parse().unwrap());
        for (kind, flags) in [("float64", ""), ("all_trees", "--all-trees")] {
            let more = folder.join(expected.replace("expected", kind));
            if more.exists() {
                assert_reproduces(&model, &more, flags, tolerance.parse().unwrap());
            }
        }
    }
}

#[test]
#[ignore = "needs Python with catboost, lightgbm and xgboost"]
fn freshly_trained_models_are_reproduced() {
    let folder = Folder::new();
    Exited::of(
        python().arg(repository("tests/suite/formats/fresh_models.py")).arg(folder.path("")),
    )
    .exits(0);
    for row in Csv::read(&folder.path("index.csv")).rows {
        // XGBoost takes the logarithm of its bias with the system's own maths library.
        let tolerance = if row[0].starts_with("xgboost") { 2e-7 } else { 1e-15 };
        assert_reproduces(&folder.path(&row[0]), &folder.path(&row[1]), "", tolerance);
    }
}

#[test]
#[ignore = "needs Python with onnx, onnxruntime and skl2onnx"]
fn freshly_exported_onnx_graphs_are_reproduced() {
    let folder = Folder::new();
    Exited::of(python().arg(repository("tests/suite/formats/fresh_onnx.py")).arg(folder.path("")))
        .exits(0);
    for row in Csv::read(&folder.path("index.csv")).rows {
        let (model, expected) = (folder.path(&row[0]), folder.path(&row[1]));
        // Without --raw the answer is an advisory, and ONNX Runtime may give it.
        if row[2].is_empty() {
            let found = folder.predict(&model, &expected, "");
            assert_eq!(
                found.column("advisory"),
                Csv::read(&expected).column("advisory"),
                "{row:?}"
            );
        } else {
            assert_reproduces(&model, &expected, "", row[2].parse().unwrap());
        }
    }
    for (name, is_refused) in [("physical", true), ("normalised", false)] {
        let shown = folder.run("inspect", &[&folder.path(&format!("on_{name}.onnx"))], "").stdout;
        assert_eq!(shown.contains("not usable"), is_refused, "{shown}");
    }
    for name in ["broadcast", "reordered", "softmax_over_rows", "by_highest", "whole"] {
        let model = folder.path(&format!("not_dense_{name}.onnx"));
        assert!(
            folder.run("inspect", &[&model], "").stdout.contains("ONNX Runtime runs it"),
            "{name}"
        );
    }
}

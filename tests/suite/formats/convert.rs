//! `convert`, checked from outside: by predictions, by other files and by ONNX Runtime.

use std::path::{Path, PathBuf};

use super::{ADVISORIES, Csv, Folder, STUMP, fixture};
use crate::support::{Exited, python, repository, shared};

const TARGETS: [&str; 4] = ["native", "vote", "silva", "onnx"];

/// Rows that lie on the thresholds of `cb_multiclass`, and all over the domain.
fn inputs() -> PathBuf {
    fixture("cb_multiclass.expected.csv.gz")
}

#[test]
fn an_exact_export_gives_the_same_costs_bit_for_bit() {
    let folder = Folder::new();
    for model in ["cb_multiclass.cbm.gz", "lgb_shuffled_columns.json.gz"].map(fixture) {
        let expected = folder.predict(&model, &inputs(), "");
        for target in TARGETS {
            let ran = folder.run("convert", &[&model], &format!("-o out --to {target}")).exits(0);
            assert!(ran.stdout.contains("the same function") && !ran.stderr.contains("warning"));
            assert_eq!(folder.predict(&folder.path("out"), &inputs(), ""), expected, "{target}");
        }
    }
}

#[test]
fn an_inexact_export_says_what_was_lost() {
    let folder = Folder::new();
    let cases = [
        ("xgb3_early_stopped.json.gz", "onnx", "single precision"),
        ("cb_names_given.json.gz", "vote", "absent"),
    ];
    for (model, target, lost) in cases.map(|(model, target, lost)| (fixture(model), target, lost)) {
        let ran =
            folder.run("convert", &[&model], &format!("-o out --to {target} --all-trees")).exits(0);
        assert!(ran.stderr.contains(lost) && ran.stderr.contains("verdicts do not carry over"));
        let [ours, copy] =
            [model, folder.path("out")].map(|m| folder.predict(&m, &inputs(), "--all-trees"));
        assert_eq!(copy.column("advisory"), ours.column("advisory"));
    }
}

#[test]
fn a_raw_export_keeps_the_librarys_own_answers() {
    let (folder, model) = (Folder::new(), fixture("sk_forest_names.onnx.gz"));
    let expected = folder.predict(&model, &inputs(), "--raw");
    for target in TARGETS {
        folder.run("convert", &[&model], &format!("--raw -o out.gz --to {target}")).exits(0);
        let found = folder.predict(&folder.path("out.gz"), &inputs(), "--raw");
        assert_eq!(found.column("label"), expected.column("label"), "{target}");
    }
}

#[test]
fn the_region_and_the_demo_mark_travel_with_a_model() {
    let folder = Folder::new();
    for out in ["out.acasxu", "out.vote", "out.onnx"] {
        folder.run("convert", &[&fixture("version-1.acasxu")], &format!("-o {out}")).exits(0);
        let shown = folder.run("inspect", &[Path::new(out)], "").exits(0).stdout;
        for fact in ["2_9", "not ACAS Xu", "not real costs"] {
            assert!(shown.contains(fact), "{shown}");
        }
    }
}

#[test]
fn a_refused_conversion_writes_nothing() {
    let folder = Folder::new();
    let model = folder.write("model.vote", STUMP);
    folder.run("convert", &[&model], "-o ./model.vote").fails_with(&["would replace"]);
    folder.run("convert", &[&model], "-o out.json").fails_with(&["--to"]);
    folder.run("convert", &[&model], "-o out.onnx --input-order rho").fails_with(&["input_order"]);
    assert_eq!(folder.path("").read_dir().unwrap().count(), 1);
    assert_eq!(std::fs::read_to_string(model).unwrap(), STUMP);
}

#[test]
#[ignore = "needs ../shared"]
fn the_published_vote_files_are_the_published_silva_files() {
    let folder = Folder::new();
    let words = |path: &Path| -> Vec<Result<f64, String>> {
        let text = std::fs::read_to_string(path).unwrap();
        text.split_whitespace().map(|word| word.parse().map_err(|_| word.into())).collect()
    };
    for name in ["catboost-75-5", "random-forest-25-5-gini"] {
        let [silva, vote] = ["silva", "vote"].map(|end| shared(&format!("mnist/{name}.{end}")));
        folder.run("convert", &[&silva], "-o ours.vote").exits(0);
        for vote in [vote, folder.path("ours.vote")] {
            folder.run("convert", &[&vote], "-o back.silva").exits(0);
            assert!(words(&folder.path("back.silva")) == words(&silva), "{vote:?}");
        }
    }
}

#[test]
#[ignore = "needs ../shared, and Python with onnx and onnxruntime"]
fn onnx_runtime_gives_our_costs_and_advisories() {
    let folder = Folder::new();
    let models = [
        "model-formats/cb_scaled.json",
        "model-formats/cb_absent_class.json",
        "model-formats/cb_multirmse.json",
        "model-formats/cb_depthwise.json",
        "model-formats/lgb_absent_class.txt",
        "model-formats/lgb_rf_multiclass.txt",
        "model-formats/lgb_zero_as_missing.txt",
        "model-formats/xgb3_softprob.json",
        "model-formats/sk_forest_names.onnx",
        "ensembles/catboost_2_9.json.gz",
    ]
    .map(shared);
    for (number, model) in models.iter().enumerate() {
        folder.run("convert", &[model], &format!("-o {number}.onnx")).exits(0);
    }
    let inputs = shared("model-formats/cb_multiclass.float64.csv");
    let script = repository("tests/suite/formats/run_onnx.py");
    Exited::of(python().arg(script).arg(folder.path("")).arg(&inputs)).exits(0);
    for (number, model) in models.iter().enumerate() {
        let theirs = Csv::read(&folder.path(&format!("{number}.csv")));
        let read_back = folder.predict(&folder.path(&format!("{number}.onnx")), &inputs, "");
        for advisory in ADVISORIES {
            assert_eq!(theirs.numbers(advisory), read_back.numbers(advisory), "{model:?}");
        }
        let ours = folder.predict(model, &inputs, "");
        assert_eq!(theirs.column("advisory"), ours.column("advisory"), "{model:?}");
    }
}

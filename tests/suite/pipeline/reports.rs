//! What a run writes.

use acasxu::{Answer, Results};

use super::lab::{Lab, assert_has};
use crate::support::repository;

#[test]
fn every_output_of_the_demo_says_that_it_is_not_acas_xu() {
    let lab = Lab::new("");
    lab.edit("pipeline.toml", "map = []", "map = [{name = 'm', resolution = [30, 10]}]");
    for stage in ["fetch", "sample", "train", "evaluate", "run --dry-run", "run"] {
        let ran = lab.acasxu(&format!("{stage} --demo --set sample.write=csv")).exits(0);
        assert_has(&ran.stdout, &["not ACAS Xu"]);
    }
    for name in ["results.json", "verdicts.csv", "summary.md", "report.html", "maps/m.svg"] {
        assert_has(&lab.read(&format!("data/{name}")), &["not ACAS Xu"]);
    }
    assert_eq!(lab.read("data/samples/1_1.demo-not-acas-xu.test.csv").lines().count(), 1501);
    let inspected = lab.acasxu("inspect data/models/small/1_1.acasxu").exits(0);
    assert_has(&(inspected.stdout + &inspected.stderr), &["not ACAS Xu"]);
}

#[test]
fn the_reports_agree_and_have_the_promised_keys() {
    let lab = Lab::new("");
    let printed = lab.run("").stdout;
    let json: serde_json::Value = serde_json::from_str(&lab.read("data/results.json")).unwrap();
    assert_eq!(json["format_version"], 1);
    for key in ["name", "region", "file", "accuracy", "majority_share", "recall", "train_seconds"] {
        assert!(!json["models"][0][key].is_null(), "{key}");
    }
    assert!(json["models"][0]["recall"]["COC"].is_number());
    assert!(lab.path("data").join(json["models"][0]["file"].as_str().unwrap()).is_file());

    let mut table = csv::Reader::from_path(lab.path("data/verdicts.csv")).unwrap();
    let rows: Vec<csv::StringRecord> = table.records().map(Result::unwrap).collect();
    assert_eq!(rows.len(), 4);
    for (row, verdict) in rows.iter().zip(json["verdicts"].as_array().unwrap()) {
        let keys = ["model", "region", "property", "verdict"];
        assert!(keys.iter().zip(row).all(|(key, cell)| verdict[key] == cell));
        assert_eq!(verdict["witness"].is_null(), verdict["verdict"] != "violated");
        assert_eq!(verdict["vacuous"], verdict["property"] == "phi1");
        assert!(verdict["seconds"].is_number() && verdict["nodes"].is_number());
    }

    let holds = lab.results().verdicts.iter().filter(|each| each.verdict == Answer::Holds).count();
    for text in [printed, lab.read("data/summary.md")] {
        let cells = text.replace('|', " ").split_whitespace().collect::<Vec<_>>().join(" ");
        let ours = format!("small holds 2 {} {holds} of which vacuous 2 0 2", holds - 2);
        assert_has(&cells, &[&ours]);
    }
}

#[test]
fn results_of_version_1_still_open() {
    let results = Results::read(repository("tests/fixtures/results/version-1.json")).unwrap();
    assert_eq!(results.model_names(), ["mine", "fixed"]);
    assert!(results.models[0].evaluation.is_some() && results.models[1].repair.is_some());
    let violated = results.verdicts.iter().find(|each| each.verdict == Answer::Violated).unwrap();
    assert_eq!((&*violated.property, violated.witness.as_ref().unwrap().input.len()), ("phi3", 5));
}

#[test]
fn a_newer_format_is_refused_by_name_and_left_alone() {
    for name in ["data/results.json", "data/.acasxu/steps/1_1.jsonl"] {
        let lab = Lab::new("");
        lab.run("--regions 1_1");
        let newer = lab
            .read(name)
            .replace("version\": 1", "version\": 7")
            .replace("version\":1", "version\":7");
        lab.write(name, &newer);
        lab.acasxu("run --demo").fails_with(&[name, "format version 7", "newer acasxu"]);
        assert_eq!(lab.read(name), newer);
    }
}

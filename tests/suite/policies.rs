//! One way to name a model, and flags that mean the same, in every command.

use std::fs;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::{Exited, networks, run};

const SMALL: &str = "--samples 1500 --set model.paper.trees=3 --set model.paper.depth=3";

/// A folder with a demo run of two regions, and a copy of its model `paper` in `mine/`.
fn study() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    ask(&folder, &format!("train --demo --region 1_1,3_3 {SMALL}")).exits(0);
    ask(&folder, "convert paper --to onnx -o mine/").exits(0);
    folder
}

fn ask(folder: &TempDir, line: &str) -> Exited {
    run(folder, line.split(' '))
}

fn column(records: &Value, key: &str) -> Vec<Value> {
    records.as_array().unwrap().iter().map(|record| record[key].clone()).collect()
}

#[test]
fn every_name_of_a_policy_gives_the_same_verdicts() {
    let folder = study();
    let verdicts = |name: &str| {
        let all = &ask(&folder, &format!("verify {name} --json")).json()["verdicts"];
        ["region", "property", "verdict"].map(|key| column(all, key))
    };
    let by_name = verdicts("paper");
    assert_eq!(by_name[0].iter().filter(|&region| region == "3_3").count(), 5);
    assert_eq!(by_name[0].len(), 10);
    for name in ["data/models/paper", "mine/", "mine/{region}.onnx", "paper --regions 1_1,3_3"] {
        assert_eq!(verdicts(name), by_name, "{name}");
    }
    let one = verdicts("mine/3_3.onnx");
    assert_eq!(one, by_name.map(|all| all[5..].to_vec()));
    assert_eq!(
        [verdicts("paper --region 3_3"), verdicts("mine --regions 3_3")],
        [one.clone(), one]
    );
    assert_eq!(verdicts("paper -p phi9")[0], ["3_3"]);

    ask(&folder, "verify papr").fails_with(&["no model of this name", "paper, repaired, network"]);
    ask(&folder, "verify paper --region 2_2").fails_with(&["no model for region 2_2"]);
    ask(&folder, "verify mine/3_3.onnx --region 1_1").fails_with(&["region 3_3, not of 1_1"]);
    // A path wins over a name.
    fs::rename(folder.path().join("mine/3_3.onnx"), folder.path().join("paper")).unwrap();
    assert_eq!(verdicts("paper")[0], ["3_3"; 5]);
}

#[test]
fn a_whole_policy_ends_with_one_table() {
    let folder = study();
    let lines = [
        "verify repaired --proof proofs",
        "evaluate mine --samples 2e3",
        "inspect paper",
        "repair mine -o mended/",
        "convert mended --to vote -o voted/{region}.json",
    ];
    for line in lines {
        let printed = ask(&folder, line).exits(0).stdout;
        let first_cells = Vec::from_iter(printed.lines().filter_map(|row| row.split(' ').next()));
        assert_eq!(first_cells[1..4], ["region", "1_1", "3_3"], "{line}: {printed}");
    }
    assert!(folder.path().join("proofs/3_3/phi9.proof").exists());
    ask(&folder, "verify voted/ -p phi9").exits(0);
    let evaluations = ask(&folder, "evaluate mine --samples 2_000 --json").json();
    assert_eq!(column(&evaluations["evaluations"], "test_rows"), [2000, 2000]);
    assert_eq!(column(&ask(&folder, "inspect paper --json").json()["models"], "trees"), [3, 3]);
    ask(&folder, "repair mine -o one.acasxu").fails_with(&["a model for each region"]);
    ask(&folder, "repair mended -o mended").fails_with(&["would replace"]);
    ask(&folder, "range paper").fails_with(&["pick one with --region"]);
}

#[test]
fn names_serve_the_commands_of_one_model_too() {
    let folder = study();
    fs::write(folder.path().join("rows.csv"), "5000,0.3,3.1,200,200\n").unwrap();
    let row = |name: &str| ask(&folder, &format!("predict {name} rows.csv --json")).exits(0).json();
    assert_eq!(row("paper --region 3_3"), row("mine/3_3.onnx"));
    assert!(row("demo --region 1_1")["advisory"].is_string());
    let range = |side: &str| {
        ask(&folder, &format!("range paper --region 1_1 COC --box rho={side} --json")).json()
    };
    assert_eq!(range("100..9000"), range("100,9000"));
    assert_eq!(range("100,9000")["ranges"][0]["box"][0], json!([100.0, 9000.0]));
    let map = |name: &str, range: &str| {
        let flags = format!("--region 3_3 --resolution 9 --x-range {range} --label a --label b");
        ask(&folder, &format!("plot demo {name} {flags} -o map.csv")).exits(0);
        fs::read_to_string(folder.path().join("map.csv")).unwrap()
    };
    assert_eq!(map("paper", "0..5kft"), map("mine/", "0,5kft"));
    ask(&folder, "robustness paper --region 1_1 rows.csv --epsilon 1 --limit 1e0").exits(0);
}

#[test]
fn a_flag_that_would_not_be_used_is_refused() {
    let folder = study();
    for (line, flag) in [
        ("verify --outputs scores", "--outputs"),
        ("verify --violations", "--violations"),
        ("verify paper --outputs scores", "reading a model"),
        ("verify mine --out data", "--out"),
        ("verify mine --dry-run", "--dry-run"),
        ("verify mine --tree-order spread", "--tree-order"),
        ("plot --outputs scores -o a.png", "--outputs"),
        ("plot mine --vnnlib-units physical", "--vnnlib-units"),
        ("simulate demo --tau 1,2", "--search"),
        ("simulate demo --regions 1_1", "--regions"),
        ("simulate --demo --width 3in", "--width"),
        ("property phi1 --units physical", "--units"),
        ("explore --force", "--force"),
    ] {
        ask(&folder, line).fails_with(&[flag]);
    }
}

#[test]
fn every_command_that_reports_can_print_json() {
    let folder = study();
    assert!(ask(&folder, "report --last --dry-run --json").json()["plan"].is_array());
    assert_eq!(ask(&folder, "train --last --json").json()["models"].as_array().unwrap().len(), 4);
    let properties = &ask(&folder, "property --region 1_9 --json").json()["properties"];
    assert_eq!(column(properties, "name"), ["phi1", "phi7"]);
    let converted = ask(&folder, "convert mine/1_1.onnx -o a.acasxu --json").json();
    assert_eq!(converted["files"][0]["exact"], true);
}

#[test]
#[ignore = "needs the networks"]
fn the_networks_have_a_name() {
    let folder = tempfile::tempdir().unwrap();
    let line = format!(
        "verify network --regions 1_1,2_1 -p phi2 --json --networks {}",
        networks().display()
    );
    let found = ask(&folder, &line).exits(1);
    assert_eq!(column(&found.json()["verdicts"], "region"), ["2_1"]);
    assert!(!found.stderr.contains("note"), "{}", found.stderr);
}

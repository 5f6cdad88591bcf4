//! The commands on one small model.

use std::fs;

use serde_json::json;
use tempfile::TempDir;

use super::{ask, stump, verdicts, vote_file};

/// `model.json` advises SR within 300 ft, SL up to 5,000 ft, and COC beyond.
fn folder() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    let near = stump(0, 300.0, &[0.0, 0.0, 0.0, 0.0, -4.0], &[0.0; 5]);
    let far = stump(0, 5000.0, &[3.0, 2.0, 2.0, 0.0, 1.0], &[0.0, 2.0, 2.0, 3.0, 3.0]);
    fs::write(folder.path().join("model.json"), vote_file(&[near, far])).unwrap();
    folder
}

#[test]
fn a_region_picks_its_properties_and_the_exit_code_tells_the_worst() {
    let folder = folder();
    let printed = ask(&folder, "verify model.json --region N_1,1 --json").exits(1).json();
    assert_eq!(
        verdicts(&printed),
        ["phi1 holds", "phi3 holds", "phi4 holds", "phi5 violated", "phi6 holds"]
    );
    let [phi1, phi3, phi5] = [0, 1, 3].map(|at| &printed["verdicts"][at]);
    assert_eq!(
        (&phi1["vacuous"], &phi3["vacuous"], &phi3["witness"]),
        (&json!(false), &json!(false), &json!(null))
    );
    assert_eq!(phi5["witness"]["output"], json!([3.0, 2.0, 2.0, 0.0, 1.0]));
    assert!(phi5["witness"]["input"][0].as_f64().unwrap() > 300.0);

    ask(&folder, "verify model.json --property φ6").exits(0);
    let unknown = ask(&folder, "verify model.json --property 5 --node-budget 1").exits(3);
    assert!(unknown.stdout.contains("node budget"));
    ask(&folder, "verify model.json --property phi11").fails_with(&["phi11", "phi10"]);
    let as_scores =
        ask(&folder, "verify model.json -p phi1 --outputs negated-scores --json").json();
    assert_eq!(as_scores["verdicts"][0]["vacuous"], true);
}

#[test]
fn a_violation_is_measured_and_listed() {
    let folder = folder();
    let printed =
        ask(&folder, "verify model.json -p phi5 --json --boxes boxes.csv").exits(1).json();
    let violation = &printed["verdicts"][0]["violation"];
    assert!((violation["share"][0].as_f64().unwrap() - 2.0 / 3.0).abs() < 1e-12);
    assert_eq!(violation["worst_margin"], 1.0);
    let boxes = fs::read_to_string(folder.path().join("boxes.csv")).unwrap();
    assert!(
        matches!(boxes.lines().collect::<Vec<_>>()[..], [_, row] if row.starts_with("phi5,300.00000000000006,400,"))
    );
}

#[test]
fn an_exported_property_is_answered_as_the_competition_does() {
    let folder = folder();
    for name in ["phi5", "phi6"] {
        ask(&folder, &format!("property {name} --to vnnlib -o {name}.vnnlib")).exits(0);
    }
    assert_eq!(
        ask(&folder, "verify model.json -p phi6.vnnlib --vnncomp").exits(0).stdout,
        "unsat\n"
    );
    let sat = ask(&folder, "verify model.json -p phi5.vnnlib --vnncomp").exits(1);
    assert!(sat.stdout.starts_with("sat\n((X_0 -0.32"));
    ask(&folder, "verify model.json -p phi5.vnnlib --vnnlib-units physical")
        .fails_with(&["phi5.vnnlib", "outside"]);
}

#[test]
fn any_of_several_advisories_is_repaired() {
    let folder = super::folder_with(&["step.txt", "anyof.toml"]);
    let printed = ask(&folder, "repair step.txt -p anyof.toml -o r.acasxu --json").exits(0).json();
    assert_eq!(verdicts(&printed), ["anyof holds"]);
    assert_eq!(printed["added_trees"], 1);
}

#[test]
fn a_repair_says_when_it_overrides_the_oracle() {
    let folder = folder();
    ask(&folder, "train --demo --out data --regions 1_1 --samples 2000 --set model.paper.trees=3")
        .exits(0);
    let model = "data/models/paper/1_1.acasxu";
    let overrides = |require: &str| {
        let text = format!(
            "require = '{require}'\n[[box]]\nrho = {{ min = 50000 }}\nv_own = 100\nv_int = 0"
        );
        fs::write(folder.path().join("far.toml"), text).unwrap();
        ask(&folder, &format!("repair {model} -p far.toml -o r.acasxu")).exits(0).stdout
    };
    assert!(
        overrides("advisory is SL").contains("overrides the oracle, which itself violates far")
    );
    assert!(!overrides("advisory is COC").contains("oracle"));
}

#[test]
fn a_range_is_exact() {
    let printed =
        ask(&folder(), "range model.json COC-SR SL --box rho=..0.5nmi --json").exits(0).json();
    let bounds = |at: usize| printed["ranges"][at]["bounds"].clone();
    assert_eq!([bounds(0), bounds(1)], [json!([2.0, 6.0]), json!([0.0, 0.0])]);
}

#[test]
fn a_repaired_model_holds_and_keeps_its_other_advisories() {
    let folder = folder();
    let report =
        ask(&folder, "repair model.json --region 1_1 -o fixed.acasxu --json").exits(0).json();
    assert!(
        (report["changed_share_by_property"]["phi5"][1].as_f64().unwrap() - 2.0 / 3.0).abs()
            < 1e-12
    );
    assert_eq!(
        verdicts(&ask(&folder, "verify fixed.acasxu --engine vote --json").exits(0).json()).len(),
        5
    );

    let rows = "rho,theta,psi,v_own,v_int\n350,0.3,-3.14,200,200\n350,0.5,-3.14,200,200\n";
    fs::write(folder.path().join("rows.csv"), rows).unwrap();
    let predicted = ask(&folder, "predict fixed.acasxu rows.csv").stdout;
    let advisories: Vec<&str> =
        predicted.lines().filter_map(|row| row.rsplit(',').next()).collect();
    assert_eq!(advisories, ["advisory", "SR", "SL"]);

    ask(&folder, "repair model.json -p 5 -p 7 -o other.acasxu")
        .fails_with(&["phi5 and phi7 contradict"]);
    ask(&folder, "repair model.json --region 1_1 -o model.json").fails_with(&["replace"]);
}

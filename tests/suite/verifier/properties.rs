//! A property is checked as its author meant it, or refused.

use std::fmt::Write;
use std::fs;

use acasxu::Specification;
use acasxu_domain::acas::specification::parse;

use super::{ask, stump, verdicts, vote_file, with_tables};

const COSTS: &str = "--outputs costs";

#[test]
fn numbers_in_other_units_are_refused() {
    let folder = with_tables();
    let feet = format!("verify near.json {COSTS} -p feet.vnnlib");
    ask(&folder, &feet).fails_with(&["feet.vnnlib", "X_0", "--vnnlib-units physical"]);
    ask(&folder, &format!("{feet} --vnnlib-units physical")).exits(1);
    ask(&folder, "verify step.txt -p bare_degrees.toml").fails_with(&["toml:5", "degrees"]);
    ask(&folder, "range step.txt COC --box theta=-10..10").fails_with(&["degrees"]);

    let text = fs::read_to_string(folder.path().join("feet.vnnlib")).unwrap();
    let degrees = format!("; units: physical\n{}", text.replace("0.4", "20"));
    assert!(parse("p", &degrees, None).unwrap_err().to_string().contains("degrees"));
    let small = text.replace("5000", "0.1").replace("1200", "0.1");
    assert_eq!(parse("p", &small, None).unwrap().note(), None);
    let cost = parse("p", &small.replace("Y_1 Y_0", "1500 Y_0"), None);
    assert!(cost.unwrap_err().to_string().contains("--vnnlib-units"));
}

#[test]
fn another_language_is_named() {
    let words = ["vehicle.vcl", "Vehicle", "TOML", "VNN-LIB"];
    ask(&with_tables(), "verify step.txt -p vehicle.vcl").fails_with(&words);
}

#[test]
fn one_value_on_the_seam_stands_for_both() {
    let folder = with_tables();
    let printed = ask(&folder, &format!("verify seam.json {COSTS} -p head_on_point.toml --json"));
    assert_eq!(
        printed.exits(1).json()["verdicts"][0]["witness"]["input"][2],
        -std::f64::consts::PI
    );
}

#[test]
fn a_folder_takes_the_place_of_the_ten_only_if_something_names_it() {
    let folder = with_tables();
    fs::create_dir(folder.path().join("properties")).unwrap();
    fs::write(folder.path().join("properties/phi1.toml"), &Specification::built_in()[0].source)
        .unwrap();
    let checked = |flags: &str| {
        verdicts(&ask(&folder, &format!("verify step.txt --region 3_3 --json{flags}")).json())
    };
    assert!(checked("").contains(&"phi9 violated".into()));
    assert_eq!(checked(" --properties properties"), ["phi1 holds"]);
    let study = "verify --demo --regions 3_3 --samples 500 --set model.paper.trees=1 --json";
    assert!(verdicts(&ask(&folder, study).json()).iter().any(|each| each.starts_with("phi9")));

    let config = folder.path().join("pipeline.toml");
    fs::write(&config, "seed = 2").unwrap();
    assert_eq!(checked(""), ["phi1 holds"]);
    assert_eq!(checked(" -p phi9"), ["phi9 violated"]);
    fs::write(&config, "verify.properties = ['properties', 9]").unwrap();
    assert_eq!(checked(""), ["phi1 holds", "phi9 violated"]);
}

#[test]
fn two_properties_of_one_name_do_not_share_a_proof() {
    let folder = with_tables();
    for (name, lowest) in [("a", 9000), ("b", 8000)] {
        fs::create_dir(folder.path().join(name)).unwrap();
        let text = format!("require = 'advisory is COC'\n[[box]]\nrho = [{lowest}, 9999]");
        fs::write(folder.path().join(name).join("p.toml"), text).unwrap();
    }
    let both = "verify step.txt -p a/p.toml -p b/p.toml";
    ask(&folder, both).exits(0);
    ask(&folder, &format!("{both} --proof D")).fails_with(&["two properties are named `p`"]);
    assert!(!folder.path().join("D").exists());
}

#[test]
fn scores_cannot_meet_a_bound_on_a_cost_but_the_papers() {
    let folder = with_tables();
    let printed = ask(&folder, "verify step.txt -p cost_bound.toml --json").exits(3).json();
    assert!(printed["verdicts"][0]["reason"].as_str().unwrap().contains("no costs"));
    ask(&folder, "property phi1 --to vnnlib -o first.vnnlib").exits(0);
    for name in ["phi1", "first.vnnlib"] {
        let printed = ask(&folder, &format!("verify step.txt -p {name} --json")).exits(0).json();
        assert_eq!(printed["verdicts"][0]["vacuous"], true);
    }
    fs::copy(folder.path().join("cost_bound.toml"), folder.path().join("phi1.toml")).unwrap();
    ask(&folder, "verify step.txt -p phi1.toml").exits(3);
}

#[test]
fn sat_needs_a_witness_that_violates_as_it_is_written() {
    let folder = with_tables();
    let query = |rho: f64| {
        let mut text = String::new();
        for (at, x) in [rho, 0.0, 0.0, 0.0, 0.0].into_iter().enumerate() {
            _ = writeln!(text, "(declare-const X_{at} Real) (declare-const Y_{at} Real)");
            _ = writeln!(text, "(assert (= X_{at} {x}))");
        }
        text + "(assert (<= Y_1 Y_0))"
    };
    // In feet this one value becomes a side of two floats, and only the other one violates.
    let scaling = acasxu::Input::Rho.scaling();
    let (rho, feet) = (1..300)
        .map(|n| f64::from(n) / 1000.0)
        .map(|rho| (rho, rho.mul_add(scaling.range, scaling.mean)))
        .find(|&(rho, feet)| {
            parse("p", &query(rho), None).unwrap().property.cases()[0].inputs[0].hi > feet
        })
        .unwrap();
    fs::write(folder.path().join("p.vnnlib"), query(rho)).unwrap();
    for (threshold, answer, code) in [(feet, "unknown", 3), (feet - 1.0, "sat", 1)] {
        let tree = stump(0, threshold, &[0.0, 5.0, 9.0, 9.0, 9.0], &[5.0, 0.0, 9.0, 9.0, 9.0]);
        fs::write(folder.path().join("m.json"), vote_file(&[tree])).unwrap();
        let ran = ask(&folder, &format!("verify m.json {COSTS} -p p.vnnlib --vnncomp")).exits(code);
        assert_eq!(ran.stdout.lines().next(), Some(answer));
    }
}

#[test]
fn the_limit_on_clauses_counts_them_as_they_are_written() {
    let listed = |count: usize| {
        let parts = vec!["'advisory is COC'"; count].join(",");
        parse("p", &format!("require.all_of = [{parts}]\n[[box]]"), None)
    };
    assert!(listed(2500).is_ok());
    assert!(listed(2501).unwrap_err().to_string().contains("10000 clauses"));
}

#[test]
fn boxes_that_overlap_too_much_to_measure_keep_their_verdict() {
    let folder = with_tables();
    let mut text = String::from("require = 'advisory is SR'\n");
    for (input, first, step) in [("rho", 1000, 100), ("v_own", 110, 10), ("v_int", 10, 10)] {
        for from in (0..40).map(|n| first + n * step) {
            _ = writeln!(text, "[[box]]\n{input} = [{from}, {}]", from + step / 2);
        }
    }
    fs::write(folder.path().join("grid.toml"), text).unwrap();
    let ran = ask(&folder, "verify step.txt -p grid.toml --violations --json").exits(1);
    let violation = &ran.json()["verdicts"][0]["violation"];
    assert!(violation["reason"].as_str().unwrap().contains("boxes overlap"), "{violation}");
    assert_eq!(violation["complete"], false);
}

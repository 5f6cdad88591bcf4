//! Piecewise linear graphs, constraints between inputs, and queries about two networks.

use std::path::Path;

use super::{ask, stump, vote_file};
use crate::support::{Exited, networks, repository, run, shared};

/// A new folder with the files of `tests/fixtures/queries`. An exact mixed-integer program found that
/// each `CASE_sat.vnnlib` can be met, and that no `CASE_unsat.vnnlib` can.
fn with_queries() -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    for file in std::fs::read_dir(repository("tests/fixtures/queries")).unwrap().flatten() {
        std::fs::copy(file.path(), folder.path().join(file.file_name())).unwrap();
    }
    folder
}

fn check_both(folder: &Path, models: &str, case: &str) {
    for (answer, code) in [("sat", 1), ("unsat", 0)] {
        let words = format!(
            "verify {models} -p {case}_{answer}.vnnlib --raw --vnncomp --node-budget 2000000"
        );
        assert_eq!(run(folder, words.split(' ')).exits(code).stdout.lines().next(), Some(answer));
    }
}

#[test]
fn each_kind_of_query_gets_both_answers() {
    let folder = with_queries();
    for case in ["leaky", "prelu", "clip", "residual", "concat", "slice", "conv", "negated"] {
        check_both(folder.path(), &format!("{case}.onnx"), case);
    }
    for (models, cases) in [
        ("small.onnx", "ordered weighted shares mixed"),
        ("trees.json", "trees"),
        ("f=first.onnx g=retrained.onnx", "close"),
        ("g=pruned.onnx f=first.onnx", "pruned"),
        ("f=first.onnx", "monotone"),
        ("first.onnx", "nudged"),
        ("f=first.onnx g=./first.onnx", "nudged"),
        ("net=small.onnx", "shares"),
    ] {
        cases.split(' ').for_each(|case| check_both(folder.path(), models, case));
    }
}

#[test]
#[ignore = "needs ../shared/cases/queries"]
fn wide_networks_and_real_ones_get_both_answers() {
    let network = |region| format!("../../networks/ACASXU_run2a_{region}_batch_2000.onnx");
    let regions = format!("f={} g={}", network("1_1"), network("2_1"));
    for (models, case) in [("wide.onnx", "wide"), (&*regions, "regions")] {
        check_both(&shared("cases/queries"), models, case);
    }
}

#[test]
#[ignore = "needs the networks"]
fn the_examples_of_the_manual_get_their_verdicts() {
    let network = |region| networks().join(format!("ACASXU_run2a_{region}_batch_2000.onnx"));
    let [first, second] = ["1_1", "1_2"].map(|region| network(region).display().to_string());
    let verify =
        |words: &[&str]| run(repository("examples/queries"), [&["verify"], words].concat());
    verify(&[&format!("f={first}"), &format!("g={first}"), "-p", "close.vnnlib"]).exits(0);
    verify(&[&format!("f={first}"), &format!("g={second}"), "-p", "close.vnnlib"]).exits(1);
    verify(&[&first, "-p", "monotone.vnnlib"]).exits(0);
    let mirrored = verify(&[&first, "-p", "mirror.vnnlib", "--vnncomp"]).exits(1).stdout;
    let values = Vec::from_iter(mirrored.lines().filter_map(|line| line.parse::<f64>().ok()));
    assert_eq!([values[0], -values[1], -values[2], values[3], values[4]], values[10..15]);
}

fn witness(exited: Exited) -> Vec<f64> {
    serde_json::from_value(exited.exits(1).json()["verdicts"][0]["witness"]["input"].clone())
        .unwrap()
}

#[test]
fn a_witness_meets_the_constraints() {
    let folder = with_queries();
    let of = |models, case| {
        witness(ask(&folder, &format!("verify {models} -p {case}_sat.vnnlib --raw --json")))
    };
    let shares = of("small.onnx", "shares");
    assert!(shares.iter().sum::<f64>() == 1.0 && shares.iter().all(|&x| f64::from(x as f32) == x));
    let x = of("small.onnx", "weighted");
    assert!(x[0] + 2.0 * x[1] - x[2] <= 0.25 && (x[2] - x[0]).abs() >= 0.5);
    let x = of("first.onnx", "nudged");
    assert!(x[..2] == x[3..5] && (x[2] - x[5]).abs() <= 0.25);
    let printed =
        ask(&folder, "verify f=first.onnx g=pruned.onnx -p pruned_sat.vnnlib --raw").stdout;
    assert!(
        printed.contains("witness  f: X_0 = ") && printed.contains("outputs  g: Y_0 = "),
        "{printed}"
    );
}

#[test]
fn a_proof_is_written_only_where_the_checker_can_follow() {
    let folder = with_queries();
    for (models, case, why) in [
        ("residual.onnx", "residual", None),
        ("concat.onnx", "concat", None),
        ("leaky.onnx", "leaky", Some("only trees or ReLU layers")),
        ("negated.onnx", "negated", Some("does not round")),
        ("small.onnx", "ordered", Some("only boxes")),
        ("trees.json", "trees", Some("only boxes")),
        ("f=first.onnx g=pruned.onnx", "pruned", Some("one network")),
    ] {
        let words = format!("verify {models} -p {case}_unsat.vnnlib --raw --proof {case}");
        let printed = ask(&folder, &words).exits(0).stdout;
        let proofs = folder.path().join(case);
        assert_eq!(proofs.join(format!("{case}_unsat.proof")).exists(), why.is_none(), "{printed}");
        match why {
            Some(why) => {
                assert!(printed.contains("proof    none") && printed.contains(why), "{printed}")
            }
            None => drop(
                Exited::of(
                    std::process::Command::new(env!("CARGO_BIN_EXE_acasxu-check")).arg(proofs),
                )
                .exits(0),
            ),
        }
    }
}

#[test]
fn models_that_do_not_match_the_networks_of_a_query_are_refused() {
    let folder = with_queries();
    for (words, cause) in [
        ("first.onnx -p close_sat.vnnlib", "no model is given for the network `g`"),
        ("f=first.onnx h=first.onnx -p close_sat.vnnlib", "declares no network `h`"),
        ("f=first.onnx f=first.onnx -p close_sat.vnnlib", "two models are named"),
        ("first.onnx pruned.onnx -p close_sat.vnnlib", "has no name"),
        ("f=first.onnx g=pruned.onnx -p nudged_sat.vnnlib", "declared equal to `f`"),
        ("f=first.onnx g=negated.onnx -p close_sat.vnnlib", "the model has 2 and 1"),
        ("f=small.onnx -p ordered_sat.vnnlib", "no query declares"),
        ("first.onnx -p nudged_sat.vnnlib --violations", "one network"),
        ("small.onnx -p ordered_sat.vnnlib --violations", "needs plain boxes"),
    ] {
        ask(&folder, &format!("verify --raw {words}")).fails_with(&[cause]);
    }
}

/// A property of ACAS Xu in normalised units, where the intruder is no slower than the ownship.
fn no_slower(unsafe_if: &str) -> String {
    let declared =
        (0..5).map(|at| format!("(declare-const X_{at} Real) (declare-const Y_{at} Real)"));
    let bounded = (0..5).map(|at| format!("(assert (and (>= X_{at} -0.3) (<= X_{at} 0.5)))"));
    let ordered = "(assert (<= (+ (* 1100 X_3) 650) (+ (* 1200 X_4) 600)))";
    format!("{} {ordered} (assert {unsafe_if})", String::from_iter(declared.chain(bounded)))
}

/// COC is the costliest only where the ownship is faster than 700 and the intruder slower than `to`.
fn slow_intruder(to: f64) -> String {
    let (none, one) = ([0.0; 5], [1.0, 0.0, 0.0, 0.0, 0.0]);
    vote_file(&[
        stump(3, 700.0, &none, &one),
        stump(4, to, &one, &none),
        stump(0, 0.0, &[0.0, 1.5, 1.5, 1.5, 1.5], &[0.0, 1.5, 1.5, 1.5, 1.5]),
    ])
}

#[test]
fn a_constraint_keeps_its_meaning_in_physical_units_and_in_a_run() {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, text: &str| std::fs::write(folder.path().join(name), text).unwrap();
    write("order.vnnlib", &no_slower("(>= Y_0 Y_1)"));
    write("mixed.vnnlib", &no_slower("(>= Y_0 (+ X_4 0.2))"));
    write("safe.json", &slow_intruder(699.0));
    write("unsafe.json", &slow_intruder(701.0));
    let verify =
        |words: &str| ask(&folder, &format!("verify {words} --region 1_1 --outputs costs"));
    verify("safe.json -p order.vnnlib").exits(0);
    let x = witness(verify("unsafe.json -p order.vnnlib --json"));
    assert!(700.0 < x[3] && x[3] <= x[4] && x[4] <= 701.0, "{x:?}");
    assert!(verify("unsafe.json -p order.vnnlib --vnncomp").exits(1).stdout.starts_with("sat"));
    // A cost of 1 is -0.01743 once it is normalised, so the intruder is slower than 339.1.
    let x = witness(verify("safe.json -p mixed.vnnlib --json"));
    assert!(x[3] <= x[4] && x[4] < 339.1, "{x:?}");
    assert!(
        ask(&folder, "property order.vnnlib").exits(0).stdout.contains("where    v_own <= v_int")
    );
    for command in ["repair unsafe.json -o new.json", "range unsafe.json"] {
        let words = format!("{command} -p order.vnnlib --region 1_1 --outputs costs");
        ask(&folder, &words).fails_with(&["needs plain boxes"]);
    }

    let models = "[model.safe]\nimport = 'safe.json'\n[model.unsafe]\nimport = 'unsafe.json'";
    let rest = "[sample]\ncount = 500\n[verify]\nproperties = ['order.vnnlib', 'mixed.vnnlib']";
    write("pipeline.toml", &format!("regions = ['1_1']\nmap = []\n{rest}\n{models}"));
    let verdicts = || {
        let printed = ask(&folder, "run --demo --json").exits(0).json();
        let ours = printed["verdicts"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|each| each["property"] == "order");
        let ours = ours.filter(|each| each["model"].as_str().unwrap().ends_with("safe"));
        Vec::from_iter(ours.map(|each| each["verdict"].as_str().unwrap().to_owned()))
    };
    assert_eq!(verdicts(), ["holds", "violated"]);
    // Only the constraint changes, and the stored verdict must not stand.
    write("order.vnnlib", &no_slower("(>= Y_0 Y_1)").replace("600)", "610)"));
    assert_eq!(verdicts(), ["violated", "violated"]);
}

/// One pair of speeds meets the constraint, and the change of units rounds it.
#[test]
fn a_constraint_that_only_touches_its_box_loses_no_input_to_the_change_of_units() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("trees.json"), slow_intruder(699.0)).unwrap();
    for speed in [0.03125, 0.1, 0.15, 0.2, 0.25, 0.3, 0.35, 0.375, 0.4, 0.45] {
        let query = no_slower(&format!("(and (>= X_3 {speed}) (<= X_4 {speed}) (<= Y_0 40))"));
        let query = query.replace("(+ (* 1100 X_3) 650) (+ (* 1200 X_4) 600)", "X_3 X_4");
        std::fs::write(folder.path().join("corner.vnnlib"), query).unwrap();
        let words = "verify trees.json -p corner.vnnlib --region 1_1 --outputs costs";
        let printed = ask(&folder, words).stdout;
        assert!(printed.contains(": violated") || printed.contains(": unknown"), "{printed}");
    }
}

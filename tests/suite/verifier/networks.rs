//! Networks from the command line, and models that have nothing to do with ACAS Xu.

use std::fs;

use tempfile::TempDir;

use super::{ask, folder_with, stump, vote_file};
use crate::support::{Exited, acasxu, repository};

/// `Y_0 = relu(X_0) + relu(X_1)` and `Y_1 = 1`.
const SUM_OR_ONE: &str =
    "2,2,2,2,\n2,2,2,\n0,\n0,\n0,\n0,\n0,\n1,0,\n0,1,\n0,\n0,\n1,1,\n0,0,\n0,\n1,\n";

fn folder_of(files: &[(&str, &str)]) -> TempDir {
    let folder = folder_with(&[]);
    files.iter().for_each(|(name, text)| fs::write(folder.path().join(name), text).unwrap());
    folder
}

/// A query in VNN-LIB 1.0, over a cube.
fn query([inputs, outputs]: [usize; 2], [lo, hi]: [f64; 2], unsafe_if: &str) -> String {
    let input =
        |n| format!("(declare-const X_{n} Real) (assert (and (>= X_{n} {lo}) (<= X_{n} {hi})))\n");
    let outputs = (0..outputs).map(|n| format!("(declare-const Y_{n} Real)\n"));
    format!("{}(assert {unsafe_if})", String::from_iter((0..inputs).map(input).chain(outputs)))
}

/// The values of `X` or of `Y` in an answer of `--vnncomp`.
pub(super) fn witness(ran: &Exited, letter: char) -> Vec<f64> {
    let lines = ran.stdout.lines().map(|line| line.trim_matches([' ', '(', ')']));
    let named = lines.filter(|line| line.starts_with(letter));
    named.map(|line| line.split_once(' ').unwrap().1.parse().unwrap()).collect()
}

#[test]
fn a_needle_that_sampling_misses_is_found() {
    let folder = folder_with(&["needle.onnx", "needle.vnnlib", "ramp.onnx", "declare_fun.vnnlib"]);
    for raw in ["", " --raw"] {
        let ran = ask(&folder, &format!("verify needle.onnx -p needle.vnnlib --vnncomp{raw}"));
        let found = witness(&ran.exits(1), 'X');
        let needle = [0.1484375, 0.015625, 0.07421875, -0.19921875, -0.00390625];
        assert!((0..5).all(|at| (found[at] - needle[at]).abs() < 0.002), "{found:?}");
    }
    let ran = ask(&folder, "verify ramp.onnx -p declare_fun.vnnlib --vnncomp").exits(1);
    assert!(witness(&ran, 'X')[0] >= 0.375);
}

#[test]
fn raw_takes_a_network_of_any_size_in_its_own_units() {
    let folder = folder_with(&[
        "other_five.onnx",
        "other_five.vnnlib",
        "other_size.onnx",
        "other_size.vnnlib",
    ]);
    let ran = ask(&folder, "verify other_five.onnx -p other_five.vnnlib --raw --vnncomp").exits(1);
    assert!(witness(&ran, 'X').iter().sum::<f64>() >= 13.0 && witness(&ran, 'Y')[0] >= 13.0);
    let small = "verify other_size.onnx -p other_size.vnnlib";
    assert_eq!(ask(&folder, &format!("{small} --raw --vnncomp")).exits(0).stdout, "unsat\n");
    ask(&folder, small).fails_with(&["--raw"]);
    ask(&folder, "verify other_size.onnx -p other_five.vnnlib --raw")
        .fails_with(&["5 inputs and 5 outputs", "has 2 and 1"]);
    ask(&folder, "verify other_size.onnx -p phi1 --raw").fails_with(&["needs a VNN-LIB file"]);
    ask(&folder, &format!("{small} --raw --region 1_1")).fails_with(&["--region"]);
}

#[test]
fn raw_takes_trees_and_measures_violations() {
    let trees = vote_file(&[stump(1, -7.0, &[3.0], &[0.5])]);
    let folder = folder_of(&[
        ("trees.json", &trees),
        ("three.vnnlib", &query([5, 1], [-8.0, 0.0], "(>= Y_0 3)")),
        ("four.vnnlib", &query([5, 1], [-8.0, 0.0], "(>= Y_0 4)")),
        ("sum.nnet", SUM_OR_ONE),
        ("corner.vnnlib", &query([2, 2], [-1.0, 1.0], "(>= Y_0 Y_1)")),
    ]);
    let found =
        ask(&folder, "verify trees.json -p three.vnnlib -p four.vnnlib --raw --violations --json");
    let [three, four] = [0, 1].map(|at| found.json()["verdicts"][at].clone());
    assert_eq!(three["violation"]["share"][0], 0.125);
    assert!(four["verdict"] == "holds" && four["vacuous"] == false);

    let ran =
        ask(&folder, "verify sum.nnet -p corner.vnnlib --raw --boxes b.csv --node-budget 2000");
    assert!(ran.stdout.contains("X_1 = ") && ran.stdout.contains("Y_1 = 1"), "{ran:?}");
    let boxes = fs::read_to_string(folder.path().join("b.csv")).unwrap();
    assert!(boxes.starts_with("property,X_0_min,X_0_max,X_1_min,X_1_max\ncorner,"));
}

/// The positive inputs add up to 1 or more in a triangle that is an eighth of the box.
#[test]
fn loose_bounds_on_a_share_come_with_an_estimate() {
    let corner = query([2, 2], [-1.0, 1.0], "(>= Y_0 Y_1)");
    let folder = folder_of(&[("sum.nnet", SUM_OR_ONE), ("corner.vnnlib", &corner)]);
    let words = "verify sum.nnet -p corner.vnnlib --raw --violations --node-budget 20";
    let found = ask(&folder, &format!("{words} --json")).exits(1).json();
    let violation = &found["verdicts"][0]["violation"];
    let ends = |pair: &serde_json::Value| [0, 1].map(|end| pair[end].as_f64().unwrap());
    let (proved, sampled) = (ends(&violation["share"]), ends(&violation["estimate"]["interval"]));
    assert!(proved[0] < sampled[0] && sampled[1] < proved[1], "{violation}");
    assert!(sampled[0] < 0.125 && 0.125 < sampled[1], "{violation}");
    assert!(ask(&folder, words).stdout.contains("this is not proved"));
}

/// The scores are `x`, `x − 200` and `x − 300`, so a softmax gives 1, 0 and 0.
#[test]
fn what_follows_the_layers_is_not_proved_away() {
    let folder = folder_with(&[]);
    let verify = |model: &str, outputs, unsafe_if| {
        fs::write(folder.path().join("q.vnnlib"), query([1, outputs], [0.0, 1.0], unsafe_if))
            .unwrap();
        let mut command = acasxu(&folder);
        command.arg("verify").arg(repository("tests/fixtures/models").join(model));
        Exited::of(command.args(["--raw", "-p", "q.vnnlib"]).env("ORT_DYLIB_PATH", "none.so"))
    };
    for proved in ["(> Y_2 Y_1)", "(or (>= Y_1 Y_0) (<= Y_0 Y_2))"] {
        verify("softmax.onnx", 3, proved).exits(0);
    }
    verify("softmax.onnx", 3, "(>= Y_2 Y_1)").exits(1);
    verify("softmax.onnx", 3, "(>= Y_1 0)").exits(1);
    verify("softmax_argmin.onnx", 3, "(>= Y_1 0)").exits(1);
    for (model, outputs, unsafe_if) in [
        ("softmax_cast.onnx", 3, "(or (>= Y_1 Y_0) (>= Y_2 Y_0))"),
        ("tiny_alpha.onnx", 1, "(>= Y_0 1e12)"),
    ] {
        verify(model, outputs, unsafe_if).fails_with(&["ONNX Runtime cannot be loaded"]);
    }
}

#[test]
fn a_query_in_version_2_is_answered_as_that_standard_says() {
    let second = |unsafe_if: &str| {
        format!(
            "(vnnlib-version <2.0>)
            (declare-network n (declare-input A float32 [1, 2]) (declare-output B float32 [2]))
            (assert (and (= A[0,0] 0.25) (= A[0,1] 2) {unsafe_if}))"
        )
    };
    let folder = folder_of(&[
        ("sum.nnet", SUM_OR_ONE),
        ("sat.vnnlib", &second("(> B[0] B[1])")),
        ("unsat.vnnlib", &second("(< B[0] B[1])")),
        ("first.vnnlib", &query([2, 2], [0.0, 1.0], "(>= Y_0 3)")),
    ]);
    let answer = |rest| ask(&folder, &format!("verify sum.nnet --raw --vnncomp -p {rest}")).stdout;
    assert_eq!(answer("sat.vnnlib"), "sat\nA float32 [1,2]\n0.25\n2\nB float32 [2]\n2.25\n1\n");
    assert_eq!(answer("unsat.vnnlib"), "unsat\n");
    assert_eq!(answer("unsat.vnnlib --timeout 0s"), "timed-out\n");
    assert_eq!(answer("unsat.vnnlib --node-budget 0"), "unknown\n");
    assert_eq!(answer("first.vnnlib --timeout 0s"), "unknown\n");
}

#[test]
fn a_network_has_a_robustness_and_a_radius() {
    // The answer changes where the positive inputs add up to 1.
    let rows = "0.1,0.1,1\n0.45,0.45,1\n3,-5,0\n2,2,1\n";
    let folder = folder_of(&[("sum.nnet", SUM_OR_ONE), ("rows.csv", rows)]);
    let words = "robustness sum.nnet rows.csv --label-column last --epsilon 0.1 --radius --json";
    let found = ask(&folder, &format!("{words} --rows out.csv")).exits(0).json();
    assert_eq!(
        ["robust", "fragile", "vulnerable"].map(|key| found[key].as_u64().unwrap()),
        [2, 1, 1]
    );
    let written = fs::read_to_string(folder.path().join("out.csv")).unwrap();
    assert_eq!(written.lines().count(), 5);
    for (row, exact) in written.lines().skip(1).zip([4.0, 0.5, 20.0, 15.0]) {
        let [hi, lo] = [5, 6].map(|at| row.split(',').nth(at).unwrap().parse::<f64>().unwrap());
        assert!(lo <= exact && exact <= hi && hi < 1.003 * lo, "{row}");
    }
    let clipped = ask(&folder, &format!("{words} --limit 1 --clip 0..0.4")).exits(0).json();
    assert!(clipped["radius"]["least"].is_null() && clipped["radius"]["unsolved"] == 0);
}

#[test]
fn a_network_has_a_range() {
    // COC is 0.5 − relu(2 rho + 0.5) in normalised units, and rho starts at −0.33.
    let folder = folder_with(&[]);
    fs::copy(repository("tests/fixtures/models/dense.nnet"), folder.path().join("n.nnet")).unwrap();
    let found = ask(&folder, "range n.nnet COC --json").exits(0).json();
    let cost = |rho: f64| {
        7.518884 + 373.94992 * (0.5 - (2.0 * (rho - 19791.091) / 60261.0 + 0.5).max(0.0))
    };
    for (end, exact) in [cost(60760.0), cost(0.0)].into_iter().enumerate() {
        let outside =
            (found["ranges"][0]["bounds"][end].as_f64().unwrap() - exact) * [-1.0, 1.0][end];
        assert!(outside > 0.0 && outside < 0.01, "{found}");
    }
}

//! Models as ACAS Xu models: names, order, sign and units.

use super::{ADVISORIES, Csv, Folder, STUMP, fixture};
use crate::support::shared;

#[test]
fn class_scores_are_negated_once_and_matched_by_name() {
    let expected_file = fixture("sk_forest_names.expected.csv.gz");
    let found = Folder::new().predict(&fixture("sk_forest_names.onnx.gz"), &expected_file, "");
    let expected = Csv::read(&expected_file);
    assert_eq!(found.header, ["COC", "WL", "WR", "SL", "SR", "advisory"]);
    for (score, advisory) in ["COC", "SL", "SR", "WL", "WR"].into_iter().enumerate() {
        let negated: Vec<f64> = expected.numbers(&format!("s{score}")).iter().map(|s| -s).collect();
        // The last bits keep the forest's own rule for ties.
        let mut pairs = found.numbers(advisory).into_iter().zip(negated);
        assert!(pairs.all(|(ours, theirs)| (ours - theirs).abs() < 3e-16), "{advisory}");
    }
    assert_eq!(found.column("advisory"), expected.column("label"));
}

#[test]
fn inputs_are_matched_by_name_in_the_model_and_in_the_table() {
    let (folder, expected) =
        (Folder::new(), Csv::read(&fixture("lgb_shuffled_columns.expected.csv.gz")));
    let rows: Vec<String> = expected.rows.iter().map(|row| row[..5].join(";")).collect();
    let inputs =
        folder.write("in.csv", format!("V_OWN;Rho (ft);v int;ψ;theta\n{}", rows.join("\n")));
    let found = folder.predict(&fixture("lgb_shuffled_columns.json.gz"), &inputs, "");
    let labels = expected.numbers("label").into_iter().map(|class| ADVISORIES[class as usize]);
    assert_eq!(found.column("advisory"), labels.collect::<Vec<_>>());
}

#[test]
fn an_advisory_that_training_never_saw_costs_infinity() {
    let (model, inputs) =
        (fixture("cb_names_given.json.gz"), fixture("cb_names_given.expected.csv.gz"));
    let found = Folder::new().predict(&model, &inputs, "");
    assert!(found.numbers("WR").iter().all(|&cost| cost == f64::INFINITY));
    assert_eq!(found.column("advisory"), Csv::read(&inputs).column("label"));
}

#[test]
fn a_vote_file_is_lowest_wins_unless_raw_or_stated() {
    let folder = Folder::new();
    let files = [&*folder.write("stump", STUMP), &folder.write("in.csv", "0,1,1,200,200")];
    let answer = |flags| folder.predict(files[0], files[1], flags).rows[0].join(",");
    assert_eq!(answer(""), "3,1,2,5,4,WL");
    assert_eq!(answer("--raw"), "3,1,2,5,4,3");
    assert_eq!(answer("--outputs scores"), "-3,-1,-2,-5,-4,SL");
    assert_eq!(answer("--advisory-order SR,SL,WR,WL,COC"), "4,5,2,1,3,SL");
    assert_eq!(answer("--input-order theta,rho,psi,v_own,v_int"), "0,1,2,3,9,COC");
    folder.run("predict", &files, "--input-order rho,rho,psi,v_own,v_int").fails_with(&["twice"]);
    folder.run("predict", &files, "--advisory-order COC,WL").fails_with(&["2 names", "5 outputs"]);
}

#[test]
fn normalised_thresholds_move_to_the_exact_physical_value() {
    let folder = Folder::new();
    let model = folder.write("stump", STUMP);
    let first = 0.25 * 60261.0 + 19791.091 - 3e-11;
    let distances: Vec<f64> =
        std::iter::successors(Some(first), |x: &f64| Some(x.next_up())).take(9).collect();
    let rows: Vec<String> = distances.iter().map(|rho| format!("{rho},0,0,200,200")).collect();
    let inputs = folder.write("in.csv", rows.join("\n"));
    let found = folder.predict(&model, &inputs, "--normalised-inputs --normalised-costs");
    let cost = |rho| if (rho - 19791.091) / 60261.0 <= 0.25 { 3.0 } else { 0.0 } * 373.94992 + 7.518_884_020_100_597_5;
    let expected: Vec<f64> = distances.into_iter().map(cost).collect();
    assert!(expected[0] != expected[8]);
    assert_eq!(found.numbers("COC"), expected);
}

#[test]
fn a_table_may_have_units_and_is_checked_against_the_domain() {
    let (folder, model) = (Folder::new(), fixture("dense.nnet"));
    let costs = |table| folder.predict(&model, &folder.write("in.csv", table), "").rows;
    let expected = costs("5000,-1.5707963267948966,0,200,300");
    assert_eq!(costs("rho_kft,theta (deg),psi,v_own,v_int\n5,-90,0,200,300"), expected);
    assert_eq!(costs("5kft,-90°,0,200,300"), expected);
    let run = |table| folder.run("predict", &[&model, &folder.write("in.csv", table)], "");
    assert!(run("5000,-3.2,0,200,300").exits(0).stderr.contains("line 1, theta is -3.2"));
    run("5000,-90,0,200,300").fails_with(&["in.csv:1", "theta is -90"]);
    run("rho,theta,psi,v_own,speed\n1,1,1,200,200")
        .fails_with(&["in.csv", "no column is named v_int"]);
    run("rho (deg),theta,psi,v_own,v_int\n1,1,1,200,200").fails_with(&["for a distance"]);
    run("1,1,1,200").fails_with(&["4 columns", "5 inputs"]);
}

#[test]
fn robustness_follows_names_and_stated_orders() {
    let folder = Folder::new();
    let robust = |model, table, flags: &str| {
        let files = [model, &*folder.write("in.csv", table)];
        let ran = folder.run("robustness", &files, &format!("--epsilon 0.1 --json {flags}"));
        ran.json()["robust"].as_u64().unwrap()
    };
    let (vote, ours) = (folder.write("stump", STUMP), folder.path("ours.acasxu"));
    folder.run("convert", &[&vote], "-o ours.acasxu").exits(0);
    assert_eq!(robust(&vote, "theta,rho,psi,v_own,v_int,label\n1,0,1,200,200,1", ""), 1);
    assert_eq!(robust(&ours, "theta,rho,psi,v_own,v_int,label\n1,0,1,200,200,WL", ""), 1);
    assert_eq!(robust(&vote, "9,0,1,200,200,WL", "--input-order theta,rho,psi,v_own,v_int"), 1);
    assert_eq!(robust(&vote, "9,0,1,200,200,WL", "--input-order rho,theta,psi,v_own,v_int"), 0);
}

/// The costs that a fixture network gives where every normalised input is zero.
fn assert_costs_at_the_mean(model: &str, activation: fn(f64) -> f64) {
    let folder = Folder::new();
    let found =
        folder.predict(&fixture(model), &folder.write("in.csv", "19791.091,0,0,650,600"), "");
    let (a, b) = (activation(0.5), activation(0.25));
    let outputs = [0.5 - a, b, 0.125 - b, a + 2.0 * b - 0.25, a - 2.0 * b + 0.25];
    for (advisory, output) in ADVISORIES.into_iter().zip(outputs) {
        let cost = output * 373.94992 + 7.518884;
        assert!((found.numbers(advisory)[0] - cost).abs() < 1e-3, "{model}: {found:?}");
    }
}

#[test]
fn a_network_is_a_model_too() {
    assert_costs_at_the_mean("dense.onnx", |x| x);
    assert_costs_at_the_mean("dense.nnet", |x| x);
    let (folder, inputs) = (Folder::new(), fixture("cb_multiclass.expected.csv.gz"));
    let [onnx, nnet] =
        ["dense.onnx", "dense.nnet"].map(|m| folder.predict(&fixture(m), &inputs, ""));
    assert_eq!(onnx.column("advisory"), nnet.column("advisory"));
    folder.run("convert", &[&fixture("dense.onnx")], "-o out.vote").fails_with(&["neural network"]);
}

#[test]
#[ignore = "needs ONNX Runtime"]
fn a_network_that_is_not_dense_relu_runs_on_onnx_runtime() {
    assert_costs_at_the_mean("tanh.onnx", f64::tanh);
}

#[test]
#[ignore = "needs ../shared"]
fn a_real_network_is_the_same_in_both_formats() {
    let folder = Folder::new();
    let inputs =
        folder.write("in.csv", "5000,0.3,3.1,200,200\n40000,-2,0,900,30\n300,1,-1,100,1200");
    let [onnx, nnet] = ["onnx", "nnet"].map(|format| {
        folder.predict(
            &shared(&format!("networks/ACASXU_run2a_1_1_batch_2000.{format}")),
            &inputs,
            "",
        )
    });
    assert_eq!(onnx, nnet);
}

#[test]
fn a_degree_sign_that_is_not_utf8_is_read_and_mentioned_once() {
    let (folder, model) = (Folder::new(), fixture("dense.nnet"));
    let run = |table: &[u8]| folder.run("predict", &[&model, &folder.write("in.csv", table)], "");
    let clean = run("rho,theta (°),psi,v_own,v_int\n9,90,45°,200,200\n9,9,4°,200,200".as_bytes());
    let saved = run(b"rho,theta (\xb0),psi,v_own,v_int\n9,90,45\xb0,200,200\n9,9,4\xb0,200,200");
    assert_eq!(saved.stderr.matches("not UTF-8").count(), 1);
    assert_eq!((clean.stderr.as_str(), &clean.stdout), ("", &saved.exits(0).stdout));
    run(b"9\xb0,1,1,200,200").fails_with(&["in.csv:1", "no unit for a distance"]);
}

//! Robustness, on a small model and on MNIST.

use std::fs;

use super::{ask, stump, vote_file, with_tables};
use crate::support::{Exited, acasxu, run, shared};

const COUNTS: [&str; 5] = ["robust", "fragile", "vulnerable", "broken", "unsolved"];

#[test]
fn each_outcome_is_counted_apart() {
    let folder = tempfile::tempdir().unwrap();
    let model = vote_file(&[
        stump(0, 1000.0, &[1.0, 0.0], &[0.0, 1.0]),
        stump(1, 1.0, &[0.0; 2], &[0.0, 1.0]),
    ]);
    fs::write(folder.path().join("model.json"), model).unwrap();
    let rows = [(500, 0), (990, 0), (2000, 0), (1020, 0), (3000, 1)];
    let rows: String = rows.map(|(rho, label)| format!("{rho},0,0,200,200,{label}\n")).concat();
    fs::write(folder.path().join("data.csv"), format!("rho,theta,psi,v_own,v_int,label\n{rows}"))
        .unwrap();
    let ask = |words: &str| {
        run(&folder, format!("robustness model.json data.csv --json {words}").split(' '))
    };
    let counts = |ran: Exited| COUNTS.map(|name| ran.json()[name].as_u64().unwrap());

    assert_eq!(counts(ask("--epsilon rho=10m").exits(0)), [2, 1, 1, 1, 0]);
    assert_eq!(counts(ask("--epsilon 50,0,0,0,0 --clip 0..1000 --limit 2")), [2, 0, 0, 0, 0]);
    ask("--epsilon 50 --clip 0..1000").fails_with(&["data.csv:4", "2000, outside --clip"]);
    assert_eq!(counts(ask("--epsilon theta=90deg --ties-stable")), [3, 0, 2, 0, 0]);
    assert_eq!(counts(ask("--epsilon theta=90deg --ties-unstable")), [1, 2, 2, 0, 0]);
    assert_eq!(counts(ask("--epsilon 1 --node-budget 0").exits(3)), [0, 0, 0, 0, 5]);
    ask("--epsilon 1,2").fails_with(&["2 values for 5 inputs"]);
    ask("--epsilon -1").fails_with(&["negative"]);

    assert_eq!(ask("--epsilon rho=1 --radius --rows out.csv").json()["radius"]["most"], 2000.0);
    let written = fs::read_to_string(folder.path().join("out.csv")).unwrap();
    assert!(written.lines().nth(4).unwrap().ends_with(",20,20,0,1000,0,0,200,200"), "{written}");
}

#[test]
fn a_network_whose_labels_fit_its_lowest_output_needs_its_sign_stated() {
    let folder = tempfile::tempdir().unwrap();
    // Its three outputs are x, 0 and -x.
    let network = "1,1,3,3,\n1,3,\n0,\n-9,\n9,\n0,0,\n1,1,\n1,\n0,\n-1,\n0,\n0,\n0,\n";
    fs::write(folder.path().join("net.nnet"), network).unwrap();
    fs::write(folder.path().join("highest.csv"), "x,label\n2.5,0\n-3.5,2\n").unwrap();
    fs::write(folder.path().join("lowest.csv"), "x,label\n2.5,2\n-3.5,0\n").unwrap();
    let ask =
        |words: &str| ask(&folder, &format!("robustness net.nnet {words} --epsilon 1 --json"));
    assert_eq!(ask("highest.csv").exits(0).json()["robust"], 2);
    ask("lowest.csv").fails_with(&["net.nnet", "fits 0", "fits 2", "--outputs costs"]);
    assert_eq!(ask("lowest.csv --outputs costs").exits(0).json()["robust"], 2);
    assert_eq!(ask("lowest.csv --outputs scores").exits(0).json()["vulnerable"], 2);
}

#[test]
fn a_tie_is_a_change() {
    let printed = ask(&with_tables(), "robustness tie.json tie.csv --epsilon 0.2 --json").json();
    assert_eq!(printed["fragile"], 1);
}

#[test]
fn the_order_of_the_rows_does_not_decide_whether_angles_wrap() {
    let folder = with_tables();
    for table in ["far_first.csv", "far_last.csv"] {
        let words =
            format!("robustness heading.json {table} --outputs scores --epsilon 0.01 --json");
        assert_eq!(ask(&folder, &words).json()["robust"], 1, "{table}");
    }
}

#[test]
#[ignore = "needs MNIST and its models in ../shared"]
fn mnist_counts_equal_votes() {
    let folder = shared("mnist");
    let expected = fs::read_to_string(folder.join("expected.csv")).unwrap();
    let mut files = 0;
    for row in expected.lines().skip(1).map(|line| line.split(',').collect::<Vec<_>>()) {
        let models = ["silva", "vote"].map(|format| format!("{}.{format}", row[0]));
        for model in models.iter().filter(|model| folder.join(model).exists()) {
            let data = ["t10k-images-idx3-ubyte.gz", "--labels", "t10k-labels-idx1-ubyte.gz"];
            let settings = ["--limit", row[1], "--epsilon", row[2], "--json", "--ties-stable"];
            let printed =
                Exited::of(acasxu(&folder).args(["robustness", model]).args(data).args(settings))
                    .json();
            assert_eq!(COUNTS.map(|name| printed[name].to_string()), row[3..8], "{model}");
            files += 1;
        }
    }
    assert_eq!(files, 6);
}

#[test]
#[ignore = "needs MNIST and its models in ../shared"]
fn the_papers_tables_have_a_row_for_each_model() {
    let words =
        "tables . t10k-images-idx3-ubyte.gz --labels t10k-labels-idx1-ubyte.gz --limit 100 --json";
    let printed = run(shared("mnist"), words.split(' ')).exits(0).json();
    let models = printed["models"].as_array().unwrap();
    assert_eq!(models.len(), 6);
    for model in models {
        assert_eq!(model["one_thread"]["samples"], 100);
        assert_eq!(model["one_thread"]["robust"], model["all_threads"]["robust"]);
    }
}

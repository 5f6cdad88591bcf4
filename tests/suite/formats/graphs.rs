//! Model files that are easy to read as another function, or to refuse for no reason.

use std::path::PathBuf;

use acasxu::Predictor;
use acasxu_core::model::network::protobuf::append;
use acasxu_core::{InputBox, Model, Provable};
use acasxu_formats::{Content, Link, ReadOptions, read_model};

use super::libraries::assert_reproduces;
use super::{Csv, Folder, fixture, unzipped};
use crate::support::{Exited, acasxu, python, repository, shared};

fn file(name: &str) -> PathBuf {
    repository("tests/fixtures/graphs").join(name)
}

/// Runs a command line in the folder of the fixtures, without ONNX Runtime.
fn ask(line: &str) -> Exited {
    Exited::of(acasxu(file("")).args(line.split(' ')).env("ORT_DYLIB_PATH", "none.so"))
}

fn query(model: &str, query: &str) -> Exited {
    ask(&format!("verify {model} -p {query}.vnnlib --raw --vnncomp"))
}

/// The outputs of the witness in an answer that is `sat`.
#[track_caller]
fn witness(answer: Exited) -> Vec<f64> {
    assert!(answer.stdout.starts_with("sat\n") && answer.stderr.is_empty(), "{answer:?}");
    let values = answer.stdout.lines().filter_map(|line| line.trim().strip_prefix("(Y_"));
    values.map(|line| line.split([' ', ')']).nth(1).unwrap().parse().unwrap()).collect()
}

/// `model` against the query `base`, with `unsafe_if` in place of all that it says of the outputs.
fn requery(model: &str, base: &str, unsafe_if: &str, flags: &str) -> Exited {
    let (folder, text) = (Folder::new(), std::fs::read_to_string(file(base)).unwrap());
    let kept = text.lines().filter(|line| !(line.starts_with("(assert") && line.contains("Y_")));
    folder.write("q.vnnlib", format!("{}\n{unsafe_if}", Vec::from_iter(kept).join("\n")));
    folder.run("verify", &[&file(model)], &format!("-p q.vnnlib --raw --vnncomp {flags}"))
}

#[test]
fn a_query_on_trees_is_about_their_probabilities() {
    let shares = witness(query("softmax_trees.onnx", "softmax_trees"));
    assert!(
        shares[0] >= 0.4 && shares[1] >= 0.2 && (shares.iter().sum::<f64>() - 1.0).abs() < 1e-6
    );
    assert!(witness(query("logistic_trees.json", "logistic_trees"))[0] >= 0.55);
    assert_eq!(query("softmax_trees.onnx", "softmax_trees_order").stdout, "unsat\n");
    let logistic = |unsafe_if, flags| {
        requery("logistic_trees.json", "logistic_trees.vnnlib", unsafe_if, flags)
    };
    for (unsafe_if, flags, answer) in [
        ("(assert (<= Y_0 0.1))", "", "unsat"),
        ("(assert (<= Y_0 0.1))", "--outputs scores", "sat"),
        ("(assert (>= Y_0 0.55))", "--outputs scores", "unsat"),
        ("(declare-const Y_1 Real) (assert (>= Y_1 0.55))", "", "sat"),
        ("(declare-const Y_1 Real) (assert (>= (+ Y_0 Y_1) 1.1))", "", "unsat"),
    ] {
        assert_eq!(logistic(unsafe_if, flags).stdout.lines().next(), Some(answer), "{unsafe_if}");
    }
    logistic("(assert (>= Y_0 0.55))", "--violations")
        .fails_with(&["logistic", "--outputs scores"]);
    let impossible = "(assert (>= Y_0 0.6)) (assert (>= Y_1 0.45))";
    assert_eq!(
        requery("softmax_trees.onnx", "softmax_trees.vnnlib", impossible, "").stdout,
        "unsat\n"
    );
}

#[test]
fn a_query_on_a_network_is_about_what_follows_its_layers() {
    assert_eq!(witness(query("softmax_tie.onnx", "softmax_tie")), [0.5, 0.5]);
    assert!(witness(query("softmax_network.onnx", "softmax_network"))[0] > 0.9);
    assert!(witness(query("zipmap.onnx", "zipmap"))[0] >= 0.9);
    let cube = "heads_sat.vnnlib";
    let text = std::fs::read_to_string(file(cube)).unwrap();
    let inputs = Vec::from_iter(text.lines().filter(|line| line.contains("X_"))).join("\n");
    let (folder, one) = (Folder::new(), "(declare-const Y_0 Real)");
    let answer = |model: &str, rest: &str| {
        folder.write("q.vnnlib", format!("{inputs} {one} {rest}"));
        folder.run("verify", &[&file(model)], "-p q.vnnlib --raw --vnncomp")
    };
    assert!(witness(answer("one_sigmoid.onnx", "(assert (>= Y_0 0.6))"))[0] < 1.0);
    assert_eq!(answer("one_sigmoid.onnx", "(assert (<= Y_0 0.0001))").stdout, "unsat\n");
    let both = witness(answer("two_classes.onnx", "(declare-const Y_1 Real) (assert (> Y_0 0.8))"));
    assert!(both[0] > 0.8 && (both[0] + both[1] - 1.0).abs() < 1e-6);
}

#[test]
fn a_query_whose_sign_is_in_doubt_is_refused_and_our_own_are_not() {
    let flags = "--vnncomp --normalised-inputs";
    ask(&format!("verify softmax_network.onnx -p softmax_network.vnnlib {flags}"))
        .fails_with(&["sign", "--raw"]);
    let (folder, model) = (Folder::new(), fixture("cb_multiclass.cbm.gz"));
    folder.run("property", &[], "phi3 --to vnnlib -o own.vnnlib").exits(0);
    let verdict = |name| folder.run("verify", &[&model], &format!("-p {name}")).code;
    assert!(verdict("phi3") != Some(2) && verdict("own.vnnlib") == verdict("phi3"));
}

#[test]
#[ignore = "needs ../shared"]
fn the_published_properties_work_on_class_scores() {
    let ran = Folder::new().run(
        "verify",
        &[&fixture("cb_multiclass.cbm.gz"), "-p".as_ref(), &shared("vnnlib")],
        "--json",
    );
    assert_eq!(ran.json()["verdicts"].as_array().unwrap().len(), 10);
}

#[test]
fn a_graph_is_not_taken_for_the_function_that_it_resembles() {
    for (name, words) in [
        ("dropout", ["`Dropout`", "training mode"]),
        ("batch_norm", ["`BatchNormalization`", "training mode"]),
        ("half", ["float16", "float32"]),
        ("other_domain", ["`mine::Relu`", "needs ONNX Runtime"]),
    ] {
        query(&format!("{name}.onnx"), name).fails_with(&words);
    }
    assert!(witness(query("concat.onnx", "concat"))[0] >= 1.0);
    assert!(witness(query("reshape.onnx", "reshape"))[0] >= 2.0);
}

#[test]
#[ignore = "needs ONNX Runtime"]
fn onnx_runtime_answers_for_what_is_not_dense_layers() {
    let [model, query] = ["onnx", "vnnlib"].map(|kind| file(&format!("other_domain.{kind}")));
    witness(Folder::new().run("verify", &[&model, "-p".as_ref(), &query], "--raw --vnncomp"));
    assert_reproduces(&file("smooth.onnx"), &file("smooth.expected.csv"), "", 1e-6);
}

#[test]
fn a_tie_goes_to_the_class_that_the_forest_gives_it_to() {
    let rows = file("forest_ties.expected.csv");
    let found = Folder::new().predict(&file("forest_ties.onnx.gz"), &rows, "");
    assert_eq!(found.column("advisory"), Csv::read(&rows).column("advisory"));
}

#[test]
fn a_file_from_early_stopping_must_say_which_trees_count() {
    let verify = "--region 1_1 -p early_stop.toml";
    ask(&format!("verify early_stop.json.gz {verify}")).fails_with(&["--all-trees", "booster[:1]"]);
    ask(&format!("verify early_stop.json.gz {verify} --all-trees")).exits(1);
    let text = String::from_utf8(unzipped(&file("early_stop.json.gz"))).unwrap();
    let folder = Folder::new();
    let marked = text.replace(r#""attributes":{"#, r#""attributes":{"scikit_learn":"{}","#);
    let shown = folder.run("inspect", &[&folder.write("m.json", marked)], "--json").json();
    assert!(shown.to_string().contains(r#""trees":5"#) && !shown.to_string().contains("early"));
}

#[test]
fn the_types_that_a_query_declares_count() {
    query("identity.onnx", "whole_numbers").fails_with(&["int32"]);
    assert!(query("single.onnx", "single_constant").stdout.starts_with("sat\n"));
    assert_eq!(query("single.onnx", "single_input").stdout, "unsat\n");
    let (folder, text) =
        (Folder::new(), std::fs::read_to_string(file("whole_numbers.vnnlib")).unwrap());
    let with = |kind| {
        folder.write(
            "q.vnnlib",
            text.replace("int32", kind).replace("0.25", "0.1").replace("0.75", "0.11"),
        );
        folder.run("verify", &[&file("identity.onnx")], "-p q.vnnlib --raw --vnncomp")
    };
    with("float64").fails_with(&["float64", "declare it as float32"]);
    let input: f64 = with("float32").stdout.lines().nth(2).unwrap().parse().unwrap();
    assert!(input > 0.09 && f64::from(input as f32) == input);
}

#[test]
fn ordinary_files_give_their_librarys_answers() {
    for model in [
        "dropped_features.cbm",
        "one_sigmoid.onnx",
        "heads.onnx",
        "zero_input_range.nnet",
        "zero_output_range.nnet",
    ] {
        let rows = file(model).with_extension("expected.csv");
        let (found, expected) =
            (Folder::new().predict(&file(model), &rows, "--raw"), Csv::read(&rows));
        for name in &found.header {
            let mut pairs = found.numbers(name).into_iter().zip(expected.numbers(name));
            assert!(pairs.all(|(ours, theirs)| (ours - theirs).abs() < 2e-6), "{model} {name}");
        }
    }
    let rows = file("two_classes.expected.csv");
    let found = Folder::new().predict(&file("two_classes.onnx"), &rows, "--raw");
    assert_eq!(found.column("label"), Csv::read(&rows).column("label"));
    let counts = ask("robustness one_sigmoid.onnx one_sigmoid.csv --epsilon 0.1 --json").json();
    assert!(counts["robust"] == 4 && counts["fragile"] == 4, "{counts}");
    witness(query("heads.onnx", "heads_sat"));
    assert_eq!(query("heads.onnx", "heads_unsat").stdout, "unsat\n");
}

#[test]
fn a_network_of_two_classes_keeps_its_labels_in_another_format() {
    let (folder, rows) = (Folder::new(), file("two_classes.expected.csv"));
    folder.run("convert", &[&file("two_classes.onnx")], "-o out.acasxu").exits(0);
    let found = folder.predict(&folder.path("out.acasxu"), &rows, "--raw");
    assert_eq!(found.column("label"), Csv::read(&rows).column("label"));
}

#[test]
fn limits_that_are_all_zero_are_none() {
    let rows = file("zero_limits.expected.csv");
    let (found, expected) =
        (Folder::new().predict(&file("zero_limits.nnet"), &rows, ""), Csv::read(&rows));
    assert_eq!(found.column("advisory"), expected.column("advisory"));
    for (property, code) in [("phi3", 1), ("phi4", 1), ("phi10", 0)] {
        ask(&format!("verify zero_limits.nnet --region 4_5 -p {property}")).exits(code);
    }
}

#[test]
fn what_cannot_be_read_is_refused_by_its_name() {
    for (model, word) in [
        ("ordered_category.txt", "pandas categories, such as [100,200,300]"),
        ("labels_xgboost.json.gz", "multi-label"),
        ("labels_catboost.cbm.gz", "multi-label"),
        ("adaboost.onnx.gz", "AdaBoost"),
        ("bagging.onnx.gz", "bagging"),
    ] {
        ask(&format!("robustness {model} labels_xgboost.csv --epsilon 1"))
            .fails_with(&[word, "fix: "]);
    }
    let (folder, name) = (Folder::new(), "a".repeat(32));
    let forest = format!("classifier-decision-tree 1 2\nshort {name}\nLEAF 1 2\n");
    folder
        .run("convert", &[&folder.write("in.silva", forest)], "-o out.silva")
        .fails_with(&[&name, "31"]);
    assert!(!folder.path("out.silva").exists());
}

/// The file ends where its weights would start, so only their shape can have been read.
#[test]
fn too_many_weights_are_refused_before_they_are_loaded() {
    // Two lengths of 14,000, and the type `float`.
    let (tensor, mut graph, mut model) =
        ([8, 0xb0, 0x6d, 8, 0xb0, 0x6d, 16, 1], vec![], vec![8, 8]);
    append(5, &tensor, &mut graph);
    append(7, &graph, &mut model);
    let folder = Folder::new();
    folder.run("inspect", &[&folder.write("m.onnx", model)], "").fails_with(&["100000000 weights"]);
}

#[test]
#[ignore = "needs Python with onnx and onnxruntime, and ONNX Runtime"]
fn random_graphs_give_what_onnx_runtime_does() {
    #[derive(serde::Deserialize)]
    struct Case {
        seed: u64,
        double: bool,
        inputs: Vec<f64>,
        outputs: Vec<f64>,
    }
    let count = std::env::var("ACASXU_TEST_CASES").unwrap_or("1500".into());
    let (folder, script) = (Folder::new(), repository("tests/suite/formats/random_graphs.py"));
    Exited::of(python().arg(script).arg(folder.path("")).arg(count)).exits(0);
    let cases: Vec<Case> = serde_json::from_slice(&unzipped(&folder.path("cases.json"))).unwrap();
    let mut dense = 0;
    for Case { seed, double, inputs, outputs } in &cases {
        let path = folder.path(&format!("{seed}.onnx"));
        let Content::Network(file) = read_model(&path, ReadOptions::default()).unwrap().1 else {
            panic!("graph {seed} has no trees");
        };
        let network = match &file.network {
            Ok(network) => network.clone(),
            // ONNX Runtime is given only graphs with one input.
            Err(_) if !file.input_names.is_empty() => continue,
            Err(_) => file.open([inputs.len(), outputs.len()]).unwrap(),
        };
        dense += usize::from(file.network.is_ok());
        // A proof must cover ONNX Runtime's own rounding, to the last bit.
        let model = Model::Network(network.clone());
        if let (Some(subject), None) = (Provable::of(&model), file.link) {
            let bounds = inputs.chunks(network.inputs()).map(InputBox::point);
            let bounds = Vec::from_iter(bounds.flat_map(|row| subject.bound_outputs(&row)));
            let are_covered = bounds.iter().zip(outputs).all(|(bound, &y)| bound.contains(y));
            assert!(are_covered, "graph {seed}: {bounds:?} for {outputs:?}");
        }
        let mut found = network.predict_rows(inputs).unwrap();
        for row in found.chunks_mut(network.outputs()) {
            let top = row.iter().copied().fold(f64::MIN, f64::max);
            let total = top + row.iter().map(|score| (score - top).exp()).sum::<f64>().ln();
            row.iter_mut().for_each(|score| match file.link {
                Some(Link::Softmax) => *score = (*score - total).exp(),
                Some(Link::LogSoftmax) => *score -= total,
                Some(Link::Sigmoid) => *score = 1.0 / (1.0 + (-*score).exp()),
                link => assert_eq!(link, None),
            });
        }
        // A cast to float rounds a double graph's values too.
        let is_rounded = file.bytes.windows(4).any(|name| name == b"Cast");
        let tolerance = if *double && !is_rounded { 1e-9 } else { 2e-4 };
        let is_close = |(a, b): (&f64, &f64)| (a - b).abs() <= tolerance * b.abs().max(1.0);
        let agrees = found.len() == outputs.len() && found.iter().zip(outputs).all(is_close);
        assert!(agrees, "graph {seed}: {found:?} for {outputs:?}");
    }
    println!("{dense} of {} graphs are dense layers", cases.len());
    assert!(dense > cases.len() / 4 && dense < cases.len());
}

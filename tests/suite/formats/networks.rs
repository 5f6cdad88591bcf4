//! Networks and pipelines as exporters write them, and the units that they work in.

use std::path::PathBuf;

use acasxu::{ImportOptions, Predictor};
use acasxu_domain::acas::import::load_model_bytes;
use acasxu_formats::Names;

use super::libraries::assert_reproduces;
use super::{ADVISORIES, Csv, Folder, case};
use crate::support::{networks, shared};

/// A model in the cases, and its library's answers.
fn with_answers(model: &str) -> [PathBuf; 2] {
    [case(model), case(model).with_extension("expected.csv")]
}

/// Returns the notes.
#[track_caller]
fn assert_advises_rightly(model: &str) -> String {
    let [model, rows] = with_answers(model);
    let ran = Folder::new().run("predict", &[&model, &rows], "").exits(0);
    assert_eq!(
        Csv::of(ran.stdout.as_bytes()).column("advisory"),
        Csv::read(&rows).column("advisory")
    );
    ran.stderr
}

#[test]
fn dense_layers_run_on_our_kernel_however_they_are_spelt() {
    for name in [
        "dense_weights_first.onnx",
        "dense_transposed.onnx",
        "dense_conv.onnx",
        "torch_default.onnx",
        "spare_scaling.nnet",
        "no_scaling.nnet",
    ] {
        let [model, expected] = with_answers(name);
        assert_reproduces(&model, &expected, "", 1e-6);
    }
}

#[test]
fn class_names_are_found_without_a_zip_map() {
    assert_eq!(assert_advises_rightly("named_classes.onnx"), "");
}

#[test]
fn a_scaler_in_the_graph_means_physical_inputs() {
    assert_eq!(assert_advises_rightly("scaled_network.onnx"), "");
    assert_eq!(assert_advises_rightly("scaled_forest.onnx"), "");
}

#[test]
#[ignore = "needs ONNX Runtime"]
fn onnx_runtime_gives_a_classifiers_scores_and_not_its_labels() {
    assert_advises_rightly("tanh_classifier.onnx");
}

#[test]
fn physical_units_are_told_from_a_networks_answers() {
    let (folder, [model, rows]) = (Folder::new(), with_answers("physical_units.onnx"));
    let ran = folder.run("predict", &[&model, &rows], "").exits(0);
    assert_eq!(ran.stderr, "");
    for advisory in ADVISORIES {
        let [ours, theirs] =
            [Csv::of(ran.stdout.as_bytes()), Csv::read(&rows)].map(|c| c.numbers(advisory));
        assert!(ours.iter().zip(theirs).all(|(ours, theirs)| (ours - theirs).abs() < 1e-3));
    }
    let stated = folder.run("predict", &[&model, &rows], "--normalised-inputs=false");
    assert_eq!((stated.stdout, stated.stderr), (ran.stdout, String::new()));
}

#[test]
#[ignore = "needs the networks"]
fn the_45_networks_give_their_regions_and_their_copies_pass_the_check() {
    for region in acasxu::Region::all() {
        let path = networks().join(format!("ACASXU_run2a_{region}_batch_2000.onnx"));
        let known = acasxu::load_model(&path, &ImportOptions::default()).unwrap();
        assert_eq!((known.region, known.notes.len()), (Some(region), 0));
        // A `doc_string` at the end gives it another hash.
        let copy = [std::fs::read(path).unwrap(), b"\x32\x01a".into()].concat();
        let copy = load_model_bytes(copy, &Names::default(), &ImportOptions::default()).unwrap();
        copy.reading.as_ref().unwrap().check_in(region).unwrap();
        let row = [5000.0, 0.3, 3.1, 200.0, 200.0];
        assert_eq!((copy.region, copy.predict_rows(&row)), (None, known.predict_rows(&row)));
    }
}

#[test]
#[ignore = "needs ../shared"]
fn every_competition_network_is_dense_layers() {
    let index = Csv::read(&shared("vnncomp/instances.csv"));
    let mut files: Vec<&String> =
        index.rows.iter().flatten().filter(|c| c.ends_with(".onnx")).collect();
    files.dedup();
    assert!(files.len() > 10);
    for file in files {
        let ran = Folder::new().run("inspect", &[&shared("vnncomp").join(file)], "").exits(0);
        assert!(ran.stdout.contains("dense layers of widths"), "{ran:?}");
    }
}

#[test]
fn a_label_that_onnx_runtime_gives_otherwise_is_noted() {
    let [model, rows] = with_answers("sigmoid_nonnegative.onnx");
    let ran = Folder::new().run("predict", &[&model, &rows], "--raw").exits(0);
    assert!(ran.stderr.contains("ONNX Runtime differs"));
    let labels = Csv::of(ran.stdout.as_bytes()).numbers("label");
    assert_eq!(labels, Csv::read(&rows).numbers("reference_label"));
}

const WEIGHTS: &str = "torch_default.onnx.data";

#[test]
fn weights_beside_a_model_must_be_whole_and_in_its_own_folder() {
    let folder = Folder::new();
    let [graph, weights] = ["torch_default.onnx", WEIGHTS].map(|n| std::fs::read(case(n)).unwrap());
    let inspect = |model: &std::path::Path| folder.run("inspect", &[model], "");
    let model = folder.write("m.onnx", &graph);
    inspect(&model).fails_with(&[WEIGHTS, "not beside it"]);
    folder.write(WEIGHTS, &weights[..11_500]);
    inspect(&model).fails_with(&[WEIGHTS, "truncated"]);
    folder.write(WEIGHTS, &weights);
    folder
        .run("verify", &[&model], &format!("-p phi3 --boxes {WEIGHTS}"))
        .fails_with(&["would replace"]);

    std::fs::create_dir(folder.path("inner")).unwrap();
    let mut escaping = graph.clone();
    while let Some(at) = escaping.windows(WEIGHTS.len()).position(|w| w == WEIGHTS.as_bytes()) {
        escaping[at..at + 3].copy_from_slice(b"../");
    }
    folder.write(&WEIGHTS[3..], &weights);
    inspect(&folder.write("inner/m.onnx", escaping)).fails_with(&["outside its own folder"]);
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink(folder.path(WEIGHTS), folder.path("inner").join(WEIGHTS))
            .unwrap();
        inspect(&folder.write("inner/m.onnx", graph)).fails_with(&["outside its own folder"]);
    }
}

#[test]
fn the_pipeline_watches_and_keeps_the_weights_beside_a_model() {
    let folder = Folder::new();
    let [model, rows] = with_answers("torch_default.onnx");
    let (model, mut weights) = (
        folder.write("m.onnx", std::fs::read(model).unwrap()),
        std::fs::read(case(WEIGHTS)).unwrap(),
    );
    let config = "regions = ['3_3']\n[sample]\ncount = 1000\n[model.theirs]\nimport = 'm.onnx'";
    folder.write("pipeline.toml", config);
    let answers = [(); 2].map(|()| {
        weights.rotate_left(4);
        folder.write(WEIGHTS, &weights);
        folder.run("train", &[], "--demo --out out").exits(0);
        let stored = folder.predict(&folder.path("out/models/theirs/3_3.onnx"), &rows, "--raw");
        assert_eq!(stored, folder.predict(&model, &rows, "--raw"));
        stored
    });
    assert_ne!(answers[0], answers[1]);
}

#[test]
fn a_model_in_memory_takes_the_names_that_come_with_it() {
    let load = |inputs: &[&str], classes: &[&str]| {
        let [inputs, classes] = [inputs, classes].map(|n| n.iter().map(|&n| n.into()).collect());
        let bytes = std::fs::read(case("step.txt")).unwrap();
        load_model_bytes(bytes, &Names { inputs, classes }, &ImportOptions::default())
    };
    let plain =
        load(&[], &[]).unwrap().model.predict_rows(&[5000.0, 0.0, 0.0, 200.0, 200.0]).unwrap();
    let named = load(&["v_own", "rho", "theta", "psi", "v_int"], &["SR", "SL", "WR", "WL", "COC"]);
    let mut costs = named.unwrap().model.predict_rows(&[0.0, 0.0, 0.0, 5000.0, 200.0]).unwrap();
    costs.reverse();
    assert!(costs.iter().zip(plain).all(|(named, plain)| (named - plain).abs() < 1e-12));
    assert!(
        load(&["rho"], &[]).is_err_and(|error| error.message() == "there are 1 names for 5 inputs")
    );
}

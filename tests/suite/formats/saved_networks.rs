//! A dense network is the same function in each format that holds one.

use std::path::Path;

use acasxu::operations::{self, SaveOptions};
use acasxu::{ImportOptions, Input, Model, NetworkModel, Predictor, Region};
use acasxu_core::model::{Scaling, network::Layer};
use acasxu_domain::Feature;
use rand::Rng;

use super::{ADVISORIES, Csv, Folder, case, fixture};
use crate::support::{Exited, python, repository};

const ENDINGS: [&str; 3] = ["acasxu", "onnx", "nnet"];

fn inputs() -> std::path::PathBuf {
    fixture("cb_multiclass.expected.csv.gz")
}

/// Networks with ACAS Xu's scaling or their own, in other orders, and of scores.
fn networks() -> [(std::path::PathBuf, &'static str); 5] {
    [
        (fixture("dense.onnx"), ""),
        (fixture("dense.nnet"), ""),
        (fixture("dense.onnx"), "--input-order psi,v_int,rho,theta,v_own --outputs scores"),
        (fixture("dense.nnet"), "--advisory-order SR,COC,WR,WL,SL"),
        (case("named_classes.onnx"), ""),
    ]
}

/// A network of random weights that takes `features`.
pub(super) fn random_network(features: &str, widths: &[usize], seed: u64) -> Model {
    let features = Vec::from_iter(features.split(',').map(|name| name.parse::<Feature>().unwrap()));
    let mut random = acasxu_core::random::stream(seed, &[]);
    let mut values = |count| (0..count).map(|_| random.gen_range(-1.0..1.0)).collect();
    let widths = [&[features.len()], widths, &[5]].concat();
    let layer = |(at, pair): (usize, &[usize])| Layer {
        inputs: pair[0],
        weights: values(pair[0] * pair[1]),
        biases: values(pair[1]),
        relu: at + 2 < widths.len(),
    };
    let network = NetworkModel::of_layers(widths.windows(2).enumerate().map(layer).collect());
    let scaling = |domain: acasxu::Interval| Scaling {
        mean: domain.lo.midpoint(domain.hi),
        range: domain.width() / 7.0,
    };
    let places = features.iter().map(|feature| scaling(feature.domain())).enumerate();
    let network = Model::Network(network.unwrap().with_inputs_at(places));
    acasxu_domain::acas::model_taking(&features, network).unwrap()
}

#[test]
fn each_format_gives_the_same_costs_with_no_flag_and_no_guess() {
    let folder = Folder::new();
    for (model, flags) in networks() {
        let expected = folder.predict(&model, &inputs(), flags);
        for ending in ENDINGS {
            let out = folder.path(&format!("out.{ending}"));
            let ran = folder.run("convert", &[&model, "-o".as_ref(), &out], flags).exits(0);
            assert!(ran.stdout.contains("the same function"), "{ran:?}");
            let ran = folder.run("predict", &[&out, &inputs()], "").exits(0);
            assert_eq!(Csv::of(ran.stdout.as_bytes()), expected, "{model:?} {flags} {ending}");
            assert!(!ran.stderr.contains("out."), "{}", ran.stderr);
        }
    }
}

#[test]
fn the_region_the_demo_mark_and_other_inputs_travel_with_a_network() {
    let (folder, region) = (Folder::new(), "3_3".parse::<Region>().unwrap());
    let whole = random_network("tau,x,y,cos_psi,previous,v_own,v_int", &[9], 1);
    let one = whole.in_region(region).unwrap();
    let row = [9000.0, 0.3, -2.0, 400.0, 700.0, 1.0, 40.0];
    for path in ENDINGS.map(|ending| folder.path(&format!("out.{ending}"))) {
        for (model, region) in [(&whole, None), (&one, Some(region))] {
            let options = SaveOptions { region, demo: true, ..Default::default() };
            assert!(operations::save(model, &path, &options).unwrap().lost().is_empty());
            let read = acasxu::load_model(&path, &ImportOptions::default()).unwrap();
            assert_eq!((read.region, read.demo), (region, true));
            let row = &row[..model.inputs()];
            assert_eq!(read.predict_rows(row), model.predict_rows(row));
        }
    }
    assert_eq!(one.inputs(), Input::COUNT);
    assert!(operations::native_bytes(&one, None, false).is_err());
}

#[test]
fn a_stored_network_of_version_2_opens_and_is_written_as_it_was() {
    let (folder, stored) = (Folder::new(), fixture("version-2.acasxu"));
    folder.run("convert", &[&fixture("dense.nnet")], "--region 2_9 -o out.acasxu").exits(0);
    assert_eq!(super::unzipped(&folder.path("out.acasxu")), super::unzipped(&stored));
    assert!(folder.run("inspect", &[&stored], "").exits(0).stdout.contains("2_9"));
}

#[test]
fn a_saved_network_has_proofs_that_the_checker_accepts() {
    let folder = Folder::new();
    folder.run("verify", &[&fixture("version-2.acasxu")], "-p phi1 --proof proofs").exits(0);
    let mut check = std::process::Command::new(env!("CARGO_BIN_EXE_acasxu-check"));
    assert!(Exited::of(check.arg(folder.path("proofs"))).exits(0).stdout.contains("1 of 1"));
}

#[test]
fn any_other_network_keeps_its_own_answers() {
    let (folder, model) = (Folder::new(), fixture("softmax.onnx"));
    let rows = folder.write("rows.csv", "-3\n0.25\n7\n");
    let expected = folder.predict(&model, &rows, "--raw");
    for out in ENDINGS.map(|ending| format!("out.{ending}")) {
        let ran = folder.run("convert", &[&model], &format!("-o {out}")).exits(0);
        assert!(ran.stderr.contains("own order") && ran.stderr.contains("before any softmax"));
        assert_eq!(folder.predict(Path::new(&out), &rows, "--raw"), expected);
    }
}

#[test]
fn an_edited_graph_is_read_as_it_now_is() {
    let folder = Folder::new();
    folder.run("convert", &[&fixture("dense.onnx")], "--raw -o out.onnx").exits(0);
    let mut bytes = super::unzipped(&folder.path("out.onnx"));
    let at = bytes.windows(4).position(|word| word == b"Relu").unwrap();
    bytes[at..at + 4].copy_from_slice(b"Tanh");
    let edited = folder.write("edited.onnx", bytes);
    assert!(folder.run("inspect", &[&edited], "").stdout.contains("Tanh"));
}

#[test]
fn what_a_format_cannot_hold_is_refused() {
    let folder = Folder::new();
    folder
        .run("convert", &[&fixture("version-1.acasxu")], "-o a.nnet")
        .fails_with(&["only networks"]);
    folder.run("convert", &[&fixture("dense.nnet")], "-o a.silva").fails_with(&["only trees"]);
    folder.run("convert", &[&fixture("tanh.onnx")], "--raw -o a.acasxu").fails_with(&["Tanh"]);
    assert_eq!(folder.path("").read_dir().unwrap().count(), 0);
}

#[test]
#[ignore = "needs Python with onnx and onnxruntime"]
fn onnx_runtime_gives_a_networks_costs() {
    let folder = Folder::new();
    for (number, (model, flags)) in networks().into_iter().enumerate() {
        folder.run("convert", &[&model], &format!("-o {number}.onnx {flags}")).exits(0);
    }
    let rows = folder.write("rows.txt", super::unzipped(&inputs()));
    let script = repository("tests/suite/formats/run_onnx.py");
    Exited::of(python().arg(script).arg(folder.path("")).arg(&rows)).exits(0);
    for (number, (model, flags)) in networks().into_iter().enumerate() {
        let theirs = Csv::read(&folder.path(&format!("{number}.csv")));
        let ours = folder.predict(&model, &rows, flags);
        for advisory in ADVISORIES {
            for (a, b) in ours.numbers(advisory).into_iter().zip(theirs.numbers(advisory)) {
                assert!((a - b).abs() <= 1e-4 * a.abs().max(1.0), "{model:?}: {a} and {b}");
            }
        }
    }
}

//! The networks, on both backends.

use std::fs;
use std::path::PathBuf;

use acasxu::{Predictor, Region};
use acasxu_domain::acas::oracle;
use acasxu_domain::acas::oracle::Backend;
use acasxu_domain::acas::sampler::Sampler;

use super::{demo, region, widened};
use crate::support::{Exited, acasxu, networks, python, repository, shared};

fn network(region: Region, extension: &str) -> PathBuf {
    shared(&format!("networks/ACASXU_run2a_{region}_batch_2000.{extension}"))
}

fn some_rows(count: usize) -> Vec<f64> {
    widened(Sampler::new(&demo(), region("1_1"), 1).draw(2 * count, 0.5).unwrap().test.rows())
}

#[track_caller]
fn assert_close(found: &[f64], expected: &[f64], tolerance: f64) {
    assert_eq!(found.len(), expected.len());
    for (found, expected) in found.iter().zip(expected) {
        assert!((found - expected).abs() <= tolerance, "{found} is not {expected}");
    }
}

#[test]
#[ignore = "needs ../shared"]
fn all_45_networks_give_the_reference_costs() {
    let table = fs::read_to_string(shared("networks/oracle_outputs.csv")).unwrap();
    for region in Region::all() {
        let lines = table.lines().filter_map(|line| line.strip_prefix(&format!("{region},")));
        let numbers = |line: &str| line.split(',').map(|n| n.parse().unwrap()).collect();
        let lines: Vec<Vec<f64>> = lines.map(numbers).collect();
        assert_eq!(lines.len(), 10);
        let oracle = oracle::load(network(region, "onnx"), Backend::Native).unwrap();
        for line in lines {
            assert_close(&oracle.predict_rows(&line[..5]).unwrap(), &line[5..], 0.005);
        }
    }
}

#[test]
#[ignore = "needs ../shared"]
fn the_nnet_originals_agree_with_their_onnx_copies() {
    let rows = some_rows(500);
    for region in ["1_1", "3_3"].map(region) {
        let [original, copy] = ["nnet", "onnx"].map(|extension| {
            let oracle = oracle::load(network(region, extension), Backend::Native).unwrap();
            oracle.predict_rows(&rows).unwrap()
        });
        assert_close(&original, &copy, 0.005);
    }
}

#[test]
#[ignore = "needs ../shared and ONNX Runtime"]
fn both_backends_agree() {
    let rows = some_rows(5000);
    for region in ["1_1", "2_9", "5_4"].map(region) {
        let [native, runtime] = [Backend::Native, Backend::Ort].map(|backend| {
            oracle::load(network(region, "onnx"), backend).unwrap().predict_rows(&rows).unwrap()
        });
        assert_close(&native, &runtime, 0.005);
    }
}

#[test]
#[ignore = "needs Python and ONNX Runtime"]
fn the_runtime_takes_graphs_that_the_kernel_does_not() {
    let folder = tempfile::tempdir().unwrap();
    Exited::of(python().arg(repository("tests/suite/learning/odd_graphs.py")).arg(folder.path()))
        .exits(0);
    let load = |name: &str, backend| oracle::load(folder.path().join(name), backend);
    let rows = some_rows(7);
    let means = [19791.091, 0.0, 0.0, 650.0, 600.0];
    let ranges = [60261.0, std::f64::consts::TAU, std::f64::consts::TAU, 1100.0, 1200.0];
    let cost = |(i, x): (usize, &f64)| ((means[i % 5] - x) / ranges[i % 5]).tanh() * 373.95 + 7.519;
    let expected: Vec<f64> = rows.iter().enumerate().map(cost).collect();
    for name in ["batched.onnx", "double.onnx", "flat.onnx", "one_row.onnx", "mixes_rows.onnx"] {
        let found = load(name, Backend::Ort).unwrap().predict_rows(&rows).unwrap();
        assert_close(&found, &expected, 0.005);
    }
    let refusal = |name, backend| load(name, backend).err().unwrap().to_string();
    assert!(refusal("batched.onnx", Backend::Native).contains("ort"));
    assert!(refusal("six_inputs.onnx", Backend::Ort).contains("one tensor of 5 floats"));
    assert!(refusal("one_output.onnx", Backend::Ort).contains("not 5 numbers"));
    fs::write(folder.path().join("text.onnx"), "not a graph").unwrap();
    assert!(refusal("text.onnx", Backend::Ort).contains("text.onnx: "));
}

#[test]
#[ignore = "needs the networks"]
fn a_missing_runtime_is_an_error_that_says_how_to_get_it() {
    let folder = tempfile::tempdir().unwrap();
    let mut command = acasxu(&folder);
    command.args(["sample", "--regions", "1_1", "--samples", "100", "--networks"]);
    command.arg(networks()).env("ORT_DYLIB_PATH", folder.path().join("none.so"));
    command.args(["--set", "networks.backend=ort", "--set", "networks.mirrors=[]"]);
    Exited::of(&mut command).fails_with(&["none.so", "pip install onnxruntime", "ORT_DYLIB_PATH"]);
}

//! Work that would take very long ends when its budget does. No test here reads a clock: without
//! the budget each would run for hours, or fail.

use std::fs;
use std::time::Duration;

use acasxu::{Ensemble, ErrorKind, InputBox, Interval, OutputKind, Property, Relation};
use acasxu::{Requirement, Split, Tree, VerifyOptions, repair};

use super::{ask, folder_with, verdicts};

#[test]
fn many_touching_boxes_are_read_measured_and_exported() {
    let folder = folder_with(&["step.txt"]);
    let boxes = (0..12_000).map(|n| format!("[[box]]\nrho = [{n}, {}]\n", n + 1));
    let text = format!("require = 'COC <= -1000'\n{}", boxes.collect::<String>());
    fs::write(folder.path().join("many.toml"), text).unwrap();
    let printed = ask(&folder, "verify step.txt --outputs costs -p many.toml --violations --json")
        .exits(1)
        .json();
    assert!(printed["verdicts"][0]["violation"]["share"][0].as_f64().unwrap() > 0.999_999);

    let late = ask(&folder, "range step.txt COC -p many.toml --timeout 0s --json").exits(3).json();
    assert_eq!(late["ranges"].as_array().unwrap().len(), 12_000);
    ask(&folder, "property many.toml --to vnnlib -o many.vnnlib").exits(0);
    let late =
        ask(&folder, "verify step.txt --outputs costs -p many.vnnlib --timeout 0s --json").json();
    assert_eq!(verdicts(&late), ["many unknown"]);
}

/// Its first output is the sum of 24 inputs, each rounded to 0 or 1, and its second is 12.
fn counter() -> (Ensemble, InputBox) {
    let stump =
        |input| Tree::oblivious(vec![Split { input, threshold: 0.5 }], vec![0.0, 0.5, 1.0, 0.5], 2);
    let trees = (0..24).map(|input| stump(input).unwrap()).collect();
    let model = Ensemble::new(24, 2, trees, OutputKind::Costs).unwrap();
    (model, InputBox::new(vec![Interval::new(0.0, 1.0); 24]))
}

#[test]
fn a_repair_stops_at_its_size_limit_with_time_to_spare() {
    let (model, inputs) = counter();
    let cheap = Requirement::Linear(vec![(0, 1.0)], Relation::AtMost, 12.0);
    let properties = [Property::new("cheap", [inputs], &cheap, 2).unwrap()];
    let error = |options| repair(&model, &properties, &options).unwrap_err().kind();
    let options = VerifyOptions::default();
    assert_eq!(
        error(VerifyOptions { timeout: Some(Duration::from_millis(50)), ..options.clone() }),
        ErrorKind::OutOfBudget
    );
    assert_eq!(error(options.with_node_budget(3_000_000)), ErrorKind::TooLarge);
}

//! Networks as a study's models: trained, trained further until they are proved, and written by
//! other programs.

use acasxu::Answer;

use super::lab::{Lab, assert_has};
use crate::support::{Exited, networks};

const NET: &str = "[model.net]\nlearner = 'network'\nlayers = [8]\nsteps = 60\nbatch_rows = 64\n";

/// The demo policy is clear of conflict here.
const FAR: &str = "regions = 'all'\nrequire = 'advisory is not COC'\n[[box]]\nrho = { min = 58000 }\n\
                   v_own = { max = 150 }\n";

#[test]
fn rounds_of_flights_go_on_from_the_last_weights_at_any_number_of_threads() {
    let lab = Lab::new(&format!("{NET}encounters = {{ rounds = 2, count = 30 }}\n"));
    let train = |flags| {
        lab.acasxu(&format!("train --demo --regions 1_1 {flags}")).exits(0);
        lab.files("data/models/net")
    };
    let first = train("--threads 1");
    assert!(lab.path("data/encounters/net/1_1.acasxu").exists());
    assert!(train("--threads 3 --force") == first);
    assert!(train("--set model.net.round_steps=5") != first);
}

#[test]
fn a_violated_network_is_trained_until_it_is_proved() {
    let lab = Lab::new(&format!("{NET}[model.mended]\nfrom = 'net'\n"));
    lab.write("far.toml", FAR);
    lab.run("--regions 1_1 --set verify.properties=far.toml --set verify.proofs=true");
    let results = lab.results();
    let answer = |name| results.verdicts_on(name).next().unwrap().verdict;
    assert_eq!(["net", "mended"].map(answer), [Answer::Violated, Answer::Holds]);
    let [net, mended] = ["net", "mended"].map(|name| results.models_named(name).next().unwrap());
    assert!(mended.repair.as_ref().unwrap().training_rounds > 0);
    let counts = |model: &acasxu::ModelRecord| model.evaluation.as_ref().unwrap().confusion;
    assert_ne!(counts(net), counts(mended));
    assert_has(&lab.read("data/summary.md"), &["of training"]);
}

#[cfg(unix)]
#[test]
fn a_command_may_write_a_network() {
    let lab = Lab::new(NET);
    lab.acasxu("train --demo --regions 1_1").exits(0);
    lab.acasxu("convert data/models/net/1_1.acasxu -o net.onnx").exits(0);
    let command =
        r#"--set model.own.learner=command --set 'model.own.command=["cp","net.onnx","{model}"]'"#;
    lab.acasxu(&format!("evaluate --demo --regions 1_1 {command}")).exits(0);
    let results = lab.results();
    let counts =
        |name| results.models_named(name).next().unwrap().evaluation.as_ref().unwrap().confusion;
    assert_eq!(counts("own"), counts("net"));
}

#[test]
fn settings_that_no_network_has_are_refused() {
    let lab = Lab::new(NET);
    let set = |key| lab.acasxu(&format!("train --demo --set model.net.{key}"));
    set("layers=[8,0]").fails_with(&["layers", "1 to 512"]);
    set("trees=5").fails_with(&["trees"]);
    let lab = Lab::new("[model.net]\nlearner = 'sklearn'\nlayers = [8]\n");
    lab.acasxu("train --demo").fails_with(&["no `layers`", "mlp"]);
}

#[test]
#[ignore = "needs the networks and Python"]
fn the_perceptron_of_scikit_learn_is_proved_beside_the_oracles_row() {
    let keys = "learner = 'sklearn'\nestimator = 'mlp'\nlayers = [16, 16]\nparams.learning_rate_init = 0.02";
    let lab = Lab::new(&format!("[model.net]\n{keys}\n[model.mended]\nfrom = 'net'\n"));
    let mut command =
        lab.command("run --regions 3_3 --samples 8000 --set verify.properties=[9] --networks");
    Exited::of(command.arg(networks())).exits(0);
    let results = lab.results();
    let found = results.models_named("net").next().unwrap().evaluation.as_ref().unwrap();
    assert!(1.0 - found.accuracy < 0.8 * (1.0 - found.majority_share), "{found:?}");
    assert_eq!(results.verdicts_on("mended").next().unwrap().verdict, Answer::Holds);
    let file = networks().join("ACASXU_run2a_3_3_batch_2000.onnx").metadata().unwrap();
    assert_eq!(Vec::from_iter(results.network_bytes.into_values()), [file.len()]);
    let summary = lab.read("data/summary.md");
    assert!(
        summary.lines().any(|line| line.contains("| network") && line.contains("kB")),
        "{summary}"
    );
}

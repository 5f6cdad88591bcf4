//! The verdicts on the oracles themselves.

use acasxu::Answer;

use super::lab::{Lab, assert_has, steps};
use crate::support::repository;

#[test]
fn the_oracles_are_verified_apart_from_the_models() {
    let lab = Lab::new("");
    // COC costs up to 194 on this network. The model has only scores, so it violates neither.
    lab.write(
        "own/1_1.nnet",
        std::fs::read(repository("tests/fixtures/models/dense.nnet")).unwrap(),
    );
    lab.write("low.toml", "require = 'COC < 200'\n[[box]]");
    lab.write("lower.toml", "require = 'COC < 150'\n[[box]]");
    lab.edit("pipeline.toml", r#"["phi1", "phi3"]"#, r#"["low.toml", "lower.toml"]"#);
    lab.edit("pipeline.toml", "[sample]", "files = 'own/{region}.nnet'\n[sample]\nreject = []");
    let run =
        |more: &str| lab.acasxu(&format!("run --regions 1_1 --fail-on-violation {more}")).exits(3);

    run("");
    let results = lab.results();
    let answers = Vec::from_iter(results.oracle_verdicts.iter().map(|each| each.verdict));
    assert_eq!(answers, [Answer::Holds, Answer::Violated]);
    assert!(results.oracle_verdicts[1].witness.as_ref().unwrap().output[0].unwrap() >= 150.0);
    assert!(results.verdicts.iter().all(|each| each.model == "small"));
    assert_eq!(lab.read("data/verdicts.csv").lines().count(), 3);
    assert_has(&lab.read("data/summary.md"), &["| network", "oracle_verdicts"]);

    assert!(!steps(&run("--set seed=2")).iter().any(|step| step.contains("verify network")));
    run("--set seed=2 --set verify.oracles=false");
    assert!(lab.results().oracle_verdicts.is_empty());
}

//! Proofs as users get them: from `verify --proof`, and from a run.

use std::fs;
use std::path::Path;
use std::time::Duration;

use acasxu::Answer;

use super::lab::{Lab, assert_has, steps};
use crate::support;

/// The claim of a proof, which must be accepted beside the model in its folder.
#[track_caller]
fn accepted(proof: &Path) -> String {
    let names = ["model.acasxu", "model.network"].map(|name| proof.with_file_name(name));
    let model = names.iter().find_map(|path| fs::read(path).ok()).unwrap();
    let model = acasxu_check::Model::read(&model).unwrap();
    let read = acasxu_check::Proof::read(&fs::read(proof).unwrap(), &model);
    let checked = read.and_then(|read| read.check(Duration::MAX).map(|_| read.claim()));
    checked.unwrap_or_else(|why| panic!("{}: {why}", proof.display()))
}

#[test]
fn verify_writes_the_model_and_a_proof_of_each_holds() {
    let lab = Lab::new("");
    let ran = lab.acasxu("verify ready.json -p phi5 -p phi10 -p phi9 --proof out").exits(1);
    assert_has(&ran.stdout, &["proof    out/phi5.proof"]);
    let files = lab.files("out");
    assert_eq!(Vec::from_iter(files.keys()), ["model.acasxu", "phi10.proof", "phi5.proof"]);
    assert_has(
        &accepted(&lab.path("out/phi5.proof")),
        &["250.0 <= rho <= 400.0", "never COC - SR <= 0"],
    );

    // The folder's model is a model like any other, and more proofs can join it.
    let printed = lab.acasxu("verify out/model.acasxu -p phi6 --proof out --json").exits(0).json();
    assert_eq!(printed["verdicts"][0]["proof"], "out/phi6.proof");
    lab.edit("ready.json", "1000.0", "999.0");
    lab.acasxu("verify ready.json -p phi5 --proof out").fails_with(&["another model", "own"]);
    assert_eq!(lab.files("out")["model.acasxu"], files["model.acasxu"]);
}

#[test]
fn a_verdict_without_a_proof_stands_and_says_why() {
    let lab = Lab::empty();
    let model = support::repository("tests/fixtures/cases/cosine_input.json");
    lab.write("cosine_input.json", fs::read(model).unwrap());
    let ran = lab.acasxu("verify cosine_input.json -p phi1 --proof out").exits(0);
    assert_has(&ran.stdout, &["phi1: holds", "proof    none, as the checker takes only"]);
}

#[test]
fn a_run_keeps_its_proofs_up_to_date() {
    let lab = Lab::new("");
    lab.run("--regions 1_1");
    assert!(!lab.path("data/proofs").exists());
    lab.edit("pipeline.toml", "[verify]", "[verify]\nproofs = true");
    assert!(steps(&lab.run("--regions 1_1")).iter().all(|step| !step.starts_with("train")));
    assert!(steps(&lab.run("--regions 1_1")).is_empty());
    let [stored, copied] = ["models/small/1_1.acasxu", "proofs/small/1_1/model.acasxu"];
    assert!(lab.files("data")[stored] == lab.files("data")[copied]);
    assert_has(&lab.read("data/report.html"), &["acasxu-check proofs/small/1_1"]);
    assert_has(&lab.read("data/summary.md"), &["acasxu-check proofs"]);

    // No proof about the earlier model is left, even of a property that is no longer asked for.
    lab.edit("pipeline.toml", r#""phi1", "phi3""#, r#""phi4", "phi1""#);
    for flags in ["--set model.small.trees=5", "--set model.small.trees=5 --force"] {
        lab.run(&format!("--regions 1_1 {flags}"));
        let mut expected = vec!["proofs/small/1_1/model.acasxu".to_owned()];
        for verdict in lab.results().verdicts {
            assert_eq!(verdict.proof.is_some(), verdict.verdict == Answer::Holds);
            expected.extend(verdict.proof.inspect(|at| drop(accepted(&lab.path("data").join(at)))));
        }
        expected.sort();
        let found = lab.files("data").into_keys().filter(|name| name.starts_with("proofs"));
        assert!(expected.len() > 1 && found.eq(expected));
    }
}

#[test]
#[ignore = "needs the networks"]
fn the_proofs_of_real_oracles_are_accepted() {
    let lab = Lab::new("");
    lab.edit("pipeline.toml", r#"["phi1", "phi3"]"#, "['phi1', 'phi3', 'phi4', 'phi5', 'phi9']");
    let flags = "run --set verify.proofs=true --networks";
    support::Exited::of(lab.command(flags).arg(support::networks())).exits(0);
    let verdicts = lab.results().oracle_verdicts;
    assert_eq!(verdicts.len(), 8);
    for verdict in verdicts {
        accepted(&lab.path("data").join(verdict.proof.unwrap()));
    }
}

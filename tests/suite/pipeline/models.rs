//! Models of every origin: trained, imported, repaired, and networks.

use acasxu::{Answer, Predictor, Results};
use acasxu_domain::acas::oracle;

use super::lab::{Lab, assert_has, steps};
use crate::support::networks;

fn answers<'a>(results: &'a Results, name: &'a str) -> Vec<(&'a str, Answer)> {
    results.verdicts_on(name).map(|record| (&*record.property, record.verdict)).collect()
}

#[test]
fn every_learner_is_trained_verified_and_compared() {
    let lab = Lab::new(
        "[model.tree]\nlearner = 'decision-tree'\ndepth = 3\n\
         [model.forest]\nlearner = 'random-forest'\ntrees = 2\ndepth = 3\n\
         [model.focused]\nlearner = 'boosted'\ntrees = 4\ndepth = 3\nsample.per_box = 50",
    );
    let ran = lab.run("--regions 1_1 --set sample.reject=[]");
    assert_eq!(steps(&ran).iter().filter(|step| step.starts_with("sample")).count(), 1);
    let results = lab.results();
    assert_eq!(results.model_names(), ["small", "tree", "forest", "focused"]);
    assert_eq!(results.verdicts.len(), 8);
    assert_eq!(results.models[3].extra_samples.as_ref().unwrap().in_boxes, 100);
    let summary = lab.read("data/summary.md");
    for model in &results.models {
        let accuracy = format!("{:.4}", model.evaluation.as_ref().unwrap().accuracy);
        let is_its_row = |line: &str| {
            line.starts_with(&format!("| {} ", model.name)) && line.contains(&accuracy)
        };
        assert!(summary.lines().any(is_its_row), "{summary}");
    }
}

#[test]
fn a_violation_is_measured_and_then_repaired() {
    let lab = Lab::new("[model.fixed]\nfrom = 'mine'\n[model.mine]\nimport = 'ready.json'");
    // The model turns within 1600 ft, and phi3 asks for a turn from 1500 to 1800 ft.
    lab.edit("ready.json", "1000.0", "1600.0");
    let flags = "--regions 1_1 --set model.small=false";
    lab.acasxu(&format!("run --demo {flags} --fail-on-violation")).exits(1);
    let results = lab.results();
    assert_eq!(answers(&results, "mine"), [("phi1", Answer::Holds), ("phi3", Answer::Violated)]);
    assert_eq!(answers(&results, "fixed"), [("phi1", Answer::Holds), ("phi3", Answer::Holds)]);

    let violated = &results.verdicts[1];
    let (witness, found) =
        (violated.witness.as_ref().unwrap(), violated.violation.as_ref().unwrap());
    assert!(witness.input[0] > 1600.0);
    let costs = oracle::demo("1_1".parse().unwrap()).predict_rows(&witness.input).unwrap();
    let oracle_says_clear = costs.iter().all(|&cost| costs[0] <= cost);
    assert_eq!(witness.oracle_violates, Some(oracle_says_clear));
    assert!(found.complete && (found.share.lo - 2.0 / 3.0).abs() < 1e-9);
    assert_eq!(found.worst_margin, Some(1.0));
    assert_has(&lab.read(&format!("data/{}", violated.map.as_ref().unwrap())), &["not ACAS Xu"]);
    let again = violated.command.as_ref().unwrap().strip_prefix("acasxu ").unwrap();
    crate::support::Exited::of(lab.command(again).current_dir(lab.path("data"))).exits(1);

    let repair = results.models[1].repair.as_ref().unwrap();
    assert!(
        repair.added_trees > 0 && repair.changed_share.lo > 0.0 && repair.changed_share.hi < 1e-6
    );
}

#[test]
fn a_repaired_model_scores_the_same_whether_or_not_answers_are_reused() {
    let lab = Lab::new("[model.fixed]\nfrom = 'small'");
    lab.write("wide.toml", "require = 'advisory is WL'\n[[box]]\nrho = [0, 9000]");
    let flags = "--regions 1_1 --samples 40000 --set verify.properties=wide.toml";
    lab.run(&format!("{flags} --set model.copy.import=ready.json"));
    lab.run(&format!("{flags} --set model.copy.import=data/models/fixed/1_1.acasxu"));
    let counts = |model: &acasxu::ModelRecord| model.evaluation.as_ref().unwrap().confusion;
    let [small, fixed, copy] = lab.results().models.iter().map(counts).collect::<Vec<_>>()[..]
    else {
        panic!("there are not three models");
    };
    assert!(fixed == copy && fixed != small);
}

#[test]
fn a_model_of_another_region_is_refused() {
    let lab = Lab::new("[model.mine]\nimport = 'ready.json'");
    lab.run("--regions 1_1");
    let other = "--set model.mine.import=data/models/small/1_1.acasxu";
    lab.acasxu(&format!("run --demo --regions 3_3 {other}"))
        .fails_with(&["region 1_1, not of 3_3"]);
}

#[test]
fn a_command_that_cannot_start_says_so() {
    let lab =
        Lab::new("[model.mine]\nlearner = 'command'\ncommand = ['no-such-program', '{model}']");
    lab.acasxu("train --demo").fails_with(&["regions 1_1, 3_3", "no-such-program", "install it"]);
}

#[test]
#[ignore = "needs the networks"]
fn an_imported_network_is_proved_and_refuted() {
    let pattern = networks().join("ACASXU_run2a_{region}_batch_2000.onnx");
    let lab = Lab::new(&format!("[model.net]\nimport = '{}'", pattern.display()));
    let mut command = lab.command("run --regions 2_1 --set verify.properties=[1,2] --networks");
    crate::support::Exited::of(command.arg(networks())).exits(0);
    let results = lab.results();
    assert_eq!(answers(&results, "net"), [("phi1", Answer::Holds), ("phi2", Answer::Violated)]);
    assert_eq!(results.verdicts[3].witness.as_ref().unwrap().oracle_violates, Some(true));
    assert!(results.models[1].evaluation.as_ref().unwrap().accuracy > 0.999);
    assert_eq!(results.models[1].file, "models/net/2_1.onnx");
}

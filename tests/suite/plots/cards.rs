//! The command on each card of the report, and what the report says of a section that it lacks.

use std::path::Path;

use crate::pipeline::lab::{Lab, NEAR_RIGHT, assert_has};
use crate::support::run;

/// Runs `command` in `folder`, and returns the one verdict that it gives, which has this `mark`.
#[track_caller]
pub fn assert_gives(folder: &Path, command: &str, mark: &str) -> serde_json::Value {
    let words = shlex::split(&format!("{command} --json")).unwrap();
    let printed = run(folder, &words[1..]).json();
    let [verdict] = &printed["verdicts"].as_array().unwrap()[..] else { panic!("{printed}") };
    let is_vacuous = verdict["verdict"] == "holds" && verdict["vacuous"] == true;
    assert_eq!(
        if is_vacuous { "vacuous" } else { verdict["verdict"].as_str().unwrap() },
        mark,
        "{command}"
    );
    verdict.clone()
}

/// A network that takes rho in metres, and last. It gives SR within 1000 m, and else COC.
const IN_METRES: &str = "2,5,5,5,\n5,1,5,\n0,\n-1e9,-1e9,-1e9,-1e9,-1e9,\n1e9,1e9,1e9,1e9,1e9,\n\
    0,0,0,0,0,0,\n1,1,1,1,1,1,\n0,0,0,0,0.001,\n0,\n0,\n0,\n0,\n0,\n1,\n1,\n90,\n90,\n90,\n0,\n";

#[test]
fn every_command_gives_its_verdict_in_a_copy_of_the_folder() {
    let lab = Lab::new(
        "[model.metres]\nimport = 'metres.nnet'\nnormalised_inputs = false\noutputs = 'costs'\n\
         input_order = ['v_int', 'theta', 'psi', 'v_own', 'rho']\n\
         input_units = ['ft/s', 'rad', 'rad', 'ft/s', 'm']",
    );
    lab.write("metres.nnet", IN_METRES);
    lab.write("oracle/1_1.json", NEAR_RIGHT);
    let own = "description = 'Near.'\nregions = 'all'\nrequire = 'advisory is SR'\n[[box]]\nrho = [0, 3000]";
    lab.write("own/it's near.toml", own);
    lab.write("own/phi5.toml", own.replace("3000", "900"));
    lab.acasxu("property phi4 --to vnnlib -o own/exported.vnnlib").exits(0);
    lab.edit("pipeline.toml", r#"["phi1", "phi3"]"#, "['phi3', 'own']\nmeasure_memory = false");
    lab.edit("pipeline.toml", "mirrors = []", "files = 'oracle/{region}.json'");
    let settings = "run --regions 1_1 --set sample.reject=[] --set verify.engine=vote";
    lab.acasxu(&format!("{settings} --set verify.node_budget=3 --set verify.timeout=2h")).exits(0);
    // The verdicts outlast the budget that they were found with.
    lab.acasxu(&format!("{settings} --set verify.node_budget=1 --set verify.timeout=1ms")).exits(0);

    let (results, report) = (lab.results(), lab.read("data/report.html"));
    let elsewhere = Lab::empty();
    std::fs::rename(lab.path("data"), elsewhere.path("copy")).unwrap();
    drop(lab);
    let mut marks = Vec::new();
    for record in results.verdicts.iter().chain(&results.oracle_verdicts) {
        let command = record.command.as_ref().unwrap();
        assert_has(command, &["--timeout 7200s --node-budget 3"]);
        assert_has(&report.replace("&#34;", "\""), &[&command.replace('\'', "&#39;")]);
        let mark = if record.vacuous && record.witness.is_none() {
            "vacuous"
        } else {
            record.verdict.name()
        };
        let again = assert_gives(&elsewhere.path("copy"), command, mark);
        assert_eq!(again["property"], record.property);
        assert_eq!(
            again["witness"]["input"],
            serde_json::json!(record.witness.as_ref().map(|at| &at.input))
        );
        assert_eq!(record.map.is_some(), record.witness.is_some());
        marks.push(format!("{} {mark}", record.model));
    }
    assert_eq!(marks.len(), 12);
    assert_has(&marks.join("\n"), &["metres holds", "network holds", "network violated"]);
}

#[test]
fn the_command_of_a_search_that_timed_out_ends_as_early_on_a_faster_machine() {
    let lab = Lab::new("");
    lab.run("--regions 1_1 --set verify.timeout=0.000001s --set verify.properties=phi6");
    let results = lab.results();
    let unknown = results.verdicts.iter().find(|each| each.verdict.name() == "unknown").unwrap();
    let command = unknown.command.as_ref().unwrap();
    assert_has(command, &["--timeout 0.000001s"]);
    assert_gives(&lab.path("data"), &command.replace("0.000001s", "none"), "unknown");
}

#[test]
fn the_report_says_why_it_lacks_a_section() {
    let lab = Lab::new("");
    let says = |line: &str, words: &[&str]| {
        lab.acasxu(&format!("{line} --demo --regions 3_3")).exits(0);
        assert_has(
            &lab.read("data/report.html").replace("<code>", "").replace("</code>", ""),
            words,
        );
    };
    let (flights, pending) = ("did not fly aimed, wide and turning.", "That step has not run");
    says(
        "train",
        &[
            &format!("No property was verified. {pending}"),
            &format!("No model was evaluated. {pending}"),
            &format!("{flights} That needs a model in the five regions with τ = 0"),
            "No map was drawn. A [[map]] table",
            "as no model was verified",
        ],
    );
    says(
        "run --set verify.properties=phi5 --set simulate.encounters=[] --set map=[{}]",
        &[
            "No property of verify.properties applies",
            "simulate.encounters is empty",
            "a region that this run does not have",
        ],
    );
}

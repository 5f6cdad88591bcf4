//! A failure leaves no verdict of the model that it outdated, and hopeless work never begins.

use std::process::Command;

use super::lab::{Lab, NEAR_RIGHT, SCRIPTED, assert_has, steps};
use crate::support::Exited;

const IMPORTED: &str = "[model.mine]\nimport = 'ready.json'\n[model.fixed]\nfrom = 'mine'";

/// `model` has left every report, and the failure of `step` is there in its place.
#[track_caller]
fn assert_withdrawn(lab: &Lab, model: &str, step: &str) {
    let results = lab.results();
    assert!(
        results.models_named(model).next().is_none() && results.verdicts_on(model).next().is_none()
    );
    assert_eq!(results.outdated, ["1_1".parse().unwrap()]);
    assert_eq!(Vec::from_iter(results.failures.iter().map(|failure| &failure.step)), [step]);
    assert!(!lab.read("data/verdicts.csv").contains(model));
    assert!(!lab.path(&format!("data/tables/accuracy-{model}.tex")).exists());
    for report in ["data/summary.md", "data/report.html"] {
        assert_has(&lab.read(report), &["1 step failed", step]);
    }
}

#[test]
fn an_import_that_is_damaged_or_deleted_takes_its_verdicts_with_it() {
    let lab = Lab::new(IMPORTED);
    let breakages: [&dyn Fn(); 2] =
        [&|| lab.write("ready.json", &NEAR_RIGHT[..90]), &|| lab.remove("ready.json")];
    lab.run("--regions 1_1");
    let before = lab.read("data/verdicts.csv");
    for breakage in breakages {
        breakage();
        let ran = lab.acasxu("run --demo --regions 1_1").fails_with(&["ready.json", "fix:"]);
        assert_eq!(ran.stderr.matches("error:").count(), 1);
        assert_withdrawn(&lab, "mine", "import mine");
        assert_eq!(lab.results().model_names(), ["small"]);
        lab.write("ready.json", NEAR_RIGHT);
        assert!(steps(&lab.run("--regions 1_1")).is_empty());
        assert_eq!(lab.read("data/verdicts.csv"), before);
    }
}

#[test]
fn a_command_that_changes_and_then_fails_takes_its_verdicts_with_it() {
    let lab = Lab::new(SCRIPTED);
    let changes: [(&dyn Fn(), &str); 4] = [
        (&|| lab.write("learn.sh", "exit 1"), ""),
        (&|| lab.remove("learn.sh"), ""),
        (&|| (), "--set model.scripted.learner=xgboost --set model.scripted.python=./nowhere"),
        // A change that only the user knows of.
        (&|| lab.write("fail-1_1", ""), "--force"),
    ];
    for (change, flags) in changes {
        lab.write("learn.sh", super::lab::SCRIPT);
        lab.run("--regions 1_1");
        change();
        lab.acasxu(&format!("run --demo --regions 1_1 {flags}")).exits(2);
        assert_withdrawn(&lab, "scripted", "train scripted");
    }
}

#[test]
fn a_run_writes_through_a_link_and_never_over_a_file_that_it_imports() {
    let lab = Lab::new("[model.mine]\nimport = 'ready.json'");
    let flags = "--regions 1_1 --set sample.write=csv";
    lab.run(flags);
    let (link, kept) =
        (lab.path("data/samples/1_1.demo-not-acas-xu.test.csv"), lab.path("kept.csv"));
    std::fs::rename(&link, &kept).and_then(|()| std::os::unix::fs::symlink(&kept, &link)).unwrap();
    lab.run(&format!("{flags} --samples 200"));
    assert!(link.is_symlink() && lab.read("kept.csv").lines().count() == 101);

    let before = lab.files("data/models/mine");
    lab.edit("pipeline.toml", "'ready.json'", "'data/models/mine/1_1.acasxu'");
    lab.run("--regions 1_1");
    let swapped = "--set model.mine.advisory_order=[COC,WR,WL,SR,SL]";
    lab.acasxu(&format!("run --demo --regions 1_1 {swapped}")).fails_with(&["are not as stated"]);
    assert!(lab.files("data/models/mine") == before);
}

#[test]
fn a_slip_in_a_first_run_writes_nothing() {
    let lab = Lab::new("[model.mine]\nimport = 'redy.json'");
    lab.acasxu("run --demo --regions 1_1").fails_with(&["redy.json", "cannot be read"]);
    assert!(!lab.path("data").exists());
}

#[test]
#[cfg(target_os = "linux")]
fn samples_that_do_not_fit_in_memory_are_refused_before_the_work() {
    let lab = Lab::new("");
    lab.run("");
    let before = lab.files("data");
    for flag in ["--samples 200000000", "--set model.small.sample.uniform=200000000"] {
        let script = format!("ulimit -v 3000000; exec \"$0\" run --demo --threads 2 {flag}");
        let mut limited = Command::new("sh");
        limited.args(["-c", &script, env!("CARGO_BIN_EXE_acasxu")]).current_dir(lab.path(""));
        let ran =
            Exited::of(&mut limited).fails_with(&[&flag[..6], "GB of memory", "fewer samples"]);
        assert!(steps(&ran).is_empty() && lab.files("data") == before);
    }
}

#[test]
fn a_picture_past_the_limit_is_refused_before_the_work() {
    let lab = Lab::new("");
    lab.edit("pipeline.toml", "map = []", "map = [{resolution = [10000, 10000]}]");
    let ran = lab.acasxu("run --demo").fails_with(&["pipeline.toml:2", "pixels"]);
    assert!(steps(&ran).is_empty() && !lab.path("data").exists());
}

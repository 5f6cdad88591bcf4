//! `--last`, and what a run says when its settings are not those of the last.

use super::lab::{Lab, assert_has, steps};
use crate::support::Exited;

#[test]
fn last_takes_the_flags_of_the_run_that_made_the_results() {
    let lab = Lab::new("");
    lab.acasxu("verify --last").fails_with(&["no results here"]);
    lab.run("--regions 1_1 --samples 41000 --set model.small.trees=3");
    let before = lab.files("data");
    lab.edit("pipeline.toml", "depth = 3", "depth = 'spoilt since'");
    for command in ["verify", "plot", "evaluate", "report", "run"] {
        let ran = lab.acasxu(&format!("{command} --last")).exits(0);
        assert!(steps(&ran).is_empty() && !ran.stderr.contains("warning"), "{ran:?}");
        assert_has(&ran.stderr, &["not ACAS Xu"]);
    }
    assert!(lab.files("data") == before);
    let ran = lab.acasxu("verify --last --set verify.properties=[1,3,5]").exits(0);
    assert_eq!(steps(&ran), ["verify small 1_1 phi5"]);
    lab.acasxu("plot --last --resolution 9 -o map.svg").exits(0);
}

#[test]
fn last_finds_the_configs_files_from_elsewhere_and_after_a_move() {
    let lab = Lab::empty();
    lab.write(
        "a/configs/my.toml",
        format!("{}[model.mine]\nimport = 'model.json'", super::lab::SMALL),
    );
    lab.write("a/configs/model.json", super::lab::NEAR_RIGHT);
    lab.run("--config a/configs/my.toml --regions 1_1 --out a/out");
    std::fs::rename(lab.path("a"), lab.path("b")).unwrap();
    let ran = Exited::of(lab.command("run --last --out .").current_dir(lab.path("b/out"))).exits(0);
    assert_has(&ran.stderr, &["no step needs to run"]);
    assert_has(&ran.stdout, &["mine"]);
}

#[test]
fn a_run_says_first_that_it_replaces_results_of_other_settings() {
    let lab = Lab::new("");
    lab.run("--regions 1_1 --samples 2000");
    let said = |line: &str| lab.acasxu(line).exits(0).stderr;
    let warning = ["replaces the results in data", "count changed from 2000 to 3000", "--last"];
    assert_has(&said("train --demo --dry-run"), &warning);
    assert_has(&said("run --demo --dry-run --executor slurm"), &warning);
    assert_has(&said("verify --demo --samples 2000 --dry-run"), &["region 1_1 only; --last"]);
    let added = "verify --demo --regions 1_1 --samples 2000 --set model.new.import=ready.json";
    assert!(!said(added).contains("--last"));
    assert_has(said("run --demo").split("[1/").next().unwrap(), &warning);
}

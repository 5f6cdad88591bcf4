//! `acasxu sweep`.

use std::collections::HashMap;
use std::process::{Command, Stdio};

use acasxu::{Answer, Results};
use serde_json::{Value, json};

use super::lab::{Lab, SCRIPTED, assert_has, step_of, steps, wait_until};
use crate::support::Exited;

const GRID: &str = "--vary seed=1,2 --vary model.small.depth=2,3";

#[track_caller]
fn sweep(lab: &Lab, flags: &str) -> Exited {
    lab.acasxu(&format!("sweep --demo {flags}")).exits(0)
}

fn rows(lab: &Lab) -> Vec<HashMap<String, String>> {
    let mut reader = csv::Reader::from_path(lab.path("data/sweep.csv")).unwrap();
    reader.deserialize().map(Result::unwrap).collect()
}

fn stored(lab: &Lab) -> Value {
    serde_json::from_str(&lab.read("data/sweep.json")).unwrap()
}

/// The steps that were worked out, and not copied.
fn worked<'a>(ran: &'a Exited, kind: &str) -> Vec<&'a str> {
    let lines = ran.stderr.lines().filter(|line| !line.contains("copied from"));
    lines.filter_map(step_of).filter(|step| step.starts_with(kind)).collect()
}

#[test]
fn a_point_equals_the_single_run_with_its_settings() {
    let lab = Lab::new("[model.repaired]\nfrom = 'small'");
    sweep(&lab, GRID);
    lab.run("--set seed=2 --set model.small.depth=2 --out single");
    let folder = "data/points/model.small.depth=2,seed=2";
    assert!(lab.files(&format!("{folder}/models")) == lab.files("single/models"));
    let [point, single] =
        [folder, "single"].map(|at| Results::read(lab.path(at).join("results.json")).unwrap());
    let answers = |of: &Results| {
        Vec::from_iter(of.verdicts.iter().map(|each| (each.verdict, each.witness.clone())))
    };
    assert_eq!((&point.config, answers(&point)), (&single.config, answers(&single)));

    let rows = rows(&lab);
    let keys = |row: &HashMap<_, String>| {
        ["seed", "model.small.depth", "model"].map(|key| row[key].clone())
    };
    assert_eq!((rows.len(), keys(&rows[4])), (8, ["2", "2", "small"].map(String::from)));
    let accuracies = single.models_named("small").map(|m| m.evaluation.as_ref().unwrap().accuracy);
    assert_eq!(rows[4]["accuracy"].parse(), Ok(accuracies.sum::<f64>() / 2.0));
    let violated = single.verdicts_on("small").filter(|each| each.verdict == Answer::Violated);
    assert_eq!(
        (rows[4]["violated"].parse(), &*rows[4]["folder"]),
        (Ok(violated.count()), &folder[5..])
    );

    let [a, b] = [0, 4].map(|row| rows[row]["accuracy"].parse::<f64>().unwrap());
    let setting = &stored(&lab)["settings"][0];
    assert_eq!(
        (&setting["values"], &setting["seeds"]),
        (&json!({"model.small.depth": 2}), &json!([1, 2]))
    );
    let [mean, sd] = ["mean", "sd"].map(|key| setting["accuracy"][key].as_f64().unwrap());
    assert!(
        a != b && (mean - (a + b) / 2.0).abs() + (sd - (a - b).abs() / 2f64.sqrt()).abs() < 1e-12
    );
    assert!(steps(&lab.acasxu(&format!("verify --last --out {folder}")).exits(0)).is_empty());
}

#[test]
fn points_share_work_with_each_other_with_earlier_sweeps_and_with_a_run() {
    let lab = Lab::new(SCRIPTED);
    lab.run("");
    let ran = sweep(&lab, GRID);
    assert_eq!(
        ["sample", "train scripted", "train small"].map(|kind| worked(&ran, kind).len()),
        [2, 2, 6]
    );
    assert!(steps(&sweep(&lab, "--vary model.small.depth=3,2 --vary seed=1..2")).is_empty());
    let other_grid = sweep(&lab, "--vary seed=2 --vary verify.timeout=1m,2m");
    assert!(worked(&other_grid, "").is_empty() && !steps(&other_grid).is_empty());
    let planned = sweep(&lab, "--vary seed=1..3 --vary model.small.depth=2,3 --dry-run").stdout;
    assert_has(&planned, &["train small in regions 1_1, 3_3, at 2 points", "2 of 6 points"]);
    assert_eq!(lab.results().models.len(), 4);
}

#[test]
fn a_killed_sweep_resumes() {
    let lab = Lab::new(&SCRIPTED.replace("{region}", "{region}-{seed}"));
    sweep(&lab, "--vary seed=2 --regions 3_3 --out calm");
    let began = lab.files("").into_keys().find(|name| name.starts_with("began-")).unwrap();
    let hold = began.replace("began", "hold");
    lab.remove(&began);
    lab.write(&hold, "");
    let mut command = lab.command("sweep --demo --vary seed=1,2 --threads 1");
    let mut child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    wait_until(|| lab.path(&began).exists());
    child.kill().and_then(|()| child.wait()).unwrap();
    lab.remove(&hold);
    let ran = sweep(&lab, "--vary seed=1,2");
    assert_eq!(worked(&ran, "train"), ["train scripted 3_3 (seed=2)"]);
    assert!(steps(&ran).iter().all(|step| step.contains("3_3") && step.contains("seed=2")));
    let model = |out: &str| lab.read(&format!("{out}/points/seed=2/models/small/3_3.acasxu"));
    assert!(model("data") == model("calm") && rows(&lab).len() == 4);
}

/// A learner whose model says SR up close on the first two seeds that it sees, and then COC.
const FICKLE: &str = r#"echo "$3" >> calls
if [ "$(wc -l < calls)" -le 2 ]; then cp ready.json "$2"; else sed 's/4, 3, 2, 1, 0/0, 1, 2, 3, 4/' ready.json > "$2"; fi"#;

fn with_a_verdict_that_flips() -> (Lab, Exited) {
    let lab = Lab::new(&format!("{SCRIPTED}[sweep]\nseed = '4..6'\nmodel.small.trees = [2]"));
    lab.write("learn.sh", FICKLE);
    lab.write("near.toml", "require = 'advisory is SR'\n[[box]]\nrho = [0, 900]");
    let ran = sweep(&lab, "--regions 1_1 --set verify.properties=[near.toml,phi9]");
    (lab, ran)
}

#[test]
fn it_says_on_how_many_seeds_each_property_holds() {
    let (lab, ran) = with_a_verdict_that_flips();
    let near = &stored(&lab)["settings"][1]["properties"]["near"];
    assert_eq!(*near, json!({"holds": 2, "vacuous": 0, "violated": 1, "unknown": 0}));
    let verdicts =
        Vec::from_iter(rows(&lab).into_iter().map(|mut row| row.remove("verdict.near").unwrap()));
    assert_eq!([&verdicts[1], &verdicts[3], &verdicts[5]], ["holds", "holds", "violated"]);
    let words = super::tables::words;
    assert!(ran.stdout.starts_with("On how many of 3 seeds each property holds, in region 1_1\n"));
    assert_has(&words(&ran.stdout), &["2 scripted holds 2 - 2 violated 1 - 1"]);
    let summary = words(&lab.read("data/sweep/summary.md"));
    assert_has(&summary, &["2 scripted near 1_1 6 2 1 0", "scripted holds 0.7 ± 0.6"]);
    assert_eq!(lab.read("data/sweep.html").matches("<img src=\"data:image/svg").count(), 3);
    assert!(lab.read("data/sweep/accuracy-size.pdf").starts_with("%PDF"));

    let before = lab.read("data/sweep.csv");
    let again = lab.acasxu("sweep --last --no-title --fail-on-violation").exits(1);
    assert!(steps(&again).is_empty() && lab.read("data/sweep.csv") == before);
    assert!(!lab.read("data/sweep/accuracy-size.svg").contains("size</text>"));
    assert_has(
        &sweep(&lab, "--dry-run --samples 2000").stderr,
        &["replaces the results", "--last"],
    );
}

#[test]
fn nmacs_are_set_against_the_costs_where_models_fly() {
    let lab = Lab::new("[simulate]\nencounters = 'aimed'\ncount = 200");
    sweep(
        &lab,
        "--regions '*_1' --samples 1000 --set verify.properties=1 --vary model.small.trees=1,3",
    );
    let point = Results::read(lab.path("data/points/model.small.trees=3/results.json")).unwrap();
    let row = &rows(&lab)[1];
    let counted = ["oracle_nmacs", "nmacs"].map(|key| row[key].parse::<u64>().unwrap());
    assert_eq!(Vec::from_iter(point.simulations.iter().map(|each| each.nmacs)), counted);
    for cost in ["size", "training", "verification"] {
        let chart = lab.read(&format!("data/sweep/nmacs-{cost}.svg"));
        assert_has(&chart, &["small, trees 3", "demo policy", "not ACAS Xu"]);
    }
    // The folders still have five regions, which a new point would not.
    sweep(&lab, "--last --regions 1_1");
    assert_eq!([&rows(&lab)[1]["region_count"], &rows(&lab)[1]["nmacs"]], ["1", ""]);
    assert!(!lab.path("data/sweep/nmacs-size.svg").exists());
}

#[test]
fn an_unfinished_model_has_no_figures_and_a_lost_import_no_verdicts() {
    let lab = Lab::new(&format!("{SCRIPTED}[model.mine]\nimport = 'mine.json'\nregions = '1_1'"));
    lab.acasxu("sweep --demo --vary seed=1,2").fails_with(&["mine.json", "seed=1"]);
    assert!(!lab.path("data").exists());
    lab.write("mine.json", super::lab::NEAR_RIGHT);
    lab.write("fail-3_3", "");
    let failure = ["train scripted (seed=2), in region 3_3", "scripted is unfinished at 2 points"];
    lab.acasxu("sweep --demo --vary seed=1,2").fails_with(&failure);
    assert_has(&lab.read("data/sweep.html"), &failure);
    let finished = || Vec::from_iter(rows(&lab).iter().map(|row| !row["accuracy"].is_empty()));
    assert_eq!(finished(), [true, false, true].repeat(2));
    lab.remove("mine.json");
    lab.acasxu("sweep --demo --vary seed=1,2").fails_with(&["mine.json"]);
    assert_eq!(finished(), [true, false, false].repeat(2));
}

#[test]
fn a_slip_or_a_grid_past_the_limit_is_refused_before_any_work() {
    let lab = Lab::new("");
    for (flags, words) in [
        ("", "nothing is varied"),
        ("--vary seed", "no `=`"),
        ("--vary seed=", "no values"),
        ("--vary seed=1,2,1", "listed twice"),
        ("--vary seed=3..1", "backward"),
        ("--vary seed=1 --vary seed=2", "varied twice"),
        ("--vary sample.count=500,600 --samples 700", "--samples sets this key too"),
        ("--vary out=a,b", "whole sweep"),
        ("--vary model.small.dept=2,3", "did you mean `depth`"),
        ("--vary model.small.depth=2,99", "--vary model.small.depth=99"),
        ("--vary seed=1..9000000000000", "more than 1000 points"),
        ("--vary seed=1..100 --vary model.small.trees=1..11", "100 by 11: more than 1000 points"),
    ] {
        lab.acasxu(&format!("sweep --demo {flags}")).fails_with(&[words, "fix:"]);
    }
    assert!(!lab.path("data").exists());
    lab.write("data/sweep.csv", "my own");
    let ran = lab.acasxu("sweep --demo --vary seed=1").fails_with(&["did not write this file"]);
    assert!(steps(&ran).is_empty());
}

#[test]
fn the_scripts_for_slurm_give_the_models_of_a_local_sweep() {
    let lab = Lab::new("");
    sweep(&lab, &format!("{GRID} --out local"));
    sweep(&lab, &format!("{GRID} --shard 2/4"));
    let printed =
        sweep(&lab, &format!("{GRID} --executor slurm --dry-run --title 'My own'")).stdout;
    assert_has(&printed, &["--array=1,3-4\n", "4 points in regions 1_1, 3_3"]);
    let scripts = Vec::from_iter(printed.split("#!/bin/sh").skip(1));
    let job = |script, task| {
        Exited::of(Command::new("sh").args(["-c", script]).env("SLURM_ARRAY_TASK_ID", task))
    };
    ["1", "3"].into_iter().for_each(|task| drop(job(scripts[0], task).exits(0)));
    job(scripts[1], "").fails_with(&["seed=2", "region 3_3", "did not finish"]);
    job(scripts[0], "4").exits(0);
    job(scripts[1], "").exits(0);
    for row in rows(&lab) {
        let models = |out| lab.files(&format!("{out}/{}/models", row["folder"]));
        assert!(models("data") == models("local") && row["finished"] == "true");
    }
    assert_has(&lab.read("data/sweep/accuracy-size.svg"), &["My own"]);
}

#[test]
#[ignore = "needs pdflatex with booktabs, and pdftotext"]
fn its_tables_compile_as_latex() {
    let (lab, _) = with_a_verdict_that_flips();
    let text = super::tables::typeset(&lab, "data/sweep", "booktabs,graphicx");
    assert_has(&text, &["Table 4:", "scripted holds 2", "0.7 ± 0.6"]);
}

//! A change reruns what depends on it, and nothing else.

use acasxu::Answer;

use super::lab::{Lab, SCRIPTED, assert_has, steps};

const NOTHING: [&str; 0] = [];

#[test]
fn a_second_run_does_nothing_and_a_dry_run_writes_nothing() {
    let lab = Lab::new("");
    assert_has(&lab.run("--dry-run").stdout, &["train small in regions 1_1, 3_3: not done yet"]);
    assert!(!lab.path("data").exists());
    assert_eq!(steps(&lab.run("")).len(), 10);
    let before = lab.files("data");
    assert_eq!(steps(&lab.run("")), NOTHING);
    assert_has(&lab.run("--dry-run").stdout, &["Everything is up to date"]);
    assert!(lab.files("data") == before);
    assert_eq!(steps(&lab.run("--force")).len(), 10);
    let forced = lab.acasxu("evaluate --demo --force --regions 1_1").exits(0);
    assert_eq!(steps(&forced), ["evaluate small 1_1"]);
}

#[test]
fn a_setting_reruns_its_own_steps_and_says_why() {
    let lab = Lab::new("[model.other]\nlearner = 'boosted'\ntrees = 2\ndepth = 2");
    lab.run("--regions 1_1");
    let flags = "--regions 1_1 --set model.other.trees=3";
    let why = ["train other in region 1_1: model.other.trees changed from 2 to 3"];
    assert_has(&lab.run(&format!("{flags} --dry-run")).stdout, &why);
    let ran = lab.run(flags);
    assert_has(&ran.stderr, &why);
    assert_eq!(
        steps(&ran),
        ["evaluate other 1_1", "train other 1_1", "verify other 1_1 phi1", "verify other 1_1 phi3"]
    );
    // Stating a default changes nothing, and neither does more time for what is decided.
    let same = format!("{flags} --set model.other.learning_rate=0.5 --set verify.timeout=2m");
    assert_eq!(steps(&lab.run(&same)), NOTHING);
    assert_has(&lab.run(&format!("{flags} --set seed=2")).stderr, &["seed changed from 1 to 2"]);
}

#[test]
fn a_new_map_model_or_property_retrains_nothing() {
    let lab = Lab::new("");
    lab.run("");
    lab.edit("pipeline.toml", "map = []", "map = [{name = 'm', resolution = [30, 10]}]");
    assert_eq!(steps(&lab.run("")), ["plot m"]);
    let more = "--set model.new.import=ready.json --set model.new.regions=3_3";
    let ran = lab.run(more);
    assert!(
        steps(&ran).iter().all(|step| step.contains(" new 3_3") || *step == "plot m"),
        "{ran:?}"
    );
    lab.edit("pipeline.toml", r#""phi3"]"#, r#""phi3", "φ9"]"#);
    assert_eq!(steps(&lab.run(more)), ["verify new 3_3 phi9", "verify small 3_3 phi9"]);
}

#[test]
fn a_property_counts_by_its_meaning() {
    let lab = Lab::new("");
    lab.acasxu("init").exits(0);
    let flags = "--set verify.properties=[properties/phi9.toml]";
    lab.run(flags);
    lab.write("properties/phi9.toml", lab.read("properties/phi9.toml") + "\n# A comment.\n");
    assert_eq!(steps(&lab.run(flags)), NOTHING);
    lab.edit("properties/phi9.toml", "7000", "7001");
    let ran = lab.run(flags);
    assert_has(&ran.stderr, &["sample in region 3_3: rejected property phi9 changed"]);
    assert!(steps(&ran).contains(&"verify small 3_3 phi9"));
    assert!(steps(&ran).iter().all(|step| step.contains("3_3")));
    assert!(!lab.results().properties[0].published);
}

#[cfg(unix)]
#[test]
fn an_imported_file_or_a_script_reruns_its_own_model() {
    let lab = Lab::new(&format!("{SCRIPTED}[model.mine]\nimport = 'mine/{{region}}.json'"));
    lab.write("mine/1_1.json", lab.read("ready.json"));
    lab.write("mine/3_3.json", lab.read("ready.json"));
    lab.run("");
    lab.edit("mine/3_3.json", "1000.0", "900.0");
    let ran = lab.run("");
    assert_has(&ran.stderr, &["import mine in region 3_3: the imported file changed"]);
    assert_eq!(steps(&ran).len(), 4);
    // The model comes out the same, so its verdicts stand.
    lab.edit("learn.sh", "exit 9", "exit 8");
    let ran = lab.run("");
    assert_has(&ran.stderr, &["learn.sh changed"]);
    assert_eq!(steps(&ran), ["train scripted 1_1", "train scripted 3_3"]);
}

#[test]
fn an_unknown_verdict_is_tried_again_when_the_budget_grows() {
    let lab = Lab::new("");
    let flags = "--regions 1_9 --set verify.properties=7 --set verify.engine=vote";
    let with = |nodes: u64| {
        format!("run --demo {flags} --set verify.node_budget={nodes} --set model.small.import=x")
    };
    lab.edit("pipeline.toml", "learner = \"boosted\"\ntrees = 4\ndepth = 3", "import = 'x'");
    lab.write(
        "x",
        lab.read("ready.json")
            .replace("[4, 3, 2, 1, 0]", "[1, 0, 2, 3, 4]")
            .replace("[0, 1, 2, 3, 4]", "[5, 6, 7, 8, 9]"),
    );
    lab.acasxu(&format!("{} --fail-on-violation", with(1))).exits(3);
    assert_eq!(lab.results().verdicts[0].verdict, Answer::Unknown);
    assert_eq!(steps(&lab.acasxu(&with(1)).exits(0)), NOTHING);
    assert_has(&lab.acasxu(&with(1000)).exits(0).stderr, &["the budget has grown"]);
    assert_eq!(lab.results().verdicts[0].verdict, Answer::Holds);
    assert_eq!(steps(&lab.acasxu(&with(1)).exits(0)), NOTHING);
}

#[test]
fn a_run_on_some_regions_keeps_the_rest_but_never_mixes_settings() {
    let lab = Lab::new("");
    lab.run("--regions 1_1");
    lab.run("--regions 3-3");
    assert_eq!(lab.results().models.len(), 2);
    let kept = lab.files("data/models")["small/1_1.acasxu"].clone();
    let ran = lab.run("--regions N_3,3 --set model.small.trees=5");
    assert_has(&ran.stderr, &["out of date are left out, in region 1_1"]);
    let results = lab.results();
    assert_eq!(results.regions(), ["3_3".parse().unwrap()]);
    assert!(results.verdicts.iter().all(|verdict| verdict.region == "3_3".parse().ok()));
    assert!(lab.files("data/models")["small/1_1.acasxu"] == kept);
    assert!(steps(&lab.run("")).iter().all(|step| step.contains("3_3")));
}

#[test]
fn a_damaged_output_is_noticed_and_rebuilt() {
    let lab = Lab::new("");
    lab.run("");
    let (models, summary) = (lab.files("data/models"), lab.read("data/summary.md"));
    lab.write("data/summary.md", "my notes");
    assert_eq!(steps(&lab.run("")), NOTHING);
    assert_eq!(lab.read("data/summary.md"), summary);
    assert_eq!(lab.read("data/replaced/summary.md.1"), "my notes");

    lab.write("data/models/small/1_1.acasxu", "damage");
    lab.remove("data/models/small/3_3.acasxu");
    let ran = lab.run("");
    assert_has(&ran.stderr, &["small/1_1.acasxu is damaged", "small/3_3.acasxu is missing"]);
    assert_eq!(steps(&ran), ["train small 1_1", "train small 3_3"]);
    assert!(lab.files("data/models") == models);

    lab.edit("data/.acasxu/steps/1_1.jsonl", "\"accuracy\":0.", "\"accuracy\":1.");
    assert_has(&lab.run("").stderr, &["region 1_1: the record of earlier runs is damaged"]);
    assert!(lab.results().models[0].evaluation.as_ref().unwrap().accuracy < 1.0);
}

#[test]
fn the_map_of_a_violation_goes_with_the_violation() {
    let lab = Lab::new("[model.mine]\nimport = 'ready.json'");
    let flags = "--regions 1_1 --set model.small=false";
    lab.run(flags);
    lab.write("data/maps/witnesses/mine-1_1-phi3.png", "with my arrows on it");
    lab.edit("ready.json", "1000.0", "2000.0");
    assert_eq!(lab.files("data/maps").len(), ["pdf", "png", "svg"].len());
    lab.run(&format!("{flags} --fail-on-violation"));
    assert_eq!(Vec::from_iter(lab.files("data/maps").into_values()), [b"with my arrows on it"]);
}

#[test]
fn a_file_that_we_did_not_write_is_never_replaced() {
    for name in ["summary.md", "results.json", "models/small/1_1.acasxu"] {
        let lab = Lab::new("");
        let path = format!("data/{name}");
        lab.write(&path, "mine");
        lab.write("data/models/notes.txt", "mine too");
        lab.acasxu("run --demo --force --regions 1_1").fails_with(&[
            name,
            "did not write",
            "--out",
        ]);
        assert_eq!([lab.read(&path), lab.read("data/models/notes.txt")], ["mine", "mine too"]);
    }
}

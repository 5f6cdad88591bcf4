//! Configs as people write and save them, and those that we ship.

use std::fs;
use std::path::PathBuf;

use super::lab::{Lab, SMALL, steps};
use crate::support::repository;

#[test]
fn an_error_points_at_its_line_and_suggests_the_nearest_key() {
    let cases: [(&str, &[&str]); 17] = [
        ("sed = 1", &[":1:", "did you mean `seed`"]),
        ("\n[sample]\ncuont = 5", &[":3:", "did you mean `count`"]),
        ("[sample]\ncount = 'many'", &[":2:", "whole number"]),
        ("[sample]\n\ncount = 1e15", &[":3:", "limit"]),
        ("[sample]\ntrain_fraction = 50", &[":2:", "between 0 and 1"]),
        ("[sample]\nreject = ['phi11']", &[":2:", "unknown property `phi11`"]),
        ("regions = [1_1]", &[":1:", "in quotes"]),
        ("out = “data”", &[":1:", "straight quotes"]),
        ("[verify]\nengine = 'fats'", &[":2:", "did you mean `fast`"]),
        ("[verify]\ntimeout = 'soon'", &[":2:", "60s"]),
        ("[model.a]\nlearner = 'boosted'\nrate = 1", &[":3:", "did you mean `learning_rate`"]),
        ("[model.a]\nlearner = 'boosted'\n\ndepth = 99", &[":4:", "depth"]),
        ("[model.a]\nlerner = 'boosted'", &[":2:", "did you mean `learner`"]),
        ("[model.a]\nfrom = 'b'\n[model.b]\nfrom = 'a'", &[":2:", "circle"]),
        ("[model.'../a']\nlearner = 'boosted'", &[":1:", "rename"]),
        ("[model.a]\nimport = 'one.json'", &[":2:", "{region}"]),
        ("[[map]]\nname = 'a'\n[[map]]\n\nv_onw = 1", &[":5:", "did you mean `v_own`"]),
    ];
    let lab = Lab::empty();
    for (text, words) in cases {
        lab.write("pipeline.toml", text);
        lab.acasxu("run --dry-run").fails_with(&[&["pipeline.toml", "fix:"], words].concat());
    }
}

#[test]
fn an_error_in_a_flag_names_the_flag() {
    let cases: [(&str, &[&str]); 7] = [
        ("--set model.small.tres=3", &["--set model.small.tres=3", "did you mean `trees`"]),
        ("--set model.smal.trees=3", &["--set", "did you mean `model.small`"]),
        ("--set seed", &["KEY=VALUE"]),
        ("--set seed.x=1", &["--set seed.x=1", "not a table"]),
        ("--samples 1", &["--samples", "no rows"]),
        ("--regions 6_1", &["--regions", "not a region"]),
        ("--config absent.toml", &["absent.toml", "cannot be read"]),
    ];
    let lab = Lab::new("");
    for (flags, words) in cases {
        lab.acasxu(&format!("run --demo {flags}")).fails_with(words);
    }
    assert!(!lab.path("data").exists());
}

#[test]
fn a_config_reads_the_same_however_it_was_saved() {
    let lab = Lab::new("");
    lab.run("");
    let utf16 = "\u{feff}".encode_utf16().chain(SMALL.encode_utf16()).flat_map(u16::to_le_bytes);
    let spelt = SMALL
        .replace("\"1_1\", \"3_3\"", "'N_1,1', '3-3'")
        .replace("\"phi1\", \"phi3\"", "'φ1', 3");
    let saved = [
        format!("\u{feff}{SMALL}").into_bytes(),
        SMALL.replace('\n', " \t\r\n\r\n").into_bytes(),
        utf16.collect(),
        spelt.replace("3000", "3e3").into_bytes(),
    ];
    for bytes in saved {
        lab.write("pipeline.toml", bytes);
        assert!(steps(&lab.run("")).is_empty());
        assert_eq!(lab.results().verdicts.len(), 4);
    }
}

#[test]
fn a_flag_can_give_a_model_another_origin() {
    let lab = Lab::new("");
    let made = |flags: &str| {
        lab.run(&format!("--regions 1_1 {flags}"));
        let model = lab.results().models.remove(0);
        (model.source, model.trees)
    };
    assert_eq!(made("--set model.small.import=ready.json"), ("import".into(), Some(1)));
    assert_eq!(made("--set model.small.learner=boosted"), ("boosted".into(), Some(4)));
    let forest = "--set model.small.trees=2 --set model.small.learner=random-forest";
    assert_eq!(made(forest), ("random-forest".into(), Some(2)));
}

#[test]
fn paths_are_relative_to_the_config() {
    let lab = Lab::empty();
    lab.write("study/my.toml", format!("{SMALL}[model.mine]\nimport = 'model.json'"));
    lab.write("study/model.json", super::lab::NEAR_RIGHT);
    lab.run("--config study/my.toml --regions 1_1");
    assert!(lab.path("study/data/models/mine/1_1.acasxu").exists() && !lab.path("data").exists());
}

#[test]
fn the_config_in_the_results_makes_the_same_study() {
    let lab = Lab::new("");
    lab.run("--set model.small.trees=3 --samples 2_000 --regions 3_3");
    lab.write("again.toml", lab.results().config);
    assert!(steps(&lab.run("--config again.toml")).is_empty());
}

fn files_in(folder: &str, extension: &str) -> Vec<PathBuf> {
    let paths = fs::read_dir(repository(folder)).unwrap().map(|entry| entry.unwrap().path());
    paths.filter(|path| path.extension().is_some_and(|found| found == extension)).collect()
}

#[test]
fn every_shipped_config_loads() {
    let configs = [files_in("configs", "toml"), vec![repository("pipeline.toml")]].concat();
    assert!(configs.len() > 1);
    let lab = Lab::empty();
    for config in configs {
        let mut command = lab.command("run --dry-run --out out --config");
        let ran = crate::support::Exited::of(command.arg(&config)).exits(0);
        assert!(ran.stdout.contains("verify ") && ran.stderr.is_empty(), "{config:?}: {ran:?}");
    }
}

#[test]
fn every_config_in_the_docs_loads() {
    // Property files have `regions` too, so it does not tell a config.
    let keys = ["seed", "out", "networks", "sample", "model", "verify", "map", "slurm"];
    let (lab, mut loaded) = (Lab::empty(), 0);
    for page in [files_in("docs", "md"), files_in("", "md")].concat() {
        let text = fs::read_to_string(&page).unwrap();
        for block in text.split("```toml").skip(1).map(|rest| rest.split("```").next().unwrap()) {
            // The rest of the fence's line is for the script that runs the manual.
            let block = block.split_once('\n').unwrap().1;
            let table: toml::Table = block.parse().unwrap_or_else(|e| panic!("{page:?}: {e}"));
            if !keys.iter().any(|key| table.contains_key(*key)) {
                continue;
            }
            // A page may show tables to add to the default config, and name files of the reader's.
            let mut line = "sample --dry-run --set verify.properties=properties".to_owned();
            if block.contains("[model.") && !block.contains("[model.paper]") {
                line += " --set model.paper.learner=boosted";
            }
            for (section, key) in [("sample", "from"), ("networks", "files")] {
                let named = table.get(section).and_then(|keys| keys.get(key)?.as_str());
                named.into_iter().for_each(|path| lab.write(&path.replace("{region}", "1_1"), ""));
            }
            lab.write("pipeline.toml", block);
            let ran = lab.acasxu(&line);
            assert_eq!(ran.code, Some(0), "{page:?}:\n{block}\n{}", ran.stderr);
            loaded += 1;
        }
    }
    assert!(loaded > 3);
}

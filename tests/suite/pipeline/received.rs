//! An output folder that someone sent starts no program, and reaches no file outside it.

use std::os::unix::fs::{PermissionsExt, symlink};

use super::lab::{Lab, SCRIPTED, steps};
use crate::support::{Exited, repository};

fn receive(lab: &Lab) {
    let results = std::fs::read(repository("tests/fixtures/safety/received/results.json"));
    lab.write("received/results.json", results.unwrap());
}

#[test]
fn last_shows_a_strangers_command_and_starts_it_only_once_the_user_states_it() {
    let lab = Lab::new("");
    receive(&lab);
    lab.edit("received/results.json", "\"demo\": false", "\"demo\": true");
    for line in ["sweep --vary seed=1,2", "sweep --vary seed=1,2 --executor slurm --dry-run"] {
        let ran = lab.acasxu(&format!("{line} --last --out received"));
        ran.fails_with(&["received/results.json", "echo ran > marker.txt", "--set"]);
    }
    assert!(!lab.path("marker.txt").exists());
    let stated = r#"--set 'model.theirs.command=["cp", "ready.json", "{model}"]'"#;
    lab.acasxu(&format!("sweep --vary seed=1 --last --out received {stated}")).exits(0);
}

#[test]
fn no_other_setting_of_a_strangers_starts_a_program() {
    let command = r#"learner = \"command\"\ncommand = [\"sh\", \"-c\", \"echo ran > marker.txt\", \"{train}\", \"{model}\"]"#;
    let built_in = r"learner = 'boosted'\n";
    for (settings, flags, shown) in [
        (r"learner = 'xgboost'\npython = './mark'".to_owned(), "", "./mark"),
        (r"learner = 'lightgbm'".to_owned(), "", "lightgbm"),
        (
            format!(r"{built_in}[slurm]\noptions = ['--export=ENV=mark']"),
            "--executor slurm --dry-run",
            "--export=ENV=mark",
        ),
        (
            format!(
                r"{built_in}[sweep]\nmodel.theirs = [{{learner = 'command', command = ['./mark', '{{model}}']}}]"
            ),
            "",
            "./mark",
        ),
    ] {
        let lab = Lab::empty();
        receive(&lab);
        lab.edit("received/results.json", command, &settings);
        lab.edit("received/results.json", "\"demo\": false", "\"demo\": true");
        lab.write("mark", "#!/bin/sh\ntouch marker.txt");
        std::fs::set_permissions(lab.path("mark"), PermissionsExt::from_mode(0o755)).unwrap();
        let ran = lab.acasxu(&format!("sweep --last --out received --vary seed=1 {flags}"));
        ran.fails_with(&["have not run", shown]);
        assert!(!lab.path("marker.txt").exists());
    }
}

#[test]
fn last_starts_the_users_own_program_and_not_that_of_a_whole_folder_from_elsewhere() {
    let lab = Lab::new(SCRIPTED);
    lab.acasxu("report --demo").fails_with(&["learn.sh", "acasxu run"]);
    lab.run("--regions 1_1 --set model.small=false");
    std::fs::rename(lab.path("pipeline.toml"), lab.path("study.toml")).unwrap();
    lab.remove("began-1_1");
    lab.remove("data/models/scripted/1_1.acasxu");
    let as_stranger =
        |line: &str| Exited::of(lab.command(line).env("XDG_STATE_HOME", lab.path("another-home")));
    for command in ["report", "verify", "train", "run"] {
        as_stranger(&format!("{command} --last")).fails_with(&["have not run", "learn.sh"]);
    }
    assert!(!lab.path("began-1_1").exists());
    assert!(steps(&lab.acasxu("run --last").exits(0)).contains(&"train scripted 1_1"));
    lab.acasxu("sweep --last --vary seed=2").exits(0);
    // A config of the user's vouches for it too, as after a move to another machine.
    as_stranger("run --last --force --config study.toml").exits(0);
}

#[test]
fn the_records_of_a_folder_reach_no_file_outside_it() {
    let lab = Lab::new("");
    lab.run("--regions 1_1");
    lab.write("mine.txt", "mine");
    let records = ["places.json", "claims/summary.md.sha256"];
    for record in records.map(|name| format!("data/.acasxu/{name}")) {
        lab.remove(&record);
        symlink(lab.path("mine.txt"), lab.path(&record)).unwrap();
    }
    // A step that says that it wrote the user's file, which would be removed when it runs again.
    let sha256 = |text: &str| acasxu_core::files::sha256(text);
    let journal = lab.read("data/.acasxu/steps/1_1.jsonl");
    let files = format!(r#""files":{{"../mine.txt":"{}"}}"#, sha256("mine"));
    let body = journal.split_once('\n').unwrap().1.replace(r#""files":{}"#, &files);
    assert!(body.contains("mine.txt"));
    let header = format!(r#"{{"format_version":1,"sha256":"{}"}}"#, sha256(&body));
    lab.write("data/.acasxu/steps/1_1.jsonl", format!("{header}\n{body}"));
    lab.run("--regions 1_1 --set seed=2");
    assert_eq!(lab.read("mine.txt"), "mine");

    lab.edit("data/results.json", r#""maps": []"#, r#""maps": ["../mine.svg"]"#);
    lab.edit("data/results.json", r#""build": ""#, r#""build": "other"#);
    symlink(lab.path("mine.txt"), lab.path("mine.svg")).unwrap();
    lab.acasxu("report --last").exits(0);
    let report = lab.read("data/report.html");
    assert!(report.contains("mine.svg") && !report.contains("base64,bWluZQ"));
}

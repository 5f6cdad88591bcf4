//! What users stored with each release, which every later one must open.

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

use crate::support::{Exited, Explorer, repository, run};

/// The folders of 36a1f8a and of ea61530.
const RELEASES: [&str; 2] = ["stored", "ea61530"];
const MADE_BY: &str = "made by acasxu 0.1.0,";
const MODEL: &str = "data/models/small/1_1.acasxu";

fn copy(from: &Path, to: &Path) {
    if from.is_dir() {
        fs::create_dir_all(to).unwrap();
        for entry in from.read_dir().unwrap().map(Result::unwrap) {
            copy(&entry.path(), &to.join(entry.file_name()));
        }
    } else {
        fs::copy(from, to).unwrap();
    }
}

fn fixtures() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    copy(&repository("tests/fixtures/release"), folder.path());
    folder
}

fn stored_json(path: &Path) -> Value {
    serde_json::from_slice(&fs::read(path).unwrap()).unwrap()
}

fn answers(json: &Value, model: &str) -> Vec<[Value; 3]> {
    let verdicts = json["verdicts"].as_array().unwrap().iter().filter(|v| v["model"] == model);
    verdicts.map(|v| ["property", "verdict", "vacuous"].map(|key| v[key].clone())).collect()
}

#[test]
#[cfg(unix)]
fn a_config_with_every_key_is_read() {
    let folder = fixtures();
    // Its model `missing` fails on purpose, and all else runs.
    let ran = run(&folder, ["run", "--demo", "--config", "every-key.toml"]);
    ran.fails_with(&["1 step failed", "train missing"]);
}

#[test]
fn the_models_of_a_stored_run_give_its_verdicts() {
    let folder = fixtures();
    for stored in RELEASES.map(|release| folder.path().join(release)) {
        let results = stored_json(&stored.join("data/results.json"));
        for name in results["models"].as_array().unwrap().iter().map(|model| &model["name"]) {
            let name = name.as_str().unwrap();
            let asked =
                ["verify", name, "--region", "1_1", "-p", "phi1", "-p", "turns.toml", "--json"];
            assert_eq!(answers(&run(&stored, asked).json(), name), answers(&results, name));
        }
    }
}

#[test]
fn a_stored_run_is_drawn_and_explored_without_training() {
    let folder = fixtures();
    for stored in RELEASES.map(|release| folder.path().join(release)) {
        let model = fs::read(stored.join(MODEL)).unwrap();
        for line in ["plot --demo --resolution 9 -o map.svg", "plot --demo"] {
            let plotted = run(&stored, line.split(' ')).exits(0);
            assert!(!plotted.stderr.contains("] train"), "{}", plotted.stderr);
            assert!(plotted.stderr.contains(MADE_BY), "{}", plotted.stderr);
        }
        let picture = fs::read_to_string(stored.join("map.svg")).unwrap();
        assert!(picture.contains("small: ensemble of 3"));
        assert_eq!(fs::read(stored.join(MODEL)).unwrap(), model);
        let (status, page) = Explorer::start(&stored).get("/");
        assert!(status == 200 && page.contains("small") && page.contains(MADE_BY), "{page}");
    }
}

#[test]
fn a_stored_run_is_reported_as_it_is_until_it_is_run_again() {
    let folder = fixtures();
    for stored in RELEASES.map(|release| folder.path().join(release)) {
        let read = |name: &str| fs::read_to_string(stored.join("data").join(name)).unwrap();
        let kept = || [read("results.json"), read(".acasxu/steps/1_1.jsonl")];
        let before = kept();
        let map = "plot --last --set map=[{name='m',resolution=9}]";
        for line in ["report --demo", "report --last --regions 1_1", "report", map] {
            let said = run(&stored, line.split(' ')).exits(0).stderr;
            assert!(said.contains(MADE_BY) && !said.contains("[1/"), "{said}");
        }
        assert!(read("maps/m.svg").contains("small: ensemble of 3"));
        for text in [read("report.html"), read("summary.md")] {
            assert!(text.contains(MADE_BY) && text.contains("turns") && text.contains("φ1"));
        }
        run(&stored, ["report", "--last", "--set", "seed=2"]).fails_with(&["seed=2", "acasxu run"]);
        assert!(run(&stored, ["inspect", "small"]).exits(0).stderr.contains(MADE_BY));
        assert_eq!(kept(), before);

        let said = run(&stored, ["verify", "--last"]).exits(0).stderr;
        assert!(said.contains("] verify small") && !said.contains("] train"), "{said}");
        assert!(read("summary.md").contains("Model small was trained by acasxu 0.1.0,"));

        let said = run(&stored, ["run", "--demo"]).exits(0).stderr;
        assert!(said.contains("] train small") && said.contains("changed from 0.1.0 to"), "{said}");
        assert!(!read("summary.md").contains("acasxu 0.1.0,"));
    }
}

#[test]
fn run_does_every_step_of_another_build_again() {
    let folder = fixtures();
    let said = run(folder.path().join("ea61530"), ["run", "--demo", "--dry-run"]).exits(0).stdout;
    for step in ["sample", "train small", "import net", "evaluate net", "verify net (phi1, turns)"]
    {
        assert!(said.contains(&format!("{step} in region 1_1")), "{said}");
    }
}

#[test]
fn stored_proofs_are_accepted() {
    let mut check = Command::new(env!("CARGO_BIN_EXE_acasxu-check"));
    let proofs = repository("tests/fixtures/release/ea61530/data/proofs");
    assert!(Exited::of(check.arg(proofs)).exits(0).stdout.contains("Accepted 2 of 2 proofs"));
}

#[test]
fn a_stored_sweep_is_reported_again() {
    let folder = fixtures();
    let stored = folder.path().join("ea61530");
    let before = stored_json(&stored.join("sweep/sweep.json"));
    let after = run(&stored, ["sweep", "--last", "--out", "sweep", "--json"]).exits(0).json();
    assert_eq!(after["varied"], before["varied"]);
    for point in 0..2 {
        let verdicts = |sweep: &Value| sweep["points"][point]["models"][0]["properties"].clone();
        assert!(verdicts(&before).is_object());
        assert_eq!(verdicts(&after), verdicts(&before));
    }
}

//! Maps, the report and the explorer.

mod cards;
mod command;
mod explorer;
mod flights;
mod pages;
mod paper;
mod report;

use std::path::Path;

use tempfile::TempDir;

use crate::support::run;

/// Markup in a user's file, which must reach every page as text.
const MARKUP: &str = "<img src=x onerror=alert(1)> & co";

const CONFIG: &str = r#"
[sample]
count = 6000
reject = []
[model.small]
learner = "boosted"
trees = 12
depth = 5
[verify]
properties = "properties"
[[map]]
name = "overview"
resolution = 90
"#;

/// A folder where the demo has run, with a violated, a vacuous and a proved verdict in each region.
fn demo_run() -> TempDir {
    run_with(&format!("regions = '1_1,2_9'{CONFIG}"))
}

/// The same in the five regions that flights need, with a repaired model too.
fn flown_run() -> TempDir {
    run_with(&flown_config())
}

fn flown_config() -> String {
    format!("regions = '*_1'{CONFIG}[model.repaired]\nfrom = 'small'\n[simulate]\ncount = 60")
}

fn run_with(config: &str) -> TempDir {
    let folder = folder_with(config);
    run(&folder, ["run", "--demo"]).exits(0);
    folder
}

fn folder_with(config: &str) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, text: &str| std::fs::write(folder.path().join(name), text).unwrap();
    std::fs::create_dir(folder.path().join("properties")).unwrap();
    write("pipeline.toml", config);
    for (name, description, require, rho) in [
        ("turns", MARKUP, "'advisory is not COC'", "[100, 50000]"),
        ("always", "Always true.", "{ any_of = ['COC < WL', 'COC >= WL'] }", "[100, 50000]"),
        ("distant", "No sharp turn far away.", "'advisory is not SL'", "[60000, 60760]"),
    ] {
        let head = format!("description = '{description}'\nregions = 'all'\nrequire = {require}");
        let sides = format!("rho = {rho}\npsi = [0.5, 0.6]\nv_own = [300, 400]\nv_int = [0, 50]");
        write(&format!("properties/{name}.toml"), &format!("{head}\n[[box]]\n{sides}\n"));
    }
    folder
}

fn read(folder: impl AsRef<Path>, name: &str) -> String {
    std::fs::read_to_string(folder.as_ref().join(name)).unwrap()
}

fn results(folder: &TempDir) -> serde_json::Value {
    serde_json::from_slice(&std::fs::read(folder.path().join("data/results.json")).unwrap())
        .unwrap()
}

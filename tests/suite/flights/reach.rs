//! `acasxu reach`: its verdicts, its files, and the proofs against searches.

use std::ffi::OsString;
use std::fs;
use std::path::Path;

use super::{number, rows};
use crate::support::{Exited, networks, run};

fn reach(folder: impl AsRef<Path>, line: &str) -> Exited {
    run(folder, ["reach"].into_iter().chain(line.split(' ')))
}

#[test]
fn a_guard_is_proved_for_any_policy_and_the_claim_is_stated() {
    let folder = tempfile::tempdir().unwrap();
    let found = reach(&folder, "demo --guard 1000 --json -o map.svg").exits(0).json();
    assert!(found["verdict"] == "holds" && found["proved_share"] == 1.0);
    assert_eq!(found["cells"][0]["v_own"], serde_json::json!([100.0, 1200.0]));
    assert!(fs::read_to_string(folder.path().join("map.svg")).unwrap().contains("proved, 100%"));
    let text = reach(&folder, "demo --guard 1000").exits(0).stdout;
    assert!(text.contains("demo+guard") && text.contains("60,760"), "{text}");
}

#[test]
fn what_has_no_time_is_unknown_and_what_cannot_be_proved_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let found = reach(&folder, "demo --timeout 1ns --json").exits(3).json();
    assert!(found["proved_share"] == 0.0 && found["reason"] == "the time ran out");
    for (line, words) in [
        ("demo --guard 500", &["500 ft", "510"][..]),
        ("demo --v-own 50,200", &["v_own", "100 to 1200"]),
        ("demo --v-int 300,200", &["lower end first"]),
        ("demo --region 1_1", &["--region", "five regions"]),
        ("demo -o map.bmp", &["map.bmp"]),
    ] {
        reach(&folder, line).fails_with(words);
    }
}

#[test]
fn out_of_plane_the_claim_and_the_picture_say_so() {
    let folder = tempfile::tempdir().unwrap();
    let found = reach(&folder, "demo --vertical --guard 1000 --json -o map.svg").exits(0).json();
    assert!(found["vertical"] == true);
    assert!(found["claim"].as_str().unwrap().contains("when tau has counted down to 0"));
    assert!(fs::read_to_string(folder.path().join("map.svg")).unwrap().contains("τ reaches 0"));
}

fn with_networks(folder: &Path, line: &str) -> Exited {
    let flag = [OsString::from("--networks"), networks().into()];
    run(folder, line.split(' ').map(OsString::from).chain(flag))
}

#[test]
#[ignore = "needs the networks"]
fn a_collision_out_of_plane_is_written_with_its_tau_and_collides_again() {
    let folder = tempfile::tempdir().unwrap();
    let line = "reach network --vertical --v-own 100,150 --v-int 1175,1200 --rows found.csv";
    with_networks(folder.path(), line).exits(1);
    assert!(number(&rows(folder.path().join("found.csv"))[0], "tau") > 0.0);
    let again = with_networks(folder.path(), "simulate network --encounters found.csv --json");
    assert_eq!(again.json()["simulations"][0]["nmacs"], 1);
}

#[test]
#[ignore = "needs the networks"]
fn the_speeds_of_a_collision_that_a_search_finds_are_violated_and_their_rows_collide() {
    let folder = tempfile::tempdir().unwrap();
    with_networks(folder.path(), "simulate network --search --count 2000").exits(0);
    for row in rows(folder.path().join("collisions.csv")).iter().take(2) {
        let speeds = format!("--v-own {} --v-int {}", number(row, "v_own"), number(row, "v_int"));
        let line = format!("reach network {speeds} --timeout none --rows found.csv");
        with_networks(folder.path(), &line).exits(1);
        assert!(!rows(folder.path().join("found.csv"))[0]["seconds"].is_empty());
        let again = with_networks(folder.path(), "simulate network --encounters found.csv --json");
        assert_eq!(again.json()["simulations"][0]["nmacs"], 1);
    }
}

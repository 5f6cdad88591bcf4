//! The networks in flight, beside Bak and Tran's simulator.

use std::path::Path;

use super::{number, rows};
use crate::support::{Exited, acasxu, networks, shared};

fn fly_networks(folder: &Path, flags: &[&str]) -> Exited {
    let mut command = acasxu(folder);
    Exited::of(command.args(["simulate", "network", "--networks"]).arg(networks()).args(flags))
        .exits(0)
}

#[test]
#[ignore = "needs the networks and ../shared"]
fn the_reference_encounters_come_out_as_in_their_simulator() {
    let (folder, file) = (tempfile::tempdir().unwrap(), shared("encounters/encounters.csv"));
    let taus = "--taus=0,1,5,10,20,50,60,80,100";
    fly_networks(folder.path(), &["--encounters", file.to_str().unwrap(), taus, "--rows=r.csv"]);
    let mut compared = 0;
    for (ours, theirs) in rows(folder.path().join("r.csv")).iter().zip(&rows(&file)) {
        if theirs["near_tie"] == "0" {
            for column in ["id", "advisories", "least_step"] {
                assert_eq!(ours[column], theirs[column], "{column} of {}", theirs["id"]);
            }
            let [a, b] = [ours, theirs].map(|row| number(row, "least_separation"));
            assert!((a - b).abs() < 0.1, "{}: {a} is not {b}", theirs["id"]);
            compared += 1;
        }
    }
    assert!(compared > 200);
}

#[test]
#[ignore = "needs the networks"]
fn a_search_of_2000_finds_a_collision_of_the_networks_on_every_seed() {
    let folder = tempfile::tempdir().unwrap();
    for seed in 1..=10 {
        fly_networks(folder.path(), &["--search", "--count=2000", &format!("--seed={seed}")]);
        assert!(!rows(folder.path().join("collisions.csv")).is_empty(), "seed {seed}");
    }
}

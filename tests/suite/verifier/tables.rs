//! A table gives the clean file's result, or a refusal that names the line or the column.

use std::collections::BTreeMap;
use std::fs;

use tempfile::TempDir;

use super::{ask, stump, vote_file, with_tables};
use crate::support::{Exited, acasxu, networks};

const HEADER: &str = "rho,theta,psi,v_own,v_int";

/// The demo policy's costs are smooth, so they tell any two rows apart.
fn costs(folder: &TempDir, table: &str) -> Vec<f64> {
    let printed = ask(folder, &format!("predict demo {table} --region 1_1")).exits(0).stdout;
    printed.split([',', '\n']).filter_map(|cell| cell.parse().ok()).collect()
}

fn write<'a>(folder: &TempDir, name: &'a str, text: impl AsRef<[u8]>) -> &'a str {
    fs::write(folder.path().join(name), text).unwrap();
    name
}

fn flown(folder: &TempDir, table: &str) -> Vec<BTreeMap<String, String>> {
    ask(folder, &format!("simulate demo --encounters {table} --rows flown.csv")).exits(0);
    rows(folder, "flown.csv")
}

fn rows(folder: &TempDir, name: &str) -> Vec<BTreeMap<String, String>> {
    let mut table = csv::Reader::from_path(folder.path().join(name)).unwrap();
    table.deserialize().map(Result::unwrap).collect()
}

#[test]
fn units_are_read_in_cells_and_in_headings() {
    let folder = with_tables();
    let in_cells = "12152.230971128609,0.17453292519943295,3.141592653589793,337.5619714202391,\
                    506.3429571303587\n20000,0,3.1,200,500";
    let in_mph = "18228.346456692914,0,3.141592653589793,293.3333333333333,440";
    let european = "rho;theta;psi;v_own;v_int\n2,0 nmi;10°;pi;200kt;300 KT\n20.000ft;0;3,1;200;500";
    for (table, clean) in [
        ("cell_units.csv", in_cells),
        ("cell_units_no_header.csv", in_cells),
        (write(&folder, "european.csv", european), in_cells),
        ("mph.csv", in_mph),
    ] {
        let (found, expected) = (costs(&folder, table), costs(&folder, write(&folder, "c", clean)));
        assert_eq!([found.len(), expected.len()], [5 * clean.lines().count(); 2], "{table}");
        assert!(found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-6), "{table}");
    }
}

#[test]
fn a_row_that_is_no_encounter_is_refused_by_its_line() {
    let folder = with_tables();
    let unit = write(&folder, "unit.csv", "range,bearing,heading,speed_mach,d\n900,0,0,0.5,200");
    let turn = write(&folder, "turn.csv", format!("{HEADER}\n900,0,3.2,200,200\n900,0,5,200,200"));
    let unit_box = write(&folder, "unit_box.csv", "0.5,0.1,0.9,0.3,0.3");
    let standard = write(&folder, "standard.csv", "-1.2,0.1,1.6,0.3,-2.4");
    for (table, words) in [
        ("first_row_empty.csv", &["first_row_empty.csv:2", "`theta`", "empty"][..]),
        ("total_row.csv", &["total_row.csv:4", "`Total`"]),
        ("rows_in_degrees.csv", &["rows_in_degrees.csv:2", "degrees"]),
        ("normalised.csv", &["normalised.csv:2", "normalised", "feet"]),
        (unit_box, &["unit_box.csv:1", "scaled"]),
        (standard, &["standard.csv:1", "scaled"]),
        (unit, &["`speed_mach`", "unit"]),
        (turn, &["turn.csv:3", "psi is 5"]),
    ] {
        let ran = ask(&folder, &format!("predict step.txt {table}")).fails_with(words);
        assert_eq!(ran.stdout, "");
        ask(&folder, &format!("robustness step.txt {table} --epsilon 0.01")).fails_with(words);
    }
    assert_eq!(costs(&folder, "physical.csv").len(), 5 * 40);
    let counts = ask(&folder, "robustness step.txt physical.csv --epsilon 0.01 --json").exits(0);
    assert_eq!(counts.json()["samples"], 40);
}

#[test]
fn a_model_of_scaled_inputs_takes_scaled_samples() {
    let folder = with_tables();
    // It has two classes, so it is no policy.
    write(&folder, "own.json", vote_file(&[stump(0, 0.25, &[1.0, 0.0], &[0.0, 1.0])]));
    write(&folder, "in.csv", "0.2,0.1,0.9,0.3,0.3\n0.9,0.1,175,0.3,0.3");
    let counts = ask(&folder, "robustness own.json in.csv --epsilon 0.1 --json").exits(0).json();
    assert_eq!([&counts["robust"], &counts["fragile"]], [1, 1]);
}

#[test]
fn every_column_of_an_encounter_is_read_in_its_unit() {
    let folder = with_tables();
    let suffixes = "rho,theta,psi,v_own (ft/sec),v_int,Tau_Min,intruder_turn_deg_per_sec,seconds\n\
                    20000,0,3.1,200,500,0.5,0.1,1min";
    let suffixes = write(&folder, "suffixes.csv", suffixes);
    let turn = 0.1f64.to_radians();
    for (table, expected) in [
        ("tau_s.csv", [20.0, 0.0, f64::NAN]),
        ("time_units.csv", [60.0, 0.0, 5.0]),
        ("capitals.csv", [0.0, turn, f64::NAN]),
        (suffixes, [30.0, turn, 60.0]),
    ] {
        let row = &flown(&folder, table)[0];
        for (column, expected) in ["tau", "intruder_turn", "seconds"].into_iter().zip(expected) {
            match row[column].parse::<f64>() {
                Ok(found) => assert!((found - expected).abs() < 1e-12, "{table}: {row:?}"),
                Err(_) => assert!(expected.is_nan(), "{table}: {row:?}"),
            }
        }
    }
    assert_eq!(flown(&folder, "tau_s.csv")[0]["closest"], flown(&folder, "tau.csv")[0]["closest"]);
    let ids = write(&folder, "ids.csv", format!("id,{HEADER},kind\n#1,900,0,0,200,200,a"));
    assert_eq!(flown(&folder, ids)[0]["id"], "#1");
}

#[test]
fn an_encounter_is_not_flown_without_what_its_row_says() {
    let folder = with_tables();
    let refused = |table: &str, words: &[&str]| {
        ask(&folder, &format!("simulate demo --encounters {table}")).fails_with(words);
    };
    refused("unread_columns.csv", &["`int_turn`", "intruder_turn"]);
    refused("total_row.csv", &["total_row.csv:4", "`Total`"]);
    for heading in ["duration", "turnRate", "secnds", "tau (h)", "tau_0", "previous"] {
        refused(
            write(&folder, "in.csv", format!("{HEADER},{heading}\n900,0,0,200,200,1")),
            &[heading],
        );
    }
    refused(write(&folder, "in.csv", "900,0,0,200,200,20"), &["no header"]);
    refused(write(&folder, "in.csv", "0.5,0.1,0.9,0.3,0.3"), &["scaled"]);
    refused(write(&folder, "in.csv", "60000,0,0,201,200"), &["still be closing", "`seconds`"]);
}

#[test]
fn a_flight_that_is_still_closing_goes_on() {
    let folder = with_tables();
    let costs = [0.0, 1.0, 1.0, 1.0, 1.0];
    for previous in 1..=5 {
        write(
            &folder,
            &format!("{previous}_1.json"),
            vote_file(&[stump(0, 900.0, &costs, &costs)]),
        );
    }
    ask(&folder, "simulate {region}.json --outputs costs --encounters slow.csv --rows out.csv")
        .exits(0);
    // Flying straight, 60,000 ft close at 100 and at 120 ft/s.
    let found = rows(&folder, "out.csv");
    assert_eq!([&found[0]["least_step"], &found[1]["least_step"]], ["600", "500"]);
}

#[test]
#[ignore = "needs the networks"]
fn the_networks_fly_slow_encounters_and_refuse_normalised_samples() {
    let folder = with_tables();
    let ask = |words: &str| {
        Exited::of(acasxu(&folder).args(words.split(' ')).env("ACASXU_NETWORKS", networks()))
    };
    ask("simulate network --encounters slow.csv --rows out.csv").exits(0);
    for (found, expected) in rows(&folder, "out.csv").iter().zip(rows(&folder, "slow.expected.csv"))
    {
        let [a, b] = [found, &expected].map(|row| row["closest"].parse::<f64>().unwrap());
        assert!((a - b).abs() < 0.1 && found["least_step"] == expected["least_step"], "{found:?}");
    }
    assert_eq!(
        ask("simulate network --encounters tau_s.csv --json").json()["simulations"][0]["nmacs"],
        0
    );

    fs::copy(networks().join("ACASXU_run2a_1_1_batch_2000.onnx"), folder.path().join("n.onnx"))
        .unwrap();
    ask("robustness n.onnx normalised.csv --epsilon 0.01").fails_with(&["normalised", "feet"]);
    let counts = ask("robustness n.onnx physical.csv --epsilon 0.01 --json").json();
    assert_eq!([&counts["samples"], &counts["vulnerable"], &counts["broken"]], [40, 0, 0]);
}

#[test]
fn policies_are_compared_with_the_oracle_or_else_with_the_first() {
    let folder = with_tables();
    for (name, previous) in ["a", "b"].into_iter().flat_map(|name| (1..=5).map(move |n| (name, n)))
    {
        fs::create_dir_all(folder.path().join(name)).unwrap();
        fs::copy(
            folder.path().join("step.txt"),
            folder.path().join(format!("{name}/{previous}_1.txt")),
        )
        .unwrap();
    }
    let baselines = |policies: &str| {
        let printed =
            ask(&folder, &format!("simulate {policies} --count 3 --json")).exits(0).json();
        let all = printed["simulations"].as_array().unwrap();
        Vec::from_iter(
            all.iter().filter_map(|each| Some(each["versus"]["model"].as_str()?.to_owned())),
        )
    };
    assert_eq!(baselines("a b"), ["a"]);
    assert_eq!(baselines("a demo b"), ["demo", "demo"]);
}

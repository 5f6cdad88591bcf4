//! Full-size models, against the verdicts on which other verifiers agree.

use acasxu::{Engine, ImportOptions, Specification, VerifyOptions, load_model, operations, verify};

use super::networks::witness;
use crate::support::{run, shared};

fn rows_of(table: &str) -> Vec<Vec<String>> {
    let text = std::fs::read_to_string(shared(table)).unwrap();
    text.lines().skip(1).map(|row| row.split(',').map(String::from).collect()).collect()
}

#[test]
#[ignore = "needs the ensembles and the VNN-LIB files in ../shared"]
fn both_engines_and_both_kinds_of_file_give_the_reference_verdicts() {
    let (toml, vnnlib) =
        (Specification::built_in(), Specification::load(shared("vnnlib")).unwrap());
    let rows = rows_of("ensembles/verdicts.csv");
    let mut decided_by_vote = 0;
    for same_model in rows.chunk_by(|a, b| a[0] == b[0]) {
        let path = shared("ensembles").join(&same_model[0][0]);
        let loaded = load_model(&path, &ImportOptions::default()).unwrap();
        for row in same_model {
            let at = toml.iter().position(|each| each.property.name() == row[1]).unwrap();
            let ask = |specification: &Specification, options| {
                let model = loaded.model.ensemble().unwrap();
                verify(model, &specification.property, &options).unwrap().verdict.name()
            };
            let fast = VerifyOptions::default();
            assert_eq!(
                [ask(&toml[at], fast.clone()), ask(&vnnlib[at], fast.clone())],
                [&row[2]; 2],
                "{row:?}"
            );
            let vote = ask(
                &toml[at],
                VerifyOptions { engine: Engine::Vote, ..fast.clone() }.with_node_budget(2000),
            );
            assert!(vote == row[2] || vote == "unknown", "{row:?}");
            decided_by_vote += usize::from(vote == row[2]);
        }
    }
    assert!(rows.len() == 36 && decided_by_vote >= 20, "{decided_by_vote}");
}

#[test]
#[ignore = "needs the networks and the VNN-LIB files in ../shared"]
fn the_networks_get_the_verdicts_of_vnn_comp_from_both_kinds_of_file() {
    let (toml, vnnlib) =
        (Specification::built_in(), Specification::load(shared("vnnlib")).unwrap());
    let mut counts = [0; 2];
    for row in rows_of("networks/verdicts.csv") {
        let (region, at) = (row[0].parse().unwrap(), row[1].parse::<usize>().unwrap() - 1);
        let oracle = operations::oracle(region, &shared("networks")).unwrap();
        for (kind, each) in [&vnnlib[at], &toml[at]].into_iter().enumerate() {
            if each.applies_to(region) {
                let checked = operations::verify(&oracle, &each.property, &Default::default());
                assert_eq!(checked.unwrap().record.verdict.name(), row[2], "{row:?}");
                counts[kind] += 1;
            }
        }
    }
    assert_eq!(counts, [186, 171]);
}

#[test]
#[ignore = "needs the instances of VNN-COMP in ../shared"]
fn other_networks_get_the_verdicts_of_vnn_comp() {
    let rows = rows_of("vnncomp/instances.csv");
    for row in &rows {
        let flags = ["--raw", "--vnncomp", "--node-budget=1000000"];
        let ran =
            run(shared("vnncomp"), ["verify", &row[1], "-p", &row[2]].into_iter().chain(flags));
        assert_eq!(ran.stdout.lines().next(), Some(&*row[3]), "{row:?}: {ran:?}");
        assert_eq!(witness(&ran, 'X').is_empty(), row[3] == "unsat");
    }
    assert_eq!(rows.len(), 32);
}

//! A solver's opinion of our verdicts, on models whose leaves sum without rounding.

use std::fs;
use std::process::Command;

use rand::seq::SliceRandom;
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use serde_json::{Value, json};

use super::vote_file;
use crate::support::{Exited, run};

const EDGES: [[f64; 3]; 2] = [[1000.0, 2000.0, 3000.0], [-1.0, 0.0, 1.0]];
const REQUIREMENTS: [&str; 6] = [
    "'advisory is not SL or SR'",
    "'advisory is COC or WL or WR'",
    "'COC is not highest'",
    "'COC - 0.5*WR < 2'",
    "{ any_of = ['WL >= -1', 'advisory is not WL'] }",
    "{ all_of = ['SL > -3', 'SR <= 3'] }",
];

/// A full tree of depth 2 on rho and theta, with leaves in quarters.
fn tree(random: &mut impl Rng) -> Value {
    let inputs = [(); 3].map(|()| random.gen_range(0..2));
    let thresholds = inputs.map(|input: usize| *EDGES[input].choose(random).unwrap());
    let values = [(); 7].map(|()| [(); 5].map(|()| f64::from(random.gen_range(-4..=4)) / 4.0));
    json!({
        "nb_inputs": 5, "nb_outputs": 5, "normalize": false, "value": values,
        "left": [1, 3, 5, -1, -1, -1, -1], "right": [2, 4, 6, -1, -1, -1, -1],
        "feature": [inputs[0], inputs[1], inputs[2], -1, -1, -1, -1],
        "threshold": [thresholds[0], thresholds[1], thresholds[2], -1, -1, -1, -1],
    })
}

#[test]
#[ignore = "needs z3"]
fn z3_confirms_both_kinds_of_verdict() {
    let folder = tempfile::tempdir().unwrap();
    let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
    let mut counts = [0; 2];
    for requirement in REQUIREMENTS.iter().cycle().take(90) {
        let trees: Vec<Value> = (0..6).map(|_| tree(&mut random)).collect();
        let [rho, theta] = EDGES.map(|edges| {
            let first = random.gen_range(0..2);
            [edges[first], edges[random.gen_range(first..3)]]
        });
        let property =
            format!("require = {requirement}\n[[box]]\nrho = {rho:?}\ntheta = {theta:?}");
        fs::write(folder.path().join("model.json"), vote_file(&trees)).unwrap();
        fs::write(folder.path().join("p.toml"), &property).unwrap();

        // Random trees may happen to fit ACAS Xu better under another reading.
        let reading = "--outputs costs --normalised-costs=false --advisory-order COC,WL,WR,SL,SR \
                       --input-order rho,theta,psi,v_own,v_int --input-units ft,rad,rad,ft/s,ft/s";
        let ask = |line: &str| run(&folder, format!("{line} {reading}").split(' '));
        let ours = ask("verify model.json -p p.toml --vnncomp");
        ask("property p.toml --to smtlib --model model.json -o query.smt2").exits(0);
        let theirs = Exited::of(Command::new("z3").arg(folder.path().join("query.smt2")));
        assert_eq!(ours.stdout.lines().next(), Some(theirs.stdout.trim()), "{property}");
        counts[usize::from(theirs.stdout.trim() == "sat")] += 1;
    }
    assert!(counts.iter().all(|&count| count >= 15), "unsat and sat: {counts:?}");
}

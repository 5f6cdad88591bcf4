//! Full-size models, against the verdicts on which VoTE and Veritas agree.

use acasxu::{Engine, ImportOptions, Specification, VerifyOptions, load_model, verify};

use crate::support::shared;

#[test]
#[ignore = "needs the ensembles and the VNN-LIB files in ../shared"]
fn both_engines_and_both_kinds_of_file_give_the_reference_verdicts() {
    let (toml, vnnlib) =
        (Specification::built_in(), Specification::load(shared("vnnlib")).unwrap());
    let table = std::fs::read_to_string(shared("ensembles/verdicts.csv")).unwrap();
    let rows: Vec<Vec<&str>> = table.lines().skip(1).map(|row| row.split(',').collect()).collect();
    let mut decided_by_vote = 0;
    for same_model in rows.chunk_by(|a, b| a[0] == b[0]) {
        let path = shared("ensembles").join(same_model[0][0]);
        let loaded = load_model(&path, &ImportOptions::default()).unwrap();
        for row in same_model {
            let at = toml.iter().position(|each| each.property.name() == row[1]).unwrap();
            let ask = |specification: &Specification, options| {
                let model = loaded.model.ensemble().unwrap();
                verify(model, &specification.property, &options).unwrap().verdict.name()
            };
            let fast = VerifyOptions::default();
            assert_eq!([ask(&toml[at], fast), ask(&vnnlib[at], fast)], [row[2]; 2], "{row:?}");
            let vote = ask(&toml[at], fast.with_engine(Engine::Vote).with_node_budget(2000));
            assert!(vote == row[2] || vote == "unknown", "{row:?}");
            decided_by_vote += usize::from(vote == row[2]);
        }
    }
    assert!(rows.len() == 36 && decided_by_vote >= 20, "{decided_by_vote}");
}

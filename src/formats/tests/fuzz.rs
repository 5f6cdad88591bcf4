//! Seeded mutation of real files. A reader may refuse the result, but must never panic, and
//! whatever it accepts must be a model that works. `ACASXU_FUZZ_ROUNDS` makes a run longer.

use std::panic::{AssertUnwindSafe, catch_unwind};

use rand::seq::SliceRandom;
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use super::{data, fixture, trees};
use crate::formats::data::labelled::Layout;
use crate::formats::models::{native, recognise::parse_model};
use crate::formats::{Content, ReadOptions, Target, export};
use crate::model::Predictor;

const TARGETS: [Target; 4] = [Target::Native, Target::Vote, Target::Silva, Target::Onnx];
const NUMBERS: [&str; 16] = [
    "0",
    "1",
    "2",
    "-1",
    "-2",
    "7",
    "999",
    "0.5",
    "1e29",
    "1e400",
    "NaN",
    "-inf",
    "",
    "2147483647",
    "4294967296",
    "18446744073709551615",
];

fn mutate(bytes: &mut Vec<u8>, random: &mut impl Rng) {
    let at = random.gen_range(0..=bytes.len());
    let end = bytes.len().min(at + random.gen_range(1..24));
    match random.gen_range(0..10) {
        0 => bytes.truncate(at),
        1 => drop(bytes.drain(at..end)),
        2 => drop(bytes.splice(at..at, bytes[at..end].to_vec())),
        3 => bytes[at..end].iter_mut().take(4).for_each(|byte| *byte = 0xff),
        4 | 5 => bytes[at..end].iter_mut().take(1).for_each(|b| *b ^= 1 << random.gen_range(0..8)),
        6 => bytes[at..end].iter_mut().take(1).for_each(|byte| *byte = random.gen_range(0..4)),
        _ => {
            let in_number = |byte: &&u8| b"0123456789.e-".contains(byte);
            let start = at + bytes[at..].iter().take_while(|byte| !byte.is_ascii_digit()).count();
            let end = start + bytes[start..].iter().take_while(in_number).count();
            bytes.splice(start..end, NUMBERS.choose(random).unwrap().bytes());
        }
    }
}

/// Small files are quick to read, so they get more rounds.
pub(crate) fn fuzz(name: &str, seed: &[u8], check: impl Fn(&[u8], u64)) {
    let rounds: u64 = std::env::var("ACASXU_FUZZ_ROUNDS").map_or(100, |n| n.parse().unwrap());
    for round in 0..rounds * if seed.len() < 4096 { 10 } else { 1 } {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(round);
        let mut bytes = seed.to_vec();
        (0..=round % 3).for_each(|_| mutate(&mut bytes, &mut random));
        // Otherwise the checksum would stop every change at the door.
        if bytes.starts_with(native::MAGIC) {
            let body = bytes.len() - 4;
            let checksum = native::checksum(&bytes[..body]);
            bytes[body..].copy_from_slice(&checksum);
        }
        let outcome = catch_unwind(AssertUnwindSafe(|| check(&bytes, round)));
        assert!(outcome.is_ok(), "{name}, round {round}");
    }
}

fn check_model(bytes: &[u8], round: u64) {
    let predicts = |model: &dyn Predictor| {
        let outputs = model.predict_rows(&vec![1.0; model.inputs()]).unwrap();
        assert_eq!(outputs.len(), model.outputs());
        outputs
    };
    match parse_model(bytes, ReadOptions::default()) {
        Ok((_, Content::Trees(source))) => {
            let outputs = predicts(&source.ensemble);
            assert!(!outputs.iter().any(|output| output.is_nan()));
            assert!(source.library_answer(&outputs).1 < Some(source.class_names().len()));
            if let Some(&target) = TARGETS.get(round as usize % 61)
                && let Err(error) = export(&source, target)
            {
                assert!(!error.to_string().contains("read"), "{error}");
            }
            source.into_classifier(None).iter().for_each(|found| drop(predicts(&found.model)));
        }
        Ok((_, Content::Network(file))) => file.into_dense().iter().for_each(|n| drop(predicts(n))),
        Err(error) => assert!(error.to_string().contains("fix: "), "{error}"),
    }
}

#[test]
fn changed_library_files_never_panic() {
    for name in [
        "cb_multiclass.cbm.gz",
        "cb_names_given.json.gz",
        "xgb3_early_stopped.json.gz",
        "xgb2_vector_targets.ubj.gz",
        "lgb_shuffled_columns.json.gz",
        "lgb_zero_as_missing.txt.gz",
        "sk_forest_names.onnx.gz",
        "unweighted_output.onnx",
        "dense.onnx",
        "dense.nnet",
    ] {
        fuzz(name, &fixture(name), check_model);
    }
}

#[test]
fn changed_exports_never_panic() {
    let source = trees(&fixture("version-1.acasxu")).unwrap();
    for target in TARGETS {
        fuzz(&format!("{target:?}"), &export(&source, target).unwrap().bytes, check_model);
    }
}

#[test]
fn changed_data_never_panics() {
    let tables = [
        "# 2 3\n7,0,3,0\n1,0,-2.5,0\n",
        "Title\r\n;C;B;A;Class\r\n0;0;\"3\";0;7\r\n1;0;1.234,5;0;1\r\n",
    ];
    for seed in tables.map(str::as_bytes).into_iter().chain([data::IDX]) {
        fuzz("data", seed, |bytes, _| {
            for (row, _) in data::read_with(bytes, Layout::default()).unwrap_or_default() {
                assert!(row.len() == 3 && row.iter().all(|value| value.is_finite()));
            }
        });
    }
}

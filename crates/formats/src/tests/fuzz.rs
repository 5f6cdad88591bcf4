//! Seeded mutation of real files. A reader may refuse the result, but must never panic, and
//! whatever it accepts must be a model that works.

use acasxu_core::Predictor;
use acasxu_core::tests::fuzz::fuzz;

use super::{data, fixture, trees};
use crate::data::labelled::Layout;
use crate::models::{native, recognise::parse_model};
use crate::{Content, ReadOptions, Target, export};

const TARGETS: [Target; 4] = [Target::Native, Target::Vote, Target::Silva, Target::Onnx];
fn check_model(bytes: &mut [u8], round: u64) {
    // Otherwise the checksum would stop every change at the door.
    if bytes.starts_with(native::MAGIC) {
        let body = bytes.len() - 4;
        let checksum = native::checksum(&bytes[..body]);
        bytes[body..].copy_from_slice(&checksum);
    }
    let predicts = |model: &dyn Predictor| {
        let outputs = model.predict_rows(&vec![1.0; model.inputs()]).unwrap();
        assert_eq!(outputs.len(), model.outputs());
        outputs
    };
    match parse_model(bytes, ReadOptions { is_only_shown: true, ..ReadOptions::default() }) {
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
        Ok((_, Content::Network(file))) => file.dense().into_iter().for_each(|n| drop(predicts(n))),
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
        "../graphs/heads.onnx",
        "../graphs/two_classes.onnx",
        "../graphs/reshape.onnx",
        "dense.nnet",
        "version-2.acasxu",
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

//! Damaged and unsupported files, each with one clear error.

use super::{Folder, STUMP, fixture, unzipped};

#[track_caller]
fn refused(model: impl AsRef<[u8]>, cause: &str) {
    let folder = Folder::new();
    let files = [&*folder.write("model.bin", model), &folder.write("in.csv", "1,1,1,200,200")];
    folder.run("predict", &files, "").fails_with(&["model.bin", cause, "fix: "]);
}

fn changed(name: &str, from: &str, to: &str) -> String {
    let text = String::from_utf8(unzipped(&fixture(name))).unwrap();
    assert!(text.contains(from));
    text.replacen(from, to, 1)
}

#[test]
fn what_is_not_a_model_is_named() {
    refused(b"\x80\x04\x95\x10\0\0\0", "pickle");
    refused("", "empty");
    refused("rho,theta\n1,2\n", "not a model");
    refused(r#"[{"nodeid": 0, "leaf": 1}]"#, "dump_model");
    refused(b"\x1f\x8b\x08\0\0\0", "gzip");
}

#[test]
fn what_is_not_a_tree_is_named() {
    refused(STUMP.replace("[1, -1, -1]", "[0, -1, -1]"), "cycle");
    refused(STUMP.replace("[2, -1, -1]", "[8, -1, -1]"), "node 8, which does not exist");
    refused(STUMP.replace("[0, -1, -1]", "[5, -1, -1]"), "input 5 of 5");
    refused(STUMP.replace("0.25", "NaN"), "tree 0: a threshold is NaN");
    refused(STUMP.replace('9', "NaN"), "tree 0: a leaf value is NaN");
    refused(changed("lgb_zero_as_missing.txt.gz", "left_child=4", "left_child=0"), "cycle");
    refused(
        changed("lgb_zero_as_missing.txt.gz", "threshold=4277.3288574218759", "threshold=nan"),
        "NaN",
    );
}

#[test]
fn the_wrong_inputs_or_outputs_are_named() {
    refused(STUMP.replace(r#""nb_inputs": 5"#, r#""nb_inputs": 4"#), "takes 4 inputs");
    refused("classifier-decision-tree 5 3\nx y z\nLEAF 1 2 3\n", "3 outputs");
    refused(
        changed("lgb_zero_as_missing.txt.gz", "Column_0 Column_1", "theta range"),
        "--input-order",
    );
}

#[test]
fn unsupported_features_are_named() {
    refused(
        changed("lgb_zero_as_missing.txt.gz", "decision_type=6", "decision_type=1"),
        "categorical",
    );
    refused(changed("lgb_zero_as_missing.txt.gz", "is_linear=0", "is_linear=1"), "linear_tree");
    refused(
        changed("xgb3_early_stopped.json.gz", r#""split_type":[0"#, r#""split_type":[1"#),
        "categorical",
    );
    refused(changed("xgb3_early_stopped.json.gz", "multi:softprob", "multi:new"), "`multi:new`");
}

#[test]
fn an_onnx_graph_that_runtimes_disagree_on_is_refused() {
    refused(unzipped(&fixture("unweighted_output.onnx")), "no weight for some inputs");
}

#[test]
fn a_truncated_file_of_any_format_is_named() {
    for name in [
        "cb_multiclass.cbm.gz",
        "cb_names_given.json.gz",
        "xgb3_early_stopped.json.gz",
        "xgb2_vector_targets.ubj.gz",
        "lgb_shuffled_columns.json.gz",
        "lgb_zero_as_missing.txt.gz",
        "sk_forest_names.onnx.gz",
        "dense.nnet",
        "version-1.acasxu",
    ] {
        let bytes = unzipped(&fixture(name));
        refused(&bytes[..bytes.len() * 3 / 4], "truncated");
    }
    refused("classifier-forest 2\nclassifier-decision-tree 5 2\n0 1\nLEAF 1 2\n", "truncated");
}

#[test]
fn sizes_past_the_limits_are_refused() {
    refused("classifier-forest 99999999999\n", "1000000 trees");
    refused("classifier-decision-tree 5 99999999\n", "1000 outputs");
    refused(
        format!("classifier-decision-tree 5 1\n0\n{}", "SPLIT 0 1\n".repeat(100_002)),
        "levels",
    );
    refused(
        format!(r#"{{"features_info": {{}}, "trees": [{}"#, r#"{"left":"#.repeat(500)),
        "nested",
    );
    refused([&b"{i\x01a"[..], &[b'['; 500]].concat(), "nesting");
    let folder = Folder::new();
    let huge = folder.path("huge");
    std::fs::File::create(&huge).unwrap().set_len(3 << 30).unwrap();
    folder.run("inspect", &[&huge], "").fails_with(&["bytes in a file"]);
}

#[test]
fn text_models_read_the_same_from_windows() {
    let (folder, inputs) = (Folder::new(), fixture("cb_multiclass.expected.csv.gz"));
    folder.run("convert", &[&fixture("cb_multiclass.cbm.gz")], "-o model.silva").exits(0);
    let models =
        ["cb_names_given.json.gz", "lgb_zero_as_missing.txt.gz", "dense.nnet"].map(fixture);
    for model in models.into_iter().chain([folder.path("model.silva")]) {
        let text = String::from_utf8(unzipped(&model)).unwrap();
        let saved =
            folder.write("saved", format!("\u{feff}\r\n{}", text.replace('\n', "  \r\n\r\n")));
        assert_eq!(folder.predict(&saved, &inputs, ""), folder.predict(&model, &inputs, ""));
    }
}

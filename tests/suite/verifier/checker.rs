//! `acasxu-check`, on files that are written here from `docs/proofs.md` alone.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};

fn count(mut count: usize) -> Vec<u8> {
    let mut bytes = Vec::new();
    while count >= 0x80 {
        bytes.push(count as u8 | 0x80);
        count >>= 7;
    }
    [bytes, vec![count as u8]].concat()
}

fn floats(values: &[f64]) -> Vec<u8> {
    count(4 * values.len() + 2)
        .into_iter()
        .chain(values.iter().flat_map(|x| x.to_le_bytes()))
        .collect()
}

fn file(kind: &str, header: &Value, body: &[u8]) -> Vec<u8> {
    let header = header.to_string().into_bytes();
    let start = [b"\x89ACAS", kind.as_bytes(), b"\n\x01\0\0\0"].concat();
    let bytes = [&start, &count(header.len()), &header, body].concat();
    [&bytes[..], &crc32fast::hash(&bytes).to_le_bytes()].concat()
}

/// One tree: COC costs 1 and WL `near` within 1000 ft, and WL costs 3 beyond. The rest are absent.
fn model(near: f64) -> Vec<u8> {
    let header = json!({
        "inputs": 5, "trees": 1, "meaning": "costs", "labels": [], "input_names": [],
        "single_precision": false, "start": vec![0; 5], "steps": [{"multiply": 2}],
        "absent": [false, false, true, true, true],
    });
    let tree = [vec![0, 2, 1, 1, 0, 0], floats(&[1000.0]), floats(&[1.0, near, 1.0, 3.0])];
    file("XU", &header, &tree.concat())
}

/// That WL is never as cheap as COC.
fn claim(model: &[u8]) -> Value {
    let inequality = json!({ "terms": [[1, 1], [0, -1]], "bound": 0, "strict": false });
    let clauses = json!([{ "inequalities": [inequality], "tree": 0 }]);
    json!({
        "property": "quiet", "acas_xu": true,
        "model_checksum": u32::from_le_bytes(*model.last_chunk().unwrap()),
        "cases": [{ "inputs": [[0, 5000], [-1, 1], [0, 0], [100, 200], [0.5, 60]], "clauses": clauses }],
    })
}

const NO_CUTS: &[u8] = &[1, 0];

/// A new folder with these files.
fn folder(name: &str, files: &[(&str, &[u8])]) -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("check").join(name);
    let _ = fs::remove_dir_all(&folder);
    fs::create_dir_all(&folder).unwrap();
    files.iter().for_each(|(name, bytes)| fs::write(folder.join(name), bytes).unwrap());
    folder
}

#[track_caller]
fn assert_says(folder: &Path, flags: &[&str], code: i32, words: &[&str]) {
    let ran =
        Command::new(env!("CARGO_BIN_EXE_acasxu-check")).arg(folder).args(flags).output().unwrap();
    let said = String::from_utf8([ran.stdout, ran.stderr].concat()).unwrap();
    assert!(words.iter().all(|word| said.contains(word)), "{words:?} in {said}");
    assert_eq!(ran.status.code(), Some(code), "{said}");
}

#[test]
fn it_prints_the_claim_that_it_checked_and_predicts() {
    let (model, cut) = (model(2.0), [vec![1, 1, 0, 0], floats(&[77.0])].concat());
    let proof = file("PF", &claim(&model), &cut);
    let folder = folder("good/inner", &[("model.acasxu", &model), ("quiet.proof", &proof)]);
    let claim =
        ["0.0 <= rho <= 5000.0", "0.5 <= v_int <= 60.0", "never WL - COC <= 0", "SR is absent"];
    assert_says(&folder, &[], 0, &claim);
    assert_says(folder.parent().unwrap(), &[], 0, &["Accepted 1 of 1"]);
    assert_says(&folder, &["--predict", "1000,0,0,0,0"], 0, &["[2.0, 4.0, inf, inf, inf]"]);
    assert_says(&folder, &["--predict", "1,2"], 2, &["one finite number for each"]);
    assert_says(&folder, &["--timeout", "0"], 1, &["the time ran out"]);
}

#[test]
fn each_fault_of_a_proof_has_its_reason() {
    let (safe, tied) = (model(2.0), model(1.0));
    let good = file("PF", &claim(&safe), NO_CUTS);
    let with_body = |body: &[Vec<u8>]| file("PF", &claim(&safe), &body.concat());
    let with = |pointer: &str, value: Value| {
        let mut claim = claim(&safe);
        *claim.pointer_mut(pointer).unwrap() = value;
        file("PF", &claim, NO_CUTS)
    };
    let newer = [&good[..8], &[2], &good[9..]].concat();
    for (model, proof, reason) in [
        (&tied, good.clone(), "written for another model"),
        (&tied, file("PF", &claim(&tied), NO_CUTS), "false at the input [500.0, 0.0, 0.0, 150.0"),
        (&safe[..99].to_vec(), good.clone(), "model.acasxu\": it is cut short"),
        (&safe, good[..good.len() - 1].to_vec(), "cut short or altered"),
        (&safe, Vec::new(), "cut short"),
        (&safe, newer, "not version 1"),
        (&safe, safe.clone(), "another kind of file"),
        (&safe, with_body(&[vec![1, 1, 0]]), "cut short"),
        (&safe, with_body(&[vec![1, 0, 0]]), "goes on after its end"),
        (&safe, with_body(&[vec![1, 6, 0, 0], floats(&[0.0])]), "input is over 5"),
        (&safe, with_body(&[vec![1, 1, 0, 0], floats(&[f64::NAN])]), "NaN"),
        (&safe, with_body(&[vec![1; 3000]]), "over 2000 levels"),
        (&safe, with_body(&[count(1 << 34)]), "number of trees is over"),
        (&safe, with("/cases/0/clauses", json!([])), "claims nothing"),
        (
            &safe,
            with("/cases/0/clauses/0/inequalities/0/terms", json!(vec![[0, 1]; 200])),
            "over 200",
        ),
        (&safe, with("/cases/0/inputs/0", json!([2, 1])), "a box is empty"),
        (&safe, with("/cases/0/clauses/0/tree", json!(1)), "a tree that is not there"),
        (&safe, with("/cases/0/clauses/0/inequalities", json!([])), "is false at"),
        (&safe, with("/cases/0/clauses/0/inequalities/0/terms/0/0", json!(5)), "unknown output"),
        (&safe, with("/property", json!(1)), "header is wrong"),
    ] {
        let folder = folder("bad", &[("model.acasxu", model), ("quiet.proof", &proof)]);
        assert_says(&folder, &[], 1, &["REJECTED", reason, "Accepted 0 of 1"]);
    }
}

#[test]
fn a_small_file_cannot_ask_for_much_memory_or_time() {
    // Oblivious trees of 16 levels, whose leaves are one run of zeros.
    let tree = [vec![0, 1, 0, 16], vec![0; 16], count(4 * 16), count(4 << 16)].concat();
    let header = json!({
        "inputs": 1, "trees": 1000, "meaning": "costs", "labels": [], "input_names": [],
        "single_precision": false, "start": [0], "steps": [], "absent": [false],
    });
    let bomb = file("XU", &header, &tree.repeat(1000));
    let large = folder("large", &[("model.acasxu", &bomb), ("any.proof", &[])]);
    assert_says(&large, &[], 1, &["over 50 million"]);

    // One ReLU less its twin is zero, but only tiny cells show that along the slanted bend.
    let port = |neuron| json!({ "neuron": neuron, "mean": 0, "range": 1 });
    let inputs = Vec::from_iter((0..3).map(|neuron| json!([port(neuron), [-9, 9]])));
    let layers = json!([{ "neurons": 2, "relu": true }, { "neurons": 1, "relu": false }]);
    let header = json!({ "inputs": inputs, "outputs": [port(0)], "layers": layers });
    let rows = [floats(&[1.0, 1.0, 1.0, 0.0]).repeat(2), floats(&[1.0, -1.0, 0.0])];
    let network = file("NN", &header, &rows.concat());
    let mut claim = claim(&network);
    claim["acas_xu"] = json!(false);
    claim["cases"][0]["inputs"] = json!([[-1, 1], [-1, 1], [-1, 1]]);
    claim["cases"][0]["clauses"][0]["inequalities"][0] =
        json!({ "terms": [[0, 1]], "bound": -0.0001, "strict": false });
    let proof = file("PF", &claim, NO_CUTS);
    let slow = folder("slow", &[("model.network", &network), ("hard.proof", &proof)]);
    assert_says(&slow, &[], 1, &["too much cutting", "-1.0 <= X_2 <= 1.0", "never Y_0 <= -0.0001"]);
}

#[test]
fn a_folder_with_nothing_to_check_is_an_error() {
    let lone_model = folder("lone-model", &[("model.acasxu", &model(2.0))]);
    assert_says(&lone_model, &[], 2, &["has no .proof file"]);
    assert_says(&lone_model, &["--what"], 2, &["Usage"]);
    assert_says(&lone_model.join("missing"), &[], 2, &["missing"]);
    assert_says(&folder("lone-proof", &[("a.proof", &[])]), &[], 2, &["model.acasxu"]);
}

#[test]
fn it_stays_small_and_apart() {
    let root = crate::support::repository("crates/check");
    let read = |path: PathBuf| fs::read_to_string(path).unwrap();
    let source: String =
        root.join("src").read_dir().unwrap().map(|it| read(it.unwrap().path())).collect();
    assert!(source.lines().count() < 1000);
    assert!(!source.contains("#[path") && !source.contains("include!"));
    assert!(!read(root.join("Cargo.toml")).contains("path ="));
}

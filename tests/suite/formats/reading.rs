//! The check on a model's order, units and sign. No networks are at hand in any of these.

use std::path::{Path, PathBuf};

use super::{Csv, Folder};
use crate::support::{Exited, networks, repository};

const SORTED: &str = "--advisory-order COC,SL,SR,WL,WR";

fn file(name: &str) -> PathBuf {
    repository("tests/fixtures/reading").join(name)
}

/// Checks the property that has the model's name, which the model violates throughout.
fn verify(folder: &Folder, model: &str, flags: &str) -> Exited {
    let property = file(&format!("{}.toml", model.split('.').next().unwrap()));
    folder.run("verify", &[&file(model), "-p".as_ref(), &property], flags)
}

/// The flags that a refusal gives after these words.
fn flags_after<'a>(refusal: &'a Exited, words: &str) -> &'a str {
    let rest = refusal.stderr.split_once(words).expect(words).1;
    rest.split('`').nth(1).unwrap()
}

#[test]
fn a_misread_model_is_refused_with_flags_that_state_either_reading() {
    let folder = Folder::new();
    for (model, cause, flags) in [
        ("sorted_classes.json.gz", "order of its advisories", SORTED),
        ("string_labels.txt.gz", "order of its advisories", SORTED),
        ("normalised_inputs.json.gz", "units of its inputs", "--normalised-inputs=true"),
        ("metres.txt.gz", "units of its inputs", "--input-units m,rad,rad,m/s,m/s"),
        ("degrees.onnx", "units of its inputs", "--input-units ft,deg,deg,ft/s,ft/s"),
        ("rewards.json.gz", "sign", "--outputs scores"),
        ("logits.onnx", "sign", "--outputs scores"),
        ("normalised_costs.json.gz", "units of its costs", "--normalised-costs=true"),
    ] {
        verify(&folder, model, "").fails_with(&[model, cause]);
        let refusal = verify(&folder, model, "--region 1_1").fails_with(&[model, cause]);
        assert!(flags_after(&refusal, "if that is so").contains(flags), "{refusal:?}");
        let stated = verify(&folder, model, &format!("--region 1_1 {flags}")).exits(1);
        assert!(!stated.stderr.contains("note"), "{stated:?}");
        let as_usual = format!("--region 1_1 {}", flags_after(&refusal, "if not"));
        verify(&folder, model, &as_usual).exits(0);
    }
}

#[test]
fn a_network_that_lost_its_scaler_is_refused() {
    verify(&Folder::new(), "no_scaler.onnx", "--region 1_1")
        .fails_with(&["units of its inputs are standardised", "export it with its scaler"]);
}

#[test]
fn a_poor_model_is_not_refused_and_gets_no_note() {
    for model in ["poor_shallow.onnx", "poor_few_rows.json.gz", "poor_cautious.txt.gz"] {
        for flags in ["", "--region 1_1"] {
            let ran = verify(&Folder::new(), model, flags).exits(1);
            assert!(!ran.stderr.contains("note"), "{ran:?}");
        }
    }
}

#[test]
fn every_command_makes_the_check() {
    let (folder, model) = (Folder::new(), file("sorted_classes.json.gz"));
    folder.write("in.csv", "5000,0,0,200,200");
    for (command, flags) in [
        ("evaluate", "--region 1_1 --samples 20000"),
        ("repair", "--region 1_1 -o r.acasxu"),
        ("range", "COC"),
        ("predict", "in.csv"),
        ("plot", "--region 1_1 -o m.png"),
        ("convert", "-o m.acasxu"),
    ] {
        folder.run(command, &[&model], flags).fails_with(&[SORTED]);
    }
    assert!(folder.run("inspect", &[&model], "").exits(0).stdout.contains(SORTED));
    let config =
        format!("regions = '1_1'\n[sample]\ncount = 1000\n[model.m]\nimport = {model:?}\n");
    folder.write("pipeline.toml", &config);
    let key = r#"advisory_order = ["COC", "SL", "SR", "WL", "WR"]"#;
    folder.run("train", &[], "--demo").fails_with(&[key]);
    folder.write("pipeline.toml", config + key);
    folder.run("train", &[], "--demo").exits(0);
}

#[test]
fn stated_units_give_the_librarys_advisories_and_are_stored() {
    let folder = Folder::new();
    for (model, flags) in [
        ("metres.txt.gz", "--input-units m,rad,rad,m/s,m/s"),
        ("degrees.onnx", "--input-units FT,deg,degrees,fps,ft/s"),
        ("sorted_classes.json.gz", SORTED),
    ] {
        let rows = file(&format!("{}.expected.csv", model.split('.').next().unwrap()));
        let found = folder.predict(&file(model), &rows, flags);
        assert_eq!(found.column("advisory"), Csv::read(&rows).column("advisory"), "{model}");
        folder.run("convert", &[&file(model)], &format!("{flags} -o m.acasxu")).exits(0);
        assert_eq!(folder.predict("m.acasxu".as_ref(), &rows, ""), found);
    }
    let wrong = |units| verify(&folder, "metres.txt.gz", &format!("--input-units {units}"));
    wrong("m,rad").fails_with(&["input_units has 2 names", "5 inputs"]);
    wrong("m,m,rad,kt,kt").fails_with(&["`m` is not a unit of theta", "deg"]);
    wrong("m,rad,rad,kt,kt --normalised-inputs").fails_with(&["both"]);
}

#[test]
fn a_networks_stated_reading_is_stored_and_is_then_known() {
    let (folder, logits) = (Folder::new(), file("logits.onnx"));
    let rows = file("costs.expected.csv");
    folder.run("convert", &[&logits], "-o m.acasxu").fails_with(&["sign", "--outputs scores"]);
    let odd = format!("--outputs scores {SORTED} --input-units m,deg,deg,kt,kt");
    // As stated, the second is what the check would refuse.
    for flags in [&*odd, "--outputs costs"] {
        folder.run("convert", &[&logits], &format!("{flags} -o m.acasxu")).exits(0);
        let stored = folder.predict("m.acasxu".as_ref(), &rows, "");
        assert_eq!(stored, folder.predict(&logits, &rows, flags));
    }
    folder.run("range", &["m.acasxu".as_ref()], SORTED).fails_with(&["are known"]);
}

#[test]
fn a_threshold_in_metres_moves_to_the_exact_value_in_feet() {
    let folder = Folder::new();
    let model = folder.write("stump", super::STUMP.replace("0.25", "1000"));
    let foot = 1.0 / 0.3048;
    let feet = std::iter::successors(Some(1000.0 * foot - 2e-12), |x: &f64| Some(x.next_up()));
    let feet = Vec::from_iter(feet.take(9));
    let rows = Vec::from_iter(feet.iter().map(|rho| format!("{rho},0,0,200,200")));
    let rows = folder.write("in.csv", rows.join("\n"));
    let expected =
        Vec::from_iter(feet.iter().map(|rho| if rho / foot <= 1000.0 { 3.0 } else { 0.0 }));
    assert_ne!(expected[0], expected[8]);
    let found = folder.predict(&model, &rows, "--input-units m,rad,rad,m/s,m/s");
    assert_eq!(found.numbers("COC"), expected);
}

#[test]
fn a_network_of_x_and_y_whose_highest_output_wins_is_refused_until_its_sign_is_stated() {
    let (folder, property) = (Folder::new(), file("must_turn.toml"));
    let verify = |model, flags| {
        let flags = format!("--input-order x,y,psi {flags}");
        folder.run("verify", &[&file(model), "-p".as_ref(), &property], &flags)
    };
    verify("highest_wins.nnet", "").fails_with(&["sign", "--outputs scores", "--outputs costs"]);
    verify("highest_wins.nnet", "--outputs scores").exits(1);
    verify("highest_wins.nnet", "--outputs costs").exits(0);
    verify("lowest_wins.nnet", "").exits(1);
}

#[test]
fn every_file_of_a_folder_is_checked() {
    let folder = Folder::new();
    folder.run("simulate", &[&file("mixed")], "--count 20").fails_with(&["3_1.json.gz", "units"]);
    let regions = ["2_1", "3_1"];
    folder.run("simulate", &[&file("swapped")], "--count 20").fails_with(&regions);
    folder.run("plot", &[&file("swapped")], "--region 2_1 -o s.png").fails_with(&regions);
    folder.run("verify", &[&file("swapped/2_1.json")], "--region 1_2").fails_with(&["3_1", "1_2"]);
}

#[test]
fn a_region_is_read_from_a_files_name() {
    let found = Folder::new().run("verify", &[&file("costs_1_9.json")], "--json").exits(0).json();
    let names = found["verdicts"].as_array().unwrap().iter().map(|verdict| &verdict["property"]);
    assert_eq!(Vec::from_iter(names), ["phi1", "phi7"]);
}

/// The pictures of `models`, with a foreign one last whose order is stated.
fn drawn_beside_sorted(folder: &Folder, known: &Path) -> [Vec<u8>; 2] {
    let sorted = file("sorted_classes.json.gz");
    folder.run("convert", &[&sorted], &format!("{SORTED} -o sorted_classes.acasxu")).exits(0);
    [(&*sorted, SORTED), ("sorted_classes.acasxu".as_ref(), "")].map(|(other, flags)| {
        let flags = format!("{flags} --region 1_1 --resolution 20 -o m.png");
        folder.run("plot", &[known, other], &flags).exits(0);
        std::fs::read(folder.path("m.png")).unwrap()
    })
}

#[test]
fn a_reading_flag_never_changes_our_own_file() {
    let (folder, ours) = (Folder::new(), file("costs.json"));
    let [stated, stored] = drawn_beside_sorted(&folder, &ours);
    assert!(stated == stored);
    folder.run("verify", &[&ours], SORTED).fails_with(&["costs.json", "are known", "leave out"]);
    folder.run("plot", &[&ours, &ours], &format!("{SORTED} -o m.png")).fails_with(&["are known"]);
    folder.run("range", &[&ours], "COC --outputs costs").exits(0);
}

#[test]
#[ignore = "needs the networks"]
fn a_published_network_is_known_under_any_name() {
    let folder = Folder::new();
    let published = std::fs::read(networks().join("ACASXU_run2a_1_1_batch_2000.onnx")).unwrap();
    let network = folder.write("mine.onnx", published);
    let [stated, stored] = drawn_beside_sorted(&folder, &network);
    assert!(stated == stored);
    folder.run("verify", &[&network], SORTED).fails_with(&["a published network"]);
    folder.run("verify", &[&network], "--region 3_3").fails_with(&["region 1_1, not of 3_3"]);
    folder.run("inspect", &[&network], "--normalised-inputs --outputs costs").exits(0);
}

#[test]
fn a_silva_file_has_one_sign_in_every_command() {
    let (folder, rows) = (Folder::new(), file("costs.expected.csv"));
    let robust = |model: &Path, flags: &str| {
        folder.run("robustness", &[model, &rows], &format!("--epsilon 1 --json {flags}"))
    };
    let expected = robust(&file("costs.json"), "").json()["robust"].take();
    for (export, stated) in [("", ""), ("--highest-wins", "--outputs scores")] {
        folder.run("convert", &[&file("costs.json")], &format!("-o c.silva {export}")).exits(0);
        let silva: &Path = "c.silva".as_ref();
        if !stated.is_empty() {
            folder.run("predict", &[silva, &rows], "").fails_with(&["sign", stated]);
            robust(silva, "").fails_with(&["sign", stated]);
        }
        let found = folder.predict(silva, &rows, stated);
        assert_eq!(found.column("advisory"), Csv::read(&rows).column("advisory"));
        assert_eq!(robust(silva, stated).json()["robust"], expected);
    }
}

#[test]
fn an_oracle_of_the_users_own_is_checked() {
    let folder = Folder::new();
    let oracle = file("logits.onnx");
    let files = [&*file("costs.json"), "--oracle".as_ref(), &oracle];
    folder.run("evaluate", &files, "--samples 100").fails_with(&["logits.onnx", "sign", "convert"]);
    let files = ["demo".as_ref(), "--oracle".as_ref(), &*oracle];
    folder.run("evaluate", &files, "--outputs scores").fails_with(&["none is named"]);
    folder.write("pipeline.toml", format!("regions = '1_1'\n[networks]\nfiles = {oracle:?}"));
    folder.run("sample", &[], "--samples 100").fails_with(&["logits.onnx", "sign"]);
}

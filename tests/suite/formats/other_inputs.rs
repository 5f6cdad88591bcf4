//! Models of all regions, and models of derived inputs, through every command.

use std::path::Path;

use acasxu::operations::{self, SaveOptions, VerifyRequest};
use acasxu::{Answer, ImportOptions, Predictor, Region, Specification};

use super::{Csv, Folder, case, step_named};
use crate::support::{Exited, python, repository};

const ALL_REGIONS: &str = "all_regions.json.gz";
const CARTESIAN: &str = "cartesian_inputs.json.gz";

fn answers_of(model: &str) -> std::path::PathBuf {
    case(&format!("{}.expected.csv", model.split('.').next().unwrap()))
}

#[test]
fn each_gives_its_librarys_advisories() {
    for (model, flags) in
        [(ALL_REGIONS, "--region 3_3"), (CARTESIAN, ""), ("cosine_input.json", "")]
    {
        let (folder, rows) = (Folder::new(), answers_of(model));
        let found = folder.predict(&case(model), &rows, flags);
        assert_eq!(found.column("advisory"), Csv::read(&rows).column("advisory"), "{model}");
        folder.run("convert", &[&case(model)], "-o same.acasxu").exits(0);
        assert_eq!(folder.predict(&folder.path("same.acasxu"), &rows, flags), found);
    }
}

#[test]
fn without_a_region_it_comes_from_the_rows_or_is_asked_for() {
    let (folder, model) = (Folder::new(), case(ALL_REGIONS));
    let five = folder.write("five.csv", "900,0.1,3,200,200");
    let seven =
        "tau,previous,rho,theta,psi,v_own,v_int\n5,WR,900,0.1,3,200,200\n100,0,900,0.1,3,200,200";
    let [near, far] =
        ["3_3", "1_9"].map(|at| folder.predict(&model, &five, &format!("--region {at}")).rows);
    assert_ne!(near, far);
    assert_eq!(
        folder.predict(&model, &folder.write("seven.csv", seven), "").rows,
        [near, far].concat()
    );
    let spoilt = folder.write("spoilt.csv", seven.replace("WR", "5"));
    folder.run("predict", &[&model, &spoilt], "").fails_with(&["spoilt.csv:2", "from 0 to 4"]);
    folder.run("predict", &[&model, &five], "").fails_with(&["--region"]);
    folder.run("range", &[&model], "").fails_with(&["all_regions", "--region"]);
    folder.run("repair", &[&model], "-o r.acasxu").fails_with(&["--region"]);
    let verdicts = folder.run("verify", &[&model], "-p phi3 --json").json();
    assert_eq!(verdicts["verdicts"].as_array().unwrap().len(), 42);
}

#[test]
fn a_region_makes_plain_trees_that_answer_as_the_whole_model_does() {
    let whole = acasxu::load_model(&case(ALL_REGIONS), &ImportOptions::default()).unwrap().model;
    let rows = Csv::read(&answers_of(ALL_REGIONS)).rows;
    let five =
        Vec::from_iter(rows.iter().flat_map(|row| &row[..5]).map(|x| x.parse::<f64>().unwrap()));
    for region in Region::all() {
        let more = [region.previous_advisory().index() as f64, region.tau_seconds().into()];
        let seven = Vec::from_iter(five.chunks(5).flat_map(|row| [row, &more].concat()));
        let trees = whole.in_region(region).unwrap();
        assert_eq!(trees.ensemble().unwrap().predict_rows(&five), whole.predict_rows(&seven));
    }
    let (folder, mut request) = (Folder::new(), VerifyRequest::default());
    operations::save(&whole, &folder.path("all.acasxu"), &SaveOptions::default()).unwrap();
    let stored = acasxu::load_model(&folder.path("all.acasxu"), &ImportOptions::default()).unwrap();
    request.region = "3_3".parse().ok();
    let checked =
        operations::verify(&stored.model, &Specification::built_in()[8].property, &request);
    assert!(stored.model.takes_region() && checked.unwrap().record.verdict != Answer::Unknown);
}

#[test]
fn one_file_for_all_regions_is_repaired_mapped_and_flown() {
    let (folder, model) = (Folder::new(), case(ALL_REGIONS));
    let repaired = folder.run("repair", &[&model], "--region 3_3 -o r.acasxu --json").exits(0);
    assert_eq!(repaired.json()["verdicts"][0]["region"], "3_3");
    folder.run("plot", &[&model], "--region 3_3 --resolution 20 -o map.svg").exits(0);
    let flown =
        folder.run("simulate", &[&model], "--encounters vertical --count 20 --json").exits(0);
    assert_eq!(flown.json()["simulations"][0]["count"], 20);
}

#[test]
fn a_witness_of_derived_inputs_is_a_physical_input() {
    let (folder, model) = (Folder::new(), case("cosine_input.json"));
    let ran =
        folder.run("verify", &[&model, "-p".as_ref(), &case("head_on.toml")], "--json").exits(1);
    let input = ran.json()["verdicts"][0]["witness"]["input"].to_string();
    let input = input.trim_matches(['[', ']']);
    assert!(input.split(',').nth(2).unwrap().parse::<f64>().unwrap() >= 175_f64.to_radians());
    assert_ne!(
        folder.predict(&model, &folder.write("in.csv", input), "").column("advisory"),
        ["COC"]
    );
}

#[test]
fn what_cannot_work_on_derived_inputs_says_why() {
    let (folder, model) = (Folder::new(), case(CARTESIAN));
    folder.run("repair", &[&model], "-p phi3 -o r").fails_with(&["derived inputs", "a repair"]);
    folder
        .run("verify", &[&model], "--normalised-inputs")
        .fails_with(&["x and y have no usual scaling"]);
}

#[test]
fn noise_goes_to_the_input_that_it_names() {
    let (folder, noise) = (Folder::new(), "--epsilon rho=5000 --json");
    let run = |model: &Path, rows: &Path, flags: &str| {
        folder.run("robustness", &[model, rows], &format!("{noise} {flags}"))
    };
    let (cartesian, rows) =
        (step_named(&folder, "x y psi v_own v_int"), folder.write("in.csv", "5000,0,0,200,200"));
    run(&cartesian, &rows, "").fails_with(&["own inputs", "no input `rho`"]);
    assert_eq!(run(&cartesian, &rows, "--region 1_1").json()["fragile"], 1);
    let behind = folder.write("behind.csv", "6000,3,0,200,200");
    assert_eq!(run(&cartesian, &behind, "--region 1_1").json()["robust"], 1);
    assert_eq!(
        run(
            &step_named(&folder, "v_own_fps rho_ft theta psi v_int"),
            &folder.write("in.csv", "200,5000,0,0,200"),
            ""
        )
        .json()["robust"],
        1
    );
    run(&case(ALL_REGIONS), &answers_of(ALL_REGIONS), "--region 3_3").exits(0);
}

#[test]
fn a_tau_that_is_not_in_seconds_or_a_previous_counted_from_one_is_refused() {
    let folder = Folder::new();
    let read = |first: &str, thresholds: [f64; 4]| {
        let stated = format!("--input-order {first},rho,theta,psi,v_own");
        folder.run("inspect", &[&super::stumps(&folder, 0, &thresholds)], &stated)
    };
    read("tau", [0.5, 2.5, 4.5, 6.5]).fails_with(&["tau in seconds"]);
    read("tau", [0.5, 3.0, 7.5, 30.0]).exits(0);
    read("previous", [1.5, 2.5, 3.5, 4.5]).fails_with(&["previous from 0 to 4"]);
    read("previous", [0.5, 1.5, 2.5, 3.5]).exits(0);
}

#[test]
fn the_pipeline_trains_on_other_inputs_and_imports_them() {
    let folder = Folder::new();
    let config = format!(
        "regions = ['3_3']\nmap = []\n[sample]\ncount = 2000\n[verify]\nmeasure_nodes = 200\n\
         [model.ours]\nlearner = 'boosted'\ntrees = 5\ndepth = 3\ninputs = ['x', 'y', 'cos_psi', 'tau']\n\
         sample = {{ rounds = 1, per_counterexample = 100 }}\n[model.whole]\nimport = {:?}",
        case(ALL_REGIONS)
    );
    folder.write("pipeline.toml", &config);
    folder.run("verify", &[], "--demo --out out").exits(0);
    let ours = Path::new("out/models/ours/3_3.acasxu");
    assert!(folder.run("inspect", &[ours], "").stdout.contains("x, y, cos_psi (by name)"));
    let found = folder.run("evaluate", &[ours], "--samples 1000 --json").exits(0).json();
    assert!(found["evaluation"]["accuracy"].as_f64() > Some(0.8), "{found}");

    let rows = answers_of(ALL_REGIONS);
    let picked = folder.predict("out/models/whole".as_ref(), &rows, "--region 3_3");
    assert_eq!(picked.column("advisory"), Csv::read(&rows).column("advisory"));
    folder.write("pipeline.toml", config.replace("'tau'", "'psi'"));
    let planned = folder.run("train", &[], "--demo --out out --dry-run").exits(0);
    assert!(planned.stdout.contains("model.ours.inputs changed"), "{planned:?}");
    folder.write("pipeline.toml", config.replace("'tau'", "'z'"));
    folder.run("train", &[], "--demo").fails_with(&["pipeline.toml:11", "`z` is not an input"]);
}

#[test]
fn one_file_is_evaluated_as_the_pipeline_evaluates_it() {
    let folder = Folder::new();
    let config = "regions = ['3_3']\nmap = []\n[sample]\ncount = 4000\n\
                  [model.m]\nlearner = 'boosted'\ntrees = 8\ndepth = 4\ninputs = ['x', 'y', 'psi']";
    folder.write("pipeline.toml", config);
    folder.run("evaluate", &[], "--demo --out out").exits(0);
    let results = acasxu::Results::read(folder.path("out/results.json")).unwrap();
    let stored = results.models[0].evaluation.as_ref().unwrap();
    let alone = |flags: &str| {
        folder.run("evaluate", &["out/models/m".as_ref()], &format!("--region 3_3 {flags}"))
    };
    let found = alone("--samples 2000 --json").exits(0).json();
    assert_eq!(found["evaluation"]["confusion"], serde_json::json!(stored.confusion));
    assert!(alone("--samples 2000").stdout.contains(&format!("{:.4}", stored.accuracy)));
    folder.run("evaluate", &[&case(CARTESIAN)], "--region 3_3").fails_with(&["acasxu fetch"]);
    alone("--set seed=2").fails_with(&["--set is for the pipeline"]);
}

#[test]
#[ignore = "needs Python with catboost, lightgbm, skl2onnx and xgboost, and ONNX Runtime"]
fn fresh_models_of_each_kind_give_their_librarys_advisories_and_are_decided() {
    let folder = Folder::new();
    let script = repository("tests/suite/formats/fresh_inputs.py");
    Exited::of(python().arg(script).arg(folder.path(""))).exits(0);
    let provable = [
        "xgboost.json",
        "lightgbm.txt",
        "catboost.cbm",
        "forest.onnx",
        "relu_derived.onnx",
        "relu_regions.onnx",
    ];
    for model in provable.into_iter().chain(["tanh.onnx"]) {
        let rows = folder.path(&format!("{model}.csv"));
        let found = folder.predict(model.as_ref(), &rows, "");
        assert_eq!(found.column("advisory"), Csv::read(&rows).column("advisory"), "{model}");
    }
    for model in provable {
        let ran = folder.run("verify", &[model.as_ref()], "--region 3_3 --node-budget 100000");
        assert!(ran.stdout.contains("phi9") && !ran.stdout.contains("unknown"), "{ran:?}");
    }
}

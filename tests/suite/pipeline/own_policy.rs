//! A study of the user's own rows, or of any model as the oracle.

use acasxu::{Advisory, OutputKind};

use super::lab::{Lab, NEAR_RIGHT, assert_has, steps};
use crate::support::repository;

const STUDY: &str = r#"regions = "1_1"
map = []
[networks]
mirrors = []
[verify]
properties = ["phi1"]
measure_memory = false
[simulate]
encounters = []
[model.mine]
learner = "boosted"
trees = 6
depth = 3
[sample]
train_fraction = 0.8
"#;

/// Rows of a policy that turns away within 20,000 ft. `cells` writes what follows the inputs.
fn table(header: &str, rows: usize, cells: impl Fn(usize, Advisory) -> String) -> String {
    let row = |n: usize| {
        let (rho, theta) = (n * 7919 % 60_000, (n * 31 % 61) as f64 / 10.0 - 3.05);
        let advisory = Advisory::ALL[if rho > 20_000 {
            0
        } else if theta < 0.0 {
            3
        } else {
            4
        }];
        format!("{rho},{theta:.2},0.5,{},300,{}\n", 200 + n % 900, cells(n, advisory))
    };
    format!("{header}\n{}", String::from_iter((0..rows).map(row)))
}

const INPUTS: &str = "rho,theta,psi,v_own,v_int";

fn log() -> String {
    table(&format!("{INPUTS},advisory"), 1000, |_, advisory| advisory.to_string())
}

fn costs(advisory: Advisory) -> String {
    Advisory::ALL.map(|each| if each == advisory { "2" } else { "9" }).join(",")
}

fn lab(more: &str) -> Lab {
    let lab = Lab::empty();
    lab.write("pipeline.toml", format!("{STUDY}{more}"));
    lab
}

#[test]
fn a_log_gets_the_whole_study_with_no_oracle() {
    let lab = lab("from = 'log.csv'\n[model.mine.sample]\nrounds = 2\n[model.mine.encounters]\n");
    lab.edit(
        "pipeline.toml",
        "\"1_1\"\nmap = []",
        "\"*_1\"\nmap = [{ name = 'm', region = '1_1', resolution = 20, formats = ['svg'] }]",
    );
    lab.edit("pipeline.toml", "encounters = []", "encounters = ['aimed']\ncount = 20");
    let header = format!("{INPUTS},previous,tau,advisory");
    lab.write(
        "log.csv",
        table(&header, 2500, |n, it| format!("{},0.4,{it}", Advisory::ALL[n % 5])),
    );
    let ran = lab.acasxu("run").exits(0);
    assert_has(&ran.stderr, &["no oracle", "mine gets no extra rows", "not trained on enc"]);
    let results = lab.results();
    assert!(results.networks.is_empty() && results.oracle_verdicts.is_empty());
    assert!(
        results.samples.iter().all(|it| (it.report.train_rows, it.report.test_rows) == (400, 100))
    );
    assert!(results.models.iter().all(|it| it.evaluation.as_ref().unwrap().accuracy > 0.9));
    assert_eq!([results.verdicts.len(), results.simulations.len(), results.maps.len()], [5, 1, 1]);
    assert_has(&lab.read("data/summary.md"), &["NMACs"]);
    let report = lab.read("data/report.html");
    assert!(report.contains("log.csv") && !report.contains("Stanford"));
    assert!(steps(&lab.acasxu("run").exits(0)).is_empty());
    lab.acasxu("train --regions 1_2 --out other")
        .fails_with(&["no rows of this region", "1_1,2_1"]);
}

#[test]
fn each_spelling_of_the_same_rows_gives_the_same_model() {
    let lab = lab("from = '{region}.csv'");
    let model = |text: String| {
        lab.write("1_1.csv", text);
        lab.acasxu("train").exits(0);
        lab.results().models[0].sha256.clone()
    };
    let clean = model(log());
    assert_eq!(model(table("", 1000, |_, advisory| advisory.index().to_string())), clean);
    assert_eq!(
        model(log().replace("advisory", "Action").replace(',', ";").replace('.', ",")),
        clean
    );
    let header = format!("{INPUTS},cost_COC,cost_WL,cost_WR,cost_SL,cost_SR");
    assert_eq!(model(table(&header, 1000, |_, advisory| costs(advisory))), clean);
    assert_ne!(model(log().replace("SL", "WL")), clean);
}

#[test]
fn costs_are_real_only_if_the_rows_have_them() {
    let lab = lab("from = 'rows.csv'");
    let with_costs = table(&format!("{INPUTS},COC,WL,WR,SL,SR"), 1000, |_, it| costs(it));
    for (text, kind) in [(with_costs, OutputKind::Costs), (log(), OutputKind::Scores)] {
        lab.write("rows.csv", text);
        let ran = lab.acasxu("train --set model.mine.objective=costs --samples 500").exits(0);
        assert_has(&ran.stderr, &["500 of the 1,000 rows"]);
        assert_eq!(lab.results().models[0].outputs, kind);
    }
}

#[test]
fn rows_that_would_be_misread_are_refused() {
    let lab = lab("from = 'rows.csv'");
    lab.acasxu("run").fails_with(&["rows.csv"]);
    let both = format!("{INPUTS},COC,WL,WR,SL,SR,advisory");
    for (text, words) in [
        (log().replace("advisory", "time"), "neither advisories nor costs"),
        (log().replacen("SR", "5", 1), "`5` is not an advisory"),
        (log().replace(",0.5,", ",90,"), "psi (deg)"),
        (table(&both, 9, |_, it| format!("{},WL", costs(it))), "has the lowest cost"),
        (table(&format!("{INPUTS},COC,WL"), 9, |_, _| "0,1".into()), "named WR, SL, SR"),
        (table(&format!("{INPUTS},tau,advisory"), 9, |n, it| format!("{n},{it}")), "only one of"),
        (table("", 1, |_, it| it.to_string()), "none to train or to test"),
    ] {
        lab.write("rows.csv", text);
        lab.acasxu("sample").fails_with(&["rows.csv", words]);
    }
    lab.write("rows.csv", log());
    lab.acasxu("sample --regions 1_1,2_1").fails_with(&["which region"]);
}

#[test]
fn a_run_does_not_replace_what_it_learns_from() {
    let lab = lab("from = 'rows.csv'\nwrite = 'csv'");
    lab.write("rows.csv", log());
    lab.acasxu("run").exits(0);
    for key in ["sample.from=data/samples/1_1.train.csv", "networks.files=data/models/mine"] {
        lab.acasxu(&format!("run --set {key}")).fails_with(&["would replace a file"]);
    }
}

#[test]
fn trees_that_lack_an_advisory_can_be_the_oracle() {
    let lab = lab("count = 2000\nreject = []\n[model.mine.sample]\nper_box = 50");
    let teacher = repository("tests/fixtures/models/cb_names_given.json.gz");
    lab.write("teachers/1_1.json.gz", std::fs::read(teacher).unwrap());
    for files in ["teachers/{region}.json.gz", "teachers"] {
        lab.acasxu(&format!("run --set networks.files={files}")).exits(0);
        let results = lab.results();
        assert_eq!(results.oracle_verdicts.len(), 1);
        assert_eq!(results.models[0].extra_samples.as_ref().unwrap().in_boxes, 50);
        assert!(results.models[0].evaluation.as_ref().unwrap().accuracy > 0.8);
    }
}

#[test]
fn the_rows_where_two_models_differ_are_listed() {
    let lab = Lab::empty();
    // The first two costs of `old` are equal as singles, and it violates phi1 wherever that applies.
    let far = "[2000.00001, 2000, 2002, 2003, 2004]";
    lab.write("old.json", NEAR_RIGHT.replace("[0, 1, 2, 3, 4]", far));
    lab.write("new.json", NEAR_RIGHT.replace("[0, 1, 2, 3, 4]", far).replace("1000.0", "9000.0"));
    let flags = "--oracle old.json --region 1_1 --samples 3000";
    let found =
        lab.acasxu(&format!("evaluate new.json {flags} --rows rows.csv --json")).exits(0).json();
    let text = lab.read("rows.csv");
    let rows = Vec::from_iter(text.lines().skip(1));
    let accuracy = found["evaluation"]["accuracy"].as_f64().unwrap();
    assert!(rows.len() > 300 && rows.len() == (3000.0 * (1.0 - accuracy)).round() as usize);
    assert!(rows.iter().all(|row| row.ends_with(",1_1,SR,WL")), "{text}");
    for (model, advisory) in [("new.json", ",SR"), ("old.json", ",WL")] {
        let answers = lab.acasxu(&format!("predict {model} rows.csv")).exits(0).stdout;
        assert!(answers.lines().skip(1).all(|line| line.ends_with(advisory)));
    }
    lab.acasxu(&format!("evaluate new.json {flags} --rows old.json"))
        .fails_with(&["would replace"]);
    lab.acasxu(&format!("evaluate missing.json {flags} --rows rows.csv")).exits(2);
    assert_eq!(lab.read("rows.csv"), text);
}

//! Intervals of an angle that cross the seam at ±π. `seam.json` advises SL only below psi = −3.

use std::f64::consts::PI;
use std::fs;

use acasxu::{Dataset, Ensemble, FitContext, Learner, OutputKind, Specification};
use acasxu_domain::acas::sampler::Sampler;
use acasxu_domain::acas::training::{ExtraSamples, train};
use serde_json::{Value, json};

use super::{ask, folder_with, verdicts};
use crate::support::repository;

fn is_just_above_minus_pi(psi: &Value) -> bool {
    (-PI - 1e-6..=-179f64.to_radians()).contains(&psi.as_f64().unwrap())
}

#[test]
fn a_property_is_verified_and_repaired_on_both_sides() {
    let folder = folder_with(&["seam.json", "seam.toml"]);
    let printed = ask(&folder, "verify seam.json -p seam.toml --violations --json").exits(1).json();
    assert!(is_just_above_minus_pi(&printed["verdicts"][0]["witness"]["input"][2]));
    assert!((printed["verdicts"][0]["violation"]["share"][0].as_f64().unwrap() - 0.5).abs() < 1e-6);

    let printed = ask(&folder, "repair seam.json -p seam.toml -o r.acasxu --json").exits(0).json();
    assert_eq!(
        (verdicts(&printed), &printed["added_trees"]),
        (vec!["seam holds".into()], &json!(1))
    );
}

#[test]
fn a_range_covers_both_sides() {
    let folder = folder_with(&["seam.json"]);
    let printed = ask(&folder, "range seam.json COC --box psi=179deg..181deg --json").json();
    assert_eq!(printed["ranges"][0]["bounds"], json!([0.0, 1.0]));
    assert!(is_just_above_minus_pi(&printed["ranges"][0]["highest_at"][2]));
}

#[test]
fn noise_crosses_the_seam() {
    let folder = folder_with(&["seam.json"]);
    fs::write(folder.path().join("rows.csv"), "rho,theta,psi,v_own,v_int\n900,0,3.13,200,200\n")
        .unwrap();
    let row = |flags: &str| {
        let command =
            format!("robustness seam.json rows.csv --outputs costs --rows out.csv {flags}");
        ask(&folder, &command).exits(0);
        let text = fs::read_to_string(folder.path().join("out.csv")).unwrap();
        text.lines().nth(1).unwrap().to_owned()
    };
    for flags in ["--epsilon psi=1deg", "--epsilon 0.02", "--epsilon psi=1deg --clip domain"] {
        assert!(row(flags).contains("-3.141593"), "{flags}");
    }
    assert!(!row("--epsilon psi=0.5deg").contains("-3.14"));
    assert!(row("--epsilon psi=1 --radius").contains("0.01159"));
}

#[test]
fn samples_in_a_box_fall_on_both_sides() {
    struct Looks;
    impl Learner for Looks {
        fn fit(&self, data: &Dataset, _: &FitContext) -> acasxu::Result<Ensemble> {
            let near =
                |end: f32| (10..data.len()).filter(move |&n| (data.row(n)[2] - end).abs() < 0.02);
            assert!(near(3.13).count() > 50 && near(-3.13).count() > 50);
            Ensemble::new(5, 5, Vec::new(), OutputKind::Costs)
        }
    }
    let seam = Specification::load(repository("tests/fixtures/cases/seam.toml")).unwrap();
    let (properties, region) = ([seam[0].property.clone()], "1_1".parse().unwrap());
    let oracle = acasxu::operations::demo_oracle(region);
    let sampler = Sampler::new(&oracle, region, 1).watching(&properties);
    let extra = ExtraSamples { per_box: 200, ..ExtraSamples::default() };
    let trained = train(&Looks, &sampler.draw(20, 0.5).unwrap().train, &sampler, &extra, &|_| {});
    assert_eq!(trained.unwrap().report.in_boxes, 200);
}

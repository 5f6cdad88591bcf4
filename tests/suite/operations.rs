//! The library's operations, as a Rust program calls them.

use std::sync::Arc;

use acasxu::operations::{self, MapOptions, SampleOptions, SaveOptions, VerifyRequest};
use acasxu::{
    Boosted, Cancel, ErrorKind, FitContext, ImportOptions, Learner, Model, OutputKind, Outputs,
    Region, Specification, StopReason, Verdict, VerifyOptions, load_model,
};

use crate::support::repository;

fn region() -> Region {
    "3_3".parse().unwrap()
}

fn trained() -> Model {
    let oracle = operations::demo_oracle(region());
    let samples = operations::sample(&oracle, region(), &SampleOptions::new(1000)).unwrap();
    let mut learner = Boosted::default();
    (learner.trees, learner.depth) = (3, 3);
    Model::Ensemble(learner.fit(&samples.train, &FitContext::new(1)).unwrap())
}

#[test]
fn a_saved_model_reads_back_with_its_region() {
    let (model, folder) = (trained(), tempfile::tempdir().unwrap());
    let rows = [900.0, 0.1, 3.0, 300.0, 200.0, 40_000.0, -2.0, 1.0, 900.0, 0.0];
    let options = SaveOptions { region: Some(region()), ..SaveOptions::default() };
    for name in ["model.acasxu", "model.onnx.gz"] {
        let path = folder.path().join(name);
        assert!(operations::save(&model, &path, &options).unwrap().lost().is_empty());
        let loaded = load_model(&path, &ImportOptions::default()).unwrap();
        assert_eq!((loaded.region, &loaded.notes[..]), (Some(region()), &[][..]));
        assert_eq!(operations::predict(&loaded.model, &rows), operations::predict(&model, &rows));
    }
}

#[test]
fn a_cancelled_search_gives_no_verdict() {
    let (model, property) = (trained(), &Specification::built_in()[8].property);
    let cancel = Cancel::default();
    let request = VerifyRequest {
        search: VerifyOptions::default().with_cancel(cancel.clone()),
        ..VerifyRequest::default()
    };
    assert!(operations::verify(&model, property, &request).is_ok());

    cancel.cancel();
    let error = operations::verify(&model, property, &request).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Cancelled);
    let ensemble = model.ensemble().unwrap();
    let verdict = acasxu::verify(ensemble, property, &request.search).unwrap().verdict;
    assert!(matches!(verdict, Verdict::Unknown(it) if it.reason == StopReason::Cancelled));
    let error = acasxu::repair(ensemble, std::slice::from_ref(property), &request.search);
    assert_eq!(error.unwrap_err().kind(), ErrorKind::Cancelled);
}

#[test]
fn an_error_gives_its_parts_apart() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("near.toml");
    assert_eq!(Specification::load(&path).unwrap_err().kind(), ErrorKind::Io);

    std::fs::write(&path, "require = 'COC is lowest'\n[[box]]\nrange = 5").unwrap();
    let error = Specification::load(&path).unwrap_err();
    assert_eq!(
        (error.kind(), error.file(), error.line()),
        (ErrorKind::Invalid, Some(&*path), Some(3))
    );
    assert_eq!(error.message(), "`range` is not an input");
    assert!(error.suggested_fix().unwrap().contains("rho"));

    let learner = Boosted { depth: 0, ..Boosted::default() };
    assert_eq!(learner.check().unwrap_err().key(), Some("depth"));
    let ragged = operations::predict(&operations::demo_oracle(region()), &[1.0; 7]);
    assert_eq!(ragged.unwrap_err().kind(), ErrorKind::Invalid);
}

#[test]
fn a_networks_scores_are_not_drawn_as_costs() {
    let drawn = |outputs| {
        let options = ImportOptions { outputs: Some(outputs), ..ImportOptions::default() };
        let model =
            load_model(&repository("tests/fixtures/models/dense.nnet"), &options).unwrap().model;
        let map = MapOptions::default().set("show", "cost:COC").set("resolution", 20);
        let kind = model.kind();
        let picture = operations::plot(&[("mine", Arc::new(model))], &map).unwrap();
        (kind, picture.svg().contains("score"))
    };
    assert_eq!(drawn(Outputs::Costs), (OutputKind::Costs, false));
    assert_eq!(drawn(Outputs::Scores), (OutputKind::Scores, true));
}

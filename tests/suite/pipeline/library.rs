//! The pipeline from Rust, with a learner of the user's.

use std::sync::Mutex;

use acasxu::{
    Answer, Cancel, Dataset, Ensemble, ErrorKind, Event, FitContext, Learner, OutputKind, Pipeline,
    Result, Stage, Tree,
};

use super::lab::{Lab, assert_has};

/// Always gives the advisory at this position. It panics if there is none.
#[derive(Debug)]
struct Always(usize);

impl Learner for Always {
    fn fit(&self, data: &Dataset, _: &FitContext<'_>) -> Result<Ensemble> {
        let mut costs = vec![1.0; data.outputs()];
        costs[self.0] = 0.0;
        let tree = Tree::oblivious(Vec::new(), costs, data.outputs())?;
        Ensemble::new(data.inputs(), data.outputs(), vec![tree], OutputKind::Costs)
    }
}

fn pipeline(lab: &Lab) -> Pipeline {
    Pipeline::new().config(lab.path("pipeline.toml")).demo(true).set("regions", "1_1")
}

#[test]
fn a_custom_learner_is_trained_verified_and_kept_until_it_changes() {
    let lab = Lab::new("");
    let finished = Mutex::new(Vec::new());
    let hear = |event: Event<'_>| {
        if let Event::Finished(step, _) = event {
            finished.lock().unwrap().push(step.to_string());
        }
    };
    let results = pipeline(&lab).model("left", Always(1)).run_stage(Stage::Report, hear).unwrap();
    assert!(finished.into_inner().unwrap().contains(&"train left 1_1".to_owned()));
    assert_eq!(
        results.verdicts_on("left").map(|v| v.verdict).collect::<Vec<_>>(),
        [Answer::Holds; 2]
    );
    assert!(results == lab.results());
    assert!(pipeline(&lab).model("left", Always(1)).plan().unwrap().is_empty());
    let plan = pipeline(&lab).model("left", Always(3)).plan().unwrap();
    assert_has(&plan[0].reason, &["Always(1)", "Always(3)"]);
}

#[test]
fn a_learner_that_panics_fails_only_its_own_steps() {
    let lab = Lab::new("");
    let error = pipeline(&lab).model("broken", Always(9)).run().unwrap_err();
    assert_has(&error.to_string(), &["train broken, in region 1_1", "out of bounds"]);
    assert_eq!(lab.results().model_names(), ["small"]);
}

#[test]
fn a_cancelled_run_stops_inside_a_step_and_keeps_the_finished_ones() {
    let lab = Lab::new("[model.long]\nlearner = 'boosted'\ntrees = 900_000\ndepth = 1");
    let long = pipeline(&lab);
    let huge = pipeline(&lab).set("sample.count", 20_000_000);
    for (pipeline, stopped) in [(huge, "sample"), (long, "train long")] {
        let (cancel, ended) = (Cancel::default(), Mutex::new(Vec::new()));
        let hear = |event: Event<'_>| match event {
            Event::Started(step) if step.action == stopped => cancel.cancel(),
            Event::Advanced(step, _) if step.action == stopped => panic!("{step} went on"),
            Event::Failed(step, error) => panic!("{step}: {error}"),
            Event::Skipped(step) => ended.lock().unwrap().push(step.action.clone()),
            _ => {}
        };
        let error =
            pipeline.clone().cancel(cancel.clone()).run_stage(Stage::Report, hear).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Cancelled);
        let left: Vec<String> = pipeline.plan().unwrap().into_iter().map(|s| s.action).collect();
        assert_eq!((&*left[0], &left), (stopped, &ended.into_inner().unwrap()));
    }
}

#[test]
fn an_error_in_the_config_gives_its_key_line_and_fix() {
    let lab = Lab::new("");
    let cases = [
        ("[model.a]\nlearner = 'boosted'\ndepth = 99", "model.a.depth", 3, "set it from 1 to 16"),
        ("[sample]\ntrain_fraction = 'half'", "sample.train_fraction", 2, "without quotes"),
        ("[[map]]\nname = 'a'\n\npsi = 9", "map.0.psi", 4, "90deg"),
    ];
    for (text, key, line, fix) in cases {
        lab.write("pipeline.toml", text);
        let error = pipeline(&lab).plan().unwrap_err();
        assert_eq!((error.key(), error.line()), (Some(key), Some(line)));
        assert_has(error.suggested_fix().unwrap(), &[fix]);
    }
}

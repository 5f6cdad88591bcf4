//! The pipeline from Rust, with a learner of the user's.

use std::sync::Mutex;

use acasxu::{
    Answer, Dataset, Ensemble, Event, FitContext, Learner, OutputKind, Pipeline, Result, Stage,
    Tree,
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

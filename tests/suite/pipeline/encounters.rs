//! The stage `simulate`, and training on encounters.

use super::lab::{Lab, assert_has, steps};

const FLOWN: &str = "[simulate]\nencounters = ['aimed', 'vertical']\ncount = 40\n";
const TRAINED: &str = "[model.small.encounters]\nrounds = 2\ncount = 30\n";

#[test]
fn the_stage_flies_what_the_regions_allow_and_only_once() {
    let lab = Lab::new(FLOWN);
    assert_has(&lab.run("").stderr, &["not simulated: aimed, vertical"]);
    assert_has(&lab.run("--regions *_1").stderr, &["not simulated: vertical ("]);
    let flown = lab.results().simulations;
    assert_eq!(Vec::from_iter(flown.iter().map(|each| &each.model)), ["network", "small"]);
    assert!(flown[1].count == 40 && flown[1].versus.is_some());
    assert!(steps(&lab.run("--regions *_1")).is_empty());
    let delayed = lab.acasxu("simulate --demo --delay 2").exits(0);
    assert_eq!(
        steps(&delayed),
        ["draw the encounters of aimed", "simulate network on aimed", "simulate small on aimed"]
    );
}

#[test]
fn visited_states_train_the_same_model_at_any_number_of_threads() {
    let lab = Lab::new(TRAINED);
    let train = |flags| lab.acasxu(&format!("train --demo --regions 1_1 {flags}")).exits(0);
    assert!(steps(&train("--threads 1")).contains(&"train small on encounters in plane"));
    let visited = || lab.results().models[0].extra_samples.as_ref().unwrap().visited;
    let (first, rows) = (lab.files("data/models"), visited());
    assert!(rows > 100 && steps(&train("")).is_empty());
    train("--threads 3 --force");
    assert!(lab.files("data/models") == first);
    train("--set model.small.encounters.rounds=1");
    assert!(lab.files("data/models") != first && visited() < rows);
}

#[test]
fn visited_states_pass_reject() {
    let lab = Lab::new(TRAINED);
    lab.write(
        "slow.toml",
        "regions = 'all'\nrequire = 'COC >= 1e9'\n[[box]]\nv_own = { max = 400 }",
    );
    let extra = |flags| {
        let flags = format!("--set verify.properties=slow.toml {flags}");
        lab.acasxu(&format!("train --demo --regions 1_1 {flags}")).exits(0);
        lab.results().models[0].extra_samples.clone().unwrap()
    };
    assert_eq!(extra("--set sample.reject=[]").redraws, 0);
    assert!(extra("--set sample.reject=slow").redraws > 100);
}

#[test]
fn settings_that_cannot_be_trained_with_are_refused() {
    let lab = Lab::new(TRAINED);
    let set = |key| lab.acasxu(&format!("train --demo --set model.small.encounters.{key}"));
    set("keep=0").fails_with(&["keep", "to 1"]);
    set("labels=mine").fails_with(&["look-ahead"]);
    set("count=1000000 --set model.small.encounters.rounds=100").fails_with(&["lower `count`"]);
}

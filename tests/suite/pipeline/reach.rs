//! The stage `reach`, and the guard in the stage `simulate`.

use super::lab::{Lab, assert_has, steps};

const GUARDED: &str =
    "[simulate]\nencounters = ['aimed']\ncount = 20\nguard = 1000\nv_own = [100, 200]
[reach]\nmodels = 'small'\nguard = '300m'\nv_int = 185\n";

#[test]
fn the_map_is_made_once_and_has_its_place_in_the_report() {
    let lab = Lab::new(GUARDED);
    assert_has(&lab.run("").stderr, &["no map of the speeds for small"]);
    lab.run("--regions *_1");
    let results = lab.results();
    let flown = Vec::from_iter(results.simulations.iter().map(|each| &each.model));
    assert_eq!(flown, ["network", "network+guard", "small", "small+guard"]);
    assert!(
        results.simulations[3].nmacs == 0 && results.simulations[3].worst[0].start.v_own < 200.0
    );
    let [map] = &results.reach[..] else { panic!("{:?}", results.reach) };
    assert_eq!((&*map.model, map.proved_share, map.v_int.lo), ("small+guard", 1.0, 185.0));
    assert_has(&lab.read("data/report.html"), &["Closed-loop proofs", "maps/reach/small.svg"]);
    assert_eq!(steps(&lab.run("--regions *_1 --set reach.v_int=190")), ["reach small"]);
    let vertical = lab.run("--regions *_1 --set reach.vertical=true");
    assert_has(&vertical.stderr, &["no map of the speeds for small", "needs all regions"]);
    lab.acasxu("run --demo --set reach.vertical=true --set simulate.taus=[0,1,2,3,4,5,6,7,8]")
        .fails_with(&["reach.vertical", "simulate.taus"]);
    lab.acasxu("run --demo --set reach.models=smal").fails_with(&["reach.models", "small"]);
    lab.acasxu("run --demo --set reach.v_own=5").fails_with(&["reach.v_own", "100 to 1200"]);
}

//! `acasxu explore`.

use super::demo_run;
use crate::support::{Explorer, run};

#[test]
fn the_explorer_serves_its_own_routes_to_loopback_and_nothing_else() {
    let folder = demo_run();
    let explorer = Explorer::start(folder.path());
    let port = explorer.address.strip_prefix("127.0.0.1:").unwrap();
    for path in ["/", "/map.svg?cells=30"] {
        let (status, body) = explorer.get(path);
        assert!(status == 200 && body.contains("not ACAS Xu"), "{path}: {body}");
    }
    assert_eq!(explorer.ask_as("localhost:9000", "GET /").0, 200);
    for host in ["example.test", "localhost.example.test", "127.0.0.1:80@example.test", ""] {
        assert_eq!(explorer.ask_as(host, "GET /").0, 403, "{host}");
    }
    let other = Explorer::start(folder.path());
    let of_other = format!("/{}/", other.home.split('/').nth(3).unwrap());
    for path in ["/", "//", "/map.svg", "/view", "/explore.js", &of_other] {
        assert_eq!(explorer.ask_plainly("localhost", &format!("GET {path}")).0, 403, "{path}");
    }
    assert_eq!(explorer.ask_as("localhost", "POST /").0, 405);
    for path in ["/results.json", "/../pipeline.toml", "/maps/overview.svg"] {
        assert_eq!(explorer.get(path).0, 404, "{path}");
    }
    for query in ["cells=100000", "cells=0", "reach=1e300", "psi=nan", "a=../small", "witness=0"] {
        let (status, body) = explorer.get(&format!("/map.png?{query}"));
        assert!(status == 400 && body.contains("fix:"), "{query}: {body}");
    }
    run(&folder, ["explore", "--demo", "--port", port]).fails_with(&[port, "--port"]);
}

#[test]
fn the_costs_under_the_pointer_are_those_that_predict_gives() {
    let folder = demo_run();
    let explorer = Explorer::start(folder.path());
    let (_, body) = explorer.get("/costs?region=2_9&psi=1&v_own=300&reach=9kft&across=0.5&up=1");
    let reading: serde_json::Value = serde_json::from_str(&body).unwrap();
    let input = format!("3000,{},1,300,200\n", std::f64::consts::FRAC_PI_2);
    std::fs::write(folder.path().join("input.csv"), input).unwrap();
    let ran = run(&folder, ["predict", "data/models/small/2_9.acasxu", "input.csv"]).exits(0);
    let predicted = ran.stdout.lines().nth(1).unwrap().split(',').take(5);
    let predicted: Vec<_> =
        predicted.map(|cost| cost.parse().ok().filter(|c: &f64| c.is_finite())).collect();
    assert_eq!(reading["models"][1]["costs"], serde_json::json!(predicted));
}

#[test]
fn there_is_nothing_to_explore_before_a_run() {
    let folder = tempfile::tempdir().unwrap();
    run(&folder, ["explore", "--demo"]).fails_with(&["acasxu run"]);
}

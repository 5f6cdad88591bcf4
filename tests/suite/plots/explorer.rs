//! `acasxu explore`.

use super::browser::Browser;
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

#[test]
#[ignore = "needs Chromium"]
fn the_explorer_follows_the_mouse_in_a_browser() {
    let folder = demo_run();
    let explorer = Explorer::start(folder.path());
    let home = explorer.home.clone();
    let mut page = Browser::open(&home);
    page.wait_for("$$('#map .panel').length == 3");
    let cells = "$('#map image').getAttribute('xlink:href')";
    let head_on = page.eval(cells);

    page.mouse("mousePressed", "#psi", (0.98, 0.5));
    page.mouse("mouseMoved", "#psi", (0.75, 0.5));
    page.mouse("mouseReleased", "#psi", (0.75, 0.5));
    let heading: i32 = page.eval("$('#psi').value").as_str().unwrap().parse().unwrap();
    assert!((80..110).contains(&heading), "{heading}");
    page.wait_for(&format!("$('#map').textContent.includes('{heading}°')"));
    let crossing = page.eval(cells);
    assert_ne!(crossing, head_on);

    page.wait_for(&format!("location.search.includes('psi={heading}deg')"));
    let bookmark = page.eval("location.href");
    page.visit(bookmark.as_str().unwrap());
    page.wait_for("$('#map image')");
    assert_eq!(page.eval(cells), crossing);
    assert_eq!(page.text("output[for=psi]"), format!("{heading}°"));

    page.mouse("mouseMoved", "#map .panel", (0.5, 0.25));
    page.wait_for("$$('#reading tbody td').length == 12 && $('#reading').checkVisibility()");
    let place = page.text("#reading caption");
    let theta: f64 = place.split("θ = ").nth(1).unwrap().trim_end_matches('°').parse().unwrap();
    assert!((theta - 90.0).abs() < 2.0, "{place}");

    page.click("#witnesses li:last-child a");
    page.wait_for("$('#witness svg')?.checkVisibility() && $('#map .witness')");
    assert_eq!(page.eval("$('[name=region]').value"), "2_9");
    assert_eq!(page.eval("$('#witness title').textContent.includes('violates turns')"), true);

    page.click("#save-png");
    let name = page.eval("$('#save-png').download");
    assert!(name.as_str().unwrap().starts_with("map-2_9-network-small-advisory-psi"), "{name}");
    page.wait_for_file(name.as_str().unwrap(), b"\x89PNG");

    assert_eq!(page.errors, [""; 0]);
    page.requests.retain(|url| !url.starts_with(&home) && !url.starts_with("data:"));
    assert_eq!(page.requests, [""; 0]);

    page.visit(&format!("{home}?v_own=5"));
    page.wait_for("$('#error').textContent.includes('outside the domain')");
}

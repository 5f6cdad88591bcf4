//! `report.html`.

use super::browser::Browser;
use super::{MARKUP, demo_run, read, results};
use crate::support::{Explorer, run, shared};

#[test]
fn the_report_holds_its_pictures_its_warnings_and_its_hashes() {
    let folder = demo_run();
    let report = std::fs::read_to_string(folder.path().join("data/report.html")).unwrap();
    let results = results(&folder);
    let hash = results["models"][0]["sha256"].as_str().unwrap();
    for words in ["not ACAS Xu", "sanity checks", "Nothing here is for flight", hash] {
        assert!(report.contains(words), "{words}");
    }
    assert!(!report.contains(MARKUP));
    // The overview and a witness in each region.
    assert_eq!(report.matches("<img src=\"data:image/svg+xml").count(), 3);
}

#[test]
#[ignore = "needs ../shared"]
fn the_report_and_the_explorer_show_the_verdicts_on_the_oracle() {
    let folder = tempfile::tempdir().unwrap();
    let networks = shared("networks").display().to_string();
    let small = "--regions 2_1 --samples 2000 --set model.paper.trees=3 --set model.paper.depth=3";
    let small = small.split(' ').chain(["--networks", &networks]);
    run(&folder, ["report"].into_iter().chain(small)).exits(0);
    let report = read(&folder, "data/report.html");
    for words in [
        "network: the oracles themselves",
        "φ2 in 2_1, network: violated",
        "φ3 in 2_1, network: holds",
        "network ranks COC worst.",
        "The network of this region has a witness against it.",
    ] {
        assert!(report.contains(words), "{words}");
    }
    let explorer = Explorer::start_with(folder.path(), "--last");
    assert!(explorer.get("/").1.contains("φ2 in 2_1, network"));
    let (_, picture) = explorer.get("/witness.svg?witness=network-2_1-phi2");
    assert!(picture.contains("Model network violates φ2") && picture.contains("violating"));
}

#[test]
#[ignore = "needs Chromium"]
fn a_cell_of_the_report_leads_to_its_evidence_in_a_browser() {
    let folder = demo_run();
    let address = format!("file://{}/data/report.html", folder.path().display());
    let mut page = Browser::open(&address);
    assert_eq!(page.eval("$$('img').filter(image => image.naturalWidth > 0).length"), 3);
    assert_eq!(page.eval("document.documentElement.scrollWidth <= innerWidth"), true);
    let looks = "new Set($$('.key .mark').map(mark => mark.textContent)).size";
    assert_eq!(page.eval(looks), 4, "each kind of verdict has its own sign");
    assert_eq!(page.eval("$$('.command').some(command => command.checkVisibility())"), false);

    page.click(".grid .vacuous");
    page.wait_for("$('.card:target')");
    assert!(page.text(".card:target").contains("Vacuous: "));
    page.click(".card:target .close");
    page.wait_for("!$('.card:target')");

    page.click(".grid .violated");
    page.wait_for("$('.card:target img')?.checkVisibility()");
    let card = page.text(".card:target");
    let results = results(&folder);
    let verdicts = results["verdicts"].as_array().unwrap();
    let witness = &verdicts.iter().find(|v| v["verdict"] == "violated").unwrap()["witness"];
    assert!(card.contains(&witness["input"][0].as_f64().unwrap().to_string()), "{card}");
    assert!(card.contains(MARKUP), "{card}");
    assert!(card.contains("turns requires WL, WR, SL or SR here; small gives COC."), "{card}");
    let command = shlex::split(&page.text(".card:target .command")).unwrap();
    run(folder.path().join("data"), &command[1..]).exits(1);

    page.resize(400, 700);
    let fits = |part: &str| {
        format!("$$('html, {part}').every(part => part.scrollWidth <= part.clientWidth)")
    };
    assert_eq!(page.eval(&fits(".card:target .sheet, .card:target .command")), true);
    page.press("Escape", 27);
    page.wait_for("!$('.card:target')");

    let models = results["models"].as_array().unwrap().iter();
    let worst = models.min_by_key(|model| model["accuracy"].as_f64().unwrap().to_bits()).unwrap();
    let named = format!("lowest in region {}", worst["region"].as_str().unwrap());
    assert!(page.text("#accuracy summary").contains(&named));
    page.click(".accuracy .given a");
    page.wait_for("$('.card:target .confusion')");
    // As many digits as a full run has.
    page.eval("$$('.confusion tbody td').forEach(cell => cell.textContent = '888888')");
    assert_eq!(page.eval(&fits(".card:target .sheet")), true);
    assert!(page.eval("$('.card:target .confusion td').offsetHeight").as_u64().unwrap() < 30);

    assert_eq!(page.errors, [""; 0]);
    page.requests.retain(|url| !url.starts_with("data:"));
    assert_eq!(page.requests, [address]);
}

//! Reports say only what is so.

use super::lab::{Lab, assert_has};

/// The cells of the row of a Markdown table that has `label`, in the section with this `title`.
fn row<'a>(summary: &'a str, title: &str, label: &str) -> Vec<&'a str> {
    let section = summary.split("\n## ").find(|section| section.starts_with(title)).unwrap();
    let line = section.lines().find(|line| line.starts_with('|') && line.contains(label)).unwrap();
    line.split('|').map(str::trim).collect()
}

#[test]
fn an_imported_model_has_no_training_time_no_lessons_and_no_verdict_outside_its_regions() {
    let lab = Lab::new("[model.mine]\nimport = 'ready.json'\nregions = '1_1'");
    lab.run("--set verify.properties=[1,3,9]");
    let (summary, report) = (lab.read("data/summary.md"), lab.read("data/report.html"));
    let column = row(&summary, "Models", "train s").iter().position(|it| *it == "train s").unwrap();
    assert_eq!(row(&summary, "Models", "mine")[column], "-");
    assert!(row(&summary, "Models", "small")[column].contains(|c: char| c.is_ascii_digit()));

    // All three apply in 3_3, where it was not checked. φ9 does not apply in 1_1.
    assert_eq!(row(&summary, "Verdicts", "not checked")[3..7], ["1", "1", "1", "3"]);
    assert_eq!(report.matches("title=\"not checked\"").count(), 3);

    let said = lab.acasxu("verify mine -p phi3").exits(1).stdout;
    assert_has(&said, &["oracle"]);
    for text in [said, summary, report] {
        let claims = ["inherited", "is learned", "was learned", "learn from"];
        assert!(claims.iter().all(|claim| !text.contains(claim)), "{text}");
    }
}

#[test]
fn an_edited_property_does_not_get_the_papers_symbol() {
    let lab = Lab::new("[model.mine]\nimport = 'ready.json'");
    lab.acasxu("init").exits(0);
    lab.edit("properties/phi5.toml", "400", "401");
    let flags = "--regions 1_1 --set verify.properties=[properties/phi3.toml,properties/phi5.toml]";
    let printed = lab.run(flags).stdout;
    lab.acasxu(&format!("sweep --demo --vary seed=1 {flags}")).exits(0);
    let files = ["summary.md", "sweep/summary.md", "maps/witnesses/small-1_1-phi5.svg"];
    for text in files.map(|name| lab.read(&format!("data/{name}"))).into_iter().chain([printed]) {
        assert!(text.contains("phi5 (edited)") && !text.contains("φ5"), "{text}");
    }
    assert_has(&lab.read("data/report.html"), &[">φ3</th>", ">phi5 (edited)</th>"]);
}

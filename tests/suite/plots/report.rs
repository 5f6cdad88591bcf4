//! `report.html`.

use super::{MARKUP, demo_run, results};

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

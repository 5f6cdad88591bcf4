//! The pages in a browser. A run and a browser are slow to start, so all checks share one of each.

mod browser;
mod explorer;
mod report;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use super::{flown_config, folder_with, read};
use crate::support::{Explorer, run};
use browser::Browser;

/// With these, the tables of verdicts are wider than any screen or sheet.
const EXTRA_PROPERTIES: usize = 16;

type Check = (&'static str, fn(&Site, &mut Browser));

macro_rules! checks {
    ($($name:ident),* $(,)?) => { &[$((stringify!($name), $name)),*] };
}
use checks;

/// A demo sweep of two points, and the explorer of its first.
struct Site {
    folder: TempDir,
    point: PathBuf,
    explorer: Explorer,
}

impl Site {
    fn new() -> Self {
        let map = "[[map]]\nname = 'for_print'\nresolution = 30\nformats = ['pdf']";
        let folder = folder_with(&format!("{}\n{map}", flown_config()));
        let always = read(&folder, "properties/always.toml").replace("'all'", "'1_1'");
        for number in 0..EXTRA_PROPERTIES {
            let file = folder.path().join(format!("properties/extra_{number}.toml"));
            std::fs::write(file, &always).unwrap();
        }
        let sweep = "sweep --demo --vary simulate.count=60,90 --set verify.measure_memory=false";
        run(&folder, sweep.split(' ')).exits(0);
        let point = "data/points/simulate.count=60";
        let explorer = Explorer::start_with(folder.path(), &format!("--last --out {point}"));
        Self { point: folder.path().join(point), folder, explorer }
    }

    /// The report of the first point, and the sweep's page.
    fn pages(&self) -> [PathBuf; 2] {
        [self.point.join("report.html"), self.folder.path().join("data/sweep.html")]
    }

    fn results(&self) -> serde_json::Value {
        serde_json::from_str(&read(&self.point, "results.json")).unwrap()
    }
}

fn address(file: &Path) -> String {
    format!("file://{}", file.display())
}

/// `PAGE_CHECKS` chooses the checks that have it in their names.
#[test]
#[ignore = "needs Chromium, pdftotext and the networks"]
fn the_pages_work_in_a_browser() {
    let (site, mut page) = (Site::new(), Browser::start());
    let chosen = std::env::var("PAGE_CHECKS").unwrap_or_default();
    let mut failed = [report::CHECKS, explorer::CHECKS].concat();
    failed.retain(|(name, _)| name.contains(&chosen));
    assert!(!failed.is_empty(), "no check has `{chosen}` in its name");
    failed.retain(|(_, check)| {
        page.visit("about:blank");
        page.resize(1400, 1000);
        page.lay_out_for("");
        (page.requests, page.errors) = Default::default();
        let check = || {
            check(&site, &mut page);
            assert_eq!(page.errors, [""; 0]);
        };
        catch_unwind(AssertUnwindSafe(check)).is_err()
    });
    assert_eq!(Vec::from_iter(failed.iter().map(|(name, _)| *name)), [""; 0]);
}

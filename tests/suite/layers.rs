//! Imports run one way, as the table in `docs/architecture.md` says.

use std::fs;
use std::path::{Path, PathBuf};

use crate::support::repository;

fn sources(path: &Path) -> Vec<PathBuf> {
    match fs::read_dir(path) {
        Ok(entries) => entries.flat_map(|entry| sources(&entry.unwrap().path())).collect(),
        Err(_) => vec![path.to_owned()],
    }
}

#[test]
fn no_module_imports_from_a_row_below_it() {
    let page = fs::read_to_string(repository("docs/architecture.md")).unwrap();
    let table = page.split("\n## ").next().unwrap().lines().filter(|line| line.starts_with("| `"));
    let rows: Vec<&str> = table.map(|line| line.split('|').nth(1).unwrap()).collect();
    let row_of = |module: &str| rows.iter().position(|row| row.contains(&format!("`{module}`")));
    for file in sources(&repository("src")) {
        let top = file.strip_prefix(repository("src")).unwrap().iter().next().unwrap();
        let module = top.to_str().unwrap().trim_end_matches(".rs");
        if ["lib", "main"].contains(&module) {
            continue;
        }
        let own = row_of(module).unwrap_or_else(|| panic!("the table lacks {module}"));
        for path in fs::read_to_string(&file).unwrap().split("crate::").skip(1) {
            let used = path.split(|c: char| !c.is_alphanumeric()).next().unwrap();
            assert!(row_of(used).is_none_or(|row| row <= own), "{} uses {used}", file.display());
        }
    }
}

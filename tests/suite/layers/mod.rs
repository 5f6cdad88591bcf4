//! Imports run one way: down the table in `docs/architecture.md`, and in no circle anywhere.

mod imports;

use std::collections::BTreeSet;
use std::fs;

use self::imports::Crate;
use crate::support::repository;

fn our_crate() -> Crate {
    Crate::read(&|module| {
        let path =
            if module.is_empty() { "src/lib".into() } else { format!("src/{}", module.join("/")) };
        let read = |end: &str| fs::read_to_string(repository(&format!("{path}{end}")));
        read(".rs").or_else(|_| read("/mod.rs")).unwrap()
    })
}

/// The imports between modules of one folder, each standing for all that is inside it. A module
/// may use the items of its own parent, and the parent those of its children.
fn between_siblings(code: &Crate) -> BTreeSet<(String, String)> {
    let siblings = code.imports().filter_map(|(from, to)| {
        let fork = from.iter().zip(&to).position(|(a, b)| a != b)?;
        Some((from[..=fork].join("::"), to[..=fork].join("::")))
    });
    siblings.collect()
}

/// The imports that lie on a circle.
fn circles(code: &Crate) -> Vec<String> {
    let imports = between_siblings(code);
    let leads_back = |(from, to): &&(String, String)| {
        let (mut seen, mut pending) = (BTreeSet::new(), vec![to]);
        while let Some(module) = pending.pop() {
            let onward = imports.iter().filter(|import| import.0 == *module);
            pending.extend(onward.map(|import| &import.1).filter(|&next| seen.insert(next)));
        }
        seen.contains(from)
    };
    imports.iter().filter(leads_back).map(|(from, to)| format!("{from} uses {to}")).collect()
}

/// The imports from a later one of `rows`.
fn upward(code: &Crate, rows: &[&str]) -> Vec<String> {
    let row = |module: &str| {
        let row = rows.iter().position(|row| row.contains(&format!("`{module}`")));
        row.unwrap_or_else(|| panic!("the table lacks {module}"))
    };
    let imports = between_siblings(code).into_iter();
    let top = imports.filter(|(from, _)| !from.contains("::") && from != "unstable");
    top.filter(|(from, to)| row(from) < row(to))
        .map(|(from, to)| format!("{from} uses {to}"))
        .collect()
}

#[test]
fn imports_run_down_the_table_and_in_no_circle() {
    let page = fs::read_to_string(repository("docs/architecture.md")).unwrap();
    let table = page.split("\n## ").next().unwrap().lines().filter(|line| line.starts_with("| `"));
    let rows: Vec<&str> = table.map(|line| line.split('|').nth(1).unwrap()).collect();
    let code = our_crate();
    assert!(between_siblings(&code).contains(&("verify::query".into(), "verify::search".into())));
    assert_eq!([upward(&code, &rows), circles(&code)].concat(), [""; 0]);
}

#[test]
fn each_way_to_import_is_seen() {
    let sample = |a: &str| {
        let text = format!(
            "mod a {{ {a} }} mod b {{ use crate::a::A; pub mod inner {{}} }} mod c {{}}
             pub use b::B as Exported; mod front {{ pub use crate::b::*; }}"
        );
        Crate::read(&|_| text.clone())
    };
    for import in [
        "use crate::b::B;",
        "use crate::{c, b};",
        "use crate::{c::{self, C}, b::{inner::Deep as D}};",
        "use super::b::*;",
        "use super::*;",
        "use crate::Exported;",
        "use crate::front::B;",
        "fn f() { use crate::b::B; }",
        "fn f() -> String { format!(\"{}\", crate::b::g()) }",
        "mod deep { fn f(_: super::super::b::B) {} }",
    ] {
        let code = sample(import);
        assert!(circles(&code).contains(&"a uses b".into()), "{import}");
        assert!(upward(&code, &["`a` `c`", "`b`", "`front`"]).contains(&"a uses b".into()));
    }
    for harmless in [
        "use crate::c::C;",
        "use other::b::B; // crate::b\n",
        "#[cfg(test)] mod tests { use crate::b::B; }",
    ] {
        assert_eq!(circles(&sample(harmless)), [""; 0], "{harmless}");
    }
}

#[test]
fn a_ring_inside_a_folder_is_a_circle_but_a_parent_s_own_item_is_not() {
    let folder = |last: &str| {
        circles(&Crate::read(&|_| {
            format!(
                "mod f {{ pub use x::X; struct Own;
                 mod x {{ use super::y::Y; }} mod y {{ use crate::f::z::Z; }} mod z {{ {last} }} }}"
            )
        }))
    };
    assert_eq!(folder("use super::X;"), ["f::x uses f::y", "f::y uses f::z", "f::z uses f::x"]);
    assert_eq!(folder("use super::Own;"), [""; 0]);
}

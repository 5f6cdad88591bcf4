//! VNN-LIB that we write, as we and others read it.

use std::fs;

use super::{ask, folder_with};

#[test]
fn an_exported_box_loses_no_input_and_holds_the_witness() {
    let folder = folder_with(&["step.txt", "edge.toml"]);
    ask(&folder, "verify step.txt -p edge.toml").exits(1);
    ask(&folder, "property edge.toml --to vnnlib -o e.vnnlib").exits(0);
    let answer = ask(&folder, "verify step.txt -p e.vnnlib --vnncomp").exits(1);
    assert!(!answer.stderr.contains("rounding"), "{}", answer.stderr);

    let after = |text: &str, mark: &str| -> f64 {
        text.split_once(mark).unwrap().1.split_once(')').unwrap().0.parse().unwrap()
    };
    // No float in feet is normalised to this bound, so the box in feet is a little wider.
    let file = fs::read_to_string(folder.path().join("e.vnnlib")).unwrap();
    for point in (0..20).map(|n| after(&file, "(>= X_0 ") - f64::from(n) / 997.0) {
        let narrow = format!("{file}(assert (<= X_0 {point}))").replacen(
            "(>= X_0 ",
            &format!("(>= X_0 {point}))\n;"),
            1,
        );
        fs::write(folder.path().join("point.vnnlib"), narrow).unwrap();
        let answer = ask(&folder, "verify step.txt -p point.vnnlib --vnncomp").exits(1);
        assert_eq!(after(&answer.stdout, "(X_0 "), point);
    }
}

#[test]
fn a_description_cannot_end_its_comment() {
    let folder = folder_with(&["cr.toml"]);
    ask(&folder, "property cr.toml --to vnnlib -o cr.vnnlib").exits(0);
    assert!(ask(&folder, "property cr.vnnlib").exits(0).stdout.contains("one two"));

    let text = "description = \"\\nunits: physical\"\nrequire = 'COC <= 1'\n[[box]]";
    fs::write(folder.path().join("units.toml"), text).unwrap();
    ask(&folder, "property units.toml --to vnnlib -o units.vnnlib").exits(0);
    let read = acasxu::Specification::load(folder.path().join("units.vnnlib")).unwrap();
    assert_eq!(read[0].vnnlib_units.unwrap().to_string(), "normalised");
}

/// nnenum takes an assertion only if it is one closed comparison, or an `or` of `and`s of them.
#[test]
fn the_studys_properties_have_only_the_forms_that_nnenum_reads() {
    let folder = folder_with(&[]);
    for number in 1..=10 {
        let text = ask(&folder, &format!("property phi{number} --to vnnlib")).exits(0).stdout;
        let code =
            text.lines().filter(|line| !line.starts_with(';') && !line.starts_with("(declare"));
        let code = code.collect::<String>().replace('(', " ( ").replace(')', " ) ");
        let letter = |word: &str| match word {
            "(" | ")" | "assert" | "or" | "and" => word.to_owned(),
            "<=" | ">=" => "≤".into(),
            _ if word.starts_with(['X', 'Y']) || word.parse::<f64>().is_ok() => "v".into(),
            _ => panic!("phi{number} has `{word}`"),
        };
        let mut shape =
            code.split_whitespace().map(letter).collect::<String>().replace("(≤vv)", "c");
        for (many, one) in [("cc", "c"), ("(andc)", "a"), ("aa", "a")] {
            while shape.contains(many) {
                shape = shape.replace(many, one);
            }
        }
        assert_eq!(shape.replace("(assertc)", "").replace("(assert(ora))", ""), "", "phi{number}");
    }
}

#[test]
fn what_a_file_cannot_keep_or_we_cannot_read_is_said() {
    let folder = folder_with(&["marabou_query.txt"]);
    fs::write(folder.path().join("curly.toml"), "require = “COC <= 5”\n[[box]]").unwrap();
    ask(&folder, "property curly.toml").fails_with(&["curly.toml:1", "straight quotes"]);
    ask(&folder, "property marabou_query.txt").fails_with(&["Marabou", "VNN-LIB"]);
    fs::write(
        folder.path().join("sum.toml"),
        "regions = '1_1'\nrequire = 'COC - SR <= 5'\n[[box]]",
    )
    .unwrap();
    let notes = ask(&folder, "property sum.toml --to vnnlib").exits(0).stderr;
    assert!(notes.contains("nnenum") && notes.contains("no regions"), "{notes}");
}

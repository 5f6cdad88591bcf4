//! Nothing is written over that the user did not name.

use super::lab::{Lab, assert_has, steps};

#[test]
fn only_run_and_train_replace_a_trained_model() {
    let lab = Lab::new("");
    lab.run("--regions 1_1 --set model.small.trees=9");
    let before = lab.files("data");
    for command in ["report", "plot", "verify", "evaluate", "report --dry-run"] {
        let ran = lab.acasxu(&format!("{command} --demo --regions 1_1"));
        ran.fails_with(&["model small", "trees changed from 9 to 4", "--last", "acasxu run"]);
    }
    // The built-in settings have no such model, and would take it out of the results.
    std::fs::rename(lab.path("pipeline.toml"), lab.path("small.toml")).unwrap();
    for command in ["report", "plot", "simulate"] {
        lab.acasxu(&format!("{command} --demo")).fails_with(&["model small", "--last"]);
    }
    lab.acasxu("report --last").exits(0);
    assert!(lab.files("data") == before);
    let trained = lab.acasxu("train --demo --config small.toml --regions 1_1").exits(0);
    assert_eq!(steps(&trained), ["train small 1_1"]);
}

#[test]
fn a_report_never_passes_over_a_changed_import_and_verify_takes_it_up() {
    let lab = Lab::new("[model.mine]\nimport = 'ready.json'");
    lab.run("--regions 1_1");
    lab.edit("ready.json", "1000.0", "900.0");
    lab.acasxu("report --last").fails_with(&["model mine", "the imported file changed"]);
    assert!(steps(&lab.acasxu("verify --last").exits(0)).contains(&"import mine 1_1"));
}

#[test]
fn an_output_that_was_not_named_takes_a_free_name() {
    let lab = Lab::empty();
    for (line, usual, free) in [
        ("simulate demo --search --count 100", "collisions.csv", "collisions-2.csv"),
        ("plot demo --region 1_1 --resolution 9", "map.png", "map-2.png"),
    ] {
        lab.write(usual, "mine");
        let ran = lab.acasxu(line).exits(0);
        assert_has(&(ran.stdout + &ran.stderr), &[free]);
        assert!(lab.read(usual) == "mine" && lab.path(free).exists());
    }
}

#[test]
#[cfg(unix)]
fn a_file_that_is_written_again_keeps_its_mode() {
    use std::os::unix::fs::PermissionsExt;

    let lab = Lab::new("");
    lab.edit("pipeline.toml", "map = []", "map = [{name = 'm', resolution = 9}]");
    let write = |threshold: &str, trees: u8| {
        lab.edit("ready.json", "1000.0", threshold);
        lab.acasxu("convert ready.json -o p.acasxu --outputs costs").exits(0);
        lab.run(&format!("--regions 1_1 --set model.small.trees={trees}"));
    };
    write("1000.0", 2);
    let names = ["p.acasxu", "data/report.html", "data/summary.md", "data/maps/m.svg"];
    // An edited report is moved aside before it is written again.
    lab.write("data/summary.md", "my notes");
    let before = names.map(|name| lab.read(name));
    for name in names {
        std::fs::set_permissions(lab.path(name), PermissionsExt::from_mode(0o640)).unwrap();
    }
    write("900.0", 3);
    for (name, before) in names.into_iter().zip(before) {
        assert_ne!(lab.read(name), before);
        assert_eq!(
            lab.path(name).metadata().unwrap().permissions().mode() & 0o777,
            0o640,
            "{name}"
        );
    }
}

#[test]
fn a_flag_reaches_what_it_names_or_is_refused() {
    let lab = Lab::new("");
    for command in ["verify", "plot"] {
        let flags = "--advisory-order COC,SL,SR,WL,WR --set model.mine.import=ready.json";
        lab.acasxu(&format!("{command} --demo {flags}")).fails_with(&["--advisory-order"]);
    }
    let both = "run --networks . --set networks.files={region}.onnx";
    lab.acasxu(both).fails_with(&["networks.files", "--networks"]);
    assert!(!lab.path("data").exists());
    lab.run("");
    lab.acasxu("plot --demo --regions 3_3 --psi 90deg --resolution 9 -o b.svg").exits(0);
    let picture = lab.read("b.svg");
    assert!(picture.contains("3_3") && !picture.contains("1_1"));
}

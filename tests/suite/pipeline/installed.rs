//! The program away from its repository, and its manners in a shell.

use std::process::Stdio;

use super::lab::{Lab, assert_has, steps};
use crate::support::{Exited, repository};

#[test]
fn init_writes_the_built_in_study_and_keeps_edits() {
    let lab = Lab::empty();
    let quick = "--regions 3_3 --samples 2000 --set model.paper.trees=3";
    lab.run(quick);
    assert_eq!(lab.results().model_names(), ["paper", "repaired"]);
    let written = lab.acasxu("init").exits(0).stdout.lines().count();
    let presets = Vec::from_iter(repository("configs").read_dir().unwrap().map(Result::unwrap));
    assert_eq!(written, 11 + presets.len());
    for preset in presets {
        let name = format!("configs/{}", preset.file_name().display());
        assert_eq!(lab.read(&name), std::fs::read_to_string(preset.path()).unwrap());
        lab.acasxu(&format!("run --dry-run --config {name}")).exits(0);
    }
    let ours = std::fs::read_to_string(repository("pipeline.toml")).unwrap();
    let mirror = "    \"../shared/networks\",\n";
    assert!(ours.contains(mirror) && !lab.results().config.contains("shared"));
    assert_eq!(lab.read("pipeline.toml"), ours.replace(mirror, ""));
    assert!(steps(&lab.run(quick)).is_empty());
    lab.write("pipeline.toml", "seed = 2");
    assert_has(&lab.acasxu("init").exits(0).stderr, &["pipeline.toml differs"]);
    assert_eq!(lab.read("pipeline.toml"), "seed = 2");
}

#[test]
fn every_command_has_examples_and_completions() {
    let lab = Lab::empty();
    let help = lab.acasxu("--help").exits(0).stdout;
    assert_has(&help, &["Run the study:\n  init ", "Other commands:\n  property "]);
    let listed = help.lines().take_while(|&line| line != "Options:");
    let commands = listed.filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
    let commands: Vec<&str> = commands.filter(|name| !["", "help"].contains(name)).collect();
    assert!(commands.contains(&"run"));
    for shell in ["bash", "zsh", "fish"] {
        assert_has(&lab.acasxu(&format!("completions {shell}")).exits(0).stdout, &commands);
    }
    for name in commands {
        let brief = lab.acasxu(&format!("{name} -h")).exits(0).stdout;
        assert!(brief.lines().count() <= 40, "it should fit a screen:\n{brief}");
        assert_has(
            &lab.acasxu(&format!("{name} --help")).exits(0).stdout,
            &["Example", &format!(" acasxu {name}")],
        );
    }
}

#[test]
fn no_color_wins_even_where_colour_is_forced() {
    let lab = Lab::new("");
    let has_colour = |no_color: &str| {
        let mut command = lab.command("run --demo --regions 1_1");
        let ran = Exited::of(command.env("CLICOLOR_FORCE", "1").env("NO_COLOR", no_color)).exits(0);
        [ran.stdout.contains('\x1b'), ran.stderr.contains('\x1b')]
    };
    assert_eq!([has_colour(""), has_colour("1")], [[true; 2], [false; 2]]);
}

#[test]
fn a_closed_pipe_is_no_error() {
    let lab = Lab::new("");
    for line in ["run --demo", "run --demo --dry-run", "completions bash", "--help"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut command = lab.command(line);
        command.stdin(Stdio::null()).stdout(writer.try_clone().unwrap()).stderr(writer);
        assert_eq!(command.status().unwrap().code(), Some(0), "{line}");
    }
    assert_eq!(lab.results().models.len(), 2);
}

//! How the help is laid out: the commands by use, and `-h` on one screen.

use std::fmt::Write;

use clap::Command;

/// A command that is in no group is listed with the last.
const GROUPS: [(&str, &str); 5] = [
    ("Run the study", "init run sweep"),
    ("Run one stage of it", "fetch sample train report"),
    ("Examine your model, or those of the study", "evaluate verify simulate plot explore"),
    ("Work on a model", "inspect predict reach range robustness repair convert"),
    ("Other commands", ""),
];

/// The flags that `-h` shows, for the commands with too many. `--help` shows them all.
const BRIEF: [(&str, &str); 14] = [
    ("run", "json regions config out networks samples set last dry-run force demo executor"),
    ("verify", "json raw violations region property timeout"),
    ("simulate", "encounters count noise guard json search output"),
    ("reach", "v-own v-int vertical guard timeout json rows output"),
    ("plot", "output property region psi show over width"),
    ("evaluate", "region json config out networks regions samples set last demo"),
    ("sweep", "vary config out regions samples set dry-run demo executor"),
    ("inspect", "json region input-order advisory-order outputs"),
    ("predict", "raw json region input-order advisory-order outputs"),
    ("convert", "output to raw highest-wins json region"),
    ("range", "box property json region timeout"),
    ("repair", "output json region property timeout"),
    ("property", "to units model region output properties vnnlib-units"),
    ("robustness", "labels limit epsilon clip radius rows json timeout"),
];

pub(super) fn arranged(root: Command) -> Command {
    let template = format!(
        "{{about-with-newline}}\n{{usage-heading}} {{usage}}\n{}\n{}\n{{options}}{{after-help}}",
        commands(&root),
        heading(&root, "Options")
    );
    root.help_template(template).mut_subcommands(shortened)
}

fn heading(root: &Command, text: &str) -> String {
    let style = root.get_styles().get_header();
    format!("{style}{text}:{style:#}")
}

fn commands(root: &Command) -> String {
    let mut left: Vec<&Command> = root.get_subcommands().filter(|c| !c.is_hide_set()).collect();
    let width = left.iter().map(|command| command.get_name().len()).max().unwrap_or(0);
    let (mut text, bold) = (String::new(), root.get_styles().get_literal());
    for (title, names) in GROUPS {
        let place = |command: &&Command| names.split(' ').position(|n| n == command.get_name());
        let mut group: Vec<_> =
            left.extract_if(.., |command| names.is_empty() || place(command).is_some()).collect();
        group.sort_by_key(place);
        let _ = writeln!(text, "\n{}", heading(root, title));
        for command in group {
            let (name, about) = (command.get_name(), command.get_about().cloned());
            let _ = writeln!(text, "  {bold}{name:width$}{bold:#}  {}", about.unwrap_or_default());
        }
    }
    text
}

fn shortened(command: Command) -> Command {
    let Some((_, shown)) = BRIEF.iter().find(|each| each.0 == command.get_name()) else {
        return command;
    };
    let is_shown = |long: &str| shown.split(' ').any(|flag| flag == long);
    let examples = command.get_after_help().cloned().unwrap_or_default();
    let more = format!("`acasxu {} --help` has more options.\n\n{examples}", command.get_name());
    command.after_help(more).after_long_help(examples).mut_args(|arg| {
        let is_rare = arg.get_long().is_some_and(|long| !is_shown(long));
        arg.hide_short_help(is_rare)
    })
}

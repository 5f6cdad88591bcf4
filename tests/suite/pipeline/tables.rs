//! The tables of a run: on the terminal, in Markdown and in LaTeX.

use std::process::Command;

use super::lab::{Lab, assert_has};
use crate::support::Exited;

const ODD: &str = "[x](y) <b>_a_ *b* `c` ``` $d$ &amp; | #1 50% {e} ~^\\ \"ą中\" www.f.org";

/// A run with a violated property of this name.
fn with_odd_name() -> Lab {
    let lab = Lab::new("[model.my_own_]\nimport = 'ready.json'\nregions = '1_1'");
    lab.write(&format!("odd/{ODD}.toml"), "require = 'advisory is WL'\n[[box]]\nrho = [0, 9000]");
    lab.edit("pipeline.toml", "[\"phi1\", \"phi3\"]", "['phi1', 'phi9', 'odd']");
    lab.run("");
    lab
}

pub fn words(text: &str) -> String {
    text.replace('|', " ").split_whitespace().collect::<Vec<_>>().join(" ")
}

#[test]
fn names_stay_text_in_the_summary() {
    let lab = with_odd_name();
    let escaped = r#"\[x\](y) \<b\>\_a\_ \*b\* \`c\` \`\`\` \$d\$ \&amp; \| \#1 50% {e} \~^\\ "ą中" www\.f.org"#;
    let summary = lab.read("data/summary.md");
    assert_has(&summary, &[escaped, "## Accuracy of my_own\\_", "| 1_1 "]);
    assert!(!summary.contains("<b>"), "{summary}");

    lab.write("fence.sh", "printf '```\\n# no heading\\n'; exit 1");
    let failing = "[model.bad]\nlearner = 'command'\ncommand = ['sh', 'fence.sh', '{model}']";
    lab.write("pipeline.toml", format!("{}\n{failing}", lab.read("pipeline.toml")));
    lab.acasxu("run --demo").exits(2);
    assert_has(&lab.read("data/summary.md"), &["````text\n", "| ```\n", "\n````\n"]);
}

#[test]
fn a_run_ends_with_about_twenty_lines_and_the_verdicts_first() {
    let lab = Lab::empty();
    let printed =
        lab.run("--regions 1_1,3_3 --samples 3000 --set model.paper.trees=3 --set map=[]").stdout;
    assert!(printed.starts_with("Verdicts in regions 1_1, 3_3\n"), "{printed}");
    assert!(printed.lines().count() <= 26, "{printed}");
    assert_has(&printed, &["not the authors' own", "same alert"]);
    let summary = lab.read("data/summary.md");
    for word in ["held", "pass", "proved", "worst recall"] {
        assert!(!printed.contains(word) && !summary.contains(word), "{word}");
    }

    let results = lab.results();
    let mut recalls = Vec::new();
    let (mut same, mut alerts) = (0, 0);
    for model in results.models_named("paper") {
        for (at, row) in model.evaluation.as_ref().unwrap().confusion.iter().enumerate() {
            let (name, rows) = (acasxu::Advisory::ALL[at], row.iter().sum::<usize>());
            let words = format!("{name} in {}: {} of {rows}", model.region, row[at]);
            recalls
                .extend((rows > 0).then(|| (1_000_000 * row[at] / rows, usize::MAX - rows, words)));
            (same, alerts) = if at > 0 { (same + row[at], alerts + rows) } else { (same, alerts) };
        }
    }
    let lowest = recalls.into_iter().min().unwrap().2;
    assert_has(&words(&printed), &[&format!("paper {:.4}", same as f64 / alerts as f64), &lowest]);
}

#[test]
fn table_3_has_times_and_memory_and_only_the_published_columns_that_compare() {
    let lab = Lab::new("");
    lab.run("--set verify.properties=[1,9]");
    let summary = words(&lab.read("data/summary.md"));
    assert_has(
        &summary,
        &["published holds - 0 - violated - 1 - seconds - 1 - memory, MB - 208 -"],
    );
    let seconds = summary.split_once(" seconds ").unwrap().1.split(' ').take(3);
    assert!(seconds.map(|cell| cell.parse::<f64>().unwrap()).all(|time| time > 0.0), "{summary}");
    if cfg!(target_os = "linux") {
        let peaks = lab.results().verdicts.into_iter().map(|each| each.peak_bytes.unwrap());
        let megabytes = peaks.max().unwrap() as f64 / 1e6;
        assert!((2.0..200.0).contains(&megabytes));
        assert_has(&summary, &[&format!(" {megabytes:.0} published")]);
    }
    lab.run("--set verify.properties=[1,3]");
    assert!(!lab.read("data/summary.md").contains("published"));
}

/// The text of a document with every `.tex` file of `folder`, none of which may pass the margin.
pub fn typeset(lab: &Lab, folder: &str, packages: &str) -> String {
    let names =
        lab.files(folder).into_keys().filter(|name| name.ends_with(".tex") && !name.contains('/'));
    let inputs: String =
        names.map(|name| format!("\\input{{{folder}/{name}}}\\clearpage\n")).collect();
    let head = format!("\\documentclass{{article}}\\usepackage{{{packages}}}");
    lab.write("paper.tex", format!("{head}\\begin{{document}}\n{inputs}\\end{{document}}\n"));
    let run = |program: &str, words: &[&str]| {
        Exited::of(Command::new(program).args(words).current_dir(lab.path(""))).exits(0).stdout
    };
    let log = run("pdflatex", &["-interaction=nonstopmode", "-no-shell-escape", "paper.tex"]);
    assert!(!log.contains("Float too large"), "{log}");
    assert!(!packages.contains("graphicx") || !log.contains("Overfull"), "{log}");
    words(&run("pdftotext", &["-layout", "paper.pdf", "-"]))
}

#[test]
#[ignore = "needs pdflatex with booktabs, and pdftotext"]
fn every_table_compiles_as_latex_and_names_stay_text() {
    let lab = with_odd_name();
    typeset(&lab, "data/tables", "booktabs");
    let text = typeset(&lab, "data/tables", "booktabs,graphicx");
    assert_has(&text, &["[x](y)", "*b*", "$d$ &amp;", "#1 50% {e}", "(U+4E2D)", "not ACAS Xu"]);
    let headings = lab.read("data/summary.md").matches("\n## ").count();
    assert_eq!(lab.files("data/tables").len(), headings);
    let accuracy = lab.results().models[0].evaluation.as_ref().unwrap().accuracy;
    assert_has(&text, &[&format!("{accuracy:.4}"), &format!("Table {headings}:")]);
}

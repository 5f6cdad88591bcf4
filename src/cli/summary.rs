//! What the pipeline's commands print: the plan, and the results.

use console::style;

use super::{Exit, output};
use crate::error::Result;
use crate::pipeline::{self, Ran, Stage, Study, summary};
use crate::report::{self, Table};
use crate::results::DEMO_NOTICE;

const WIDTH: usize = 100;

pub(super) fn print_plan(study: &Study, goal: Stage) -> Result<Exit> {
    let mut lines = pipeline::plan_lines(&pipeline::plan(study, goal, &super::progress::remark)?);
    if lines.is_empty() {
        lines.push("Everything is up to date.".into());
    }
    print_lines(lines, study.request.demo)
}

pub(super) fn print_lines(lines: Vec<String>, demo: bool) -> Result<Exit> {
    let mut lines = demo.then(|| DEMO_NOTICE.into()).into_iter().chain(lines);
    lines.try_for_each(output::print).map(|()| Exit::Done)
}

pub(super) fn print_results(study: &Study, goal: Stage, ran: &Ran) -> Result<()> {
    let closing = summary::closing_lines(study, goal, ran);
    print_tables(&summary::tables(goal, ran), closing, study.request.demo)
}

pub(super) fn print_tables(tables: &[Table], closing: Vec<String>, demo: bool) -> Result<()> {
    let mut parts: Vec<String> = tables.iter().map(text).chain(closing).collect();
    parts.extend(demo.then(|| style(DEMO_NOTICE).yellow().bold().to_string()));
    if parts.is_empty() { Ok(()) } else { output::print(parts.join("\n\n")) }
}

pub(super) fn text(table: &Table) -> String {
    let mut lines = vec![style(&table.title).bold().to_string()];
    for (number, cells) in table.map_cells(report::on_one_line).padded().iter().enumerate() {
        let line = cells.join("  ").trim_end().to_owned();
        lines.push(if number == 0 { style(line).underlined().to_string() } else { line });
    }
    for note in &table.notes {
        lines.push(
            style(format!(
                "- {}",
                report::wrap(&report::on_one_line(note), WIDTH - 2).join("\n  ")
            ))
            .dim()
            .to_string(),
        );
    }
    lines.join("\n")
}

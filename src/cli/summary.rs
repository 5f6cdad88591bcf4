//! What the pipeline's commands print: the plan, and the results.

use console::style;
use indexmap::{IndexMap, IndexSet};

use super::output;
use crate::acas::Region;
use crate::error::Result;
use crate::pipeline::{Part, Ran, Stage, Step, Study};
use crate::report::{self, Table, region_list};
use crate::results::{DEMO_NOTICE, Results};

const WIDTH: usize = 100;
/// The rest of a longer list of violations is left to `summary.md`.
const MOST_VIOLATIONS: usize = 12;

pub(super) fn print_plan(study: &Study, stage: Stage, part: Part) -> Result<()> {
    if study.demo {
        output::print(DEMO_NOTICE)?;
    }
    let steps = study.plan(stage, part)?;
    if steps.is_empty() {
        return output::print("Everything is up to date.");
    }
    plan_lines(&steps).into_iter().try_for_each(output::print)
}

/// A line for each action and reason, with the regions and the properties that share it.
pub(super) fn plan_lines(steps: &[Step]) -> Vec<String> {
    let mut groups: IndexMap<_, (IndexSet<Region>, IndexSet<&str>)> = IndexMap::new();
    for step in steps {
        let (regions, properties) = groups.entry((&step.action, &step.reason)).or_default();
        regions.extend(step.region);
        properties.extend(step.property.as_deref());
    }
    let line = |((action, reason), (regions, mut properties)): (
        (&String, _),
        (IndexSet<_>, IndexSet<&str>),
    )| {
        let mut line = action.clone();
        if !properties.is_empty() {
            properties.sort_by_key(|name| (name.len(), *name));
            line += &format!(" ({})", Vec::from_iter(properties).join(", "));
        }
        if !regions.is_empty() {
            line += &format!(" in {}", region_list(&Vec::from_iter(regions)));
        }
        format!("{line}: {reason}")
    };
    groups.into_iter().map(line).collect()
}

/// Says what was assumed of imported models, and what is amiss.
pub(super) fn warn(results: &Results) {
    let notes = results.models.iter().flat_map(|m| m.notes.iter().map(move |note| (&m.name, note)));
    for (name, note) in IndexSet::<_>::from_iter(notes) {
        output::note(format_args!("model {name}: {note}"));
    }
    report::caveats(results).iter().for_each(output::warn);
}

pub(super) fn print_results(study: &Study, stage: Stage, part: Part, ran: &Ran) -> Result<()> {
    let results = &ran.results;
    let mut parts = Vec::new();
    let tables = match stage {
        Stage::Fetch if study.demo => {
            parts.push("The demo needs no networks.".into());
            Vec::new()
        }
        Stage::Fetch => {
            let regions: Vec<Region> = results.networks.keys().copied().collect();
            parts.push(format!("The networks of {} are in place.", region_list(&regions)));
            Vec::new()
        }
        Stage::Sample => vec![report::sample_table(results)],
        _ if matches!(part, Part::Shard(_)) => {
            let regions = region_list(&results.regions());
            parts
                .push(format!("This shard has {regions}. When all have ended, run with --gather."));
            Vec::new()
        }
        _ if !ran.reported => Vec::new(),
        Stage::Train => vec![report::comparison(results), report::repair_table(results)],
        Stage::Evaluate => {
            let each =
                results.model_names().into_iter().map(|name| report::accuracy_table(results, name));
            each.chain([report::comparison(results)]).collect()
        }
        Stage::Verify => vec![violations(results), report::table_3(results)],
        Stage::Plot => {
            parts.extend(
                results.maps.iter().map(|file| study.out().join(file).display().to_string()),
            );
            Vec::new()
        }
        Stage::Report => {
            let (compared, repaired) = (report::comparison(results), report::repair_table(results));
            vec![compared, violations(results), repaired, report::table_3(results)]
        }
    };
    parts.extend(tables.iter().filter(|table| !table.rows.is_empty()).map(text));
    if ran.reported && stage != Stage::Plot {
        let out = study.out().display();
        parts.push(format!("{out} holds report.html, summary.md, results.json and verdicts.csv."));
    }
    if study.demo {
        parts.push(style(DEMO_NOTICE).yellow().bold().to_string());
    }
    if parts.is_empty() { Ok(()) } else { output::print(parts.join("\n\n")) }
}

fn violations(results: &Results) -> Table {
    let mut table = report::violation_table(results);
    if table.rows.len() > MOST_VIOLATIONS {
        let more = table.rows.drain(MOST_VIOLATIONS..).count();
        table.notes.insert(0, format!("summary.md lists {more} more."));
    }
    table
}

pub(super) fn text(table: &Table) -> String {
    let mut lines = vec![style(&table.title).bold().to_string()];
    for (number, cells) in table.padded().iter().enumerate() {
        let line = cells.join("  ").trim_end().to_owned();
        lines.push(if number == 0 { style(line).underlined().to_string() } else { line });
    }
    for note in &table.notes {
        lines.push(
            style(format!("- {}", report::wrap(note, WIDTH - 2).join("\n  "))).dim().to_string(),
        );
    }
    lines.join("\n")
}

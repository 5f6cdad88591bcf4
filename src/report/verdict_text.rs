//! Verdicts, ranges and repairs as text.

use acasxu_core::{Interval, Stats, Violations};
use acasxu_domain::numbers::{self, between, counted, duration, percent, precise, precise_share};
use acasxu_formats::Shortest;
use acasxu_formats::properties::vnnlib::Network;

use super::phrases;
use super::phrases::Wording;
use crate::operations::{Checked, Override, RangeRecord, Repaired, Verification};
use crate::results::{Answer, VerdictRecord};

/// One of the verdicts of `found`, with its witness and its figures.
pub fn verdict(checked: &Checked, found: &Verification, with_stats: bool) -> String {
    let wording = found.raw_inputs.map_or(Wording::AcasXu, |_| Wording::Numbered);
    let Checked { record, violations, networks, .. } = checked;
    let VerdictRecord { property, verdict, reason, .. } = record;
    let region = record.region.filter(|_| found.is_per_region).map(|at| format!(" in {at}"));
    let region = region.unwrap_or_default();
    let mut lines =
        vec![format!("{property}{region}: {} ({})", verdict.name(), duration(record.seconds))];
    let mut add = |label: &str, text: String| lines.push(format!("  {label:<9}{text}"));
    if let Some(reason) = reason {
        add(if *verdict == Answer::Unknown { "because" } else { "vacuous" }, reason.clone());
    }
    if let Some(file) = &record.proof {
        add("proof", file.clone());
    } else if let Some(why) = &record.no_proof {
        add("proof", format!("none, as {why}"));
    }
    if let Some(share) = record.proved_share.filter(|&share| share > 0.0) {
        // Rounded down, so that an unfinished proof never reads as 100%.
        let share = (share * 1e4).floor().min(9999.0) / 1e4;
        add("proved", format!("at least {} of the box", percent(share)));
    }
    if let Some(witness) = &record.witness {
        let (costs, tie) = (witness.costs(), if witness.tie { ", a tie" } else { "" });
        if networks.is_empty() {
            add("witness", wording.input(&witness.input));
            add("outputs", format!("{}{tie}", wording.outputs(&costs)));
        }
        for Network { name, inputs, outputs, .. } in networks {
            add("witness", format!("{name}: {}", wording.input(&witness.input[inputs.clone()])));
            add("outputs", format!("{name}: {}{tie}", wording.outputs(&costs[outputs.clone()])));
        }
        match witness.oracle_violates {
            Some(true) => add("oracle", "also violates the property at this input".into()),
            Some(false) => add("oracle", "meets the property at this input".into()),
            None => {}
        }
    }
    if let Some(Violations {
        boxes,
        complete,
        obstacle,
        share,
        estimate,
        worst_margin,
        worst_input,
    }) = violations
    {
        let rest = if *complete { "" } else { " so far; the list is not complete" };
        let found = format!("{} of the box, in {} boxes{rest}", precise_share(*share), boxes.len());
        add("share", obstacle.as_ref().map_or(found, |why| format!("not measured, as {why}")));
        if let Some(found) = estimate {
            add("estimate", format!("{} of the box; this is not proved", numbers::estimate(found)));
        }
        add(
            "margin",
            format!(
                "{} at worst, at {}",
                between(*worst_margin, precise),
                wording.input(worst_input)
            ),
        );
    }
    if with_stats {
        let Stats { nodes, depth, trees, leaves } = record.stats;
        let mattered = (trees > 0).then(|| format!("; {trees} trees and {leaves} leaves mattered"));
        add("search", format!("{nodes} nodes, depth {depth}{}", mattered.unwrap_or_default()));
    }
    lines.join("\n")
}

/// The ranges, under a heading for each box.
pub(crate) fn ranges(records: &[RangeRecord]) -> String {
    let span = |ends: Interval| format!("{} to {}", Shortest(ends.lo), Shortest(ends.hi));
    let mut lines = Vec::new();
    for same_box in records.chunk_by(|a, b| a.inputs == b.inputs) {
        lines.push(format!("Over {}:", phrases::sides(&same_box[0].inputs)));
        for RangeRecord {
            output, exact, finished, bounds, reached, lowest_at, highest_at, ..
        } in same_box
        {
            let (bounds, reached) = (span(*bounds), span(*reached));
            lines.push(match exact {
                true => format!("{output}: {bounds}"),
                false if *finished => {
                    format!(
                        "{output}: within {bounds}, which allows for rounding; {reached} is reached"
                    )
                }
                false => {
                    format!(
                        "{output}: within {bounds}; {reached} was reached before the budget ran out"
                    )
                }
            });
            lines.push(format!("  lowest at  {}", phrases::input(lowest_at)));
            lines.push(format!("  highest at {}", phrases::input(highest_at)));
        }
    }
    lines.join("\n")
}

/// What a repair changed, and the verdicts on the model that it wrote.
pub(crate) fn repair(Repaired { file, changes, verdicts, .. }: &Repaired) -> String {
    let mut lines = vec![match (changes.added_trees, changes.training_rounds) {
        (0, 0) => format!("No property is violated, so {file} is the same model."),
        (0, rounds) => format!(
            "Wrote {file} after {} of training. The advisory changes on {} of the domain,\n\
             also where no property was violated. Shares are 95% intervals, from random inputs.",
            counted(rounds, "round"),
            precise_share(changes.changed_share)
        ),
        (trees, _) => format!(
            "Wrote {file} with {}. The advisory changes on {} of the domain,\n\
             and it is proved to change only where a property was violated.",
            counted(trees, "more tree"),
            precise_share(changes.changed_share)
        ),
    }];
    let sampled = changes.changed_estimate.iter().map(numbers::estimate);
    lines.extend(sampled.map(|share| format!("Random inputs put that share at {share}.")));
    let added = changes.added_advisories.iter();
    lines.extend(added.map(|advisory| format!("The model lacked {advisory}, which was added.")));
    for VerdictRecord { property, verdict, vacuous, .. } in verdicts {
        let share = changes.changed_share_by_property[property];
        let vacuous = if *vacuous { " (vacuous)" } else { "" };
        let changed = match share.hi {
            0.0 => String::new(),
            _ => format!("; the advisory changes on {} of its box", precise_share(share)),
        };
        let sampled = changes.changed_estimate_by_property.get(property).map(numbers::estimate);
        let sampled = sampled.map_or(String::new(), |share| format!(", estimated at {share}"));
        lines.push(format!("{property}: {}{vacuous}{changed}{sampled}", verdict.name()));
    }
    for Override { property, violating, tried, input } in changes.overrides.iter().flatten() {
        lines.push(format!(
            "The repair overrides the oracle, which itself violates {property} at {violating} of \
             {tried} repaired inputs tried,\nsuch as {}.",
            phrases::input(input)
        ));
    }
    lines.join("\n")
}

//! Verdicts as text.

use std::io::{self, Write};

use super::Checked;
use crate::acas::Input;
use crate::acas::specification::Units;
use crate::cli::wording::{self, between, number, percent};
use crate::formats::Shortest;
use crate::formats::properties::vnnlib;
use crate::results::{Answer, VerdictRecord};
use crate::verify::{Stats, Violations};

pub(super) fn verdict((record, violations): &Checked, with_stats: bool) -> String {
    let VerdictRecord { property, verdict, reason, .. } = record;
    let mut lines =
        vec![format!("{property}: {} ({})", verdict.name(), wording::seconds(record.seconds))];
    let mut add = |label: &str, text: String| lines.push(format!("  {label:<9}{text}"));
    if let Some(reason) = reason {
        add(if *verdict == Answer::Unknown { "because" } else { "vacuous" }, reason.clone());
    }
    if let Some(share) = record.proved_share.filter(|&share| share > 0.0) {
        // Rounded down, so that an unfinished proof never reads as 100%.
        let share = (share * 1e4).floor().min(9999.0) / 1e4;
        add("proved", format!("at least {} of the box", percent(share)));
    }
    if let Some(witness) = &record.witness {
        add("witness", wording::input(&witness.input));
        let tie = if witness.tie { ", a tie" } else { "" };
        add("outputs", format!("{}{tie}", wording::costs(&witness.costs())));
        match witness.oracle_violates {
            Some(true) => add("oracle", "violates it there too: the fault is inherited".into()),
            Some(false) => add("oracle", "meets it there: the fault is learned".into()),
            None => {}
        }
    }
    if let Some(Violations { boxes, complete, share, worst_margin, worst_input }) = violations {
        let rest = if *complete { "" } else { " so far; the budget ran out" };
        add(
            "share",
            format!("{} of the box, in {} boxes{rest}", between(*share, percent), boxes.len()),
        );
        add(
            "margin",
            format!(
                "{} at worst, at {}",
                between(*worst_margin, number),
                wording::input(worst_input)
            ),
        );
    }
    if with_stats {
        let Stats { nodes, depth, trees, leaves } = record.stats;
        add(
            "search",
            format!("{nodes} nodes, depth {depth}; {trees} trees and {leaves} leaves mattered"),
        );
    }
    lines.join("\n")
}

/// The answer as VNN-COMP writes it. The format has no place for vacuity, so that is a warning.
pub(super) fn competition(record: &VerdictRecord, units: Units) -> String {
    if let Some(reason) = record.reason.as_ref().filter(|_| record.vacuous) {
        crate::cli::output::warn(format_args!("the verdict is vacuous: {reason}"));
    }
    match (&record.witness, record.verdict) {
        (Some(witness), _) => {
            let (input, output) = units.express(&witness.input, &witness.costs());
            vnnlib::answer(&input, &output)
        }
        (None, Answer::Holds) => "unsat".to_owned(),
        (None, _) => "unknown".to_owned(),
    }
}

/// A row of CSV for each violating box. Both ends of a side belong to it.
pub(super) fn boxes(checked: &[Checked], out: &mut dyn Write) -> io::Result<()> {
    let mut table = csv::Writer::from_writer(out);
    let ends = Input::ALL.iter().flat_map(|input| [format!("{input}_min"), format!("{input}_max")]);
    table.write_record(["property".to_owned()].into_iter().chain(ends))?;
    for (record, violations) in checked {
        for inputs in violations.iter().flat_map(|violations| &violations.boxes) {
            let ends =
                inputs.iter().flat_map(|side| [side.lo, side.hi]).map(|x| Shortest(x).to_string());
            table
                .write_record([crate::files::csv_text(&record.property)].into_iter().chain(ends))?;
        }
    }
    table.flush()
}

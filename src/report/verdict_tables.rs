//! The paper's Table 3 beside ours, and the list of violations.

use super::Table;
use crate::acas::{Advisory, Input, Region};
use crate::numbers::{self, NONE, several};
use crate::plot::property_symbol;
use crate::results::{Answer, PropertyRecord, Results, VerdictRecord};
use crate::space::Interval;

/// Table 3 of arXiv:2105.02595 as printed, for φ1 to φ10. It is shown, and never computed with.
const PUBLISHED: [(&str, [u32; 10]); 3] = [
    ("pass", [45, 36, 42, 42, 1, 0, 0, 1, 0, 1]),
    ("fail", [0, 4, 0, 0, 0, 1, 1, 0, 1, 0]),
    ("seconds", [35, 24, 26, 26, 1, 1, 26, 634, 1, 1]),
];

type Counts = fn(&VerdictRecord) -> bool;

/// The rows for each model: a label, which verdicts count, and whether it is shown when none does.
const ROWS: [(&str, Counts, bool); 4] = [
    ("holds", |record| record.verdict == Answer::Holds, true),
    ("of which vacuous", |record| record.verdict == Answer::Holds && record.vacuous, false),
    ("violated", |record| record.verdict == Answer::Violated, true),
    ("unknown", |record| record.verdict == Answer::Unknown, false),
];

/// For each model and property, how many regions have each verdict; then the published counts.
pub(crate) fn table_3(results: &Results) -> Table {
    let mut table = Table::new("Verdicts, beside the published Table 3", &["model", "pairs"], &[]);
    table.header.extend(results.properties.iter().map(|each| property_symbol(&each.name)));
    table.header.push("all".into());
    for name in results.model_names() {
        let all: Vec<&VerdictRecord> = results.verdicts_on(name).collect();
        let of = |each: &PropertyRecord| {
            all.iter().copied().filter(|v| v.property == each.name).collect()
        };
        let columns: Vec<Vec<_>> = results.properties.iter().map(of).chain([all.clone()]).collect();
        let mut shown_name = name.to_owned();
        let mut add = |label: &str, cell: &dyn Fn(&[&VerdictRecord]) -> String| {
            let cells = columns.iter().map(|of| if of.is_empty() { NONE.into() } else { cell(of) });
            let labels = [std::mem::take(&mut shown_name), label.into()];
            table.rows.push(labels.into_iter().chain(cells).collect());
        };
        for (label, counts, always) in ROWS.into_iter().filter(|_| !all.is_empty()) {
            if always || all.iter().any(|record| counts(record)) {
                add(label, &|of| of.iter().filter(|record| counts(record)).count().to_string());
            }
        }
        if !all.is_empty() {
            add("seconds", &|of| numbers::seconds(of.iter().map(|record| record.seconds).sum()));
        }
    }
    if !table.rows.is_empty() {
        table.notes = our_notes(results);
        add_published(&mut table, results);
    }
    table
}

fn our_notes(results: &Results) -> Vec<String> {
    let mut notes = Vec::new();
    let is_vacuous =
        |name: &&str| results.verdicts.iter().any(|v| v.vacuous && v.property == *name);
    let vacuous = results.properties.iter().map(|each| each.name.as_str()).filter(is_vacuous);
    let vacuous: Vec<String> = vacuous.map(property_symbol).collect();
    if !vacuous.is_empty() {
        notes.push(format!(
            "A vacuous verdict ({}) says nothing about what the model learned: it bounds a cost \
             where the model has only class scores, or it rests on an advisory that the model \
             never gives.",
            vacuous.join(", ")
        ));
    }
    if results.models.iter().any(|model| model.trees.is_none()) {
        notes.push("A network is only sampled, so its verdict is never `holds`.".into());
    }
    notes
}

fn add_published(table: &mut Table, results: &Results) {
    let column = |each: &PropertyRecord| {
        let number: usize = each.name.strip_prefix("phi")?.parse().ok()?;
        each.published.then(|| number - 1)
    };
    let columns: Vec<Option<usize>> = results.properties.iter().map(column).collect();
    if columns.iter().all(Option::is_none) {
        table.title = "Verdicts".into();
        return;
    }
    for (row, (label, values)) in PUBLISHED.into_iter().enumerate() {
        let total: u32 = columns.iter().flatten().map(|&column| values[column]).sum();
        let cells = columns.iter().map(|at| at.map_or(NONE.into(), |at| values[at].to_string()));
        let labels = [if row == 0 { "published" } else { "" }.into(), label.into()];
        table.rows.push(labels.into_iter().chain(cells).chain([total.to_string()]).collect());
    }
    let (ours, all) = (results.regions().len(), Region::all().count());
    let mut scope =
        "The published rows are for the authors' models of all 45 regions, on one core".to_owned();
    if results.demo {
        scope += ". Ours are for the demo, which is not ACAS Xu, so they cannot be compared";
    } else if ours < all {
        scope += &format!("; ours cover {}", several(ours, "region"));
    }
    table.notes.push(scope + ". Verdicts belong to the trained model, so ours may differ.");
    table.notes.push(
        "They are quoted as printed: 40 outcomes for φ2 on 36 models, where the authors' own \
         results.csv has 36 passes and no failure. Their φ1 was checked on softmax outputs, which \
         never pass 1."
            .into(),
    );
    if results.models.iter().any(|model| model.source == "boosted") {
        table.notes.push(
            "At its defaults, the `boosted` learner makes models of the paper's class and size, \
             but not by CatBoost's procedure."
                .into(),
        );
    }
}

/// Each violated verdict: its witness, and how bad it is.
pub(crate) fn violation_table(results: &Results) -> Table {
    let labels = ["model", "region", "property", "advisory", "oracle too"];
    let mut table = Table::new("Violations", &labels, &["share of box", "worst margin"]);
    table.header.extend(Input::ALL.map(|input| input.name().to_owned()));
    for record in &results.verdicts {
        let Some(witness) = &record.witness else { continue };
        let measured = record.violation.as_ref();
        let margin = measured.map(|found| match (found.worst_margin, found.worst_margin_at_most) {
            (Some(lo), Some(hi)) => numbers::bounds(Interval::new(lo, hi), ""),
            (Some(lo), None) => format!("{} or more", numbers::short(lo)),
            (None, _) => "infinite".into(),
        });
        let vacuous = if record.vacuous { " (vacuous)" } else { "" };
        let tie = if witness.tie { " (tie)" } else { "" };
        let mut row = vec![
            record.model.clone(),
            record.region.map_or(NONE.into(), String::from),
            property_symbol(&record.property) + vacuous,
            format!("{}{tie}", Advisory::chosen(&witness.costs())),
            witness.oracle_violates.map_or(NONE, |yes| if yes { "yes" } else { "no" }).into(),
            measured.map_or(NONE.into(), |found| numbers::share(found.share)),
            margin.unwrap_or(NONE.into()),
        ];
        let decimals = [0, 3, 3, 0, 0];
        row.extend(witness.input.iter().zip(decimals).map(|(x, places)| format!("{x:.places$}")));
        table.rows.push(row);
    }
    table.notes = vec![
        "Where the oracle violates at the witness too, the fault is inherited; where not, it was \
         learned. A figure with two ends was bounded within `verify.measure_nodes`."
            .into(),
        "Witnesses are rounded here, in ft, rad and ft/s. verdicts.csv has every digit.".into(),
    ];
    table
}

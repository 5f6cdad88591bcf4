//! The paper's Table 3 beside ours, and the list of violations.

use acasxu_core::Interval;
use acasxu_domain::acas::specification;
use acasxu_domain::numbers::{self, NONE, counted};
use acasxu_domain::{Advisory, Input, NETWORK, Region};

use super::Table;
use crate::results::{
    Answer, MEMORY_SEARCH_SECONDS, ModelRecord, PropertyRecord, Results, VerdictRecord,
};
use crate::totals::Tally;

/// Table 3 of arXiv:2105.02595 as printed, for φ1 to φ10. It is shown, and never computed with.
const PUBLISHED: [(&str, [u32; 10]); 4] = [
    ("holds", [45, 36, 42, 42, 1, 0, 0, 1, 0, 1]),
    ("violated", [0, 4, 0, 0, 0, 1, 1, 0, 1, 0]),
    (SECONDS, [35, 24, 26, 26, 1, 1, 26, 634, 1, 1]),
    (MEMORY, [208, 208, 208, 208, 209, 209, 187, 208, 208, 208]),
];
pub(super) const VACUOUS: &str = "of which vacuous";
pub(super) const SECONDS: &str = "seconds";
pub(super) const MEMORY: &str = "memory, MB";

/// The rest of a longer list is left to `summary.md`.
const MAX_NAMED: usize = 6;

type Count = fn(Tally) -> usize;

/// The rows for each model: a label, what it counts, and whether it is shown when that is none.
pub(super) const ROWS: [(&str, Count, bool); 4] = [
    ("holds", |tally| tally.holds, true),
    (VACUOUS, |tally| tally.vacuous, false),
    ("violated", |tally| tally.violated, true),
    ("unknown", |tally| tally.unknown, false),
];

/// For each model and property, how many regions have each verdict; then the published counts.
pub(crate) fn table_3(results: &Results) -> Table {
    let mut table = ours(results, true);
    if !table.rows.is_empty() {
        table.notes = our_notes(results);
        add_published(&mut table, results);
    }
    table
}

/// The counts of [`table_3`] that are not zero, and where the violations are.
pub(crate) fn brief_verdicts(results: &Results) -> Table {
    let mut table = ours(results, false);
    for answer in [Answer::Violated, Answer::Unknown] {
        let found = Vec::from_iter(results.verdicts.iter().filter(|each| each.verdict == answer));
        let named = found[..found.len().min(MAX_NAMED)].chunk_by(|a, b| a.model == b.model);
        let place = |each: &&VerdictRecord| {
            let region = each.region.map(|region| format!(" in {region}")).unwrap_or_default();
            results.property_label(&each.property) + &region
        };
        let of_model = |all: &[&VerdictRecord]| {
            format!("{} ({})", Vec::from_iter(all.iter().map(place)).join(", "), all[0].model)
        };
        let mut parts: Vec<String> = named.map(of_model).collect();
        parts
            .extend((found.len() > MAX_NAMED).then(|| format!("{} more", found.len() - MAX_NAMED)));
        table.notes.extend(
            (!found.is_empty()).then(|| format!("{}: {}", answer.name(), parts.join("; "))),
        );
    }
    table.notes.extend(whose_model(results));
    table
}

/// The default model's name could be taken for the paper's own models.
pub(super) fn whose_model(results: &Results) -> Option<String> {
    let is_ours = results.models_named("paper").any(ModelRecord::is_trained);
    is_ours.then(|| "`paper` is our model, trained here, and not the authors' own.".into())
}

/// Some regions, in words that fit a title.
pub(super) fn scope(regions: &[Region]) -> String {
    if regions.len() > 5 && regions.len() < Region::all().count() {
        counted(regions.len(), "region")
    } else {
        super::region_list(regions)
    }
}

/// The highest peak of memory, if any was measured.
pub(super) fn megabytes(records: &[&VerdictRecord]) -> Option<f64> {
    records.iter().filter_map(|record| record.peak_bytes).max().map(|bytes| bytes as f64 / 1e6)
}

fn ours(results: &Results, in_full: bool) -> Table {
    let regions = results.regions();
    let scope = scope(&regions);
    let mut table = Table::new(format!("Verdicts in {scope}"), &["model", "verdict"], &[]);
    table.header.extend(results.properties.iter().map(|each| results.property_label(&each.name)));
    table.header.push("all".into());
    let oracle = (NETWORK, Vec::from_iter(&results.oracle_verdicts));
    let model = |name| (name, Vec::from_iter(results.verdicts_on(name)));
    for (name, all) in results.model_names().into_iter().map(model).chain([oracle]) {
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
        for (label, count, always) in ROWS.into_iter().filter(|_| !all.is_empty()) {
            let count = |of: &[&VerdictRecord]| count(Tally::of(of.iter().copied()));
            if always && (in_full || label == "holds") || count(&all) > 0 {
                add(label, &|of| count(of).to_string());
            }
        }
        if in_full && !all.is_empty() {
            add(SECONDS, &|of| numbers::seconds(of.iter().map(|record| record.seconds).sum()));
        }
        if in_full && all.iter().any(|record| record.peak_bytes.is_some()) {
            add(MEMORY, &|of| megabytes(of).map_or(NONE.into(), |peak| format!("{peak:.0}")));
        }
        let unchecked = |(property, found): (&PropertyRecord, &Vec<&VerdictRecord>)| {
            let applying = regions.iter().filter(|&&region| results.applies(property, region));
            applying.filter(|&&at| found.iter().all(|each| each.region != Some(at))).count()
        };
        let mut counts = Vec::from_iter(results.properties.iter().zip(&columns).map(unchecked));
        counts.push(counts.iter().sum());
        if !all.is_empty() && counts.last() > Some(&0) {
            let labels = [String::new(), "not checked".into()].into_iter();
            table.rows.push(labels.chain(counts.iter().map(usize::to_string)).collect());
        }
    }
    table
}

pub(super) fn our_notes(results: &Results) -> Vec<String> {
    let mut notes = Vec::from_iter(whose_model(results));
    if results.verdicts.iter().any(|record| record.vacuous) {
        notes.push(
            "A vacuous verdict says nothing about what the model learned: it bounds a cost where \
             the model has only class scores, or it rests on an advisory that the model never gives."
                .into(),
        );
    }
    if results.verdicts.iter().any(|record| record.peak_bytes.is_some()) {
        notes.push(format!(
            "Seconds are totals over regions, without reading the model. Memory is the highest \
             peak of a process that reads one model and verifies one property, on one thread and \
             for at most {MEMORY_SEARCH_SECONDS} s."
        ));
    }
    if !results.oracle_verdicts.is_empty() {
        notes.push(format!(
            "`{NETWORK}` is the oracle that the models are compared with. Its witnesses are under \
             `oracle_verdicts` in results.json."
        ));
    }
    notes
}

/// A published column is shown only if we have verdicts in all the regions that it counts.
pub(super) fn add_published(table: &mut Table, results: &Results) {
    let built_in = specification::built_in();
    let column = |each: &PropertyRecord| {
        let at = built_in.iter().position(|known| known.property.name() == each.name)?;
        let is_checked = |region| {
            results.verdicts.iter().any(|v| v.region == Some(region) && v.property == each.name)
        };
        let mut regions = Region::all().filter(|&region| built_in[at].applies_to(region));
        (each.published && regions.all(is_checked)).then_some(at)
    };
    let columns: Vec<Option<usize>> = results.properties.iter().map(column).collect();
    if columns.iter().all(Option::is_none) {
        return;
    }
    table.title += ", beside the published Table 3";
    let is_whole = columns.iter().all(Option::is_some);
    for (row, (label, values)) in PUBLISHED.into_iter().enumerate() {
        let shown = columns.iter().flatten().map(|&column| values[column]);
        let all = if label == MEMORY { shown.max() } else { Some(shown.sum()) };
        let cells =
            columns.iter().map(|at| at.map(|at| values[at])).chain([all.filter(|_| is_whole)]);
        let cells = cells.map(|cell| cell.map_or(NONE.into(), |value| value.to_string()));
        let mut labels = vec![if row == 0 { "published" } else { "" }.to_owned()];
        labels.resize(table.labels - 1, String::new());
        labels.push(label.into());
        table.rows.push(labels.into_iter().chain(cells).collect());
    }
    let mut scope = "The published rows are for the authors' own models, on one core".to_owned();
    if !is_whole {
        scope += ", and only for properties that we checked in all of their regions";
    }
    if results.demo {
        scope += ". Ours are for the demo, which is not ACAS Xu, so they cannot be compared";
    }
    table.notes.push(scope + ". Verdicts belong to the trained model, so ours may differ.");
    if columns.iter().flatten().any(|&at| at < 2) {
        table.notes.push(
            "They are quoted as printed: 40 outcomes for φ2 on 36 models, where the authors' own \
             results.csv has 36 that hold and none violated. Their φ1 was checked on softmax \
             outputs, which never exceed 1."
                .into(),
        );
    }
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
    let mut table =
        Table::new("Violations", &labels, &["share of box", "estimated", "worst margin"]);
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
            results.property_label(&record.property) + vacuous,
            format!("{}{tie}", Advisory::chosen(&witness.costs())),
            witness.oracle_violates.map_or(NONE, |yes| if yes { "yes" } else { "no" }).into(),
            measured.map_or(NONE.into(), |found| numbers::share(found.share)),
            (measured.and_then(|found| found.estimate))
                .map_or(NONE.into(), |found| numbers::share(found.interval)),
            margin.unwrap_or(NONE.into()),
        ];
        let decimals = [0, 3, 3, 0, 0];
        row.extend(witness.input.iter().zip(decimals).map(|(x, places)| format!("{x:.places$}")));
        table.rows.push(row);
    }
    table.notes = vec![
        "`oracle too` says whether the oracle violates the property at the witness. A \
         figure with two ends was bounded within `verify.measure_nodes`. Where a share's \
         bounds are far apart, `estimated` is its 95% interval from random inputs."
            .into(),
        "Witnesses are rounded here, in ft, rad and ft/s. verdicts.csv has every digit.".into(),
    ];
    table
}

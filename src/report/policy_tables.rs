//! The table that a command ends with when it has worked through a whole policy.

use acasxu_domain::numbers::{self, NONE, count, rate, short};
use acasxu_domain::{Evaluation, Region};
use indexmap::IndexSet;

use super::Table;
use crate::operations::{Converted, EvaluationRecord, Inspection, Repaired};
use crate::results::{Answer, VerdictRecord};

fn region(region: Option<Region>) -> String {
    region.map_or(NONE.into(), String::from)
}

/// A row for each region, and a column for each property.
pub(crate) fn verdicts(name: &str, records: &[&VerdictRecord]) -> Table {
    let mut properties =
        Vec::from_iter(IndexSet::<_>::from_iter(records.iter().map(|r| &*r.property)));
    properties.sort_by_key(|name| (name.len(), *name));
    let mut table =
        Table::new(format!("Verdicts on {name}"), &[&["region"], &properties[..]].concat(), &[]);
    for own in records.chunk_by(|a, b| a.region == b.region) {
        let cell = |property: &&str| match own.iter().find(|record| record.property == *property) {
            Some(found) => {
                format!("{}{}", found.verdict.name(), if found.vacuous { "*" } else { "" })
            }
            None => NONE.into(),
        };
        table
            .rows
            .push([region(own[0].region)].into_iter().chain(properties.iter().map(cell)).collect());
    }
    table.notes.push(totals(records));
    if records.iter().any(|record| record.vacuous) {
        table
            .notes
            .push("* Vacuous: the verdict says nothing about what the model learned.".into());
    }
    table
}

fn totals(records: &[&VerdictRecord]) -> String {
    let [holds, violated, unknown] = [Answer::Holds, Answer::Violated, Answer::Unknown]
        .map(|answer| records.iter().filter(|record| record.verdict == answer).count());
    format!("Of {} checks: {holds} hold, {violated} violated, {unknown} unknown.", records.len())
}

pub(crate) fn evaluations(name: &str, records: &[EvaluationRecord]) -> Table {
    let columns = ["accuracy", "majority", "same alert", "rho < 5000 ft", "extra cost"];
    let mut table =
        Table::new(format!("Agreement of {name} with its oracle"), &["region"], &columns);
    for EvaluationRecord { region, evaluation: found, .. } in records {
        let rates = [
            Some(found.accuracy),
            Some(found.majority_share),
            Evaluation::alert_agreement([found]),
            found.close_range_accuracy,
        ];
        let row = [region.to_string()].into_iter().chain(rates.map(rate));
        table.rows.push(row.chain([short(found.mean_extra_cost)]).collect());
    }
    let mean =
        records.iter().map(|each| each.evaluation.accuracy).sum::<f64>() / records.len() as f64;
    let rows = count(records[0].test_rows);
    table
        .notes
        .push(format!("The mean accuracy is {mean:.4}, on {rows} test rows in each region."));
    table
}

pub(crate) fn inspections(name: &str, all: &[Inspection]) -> Table {
    let mut table =
        Table::new(name, &["region", "format", "outputs"], &["trees", "parameters", "size"]);
    for found in all {
        let outputs = found.reading.get("outputs").map_or("not usable".into(), String::clone);
        let [trees, parameters] =
            [found.trees, found.parameters].map(|n| n.map_or(NONE.into(), count));
        let size = found.bytes.map_or(NONE.into(), |bytes| numbers::bytes(bytes as f64));
        let format = found.file["format"].clone();
        table.rows.push(vec![region(found.region), format, outputs, trees, parameters, size]);
        table
            .notes
            .extend(found.reading.get("not usable").map(|why| format!("{}: {why}", found.model)));
    }
    table.notes.extend(IndexSet::<_>::from_iter(all.iter().flat_map(|found| found.notes.clone())));
    let bytes: u64 = all.iter().filter_map(|found| found.bytes).sum();
    table.notes.push(format!(
        "The files take {} in all. Add --region for the details of one model.",
        numbers::bytes(bytes as f64)
    ));
    table
}

pub(crate) fn repairs(name: &str, all: &[Repaired]) -> Table {
    let columns = ["change", "domain changed", "properties met"];
    let mut table = Table::new(format!("Repairs of {name}"), &["region", "file"], &columns);
    for Repaired { region: at, file, changes, verdicts, .. } in all {
        let met = verdicts.iter().filter(|record| record.verdict == Answer::Holds).count();
        let change = super::phrases::repair(changes.added_trees, changes.training_rounds);
        let changed = numbers::estimated_share(changes.changed_share, changes.changed_estimate);
        let met = format!("{met} of {}", verdicts.len());
        table.rows.push(vec![region(*at), file.clone(), change, changed, met]);
    }
    table.notes.push(totals(&Vec::from_iter(all.iter().flat_map(|each| &each.verdicts))));
    let overrides = |each: &&Repaired| each.changes.overrides.iter().flatten().next().is_some();
    let regions = Vec::from_iter(all.iter().filter(overrides).filter_map(|each| each.region));
    if !regions.is_empty() {
        let regions = super::region_list(&regions);
        table.notes.push(format!(
            "In {regions} the oracle itself violates a property, so the repair departs from it."
        ));
    }
    table
}

pub(crate) fn conversions(name: &str, all: &[Converted]) -> Table {
    let mut table = Table::new(format!("Conversion of {name}"), &["region", "file", "result"], &[]);
    for Converted { region: at, file, changed_answers, probes, memory, .. } in all {
        let read_back = changed_answers.zip(*probes).map_or("the same function".into(), |found| {
            format!("not exact: {} of {} answers change", found.0, found.1)
        });
        let size = memory
            .map(|bytes| format!("{} in memory", acasxu_domain::numbers::bytes(bytes as f64)));
        table.rows.push(vec![region(*at), file.clone(), size.unwrap_or(read_back)]);
    }
    table
}

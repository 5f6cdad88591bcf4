//! `verdicts.csv`: a row for each verdict.

use acasxu_core::files::csv_text;
use acasxu_core::{Error, Result};
use acasxu_domain::{Advisory, Input};

use crate::results::{Results, VerdictRecord};

pub(crate) fn verdicts_csv(results: &Results) -> Result<String> {
    let header = ["model", "region", "property", "verdict", "vacuous", "seconds", "nodes"]
        .into_iter()
        .chain(Input::ALL.map(Input::name))
        .chain(Advisory::ALL.map(Advisory::name))
        .chain(["tie", "oracle_violates", "share_low", "share_high", "worst_margin"])
        .chain(["worst_margin_at_most", "reason", "oracle", "notes"]);
    let rows = results.verdicts.iter().map(|record| row(record, oracle(results.demo)));
    csv_file(header.map(String::from).collect(), rows)
}

/// What the column `oracle` says.
pub(super) fn oracle(demo: bool) -> &'static str {
    if demo { "demo: not ACAS Xu" } else { "network" }
}

pub(super) fn csv_file(
    header: Vec<String>,
    rows: impl Iterator<Item = Vec<String>>,
) -> Result<String> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    for row in [header].into_iter().chain(rows) {
        writer.write_record(row).map_err(Error::new)?;
    }
    String::from_utf8(writer.into_inner().map_err(Error::new)?).map_err(Error::new)
}

fn row(record: &VerdictRecord, oracle: &str) -> Vec<String> {
    let (witness, violation) = (record.witness.as_ref(), record.violation.as_ref());
    let mut row = vec![
        csv_text(&record.model),
        cell(record.region),
        csv_text(&record.property),
        record.verdict.name().into(),
        record.vacuous.to_string(),
        format!("{:.6}", record.seconds),
        record.stats.nodes.to_string(),
    ];
    row.extend(Input::ALL.map(|input| cell(witness.map(|found| found.input[input.index()]))));
    row.extend(
        Advisory::ALL.map(|each| cell(witness.and_then(|found| found.output[each.index()]))),
    );
    row.extend([
        cell(witness.map(|found| found.tie)),
        cell(witness.and_then(|found| found.oracle_violates)),
        cell(violation.map(|found| found.share.lo)),
        cell(violation.map(|found| found.share.hi)),
        cell(violation.map(|found| found.worst_margin.unwrap_or(f64::INFINITY))),
        cell(violation.map(|found| found.worst_margin_at_most.unwrap_or(f64::INFINITY))),
        cell(record.reason.as_ref()),
        oracle.into(),
        csv_text(&record.notes.join(". ")),
    ]);
    row
}

pub(super) fn cell(value: Option<impl ToString>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}

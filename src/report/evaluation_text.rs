//! How well one model agrees with its oracle, as text.

use acasxu_domain::numbers::{count, rate, short};
use acasxu_domain::{Advisory, Evaluation, Region};

use super::Table;

pub(crate) fn describe(name: &str, region: Region, found: &Evaluation) -> String {
    let rows: usize = found.confusion.as_flattened().iter().sum();
    let mut lines = vec![format!("{name} in region {region}, on {} test rows", count(rows))];
    let figures = [
        ("accuracy", Some(rate(Some(found.accuracy)))),
        ("majority", Some(rate(Some(found.majority_share)))),
        ("same alert", Some(rate(Evaluation::alert_agreement([found])))),
        ("rho < 5000 ft", Some(rate(found.close_range_accuracy))),
        ("extra cost", Some(short(found.mean_extra_cost))),
        ("cost error", found.mean_cost_error.map(short)),
    ];
    lines.extend(
        figures.into_iter().filter_map(|(name, value)| Some(format!("  {name:<15}{}", value?))),
    );

    let mut table = Table::new("", &["oracle"], &["rows", "recall"]);
    table.header.extend(Advisory::ALL.map(|advisory| format!("as {advisory}")));
    for (advisory, same, rows) in found.agreement() {
        let recall = rate((rows > 0).then(|| same as f64 / rows as f64));
        let mut row = vec![advisory.to_string(), count(rows), recall];
        row.extend(found.confusion[advisory.index()].map(count));
        table.rows.push(row);
    }
    lines.push(String::new());
    lines.extend(table.padded().iter().map(|row| format!("  {}", row.join("  "))));
    lines.join("\n")
}

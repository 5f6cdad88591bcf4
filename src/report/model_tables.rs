//! How good the models are, what they cost, and what they were trained on.

use acasxu_domain::numbers::{self, NONE};
use acasxu_domain::{Advisory, Evaluation, NETWORK};
use acasxu_plot::property_label;
use indexmap::IndexSet;

use super::Table;
use crate::results::{ModelRecord, Results};
use crate::totals::{Tally, Totals};

/// With fewer test rows than this, a rate would hide how little it rests on.
const RARE: usize = 1000;

const QUALITY: [&str; 4] = ["same alert", "accuracy", "majority", "lowest recall"];

/// A row for each model, over all of its regions.
pub(crate) fn comparison(results: &Results) -> Table {
    let mut table = figures(results);
    super::simulation_tables::add_flights(&mut table, results);
    table.notes.extend(super::verdict_tables::whose_model(results));
    table
}

fn figures(results: &Results) -> Table {
    let cost = ["extra cost", "size", "M rows/s", "train s"];
    let pairs = ["regions", "holds", "vacuous", "violated", "unknown"];
    let mut table = Table::new("Models", &["model"], &[&QUALITY[..], &cost, &pairs].concat());
    table.rows = results.model_names().iter().map(|name| comparison_row(results, name)).collect();
    if !table.rows.is_empty() && !results.network_bytes.is_empty() {
        table.rows.push(comparison_row(results, NETWORK));
    }
    table.notes = vec![
        "`same alert` is the share of the oracle's alerts, in all regions together, where the model \
         gives the same advisory. `majority` is the accuracy of always giving the commonest \
         advisory. `lowest recall` is of any advisory in any region, in test rows. `extra cost` is \
         what the model's advisory costs under the oracle, beyond the best one."
            .into(),
        "Training time and verdicts are totals over regions, and the other figures are means. \
         A repaired model's time includes its original's, and an imported model has none. \
         Speed is on one thread. Vacuous verdicts are among those that hold. \
         `network` is the oracle."
            .into(),
    ];
    table
}

/// The columns of [`comparison`] that fit a terminal.
pub(crate) fn brief_comparison(results: &Results) -> Table {
    let title = "Agreement with the oracle".into();
    let mut table = Table { title, notes: Vec::new(), ..figures(results) };
    let shown = |name: &String| {
        QUALITY.contains(&&**name) || ["model", "size", "train s"].contains(&&**name)
    };
    let shown: Vec<bool> = table.header.iter().map(shown).collect();
    for line in table.rows.iter_mut().chain([&mut table.header]) {
        let mut shown = shown.iter();
        line.retain(|_| shown.next() == Some(&true));
    }
    // A count of NMACs means little without the oracle's, which the note gives.
    super::simulation_tables::add_flights(&mut table, results);
    table
}

/// Such as `SL in 2_9: 0 of 3`. Of equal recalls, the one with the most rows matters most.
fn lowest_recall(results: &Results, name: &str) -> Option<String> {
    let evaluated =
        results.models_named(name).filter_map(|m| Some((m.region, m.evaluation.as_ref()?)));
    let all = evaluated.flat_map(|(region, found)| found.agreement().map(|each| (region, each)));
    let (region, (advisory, same, rows)) = all.filter(|(_, (.., rows))| *rows > 0).min_by(
        |(_, (_, a, of_a)), (_, (_, b, of_b))| (a * of_b).cmp(&(b * of_a)).then(of_b.cmp(of_a)),
    )?;
    Some(format!("{advisory} in {region}: {} of {}", numbers::count(same), numbers::count(rows)))
}

fn comparison_row(results: &Results, name: &str) -> Vec<String> {
    let all = if name == NETWORK { Totals::of_oracle(results) } else { Totals::of(results, name) };
    let mut row = vec![name.to_owned()];
    row.extend([all.same_alert, all.accuracy, all.majority_share].map(numbers::rate));
    row.extend([
        lowest_recall(results, name).unwrap_or(NONE.into()),
        all.mean_extra_cost.map_or(NONE.into(), numbers::short),
        all.bytes.map_or(NONE.into(), numbers::bytes),
        all.rows_per_second.map_or(NONE.into(), |speed| numbers::short(speed / 1e6)),
        all.train_seconds.map_or(NONE.into(), numbers::seconds),
        all.region_count.to_string(),
    ]);
    let Tally { holds, vacuous, violated, unknown } = all.verdicts;
    let cell =
        |count: usize| if all.verdicts.count() > 0 { count.to_string() } else { NONE.into() };
    row.extend([holds, vacuous, violated, unknown].map(cell));
    row
}

/// A row for each region where the model of this name was evaluated.
pub(crate) fn accuracy_table(results: &Results, name: &str) -> Table {
    let figures = ["same alert", "accuracy", "majority", "rho < 5000 ft", "extra cost"];
    let mut table = Table::new(format!("Accuracy of {name}"), &["region"], &figures);
    table.header.extend(Advisory::ALL.map(|advisory| format!("recall {advisory}")));
    let row = |model: &ModelRecord| {
        let found = model.evaluation.as_ref()?;
        let alerts = Evaluation::alert_agreement([found]);
        let rates =
            [alerts, Some(found.accuracy), Some(found.majority_share), found.close_range_accuracy];
        let mut row = vec![model.region.to_string()];
        row.extend(rates.map(numbers::rate));
        row.push(numbers::short(found.mean_extra_cost));
        row.extend(found.agreement().map(|(_, same, rows)| match rows {
            0 => NONE.into(),
            1..RARE => format!("{same} of {rows}"),
            _ => numbers::rate(Some(same as f64 / rows as f64)),
        }));
        Some(row)
    };
    table.rows = results.models_named(name).filter_map(row).collect();
    table.notes.push(format!(
        "If an advisory has under {RARE} test rows, its recall is given as a count."
    ));
    table
}

/// A row for each model that a repair changed.
pub(crate) fn repair_table(results: &Results) -> Table {
    let numbers = ["change", "advisory changed on"];
    let mut table = Table::new("Repairs", &["model", "region", "from"], &numbers);
    let row = |model: &ModelRecord| {
        let repair = model.repair.as_ref().filter(|it| it.added_trees + it.training_rounds > 0)?;
        let added = super::phrases::repair(repair.added_trees, repair.training_rounds);
        let share = numbers::estimated_share(repair.changed_share, repair.changed_estimate);
        Some(vec![model.name.clone(), model.region.into(), repair.from.clone(), added, share])
    };
    table.rows = results.models.iter().filter_map(row).collect();
    table.notes.push(
        "The share is of the whole domain; a network's is a 95% interval, from random inputs. \
         A repaired model that is not listed needed no change. \
         Each was written, read back and verified from scratch."
            .into(),
    );
    table
}

/// A row for each region that was sampled.
pub(crate) fn sample_table(results: &Results) -> Table {
    let boxes = results.samples.iter().flat_map(|each| each.report.draws_per_box.keys());
    let mut boxes: IndexSet<&String> = boxes.collect();
    boxes.sort_by_key(|name| (name.len(), *name));
    let mut table = Table::new("Samples", &["region"], &["train", "test", "redrawn"]);
    // The box is the paper's, unless the samples were rejected by an edited property of that name.
    let is_edited = |name: &String| {
        results.samples.iter().any(|each| each.report.redraws_by_property.contains_key(name))
            && results.properties.iter().any(|each| each.name == *name && !each.published)
    };
    let heading = |name: &&String| format!("in {}", property_label(name, !is_edited(name)));
    table.header.extend(boxes.iter().map(heading));
    for each in &results.samples {
        let report = &each.report;
        let in_box =
            |name: &&String| report.draws_per_box.get(*name).map_or(NONE.into(), numbers::count);
        let mut row = vec![each.region.to_string()];
        row.extend([report.train_rows, report.test_rows, report.redraws].map(numbers::count));
        row.extend(boxes.iter().map(in_box));
        table.rows.push(row);
    }
    if let Some(from) = results.samples.iter().find_map(|each| each.report.from.as_ref()) {
        table.notes.push(format!(
            "The rows are those of {from}, and accuracy is measured on the ones that are held out. The \
             last columns count the rows in each property's box: at 0, a model saw nothing of that box."
        ));
        return table;
    }
    table.notes.push(
        "An input is drawn again where the oracle violates a property of `sample.reject`. The last \
         columns count the rows in each property's box: at 0, these samples miss that box."
            .into(),
    );
    table
}

//! How often each property holds over the seeds, and each model's figures with their spread.

use acasxu_domain::numbers::{self, NONE, counted};
use acasxu_plot::property_label;
use indexmap::{IndexMap, IndexSet};

use crate::report::Table;
use crate::report::verdict_tables::{self, MEMORY, ROWS, SECONDS, VACUOUS};
use crate::results::{Answer, VerdictRecord};
use crate::sweep::{Setting, Spread, SweepResults, Trial, plain};
use crate::totals::{Tally, Totals};

/// The rest of a longer table is left to the page.
const TERMINAL_ROWS: usize = 15;

/// Every table that has rows, each with the name of its file.
pub(crate) fn tables(results: &SweepResults) -> Vec<(&'static str, Table)> {
    let over = Over { results, settings: results.settings() };
    let mut tables = vec![
        ("seeds", over.seeds(true)),
        ("changes", over.changes()),
        ("models", over.models()),
        ("verdicts", over.table_3(true)),
    ];
    tables.retain(|(name, table)| !table.rows.is_empty() && (*name != "seeds" || over.has_seeds()));
    tables
}

/// What a sweep ends with in a terminal.
pub(crate) fn brief_tables(results: &SweepResults) -> Vec<Table> {
    let over = Over { results, settings: results.settings() };
    let shortened = |mut table: Table| {
        let more = table.rows.len().saturating_sub(TERMINAL_ROWS);
        table.rows.truncate(TERMINAL_ROWS);
        table.notes =
            Vec::from_iter((more > 0).then(|| format!("sweep.html has {more} more rows")));
        table
    };
    let verdicts = if over.has_seeds() { over.seeds(false) } else { over.table_3(false) };
    let mut tables = [verdicts, over.models()].map(shortened);
    tables[1].notes.extend(over.whose_model());
    tables.into_iter().filter(|table| !table.rows.is_empty()).collect()
}

/// `paper.depth` for `model.paper.depth`.
pub(super) fn short_key(key: &str) -> &str {
    key.strip_prefix("model.").unwrap_or(key)
}

/// A mean and its standard deviation, to the digits that the deviation supports. With no
/// deviation, `word` writes the mean.
fn plus_minus(spread: Option<Spread>, word: fn(f64) -> String) -> String {
    match spread {
        Some(Spread { mean, sd: Some(sd), .. }) if sd > 0.0 => {
            // One digit would round a deviation that begins with 1 or 2 too coarsely.
            let places = (-(sd / 3.0).log10().floor()).max(0.0) as usize;
            format!("{mean:.places$} ± {sd:.places$}")
        }
        _ => spread.map_or(NONE.into(), |spread| word(spread.mean)),
    }
}

struct Over<'a> {
    results: &'a SweepResults,
    settings: Vec<Setting<'a>>,
}

impl Over<'_> {
    /// A table whose rows begin with a setting and its model.
    fn table(&self, title: String, labels: &[&str], numbers: &[&str]) -> Table {
        let keys = self.results.setting_keys().into_iter().map(short_key);
        let labels = Vec::from_iter(keys.chain(["model"]).chain(labels.iter().copied()));
        Table::new(title, &labels, numbers)
    }

    /// The same with a column for each property and one for all, and what each column is of.
    fn by_property(&self, title: String) -> (Table, Vec<Option<&str>>) {
        let (mut table, names) = (self.table(title, &["verdict"], &[]), self.results.properties());
        table.header.extend(names.iter().map(|name| self.label(name)).chain(["all".into()]));
        (table, names.into_iter().map(Some).chain([None]).collect())
    }

    /// A property is the paper's only if it is so at every point.
    fn label(&self, name: &str) -> String {
        let all = self.results.points.iter().flat_map(|point| &point.results.properties);
        property_label(name, all.filter(|each| each.name == name).all(|each| each.published))
    }

    /// Such as `10 seeds`, or `9 to 10 seeds` if some are unfinished.
    fn seed_count(&self) -> String {
        let counts = || self.settings.iter().map(|setting| setting.trials.len());
        let (least, most) = (counts().min().unwrap_or(0), counts().max().unwrap_or(0));
        let from = if least < most { format!("{least} to ") } else { String::new() };
        from + &counted(most, "seed")
    }

    fn scope(&self) -> String {
        let each = self.results.points.iter().map(|point| point.results.regions());
        let distinct: IndexSet<_> = each.filter(|regions| !regions.is_empty()).collect();
        match distinct.len() {
            1 => verdict_tables::scope(&distinct[0]),
            _ => "each point's regions".into(),
        }
    }

    fn whose_model(&self) -> Option<String> {
        self.results.points.iter().find_map(|point| verdict_tables::whose_model(&point.results))
    }

    fn verified(&self) -> impl Iterator<Item = &Setting<'_>> {
        self.settings.iter().filter(|setting| setting.seeds(None).count() > 0)
    }

    fn seeds(&self, in_full: bool) -> Table {
        let (seeds, scope) = (self.seed_count(), self.scope());
        let (mut table, columns) =
            self.by_property(format!("On how many of {seeds} each property holds, in {scope}"));
        for setting in self.verified() {
            let tallies = Vec::from_iter(columns.iter().map(|&name| setting.seeds(name)));
            let mut rows = Vec::new();
            for (label, count, always) in ROWS {
                let cell = |&tally: &Tally| match tally.count() {
                    0 => NONE.into(),
                    _ => count(tally).to_string(),
                };
                let occurs = tallies.iter().any(|&tally| count(tally) > 0);
                if occurs || always && (in_full || label == "holds") {
                    let label = if label == VACUOUS { "vacuous in a region" } else { label };
                    rows.push((label, tallies.iter().map(cell).collect()));
                }
            }
            add_rows(&mut table, setting, rows);
        }
        table.notes.push(
            "On one seed a property holds if it does so in all of its regions, and is violated if \
             it is in any. Where it holds vacuously, that says nothing about what the model learned."
                .into(),
        );
        table.notes.extend(self.whose_model());
        table
    }

    fn has_seeds(&self) -> bool {
        self.settings.iter().any(|setting| setting.trials.len() > 1)
    }

    /// Each pair of a property and a region whose verdict is not the same on all seeds.
    fn changes(&self) -> Table {
        let title = "Verdicts that change with the seed".into();
        let labels = ["property", "region", "violated on seeds"];
        let mut table = self.table(title, &labels, &["holds", "violated", "unknown"]);
        let properties = self.results.properties();
        for setting in &self.settings {
            let mut pairs: IndexMap<_, Vec<(u64, &VerdictRecord)>> = IndexMap::new();
            for trial in &setting.trials {
                for record in trial.verdicts(None) {
                    let pair = (properties.get_index_of(&*record.property), record.region);
                    pairs.entry(pair).or_default().push((trial.point.results.seed, record));
                }
            }
            pairs.retain(|_, all| all.iter().any(|(_, each)| each.verdict != all[0].1.verdict));
            pairs.sort_keys();
            for ((_, region), all) in pairs {
                let tally = Tally::of(all.iter().map(|(_, record)| *record));
                let violated = all.iter().filter(|(_, record)| record.verdict == Answer::Violated);
                let mut row = labels_of(setting);
                row.push(self.label(&all[0].1.property));
                row.push(region.map_or(NONE.into(), String::from));
                row.push(seed_list(violated.map(|(seed, _)| *seed).collect()));
                row.extend([tally.holds, tally.violated, tally.unknown].map(|n| n.to_string()));
                table.rows.push(row);
            }
        }
        table
    }

    fn models(&self) -> Table {
        type Column = (&'static str, fn(&Totals) -> Option<f64>, fn(f64) -> String);
        let rate = |rate| numbers::rate(Some(rate));
        let trials = self.settings.iter().flat_map(|setting| &setting.trials);
        let flown: IndexSet<u64> = trials.filter_map(|trial| trial.totals.encounters).collect();
        let [nmacs, oracle_nmacs]: [Column; 2] = match flown.len() {
            ..=1 => [
                ("NMACs", |of| of.nmacs.map(|count| count as f64), numbers::count),
                ("oracle NMACs", |of| of.oracle_nmacs.map(|count| count as f64), numbers::count),
            ],
            _ => [
                ("NMACs in 100,000", Totals::nmac_rate, numbers::short),
                ("oracle NMACs in 100,000", Totals::oracle_nmac_rate, numbers::short),
            ],
        };
        let mut columns: Vec<Column> = vec![
            ("same alert", |of| of.same_alert, rate),
            ("accuracy", |of| of.accuracy, rate),
            nmacs,
            oracle_nmacs,
            ("encounters", |of| of.encounters.map(|count| count as f64), numbers::count),
            ("train s", |of| of.train_seconds, numbers::seconds),
            ("verify s", |of| Some(of.verify_seconds), numbers::seconds),
        ];
        columns.retain(|column| column.0 != "encounters" || flown.len() > 1);
        columns.retain(|column| self.settings.iter().any(|each| each.spread(column.1).is_some()));
        let title = match self.has_seeds() {
            false => "Models".into(),
            true => format!("Models: mean ± standard deviation over {}", self.seed_count()),
        };
        let names = Vec::from_iter(columns.iter().map(|column| column.0).chain(["size"]));
        let mut table = self.table(title, &[], &names);
        for setting in &self.settings {
            let mut row = labels_of(setting);
            row.extend(columns.iter().map(|&(_, of, word)| plus_minus(setting.spread(of), word)));
            let size = setting.spread(|of| of.bytes);
            row.push(size.map_or(NONE.into(), |size| numbers::bytes(size.mean)));
            table.rows.push(row);
        }
        table.notes.push(
            "`same alert` is the share of the oracle's alerts where the model gives the same \
             advisory. Accuracy and size are means over regions, and times are totals. A repaired \
             model's training time includes its original's."
                .into(),
        );
        table.notes.extend(flown.first().map(|count| match flown.len() {
            1 => format!(
                "NMACs are near mid-air collisions in {} simulated encounters, beside the \
                 oracle's in the same ones.",
                numbers::count(count)
            ),
            _ => "NMACs are near mid-air collisions in simulated encounters, beside the oracle's in \
                  the same ones. They are given as rates, since the numbers of encounters differ."
                .into(),
        }));
        table
    }

    /// The paper's Table 3, with a mean over the seeds in each cell.
    fn table_3(&self, in_full: bool) -> Table {
        let over = self.has_seeds().then(|| format!(", over {}", self.seed_count()));
        let title = format!("Verdicts in {}{}", self.scope(), over.unwrap_or_default());
        let (mut table, columns) = self.by_property(title);
        for setting in self.verified() {
            let cells = |figure: &dyn Fn(&[&VerdictRecord]) -> Option<f64>| {
                let of = |name, trial: &Trial<'_>| {
                    Some(trial.verdicts(name))
                        .filter(|all| !all.is_empty())
                        .and_then(|all| figure(&all))
                };
                let spread = |&name| Spread::of(setting.trials.iter().filter_map(|t| of(name, t)));
                Vec::from_iter(columns.iter().map(spread))
            };
            let mut rows = Vec::new();
            for (label, count, always) in ROWS {
                let counts = cells(&|all| Some(count(Tally::of(all.iter().copied())) as f64));
                let occurs = counts.iter().flatten().any(|spread| spread.max > 0.0);
                if occurs || always && (in_full || label == "holds") {
                    rows.push((
                        label,
                        counts.iter().map(|&n| plus_minus(n, numbers::count)).collect(),
                    ));
                }
            }
            let worded = |spreads: &[Option<Spread>], word: fn(Spread) -> String| {
                spreads.iter().map(|spread| spread.map_or(NONE.into(), word)).collect()
            };
            let seconds = cells(&|all| Some(all.iter().map(|record| record.seconds).sum()));
            rows.extend(in_full.then(|| (SECONDS, worded(&seconds, |s| numbers::seconds(s.mean)))));
            let peaks = cells(&verdict_tables::megabytes);
            if in_full && peaks.iter().any(Option::is_some) {
                rows.push((MEMORY, worded(&peaks, |each| format!("{:.0}", each.max))));
            }
            add_rows(&mut table, setting, rows);
        }
        if !in_full {
            return table;
        }
        table.notes.extend(self.has_seeds().then(|| {
            "Counts of regions and seconds are means over the seeds. A count that varies has its \
             standard deviation."
                .into()
        }));
        // The published counts compare only with points that all cover the same ground.
        let ground = |trial: &Trial<'_>| {
            (trial.point.results.regions(), trial.point.results.properties.clone())
        };
        let mut trials = self.verified().flat_map(|setting| &setting.trials);
        if let Some(first) =
            trials.next().filter(|first| trials.all(|t| ground(t) == ground(first)))
        {
            table.notes.extend(verdict_tables::our_notes(&first.point.results));
            verdict_tables::add_published(&mut table, &first.point.results);
        }
        table
    }
}

fn labels_of(setting: &Setting<'_>) -> Vec<String> {
    setting.values.values().map(plain).chain([setting.model.into()]).collect()
}

/// Adds labelled rows, of which the first names the setting.
fn add_rows(table: &mut Table, setting: &Setting<'_>, rows: Vec<(&str, Vec<String>)>) {
    let mut names = labels_of(setting);
    for (label, cells) in rows {
        let labels = names.iter_mut().map(std::mem::take).chain([label.into()]);
        table.rows.push(labels.chain(cells).collect());
    }
}

fn seed_list(seeds: Vec<u64>) -> String {
    const MOST: usize = 10;
    let named = Vec::from_iter(seeds.iter().take(MOST).map(u64::to_string)).join(", ");
    match seeds.len() {
        0 => NONE.into(),
        1..=MOST => named,
        count => format!("{named} and {} more", count - MOST),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mean_has_the_digits_that_its_spread_supports() {
        let text = |values: &[f64]| plus_minus(Spread::of(values.iter().copied()), numbers::count);
        assert_eq!(text(&[0.97531, 0.97535, 0.97539]), "0.97535 ± 0.00004");
        assert_eq!(text(&[80.0, 92.0, 104.0]), "92 ± 12");
        assert_eq!(text(&[41.0, 42.0, 43.0]), "42.0 ± 1.0");
        assert_eq!([text(&[42.0; 3]), text(&[1200.0]), text(&[])], ["42", "1,200", "-"]);
    }
}

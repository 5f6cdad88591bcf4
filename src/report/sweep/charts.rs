//! Accuracy and NMACs, each against size, training time and verification time.

use acasxu_domain::NETWORK;
use acasxu_plot::{self as plot, Chart, Datum, Joined, Layout, Picture, Series, Side};
use indexmap::{IndexMap, IndexSet};

use super::tables::short_key;
use crate::report::verdict_tables::whose_model;
use crate::sweep::{SEED, Setting, Spread, SweepResults, plain};
use crate::totals::Totals;

/// More series than this cannot be told apart.
const MAX_SERIES: usize = 14;

/// What one side of a chart shows.
struct Figure {
    /// In the names of files.
    name: &'static str,
    /// In a title.
    words: &'static str,
    axis: &'static str,
    of: fn(&Totals) -> Option<f64>,
}

const GAINS: [Figure; 2] = [
    Figure { name: "accuracy", words: "Accuracy", axis: "Accuracy", of: |all| all.accuracy },
    Figure {
        name: "nmacs",
        words: "Near mid-air collisions",
        axis: "NMACs in 100,000",
        of: Totals::nmac_rate,
    },
];

const COSTS: [Figure; 3] = [
    Figure {
        name: "size",
        words: "size",
        axis: "Size of one region’s model (MB)",
        of: |all| Some(all.bytes? / 1e6),
    },
    Figure {
        name: "training",
        words: "training time",
        axis: "Training time in all regions (s)",
        of: |all| all.train_seconds,
    },
    Figure {
        name: "verification",
        words: "verification time",
        axis: "Verification time in all regions (s)",
        of: |all| (all.verdicts.count() > 0).then_some(all.verify_seconds),
    },
];

/// A chart, with the stem of its files and what it shows.
pub(crate) struct Drawn {
    pub name: String,
    pub title: String,
    pub picture: Picture,
}

/// Each chart that has something to show.
pub(crate) fn charts(results: &SweepResults, layout: &Layout) -> Vec<Drawn> {
    let mut settings = results.settings();
    let models = IndexSet::<_>::from_iter(settings.iter().map(|setting| setting.model));
    settings.sort_by_key(|setting| models.get_index_of(setting.model));
    let groups = grouped(&settings, results.setting_keys().len());
    let shows_seeds = results.setting_keys().is_empty();
    let mut notes = Vec::from_iter(results.varied.contains_key(SEED).then(|| match shows_seeds {
        true => "Each mark is one seed.".to_owned(),
        false => "Each mark is a mean over the seeds, and its bars span them.".to_owned(),
    }));
    let mut records = results.points.iter().flat_map(|point| &point.results.models);
    if records.any(|record| record.repair.is_some()) {
        notes.push("A repair’s mark may hide its original’s.".into());
    }
    let is_ours = results.points.iter().any(|point| whose_model(&point.results).is_some());
    notes.extend(plot::provenance(models).filter(|_| is_ours));
    let draw = |(y, x): (&Figure, &Figure)| {
        let series = groups.iter().enumerate().map(|(number, (label, settings))| {
            let data = settings.iter().flat_map(|setting| marks(setting, x, y, shows_seeds));
            Series::new(label, number, Joined::Points, data)
        });
        let series = Vec::from_iter(series.filter(|series| !series.data.is_empty()));
        let guide = oracle_rate(&settings, results.demo).filter(|_| y.name == "nmacs");
        let (across, up) = (Side::logarithmic(x.axis), Side { guide, ..Side::linear(y.axis) });
        let chart = Chart { title: String::new(), x: across, y: up, series };
        let title = format!("{} against {}", y.words, x.words);
        let heading = plot::heading(&title, vec![notes.join(" ")], results.demo);
        (!chart.series.is_empty()).then(|| Drawn {
            name: format!("{}-{}", y.name, x.name),
            title,
            picture: plot::draw_charts(&heading, &[chart], 1, layout),
        })
    };
    GAINS.iter().flat_map(|y| COSTS.iter().map(move |x| (y, x))).filter_map(draw).collect()
}

/// The settings of each series: by model, and by as many of the first `keys` as a legend can hold.
fn grouped<'a>(settings: &'a [Setting<'a>], keys: usize) -> IndexMap<String, Vec<&'a Setting<'a>>> {
    let label = |setting: &Setting<'_>, keys: usize| {
        let values = setting.values.iter().take(keys);
        let values = values.map(|(key, value)| {
            let own = short_key(key).strip_prefix(setting.model).and_then(|k| k.strip_prefix('.'));
            format!(", {} {}", own.unwrap_or(short_key(key)), plain(value))
        });
        setting.model.to_owned() + &String::from_iter(values)
    };
    let count = |keys| IndexSet::<_>::from_iter(settings.iter().map(|s| label(s, keys))).len();
    let keys = (1..=keys).rfind(|&keys| count(keys) <= MAX_SERIES).unwrap_or(0);
    let mut groups: IndexMap<_, Vec<_>> = IndexMap::new();
    settings
        .iter()
        .for_each(|setting| groups.entry(label(setting, keys)).or_default().push(setting));
    groups
}

fn marks(setting: &Setting<'_>, x: &Figure, y: &Figure, shows_seeds: bool) -> Vec<Datum> {
    if shows_seeds {
        let each = setting.trials.iter().filter_map(|t| (x.of)(&t.totals).zip((y.of)(&t.totals)));
        return each.map(|(x, y)| Datum::at(x, y)).collect();
    }
    let mean = setting.spread(x.of).zip(setting.spread(y.of)).map(|(x, y)| {
        let mark = Datum::at(x.mean, y.mean);
        if x.sd.is_some() { mark.x_spread(x.min, x.max).y_spread(y.min, y.max) } else { mark }
    });
    mean.into_iter().collect()
}

/// The oracle's NMACs, unless the settings change them.
fn oracle_rate(settings: &[Setting<'_>], demo: bool) -> Option<(f64, String)> {
    let mut each = settings.iter().filter_map(|one| one.spread(Totals::oracle_nmac_rate));
    let Spread { mean, .. } = each.next().filter(|first| each.all(|other| other == *first))?;
    Some((mean, plot::model_label(NETWORK, demo).into()))
}

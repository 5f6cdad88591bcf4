//! `sweep.csv` and `sweep.json`. Scripts rely on their names: add, never rename.

use acasxu_core::files::csv_text;
use acasxu_core::{Error, Result};
use indexmap::IndexMap;
use serde::Serialize;

use crate::report::csv_file::{cell, csv_file, oracle};
use crate::results::{DEMO_NOTICE, FORMAT_VERSION, Failure};
use crate::sweep::{Point, Setting, Spread, SweepResults, Trial, Values, plain};
use crate::totals::{Tally, Totals};

/// A row for each point and model. An unfinished model has no figures.
pub(crate) fn csv(results: &SweepResults) -> Result<String> {
    let (properties, figures) = (results.properties(), Totals::default().named());
    let mut header = Vec::from_iter(results.varied.keys().map(|key| csv_text(key)));
    header.push("model".into());
    header.extend(figures.keys().cloned());
    header.extend(properties.iter().map(|name| format!("verdict.{name}")));
    header.extend(["finished", "folder", "oracle"].map(String::from));
    let row = |point: &Point, model: &str| {
        let trial = point.trial(model);
        let found = trial.as_ref().map(|trial| trial.totals.named()).unwrap_or_default();
        let mut row = Vec::from_iter(point.values.values().map(|value| csv_text(&plain(value))));
        row.push(csv_text(model));
        row.extend(figures.keys().map(|name| cell(found.get(name).copied().flatten())));
        let answer = |name| Some(trial.as_ref()?.answer(name)?.name());
        row.extend(properties.iter().map(|name| cell(answer(name))));
        row.extend([
            trial.is_some().to_string(),
            point.folder.clone(),
            oracle(results.demo).into(),
        ]);
        row
    };
    let rows = results.points.iter().flat_map(|at| at.models.iter().map(|model| row(at, model)));
    csv_file(header, rows)
}

#[derive(Serialize)]
struct SweepRecord<'a> {
    format_version: u32,
    version: &'a str,
    demo: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    notice: Option<&'a str>,
    config: &'a str,
    varied: &'a IndexMap<String, Vec<toml::Value>>,
    points: Vec<PointRecord<'a>>,
    settings: Vec<SettingRecord<'a>>,
}

#[derive(Serialize)]
struct PointRecord<'a> {
    values: &'a Values,
    folder: &'a str,
    models: Vec<TrialRecord<'a>>,
    unfinished: Vec<&'a String>,
    failures: &'a [Failure],
}

#[derive(Serialize)]
struct TrialRecord<'a> {
    model: &'a str,
    #[serde(flatten)]
    totals: Totals,
    /// These count regions.
    properties: IndexMap<&'a str, Tally>,
}

#[derive(Serialize)]
struct SettingRecord<'a> {
    values: &'a Values,
    model: &'a str,
    seeds: Vec<u64>,
    #[serde(flatten)]
    figures: IndexMap<String, Option<Spread>>,
    /// These count seeds.
    properties: IndexMap<&'a str, Tally>,
}

pub(crate) fn json(results: &SweepResults) -> Result<String> {
    let (names, settings) = (Vec::from_iter(results.properties()), results.settings());
    let record = SweepRecord {
        format_version: FORMAT_VERSION,
        version: env!("CARGO_PKG_VERSION"),
        demo: results.demo,
        notice: results.demo.then_some(DEMO_NOTICE),
        config: &results.config,
        varied: &results.varied,
        points: results.points.iter().map(|point| point_record(point, &names)).collect(),
        settings: settings.iter().map(|setting| setting_record(setting, &names)).collect(),
    };
    Ok(serde_json::to_string_pretty(&record).map_err(Error::new)? + "\n")
}

fn point_record<'a>(point: &'a Point, properties: &[&'a str]) -> PointRecord<'a> {
    let record = |trial: Trial<'a>| TrialRecord {
        model: trial.model,
        properties: tallies(properties, |name| Tally::of(trial.verdicts(name))),
        totals: trial.totals,
    };
    PointRecord {
        values: &point.values,
        folder: &point.folder,
        models: point.models.iter().filter_map(|model| point.trial(model)).map(record).collect(),
        unfinished: point.unfinished().collect(),
        failures: &point.results.failures,
    }
}

fn setting_record<'a>(setting: &'a Setting<'a>, properties: &[&'a str]) -> SettingRecord<'a> {
    let named = Vec::from_iter(setting.trials.iter().map(|trial| trial.totals.named()));
    let spread = |name: &String| Spread::of(named.iter().filter_map(|figures| figures[name]));
    SettingRecord {
        values: &setting.values,
        model: setting.model,
        seeds: setting.trials.iter().map(|trial| trial.point.results.seed).collect(),
        figures: named[0].keys().map(|name| (name.clone(), spread(name))).collect(),
        properties: tallies(properties, |name| setting.seeds(name)),
    }
}

/// The tally of each property that was checked.
fn tallies<'a>(names: &[&'a str], of: impl Fn(Option<&str>) -> Tally) -> IndexMap<&'a str, Tally> {
    let all = names.iter().map(|&name| (name, of(Some(name))));
    all.filter(|(_, tally)| tally.count() > 0).collect()
}

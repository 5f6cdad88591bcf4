//! Collecting the points' results, and writing the sweep's reports.

use acasxu_core::Result;
use acasxu_core::secrets::without_passwords;

use super::points::{POINTS, Sweep, folder_of};
use crate::pipeline::config::ModelSettings;
use crate::pipeline::event::Observer;
use crate::pipeline::study::Study;
use crate::pipeline::{last, reports, steps};
use crate::report::sweep as report;
use crate::results::Results;
use crate::sweep::{Point, SweepResults};

const CSV: &str = "sweep.csv";
const PAGE: &str = "sweep.html";
/// The folder of the tables and the charts.
const PARTS: &str = "sweep";

/// `results` has those of each point, in order.
pub(super) fn gather(sweep: &Sweep, results: Vec<Results>) -> SweepResults {
    let points = sweep.points.iter().zip(results).map(|((values, study), results)| {
        let serves = |model: &&ModelSettings| study.regions.iter().any(|&at| model.serves(at));
        Point {
            values: values.clone(),
            folder: folder_of(values),
            models: study.config.models.iter().filter(serves).map(|m| m.name.clone()).collect(),
            results: comparable(study, results),
        }
    });
    let (config, varied) = (without_passwords(&sweep.grid.config), sweep.grid.axes.clone());
    SweepResults { demo: sweep.is_demo(), config, varied, points: points.collect() }
}

/// A point's folder may have more regions than the sweep, from an earlier one. And a model that
/// lacks a region would pass for a better or a worse one.
fn comparable(study: &Study, mut results: Results) -> Results {
    let is_finished = |model: &&ModelSettings| {
        study.regions.iter().filter(|&&region| model.serves(region)).all(|&region| {
            let asked = study.specifications.iter().filter(|each| each.applies_to(region));
            let found = results.verdicts_on(&model.name).filter(|v| v.region == Some(region));
            let mut records = results.models_named(&model.name);
            records.any(|record| record.region == region && record.evaluation.is_some())
                && found.count() == asked.count()
        })
    };
    let finished = Vec::from_iter(study.config.models.iter().filter(is_finished).map(|m| &m.name));
    let counts =
        |name: &String, region| finished.contains(&name) && study.regions.contains(&region);
    results.models.retain(|model| counts(&model.name, model.region));
    results.verdicts.retain(|each| each.region.is_some_and(|region| counts(&each.model, region)));
    results.simulations.retain(|each| {
        let mut sources = study.config.flights.sources.iter();
        sources.any(|(source, at)| source.name() == each.encounters && steps::covers(study, at))
    });
    // These are the same for every seed, and are left to the points' own reports.
    results.oracle_verdicts.clear();
    results.outdated.retain(|region| study.regions.contains(region));
    results
}

pub(super) fn exist(sweep: &Sweep) -> bool {
    sweep.whole.folder.path(last::SWEEP.results).exists()
}

pub(super) fn check_replaceable(sweep: &Sweep) -> Result<()> {
    reports::check_files(&sweep.whole.folder, last::SWEEP.results, &[CSV, PAGE])
}

/// Writes the reports, and says where they are.
pub(super) fn write(sweep: &Sweep, results: &SweepResults, observer: Observer) -> Result<String> {
    let (folder, json) = (&sweep.whole.folder, last::SWEEP.results);
    let _lock = folder.lock(&sweep.request.cancel, observer)?;
    last::remember(last::SWEEP, &sweep.request, folder)?;
    folder.write(json, report::json(results)?.as_bytes(), observer)?;
    folder.write(CSV, report::csv(results)?.as_bytes(), observer)?;
    let (tables, charts) = (report::tables(results), report::charts(results, &sweep.layout));
    let mut parts = report::files(results, &tables, &charts)?;
    parts.iter_mut().for_each(|(name, _)| *name = format!("{PARTS}/{name}"));
    folder.write_all(PARTS, &parts, observer)?;
    folder.write(PAGE, report::page(results, &tables, &charts, PARTS)?.as_bytes(), observer)?;
    let out = folder.root().display();
    Ok(format!("Written to {out}: {PAGE}, {CSV}, {json}, {PARTS}/, and each run in {POINTS}/."))
}

//! Collecting the results that are up to date, and writing the reports.

use std::collections::BTreeSet;

use acasxu_core::{Error, Result};
use acasxu_domain::Specification;
use acasxu_domain::acas::specification;

use super::event::Observer;
use super::last::{self, RESULTS};
use super::steps::{self, Plan};
use super::store::Folder;
use super::study::Study;
use crate::report;
use crate::results::{self, PropertyRecord, Results};

const VERDICTS: &str = "verdicts.csv";
const SUMMARY: &str = "summary.md";
const REPORT: &str = "report.html";
const TABLES: &str = "tables";

/// What the output folder knows under the present settings, and nothing else.
pub(super) fn gather(study: &Study) -> Result<Results> {
    let built_in = specification::built_in();
    let describe =
        |given @ Specification { property, description, regions, .. }: &Specification| {
            PropertyRecord {
                name: property.name().into(),
                description: description.clone(),
                statement: report::property_text::statement(given),
                file: study
                    .property_paths
                    .get(property.name())
                    .map(|path| path.display().to_string()),
                published: built_in
                    .iter()
                    .any(|it| it.property == *property && it.regions == *regions),
                regions: regions.clone(),
            }
        };
    let mut results = Results {
        format_version: results::FORMAT_VERSION,
        version: env!("CARGO_PKG_VERSION").into(),
        build: results::BUILD.into(),
        demo: study.request.demo,
        notice: study.request.demo.then(|| results::DEMO_NOTICE.into()),
        seed: study.config.seed,
        properties: study.specifications.iter().map(describe).collect(),
        ..Results::default()
    };
    Plan::new(study, None)?.report(study, &mut results);
    let order = |name: &str| study.config.models.iter().position(|model| model.name == name);
    results.models.sort_by_key(|model| order(&model.name));
    results.verdicts.sort_by_key(|verdict| order(&verdict.model));
    let regions = BTreeSet::from_iter([results.regions(), study.regions.clone()].concat());
    results.config = study.config.text(&Vec::from_iter(regions));
    // A point of a sweep is still that when its reports are written again with its own settings.
    let earlier = study.request.stored.as_ref().and_then(|_| last::results(&study.folder).ok());
    let same = earlier.filter(|earlier| earlier.config == results.config);
    results.point = study.point.clone().or(same.and_then(|earlier| earlier.point));
    Ok(results)
}

/// Fails before any work if a report could not be written at the end.
pub(super) fn check_replaceable(study: &Study) -> Result<()> {
    check_files(&study.folder, RESULTS, &[VERDICTS, SUMMARY, REPORT])
}

/// Fails if one of these reports is not ours, or the `json` one is of a later version.
pub(super) fn check_files(folder: &Folder, json: &str, others: &[&str]) -> Result<()> {
    let path = folder.path(json);
    let stored = std::fs::read(&path).unwrap_or_default();
    let stored: serde_json::Value = serde_json::from_slice(&stored).unwrap_or_default();
    if let Some(version) = stored["format_version"].as_u64() {
        results::check_version(version).map_err(|error| error.in_file(path))?;
    }
    [json].iter().chain(others).try_for_each(|name| folder.check_ours(name))
}

pub(super) fn exist(study: &Study) -> bool {
    study.folder.path(RESULTS).exists()
}

pub(super) fn write(study: &Study, results: &Results, observer: Observer) -> Result<()> {
    let json = serde_json::to_string_pretty(results).map_err(Error::new)? + "\n";
    last::remember(last::RUN, &study.request, &study.folder)?;
    steps::copy_properties(study, observer)?;
    study.folder.write(RESULTS, json.as_bytes(), observer)?;
    write_documents(study, results, observer)
}

/// Writes the reports that are made from `results.json`.
pub(super) fn write_documents(study: &Study, results: &Results, observer: Observer) -> Result<()> {
    let contents = [
        (VERDICTS, report::verdicts_csv(results)?),
        (SUMMARY, report::summary(results)),
        (REPORT, report::html::render(results, study.out())?),
    ];
    for (name, text) in contents {
        study.folder.write(name, text.as_bytes(), observer)?;
    }
    let tables = report::tables(results).into_iter().map(|(name, table)| {
        (format!("{TABLES}/{name}.tex"), report::latex(&table, &name, results.demo).into_bytes())
    });
    study.folder.write_all(TABLES, &Vec::from_iter(tables), observer)
}

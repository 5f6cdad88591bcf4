//! Collecting the results that are up to date, and writing the reports.

use super::config::Recipe;
use super::event::{Observer, Stage};
use super::journal::Product;
use super::plan::{RegionPlan, Task};
use super::study::Study;
use crate::acas::Region;
use crate::acas::specification::{self, Specification};
use crate::error::{Error, Result};
use crate::report;
use crate::results::{self, ModelRecord, PropertyRecord, Results};

const RESULTS: &str = "results.json";
const VERDICTS: &str = "verdicts.csv";
const SUMMARY: &str = "summary.md";
const REPORT: &str = "report.html";

impl Study {
    /// What the output folder knows of `regions` under the present settings, and nothing else.
    pub(super) fn gather(&self, regions: &[Region]) -> Result<Results> {
        let built_in = specification::built_in();
        let describe = |Specification { property, description, .. }: &Specification| {
            let file = self.property_paths.get(property.name());
            PropertyRecord {
                name: property.name().into(),
                description: description.clone(),
                file: file.map(|path| path.display().to_string()),
                published: built_in.iter().any(|each| each.property == *property),
            }
        };
        let mut results = Results {
            format_version: results::FORMAT_VERSION,
            version: env!("CARGO_PKG_VERSION").into(),
            demo: self.demo,
            notice: self.demo.then(|| results::DEMO_NOTICE.into()),
            seed: self.config.seed,
            properties: self.specifications.iter().map(describe).collect(),
            ..Results::default()
        };
        for plan in self.plan_regions(regions, Stage::Report, &[])? {
            self.add_region(&plan, &mut results)?;
        }
        let order = |name: &str| self.config.models.iter().position(|model| model.name == name);
        results.models.sort_by_key(|model| order(&model.name));
        results.verdicts.sort_by_key(|verdict| order(&verdict.model));
        results.config = self.config.text(&results.regions());
        Ok(results)
    }

    fn add_region(&self, plan: &RegionPlan<'_>, results: &mut Results) -> Result<()> {
        let RegionPlan { region, journal, done, pending } = plan;
        for task in done {
            let entry = journal.get(&task.id()).expect("a step that is done has an entry");
            // A model's evaluation and verdicts come after it and before the next model.
            let (model, samples) = (results.models.last_mut(), results.samples.last_mut());
            match (entry.product.clone(), model) {
                (Product::Samples(record), _) => results.samples.push(record),
                (Product::Files, _) => {
                    let samples = samples.filter(|samples| samples.region == *region);
                    samples.into_iter().for_each(|s| s.files.extend(entry.files.keys().cloned()));
                }
                (Product::Model(record), _) => results.models.push(*record),
                (Product::Evaluation { evaluation, warning }, Some(model)) => {
                    model.evaluation = Some(*evaluation);
                    model.warning = warning;
                }
                (Product::Verdict(mut record, _), Some(model)) => {
                    record.command = self.command(model, &record.property, &results.properties);
                    results.verdicts.push(*record);
                }
                (_, None) => unreachable!("a step is not done unless its model is"),
            }
        }
        if !done.is_empty() {
            results
                .networks
                .extend(self.oracles.hash(*region).ok().flatten().map(|h| (*region, h)));
        }
        let was_done = |(task, _): &(Task, _)| journal.get(&task.id()).is_some();
        if pending.iter().any(was_done) {
            results.outdated.push(*region);
        }
        Ok(())
    }

    /// The command that gives a verdict again, when it is run in the output folder.
    fn command(&self, model: &ModelRecord, name: &str, all: &[PropertyRecord]) -> Option<String> {
        // A stored network needs the options that it was imported with.
        if let Recipe::Import { options, .. } = &self.config.model_named(&model.name)?.recipe
            && model.trees.is_none()
            && *options != Default::default()
        {
            return None;
        }
        let property = match self.property_paths.get(name) {
            Some(path) if !all.iter().any(|each| each.name == name && each.published) => {
                std::path::absolute(path).ok()?.to_str()?.to_owned()
            }
            _ => name.to_owned(),
        };
        let region = model.region.to_string();
        let words = ["acasxu", "verify", &model.file, "--region", &region, "--property", &property];
        shlex::try_join(words).ok()
    }

    /// Fails before any work if a report could not be written at the end.
    pub(super) fn check_reports_are_ours(&self) -> Result<()> {
        let stored = std::fs::read(self.folder.path(RESULTS)).unwrap_or_default();
        let stored: serde_json::Value = serde_json::from_slice(&stored).unwrap_or_default();
        if let Some(version) = stored["format_version"].as_u64() {
            results::check_version(version).map_err(|e| e.in_file(self.folder.path(RESULTS)))?;
        }
        [RESULTS, VERDICTS, SUMMARY, REPORT]
            .iter()
            .try_for_each(|name| self.folder.check_ours(name))
    }

    pub(super) fn has_reports(&self) -> bool {
        self.folder.path(RESULTS).exists()
    }

    pub(super) fn write_reports(&self, results: &Results, observer: &dyn Observer) -> Result<()> {
        let contents = [
            (RESULTS, serde_json::to_string_pretty(results).map_err(Error::new)? + "\n"),
            (VERDICTS, report::verdicts_csv(results)?),
            (SUMMARY, report::summary(results)),
            (REPORT, report::html::render(results, self.out())?),
        ];
        let write =
            |(name, text): &(&str, String)| self.folder.write(name, text.as_bytes(), observer);
        contents.iter().try_for_each(|file| write(file).map(drop))
    }

    /// The results that the last run wrote.
    pub(crate) fn stored_results(&self) -> Result<Results> {
        if !self.has_reports() {
            return Err(Error::new("there are no results here")
                .in_file(self.out())
                .fix("run `acasxu run` first, or name the folder of a run with --out"));
        }
        Results::read(self.folder.path(RESULTS))
    }
}

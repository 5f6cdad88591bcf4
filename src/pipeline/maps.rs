//! The `[[map]]` tables. A map may show many regions, so it is drawn after all of them.

use std::ops::Deref;
use std::sync::Arc;

use super::event::{Event, Observer, Stage, Step};
use super::journal::{Entry, Inputs, Journal, Product};
use super::plan::{RegionPlan, reading_inputs};
use super::study::Study;
use super::work::{Tally, guarded};
use crate::acas::Region;
use crate::acas::oracle;
use crate::error::Result;
use crate::plot::{Map, MapSettings, Models, NETWORK};
use crate::results::{ModelRecord, Results};

const JOURNAL: &str = "maps";

fn step(map: &Map, reason: String) -> Step {
    let action = format!("plot {}", map.stem());
    Step { stage: Stage::Plot, action, property: None, region: None, reason }
}

fn file_names(map: &Map) -> Vec<String> {
    map.file_names().iter().map(|name| format!("maps/{name}")).collect()
}

impl Study {
    fn shown(&self, map: &Map) -> Vec<String> {
        map.chosen(&self.config.subjects()).expect("the config was checked")
    }

    /// Whether some map shows this model in `region`, or shows a repair of it.
    pub(super) fn is_mapped(&self, name: &str, region: Region) -> bool {
        let shows =
            |map: &Map| map.regions().contains(&region) && self.shown(map).contains(&name.into());
        let mut repairs = self.config.models.iter().filter(|model| model.original() == Some(name));
        self.config.maps.iter().any(|(_, map)| shows(map))
            || repairs.any(|repair| self.is_mapped(&repair.name, region))
    }

    /// Whether a map shows a region that this run is about.
    fn is_selected(&self, map: &Map) -> bool {
        map.regions().iter().any(|region| self.regions.contains(region))
    }

    /// The maps that will be out of date once the steps of `plans` are taken.
    pub(super) fn plan_maps(&self, plans: &[RegionPlan<'_>]) -> Result<Vec<Step>> {
        let journal = Journal::open(&self.folder, JOURNAL)?;
        let results = self.gather(&Region::all().collect::<Vec<_>>())?;
        let mut steps = Vec::new();
        for (settings, map) in self.config.maps.iter().filter(|(_, map)| self.is_selected(map)) {
            let is_remade = |name: &String| {
                plans.iter().any(|plan| map.regions().contains(&plan.region) && plan.builds(name))
            };
            let reason = match self.shown(map).into_iter().find(is_remade) {
                _ if journal.get(&map.stem()).is_none() => Some(journal.why_absent().into()),
                Some(name) => Some(format!("model {name} is made again")),
                None => self.map_reason(settings, map, &results, &journal),
            };
            steps.extend(reason.map(|reason| step(map, reason)));
        }
        Ok(steps)
    }

    fn map_reason(
        &self,
        settings: &MapSettings,
        map: &Map,
        results: &Results,
        journal: &Journal,
    ) -> Option<String> {
        let forced = self.forced.contains(&Stage::Plot) && self.is_selected(map);
        match self.map_inputs(settings, map, results) {
            Ok(inputs) => journal.reason(&map.stem(), &inputs, &self.folder),
            Err(error) => Some(error.to_string()),
        }
        .or_else(|| forced.then(|| "--force".into()))
    }

    fn map_inputs(&self, settings: &MapSettings, map: &Map, results: &Results) -> Result<Inputs> {
        let (shown, regions) = (self.shown(map), map.regions());
        let mut inputs =
            Inputs::new().settings("map", settings).value("its panels", shown.join(" "));
        for region in self.mapped_regions(results).into_iter().filter(|r| regions.contains(r)) {
            inputs = inputs.and(self.oracles.inputs(region)?);
        }
        for model in results.models.iter().filter(|model| regions.contains(&model.region)) {
            if shown.contains(&model.name) {
                let reading = self.config.model_named(&model.name).map(reading_inputs);
                let name = format!("model {} of {}", model.name, model.region);
                inputs = inputs.hash(name, &model.sha256).and(reading.unwrap_or_default());
            }
        }
        Ok(inputs)
    }

    /// The regions whose oracles are drawn. The others' networks may never have been fetched.
    fn mapped_regions(&self, results: &Results) -> Vec<Region> {
        [results.regions(), self.regions.clone()].concat()
    }

    /// Draws the maps among the `planned` steps, and lists in `results` all that are up to date.
    pub(super) fn draw_maps(
        &self,
        planned: &[Step],
        results: &mut Results,
        observer: &dyn Observer,
    ) -> Result<Tally> {
        let mut journal = Journal::open(&self.folder, JOURNAL)?;
        let mut tally = Tally::default();
        for (settings, map) in &self.config.maps {
            let reason = self.map_reason(settings, map, results, &journal);
            let step = step(map, reason.clone().unwrap_or_default());
            let is_planned = planned.iter().any(|other| other.action == step.action);
            // A map waits for a region that failed, rather than showing blank panels.
            let mut failed = results.failures.iter().filter_map(|failure| failure.region);
            let waits = failed.any(|region| map.regions().contains(&region));
            if reason.is_some() && is_planned && !waits {
                observer.on(Event::Started(&step));
                if let Err(error) =
                    guarded(|| self.draw(settings, map, results, &mut journal, observer))
                {
                    tally.fail(&step, &error);
                    observer.on(Event::Failed(&step, &error));
                    continue;
                }
                tally.changed += 1;
                observer.on(Event::Finished(&step, &file_names(map).join(", ")));
            } else if is_planned {
                observer.on(Event::Skipped(&step));
            }
            if reason.is_none() || is_planned && !waits {
                results.maps.extend(file_names(map));
            }
        }
        Ok(tally)
    }

    fn draw(
        &self,
        settings: &MapSettings,
        map: &Map,
        results: &Results,
        journal: &mut Journal,
        observer: &dyn Observer,
    ) -> Result<()> {
        let inputs = self.map_inputs(settings, map, results)?;
        let models = Models {
            names: self.config.subjects(),
            ..models(self, results, self.mapped_regions(results))
        };
        let draw = |paths: &[_]| crate::plot::write_map(map, &models, paths);
        let files = self.folder.write_through(&file_names(map), observer, draw)?;
        journal.record(map.stem(), Entry { inputs, files, product: Product::Files }, &self.folder);
        journal.save()
    }

    /// The oracles and the models of `results`, each read when it is asked for.
    pub(crate) fn into_models(self, results: &Results) -> Models<'static> {
        models(Arc::new(self), results, results.regions())
    }
}

fn models<'a>(
    study: impl Deref<Target = Study> + Send + Sync + 'a,
    results: &Results,
    regions: Vec<Region>,
) -> Models<'a> {
    let names = [NETWORK].into_iter().chain(results.model_names()).map(String::from).collect();
    let (records, demo) = (results.models.clone(), results.demo);
    let load = move |name: &str, region: Option<Region>| {
        let Some(region) = region.filter(|region| regions.contains(region)) else {
            return Ok(None);
        };
        if name == NETWORK {
            let oracle = if demo { oracle::demo(region) } else { study.oracles.load(region)? };
            return Ok(Some(Arc::new(oracle)));
        }
        let is_it = |record: &&ModelRecord| record.name == name && record.region == region;
        records.iter().find(is_it).map(|record| study.load(record)).transpose()
    };
    Models { names, demo, load: Box::new(load) }
}

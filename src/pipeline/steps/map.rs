//! The step that draws a `[[map]]`, which may show many regions.

use acasxu_core::Result;
use acasxu_domain::Region;
use acasxu_plot::{Map, MapSettings};

use super::task::{Action, Done, Task};
use super::work::Work;
use crate::pipeline::event::Stage;
use crate::pipeline::store::{Entry, Inputs, Journal, Key, Product};
use crate::pipeline::study::Study;
use crate::results::Results;

/// A map waits for its models in the run's regions. Elsewhere it shows those that are up to date.
pub(super) fn tasks(study: &Study) -> impl Iterator<Item = Task<'_>> {
    study.config.maps.iter().map(|(settings, map)| {
        let shown = map.chosen(&study.config.panel_names()).expect("the config was checked");
        let mut needs = Vec::new();
        for model in shown.iter().filter_map(|name| study.config.model_named(name)) {
            let is_needed = |&at: &Region| study.regions.contains(&at) && model.serves(at);
            let regions = map.regions().into_iter().filter(is_needed);
            needs.extend(regions.map(|region| Key::model(&model.name, region)));
        }
        let (words, key) = (format!("plot {}", map.stem()), Key::new(map.stem(), None));
        let task = Task::new(Stage::Plot, words, key, Plot { settings, map, shown });
        Task { needs, regions: map.regions(), ..task }
    })
}

struct Plot<'a> {
    settings: &'a MapSettings,
    map: &'a Map,
    shown: Vec<String>,
}

impl Plot<'_> {
    /// The regions whose oracles are drawn. The others' networks may never have been fetched.
    fn regions(&self, study: &Study, journal: &Journal) -> Vec<Region> {
        let is_known = |&at: &Region| study.regions.contains(&at) || !journal.models(at).is_empty();
        self.map.regions().into_iter().filter(is_known).collect()
    }

    fn file_names(&self) -> Vec<String> {
        self.map.file_names().iter().map(|name| format!("maps/{name}")).collect()
    }
}

impl Action for Plot<'_> {
    fn inputs(&self, study: &Study, journal: &Journal, _: Option<&Product>) -> Result<Inputs> {
        let mut inputs = Inputs::default()
            .settings("map", self.settings)
            .value("its panels", self.shown.join(" "));
        for region in self.regions(study, journal) {
            inputs = inputs.and(study.oracles.inputs(region)?);
            for model in journal.models(region).iter().filter(|m| self.shown.contains(&m.name)) {
                let name = format!("model {} of {region}", model.name);
                inputs = inputs.hash(name, &model.sha256).and(study.reading_inputs(&model.name));
            }
        }
        Ok(inputs)
    }

    fn run(&self, work: &mut Work<'_>) -> Result<Done> {
        let (study, names) = (work.study, self.file_names());
        let regions = self.regions(study, work.journal);
        let records: Vec<_> =
            regions.iter().flat_map(|&region| work.journal.models(region)).collect();
        let policy = |name: &String| study.policy(name, &records, &regions);
        let policies = Vec::from_iter(study.config.panel_names().iter().map(policy));
        let draw = |paths: &[_]| acasxu_plot::write_map(self.map, &policies, paths).map(drop);
        let files = study.folder.write_through(&names, work.observer, draw)?;
        Ok(Done { product: Product::Files, files, words: names.join(", ") })
    }

    fn report(&self, _: &Study, _: Entry, results: &mut Results) {
        results.maps.extend(self.file_names());
    }
}

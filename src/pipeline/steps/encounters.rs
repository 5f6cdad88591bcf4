//! The step that flies a model's rounds of training encounters, and stores the states they visit.
//!
//! The rounds need several regions at once. The last fit does not, so it is each region's own step.

use acasxu_core::{Error, Result};
use acasxu_domain::numbers;
use acasxu_domain::simulate::training::{EncounterTraining, Plane, TrainingSetup};

use super::footprint::regions_at_once;
use super::model::{Make, Rows};
use super::task::{Action, Done, Task};
use super::visited::{encode, file, key, model_file};
use super::work::Work;
use crate::operations::native_bytes;
use crate::pipeline::config::ModelSettings;
use crate::pipeline::event::Stage;
use crate::pipeline::store::{Entry, Inputs, Journal, Product, Written};
use crate::pipeline::study::Study;
use crate::results::Results;

pub(super) fn tasks(settings: &ModelSettings) -> impl Iterator<Item = Task<'_>> {
    [Plane::In, Plane::Out].into_iter().filter_map(move |plane| {
        let mut regions = plane.regions();
        regions.retain(|&region| settings.serves(region));
        let (key, training) = (key(settings, *regions.first()?)?, settings.encounters.as_ref()?);
        let words = format!("train {} on encounters {}", settings.name, plane.words());
        let mut task = Task::new(Stage::Train, words, key, Visit { settings, training, plane });
        task.step.effort =
            100 * (plane.regions().len() as u32 * training.rounds_of(plane)).min(600) as u16;
        Some(Task { regions, ..task })
    })
}

struct Visit<'a> {
    settings: &'a ModelSettings,
    training: &'a EncounterTraining,
    plane: Plane,
}

impl Action for Visit<'_> {
    fn inputs(&self, study: &Study, _: &Journal, _: Option<&Product>) -> Result<Inputs> {
        self.plane.regions().into_iter().try_fold(Inputs::default(), |all, region| {
            let own = Make { settings: self.settings, region }.sources(study)?;
            Ok(all.and(own).and(study.sample_inputs(region)?))
        })
    }

    fn run(&self, work: &mut Work<'_>) -> Result<Done> {
        let (work, study) = (&*work, work.study);
        let setup = TrainingSetup {
            seed: study.config.seed,
            oracle: &|region| study.oracles.load(region),
            fit: &|region, states, last| {
                let make = Make { settings: self.settings, region };
                let rows = Rows::Visited(states, last);
                Ok(make.fit(work, rows, &Default::default(), &|_| ())?.model)
            },
            goes_on: self.settings.goes_on(),
            at_once: regions_at_once(study, Stage::Train, &|_| ())?,
            progress: &|share| work.advance(share),
            cancel: &study.request.cancel,
        };
        let visited = self.training.visit(self.plane, &setup)?;
        let mut files = Written::new();
        for (&region, states) in &visited.states {
            let (name, bytes) = (file(self.settings, region), encode(states).map_err(Error::new)?);
            files.insert(name.clone(), study.folder.write(&name, &bytes, work.observer)?);
        }
        for (&region, model) in &visited.models {
            let name = model_file(self.settings, region);
            let bytes = native_bytes(model, Some(region), study.request.demo)?;
            files.insert(name.clone(), study.folder.write(&name, &bytes, work.observer)?);
        }
        let states = numbers::count(visited.states.values().map(Vec::len).sum::<usize>());
        let nmacs = Vec::from_iter(visited.nmacs.iter().map(usize::to_string)).join(", ");
        let words = format!("{states} states; NMACs by round: {nmacs}");
        Ok(Done { product: Product::Files, files, words })
    }

    fn report(&self, _: &Study, _: Entry, _: &mut Results) {}
}

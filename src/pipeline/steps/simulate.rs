//! The step that flies one model, or the oracle, through one set of encounters.

use std::sync::atomic::{AtomicU64, Ordering};

use acasxu_core::Result;
use acasxu_domain::simulate::{Run, Source};
use acasxu_domain::{Guard, NETWORK, Policy, Region, numbers};

use super::task::{Action, Done, Task};
use super::work::Work;
use crate::pipeline::config::ModelSettings;
use crate::pipeline::event::Stage;
use crate::pipeline::store::{Entry, Inputs, Journal, Key, Product, Written};
use crate::pipeline::study::Study;
use crate::results::Results;

pub(super) fn tasks(study: &Study) -> Vec<Task<'_>> {
    let mut tasks = Vec::new();
    for (source, regions) in &study.config.flights.sources {
        let guards = || [None].into_iter().chain(study.config.flights.guard.map(Some));
        let each = flyers(study, regions).into_iter();
        for (name, guard) in each.flat_map(|name| guards().map(move |guard| (name, guard))) {
            let label = guard.map_or(name.into(), |_| Guard::label(name));
            let words = format!("simulate {label} on {}", source.name());
            let fly = Fly { name, guard, source, regions };
            let mut task = Task::new(Stage::Simulate, words, key(&label, source), fly);
            if name != NETWORK {
                task.needs = regions.iter().map(|&region| Key::model(name, region)).collect();
            }
            task.needs.extend(
                (study.config.has_oracle && label != NETWORK).then(|| key(NETWORK, source)),
            );
            // A run of fewer regions does not take it on, but reports it while it is up to date.
            if covers(study, regions) {
                task.regions.clone_from(regions);
            }
            tasks.push(task);
        }
    }
    tasks
}

/// The line that says what a run for `goal` cannot fly.
pub(crate) fn skipped_flights(study: &Study, goal: Stage) -> Option<String> {
    let mut skipped: Vec<String> = Vec::new();
    for (source, regions) in &study.config.flights.sources {
        let unable = study.config.models.iter().filter(|model| !serves(model, regions));
        match covers(study, regions) {
            true => skipped.extend(unable.map(|m| format!("{} on {}", m.name, source.name()))),
            false => skipped.push(source.name().into()),
        }
    }
    let list = skipped.join(", ");
    ([Stage::Simulate, Stage::Report].contains(&goal) && !skipped.is_empty()).then(|| {
        format!("not simulated: {list} (flights need the regions *_1, and all 45 out of plane)")
    })
}

/// The oracle, and each model that serves all of `regions`.
pub(super) fn flyers<'a>(study: &'a Study, regions: &[Region]) -> Vec<&'a str> {
    let able = study.config.models.iter().filter(|model| serves(model, regions));
    study
        .config
        .has_oracle
        .then_some(NETWORK)
        .into_iter()
        .chain(able.map(|model| model.name.as_str()))
        .collect()
}

pub(super) fn key(name: &str, source: &Source) -> Key {
    Key::new(format!("simulate/{name}/{}", source.name()), None)
}

fn serves(model: &ModelSettings, regions: &[Region]) -> bool {
    regions.iter().all(|&region| model.serves(region))
}

pub(crate) fn covers(study: &Study, regions: &[Region]) -> bool {
    regions.iter().all(|region| study.config.regions.0.contains(region))
}

struct Fly<'a> {
    name: &'a str,
    guard: Option<Guard>,
    source: &'a Source,
    regions: &'a [Region],
}

pub(super) fn policy(
    name: &str,
    regions: &[Region],
    study: &Study,
    journal: &Journal,
) -> Result<Policy> {
    let records = Vec::from_iter(regions.iter().flat_map(|&region| journal.models(region)));
    study.policy(name, &records, regions).load(regions, &mut Default::default())
}

impl Action for Fly<'_> {
    fn inputs(&self, study: &Study, _: &Journal, _: Option<&Product>) -> Result<Inputs> {
        let mut inputs = study.reading_inputs(self.name);
        inputs = inputs.settings("simulate", &study.config.flights.conditions);
        if let Some(guard) = self.guard {
            inputs = inputs.value("simulate.guard", guard.margin());
        }
        inputs = match self.source {
            Source::Set { count, .. } => inputs.value("simulate.count", count),
            Source::List { name, .. } => {
                inputs.hash(name, &study.hashes.of(&study.config.base.join(name))?)
            }
        };
        self.regions.iter().try_fold(inputs, |all, &at| Ok(all.and(study.oracles.inputs(at)?)))
    }

    fn run(&self, work: &mut Work<'_>) -> Result<Done> {
        let (study, journal, source) = (work.study, work.journal, self.source);
        let baseline = match journal.entry(&key(NETWORK, source)).map(|entry| entry.product) {
            Some(Product::Simulation(found))
                if study.config.has_oracle && (self.name != NETWORK || self.guard.is_some()) =>
            {
                Some((policy(NETWORK, self.regions, study, journal)?, found))
            }
            _ => None,
        };
        let flown = AtomicU64::new(0);
        let own = policy(self.name, self.regions, study, journal)?;
        let run = Run {
            policy: &self.guard.map(|guard| own.guarded(guard)).unwrap_or(own),
            source,
            conditions: &study.config.flights.conditions,
            baseline: baseline.as_ref().map(|(oracle, found)| (oracle, &**found)),
            cancel: &study.request.cancel,
            progress: &|more| {
                let done = flown.fetch_add(more, Ordering::Relaxed) + more;
                work.advance(done as f64 / source.count() as f64);
            },
        };
        let found = run.fly(None)?;
        let nmacs = numbers::counted(found.nmacs as usize, "NMAC");
        let words = format!("{nmacs} in {}", numbers::count(found.count));
        Ok(Done { product: Product::Simulation(found.into()), files: Written::new(), words })
    }

    fn report(&self, _: &Study, entry: Entry, results: &mut Results) {
        if let Product::Simulation(found) = entry.product {
            results.simulations.push(*found);
        }
    }
}

//! Which steps a run asks for, in what order, and which of them are out of date.

use std::collections::{BTreeSet, HashMap, HashSet};

use acasxu_core::Result;
use acasxu_domain::Region;
use rayon::prelude::*;

use super::task::{Refusal, Task};
use super::{
    encounters, evaluate, flight_pictures, map, model, reach, sample, simulate, verify,
    verify_oracle,
};
use crate::pipeline::config::{Part, Request};
use crate::pipeline::event::{Stage, Step};
use crate::pipeline::store::{Inputs, Journal, Key, Product};
use crate::pipeline::study::Study;
use crate::results::{ModelRecord, Results};

/// Every step of the study in all 45 regions, each after those that it needs.
pub(super) fn all_tasks(study: &Study) -> Vec<Task<'_>> {
    let mut tasks = sample::tasks(study);
    for settings in &study.config.models {
        tasks.extend(encounters::tasks(settings));
        for region in Region::all().filter(|&region| settings.serves(region)) {
            tasks.push(model::task(settings, region));
            tasks.push(evaluate::task(settings, region));
            tasks.extend(verify::tasks(study, settings, region));
        }
    }
    tasks.extend(verify_oracle::tasks(study));
    tasks.extend(simulate::tasks(study));
    tasks.extend(flight_pictures::tasks(study));
    tasks.extend(reach::tasks(study));
    tasks.extend(map::tasks(study));
    tasks
}

/// The steps of a study, and a journal that knows which are up to date.
pub(crate) struct Plan<'a> {
    pub(super) journal: Journal,
    /// In the order of their phases, and then of their regions.
    tasks: Vec<Task<'a>>,
    wanted: HashSet<Key>,
}

impl<'a> Plan<'a> {
    /// The plan that brings `goal` up to date in the study's regions, if there is a goal.
    pub fn new(study: &'a Study, goal: Option<Stage>) -> Result<Self> {
        Self::of(all_tasks(study), study, goal)
    }

    pub(super) fn of(tasks: Vec<Task<'a>>, study: &Study, goal: Option<Stage>) -> Result<Self> {
        let Request { forced, part, .. } = &study.request;
        let mut tasks = in_phases(tasks);
        if let Part::Shard { .. } = part {
            tasks.retain(|task| task.phase == 0 && study.regions.contains(&task.regions[0]));
        }
        let mut wanted = HashSet::new();
        for task in tasks.iter_mut().rev() {
            let is_covered = task.regions.iter().any(|region| study.regions.contains(region));
            if wanted.contains(&task.key) || is_covered && goal.is_some_and(|g| serves(task, g)) {
                wanted.extend(task.prerequisites().chain([task.key.clone()]));
                task.step.point.clone_from(&study.point);
                task.forced =
                    forced.as_ref().is_some_and(|stages| stages.contains(&task.step.stage))
                        && !(task.phase == 0 && *part == Part::Gather);
            }
        }
        let journal = Journal::open(&study.folder)?;
        for phase in tasks.chunk_by_mut(|a, b| a.phase == b.phase) {
            let regions = phase.par_chunk_by_mut(|a, b| a.key.region == b.key.region);
            regions.flat_map_iter(|tasks| tasks).for_each(|task| {
                match reason(task, study, &journal) {
                    Some(reason) => task.step.reason = reason,
                    None => journal.confirm(&task.key),
                }
            });
        }
        Ok(Self { journal, tasks, wanted })
    }

    /// The tasks that are wanted and out of date.
    pub(super) fn due(&self) -> impl Iterator<Item = &Task<'a>> {
        let is_due = |key| self.wanted.contains(key) && !self.journal.is_current(key);
        self.tasks.iter().filter(move |task| is_due(&task.key))
    }

    pub fn steps(&self) -> Vec<Step> {
        self.due().map(|task| task.step.clone()).collect()
    }

    /// The regions with steps that are wanted, whether or not they are up to date.
    pub fn wanted_regions(&self) -> BTreeSet<Region> {
        self.wanted.iter().filter_map(|key| key.region).collect()
    }

    /// The regions with steps that are due and need no other region.
    pub fn due_regions(&self) -> BTreeSet<Region> {
        self.due().filter(|task| task.phase == 0).filter_map(|task| task.key.region).collect()
    }

    /// Whether a model of earlier results still stands.
    pub fn keeps(&self, model: &ModelRecord) -> bool {
        self.journal.is_current(&Key::model(&model.name, model.region))
    }

    /// Why a model of earlier results does not, if the present settings have such a model.
    pub fn why_not_kept(&self, model: &ModelRecord) -> Option<&str> {
        let key = Key::model(&model.name, model.region);
        self.tasks.iter().find(|task| task.key == key).map(|task| &*task.step.reason)
    }

    /// Whether the model of this name is to be made in any region.
    pub fn makes(&self, name: &str) -> bool {
        self.due().any(|task| task.key.region.is_some_and(|at| task.key == Key::model(name, at)))
    }

    /// The models in the output folder that would be made again.
    pub fn replaced_models(&self) -> impl Iterator<Item = ModelRecord> {
        self.due().filter_map(|task| match self.journal.entry(&task.key)?.product {
            Product::Model(record) => Some(*record),
            _ => None,
        })
    }

    /// Whether samples would be drawn.
    pub fn draws_samples(&self) -> bool {
        self.due().any(|task| task.uses_samples || !task.has_result())
    }

    /// Fails if a step that is due lacks a program that it needs.
    pub fn check_tools(&self, study: &Study) -> Result<(), Refusal> {
        self.due().try_for_each(|task| {
            let refusal =
                |error| Refusal { step: task.step.action.clone(), error: Box::new(error) };
            task.action.check_tools(study).map_err(refusal)
        })
    }

    /// Gives up the steps of a region. Those that need them will be skipped.
    pub fn give_up(&mut self, region: Region) {
        self.wanted.retain(|key| key.region != Some(region));
    }

    /// Gives up every step.
    pub fn give_up_all(&mut self) {
        self.wanted.clear();
    }

    /// Adds to `results` all that is up to date, and names the regions where more was left out.
    pub fn report(&self, study: &Study, results: &mut Results) {
        let mut outdated = BTreeSet::new();
        for task @ Task { key, action, .. } in &self.tasks {
            let Some(mut entry) = self.journal.entry(key) else { continue };
            if !self.journal.is_current(key) {
                outdated.extend(key.region.filter(|_| task.has_result()));
                continue;
            }
            let network = |region| Some((region, study.oracles.hash(region).ok()??));
            results.networks.extend(key.region.and_then(network));
            let size = |region| Some((region, study.oracles.bytes(region)?));
            results.network_bytes.extend(key.region.and_then(size));
            if let Product::Model(record) = &mut entry.product {
                record.trained_by = entry.inputs.other_release().cloned();
            }
            action.report(study, entry, results);
        }
        results.outdated = outdated.into_iter().collect();
    }
}

/// Puts each task in the first phase of its sort that does not come before what it needs.
fn in_phases(mut tasks: Vec<Task<'_>>) -> Vec<Task<'_>> {
    let mut phases: HashMap<Key, usize> = HashMap::new();
    for task in &mut tasks {
        let after = task.needs.iter().map(|need| phases[need]).max().unwrap_or(0);
        let is_joint = task.key.region.is_none();
        task.phase = if (after % 2 == 1) == is_joint { after } else { after + 1 };
        phases.insert(task.key.clone(), task.phase);
    }
    tasks.sort_by_key(|task| (task.phase, task.key.region));
    tasks
}

/// Whether `goal` asks for this task for its own sake.
fn serves(task: &Task<'_>, goal: Stage) -> bool {
    match goal {
        Stage::Report => task.has_result(),
        Stage::Verify => [Stage::Train, goal].contains(&task.step.stage),
        _ => task.step.stage == goal,
    }
}

/// Why `task` must run, or nothing if it is up to date.
pub(super) fn reason(task: &Task<'_>, study: &Study, journal: &Journal) -> Option<String> {
    let Some(entry) = journal.entry(&task.key) else {
        return Some(journal.why_absent(&task.key).into());
    };
    if let Some(need) = task.needs.iter().find(|need| !journal.is_current(need)) {
        return Some(format!("{} is made again", need.words()));
    }
    match inputs(task, study, journal, Some(&entry.product)) {
        Ok(inputs) if study.request.keeps_models && task.trains() => {
            entry.why_outdated(&inputs.with_program_of(&entry.inputs), &study.folder)
        }
        Ok(inputs) => entry.why_outdated(&inputs, &study.folder),
        Err(error) => Some(error.headline()),
    }
    .or_else(|| task.action.why_retry(study, &entry.product).map(String::from))
    .or_else(|| task.forced.then(|| "--force".into()))
}

/// All that `task` depends on.
pub(super) fn inputs(
    task: &Task<'_>,
    study: &Study,
    journal: &Journal,
    gave: Option<&Product>,
) -> Result<Inputs> {
    let mut inputs = Inputs::new().and(task.action.inputs(study, journal, gave)?);
    for need in &task.needs {
        let name = match need.region.filter(|_| need.region != task.key.region) {
            Some(region) => format!("{} of {region}", need.words()),
            None => need.words(),
        };
        inputs = inputs.hash(name, &journal.entry(need).map(|e| e.digest()).unwrap_or_default());
    }
    match task.key.region.filter(|_| task.uses_samples) {
        Some(region) => Ok(inputs.and(study.sample_inputs(region)?)),
        None => Ok(inputs),
    }
}

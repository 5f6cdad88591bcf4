//! A run from end to end: lock, plan, fetch, take the steps, report.

use super::config::Part;
use super::event::{Event, Observer, Stage, Step};
use super::reports;
use super::steps::{self, Plan};
use super::study::Study;
use crate::acas::Region;
use crate::error::{Error, Result};
use crate::report;
use crate::results::{Failure, Results};

/// How a run ended.
pub(crate) struct Ran {
    pub results: Results,
    /// Whether the reports were written.
    pub reported: bool,
}

impl Ran {
    /// The list of the steps that failed, if any did.
    pub fn check(&self) -> Result<()> {
        match &self.results.failures[..] {
            [] => Ok(()),
            failures => Err(Error::new(report::failure_list(failures))),
        }
    }
}

/// The steps that [`run`] would take. Nothing is written.
pub(crate) fn plan(study: &Study, goal: Stage) -> Result<Vec<Step>> {
    steps::check_sources(study, goal)?;
    let mut plan = Plan::new(study, Some(goal))?;
    if study.request.part == Part::Gather {
        plan.due_regions().into_iter().for_each(|region| plan.give_up(region));
    }
    let needed = if goal == Stage::Fetch {
        study.regions.clone()
    } else {
        Vec::from_iter(plan.due_regions())
    };
    let fetches =
        needed.into_iter().filter(|&at| !study.oracles.is_expected(at)).map(|region| Step {
            reason: "the network is not here yet".into(),
            ..Step::new(Stage::Fetch, "fetch".into(), Some(region))
        });
    Ok(fetches.chain(plan.steps()).collect())
}

/// Brings `goal` and all that it needs up to date.
pub(crate) fn run(study: &Study, goal: Stage, observer: Observer) -> Result<Ran> {
    if goal == Stage::Fetch {
        return fetch(study, observer);
    }
    let part = study.request.part;
    steps::check_sources(study, goal)?;
    let _locks = if let Part::Shard { .. } = part {
        study.folder.lock_regions(&study.regions, observer)?
    } else {
        reports::check_replaceable(study)?;
        vec![study.folder.lock(observer)?]
    };
    let mut plan = Plan::new(study, Some(goal))?;
    let mut failures = match part {
        Part::Gather => plan.due_regions().into_iter().map(unfinished).collect(),
        _ => {
            let (due, mut needed) = (plan.due_regions(), plan.wanted_regions());
            needed.retain(|&region| due.contains(&region) || study.oracles.is_expected(region));
            study.oracles.fetch(&Vec::from_iter(needed), observer)?
        }
    };
    failures.iter().filter_map(|failure| failure.region).for_each(|region| plan.give_up(region));
    steps::skipped_flights(study, goal).iter().for_each(|line| observer(Event::Note(line)));
    observer(Event::Planned(&plan.steps()));
    if !study.request.demo {
        study.folder.mark_real()?;
    }
    let made = |steps: Vec<Step>| steps.iter().filter(|step| step.stage > Stage::Sample).count();
    let to_make = made(plan.steps());
    failures.extend(steps::carry_out(&plan, study, observer)?);
    failures.sort_by_key(|failure| (failure.region.is_none(), failure.region));

    let mut results = Results { failures, ..reports::gather(study)? };
    let mut reported = goal > Stage::Sample && !matches!(part, Part::Shard { .. });
    // A run that only failed leaves the earlier reports as they are.
    let only_failed = !results.failures.is_empty() && made(plan.steps()) == to_make;
    reported &= !(only_failed && part == Part::Whole && reports::exist(study));
    if reported && let Err(error) = reports::write(study, &results, observer) {
        results.failures.push(Failure::new(None, "write the reports", &error));
        reported = false;
    }
    Ok(Ran { results, reported })
}

fn fetch(study: &Study, observer: Observer) -> Result<Ran> {
    let failures = study.oracles.fetch(&study.regions, observer)?;
    let mut results = Results { demo: study.request.demo, failures, ..Results::default() };
    for &region in &study.regions {
        if results.failures.iter().all(|failure| failure.region != Some(region)) {
            study.oracles.keep(&study.config, region)?;
            results.networks.extend(study.oracles.hash(region)?.map(|hash| (region, hash)));
        }
    }
    Ok(Ran { results, reported: false })
}

fn unfinished(region: Region) -> Failure {
    let error = Error::new("its shard did not finish")
        .fix("read that shard's log, then run or submit again: only what is missing will run");
    Failure::new(region, "gather", &error)
}

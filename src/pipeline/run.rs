//! A run from end to end: lock, plan, fetch, take the steps, report.

use std::path::Path;

use acasxu_core::{Error, Result};
use acasxu_domain::Region;

use super::config::{Part, Request};
use super::event::{Event, Observer, Stage, Step};
use super::steps::{self, Plan, Refusal};
use super::store::Lock;
use super::study::Study;
use super::{guard, last, reports, trust};
use crate::report;
use crate::results::{Failure, Results};

/// How a run ended.
pub struct RunOutcome {
    /// What the output folder now knows.
    pub results: Results,
    /// Whether the reports were written.
    pub reported: bool,
    /// Why no step was taken, if one could run in no region.
    pub refused: Option<Error>,
}

impl RunOutcome {
    /// The list of the steps that failed, if any did.
    pub fn check(&self) -> Result<()> {
        match (&self.refused, &self.results.failures[..]) {
            (_, []) => Ok(()),
            (Some(error), [_]) => Err(error.clone()),
            (_, failures) => Err(Error::new(report::failure_list(failures))),
        }
    }
}

/// The steps that [`run`] would take. Nothing is written.
pub(crate) fn plan(study: &Study, goal: Stage, observer: Observer) -> Result<Vec<Step>> {
    steps::check_sources(study, goal).map_err(|refusal| *refusal.error)?;
    let mut plan = Plan::new(study, Some(goal))?;
    leave_to_shards(study, &mut plan);
    guard::check(study, &plan, goal)?;
    compare_with_last(study, &plan, goal, observer);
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
pub(crate) fn run(study: &Study, goal: Stage, observer: Observer) -> Result<RunOutcome> {
    if goal == Stage::Fetch {
        return fetch(study, observer);
    }
    Ok(run_together(&[study], goal, observer)?.remove(0))
}

/// As [`run`], for studies in folders of their own. Where they can, they share each draw of samples.
pub(super) fn run_together(
    studies: &[&Study],
    goal: Stage,
    observer: Observer,
) -> Result<Vec<RunOutcome>> {
    let begun = studies.iter().map(|study| Run::begin(study, goal, observer));
    let runs: Vec<Run> = begun.collect::<Result<_>>()?;
    let mut at_once = rayon::current_num_threads();
    for run in runs.iter().filter(|run| run.plan.draws_samples()) {
        at_once = at_once.min(steps::regions_at_once(run.study, goal, observer)?);
    }
    if runs.iter().any(|run| run.refused.is_none()) {
        observer(Event::Planned(&Vec::from_iter(runs.iter().flat_map(|run| run.plan.steps()))));
    }
    for run in runs.iter().filter(|run| !run.study.request.demo && run.refused.is_none()) {
        run.study.folder.mark_real()?;
    }
    let plans: Vec<_> = runs.iter().map(|run| (run.study, &run.plan)).collect();
    let failed = steps::carry_out(&plans, at_once, observer)?;
    runs.into_iter().zip(failed).map(|(run, failed)| run.end(failed, goal, observer)).collect()
}

/// A study whose folder is locked, and whose networks are in place.
struct Run<'a> {
    study: &'a Study,
    plan: Plan<'a>,
    failures: Vec<Failure>,
    refused: Option<Error>,
    _locks: Vec<Lock>,
}

impl<'a> Run<'a> {
    fn begin(study: &'a Study, goal: Stage, observer: Observer) -> Result<Self> {
        let (part, cancel) = (study.request.part, &study.request.cancel);
        let sources = steps::check_sources(study, goal);
        let _locks = match part {
            _ if sources.is_err() && !reports::exist(study) => Vec::new(),
            Part::Shard { .. } => study.folder.lock_regions(&study.regions, cancel, observer)?,
            _ => {
                reports::check_replaceable(study)?;
                vec![study.folder.lock(cancel, observer)?]
            }
        };
        let mut plan = Plan::new(study, Some(goal))?;
        let mut failures = leave_to_shards(study, &mut plan);
        guard::check(study, &plan, goal)?;
        if let Err(Refusal { step, error }) = sources.and_then(|()| plan.check_tools(study)) {
            plan.give_up_all();
            let failures = vec![Failure::new(None, step, &error)];
            return Ok(Self { study, plan, failures, refused: Some(*error), _locks });
        }
        compare_with_last(study, &plan, goal, observer);
        if part != Part::Gather {
            let (due, mut needed) = (plan.due_regions(), plan.wanted_regions());
            needed.retain(|&region| due.contains(&region) || study.oracles.is_expected(region));
            failures = study.oracles.fetch(&Vec::from_iter(needed), observer)?;
            failures.iter().filter_map(|failure| failure.region).for_each(|at| plan.give_up(at));
        }
        if !study.request.keeps_models || goal < Stage::Plot {
            trust::remember(study);
        }
        let skipped = [steps::skipped_flights(study, goal), steps::skipped_reaches(study, goal)];
        skipped.iter().flatten().for_each(|line| observer(Event::Note(line)));
        Ok(Self { study, plan, failures, refused: None, _locks })
    }

    /// The reports are written after a failure too, so that they keep no verdict that it outdated.
    fn end(mut self, failed: Vec<Failure>, goal: Stage, observer: Observer) -> Result<RunOutcome> {
        let study = self.study;
        self.failures.extend(failed);
        self.failures.sort_by_key(|failure| (failure.region.is_none(), failure.region));
        let mut results = Results { failures: self.failures, ..reports::gather(study)? };
        let mut reported = goal > Stage::Sample
            && !matches!(study.request.part, Part::Shard { .. })
            && (self.refused.is_none() || !self._locks.is_empty() && reports::exist(study));
        if reported && let Err(error) = reports::write(study, &results, observer) {
            results.failures.push(Failure::new(None, "write the reports", &error));
            reported = false;
        }
        Ok(RunOutcome { results, reported, refused: self.refused })
    }
}

/// A job that gathers gives up the regions that their shards did not finish, and lists them.
pub(super) fn leave_to_shards(study: &Study, plan: &mut Plan) -> Vec<Failure> {
    let left = plan.due_regions().into_iter().filter(|_| study.request.part == Part::Gather);
    left.inspect(|&region| plan.give_up(region)).map(unfinished).collect()
}

/// Says so if the folder's results were made with other settings, or in fewer regions.
pub(super) fn compare_with_last(study: &Study, plan: &Plan, goal: Stage, observer: Observer) {
    let request = &study.request;
    if goal <= Stage::Sample || request.part != Part::Whole || study.point.is_some() {
        return;
    }
    if let Some(changes) = replaced(study, plan) {
        return warn_of_replacing(study.out(), &changes, request, observer);
    }
    let regions = last::results(&study.folder).unwrap_or_default().regions();
    if !regions.is_empty()
        && !request.last
        && request.overrides.iter().all(|set| set.key != "regions")
        && plan.due_regions().iter().any(|region| !regions.contains(region))
    {
        let (out, regions) = (study.out().display(), report::region_list(&regions));
        observer(Event::Note(&format!(
            "{out} has results for {regions} only; --last keeps to that"
        )));
    }
}

/// How the settings have changed, if that takes a model of the folder's results away.
pub(super) fn replaced(study: &Study, plan: &Plan) -> Option<String> {
    let earlier =
        last::results(&study.folder).ok().filter(|_| study.request.part == Part::Whole)?;
    let changes = last::changes(&study.config, &earlier);
    changes.filter(|_| !earlier.models.iter().all(|model| plan.keeps(model)))
}

pub(super) fn warn_of_replacing(out: &Path, changes: &str, request: &Request, observer: Observer) {
    let or_last = if request.last { "" } else { "--last for those settings, or " };
    observer(Event::Warning(&format!(
        "this replaces the results in {}, which other settings made: {changes}\n  \
         to keep them, stop now and add {or_last}--out for another folder",
        out.display()
    )));
}

fn fetch(study: &Study, observer: Observer) -> Result<RunOutcome> {
    let failures = study.oracles.fetch(&study.regions, observer)?;
    let mut results = Results { demo: study.request.demo, failures, ..Results::default() };
    for &region in &study.regions {
        if results.failures.iter().all(|failure| failure.region != Some(region)) {
            study.oracles.keep(&study.config, region)?;
            results.networks.extend(study.oracles.hash(region)?.map(|hash| (region, hash)));
        }
    }
    Ok(RunOutcome { results, reported: false, refused: None })
}

fn unfinished(region: Region) -> Failure {
    let error = Error::new("its shard did not finish")
        .fix("read that shard's log, then run or submit again: only what is missing will run");
    Failure::new(region, "gather", &error)
}

//! Carrying out the steps of a plan. One that fails stops only those that need it.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Barrier, Mutex, PoisonError};
use std::time::{Duration, Instant};

use acasxu_core::{Error, Result};

use super::plan::{self, Plan};
use super::task::{Done, Task};
use super::work::Work;
use crate::pipeline::event::{Event, Observer, Stage, Step};
use crate::pipeline::store::{Entry, Inputs};
use crate::pipeline::study::Study;
use crate::results::Failure;

/// Steps that together took less than this are cheaper to repeat than to save one by one.
const SAVE_AFTER: Duration = Duration::from_millis(200);

/// Takes the steps that are due in each study, phase by phase, and gives those that failed in each.
///
/// Each of `at_once` threads takes one region at a time, which bounds the memory. It takes that
/// region in every study, so that they share its samples. A thread that finds no region left helps
/// with those of the others.
pub(crate) fn carry_out(
    studies: &[(&Study, &Plan<'_>)],
    at_once: usize,
    observer: Observer,
) -> Result<Vec<Vec<Failure>>> {
    let threads = rayon::current_num_threads();
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
    let pool = pool.map_err(|error| Error::new(error).fix("ask for fewer --threads"))?;
    let mut phases: BTreeMap<usize, BTreeMap<_, BTreeMap<usize, Vec<_>>>> = BTreeMap::new();
    for (number, (_, plan)) in studies.iter().enumerate() {
        for task in plan.due() {
            let region = phases.entry(task.phase).or_default().entry(task.key.region).or_default();
            region.entry(number).or_default().push(task);
        }
    }
    let mut failures = vec![Vec::new(); studies.len()];
    for regions in phases.into_values() {
        let threads_each = (threads / regions.len().min(at_once)).max(1);
        let (queue, all_started) = (Mutex::new(regions.into_values()), Barrier::new(threads));
        let next = || queue.lock().unwrap_or_else(PoisonError::into_inner).next();
        let run = |region: BTreeMap<usize, Vec<&Task<'_>>>| {
            let mut drawn = None;
            region
                .into_iter()
                .map(move |(number, tasks)| {
                    let (study, plan) = studies[number];
                    let mut work = Work::new(study, &plan.journal, observer, threads_each);
                    work.drawn = drawn.take();
                    let failed = in_turn(&tasks, &mut work);
                    drawn = work.drawn;
                    (number, failed)
                })
                .collect::<Vec<_>>()
        };
        // A parallel iterator would let a thread that waits for help start a second region.
        let failed = pool.broadcast(|thread| {
            all_started.wait();
            let regions = std::iter::from_fn(|| (thread.index() < at_once).then(next)?);
            regions.flat_map(run).collect::<Vec<_>>()
        });
        failed.into_iter().flatten().for_each(|(number, failed)| failures[number].extend(failed));
    }
    studies.iter().try_for_each(|(study, _)| study.request.cancel.check()).map(|()| failures)
}

/// Takes the steps of one region, or those of several, which share a page of the journal.
fn in_turn(tasks: &[&Task<'_>], work: &mut Work<'_>) -> Vec<Failure> {
    let (mut failures, mut saved) = (Vec::new(), Instant::now());
    for (position, task) in tasks.iter().enumerate() {
        let mut taken = catching_panics(|| take(task, work));
        if task.forced && taken.is_err() && !work.study.request.cancel.is_cancelled() {
            // The user forced it because of a change that its inputs do not show.
            work.journal.forget(&task.key);
        }
        let is_last = position + 1 == tasks.len();
        if is_last || task.step.stage == Stage::Train || saved.elapsed() > SAVE_AFTER {
            let saving = work.journal.save(task.key.region);
            taken = taken.and_then(|taken| saving.map(|()| taken));
            saved = Instant::now();
        }
        match taken {
            Ok(Some((step, words))) => (work.observer)(Event::Finished(&step, &words)),
            Err(error) if !work.study.request.cancel.is_cancelled() => {
                let step = Step { region: None, point: None, ..task.step.clone() };
                failures.push(Failure::new(task.key.region, step, &error));
                (work.observer)(Event::Failed(&task.step, &error));
            }
            _ => (work.observer)(Event::Skipped(&task.step)),
        }
    }
    failures
}

/// Takes a step, unless what it needs is missing or came out as it was before.
fn take(task: &Task<'_>, work: &mut Work<'_>) -> Result<Option<(Step, String)>> {
    let (study, journal) = (work.study, work.journal);
    study.request.cancel.check()?;
    if task.prerequisites().any(|need| !journal.is_current(&need)) {
        return Ok(None);
    }
    let Some(reason) = plan::reason(task, study, journal) else {
        journal.confirm(&task.key);
        return Ok(None);
    };
    // Files are hashed before they are read, so that an edit meanwhile shows in the next run.
    let inputs = plan::inputs(task, study, journal, None)?;
    let step = Step { reason, ..task.step.clone() };
    if !task.forced && copy_from_shelf(task, &inputs, work)? {
        return Ok(Some((step, "copied from a run with the same inputs".into())));
    }
    work.begin(&step);
    let Done { product, files, words } = task.action.run(work)?;
    // A search that was cut short has no result worth keeping.
    study.request.cancel.check()?;
    let inputs = plan::inputs(task, study, journal, Some(&product))?;
    let entry = Entry { inputs, files, product };
    study
        .step_cache
        .iter()
        .for_each(|step_cache| step_cache.add(&task.key, study.out(), entry.clone()));
    journal.record(&task.key, entry, &study.folder);
    Ok(Some((step, words)))
}

/// Takes the outcome from another point of the sweep, if one has done this very step.
fn copy_from_shelf(task: &Task<'_>, inputs: &Inputs, work: &Work<'_>) -> Result<bool> {
    let (study, journal) = (work.study, work.journal);
    for found in study.step_cache.iter().flat_map(|step_cache| step_cache.find(&task.key, inputs)) {
        let gave = &found.entry.product;
        if plan::inputs(task, study, journal, Some(gave))? == found.entry.inputs
            && task.action.why_retry(study, gave).is_none()
            && found.copy_to(&study.folder, work.observer)?
        {
            journal.record(&task.key, found.entry.clone(), &study.folder);
            return Ok(true);
        }
    }
    Ok(false)
}

/// Turns a panic, as in a user's learner, into the failure of one step.
fn catching_panics<T>(step: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(step)).unwrap_or_else(|panic| {
        let words = panic.downcast_ref::<String>().map(String::as_str);
        let words = words.or(panic.downcast_ref::<&str>().copied()).unwrap_or("no message");
        Err(Error::new(format!("the step panicked: {words}"))
            .fix("this is a bug in the learner or in acasxu; please report it"))
    })
}

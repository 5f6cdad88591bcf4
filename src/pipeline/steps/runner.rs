//! Carrying out the steps of a plan. One that fails stops only those that need it.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Barrier, Mutex, PoisonError};
use std::time::{Duration, Instant};

use super::plan::{self, Plan};
use super::task::{Done, Task};
use super::work::Work;
use crate::error::{Error, Result};
use crate::pipeline::event::{Event, Observer, Stage, Step};
use crate::pipeline::store::Entry;
use crate::pipeline::study::Study;
use crate::results::Failure;

/// Steps that together took less than this are cheaper to repeat than to save one by one.
const SAVE_AFTER: Duration = Duration::from_millis(200);

/// Takes the steps that are due, phase by phase, and gives those that failed.
///
/// Each thread takes one region at a time, which bounds the memory. A thread that finds no region
/// left helps with those of the others.
pub(crate) fn carry_out(
    plan: &Plan<'_>,
    study: &Study,
    observer: Observer,
) -> Result<Vec<Failure>> {
    let threads = rayon::current_num_threads();
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
    let pool = pool.map_err(|error| Error::new(error).fix("ask for fewer --threads"))?;
    let (due, mut failures) = (Vec::from_iter(plan.due()), Vec::new());
    for phase in due.chunk_by(|a, b| a.phase == b.phase) {
        let regions = phase.chunk_by(|a, b| a.key.region == b.key.region);
        let threads_each = (threads / regions.clone().count()).max(1);
        let (queue, all_started) = (Mutex::new(regions), Barrier::new(threads));
        let next = || queue.lock().unwrap_or_else(PoisonError::into_inner).next();
        let run = |tasks| in_turn(tasks, Work::new(study, &plan.journal, observer, threads_each));
        // A parallel iterator would let a thread that waits for help start a second region.
        let failed = pool.broadcast(|_| {
            all_started.wait();
            std::iter::from_fn(next).flat_map(run).collect::<Vec<Failure>>()
        });
        failures.extend(failed.into_iter().flatten());
    }
    study.request.cancel.check().map(|()| failures)
}

/// Takes the steps of one region, or those of several, which share a page of the journal.
fn in_turn(tasks: &[&Task<'_>], mut work: Work<'_>) -> Vec<Failure> {
    let (mut failures, mut saved) = (Vec::new(), Instant::now());
    for (position, task) in tasks.iter().enumerate() {
        let mut taken = catching_panics(|| take(task, &mut work));
        let is_last = position + 1 == tasks.len();
        if is_last || task.step.stage == Stage::Train || saved.elapsed() > SAVE_AFTER {
            let saving = work.journal.save(task.key.region);
            taken = taken.and_then(|taken| saving.map(|()| taken));
            saved = Instant::now();
        }
        match taken {
            Ok(Some((step, words))) => (work.observer)(Event::Finished(&step, &words)),
            Err(error) if !work.study.request.cancel.is_cancelled() => {
                let step = Step { region: None, ..task.step.clone() };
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
    plan::inputs(task, study, journal, None)?;
    let step = Step { reason, ..task.step.clone() };
    work.begin(&step);
    let Done { product, files, words } = task.action.run(work)?;
    // A search that was cut short has no result worth keeping.
    study.request.cancel.check()?;
    let inputs = plan::inputs(task, study, journal, Some(&product))?;
    journal.record(&task.key, Entry { inputs, files, product }, &study.folder);
    Ok(Some((step, words)))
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

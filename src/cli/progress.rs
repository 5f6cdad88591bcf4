//! Progress on standard error: a bar on a terminal, and plain lines elsewhere.

use std::io::{self, IsTerminal};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use acasxu_domain::numbers::counted;
use indicatif::{HumanDuration, ProgressBar, ProgressDrawTarget, ProgressStyle};

use super::{Exit, output};
use crate::operations::Control;
use crate::pipeline::{Event, Observer, Progress, plan_lines};

const TEMPLATE: &str =
    "{spinner:.cyan} {bar:24.cyan/dim} {percent:>3}% {elapsed}, {prefix}  {wide_msg}";
const BAR_LENGTH: u64 = 1000;

/// Does `work`, and shows on a terminal how many of its `items` are done.
pub(super) fn count<T>(items: &'static str, work: impl FnOnce(&Control) -> T) -> T {
    follow("{bar:24.cyan/dim} {pos}/{len} {msg}, {eta} left", items, work)
}

/// The same for work that need not get to its end, and whose pace says nothing of the rest.
pub(super) fn share<T>(of: &'static str, work: impl FnOnce(&Control) -> T) -> T {
    follow("{bar:24.cyan/dim} {percent}% {msg} after {elapsed}", of, work)
}

fn follow<T>(template: &str, items: &'static str, work: impl FnOnce(&Control) -> T) -> T {
    let style = ProgressStyle::with_template(template);
    let bar = ProgressBar::no_length().with_style(style.expect("the template is valid"));
    let bar = bar.with_message(items);
    let progress = |more, total| {
        if bar.length().is_none() {
            bar.set_length(total);
        }
        bar.inc(more);
    };
    let outcome = work(&Control { progress: Some(&progress), ..Control::default() });
    bar.finish_and_clear();
    outcome
}

/// Does `work`, and shows the events that it tells of.
pub(super) fn show<T>(work: impl FnOnce(Observer) -> T) -> T {
    let style = ProgressStyle::with_template(TEMPLATE).expect("the template is valid");
    let bar = ProgressBar::hidden().with_style(style);
    let shown = bar.clone();
    // Every file is written whole or not at all, so there is nothing to wait for. If no handler
    // can be set, Ctrl-C still ends the process, only without these words.
    let _ = ctrlc::set_handler(move || {
        shown.finish_and_clear();
        output::status("interrupted: run the same command again to go on from here");
        std::process::exit(Exit::Interrupted as i32);
    });
    let progress = Mutex::new(Progress::default());
    let lock = || progress.lock().unwrap_or_else(PoisonError::into_inner);
    let outcome = work(&|event: Event<'_>| tell(event, &mut lock(), &bar));
    bar.finish_and_clear();
    let mut progress = lock();
    progress.newly_fetched().iter().for_each(output::status);
    if let Some(started) = progress.started.filter(|_| progress.planned > 0) {
        let seconds = started.elapsed().as_secs_f64();
        output::status(format_args!("{} in {seconds:.1} s\n", counted(progress.ended, "step")));
    }
    outcome
}

/// Shows an event that is a note or a warning.
fn remark(event: Event<'_>) {
    match event {
        Event::Note(text) => output::note(text),
        Event::Warning(text) => output::warn(text),
        _ => {}
    }
}

fn tell(event: Event<'_>, progress: &mut Progress, bar: &ProgressBar) {
    progress.follow(event);
    let (ended, planned) = (progress.ended, progress.planned);
    let say =
        |line: String| bar.suspend(|| output::status(format_args!("[{ended}/{planned}] {line}")));
    match event {
        Event::Planned(steps) => {
            progress.newly_fetched().iter().chain(&plan_lines(steps)).for_each(output::status);
            if steps.is_empty() {
                output::status("no step needs to run");
            } else if io::stderr().is_terminal() {
                bar.set_length(BAR_LENGTH);
                bar.set_draw_target(ProgressDrawTarget::stderr());
                bar.enable_steady_tick(Duration::from_millis(200));
            }
        }
        Event::Finished(step, outcome) if bar.is_hidden() => say(format!("{step}: {outcome}")),
        Event::Failed(step, error) => say(format!("{step}: failed: {}", error.headline())),
        Event::Note(_) | Event::Warning(_) => bar.suspend(|| remark(event)),
        _ => {}
    }
    let left = progress.time_left().map(|left| format!("{:#} left", HumanDuration(left)));
    bar.set_prefix(left.unwrap_or("starting".into()));
    bar.set_position((progress.share_done() * BAR_LENGTH as f64) as u64);
    bar.set_message(progress.running().join(", "));
}

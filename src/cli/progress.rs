//! A run's progress on standard error: a bar on a terminal, and plain lines elsewhere.

use std::collections::HashMap;
use std::io::{self, IsTerminal};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use indexmap::IndexMap;
use indicatif::{HumanDuration, ProgressBar, ProgressDrawTarget, ProgressStyle};

use super::{Exit, output, summary};
use crate::acas::Region;
use crate::pipeline::{Event, Observer, Stage, Step};
use crate::report::{region_list, several};

const TEMPLATE: &str =
    "{spinner:.cyan} {bar:24.cyan/dim} {percent:>3}% {elapsed}, {prefix}  {wide_msg}";
const BAR_LENGTH: u64 = 1000;

pub(super) struct Progress {
    bar: ProgressBar,
    is_terminal: bool,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    started: Option<Instant>,
    planned: usize,
    ended: usize,
    /// How each kind of step is getting on, by its action.
    kinds: HashMap<String, Kind>,
    running: IndexMap<String, Running>,
    /// The regions whose networks came from each place, until that has been said.
    fetched: IndexMap<String, Vec<Region>>,
}

struct Kind {
    left: usize,
    timed: usize,
    seconds: f64,
    /// What one is taken to cost until one has been timed, as a share of training a model.
    guess: f64,
}

/// A step that has begun.
struct Running {
    action: String,
    since: Instant,
    share: f64,
}

impl State {
    /// The share of the work that is done, by how long steps of each kind have taken so far.
    fn share_done(&self) -> f64 {
        // For each kind, the steps that are done or partly so, and the seconds that they took.
        let measure = |(action, kind): (&String, &Kind)| {
            let begun =
                self.running.values().filter(|step| step.action == *action && step.share > 0.0);
            let part: f64 = begun.clone().map(|step| step.share).sum();
            let seconds: f64 = begun.map(|step| step.since.elapsed().as_secs_f64()).sum();
            (kind.timed as f64 + part, kind.seconds + seconds, kind.left as f64 - part, kind.guess)
        };
        let kinds: Vec<_> = self.kinds.iter().map(measure).collect();
        let spent: f64 = kinds.iter().map(|(_, seconds, ..)| seconds).sum();
        let guessed: f64 = kinds.iter().map(|(done, .., guess)| done * guess).sum();
        let to_go = |&(done, seconds, left, guess): &(f64, f64, f64, f64)| {
            left * if done > 0.0 { seconds / done } else { guess * spent / guessed }
        };
        if spent > 0.0 { spent / (spent + kinds.iter().map(to_go).sum::<f64>()) } else { 0.0 }
    }
}

fn guess(step: &Step) -> f64 {
    match step.stage {
        Stage::Train if step.action.starts_with("train") => 1.0,
        Stage::Sample | Stage::Evaluate | Stage::Plot => 0.15,
        _ => 0.01,
    }
}

impl Progress {
    pub fn new() -> Self {
        let is_terminal = io::stderr().is_terminal() && !ProgressDrawTarget::stderr().is_hidden();
        let style = ProgressStyle::with_template(TEMPLATE).expect("the template is valid");
        let bar = ProgressBar::hidden().with_style(style);
        let shown = bar.clone();
        // Every file is written whole or not at all, so there is nothing to wait for. If no
        // handler can be set, Ctrl-C still ends the process, only without these words.
        let _ = ctrlc::set_handler(move || {
            shown.finish_and_clear();
            output::status("interrupted: run the same command again to go on from here");
            std::process::exit(Exit::Interrupted as i32);
        });
        Self { bar, is_terminal, state: Mutex::default() }
    }

    pub fn finish(self) {
        self.bar.finish_and_clear();
        let mut state = self.state();
        tell_fetched(&mut state);
        if let Some(started) = state.started.filter(|_| state.planned > 0) {
            let seconds = started.elapsed().as_secs_f64();
            output::status(format_args!("{} in {seconds:.1} s\n", several(state.ended, "step")));
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn planned(&self, steps: &[Step]) {
        let mut state = self.state();
        tell_fetched(&mut state);
        if steps.is_empty() {
            return output::status("no step needs to run");
        }
        summary::plan_lines(steps).iter().for_each(output::status);
        (state.started, state.planned) = (Some(Instant::now()), steps.len());
        for step in steps {
            let new = Kind { left: 0, timed: 0, seconds: 0.0, guess: guess(step) };
            state.kinds.entry(step.action.clone()).or_insert(new).left += 1;
        }
        if self.is_terminal {
            self.bar.set_length(BAR_LENGTH);
            self.bar.set_draw_target(ProgressDrawTarget::stderr());
            self.bar.enable_steady_tick(Duration::from_millis(200));
            self.redraw(&state);
        }
    }

    fn ended(&self, step: &Step, outcome: Option<&str>) {
        let mut state = self.state();
        let took = state.running.shift_remove(&step.to_string()).map(|step| step.since.elapsed());
        state.ended += 1;
        if let Some(kind) = state.kinds.get_mut(&step.action) {
            kind.left = kind.left.saturating_sub(1);
            kind.timed += usize::from(took.is_some());
            kind.seconds += took.unwrap_or_default().as_secs_f64();
        }
        match outcome {
            Some(outcome) if !self.is_terminal => {
                output::status(format_args!(
                    "[{}/{}] {step}: {outcome}",
                    state.ended, state.planned
                ));
            }
            _ => self.redraw(&state),
        }
    }

    fn redraw(&self, state: &State) {
        let done = state.share_done();
        let spent = state.started.map(|since| since.elapsed()).unwrap_or_default();
        let left = Duration::try_from_secs_f64(spent.as_secs_f64() * (1.0 - done) / done);
        self.bar.set_prefix(
            left.map_or("starting".into(), |left| format!("{:#} left", HumanDuration(left))),
        );
        self.bar.set_position((done * BAR_LENGTH as f64) as u64);
        self.bar.set_message(state.running.keys().cloned().collect::<Vec<_>>().join(", "));
    }
}

fn tell_fetched(state: &mut State) {
    for (place, regions) in state.fetched.drain(..) {
        let regions = region_list(&regions);
        output::status(format_args!("fetched the networks of {regions} from {place}"));
    }
}

impl Observer for Progress {
    fn on(&self, event: Event<'_>) {
        match event {
            Event::Fetched(region, place) => {
                self.state().fetched.entry(place.into()).or_default().push(region);
            }
            Event::Planned(steps) => self.planned(steps),
            Event::Started(step) => {
                let mut state = self.state();
                let (action, since) = (step.action.clone(), Instant::now());
                state.running.insert(step.to_string(), Running { action, since, share: 0.0 });
                self.redraw(&state);
            }
            Event::Advanced(step, share) if self.is_terminal => {
                let mut state = self.state();
                state.running.entry(step.to_string()).and_modify(|step| step.share = share);
                self.redraw(&state);
            }
            Event::Advanced(..) => {}
            Event::Finished(step, outcome) => self.ended(step, Some(outcome)),
            Event::Skipped(step) => self.ended(step, None),
            Event::Failed(step, error) => {
                let cause = error.to_string();
                let line = format!("failed: {}", cause.lines().next().unwrap_or_default());
                if self.is_terminal {
                    self.bar.suspend(|| output::status(format_args!("{step}: {line}")));
                }
                self.ended(step, Some(&line));
            }
            Event::Note(text) => self.bar.suspend(|| output::note(text)),
            Event::Warning(text) => self.bar.suspend(|| output::warn(text)),
        }
    }
}

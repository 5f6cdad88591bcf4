//! How far a run has come, judged by its events.

use std::collections::{BTreeSet, HashMap};
use std::time::{Duration, Instant};

use acasxu_domain::Region;
use indexmap::IndexMap;

use super::event::{Event, Step};
use crate::report::region_list;

#[derive(Default)]
pub struct Progress {
    pub started: Option<Instant>,
    pub planned: usize,
    pub ended: usize,
    /// When each running step was last heard of, and the share of it that was done then.
    running: IndexMap<String, (Instant, f64)>,
    paces: HashMap<String, Pace>,
    fetched: IndexMap<String, Vec<Region>>,
}

/// How the steps with one action are getting on. Parts of steps count.
#[derive(Default)]
struct Pace {
    effort: f64,
    left: f64,
    done: f64,
    seconds: f64,
}

impl Progress {
    pub fn follow(&mut self, event: Event<'_>) {
        match event {
            Event::Planned(steps) => {
                (self.started, self.planned) = (Some(Instant::now()), steps.len());
                for step in steps {
                    let pace = self.paces.entry(step.action.clone()).or_default();
                    (pace.effort, pace.left) = (step.effort.into(), pace.left + 1.0);
                }
            }
            Event::Fetched(region, place) => {
                self.fetched.entry(place.into()).or_default().push(region)
            }
            Event::Started(step) => self.advance(step, 0.0),
            Event::Advanced(step, share) => self.advance(step, share),
            Event::Finished(step, _) | Event::Failed(step, _) | Event::Skipped(step) => {
                self.advance(step, 1.0);
                self.running.shift_remove(&step.to_string());
                self.ended += 1;
            }
            _ => {}
        }
    }

    fn advance(&mut self, step: &Step, share: f64) {
        let pace = self.paces.entry(step.action.clone()).or_default();
        match self.running.insert(step.to_string(), (Instant::now(), share)) {
            Some((since, before)) => {
                pace.left -= share - before;
                pace.done += share - before;
                pace.seconds += since.elapsed().as_secs_f64();
            }
            None => pace.left -= share,
        }
    }

    /// The share of the work that is done. A step is taken to last as long as the others with its
    /// action did, or, until there is one, in proportion to its effort.
    pub fn share_done(&self) -> f64 {
        let sum = |of: &dyn Fn(&Pace) -> f64| self.paces.values().map(of).sum::<f64>();
        let (spent, effort) = (sum(&|pace| pace.seconds), sum(&|pace| pace.done * pace.effort));
        let to_go = sum(&|pace| match pace.done {
            0.0 => pace.left * pace.effort * spent / effort,
            done => pace.left * pace.seconds / done,
        });
        if effort > 0.0 { spent / (spent + to_go) } else { 0.0 }
    }

    pub fn time_left(&self) -> Option<Duration> {
        let (spent, done) = (self.started?.elapsed().as_secs_f64(), self.share_done());
        Duration::try_from_secs_f64(spent * (1.0 - done) / done).ok()
    }

    /// A line for each place that networks have come from since this was last asked.
    pub fn newly_fetched(&mut self) -> Vec<String> {
        let line = |(place, regions): (_, Vec<_>)| {
            format!("fetched the networks of {} from {place}", region_list(&regions))
        };
        self.fetched.drain(..).map(line).collect()
    }

    pub fn running(&self) -> Vec<&str> {
        self.running.keys().map(String::as_str).collect()
    }
}

/// A line for each action and reason, with the regions, properties and points that share it.
pub(crate) fn plan_lines(steps: &[Step]) -> Vec<String> {
    let mut groups: IndexMap<_, (BTreeSet<Region>, BTreeSet<_>, BTreeSet<_>)> = IndexMap::new();
    for step in steps {
        let (regions, properties, points) = groups.entry((&step.action, &step.reason)).or_default();
        points.extend(&step.point);
        regions.extend(step.region);
        // The shorter name first puts phi2 before phi10.
        properties.extend(step.property.as_deref().map(|name| (name.len(), name)));
    }
    let mut lines = Vec::new();
    for ((action, reason), (regions, properties, points)) in groups {
        let mut line = action.clone();
        if !properties.is_empty() {
            line += &format!(" ({})", Vec::from_iter(properties.iter().map(|p| p.1)).join(", "));
        }
        if !regions.is_empty() {
            line += &format!(" in {}", region_list(&Vec::from_iter(regions)));
        }
        match points.first() {
            Some(point) if points.len() == 1 => line += &format!(", at {point}"),
            Some(_) => line += &format!(", at {} points", points.len()),
            None => {}
        }
        lines.push(format!("{line}: {reason}"));
    }
    lines
}

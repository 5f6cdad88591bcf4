//! One policy through one set of encounters, on all threads.

use std::collections::HashMap;
use std::ops::Range;

use acasxu_core::{Cancel, Error, Result, limits};
use rayon::prelude::*;
use serde::Serialize;

use super::batch;
use super::conditions::{Conditions, region};
use super::encounter::Encounter;
use super::flight::{Flight, Outcome};
use super::record::{Comparison, Simulation};
use super::sets::EncounterSet;
use super::tally::Tally;
use crate::acas::Policy;
use crate::acas::{Advisory, Region};

/// A thread flies this many at once. Far fewer would not repay the setting up of a model's call.
pub(super) const BATCH_FLIGHTS: usize = 32_768;

/// The encounters to fly.
#[derive(Clone, Debug)]
pub enum Source {
    Set { set: EncounterSet, count: u64 },
    List { name: String, starts: Vec<(String, Encounter)> },
}

impl Source {
    /// A list of encounters, each with its id.
    pub fn list(name: &str, mut starts: Vec<(String, Encounter)>) -> Self {
        let mut seen = HashMap::new();
        for (_, start) in &mut starts {
            start.repeat = *seen.entry(start.identity()).and_modify(|n| *n += 1).or_insert(0);
        }
        Self::List { name: name.into(), starts }
    }

    pub fn name(&self) -> &str {
        match self {
            Self::Set { set, .. } => set.name(),
            Self::List { name, .. } => name,
        }
    }

    pub fn count(&self) -> u64 {
        match self {
            Self::Set { count, .. } => *count,
            Self::List { starts, .. } => starts.len() as u64,
        }
    }

    pub fn check(&self, conditions: &Conditions) -> Result<()> {
        if let Self::Set { set, .. } = self {
            set.check(conditions)?;
        }
        if self.count() == 0 {
            return Err(Error::new("there are no encounters to fly").fix("ask for at least one"));
        }
        if let Self::List { starts, .. } = self {
            for (id, start) in starts {
                start.check().map_err(|error| error.within(format_args!("encounter {id}")))?;
            }
        }
        limits::ENCOUNTERS.check(self.count())
    }

    /// The regions that its flights may reach.
    pub fn regions(&self, conditions: &Conditions) -> Vec<Region> {
        let starts = match self {
            Self::Set { set, .. } => return set.regions(),
            Self::List { starts, .. } => starts,
        };
        let mut reached = [false; 9];
        for (_, start) in starts {
            let first = conditions.level(start.tau as i32);
            reached[if start.tau_rate < 0 { 0 } else { first }..=first].fill(true);
        }
        let at =
            |previous| (0..9).filter(|&level| reached[level]).map(move |l| region(previous, l));
        Advisory::ALL.into_iter().flat_map(at).collect()
    }

    /// Its encounter at this position. It must have passed [`Self::check`].
    pub fn start(&self, conditions: &Conditions, number: u64) -> Encounter {
        match self {
            Self::Set { set, .. } => set.encounter_under(conditions, number),
            Self::List { starts, .. } => starts[number as usize].1,
        }
    }

    pub fn id(&self, number: u64) -> String {
        match self {
            Self::Set { .. } => (number + 1).to_string(),
            Self::List { starts, .. } => starts[number as usize].0.clone(),
        }
    }
}

/// One flight in full.
#[derive(Serialize)]
pub struct Flown {
    pub id: String,
    #[serde(flatten)]
    pub start: Encounter,
    #[serde(flatten)]
    pub outcome: Outcome,
    /// A digit for each second.
    pub advisories: String,
}

/// What one thread found.
struct Batch {
    numbers: Range<u64>,
    starts: Vec<Encounter>,
    outcomes: Vec<Outcome>,
    unequipped_nmacs: Vec<bool>,
    advisories: Vec<String>,
    /// The NMACs that the baseline has too.
    shared_nmacs: u64,
}

/// Takes each flight of a run, in the encounters' order.
type Sink<'a> = &'a mut dyn FnMut(Flown) -> Result<()>;

/// A simulation to be made.
#[derive(Clone, Copy)]
pub struct Run<'a> {
    pub policy: &'a Policy,
    pub source: &'a Source,
    pub conditions: &'a Conditions,
    /// The policy to compare with, and what it did on the same encounters. It flies again only
    /// where this one has an NMAC, which pairs the two with no record of each flight.
    pub baseline: Option<(&'a Policy, &'a Simulation)>,
    pub cancel: &'a Cancel,
    /// Hears how many more encounters have been flown.
    pub progress: &'a (dyn Fn(u64) + Sync),
}

impl Run<'_> {
    pub fn fly(&self, mut sink: Option<Sink<'_>>) -> Result<Simulation> {
        let Self { policy, source, conditions, .. } = *self;
        let (count, threads) = (source.count(), rayon::current_num_threads() as u64);
        let waves = count.div_ceil(threads * BATCH_FLIGHTS as u64);
        let size = count.div_ceil(threads * waves).max(1024);
        let (mut tally, mut shared, in_full) = (Tally::default(), 0, sink.is_some());
        for wave in (0..count).step_by((threads * size) as usize) {
            let firsts = (0..threads).map(|at| wave + at * size).filter(|&first| first < count);
            let batches = Vec::from_iter(firsts).into_par_iter();
            let batches = batches.map(|first| self.batch(first..count.min(first + size), in_full));
            for batch in batches.collect::<Vec<_>>() {
                let mut batch = batch?;
                shared += batch.shared_nmacs;
                for (at, number) in batch.numbers.enumerate() {
                    let (start, outcome) = (batch.starts[at], batch.outcomes[at]);
                    tally.add(&start, &outcome, batch.unequipped_nmacs[at], || source.id(number));
                    if let Some(sink) = &mut sink {
                        let advisories = std::mem::take(&mut batch.advisories[at]);
                        sink(Flown { id: source.id(number), start, outcome, advisories })?;
                    }
                }
            }
        }
        let mut found = tally.finish(policy, source.name(), conditions);
        found.versus = self.baseline.map(|(_, other)| {
            Comparison::new(&other.model, found.nmacs - shared, other.nmacs.saturating_sub(shared))
        });
        Ok(found)
    }

    fn batch(&self, numbers: Range<u64>, in_full: bool) -> Result<Batch> {
        let Self { policy, source, conditions, cancel, .. } = *self;
        let starts = Vec::from_iter(numbers.clone().map(|at| source.start(conditions, at)));
        let mut advisories = vec![String::new(); if in_full { starts.len() } else { 0 }];
        let outcomes = batch::fly(policy, &starts, conditions, cancel, |at, _, advisory| {
            if let Some(digits) = advisories.get_mut(at) {
                digits.push(advisory.digit());
            }
        })?;
        let mut shared_nmacs = 0;
        if let Some((baseline, _)) = self.baseline {
            let collided = starts.iter().zip(&outcomes).filter(|(_, outcome)| outcome.is_nmac());
            let collided = Vec::from_iter(collided.map(|(start, _)| *start));
            let again = batch::fly(baseline, &collided, conditions, cancel, |_, _, _| ())?;
            shared_nmacs = again.iter().filter(|outcome| outcome.is_nmac()).count() as u64;
        }
        let unequipped_nmacs = starts.iter().map(Flight::collides_unequipped).collect();
        (self.progress)(starts.len() as u64);
        Ok(Batch { numbers, starts, outcomes, unequipped_nmacs, advisories, shared_nmacs })
    }
}

//! Many flights at once, so that each model is asked about many rows in one call.
//!
//! Flights do not keep in step. Each waits in the queue of its region, and the longest queue of the
//! highest tau goes next. No flight depends on another, so the order changes no result.

use acasxu_core::{Cancel, Result};

use super::conditions::{Conditions, Intruder, region};
use super::encounter::Encounter;
use super::flight::{Arc, Flight, History, Outcome};
use crate::acas::Policy;
use crate::acas::{Advisory, Input};

/// A flight moves from queue to queue whole, so that memory is read in order.
struct Numbered {
    number: usize,
    noise_seed: Option<u64>,
    flight: Flight,
    /// What an equipped intruder was advised.
    intruder: History,
}

/// The flights that wait for one model, and their inputs.
#[derive(Default)]
struct Queue {
    flights: Vec<Numbered>,
    rows: Vec<[f64; Input::COUNT]>,
}

struct Batch<'a, W> {
    starts: &'a [Encounter],
    conditions: &'a Conditions,
    /// By tau, and by the previous advisory.
    queues: [[Queue; Advisory::COUNT]; 9],
    outcomes: Vec<Option<Outcome>>,
    watch: W,
}

/// Flies each of `starts` to its end, on this thread. Before each second, `watch` is told the
/// flight's position among them, its state, and its advisory.
pub(super) fn fly(
    policy: &Policy,
    starts: &[Encounter],
    conditions: &Conditions,
    cancel: &Cancel,
    watch: impl FnMut(usize, &Flight, Advisory),
) -> Result<Vec<Outcome>> {
    let outcomes = vec![None; starts.len()];
    let mut batch = Batch { starts, conditions, queues: Default::default(), outcomes, watch };
    for (number, start) in starts.iter().enumerate() {
        let (noise_seed, flight) = (conditions.noise_seed(start), Flight::new(start));
        batch.enqueue(&mut Numbered { number, noise_seed, flight, intruder: History::default() });
    }
    let mut served = Queue::default();
    for level in (0..batch.queues.len()).rev() {
        while let Some(previous) = batch.longest_queue(level) {
            cancel.check()?;
            std::mem::swap(&mut served, &mut batch.queues[level][previous.index()]);
            let advisories = served.advise(policy, previous, level)?;
            if let Some(Intruder(other)) = &conditions.intruder {
                served.advise_intruders(other, level, conditions)?;
            }
            // Two loops let the processor work on several flights at once.
            for (each, advisory) in served.flights.iter_mut().zip(advisories) {
                batch.step(each, advisory);
            }
            served.flights.iter_mut().for_each(|each| batch.enqueue(each));
            served.flights.clear();
            served.rows.clear();
        }
        batch.queues[level] = Default::default();
    }
    Ok(batch.outcomes.into_iter().flatten().collect())
}

fn is_in_range(inputs: &[f64; Input::COUNT]) -> bool {
    inputs[Input::Rho.index()] <= Input::Rho.domain().hi
}

impl Numbered {
    /// What an equipped intruder senses. Its noise is its own.
    fn intruders_row(&self, conditions: &Conditions) -> [f64; Input::COUNT] {
        let Self { flight, noise_seed, .. } = self;
        conditions.sensed(flight.intruders_inputs(), flight.second, noise_seed.map(|seed| !seed))
    }
}

/// What is flown where the model of `policy` has `advised` after `previous`.
#[inline(always)]
fn flown(
    policy: &Policy,
    row: &[f64; Input::COUNT],
    previous: Advisory,
    advised: Advisory,
) -> Advisory {
    match policy.guard {
        // With noise, only the other aircraft may sense that they are in range.
        _ if !is_in_range(row) => Advisory::ClearOfConflict,
        Some(guard) => guard.advise(row, previous, advised),
        None => advised,
    }
}

impl Queue {
    fn advise(
        &mut self,
        policy: &Policy,
        previous: Advisory,
        level: usize,
    ) -> Result<Vec<Advisory>> {
        let mut advisories = policy.advise(region(previous, level), &self.rows)?;
        for ((advisory, row), each) in advisories.iter_mut().zip(&self.rows).zip(&mut self.flights)
        {
            let advised = std::mem::replace(advisory, flown(policy, row, previous, *advisory));
            each.flight.outcome.guarded_seconds +=
                u32::from(advised != *advisory && is_in_range(row));
        }
        Ok(advisories)
    }

    /// Each intruder asks the model of its own previous advisory.
    fn advise_intruders(
        &mut self,
        policy: &Policy,
        level: usize,
        conditions: &Conditions,
    ) -> Result<()> {
        let mut groups: [Vec<&mut Numbered>; Advisory::COUNT] = Default::default();
        for each in &mut self.flights {
            groups[each.intruder.before(0).index()].push(each);
        }
        for (previous, group) in Advisory::ALL.into_iter().zip(groups).filter(|of| !of.1.is_empty())
        {
            let rows = Vec::from_iter(group.iter().map(|each| each.intruders_row(conditions)));
            let advisories = policy.advise(region(previous, level), &rows)?;
            for ((each, row), advised) in group.into_iter().zip(&rows).zip(advisories) {
                each.intruder.push(flown(policy, row, previous, advised));
            }
        }
        Ok(())
    }
}

impl<W: FnMut(usize, &Flight, Advisory)> Batch<'_, W> {
    fn longest_queue(&self, level: usize) -> Option<Advisory> {
        let length = |previous: &Advisory| self.queues[level][previous.index()].flights.len();
        Advisory::ALL.into_iter().max_by_key(length).filter(|longest| length(longest) > 0)
    }

    #[inline(always)]
    fn step(
        &mut self,
        Numbered { number, flight, intruder, .. }: &mut Numbered,
        advisory: Advisory,
    ) {
        if self.conditions.intruder.is_some() {
            flight.steer_intruder(match intruder.before(self.conditions.delay) {
                Advisory::ClearOfConflict => self.starts[*number].intruder_turn,
                turn => Arc::of(turn).rate,
            });
        }
        (self.watch)(*number, flight, advisory);
        flight.step(advisory, self.conditions.delay);
    }

    /// Flies on until the flight ends, or has the intruder within the models' range.
    #[inline(always)]
    fn enqueue(&mut self, each: &mut Numbered) {
        while !each.flight.has_ended() {
            let conditions = self.conditions;
            let inputs =
                conditions.sensed(each.flight.inputs(), each.flight.second, each.noise_seed);
            if is_in_range(&inputs)
                || conditions.intruder.is_some() && is_in_range(&each.intruders_row(conditions))
            {
                let queues = &mut self.queues[self.conditions.level(each.flight.tau)];
                let queue = &mut queues[each.flight.previous.index()];
                queue.flights.push(Numbered { ..*each });
                return queue.rows.push(inputs);
            }
            each.intruder.push(Advisory::ClearOfConflict);
            self.step(each, Advisory::ClearOfConflict);
        }
        self.outcomes[each.number] = Some(each.flight.outcome);
    }
}

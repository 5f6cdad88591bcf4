//! Many flights at once, so that each model is asked about many rows in one call.
//!
//! Flights do not keep in step. Each waits in the queue of its region, and the longest queue of the
//! highest tau goes next. No flight depends on another, so the order changes no result.

use acasxu_core::{Cancel, Result};

use super::conditions::{Conditions, region};
use super::encounter::Encounter;
use super::flight::{Flight, Outcome};
use crate::acas::Policy;
use crate::acas::{Advisory, Input};

/// A flight moves from queue to queue whole, so that memory is read in order.
struct Numbered {
    number: usize,
    noise_seed: Option<u64>,
    flight: Flight,
}

/// The flights that wait for one model, and their inputs.
#[derive(Default)]
struct Queue {
    flights: Vec<Numbered>,
    rows: Vec<[f64; Input::COUNT]>,
}

struct Batch<'a, W> {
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
    let mut batch = Batch { conditions, queues: Default::default(), outcomes, watch };
    for (number, start) in starts.iter().enumerate() {
        let (noise_seed, flight) = (conditions.noise_seed(start), Flight::new(start));
        batch.enqueue(&mut Numbered { number, noise_seed, flight });
    }
    let mut served = Queue::default();
    for level in (0..batch.queues.len()).rev() {
        while let Some(previous) = batch.longest_queue(level) {
            cancel.check()?;
            std::mem::swap(&mut served, &mut batch.queues[level][previous.index()]);
            let advisories = policy.advise(region(previous, level), &served.rows)?;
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

impl<W: FnMut(usize, &Flight, Advisory)> Batch<'_, W> {
    fn longest_queue(&self, level: usize) -> Option<Advisory> {
        let length = |previous: &Advisory| self.queues[level][previous.index()].flights.len();
        Advisory::ALL.into_iter().max_by_key(length).filter(|longest| length(longest) > 0)
    }

    #[inline(always)]
    fn step(&mut self, Numbered { number, flight, .. }: &mut Numbered, advisory: Advisory) {
        (self.watch)(*number, flight, advisory);
        flight.step(advisory, self.conditions.delay);
    }

    /// Flies on until the flight ends, or has the intruder within the models' range.
    #[inline(always)]
    fn enqueue(&mut self, each: &mut Numbered) {
        while !each.flight.has_ended() {
            let inputs = self.conditions.sensed(&each.flight, each.noise_seed);
            if inputs[Input::Rho.index()] <= Input::Rho.domain().hi {
                let queues = &mut self.queues[self.conditions.level(each.flight.tau)];
                let queue = &mut queues[each.flight.previous.index()];
                queue.flights.push(Numbered { ..*each });
                return queue.rows.push(inputs);
            }
            self.step(each, Advisory::ClearOfConflict);
        }
        self.outcomes[each.number] = Some(each.flight.outcome);
    }
}

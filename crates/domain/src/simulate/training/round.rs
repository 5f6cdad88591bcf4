//! One round of training flights: new encounters, and then more near those that came closest.

use std::collections::BTreeMap;

use acasxu_core::random::{self, Random};
use acasxu_core::{Cancel, Result};
use rand::Rng;
use rand::seq::SliceRandom;
use rayon::prelude::*;

use super::settings::{EncounterTraining, Plane};
use crate::acas::Policy;
use crate::acas::sampler::Point;
use crate::acas::{Advisory, Input, Region};
use crate::simulate::batch;
use crate::simulate::conditions::{Conditions, region};
use crate::simulate::encounter::{Encounter, wrapped};
use crate::simulate::flight::{Flight, NMAC_FEET};
use crate::simulate::sets::{APPROACH_SECONDS, EncounterSet, LATEST_SECONDS, Purpose, START_FEET};

/// Batches have one size at any number of threads, so that the same states are kept.
const BATCH_FLIGHTS: usize = 5000;

/// How many times the closest flights are varied in a round, and what share of the round they are.
const GENERATIONS: usize = 2;
const PARENTS: f64 = 0.01;

/// The closest flights, as a share of the round's count, are those to learn most from.
const CLOSEST: f64 = 0.1;

/// Their states are this many times as likely to be kept, and so are mistakes.
const STRESS: f64 = 5.0;

/// A second of COC after COC is less likely to be kept, since most seconds are such.
const QUIET: f64 = 0.4;

/// The chance that a kept state also goes to the region of each other previous advisory. A model
/// then knows where it would be after a mistake, and the regions of turns do not go short of rows.
const SHARED: f64 = 0.25;

pub(super) type States = BTreeMap<Region, Vec<Point>>;

/// Flights, each with its closest approach.
type Flown = Vec<(Encounter, f64)>;

/// Slow encounters last several times as long as the others, so fewer are needed.
const SLOW_ONE_IN: usize = 10;

/// The shares that some flights keep: of all states, and of those where the model and the teacher
/// differ on whether to alert, or to which side. Without the second, a model alerts for too long.
#[derive(Clone, Copy)]
struct Keep {
    states: f64,
    mistakes: f64,
}

pub(super) struct Round<'a> {
    pub settings: &'a EncounterTraining,
    pub plane: Plane,
    pub number: u32,
    pub seed: u64,
    pub policy: &'a Policy,
    pub teacher: &'a Policy,
    /// Whether an alert that the model leaves out counts as a mistake. A small network drops brief
    /// alerts without that, but trees alert too often with it.
    pub minds_missed_alerts: bool,
    pub cancel: &'a Cancel,
}

impl Round<'_> {
    /// Adds to `states`, and gives the NMACs among the new encounters.
    pub fn fly(&self, states: &mut States) -> Result<usize> {
        let EncounterTraining { count, keep, .. } = *self.settings;
        let share = |share: f64| (share * count as f64).ceil() as usize;
        let (usual, stressed) = (Keep { states: keep, mistakes: 0.0 }, (STRESS * keep).min(1.0));
        let mut random = self.stream(&[0]);
        let starts = self.starts(&mut random);
        let mistakes = if self.number == 0 { 0.0 } else { stressed };
        let mut flown = self.fly_keeping(&starts, Keep { mistakes, ..usual }, 0, states)?;
        let nmacs = flown.iter().filter(|each| each.1 < NMAC_FEET).count();
        for generation in 1..=GENERATIONS {
            let parents = closest(&mut flown, share(PARENTS));
            let child =
                |_| self.varied(parents.choose(&mut random).expect("one flew"), &mut random);
            let children = Vec::from_iter((0..count / GENERATIONS).map(child));
            flown.extend(self.fly_keeping(&children, usual, generation, states)?);
        }
        let worst = closest(&mut flown, share(CLOSEST));
        self.fly_keeping(&worst, Keep { states: stressed, ..usual }, GENERATIONS + 1, states)?;
        Ok(nmacs)
    }

    /// The round's new encounters.
    pub(super) fn starts(&self, random: &mut Random) -> Vec<Encounter> {
        let set = |number: usize| match self.plane {
            Plane::In if number % SLOW_ONE_IN == SLOW_ONE_IN - 1 => EncounterSet::Slow,
            Plane::In => {
                [EncounterSet::Aimed, EncounterSet::Wide, EncounterSet::Turning][number % 3]
            }
            Plane::Out => EncounterSet::Vertical,
        };
        (0..self.settings.count).map(|number| set(number).draw(random)).collect()
    }

    /// No stream of a test set has this purpose, so the two never share an encounter.
    pub(super) fn stream(&self, place: &[u64]) -> Random {
        let round = [Purpose::Training as u64, self.plane as u64, self.number.into()];
        random::stream(random::derive(self.seed, &round), place)
    }

    fn fly_keeping(
        &self,
        starts: &[Encounter],
        keep: Keep,
        part: usize,
        states: &mut States,
    ) -> Result<Flown> {
        let fly = |(number, starts)| {
            self.fly_batch(starts, keep, self.stream(&[1, part as u64, number as u64]))
        };
        let batches: Vec<_> =
            starts.par_chunks(BATCH_FLIGHTS).enumerate().map(fly).collect::<Result<_>>()?;
        let mut flown = Vec::new();
        for (more, kept) in batches {
            flown.extend(more);
            kept.into_iter().for_each(|(at, kept)| states.entry(at).or_default().extend(kept));
        }
        Ok(flown)
    }

    fn fly_batch(
        &self,
        starts: &[Encounter],
        keep: Keep,
        mut random: Random,
    ) -> Result<(Flown, States)> {
        let conditions = Conditions::default();
        let mut kept = States::new();
        let mut add = |at: Region, inputs: [f64; Input::COUNT]| {
            kept.entry(at).or_default().push(inputs.map(|value| value as f32));
        };
        let mut checked: BTreeMap<Region, (Vec<_>, Vec<_>)> = BTreeMap::new();
        let watch = |_, flight: &Flight, advisory| {
            let of = |previous| region(previous, conditions.level(flight.tau));
            let is_alert = advisory != Advisory::ClearOfConflict;
            let weight = if is_alert || flight.previous != advisory { 1.0 } else { QUIET };
            let is_in_range = flight.rho <= Input::Rho.domain().hi;
            if is_in_range && random.gen_bool(weight * keep.states) {
                let gets_it = |&each: &_| each == flight.previous || random.gen_bool(SHARED);
                let regions = Advisory::ALL.into_iter().filter(gets_it).map(of);
                regions.for_each(|at| add(at, flight.inputs()));
            }
            let may_be_mistake = is_alert || self.minds_missed_alerts;
            if is_in_range && random.gen_bool(weight * keep.mistakes) && may_be_mistake {
                checked
                    .entry(of(flight.previous))
                    .or_default()
                    .extend([(flight.inputs(), advisory)]);
            }
        };
        let outcomes = batch::fly(self.policy, starts, &conditions, self.cancel, watch)?;
        for (at, (rows, given)) in checked {
            let labels = self.teacher.advise(at, &rows)?;
            for ((inputs, given), label) in rows.into_iter().zip(given).zip(labels) {
                let [should_be_clear, is_clear] =
                    [label, given].map(|advisory| advisory == Advisory::ClearOfConflict);
                if should_be_clear != is_clear || label.reverses(given) {
                    add(at, inputs);
                }
            }
        }
        Ok((starts.iter().copied().zip(outcomes.iter().map(|each| each.closest)).collect(), kept))
    }

    /// An encounter of much the same speeds, heading and aim.
    fn varied(&self, parent: &Encounter, random: &mut Random) -> Encounter {
        let reach = libm::pow(10.0, -random.r#gen::<f64>());
        let mut change = |most: f64| reach * random.gen_range(-most..most);
        let mut speed =
            |input: Input, old: f64| input.domain().nearest(old + change(0.2) * old.max(100.0));
        let (v_own, v_int) =
            (speed(Input::OwnSpeed, parent.v_own), speed(Input::IntruderSpeed, parent.v_int));
        let (psi, aim) = (wrapped(parent.psi + change(0.3)), parent.aim() + change(0.03));
        let rho = random.gen_range(START_FEET.lo..START_FEET.hi);
        let child = Encounter { rho, psi, v_own, v_int, ..*parent }.aimed(aim);
        let seconds = child.straight_approach().0;
        let is_slow = parent.straight_approach().0 > APPROACH_SECONDS;
        let latest = if is_slow { LATEST_SECONDS } else { APPROACH_SECONDS };
        match self.plane {
            _ if !(0.0..=latest).contains(&seconds) => *parent,
            Plane::In => child,
            Plane::Out => child.with_tau(seconds.round() as u32),
        }
    }
}

/// The starts of the `count` closest flights.
fn closest(flown: &mut Flown, count: usize) -> Vec<Encounter> {
    flown.sort_by(|a, b| a.1.total_cmp(&b.1));
    flown.iter().take(count).map(|each| each.0).collect()
}

//! One round of training flights: new encounters, and then more near those that came closest.

use std::collections::BTreeMap;

use rand::Rng;
use rand::seq::SliceRandom;
use rayon::prelude::*;

use super::{EncounterTraining, Plane, knob};
use crate::acas::sampler::Point;
use crate::acas::{Input, Region};
use crate::cancel::Cancel;
use crate::error::Result;
use crate::random::{self, Random};
use crate::simulate::batch;
use crate::simulate::conditions::{Conditions, region};
use crate::simulate::encounter::{Encounter, wrapped};
use crate::simulate::flight::NMAC_FEET;
use crate::simulate::policy::Policy;
use crate::simulate::sets::{APPROACH_SECONDS, EncounterSet, Purpose, START_FEET};

/// Batches have one size at any number of threads, so that the same states are kept.
const BATCH_FLIGHTS: usize = 10_000;

/// How many times the closest flights are varied in a round.
const GENERATIONS: u64 = 2;

/// Flights, each with its closest approach.
type Flown = Vec<(Encounter, f64)>;

pub(super) struct Round<'a> {
    pub settings: &'a EncounterTraining,
    pub plane: Plane,
    pub number: u32,
    pub seed: u64,
    pub policy: &'a Policy,
    pub cancel: Cancel,
}

impl Round<'_> {
    /// Adds to `states`, and gives the NMACs among the new encounters.
    pub fn fly(&self, states: &mut BTreeMap<Region, Vec<Point>>) -> Result<usize> {
        let EncounterTraining { count, keep, .. } = *self.settings;
        let sets: &[EncounterSet] = match self.plane {
            Plane::In => &[EncounterSet::Aimed, EncounterSet::Wide, EncounterSet::Turning],
            Plane::Out => &[EncounterSet::Vertical],
        };
        let mut random = self.stream(&[0]);
        let starts = Vec::from_iter(sets.iter().cycle().take(count).map(|s| s.draw(&mut random)));
        let mut flown = self.fly_keeping(&starts, keep, 0, states)?;
        let nmacs = flown.iter().filter(|each| each.1 < NMAC_FEET).count();
        for generation in 1..=GENERATIONS {
            let parents = closest(&mut flown, (count as f64 * knob("PARENTS", 0.01)) as usize + 1);
            let child =
                |_| self.varied(parents.choose(&mut random).expect("one flew"), &mut random);
            let children = Vec::from_iter((0..count / GENERATIONS as usize).map(child));
            flown.extend(self.fly_keeping(
                &children,
                keep * knob("KIDS", 1.0),
                generation,
                states,
            )?);
            eprintln!(
                "round {} gen {generation}: {} nmacs",
                self.number,
                flown.iter().filter(|each| each.1 < NMAC_FEET).count()
            );
        }
        // These are the flights to learn most from.
        let worst = closest(&mut flown, (count as f64 * knob("WORST", 0.1)) as usize);
        self.fly_keeping(&worst, (knob("WKEEP", 5.0) * keep).min(1.0), GENERATIONS + 1, states)?;
        Ok(nmacs)
    }

    /// No stream of a test set has this purpose, so the two never share an encounter.
    fn stream(&self, place: &[u64]) -> Random {
        let round = [Purpose::Training as u64, self.plane as u64, self.number.into()];
        random::stream(random::derive(self.seed, &round), place)
    }

    /// Flies `starts`, and keeps this `share` of the states in which the policy is asked.
    fn fly_keeping(
        &self,
        starts: &[Encounter],
        share: f64,
        part: u64,
        states: &mut BTreeMap<Region, Vec<Point>>,
    ) -> Result<Flown> {
        let conditions = Conditions::default();
        let fly = |(number, starts): (usize, &[Encounter])| {
            let (mut random, mut kept) = (self.stream(&[1, part, number as u64]), Vec::new());
            let outcomes =
                batch::fly(self.policy, starts, &conditions, self.cancel, |_, at, _| {
                    if at.rho <= Input::Rho.domain().hi && random.gen_bool(share) {
                        let region = region(at.previous, conditions.level(at.tau));
                        kept.push((region, at.inputs().map(|value| value as f32)));
                    }
                })?;
            Ok((outcomes, kept))
        };
        let batches: Vec<_> =
            starts.par_chunks(BATCH_FLIGHTS).enumerate().map(fly).collect::<Result<_>>()?;
        let mut closest = Vec::new();
        for (outcomes, kept) in batches {
            closest.extend(outcomes.iter().map(|outcome| outcome.closest));
            kept.into_iter().for_each(|(at, point)| states.entry(at).or_default().push(point));
        }
        Ok(starts.iter().copied().zip(closest).collect())
    }

    /// An encounter of much the same speeds, heading and aim.
    fn varied(&self, parent: &Encounter, random: &mut Random) -> Encounter {
        let reach = knob("REACH", 1.0) * libm::pow(10.0, -random.r#gen::<f64>());
        let mut change = |most: f64| reach * random.gen_range(-most..most);
        let mut speed =
            |input: Input, old: f64| input.domain().nearest(old + change(0.2) * old.max(100.0));
        let (v_own, v_int) =
            (speed(Input::OwnSpeed, parent.v_own), speed(Input::IntruderSpeed, parent.v_int));
        let (psi, aim) =
            (wrapped(parent.psi + change(0.3)), parent.aim() + change(knob("AIM", 0.03)));
        let rho = random.gen_range(START_FEET.lo..START_FEET.hi);
        let child = Encounter { rho, psi, v_own, v_int, ..*parent }.aimed(aim);
        let seconds = child.straight_approach().0;
        match self.plane {
            _ if !(0.0..=APPROACH_SECONDS).contains(&seconds) => *parent,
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

//! Looking for collisions, by evolution over the starts.
//!
//! The closest flight in each cell of speeds and heading is kept, and the closest cells are varied
//! most. That keeps the search from settling on one collision, and makes those it gives distinct.

use std::collections::BTreeMap;
use std::f64::consts::PI;

use acasxu_core::random::{self, Random};
use acasxu_core::{Cancel, Error, ErrorKind, Interval, Result, limits};
use rand::Rng;
use rayon::prelude::*;
use serde::Serialize;

use super::batch;
use super::conditions::{Conditions, region};
use super::encounter::Encounter;
use super::flight::NMAC_FEET;
use super::run::Flown;
use super::sets::{APPROACH_SECONDS, LATEST_SECONDS, Purpose, START_FEET, WIDE_FEET};
use super::tally::cell;
use super::trace::trace;
use crate::acas::Policy;
use crate::acas::{Advisory, Input, Region};

/// A generation is this large at first, and grows with the search up to the second size.
const GENERATION: [u64; 2] = [100, 8192];

/// The share of a generation that has no parent.
const FRESH: f64 = 0.15;

/// Two collisions are distinct if they differ in a cell of this size.
const CELL_SPEED: f64 = 50.0;
const CELL_DEGREES: f64 = 10.0;

/// Out of plane, tau reaches 0 within this long of the straight paths' closest approach.
const TAU_SHIFT_SECONDS: f64 = 10.0;

/// Ranges that allow no start in this many draws are taken to allow none.
const MAX_DRAWS: usize = 200_000;

/// Where to look.
#[derive(Clone, Copy, Debug)]
pub struct Ranges {
    pub v_own: Interval,
    pub v_int: Interval,
    /// Tau at the start. 0 is in plane.
    pub tau: Interval,
}

impl Default for Ranges {
    fn default() -> Self {
        let [v_own, v_int] = [Input::OwnSpeed, Input::IntruderSpeed].map(Input::domain);
        Self { v_own, v_int, tau: Interval::point(0.0) }
    }
}

/// Each from 0 to 1: the speeds, psi, the range, the aim, tau's shift, and whether it is in plane.
type Genes = [f64; 7];

impl Ranges {
    /// The regions that the flights may reach.
    pub fn regions(&self, conditions: &Conditions) -> Vec<Region> {
        let levels = 0..=conditions.level(self.tau.hi as i32);
        let at = |previous| levels.clone().map(move |level| region(previous, level));
        Advisory::ALL.into_iter().flat_map(at).collect()
    }

    /// The encounter of `genes`, if it is within the ranges.
    fn start(&self, genes: &Genes) -> Option<Encounter> {
        let at = |side: Interval, gene: f64| side.lo + side.width() * gene;
        let [v_own, v_int, psi, rho, aim, shift, plane] = *genes;
        let (rho, psi) = (at(START_FEET, rho), at(Interval::new(-PI, PI), psi));
        let start = Encounter::new([rho, 0.0, psi, at(self.v_own, v_own), at(self.v_int, v_int)]);
        // Small misses get more of the gene's range.
        let aim = 2.0 * aim - 1.0;
        let mut start = start.aimed(libm::asin(aim * aim.abs() * WIDE_FEET / rho));
        let seconds = Some(start.straight_approach().0).filter(|&at| at <= LATEST_SECONDS)?;
        let tau = (seconds + (2.0 * shift - 1.0).powi(3) * TAU_SHIFT_SECONDS).round().max(1.0);
        if self.tau.contains(tau) && (self.tau.lo > 0.0 || plane < 0.5) {
            return Some(start.with_tau(tau as u32));
        }
        start.seconds = (seconds > APPROACH_SECONDS).then_some((seconds + APPROACH_SECONDS) as u32);
        (self.tau.lo == 0.0).then_some(start)
    }

    /// A start within the ranges, most often near one of the first of `parents`.
    fn draw(&self, parents: &[&Kept], random: &mut Random) -> Result<(Genes, Encounter)> {
        let attempt = |_| {
            let genes = if parents.is_empty() || random.gen_bool(FRESH) {
                random.r#gen()
            } else {
                // The rank and the reach are both even on a logarithmic scale.
                let rank = libm::pow(parents.len() as f64, random.r#gen()) as usize - 1;
                let reach = libm::pow(10.0, random.gen_range(-2.3..-0.5));
                let varied = |gene: f64| (gene + random.gen_range(-reach..reach)).clamp(0.0, 1.0);
                parents[rank].genes.map(varied)
            };
            Some((genes, self.start(&genes)?))
        };
        (0..MAX_DRAWS).find_map(attempt).ok_or_else(|| {
            Error::new("at these speeds and tau, no intruder arrives from beyond 60,760 ft")
                .fix("allow higher speeds or a higher tau: the fastest arrives after 26 s")
        })
    }
}

/// The closest flight of a cell.
struct Kept {
    genes: Genes,
    start: Encounter,
    closest: f64,
}

/// What a search found. No collision is no proof that there is none.
#[derive(Serialize)]
pub struct Found {
    pub model: String,
    /// How many encounters were flown.
    pub count: u64,
    /// How many it took to find the first collision.
    pub first_after: Option<u64>,
    /// The closest approach of any.
    pub closest: f64,
    /// Distinct collisions, the closest first, each as it was flown again alone.
    pub collisions: Vec<Flown>,
}

/// Flies `count` encounters in search of collisions.
pub fn search(
    policy: &Policy,
    ranges: &Ranges,
    count: u64,
    conditions: &Conditions,
    cancel: &Cancel,
) -> Result<Found> {
    limits::ENCOUNTERS.check(count)?;
    let mut random = random::stream(conditions.seed, &[Purpose::Search as u64]);
    let mut kept: BTreeMap<[i32; 3], Kept> = BTreeMap::new();
    let (mut flown, mut first_after) = (0, None);
    while flown < count {
        let mut parents = closest_first(&kept);
        // A cell that has its collision needs no more, though its neighbours may.
        let solved = parents.partition_point(|each| each.closest < NMAC_FEET);
        parents.drain(..solved.saturating_sub(4));
        let size = (flown / 20).clamp(GENERATION[0], GENERATION[1]).min(count - flown);
        let drawn = (0..size).map(|_| ranges.draw(&parents, &mut random));
        let (genes, starts): (Vec<Genes>, Vec<Encounter>) = drawn.collect::<Result<_>>()?;
        starts.iter().try_for_each(Encounter::check)?;
        let fly = |part| batch::fly(policy, part, conditions, cancel, |_, _, _| ());
        let outcomes: Vec<_> = starts.par_chunks(1024).map(fly).collect::<Result<_>>()?;
        for ((genes, start), outcome) in genes.into_iter().zip(starts).zip(outcomes.concat()) {
            flown += 1;
            first_after = first_after.or(outcome.is_nmac().then_some(flown));
            let (cell, closest) = (cell(&start, CELL_SPEED, CELL_DEGREES), outcome.closest);
            if kept.get(&cell).is_none_or(|old| closest < old.closest) {
                kept.insert(cell, Kept { genes, start, closest });
            }
        }
    }
    let all = closest_first(&kept);
    let collided = &all[..all.partition_point(|each| each.closest < NMAC_FEET)];
    let replay = |(at, each): (usize, &&Kept)| {
        cancel.check()?;
        let again = trace(policy, &each.start, conditions)?;
        if again.outcome.closest != each.closest {
            let error = Error::new(format!("{} flew one encounter in two ways", policy.name()));
            return Err(error.of_kind(ErrorKind::Unsupported).fix("fly a deterministic policy"));
        }
        let (id, advisories) = (format!("{}-{}", policy.name(), at + 1), again.advisories());
        Ok(Flown { id, start: each.start, outcome: again.outcome, advisories })
    };
    Ok(Found {
        model: policy.name().into(),
        count,
        first_after,
        closest: all.first().map_or(f64::INFINITY, |each| each.closest),
        collisions: collided.par_iter().enumerate().map(replay).collect::<Result<_>>()?,
    })
}

fn closest_first(kept: &BTreeMap<[i32; 3], Kept>) -> Vec<&Kept> {
    let mut all = Vec::from_iter(kept.values());
    all.sort_by(|a, b| a.closest.total_cmp(&b.closest));
    all
}

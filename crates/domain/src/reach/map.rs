//! Dividing the speeds into cells, and deciding each: coarsely at first, and finer where that fails.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use acasxu_core::verify::{Answer, Deadline};
use acasxu_core::{Cancel, Error, ErrorKind, Interval, Provable, Result, VerifyOptions, memory};
use rayon::iter::{ParallelBridge, ParallelIterator};

use super::backward::{Fineness, MOST_BYTES, prove};
use super::guarded;
use super::record::{self, SpeedCell, SpeedMap};
use crate::Notes;
use crate::acas::{Input, Policy};
use crate::simulate::search::{Ranges, search};
use crate::simulate::{Conditions, Encounter, EncounterSet};

/// How finely one round works.
#[derive(Clone, Copy)]
pub(super) struct Round {
    /// The cells of speeds are cut at the multiples of this.
    speed: f64,
    pub fineness: Fineness,
    /// How many encounters are searched in each cell.
    searched: u64,
}

const fn round(speed: f64, pixel: f64, parts: u32, late: u32, effort: i32, searched: u64) -> Round {
    Round { speed, fineness: Fineness { pixel, parts, late, effort }, searched }
}

/// The first is the coarsest at which the networks are proved.
pub(super) const ROUNDS: [Round; 5] = [
    round(50.0, 40.0, 1, 2, -3, 2000),
    round(25.0, 24.0, 1, 2, -2, 2000),
    round(12.5, 16.0, 1, 2, -2, 2000),
    round(6.25, 12.0, 2, 1, 0, 4000),
    round(3.125, 8.0, 4, 0, 2, 8000),
];

/// Narrow ranges of speeds skip up to this many rounds, in which coarse pixels would save nothing.
const MOST_SKIPPED: usize = 2;

/// How many searches of all the speeds come before any proof.
const FIRST_SEARCHES: u64 = 10;

/// How many encounters are then searched in a cell that lies beside a collision.
const SEARCHED_BESIDE: u64 = 6000;

/// How close a flight came, and its start.
type Collision = (f64, Encounter);

/// A map to be made.
#[derive(Clone, Copy)]
pub struct Survey<'a> {
    /// It needs the five regions `*_1`.
    pub policy: &'a Policy,
    /// Own speeds and the intruder's, if not all of them.
    pub speeds: [Option<Interval>; 2],
    pub timeout: Option<Duration>,
    pub cancel: &'a Cancel,
    /// Hears what share of the speeds is decided, after each attempt.
    pub progress: &'a (dyn Fn(f64) + Sync),
}

impl Survey<'_> {
    /// The `speeds` that are asked for, which must lie within the models' domain.
    pub fn checked(speeds: [Option<Interval>; 2]) -> Result<[Interval; 2]> {
        let check = |input: Input, asked: Option<Interval>| {
            let all @ Interval { lo, hi } = input.domain();
            let asked = asked.unwrap_or(all);
            if !asked.is_empty() && all.intersect(asked) == asked {
                return Ok(asked);
            }
            Err(Error::new(format!("{input} goes outside the models' domain"))
                .at_key(input.name())
                .fix(format!("give speeds from {lo} to {hi} ft/s")))
        };
        Ok([check(Input::OwnSpeed, speeds[0])?, check(Input::IntruderSpeed, speeds[1])?])
    }

    pub fn run(&self) -> Result<SpeedMap> {
        let (start, all @ [v_own, v_int]) = (Instant::now(), Self::checked(self.speeds)?);
        let loaded = self.policy.load(&EncounterSet::Aimed.regions(), &mut Notes::new())?;
        let policy = &loaded;
        let whole = SpeedCell { v_own, v_int, verdict: Answer::Unknown, collision: None };
        let (mut cells, reason) = match policy.guard {
            Some(guard) => {
                guarded::prove(guard, all)?;
                (vec![SpeedCell { verdict: Answer::Holds, ..whole }], "")
            }
            None => Survey { policy, ..*self }.refine(whole)?,
        };
        cells.sort_by(|a, b| {
            a.v_own.lo.total_cmp(&b.v_own.lo).then(a.v_int.lo.total_cmp(&b.v_int.lo))
        });
        let with = |verdict| cells.iter().filter(move |cell| cell.verdict == verdict);
        let share = |verdict| match with(verdict).count() == cells.len() {
            true => 1.0,
            false => with(verdict).fold(0.0, |sum, cell| sum + cell.share(all)),
        };
        let has = |&verdict: &Answer| with(verdict).next().is_some();
        Ok(SpeedMap {
            model: policy.name().into(),
            verdict: [Answer::Violated, Answer::Unknown]
                .into_iter()
                .find(has)
                .unwrap_or(Answer::Holds),
            proved_share: share(Answer::Holds),
            violated_share: share(Answer::Violated),
            claim: record::claim(policy.guard),
            reason: has(&Answer::Unknown).then(|| reason.into()),
            v_own,
            v_int,
            guard: policy.guard,
            seconds: start.elapsed().as_secs_f64(),
            cells,
        })
    }

    /// The cells of `whole`, and why any of them are unknown.
    fn refine(&self, whole: SpeedCell) -> Result<(Vec<SpeedCell>, &'static str)> {
        let options = VerifyOptions { timeout: self.timeout, ..VerifyOptions::default() };
        let deadline = &Deadline::starting_now(&options.with_cancel(self.cancel.clone()));
        let models =
            EncounterSet::Aimed.regions().into_iter().map(|at| self.policy.shaped_model(at));
        let models = models.collect::<Result<Vec<_>>>()?;
        let provable: Option<Vec<_>> = models.iter().map(|model| Provable::of(model)).collect();
        let fits = |round: &&Round| whole.speeds().iter().all(|side| side.width() <= round.speed);
        let rounds = &ROUNDS[ROUNDS[1..=MOST_SKIPPED].iter().take_while(fits).count()..];
        let mut collisions = self.search_first(&whole, rounds[0], deadline)?;
        let (mut done, mut open, pool) = (Vec::new(), vec![whole], pool()?);
        let (decided, mut reason) =
            (Mutex::new(0.0), "the finest cells neither prove it nor show a collision");
        for &round in rounds {
            let mut jobs =
                Vec::from_iter(open.iter().flat_map(|cell| divide(cell, round.speed, &collisions)));
            // Where ownship is the faster, proofs are likeliest and cheapest.
            let lead = |cell: &SpeedCell| cell.v_own.lo - 0.75 * cell.v_int.hi;
            jobs.sort_by(|a, b| lead(b).total_cmp(&lead(a)));
            let decide = |mut cell: SpeedCell| {
                let found = self.decide(&mut cell, provable.as_deref(), round, deadline)?;
                let mut decided = decided.lock().expect("progress does not panic");
                *decided += if is_open(&cell) { 0.0 } else { cell.share(whole.speeds()) };
                (self.progress)(*decided);
                Ok((cell, found))
            };
            let tried: Result<Vec<_>> =
                pool.install(|| jobs.into_iter().par_bridge().map(decide).collect());
            self.cancel.check()?;
            open = Vec::new();
            for (cell, found) in tried? {
                collisions.extend(found);
                if is_open(&cell) { open.push(cell) } else { done.push(cell) }
            }
            sort_by_closest(&mut collisions);
            if deadline.is_past() {
                reason = "the time ran out";
                break;
            } else if provable.is_none() {
                reason = "no collision was found, as only trees and dense networks can be proved";
                break;
            }
        }
        done.extend(open.iter().map(|cell| with_collision(cell.speeds(), &collisions)));
        let mut proved = done.iter().filter(|cell| cell.verdict == Answer::Holds);
        if let Some(start) =
            proved.find_map(|cell| with_collision(cell.speeds(), &collisions).collision)
        {
            return Err(Error::new(format!(
                "{:?} collides at speeds that were proved",
                start.inputs()
            ))
            .of_kind(ErrorKind::Internal)
            .fix("this is a fault in acasxu: please report it"));
        }
        Ok((done, reason))
    }

    /// Tries to refute an unknown cell, and then to prove it. Returns the collisions that it finds.
    fn decide(
        &self,
        cell: &mut SpeedCell,
        models: Option<&[Provable]>,
        round: Round,
        deadline: &Deadline,
    ) -> Result<Vec<Collision>> {
        if !is_open(cell) || deadline.is_past() {
            return Ok(Vec::new());
        }
        let found = self.search(cell, round.searched, round.speed.to_bits())?;
        *cell = with_collision(cell.speeds(), &found);
        let speeds = cell.speeds();
        let is_proved = |models| prove(models, speeds, round.fineness, deadline).is_ok();
        if is_open(cell) && models.is_some_and(is_proved) {
            cell.verdict = Answer::Holds;
        }
        Ok(found)
    }

    /// The collisions of a search of `count` encounters, the closest first.
    fn search(&self, cell: &SpeedCell, count: u64, seed: u64) -> Result<Vec<Collision>> {
        let ranges = Ranges { v_own: cell.v_own, v_int: cell.v_int, ..Ranges::default() };
        let conditions = Conditions { seed, ..Conditions::default() };
        let found = search(self.policy, &ranges, count, &conditions, self.cancel)?;
        Ok(Vec::from_iter(found.collisions.into_iter().map(|mut flown| {
            flown.start.seconds = Some(flown.advisories.len() as u32);
            (flown.outcome.closest, flown.start)
        })))
    }

    /// Searches all of `whole`, and then each cell beside one with a collision, so that long proofs
    /// keep no collision off the map.
    fn search_first(
        &self,
        whole: &SpeedCell,
        round: Round,
        deadline: &Deadline,
    ) -> Result<Vec<Collision>> {
        let (mut open, mut collisions) = (divide(whole, round.speed, &[]), Vec::new());
        for seed in (1..=FIRST_SEARCHES).take_while(|_| !deadline.is_past()) {
            collisions.extend(self.search(whole, (40 * open.len() as u64).min(20_000), seed)?);
        }
        let has_one = |cell: &mut SpeedCell| collisions.iter().any(|it| cell.contains(&it.1));
        let mut violated = Vec::from_iter(open.extract_if(.., has_one));
        while let Some(cell) = violated.pop() {
            let beside = open.extract_if(.., |other| cell.touches(other));
            for other in beside.take_while(|_| !deadline.is_past()) {
                let found = self.search(&other, SEARCHED_BESIDE, 0)?;
                violated.extend((!found.is_empty()).then_some(other));
                collisions.extend(found);
            }
        }
        sort_by_closest(&mut collisions);
        Ok(collisions)
    }
}

fn is_open(cell: &SpeedCell) -> bool {
    cell.verdict == Answer::Unknown
}

/// The present number of threads, or as many as there is memory for.
fn pool() -> Result<rayon::ThreadPool> {
    let fits = |&threads: &usize| memory::fits(threads as u64 * MOST_BYTES);
    let threads = (2..=rayon::current_num_threads()).rev().find(fits).unwrap_or(1);
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().map_err(|error| {
        Error::new(format!("{threads} threads cannot be started: {error}")).fix("use fewer threads")
    })
}

/// Puts the closest first, in whatever order the threads ended.
fn sort_by_closest(collisions: &mut [Collision]) {
    collisions
        .sort_by_key(|(closest, start)| (closest.to_bits(), start.inputs().map(f64::to_bits)));
}

/// The cell of these speeds, which is violated if one of `collisions` lies in it.
fn with_collision([v_own, v_int]: [Interval; 2], collisions: &[Collision]) -> SpeedCell {
    let cell = SpeedCell { v_own, v_int, verdict: Answer::Unknown, collision: None };
    let collision = collisions.iter().map(|it| it.1).find(|start| cell.contains(start));
    SpeedCell { verdict: collision.map_or(cell.verdict, |_| Answer::Violated), collision, ..cell }
}

fn divide(cell: &SpeedCell, step: f64, collisions: &[Collision]) -> Vec<SpeedCell> {
    let [own, intruder] = cell.speeds().map(|side| cut(side, step));
    let all = own.iter().flat_map(|&own| intruder.iter().map(move |&other| [own, other]));
    all.map(|speeds| with_collision(speeds, collisions)).collect()
}

/// `side` cut at the multiples of `step`.
fn cut(side: Interval, step: f64) -> Vec<Interval> {
    let multiples = (1..).map(|number| f64::from(number) * step);
    let inner = multiples.skip_while(|&at| at <= side.lo).take_while(|&at| at < side.hi);
    let ends = Vec::from_iter([side.lo].into_iter().chain(inner).chain([side.hi]));
    ends.windows(2).map(|two| Interval::new(two[0], two[1])).collect()
}

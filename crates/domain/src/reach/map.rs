//! Dividing the speeds into cells, and deciding each: coarsely at first, and finer where that fails.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use acasxu_core::verify::{Answer, Deadline};
use acasxu_core::{Cancel, Error, ErrorKind, Interval, Provable, Result, VerifyOptions};
use rayon::iter::{ParallelBridge, ParallelIterator};

use super::backward::prove;
use super::guarded;
use super::record::{self, SpeedCell, SpeedMap};
use crate::Notes;
use crate::acas::{Input, Policy};
use crate::simulate::search::{Ranges, search};
use crate::simulate::{Conditions, Encounter, EncounterSet};

/// How finely one round works.
#[derive(Clone, Copy)]
struct Round {
    /// The cells of speeds are cut at the multiples of this.
    speed: f64,
    /// The side of a cell of places, in feet.
    side: f64,
    /// Into how many parts a weak turn of heading is cut.
    parts: u32,
    /// How many encounters are searched in a cell that is not proved.
    searched: u64,
}

const ROUNDS: [Round; 7] = [
    Round { speed: 200.0, side: 500.0, parts: 1, searched: 2000 },
    Round { speed: 100.0, side: 500.0, parts: 1, searched: 1000 },
    Round { speed: 50.0, side: 250.0, parts: 1, searched: 1500 },
    Round { speed: 25.0, side: 250.0, parts: 1, searched: 1000 },
    Round { speed: 12.5, side: 125.0, parts: 2, searched: 1000 },
    Round { speed: 6.25, side: 125.0, parts: 4, searched: 2000 },
    Round { speed: 3.125, side: 62.5, parts: 8, searched: 8000 },
];

/// A cell with a collision is cut no finer than this.
const VIOLATED_SPEED: f64 = 50.0;

/// How many searches of all the speeds come before any proof.
const FIRST_SEARCHES: u64 = 10;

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
        let (mut done, mut open, mut collisions) =
            (Vec::new(), vec![whole], self.search_first(&whole, deadline)?);
        let (decided, mut reason) =
            (Mutex::new(0.0), "the finest cells neither prove it nor show a collision");
        for (number, round) in ROUNDS.into_iter().enumerate() {
            if provable.is_none() && round.speed < VIOLATED_SPEED {
                reason = "no collision was found, as only trees and dense networks can be proved";
                break;
            }
            let is_final = |cell: &SpeedCell| match cell.verdict {
                Answer::Violated => {
                    cell.speeds().iter().all(|side| cut(*side, VIOLATED_SPEED).len() == 1)
                }
                verdict => verdict == Answer::Holds,
            };
            let (before, mut jobs) = (ROUNDS[number.saturating_sub(1)], Vec::new());
            for cell in open {
                let parts = divide(&cell, round.speed, &collisions);
                let is_new = number == 0
                    || parts.len() > 1
                    || (before.side, before.parts) != (round.side, round.parts);
                jobs.extend(
                    parts.into_iter().map(|part| (part, provable.as_deref().filter(|_| is_new))),
                );
            }
            // Where ownship is the faster, proofs are likeliest and cheapest.
            let lead = |cell: &SpeedCell| cell.v_own.lo - cell.v_int.hi / 2.0;
            jobs.sort_by(|a, b| lead(&b.0).total_cmp(&lead(&a.0)));
            let decide = |(mut cell, models): (SpeedCell, Option<&[Provable]>)| {
                let found = self.decide(&mut cell, models, round, deadline)?;
                let mut decided = decided.lock().expect("progress does not panic");
                *decided += if is_final(&cell) { cell.share(whole.speeds()) } else { 0.0 };
                (self.progress)(*decided);
                Ok((cell, found))
            };
            let tried: Vec<_> = jobs.into_iter().par_bridge().map(decide).collect::<Result<_>>()?;
            self.cancel.check()?;
            open = Vec::new();
            for (cell, found) in tried {
                collisions.extend(found);
                if is_final(&cell) { done.push(cell) } else { open.push(cell) }
            }
            sort_by_closest(&mut collisions);
            if deadline.is_past() {
                reason = "the time ran out";
                break;
            }
        }
        for cell in open {
            let step = if cell.verdict == Answer::Violated { VIOLATED_SPEED } else { f64::MAX };
            done.extend(divide(&cell, step, &collisions));
        }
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

    /// Tries to prove an unknown cell, and then to refute it. Returns the collisions that it finds.
    fn decide(
        &self,
        cell: &mut SpeedCell,
        models: Option<&[Provable]>,
        round: Round,
        deadline: &Deadline,
    ) -> Result<Vec<Collision>> {
        let is_due = |cell: &SpeedCell| cell.verdict == Answer::Unknown && !deadline.is_past();
        if is_due(cell)
            && models.is_some_and(|models| {
                prove(models, cell.speeds(), (round.side, round.parts), deadline)
            })
        {
            cell.verdict = Answer::Holds;
        }
        if !is_due(cell) {
            return Ok(Vec::new());
        }
        let found = self.search(cell, round.searched, round.speed.to_bits())?;
        *cell = with_collision(cell.speeds(), &found);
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

    /// Searches all of `whole`, so that long proofs keep no collision off the map.
    fn search_first(&self, whole: &SpeedCell, deadline: &Deadline) -> Result<Vec<Collision>> {
        let squares = divide(whole, VIOLATED_SPEED, &[]).len() as u64;
        let mut collisions = Vec::new();
        for seed in (1..=FIRST_SEARCHES).take_while(|_| !deadline.is_past()) {
            collisions.extend(self.search(whole, (40 * squares).min(20_000), seed)?);
        }
        sort_by_closest(&mut collisions);
        Ok(collisions)
    }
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

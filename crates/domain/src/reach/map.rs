//! Dividing the speeds into cells, and deciding each: coarsely at first, and finer where that fails.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use acasxu_core::verify::{Answer, Deadline};
use acasxu_core::{Cancel, Error, ErrorKind, Interval, Provable, Result, VerifyOptions, memory};
use rayon::prelude::*;

use super::backward::{ALL_SECTORS, MOST_BYTES, Sectors, unproved};
use super::guarded;
use super::levels::LEVELS;
use super::record::{self, SpeedCell, SpeedMap};
use crate::Notes;
use crate::acas::{Input, Policy, Region};
use crate::simulate::search::{Ranges, search};
use crate::simulate::{Conditions, Encounter, EncounterSet};

/// For each pass, the most sectors that one level may try within a cell of the first. So a cell is
/// refined at once while that costs little more than its first attempt, and otherwise waits.
const ALLOWANCES: [u32; 4] = [16, 48, 144, u32::MAX];

/// How many searches of all the speeds come before any proof.
const FIRST_SEARCHES: u64 = 10;

/// A cell that lies beside a collision is then searched up to this often, with so many encounters.
const SEARCHES_BESIDE: u64 = 5;
const SEARCHED_BESIDE: u64 = 6000;

/// How close a flight came, and its start.
type Collision = (f64, Encounter);

/// A map to be made.
#[derive(Clone, Copy)]
pub struct Survey<'a> {
    /// It needs the [regions](Self::regions).
    pub policy: &'a Policy,
    /// Whether the encounters are out of plane.
    pub vertical: bool,
    /// Own speeds and the intruder's, if not all of them.
    pub speeds: [Option<Interval>; 2],
    pub timeout: Option<Duration>,
    pub cancel: &'a Cancel,
    /// Hears what share of the speeds is decided, after each attempt.
    pub progress: &'a (dyn Fn(f64) + Sync),
}

impl Survey<'_> {
    /// The regions that a policy needs: `*_1` in plane, and all out of plane.
    pub fn regions(vertical: bool) -> Vec<Region> {
        if vertical { EncounterSet::Vertical } else { EncounterSet::Aimed }.regions()
    }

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
        let loaded = self.policy.load(&Self::regions(self.vertical), &mut Notes::new())?;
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
            claim: record::claim(policy.guard, self.vertical),
            reason: has(&Answer::Unknown).then(|| reason.into()),
            v_own,
            v_int,
            vertical: self.vertical,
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
            Self::regions(self.vertical).into_iter().map(|at| self.policy.shaped_model(at));
        let models = models.collect::<Result<Vec<_>>>()?;
        let provable: Option<Vec<_>> = models.iter().map(|model| Provable::of(model)).collect();
        let mut collisions = self.search_first(&whole, deadline)?;
        let first = LEVELS[0].divide(&whole).map(|speeds| with_collision(speeds, &collisions));
        let mut tasks = Vec::from_iter(first.map(Task::new));
        // Proofs are likeliest and cheapest where ownship is fast, and faster than the intruder.
        let lead = |task: &Task| task.cell.v_own.lo / (task.cell.v_int.hi + 100.0);
        let (pool, decided) = (pool()?, Mutex::new(0.0));
        let mut reason = "the finest cells neither prove it nor show a collision";
        for allowance in ALLOWANCES {
            tasks.sort_by(|a, b| lead(b).total_cmp(&lead(a)));
            let pass = Pass { survey: self, models: provable.as_deref(), allowance, deadline };
            let settle = |task: Task| {
                let (mut found, was_open) = (Vec::new(), task.is_open());
                let parts = pass.settle(task, &mut found)?;
                // Those that the first searches decided count in the first pass.
                let counts =
                    |part: &&Task| !part.is_open() && (was_open || allowance == ALLOWANCES[0]);
                let mut decided = decided.lock().expect("progress does not panic");
                *decided += parts
                    .iter()
                    .filter(counts)
                    .map(|part| part.cell.share(whole.speeds()))
                    .sum::<f64>();
                (self.progress)(*decided);
                Ok((parts, found))
            };
            let tried: Result<Vec<_>> =
                pool.install(|| tasks.into_iter().par_bridge().map(settle).collect());
            self.cancel.check()?;
            tasks = Vec::new();
            for (parts, found) in tried? {
                tasks.extend(parts);
                collisions.extend(found);
            }
            if deadline.is_past() {
                reason = "the time ran out";
                break;
            } else if provable.is_none() {
                reason = "no collision was found, and only trees and piecewise linear networks can be proved";
                break;
            }
        }
        sort_by_closest(&mut collisions);
        let cell = |task: &Task| match task.is_open() {
            true => with_collision(task.cell.speeds(), &collisions),
            false => task.cell,
        };
        let done = Vec::from_iter(tasks.iter().map(cell));
        cross_check(&done, &collisions)?;
        Ok((done, reason))
    }

    /// The collisions of a search of `count` encounters, the closest first.
    fn search(
        &self,
        [v_own, v_int]: [Interval; 2],
        count: u64,
        seed: u64,
    ) -> Result<Vec<Collision>> {
        let tau = if self.vertical { [1.0, f64::INFINITY] } else { [0.0; 2] };
        let ranges = Ranges { v_own, v_int, tau: tau.into() };
        let conditions = Conditions { seed, ..Conditions::default() };
        let found = search(self.policy, &ranges, count, &conditions, self.cancel)?;
        Ok(Vec::from_iter(found.collisions.into_iter().map(|mut flown| {
            flown.start.seconds = Some(flown.advisories.len() as u32);
            (flown.outcome.closest, flown.start)
        })))
    }

    /// Searches all of `whole`, and then each cell beside one with a collision, so that long proofs
    /// keep no collision off the map.
    fn search_first(&self, whole: &SpeedCell, deadline: &Deadline) -> Result<Vec<Collision>> {
        let cells = LEVELS[0].divide(whole).map(|speeds| with_collision(speeds, &[]));
        let (mut open, mut collisions) = (Vec::from_iter(cells), Vec::new());
        for seed in (1..=FIRST_SEARCHES).take_while(|_| !deadline.is_past()) {
            collisions.extend(self.search(
                whole.speeds(),
                (40 * open.len() as u64).min(20_000),
                seed,
            )?);
        }
        let has_one = |cell: &mut SpeedCell| collisions.iter().any(|it| cell.contains(&it.1));
        let mut violated = Vec::from_iter(open.extract_if(.., has_one));
        while !violated.is_empty() {
            let beside = open.extract_if(.., |other| violated.iter().any(|it| it.touches(other)));
            let beside = Vec::from_iter(beside);
            let found = beside.par_iter().map(|cell| self.search_beside(cell, deadline));
            violated.clear();
            for (&cell, found) in beside.iter().zip(found.collect::<Result<Vec<_>>>()?) {
                violated.extend((!found.is_empty()).then_some(cell));
                collisions.extend(found);
            }
        }
        sort_by_closest(&mut collisions);
        Ok(collisions)
    }

    /// The collisions of the first search of `cell` that finds any.
    fn search_beside(&self, cell: &SpeedCell, deadline: &Deadline) -> Result<Vec<Collision>> {
        for number in (1..=SEARCHES_BESIDE).take_while(|_| !deadline.is_past()) {
            let found = self.search(cell.speeds(), SEARCHED_BESIDE, FIRST_SEARCHES + number)?;
            if !found.is_empty() {
                return Ok(found);
            }
        }
        Ok(Vec::new())
    }
}

/// A cell, and what is left to prove of it.
#[derive(Clone, Copy)]
struct Task {
    cell: SpeedCell,
    /// Those that neither it nor a cell around it has proved. A sector is the same collisions in each.
    sectors: Sectors,
    /// The next of the `LEVELS` to try.
    level: usize,
    /// Into how many such cells a cell of the first level was cut.
    parts: u32,
}

impl Task {
    fn new(cell: SpeedCell) -> Self {
        Self { cell, sectors: ALL_SECTORS, level: 0, parts: 1 }
    }

    fn is_open(&self) -> bool {
        self.cell.verdict == Answer::Unknown
    }
}

/// One turn for every cell.
struct Pass<'a> {
    survey: &'a Survey<'a>,
    models: Option<&'a [Provable<'a>]>,
    allowance: u32,
    deadline: &'a Deadline,
}

impl Pass<'_> {
    /// Tries to refute the cell and then to prove it, finer and finer while the allowance lasts.
    /// Returns its parts, and adds the collisions that it finds to `found`.
    fn settle(&self, task: Task, found: &mut Vec<Collision>) -> Result<Vec<Task>> {
        let Some(level) = LEVELS.get(task.level) else { return Ok(vec![task]) };
        let cells = Vec::from_iter(level.divide(&task.cell));
        let parts = task.parts * cells.len() as u32;
        let is_too_dear = parts * task.sectors.count_ones() > self.allowance;
        if !task.is_open() || is_too_dear || self.deadline.is_past() {
            return Ok(vec![task]);
        }
        let mut settled = Vec::new();
        for speeds in cells {
            let own = self.survey.search(speeds, level.searched, task.level as u64)?;
            let cell = with_collision(speeds, &own);
            let mut part = Task { cell, level: task.level + 1, parts, ..task };
            found.extend(own);
            if let Some(models) = self.models.filter(|_| part.is_open()) {
                part.sectors =
                    unproved(models, speeds, task.sectors, level.fineness, self.deadline);
            }
            if part.sectors == 0 {
                part.cell.verdict = Answer::Holds;
            }
            settled.extend(self.settle(part, found)?);
        }
        if settled.iter().all(|part| part.cell.verdict == Answer::Holds) {
            return Ok(vec![Task {
                cell: SpeedCell { verdict: Answer::Holds, ..task.cell },
                ..task
            }]);
        }
        Ok(settled)
    }
}

/// An error if a collision lies in a cell that was proved.
fn cross_check(cells: &[SpeedCell], collisions: &[Collision]) -> Result<()> {
    let mut proved = cells.iter().filter(|cell| cell.verdict == Answer::Holds);
    if let Some(start) = proved.find_map(|cell| with_collision(cell.speeds(), collisions).collision)
    {
        return Err(Error::new(format!(
            "{:?} collides at speeds that were proved",
            start.inputs()
        ))
        .of_kind(ErrorKind::Internal)
        .fix("this is a fault in acasxu: please report it"));
    }
    Ok(())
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

//! All states that may lead to a collision, found backward from the collisions.
//!
//! The plane is cut into square cells. For each cell, heading and previous advisory, a hull holds the
//! places that may lead to a collision. If the hulls stop growing short of the models' range, no
//! start beyond that range leads to one.

use std::collections::{BinaryHeap, HashMap};

use acasxu_core::verify::Deadline;
use acasxu_core::{Interval, Provable};

use super::advice::{Advice, Advisories, Proved, Sampled, bit};
use super::geometry::{self, Area, Danger, HEADINGS, Slice};
use super::hull::{CELL_UNITS, Hull, Position, Stored};
use crate::acas::{Advisory, Input};
use crate::simulate::flight::NMAC_FEET;

/// The edge of the collisions is followed to squares of this many units.
const FINEST_SEED: i32 = 16;

/// Just before a collision advisories change little, and are hardest to rule out. So the policy is
/// not asked within the nearer of these two.
const LATE_SECONDS: f64 = 3.0;
const LATE_CELLS: f64 = 4.0;

/// A proof is given up at this many cells, which take about 250 MB.
const MOST_CELLS: usize = 1_800_000;

/// Most failures show within this many.
const SAMPLED_CELLS: usize = 40_000;

/// A cell's position, and a heading.
type Key = (Position, u8);

/// What is known of a cell at one heading, for each previous advisory.
#[derive(Clone, Copy, Default)]
struct Cell {
    hulls: [Option<Stored>; Advisory::COUNT],
    is_waiting: [bool; Advisory::COUNT],
    settled: [Advisories; Advisory::COUNT],
    possible: [Advisories; Advisory::COUNT],
}

/// Why there is no proof.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Failure {
    /// A chain of hulls reaches the edge of the range. It need not be a real flight.
    Open,
    OutOfBudget,
}

/// Whether no start at these speeds leads to a collision. `models` has that of each previous advisory.
/// Cells are `side` feet across, and a weak turn of heading is cut into `parts`.
pub(super) fn prove(
    models: &[Provable],
    speeds: [Interval; 2],
    (side, parts): (f64, u32),
    deadline: &Deadline,
) -> bool {
    let close = |slice, advice: &mut dyn Advice, most| {
        Backward::new(slice, side, advice).close(most, deadline)
    };
    let is_hopeless =
        |slice| close(slice, &mut Sampled(models), SAMPLED_CELLS) == Err(Failure::Open);
    let (slices, mut proved) = (|| Slice::all(speeds, parts), Proved::new(models, speeds));
    !slices().any(is_hopeless)
        && slices().all(|slice| close(slice, &mut proved, MOST_CELLS).is_ok())
}

pub(super) struct Backward<'a> {
    slice: Slice,
    /// In feet.
    unit: f64,
    advice: &'a mut dyn Advice,
    /// For each heading, the range within which every advisory is taken to be possible.
    late: Vec<f64>,
    cells: HashMap<Key, Cell>,
    /// The hulls that have grown since they were stepped back from. The furthest goes first, so
    /// that a failure shows early.
    waiting: BinaryHeap<(i32, Key, Advisory)>,
}

impl<'a> Backward<'a> {
    /// With cells that are `side` feet across.
    pub fn new(slice: Slice, side: f64, advice: &'a mut dyn Advice) -> Self {
        let unit = side / f64::from(CELL_UNITS);
        let late = |heading| {
            let [x, y] = slice.movement(heading, Advisory::ClearOfConflict).map(Interval::middle);
            NMAC_FEET + (LATE_SECONDS * libm::hypot(x, y)).min(LATE_CELLS * side)
        };
        let late = (0..HEADINGS).map(late).collect();
        Self { slice, unit, advice, late, cells: HashMap::new(), waiting: BinaryHeap::new() }
    }

    /// Shows that no start beyond the models' range leads to a collision, in `most_cells`.
    pub fn close(&mut self, most_cells: usize, deadline: &Deadline) -> Result<(), Failure> {
        let each = |heading| Advisory::ALL.map(|advisory| self.slice.movement(heading, advisory));
        let movements = Vec::from_iter((0..HEADINGS).map(|at| each(at).map(|by| self.steps(by))));
        // Each heading is followed to its end before the next is begun, so that a failure shows early.
        for first in 0..HEADINGS {
            Advisory::ALL.into_iter().try_for_each(|advisory| self.seed(first, advisory))?;
            loop {
                if self.cells.len() > most_cells || deadline.is_past() {
                    return Err(Failure::OutOfBudget);
                }
                let Some((_, key, advisory)) = self.waiting.pop() else { break };
                let cell = self.cells.get_mut(&key).expect("a cell that waits exists");
                cell.is_waiting[advisory.index()] = false;
                let hull = cell.hulls[advisory.index()].expect("and has a hull").placed(key.0);
                let heading = geometry::heading_before(key.1.into(), advisory);
                for (position, part) in hull.before(movements[heading][advisory.index()]).parts() {
                    self.add((position, heading as u8), part, advisory)?;
                }
            }
        }
        Ok(())
    }

    /// Adds the places from which a second of `advisory` collides.
    fn seed(&mut self, heading: usize, advisory: Advisory) -> Result<(), Failure> {
        let danger = self.slice.danger(heading, advisory);
        for (position, _) in self.steps(danger.hull()).parts() {
            let mut hull = None;
            self.enclose(&danger, Hull::of_cell(position), &mut hull);
            hull.map_or(Ok(()), |hull| self.add((position, heading as u8), hull, advisory))?;
        }
        Ok(())
    }

    /// Widens `hull` to hold all of `danger` that lies in `square`.
    fn enclose(&self, danger: &Danger, square: Hull, hull: &mut Option<Hull>) {
        let (joined, sides) = (hull.unwrap_or(square).join(square), square.sides());
        let half = (sides[0][1] - sides[0][0] + 1) / 2;
        if *hull == Some(joined) {
            return;
        }
        match danger.covers(self.area(square)) {
            Some(false) => {}
            None if half >= FINEST_SEED => {
                let [x, y] =
                    sides.map(|[first, last]| [[first, first + half - 1], [first + half, last]]);
                for quarter in [[x[0], y[0]], [x[1], y[1]], [x[0], y[1]], [x[1], y[0]]] {
                    self.enclose(danger, Hull::of_box(quarter), hull);
                }
            }
            _ => *hull = Some(joined),
        }
    }

    /// Notes that `advisory` may lead to a collision from `part`, which lies in the cell of `key`.
    fn add(&mut self, key: Key, part: Hull, advisory: Advisory) -> Result<(), Failure> {
        // A flight's first collision, and each second before that, starts at 500 ft or more.
        if geometry::range(self.area(part)).hi < NMAC_FEET {
            return Ok(());
        }
        let (area, part) = (self.area(Hull::of_cell(key.0)), part.stored(key.0));
        if geometry::range(area).hi >= Input::Rho.domain().hi {
            return Err(Failure::Open);
        }
        let late = self.late[usize::from(key.1)];
        let is_late = || geometry::range(area).lo < late;
        let (cell, mut boxes) = (self.cells.entry(key).or_default(), None);
        for (at, previous) in Advisory::ALL.into_iter().enumerate() {
            let Some(hull) = cell.hulls[at].map_or(Some(part), |old| old.grown(part)) else {
                continue;
            };
            if cell.settled[at] & bit(advisory) == 0 && is_late() {
                cell.possible[at] |= bit(advisory);
                cell.settled[at] |= bit(advisory);
            } else if cell.settled[at] & bit(advisory) == 0 {
                for inputs in &*boxes.get_or_insert_with(|| self.slice.inputs(area, key.1.into())) {
                    cell.possible[at] |= self.advice.possible(previous, inputs, advisory);
                }
                cell.settled[at] |= self.advice.settles(advisory);
            }
            if cell.possible[at] & bit(advisory) != 0 {
                cell.hulls[at] = Some(hull);
                if !std::mem::replace(&mut cell.is_waiting[at], true) {
                    let distance = key.0.iter().map(|&along| i32::from(along).pow(2)).sum();
                    self.waiting.push((distance, key, previous));
                }
            }
        }
        Ok(())
    }

    /// Whole numbers of units that lie around `area`.
    fn steps(&self, area: Area) -> Hull {
        let units = |side: Interval| [(side.lo / self.unit).floor(), (side.hi / self.unit).ceil()];
        Hull::of_box(area.map(|side| units(side).map(|end| end as i32)))
    }

    /// The box around `hull`. A unit square includes its edges.
    fn area(&self, hull: Hull) -> Area {
        let feet = |units: i32| f64::from(units) * self.unit;
        hull.sides().map(|[first, last]| Interval::new(feet(first), feet(last + 1)))
    }

    /// Whether the hulls have this state.
    #[cfg(test)]
    pub fn has(&self, place: [f64; 2], heading: usize, previous: Advisory) -> bool {
        let square = Hull::of_box(place.map(|feet| [(feet / self.unit).floor() as i32; 2]));
        square.parts().any(|(position, _)| {
            let hull = self
                .cells
                .get(&(position, heading as u8))
                .and_then(|cell| cell.hulls[previous.index()]);
            hull.is_some_and(|hull| hull.grown(square.stored(position)).is_none())
        })
    }
}

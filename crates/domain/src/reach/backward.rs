//! All states that may lead to a collision, found backward from the collisions.
//!
//! The plane is cut into square cells. For each cell, heading and previous advisory, a hull holds the
//! places that may lead to a collision. If the hulls stop growing short of the models' range, no
//! start beyond that range leads to one.

use std::collections::{BinaryHeap, HashMap};

use acasxu_core::Interval;
use acasxu_core::verify::{Deadline, Winners};

use super::geometry::{self, Area, Danger, HEADINGS, Slice};
use crate::acas::{Advisory, Input};
use crate::simulate::flight::NMAC_FEET;

/// A cell's side has 2 to the power of this many units.
const UNIT_BITS: u32 = 8;
const LAST_UNIT: i32 = (1 << UNIT_BITS) - 1;

/// A hull that grows does so to a multiple of this many units, so that it cannot do so often.
const GROWTH: i32 = 16;

/// The edge of the collisions is followed to squares of this many units.
const FINEST_SEED: i32 = 16;

/// The work is given up at this many cells, which take about 250 MB.
const MOST_CELLS: usize = 1_800_000;

/// A box of places: along each axis its first unit and its last. A unit includes both its ends.
pub(super) type Units = [[i32; 2]; 2];

/// A cell's position along the two axes, and a heading.
type Key = ([i16; 2], u8);

/// What is known of a cell at one heading, for each previous advisory.
#[derive(Clone, Copy, Default)]
struct Cell {
    /// In units from the cell's corner.
    hulls: [Option<[[u8; 2]; 2]>; Advisory::COUNT],
    is_waiting: [bool; Advisory::COUNT],
    /// A bit for each advisory that the model was asked about, and for each that it may give.
    asked: [u8; Advisory::COUNT],
    possible: [u8; Advisory::COUNT],
}

/// Why there is no proof.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Failure {
    /// A chain of hulls reaches the edge of the range. It need not be a real flight.
    Open,
    OutOfBudget,
}

pub(super) struct Backward<'a, 'm> {
    slice: Slice,
    /// In feet.
    unit: f64,
    /// The model of each previous advisory.
    models: &'a mut [Winners<'m>],
    cells: HashMap<Key, Cell>,
    /// The hulls that have grown since they were stepped back from. The furthest goes first, so
    /// that a failure shows early.
    waiting: BinaryHeap<(i32, Key, Advisory)>,
}

impl<'a, 'm> Backward<'a, 'm> {
    /// With cells that are `side` feet across.
    pub fn new(slice: Slice, side: f64, models: &'a mut [Winners<'m>]) -> Self {
        let unit = side / f64::from(LAST_UNIT + 1);
        Self { slice, unit, models, cells: HashMap::new(), waiting: BinaryHeap::new() }
    }

    /// Proves that no start beyond the models' range leads to a collision.
    pub fn close(&mut self, deadline: &Deadline) -> Result<(), Failure> {
        let each = |heading| Advisory::ALL.map(|advisory| self.slice.movement(heading, advisory));
        let movements = Vec::from_iter((0..HEADINGS).map(|at| each(at).map(|by| self.steps(by))));
        let check = |cells: usize| match cells > MOST_CELLS || deadline.is_past() {
            true => Err(Failure::OutOfBudget),
            false => Ok(()),
        };
        for heading in 0..HEADINGS {
            check(self.cells.len())?;
            Advisory::ALL.into_iter().try_for_each(|advisory| self.seed(heading, advisory))?;
        }
        while let Some((_, key, advisory)) = self.waiting.pop() {
            check(self.cells.len())?;
            let cell = self.cells.get_mut(&key).expect("a cell that waits exists");
            cell.is_waiting[advisory.index()] = false;
            let hull = cell.hulls[advisory.index()].expect("and has a hull");
            let heading = geometry::heading_before(key.1.into(), advisory);
            let (corner, movement) = (whole(key.0), movements[heading][advisory.index()]);
            let before = [0, 1].map(|axis| {
                let [first, last] = hull[axis].map(|end| corner[axis][0] + i32::from(end));
                [first - movement[axis][1], last - movement[axis][0]]
            });
            for (position, part) in parts(before) {
                self.add((position, heading as u8), part, advisory)?;
            }
        }
        Ok(())
    }

    /// Adds the places from which a second of `advisory` collides.
    fn seed(&mut self, heading: usize, advisory: Advisory) -> Result<(), Failure> {
        let danger = self.slice.danger(heading, advisory);
        for (position, _) in parts(self.steps(danger.hull())) {
            let mut hull = None;
            self.enclose(&danger, whole(position), &mut hull);
            hull.map_or(Ok(()), |hull| self.add((position, heading as u8), hull, advisory))?;
        }
        Ok(())
    }

    /// Widens `hull` to hold all of `danger` that lies in `square`.
    fn enclose(&self, danger: &Danger, square: Units, hull: &mut Option<Units>) {
        let (joined, half) =
            (join(hull.unwrap_or(square), square), (square[0][1] - square[0][0] + 1) / 2);
        if *hull == Some(joined) {
            return;
        }
        match danger.covers(self.area(square)) {
            Some(false) => {}
            None if half >= FINEST_SEED => {
                let [x, y] =
                    square.map(|[first, last]| [[first, first + half - 1], [first + half, last]]);
                for quarter in [[x[0], y[0]], [x[1], y[1]], [x[0], y[1]], [x[1], y[0]]] {
                    self.enclose(danger, quarter, hull);
                }
            }
            _ => *hull = Some(joined),
        }
    }

    /// Notes that `advisory` may lead to a collision from `part`, which lies in the cell of `key`.
    fn add(&mut self, key: Key, part: Units, advisory: Advisory) -> Result<(), Failure> {
        // A flight's first collision, and each second before that, starts at 500 ft or more.
        if geometry::range(self.area(part)).hi < NMAC_FEET {
            return Ok(());
        }
        let (corner, bit) = (whole(key.0), 1 << advisory.index());
        let area = self.area(corner);
        if geometry::range(area).hi >= Input::Rho.domain().hi {
            return Err(Failure::Open);
        }
        let part = [0, 1].map(|axis| part[axis].map(|end| end - corner[axis][0]));
        let (cell, mut boxes) = (self.cells.entry(key).or_default(), None);
        for (previous, model) in Advisory::ALL.into_iter().zip(&mut *self.models) {
            let at = previous.index();
            let Some(hull) = grown(cell.hulls[at], part) else { continue };
            if cell.asked[at] & bit == 0 {
                let boxes = boxes.get_or_insert_with(|| self.slice.inputs(area, key.1.into()));
                let is_possible =
                    boxes.iter().any(|inputs| model.may_win(inputs, advisory.index()));
                cell.asked[at] |= bit;
                cell.possible[at] |= if is_possible { bit } else { 0 };
            }
            if cell.possible[at] & bit != 0 {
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
    fn steps(&self, area: Area) -> Units {
        area.map(|side| [(side.lo / self.unit).floor() as i32, (side.hi / self.unit).ceil() as i32])
    }

    fn area(&self, units: Units) -> Area {
        let feet = |units: i32| f64::from(units) * self.unit;
        units.map(|[first, last]| Interval::new(feet(first), feet(last + 1)))
    }

    /// Whether the hulls have this state.
    #[cfg(test)]
    pub fn has(&self, place: [f64; 2], heading: usize, previous: Advisory) -> bool {
        let units = place.map(|feet| (feet / self.unit).floor() as i32);
        let cell = self.cells.get(&(units.map(|at| (at >> UNIT_BITS) as i16), heading as u8));
        cell.and_then(|cell| cell.hulls[previous.index()]).is_some_and(|hull| {
            hull.iter()
                .zip(units)
                .all(|(&[lo, hi], at)| (lo..=hi).contains(&((at & LAST_UNIT) as u8)))
        })
    }
}

/// All of the cell at `position`.
fn whole(position: [i16; 2]) -> Units {
    position.map(|along| i32::from(along) << UNIT_BITS).map(|first| [first, first + LAST_UNIT])
}

/// Each cell that `units` meets, and the part of it in that cell.
fn parts(units: Units) -> impl Iterator<Item = ([i16; 2], Units)> {
    let [xs, ys] =
        units.map(|[first, last]| (first >> UNIT_BITS) as i16..=(last >> UNIT_BITS) as i16);
    xs.flat_map(move |x| ys.clone().map(move |y| [x, y])).map(move |position| {
        let cell = whole(position);
        let common = |at: usize| [units[at][0].max(cell[at][0]), units[at][1].min(cell[at][1])];
        (position, [0, 1].map(common))
    })
}

fn join(a: Units, b: Units) -> Units {
    [0, 1].map(|axis| [a[axis][0].min(b[axis][0]), a[axis][1].max(b[axis][1])])
}

/// A hull that also has `part`, unless `hull` has it already.
fn grown(hull: Option<[[u8; 2]; 2]>, part: Units) -> Option<[[u8; 2]; 2]> {
    let Some(old) = hull else { return Some(part.map(|ends| ends.map(|end| end as u8))) };
    let new = [0, 1].map(|axis| {
        let ([lo, hi], [first, last]) = (old[axis], part[axis]);
        [
            if first < lo.into() { (first & !(GROWTH - 1)) as u8 } else { lo },
            if last > hi.into() { (last | (GROWTH - 1)) as u8 } else { hi },
        ]
    });
    (new != old).then_some(new)
}

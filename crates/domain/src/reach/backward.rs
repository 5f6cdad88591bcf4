//! All states that may lead to a collision, found backward from the collisions.
//!
//! The plane is cut into square pixels. For each heading and previous advisory, a set of pixels holds
//! the places that may lead to a collision. If the sets stop growing short of the models' range, no
//! start beyond that range leads to one. Out of plane the models change as tau counts down, so a
//! set holds the places of one [`Phase`] only.

use std::collections::BinaryHeap;

use acasxu_core::verify::{Deadline, Winners, each_bit};
use acasxu_core::{Interval, Provable};
use rustc_hash::FxHashMap;

use super::geometry::{self, Area, Danger, HEADINGS, Polar, Slice};
use super::phase::Phase;
use super::pixels::{BLOCK, BLOCKS, Blocks, Pixels, Position, Steps, TILE, corner_of_block};
use crate::acas::{Advisory, Input};

/// A proof is given up at this many tiles, which take 210 MB.
const MOST_TILES: usize = 150_000;

/// When the models remember more than this together, the one that remembers most forgets it.
const MOST_REMEMBERED: usize = 600_000_000;

/// What one proof can take in all.
pub(super) const MOST_BYTES: u64 = 1_000_000_000;

/// The effort of the questions rises by one in three seconds, this many times. Near a collision the
/// states are many and a wrong yes soon dies out. Far from it they are few, and it may never.
const RISES: u32 = 11;

/// From this second on, each ends with so many steps from the furthest tile, to show a failure early.
const FIRST_DIVE: u32 = 6;
const DIVE_STEPS: usize = 30;

/// How finely a proof works. None of it bears on soundness.
#[derive(Clone, Copy)]
pub(super) struct Fineness {
    /// The side of a pixel, in feet. A second's movements must differ by under 30 of them.
    pub pixel: f64,
    /// Into how many parts a weak turn of heading is cut.
    pub parts: u32,
    /// For this many seconds before a collision, every advisory is taken to be possible.
    pub late: u32,
    /// The effort of the first questions to the models.
    pub effort: i32,
    /// A sector is given up after this many questions, since finer work is then likely to cost less.
    pub questions: u32,
}

/// The collisions are divided by how the two headings differ a second before. Each sector is proved
/// by itself, since most need far less care than those in which the aircraft close slowly.
const SECTORS: usize = 12;

/// A bit for each sector.
pub(super) type Sectors = u16;
pub(super) const ALL_SECTORS: Sectors = (1 << SECTORS) - 1;

/// Why there is no proof.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Failure {
    /// A chain of pixels reaches the edge of the range. It need not be a real flight.
    Open,
    OutOfBudget,
}

/// Tries to show that no start at these speeds leads to a collision in the `asked` sectors. Returns
/// those for which it cannot. `models` has those of the regions `*_1` for a proof in plane, and
/// those of all regions for one out of plane.
pub(super) fn unproved(
    models: &[Provable],
    speeds: [Interval; 2],
    asked: Sectors,
    fineness: Fineness,
    deadline: &Deadline,
) -> Sectors {
    let (mut models, mut failed) = (winners(models, speeds), 0);
    for slice in Slice::all(speeds, fineness.parts) {
        let mut backward = Backward::new(slice, fineness, &mut models, deadline);
        for sector in each_bit(asked & !failed) {
            if backward.close(sector).is_err() {
                failed |= 1 << sector;
            }
        }
    }
    failed
}

pub(super) fn winners<'a>(models: &[Provable<'a>], speeds: [Interval; 2]) -> Vec<Winners<'a>> {
    let mut domain = Input::domain_box();
    [domain[Input::OwnSpeed.index()], domain[Input::IntruderSpeed.index()]] = speeds;
    models.iter().map(|&model| Winners::new(model, domain.clone())).collect()
}

/// A value for each advisory.
type Each<T> = [T; Advisory::COUNT];

/// A square of the plane, for all headings.
struct Site {
    position: Position,
    /// The ranges and bearings of its blocks.
    blocks: [Polar; BLOCKS],
    tiles: [Option<u32>; HEADINGS],
}

/// What is known of a site at one heading.
#[derive(Default)]
struct Tile {
    /// When `doomed`, `given` and `never` were found.
    phase: Phase,
    /// For each previous advisory, the places that may lead to a collision.
    doomed: Each<Pixels>,
    /// For each advisory, places from which it leads to those, if it is given there.
    pending: Each<Pixels>,
    /// For each previous advisory and each advisory, the blocks in which that may be given.
    given: Each<Each<Blocks>>,
    /// The same for the blocks in which it is proved not to be.
    never: Each<Each<Blocks>>,
    /// With how much effort `given` was found.
    effort: Option<i32>,
}

/// A tile, as a heading and the number of a site.
type Key = (u8, u32);

pub(super) struct Backward<'a, 'b> {
    slice: Slice,
    fineness: Fineness,
    models: &'a mut [Winners<'b>],
    deadline: &'a Deadline,
    /// For each heading and advisory, from where a second ends to where it began.
    steps: Vec<Each<Steps>>,
    /// Of the sites.
    numbers: FxHashMap<Position, u32>,
    sites: Vec<Site>,
    tiles: Vec<Tile>,
    /// Every tile with pending places is among these.
    woken: Vec<Key>,
    /// That of the pending places.
    phase: Phase,
    /// That of the next questions, or none while the models are not asked.
    effort: Option<i32>,
    /// How many more the present sector may ask.
    questions: u32,
}

impl<'a, 'b> Backward<'a, 'b> {
    pub fn new(
        slice: Slice,
        fineness: Fineness,
        models: &'a mut [Winners<'b>],
        deadline: &'a Deadline,
    ) -> Self {
        let steps = |at| Advisory::ALL.map(|it| steps_back(slice, fineness.pixel, at, it));
        Self {
            slice,
            fineness,
            models,
            deadline,
            steps: (0..HEADINGS).map(steps).collect(),
            numbers: FxHashMap::default(),
            sites: Vec::new(),
            tiles: Vec::new(),
            woken: Vec::new(),
            phase: Phase::default(),
            effort: None,
            questions: fineness.questions,
        }
    }

    fn is_vertical(&self) -> bool {
        self.models.len() > Advisory::COUNT
    }

    /// Shows that no start beyond the models' range leads to a collision in this `sector`.
    pub fn close(&mut self, sector: usize) -> Result<(), Failure> {
        // The first sector has no answers to build on, so it may ask twice as many.
        self.questions =
            self.fineness.questions.saturating_mul(1 + u32::from(self.tiles.is_empty()));
        let closed = self.follow(sector);
        // What is doomed spares the next sector some work, but only if all that leads to it is known.
        if closed.is_err() {
            self.give_up();
        }
        closed
    }

    /// Forgets all but the models' answers.
    pub fn give_up(&mut self) {
        self.woken.clear();
        self.tiles.iter_mut().for_each(|tile| (tile.doomed, tile.pending) = <_>::default());
        if self.tiles.len() > MOST_TILES / 2 {
            (self.tiles, self.sites, self.numbers) = <_>::default();
        }
    }

    fn follow(&mut self, sector: usize) -> Result<(), Failure> {
        self.seed_sector(sector)?;
        let mut second = 0;
        while !self.woken.is_empty() {
            self.go_back(second)?;
            second += 1;
        }
        Ok(())
    }

    pub fn seed_sector(&mut self, sector: usize) -> Result<(), Failure> {
        // The last sector is around parallel headings, where a failure is likeliest.
        let width = HEADINGS / SECTORS;
        let first = sector * width + width / 2;
        (first..first + width).map(|heading| heading % HEADINGS).try_for_each(|heading| {
            Advisory::ALL.into_iter().try_for_each(|advisory| self.seed(heading, advisory))
        })
    }

    /// Dooms the states that may collide in this many seconds and one more. Call it from 0 upward.
    pub fn go_back(&mut self, second: u32) -> Result<(), Failure> {
        let (Fineness { late, effort, .. }, mut keys) =
            (self.fineness, std::mem::take(&mut self.woken));
        self.effort = second.checked_sub(late).map(|by| effort + (by / 3).min(RISES) as i32);
        self.phase = Phase::of(second, self.is_vertical());
        keys.sort_unstable();
        keys.dedup();
        // All are taken first, so that what they lead to waits for the next second.
        let taken = Vec::from_iter(keys.iter().map(|&key| self.take_pending(key)));
        keys.into_iter().zip(&taken).try_for_each(|(key, pending)| self.step(key, pending))?;
        if second >= FIRST_DIVE && self.phase.is_steady() { self.dive() } else { Ok(()) }
    }

    /// Steps back from the furthest tiles only, out of their turn.
    fn dive(&mut self) -> Result<(), Failure> {
        let (mut furthest, mut seen) = (BinaryHeap::new(), 0);
        for _ in 0..DIVE_STEPS {
            let range = |key: Key| self.sites[key.1 as usize].blocks[BLOCKS / 3].range.hi as u32;
            furthest.extend(self.woken[seen..].iter().map(|&key| (range(key), key)));
            seen = self.woken.len();
            let Some((_, key)) = furthest.pop() else { break };
            let pending = self.take_pending(key);
            self.step(key, &pending)?;
        }
        Ok(())
    }

    fn tile(&mut self, (heading, site): Key) -> &mut Tile {
        let number =
            self.sites[site as usize].tiles[usize::from(heading)].get_or_insert_with(|| {
                self.tiles.push(Tile::default());
                self.tiles.len() as u32 - 1
            });
        &mut self.tiles[*number as usize]
    }

    fn take_pending(&mut self, key: Key) -> Each<Pixels> {
        std::mem::take(&mut self.tile(key).pending)
    }

    /// Dooms the `pending` places at which their advisory may be given, and goes a second back.
    fn step(&mut self, key: Key, pending: &Each<Pixels>) -> Result<(), Failure> {
        let is_too_large = self.tiles.len() > MOST_TILES || self.questions == 0;
        if is_too_large || self.deadline.is_past() {
            return Err(Failure::OutOfBudget);
        }
        let (effort, position) = (self.effort, self.sites[key.1 as usize].position);
        let (phase, tile, mut reached) = (self.phase, self.tile(key), Vec::new());
        let last = std::mem::replace(&mut tile.phase, phase);
        if last != phase {
            tile.doomed = <_>::default();
        }
        if last.level != phase.level {
            (tile.given, tile.never) = <_>::default();
        }
        // A yes that was given with less effort, or with none, is worth asking again.
        if std::mem::replace(&mut tile.effort, effort) < effort {
            tile.given = <_>::default();
        }
        for previous in Advisory::ALL {
            let new = self.doom(key, previous.index(), pending);
            if !new.is_empty() {
                let before = geometry::heading_before(key.0.into(), previous);
                self.steps[before][previous.index()].take(position, &new, &mut reached);
                reached.drain(..).try_for_each(|(to, it)| self.add(to, before, previous, &it))?;
            }
        }
        Ok(())
    }

    /// Dooms them for one `previous` advisory. Returns those that were not doomed before.
    fn doom(&mut self, key: Key, previous: usize, pending: &Each<Pixels>) -> Pixels {
        let mut new = Pixels::default();
        // What is known to be given goes first, and then what is likely to be, since that may leave
        // nothing to ask about the others.
        for may_ask in [false, true] {
            let others = (0..Advisory::COUNT).rev().filter(|&other| other != previous);
            for advisory in [previous].into_iter().chain(others) {
                let tile = self.tile(key);
                let [given, never] = [&tile.given, &tile.never].map(|it| it[previous][advisory]);
                if !may_ask && given == 0 || pending[advisory].is_empty() {
                    continue;
                }
                let fresh = pending[advisory].without(&tile.doomed[previous]);
                let asked = if may_ask { fresh.blocks() & !(given | never) } else { 0 };
                let found = if asked == 0 { 0 } else { self.ask(key, previous, advisory, asked) };
                let (tile, fresh) = (self.tile(key), fresh.within(given | found));
                tile.given[previous][advisory] |= found;
                tile.never[previous][advisory] |= asked & !found;
                tile.doomed[previous].add(&fresh);
                new.add(&fresh);
            }
        }
        new
    }

    /// Those of the `blocks` in which `advisory` may be given.
    fn ask(&mut self, key: Key, previous: usize, advisory: usize, blocks: Blocks) -> Blocks {
        let Some(effort) = self.effort.filter(|_| !self.deadline.is_past()) else { return blocks };
        let (view, site) = (self.slice.view(key.0.into()), &self.sites[key.1 as usize]);
        // A block has up to four boxes, where both angles wrap.
        let (mut boxes, mut owners) = (Vec::with_capacity(BLOCKS), [0; 4 * BLOCKS]);
        // Next to ownship, a block is seen at every bearing.
        let mut given = 0;
        for block in each_bit(blocks) {
            if site.blocks[block].range.lo < 1.0 {
                given |= 1 << block;
                continue;
            }
            for inputs in view.inputs(site.blocks[block]) {
                owners[boxes.len()] = 1 << block;
                boxes.push(inputs);
            }
        }
        if self.models.iter().map(Winners::bytes).sum::<usize>() > MOST_REMEMBERED {
            self.models.iter_mut().max_by_key(|it| it.bytes()).expect("there are models").forget();
        }
        self.questions = self.questions.saturating_sub(1);
        let model = self.phase.model(previous, self.models.len());
        let found = self.models[model].may_win(boxes.as_flattened(), advisory, effort);
        each_bit(found).fold(given, |given, number| given | owners[number])
    }

    /// Adds the places from which a second of `advisory` collides.
    fn seed(&mut self, heading: usize, advisory: Advisory) -> Result<(), Failure> {
        let side = self.fineness.pixel * f64::from(TILE);
        let tiles = |it: Interval| (it.lo / side).floor() as i32..=(it.hi / side).floor() as i32;
        let danger = self.slice.danger(heading, advisory, self.is_vertical());
        let [xs, ys] = danger.hull().map(tiles);
        for position in xs.flat_map(|x| ys.clone().map(move |y| [x, y])) {
            let pixels = self.enclose(&danger, position, [0; 2], TILE);
            if !pixels.is_empty() {
                self.add(position, heading, advisory, &pixels)?;
            }
        }
        Ok(())
    }

    /// Pixels around all of `danger` that lies in one square of the tile at `position`.
    fn enclose(&self, danger: &Danger, position: Position, corner: Position, side: i32) -> Pixels {
        let mut pixels = Pixels::default();
        match danger.covers(self.area(position, corner, side)) {
            Some(false) => {}
            None if side > 1 => {
                let ([x, y], half) = (corner, side / 2);
                for corner in [[x, y], [x + half, y], [x, y + half], [x + half, y + half]] {
                    pixels.add(&self.enclose(danger, position, corner, half));
                }
            }
            _ => pixels = Pixels::square(corner, side),
        }
        pixels
    }

    /// Notes that `advisory` may lead to a collision from these `pixels`.
    fn add(
        &mut self,
        position: Position,
        heading: usize,
        advisory: Advisory,
        pixels: &Pixels,
    ) -> Result<(), Failure> {
        let key = (heading as u8, self.site(position)?);
        self.tile(key).pending[advisory.index()].add(pixels);
        self.woken.push(key);
        Ok(())
    }

    /// The number of the site at `position`, if all of it is within the models' range.
    fn site(&mut self, position: Position) -> Result<u32, Failure> {
        if let Some(&number) = self.numbers.get(&position) {
            return Ok(number);
        }
        let polar = |block| Polar::of(self.area(position, corner_of_block(block), BLOCK));
        let (blocks, number): ([Polar; BLOCKS], _) =
            (std::array::from_fn(polar), self.sites.len() as u32);
        if blocks.iter().any(|block| block.range.hi >= Input::Rho.domain().hi) {
            return Err(Failure::Open);
        }
        self.sites.push(Site { position, blocks, tiles: [None; HEADINGS] });
        self.numbers.insert(position, number);
        Ok(number)
    }

    /// A square within the tile at `position`, with its edges.
    fn area(&self, position: Position, corner: Position, side: i32) -> Area {
        let feet = |pixels: i32| f64::from(pixels) * self.fineness.pixel;
        let first = [0, 1].map(|axis| position[axis] * TILE + corner[axis]);
        first.map(|first| Interval::new(feet(first), feet(first + side)))
    }

    /// Whether this state is doomed in the present phase.
    #[cfg(test)]
    pub fn has(&mut self, place: [f64; 2], heading: usize, previous: Advisory) -> bool {
        let pixel = place.map(|feet| (feet / self.fineness.pixel).floor() as i32);
        let Ok(site) = self.site(pixel.map(|at| at.div_euclid(TILE))) else { return false };
        let (phase, tile) = (self.phase, self.tile((heading as u8, site)));
        let pixel = Pixels::square(pixel.map(|at| at.rem_euclid(TILE)), 1);
        tile.phase == phase && pixel.without(&tile.doomed[previous.index()]).is_empty()
    }
}

/// From the pixel in which a second of `advisory` ends to each in which it may begin, at `heading`.
pub(super) fn steps_back(slice: Slice, pixel: f64, heading: usize, advisory: Advisory) -> Steps {
    let back = |by: Interval| (-by.hi / pixel).floor() as i32..=(-by.lo / pixel).ceil() as i32;
    let mut steps = Vec::new();
    for part in slice.parts(pixel / 4.0) {
        let [xs, ys] = part.movement(heading, advisory).map(back);
        steps.extend(xs.flat_map(|x| ys.clone().map(move |y| [x, y])));
    }
    Steps::new(steps)
}

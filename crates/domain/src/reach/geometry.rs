//! Boxes around the exact motion of the two aircraft, and around what the policy is given.
//!
//! A place is the intruder's less ownship's, in a frame that does not turn. Own heading is a whole
//! number of weak turns plus an offset, which no advisory changes. So a second's flight moves the
//! place by a vector that depends only on that number, the advisory and the constants of a `Slice`.

use std::f64::consts::{PI, TAU};

use acasxu_core::Interval;

use crate::acas::{Advisory, Input};
use crate::simulate::flight::{NMAC_FEET, Vector, least_square};

/// How many weak turns make a circle.
pub(super) const HEADINGS: usize = 240;
const WEAK_TURN: f64 = TAU / HEADINGS as f64;

/// The policy may be given a range and angles that are this far from the true ones.
const SENSED_FEET: f64 = 1e-6;
const SENSED_RADIANS: f64 = 1e-9;

/// Every bound is moved outward by this much for its own rounding. Each is a few dozen operations
/// on lengths under 2¹⁷ ft or angles under 16, and so is off by under 10⁻⁹ ft or 10⁻¹³ radians.
const ROUNDING_FEET: f64 = 1e-6;
const ROUNDING_RADIANS: f64 = 1e-11;

/// A box of places or of movements.
pub(super) type Area = [Interval; 2];

/// What stays the same throughout an encounter.
#[derive(Clone, Copy, Debug)]
pub(super) struct Slice {
    v_own: Interval,
    v_int: Interval,
    own_offset: Interval,
    intruder_heading: Interval,
}

impl Slice {
    /// Every encounter at these speeds can be turned so that it lies in one of these `parts`.
    pub fn all([v_own, v_int]: [Interval; 2], parts: u32) -> impl Iterator<Item = Self> {
        (0..parts).map(move |part| {
            let [lo, hi] =
                [part, part + 1].map(|end| WEAK_TURN * f64::from(end) / f64::from(parts));
            let (blurred, exact) =
                (wider(Interval::new(lo, hi), ROUNDING_RADIANS), Interval::point(0.0));
            // A blurred heading costs in proportion to the speed, so the slower aircraft gets it.
            // Either way, a heading stands for the same values of psi.
            let (own_offset, intruder_heading) =
                if v_own.hi < v_int.hi { (blurred, exact) } else { (exact, less(exact, blurred)) };
            Self { v_own, v_int, own_offset, intruder_heading }
        })
    }

    fn own_heading(&self, heading: usize) -> Interval {
        moved(self.own_offset, heading as f64 * WEAK_TURN)
    }

    /// How the place changes in a second of `advisory`, from `heading`.
    pub fn movement(&self, heading: usize, advisory: Advisory) -> Area {
        let half = advisory.turn_rate().to_radians() / 2.0;
        let chord = if half == 0.0 { 1.0 } else { libm::sin(half) / half };
        let length = Interval::new(self.v_own.lo * chord, self.v_own.hi * chord);
        let own = vectors(length, moved(self.own_heading(heading), half));
        let intruder = vectors(self.v_int, self.intruder_heading);
        [0, 1].map(|axis| wider(less(intruder[axis], own[axis]), ROUNDING_FEET))
    }

    /// The places from which a second of `advisory` may come within 500 ft. Out of plane, only
    /// the end of that second counts.
    pub fn danger(&self, heading: usize, advisory: Advisory, vertical: bool) -> Danger {
        let movement = self.movement(heading, advisory);
        let spread = libm::hypot(movement[0].width(), movement[1].width()) / 2.0;
        let radius = NMAC_FEET + bulge(self.v_own.hi, advisory) + spread + ROUNDING_FEET;
        Danger { movement: movement.map(Interval::middle), radius, from: f64::from(vertical) }
    }

    pub fn view(&self, heading: usize) -> View {
        let own = self.own_heading(heading);
        View {
            own,
            psis: wrapped(less(self.intruder_heading, own)),
            speeds: [self.v_own, self.v_int],
        }
    }

    /// The same, cut at own speeds so that each part has at most `width` of them. One box around a
    /// slanting line of movements would be far wider than that line.
    pub fn parts(self, width: f64) -> impl Iterator<Item = Self> {
        let (all, count) = (self.v_own, (self.v_own.width() / width).ceil().max(1.0));
        let end =
            move |at: f64| if at < count { all.lo + all.width() * at / count } else { all.hi };
        let parts = (0..count as u32).map(f64::from);
        parts.map(move |at| Self { v_own: Interval::new(end(at), end(at + 1.0)), ..self })
    }
}

/// What the policy is given at one heading of a slice.
pub(super) struct View {
    own: Interval,
    psis: Wrapped,
    speeds: [Interval; 2],
}

impl View {
    /// Boxes around all that it may be given in `area`. An angle that wraps makes two.
    pub fn inputs(&self, area: Polar) -> impl Iterator<Item = [Interval; Input::COUNT]> {
        let ([v_own, v_int], rho) = (self.speeds, area.range.intersect(Input::Rho.domain()));
        wrapped(less(area.bearing, self.own)).into_iter().flatten().flat_map(move |theta| {
            self.psis.into_iter().flatten().map(move |psi| [rho, theta, psi, v_own, v_int])
        })
    }
}

/// Where an area lies, as seen from ownship.
#[derive(Clone, Copy)]
pub(super) struct Polar {
    /// The ranges that may be sensed in it. The true ones are among them.
    pub range: Interval,
    bearing: Interval,
}

impl Polar {
    pub fn of(area: Area) -> Self {
        Self { range: range(area), bearing: bearing(area) }
    }
}

/// Own heading before a second of `advisory` that ends at `heading`.
pub(super) fn heading_before(heading: usize, advisory: Advisory) -> usize {
    let turns = (advisory.turn_rate().to_radians() / WEAK_TURN).round() as isize;
    (heading as isize - turns).rem_euclid(HEADINGS as isize) as usize
}

/// How far an aircraft on a second's arc can be from one on its chord: an eighth of its acceleration.
pub(super) fn bulge(speed: f64, advisory: Advisory) -> f64 {
    speed * advisory.turn_rate().to_radians().abs() / 8.0
}

/// The places from which `movement` passes within `radius` of ownship.
pub(super) struct Danger {
    movement: Vector,
    radius: f64,
    /// The share of the movement that is flown before its passing counts.
    from: f64,
}

impl Danger {
    pub fn hull(&self) -> Area {
        self.movement.map(|by| wider(Interval::point(0.0).hull(Interval::point(-by)), self.radius))
    }

    /// Whether all of `area` is in it (true), none is (false), or that is not clear.
    pub fn covers(&self, area: Area) -> Option<bool> {
        let miss = least_square(area.map(Interval::middle), self.movement, self.from, 1.0).sqrt();
        let reach = (area[0].width().powi(2) + area[1].width().powi(2)).sqrt() / 2.0;
        let is_clear = (miss - self.radius).abs() > reach;
        is_clear.then_some(miss < self.radius)
    }
}

fn range(area: Area) -> Interval {
    let length = |[x, y]: Vector| (x * x + y * y).sqrt();
    let nearest = length(area.map(|side| side.nearest(0.0)));
    let furthest = length(area.map(|side| side.hi.max(-side.lo)));
    wider(Interval::new(nearest, furthest), SENSED_FEET + ROUNDING_FEET)
}

/// The directions of the places in `area`, not wrapped.
fn bearing(area @ [x, y]: Area) -> Interval {
    if range(area).lo < 1.0 {
        return Interval::new(-PI, PI);
    }
    // A box that is clear of the origin spans under half a circle, between two of its corners.
    let (a, b) = (x.middle(), y.middle());
    let corners = [(x.lo, y.lo), (x.lo, y.hi), (x.hi, y.lo), (x.hi, y.hi)];
    let off = corners.map(|(x, y)| Interval::point(libm::atan2(a * y - b * x, a * x + b * y)));
    moved(off.into_iter().fold(off[0], Interval::hull), libm::atan2(b, a))
}

/// The parts of a range of angles that lie within the domain.
type Wrapped = [Option<Interval>; 2];

/// The values that may be sensed for `angles`. At a half turn, both signs may.
fn wrapped(angles: Interval) -> Wrapped {
    let (angles, all) = (wider(angles, SENSED_RADIANS + ROUNDING_RADIANS), Input::Theta.domain());
    if angles.width() > PI {
        return [Some(all), None];
    }
    // Its middle is brought within half a circle of zero, so only the end on that side can wrap.
    let near = moved(angles, -TAU * f64::from((angles.middle() / TAU + 8.5) as i32 - 8));
    let far = moved(near, -TAU.copysign(near.middle()));
    [near, far].map(|side| Some(side.intersect(all)).filter(|side| !side.is_empty()))
}

/// A box around the vectors of these lengths and directions.
fn vectors(length: Interval, angles: Interval) -> Area {
    // Between two angles, a sine or a cosine strays no further from the line through its ends.
    let stray = angles.width() * angles.width() / 8.0;
    [libm::cos, libm::sin].map(|wave| {
        let ends = [angles.lo, angles.hi].map(|end| Interval::point(wave(end)));
        let Interval { lo, hi } = wider(ends[0].hull(ends[1]), stray);
        Interval::new((lo * length.lo).min(lo * length.hi), (hi * length.lo).max(hi * length.hi))
    })
}

fn less(a: Interval, b: Interval) -> Interval {
    Interval::new(a.lo - b.hi, a.hi - b.lo)
}

fn moved(side: Interval, by: f64) -> Interval {
    Interval::new(side.lo + by, side.hi + by)
}

fn wider(side: Interval, by: f64) -> Interval {
    Interval::new(side.lo - by, side.hi + by)
}

//! Octagons of places, in whole units. All of it is exact.
//!
//! Boxes would do for soundness, but each second would add their corners to every slanting edge.

/// A cell's side has 2 to the power of this many units.
const UNIT_BITS: u32 = 8;
pub(super) const CELL_UNITS: i32 = 1 << UNIT_BITS;

/// A hull that grows does so to a multiple of this many units, so that it cannot do so often.
const GROWTH: i32 = 16;

/// A cell's position along the two axes.
pub(super) type Position = [i16; 2];

/// The unit squares whose x, y, x + y and x - y each lie from a first value to a last.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Hull([[i32; 2]; 4]);

/// The same in less memory, counted from the corner of its cell.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Stored([[i16; 2]; 4]);

impl Hull {
    pub fn of_box([x, y]: [[i32; 2]; 2]) -> Self {
        Self([x, y, [x[0] + y[0], x[1] + y[1]], [x[0] - y[1], x[1] - y[0]]])
    }

    pub fn of_cell(position: Position) -> Self {
        Self::of_box(corner(position).map(|first| [first, first + CELL_UNITS - 1]))
    }

    /// The box around it.
    pub fn sides(self) -> [[i32; 2]; 2] {
        [self.0[0], self.0[1]]
    }

    fn zip(self, other: Self, ends: impl Fn([i32; 2], [i32; 2]) -> [i32; 2]) -> Self {
        Self(std::array::from_fn(|axis| ends(self.0[axis], other.0[axis])))
    }

    pub fn join(self, other: Self) -> Self {
        self.zip(other, |a, b| [a[0].min(b[0]), a[1].max(b[1])])
    }

    /// The squares from which some step of `movement` leads into it.
    pub fn before(self, movement: Self) -> Self {
        self.zip(movement, |own, by| [own[0] - by[1], own[1] - by[0]])
    }

    /// Each cell that it meets, and the part of it in that cell.
    pub fn parts(self) -> impl Iterator<Item = (Position, Self)> {
        let [xs, ys] =
            self.sides().map(|[lo, hi]| (lo >> UNIT_BITS) as i16..=(hi >> UNIT_BITS) as i16);
        let positions = xs.flat_map(move |x| ys.clone().map(move |y| [x, y]));
        positions.filter_map(move |at| Some((at, self.meet(Self::of_cell(at))?)))
    }

    /// The squares in both, with each bound drawn in to what the others imply.
    fn meet(self, other: Self) -> Option<Self> {
        let common = |a: [i32; 2], b: [i32; 2]| [a[0].max(b[0]), a[1].min(b[1])];
        let plus = |a: [i32; 2], b: [i32; 2]| [a[0] + b[0], a[1] + b[1]];
        let minus = |a: [i32; 2], b: [i32; 2]| [a[0] - b[1], a[1] - b[0]];
        let [x, y, sum, gap] = self.zip(other, common).0;
        let x = common(x, common(minus(sum, y), plus(gap, y)));
        let y = common(y, common(minus(sum, x), minus(x, gap)));
        let sum =
            common(common(sum, plus(x, y)), common(minus(plus(x, x), gap), plus(plus(y, y), gap)));
        let gap = common(
            common(gap, minus(x, y)),
            common(minus(plus(x, x), sum), minus(sum, plus(y, y))),
        );
        Some(Self([x, y, sum, gap])).filter(|met| met.0.iter().all(|[first, last]| first <= last))
    }

    /// It must lie in the cell at `position`.
    pub fn stored(self, position: Position) -> Stored {
        let corner = Self::of_box(corner(position).map(|at| [at; 2]));
        Stored(self.before(corner).0.map(|ends| ends.map(|end| end as i16)))
    }
}

impl Stored {
    pub fn placed(self, position: Position) -> Hull {
        let back = Hull::of_box(corner(position).map(|at| [-at; 2]));
        Hull(self.0.map(|ends| ends.map(i32::from))).before(back)
    }

    /// One that also has `part`, unless it has that already.
    pub fn grown(self, part: Self) -> Option<Self> {
        let (mut new, rest) = (self, GROWTH as i16 - 1);
        for ([lo, hi], [first, last]) in new.0.iter_mut().zip(part.0) {
            *lo = if first < *lo { first & !rest } else { *lo };
            *hi = if last > *hi { last | rest } else { *hi };
        }
        (new != self).then_some(new)
    }
}

fn corner(position: Position) -> [i32; 2] {
    position.map(|along| i32::from(along) << UNIT_BITS)
}

#[cfg(test)]
mod tests {
    use rand::Rng;

    use super::*;

    #[test]
    fn no_square_is_lost_in_moving_cutting_storing_or_growing() {
        let mut random = acasxu_core::random::stream(5, &[]);
        for _ in 0..20_000 {
            let mut square = || Hull::of_box([0; 2].map(|_| [random.gen_range(-300..300); 2]));
            let [own, a, b, by, other] = [0; 5].map(|_| square());
            let (own, moved) = (own.before(by), own.join(a).join(b).before(by.join(other)));
            let (position, alone) = own.parts().next().unwrap();
            let (_, part) = moved.parts().find(|part| part.0 == position).unwrap();
            assert!(alone == own && part.join(own) == part);
            let (small, large) = (own.stored(position), part.stored(position));
            let grown = small.grown(large).unwrap_or(small).placed(position);
            assert!(large.placed(position) == part && grown.join(part) == grown);
        }
    }
}

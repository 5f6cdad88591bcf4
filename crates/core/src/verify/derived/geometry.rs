//! Between a box of inputs and a box of derived inputs: what comes from where, and where to cut.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::model::{Derivation, DerivedModel};
use crate::space::{InputBox, Interval};

/// A side no wider than this is not cut: what is left is the rounding of a sine.
const NARROWEST: f64 = 1e-12;
/// How often a box is halved in looking for the input that comes nearest to some derived inputs.
const HALVINGS: usize = 48;

/// An input, and the last value of its low side.
pub(super) type Cut = (usize, f64);

/// An angle and its radius. No other inputs have a part in what is derived from them.
#[derive(Clone, Copy)]
pub(super) struct Polar {
    angle: usize,
    radius: Option<usize>,
}

impl Polar {
    fn inputs(self) -> impl Iterator<Item = usize> {
        self.radius.into_iter().chain([self.angle])
    }

    pub fn feeds(self, derivation: Derivation) -> bool {
        self.inputs().any(|input| derivation.reads(input))
    }

    /// The halving that keeps a sector nearest to a square, and that side's length in radii.
    pub fn halving(self, cell: &InputBox) -> Option<(Cut, f64)> {
        let length = |input: usize| match cell[input] {
            side if input == self.angle => side.width(),
            side => side.width() / side.lo.abs().max(side.hi.abs()),
        };
        let cuts =
            self.inputs().filter_map(|input| Some((middle_cut(cell, input)?, length(input))));
        cuts.max_by(|a, b| a.1.total_cmp(&b.1))
    }
}

pub(super) fn middle_cut(cell: &InputBox, input: usize) -> Option<Cut> {
    let side = cell[input];
    (side.width() > NARROWEST).then(|| (input, side.middle().min(side.hi.next_down())))
}

pub(super) fn halves(cell: &InputBox, (input, at): Cut) -> [InputBox; 2] {
    let [mut low, mut high] = [cell.clone(), cell.clone()];
    (low[input], high[input]) = cell[input].split(at);
    [low, high]
}

pub(super) struct Geometry<'a> {
    pub model: &'a DerivedModel,
    pub polars: Vec<Polar>,
}

impl<'a> Geometry<'a> {
    pub fn of(model: &'a DerivedModel) -> Self {
        let mut polars: Vec<Polar> = Vec::new();
        for &derivation in model.derivations() {
            let Derivation::Wave { angle, radius, .. } = derivation else { continue };
            match polars.iter_mut().find(|polar| polar.angle == angle) {
                Some(polar) => polar.radius = polar.radius.or(radius),
                None => polars.push(Polar { angle, radius }),
            }
        }
        Self { model, polars }
    }

    /// Each derivation with its side of `target`.
    fn sides(&self, target: &InputBox) -> impl Iterator<Item = (Derivation, Interval)> {
        self.model.derivations().iter().copied().zip(target.iter().copied())
    }

    /// The part of `cell` that `target` allows, going by the inputs that are passed on as they are.
    pub fn narrowed(&self, cell: &InputBox, target: &InputBox) -> InputBox {
        let mut part = cell.clone();
        for (derivation, side) in self.sides(target) {
            if let Derivation::Input(input) = derivation {
                part[input] = part[input].intersect(side);
            }
        }
        part
    }

    /// Whether all that `polar` feeds is within `target`, throughout `cell`.
    pub fn is_within(&self, polar: Polar, cell: &InputBox, target: &InputBox) -> bool {
        let mut fed = self.sides(target).filter(|side| polar.feeds(side.0));
        fed.all(|(derivation, side)| side.hull(derivation.over(cell)) == side)
    }

    /// A cut along a face of `target` that leaves it out of reach of both halves. Halving could
    /// only approach such a face, as when trees split on both an angle and its sine at zero.
    pub fn parting(&self, polar: Polar, cell: &InputBox, target: &InputBox) -> Option<Cut> {
        let part = self.narrowed(cell, target);
        let faces = |input: usize| [(input, part[input].lo.next_down()), (input, part[input].hi)];
        let is_clear =
            |half: &InputBox| !half.is_empty() && !self.model.enclose(half).meets(target);
        polar.inputs().flat_map(faces).find(|&cut| halves(cell, cut).iter().all(is_clear))
    }

    /// An input of `cell` whose derived inputs are in `target`, or else about as near as any.
    pub fn nearest(&self, cell: &InputBox, target: &InputBox) -> Vec<f64> {
        let part = self.narrowed(cell, target);
        let mut input = part.middle();
        for &polar in &self.polars {
            // A network's witness is one point, and says little about where to stay.
            let is_point = polar.inputs().any(|at| part[at].width() == 0.0);
            let found = self.approach(polar, if is_point { cell } else { &part }, target);
            polar.inputs().for_each(|at| input[at] = found[at]);
        }
        input
    }

    /// A best-first search of the inputs of `polar`.
    fn approach(&self, polar: Polar, cell: &InputBox, target: &InputBox) -> Vec<f64> {
        let fed = self.sides(target).filter(|side| polar.feeds(side.0));
        let fed = Vec::from_iter(fed.map(|(each, side)| (each, side, each.over(cell).width())));
        // Such floats are ordered as their bits are.
        let distance = |part: &InputBox| {
            let gap = |&(derivation, side, unit): &(Derivation, Interval, f64)| {
                let own = derivation.over(part);
                let gap = (side.lo - own.hi).max(own.lo - side.hi);
                if gap > 0.0 { (gap / unit).max(f64::MIN_POSITIVE) } else { 0.0 }
            };
            fed.iter().map(gap).fold(0.0, f64::max).to_bits()
        };
        let tried = |input: Vec<f64>| (distance(&InputBox::point(&input)), input);
        let mut best = tried(cell.middle());
        let (mut parts, mut queue) = (vec![cell.clone()], BinaryHeap::from([Reverse((0, 0, 0))]));
        for _ in 0..HALVINGS {
            let Some(Reverse((_, _, next))) = queue.pop().filter(|top| top.0.0 < best.0) else {
                break;
            };
            let Some((cut, _)) = polar.halving(&parts[next]) else { continue };
            for half in halves(&parts[next], cut) {
                let middle = tried(half.middle());
                queue.push(Reverse((distance(&half), middle.0, parts.len())));
                best = std::cmp::min_by_key(best, middle, |each| each.0);
                parts.push(half);
            }
        }
        // Only the cell's own edge may reach it, and no middle lies there.
        for at in polar.inputs() {
            for end in [cell[at].lo, cell[at].hi] {
                let mut input = best.1.clone();
                input[at] = end;
                best = std::cmp::min_by_key(best, tried(input), |each| each.0);
            }
        }
        best.1
    }
}

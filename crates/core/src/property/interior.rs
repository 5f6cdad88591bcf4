//! Moving a point to a nearby one that meets the constraints between inputs.
//!
//! This only guesses, and then checks its guess against the constraints themselves.

use super::Polytope;
use crate::space::simplex::minimise;
use crate::space::{InputBox, Interval};

/// How often a point is projected onto each face that it is beyond.
const PROJECTIONS: usize = 3;

/// The guesses: how far toward the centre a point moves, and how many bits an input of an equality
/// keeps. Sums of few bits are exact. The last ones serve a polytope with no inside.
const GUESSES: [(f64, i32); 7] =
    [(0.0, 52), (1e-9, 40), (2e-6, 22), (1e-4, 22), (1e-2, 12), (1.0, 22), (1.0, 4)];
/// So many of those move a point too little to matter.
const NEAR_GUESSES: usize = 3;

/// A sum of inputs and a constant.
struct Sum {
    terms: Vec<(usize, f64)>,
    constant: f64,
}

impl Sum {
    /// From a slope for each input, and then the constant.
    fn of(row: &[f64]) -> Self {
        let (constant, slopes) = (row[row.len() - 1], &row[..row.len() - 1]);
        Self {
            terms: slopes.iter().copied().enumerate().filter(|it| it.1 != 0.0).collect(),
            constant,
        }
    }

    fn at(&self, input: &[f64]) -> f64 {
        self.terms.iter().map(|&(at, weight)| weight * input[at]).sum::<f64>() + self.constant
    }
}

/// The part of a box that is in a polytope.
pub struct Interior<'a> {
    polytope: &'a Polytope,
    inputs: &'a InputBox,
    /// The inputs that the equalities settle, each as a sum of free ones.
    settled: Vec<(usize, Sum)>,
    /// Sums of free inputs that must be at most zero.
    faces: Vec<Sum>,
    centre: Vec<f64>,
}

impl<'a> Interior<'a> {
    pub fn new(polytope: &'a Polytope, inputs: &'a InputBox) -> Self {
        let count = inputs.len();
        let (mut equalities, mut rows) = (Vec::new(), Vec::new());
        for (each, is_equality) in polytope.each() {
            let mut row = vec![0.0; count + 1];
            each.terms.iter().for_each(|&(at, weight)| row[at] = weight);
            row[count] = -each.bound;
            match is_equality {
                true if each.terms[0].1 > 0.0 => equalities.push(row),
                true => {}
                false => rows.push(row),
            }
        }
        let mut solved: Vec<(usize, Vec<f64>)> = Vec::new();
        while let Some(mut row) = equalities.pop() {
            // Dividing by a power of two is exact.
            let merit = |at: &usize| {
                row[*at].abs()
                    * inputs[*at].width()
                    * if row[*at].to_bits() << 12 == 0 { 16.0 } else { 1.0 }
            };
            let candidates = (0..count).filter(|at| merit(at) > 0.0);
            let Some(pivot) = candidates.max_by(|a, b| merit(a).total_cmp(&merit(b))) else {
                continue;
            };
            let weight = std::mem::take(&mut row[pivot]);
            row.iter_mut().for_each(|entry| *entry /= -weight);
            let others =
                equalities.iter_mut().chain(&mut rows).chain(solved.iter_mut().map(|it| &mut it.1));
            for other in others.filter(|other| other[pivot] != 0.0) {
                let factor = std::mem::take(&mut other[pivot]);
                for (entry, own) in other.iter_mut().zip(&row) {
                    let sum = *entry + factor * own;
                    *entry = if sum.abs() > 1e-13 * entry.abs() { sum } else { 0.0 };
                }
            }
            solved.push((pivot, row));
        }
        let settled = Vec::from_iter(solved.iter().map(|(pivot, row)| (*pivot, Sum::of(row))));
        let mut faces = Vec::from_iter(rows.iter().map(|row| Sum::of(row)));
        for (pivot, Sum { terms, constant }) in &settled {
            let negated = terms.iter().map(|&(at, weight)| (at, -weight)).collect();
            faces.push(Sum { terms: negated, constant: inputs[*pivot].lo - constant });
            faces.push(Sum { terms: terms.clone(), constant: constant - inputs[*pivot].hi });
        }
        faces.retain(|Sum { terms, constant }| {
            let most = terms.iter().map(|&(at, w)| (w * inputs[at].lo).max(w * inputs[at].hi));
            !terms.is_empty() && most.sum::<f64>() + constant > 0.0
        });
        let centre = centre(&faces, inputs);
        Self { polytope, inputs, settled, faces, centre }
    }

    /// A point that is far from its faces, if it finds one.
    pub fn middle(&self) -> Option<Vec<f64>> {
        self.near(&self.centre)
    }

    /// A point near `input` that is in the box and in the polytope, if it finds one.
    pub fn near(&self, input: &[f64]) -> Option<Vec<f64>> {
        let point = self.within_faces(input);
        let guess = |&(step, bits): &(f64, i32)| self.guess(&point, step, bits);
        let (near, far) = GUESSES.split_at(NEAR_GUESSES);
        let mut fallback = None;
        for guess in near.iter().map(guess).filter(|guess| self.inputs.contains(guess)) {
            if self.polytope.constraints().iter().all(|each| each.is_met(&guess)) {
                return Some(guess);
            }
            fallback = fallback.or_else(|| self.will_do(&guess).then_some(guess));
        }
        fallback.or_else(|| far.iter().map(guess).find(|guess| self.will_do(guess)))
    }

    /// If it meets an equality only to the last places, the real point that meets it must be in the
    /// box too. A tree may give other outputs just outside.
    fn will_do(&self, input: &[f64]) -> bool {
        let mut around = InputBox::point(input);
        self.settled.iter().for_each(|&(pivot, _)| around[pivot] = self.inputs[pivot]);
        self.inputs.contains(input)
            && self.polytope.contains(input)
            && self.polytope.constraints().iter().all(|each| each.over(&around) != Some(false))
    }

    fn within_faces(&self, input: &[f64]) -> Vec<f64> {
        let mut point =
            Vec::from_iter(self.inputs.iter().zip(input).map(|(side, &x)| side.nearest(x)));
        for face in self.faces.iter().cycle().take(PROJECTIONS * self.faces.len()) {
            let excess = face.at(&point);
            let along = |&(at, weight): &(usize, f64)| weight * self.inputs[at].width().powi(2);
            let length: f64 = face.terms.iter().map(|term| term.1 * along(term)).sum();
            for term in face.terms.iter().filter(|_| excess > 0.0 && length > 0.0) {
                let moved = point[term.0] - excess * along(term) / length;
                point[term.0] = self.inputs[term.0].nearest(moved);
            }
        }
        let needed = |face: &Sum| match face.at(&point) {
            excess if excess > 0.0 => excess / (excess - face.at(&self.centre).min(0.0)),
            _ => 0.0,
        };
        let step = self.faces.iter().map(needed).fold(0.0, f64::max);
        point.iter_mut().zip(&self.centre).for_each(|(x, centre)| *x += step * (centre - *x));
        point
    }

    fn guess(&self, point: &[f64], step: f64, bits: i32) -> Vec<f64> {
        let mut guess =
            Vec::from_iter(point.iter().zip(&self.centre).map(|(x, to)| x + step * (to - x)));
        let size = |at: usize| self.inputs[at].lo.abs().max(self.inputs[at].hi.abs());
        for (pivot, Sum { terms, .. }) in self.settled.iter().filter(|_| bits < 52) {
            let largest = terms.iter().map(|term| size(term.0)).fold(size(*pivot), f64::max);
            let grid = libm::scalbn(1.0, libm::ilogb(largest.max(1e-200)) - bits);
            terms.iter().for_each(|&(at, _)| guess[at] = (guess[at] / grid).round() * grid);
        }
        let held = |at: usize, x: f64| {
            let x = self.inputs[at].nearest(x);
            0.0 + if self.polytope.is_single(at) { f64::from(x as f32) } else { x }
        };
        guess.iter_mut().enumerate().for_each(|(at, x)| *x = held(at, *x));
        for (pivot, sum) in &self.settled {
            guess[*pivot] = held(*pivot, sum.at(&guess));
        }
        guess
    }
}

/// A point of `inputs` that is as far below all `faces` as any, or else as little above.
fn centre(faces: &[Sum], inputs: &InputBox) -> Vec<f64> {
    let (count, mut rows) = (inputs.len(), Vec::new());
    for Sum { terms, constant } in faces {
        let mut row = vec![0.0; count + 2];
        terms.iter().for_each(|&(at, weight)| row[at] = weight);
        row[count] = terms.iter().map(|&(at, weight)| weight.abs() * inputs[at].width()).sum();
        row[count + 1] = *constant;
        rows.append(&mut row);
    }
    let sides = Vec::from_iter(inputs.iter().copied().chain([Interval::new(-1.0, 1.0)]));
    let costs = Vec::from_iter(inputs.iter().map(|_| 0.0).chain([-1.0]));
    let (found, middle) = (minimise(&costs, &rows, &sides).point, inputs.middle());
    let mut centre = middle.clone();
    faces.iter().flat_map(|face| &face.terms).for_each(|&(at, _)| centre[at] = found[at]);
    // That is often a corner of the box. It gives up half of its room to leave that.
    let allowed = |face: &Sum| match (face.at(&centre), face.at(&middle)) {
        (here, there) if there > here => 0.5 * (-here).max(0.0) / (there - here),
        _ => 1.0,
    };
    let step = faces.iter().map(allowed).fold(1.0, f64::min);
    centre.iter().zip(middle).map(|(x, middle)| x + step * (middle - x)).collect()
}

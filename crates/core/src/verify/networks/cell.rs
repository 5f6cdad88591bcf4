//! One step of the search: close a cell, find a witness in it, or halve it.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use super::bounds::{Bounded, Bounds, Known};
use super::clauses::Clauses;
use super::plane::Plane;
use super::points::next;
use super::problem::{Problem, Workspace};
use crate::simd::{LANES, Simd, dispatch};
use crate::space::InputBox;
use crate::verify::proof::trace::Outline;
use crate::verify::search::{Aim, Finding, Subproblem};
use crate::verify::verdict::Stats;

/// A bound within this many allowances of closing a cell leaves room for no clear violation.
const NEAR: f32 = 2.5;
/// How many times eight inputs are predicted before a cell is given up.
const LAST_TRIES: usize = 32;
/// One cell in so many also starts a climb, which takes about as long as a tenth of them.
const CELLS_PER_CLIMB: u64 = 128;

/// What both halves of a cell take from it.
struct Inheritance {
    /// True at every input of the cell that is within all the constraints.
    known: Known,
    /// The clauses that are not ruled out.
    open: Vec<usize>,
    /// Planes that are at most zero at every unsafe input. The latest comes first, and tightens the
    /// bounds on neurons. The others are kept while they cut the box, since `known` rests on them.
    constraints: Vec<Arc<Plane>>,
    best: Sample,
}

/// An input, and roughly how far it is from being unsafe.
#[derive(Clone)]
struct Sample {
    input: Vec<f32>,
    distance: f32,
}

/// A box of the `f32` values that the network is given.
pub(super) struct NetworkCell<'a> {
    problem: &'a Problem<'a>,
    sides: Vec<[f32; 2]>,
    inherited: Arc<Inheritance>,
    random: u64,
    is_root: bool,
}

impl<'a> Subproblem for NetworkCell<'a> {
    // A cell costs far more than a round's bookkeeping. Many short turns keep the threads evenly
    // busy, and keep the search from spending itself on one safe corner.
    const QUEUES: usize = 128;
    const NODES_PER_ROUND: u64 = 8;

    fn inputs(&self) -> InputBox {
        self.problem.physical_box(&self.sides)
    }

    fn inputs_later(&self) -> impl FnOnce() -> InputBox + use<'a> {
        let (problem, sides) = (self.problem, self.sides.clone());
        move || problem.physical_box(&sides)
    }

    fn outline(&self) -> Option<Outline> {
        let sides = self.sides.iter().map(|side| side.map(f64::from).into());
        Some(Outline { sides: InputBox::new(sides), clause: None })
    }

    fn examine(mut self, _: &mut Stats) -> Finding<Self> {
        let problem = self.problem;
        if problem.violation.clauses.iter().any(Vec::is_empty) {
            return Finding::Unsafe(self.inputs());
        }
        let work = &mut *problem.workspace();
        // One cell of a large network may take all the time there is, and a climb takes little.
        if std::mem::take(&mut self.is_root)
            && work.bounds.budget.is_some()
            && problem.aim == Aim::Witness
            && let Some(witness) = problem.climb(self.random, &work.bounds)
        {
            return Finding::Unsafe(witness);
        }
        let finding = match self.bound(work) {
            Bounded::Empty => Finding::Safe,
            Bounded::Late => Finding::Unsure(self.inputs()),
            Bounded::TooLarge => self.without_bounds(work),
            Bounded::Yes => self.with_bounds(work),
        };
        match finding {
            // No physical input is rounded to these values.
            Finding::Unsafe(inputs) | Finding::Unsure(inputs) if inputs.is_empty() => Finding::Safe,
            finding => finding,
        }
    }
}

impl<'a> NetworkCell<'a> {
    pub fn new(problem: &'a Problem<'a>, sides: Vec<[f32; 2]>, random: u64) -> Self {
        let inherited = Inheritance {
            known: Known::nothing(problem.network.layers),
            open: (0..problem.goal.clauses.len()).collect(),
            constraints: Vec::new(),
            best: Sample { input: middle(&sides), distance: f32::INFINITY },
        };
        Self { problem, sides, inherited: Arc::new(inherited), random, is_root: true }
    }

    /// Shrinks the cell around its unsafe inputs. It is `Empty` if there are none.
    fn bound(&mut self, work: &mut Workspace) -> Bounded {
        dispatch!(Self::bound_with(self, work))
    }

    #[inline(always)]
    fn bound_with<S: Simd>(simd: S, cell: &mut Self, work: &mut Workspace) -> Bounded {
        let Inheritance { known, open, constraints, .. } = &*cell.inherited;
        if open.is_empty()
            || !constraints.iter().all(|constraint| constraint.shrink(&mut cell.sides))
        {
            return Bounded::Empty;
        }
        let walls = &cell.problem.walls;
        if !walls.iter().chain(walls.iter().rev()).all(|wall| wall.shrink(&mut cell.sides)) {
            return Bounded::Empty;
        }
        work.bounds.walls.clear();
        work.bounds.walls.extend(walls.iter().filter(|it| !it.is_clear_of(&cell.sides)).cloned());
        let (layers, constraint) =
            (cell.problem.network.layers, constraints.first().map(Arc::as_ref));
        match work.bounds.compute(simd, layers, known, &cell.sides, constraint) {
            Bounded::Yes => {}
            other => return other,
        }
        let fewer = cell.problem.not_ruled_out(open, &work.bounds);
        work.clauses.select(simd, &cell.problem.goal, fewer.as_ref().unwrap_or(open), &work.bounds);
        work.clauses.rule_out(simd, &mut work.bounds, &cell.sides);
        if work.bounds.is_late() {
            return Bounded::Late;
        }
        if work.clauses.open.is_empty() {
            return Bounded::Empty;
        }
        cell.sides.clone_from(&work.clauses.hull);
        Bounded::Yes
    }

    fn with_bounds(mut self, work: &mut Workspace) -> Finding<Self> {
        let (problem, Workspace { bounds, clauses, .. }) = (self.problem, &mut *work);
        if problem.aim == Aim::Everything && dispatch!(is_met(clauses, bounds, &self.sides)) {
            return Finding::Unsafe(self.inputs());
        }
        let best = match dispatch!(Self::sample(&mut self, work)) {
            Ok(best) => best,
            Err(witness) => return Finding::Unsafe(witness),
        };
        if problem.aim == Aim::Witness
            && next(&mut self.random).is_multiple_of(CELLS_PER_CLIMB)
            && let Some(witness) = problem.climb(self.random, &work.bounds)
        {
            return Finding::Unsafe(witness);
        }
        let Workspace { bounds, clauses, .. } = &*work;
        let Some(input) = clauses.split_scores.worst(&self.sides) else {
            return self.give_up(&best, work);
        };
        // To list violations, the bounds must be true of safe inputs too.
        let has_constraint = clauses.open.len() == 1 && problem.aim == Aim::Witness;
        let cuts = |constraint: &&Arc<Plane>| !constraint.is_clear_of(&self.sides);
        let latest = has_constraint.then(|| Arc::new(clauses.plane.clone()));
        let inheritance = Inheritance {
            known: bounds.known(problem.network.layers),
            open: clauses.open.clone(),
            constraints: latest
                .into_iter()
                .chain(self.inherited.constraints.iter().filter(cuts).cloned())
                .collect(),
            best,
        };
        // Halving is futile if it can show no clear violation, and even one input cannot be proved.
        let best = &inheritance.best;
        let is_near =
            clauses.lowest + NEAR * clauses.allowance > 0.0 && best.distance < clauses.allowance;
        if (is_near || !clauses.allowance.is_finite())
            && self.at(&best.input, work) != Bounded::Empty
        {
            return self.give_up(best, work);
        }
        self.halve(input, Arc::new(inheritance))
    }

    /// Where the values may be too large to bound, smaller cells may still do.
    fn without_bounds(self, work: &mut Workspace) -> Finding<Self> {
        let centre = Sample { input: middle(&self.sides), distance: f32::INFINITY };
        work.clauses.split_scores.clear(self.sides.len());
        match work.clauses.split_scores.worst(&self.sides) {
            Some(input) if self.at(&centre.input, work) == Bounded::Empty => {
                let inherited = Arc::clone(&self.inherited);
                self.halve(input, inherited)
            }
            _ => {
                self.problem.is_too_large.store(true, Ordering::Relaxed);
                self.give_up(&centre, work)
            }
        }
    }

    /// What bounding says of one input.
    fn at(&self, input: &[f32], work: &mut Workspace) -> Bounded {
        Self::new(self.problem, input.iter().map(|&x| [x; 2]).collect(), 0).bound(work)
    }

    /// The input closest to a violation so far, or else a witness.
    #[inline(always)]
    fn sample<S: Simd>(simd: S, cell: &mut Self, work: &mut Workspace) -> Result<Sample, InputBox> {
        let Workspace { bounds, clauses, points } = work;
        let mut best = cell.inherited.best.clone();
        if !best.input.iter().zip(&cell.sides).all(|(x, [lo, hi])| lo <= x && x <= hi) {
            best.distance = f32::INFINITY;
        }
        points.draw(&cell.sides, &clauses.suspect, &best.input, &mut cell.random);
        if !bounds.walls.is_empty() {
            points.confine(&bounds.walls, &cell.sides, &clauses.suspect);
        }
        for (stage, layer) in bounds.stages.iter().zip(cell.problem.network.layers.layers()) {
            points.advance(simd, stage, layer.relu);
        }
        points.advance(simd, &clauses.top, false);
        for lane in 0..LANES {
            let of_clause = |(_, places): &(usize, std::ops::Range<usize>)| {
                points.values[places.clone()].iter().map(|v| v.0[lane]).fold(f32::MIN, f32::max)
            };
            let distance = clauses.places.iter().map(of_clause).fold(f32::MAX, f32::min);
            if distance <= clauses.allowance && cell.problem.aim == Aim::Witness {
                cell.problem.witness(&points.input(lane)).map_or(Ok(()), Err)?;
                // The stages are wrong outside a constraint, where they lack neurons.
                if distance < -clauses.allowance {
                    continue;
                }
            }
            if distance < best.distance {
                best.input.iter_mut().zip(&points.inputs).for_each(|(x, all)| *x = all.0[lane]);
                best.distance = distance;
            }
        }
        Ok(best)
    }

    fn give_up(mut self, best: &Sample, work: &mut Workspace) -> Finding<Self> {
        for _ in (0..LAST_TRIES).filter(|_| self.problem.aim == Aim::Witness) {
            if work.bounds.is_late() {
                break;
            }
            work.points.draw(&self.sides, &best.input, &best.input, &mut self.random);
            let witness = |lane| self.problem.witness(&work.points.input(lane));
            if let Some(inputs) = (0..LANES).find_map(witness) {
                return Finding::Unsafe(inputs);
            }
        }
        Finding::Unsure(self.inputs())
    }

    /// The half with the best input comes first.
    fn halve(mut self, input: usize, inherited: Arc<Inheritance>) -> Finding<Self> {
        let [lo, hi] = self.sides[input];
        let cut = middle(&[[lo, hi]])[0].min(hi.next_down()).max(lo);
        let mut half = |side| {
            let (mut sides, inherited) = (self.sides.clone(), Arc::clone(&inherited));
            sides[input] = side;
            Self { sides, inherited, random: next(&mut self.random), ..self }
        };
        let (low, high) = (half([lo, cut]), half([cut.next_up(), hi]));
        Finding::Split(if inherited.best.input[input] > cut {
            vec![high, low]
        } else {
            vec![low, high]
        })
    }
}

#[inline(always)]
fn is_met<S: Simd>(
    simd: S,
    clauses: &mut Clauses,
    bounds: &mut Bounds,
    sides: &[[f32; 2]],
) -> bool {
    clauses.is_met(simd, bounds, sides)
}

fn middle(sides: &[[f32; 2]]) -> Vec<f32> {
    sides.iter().map(|&[lo, hi]| lo.max(f32::MIN).midpoint(hi.min(f32::MAX))).collect()
}

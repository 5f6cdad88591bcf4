//! Ruling out the clauses of an unsafe condition in one cell.

use std::ops::Range;

use bytemuck::cast_slice_mut;

use super::bounds::Bounds;
use super::branching::SplitScores;
use super::goal::Goal;
use super::mixer::Mixer;
use super::plane::Plane;
use super::stage::{Neuron, Stage};
use super::substitution::Seed;
use crate::model::network::Traits;
use crate::simd::{LANES, Lanes, Simd};

/// What is left of a cell once its clauses are bounded. The memory serves cell after cell.
#[derive(Default)]
pub(super) struct Clauses {
    /// The clauses that some input may still meet.
    pub open: Vec<usize>,
    /// A box around those inputs.
    pub hull: Vec<[f32; 2]>,
    /// At most zero wherever the last open clause is met.
    pub plane: Plane,
    /// Of the open clause that is furthest from being ruled out: where its bound is lowest, that
    /// bound, and its allowance for rounding.
    pub suspect: Vec<f32>,
    pub lowest: f32,
    pub allowance: f32,
    pub split_scores: SplitScores,
    /// The goal's layer, with the inequalities of the clauses that were bounded.
    pub top: Stage,
    /// For each of those clauses, its number and its places in `top`.
    pub places: Vec<(usize, Range<usize>)>,
    rows: Vec<Neuron>,
    planes: Vec<Plane>,
    least: Vec<f32>,
    seeds: Vec<Seed>,
    mixer: Mixer,
    mixed: Plane,
    own: Vec<[f32; 2]>,
}

impl Clauses {
    /// Takes the goal's clauses with these `numbers` on top of `bounds`.
    #[inline(always)]
    pub fn select<S: Simd>(&mut self, simd: S, goal: &Goal, numbers: &[usize], bounds: &Bounds) {
        self.rows.clear();
        self.places.clear();
        for &number in numbers {
            let first = self.rows.len();
            self.rows.extend(goal.clauses[number].clone().map(Neuron::unbounded));
            self.places.push((number, first..self.rows.len()));
        }
        let longest = self.places.iter().map(|(_, places)| places.len()).max().unwrap_or(0);
        // The last cell may have had another goal.
        self.top.live.clear();
        self.top.select(
            &goal.layer,
            &Traits::default(),
            &bounds.stages[bounds.stages.len() - 1].live,
            &self.rows,
        );
        bounds.trends.enter(simd, &mut self.top);
        self.top.enclose(simd, &bounds.values, longest + 1);
        for (noise, row) in cast_slice_mut::<_, f32>(&mut self.top.noise).iter_mut().zip(&self.rows)
        {
            *noise += goal.noise[row.index as usize];
        }
    }

    /// Whether every input within `sides` meets one and the same clause.
    #[inline(always)]
    pub fn is_met<S: Simd>(&mut self, simd: S, bounds: &mut Bounds, sides: &[[f32; 2]]) -> bool {
        self.bound_each(simd, bounds, sides, -1.0);
        !bounds.is_late()
            && self
                .places
                .iter()
                .any(|(_, places)| self.least[places.clone()].iter().all(|&x| x > 0.0))
    }

    /// Finds which clauses stay open, and where. What it finds is void if `bounds` are then late.
    #[inline(always)]
    pub fn rule_out<S: Simd>(&mut self, simd: S, bounds: &mut Bounds, sides: &[[f32; 2]]) {
        self.bound_each(simd, bounds, sides, 1.0);
        self.open.clear();
        self.split_scores.clear(sides.len());
        // While this lasts, the substitution's lanes are the inequalities.
        let mut lanes_are_rows = self.rows.len() <= LANES;
        for (number, places) in &self.places {
            if bounds.is_late() {
                return;
            }
            let planes = &self.planes[places.clone()];
            sides.clone_into(&mut self.own);
            if !planes.iter().all(|plane| plane.shrink(&mut self.own)) {
                continue;
            }
            match &bounds.walls[..] {
                [] => self.mixer.mix(planes.iter(), &self.own),
                walls => self.mixer.mix_within(planes, walls, &self.own),
            }
            let alone = self.mixer.weights.iter().position(|&weight| weight == 1.0);
            let lane = alone.filter(|_| lanes_are_rows).map(|at| places.start + at);
            if lane.is_none() {
                let weighted = places.clone().zip(&self.mixer.weights).filter(|(_, w)| **w > 0.0);
                self.seeds.clear();
                self.seeds.extend(weighted.map(|(place, &weight)| (place, Lanes([weight; LANES]))));
                bounds.substitution.run(simd, &mut bounds.stages, &self.top, &self.seeds);
                lanes_are_rows = false;
            }
            let lane = lane.unwrap_or(0);
            bounds.substitution.copy_to(lane, &mut self.mixed);
            if !bounds.walls.is_empty() {
                self.mixed.add(&bounds.walls, &self.mixer.multiples, sides);
            }
            if !self.mixed.shrink(&mut self.own) {
                continue;
            }
            let lowest = self.mixed.at_centre(&self.own) - self.mixed.rise(&self.own);
            let allowance = bounds.substitution.allowance.0[lane];
            if self.open.is_empty() || lowest < self.lowest {
                (self.lowest, self.allowance) = (lowest, allowance);
                self.suspect.clone_from(&self.mixer.lowest_at);
            }
            if self.open.is_empty() {
                self.hull.clone_from(&self.own);
            }
            for (hull, own) in self.hull.iter_mut().zip(&self.own) {
                *hull = [hull[0].min(own[0]), hull[1].max(own[1])];
            }
            self.split_scores.add(&bounds.stages, lane, &self.mixed, &self.own);
            self.split_scores.add_allowance(allowance, &bounds.stages[0]);
            std::mem::swap(&mut self.plane, &mut self.mixed);
            self.open.push(*number);
        }
    }

    /// Bounds each inequality's neuron, times `sign`, from below.
    #[inline(always)]
    fn bound_each<S: Simd>(&mut self, simd: S, bounds: &mut Bounds, sides: &[[f32; 2]], sign: f32) {
        let count = self.rows.len();
        self.planes.resize_with(count.max(self.planes.len()), Plane::default);
        self.least.clear();
        for first in (0..count).step_by(LANES) {
            if bounds.is_late() {
                return;
            }
            self.seeds.clear();
            for place in first..count.min(first + LANES) {
                let mut seed = Lanes::ZERO;
                seed.0[place - first] = sign;
                self.seeds.push((place, seed));
            }
            bounds.substitution.run(simd, &mut bounds.stages, &self.top, &self.seeds);
            self.least.extend(bounds.substitution.least(simd, sides).0);
            for lane in 0..self.seeds.len() {
                bounds.substitution.copy_to(lane, &mut self.planes[first + lane]);
            }
        }
    }
}

//! Mixing the inequalities of a clause, where no one of them rules a cell out.

use std::sync::Arc;

use super::plane::Plane;
use crate::space::Interval;
use crate::space::simplex::minimise;

/// Finds weights for several planes under which their sum stays highest over a box.
///
/// It is the dual of a small linear program, solved by the simplex method. Any weights give a true
/// bound once they are substituted, so nothing here needs to be exact.
#[derive(Default)]
pub(super) struct Mixer {
    /// One for each plane. They add up to 1.
    pub weights: Vec<f32>,
    /// One for each wall, if there are any. None is negative.
    pub multiples: Vec<f64>,
    /// Roughly the input where the highest plane is lowest.
    pub lowest_at: Vec<f32>,
    /// A row for each plane, and a column for each variable outside the basis, then the values.
    table: Vec<f32>,
    basic: Vec<Variable>,
    others: Vec<Variable>,
}

#[derive(Clone, Copy, PartialEq)]
enum Variable {
    /// The height of the highest plane, which is minimised.
    Height,
    /// How far a plane is below that.
    Slack(usize),
    /// How far an input is from one end of its side, from 0 to 1.
    Input { input: usize, from_top: bool },
}

impl Mixer {
    /// As [`Self::mix`], for the part of the box within `walls`. If that seems to be empty, the
    /// weights are zero, and the multiples of the walls show it.
    pub fn mix_within(&mut self, planes: &[Plane], walls: &[Arc<Plane>], sides: &[[f32; 2]]) {
        let (mut rows, mut reach) = (Vec::new(), 1e-30_f64);
        let all = planes.iter().map(|it| (it, -1.0)).chain(walls.iter().map(|it| (&**it, 0.0)));
        for (plane, height) in all {
            rows.extend(plane.slopes.iter().chain(&[height, plane.offset]).map(|&x| f64::from(x)));
            reach =
                reach.max((-height * (plane.at_centre(sides).abs() + plane.rise(sides))).into());
        }
        // The last variable is the height of the highest plane.
        let ranges = sides.iter().map(|side| side.map(f64::from).into());
        let ranges = Vec::from_iter(ranges.chain([Interval::new(-2.0 * reach, 2.0 * reach)]));
        let costs = Vec::from_iter(sides.iter().map(|_| 0.0).chain([1.0]));
        let found = minimise(&costs, &rows, &ranges);
        let (weights, multiples) = found.multipliers.split_at(planes.len());
        let total = weights.iter().sum::<f64>();
        let total = if total > 0.0 { total } else { multiples.iter().sum::<f64>().max(1e-300) };
        self.weights = weights.iter().map(|weight| (weight / total) as f32).collect();
        self.multiples = multiples.iter().map(|multiple| multiple / total).collect();
        self.lowest_at = found.point[..sides.len()].iter().map(|&x| x as f32).collect();
    }

    #[inline(always)]
    pub fn mix<'a>(&mut self, planes: impl Iterator<Item = &'a Plane>, sides: &[[f32; 2]]) {
        let (inputs, width) = (sides.len(), sides.len() + 2);
        self.table.clear();
        // Each row gives its basic variable as a sum over the others, plus the last entry.
        for plane in planes {
            let along = plane.slopes.iter().zip(sides);
            self.table.extend(along.clone().map(|(slope, [lo, hi])| slope * (lo - hi)));
            let at_bottom = plane.offset + along.map(|(slope, [lo, _])| slope * lo).sum::<f32>();
            self.table.extend([1.0, -at_bottom]);
        }
        let rows = self.table.len() / width;
        self.basic.clear();
        self.basic.extend((0..rows).map(Variable::Slack));
        self.others.clear();
        self.others.extend((0..inputs).map(|input| Variable::Input { input, from_top: false }));
        self.others.push(Variable::Height);
        let value = |row: &usize| self.table[row * width + width - 1];
        let top = (0..rows).min_by(|a, b| value(a).total_cmp(&value(b))).unwrap_or(0);
        self.pivot(top, inputs);
        for _ in 0..2 * (inputs + rows) {
            let costs = &self.table[top * width..][..width - 1];
            let column = (0..costs.len()).fold(0, |a, b| if costs[b] < costs[a] { b } else { a });
            if costs[column] >= 0.0 || !self.advance(column) {
                break;
            }
        }
        self.read_solution(top, sides);
    }

    /// Raises the variable of `column` until some variable meets a limit. Returns whether one did.
    #[inline(always)]
    fn advance(&mut self, column: usize) -> bool {
        let width = self.others.len() + 1;
        let is_input = |variable| matches!(variable, Variable::Input { .. });
        let mut step = if is_input(self.others[column]) { 1.0 } else { f32::INFINITY };
        let mut blocking = None;
        for (row, (entries, &basic)) in self.table.chunks_exact(width).zip(&self.basic).enumerate()
        {
            let (rate, value) = (entries[column], entries[width - 1]);
            let room = match basic {
                Variable::Height => continue,
                _ if rate < 0.0 => value,
                _ if is_input(basic) => 1.0 - value,
                _ => continue,
            };
            if room.max(0.0) < step * rate.abs() {
                (step, blocking) = (room.max(0.0) / rate.abs(), Some((row, rate > 0.0)));
            }
        }
        if let Some((row, _)) = blocking {
            self.pivot(row, column);
        }
        if blocking.is_none_or(|(_, at_top)| at_top) {
            let Variable::Input { from_top, .. } = &mut self.others[column] else { return false };
            *from_top = !*from_top;
            for entries in self.table.chunks_exact_mut(width) {
                entries[width - 1] += entries[column];
                entries[column] = -entries[column];
            }
        }
        true
    }

    #[inline(always)]
    fn pivot(&mut self, row: usize, column: usize) {
        let width = self.others.len() + 1;
        let (before, rest) = self.table.split_at_mut(row * width);
        let (own, after) = rest.split_at_mut(width);
        let scale = -1.0 / std::mem::replace(&mut own[column], -1.0);
        own.iter_mut().for_each(|entry| *entry *= scale);
        for entries in before.chunks_exact_mut(width).chain(after.chunks_exact_mut(width)) {
            let factor = std::mem::take(&mut entries[column]);
            entries.iter_mut().zip(&*own).for_each(|(entry, own)| *entry += factor * own);
        }
        std::mem::swap(&mut self.basic[row], &mut self.others[column]);
    }

    #[inline(always)]
    fn read_solution(&mut self, top: usize, sides: &[[f32; 2]]) {
        let width = self.others.len() + 1;
        self.weights.clear();
        self.weights.resize(self.basic.len(), 0.0);
        self.lowest_at.resize(sides.len(), 0.0);
        let values = self.table.chunks_exact(width).map(|entries| entries[width - 1]);
        let others = self.others.iter().zip(std::iter::repeat(0.0));
        for (&variable, value) in self.basic.iter().zip(values).chain(others) {
            if let Variable::Input { input, from_top } = variable {
                let [lo, hi] = sides[input];
                let x = if from_top { hi - value * (hi - lo) } else { lo + value * (hi - lo) };
                self.lowest_at[input] = x.max(lo).min(hi);
            }
        }
        for (&variable, &cost) in self.others.iter().zip(&self.table[top * width..]) {
            // A negative weight would make the mix untrue.
            if let (Variable::Slack(plane), true) = (variable, cost > 0.0) {
                self.weights[plane] = cost.min(1.0);
            }
        }
    }
}

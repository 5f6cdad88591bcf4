//! Linear bounds on a network over a cell, by back-substitution (CROWN, DeepPoly).
//!
//! It supposes that some input of the cell meets the clause, and looks for a contradiction. All
//! that it derives is true of the floats computed for that input, and so serves the cell's parts.

use std::rc::Rc;

use crate::claim::Inequality;
use crate::geometry::{Plane, Range, SLACK, TINY};
use crate::network::{Layer, Network};

/// 2⁻²⁴, which is what one rounding in `f32` can change, and a thousandth more. Under a third of
/// that extra covers the compounding of errors, and the rest is above the [`SLACK`] for our own.
const UNIT: f64 = 1.001 / (1 << 24) as f64;

/// A part of a box, and what is known of that input. An ensemble uses only the first two.
#[derive(Clone, Default)]
pub struct Cell {
    /// For a network, these are the ranges of its input neurons.
    pub sides: Vec<Range>,
    /// For each tree, a node that all of these inputs reach.
    pub roots: Vec<usize>,
    /// For each layer, the neurons that may be other than zero, with their range before the ReLU.
    pub live: Vec<Vec<(usize, Range)>>,
    /// Planes that are at most zero there. The latest tightens the ranges of the neurons.
    pub constraints: Vec<Rc<Plane>>,
    /// How steeply the bounds follow each input. This only guides the next cut.
    pub sensitivity: Vec<f64>,
}

/// Its value `z` is within `noise` of `weights · sources + bias`, where the sources are live.
struct Neuron {
    weights: Vec<f64>,
    bias: f64,
    noise: f64,
    /// Unless it passes on `z`, what it does lies between `lower * z` and `upper * z + intercept`.
    lines: Option<[f64; 3]>,
}

/// A plane over the inputs that is at most a weighted sum of the neurons `top`. Each `noise` and
/// `intercept` has a [`SLACK`] in it, which pays for the rounding of the products that it is in.
fn substitute(below: &[Vec<Neuron>], top: &[Neuron], factors: &[f64], inputs: usize) -> Plane {
    let mut plane = Plane { slopes: factors.to_vec(), offset: -TINY };
    for (depth, layer) in below.iter().map(Vec::as_slice).chain([top]).rev().enumerate() {
        let sources = below.iter().rev().nth(depth).map_or(inputs, Vec::len);
        let factors = std::mem::replace(&mut plane.slopes, vec![0.0; sources]);
        for (Neuron { weights, bias, noise, lines }, mut factor) in layer.iter().zip(factors) {
            if let Some([lower, upper, intercept]) = *lines {
                plane.offset += factor.min(0.0) * intercept;
                factor *= if factor < 0.0 { upper } else { lower };
            }
            if factor != 0.0 {
                plane.offset += factor * bias - factor.abs() * noise;
                plane.slopes.iter_mut().zip(weights).for_each(|(sum, w)| *sum += factor * w);
            }
        }
    }
    plane
}

impl Cell {
    /// Learns more, and shrinks around that input. Returns whether there can be none.
    pub fn is_safe(&mut self, network: &Network, clause: &[Inequality]) -> bool {
        let Self { sides, live, constraints, sensitivity, .. } = self;
        if constraints.iter().rev().any(|constraint| constraint.rules_out(sides)) {
            return true;
        }
        let no_constraint = Plane { slopes: vec![0.0; sides.len()], offset: 0.0 };
        let constraint = constraints.last().map_or(&no_constraint, Rc::as_ref);
        *sensitivity = vec![TINY; sides.len()];
        let (mut below, mut sources) = (vec![], Vec::from_iter(sides.iter().copied().enumerate()));
        for (&Layer { ref rows, relu, .. }, live) in network.layers.iter().zip(live) {
            let (mut neurons, mut kept) = (Vec::new(), Vec::new());
            for &(index, known) in live.iter() {
                let Some((mut neuron, new)) = enclose(&rows[index], &sources) else { return false };
                let (mut lo, mut hi) = (known.lo.max(new.lo), known.hi.min(new.hi));
                let mut least = |sign: f64| {
                    let top = std::slice::from_ref(&neuron);
                    let plane = substitute(&below, top, &[sign], sides.len());
                    sensitivity.iter_mut().zip(&plane.slopes).for_each(|(sum, x)| *sum += x.abs());
                    plane.least_with(plane.best_multiple(constraint, sides, 0.0), constraint, sides)
                };
                // `min` and `max` pass over a NaN.
                hi = if relu && lo < 0.0 && hi > 0.0 { hi.min(-least(-1.0)) } else { hi };
                lo = if relu && lo < 0.0 && hi > 0.0 { lo.max(least(1.0)) } else { lo };
                if lo > hi {
                    return true;
                } else if hi > 0.0 || !relu {
                    let upper = hi / (hi - lo);
                    let intercept = -lo * upper + SLACK * (hi - lo) + TINY;
                    let lines = [f64::from(hi > -1.5 * lo), upper, intercept];
                    neuron.lines = (relu && lo < 0.0).then_some(lines);
                    neurons.push(neuron);
                    kept.push((index, Range { lo, hi }));
                }
            }
            let floor = if relu { 0.0 } else { f64::NEG_INFINITY };
            sources = kept.iter().map(|&(index, z)| (index, z.through(|z| z.max(floor)))).collect();
            *live = kept;
            below.push(neurons);
        }
        let goals: Option<Vec<_>> = clause.iter().map(|it| goal(network, it, &sources)).collect();
        let Some(goals) = goals else { return true };
        let alone = |goal| substitute(&below, goal, &[1.0], sides.len());
        let planes = Vec::from_iter(goals.chunks(1).map(alone));
        if planes.iter().any(|plane| plane.rules_out(sides)) {
            return true;
        }
        constraints.push(Rc::new(substitute(&below, &goals, &mix(&planes, sides), sides.len())));
        constraints[constraints.len() - 1].rules_out(sides)
    }
}

/// Weights under which the mean of `planes` stays high. Any that are not negative would be sound.
fn mix(planes: &[Plane], sides: &[Range]) -> Vec<f64> {
    let least = |&at: &usize| planes[at].least_with(0.0, &planes[at], sides);
    let best = (0..planes.len()).max_by(|a, b| least(a).total_cmp(&least(b)));
    let mut weights = Vec::from_iter((0..planes.len()).map(|at| f64::from(Some(at) == best)));
    let mut sum = best.map(|at| planes[at].clone()).unwrap_or_default();
    for (at, plane) in planes.iter().enumerate().cycle().take(2 * planes.len()) {
        let multiple = sum.best_multiple(plane, sides, 1.0 / weights.iter().sum::<f64>());
        sum.slopes.iter_mut().zip(&plane.slopes).for_each(|(sum, x)| *sum += multiple * x);
        (sum.offset, weights[at]) = (sum.offset + multiple * plane.offset, weights[at] + multiple);
    }
    weights
}

/// A neuron and its range by interval arithmetic. `None` if its sum in `f32` might overflow.
fn enclose(row: &[f32], sources: &[(usize, Range)]) -> Option<(Neuron, Range)> {
    let weights = Vec::from_iter(sources.iter().map(|source| f64::from(row[source.0])));
    let bias = f64::from(row[row.len() - 1]);
    let (mut lo, mut hi, mut size, mut roundings) = (bias, bias, bias.abs(), 3.0);
    for (&weight, (_, source)) in weights.iter().zip(sources) {
        lo += weight * source.lowest_end(weight);
        hi += weight * source.lowest_end(-weight);
        size += weight.abs() * source.size();
        roundings += f64::from(weight != 0.0);
    }
    // The last term is far more than underflow in `f32` can lose.
    let noise = roundings * UNIT * size + 1e-30;
    let range = Range { lo: lo - noise, hi: hi + noise };
    (size < 1e30).then_some((Neuron { weights, bias, noise, lines: None }, range))
}

/// A neuron on the `last` layer that is at most zero where an inequality is met.
/// `None` if the outputs' ranges show that it never is.
fn goal(network: &Network, inequality: &Inequality, last: &[(usize, Range)]) -> Option<Neuron> {
    let (mut weights, mut bias) = (vec![0.0; last.len()], -inequality.bound);
    let (mut noise, mut outputs) = (SLACK * bias.abs() + TINY, [Range::ALL; 32]);
    for &(output, weight) in &inequality.terms {
        let port = network.outputs[output].as_ref().expect("absent outputs were taken out");
        let place = last.iter().position(|source| source.0 == port.neuron);
        let value = place.map_or(Range::point(0.0), |place| last[place].1);
        outputs[output] = value.through(|value| port.outside(value));
        place.into_iter().for_each(|place| weights[place] += weight * port.range);
        bias += weight * port.mean;
        let size = port.range.abs() * value.size() + port.mean.abs();
        noise += weight.abs() * (SLACK * size + TINY);
    }
    let goal = Neuron { weights, bias, noise, lines: None };
    (inequality.is_met_within(&outputs) != Some(false)).then_some(goal)
}

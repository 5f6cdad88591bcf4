//! Bounds on every neuron over a cell, layer after layer.

use super::plane::Plane;
use super::stage::{LARGEST, Neuron, Stage};
use super::substitution::{Seed, Substitution};
use crate::model::network::Layer;
use crate::simd::{LANES, Lanes, Simd};
use crate::verify::options::Budget;

/// What is known of a cell's neurons, and so of those of its parts.
#[derive(Default)]
pub(super) struct Known {
    /// The neurons that are not off, layer after layer.
    neurons: Vec<Neuron>,
    /// How many of them each layer has.
    counts: Vec<usize>,
}

impl Known {
    pub fn nothing(layers: &[Layer]) -> Self {
        let counts: Vec<usize> = layers.iter().map(|layer| layer.biases.len()).collect();
        let neurons = counts.iter().flat_map(|&count| (0..count as u32).map(Neuron::unbounded));
        Self { neurons: neurons.collect(), counts }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Bounded {
    Yes,
    /// The bounds contradict each other, so no input is within all the constraints.
    Empty,
    /// A value may be so large that the allowance for rounding is not valid.
    TooLarge,
    /// The time ran out first.
    Late,
}

/// The relaxed network over one cell. It is used again for the next, to keep its memory.
#[derive(Default)]
pub(super) struct Bounds {
    pub stages: Vec<Stage>,
    pub substitution: Substitution,
    /// Bounds on what the latest stage gives, and then on the 1 that a bias multiplies.
    pub values: Vec<[f32; 2]>,
    /// Set for a network so large that one cell could overrun the timeout.
    pub budget: Option<Budget>,
    every_input: Vec<u32>,
    unstable: Vec<usize>,
}

impl Bounds {
    pub fn is_late(&self) -> bool {
        self.budget.as_ref().is_some_and(Budget::is_late)
    }

    /// Bounds the neurons for the inputs within `sides` at which `constraint` is at most zero.
    #[inline(always)]
    pub fn compute<S: Simd>(
        &mut self,
        simd: S,
        layers: &[Layer],
        known: &Known,
        sides: &[[f32; 2]],
        constraint: Option<&Plane>,
    ) -> Bounded {
        self.stages.resize_with(layers.len(), Stage::default);
        self.every_input.extend(self.every_input.len() as u32..sides.len() as u32);
        sides.clone_into(&mut self.values);
        self.values.push([1.0; 2]);
        if sides.as_flattened().iter().any(|end| end.abs() > LARGEST) {
            return Bounded::TooLarge;
        }
        let mut rest = &known.neurons[..];
        for (number, (layer, &count)) in layers.iter().zip(&known.counts).enumerate() {
            if self.is_late() {
                return Bounded::Late;
            }
            let neurons;
            (neurons, rest) = rest.split_at(count);
            let (below, above) = self.stages.split_at_mut(number);
            let stage = &mut above[0];
            stage.select(layer, below.last().map_or(&self.every_input, |last| &last.live), neurons);
            if stage.enclose(simd, &self.values, Substitution::depth(count)) > LARGEST {
                return Bounded::TooLarge;
            }
            stage.relaxations.clear();
            stage.slopes.clear();
            self.unstable.clear();
            for (place, neuron) in neurons.iter().enumerate() {
                stage.narrow(place, neuron.lo, neuron.hi);
                let [lo, hi] = stage.bounds(place);
                if layer.relu && lo < 0.0 && hi > 0.0 {
                    self.unstable.push(place);
                } else if layer.relu && stage.relax(place) {
                    stage.slopes.extend(sides.iter().map(|_| 0.0));
                }
            }
            for places in self.unstable.chunks(LANES / 2) {
                if self.budget.as_ref().is_some_and(Budget::is_late) {
                    return Bounded::Late;
                }
                tighten(simd, &mut self.substitution, below, stage, places, sides, constraint);
            }
            self.values.clear();
            let floor = if layer.relu { 0.0 } else { f32::NEG_INFINITY };
            for place in 0..count {
                let [lo, hi] = stage.bounds(place);
                if lo > hi {
                    return Bounded::Empty;
                }
                self.values.push([lo.max(floor), hi.max(floor)]);
            }
            self.values.push([1.0; 2]);
        }
        Bounded::Yes
    }

    /// Narrows `values` by substitution. For a property, its own inequalities are bounded instead.
    #[inline(always)]
    pub fn tighten_last<S: Simd>(&mut self, simd: S, relu: bool, sides: &[[f32; 2]]) {
        let Some((last, below)) = self.stages.split_last_mut() else { return };
        let places = Vec::from_iter(0..last.live.len());
        let is_in_time = |_: &_| !self.budget.as_ref().is_some_and(Budget::is_late);
        for some in places.chunks(LANES / 2).take_while(is_in_time) {
            tighten(simd, &mut self.substitution, below, last, some, sides, None);
        }
        for (place, value) in places.into_iter().zip(&mut self.values) {
            *value = last.bounds(place).map(|end| if relu { end.max(0.0) } else { end });
        }
    }

    /// What the parts of the cell inherit.
    pub fn known(&self, layers: &[Layer]) -> Known {
        let most = self.stages.iter().map(|stage| stage.live.len()).sum();
        let mut known =
            Known { neurons: Vec::with_capacity(most), counts: Vec::with_capacity(layers.len()) };
        for (stage, layer) in self.stages.iter().zip(layers) {
            let before = known.neurons.len();
            for (place, &index) in stage.live.iter().enumerate() {
                let [lo, hi] = stage.bounds(place);
                if hi > 0.0 || !layer.relu {
                    known.neurons.push(Neuron { index, lo, hi });
                }
            }
            known.counts.push(known.neurons.len() - before);
        }
        known
    }
}

/// Bounds up to four unstable neurons from both sides, and relaxes them.
#[inline(always)]
fn tighten<S: Simd>(
    simd: S,
    substitution: &mut Substitution,
    below: &mut [Stage],
    stage: &mut Stage,
    places: &[usize],
    sides: &[[f32; 2]],
    constraint: Option<&Plane>,
) {
    const BOTH_SIGNS: [Lanes; LANES / 2] = {
        let (mut seeds, mut pair) = ([Lanes::ZERO; LANES / 2], 0);
        while pair < LANES / 2 {
            (seeds[pair].0[2 * pair], seeds[pair].0[2 * pair + 1]) = (1.0, -1.0);
            pair += 1;
        }
        seeds
    };
    let seeds: [Seed; LANES / 2] =
        std::array::from_fn(|pair| (places.get(pair).copied().unwrap_or(0), BOTH_SIGNS[pair]));
    substitution.run(simd, below, stage, &seeds[..places.len()]);
    let first = stage.slopes.len();
    for pair in 0..places.len() {
        let steepness = |slope: &Lanes| 0.5 * (slope.0[2 * pair] - slope.0[2 * pair + 1]).abs();
        stage.slopes.extend(substitution.slopes.iter().map(steepness));
    }
    if let Some(constraint) = constraint {
        substitution.lean_on(simd, constraint, sides);
    }
    let least = substitution.least(simd, sides).0;
    let mut kept = first;
    for (pair, &place) in places.iter().enumerate() {
        stage.narrow(place, least[2 * pair], -least[2 * pair + 1]);
        if stage.relax(place) {
            let from = first + pair * sides.len();
            stage.slopes.copy_within(from..from + sides.len(), kept);
            kept += sides.len();
        }
    }
    stage.slopes.truncate(kept);
}

//! Bounds on every neuron over a cell, layer after layer.

use std::sync::Arc;

use super::plane::Plane;
use super::relaxation::{Twins, activated, is_unstable};
use super::stage::{LARGEST, Neuron, Stage};
use super::substitution::{Seed, Substitution};
use super::trends::Trends;
use crate::model::network::{Activation, DenseNetwork, Traits};
use crate::simd::{LANES, Lanes, Simd};
use crate::verify::options::Budget;

/// How many multiples are tried of the plane that a cell inherits, and of a wall.
const BENDS: usize = 16;
const WALL_BENDS: usize = 64;

/// The weights that bound a sum from both sides, in each of four pairs of lanes. Each lacks a place.
const BOTH_SIGNS: [Seed; LANES / 2] = {
    let (mut seeds, mut pair) = ([(0, Lanes::ZERO); LANES / 2], 0);
    while pair < LANES / 2 {
        (seeds[pair].1.0[2 * pair], seeds[pair].1.0[2 * pair + 1]) = (1.0, -1.0);
        pair += 1;
    }
    seeds
};

/// What is known of a cell's neurons, and so of those of its parts.
#[derive(Default)]
pub(super) struct Known {
    /// The neurons that are not off, layer after layer.
    neurons: Vec<Neuron>,
    /// How many of them each layer has.
    counts: Vec<usize>,
}

impl Known {
    pub fn nothing(network: &DenseNetwork) -> Self {
        let counts: Vec<usize> = network.layers().iter().map(|layer| layer.biases.len()).collect();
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
    /// The constraints between inputs that cut the cell. Each is at most zero where it is met.
    pub walls: Vec<Arc<Plane>>,
    pub trends: Trends,
    every_input: Vec<u32>,
    unstable: Vec<usize>,
}

impl Bounds {
    pub fn is_late(&self) -> bool {
        self.budget.as_ref().is_some_and(Budget::is_late)
    }

    /// Bounds the neurons for the inputs within `sides` at which `constraint` and the walls are at
    /// most zero.
    #[inline(always)]
    pub fn compute<S: Simd>(
        &mut self,
        simd: S,
        network: &DenseNetwork,
        known: &Known,
        sides: &[[f32; 2]],
        constraint: Option<&Plane>,
    ) -> Bounded {
        let layers = network.layers();
        self.stages.resize_with(layers.len(), Stage::default);
        self.every_input.extend(self.every_input.len() as u32..sides.len() as u32);
        sides.clone_into(&mut self.values);
        self.values.push([1.0; 2]);
        if sides.as_flattened().iter().any(|end| end.abs() > LARGEST) {
            return Bounded::TooLarge;
        }
        self.trends.start(sides);
        let mut rest = &known.neurons[..];
        for (number, (layer, &count)) in layers.iter().zip(&known.counts).enumerate() {
            if self.is_late() {
                return Bounded::Late;
            }
            let neurons;
            (neurons, rest) = rest.split_at(count);
            let (below, above) = self.stages.split_at_mut(number);
            let stage = &mut above[0];
            let traits = &network.traits()[number];
            stage.select(
                layer,
                traits,
                below.last().map_or(&self.every_input, |last| &last.live),
                neurons,
            );
            if stage.enclose(simd, &self.values, Substitution::depth(count)) > LARGEST {
                return Bounded::TooLarge;
            }
            self.trends.enter(simd, stage);
            stage.relaxations.clear();
            stage.slopes.clear();
            stage.twins.clear();
            self.unstable.clear();
            for (place, neuron) in neurons.iter().enumerate() {
                stage.narrow(place, neuron.lo, neuron.hi);
                let [lo, hi] = stage.bounds(place);
                let own = stage.activations.get(place);
                if own.map_or(layer.relu && lo < 0.0 && hi > 0.0, |&own| is_unstable(own, lo, hi)) {
                    self.unstable.push(place);
                } else if (layer.relu || own.is_some()) && stage.relax(place) {
                    stage.slopes.extend(sides.iter().map(|_| 0.0));
                }
            }
            let within = Within { sides, constraint, walls: &self.walls };
            for places in self.unstable.chunks(LANES / 2) {
                if self.budget.as_ref().is_some_and(Budget::is_late) {
                    return Bounded::Late;
                }
                tighten(simd, &mut self.substitution, below, stage, places, within);
            }
            if !traits.twins.is_empty() {
                for pairs in unstable_twins(stage, traits).chunks(LANES / 2) {
                    if self.budget.as_ref().is_some_and(Budget::is_late) {
                        return Bounded::Late;
                    }
                    pair_up(simd, &mut self.substitution, below, stage, pairs, within);
                }
            }
            self.trends.leave(simd, stage);
            self.values.clear();
            let floor = if layer.relu { 0.0 } else { f32::NEG_INFINITY };
            for place in 0..count {
                let [lo, hi] = stage.bounds(place);
                if lo > hi {
                    return Bounded::Empty;
                }
                self.values.push([lo.max(floor), hi.max(floor)]);
            }
            for (value, &activation) in self.values.iter_mut().zip(&stage.activations) {
                *value = activated(activation, *value);
                if value[0].abs().max(value[1].abs()) > LARGEST {
                    return Bounded::TooLarge;
                }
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
            tighten(
                simd,
                &mut self.substitution,
                below,
                last,
                some,
                Within { sides, constraint: None, walls: &[] },
            );
        }
        for (place, value) in places.into_iter().zip(&mut self.values) {
            *value = last.bounds(place).map(|end| if relu { end.max(0.0) } else { end });
            last.activations
                .get(place)
                .into_iter()
                .for_each(|&own| *value = activated(own, *value));
        }
    }

    /// What the parts of the cell inherit.
    pub fn known(&self, network: &DenseNetwork) -> Known {
        let layers = network.layers();
        let most = self.stages.iter().map(|stage| stage.live.len()).sum();
        let mut known =
            Known { neurons: Vec::with_capacity(most), counts: Vec::with_capacity(layers.len()) };
        for (stage, layer) in self.stages.iter().zip(layers) {
            let before = known.neurons.len();
            for (place, &index) in stage.live.iter().enumerate() {
                let [lo, hi] = stage.bounds(place);
                let is_relu = layer.relu || stage.activations.get(place) == Some(&Activation::Relu);
                if hi > 0.0 || !is_relu {
                    known.neurons.push(Neuron { index, lo, hi });
                }
            }
            known.counts.push(known.neurons.len() - before);
        }
        known
    }
}

/// The inputs of which bounds must be true.
#[derive(Clone, Copy)]
struct Within<'a> {
    sides: &'a [[f32; 2]],
    constraint: Option<&'a Plane>,
    walls: &'a [Arc<Plane>],
}

impl Within<'_> {
    /// At most the least value there of each bound that was last substituted.
    #[inline(always)]
    fn least<S: Simd>(self, simd: S, substitution: &mut Substitution) -> [f32; LANES] {
        for wall in self.walls {
            substitution.lean_on(simd, wall, self.sides, WALL_BENDS);
        }
        if let Some(constraint) = self.constraint {
            substitution.lean_on(simd, constraint, self.sides, BENDS);
        }
        substitution.least(simd, self.sides).0
    }
}

/// The pairs of relaxations whose neurons are twins, and both bend in the same gentle way.
fn unstable_twins(stage: &Stage, traits: &Traits) -> Vec<[usize; 2]> {
    let bending = || stage.relaxations.iter().enumerate().filter(|(_, line)| line.gap > 0.0);
    let mut line_of = vec![None; traits.twins.len()];
    bending().for_each(|(at, line)| line_of[stage.live[line.place] as usize] = Some(at));
    let pairs = bending().filter_map(|(first, line)| {
        let second = line_of[traits.twins[stage.live[line.place] as usize]? as usize]?;
        let [a, b] = [first, second].map(|at| stage.activations.get(stage.relaxations[at].place));
        (a == b && a.is_none_or(|own| own.is_gentle())).then_some([first, second])
    });
    pairs.collect()
}

/// Bounds the difference within up to four `pairs` of twins, and relaxes those that are close.
#[inline(always)]
fn pair_up<S: Simd>(
    simd: S,
    substitution: &mut Substitution,
    below: &mut [Stage],
    stage: &mut Stage,
    pairs: &[[usize; 2]],
    within: Within,
) {
    let mut seeds = [(0, Lanes::ZERO); LANES];
    for (number, pair) in pairs.iter().enumerate() {
        let [first, second] = pair.map(|line| stage.relaxations[line].place);
        seeds[2 * number] = (first, BOTH_SIGNS[number].1);
        seeds[2 * number + 1] = (second, Lanes(BOTH_SIGNS[number].1.0.map(|sign| -sign)));
    }
    substitution.run(simd, below, stage, &seeds[..2 * pairs.len()]);
    let least = within.least(simd, substitution);
    for (number, &pair) in pairs.iter().enumerate() {
        let [first, second] = pair.map(|line| stage.relaxations[line]);
        let ends = [stage.bounds(first.place), stage.bounds(second.place)];
        let size = ends.as_flattened().iter().fold(0.0, |most: f32, end| most.max(end.abs()));
        let difference = [least[2 * number], -least[2 * number + 1]];
        stage.twins.extend(Twins::new(pair, difference, size, first.gap + second.gap));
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
    within: Within,
) {
    let sides = within.sides;
    let mut seeds = BOTH_SIGNS;
    seeds.iter_mut().zip(places).for_each(|(seed, &place)| seed.0 = place);
    substitution.run(simd, below, stage, &seeds[..places.len()]);
    let first = stage.slopes.len();
    for pair in 0..places.len() {
        let steepness = |slope: &Lanes| 0.5 * (slope.0[2 * pair] - slope.0[2 * pair + 1]).abs();
        stage.slopes.extend(substitution.slopes.iter().map(steepness));
    }
    let least = within.least(simd, substitution);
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

//! Putting a piecewise linear graph together, and laying it out as layers.
//!
//! A reader keeps a list of neurons for each tensor, so a step that only moves values, such as a
//! slice or a concatenation, needs nothing from here. A step is merged into the neuron before it
//! only where that is one more way to group the neuron's sum, and so rounds no differently.

use std::rc::Rc;

use super::NetworkModel;
use super::activation::Activation;
use super::dense::damaged;
use super::layer::{Layer, Traits, is_one_power_of_two};
use crate::error::Result;
use crate::limits;

/// A neuron takes about as much memory as this many weights.
const WEIGHTS_PER_NEURON: usize = 16;

/// An input or a neuron of a [`GraphBuilder`]. The inputs come first, from 0.
pub type NeuronId = u32;

#[derive(Clone)]
struct Neuron {
    /// No two are the same.
    sources: Rc<[NeuronId]>,
    weights: Rc<[f64]>,
    bias: f64,
    activation: Activation,
    /// The number of its layer, from 1. It is 0 for an input.
    depth: usize,
    /// Whether a runtime computes it from these very numbers.
    is_literal: bool,
}

impl Neuron {
    fn is_linear(&self) -> bool {
        self.depth > 0 && self.activation == Activation::Identity
    }
}

/// A graph of sums and activations that grows by a list of neurons at a time.
pub struct GraphBuilder {
    inputs: usize,
    neurons: Vec<Neuron>,
    size: usize,
}

impl GraphBuilder {
    pub fn new(inputs: usize) -> Result<Self> {
        limits::INPUTS.check(inputs)?;
        let (sources, weights, activation) = (Rc::default(), Rc::default(), Activation::Identity);
        let input = Neuron { sources, weights, bias: 0.0, activation, depth: 0, is_literal: true };
        Ok(Self { inputs, neurons: vec![input; inputs], size: 0 })
    }

    fn get(&self, id: NeuronId) -> &Neuron {
        &self.neurons[id as usize]
    }

    fn push(&mut self, neuron: Neuron) -> Result<NeuronId> {
        let is_shared = Rc::strong_count(&neuron.weights) > 1;
        self.size += WEIGHTS_PER_NEURON + if is_shared { 0 } else { neuron.weights.len() };
        limits::WEIGHTS.check(self.size)?;
        self.neurons.push(neuron);
        Ok(self.neurons.len() as NeuronId - 1)
    }

    fn linear(&self, sources: Rc<[NeuronId]>, weights: &[f64]) -> Neuron {
        let depth = 1 + sources.iter().map(|&id| self.get(id).depth).max().unwrap_or(0);
        let (weights, activation) = (weights.into(), Activation::Identity);
        Neuron { sources, weights, bias: 0.0, activation, depth, is_literal: true }
    }

    fn copy(&self, id: NeuronId) -> Neuron {
        self.linear([id].into(), &[1.0])
    }

    /// A weighted sum of `sources` for each row of `weights`.
    pub fn multiply(&mut self, sources: &[NeuronId], weights: &[f64]) -> Result<Vec<NeuronId>> {
        if sources.is_empty() || weights.is_empty() || !weights.len().is_multiple_of(sources.len())
        {
            return Err(damaged("a layer has no weights, or they do not fit its inputs"));
        }
        // Adding up the weights of a source that comes twice would round, so it is copied.
        let mut distinct = sources.to_vec();
        if !sources.is_sorted_by(|a, b| a < b) {
            let mut seen = rustc_hash::FxHashSet::default();
            for id in distinct.iter_mut().filter(|id| !seen.insert(**id)) {
                *id = self.push(self.copy(*id))?;
            }
        }
        let first = self.linear(distinct.into(), &[]);
        let rows = weights.chunks(sources.len());
        rows.map(|row| self.push(Neuron { weights: row.into(), ..first.clone() })).collect()
    }

    /// Says that a runtime may compute `sums` from other numbers, as it does when it multiplies a
    /// factor into their weights. None of them then counts as exact.
    pub fn may_regroup(&mut self, sums: &[NeuronId]) {
        sums.iter().for_each(|&id| self.neurons[id as usize].is_literal = false);
    }

    /// A neuron for each of `values`, which is always that.
    pub fn constants(&mut self, values: &[f64]) -> Result<Vec<NeuronId>> {
        let zero = self.linear(Rc::default(), &[]);
        values.iter().map(|&bias| self.push(Neuron { bias, ..zero.clone() })).collect()
    }

    /// Each of `values` times its factor.
    pub fn scale(&mut self, values: &[NeuronId], factors: &[f64]) -> Result<Vec<NeuronId>> {
        let each = values.iter().zip(factors);
        each.map(|(&id, &factor)| self.push(self.linear([id].into(), &[factor]))).collect()
    }

    /// Each of `values` plus its term.
    pub fn shift(&mut self, values: &[NeuronId], terms: &[f64]) -> Result<Vec<NeuronId>> {
        if terms.iter().all(|&term| term == 0.0) {
            return Ok(values.to_vec());
        }
        let have_room =
            values.iter().all(|&id| self.get(id).is_linear() && self.get(id).bias == 0.0);
        let shifted = |(&id, &bias): (&NeuronId, &f64)| {
            let own = self.get(id);
            // A runtime may add a second constant to the first, before it adds either to the sum.
            let copy = || Neuron { is_literal: !own.is_linear(), ..self.copy(id) };
            self.push(Neuron { bias, ..if have_room { own.clone() } else { copy() } })
        };
        values.iter().zip(terms).map(shifted).collect()
    }

    /// `(value - mean) × factor + bias`, for each of `values`. Runtimes regroup these steps.
    pub fn normalise(
        &mut self,
        values: &[NeuronId],
        [means, factors, biases]: [&[f64]; 3],
    ) -> Result<Vec<NeuronId>> {
        let first = self.neurons.len();
        // The allowance of one neuron would not cover the rounding of a runtime's own factor.
        let centred = match means.iter().any(|&mean| mean != 0.0) {
            true => self.shift(values, &Vec::from_iter(means.iter().map(|mean| -mean)))?,
            false => self.scale(values, &vec![1.0; values.len()])?,
        };
        let scaled = self.scale(&centred, factors)?;
        let normalised = self.shift(&scaled, biases)?;
        self.neurons[first..].iter_mut().for_each(|neuron| neuron.is_literal = false);
        Ok(normalised)
    }

    /// Each of `first` plus the one of `second` in its place, or minus that if `subtracts`.
    pub fn add(
        &mut self,
        first: &[NeuronId],
        second: &[NeuronId],
        subtracts: bool,
    ) -> Result<Vec<NeuronId>> {
        let sum = |(&a, &b): (&NeuronId, &NeuronId)| {
            if a == b {
                return self.push(self.linear([a].into(), &[if subtracts { 0.0 } else { 2.0 }]));
            }
            let mut terms = [(a, 1.0), (b, if subtracts { -1.0 } else { 1.0 })];
            terms.sort_by_key(|&(id, _)| self.get(id).depth);
            let [(early, weight), (late, sign)] = terms;
            // The later sum takes the earlier value as one more term, which saves a layer.
            let own =
                Some(self.get(late)).filter(|it| it.is_linear() && !it.sources.contains(&early));
            let own = own.cloned().unwrap_or_else(|| self.copy(late));
            let weights = Vec::from_iter(own.weights.iter().map(|w| sign * w).chain([weight]));
            let joined =
                self.linear(own.sources.iter().copied().chain([early]).collect(), &weights);
            self.push(Neuron { bias: sign * own.bias, is_literal: own.is_literal, ..joined })
        };
        first.iter().zip(second).map(sum).collect()
    }

    /// Each of `values` through its activation.
    pub fn activate(
        &mut self,
        values: &[NeuronId],
        activations: impl IntoIterator<Item = Activation>,
    ) -> Result<Vec<NeuronId>> {
        let activated = |(&id, activation): (&NeuronId, Activation)| {
            let (own, activation) = (self.get(id), activation.simplest());
            if activation == Activation::Identity
                || [own.activation, activation] == [Activation::Relu; 2]
            {
                return Ok(id);
            }
            let neuron = if own.is_linear() { own.clone() } else { self.copy(id) };
            self.push(Neuron { activation, ..neuron })
        };
        values.iter().zip(activations).map(activated).collect()
    }

    /// The network with these `outputs`, which computes in single precision unless `is_double`.
    pub fn finish(self, outputs: &[NeuronId], is_double: bool) -> Result<NetworkModel> {
        limits::OUTPUTS.check(outputs.len())?;
        let mut place = Vec::from_iter(0..self.neurons.len());
        let (mut layers, mut traits, mut width) = (Vec::new(), Vec::new(), self.inputs);
        for (members, depth) in self.members(outputs)?.iter().zip(1..) {
            let own = || members.iter().map(|&id| self.get(id)).filter(|it| it.depth == depth);
            // As a ReLU, a copy of one keeps the layer plain, and is dropped wherever that is off.
            let rectifies = own().any(|neuron| neuron.activation != Activation::Identity);
            let (mut layer, mut neurons) = (Layer::zeros(width, members.len()), Vec::new());
            for (at, &id) in members.iter().enumerate() {
                let mut neuron = self.get(id).clone();
                if neuron.depth < depth {
                    let is_relu = rectifies && neuron.activation == Activation::Relu;
                    let activation = if is_relu { Activation::Relu } else { Activation::Identity };
                    neuron = Neuron { activation, ..self.copy(id) };
                }
                for (&source, &weight) in neuron.sources.iter().zip(&*neuron.weights) {
                    layer.weights[at * width + place[source as usize]] = weight;
                }
                layer.biases[at] = neuron.bias;
                neurons.push(neuron.in_precision(is_double, depth));
            }
            members.iter().enumerate().for_each(|(at, &id)| place[id as usize] = at);
            traits.push(Traits::new(&mut layer, neurons));
            layers.push(layer);
            width = members.len();
        }
        NetworkModel::of_graph_layers(layers, traits, is_double)
    }

    /// What each layer holds: its own neurons, and the earlier ones that later layers read.
    fn members(&self, outputs: &[NeuronId]) -> Result<Vec<Vec<NeuronId>>> {
        let last = outputs.iter().map(|&id| self.get(id).depth).fold(1, usize::max);
        // The last layer that must hold each. It stays 0 for a neuron that nothing reads.
        let mut needed = vec![0; self.neurons.len()];
        outputs.iter().for_each(|&id| needed[id as usize] = last);
        for (id, neuron) in self.neurons.iter().enumerate().rev() {
            if needed[id] > 0 {
                for &source in neuron.sources.iter() {
                    needed[source as usize] = needed[source as usize].max(neuron.depth - 1);
                }
            }
        }
        let spans =
            self.neurons.iter().zip(needed).map(|(it, to)| it.depth.max(1)..(to + 1).min(last));
        limits::WEIGHTS.check(spans.clone().map(|span| span.len()).sum::<usize>())?;
        let mut members = vec![Vec::new(); last];
        for (span, id) in spans.zip(0..) {
            span.for_each(|depth| members[depth - 1].push(id));
        }
        members[last - 1] = outputs.to_vec();
        let (mut width, mut size) = (self.inputs, 0_usize);
        for layer in &members {
            (width, size) = (layer.len(), size.saturating_add(width.saturating_mul(layer.len())));
        }
        limits::WEIGHTS.check(size).map(|()| members)
    }
}

impl Neuron {
    /// Its activation, and whether it is exact, in layer `depth`.
    fn in_precision(&self, is_double: bool, depth: usize) -> (Activation, bool) {
        let is_exact = self.is_literal && is_one_power_of_two(&self.weights);
        if is_double {
            // Proofs see the inputs rounded to single precision, and bound all values in that.
            let is_copy = self.bias == 0.0 && self.weights.iter().any(|weight| weight.abs() == 1.0);
            return (self.activation, is_exact && is_copy && depth > 1);
        }
        let is_single = f64::from(self.bias as f32) == self.bias;
        (self.activation.in_single_precision(), is_exact && is_single)
    }
}

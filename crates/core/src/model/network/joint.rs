//! Several networks side by side as one, so that a proof can see what they share.

use std::sync::Arc;

use rand::Rng;

use super::activation::Activation;
use super::dense::DenseNetwork;
use super::layer::{Layer, Traits};
use super::{Body, NetworkModel, Port};
use crate::model::joint::predict_beside;
use crate::model::{OutputKind, Predictor, Scaling};
use crate::space::Interval;
use crate::{Result, limits, random};

/// The inputs at which the neurons of two layers of different widths are compared.
const SAMPLES: usize = 16;

/// One input that always equals another, or minus that.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tie {
    pub leader: usize,
    /// It comes after the leader.
    pub follower: usize,
    pub is_negated: bool,
}

pub(super) struct Joint {
    parts: Vec<NetworkModel>,
    /// For each input, its column of the graph, and the sign with which it follows that.
    columns: Vec<(usize, f32)>,
    /// Whether a row's inputs follow its outputs.
    echoes: bool,
    /// Only for bounds. It may add up a neuron's terms in another order than its part does.
    pub graph: DenseNetwork,
}

impl Joint {
    pub fn inputs(&self) -> usize {
        self.columns.len()
    }

    pub fn predict_rows(&self, rows: &[f64]) -> Result<Vec<f64>> {
        predict_beside(&self.parts, self.echoes, rows)
    }
}

/// A network, and for each of its inputs a column of the joint one and a sign.
type Strand<'a> = (&'a DenseNetwork, Vec<(usize, f32)>);

impl NetworkModel {
    /// The model whose inputs are those of `parts`, one after another, and so are its outputs.
    /// `None` if one needs ONNX Runtime, or if they are too large.
    pub fn beside(parts: &[&Self]) -> Option<Self> {
        Self::joined(parts.iter().flat_map(|part| part.parts()).collect(), &[], &[])
    }

    /// The same function, for proofs about the inputs that meet `ties`. If any inputs are `echoed`,
    /// all follow the outputs, and those have ports. Their own ports must not clamp them.
    pub(crate) fn specialised(&self, ties: &[Tie], echoed: &[usize]) -> Option<Self> {
        Self::joined(self.parts(), ties, echoed)
    }

    fn parts(&self) -> Vec<Self> {
        let Body::Joint(joint) = &self.body else { return vec![self.clone()] };
        joint.parts.clone()
    }

    fn joined(parts: Vec<Self>, ties: &[Tie], echoed: &[usize]) -> Option<Self> {
        let (mut input_ports, mut output_ports) = (Vec::<Port>::new(), Vec::new());
        let (mut strands, mut outputs) = (Vec::<Strand>::new(), 0);
        // The column and the sign of each input of the parts so far.
        let mut columns: Vec<(usize, f32)> = Vec::new();
        for part in &parts {
            let (first, mut own) = (columns.len(), Vec::<(usize, f32)>::new());
            columns.resize(first + part.inputs(), (0, 0.0));
            for port in &part.input_ports {
                let port = Port { position: first + port.position, ..*port };
                let shared = |tie: &Tie| {
                    let (column, sign) = columns[tie.leader];
                    let sign = if tie.is_negated { -sign } else { sign };
                    // Two weights on one column would have to be added up, which rounds.
                    let is_free = own.iter().all(|taken| taken.0 != column);
                    (is_free && input_ports[column].is_like(&port, sign)).then_some((column, sign))
                };
                let ties =
                    ties.iter().filter(|it| it.follower == port.position && it.leader < first);
                let column = ties.into_iter().find_map(shared).unwrap_or((input_ports.len(), 1.0));
                input_ports.extend((column.0 == input_ports.len()).then_some(port));
                columns[port.position] = column;
                own.push(column);
            }
            strands.push((part.graph()?, own));
            let moved = |port: &Port| Port { position: outputs + port.position, ..*port };
            output_ports.extend(part.output_ports.iter().map(moved));
            outputs += part.outputs;
        }
        // The first copy is taken to round, which covers the rounding of the input itself.
        let copies = DenseNetwork::without_traits(vec![identity(echoed.len())]);
        if !echoed.is_empty() {
            strands.push((&copies, echoed.iter().map(|&input| columns[input]).collect()));
            output_ports.extend(echoed.iter().map(|&input| Port {
                position: outputs + input,
                limits: Interval::FINITE,
                ..input_ports[columns[input].0]
            }));
            outputs += columns.len();
        }
        let graph = side_by_side(&strands, input_ports.len(), parts.len() > 1)?;
        let has_scores = parts.iter().any(|part| part.kind == OutputKind::Scores);
        Some(Self {
            parameters: parts.iter().map(|part| part.parameters).sum(),
            has_units: parts.iter().any(|part| part.has_units),
            kind: if has_scores { OutputKind::Scores } else { OutputKind::Costs },
            body: Body::Joint(Arc::new(Joint {
                parts,
                columns,
                echoes: !echoed.is_empty(),
                graph,
            })),
            input_ports,
            output_ports,
            outputs,
        })
    }

    /// For each input, the column of its graph that stands for it, and its scaling from that.
    pub(crate) fn columns(&self) -> Vec<(usize, Scaling)> {
        let mut columns = vec![(0, 1.0); self.inputs()];
        match &self.body {
            Body::Joint(joint) => columns.clone_from(&joint.columns),
            _ => {
                self.input_ports.iter().enumerate().for_each(|(at, it)| columns[it.position].0 = at)
            }
        }
        let scaled = |(column, sign): (usize, f32)| {
            let Scaling { mean, range } = self.input_ports[column].scaling;
            (column, Scaling { mean, range: f64::from(sign) * range })
        };
        columns.into_iter().map(scaled).collect()
    }

    /// Gives each input that has no port of its own the value that its tie calls for.
    pub(crate) fn follow(&self, input: &mut [f64]) {
        let Body::Joint(joint) = &self.body else { return };
        for (at, &(column, sign)) in joint.columns.iter().enumerate() {
            input[at] = f64::from(sign) * input[self.input_ports[column].position];
        }
    }

    /// How many of its last outputs are its inputs.
    pub(crate) fn echoed_inputs(&self) -> usize {
        if matches!(&self.body, Body::Joint(joint) if joint.echoes) { self.inputs() } else { 0 }
    }
}

impl Port {
    /// Whether `other` turns `sign` times a value into `sign` times what this one makes of it.
    fn is_like(&self, other: &Self, sign: f32) -> bool {
        let is_odd = self.scaling.mean == 0.0 && self.limits.lo == -self.limits.hi;
        (self.scaling, self.limits) == (other.scaling, other.limits) && (sign > 0.0 || is_odd)
    }
}

fn identity(width: usize) -> Layer {
    let mut layer = Layer::zeros(width, width);
    layer.weights.iter_mut().step_by(width + 1).for_each(|weight| *weight = 1.0);
    layer
}

/// A network that ends early has its outputs copied on. With `has_twins`, the first two are paired.
fn side_by_side(strands: &[Strand], inputs: usize, has_twins: bool) -> Option<DenseNetwork> {
    let depth = strands.iter().map(|strand| strand.0.layers().len()).max()?;
    let width_of = |network: &DenseNetwork, number: usize| {
        network.layers().get(number).map_or(network.outputs(), |layer| layer.biases.len())
    };
    let widths = (0..depth).map(|at| strands.iter().map(|it| width_of(it.0, at)).sum::<usize>());
    let widths = Vec::from_iter([inputs].into_iter().chain(widths));
    limits::WEIGHTS.check(widths.windows(2).map(|pair| pair[0] * pair[1]).sum::<usize>()).ok()?;
    let mut sources = Vec::from_iter(strands.iter().map(|strand| strand.1.clone()));
    let mut twins = if has_twins { twins(strands[0].0, strands[1].0) } else { Vec::new() };
    twins.resize(depth, Vec::new());
    let (mut layers, mut all_traits) = (Vec::new(), Vec::new());
    for (number, mut twins) in twins.into_iter().enumerate() {
        let mut layer = Layer::zeros(widths[number], widths[number + 1]);
        let mut neurons = Vec::new();
        for ((network, _), sources) in strands.iter().zip(&mut sources) {
            let (first, own) = (neurons.len(), network.layers().get(number));
            for index in 0..width_of(network, number) {
                let row = &mut layer.weights[neurons.len() * layer.inputs..][..layer.inputs];
                let Some(own) = own else {
                    row[sources[index].0] = 1.0;
                    neurons.push((Activation::Identity, true));
                    continue;
                };
                // Only copies of tied inputs share a column, and all their weights but one are zero.
                for (&(column, sign), weight) in sources.iter().zip(own.row(index)) {
                    row[column] += sign * weight;
                }
                layer.biases[neurons.len()] = own.biases[index];
                neurons.push(network.traits()[number].neuron(own, index));
            }
            *sources = (first..neurons.len()).map(|column| (column, 1.0)).collect();
        }
        let second = twins.len() as u32;
        twins.iter_mut().flatten().for_each(|twin| *twin += second);
        twins.resize(if twins.is_empty() { 0 } else { neurons.len() }, None);
        all_traits.push(Traits { twins, ..Traits::new(&mut layer, neurons) });
        layers.push(layer);
    }
    Some(DenseNetwork::of_fitting(layers, all_traits))
}

/// For each layer and each neuron of `first`, the one of `second` that is most like it. No two have
/// the same. Any choice would be sound.
fn twins(first: &DenseNetwork, second: &DenseNetwork) -> Vec<Vec<Option<u32>>> {
    let mut random = random::stream(0, &[]);
    let inputs = 0..first.inputs().max(second.inputs());
    let drawn: Vec<[f32; SAMPLES]> =
        inputs.map(|_| std::array::from_fn(|_| random.gen_range(-1.0..1.0))).collect();
    let distance = |a: &[f32; SAMPLES], b: &[f32; SAMPLES]| {
        a.iter().zip(b).map(|(a, b)| (a - b).abs()).sum::<f32>()
    };
    let nearest = |own: &[f32; SAMPLES], others: &[[f32; SAMPLES]]| {
        let distances = others.iter().map(|other| distance(own, other)).enumerate();
        distances.min_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |(at, _)| at)
    };
    let of_layer = |(ours, theirs): (Vec<[f32; SAMPLES]>, Vec<[f32; SAMPLES]>)| {
        let twin = |(index, own)| {
            let twin = nearest(own, &theirs);
            (nearest(&theirs[twin], &ours) == index).then_some(twin as u32)
        };
        ours.iter().enumerate().map(twin).collect()
    };
    sums(first, &drawn).into_iter().zip(sums(second, &drawn)).map(of_layer).collect()
}

/// For each layer, the sum of each neuron at each sample.
fn sums(network: &DenseNetwork, inputs: &[[f32; SAMPLES]]) -> Vec<Vec<[f32; SAMPLES]>> {
    let mut values = inputs.to_vec();
    let of_layer = |(layer, traits): (&Layer, &Traits)| {
        let mut sums = Vec::from_iter(layer.biases.iter().map(|&bias| [bias; SAMPLES]));
        for (index, sum) in sums.iter_mut().enumerate() {
            for (weight, value) in layer.row(index).iter().zip(&values) {
                sum.iter_mut().zip(value).for_each(|(sum, value)| *sum += weight * value);
            }
        }
        let activated = |(index, sum): (usize, &[f32; SAMPLES])| {
            sum.map(|sum| traits.neuron(layer, index).0.at(sum.into()) as f32)
        };
        values = sums.iter().enumerate().map(activated).collect();
        sums
    };
    network.layers().iter().zip(network.traits()).map(of_layer).collect()
}

//! Neural networks: piecewise linear graphs on our own kernel, and any ONNX graph on ONNX Runtime.

mod activation;
mod batch_dimension;
mod builder;
mod dense;
mod double;
mod joint;
mod kernel;
mod layer;
pub mod protobuf;
mod runtime;

use std::sync::Arc;

use super::predictor::{OutputKind, Predictor};
use super::scaling::Scaling;
use crate::error::Result;
use crate::space::Interval;
pub use activation::Activation;
pub use builder::{GraphBuilder, NeuronId};
pub use dense::DenseNetwork;
use dense::damaged;
use double::DoubleLayer;
use joint::Joint;
pub use joint::Tie;
pub use layer::{Layer, Traits};
use runtime::RuntimeGraph;

/// A network in double precision is bounded on inputs that are rounded to single. A larger weight
/// could make what an input loses by underflow exceed the allowance for it.
const LARGEST_FIRST_WEIGHT: f64 = 1e21;

/// A neural network, with the order and the units of its inputs and outputs.
#[derive(Clone)]
pub struct NetworkModel {
    body: Body,
    parameters: usize,
    /// One for each input of the body.
    input_ports: Vec<Port>,
    /// One for each output of the body.
    output_ports: Vec<Port>,
    /// How many outputs the model has. Those without a port are absent.
    outputs: usize,
    has_units: bool,
    kind: OutputKind,
}

/// What computes the outputs.
#[derive(Clone)]
enum Body {
    Dense(Arc<DenseNetwork>),
    /// Layers that compute in double precision, and the same rounded to single. Proofs are made on
    /// those: their allowance for rounding covers that of each weight and each input.
    Double(Arc<(Vec<DoubleLayer>, DenseNetwork)>),
    Graph(Arc<RuntimeGraph>),
    /// Several networks side by side. An input that is tied to another has no port.
    Joint(Arc<Joint>),
}

/// Joins one input or output of a network to its place in the model's row.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Port {
    pub position: usize,
    pub scaling: Scaling,
    /// An input is clamped to these before it is scaled. Outputs ignore them.
    pub limits: Interval,
}

impl Port {
    /// What the network is given for this physical value.
    pub fn inside(&self, physical: f64) -> f32 {
        self.given(physical) as f32
    }

    /// The least and the most that it is given for the values of `side`. Clamping, scaling and
    /// rounding are all monotone.
    #[inline]
    pub(crate) fn inside_over(&self, side: Interval) -> [f32; 2] {
        let (a, b) = (self.inside(side.lo), self.inside(side.hi));
        if a < b { [a, b] } else { [b, a] }
    }

    fn given(&self, physical: f64) -> f64 {
        self.scaling.normalised(self.limits.nearest(physical))
    }

    /// What the model gives for this output of the network.
    pub fn outside(&self, inside: f32) -> f64 {
        self.scaling.physical(f64::from(inside))
    }

    /// This port, moved to `position` and with `outer` around its own scaling.
    fn within(self, (position, outer): (usize, Scaling)) -> Self {
        let [lo, hi] = [self.limits.lo, self.limits.hi].map(|end| outer.physical(end));
        let limits = match self.limits {
            Interval::FINITE => Interval::FINITE,
            _ => Interval::new(lo.min(hi), lo.max(hi)).intersect(Interval::FINITE),
        };
        Self { position, scaling: self.scaling.within(outer), limits }
    }
}

impl NetworkModel {
    /// Dense layers, in their own order and units.
    pub fn of_layers(layers: Vec<Layer>) -> Result<Self> {
        let network = DenseNetwork::new(layers)?;
        let (shape, parameters) = ([network.inputs(), network.outputs()], network.parameters());
        Ok(Self::new(Body::Dense(Arc::new(network)), shape, parameters))
    }

    /// Dense layers that compute in double precision.
    pub fn of_double_layers(layers: Vec<Layer<f64>>) -> Result<Self> {
        let traits = vec![Traits::default(); layers.len()];
        Self::of_graph_layers(layers, traits, true)
    }

    fn of_graph_layers(
        layers: Vec<Layer<f64>>,
        traits: Vec<Traits>,
        is_double: bool,
    ) -> Result<Self> {
        let single =
            DenseNetwork::with_traits(layers.iter().map(Layer::rounded).collect(), traits)?;
        let (shape, parameters) = ([single.inputs(), single.outputs()], single.parameters());
        if !is_double {
            return Ok(Self::new(Body::Dense(Arc::new(single)), shape, parameters));
        }
        if let Some(weight) = layers[0].weights.iter().find(|it| it.abs() > LARGEST_FIRST_WEIGHT) {
            return Err(damaged(format!("layer 1 has a weight of {weight:e}, which is too large")));
        }
        let double = layers.into_iter().map(DoubleLayer::new).collect();
        Ok(Self::new(Body::Double(Arc::new((double, single))), shape, parameters))
    }

    /// An ONNX file for ONNX Runtime, which must have this many inputs and outputs.
    pub fn of_graph(onnx: Vec<u8>, shape: [usize; 2], parameters: usize) -> Result<Self> {
        let graph = RuntimeGraph::new(onnx, Some(shape))?;
        Ok(Self::new(Body::Graph(Arc::new(graph)), shape, parameters))
    }

    /// An ONNX file for ONNX Runtime, with the inputs and outputs that it turns out to have.
    pub fn of_any_graph(onnx: Vec<u8>, parameters: usize) -> Result<Self> {
        let graph = RuntimeGraph::new(onnx, None)?;
        let shape = graph.shape();
        Ok(Self::new(Body::Graph(Arc::new(graph)), shape, parameters))
    }

    fn new(body: Body, shape: [usize; 2], parameters: usize) -> Self {
        let port = |position| Port { position, scaling: Scaling::NONE, limits: Interval::FINITE };
        let [input_ports, output_ports] = shape.map(|count| (0..count).map(port).collect());
        let (outputs, kind) = (shape[1], OutputKind::Costs);
        Self { body, parameters, input_ports, output_ports, outputs, has_units: false, kind }
    }

    /// The same network with the units that its file gives: a scaling and limits for each input,
    /// and one scaling for all outputs.
    pub fn with_units(
        mut self,
        inputs: impl IntoIterator<Item = (Scaling, Interval)>,
        outputs: Scaling,
    ) -> Result<Self> {
        for (port, units) in self.input_ports.iter_mut().zip(inputs) {
            (port.scaling, port.limits) = units;
        }
        self.output_ports.iter_mut().for_each(|port| port.scaling = outputs);
        let is_usable = |Port { scaling, limits, .. }: &Port| {
            scaling.mean.is_finite() && scaling.range.is_normal() && !limits.is_empty()
        };
        if !self.input_ports.iter().chain(&self.output_ports).all(is_usable) {
            return Err(damaged("a mean, a range or a pair of limits cannot be used"));
        }
        Ok(Self { has_units: true, ..self })
    }

    /// Dense layers with one more output before their own, which is always zero.
    pub fn with_zero_output_first(&self) -> Result<Self> {
        let (mut layers, mut traits): (Vec<_>, _) = match &self.body {
            Body::Dense(own) => {
                (own.layers().iter().map(Layer::widened).collect(), own.traits().to_vec())
            }
            Body::Double(both) => {
                (both.0.iter().map(DoubleLayer::layer).collect(), both.1.traits().to_vec())
            }
            _ => return Err(damaged("only dense layers can gain an output")),
        };
        if let (Some(last), Some(traits)) = (layers.last_mut(), traits.last_mut()) {
            let zero = (last.activation(), false);
            let own = (0..last.biases.len()).map(|index| traits.neuron(last, index));
            let neurons = [zero].into_iter().chain(own).collect();
            last.weights.splice(..0, vec![0.0; last.inputs]);
            last.biases.insert(0, 0.0);
            *traits = Traits::new(last, neurons);
        }
        let wider = Self::of_graph_layers(layers, traits, matches!(self.body, Body::Double(_)))?;
        Ok(Self { input_ports: self.input_ports.clone(), has_units: self.has_units, ..wider })
    }

    /// The same layers in single precision, if they compute in double.
    pub fn in_single_precision(&self) -> Option<Self> {
        let Body::Double(both) = &self.body else { return None };
        let mut traits = both.1.traits().to_vec();
        let activations = traits.iter_mut().flat_map(|each| &mut each.activations);
        activations.for_each(|each| *each = each.in_single_precision());
        let single = DenseNetwork::of_fitting(both.1.layers().to_vec(), traits);
        Some(Self { body: Body::Dense(Arc::new(single)), ..self.clone() })
    }

    /// What the proof checker takes it for, if that differs: a chain in which every neuron rounds.
    pub(crate) fn as_checked(&self) -> Option<Self> {
        let is_plain = self.graph()?.traits().iter().all(|each| *each == Traits::default());
        let chain =
            DenseNetwork::without_traits(self.dense().filter(|_| !is_plain)?.layers().into());
        Some(Self { body: Body::Dense(Arc::new(chain)), ..self.clone() })
    }

    /// Gives each input a new position, and a further scaling.
    pub fn with_inputs_at(mut self, places: impl Iterator<Item = (usize, Scaling)>) -> Self {
        self.input_ports.iter_mut().zip(places).for_each(|(port, to)| *port = port.within(to));
        self
    }

    /// Gives each output a new position among `outputs`, and a further scaling.
    pub fn with_outputs_at(
        mut self,
        places: impl Iterator<Item = (usize, Scaling)>,
        outputs: usize,
        kind: OutputKind,
    ) -> Self {
        self.output_ports.iter_mut().zip(places).for_each(|(port, to)| *port = port.within(to));
        Self { outputs, kind, ..self }
    }

    /// How many weights and biases it has.
    pub fn parameters(&self) -> usize {
        self.parameters
    }

    /// Its layers as a plain chain, if it is one network whose only activation is ReLU.
    pub fn dense(&self) -> Option<&DenseNetwork> {
        self.graph().filter(|_| !matches!(self.body, Body::Joint(_)))?.as_chain()
    }

    /// Its layers with their traits, unless it needs ONNX Runtime.
    pub fn graph(&self) -> Option<&DenseNetwork> {
        match &self.body {
            Body::Dense(network) => Some(network),
            Body::Double(both) => Some(&both.1),
            Body::Joint(joint) => Some(&joint.graph),
            Body::Graph(_) => None,
        }
    }

    /// Whether its file gave it a scaling of its own.
    pub fn has_units(&self) -> bool {
        self.has_units
    }

    pub fn input_ports(&self) -> &[Port] {
        &self.input_ports
    }

    pub fn output_ports(&self) -> &[Port] {
        &self.output_ports
    }

    pub fn kind(&self) -> OutputKind {
        self.kind
    }

    pub fn absent(&self) -> Vec<bool> {
        let mut absent = vec![true; self.outputs];
        self.output_ports.iter().for_each(|port| absent[port.position] = false);
        absent
    }

    /// The outputs for `rows`, where `run` computes the body in the type that `narrow` gives.
    fn through<T: Copy + Default + Into<f64>>(
        &self,
        rows: &[f64],
        narrow: impl Fn(f64) -> T,
        run: impl Fn(&[T]) -> Result<Vec<T>>,
    ) -> Result<Vec<f64>> {
        // A port at a time, so that its scaling stays in registers, for rows that stay in the cache.
        const ROWS: usize = 1024;
        let at_once = match &self.body {
            Body::Graph(graph) => ROWS.next_multiple_of(graph.batch_rows()),
            _ => ROWS,
        };
        let (inputs, ports) = (self.inputs(), self.output_ports.len());
        let mut outputs = Vec::with_capacity(rows.len() / inputs * self.outputs);
        let mut inside = Vec::new();
        for rows in rows[..rows.len() - rows.len() % inputs].chunks(at_once * inputs) {
            inside.resize(rows.len(), T::default());
            for (number, port) in self.input_ports.iter().enumerate() {
                for (to, row) in inside.chunks_exact_mut(inputs).zip(rows.chunks_exact(inputs)) {
                    to[number] = narrow(port.given(row[port.position]));
                }
            }
            let (found, first) = (run(&inside)?, outputs.len());
            outputs.resize(first + found.len() / ports * self.outputs, f64::INFINITY);
            for (number, Port { position, scaling, .. }) in self.output_ports.iter().enumerate() {
                let rows = outputs[first..].chunks_exact_mut(self.outputs);
                for (row, found) in rows.zip(found.chunks_exact(ports)) {
                    row[*position] = scaling.physical(found[number].into());
                }
            }
        }
        Ok(outputs)
    }
}

impl Predictor for NetworkModel {
    fn inputs(&self) -> usize {
        let Body::Joint(joint) = &self.body else { return self.input_ports.len() };
        joint.inputs()
    }

    fn outputs(&self) -> usize {
        self.outputs
    }

    fn predict_rows(&self, rows: &[f64]) -> Result<Vec<f64>> {
        match &self.body {
            Body::Dense(network) => self.through(rows, |x| x as f32, |rows| Ok(network.run(rows))),
            Body::Double(both) => {
                let run =
                    |rows: &[f64]| Ok(double::run(&both.0, both.1.traits(), self.inputs(), rows));
                self.through(rows, |x| x, run)
            }
            Body::Joint(joint) => joint.predict_rows(rows),
            Body::Graph(graph) => self.through(rows, |x| x, |rows| graph.run(rows)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_weight_that_could_magnify_an_underflow_is_refused() {
        let layer = |w| Layer { inputs: 1, weights: vec![w], biases: vec![0.0], relu: false };
        assert!(NetworkModel::of_double_layers(vec![layer(1e20)]).is_ok());
        assert!(NetworkModel::of_double_layers(vec![layer(-3e38)]).is_err());
    }

    #[test]
    fn ports_clamp_scale_and_reorder() {
        let first = Layer { inputs: 2, weights: vec![1.0, 0.0], biases: vec![0.0], relu: false };
        let input = (Scaling { mean: 10.0, range: 4.0 }, Interval::new(0.0, 18.0));
        let network = NetworkModel::of_layers(vec![first]).unwrap();
        let network = network.with_units([input; 2], Scaling { mean: 1.0, range: 3.0 }).unwrap();
        assert_eq!(network.predict_rows(&[14.0, 0.0, 99.0, 0.0]).unwrap(), [4.0, 7.0]);

        let doubled = Scaling { mean: 0.0, range: 2.0 };
        let network = network.with_inputs_at([(1, doubled), (0, doubled)].into_iter());
        let second = [(1, Scaling::NEGATION)].into_iter();
        let network = network.with_outputs_at(second, 2, OutputKind::Scores);
        let never = f64::INFINITY;
        let outputs = network.predict_rows(&[0.0, 28.0, 0.0, 99.0]).unwrap();
        assert_eq!(outputs, [never, -4.0, never, -7.0]);
        assert_eq!(network.absent(), [true, false]);
    }
}

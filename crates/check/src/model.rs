//! A model of either kind, and one step of bounding it.

use crate::geometry::{Cut, Range};
use crate::{Result, claim::Inequality, file::Reader, require};
use crate::{ensemble::Ensemble, network::Network, relaxation::Cell};

/// A model as its file defines it, rounding included.
pub struct Model {
    kind: Kind,
    pub(crate) inputs: usize,
    pub(crate) absent: Vec<bool>,
    pub(crate) checksum: u32,
}

enum Kind {
    Trees(Ensemble),
    Network(Network),
}

impl Model {
    /// Reads the content of `model.acasxu` or `model.network`.
    pub fn read(bytes: &[u8]) -> Result<Self> {
        let (inputs, absent, kind, file) = if bytes.starts_with(b"\x89ACASNN\n") {
            let (mut file, header) = Reader::open(bytes, &bytes[..8])?;
            let network = Network::read(header, &mut file)?;
            let absent = network.outputs.iter().map(Option::is_none).collect();
            (network.inputs.len(), absent, Kind::Network(network), file)
        } else {
            let (mut file, header) = Reader::open(bytes, b"\x89ACASXU\n")?;
            let trees = Ensemble::read(header, &mut file)?;
            (trees.inputs, trees.absent.clone(), Kind::Trees(trees), file)
        };
        require(inputs <= 32 && absent.len() <= 32, "it has over 32 inputs or outputs")?;
        require(file.rest.is_empty(), "it goes on after its end")?;
        Ok(Self { kind, inputs, absent, checksum: file.checksum })
    }

    /// The outputs for one input. An absent output is infinite.
    pub fn predict(&self, input: &[f64]) -> Result<Vec<f64>> {
        let fits = input.len() == self.inputs && input.iter().all(|x| x.is_finite());
        require(fits, "give one finite number for each of the model's inputs")?;
        let point = Vec::from_iter(input.iter().copied().map(Range::point));
        let output = |(y, &absent): (&Range, _)| if absent { f64::INFINITY } else { y.lo };
        Ok(match &self.kind {
            Kind::Trees(it) => {
                it.bound(&point, &it.roots(), &[]).0.iter().zip(&self.absent).map(output).collect()
            }
            Kind::Network(network) => network.predict(input),
        })
    }

    pub(crate) fn cell(&self, inputs: &[Range]) -> Cell {
        let mut cell = Cell { sides: inputs.to_vec(), ..Cell::default() };
        if let Kind::Trees(trees) = &self.kind {
            cell.roots = trees.roots();
        } else if let Kind::Network(network) = &self.kind {
            let all = |count: usize| (0..count).map(|at| (at, Range::ALL)).collect();
            cell.live = network.layers.iter().map(|layer| all(layer.neurons)).collect();
            for ((port, limits), side) in network.inputs.iter().zip(inputs) {
                cell.sides[port.neuron] = side.through(|x| port.inside(x, *limits).into());
            }
        }
        cell
    }

    /// An input of the box `inputs` at about the middle of `cell`.
    pub(crate) fn middle(&self, cell: &Cell, inputs: &[Range]) -> Vec<f64> {
        let half = |at: usize| cell.sides[at].lo.midpoint(cell.sides[at].hi);
        let middle = |at: usize| match &self.kind {
            Kind::Trees(_) => half(at),
            Kind::Network(it) => it.inputs[at].0.outside(half(it.inputs[at].0.neuron)),
        };
        (0..inputs.len()).map(|at| middle(at).max(inputs[at].lo).min(inputs[at].hi)).collect()
    }

    /// Whether no input of `cell` meets `clause`, and a cut that may help to show that.
    /// The cell may lose inputs that do not meet it. Trees are not bounded if they `may_wait`.
    pub(crate) fn examine(
        &self,
        cell: &mut Cell,
        clause: &[Inequality],
        may_wait: bool,
    ) -> (bool, Option<Cut>) {
        match &self.kind {
            Kind::Trees(trees) => {
                trees.descend(&cell.sides, &mut cell.roots);
                let bound = (!may_wait).then(|| trees.bound(&cell.sides, &cell.roots, clause));
                bound.map_or((false, None), |(_, is_safe, cut)| (is_safe, cut))
            }
            Kind::Network(network) if cell.is_safe(network, clause) => (true, None),
            Kind::Network(_) => {
                let sides = cell.sides.iter().enumerate();
                let wide = sides.filter(|(_, side)| (side.lo as f32).next_up() < side.hi as f32);
                let score =
                    |&(at, side): &(usize, &Range)| cell.sensitivity[at] * (side.hi - side.lo);
                let worst = wide.max_by(|a, b| score(a).total_cmp(&score(b)));
                (false, worst.map(|(at, side)| (at, side.lo.midpoint(side.hi))))
            }
        }
    }
}

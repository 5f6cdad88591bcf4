//! One layer as a cell sees it: only the neurons that are not off, with bounds on each.

use bytemuck::{cast_slice, cast_slice_mut};

use super::relaxation::{Relaxation, Twins};
use crate::model::network::{Activation, Layer, Traits};
use crate::simd::{LANES, Lanes, Simd, Vector};

/// One rounding changes a value by at most this share of it: 2⁻²⁴.
pub(super) const UNIT: f32 = f32::EPSILON / 2.0;
/// Nothing is proved where a neuron's terms could add up to more: 2⁵⁰. So no sum overflows.
pub(super) const LARGEST: f32 = (1u64 << 50) as f32;
/// More than underflow can take from a neuron, or from a whole bound: 2⁻⁶⁰.
pub(super) const TINY: f32 = 1.0 / (1u64 << 60) as f32;
/// A neuron is rounded once for each term and for its bias. Two more roundings cover a factor that
/// was multiplied into the weights when the file was read, or else the rounding of the weights and
/// inputs of a network that computes in double precision.
const EXTRA_ROUNDINGS: f32 = 3.0;

/// Bounds on a neuron before its activation.
#[derive(Clone, Copy, Debug)]
pub(super) struct Neuron {
    pub index: u32,
    pub lo: f32,
    pub hi: f32,
}

impl Neuron {
    pub fn unbounded(index: u32) -> Self {
        Self { index, lo: f32::NEG_INFINITY, hi: f32::INFINITY }
    }
}

/// Neurons lie eight to a block, and the last block is padded with zeros.
#[derive(Default)]
pub(super) struct Stage {
    /// The layer's neurons that are here, and those of the layer before.
    pub live: Vec<u32>,
    sources: Vec<u32>,
    /// For each block, its weights from each source and then its biases.
    pub weights: Vec<Lanes>,
    /// How often the network may round each neuron.
    roundings: Vec<Lanes>,
    pub lo: Vec<Lanes>,
    pub hi: Vec<Lanes>,
    /// How far rounding can move each neuron: the network's, and that of a substitution.
    pub noise: Vec<Lanes>,
    pub relaxations: Vec<Relaxation>,
    /// For each of `relaxations`, how steeply its neuron follows each input.
    pub slopes: Vec<f32>,
    /// That of each neuron, unless the layer is plain.
    pub activations: Vec<Activation>,
    pub twins: Vec<Twins>,
    /// That of each neuron before its activation, or none at all.
    pub trends: Vec<Lanes>,
    /// The place of each exact neuron, and the column of its term unless that is off.
    exact: Vec<(usize, Option<usize>)>,
}

impl Stage {
    /// The sources, and the bias as one more.
    pub fn columns(&self) -> usize {
        self.sources.len() + 1
    }

    /// Keeps the weights from `sources` to `neurons`. Neighbouring cells mostly share them.
    pub fn select(&mut self, layer: &Layer, traits: &Traits, sources: &[u32], neurons: &[Neuron]) {
        let indices = neurons.iter().map(|neuron| neuron.index);
        if !neurons.is_empty()
            && self.sources == sources
            && indices.clone().eq(self.live.iter().copied())
        {
            return;
        }
        self.live.clear();
        self.live.extend(indices);
        sources.clone_into(&mut self.sources);
        let (blocks, columns) = (neurons.len().div_ceil(LANES), self.columns());
        for values in [&mut self.roundings, &mut self.lo, &mut self.hi, &mut self.noise] {
            values.resize(blocks, Lanes::ZERO);
        }
        self.weights.clear();
        self.weights.resize(blocks * columns, Lanes::ZERO);
        self.activations.clear();
        self.exact.clear();
        for (place, &index) in self.live.iter().enumerate() {
            let row = &layer.weights[index as usize * layer.inputs..][..layer.inputs];
            let (block, lane) = (place / LANES, place % LANES);
            let weights = &mut self.weights[block * columns..][..columns];
            let mut terms = 0u32;
            for (weight, &source) in weights.iter_mut().zip(sources) {
                weight.0[lane] = row[source as usize];
                terms += u32::from(row[source as usize] != 0.0);
            }
            weights[columns - 1].0[lane] = layer.biases[index as usize];
            self.roundings[block].0[lane] = terms as f32 + EXTRA_ROUNDINGS;
            self.activations.extend(traits.activations.get(index as usize));
            if traits.is_exact.get(index as usize) == Some(&true) {
                let column = sources.iter().position(|&source| row[source as usize] != 0.0);
                self.exact.push((place, column));
                if layer.biases[index as usize] == 0.0 && row.iter().any(|w| w.abs() == 1.0) {
                    self.roundings[block].0[lane] = 0.0;
                }
            }
        }
    }

    /// Bounds each neuron by interval arithmetic on the `values` of its columns, and finds its
    /// noise. A substitution rounds each product at most `depth` times. Returns the largest
    /// `|W||x| + |b|`.
    #[inline(always)]
    pub fn enclose<S: Simd>(&mut self, simd: S, values: &[[f32; 2]], depth: usize) -> f32 {
        // A little over `UNIT`, since errors compound and the sizes are themselves rounded.
        let compounding = 3.0 * UNIT * (values.len() + depth + 8) as f32;
        let unit = simd.splat(if compounding < 0.5 { UNIT / (1.0 - compounding) } else { LARGEST });
        let (zero, tiny) = (simd.splat(0.0), simd.splat(TINY));
        let mut largest = zero;
        for (block, weights) in self.weights.chunks_exact(values.len()).enumerate() {
            let (mut lo, mut hi, mut size) = (zero, zero, zero);
            for (weight, &[least, most]) in weights.iter().zip(values) {
                let (weight, least, most) =
                    (simd.load(weight), simd.splat(least), simd.splat(most));
                let (a, b) = (weight * least, weight * most);
                (lo, hi) = (lo + a.min(b), hi + a.max(b));
                size = size + a.abs().max(b.abs());
            }
            largest = largest.max(size);
            let rounding = size * unit;
            let own = simd.load(&self.roundings[block]).mul_add(rounding, tiny);
            // These sums are rounded no more often than the network's.
            self.lo[block] = (lo - (own + own)).store();
            self.hi[block] = (hi + (own + own)).store();
            self.noise[block] = simd.splat(depth as f32).mul_add(rounding, own).store();
        }
        if !self.exact.is_empty() {
            self.narrow_exact(values);
        }
        largest.store().0.into_iter().fold(0.0, f32::max)
    }

    /// An exact neuron is monotone in its one source, rounding included, so it needs no allowance.
    fn narrow_exact(&mut self, values: &[[f32; 2]]) {
        for number in 0..self.exact.len() {
            let (place, column) = self.exact[number];
            let weights = &self.weights[place / LANES * values.len()..][..values.len()];
            let [weight, bias] =
                [column.unwrap_or(0), values.len() - 1].map(|at| weights[at].0[place % LANES]);
            let ends = column.map_or([0.0; 2], |column| values[column]);
            let sums = ends.map(|x| [weight * x + bias, weight.mul_add(x, bias)]);
            let sums = sums.as_flattened().iter().copied();
            let (lo, hi) = (
                sums.clone().fold(f32::INFINITY, f32::min),
                sums.fold(f32::NEG_INFINITY, f32::max),
            );
            self.narrow(place, lo, hi);
        }
    }

    /// Makes `sums` what each neuron adds up, but at least `floor`, from eight `values` of each source.
    /// The biases count only if `values` goes on with what they multiply.
    #[inline(always)]
    pub fn weigh<S: Simd>(&self, simd: S, values: &[Lanes], floor: f32, sums: &mut Vec<Lanes>) {
        sums.clear();
        for weights in self.weights.chunks_exact(self.columns()) {
            let mut totals = [simd.splat(0.0); LANES];
            for (value, weight) in values.iter().zip(weights) {
                let value = simd.load(value);
                for (total, &weight) in totals.iter_mut().zip(&weight.0) {
                    *total = value.mul_add(simd.splat(weight), *total);
                }
            }
            let mut block = [Lanes::ZERO; LANES];
            for (sum, total) in block.iter_mut().zip(totals) {
                *sum = total.max(simd.splat(floor)).store();
            }
            sums.extend_from_slice(&block);
        }
        sums.truncate(self.live.len());
    }

    pub fn bounds(&self, place: usize) -> [f32; 2] {
        [cast_slice(&self.lo)[place], cast_slice(&self.hi)[place]]
    }

    /// Narrows a neuron's bounds. NaN changes nothing.
    #[inline(always)]
    pub fn narrow(&mut self, place: usize, lo: f32, hi: f32) {
        let least: &mut f32 = &mut cast_slice_mut(&mut self.lo)[place];
        *least = if lo > *least { lo } else { *least };
        let most: &mut f32 = &mut cast_slice_mut(&mut self.hi)[place];
        *most = if hi < *most { hi } else { *most };
    }

    /// Draws the lines around a neuron's activation, unless that passes its sum on. Returns whether
    /// it did. In a plain layer the activation is taken to be a ReLU.
    #[inline(always)]
    pub fn relax(&mut self, place: usize) -> bool {
        let [lo, hi] = self.bounds(place);
        let lines = match self.activations.get(place) {
            None => (lo < 0.0).then(|| Relaxation::of_relu(place, lo, hi)),
            Some(&activation) => Relaxation::new(place, activation, lo, hi),
        };
        self.relaxations.extend(lines);
        lines.is_some()
    }
}

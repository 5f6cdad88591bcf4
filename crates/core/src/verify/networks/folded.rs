//! A network within one box, with the neurons that are on or off there folded away.
//!
//! In a small box about a tenth of the neurons can change sign. Each of those is a linear function of
//! the inputs and of the earlier ones, so back-substitution through them alone gives the same bounds
//! for far less work. One folding serves the parts of the box too.
//!
//! As in `substitution.rs`, coefficients are whatever floats the arithmetic gives, and each neuron
//! has a *noise* that covers both the network's rounding and theirs.

use super::blocks::{Block, Blocks, Row, Sums, place, row_at, share};
use super::goal::Goal;
use super::stage::{LARGEST, TINY};
use crate::model::network::Layer;
use crate::simd::{LANES, Lanes, Simd, Vector};
use crate::verify::winners::{Inputs, each_bit};

/// Besides one for each term and the bias: those that `stage.rs` allows for, and two to spare.
const EXTRA_ROUNDINGS: usize = 4;

/// The least and the greatest value of each row of a block. Both are 0 in an unused lane.
pub(super) type Bounds = [[f32; LANES]; 2];

/// The lanes whose rows may be negative, and those that may be positive.
#[inline(always)]
pub(super) fn signs<S: Simd>(simd: S, [lo, hi]: Bounds) -> [u8; 2] {
    let zero = simd.splat(0.0);
    [simd.load(&Lanes(lo)).min(zero).nonzero(), simd.load(&Lanes(hi)).max(zero).nonzero()]
}

/// The columns are the inputs, and then the ReLU of each row of the earlier layers. The last layer
/// has the inequalities.
#[derive(Clone, Default)]
pub(super) struct Folded {
    pub rows: Blocks,
    /// The network's neurons that are on, with bounds on each.
    on: Vec<(Row, [f32; 2])>,
    /// Each row that is not an inequality, and its neuron. All other neurons are off.
    neurons: Vec<(Row, Row)>,
}

impl Folded {
    pub fn neurons(&self) -> usize {
        self.neurons.len()
    }

    pub fn bytes(&self) -> usize {
        self.rows.bytes() + size_of_val(&*self.on) + size_of_val(&*self.neurons) + 256
    }

    /// About what the last block is at `inputs`. `values` is room for the columns.
    #[inline(always)]
    pub fn estimate<S: Simd>(
        simd: S,
        this: &Self,
        inputs: &[f32],
        values: &mut Vec<f32>,
    ) -> Inputs {
        inputs.clone_into(values);
        let (zero, mut sum) = (simd.splat(0.0), simd.splat(0.0));
        for layer in &this.rows.layers {
            for block in layer.blocks.clone() {
                sum = simd.load(&this.rows.blocks[block].biases);
                let (weights, mut odd) = (this.rows.weights(layer, block), zero);
                // Two sums take turns, so that neither waits for the last addition.
                for (weights, &value) in weights.iter().zip(&*values) {
                    (sum, odd) = (odd, simd.load(weights).mul_add(simd.splat(value), sum));
                }
                sum = sum + odd;
                values.extend(sum.max(zero).store().0);
            }
            values.truncate(layer.columns + layer.rows);
        }
        sum.store().0
    }
}

/// The neurons of a layer that are not off. Those that may change sign come first.
#[derive(Clone, Default)]
struct Live {
    neurons: Vec<Row>,
    unstable: usize,
    /// The same, as the next layer's columns.
    columns: Vec<u32>,
}

/// Folds one network, box after box.
pub(super) struct Folder {
    /// The network, and then the goal.
    network: Blocks,
    has_relu: Vec<bool>,
    goal_noise: Lanes,
    /// Of each neuron before its ReLU.
    bounds: Vec<Bounds>,
    /// For the inputs, and then for each layer.
    live: Vec<Live>,
    /// Bounds on the live columns of a layer.
    values: Vec<[f32; 2]>,
    /// The largest size of each folded column.
    sizes: Vec<f32>,
    factors: Vec<[Lanes; 1]>,
    sums: Sums<1>,
    folded: Vec<Lanes>,
    /// A folding is made here, and then copied at its true size.
    draft: Folded,
}

impl Folder {
    /// The goal must fit in one block.
    pub fn new(layers: &[Layer], goal: &Goal) -> Self {
        let (mut network, all) = (Blocks::default(), || layers.iter().chain([&goal.layer]));
        for layer in all() {
            network.push_layer(layer.biases.len(), layer.inputs);
            let weights = layer.weights.chunks(LANES * layer.inputs);
            for (rows, biases) in weights.zip(layer.biases.chunks(LANES)) {
                let column = |at| Lanes::padded(rows.chunks(layer.inputs).map(|row| row[at]));
                let block = Block { biases: Lanes::padded(biases.to_vec()), noise: Lanes::ZERO };
                network.push_block(&Vec::from_iter((0..layer.inputs).map(column)), block);
            }
        }
        let mut live = vec![Live::default(); layers.len() + 2];
        live[0].columns.extend(0..layers[0].inputs as u32);
        Self {
            network,
            has_relu: all().map(|layer| layer.relu).collect(),
            goal_noise: Lanes::padded(goal.noise.clone()),
            bounds: Vec::new(),
            live,
            values: Vec::new(),
            sizes: Vec::new(),
            factors: Vec::new(),
            sums: Sums::default(),
            folded: Vec::new(),
            draft: Folded::default(),
        }
    }

    /// The network within `sides`, and bounds on its rows but for the goal's.
    /// `known` is the same for a box around `sides`. It fails where a value may be so large that
    /// the allowance for rounding is not valid.
    #[inline(always)]
    pub fn fold<S: Simd>(
        simd: S,
        this: &mut Self,
        known: Option<(&Folded, &[Bounds])>,
        sides: &[[f32; 2]],
    ) -> Option<(Folded, Box<[Bounds]>)> {
        this.inherit(known);
        this.draft.rows.clear();
        this.draft.on.clear();
        this.draft.neurons.clear();
        sides.clone_into(&mut this.values);
        this.sizes.clear();
        this.sizes.extend(sides.iter().map(|[lo, hi]| hi.max(-lo)));
        if this.sizes.iter().any(|&size| size > LARGEST) {
            return None;
        }
        let goal = this.has_relu.len() - 1;
        for layer in 0..goal {
            this.enclose(simd, layer)?;
            this.sort_neurons(simd, layer);
        }
        this.enclose(simd, goal)?;
        let (first, live) = (this.network.layers[goal].blocks.start, &mut this.live[goal + 1]);
        live.neurons.clear();
        live.unstable = this.network.layers[goal].rows;
        live.neurons.extend((0..live.unstable).map(|lane| row_at(first, lane)));
        let noise = &mut this.network.blocks[first].noise;
        *noise = (simd.load(noise) + simd.load(&this.goal_noise)).store();
        // A substitution rounds a term at most once for each row, and for two rows of the goal.
        let by_substitution = share(this.sizes.len() + 2, this.sizes.len() + 1);
        let mut columns = sides.len();
        for layer in 0..=goal {
            let rows = this.live[layer + 1].unstable;
            let first = this.draft.rows.blocks.len();
            this.draft.rows.push_layer(rows, columns);
            for start in (0..rows).step_by(LANES) {
                this.fold_block(simd, layer, start, by_substitution);
            }
            if layer < goal {
                let neurons = this.live[layer + 1].neurons[..rows].iter().copied();
                this.draft.neurons.extend((row_at(first, 0)..).zip(neurons));
            }
            columns += rows;
        }
        let mut bounds = vec![Bounds::default(); this.draft.rows.layers[goal].blocks.start];
        for &(row, neuron) in &this.draft.neurons {
            set(&mut bounds, row, get(&this.bounds, neuron));
        }
        Some((this.draft.clone(), bounds.into()))
    }

    #[inline(always)]
    fn inherit(&mut self, known: Option<(&Folded, &[Bounds])>) {
        // A neuron that a folding does not list is off. The goal's bounds are never read.
        let most = if known.is_some() { 0.0 } else { f32::INFINITY };
        self.bounds.clear();
        self.bounds.resize(self.network.blocks.len(), [[f32::NEG_INFINITY; LANES], [most; LANES]]);
        let Some((folded, bounds)) = known else { return };
        for &(neuron, bounds) in &folded.on {
            set(&mut self.bounds, neuron, bounds);
        }
        for &(row, neuron) in &folded.neurons {
            set(&mut self.bounds, neuron, get(bounds, row));
        }
    }

    /// Narrows a layer's bounds by interval arithmetic on `values`, and finds its noise.
    #[inline(always)]
    fn enclose<S: Simd>(&mut self, simd: S, number: usize) -> Option<()> {
        let (layer, terms) = (self.network.layers[number].clone(), self.values.len() + 1);
        let by_network = simd.splat(share(terms + EXTRA_ROUNDINGS, terms));
        // A folding rounds a term once for each live row of this layer, and a bias once more for
        // each layer.
        let may_be_live = |bounds: &Bounds| signs(simd, *bounds)[1].count_ones() as usize;
        let rows = match self.has_relu[number] {
            true => self.bounds[layer.blocks.clone()].iter().map(may_be_live).sum(),
            false => layer.rows,
        };
        let by_folding = simd.splat(share(rows + self.has_relu.len(), terms));
        for block in layer.blocks.clone() {
            let (weights, zero) = (self.network.weights(&layer, block), simd.splat(0.0));
            let biases = simd.load(&self.network.blocks[block].biases);
            let (mut least, mut most, mut size) = (biases, biases, biases.abs());
            for (&column, &[lo, hi]) in self.live[number].columns.iter().zip(&self.values) {
                let weight = simd.load(&weights[column as usize]);
                let (a, b) = (weight * simd.splat(lo), weight * simd.splat(hi));
                let (a, b) = (a.min(b), a.max(b));
                (least, most, size) = (least + a, most + b, size + b.max(zero - a));
            }
            if !size.store().0.iter().fold(true, |all, &size| all & (size <= LARGEST)) {
                return None;
            }
            let noise = by_network * size + simd.splat(TINY);
            self.network.blocks[block].noise = (noise + by_folding * size).store();
            // These sums are rounded no more often than the network's.
            let [lo, hi] = &mut self.bounds[block];
            *lo = (least - (noise + noise)).max(simd.load(&Lanes(*lo))).store().0;
            *hi = (most + (noise + noise)).min(simd.load(&Lanes(*hi))).store().0;
        }
        Some(())
    }

    /// Finds which neurons of a layer are live, and leaves what they give in `values`.
    #[inline(always)]
    fn sort_neurons<S: Simd>(&mut self, simd: S, number: usize) {
        let (layer, live) = (&self.network.layers[number], &mut self.live[number + 1]);
        let (first, has_relu) = (row_at(layer.blocks.start, 0), self.has_relu[number]);
        live.neurons.clear();
        let add = |is_on: bool, neurons: &mut Vec<Row>| {
            for (block, rest) in layer.blocks.clone().zip((1..=layer.rows).rev().step_by(LANES)) {
                let [negative, positive] =
                    if has_relu { signs(simd, self.bounds[block]) } else { [0, u8::MAX] };
                let used = u8::MAX >> LANES.saturating_sub(rest);
                let lanes = used & positive & if is_on { !negative } else { negative };
                neurons.extend(each_bit(lanes).map(|lane| row_at(block, lane)));
            }
        };
        add(false, &mut live.neurons);
        live.unstable = live.neurons.len();
        add(true, &mut live.neurons);
        live.columns.clear();
        live.columns.extend(live.neurons.iter().map(|neuron| neuron - first));
        self.values.clear();
        self.values.extend(live.neurons.iter().map(|&neuron| get(&self.bounds, neuron)));
        let (unstable, on) = self.values.split_at_mut(live.unstable);
        self.draft.on.extend(live.neurons[live.unstable..].iter().copied().zip(on.iter().copied()));
        for [lo, hi] in unstable {
            *lo = 0.0;
            self.sizes.push(*hi);
        }
    }

    /// Adds a block of the layer `top`, from its `start`th row, by substituting the neurons that are
    /// on. Its noise gains a share of its size, for the substitutions that it will go through.
    #[inline(always)]
    fn fold_block<S: Simd>(&mut self, simd: S, top: usize, start: usize, by_substitution: f32) {
        let own = &self.live[top + 1];
        let mut rows = &own.neurons[start..own.unstable.min(start + LANES)];
        self.factors.clear();
        self.factors.resize(rows.len(), [Lanes::ZERO]);
        self.factors.iter_mut().enumerate().for_each(|(lane, [factors])| factors.0[lane] = 1.0);
        self.folded.clear();
        self.folded.resize(self.draft.rows.layers[top].columns, Lanes::ZERO);
        let (mut biases, mut noise, sums) = (simd.splat(0.0), simd.splat(TINY), &mut self.sums);
        for layer in (0..=top).rev() {
            let below = &self.live[layer];
            sums.clear(below.columns.len());
            self.network.add(simd, (layer, &below.columns), (rows, &self.factors), sums);
            biases = biases + simd.load(&sums.constant[0]);
            noise = noise + simd.load(&sums.noise[0]);
            let kept = if layer == 0 { below.columns.len() } else { below.unstable };
            let (unstable, on) = sums.coefficients.split_at(kept);
            let end = self.draft.rows.layers[layer].columns;
            self.folded[end - kept..end].copy_from_slice(unstable.as_flattened());
            on.clone_into(&mut self.factors);
            rows = &below.neurons[below.unstable..];
        }
        let mut size = biases.abs();
        for (weight, &largest) in self.folded.iter().zip(&self.sizes) {
            size = simd.load(weight).abs().mul_add(simd.splat(largest), size);
        }
        // The noise is a sum too, with a term for each neuron.
        let growth = simd.splat(1.0 + share(LANES * self.bounds.len() + 8, 0));
        let noise = size.mul_add(simd.splat(by_substitution), noise);
        let block = Block { biases: biases.store(), noise: (noise * growth).store() };
        self.draft.rows.push_block(&self.folded, block);
    }
}

#[inline(always)]
fn get(bounds: &[Bounds], row: Row) -> [f32; 2] {
    let (block, lane) = place(row);
    [bounds[block][0][lane], bounds[block][1][lane]]
}

#[inline(always)]
fn set(bounds: &mut [Bounds], row: Row, [lo, hi]: [f32; 2]) {
    let (block, lane) = place(row);
    (bounds[block][0][lane], bounds[block][1][lane]) = (lo, hi);
}

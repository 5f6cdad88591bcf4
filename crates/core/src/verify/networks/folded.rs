//! A network within one box, with the neurons that are on or off there folded away.
//!
//! In a small box about a tenth of the neurons can change sign. Each of those is a linear function of
//! the inputs and of the earlier ones, so back-substitution through them alone gives the same bounds
//! for far less work. One folding serves the parts of the box too.
//!
//! As in `substitution.rs`, coefficients are whatever floats the arithmetic gives, and each neuron
//! has a *noise* that covers both the network's rounding and theirs.

use std::ops::Range;

use super::goal::Goal;
use super::stage::{LARGEST, TINY, UNIT};
use crate::model::network::Layer;
use crate::simd::{LANES, Lanes, Simd, Vector};

/// Rows are added up this many at a time.
const GROUP: usize = 4;

/// Besides its terms: the bias, and the three further roundings that `stage.rs` allows for.
const EXTRA_ROUNDINGS: usize = 4;

/// Some rows of one layer, with the weight of each in eight sums.
#[derive(Default)]
pub(super) struct Weighted {
    pub rows: Vec<usize>,
    pub weights: Vec<Lanes>,
}

impl Weighted {
    /// Each of `rows` alone in a lane, or in as many as there are `signs`.
    #[inline(always)]
    pub fn seed(&mut self, rows: impl Iterator<Item = usize>, signs: &[f32]) {
        self.rows.clear();
        self.rows.extend(rows);
        self.weights.clear();
        self.weights.resize(self.rows.len(), Lanes::ZERO);
        for (at, weights) in self.weights.iter_mut().enumerate() {
            weights.0[at * signs.len()..][..signs.len()].copy_from_slice(signs);
        }
    }
}

/// Rows of weights, in layers. The rows of a layer are equally long.
#[derive(Clone, Default)]
pub(super) struct Rows {
    weights: Vec<f32>,
    /// For each row, how far its neuron may be from what its weights give.
    pub noise: Vec<f32>,
    pub layers: Vec<Block>,
}

#[derive(Clone)]
pub(super) struct Block {
    pub rows: Range<usize>,
    pub columns: usize,
    /// Where its weights begin.
    start: usize,
}

impl Rows {
    fn clear(&mut self) {
        self.weights.clear();
        self.noise.clear();
        self.layers.clear();
    }

    fn add_layer(&mut self, rows: usize, columns: usize) {
        let (first, start) = (self.noise.len(), self.weights.len());
        self.layers.push(Block { rows: first..first + rows, columns, start });
        self.weights.resize(start + rows * columns, 0.0);
        self.noise.resize(first + rows, 0.0);
    }

    #[inline(always)]
    fn place(&self, layer: usize, row: usize) -> Range<usize> {
        let Block { rows, columns, start } = &self.layers[layer];
        let first = start + (row - rows.start) * columns;
        first..first + columns
    }

    /// Adds to `sums` some weighted `rows` of one layer. Returns their noise.
    #[inline(always)]
    pub fn add<S: Simd>(
        &self,
        simd: S,
        layer: usize,
        (rows, weights): (&[usize], &[Lanes]),
        sums: &mut [Lanes],
    ) -> S::Vector {
        let Block { rows: ref own, columns, start } = self.layers[layer];
        let (zero, sums) = (simd.splat(0.0), &mut sums[..columns]);
        let (mut noise, all) = (zero, &self.weights[start..]);
        for (rows, weights) in rows.chunks(GROUP).zip(weights.chunks(GROUP)) {
            let (mut factors, mut each) = ([zero; GROUP], [&all[..columns]; GROUP]);
            for at in 0..GROUP {
                if let (Some(&row), Some(weight)) = (rows.get(at), weights.get(at)) {
                    factors[at] = simd.load(weight);
                    each[at] = &all[(row - own.start) * columns..][..columns];
                    noise = factors[at].abs().mul_add(simd.splat(self.noise[row]), noise);
                }
            }
            let [a, b, c, d] = each;
            for ((((sum, &a), &b), &c), &d) in sums.iter_mut().zip(a).zip(b).zip(c).zip(d) {
                let part = factors[1].mul_add(simd.splat(b), factors[0] * simd.splat(a));
                let part =
                    factors[3].mul_add(simd.splat(d), factors[2].mul_add(simd.splat(c), part));
                *sum = (simd.load(sum) + part).store();
            }
        }
        noise
    }

    /// How often a product is rounded, at most, when `rows` rows of this many `layers` are added up.
    fn depth(rows: usize, layers: usize) -> usize {
        GROUP + rows / GROUP + layers
    }
}

/// More than the share of a sum of sizes that this many roundings of each term can move it by, even
/// though the sum, of this many `terms`, is itself rounded.
pub(super) fn share(roundings: usize, terms: usize) -> f32 {
    let compounding = 3.0 * UNIT * (roundings + terms + 8) as f32;
    if compounding < 0.5 { roundings as f32 * UNIT / (1.0 - compounding) } else { LARGEST }
}

/// A neuron, and bounds on it.
type Live = (u32, [f32; 2]);

/// The columns are the inputs, a constant 1, and then the ReLU of each row of the earlier layers. The
/// last layer has the inequalities.
pub(super) struct Folded {
    pub rows: Rows,
    /// The network's neurons that are not off, with bounds on each.
    live: Vec<Live>,
    /// The neuron of each row.
    neurons: Vec<u32>,
}

impl Folded {
    pub fn bytes(&self) -> usize {
        4 * self.rows.weights.len() + 12 * self.live.len() + 8 * self.neurons.len() + 400
    }
}

/// Folds one network, box after box.
pub(super) struct Folder {
    /// The network and then the goal, with each row's bias last.
    network: Rows,
    has_relu: Vec<bool>,
    /// For each layer, its weights column after column.
    by_column: Vec<Vec<f32>>,
    goal_noise: Vec<f32>,
    /// Of each neuron before its ReLU.
    bounds: Vec<[f32; 2]>,
    /// Bounds on the columns of a layer, and each neuron's least, greatest and largest sum over them.
    values: Vec<[f32; 2]>,
    enclosed: [Vec<f32>; 3],
    /// For each layer, the neurons that are on.
    on: Vec<Vec<usize>>,
    /// The largest size of each folded column.
    sizes: Vec<f32>,
    weighted: Weighted,
    sums: Vec<Lanes>,
    folded: Vec<Lanes>,
    /// The parts of a folding are made here, and then copied at their true size.
    draft: (Vec<Live>, Vec<u32>, Rows),
}

impl Folder {
    pub fn new(layers: &[Layer], goal: &Goal) -> Self {
        let (mut network, mut by_column) = (Rows::default(), Vec::new());
        let all = || layers.iter().chain([&goal.layer]);
        for (number, layer) in all().enumerate() {
            network.add_layer(layer.biases.len(), layer.inputs + 1);
            let rows = layer.weights.chunks(layer.inputs).zip(&layer.biases);
            let weights = Vec::from_iter(rows.flat_map(|(row, &bias)| [row, &[bias]].concat()));
            network.weights[network.layers[number].start..].copy_from_slice(&weights);
            let column = |at| weights.iter().skip(at).step_by(layer.inputs + 1).copied();
            by_column.push((0..=layer.inputs).flat_map(column).collect());
        }
        Self {
            network,
            has_relu: all().map(|layer| layer.relu).collect(),
            by_column,
            goal_noise: goal.noise.clone(),
            bounds: Vec::new(),
            values: Vec::new(),
            enclosed: <_>::default(),
            on: vec![Vec::new(); layers.len() + 1],
            sizes: Vec::new(),
            weighted: Weighted::default(),
            sums: Vec::new(),
            folded: Vec::new(),
            draft: <_>::default(),
        }
    }

    /// The network within `sides`, with the goal's rows that are `asked`, and bounds on its other
    /// rows. `known` is the same for a box around `sides`. It fails where a value may be so large that
    /// the allowance for rounding is not valid.
    #[inline(always)]
    pub fn fold<S: Simd>(
        simd: S,
        this: &mut Self,
        known: Option<(&Folded, &[[f32; 2]])>,
        sides: &[[f32; 2]],
        asked: &[usize],
    ) -> Option<(Folded, Box<[[f32; 2]]>)> {
        this.inherit(known);
        let (mut live, mut neurons, mut rows) = std::mem::take(&mut this.draft);
        live.clear();
        neurons.clear();
        rows.clear();
        let (goal, mut columns) = (this.has_relu.len() - 1, sides.len() + 1);
        sides.clone_into(&mut this.values);
        this.sizes.clear();
        this.sizes.extend(sides.iter().map(|[lo, hi]| hi.max(-lo)).chain([1.0]));
        if this.sizes.iter().any(|&size| size > LARGEST) {
            return None;
        }
        for layer in 0..=goal {
            this.enclose(layer)?;
            let (own, before) = (this.network.layers[layer].rows.clone(), neurons.len());
            this.on[layer].clear();
            if layer == goal {
                neurons.extend(asked.iter().map(|row| (own.start + row) as u32));
                let noise = this.network.noise[own].iter_mut().zip(&this.goal_noise);
                noise.for_each(|(noise, more)| *noise += more);
            } else {
                for neuron in own {
                    let bounds @ [lo, hi] = this.bounds[neuron];
                    if !this.has_relu[layer] || lo >= 0.0 && hi > 0.0 {
                        this.on[layer].push(neuron);
                    } else if hi > 0.0 {
                        neurons.push(neuron as u32);
                        this.sizes.push(hi);
                    } else {
                        continue;
                    }
                    live.push((neuron as u32, bounds));
                }
            }
            rows.add_layer(neurons.len() - before, columns);
            columns += neurons.len() - before;
        }
        let share = share(Rows::depth(neurons.len(), goal + 1), columns);
        for layer in 0..=goal {
            let own = rows.layers[layer].rows.clone();
            for first in own.clone().step_by(LANES) {
                let some = first..own.end.min(first + LANES);
                this.fold_rows(simd, &mut rows, &neurons, (layer, some), share);
            }
        }
        let hidden = &neurons[..rows.layers[goal].rows.start];
        let bounds = hidden.iter().map(|&neuron| this.bounds[neuron as usize]).collect();
        let folded = Folded { rows: rows.clone(), live: live.clone(), neurons: neurons.clone() };
        this.draft = (live, neurons, rows);
        Some((folded, bounds))
    }

    fn inherit(&mut self, known: Option<(&Folded, &[[f32; 2]])>) {
        const ANY: [f32; 2] = [f32::NEG_INFINITY, f32::INFINITY];
        self.bounds.clear();
        self.bounds.resize(self.network.noise.len(), ANY);
        let Some((folded, bounds)) = known else { return };
        let hidden = self.bounds.len() - self.goal_noise.len();
        self.bounds[..hidden].fill([f32::NEG_INFINITY, 0.0]);
        let latest = folded.neurons.iter().copied().zip(bounds.iter().copied());
        for (neuron, bounds) in folded.live.iter().copied().chain(latest) {
            self.bounds[neuron as usize] = bounds;
        }
    }

    /// Narrows a layer's bounds by interval arithmetic on `values`, and finds its noise. It leaves
    /// what the layer gives in `values`.
    #[inline(always)]
    fn enclose(&mut self, layer: usize) -> Option<()> {
        let (own, mut terms) = (self.network.layers[layer].rows.clone(), 0);
        let [least, most, sizes] = self.enclosed.each_mut().map(|sums| {
            sums.clear();
            sums.resize(own.len(), 0.0);
            &mut sums[..]
        });
        self.values.push([1.0; 2]);
        for (weights, &[lo, hi]) in self.by_column[layer].chunks(own.len()).zip(&self.values) {
            if [lo, hi] != [0.0; 2] {
                terms += 1;
                let sums = least.iter_mut().zip(&mut *most).zip(&mut *sizes);
                for (((least, most), size), &weight) in sums.zip(weights) {
                    let (a, b) = (weight * lo, weight * hi);
                    let (a, b) = if a < b { (a, b) } else { (b, a) };
                    (*least, *most, *size) =
                        (*least + a, *most + b, *size + if b > -a { b } else { -a });
                }
            }
        }
        let by_network = share(terms + EXTRA_ROUNDINGS, terms);
        let by_folding = share(Rows::depth(own.len(), self.has_relu.len()), terms);
        let floor = if self.has_relu[layer] { 0.0 } else { f32::NEG_INFINITY };
        self.values.clear();
        for (at, neuron) in own.enumerate() {
            if sizes[at] > LARGEST {
                return None;
            }
            let noise = by_network * sizes[at] + TINY;
            self.network.noise[neuron] = noise + by_folding * sizes[at];
            // These sums are rounded no more often than the network's.
            let [lo, hi] = &mut self.bounds[neuron];
            (*lo, *hi) = (lo.max(least[at] - 2.0 * noise), hi.min(most[at] + 2.0 * noise));
            self.values.push([lo.max(floor), hi.max(floor)]);
        }
        Some(())
    }

    /// Fills in up to eight rows of a layer, by substituting the neurons that are on. Their noise
    /// gains this `share` of their size, for the substitutions that they will go through.
    #[inline(always)]
    fn fold_rows<S: Simd>(
        &mut self,
        simd: S,
        rows: &mut Rows,
        neurons: &[u32],
        (top, some): (usize, Range<usize>),
        share: f32,
    ) {
        let (inputs, mut noise) = (rows.layers[0].columns - 1, simd.splat(0.0));
        self.folded.clear();
        self.folded.resize(rows.layers[top].columns, Lanes::ZERO);
        self.weighted.seed(neurons[some.clone()].iter().map(|&neuron| neuron as usize), &[1.0]);
        for layer in (0..=top).rev() {
            self.sums.clear();
            self.sums.resize(self.network.layers[layer].columns, Lanes::ZERO);
            let own = if layer == top { &self.weighted.rows } else { &self.on[layer] };
            let weighted = (&own[..], &self.weighted.weights[..]);
            noise = noise + self.network.add(simd, layer, weighted, &mut self.sums);
            let bias = simd.load(&self.sums[self.sums.len() - 1]);
            self.folded[inputs] = (simd.load(&self.folded[inputs]) + bias).store();
            let Some(below) = layer.checked_sub(1) else { break };
            let first = self.network.layers[below].rows.start;
            for row in rows.layers[below].rows.clone() {
                self.folded[inputs + 1 + row] = self.sums[neurons[row] as usize - first];
            }
            self.weighted.weights.clear();
            self.weighted.weights.extend(self.on[below].iter().map(|&at| self.sums[at - first]));
        }
        self.folded[..inputs].copy_from_slice(&self.sums[..inputs]);
        let mut size = simd.splat(0.0);
        for (weight, &largest) in self.folded.iter().zip(&self.sizes) {
            size = simd.load(weight).abs().mul_add(simd.splat(largest), size);
        }
        let growth = 1.0 + self::share(self.bounds.len() + 8, 0);
        let noise = (size.mul_add(simd.splat(share), noise + simd.splat(TINY))
            * simd.splat(growth))
        .store();
        for (lane, row) in some.enumerate() {
            let place = rows.place(top, row);
            rows.weights[place]
                .iter_mut()
                .zip(&self.folded)
                .for_each(|(to, from)| *to = from.0[lane]);
            rows.noise[row] = noise.0[lane];
        }
    }
}

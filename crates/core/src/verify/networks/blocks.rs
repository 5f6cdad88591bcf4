//! Layers of weights with eight rows to a block, and weighted sums of some of their rows.

use std::ops::Range;

use super::stage::{LARGEST, UNIT};
use crate::simd::{LANES, Lanes, Simd, Vector};

/// Rows are added up this many at a time.
const GROUP: usize = 4;

/// A row is numbered by its block and its lane, so the end of a layer can leave numbers unused.
pub(super) type Row = u32;

pub(super) fn row_at(block: usize, lane: usize) -> Row {
    (block * LANES + lane) as Row
}

/// The block of a row, and its lane.
#[inline(always)]
pub(super) fn place(row: Row) -> (usize, usize) {
    (row as usize / LANES, row as usize % LANES)
}

#[derive(Clone, Default)]
pub(super) struct Blocks {
    /// Block after block, a weight for each column of its layer.
    weights: Vec<Lanes>,
    pub blocks: Vec<Block>,
    pub layers: Vec<Tier>,
}

#[derive(Clone, Copy)]
pub(super) struct Block {
    pub biases: Lanes,
    /// How far each neuron may be from what its weights give.
    pub noise: Lanes,
}

/// Where a layer is.
#[derive(Clone)]
pub(super) struct Tier {
    pub blocks: Range<usize>,
    pub rows: usize,
    pub columns: usize,
    start: usize,
}

/// `N` times eight linear functions, each known to within its noise.
#[derive(Default)]
pub(super) struct Sums<const N: usize>
where
    [Lanes; N]: Default,
{
    /// Of the columns that are in use, in their order. Any after those mean nothing.
    pub coefficients: Vec<[Lanes; N]>,
    pub constant: [Lanes; N],
    pub noise: [Lanes; N],
}

impl Sums<1> {
    #[inline(always)]
    pub fn clear(&mut self, columns: usize) {
        self.coefficients.clear();
        self.coefficients.resize(columns, [Lanes::ZERO]);
        (self.constant, self.noise) = ([Lanes::ZERO], [Lanes::ZERO]);
    }
}

impl Blocks {
    pub fn clear(&mut self) {
        self.weights.clear();
        self.blocks.clear();
        self.layers.clear();
    }

    /// Begins a layer, whose blocks are then pushed.
    pub fn push_layer(&mut self, rows: usize, columns: usize) {
        let (first, start) = (self.blocks.len(), self.weights.len());
        self.layers.push(Tier {
            blocks: first..first + rows.div_ceil(LANES),
            rows,
            columns,
            start,
        });
    }

    #[inline(always)]
    pub fn push_block(&mut self, weights: &[Lanes], block: Block) {
        self.weights.extend_from_slice(weights);
        self.blocks.push(block);
    }

    #[inline(always)]
    pub fn weights(&self, layer: &Tier, block: usize) -> &[Lanes] {
        &self.weights[layer.start + (block - layer.blocks.start) * layer.columns..][..layer.columns]
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&*self.weights) + size_of_val(&*self.blocks) + size_of_val(&*self.layers)
    }

    /// Makes `sums` the rows of a `block` and their negations, for the `columns` in use.
    #[inline(always)]
    pub fn with_negations<S: Simd>(
        &self,
        simd: S,
        (layer, columns): (usize, &[u32]),
        block: usize,
        sums: &mut Sums<2>,
    ) {
        let (weights, zero) = (self.weights(&self.layers[layer], block), simd.splat(0.0));
        sums.coefficients.resize(columns.len().max(sums.coefficients.len()), [Lanes::ZERO; 2]);
        for (sum, &column) in sums.coefficients.iter_mut().zip(columns) {
            let weights = simd.load(&weights[column as usize]);
            *sum = [weights.store(), (zero - weights).store()];
        }
        let Block { biases, noise } = self.blocks[block];
        (sums.constant, sums.noise) = ([biases, (zero - simd.load(&biases)).store()], [noise; 2]);
    }

    /// Adds to `sums` some `rows` of one layer times their `factors`, for the `columns` in use. Each
    /// term of a sum is rounded at most once for each row.
    #[inline(always)]
    pub fn add<S: Simd, const N: usize>(
        &self,
        simd: S,
        (layer, columns): (usize, &[u32]),
        (rows, factors): (&[Row], &[[Lanes; N]]),
        sums: &mut Sums<N>,
    ) where
        [Lanes; N]: Default,
    {
        let (layer, zero) = (&self.layers[layer], simd.splat(0.0));
        let (mut constant, mut noise) = ([zero; N], [zero; N]);
        for side in 0..N {
            constant[side] = simd.load(&sums.constant[side]);
            noise[side] = simd.load(&sums.noise[side]);
        }
        for (rows, factors) in rows.chunks(GROUP).zip(factors.chunks(GROUP)) {
            // A short group is filled with factors of zero, which round nothing.
            let first = self.weights(layer, layer.blocks.start);
            let (mut times, mut each) = ([[zero; N]; GROUP], [(first, 0); GROUP]);
            for at in 0..GROUP {
                let (Some(&row), Some(factors)) = (rows.get(at), factors.get(at)) else { break };
                let (block, lane) = place(row);
                let own = &self.blocks[block];
                each[at] = (self.weights(layer, block), lane);
                for side in 0..N {
                    let factor = simd.load(&factors[side]);
                    constant[side] = factor.mul_add(simd.splat(own.biases.0[lane]), constant[side]);
                    noise[side] = factor.abs().mul_add(simd.splat(own.noise.0[lane]), noise[side]);
                    times[at][side] = factor;
                }
            }
            for (sum, &column) in sums.coefficients.iter_mut().zip(columns) {
                let mut weights = [zero; GROUP];
                for (weight, (own, lane)) in weights.iter_mut().zip(each) {
                    *weight = simd.splat(own[..layer.columns][column as usize].0[lane % LANES]);
                }
                for side in 0..N {
                    let mut total = simd.load(&sum[side]);
                    for at in 0..GROUP {
                        total = times[at][side].mul_add(weights[at], total);
                    }
                    sum[side] = total.store();
                }
            }
        }
        for side in 0..N {
            (sums.constant[side], sums.noise[side]) = (constant[side].store(), noise[side].store());
        }
    }
}

/// More than the share of a sum of sizes that this many roundings of each term can move it by, even
/// though the sum, of this many `terms`, is itself rounded.
pub(super) fn share(roundings: usize, terms: usize) -> f32 {
    let compounding = 3.0 * UNIT * (roundings + terms + 8) as f32;
    if compounding < 0.5 { roundings as f32 * UNIT / (1.0 - compounding) } else { LARGEST }
}

//! The forward pass of a dense network.
//!
//! Most ReLU outputs are zero: about three in four in ACAS Xu. So a row's sums stay in registers
//! and only its nonzero inputs are visited, which is less work than any dense product. A tile of
//! rows goes through one layer at a time, so that the layer's weights stay in the L1 cache.

use super::layer::Layer;
use crate::simd::{LANES, Lanes, Simd, Vector, dispatch};

/// The vectors of sums that are held in registers at once.
const VECTORS: usize = 7;
const PANEL: usize = VECTORS * LANES;
const TILE_ROWS: usize = 32;

/// [`PANEL`] neighbouring values of one row, with a bit for each that is not zero.
#[derive(Clone, Copy, Default)]
struct Panel {
    values: [Lanes; VECTORS],
    nonzero: u64,
}

/// A layer, cut into panels of outputs.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Packed {
    panels: Vec<PanelWeights>,
    inputs: usize,
    outputs: usize,
    relu: bool,
}

#[derive(Clone, Debug, PartialEq)]
struct PanelWeights {
    biases: [Lanes; VECTORS],
    by_input: Vec<[Lanes; VECTORS]>,
}

impl Packed {
    pub fn new(layer: &Layer) -> Self {
        let outputs = layer.biases.len();
        let panel = |first: usize| {
            let gather = |value: &dyn Fn(usize) -> f32| {
                std::array::from_fn(|v| Lanes::padded((first + v * LANES..outputs).map(value)))
            };
            let weights = |input| gather(&|output| layer.weights[output * layer.inputs + input]);
            PanelWeights {
                biases: gather(&|output| layer.biases[output]),
                by_input: (0..layer.inputs).map(weights).collect(),
            }
        };
        let panels = (0..outputs).step_by(PANEL).map(panel).collect();
        Self { panels, inputs: layer.inputs, outputs, relu: layer.relu }
    }
}

/// Takes `rows` through `layers`, of which there is at least one.
pub(super) fn run(layers: &[Packed], rows: &[f32]) -> Vec<f32> {
    let (inputs, outputs) = (layers[0].inputs, layers[layers.len() - 1].outputs);
    let widest = layers.iter().map(|layer| layer.outputs).fold(inputs, usize::max);
    let stride = widest.div_ceil(PANEL);
    let count = rows.len() / inputs;
    let mut from = vec![Panel::default(); stride * count.min(TILE_ROWS)];
    let mut to = from.clone();
    let mut results = Vec::with_capacity(count * outputs);
    for tile in rows[..count * inputs].chunks(TILE_ROWS * inputs) {
        let used = tile.len() / inputs * stride;
        for (row, panels) in tile.chunks(inputs).zip(from.chunks_mut(stride)) {
            for (row, panel) in row.chunks(PANEL).zip(panels) {
                panel.nonzero = (1 << row.len()) - 1;
                for (i, &x) in row.iter().enumerate() {
                    panel.values[i / LANES].0[i % LANES] = x;
                }
            }
        }
        for layer in layers {
            dispatch!(apply(layer, &from[..used], &mut to[..used], stride));
            std::mem::swap(&mut from, &mut to);
        }
        for panels in from[..used].chunks(stride) {
            let value = |i: usize| panels[i / PANEL].values[i % PANEL / LANES].0[i % LANES];
            results.extend((0..outputs).map(value));
        }
    }
    results
}

/// Takes each row of `from` through `layer`. Rows are `stride` panels apart.
#[inline(always)]
fn apply<S: Simd>(simd: S, layer: &Packed, from: &[Panel], to: &mut [Panel], stride: usize) {
    for (number, weights) in layer.panels.iter().enumerate() {
        let narrow = layer.outputs - number * PANEL <= LANES;
        for (row, result) in from.chunks_exact(stride).zip(to.chunks_exact_mut(stride)) {
            if narrow {
                fill::<S, 1>(simd, weights, layer.relu, row, &mut result[number]);
            } else {
                fill::<S, VECTORS>(simd, weights, layer.relu, row, &mut result[number]);
            }
        }
    }
}

/// Computes the first `N` vectors of one panel of one row.
#[inline(always)]
fn fill<S: Simd, const N: usize>(
    simd: S,
    weights: &PanelWeights,
    relu: bool,
    row: &[Panel],
    result: &mut Panel,
) {
    let zero = simd.splat(0.0);
    let mut sums = [zero; N];
    for (sum, bias) in sums.iter_mut().zip(&weights.biases) {
        *sum = simd.load(bias);
    }
    for (panel, by_input) in row.iter().zip(weights.by_input.chunks(PANEL)) {
        let values: &[f32; PANEL] = bytemuck::cast_ref(&panel.values);
        let mut pending = panel.nonzero;
        // With no bit left this is 64, which is past every panel.
        while let Some(weights) = by_input.get(pending.trailing_zeros() as usize) {
            let input = pending.trailing_zeros() as usize;
            pending &= pending - 1;
            let x = simd.splat(values[input]);
            for (sum, weight) in sums.iter_mut().zip(weights) {
                *sum = *sum + x * simd.load(weight);
            }
        }
    }
    let floor = if relu { zero } else { simd.splat(f32::NEG_INFINITY) };
    let mut nonzero = 0;
    for (v, &sum) in sums.iter().enumerate() {
        let value = floor.max(sum);
        result.values[v] = value.store();
        nonzero |= u64::from(value.nonzero()) << (v * LANES);
    }
    result.nonzero = nonzero;
}

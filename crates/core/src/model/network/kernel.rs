//! The forward pass of a dense network.
//!
//! Most ReLU outputs are zero: about three in four in ACAS Xu. So a row's sums stay in registers
//! and only its nonzero inputs are visited, which is less work than any dense product. A tile of
//! rows goes through one layer at a time, so that the layer's weights stay in the L1 cache.

use fearless_simd::prelude::*;

use super::layer::Layer;
use crate::simd::{LANES, Line, Simd, dispatch_wide};

/// The sums that are held in registers at once: seven of AVX2's sixteen.
const PANEL: usize = 56;
const TILE_ROWS: usize = 32;

/// A panel's values, then zeros up to a whole register of any width.
type Padded = [Line; 4];

fn values(lines: &Padded) -> &[f32; 64] {
    bytemuck::cast_ref(lines)
}

fn values_mut(lines: &mut Padded) -> &mut [f32; 64] {
    bytemuck::cast_mut(lines)
}

/// [`PANEL`] neighbouring values of one row, with a bit for each that is not zero.
#[derive(Clone, Copy, Default)]
struct Panel {
    values: Padded,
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
    biases: Padded,
    by_input: Vec<Padded>,
}

impl Packed {
    pub fn new(layer: &Layer) -> Self {
        let outputs = layer.biases.len();
        let panel = |first: usize| {
            let gather = |value: &dyn Fn(usize) -> f32| {
                let mut padded = Padded::default();
                let slots = values_mut(&mut padded)[..PANEL].iter_mut();
                slots.zip(first..outputs).for_each(|(slot, output)| *slot = value(output));
                padded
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
    let mut results = vec![0.0; count * outputs];
    for (tile, results) in
        rows.chunks(TILE_ROWS * inputs).zip(results.chunks_mut(TILE_ROWS * outputs))
    {
        let used = tile.len() / inputs * stride;
        // A column at a time, since rows are often too short to repay a loop of their own.
        for input in 0..inputs {
            let (number, slot) = (input / PANEL, input % PANEL);
            for (row, panels) in tile.chunks_exact(inputs).zip(from.chunks_exact_mut(stride)) {
                values_mut(&mut panels[number].values)[slot] = row[input];
                panels[number].nonzero = u64::MAX;
            }
        }
        for layer in layers {
            dispatch_wide!(apply(layer, &from[..used], &mut to[..used], stride));
            std::mem::swap(&mut from, &mut to);
        }
        for output in 0..outputs {
            let (number, slot) = (output / PANEL, output % PANEL);
            for (row, panels) in results.chunks_exact_mut(outputs).zip(from.chunks_exact(stride)) {
                row[output] = values(&panels[number].values)[slot];
            }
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
                fill::<S, LANES>(simd, weights, layer.relu, row, &mut result[number]);
            } else {
                fill::<S, PANEL>(simd, weights, layer.relu, row, &mut result[number]);
            }
        }
    }
}

/// Computes the first `N` values of one panel of one row.
#[inline(always)]
fn fill<S: Simd, const N: usize>(
    simd: S,
    weights: &PanelWeights,
    relu: bool,
    row: &[Panel],
    result: &mut Panel,
) {
    let width = S::f32s::LEN;
    let floor = S::f32s::splat(simd, if relu { 0.0 } else { f32::NEG_INFINITY });
    // No register holds fewer than four values.
    let sums = &mut [floor; PANEL / 4][..N.div_ceil(width)];
    for (sum, biases) in sums.iter_mut().zip(values(&weights.biases).chunks_exact(width)) {
        *sum = S::f32s::from_slice(simd, biases);
    }
    for (panel, by_input) in row.iter().zip(weights.by_input.chunks(PANEL)) {
        let mut pending = panel.nonzero;
        // With no bit left this is 64, which is past every panel.
        while let Some(weights) = by_input.get(pending.trailing_zeros() as usize) {
            let x = values(&panel.values)[pending.trailing_zeros() as usize];
            pending &= pending - 1;
            for (sum, weights) in sums.iter_mut().zip(values(weights).chunks_exact(width)) {
                *sum += S::f32s::from_slice(simd, weights) * x;
            }
        }
    }
    let (mut nonzero, slots) = (0, values_mut(&mut result.values).chunks_exact_mut(width));
    for (number, (&sum, slots)) in sums.iter().zip(slots).enumerate() {
        let value = floor.simd_gt(sum).select(floor, sum);
        value.store_slice(slots);
        nonzero |= value.simd_ne(0.0).to_bitmask() << (number * width);
    }
    result.nonzero = nonzero;
}

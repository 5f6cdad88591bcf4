//! The forward pass of a dense network.
//!
//! Most ReLU outputs are zero: about three in four in ACAS Xu. So a row's sums stay in registers
//! and only its nonzero inputs are visited, which is less work than any dense product. A tile of
//! rows goes through one block of a layer's weights at a time, which thus stays in the L1 cache.
//!
//! A narrow network would leave much of a register unused. There each lane is another row.
//!
//! Products are not fused with the sums. That would be faster, but processors without the
//! instruction, and the C export, could then give the same bits only very slowly.

use fearless_simd::prelude::*;

use super::layer::Layer;
use crate::simd::{LANES, Line, Simd, dispatch_wide};

/// The sums that are held in registers at once: eight of AVX2's sixteen.
const PANEL: usize = 64;
const TILE_ROWS: usize = 128;

/// A block of no more weights than this is done sooner than its zeros are skipped.
const FEW_WEIGHTS: usize = 320;

/// A network with no wider layer takes this many rows or more a column at a time.
const NARROW: usize = 40;
const MANY_ROWS: usize = 16;

/// A panel's values, and zeros after the last.
type Padded = [Line; 4];

fn values(lines: &Padded) -> &[f32; PANEL] {
    bytemuck::cast_ref(lines)
}

fn values_mut(lines: &mut Padded) -> &mut [f32; PANEL] {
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
                let slots = values_mut(&mut padded).iter_mut();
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
    let count = rows.len() / inputs;
    if widest <= NARROW && count >= MANY_ROWS {
        return run_by_column(layers, rows, widest);
    }
    let mut from = vec![Panel::default(); widest.div_ceil(PANEL) * count.min(TILE_ROWS)];
    let mut to = from.clone();
    let mut results = vec![0.0; count * outputs];
    for (tile, results) in
        rows.chunks(TILE_ROWS * inputs).zip(results.chunks_mut(TILE_ROWS * outputs))
    {
        let count = tile.len() / inputs;
        // A column at a time, since rows are often too short to repay a loop of their own.
        for input in 0..inputs {
            for (row, panel) in tile.chunks_exact(inputs).zip(&mut from[input / PANEL * count..]) {
                values_mut(&mut panel.values)[input % PANEL] = row[input];
                panel.nonzero = u64::MAX >> (63 - input % PANEL);
            }
        }
        for layer in layers {
            dispatch_wide!(apply(layer, &from, &mut to, count));
            std::mem::swap(&mut from, &mut to);
        }
        for output in 0..outputs {
            let panels = &from[output / PANEL * count..];
            for (row, panel) in results.chunks_exact_mut(outputs).zip(panels) {
                row[output] = values(&panel.values)[output % PANEL];
            }
        }
    }
    results
}

/// Takes `rows` rows through `layer`. The first panels of all rows come first, then the second.
#[inline(always)]
fn apply<S: Simd>(simd: S, layer: &Packed, from: &[Panel], to: &mut [Panel], rows: usize) {
    for (number, (weights, to)) in layer.panels.iter().zip(to.chunks_exact_mut(rows)).enumerate() {
        let blocks = weights.by_input.chunks(PANEL).zip(from.chunks_exact(rows));
        for (block, (by_input, from)) in blocks.enumerate() {
            let start = (block == 0).then_some(&weights.biases);
            let relu = layer.relu && (block + 1) * PANEL >= layer.inputs;
            match layer.outputs - number * PANEL {
                0..=8 => add::<S, 8>(simd, start, by_input, relu, from, to),
                9..=16 => add::<S, 16>(simd, start, by_input, relu, from, to),
                17..=32 => add::<S, 32>(simd, start, by_input, relu, from, to),
                33..=56 => add::<S, 56>(simd, start, by_input, relu, from, to),
                _ => add::<S, PANEL>(simd, start, by_input, relu, from, to),
            }
        }
    }
}

/// Adds what one panel of inputs gives to the first `N` sums of one panel of outputs, in each row.
/// The sums go on from `start`, or else from what they are.
#[inline(always)]
fn add<S: Simd, const N: usize>(
    simd: S,
    start: Option<&Padded>,
    by_input: &[Padded],
    relu: bool,
    from: &[Panel],
    to: &mut [Panel],
) {
    let width = S::f32s::LEN;
    let floor = S::f32s::splat(simd, if relu { 0.0 } else { f32::NEG_INFINITY });
    let is_dense = by_input.len() * N <= FEW_WEIGHTS;
    for (panel, result) in from.iter().zip(to) {
        // No register holds fewer than four values.
        let sums = &mut [floor; PANEL / 4][..N.div_ceil(width)];
        let start = values(start.unwrap_or(&result.values));
        for (sum, start) in sums.iter_mut().zip(start.chunks_exact(width)) {
            *sum = S::f32s::from_slice(simd, start);
        }
        if is_dense {
            for (weights, &x) in by_input.iter().zip(values(&panel.values)) {
                add_multiple(simd, sums, weights, x);
            }
        } else {
            let mut pending = panel.nonzero;
            // With no bit left this is 64, which is past every panel.
            while let Some(weights) = by_input.get(pending.trailing_zeros() as usize) {
                let x = values(&panel.values)[pending.trailing_zeros() as usize];
                pending &= pending - 1;
                add_multiple(simd, sums, weights, x);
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
}

#[inline(always)]
fn add_multiple<S: Simd>(simd: S, sums: &mut [S::f32s], weights: &Padded, x: f32) {
    for (sum, weights) in sums.iter_mut().zip(values(weights).chunks_exact(S::f32s::LEN)) {
        *sum += S::f32s::from_slice(simd, weights) * x;
    }
}

/// The same as [`run`], where a panel holds one neuron's values in neighbouring rows.
fn run_by_column(layers: &[Packed], rows: &[f32], widest: usize) -> Vec<f32> {
    let (inputs, outputs) = (layers[0].inputs, layers[layers.len() - 1].outputs);
    let mut from = vec![Padded::default(); widest.next_multiple_of(LANES)];
    let mut to = from.clone();
    let mut results = vec![0.0; rows.len() / inputs * outputs];
    for (tile, results) in rows.chunks(PANEL * inputs).zip(results.chunks_mut(PANEL * outputs)) {
        for (input, column) in from[..inputs].iter_mut().enumerate() {
            let slots = values_mut(column).iter_mut();
            slots.zip(tile.chunks_exact(inputs)).for_each(|(slot, row)| *slot = row[input]);
        }
        for layer in layers {
            dispatch_wide!(apply_by_column(layer, &from, &mut to, tile.len() / inputs));
            std::mem::swap(&mut from, &mut to);
        }
        for (output, column) in from[..outputs].iter().enumerate() {
            let rows = results.chunks_exact_mut(outputs);
            rows.zip(values(column)).for_each(|(row, &value)| row[output] = value);
        }
    }
    results
}

#[inline(always)]
fn apply_by_column<S: Simd>(
    simd: S,
    layer: &Packed,
    from: &[Padded],
    to: &mut [Padded],
    rows: usize,
) {
    let (width, PanelWeights { biases, by_input }) = (S::f32s::LEN, &layer.panels[0]);
    let floor = S::f32s::splat(simd, if layer.relu { 0.0 } else { f32::NEG_INFINITY });
    for (first, to) in (0..layer.outputs).step_by(LANES).zip(to.chunks_exact_mut(LANES)) {
        for row in (0..rows).step_by(width) {
            let mut sums = [floor; LANES];
            for (sum, &bias) in sums.iter_mut().zip(&values(biases)[first..][..LANES]) {
                *sum = S::f32s::splat(simd, bias);
            }
            for (weights, column) in by_input.iter().zip(from) {
                let x = S::f32s::from_slice(simd, &values(column)[row..][..width]);
                for (sum, &weight) in sums.iter_mut().zip(&values(weights)[first..][..LANES]) {
                    *sum += x * weight;
                }
            }
            for (sum, column) in sums.into_iter().zip(&mut *to) {
                let value = floor.simd_gt(sum).select(floor, sum);
                value.store_slice(&mut values_mut(column)[row..][..width]);
            }
        }
    }
}

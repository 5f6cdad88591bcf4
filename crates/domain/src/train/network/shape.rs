//! Making a network to train: a new one, or one that has been trained before.

use acasxu_core::model::Scaling;
use acasxu_core::model::network::{DenseNetwork, Layer, Port};
use acasxu_core::random::Random;
use acasxu_core::{Error, ErrorKind, NetworkModel, Predictor, Result};
use rand::Rng;

/// The optimiser's work on a layer grows with the cube of its width.
pub(super) const WIDEST: usize = 512;

/// Layers from the first of `widths` to the last, at the scale of He et al. (2015).
pub(super) fn random_layers(widths: &[usize], random: &mut Random) -> Vec<Layer> {
    let layer = |(number, pair): (usize, &[usize])| {
        let (inputs, relu) = (pair[0], number + 2 < widths.len());
        let mut values = |count, most: f32| {
            Vec::from_iter((0..count).map(|_| most * (2.0 * random.r#gen::<f32>() - 1.0)))
        };
        let most = ((if relu { 6.0 } else { 1.0 }) / inputs as f32).sqrt();
        // The first layer's kinks are spread over the inputs, and do not all cross their middle.
        let biases = values(pair[1], if number == 0 { 1.0 } else { 0.1 });
        Layer { inputs, weights: values(inputs * pair[1], most), biases, relu }
    };
    widths.windows(2).enumerate().map(layer).collect()
}

pub(super) fn layers_of(network: &NetworkModel) -> Result<&[Layer]> {
    let dense = network.dense().map(DenseNetwork::layers);
    dense.filter(|all| all.iter().all(|layer| layer.biases.len() <= WIDEST)).ok_or_else(|| {
        Error::new(format!("only dense ReLU layers of up to {WIDEST} neurons can be trained"))
            .of_kind(ErrorKind::Unsupported)
            .fix(
                "train it in your own code as a `command` learner, with `sample.rounds` to give \
                 that rows around its counterexamples",
            )
    })
}

/// A network of these parts, with as many outputs as `like` and of its kind.
pub(super) fn rebuilt(
    layers: Vec<Layer>,
    inputs: &[Port],
    outputs: &[Port],
    like: &NetworkModel,
) -> Result<NetworkModel> {
    let units = inputs.iter().map(|port| (port.scaling, port.limits));
    let places = outputs.iter().map(|port| (port.position, port.scaling));
    Ok(NetworkModel::of_layers(layers)?
        .with_units(units, Scaling::NONE)?
        .with_inputs_at(inputs.iter().map(|port| (port.position, Scaling::NONE)))
        .with_outputs_at(places, like.outputs(), like.kind()))
}

/// The `network` with those of the `wanted` outputs that it lacks. Each is the mean of the others,
/// and `handicap` more, so that it is never the lowest.
pub(super) fn with_outputs(
    network: &NetworkModel,
    wanted: impl Iterator<Item = usize>,
    handicap: f64,
) -> Result<NetworkModel> {
    let (mut layers, mut ports) = (layers_of(network)?.to_vec(), network.output_ports().to_vec());
    let (last, count, absent) =
        (layers.last_mut().expect("it has one"), ports.len(), network.absent());
    for position in wanted.filter(|&position| absent[position]) {
        let mean = |values: &[f32], step| values.iter().step_by(step).take(count).sum::<f32>();
        for input in 0..last.inputs {
            last.weights.push(mean(&last.weights[input..], last.inputs) / count as f32);
        }
        last.biases.push(
            mean(&last.biases, 1) / count as f32 + (handicap / ports[0].scaling.range) as f32,
        );
        ports.push(Port { position, ..ports[0] });
    }
    rebuilt(layers, network.input_ports(), &ports, network)
}

/// The `network` with outputs that sum to zero. No label says what scores have in common, so that
/// part drifts in training, and could break a bound that was meant for costs.
pub(super) fn centred(network: &NetworkModel) -> Result<NetworkModel> {
    let mut layers = layers_of(network)?.to_vec();
    let Layer { inputs, weights, biases, .. } = layers.last_mut().expect("it has one");
    let centre = |values: &mut [f32], step: usize| {
        let own = values.iter().step_by(step);
        let mean = own.clone().sum::<f32>() / own.len() as f32;
        values.iter_mut().step_by(step).for_each(|value| *value -= mean);
    };
    (0..*inputs).for_each(|input| centre(&mut weights[input..], *inputs));
    centre(biases, 1);
    rebuilt(layers, network.input_ports(), network.output_ports(), network)
}

/// The same function, with each input and each layer's values of about size 1 on `rows`. One
/// learning rate then suits a network from anywhere. The factors are powers of two, which are exact.
pub(super) fn balanced(network: &NetworkModel, rows: &[f64]) -> Result<NetworkModel> {
    let mut layers = layers_of(network)?.to_vec();
    let [mut inputs, mut outputs] = [network.input_ports(), network.output_ports()].map(Vec::from);
    let inside = |row: &[f64]| Vec::from_iter(inputs.iter().map(|at| at.inside(row[at.position])));
    let mut values = Vec::from_iter(rows.chunks(inputs.len()).flat_map(inside));
    let size_of = |input| size(values[input..].iter().step_by(inputs.len()));
    let mut sizes = Vec::from_iter((0..inputs.len()).map(size_of));
    inputs.iter_mut().zip(&sizes).for_each(|(port, &size)| port.scaling.range *= f64::from(size));
    for layer in &mut layers {
        values = DenseNetwork::new(vec![layer.clone()])?.run(&values);
        let own = size(values.iter());
        let weights = layer.weights.iter_mut().zip(sizes.iter().cycle());
        weights.for_each(|(weight, input)| *weight *= input / own);
        layer.biases.iter_mut().for_each(|bias| *bias /= own);
        sizes = vec![own];
    }
    outputs.iter_mut().for_each(|port| port.scaling.range *= f64::from(sizes[0]));
    rebuilt(layers, &inputs, &outputs, network)
}

/// The power of two that is nearest to the root mean square of `values`.
fn size<'a>(values: impl ExactSizeIterator<Item = &'a f32>) -> f32 {
    let count = values.len() as f64;
    let square = values.map(|&value| f64::from(value * value)).sum::<f64>() / count;
    if square.is_normal() { libm::exp2((libm::log2(square) / 2.0).round()) as f32 } else { 1.0 }
}

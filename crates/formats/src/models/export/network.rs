//! Writing a dense network. Where a format lacks something, the layers are rearranged in ways that
//! change no rounding, so that every file is the same function.

use acasxu_core::model::Scaling;
use acasxu_core::model::network::{Layer, Port};
use acasxu_core::{NetworkModel, Predictor, Result, random};
use rand::Rng;

use super::{Target, another_function, nnet};
use crate::models::content::{Content, ReadOptions};
use crate::models::dense::{DenseSource, NetworkFacts};
use crate::models::recognise::parse_model;
use crate::models::source::unsupported;
use crate::models::{native, onnx};

const PROBES: usize = 256;

/// The file for `network`, whose inputs and outputs `facts` name, and what it reads back as.
pub fn export_network(
    network: &NetworkModel,
    facts: NetworkFacts,
    target: Target,
) -> Result<(Vec<u8>, DenseSource)> {
    let mut source = DenseSource::new(network, facts)?;
    let [mut inputs, mut outputs] = [network.input_ports(), network.output_ports()]
        .map(|ports: &[Port]| Vec::from_iter(ports.iter().map(|port| port.position)));
    if target != Target::Native {
        sort_inputs(&mut source, &mut inputs);
        sort_outputs(&mut source, &mut outputs);
    }
    let bytes = match target {
        Target::Native => native::write_network(&source),
        Target::Onnx => onnx::own_network::write(&source),
        Target::Nnet => {
            fit_to_nnet(&mut source)?;
            nnet::write(&source)
        }
        Target::C => return Err(super::not_read_back()),
        Target::Vote | Target::Silva => {
            return Err(unsupported("it is a neural network, and VoTE and Silva hold only trees")
                .fix("write it as native, onnx or nnet"));
        }
    };
    validate(network, &source, [&inputs, &outputs], &bytes)?;
    Ok((bytes, source))
}

/// `bytes` must be exactly `written`, whose inputs and outputs have these `places` in `network`.
fn validate(
    network: &NetworkModel,
    written: &DenseSource,
    [inputs, outputs]: [&[usize]; 2],
    bytes: &[u8],
) -> Result<()> {
    let read = parse_model(bytes, ReadOptions::default());
    let read = read.map_err(|error| error.within("the output cannot be read back"))?;
    let Content::Network(file) = read.1 else { return Err(another_function()) };
    if DenseSource::new(file.dense()?, file.facts())? != *written {
        return Err(another_function());
    }
    // That the rearranged layers are the same function is argued below. This would catch a slip.
    let mut random = random::stream(0, &[]);
    for _ in 0..PROBES {
        let draw = |(scaling, _): &(Scaling, _)| scaling.physical(random.gen_range(-1.0..1.0));
        let (theirs, mut ours) =
            (Vec::from_iter(written.inputs.iter().map(draw)), vec![0.0; inputs.len()]);
        inputs.iter().zip(&theirs).for_each(|(&place, &value)| ours[place] = value);
        let (ours, theirs) = (network.predict_rows(&ours)?, file.dense()?.predict_rows(&theirs)?);
        if outputs.iter().zip(theirs).any(|(&at, y)| ours[at].is_finite() && ours[at] != y) {
            return Err(another_function());
        }
    }
    Ok(())
}

/// Sorts `places`, and gives where each came from.
fn sort(places: &mut [usize]) -> Vec<usize> {
    let mut order = Vec::from_iter(0..places.len());
    order.sort_by_key(|&at| places[at]);
    places.sort_unstable();
    order
}

fn picked<T: Clone>(items: &[T], order: &[usize]) -> Vec<T> {
    order.iter().filter_map(|&at| items.get(at).cloned()).collect()
}

/// A layer that hands input `i` on to neuron `order[i]`.
fn handing_on(order: &[usize]) -> Layer {
    let weights = (0..order.len()).flat_map(|to| order.iter().map(move |&at| f32::from(at == to)));
    let (inputs, biases) = (order.len(), vec![0.0; order.len()]);
    Layer { inputs, weights: weights.collect(), biases, relu: false }
}

/// Moving the first layer's columns would change the order of its sums, so a new layer is added.
fn sort_inputs(source: &mut DenseSource, places: &mut [usize]) {
    let order = sort(places);
    if !order.is_sorted() {
        source.layers.insert(0, handing_on(&order));
        source.inputs = picked(&source.inputs, &order);
        source.facts.input_names = picked(&source.facts.input_names, &order);
    }
}

fn sort_outputs(source: &mut DenseSource, places: &mut [usize]) {
    let (order, last) = (sort(places), last_layer(&mut source.layers));
    last.weights = picked(&Vec::from_iter(last.weights.chunks(last.inputs)), &order).concat();
    last.biases = picked(&last.biases, &order);
    source.outputs = picked(&source.outputs, &order);
    source.facts.labels = picked(&source.facts.labels, &order);
}

fn last_layer(layers: &mut [Layer]) -> &mut Layer {
    layers.last_mut().expect("a network has a layer")
}

fn fit_to_nnet(source: &mut DenseSource) -> Result<()> {
    let DenseSource { layers, outputs, .. } = source;
    if outputs.iter().any(|scaling| *scaling != outputs[0]) {
        return Err(unsupported("each output has its own scaling, and .nnet has one for all")
            .fix("write it as native or onnx"));
    }
    if last_layer(layers).relu {
        layers.push(handing_on(&Vec::from_iter(0..outputs.len())));
    }
    // Many readers leave out the outputs' scaling, so it must not decide which output wins.
    if outputs[0].range < 0.0 {
        let Layer { weights, biases, .. } = last_layer(layers);
        weights.iter_mut().chain(biases).for_each(|value| *value = -*value);
        outputs.iter_mut().for_each(|scaling| scaling.range = -scaling.range);
    }
    // x is relu(x) - relu(-x). One of the two is zero, so the next layer's sums stay as they were.
    let both_signs = |values: &[f32], width: usize| -> Vec<f32> {
        let both = values.chunks(width).flat_map(|part| [(part, 1.0), (part, -1.0)]);
        both.flat_map(|(part, sign)| part.iter().map(move |value| sign * value)).collect()
    };
    for at in 1..layers.len() {
        if let [layer @ Layer { relu: false, .. }, next] = &mut layers[at - 1..=at] {
            layer.weights = both_signs(&layer.weights, layer.inputs);
            (layer.biases, layer.relu) = (both_signs(&layer.biases, 1), true);
            (next.weights, next.inputs) = (both_signs(&next.weights, 1), 2 * next.inputs);
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use acasxu_core::{Interval, OutputKind};

    use super::*;

    /// It has all that a format may lack: other orders, an absent output, limits, a negative range,
    /// and a ReLU wherever `relus` say.
    fn awkward(relus: [bool; 3]) -> NetworkModel {
        let mut random = random::stream(1, &[]);
        let mut values = |count| (0..count).map(|_| random.gen_range(-1.0..1.0)).collect();
        let layer = |((inputs, outputs), relu)| Layer {
            inputs,
            weights: values(inputs * outputs),
            biases: values(outputs),
            relu,
        };
        let layers = [(3, 7), (7, 6), (6, 3)].into_iter().zip(relus).map(layer).collect();
        let units = (1..4).map(|n| Scaling { mean: 0.1 * f64::from(n), range: 3.3 / f64::from(n) });
        let limits = [Interval::new(-1.0, 0.7), Interval::FINITE, Interval::FINITE];
        let network = NetworkModel::of_layers(layers).unwrap();
        let network = network.with_units(units.zip(limits), Scaling { mean: 0.3, range: 7.1 });
        network
            .unwrap()
            .with_inputs_at([2, 0, 1].map(|at| (at, Scaling::NONE)).into_iter())
            .with_outputs_at(
                [3, 0, 1].map(|at| (at, Scaling::NEGATION)).into_iter(),
                4,
                OutputKind::Scores,
            )
    }

    #[test]
    fn other_formats_have_the_models_order_and_its_very_outputs() {
        let names = |text: &str| Vec::from_iter(text.chars().map(String::from));
        let facts =
            NetworkFacts { input_names: names("xyz"), labels: names("abcd"), ..Default::default() };
        let rows = Vec::from_iter((0..300).map(|n| 2.0 * f64::from(n).sin()));
        for relus in [[true, true, false], [false, false, false], [false, true, true]] {
            let network = awkward(relus);
            let mut expected = network.predict_rows(&rows).unwrap();
            expected.retain(|cost| cost.is_finite());
            for target in [Target::Onnx, Target::Nnet] {
                let (_, file) = export_network(&network, facts.clone(), target).unwrap();
                assert_eq!(file.network().unwrap().predict_rows(&rows).unwrap(), expected);
                assert_eq!([file.facts.input_names, file.facts.labels], ["xyz", "abd"].map(names));
            }
        }
    }

    #[test]
    fn a_faulty_writer_and_a_faulty_rearrangement_are_caught() {
        let network = awkward([true, true, false]);
        let right = DenseSource::new(&network, NetworkFacts::default()).unwrap();
        let mut wrong = right.clone();
        wrong.layers[2].biases[0] += 1e-3;
        let check = |written, file| {
            validate(&network, written, [&[2, 0, 1], &[3, 0, 1]], &native::write_network(file))
        };
        assert!(check(&right, &right).is_ok());
        assert!(check(&right, &wrong).is_err() && check(&wrong, &wrong).is_err());
    }
}

//! Small networks and properties of them.

use rand::Rng;

use crate::model::Predictor;
use crate::model::network::{Layer, NetworkModel};
use crate::property::{Case, Condition, Inequality, Property};
use crate::random::Random;
use crate::space::InputBox;

pub fn layer(inputs: usize, weights: &[f32], biases: &[f32], relu: bool) -> Layer {
    Layer { inputs, weights: weights.to_vec(), biases: biases.to_vec(), relu }
}

pub fn random_layers(widths: &[usize], size: f32, random: &mut Random) -> Vec<Layer> {
    let mut values = |count| Vec::from_iter((0..count).map(|_| random.gen_range(-size..size)));
    let each = widths.windows(2).enumerate();
    each.map(|(at, w)| layer(w[0], &values(w[0] * w[1]), &values(w[1]), at + 2 < widths.len()))
        .collect()
}

pub fn at_least(output: usize, bound: f64) -> Inequality {
    Inequality { terms: vec![(output, -1.0)], bound: -bound, strict: false }
}

pub fn property(
    model: &NetworkModel,
    sides: &[[f64; 2]],
    clauses: Vec<Vec<Inequality>>,
) -> Property {
    let inputs = InputBox::new(sides.iter().map(|&side| side.into()));
    let case = Case { inputs, violation: Condition { clauses } };
    Property::from_cases("p".into(), vec![case], model.outputs()).unwrap()
}

/// The outputs with each sum taken in a random order, and fused or not.
pub fn in_any_order(layers: &[Layer], input: &[f32], random: &mut Random) -> Vec<f64> {
    let mut values = input.to_vec();
    for layer in layers {
        let neuron = |(weights, &bias): (&[f32], &f32)| {
            let mut terms =
                Vec::from_iter(weights.iter().copied().zip(values.clone()).chain([(bias, 1.0)]));
            rand::seq::SliceRandom::shuffle(&mut terms[..], random);
            let fused: bool = random.r#gen();
            let sum = terms
                .iter()
                .fold(0.0, |sum, &(w, x)| if fused { w.mul_add(x, sum) } else { sum + w * x });
            if layer.relu { sum.max(0.0) } else { sum }
        };
        values = layer.weights.chunks(layer.inputs).zip(&layer.biases).map(neuron).collect();
    }
    values.into_iter().map(f64::from).collect()
}

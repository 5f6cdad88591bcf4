//! A case's unsafe condition, as one more layer on the network's own outputs.

use std::ops::Range;

use super::stage::LARGEST;
use crate::model::network::{Layer, Port};
use crate::property::{Condition, Inequality};

/// A bias this large outweighs any outputs, so a larger one changes nothing: 2⁷⁰.
const DECISIVE: f64 = (1u128 << 70) as f64;
const _: () = assert!(DECISIVE > LARGEST as f64);

pub(super) struct Goal {
    /// A neuron for each inequality, which is met only if that is at most zero.
    pub layer: Layer,
    /// How far the scaling of the outputs can move each neuron, beside the layer's usual noise.
    pub noise: Vec<f32>,
    /// The neurons of each clause.
    pub clauses: Vec<Range<u32>>,
}

impl Goal {
    /// `violation` must name no absent output.
    pub fn new(violation: &Condition, ports: &[Port]) -> Self {
        let layer = Layer { inputs: ports.len(), weights: vec![], biases: vec![], relu: false };
        let mut goal = Self { layer, noise: Vec::new(), clauses: Vec::new() };
        for clause in &violation.clauses {
            let first = goal.noise.len() as u32;
            clause.iter().for_each(|inequality| goal.push(inequality, ports));
            goal.clauses.push(first..goal.noise.len() as u32);
        }
        goal
    }

    fn push(&mut self, inequality: &Inequality, ports: &[Port]) {
        let mut weights = vec![0.0; ports.len()];
        let (mut bias, mut size) = (-inequality.bound, inequality.bound.abs());
        let mut is_usable = true;
        for (weight, Port { position, scaling, .. }) in weights.iter_mut().zip(ports) {
            for &(_, factor) in inequality.terms.iter().filter(|term| term.0 == *position) {
                is_usable &= *weight == 0.0
                    && (scaling.range.abs() * f64::from(2.0 * LARGEST) + scaling.mean.abs())
                        < 1e300;
                *weight = factor * scaling.range;
                bias += factor * scaling.mean;
                size += factor.abs() * (scaling.mean.abs() + f64::MIN_POSITIVE);
            }
        }
        let scale = weights.iter().fold(1e-250, |most: f64, weight| most.max(weight.abs()));
        let mut noise = size * f64::EPSILON * (inequality.terms.len() + 3) as f64;
        if bias.abs() > DECISIVE * scale && bias.abs() > 2.0 * noise {
            (bias, noise) = (DECISIVE.copysign(bias) * scale, 0.0);
        }
        is_usable &= scale.is_finite() && bias.is_finite();
        let scaled = |value: f64| if is_usable { (value / scale) as f32 } else { 0.0 };
        self.layer.weights.extend(weights.into_iter().map(scaled));
        self.layer.biases.push(scaled(bias));
        self.noise.push(if is_usable { scaled(noise) } else { f32::INFINITY });
    }
}

//! Several chains of layers on the same inputs, as one chain that gives all their outputs.

use acasxu_core::model::network::Layer;
use acasxu_core::{Result, limits};

type Chain = Vec<Layer<f64>>;

/// The outputs of `first`, and then those of `second`. Layers that both start with are shared.
pub(super) fn beside(mut first: Chain, mut second: Chain) -> Result<Chain> {
    let shared = first.iter().zip(&second).take_while(|(a, b)| a == b).count();
    let depth = first.len().max(second.len()).max(shared + 1);
    for chain in [&mut first, &mut second] {
        while chain.len() < depth {
            chain.push(identity(chain[chain.len() - 1].biases.len())?);
        }
    }
    let mut heads = [first.split_off(shared), second.split_off(shared)];
    // A last layer's ReLU cannot be undone by a later one, so there must be a later one.
    if heads[0][depth - shared - 1].relu != heads[1][depth - shared - 1].relu {
        for head in &mut heads {
            head.push(identity(head[head.len() - 1].biases.len())?);
        }
    }
    for at in 0..heads[0].len() {
        if heads[0][at].relu != heads[1][at].relu {
            let linear = usize::from(heads[0][at].relu);
            rectify(&mut heads[linear], at);
        }
        let [a, b] = [&heads[0][at], &heads[1][at]];
        // The first layers of the heads take the same values, and later ones each their own.
        let (offset, inputs) =
            if at == 0 { (0, a.inputs) } else { (a.inputs, a.inputs + b.inputs) };
        let biases = [&a.biases[..], &b.biases].concat();
        let before: usize = first.iter().map(|layer| layer.weights.len()).sum();
        limits::WEIGHTS.check(before + inputs * biases.len())?;
        let mut weights = vec![0.0; inputs * biases.len()];
        let rows = [(a, 0), (b, offset)].into_iter().flat_map(|(layer, offset)| {
            layer.weights.chunks(layer.inputs).map(move |row| (row, offset))
        });
        for (joined, (row, offset)) in weights.chunks_mut(inputs).zip(rows) {
            joined[offset..][..row.len()].copy_from_slice(row);
        }
        first.push(Layer { inputs, weights, biases, relu: a.relu });
    }
    Ok(first)
}

fn identity(width: usize) -> Result<Layer<f64>> {
    limits::WEIGHTS.check(width * width)?;
    let weights = (0..width * width).map(|at| f64::from(at / width == at % width)).collect();
    Ok(Layer { inputs: width, weights, biases: vec![0.0; width], relu: false })
}

/// Gives the linear layer `at` a ReLU and changes nothing, as `x = relu(x) - relu(-x)` exactly.
fn rectify(chain: &mut Chain, at: usize) {
    let both = |values: &[f64]| [values.to_vec(), values.iter().map(|x| -x).collect()].concat();
    let layer = &mut chain[at];
    (layer.weights, layer.biases, layer.relu) = (both(&layer.weights), both(&layer.biases), true);
    let next = &mut chain[at + 1];
    next.weights = next.weights.chunks(next.inputs).flat_map(both).collect();
    next.inputs *= 2;
}

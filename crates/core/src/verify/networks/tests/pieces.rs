//! The engine against an enumeration of the linear pieces of networks with two inputs.

use super::*;
use crate::model::network::Layer;

/// The two inputs, and the neurons of the latest layer there, in double precision.
#[derive(Clone)]
pub(super) struct Vertex {
    pub input: [f64; 2],
    pub values: Vec<f64>,
}

/// A convex polygon on which the network is linear.
pub(super) type Piece = Vec<Vertex>;

/// The part of `piece` where `height`, which is linear on it, is at least zero.
pub(super) fn clipped(piece: &Piece, height: impl Fn(&[f64]) -> f64) -> Piece {
    let mut part = Vec::new();
    for (a, b) in piece.iter().zip(piece.iter().cycle().skip(1)) {
        let (from, to) = (height(&a.values), height(&b.values));
        part.extend((from >= 0.0).then(|| a.clone()));
        if from * to < 0.0 {
            let between = |(a, b): (&f64, &f64)| a + from / (from - to) * (b - a);
            let input = [0, 1].map(|at| between((&a.input[at], &b.input[at])));
            part.push(Vertex {
                input,
                values: a.values.iter().zip(&b.values).map(between).collect(),
            });
        }
    }
    part
}

/// The pieces of the square from −1 to 1.
fn pieces(layers: &[Layer]) -> Vec<Piece> {
    let corners = [[-1.0, -1.0], [1.0, -1.0], [1.0, 1.0], [-1.0, 1.0]];
    let mut pieces = vec![Vec::from(corners.map(|input| Vertex { input, values: input.into() }))];
    for layer in layers {
        for Vertex { values, .. } in pieces.iter_mut().flatten() {
            let sum = |(weights, &bias): (&[f32], &f32)| {
                let terms = weights.iter().zip(&*values).map(|(&w, x)| f64::from(w) * x);
                f64::from(bias) + terms.sum::<f64>()
            };
            *values = layer.weights.chunks(layer.inputs).zip(&layer.biases).map(sum).collect();
        }
        for neuron in (0..layer.biases.len()).filter(|_| layer.relu) {
            let sides = |piece| [1.0, -1.0].map(|sign| clipped(piece, |z| sign * z[neuron]));
            pieces = pieces.iter().flat_map(sides).filter(|piece| piece.len() > 2).collect();
            pieces
                .iter_mut()
                .flatten()
                .for_each(|at| at.values[neuron] = at.values[neuron].max(0.0));
        }
    }
    pieces
}

/// The share of the square where every inequality of `clause` is met.
fn share(pieces: &[Piece], clause: &[Inequality]) -> f64 {
    let of_piece = |piece: &Piece| {
        let part =
            clause.iter().fold(piece.clone(), |part, each| clipped(&part, |y| each.slack(y)));
        let edges = part.iter().zip(part.iter().cycle().skip(1));
        edges.map(|(a, b)| a.input[0] * b.input[1] - a.input[1] * b.input[0]).sum::<f64>() / 8.0
    };
    pieces.iter().map(of_piece).sum()
}

const SQUARE: [[f64; 2]; 2] = [[-1.0, 1.0]; 2];

fn network(seed: u64) -> (NetworkModel, Vec<Piece>) {
    let layers = random_layers(&[2, 8, 9, 6, 2], 1.0, &mut random::stream(seed, &[]));
    (NetworkModel::of_layers(layers.clone()).unwrap(), pieces(&layers))
}

/// The largest value of `height` where `within` is at least zero.
fn most(pieces: &[Piece], within: impl Fn(&[f64]) -> f64, height: impl Fn(&[f64]) -> f64) -> f64 {
    let vertices = pieces.iter().flat_map(|piece| clipped(piece, &within));
    vertices.map(|at| height(&at.values)).fold(f64::MIN, f64::max)
}

#[test]
fn verdicts_match_on_each_side_of_the_exact_maximum() {
    for seed in 0..40 {
        let (model, pieces) = network(seed);
        // Most often it is the highest first output where the second is above its central value.
        let floor =
            model.predict_rows(&[0.0; 2]).unwrap()[1] - [1e-2, 1e-2, 1e3][seed as usize % 3];
        for (spare, expected) in [(1e-3, "holds"), (-1e-3, "violated")] {
            let peak = most(&pieces, |y| y[1] - floor + spare, |y| y[0]);
            let mut clauses = vec![vec![at_least(0, peak + spare), at_least(1, floor)]];
            let beyond = most(&pieces, |_| 1.0, |y| y[1]) + 1e-3;
            clauses.extend((seed % 2 == 0).then(|| vec![at_least(1, beyond)]));
            assert_eq!(outcome(&model, &SQUARE, clauses).verdict.name(), expected, "{seed}");
        }
    }
}

#[test]
fn ranges_enclose_the_exact_ones_closely() {
    for seed in 0..20 {
        let ((model, pieces), square) = (network(seed), InputBox::new(SQUARE.map(Interval::from)));
        let [lo, hi] = [-1.0, 1.0].map(|s| s * most(&pieces, |_| 1.0, |y| s * (y[0] - 2.0 * y[1])));
        let terms = [(0, 1.0), (1, -2.0)];
        let found =
            output_range(subject(&model), &square, &terms, &VerifyOptions::default()).unwrap();
        assert!(found.is_finished && found.bounds.contains(lo) && found.bounds.contains(hi));
        assert!(found.bounds.width() < found.reached.width() + 0.01, "{seed}: {found:?}");
    }
}

#[test]
fn shares_enclose_the_exact_ones_closely() {
    for seed in 0..12 {
        let (model, pieces) = network(seed);
        let centre = model.predict_rows(&[0.0; 2]).unwrap();
        let clause = Vec::from_iter((0..2).map(|y| at_least(y, centre[y] - 0.01)));
        let (exact, options) = (share(&pieces, &clause), VerifyOptions::default());
        let asked = property(&model, &SQUARE, vec![clause]);
        let found = violations(subject(&model), &asked, &options.with_node_budget(1500));
        let found = found.unwrap().share;
        assert!(found.lo < exact + 1e-9 && exact - 1e-9 < found.hi, "{seed}: {exact} {found:?}");
        assert!(found.width() < 0.1, "{seed}: {found:?}");
    }
}

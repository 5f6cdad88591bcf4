//! Random graphs, constraints and pairs of graphs, against an enumeration of their linear pieces.

use super::pieces::{Piece, Vertex, clipped};
use super::*;
use crate::model::network::{Activation, GraphBuilder, NeuronId};
use crate::property::Property;
use crate::random::Random;
use crate::verify::prove;

/// A value of a graph by its definition. The first two are the coordinates of a square.
struct Node {
    terms: Vec<(usize, f64)>,
    bias: f64,
    activation: Activation,
}

/// A graph as it is built, with the node that each neuron stands for.
struct Both<'a> {
    builder: GraphBuilder,
    nodes: &'a mut Vec<Node>,
    shape: Random,
    /// Moves each weight by up to this much.
    noise: (f32, Random),
}

type Values = (Vec<NeuronId>, Vec<usize>);

impl Both<'_> {
    fn numbers(&mut self, count: usize) -> Vec<f64> {
        let mut number = |_| {
            self.shape.gen_range(-1.0..1.0) + self.noise.0 * self.noise.1.gen_range(-1.0f32..1.0)
        };
        (0..count).map(|at| f64::from(number(at))).collect()
    }

    fn note(&mut self, neurons: Vec<NeuronId>, node: impl Fn(usize) -> Node) -> Values {
        let (first, count) = (self.nodes.len(), neurons.len());
        self.nodes.extend((0..count).map(node));
        (neurons, (first..first + count).collect())
    }

    fn dense(&mut self, from: &Values, width: usize) -> Values {
        let (weights, biases) = (self.numbers(width * from.0.len()), self.numbers(width));
        let sums = self.builder.multiply(&from.0, &weights).unwrap();
        let sums = self.builder.shift(&sums, &biases).unwrap();
        let terms =
            |at| from.1.iter().copied().zip(weights[at * from.0.len()..].iter().copied()).collect();
        self.note(sums, |at| Node {
            terms: terms(at),
            bias: biases[at],
            activation: Activation::Identity,
        })
    }

    fn activated(&mut self, from: &Values) -> Values {
        use Activation::*;
        let kinds =
            [Relu, Relu, Leaky(0.25), Leaky(-0.5), Leaky(2.0), Clip(-0.25, 0.5), Clip(0.125, 9.0)];
        let activation = kinds[self.shape.gen_range(0..kinds.len())];
        let neurons = self.builder.activate(&from.0, std::iter::repeat(activation)).unwrap();
        self.note(neurons, |at| Node { terms: vec![(from.1[at], 1.0)], bias: 0.0, activation })
    }

    fn block(&mut self, from: &Values, inputs: &Values) -> Values {
        let (kind, width) = (self.shape.gen_range(0..5), from.0.len());
        let hidden = self.dense(from, if kind == 0 { width } else { 5 });
        let hidden = self.activated(&hidden);
        let other = match kind {
            0 => hidden,
            1 => self.dense(&hidden, width),
            2 => {
                return (
                    [&hidden.0[1..], &inputs.0].concat(),
                    [&hidden.1[1..], &inputs.1].concat(),
                );
            }
            3 => {
                return (
                    [&hidden.0[..], &hidden.0[..1]].concat(),
                    [&hidden.1[..], &hidden.1[..1]].concat(),
                );
            }
            _ => return hidden,
        };
        let sign = [1.0, -1.0][self.shape.gen_range(0..2)];
        let sums = self.builder.add(&from.0, &other.0, sign < 0.0).unwrap();
        let terms = |at: usize| vec![(from.1[at], 1.0), (other.1[at], sign)];
        self.note(sums, |at| Node { terms: terms(at), bias: 0.0, activation: Activation::Identity })
    }
}

/// A graph of one output on the nodes `inputs`, and the node of that output.
fn graph(seed: u64, noise: f32, inputs: &[usize], nodes: &mut Vec<Node>) -> (NetworkModel, usize) {
    let builder = GraphBuilder::new(inputs.len()).unwrap();
    let (shape, noise) = (random::stream(seed, &[4]), (noise, random::stream(seed, &[5])));
    let mut both = Both { builder, nodes, shape, noise };
    let inputs: Values = ((0..inputs.len() as NeuronId).collect(), inputs.into());
    let mut values = both.dense(&inputs, 4);
    for _ in 0..3 {
        values = both.block(&values, &inputs);
    }
    values = both.dense(&values, 1);
    if seed.is_multiple_of(5) {
        values = both.activated(&values);
    }
    (both.builder.finish(&values.0, false).unwrap(), values.1[0])
}

/// A model and constraints on its inputs, all of which follow from a point of the square.
struct Trial {
    nodes: Vec<Node>,
    model: NetworkModel,
    /// The node of each output, and then of each input.
    row: Vec<usize>,
    constraints: Vec<Inequality>,
    /// The sum to be bounded, on that row.
    terms: Vec<(usize, f64)>,
}

impl Trial {
    fn new(seed: u64) -> Self {
        let plain = |terms| Node { terms, bias: 0.0, activation: Activation::Identity };
        let mut nodes = vec![plain(vec![]), plain(vec![]), plain(vec![(1, -1.0)])];
        let at_most = |terms: &[(usize, f64)], bound| Inequality {
            terms: terms.into(),
            bound,
            strict: false,
        };
        let equal = |terms: &[(usize, f64)], bound| {
            let half = at_most(terms, bound);
            vec![Inequality { strict: false, ..half.negated() }, half]
        };
        let tie = |a, b, sign: f64| equal(&[(a, 1.0), (b, -sign)], 0.0);
        let (first, second, constraints): (&[_], &[_], _) = match seed % 8 {
            0 => (&[0, 1], &[], vec![]),
            1 | 2 => (
                &[0, 1],
                &[],
                vec![at_most(&[(0, 1.0), (1, 2.0)], 0.25), at_most(&[(0, -3.0), (1, 1.0)], 0.5)],
            ),
            3 => (&[0, 1], &[], equal(&[(0, 0.5), (1, 1.0)], 0.25)),
            4 => (&[0, 1], &[0, 1], [tie(0, 2, 1.0), tie(1, 3, 1.0)].concat()),
            5 => (&[0, 1], &[0, 2], [tie(0, 2, 1.0), tie(1, 3, -1.0)].concat()),
            6 => (&[0], &[1], vec![Inequality::at_most(0, 1)]),
            _ => (
                &[0],
                &[1],
                [1.0, -1.0].map(|sign| at_most(&[(0, sign), (1, -sign)], 0.0625)).into(),
            ),
        };
        let (mut model, output) = graph(seed, 0.0, first, &mut nodes);
        let (mut row, mut terms) = (vec![output], vec![(0, 1.0)]);
        if !second.is_empty() {
            let noise = [0.0, 0.01, 0.1][(seed / 8 % 3) as usize];
            let (other, output) =
                graph(seed + u64::from(seed % 56 == 4), noise, second, &mut nodes);
            model = NetworkModel::beside(&[&model, &other]).unwrap();
            row.push(output);
            terms.push((1, -1.0));
        }
        row.extend(first.iter().chain(second));
        if seed % 8 == 2 || seed % 16 == 5 {
            terms.push((row.len() - 1, 0.75));
        }
        Self { nodes, model, row, constraints, terms }
    }

    fn row(&self, values: &[f64]) -> Vec<f64> {
        self.row.iter().map(|&node| values[node]).collect()
    }

    fn sum(&self, row: &[f64]) -> f64 {
        self.terms.iter().map(|&(at, weight)| weight * row[at]).sum()
    }

    fn at_least(&self, bound: f64) -> Condition {
        Condition::of(Inequality {
            terms: self.terms.iter().map(|&(at, w)| (at, -w)).collect(),
            bound: -bound,
            strict: false,
        })
    }

    fn sides(&self) -> Vec<[f64; 2]> {
        vec![[-1.0, 1.0]; self.model.inputs()]
    }

    fn pieces(&self) -> Vec<Piece> {
        let corners = [[-1.0, -1.0], [1.0, -1.0], [1.0, 1.0], [-1.0, 1.0]];
        let mut pieces =
            vec![Vec::from(corners.map(|input| Vertex { input, values: input.into() }))];
        for (number, Node { terms, bias, activation }) in self.nodes.iter().enumerate().skip(2) {
            for Vertex { values, .. } in pieces.iter_mut().flatten() {
                values.push(
                    bias + terms.iter().map(|&(at, weight)| weight * values[at]).sum::<f64>(),
                );
            }
            let (bends, function): (Vec<f64>, &dyn Fn(f64) -> f64) = match *activation {
                Activation::Identity => continue,
                Activation::Relu => (vec![0.0], &|z| z.max(0.0)),
                Activation::Leaky(slope) => (vec![0.0], &move |z| z.max(0.0) + slope * z.min(0.0)),
                Activation::Clip(lo, hi) => (vec![lo, hi], &move |z| z.clamp(lo, hi)),
            };
            for bend in bends {
                let sides = |piece| {
                    [1.0, -1.0].map(|sign| clipped(piece, |z| sign * (z[number] - bend - 1e-13)))
                };
                pieces = pieces.iter().flat_map(sides).filter(|piece| piece.len() > 2).collect();
            }
            pieces
                .iter_mut()
                .flatten()
                .for_each(|at| at.values[number] = function(at.values[number]));
        }
        let outputs = self.model.outputs();
        for each in &self.constraints {
            let height = |values: &[f64]| each.slack(&self.row(values)[outputs..]) + 1e-10;
            pieces = pieces.iter().map(|piece| clipped(piece, height)).collect();
        }
        pieces
    }

    /// The row at which the sum is highest.
    fn peak(&self) -> Vec<f64> {
        let rows = self.pieces().into_iter().flatten().map(|vertex| self.row(&vertex.values));
        rows.max_by(|a, b| self.sum(a).total_cmp(&self.sum(b))).unwrap()
    }

    fn property(&self, bound: f64, singles: bool) -> Property {
        let inputs = InputBox::new(self.sides().into_iter().map(Interval::from));
        let polytope = Polytope::new(self.constraints.clone(), &vec![singles; inputs.len()]);
        let case = Case { inputs, violation: self.at_least(bound) };
        Property::from_related_cases("p".into(), vec![(case, polytope)], self.model.outputs())
            .unwrap()
    }
}

/// `ACASXU_TEST_CASES` asks for more.
fn seeds(usual: u64) -> std::ops::Range<u64> {
    0..std::env::var("ACASXU_TEST_CASES").map_or(usual, |count| count.parse().unwrap())
}

#[test]
fn verdicts_match_on_each_side_of_the_exact_maximum() {
    let options = VerifyOptions::default().with_node_budget(200_000);
    for (seed, trial) in seeds(96).map(|seed| (seed, Trial::new(seed))) {
        let most = trial.sum(&trial.peak());
        for (spare, expected) in [(3e-3, "holds"), (-1e-3, "violated")] {
            let asked = trial.property(most + spare * most.abs().max(1.0), seed % 3 == 0);
            let verdict = verify(subject(&trial.model), &asked, &options).unwrap().verdict;
            assert_eq!(verdict.name(), expected, "{seed}: {verdict:?}");
            if let Verdict::Violated(witness) = verdict {
                assert!(trial.constraints.iter().all(|each| each.is_met(&witness.input)), "{seed}");
            }
        }
    }
}

/// Each input is on or near the faces of the polytope, and meets the condition with nothing to spare.
#[test]
fn no_cell_loses_an_unsafe_input() {
    for (seed, trial) in seeds(160).map(|seed| (seed, Trial::new(seed))) {
        let (polytope, outputs) =
            (Polytope::new(trial.constraints.clone(), &[]), trial.model.outputs());
        let echoed =
            Vec::from_iter(trial.terms.iter().filter_map(|term| term.0.checked_sub(outputs)));
        let model = trial.model.specialised(&polytope.ties(), &echoed).unwrap();
        let whole = InputBox::new(trial.sides().into_iter().map(Interval::from));
        let (interior, random) =
            (Interior::new(&polytope, &whole), &mut random::stream(seed, &[6]));
        let anywhere =
            (0..4).map(|_| Vec::from_iter(whole.iter().map(|_| random.gen_range(-1.2..1.2))));
        for point in anywhere.chain([trial.peak()[outputs..].to_vec()]) {
            let input = interior.near(&point).unwrap();
            let row = [trial.model.predict_rows(&input).unwrap(), input.clone()].concat();
            let goal = trial.at_least(trial.sum(&row) - 1e-14);
            assert!(!is_lost_within(&model, &trial.sides(), &polytope, &goal, &input), "{seed}");
            let bounds = subject(&trial.model).bound_outputs(&InputBox::point(&input));
            assert!(bounds.iter().zip(&row).all(|(bound, &y)| bound.contains(y)), "{seed}");
        }
    }
}

#[test]
fn a_graph_of_relus_is_also_a_plain_chain_with_the_same_outputs() {
    let mut chains = 0;
    for model in (0..600).map(|seed| Trial::new(8 * seed).model) {
        let Some(chain) = model.dense() else { continue };
        let rows = Vec::from_iter((0..40).map(|at| (at as f32).sin()));
        assert!(chain.is_chain() && chain.run(&rows) == model.graph().unwrap().run(&rows));
        chains += usize::from(!model.graph().unwrap().is_chain());
    }
    assert!(chains > 1);
}

/// Alone, each of these networks would need millions of cells to be bounded so closely.
#[test]
fn near_twins_are_proved_close_by_their_difference() {
    let layers = random_layers(&[6, 24, 24, 24, 1], 0.5, &mut random::stream(1, &[]));
    let mut moved = layers.clone();
    moved[0].weights.iter_mut().for_each(|weight| *weight *= 1.0001);
    let [first, second] = [layers, moved].map(|layers| NetworkModel::of_layers(layers).unwrap());
    let ties =
        (0..6).flat_map(|at| [Inequality::at_most(at, at + 6), Inequality::at_most(at + 6, at)]);
    let apart = Inequality { bound: -0.05, ..Inequality::at_most(0, 1) };
    let case = Case {
        inputs: InputBox::new([Interval::new(-1.0, 1.0); 12]),
        violation: Condition::of(apart),
    };
    let asked = Property::from_related_cases(
        "p".into(),
        vec![(case, Polytope::new(ties.collect(), &[]))],
        2,
    );
    let both = NetworkModel::beside(&[&first, &second]).unwrap();
    let found =
        verify(subject(&both), &asked.unwrap(), &VerifyOptions::default().with_node_budget(20));
    assert_eq!(found.unwrap().verdict, Verdict::Holds);
}

#[test]
fn a_step_that_does_not_round_gets_no_allowance_and_no_proof() {
    let ending = |activation, factor, term, is_double| {
        let mut builder = GraphBuilder::new(2).unwrap();
        let sum = builder.multiply(&[0, 1], &[0.3, 0.7]).unwrap();
        let bent = builder.activate(&sum, [activation]).unwrap();
        let scaled = builder.scale(&bent, &[factor]).unwrap();
        let output = builder.shift(&scaled, &[term]).unwrap();
        builder.finish(&output, is_double).unwrap()
    };
    let (square, options) = ([[-1.0, 1.0]; 2], VerifyOptions::default().with_node_budget(2000));
    let above = |bound| Inequality { strict: true, ..at_least(0, bound) };
    for (model, most) in [
        (ending(Activation::Relu, -1.0, 0.0, false), 0.0),
        (ending(Activation::Relu, -1.0, 0.0, true), 0.0),
        (ending(Activation::Clip(-0.5, 0.25), 4.0, 2.0, false), 3.0),
    ] {
        assert_eq!(verdict(&model, &square, above(most)), Verdict::Holds);
        assert_eq!(verdict(&model, &square, at_least(0, most)).name(), "violated");
    }
    let negated = ending(Activation::Relu, -1.0, 0.0, false);
    let proof = |bound| {
        let asked = property(&negated, &square, vec![vec![above(bound)]]);
        prove(subject(&negated), &asked, &options, true).unwrap().1.unwrap()
    };
    assert!(proof(0.0).unwrap_err().contains("does not round") && proof(0.01).is_ok());
    // A runtime may multiply by a factor that differs from this one in its last place.
    let divided = ending(Activation::Clip(-0.5, 0.25), 1.0 + 1e-9, 0.0, false);
    assert_eq!(verdict(&divided, &square, above(0.25)).name(), "unknown");
}

/// ONNX Runtime folds a constant into the bias of a convolution before it.
#[test]
fn two_constants_may_be_added_to_each_other_first() {
    let (small, mut builder) = (0.75 / (1 << 24) as f32, GraphBuilder::new(1).unwrap());
    let first = builder.shift(&[0], &[small.into()]).unwrap();
    let second = builder.shift(&first, &[1.0]).unwrap();
    let model = builder.finish(&second, false).unwrap();
    let folded = small + (small + 1.0);
    assert_ne!(folded, small + small + 1.0);
    let bounds = subject(&model).bound_outputs(&InputBox::point(&[small.into()]));
    assert!(bounds[0].contains(folded.into()), "{bounds:?}");
}
